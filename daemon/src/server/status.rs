//! What `hoi4d status` is told.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use hoi4d_protocol::{Launch, VERSION, platform};
use serde::{Deserialize, Serialize};

use super::Server;
use crate::daemon::Daemon;
use crate::http::HttpStatus;
use crate::live::{self, WorkspaceState};
use crate::workspace::Source;

/// Every field has a default, so that the status of another version can still be shown.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Status {
    pub(crate) running: bool,
    pub(crate) pid: u32,
    pub(crate) version: String,
    pub(crate) launch: Launch,
    pub(crate) uptime_seconds: u64,
    /// MCP clients on the local socket.
    pub(crate) clients: usize,
    pub(crate) running_jobs: usize,
    pub(crate) rss_bytes: Option<u64>,
    pub(crate) files_parsed: u64,
    pub(crate) endpoint: String,
    pub(crate) config_file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) config_error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) http: Option<HttpStatus>,
    pub(crate) workspaces: Vec<WorkspaceStatus>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct WorkspaceStatus {
    pub(crate) id: String,
    pub(crate) root: String,
    pub(crate) state: String,
    pub(crate) revision: Option<String>,
    pub(crate) files: usize,
    pub(crate) definitions: usize,
    pub(crate) layers: Vec<LayerStatus>,
    /// The roots in use, and where each came from.
    pub(crate) roots: Vec<Source>,
    pub(crate) notes: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct LayerStatus {
    pub(crate) name: String,
    pub(crate) root_kind: String,
    pub(crate) root: String,
    pub(crate) files: usize,
    /// Whether calls look at each of its files for changes, and do not rely on the watcher.
    pub(crate) swept: bool,
}

pub(super) fn of(server: &Server) -> Status {
    let daemon = &server.daemon;
    let index = daemon.live.status();
    Status {
        running: true,
        pid: std::process::id(),
        version: VERSION.to_owned(),
        launch: server.launch,
        uptime_seconds: server.started.elapsed().as_secs(),
        clients: server.mcp_clients.load(Ordering::Relaxed),
        running_jobs: daemon.jobs.running_count(),
        rss_bytes: platform::resident_bytes(),
        files_parsed: index.files_parsed,
        endpoint: platform::endpoint(&daemon.home).unwrap_or_default(),
        config_file: daemon.config.path().display().to_string(),
        config_error: daemon.config.current().err().map(|error| error.message),
        http: server.http.status(),
        workspaces: index
            .workspaces
            .into_iter()
            .map(|it| describe(daemon, it, &index.swept))
            .collect(),
    }
}

fn describe(
    daemon: &Daemon,
    workspace: live::WorkspaceStatus,
    swept: &[PathBuf],
) -> WorkspaceStatus {
    let live::WorkspaceStatus { id, roots, state } = workspace;
    let root = roots.mod_root.display().to_string();
    let mut status = WorkspaceStatus { id, root, ..WorkspaceStatus::default() };
    if let Some(resolved) = daemon.recent_workspaces.with_roots(&roots) {
        (status.roots, status.notes) = (resolved.sources.clone(), resolved.notes.clone());
    }
    let (state, note) = match state {
        WorkspaceState::Indexing { done, total } => {
            ("indexing", Some(format!("{done} of {total} files are read")))
        }
        WorkspaceState::Failed(error) => {
            ("failed", Some(format!("{}: {}", error.code, error.message)))
        }
        WorkspaceState::Ready(snapshot) => {
            status.revision = Some(snapshot.revision().to_owned());
            status.definitions = snapshot.files().map(|file| file.definitions().len()).sum();
            for mount in snapshot.mounts() {
                let files = mount.layer.files();
                status.files += files.len();
                status.layers.push(LayerStatus {
                    name: mount.name.clone(),
                    root_kind: mount.kind.name().to_owned(),
                    root: mount.layer.root().display().to_string(),
                    files: files.len(),
                    swept: swept.iter().any(|root| root == mount.layer.root()),
                });
            }
            status.notes.extend(snapshot.notices().map(|(mount, notice)| {
                format!("{}:{} is not indexed: {}", mount.name, notice.path, notice.reason)
            }));
            ("ready", None)
        }
    };
    status.state = state.to_owned();
    status.notes.extend(note);
    status
}

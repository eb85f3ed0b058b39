//! Runs a prepared call on a snapshot that holds every write made before the call.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use hoi4d_index::{Cache, Layer, Snapshot};
use hoi4d_layers::Roots;
use hoi4d_tool::{CANCELLED, Call, Context, Host, SCAN_SOURCE_CHANGED, ToolError};

use super::envelope::Packer;
use super::{Caller, Outcome, Phase, Stop};
use crate::daemon::scan_limits;
use crate::workspace::Workspace;

/// How often a call is run before a file that keeps changing under it is reported.
const MOST_RUNS: usize = 4;

struct CallHost<'a> {
    caller: Caller<'a>,
    workspace: Option<Arc<Workspace>>,
}

pub(super) fn run(
    caller: Caller<'_>,
    call: &Call<'_>,
    packer: &mut Packer<'_>,
) -> Result<Outcome, ToolError> {
    let host = CallHost { caller, workspace: packer.workspace.clone() };
    let mut runs = 0;
    loop {
        let snapshot = packer.snapshot.insert(host.fresh_snapshot()?);
        let context = Context::new(snapshot, &caller.daemon.catalog, &host);
        runs += 1;
        match context.check_cancelled().and_then(|()| call.run(&context)) {
            Err(error) if error.is(SCAN_SOURCE_CHANGED) && runs < MOST_RUNS => {}
            answer => return Ok(packer.pack(answer?)),
        }
    }
}

pub(super) fn cancelled() -> ToolError {
    ToolError::new(CANCELLED, "the call was cancelled")
}

impl CallHost<'_> {
    fn fresh_snapshot(&self) -> Result<Snapshot, ToolError> {
        let Some(workspace) = &self.workspace else {
            let mut empty =
                |root: &_, coverage| Ok(Arc::new(Layer::empty(PathBuf::from(root), coverage)));
            return Snapshot::assemble(
                &Roots::of_mod(PathBuf::new()),
                Arc::new(Cache::new(0)),
                &mut empty,
            );
        };
        self.snapshot_of(workspace)
    }

    fn record_file(&self, name: &str) -> Option<PathBuf> {
        let mod_root = self.workspace.as_ref()?.roots.mod_root.as_os_str();
        let folder = crate::storage::digest(&[mod_root.as_encoded_bytes()]);
        Some(
            self.caller
                .daemon
                .home
                .folder()
                .join("records")
                .join(folder)
                .join(format!("{name}.json")),
        )
    }

    fn snapshot_of(&self, workspace: &Workspace) -> Result<Snapshot, ToolError> {
        let Caller { daemon, control, .. } = self.caller;
        let config = daemon.config.current()?;
        daemon.live.set_limits(scan_limits(&config));
        let progress = |done, total| control.report(Phase::Indexing, done, total);
        daemon.live.snapshot(&workspace.id, &workspace.roots, &progress)
    }
}

impl Host for CallHost<'_> {
    fn is_cancelled(&self) -> bool {
        if self.caller.daemon.abandoning.load(Ordering::Relaxed) {
            self.caller.control.stop(Stop::Shutdown);
        }
        self.caller.control.stop_reason().is_some()
    }

    fn progress(&self, done: u64, total: u64) {
        self.caller.control.report(Phase::Working, done, total);
    }

    fn earlier(&self, revision: &str) -> Option<Snapshot> {
        self.caller.daemon.live.earlier(&self.workspace.as_ref()?.roots, revision)
    }

    fn history(&self) -> Vec<Snapshot> {
        let live = &self.caller.daemon.live;
        self.workspace.as_ref().map(|it| live.history(&it.roots)).unwrap_or_default()
    }

    fn other_mod(&self, name: &str) -> Result<Snapshot, ToolError> {
        let Some(own) = &self.workspace else { return ().other_mod(name) };
        let Caller { daemon, client, .. } = self.caller;
        self.snapshot_of(&crate::workspace::resolve_other(client, &daemon.config, own, name)?)
    }

    fn stored(&self, name: &str) -> std::io::Result<Option<Vec<u8>>> {
        self.record_file(name).filter(|file| file.exists()).map(std::fs::read).transpose()
    }

    fn store(&self, name: &str, bytes: &[u8]) -> std::io::Result<()> {
        self.record_file(name).map_or(Ok(()), |file| crate::storage::replace_file(&file, bytes))
    }

    fn ignores(&self) -> &[hoi4d_tool::Ignore] {
        self.workspace.as_ref().map_or(&[], |it| &it.ignores)
    }

    fn shows_local_paths(&self) -> bool {
        self.caller.client.remote.is_none()
    }
}

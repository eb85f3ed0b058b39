//! Runs a prepared call on a snapshot that holds every write made before the call, and makes the
//! commit that it asks for.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use hoi4d_index::{Cache, Layer, Snapshot};
use hoi4d_layers::Roots;
use hoi4d_tool::{
    CANCELLED, Call, Context, Diagnostic, Host, Journal, Reply, SCAN_SOURCE_CHANGED, Severity,
    TRANSACTION_STALE, ToolError,
};
use serde_json::json;

use super::envelope::{Packer, Written};
use super::{Caller, Outcome, Phase, Stop};
use crate::daemon::scan_limits;
use crate::journal::ModJournal;
use crate::workspace::Workspace;

/// How often a call is run before a file that keeps changing under it is reported.
const MOST_RUNS: u32 = 8;
/// Each further run waits this much longer, so that a burst of writes can end.
const PAUSE: Duration = Duration::from_millis(20);

struct CallHost<'a> {
    caller: Caller<'a>,
    workspace: Option<Arc<Workspace>>,
    journal: Option<Arc<ModJournal>>,
}

/// `request` stands for the call's `requestKey`.
pub(super) fn run(
    caller: Caller<'_>,
    call: &Call<'_>,
    request: Option<&str>,
    packer: &mut Packer<'_>,
) -> Result<Outcome, ToolError> {
    let workspace = packer.workspace.clone();
    let journal = workspace.as_ref().map(|it| caller.daemon.journals.of(&it.roots.mod_root));
    let host = CallHost { caller, workspace, journal };
    if let Some(Err(error)) = host.journal.as_ref().map(|journal| journal.recover()) {
        packer.warnings.push(Diagnostic::new(error.code, Severity::Warning, error.message));
    }
    // The daemon ended between this call's commit and its answer.
    if let Some((id, paths)) =
        host.journal.as_ref().zip(request).and_then(|(journal, key)| journal.made_for(key))
    {
        (packer.snapshot, packer.written) =
            (Some(host.fresh_snapshot()?), Some(Written { id, paths }));
        return Ok(packer.pack(Reply::ok("ALREADY_APPLIED", json!({"applied": true}))));
    }
    // A call takes its turn to write only once it has a commit, so that previews delay no one. If
    // the mod has changed by then, it keeps the turn and plans again.
    let mut writer = None;
    let mut attempt = |packer: &mut Packer<'_>| {
        let snapshot = packer.snapshot.insert(host.fresh_snapshot()?);
        let context = Context::new(snapshot, &caller.daemon.catalog, &host);
        let mut reply = context.check_cancelled().and_then(|()| call.run(&context))?;
        let Some((commit, journal)) = reply.commit.take().zip(host.journal.as_ref()) else {
            return Ok(reply);
        };
        let writer = match &writer {
            Some(writer) => writer,
            None => {
                let writer = writer.insert(journal.writer()?);
                if host.fresh_snapshot()?.revision() != snapshot.revision() {
                    return Err(ToolError::new(
                        TRANSACTION_STALE,
                        "the mod changed while the rewrite was planned",
                    ));
                }
                writer
            }
        };
        context.check_cancelled()?;
        let id = writer.commit(call.tool.name, request, &commit)?;
        packer.written = Some(Written {
            id,
            paths: commit.files.iter().map(|file| file.path.to_string()).collect(),
        });
        packer.snapshot = host.fresh_snapshot().ok();
        Ok(reply)
    };
    let mut runs = 0;
    let reply = loop {
        runs += 1;
        match attempt(packer) {
            Err(error)
                if (error.is(SCAN_SOURCE_CHANGED) || error.is(TRANSACTION_STALE))
                    && runs < MOST_RUNS =>
            {
                std::thread::sleep(PAUSE * (runs - 1))
            }
            answer => break answer?,
        }
    };
    drop(writer);
    Ok(packer.pack(reply))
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
        let journal = daemon.journals.of(&workspace.roots.mod_root);
        journal.while_whole(|| daemon.live.snapshot(&workspace.id, &workspace.roots, &progress))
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

    fn journal(&self) -> Option<&dyn Journal> {
        self.journal.as_deref().map(|journal| journal as _)
    }

    fn shows_local_paths(&self) -> bool {
        self.caller.client.remote.is_none()
    }
}

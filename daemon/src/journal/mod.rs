//! The one transaction engine: it changes a mod's files so that they are all old or all new,
//! whatever happens, and remembers the old bytes for `undo`.
//!
//! A transaction is one file in the daemon's folder, and the file's extension is its state. While
//! it is `staging`, new content is written beside each target and the mod is untouched. While it is
//! `swapping`, those files are renamed into place. Recovery finishes or reverses what it finds.

mod disk;
mod record;
mod swap;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hoi4d_tool::{Commit, Journal, JournalledFile, ToolError, Transaction};
use parking_lot::{Mutex, MutexGuard, RwLock};

use crate::codes::{TRANSACTION_FAILED, TRANSACTION_RECOVERY_REQUIRED};
use crate::storage::digest;
use disk::Disk;
use record::{Record, State};
use swap::{Outcome, Swap};

/// For each mod. The oldest go first, and the newest always stays.
const KEPT_TRANSACTIONS: usize = 200;
const KEPT_BYTES: u64 = 1 << 30;

pub(crate) struct Journals {
    folder: PathBuf,
    open: Mutex<HashMap<PathBuf, Arc<ModJournal>>>,
}

pub(crate) struct ModJournal {
    /// Canonical.
    root: PathBuf,
    folder: PathBuf,
    disk: Disk,
    writer: Mutex<()>,
    /// Held for writing while the mod's files are of two states.
    whole: RwLock<()>,
    /// Whether it is known that no transaction is unfinished.
    recovered: AtomicBool,
}

/// The right to commit to one mod.
pub(crate) struct Writer<'a> {
    journal: &'a ModJournal,
    _turn: MutexGuard<'a, ()>,
}

impl Journals {
    pub(crate) fn new(folder: PathBuf) -> Journals {
        Journals { folder, open: Mutex::default() }
    }

    pub(crate) fn of(&self, mod_root: &Path) -> Arc<ModJournal> {
        let root = dunce::canonicalize(mod_root).unwrap_or_else(|_| mod_root.into());
        let open = |root: &PathBuf| {
            let folder = self.folder.join(digest(&[root.to_string_lossy().as_bytes()]));
            Arc::new(ModJournal::new(root.clone(), folder, Disk::default()))
        };
        self.open.lock().entry(root).or_insert_with_key(open).clone()
    }

    /// Mends every mod that a crash left half written, whether or not a client asks for it.
    pub(crate) fn recover_all(&self) {
        let folders = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let unfinished = folders
            .flat_map(|folder| record::list(&folder.path()))
            .filter(|(state, _)| *state != State::Done);
        for record in unfinished.filter_map(|(_, file)| Record::read(&file).ok()) {
            if let Err(error) = self.of(Path::new(&record.root)).recover() {
                tracing::error!("{}", error.message);
            }
        }
    }
}

impl ModJournal {
    fn new(root: PathBuf, folder: PathBuf, disk: Disk) -> ModJournal {
        ModJournal {
            root,
            folder,
            disk,
            writer: Mutex::new(()),
            whole: RwLock::new(()),
            recovered: false.into(),
        }
    }

    /// Runs `look` while no commit is half made.
    pub(crate) fn while_whole<T>(&self, look: impl FnOnce() -> T) -> T {
        let _whole = self.whole.read();
        look()
    }

    /// Costs nothing once it has succeeded.
    pub(crate) fn recover(&self) -> Result<(), ToolError> {
        if self.recovered.load(Relaxed) { Ok(()) } else { self.writer().map(drop) }
    }

    /// Waits for other writers, and refuses while an earlier transaction cannot be settled.
    pub(crate) fn writer(&self) -> Result<Writer<'_>, ToolError> {
        let turn = self.writer.lock();
        if !self.recovered.load(Relaxed) {
            self.settle_unfinished(&mut |swap, state| swap.settle(state).map(drop))?;
        }
        Ok(Writer { journal: self, _turn: turn })
    }

    /// The transaction that a call with this `requestKey` made, and its files.
    pub(crate) fn made_for(&self, request: &str) -> Option<(String, Vec<String>)> {
        let record = self.done().find(|record| record.request.as_deref() == Some(request))?;
        Some((record.id, record.files.into_iter().map(|file| file.path).collect()))
    }

    fn done(&self) -> impl Iterator<Item = Record> {
        let files =
            record::list(&self.folder).into_iter().filter(|(state, _)| *state == State::Done);
        files.filter_map(|(_, file)| Record::read(&file).ok())
    }

    fn settle_unfinished(
        &self,
        settle: &mut dyn FnMut(Swap<'_>, State) -> std::io::Result<()>,
    ) -> Result<(), ToolError> {
        for (state, file) in
            record::list(&self.folder).into_iter().filter(|(state, _)| *state != State::Done)
        {
            let _whole = self.whole.write();
            let settled = match Record::read(&file) {
                Ok(record) => settle(Swap { journal: self, record: &record }, state),
                // Nothing is staged until the record is whole.
                Err(_) if state == State::Staging => self.disk.remove(&file),
                Err(error) => Err(error),
            };
            settled.map_err(|error| {
                recovery_required(&file.file_stem().unwrap_or_default().to_string_lossy(), &error)
            })?;
        }
        self.recovered.store(true, Relaxed);
        Ok(())
    }

    fn prune(&self) {
        let mut bytes = 0;
        for (index, (state, file)) in record::list(&self.folder).into_iter().enumerate() {
            bytes += file.metadata().map_or(0, |metadata| metadata.len());
            if state == State::Done
                && index > 0
                && (index >= KEPT_TRANSACTIONS || bytes > KEPT_BYTES)
            {
                let _ = fs::remove_file(file);
            }
        }
    }
}

impl Writer<'_> {
    /// Gives the transaction's id. `request` stands for the call's `requestKey`.
    pub(crate) fn commit(
        &self,
        tool: &str,
        request: Option<&str>,
        commit: &Commit,
    ) -> Result<String, ToolError> {
        let journal = self.journal;
        let record = Record::new(journal, tool, request, commit);
        let swap = Swap { journal, record: &record };
        swap.check(commit)?;
        let failed = |error| {
            ToolError::new(TRANSACTION_FAILED, format!("nothing was changed, because {error}"))
        };
        let staged = swap.stage(commit).map_err(failed).and_then(|()| swap.check(commit));
        let whole = journal.whole.write();
        if let Err(error) = staged.and_then(|()| swap.replace().map_err(failed)) {
            let state =
                State::ALL.into_iter().find(|&state| record.file(&journal.folder, state).exists());
            match state.map_or(Ok(Outcome::Old), |state| swap.settle(state)) {
                Ok(Outcome::New) => {}
                Ok(Outcome::Old) => return Err(error),
                Err(cause) => {
                    journal.recovered.store(false, Relaxed);
                    return Err(recovery_required(&record.id, &cause));
                }
            }
        }
        drop(whole);
        journal.prune();
        Ok(record.id)
    }
}

impl Journal for ModJournal {
    fn transactions(&self) -> Vec<Transaction> {
        self.done().map(Record::describe).collect()
    }

    fn files(&self, transaction_id: &str) -> Result<Vec<JournalledFile>, ToolError> {
        let record = self.done().find(|record| record.id == transaction_id);
        let files = record
            .ok_or(std::io::ErrorKind::NotFound.into())
            .and_then(|record| record.journalled_files(&self.folder));
        files.map_err(|error| {
            ToolError::new(
                TRANSACTION_FAILED,
                format!("the journal of `{transaction_id}` cannot be read: {error}"),
            )
        })
    }

    fn abandon(&self) -> Result<Vec<String>, ToolError> {
        let (_turn, mut left) = (self.writer.lock(), Vec::new());
        self.settle_unfinished(&mut |swap, state| {
            swap.abandon(state).map(|paths| left.extend(paths))
        })?;
        Ok(left)
    }
}

fn recovery_required(id: &str, cause: &std::io::Error) -> ToolError {
    ToolError::new(
        TRANSACTION_RECOVERY_REQUIRED,
        format!("`{id}` was interrupted and cannot be rolled back yet: {cause}"),
    )
}

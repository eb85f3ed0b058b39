//! One transaction's way through the mod's files, forward and back.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::{Path, PathBuf};
use std::{fs, slice};

use hoi4d_edit::PATH_NOT_WRITABLE;
use hoi4d_layers::{STAGED_EXTENSION, is_game_folder};
use hoi4d_tool::{Commit, TRANSACTION_STALE, ToolError};
use rayon::prelude::*;

use super::ModJournal;
use super::record::{Entry, Record, State, hash};
use crate::codes::TRANSACTION_FAILED;

pub(super) struct Swap<'a> {
    pub(super) journal: &'a ModJournal,
    pub(super) record: &'a Record,
}

/// What all of a settled transaction's files are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Old,
    New,
}

impl Swap<'_> {
    /// Refuses unless each file may be written, and is what the change was made from.
    pub(super) fn check(&self, commit: &Commit) -> Result<(), ToolError> {
        if is_game_folder(&self.journal.root) {
            return Err(ToolError::new(PATH_NOT_WRITABLE, "the mod's folder is the game's own"));
        }
        for (entry, change) in self.record.files.iter().zip(&commit.files) {
            let refuse = |error: io::Error| ToolError::new(PATH_NOT_WRITABLE, error.to_string());
            let target = self.target(entry).map_err(refuse)?;
            if target.metadata().is_ok_and(|metadata| metadata.permissions().readonly()) {
                return Err(refuse(io::Error::other(format!("`{}` is read-only", entry.path)))
                    .next("Make the file writable."));
            }
            let is_same = holds(&target, change.old.as_deref()).map_err(|error| {
                ToolError::new(TRANSACTION_FAILED, named(entry, error).to_string())
            })?;
            if !is_same {
                return Err(ToolError::new(
                    TRANSACTION_STALE,
                    format!("`{}` changed after it was read", entry.path),
                ));
            }
        }
        Ok(())
    }

    /// Everything that needs room on the disk.
    pub(super) fn stage(&self, commit: &Commit) -> io::Result<()> {
        let ModJournal { root, folder, disk, .. } = self.journal;
        let in_journal =
            |error| io::Error::other(format!("the journal cannot be written: {error}"));
        disk.make_folder(folder).map_err(in_journal)?;
        disk.create(&self.record.file(folder, State::Staging), &self.record.encode(commit)?, None)
            .map_err(in_journal)?;
        self.record.folders.iter().try_for_each(|new| disk.make_folder(&root.join(new)))?;
        // Side by side, because the time goes into waiting for each sync.
        commit.files.par_iter().enumerate().try_for_each(|(index, change)| {
            let entry = &self.record.files[index];
            let target = self.target(entry)?;
            let create = |new| {
                disk.create(&self.staged(&target, index), slice::from_ref(new), Some(&target))
            };
            change.new.as_ref().map_or(Ok(()), create).map_err(|error| named(entry, error))
        })
    }

    pub(super) fn replace(&self) -> io::Result<()> {
        self.advance(State::Staging, State::Swapping)?;
        for (index, entry) in self.record.files.iter().enumerate() {
            self.put_in_place(entry, index, entry.new.is_some())?;
        }
        self.finish()
    }

    /// Leaves the files all old or all new, from wherever the transaction stopped.
    pub(super) fn settle(&self, state: State) -> io::Result<Outcome> {
        if state != State::Swapping {
            return if state == State::Done {
                Ok(Outcome::New)
            } else {
                self.discard(state).map(|()| Outcome::Old)
            };
        }
        let found = self.survey()?;
        if !found.contains(&Some(Outcome::Old)) {
            return self.finish().map(|()| Outcome::New);
        }
        if let Some(index) = found.iter().position(Option::is_none) {
            return Err(io::Error::other(format!(
                "`{}` has been edited since",
                self.record.files[index].path
            )));
        }
        self.roll_back(&found).map(|()| Outcome::Old)
    }

    /// Rolls back all but the files that have been edited since, and gives those.
    pub(super) fn abandon(&self, state: State) -> io::Result<Vec<String>> {
        if self.settle(state).is_ok() {
            return Ok(Vec::new());
        }
        let found = self.survey()?;
        self.roll_back(&found)?;
        let edited = self.record.files.iter().zip(found).filter(|(_, found)| found.is_none());
        Ok(edited.map(|(entry, _)| entry.path.clone()).collect())
    }

    /// What each file is. Nothing for one that was replaced, and then edited by someone else.
    fn survey(&self) -> io::Result<Vec<Option<Outcome>>> {
        let look = |(index, entry): (usize, &Entry)| {
            let target = self.target(entry)?;
            let present =
                content(&target).map_err(|error| named(entry, error))?.as_deref().map(hash);
            Ok(if present == entry.new {
                Some(Outcome::New)
            } else {
                (present == entry.old || self.staged(&target, index).exists())
                    .then_some(Outcome::Old)
            })
        };
        self.record.files.iter().enumerate().map(look).collect()
    }

    fn roll_back(&self, found: &[Option<Outcome>]) -> io::Result<()> {
        let ModJournal { folder, disk, .. } = self.journal;
        let olds = self.record.old_contents(folder, State::Swapping)?;
        for (index, (entry, old)) in self.record.files.iter().zip(olds).enumerate() {
            if found[index] != Some(Outcome::New) {
                continue;
            }
            let target = self.target(entry)?;
            let staged = self.staged(&target, index);
            let restage = |old| {
                disk.remove(&staged)
                    .and_then(|()| disk.create(&staged, slice::from_ref(old), Some(&target)))
            };
            old.as_ref().map_or(Ok(()), restage).map_err(|error| named(entry, error))?;
            self.put_in_place(entry, index, old.is_some())?;
        }
        self.sync_folders()?;
        // From here on the staged files say nothing about which targets were replaced.
        self.advance(State::Swapping, State::Staging)?;
        self.discard(State::Staging)
    }

    fn put_in_place(&self, entry: &Entry, index: usize, exists: bool) -> io::Result<()> {
        let (disk, target) = (&self.journal.disk, self.target(entry)?);
        let placed = if exists {
            disk.rename(&self.staged(&target, index), &target)
        } else {
            disk.remove(&target)
        };
        placed.map_err(|error| named(entry, error))
    }

    fn finish(&self) -> io::Result<()> {
        self.sync_folders()?;
        self.advance(State::Swapping, State::Done)?;
        let reversed =
            self.journal.done().find(|earlier| Some(&*earlier.id) == self.record.undoes());
        reversed.inspect(|earlier| self.remove_folders(earlier));
        Ok(())
    }

    fn discard(&self, state: State) -> io::Result<()> {
        let ModJournal { folder, disk, .. } = self.journal;
        for (index, entry) in self.record.files.iter().enumerate() {
            self.target(entry)
                .map_or(Ok(()), |target| disk.remove(&self.staged(&target, index)))?;
        }
        self.remove_folders(self.record);
        disk.remove(&self.record.file(folder, state))
    }

    /// Those that a transaction made, if they are empty again.
    fn remove_folders(&self, record: &Record) {
        record
            .folders
            .iter()
            .rev()
            .for_each(|made| _ = fs::remove_dir(self.journal.root.join(made)));
    }

    fn advance(&self, from: State, to: State) -> io::Result<()> {
        let ModJournal { folder, disk, .. } = self.journal;
        disk.rename(&self.record.file(folder, from), &self.record.file(folder, to))?;
        disk.sync_folder(folder)
    }

    fn sync_folders(&self) -> io::Result<()> {
        let made = self.record.folders.iter().map(Path::new);
        let changed = self.record.files.iter().map(Entry::relative).chain(made);
        let folders: BTreeSet<_> = changed.filter_map(Path::parent).collect();
        folders
            .into_iter()
            .try_for_each(|folder| self.journal.disk.sync_folder(&self.journal.root.join(folder)))
    }

    /// The file behind any links, which must lie in the mod.
    fn target(&self, entry: &Entry) -> io::Result<PathBuf> {
        let root = &self.journal.root;
        let spelled = root.join(entry.relative());
        let present = spelled
            .ancestors()
            .find(|part| part.symlink_metadata().is_ok())
            .filter(|part| part.starts_with(root));
        let present = present.ok_or_else(|| io::Error::other("the mod's folder is gone"))?;
        let real = dunce::canonicalize(present).ok().filter(|real| real.starts_with(root));
        let real = real.ok_or_else(|| {
            io::Error::other(format!("a link leads `{}` out of the mod", entry.path))
        })?;
        Ok(spelled
            .strip_prefix(present)
            .into_iter()
            .flatten()
            .fold(real, |path, name| path.join(name)))
    }

    fn staged(&self, target: &Path, index: usize) -> PathBuf {
        target.with_file_name(format!(".{}-{index}.{STAGED_EXTENSION}", self.record.id))
    }
}

fn content(file: &Path) -> io::Result<Option<Vec<u8>>> {
    if_present(fs::read(file))
}

/// Whether a file has exactly this content. It is read in parts, since it may be a large bitmap.
fn holds(file: &Path, content: Option<&[u8]>) -> io::Result<bool> {
    let (open, mut rest) = match (if_present(fs::File::open(file))?, content) {
        (Some(open), Some(content)) => (open, content),
        (open, content) => return Ok(open.is_none() && content.is_none()),
    };
    let mut reader = BufReader::with_capacity(1 << 17, open);
    loop {
        let part = reader.fill_buf()?;
        let length = part.len();
        match rest.strip_prefix(part) {
            Some(after) if length > 0 => rest = after,
            after => return Ok(after.is_some_and(<[u8]>::is_empty)),
        }
        reader.consume(length);
    }
}

fn if_present<T>(opened: io::Result<T>) -> io::Result<Option<T>> {
    opened
        .map(Some)
        .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(None) } else { Err(error) })
}

fn named(entry: &Entry, error: io::Error) -> io::Error {
    io::Error::other(format!("`{}`: {error}", entry.path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_holds_only_all_of_its_content() {
        let folder = tempfile::tempdir().unwrap();
        let (file, content) = (folder.path().join("a"), vec![7; 300_000]);
        let verdicts = || {
            let (longer, other) = (vec![7; 300_001], [&content[1..], &[8]].concat());
            [Some(&content[..]), Some(&content[1..]), Some(&longer), Some(&other), Some(&[]), None]
                .map(|it| holds(&file, it).unwrap())
        };
        assert_eq!(verdicts(), [false, false, false, false, false, true]);
        fs::write(&file, &content).unwrap();
        assert_eq!(verdicts(), [true, false, false, false, false, false]);
    }
}

//! A transaction as it is stored: one line of JSON, then the old content of each file in turn.
//!
//! Users' journals are kept in this form, so every later release must still read it.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bytes::Bytes;
use hoi4d_index::Digest;
use hoi4d_layers::GamePath;
use hoi4d_tool::{Commit, FileChange, JournalledFile, Transaction};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::ModJournal;

const FORMAT: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum State {
    Staging,
    Swapping,
    Done,
}

impl State {
    pub(super) const ALL: [State; 3] = [State::Staging, State::Swapping, State::Done];

    fn extension(self) -> &'static str {
        ["staging", "swapping", "done"][self as usize]
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Record {
    format: u32,
    /// `tx_`, a number that rises, and a random part so that an id is never used twice.
    pub(super) id: String,
    pub(super) root: String,
    tool: String,
    summary: String,
    time: String,
    undoes: Option<String>,
    pub(super) request: Option<String>,
    /// Folders that did not exist before, outermost first.
    pub(super) folders: Vec<String>,
    pub(super) files: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entry {
    pub(super) path: String,
    /// The real path, if it is not Unicode.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    native_path: Option<OsString>,
    old_size: usize,
    /// SHA-256, or nothing for no file.
    pub(super) old: Option<String>,
    pub(super) new: Option<String>,
}

/// A mod's transactions, newest first.
pub(super) fn list(folder: &Path) -> Vec<(State, PathBuf)> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let state_of = |file: &Path| {
        State::ALL
            .into_iter()
            .find(|state| file.extension().is_some_and(|own| own == state.extension()))
    };
    let mut found: Vec<_> = files.filter_map(|file| Some((state_of(&file)?, file))).collect();
    found.sort_by_cached_key(|(_, file)| std::cmp::Reverse(number_of(file)));
    found
}

fn number_of(file: &Path) -> Option<u64> {
    file.file_stem()?.to_str()?.split('_').nth(1)?.parse().ok()
}

pub(super) fn hash(content: &[u8]) -> String {
    Digest::of(content).to_string()
}

impl Record {
    pub(super) fn new(
        journal: &ModJournal,
        tool: &str,
        request: Option<&str>,
        commit: &Commit,
    ) -> Record {
        let number =
            list(&journal.folder).first().and_then(|(_, file)| number_of(file)).unwrap_or(0) + 1;
        let entry = |FileChange { path, old, new }: &FileChange| {
            let (old_hash, new) =
                rayon::join(|| old.as_deref().map(hash), || new.as_deref().map(hash));
            Entry {
                path: path.to_string(),
                native_path: Some(path.on_disk(Path::new("")).into_os_string())
                    .filter(|path| path.to_str().is_none()),
                old_size: old.as_ref().map_or(0, Bytes::len),
                old: old_hash,
                new,
            }
        };
        let paths = commit.files.iter().map(|file| file.path.as_str());
        let above = paths.flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]));
        let mut folders: Vec<_> =
            above.filter(|folder| !journal.root.join(folder).exists()).map(String::from).collect();
        folders.sort();
        folders.dedup();
        Record {
            format: FORMAT,
            id: format!("tx_{number}_{}", &uuid::Uuid::new_v4().simple().to_string()[..8]),
            root: journal.root.to_string_lossy().into(),
            tool: tool.into(),
            summary: commit.summary.clone(),
            time: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            undoes: commit.undoes.clone(),
            request: request.map(String::from),
            folders,
            files: commit.files.par_iter().map(entry).collect(),
        }
    }

    pub(super) fn read(file: &Path) -> io::Result<Record> {
        let mut line = Vec::new();
        BufReader::new(File::open(file)?).read_until(b'\n', &mut line)?;
        let record: Record = serde_json::from_slice(&line)?;
        if record.format > FORMAT {
            return Err(io::Error::other("a newer hoi4d wrote its journal"));
        }
        Ok(record)
    }

    pub(super) fn file(&self, folder: &Path, state: State) -> PathBuf {
        folder.join(&self.id).with_extension(state.extension())
    }

    /// The stored form, in parts.
    pub(super) fn encode(&self, commit: &Commit) -> io::Result<Vec<Bytes>> {
        let line = serde_json::to_string(self)? + "\n";
        Ok([line.into()]
            .into_iter()
            .chain(commit.files.iter().filter_map(|file| file.old.clone()))
            .collect())
    }

    /// In the order of `files`.
    pub(super) fn old_contents(
        &self,
        folder: &Path,
        state: State,
    ) -> io::Result<Vec<Option<Bytes>>> {
        let mut rest = Bytes::from(fs::read(self.file(folder, state))?);
        let _ = rest.split_to(memchr::memchr(b'\n', &rest).map_or(0, |end| end + 1));
        let mut next = |entry: &Entry| {
            let content = entry.old.as_ref().map(|_| rest.split_to(entry.old_size.min(rest.len())));
            let is_intact = content.as_deref().map(hash) == entry.old;
            is_intact.then_some(content).ok_or_else(|| {
                io::Error::other(format!("the journal's copy of `{}` is damaged", entry.path))
            })
        };
        self.files.iter().map(&mut next).collect()
    }

    pub(super) fn journalled_files(&self, folder: &Path) -> io::Result<Vec<JournalledFile>> {
        let file = |(entry, old): (&Entry, _)| {
            let path = GamePath::parse(&entry.path)
                .map_err(|_| io::Error::other("it names a path outside the mod"))?;
            Ok(JournalledFile { path, old, new: entry.new.clone() })
        };
        self.files.iter().zip(self.old_contents(folder, State::Done)?).map(file).collect()
    }

    pub(super) fn undoes(&self) -> Option<&str> {
        self.undoes.as_deref()
    }

    pub(super) fn describe(self) -> Transaction {
        let Record { id, tool, summary, time, undoes, files, .. } = self;
        Transaction { transaction_id: id, tool, summary, time, file_count: files.len(), undoes }
    }
}

impl Entry {
    pub(super) fn relative(&self) -> &Path {
        self.native_path.as_ref().map_or(Path::new(&self.path), Path::new)
    }
}

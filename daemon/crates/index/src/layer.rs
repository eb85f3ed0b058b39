//! One root's files at one moment. A layer never changes; an edit makes a new one that shares
//! nearly everything with it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::HashSet;
use hoi4d_layers::{Coverage, Descriptor, GamePath, Notice};
use hoi4d_syntax::fold_hash;

use crate::file_list::{FileList, Files};
use crate::names::{Loan, NameTable, Side, name_count, names_in};
use crate::{Digest, File};

/// Edits rebuild only the table of recent files, until it has this many names.
const MAX_RECENT_NAMES: usize = 80_000;

#[derive(Clone)]
pub struct Layer {
    root: PathBuf,
    coverage: Coverage,
    pub(crate) files: FileList,
    /// Hashes of every path that is or was here: a quick way to rule one out.
    paths: Arc<HashSet<u32>>,
    pub(crate) settled: Arc<NameTable>,
    /// Which of the settled table's files have since changed or gone.
    retired: Vec<bool>,
    retired_names: usize,
    recent: Arc<NameTable>,
    digest: Digest,
    text_bytes: u64,
    /// The size of the content that stays in memory.
    pub(crate) held_bytes: u64,
    descriptor: Descriptor,
    pub(crate) unlisted: Vec<Notice>,
    unread: Vec<Notice>,
    pub(crate) archive: Option<crate::archive::Archived>,
    /// Whether the root is a zip file.
    pub(crate) is_archive: bool,
}

impl Layer {
    pub fn empty(root: PathBuf, coverage: Coverage) -> Layer {
        Layer {
            root,
            coverage,
            files: FileList::default(),
            paths: Arc::default(),
            settled: Arc::default(),
            retired: Vec::new(),
            retired_names: 0,
            recent: Arc::default(),
            digest: Digest::default(),
            text_bytes: 0,
            held_bytes: 0,
            descriptor: Descriptor::default(),
            unlisted: Vec::new(),
            unread: Vec::new(),
            archive: None,
            is_archive: false,
        }
    }

    /// This layer with files replaced, added or, where there is none, removed.
    pub fn with(&self, changes: BTreeMap<GamePath, Option<Arc<File>>>) -> Layer {
        self.with_lenders(changes, &[])
    }

    /// The same, but where it needs a new table of names, it takes the rows of one that nearly fits.
    pub(crate) fn with_lenders(
        &self,
        changes: BTreeMap<GamePath, Option<Arc<File>>>,
        lenders: &[Arc<NameTable>],
    ) -> Layer {
        let mut next = self.clone();
        let mut recent: Vec<_> = self
            .recent
            .files
            .iter()
            .filter(|file| !changes.contains_key(&file.path))
            .cloned()
            .collect();
        next.unread.retain(|notice| !changes.contains_key(&notice.path));
        for file in changes.values().flatten() {
            recent.extend(file.facts.is_some().then(|| file.clone()));
            next.add(file);
        }
        next.files = self.files.with(changes, |old| next.forget(old));
        next.index_names(recent, lenders);
        next.descriptor = next.read_descriptor();
        next
    }

    fn forget(&mut self, file: &File) {
        self.digest.toggle(file.identity());
        self.text_bytes -= file.text_bytes();
        self.held_bytes -= file.held_bytes();
        if let Ok(index) = self.settled.files.binary_search_by(|own| own.path.cmp(&file.path))
            && !std::mem::replace(&mut self.retired[index], true)
        {
            self.retired_names += name_count(file);
        }
    }

    fn add(&mut self, file: &File) {
        self.digest.toggle(file.identity());
        self.text_bytes += file.text_bytes();
        self.held_bytes += file.held_bytes();
        let hash = fold_hash(file.path.as_str().as_bytes());
        if !self.paths.contains(&hash) {
            Arc::make_mut(&mut self.paths).insert(hash);
        }
        if let Some(reason) = file.problem.clone() {
            self.unread.push(Notice { path: file.path.clone(), reason });
        }
    }

    fn index_names(&mut self, mut recent: Vec<Arc<File>>, lenders: &[Arc<NameTable>]) {
        if names_in(&recent).max(self.retired_names) > MAX_RECENT_NAMES
            || self.settled.files.is_empty()
        {
            let indexed: Vec<_> =
                self.files().iter().filter(|file| file.facts.is_some()).cloned().collect();
            let mut loans = lenders.iter().filter_map(|lender| lender.lend(&indexed));
            // Half of the room for edits must be left.
            let fits = |loan: &Loan| {
                names_in(&loan.uncovered).max(loan.unused_names()) <= MAX_RECENT_NAMES / 2
            };
            let loan = loans.find(fits).unwrap_or_else(|| Loan::whole(NameTable::new(indexed)));
            self.retired_names = loan.unused_names();
            (self.settled, self.retired, recent) =
                (Arc::new(loan.table), loan.unused, loan.uncovered);
        }
        recent.sort_by(|a, b| a.path.cmp(&b.path));
        self.recent = Arc::new(NameTable::new(recent));
    }

    /// `descriptor.mod`, or in an older mod the one `.mod` file at its top.
    fn read_descriptor(&self) -> Descriptor {
        let is_candidate =
            |file: &&Arc<File>| file.held.is_some() && file.path.has_extension("mod");
        let named = self.files_at("descriptor.mod").first();
        let content = named
            .or_else(|| self.files.at_top().find(is_candidate))
            .and_then(|file| file.held.clone());
        content.map(Descriptor::parse).unwrap_or_default()
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn coverage(&self) -> Coverage {
        self.coverage
    }

    pub fn files(&self) -> Files<'_> {
        self.files.all()
    }

    /// The files at a path, in any letter case.
    #[inline]
    pub fn files_at(&self, path: &str) -> &[Arc<File>] {
        if self.paths.contains(&fold_hash(path.as_bytes())) { self.files.at(path) } else { &[] }
    }

    /// The files in a folder, at any depth.
    pub fn files_under(&self, folder: &str) -> Files<'_> {
        if folder.is_empty() { self.files() } else { self.files.under(folder) }
    }

    /// About what this layer holds, beside its changed files, that the next one does not share.
    pub fn own_size(&self) -> usize {
        self.files.own_size() + size_of_val(&self.retired[..])
    }

    /// Equal for layers with the same paths and content, however they came about.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// The size of all the files that were read.
    pub fn text_bytes(&self) -> u64 {
        self.text_bytes
    }

    pub fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// What the crawl had to pass over.
    pub fn unlisted(&self) -> &[Notice] {
        &self.unlisted
    }

    /// The files that could not be read.
    pub fn unread(&self) -> &[Notice] {
        &self.unread
    }

    /// Both of those.
    pub fn notices(&self) -> impl Iterator<Item = &Notice> {
        self.unlisted.iter().chain(&self.unread)
    }

    /// Each file that has a name with this hash on that side, and the name's number in its facts.
    #[inline]
    pub(crate) fn find(&self, side: Side, hash: u32) -> impl Iterator<Item = (&Arc<File>, u32)> {
        let settled = self.settled.find(side, hash).filter(|row| !self.retired[row.file as usize]);
        let settled = settled.map(|row| (&self.settled.files[row.file as usize], row.name));
        settled.chain(
            self.recent
                .find(side, hash)
                .map(|row| (&self.recent.files[row.file as usize], row.name)),
        )
    }
}

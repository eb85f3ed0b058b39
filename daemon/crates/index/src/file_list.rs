//! A layer's files in path order, kept in runs that a later layer shares wherever nothing changed.
//! So an edit, a comparison and a kept revision each cost a run or two, and not the whole list.
//!
//! No run is empty, and all spellings of one path are in one run.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashSet;
use hoi4d_layers::GamePath;

use crate::File;

/// A run is cut into runs of this length once it is twice as long.
const RUN_LENGTH: usize = if cfg!(test) { 2 } else { 128 };

type Run = Arc<[Arc<File>]>;

#[derive(Clone, Default)]
pub(crate) struct FileList(Vec<Run>);

/// Consecutive files of a layer, sorted by path.
#[derive(Clone, Copy, Default)]
pub struct Files<'a> {
    head: &'a [Arc<File>],
    runs: &'a [Run],
    tail: &'a [Arc<File>],
}

impl FileList {
    /// The list with files replaced, added or, where there is none, removed. `on_removed` gets each
    /// file that is no longer in it.
    pub(crate) fn with(
        &self,
        changes: BTreeMap<GamePath, Option<Arc<File>>>,
        mut on_removed: impl FnMut(&File),
    ) -> FileList {
        let (mut next, mut rest) = (FileList::default(), &self.0[..]);
        let mut changes = changes.into_iter().peekable();
        while let Some((path, _)) = changes.peek() {
            let before = rest.partition_point(|run| ends_before(run, path.as_str()));
            // What lies past the last run joins it.
            let (untouched, later) = rest.split_at(before.min(rest.len().saturating_sub(1)));
            next.0.extend_from_slice(untouched);
            let run = later.first().map_or(&[][..], |run| run);
            rest = later.get(1..).unwrap_or_default();

            let (mut old, mut merged) = (run.iter().peekable(), Vec::new());
            let is_here = |path: &GamePath| rest.is_empty() || !ends_before(run, path.as_str());
            while let Some((path, file)) = changes.next_if(|(path, _)| is_here(path)) {
                merged.extend(std::iter::from_fn(|| old.next_if(|own| own.path < path)).cloned());
                old.next_if(|own| own.path == path).inspect(|own| on_removed(own));
                merged.extend(file);
            }
            merged.extend(old.cloned());
            next.push_runs(&merged);
        }
        next.0.extend_from_slice(rest);
        next
    }

    fn push_runs(&mut self, mut files: &[Arc<File>]) {
        while !files.is_empty() {
            let least = if files.len() < 2 * RUN_LENGTH { files.len() } else { RUN_LENGTH };
            let length =
                least + spellings_of(files[least - 1].path.as_str(), &files[least..]).len();
            self.0.push(files[..length].into());
            files = &files[length..];
        }
    }

    pub(crate) fn all(&self) -> Files<'_> {
        Files { runs: &self.0, ..Files::default() }
    }

    /// The files at a path, in any letter case.
    pub(crate) fn at(&self, path: &str) -> &[Arc<File>] {
        let (run, start) = self.seek(|own| own.compare_folded(path).is_lt());
        self.0.get(run).map_or(&[], |run| spellings_of(path, &run[start..]))
    }

    /// The files in a folder, at any depth.
    pub(crate) fn under(&self, folder: &str) -> Files<'_> {
        let first = format!("{folder}/");
        let (from, start) = self.seek(|own| own.compare_folded(&first).is_lt());
        let (to, end) = self.seek_past(&first);
        let run = |index: usize| self.0.get(index).map_or(&[][..], |run| run);
        if from == to {
            return Files { head: &run(from)[start..end], ..Files::default() };
        }
        Files { head: &run(from)[start..], runs: &self.0[from + 1..to], tail: &run(to)[..end] }
    }

    /// The files that are in no folder. It steps over each folder at once.
    pub(crate) fn at_top(&self) -> impl Iterator<Item = &Arc<File>> {
        let (mut run, mut index) = (0, 0);
        std::iter::from_fn(move || {
            loop {
                let file = &self.0.get(run)?[index];
                let path = file.path.as_str();
                let Some(slash) = path.find('/') else {
                    (run, index) = self.seek(|own| *own <= file.path);
                    return Some(file);
                };
                (run, index) = self.seek_past(&path[..=slash]);
            }
        })
    }

    /// The paths at which the two lists differ, sorted.
    pub(crate) fn differences<'a>(&'a self, other: &'a FileList) -> Vec<&'a GamePath> {
        let (mut old, mut changed) = (other.not_in(self).peekable(), Vec::new());
        for file in self.not_in(other) {
            if old.next_if(|old| Arc::ptr_eq(old, file)).is_some() {
                continue;
            }
            let gone = std::iter::from_fn(|| old.next_if(|old| old.path < file.path));
            changed.extend(gone.map(|old| &old.path));
            let before = old.next_if(|old| old.path == file.path);
            if before.is_none_or(|before| before.identity() != file.identity()) {
                changed.push(&file.path);
            }
        }
        changed.extend(old.map(|old| &old.path));
        changed
    }

    /// About what the list holds once an edit has made another from it.
    pub(crate) fn own_size(&self) -> usize {
        size_of_val(&self.0[..]) + RUN_LENGTH * size_of::<Arc<File>>()
    }

    /// The files of the runs that `other` does not share.
    fn not_in<'a>(&'a self, other: &FileList) -> impl Iterator<Item = &'a Arc<File>> {
        let shared: HashSet<_> = other.0.iter().map(|run| run.as_ptr()).collect();
        self.0.iter().filter(move |run| !shared.contains(&run.as_ptr())).flat_map(|run| &run[..])
    }

    /// The run and the place in it of the first file that is not before. Past the end, a run that
    /// does not exist.
    fn seek(&self, is_before: impl Fn(&GamePath) -> bool) -> (usize, usize) {
        let run = self.0.partition_point(|run| is_before(&run[run.len() - 1].path));
        (run, self.0.get(run).map_or(0, |run| run.partition_point(|file| is_before(&file.path))))
    }

    /// `folder` ends in a slash.
    fn seek_past(&self, folder: &str) -> (usize, usize) {
        let name = &folder[..folder.len() - 1];
        self.seek(|own| own.is_under(name) || own.compare_folded(folder).is_lt())
    }
}

fn ends_before(run: &[Arc<File>], path: &str) -> bool {
    run.last().is_some_and(|last| last.path.compare_folded(path).is_lt())
}

/// The first of `files`, as far as they are at `path` in some letter case.
fn spellings_of<'a>(path: &str, files: &'a [Arc<File>]) -> &'a [Arc<File>] {
    &files[..files.iter().take_while(|file| file.path.compare_folded(path).is_eq()).count()]
}

impl<'a> Files<'a> {
    pub fn iter(self) -> impl Iterator<Item = &'a Arc<File>> + Clone {
        self.head.iter().chain(self.runs.iter().flat_map(|run| &run[..])).chain(self.tail)
    }

    pub fn len(self) -> usize {
        self.head.len() + self.runs.iter().map(|run| run.len()).sum::<usize>() + self.tail.len()
    }

    pub fn is_empty(self) -> bool {
        self.iter().next().is_none()
    }
}

#[cfg(test)]
mod tests {
    use hoi4d_layers::Stamp;

    use super::*;

    type Model = BTreeMap<GamePath, u64>;

    fn paths<'a>(files: impl IntoIterator<Item = &'a Arc<File>>) -> Vec<&'a GamePath> {
        files.into_iter().map(|file| &file.path).collect()
    }

    fn assert_alike(list: &FileList, model: &Model) {
        let those = |is_meant: &dyn Fn(&GamePath) -> bool| -> Vec<_> {
            model.keys().filter(|path| is_meant(path)).collect()
        };
        let sizes = list.all().iter().map(|file| (&file.path, &file.stamp.size));
        assert!(sizes.eq(model));
        assert_eq!(paths(list.at_top()), those(&|path| path.folder().is_empty()));
        for name in ["a", "A/b", "b", "b/b.a", "c"] {
            let spelled = |path: &GamePath| path.as_str().eq_ignore_ascii_case(name);
            assert_eq!(paths(list.at(name)), those(&spelled));
            let inside = those(&|path| path.is_under(name));
            assert_eq!(list.under(name).len(), inside.len());
            assert_eq!(paths(list.under(name).iter()), inside);
        }
    }

    #[test]
    fn any_edits_leave_it_like_a_sorted_map() {
        let mut dice = fastrand::Rng::with_seed(1);
        let mut below = |limit: u64| dice.u64(..limit);
        let (mut list, mut model) = (FileList::default(), Model::new());
        for round in 0..400 {
            let mut changes = BTreeMap::new();
            for _ in 0..below(9) {
                let depth = 1 + below(3);
                let names = (0..depth).map(|_| ["a", "A", "b", "B", "b.a"][below(5) as usize]);
                let path = GamePath::parse(&names.collect::<Vec<_>>().join("/")).unwrap();
                // It grows and shrinks by turns.
                let stamp = (below(10) > round / 50 % 2 * 8).then(|| Stamp::of_size(below(3)));
                let file = stamp.map(|stamp| Arc::new(File::unread(path.clone(), stamp, None)));
                changes.insert(path, file);
            }
            let (before, mut replaced, mut removed) = (model.clone(), Vec::new(), Vec::new());
            for (path, file) in &changes {
                replaced.extend(model.remove_entry(path).map(|(path, _)| path));
                model.extend(file.iter().map(|file| (path.clone(), file.stamp.size)));
            }
            let differing = changes.keys().filter(|path| before.get(path) != model.get(path));
            let differing: Vec<_> = differing.cloned().collect();
            let next = list.with(changes, |file| removed.push(file.path.clone()));
            assert_eq!(removed, replaced);
            assert!(next.differences(&list).into_iter().eq(&differing));
            assert_alike(&next, &model);
            list = next;
        }
    }
}

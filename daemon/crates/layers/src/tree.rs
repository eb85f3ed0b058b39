//! What a root held when it was last looked at, and what has changed since.
//!
//! An event only ever means "look at this path again", so the same code serves the first crawl,
//! single saves, moved folders, and the sweep that needs no events at all.

use std::ffi::{OsStr, OsString};
use std::fs::{self, DirEntry, Metadata};
use std::io::ErrorKind;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use rayon::prelude::*;

use crate::{Coverage, GamePath, Stamp};

const MAX_DEPTH: usize = 32;

/// A file that appeared or may have changed, or with no stamp, one that is gone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: GamePath,
    pub stamp: Option<Stamp>,
}

/// Something in a layer that was not read, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    pub path: GamePath,
    pub reason: String,
}

/// After this, the tree is incomplete and must be dropped.
#[derive(Debug)]
pub struct TooManyFiles;

pub struct Tree {
    /// Canonical.
    root: PathBuf,
    coverage: Coverage,
    max_files: usize,
    top: Folder,
}

#[derive(Default)]
struct Folder {
    path: GamePath,
    /// Of the folder itself, which changes when an entry comes or goes.
    stamp: Stamp,
    /// Both sorted by name.
    files: Vec<Listed>,
    folders: Vec<(OsString, Folder)>,
    notices: Vec<Notice>,
    /// Whether a link leads to this folder, or to one that holds it.
    linked: bool,
    has_links: bool,
    /// Whether a sweep must stat each file, and not only the folder.
    has_text: bool,
}

struct Listed {
    name: OsString,
    path: GamePath,
    stamp: Stamp,
}

/// How much of a folder is looked at again.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// Its own files, and any folder that is new.
    Own,
    /// Everything but the pictures in folders whose entries have not changed.
    Sweep,
    All,
}

struct Crawl<'a> {
    root: &'a Path,
    coverage: Coverage,
    now: SystemTime,
    max_files: usize,
    seen: AtomicUsize,
}

impl Tree {
    /// An empty tree; [`Tree::crawl`] fills it.
    pub fn new(root: PathBuf, coverage: Coverage, max_files: usize) -> Tree {
        Tree { root, coverage, max_files, top: Folder::default() }
    }

    /// Looks at every file.
    pub fn crawl(&mut self) -> Result<Vec<Change>, TooManyFiles> {
        self.look(|top, crawl| top.refresh(crawl, Reach::All))
    }

    /// Finds every change but a picture that was overwritten in place, at a fraction of the cost.
    pub fn sweep(&mut self) -> Result<Vec<Change>, TooManyFiles> {
        self.look(|top, crawl| top.refresh(crawl, Reach::Sweep))
    }

    /// Looks again at paths, relative to the root, where something happened.
    pub fn revisit(&mut self, paths: &[PathBuf]) -> Result<Vec<Change>, TooManyFiles> {
        let mut paths: Vec<Vec<&OsStr>> = paths.iter().map(|path| path.iter().collect()).collect();
        paths.sort_unstable();
        paths.dedup();
        let paths: Vec<&[&OsStr]> = paths.iter().map(Vec::as_slice).collect();
        self.look(|top, crawl| top.revisit(crawl, &paths))
    }

    pub fn notices(&self) -> Vec<Notice> {
        let mut notices = Vec::new();
        self.top.visit(&mut |folder| notices.extend(folder.notices.iter().cloned()));
        notices
    }

    /// Events name a link's target and not the link, so such a tree has to be swept.
    pub fn has_links(&self) -> bool {
        let mut found = false;
        self.top.visit(&mut |folder| found |= folder.has_links);
        found
    }

    /// Later changes to a path come after earlier ones.
    fn look(
        &mut self,
        look: impl FnOnce(&mut Folder, &Crawl<'_>) -> Vec<Change>,
    ) -> Result<Vec<Change>, TooManyFiles> {
        let Tree { root, coverage, max_files, top } = self;
        let (coverage, max_files, now) = (*coverage, *max_files, SystemTime::now());
        let crawl = Crawl { root, coverage, now, max_files, seen: 0.into() };
        let changes = look(top, &crawl);
        let mut files = 0;
        if !changes.is_empty() {
            top.visit(&mut |folder| files += folder.files.len());
        }
        if files > max_files || crawl.is_over_limit() { Err(TooManyFiles) } else { Ok(changes) }
    }
}

impl Crawl<'_> {
    /// From here on nothing more is listed, so that the refusal is quick.
    fn is_over_limit(&self) -> bool {
        self.seen.load(Ordering::Relaxed) > self.max_files
    }
}

impl Folder {
    fn visit(&self, visit: &mut dyn FnMut(&Folder)) {
        visit(self);
        self.folders.iter().for_each(|(_, folder)| folder.visit(visit));
    }

    /// `paths` are sorted and relative to this folder.
    fn revisit(&mut self, crawl: &Crawl<'_>, paths: &[&[&OsStr]]) -> Vec<Change> {
        if paths.iter().any(|path| path.is_empty()) {
            return self.refresh(crawl, Reach::All);
        }
        let on_disk = self.path.on_disk(crawl.root);
        let (mut changes, mut relist) = (Vec::new(), false);
        for group in paths.chunk_by(|a, b| a[0] == b[0]) {
            let name = group[0][0];
            let metadata = fs::symlink_metadata(on_disk.join(name)).ok();
            let is_folder = metadata.as_ref().is_some_and(Metadata::is_dir);
            if let Ok(index) = self.folders.binary_search_by(|(own, _)| own.as_os_str().cmp(name)) {
                let inner: Vec<_> = group.iter().map(|path| &path[1..]).collect();
                if is_folder {
                    changes.extend(self.folders[index].1.revisit(crawl, &inner));
                }
                relist |= !is_folder;
            } else if let Ok(index) =
                self.files.binary_search_by(|own| own.name.as_os_str().cmp(name))
            {
                let file = &mut self.files[index];
                match metadata.filter(Metadata::is_file) {
                    Some(metadata) => {
                        file.stamp = Stamp::of(&metadata, crawl.now);
                        changes.push(Change { path: file.path.clone(), stamp: Some(file.stamp) });
                    }
                    None => relist = true,
                }
            } else {
                // An editor's temporary file that has come and gone changes nothing.
                relist |= metadata.is_some() || !self.notices.is_empty();
            }
        }
        if relist {
            changes.extend(self.refresh(crawl, Reach::Own));
        }
        changes
    }

    fn refresh(&mut self, crawl: &Crawl<'_>, reach: Reach) -> Vec<Change> {
        let on_disk = self.path.on_disk(crawl.root);
        let stamp =
            fs::metadata(&on_disk).map(|own| Stamp::of(&own, crawl.now)).unwrap_or_default();
        let unchanged = reach == Reach::Sweep
            && !self.has_text
            && self.path.is_under("gfx")
            && self.stamp.vouches_for(stamp);
        self.stamp = stamp;
        let mut changes = if unchanged { Vec::new() } else { self.relist(crawl, &on_disk) };
        let inner = self.folders.par_iter_mut().flat_map_iter(|(_, folder)| match reach {
            _ if folder.stamp == Stamp::default() => folder.refresh(crawl, Reach::All),
            Reach::Own => Vec::new(),
            _ => folder.refresh(crawl, reach),
        });
        changes.par_extend(inner);
        changes
    }

    fn relist(&mut self, crawl: &Crawl<'_>, on_disk: &Path) -> Vec<Change> {
        (self.notices, self.has_links) = (Vec::new(), false);
        let mut old_files = mem::take(&mut self.files).into_iter().peekable();
        let mut old_folders = mem::take(&mut self.folders).into_iter().peekable();
        let mut changes = Vec::new();
        let mut gone_folders = Vec::new();
        let gone = |file: &Listed| Change { path: file.path.clone(), stamp: None };
        for (name, metadata) in self.entries(crawl, on_disk) {
            while let Some(file) = old_files.next_if(|file| file.name < name) {
                changes.push(gone(&file));
            }
            gone_folders.extend(std::iter::from_fn(|| old_folders.next_if(|(own, _)| *own < name)));
            let linked = self.linked || metadata.is_symlink();
            let Some(metadata) = self.through_link(crawl, on_disk, &name, metadata) else {
                continue;
            };
            if metadata.is_dir() {
                let known = old_folders.next_if(|(own, old)| *own == name && old.linked == linked);
                let folder = known
                    .map(|(_, folder)| folder)
                    .or_else(|| self.new_folder(crawl, &name, linked));
                self.folders.extend(folder.map(|folder| (name, folder)));
            } else if metadata.is_file() {
                let stamp = Stamp::of(&metadata, crawl.now);
                let known = old_files.next_if(|file| file.name == name);
                let unchanged = known.as_ref().is_some_and(|file| file.stamp.vouches_for(stamp));
                let path = known.map_or_else(|| self.path.join(&name), |file| file.path);
                if unchanged || crawl.coverage.keeps(&path) {
                    changes.extend(
                        (!unchanged).then(|| Change { path: path.clone(), stamp: Some(stamp) }),
                    );
                    self.files.push(Listed { name, path, stamp });
                }
            }
        }
        changes.extend(old_files.map(|file| gone(&file)));
        for (_, folder) in gone_folders.into_iter().chain(old_folders) {
            folder.visit(&mut |folder| changes.extend(folder.files.iter().map(gone)));
        }
        let is_text =
            |file: &Listed| ["txt", "gfx", "asset"].iter().any(|e| file.path.has_extension(e));
        self.has_text = self.files.iter().any(is_text);
        crawl.seen.fetch_add(self.files.len(), Ordering::Relaxed);
        changes
    }

    /// Sorted by name. A folder that has vanished has none.
    fn entries(&mut self, crawl: &Crawl<'_>, on_disk: &Path) -> Vec<(OsString, Metadata)> {
        if crawl.is_over_limit() {
            return Vec::new();
        }
        let entries: Vec<DirEntry> = match fs::read_dir(on_disk) {
            Ok(entries) => entries.flatten().collect(),
            Err(error) => {
                if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) {
                    self.notice(self.path.clone(), format!("the folder cannot be read: {error}"));
                }
                Vec::new()
            }
        };
        let described = entries.par_iter().with_min_len(128);
        let mut entries: Vec<_> = described
            .filter_map(|entry| Some((entry.file_name(), entry.metadata().ok()?)))
            .collect();
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        entries
    }

    /// Follows a link only to somewhere else in the layer, and never from inside a linked folder:
    /// a mod that someone else wrote must not reveal other files, nor make the crawl endless.
    fn through_link(
        &mut self,
        crawl: &Crawl<'_>,
        on_disk: &Path,
        name: &OsStr,
        own: Metadata,
    ) -> Option<Metadata> {
        if !own.is_symlink() {
            return Some(own);
        }
        let path = self.path.join(name);
        if self.path.as_str().is_empty()
            && !crawl.coverage.lists(path.as_str())
            && !crawl.coverage.keeps(&path)
        {
            return None;
        }
        let (root, here) = (fs::canonicalize(crawl.root).ok()?, fs::canonicalize(on_disk).ok()?);
        let reason = match fs::canonicalize(on_disk.join(name)) {
            Err(_) => "the link leads nowhere",
            Ok(target) if !target.starts_with(root) => {
                "the link leads out of the folder, so it is not followed; name its target as a dependency"
            }
            Ok(target) if self.linked || here.starts_with(&target) => {
                "the link could lead in a circle, so it is not followed"
            }
            Ok(target) => {
                self.has_links = true;
                return fs::metadata(target).ok();
            }
        };
        self.notice(path, reason.into());
        None
    }

    fn new_folder(&mut self, crawl: &Crawl<'_>, name: &OsStr, linked: bool) -> Option<Folder> {
        let path = self.path.join(name);
        if path.as_str().split('/').count() > MAX_DEPTH {
            self.notice(path, format!("folders nest more than {MAX_DEPTH} deep"));
            return None;
        }
        crawl.coverage.lists(path.as_str()).then(|| Folder { path, linked, ..Folder::default() })
    }

    fn notice(&mut self, path: GamePath, reason: String) {
        self.notices.push(Notice { path, reason });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(root: &Path, path: &str) {
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        fs::write(root.join(path), "x").unwrap();
    }

    fn show(changes: Result<Vec<Change>, TooManyFiles>) -> Vec<String> {
        let sign = |change: &Change| if change.stamp.is_some() { '+' } else { '-' };
        let mut shown: Vec<_> =
            changes.unwrap().iter().map(|c| format!("{}{}", sign(c), c.path)).collect();
        shown.sort();
        shown
    }

    #[test]
    fn only_folders_that_the_game_reads_are_crawled() {
        let root = tempfile::tempdir().unwrap();
        for path in ["Events/a.txt", "descriptor.mod", "notes.txt", ".git/a.txt", "tools/a.txt"] {
            write(root.path(), path);
        }
        let mut tree = Tree::new(root.path().into(), Coverage::Content, 10);
        assert_eq!(show(tree.crawl()), ["+Events/a.txt", "+descriptor.mod"]);
        assert!(Tree::new(root.path().into(), Coverage::Content, 1).crawl().is_err());
    }

    #[test]
    fn a_moved_folder_takes_its_files_along() {
        let root = tempfile::tempdir().unwrap();
        write(root.path(), "common/a/deep/x.txt");
        let mut tree = Tree::new(root.path().into(), Coverage::Content, 10);
        tree.crawl().unwrap();
        fs::rename(root.path().join("common/a"), root.path().join("common/b")).unwrap();
        let changes = tree.revisit(&["common/a".into(), "common/b".into()]);
        assert_eq!(show(changes), ["+common/b/deep/x.txt", "-common/a/deep/x.txt"]);
    }

    #[cfg(unix)]
    #[test]
    fn links_are_followed_only_within_the_layer() {
        use std::os::unix::fs::symlink;
        let outer = tempfile::tempdir().unwrap();
        let root = outer.path().join("mod");
        write(outer.path(), "secret.txt");
        write(&root, "events/a.txt");
        symlink(outer.path().join("secret.txt"), root.join("events/out.txt")).unwrap();
        symlink("a.txt", root.join("events/in.txt")).unwrap();
        symlink("..", root.join("events/loop")).unwrap();
        let mut tree = Tree::new(root, Coverage::Content, 10);
        assert_eq!(show(tree.crawl()), ["+events/a.txt", "+events/in.txt"]);
        let skipped: Vec<_> = tree.notices().iter().map(|notice| notice.path.to_string()).collect();
        assert_eq!(skipped, ["events/loop", "events/out.txt"]);
    }
}

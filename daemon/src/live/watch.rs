//! The one file watcher, and the cookies that prove it has caught up.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

pub(super) struct Watcher {
    /// Absent if the system has no watcher to spare.
    inner: Option<RecommendedWatcher>,
    roots: HashSet<PathBuf>,
    /// Absent where events have no single order, so that a cookie would prove nothing.
    cookies: Option<PathBuf>,
    cookies_made: u64,
}

impl Watcher {
    pub(super) fn new(
        cookies: Option<PathBuf>,
        on_event: impl FnMut(notify::Result<Event>) + Send + 'static,
    ) -> Watcher {
        // The default mask reports every open, our own included.
        let config =
            Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        let mut inner = RecommendedWatcher::new(on_event, config)
            .inspect_err(|error| tracing::warn!("no file watcher, so every call sweeps: {error}"))
            .ok();
        let cookies = cookies.and_then(|folder| {
            fs::create_dir_all(&folder).ok()?;
            let folder = dunce::canonicalize(folder).ok()?;
            inner.as_mut()?.watch(&folder, RecursiveMode::NonRecursive).ok()?;
            Some(folder)
        });
        Watcher { inner, roots: HashSet::new(), cookies, cookies_made: 0 }
    }

    /// Whether events will come for everything under `root`.
    pub(super) fn watch(&mut self, root: &Path) -> bool {
        // A DLC lies inside the game. Two watches on one folder would end each other.
        root.ancestors().skip(1).any(|outer| self.roots.contains(outer)) || self.watch_again(root)
    }

    /// Also picks up folders that were made while events were being lost.
    pub(super) fn watch_again(&mut self, root: &Path) -> bool {
        let Some(inner) = &mut self.inner else { return false };
        let outer =
            root.ancestors().filter(|outer| self.roots.contains(*outer)).last().unwrap_or(root);
        match inner.watch(outer, RecursiveMode::Recursive) {
            Ok(()) => {
                self.roots.insert(outer.into());
                true
            }
            Err(error) => {
                tracing::warn!("cannot watch {}, so calls sweep it: {error}", outer.display());
                false
            }
        }
    }

    /// Ends the watches that overlap none of these roots.
    pub(super) fn keep_only<'a>(&mut self, needed: impl Iterator<Item = &'a Path> + Clone) {
        let overlaps =
            |own: &Path| needed.clone().any(|root| root.starts_with(own) || own.starts_with(root));
        for root in self.roots.extract_if(|own| !overlaps(own)) {
            // A root that has vanished has lost its watch already.
            let _ = self.inner.as_mut().map(|inner| inner.unwatch(&root));
        }
    }

    /// Makes an event whose arrival shows that every earlier one has arrived, and gives its path.
    pub(super) fn bake_cookie(&mut self) -> Option<PathBuf> {
        self.cookies_made += 1;
        let cookie = self.cookies.as_ref()?.join(self.cookies_made.to_string());
        fs::File::create(&cookie).and_then(|_| fs::remove_file(&cookie)).ok()?;
        Some(cookie)
    }

    /// For when a cookie did not come back.
    pub(super) fn distrust_cookies(&mut self) {
        tracing::warn!("the file watcher does not answer, so every call sweeps");
        self.cookies = None;
    }

    /// The watcher adds its watch on a new folder only after reporting the folder. This waits for
    /// that, so that a walk which starts now leaves no gap before the folder's own events.
    pub(super) fn settle(&self) {
        let _ = self.inner.as_ref().map(RecommendedWatcher::watched_paths);
    }
}

/// Whether the kernel hears of every write under `root`. It does not of another machine's, nor of
/// those that Windows makes to a drive that WSL has mounted.
#[cfg(target_os = "linux")]
pub(super) fn is_local(root: &Path) -> bool {
    const REMOTE: [&str; 8] = ["9p", "cifs", "drvfs", "fuse.", "nfs", "smb", "vboxsf", "virtiofs"];
    let mounts = fs::read_to_string("/proc/self/mounts").unwrap_or_default();
    let mounts = mounts.lines().filter_map(|line| {
        let mut fields = line.split(' ').skip(1);
        Some((fields.next()?.replace("\\040", " "), fields.next()?))
    });
    let innermost =
        mounts.filter(|(point, _)| root.starts_with(point)).max_by_key(|(point, _)| point.len());
    innermost.is_none_or(|(_, system)| !REMOTE.iter().any(|remote| system.starts_with(remote)))
}

#[cfg(not(target_os = "linux"))]
pub(super) fn is_local(_: &Path) -> bool {
    true
}

//! The live index: layers that follow the disk, shared by every workspace that names them.
//!
//! The first call that needs a layer loads it on its own thread, so that a cold scan delays no one
//! else. From then on one writer keeps the layer current and publishes each new state of it.

mod history;
pub(crate) mod memory;
mod open;
mod slot;
mod store;
#[cfg(test)]
mod tests;
mod watch;
mod writer;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use hoi4d_index::{Cache, Layer, Loaded, Loader, Memory, Snapshot, TooManyBytes};
use hoi4d_layers::{Change, Coverage, GamePath, Roots, TooManyFiles, Tree, is_game_folder};
use hoi4d_tool::{
    SCAN_BYTE_LIMIT, SCAN_PATTERN_LIMIT, SCAN_SOURCE_CHANGED, ToolError, WORKSPACE_INACCESSIBLE,
};
use parking_lot::Mutex;

use history::History;
use slot::{LayerKey, Slot};
use store::Store;
use writer::Writer;

/// What all derived values together may hold.
const CACHE_BYTES: usize = 128 << 20;

/// A layer or workspace that no call has used for this long is dropped.
const IDLE: Duration = Duration::from_secs(30 * 60);

pub struct Options {
    /// Holds the store and the cookies.
    pub folder: PathBuf,
    pub freshness: Freshness,
    pub limits: Limits,
}

/// How a call makes sure that it sees every write that finished before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    /// Wait for a cookie to come through the watcher. Only inotify has the one ordered queue that
    /// this needs, so other platforms sweep whatever is asked for.
    Events,
    Sweep,
}

/// For each layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub max_files: usize,
    /// Of script and documentation. Pictures and sounds do not count.
    pub max_bytes: u64,
    pub max_file_bytes: u64,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { max_files: 1_000_000, max_bytes: 4 << 30, max_file_bytes: 64 << 20 }
    }
}

pub struct Status {
    /// Files whose facts were extracted since the index started.
    pub files_parsed: u64,
    /// Sorted by id.
    pub workspaces: Vec<WorkspaceStatus>,
    /// The roots of the layers in which the last call looked at every file.
    pub swept: Vec<PathBuf>,
}

pub struct WorkspaceStatus {
    pub id: String,
    pub roots: Roots,
    pub state: WorkspaceState,
}

pub enum WorkspaceState {
    Indexing { done: u64, total: u64 },
    Ready(Snapshot),
    Failed(ToolError),
}

pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

pub struct LiveIndex {
    shared: Arc<Shared>,
    writer: Writer,
}

/// What callers and the writer both use.
struct Shared {
    scanner: Scanner,
    store: Store,
    cache: Arc<Cache>,
    slots: Mutex<HashMap<LayerKey, Arc<Slot>>>,
    workspaces: Mutex<HashMap<Roots, Workspace>>,
}

struct Workspace {
    id: String,
    history: History,
    failure: Option<ToolError>,
    used: Instant,
}

impl LiveIndex {
    pub fn start(options: Options) -> LiveIndex {
        let shared = Arc::new(Shared {
            scanner: Scanner::new(options.limits),
            store: Store::start(options.folder.clone()),
            cache: Arc::new(Cache::new(CACHE_BYTES)),
            slots: Mutex::default(),
            workspaces: Mutex::default(),
        });
        let ordered = options.freshness == Freshness::Events && cfg!(target_os = "linux");
        let cookies = ordered.then(|| options.folder.join("cookies"));
        LiveIndex { writer: Writer::start(shared.clone(), cookies), shared }
    }

    /// The workspace with every write that finished before this call. Loads it on first use.
    pub fn snapshot(
        &self,
        id: &str,
        roots: &Roots,
        progress: Progress<'_>,
    ) -> Result<Snapshot, ToolError> {
        self.shared.touch(id, roots, |workspace| workspace.failure = None);
        let result = self.current(roots, progress);
        self.shared.touch(id, roots, |workspace| match &result {
            Ok(snapshot) => workspace.history.record(snapshot),
            Err(error) => workspace.failure = Some(error.clone()),
        });
        result
    }

    fn current(&self, roots: &Roots, progress: Progress<'_>) -> Result<Snapshot, ToolError> {
        loop {
            let started = Instant::now();
            self.sync(roots);
            let mut missed = false;
            let snapshot =
                Snapshot::assemble(roots, self.shared.cache.clone(), &mut |root, coverage| {
                    let Some(key) = LayerKey::of(root, coverage) else {
                        return absent(root, coverage);
                    };
                    let slot = self.shared.slots.lock().entry(key.clone()).or_default().clone();
                    let published =
                        slot.get_or_load(progress, &|progress| self.load(&key, &slot, progress))?;
                    // Another call's crawl began before this call did, and ended after the barrier.
                    missed |= published.loading.contains(&started);
                    settled(published.layer, published.unsettled.as_ref())
                })?;
            if !missed {
                return Ok(snapshot);
            }
        }
    }

    fn sync(&self, roots: &Roots) {
        let canonical = |root: &PathBuf| dunce::canonicalize(root).ok();
        let (installed, game): (Vec<_>, Vec<_>) =
            roots.game_root.iter().partition(|root| is_game_folder(root));
        let dependencies = roots.dependencies.iter().map(|dependency| &dependency.root);
        let documents = roots.wiki_root.iter().chain(&roots.script_docs_root);
        let edited = [&roots.mod_root].into_iter().chain(dependencies).chain(documents).chain(game);
        self.writer.sync(
            edited.filter_map(canonical).collect(),
            installed.into_iter().find_map(canonical),
        );
    }

    fn load(
        &self,
        key: &LayerKey,
        slot: &Arc<Slot>,
        progress: Progress<'_>,
    ) -> Result<(), ToolError> {
        let Shared { scanner, store, .. } = &*self.shared;
        let started = Instant::now();
        let (crawled, memory) = std::thread::scope(|threads| {
            let memory = threads.spawn(|| store.recall(key));
            // Watched first, so that nothing between the crawl and the hand-over is missed.
            self.writer.watch(key.clone());
            let crawled = scanner.crawl(key);
            hoi4d_rules::rules();
            (crawled, memory.join().unwrap_or_default())
        });
        let loaded = crawled.and_then(|(tree, changes)| {
            Ok((scanner.apply(&key.empty_layer(), &tree, changes, &memory, progress)?, tree))
        });
        match loaded {
            Ok((loaded, tree)) => {
                store.loaded(memory, loaded.layer.clone());
                self.writer.adopt(key.clone(), slot.clone(), tree, loaded, started);
                Ok(())
            }
            Err(error) => {
                self.writer.forget(key.clone());
                Err(error)
            }
        }
    }

    /// If the limits differ from those in force, every layer is loaded again when next needed.
    pub fn set_limits(&self, limits: Limits) {
        let scanner = &self.shared.scanner;
        if std::mem::replace(&mut *scanner.limits.lock(), limits) != limits {
            scanner.loader.set_limits(limits.max_file_bytes, limits.max_bytes);
            self.writer.forget_loaded();
        }
    }

    /// A revision that an earlier call on this workspace saw, if it is still held.
    pub fn earlier(&self, roots: &Roots, revision: &str) -> Option<Snapshot> {
        self.shared.workspaces.lock().get(roots)?.history.find(revision)
    }

    pub fn history(&self, roots: &Roots) -> Vec<Snapshot> {
        self.shared.workspaces.lock().get(roots).map(|it| it.history.all()).unwrap_or_default()
    }

    /// Never waits for a scan.
    pub fn status(&self) -> Status {
        let describe = |(roots, workspace): (&Roots, &Workspace)| {
            (workspace.id.clone(), roots.clone(), workspace.failure.clone())
        };
        let known: Vec<_> = self.shared.workspaces.lock().iter().map(describe).collect();
        let mut workspaces: Vec<_> = known
            .into_iter()
            .map(|(id, roots, failure)| {
                let state =
                    failure.map_or_else(|| self.shared.state_of(&roots), WorkspaceState::Failed);
                WorkspaceStatus { id, roots, state }
            })
            .collect();
        workspaces.sort_by(|a, b| (&a.id, &a.roots.game_root).cmp(&(&b.id, &b.roots.game_root)));
        let slots = self.shared.slots.lock();
        let swept = slots.iter().filter(|(_, slot)| slot.is_swept.load(Relaxed));
        let swept = swept.map(|(key, _)| key.root.clone()).collect();
        Status { files_parsed: self.shared.scanner.loader.files_parsed(), workspaces, swept }
    }

    /// Returns once the store holds everything that has been published.
    pub fn flush(&self) {
        self.writer.sync(Vec::new(), None);
        self.shared.store.flush();
    }
}

/// Indexes a workspace once, without watching it or storing anything.
pub fn scan_once(
    roots: &Roots,
    limits: Limits,
    progress: Progress<'_>,
) -> Result<Snapshot, ToolError> {
    let scanner = Scanner::new(limits);
    Snapshot::assemble(roots, Arc::new(Cache::new(CACHE_BYTES)), &mut |root, coverage| {
        let Some(key) = LayerKey::of(root, coverage) else { return absent(root, coverage) };
        let (tree, changes) = scanner.crawl(&key)?;
        let Loaded { layer, unsettled } =
            scanner.apply(&key.empty_layer(), &tree, changes, &(), progress)?;
        settled(layer, unsettled.first())
    })
}

impl Shared {
    fn touch(&self, id: &str, roots: &Roots, change: impl FnOnce(&mut Workspace)) {
        let mut workspaces = self.workspaces.lock();
        let workspace = workspaces.entry(roots.clone()).or_insert_with(|| Workspace {
            id: id.into(),
            history: History::default(),
            failure: None,
            used: Instant::now(),
        });
        workspace.used = Instant::now();
        change(workspace);
    }

    fn state_of(&self, roots: &Roots) -> WorkspaceState {
        let assembled = Snapshot::assemble(roots, self.cache.clone(), &mut |root, coverage| {
            let Some(key) = LayerKey::of(root, coverage) else {
                return absent(root, coverage).map_err(WorkspaceState::Failed);
            };
            let slot = self.slots.lock().get(&key).cloned().unwrap_or_default();
            slot.peek().map_err(|(done, total)| WorkspaceState::Indexing { done, total })
        });
        assembled.map_or_else(|state| state, WorkspaceState::Ready)
    }
}

fn settled(layer: Arc<Layer>, unsettled: Option<&GamePath>) -> Result<Arc<Layer>, ToolError> {
    match unsettled {
        Some(path) => Err(ToolError::new(SCAN_SOURCE_CHANGED, format!("`{path}` keeps changing"))),
        None => Ok(layer),
    }
}

/// Documentation may be absent, and is then reported by the tools that would read it.
fn absent(root: &Path, coverage: Coverage) -> Result<Arc<Layer>, ToolError> {
    match coverage {
        Coverage::Documents(_) => Ok(Arc::new(Layer::empty(root.into(), coverage))),
        Coverage::Content => Err(ToolError::new(
            WORKSPACE_INACCESSIBLE,
            format!("`{}` is not a folder", root.display()),
        )),
    }
}

/// Reads layers within the limits.
struct Scanner {
    limits: Mutex<Limits>,
    loader: Loader,
}

impl Scanner {
    fn new(limits: Limits) -> Scanner {
        Scanner {
            limits: limits.into(),
            loader: Loader::new(limits.max_file_bytes, limits.max_bytes),
        }
    }

    fn crawl(&self, key: &LayerKey) -> Result<(Tree, Vec<Change>), ToolError> {
        let mut tree = Tree::new(key.root.clone(), key.coverage, self.limits.lock().max_files);
        let changes = tree.crawl().map_err(|TooManyFiles| {
            let (root, limit) = (key.root.display(), self.limits.lock().max_files);
            ToolError::new(SCAN_PATTERN_LIMIT, format!("`{root}` holds more than {limit} files"))
        })?;
        Ok((tree, changes))
    }

    fn apply(
        &self,
        layer: &Layer,
        tree: &Tree,
        changes: Vec<Change>,
        memory: &dyn Memory,
        progress: Progress<'_>,
    ) -> Result<Loaded, ToolError> {
        let applied = self.loader.apply(layer, changes, tree.notices(), memory, progress);
        applied.map_err(|TooManyBytes(bytes)| {
            let (root, limit) = (layer.root().display(), self.limits.lock().max_bytes);
            ToolError::new(
                SCAN_BYTE_LIMIT,
                format!("`{root}` holds {bytes} bytes of script; the limit is {limit}"),
            )
        })
    }
}

//! The one writer. It turns events into new layers, and answers the barrier before each call.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, mem, thread};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded, unbounded};
use hoi4d_index::{Layer, Loaded};
use hoi4d_layers::{Change, TooManyFiles, Tree};
use notify::Event;

use super::slot::{LayerKey, Published, Slot};
use super::watch::{Watcher, is_local};
use super::{IDLE, Shared, memory};

/// With no call waiting, events are applied once they have paused, or at the latest this long
/// after the first.
const PAUSE: Duration = Duration::from_millis(50);
const CEILING: Duration = Duration::from_millis(500);

const COOKIE_PATIENCE: Duration = Duration::from_secs(10);

/// Past this many paths, one crawl is cheaper than looking at each.
const MAX_PENDING: usize = 20_000;

pub(super) struct Writer {
    messages: Sender<Message>,
}

enum Message {
    Event(notify::Result<Event>),
    Sync(Request),
    /// Work on the writer's state, for a call that loads a layer.
    Do(Box<dyn FnOnce(&mut State) + Send>),
    Stop,
}

/// The roots that one call is about to read. Dropping it releases the call.
struct Request {
    edited: Vec<PathBuf>,
    installed: Option<PathBuf>,
    _release: Sender<()>,
}

impl Writer {
    pub(super) fn start(shared: Arc<Shared>, cookies: Option<PathBuf>) -> Writer {
        let (messages, inbox) = unbounded();
        let events = messages.clone();
        thread::spawn(move || {
            let watcher =
                Watcher::new(cookies, move |event| _ = events.send(Message::Event(event)));
            // Its own pool: a barrier must not queue behind another workspace's cold scan.
            let pool =
                rayon::ThreadPoolBuilder::new().build().expect("the system can start threads");
            let (layers, requests) = Default::default();
            State { shared, inbox, watcher, pool, layers, requests, dirty: None, stopped: false }
                .run();
        });
        Writer { messages }
    }

    /// Returns once the layers at these canonical roots hold every write that came before. Where
    /// that takes a sweep, an installed game is spared it: only updates change one.
    pub(super) fn sync(&self, edited: Vec<PathBuf>, installed: Option<PathBuf>) {
        let (release, released) = bounded(0);
        let _ = self.messages.send(Message::Sync(Request { edited, installed, _release: release }));
        let _ = released.recv();
    }

    /// Collects the layer's events from now on.
    pub(super) fn watch(&self, key: LayerKey) {
        self.wait_for(move |state| {
            let watched = state.watcher.watch(&key.root) && is_local(&key.root);
            let tracked = Tracked { watched, identity: identity(&key.root), ..Tracked::default() };
            state.layers.insert(key, tracked);
        });
    }

    /// Publishes a layer whose crawl began at `started`, and keeps it current.
    pub(super) fn adopt(
        &self,
        key: LayerKey,
        slot: Arc<Slot>,
        tree: Tree,
        loaded: Loaded,
        started: Instant,
    ) {
        self.wait_for(move |state| {
            let layer = loaded.layer.clone();
            let kept = Kept { slot, tree, layer, loading: started..=Instant::now() };
            let tracked = state.layers.entry(key).or_default();
            tracked.kept = Some(kept);
            tracked.publish(loaded);
            state.note_event();
        });
    }

    pub(super) fn forget(&self, key: LayerKey) {
        self.wait_for(move |state| state.drop_layers(|own, _| *own == key));
    }

    pub(super) fn forget_loaded(&self) {
        self.wait_for(|state| state.drop_layers(|_, tracked| tracked.kept.is_some()));
    }

    fn wait_for(&self, work: impl FnOnce(&mut State) + Send + 'static) {
        let (release, released) = bounded::<()>(0);
        let _ = self.messages.send(Message::Do(Box::new(move |state| {
            work(state);
            drop(release);
        })));
        let _ = released.recv();
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let _ = self.messages.send(Message::Stop);
    }
}

struct State {
    shared: Arc<Shared>,
    inbox: Receiver<Message>,
    watcher: Watcher,
    pool: rayon::ThreadPool,
    layers: HashMap<LayerKey, Tracked>,
    requests: Vec<Request>,
    /// When the first and the last unapplied event came.
    dirty: Option<(Instant, Instant)>,
    stopped: bool,
}

#[derive(Default)]
struct Tracked {
    /// Whether events can be relied on.
    watched: bool,
    identity: Option<Identity>,
    /// Paths within the layer where something happened.
    pending: Vec<PathBuf>,
    /// Files that could not be read, to try again before each call.
    failed: Vec<PathBuf>,
    /// Events were lost, or the root itself was replaced.
    lost: bool,
    /// Absent while a call is still loading the layer.
    kept: Option<Kept>,
}

struct Kept {
    slot: Arc<Slot>,
    tree: Tree,
    layer: Arc<Layer>,
    loading: RangeInclusive<Instant>,
}

/// Tells a folder from another that has taken its name.
type Identity = (Option<SystemTime>, u64);

fn identity(root: &Path) -> Option<Identity> {
    let metadata = fs::metadata(root).ok()?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let inode = 0;
    Some((metadata.created().ok(), inode))
}

impl State {
    fn run(mut self) {
        while !self.stopped {
            let due = self.dirty.map(|(first, last)| (last + PAUSE).min(first + CEILING));
            if !self.requests.is_empty() {
                self.answer_requests();
            } else if due.is_some_and(|due| due <= Instant::now()) {
                self.update(&[], true);
            } else {
                match self.inbox.recv_deadline(due.unwrap_or_else(|| Instant::now() + IDLE / 6)) {
                    Ok(message) => _ = self.handle(message),
                    Err(RecvTimeoutError::Timeout) => self.drop_idle(),
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        }
    }

    /// Gives the event, if the message is one.
    fn handle(&mut self, message: Message) -> Option<Event> {
        match message {
            Message::Event(Ok(event)) => {
                self.route(&event);
                return Some(event);
            }
            Message::Event(Err(error)) => {
                tracing::warn!("the file watcher failed, so calls sweep: {error}");
                let concerns = |root: &Path| {
                    error.paths.is_empty() || error.paths.iter().any(|path| path.starts_with(root))
                };
                for (_, tracked) in self.layers.iter_mut().filter(|(key, _)| concerns(&key.root)) {
                    tracked.watched = false;
                }
            }
            Message::Sync(request) => self.requests.push(request),
            Message::Do(work) => work(self),
            Message::Stop => self.stopped = true,
        }
        None
    }

    fn route(&mut self, event: &Event) {
        let mut any = event.need_rescan();
        for (key, tracked) in &mut self.layers {
            tracked.lost |= event.need_rescan() || tracked.pending.len() > MAX_PENDING;
            for path in event.paths.iter().filter_map(|path| path.strip_prefix(&key.root).ok()) {
                let folder = path.parent().unwrap_or(path).to_string_lossy().replace('\\', "/");
                // Windows reports a folder as modified whenever something in it is.
                let is_root = path.as_os_str().is_empty();
                if is_root && !event.kind.is_remove() && identity(&key.root) == tracked.identity {
                    continue;
                }
                if key.coverage.lists(&folder) {
                    tracked.lost |= is_root;
                    tracked.pending.extend((!tracked.lost).then(|| path.to_owned()));
                    any = true;
                }
            }
        }
        if any {
            self.note_event();
        }
    }

    fn note_event(&mut self) {
        let now = Instant::now();
        self.dirty = Some((self.dirty.map_or(now, |(first, _)| first), now));
    }

    /// All the calls that are waiting share one barrier.
    fn answer_requests(&mut self) {
        for _ in 0..self.inbox.len() {
            self.inbox.try_recv().ok().map(|message| self.handle(message));
        }
        let requests = mem::take(&mut self.requests);
        let caught_up = self.catch_up();
        self.update(&requests, caught_up);
    }

    /// Whether every event for a write before now has been routed, or noted as lost.
    fn catch_up(&mut self) -> bool {
        let Some(cookie) = self.watcher.bake_cookie() else { return false };
        let deadline = Instant::now() + COOKIE_PATIENCE;
        while let Ok(message) = self.inbox.recv_deadline(deadline) {
            if self
                .handle(message)
                .is_some_and(|event| event.need_rescan() || event.paths.contains(&cookie))
            {
                return true;
            }
        }
        self.watcher.distrust_cookies();
        false
    }

    fn update(&mut self, requests: &[Request], caught_up: bool) {
        if self.dirty.take().is_some() {
            self.watcher.settle();
        }
        let mut failed = Vec::new();
        for (key, tracked) in self.layers.iter_mut().filter(|(_, tracked)| tracked.kept.is_some()) {
            let is_in = |root: &PathBuf| key.root == *root || is_dlc_of(&key.root, root);
            let edited = requests.iter().any(|request| request.edited.iter().any(is_in));
            let wanted =
                edited || requests.iter().any(|request| request.installed.iter().any(is_in));
            if wanted {
                tracked.pending.append(&mut tracked.failed);
                tracked.lost |= identity(&key.root) != tracked.identity;
            }
            if tracked.lost {
                tracked.identity = identity(&key.root);
                tracked.watched = tracked.identity.is_some()
                    && self.watcher.watch_again(&key.root)
                    && is_local(&key.root);
            }
            let has_links = || tracked.kept.as_ref().is_some_and(|kept| kept.tree.has_links());
            let sweep = edited && !caught_up || wanted && (!tracked.watched || has_links());
            if let Some(kept) = tracked.kept.as_ref().filter(|_| wanted) {
                kept.slot.is_swept.store(sweep, Relaxed);
            }
            if sweep || tracked.lost || !tracked.pending.is_empty() {
                let update = || self.pool.install(|| tracked.update(&self.shared, sweep));
                if !catch_unwind(AssertUnwindSafe(update)).unwrap_or(false) {
                    failed.push(key.clone());
                }
            }
        }
        // The next call loads such a layer afresh, and gets the reason if that fails too.
        if !failed.is_empty() {
            self.drop_layers(|key, _| failed.contains(key));
        }
    }

    fn drop_idle(&mut self) {
        let before = self.layers.len();
        self.shared.workspaces.lock().retain(|_, workspace| workspace.used.elapsed() < IDLE);
        self.drop_layers(|_, tracked| {
            tracked.kept.as_ref().is_some_and(|kept| kept.slot.is_idle_for(IDLE))
        });
        if self.layers.len() < before {
            self.shared.cache.clear();
            memory::release();
        }
    }

    fn drop_layers(&mut self, unwanted: impl Fn(&LayerKey, &Tracked) -> bool) {
        for (_, tracked) in self.layers.extract_if(|key, tracked| unwanted(key, tracked)) {
            tracked.kept.inspect(|kept| kept.slot.publish(None));
        }
        self.watcher.keep_only(self.layers.keys().map(|key| key.root.as_path()));
    }
}

fn is_dlc_of(root: &Path, game: &Path) -> bool {
    root.parent().is_some_and(|folder| {
        folder.parent() == Some(game)
            && folder.to_string_lossy().to_ascii_lowercase().ends_with("dlc")
    })
}

impl Tracked {
    /// False if the layer has grown past a limit.
    fn update(&mut self, shared: &Shared, sweep: bool) -> bool {
        let Ok(changes) = self.changes(sweep) else { return false };
        let Some(Kept { tree, layer, .. }) = &self.kept else { return true };
        if changes.is_empty() && layer.unlisted() == tree.notices() {
            return true;
        }
        let Ok(loaded) = shared.scanner.apply(layer, tree, changes, &(), &|_, _| {}) else {
            return false;
        };
        shared.store.changed(loaded.layer.clone());
        self.publish(loaded);
        true
    }

    fn changes(&mut self, sweep: bool) -> Result<Vec<Change>, TooManyFiles> {
        let Some(Kept { tree, .. }) = &mut self.kept else { return Ok(Vec::new()) };
        let mut changes = tree.revisit(&mem::take(&mut self.pending))?;
        if mem::take(&mut self.lost) {
            changes.extend(tree.crawl()?);
        } else if sweep {
            changes.extend(tree.sweep()?);
        }
        Ok(changes)
    }

    fn publish(&mut self, loaded: Loaded) {
        let Some(kept) = &mut self.kept else { return };
        let failed =
            loaded.layer.unread().iter().map(|notice| &notice.path).chain(&loaded.unsettled);
        let mut retried: Vec<_> = failed.map(|path| path.on_disk(Path::new(""))).collect();
        retried.append(&mut self.failed);
        retried.sort();
        retried.dedup();
        self.failed = retried;
        kept.slot.publish(Some(Published::new(&loaded, kept.loading.clone())));
        kept.layer = loaded.layer;
    }
}

//! Where one layer is published, and where calls wait while it loads.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use hoi4d_index::{Layer, Loaded};
use hoi4d_layers::{Coverage, GamePath};
use hoi4d_tool::ToolError;
use parking_lot::{Mutex, RwLock};

use super::Progress;

/// How often a call that waits for another's scan passes its progress on.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct LayerKey {
    /// Canonical, so that every route to a folder shares one layer.
    pub(super) root: PathBuf,
    pub(super) coverage: Coverage,
}

impl LayerKey {
    pub(super) fn of(root: &Path, coverage: Coverage) -> Option<LayerKey> {
        let root = dunce::canonicalize(root).ok().filter(|root| root.is_dir())?;
        Some(LayerKey { root, coverage })
    }

    pub(super) fn empty_layer(&self) -> Layer {
        Layer::empty(self.root.clone(), self.coverage)
    }
}

#[derive(Clone)]
pub(super) struct Published {
    pub(super) layer: Arc<Layer>,
    /// A file that kept changing, and so is out of date in the layer.
    pub(super) unsettled: Option<GamePath>,
    /// From the start of the first crawl until the writer took over.
    pub(super) loading: RangeInclusive<Instant>,
}

#[derive(Default)]
pub(super) struct Slot {
    published: RwLock<Option<Published>>,
    /// Held by the call that loads the layer.
    loader: Mutex<()>,
    done: AtomicU64,
    total: AtomicU64,
    used: Mutex<Option<Instant>>,
    /// Whether the last call had to look at every file of the layer.
    pub(super) is_swept: AtomicBool,
}

impl Slot {
    /// `load` must see to it that the writer calls [`Slot::publish`] before it returns.
    pub(super) fn get_or_load(
        &self,
        progress: Progress<'_>,
        load: &dyn Fn(Progress<'_>) -> Result<(), ToolError>,
    ) -> Result<Published, ToolError> {
        *self.used.lock() = Some(Instant::now());
        let _loader = loop {
            match self.loader.try_lock_for(PROGRESS_INTERVAL) {
                Some(guard) => break guard,
                None => progress(self.done.load(Relaxed), self.total.load(Relaxed)),
            }
        };
        loop {
            if let Some(published) = self.published.read().clone() {
                return Ok(published);
            }
            load(&|done, total| {
                self.done.store(done, Relaxed);
                self.total.store(total, Relaxed);
                progress(done, total);
            })?;
        }
    }

    /// The layer or, while it loads, how many of how many files have been read.
    pub(super) fn peek(&self) -> Result<Arc<Layer>, (u64, u64)> {
        let layer = self.published.read().as_ref().map(|published| published.layer.clone());
        layer.ok_or_else(|| (self.done.load(Relaxed), self.total.load(Relaxed)))
    }

    pub(super) fn publish(&self, published: Option<Published>) {
        *self.published.write() = published;
    }

    pub(super) fn is_idle_for(&self, duration: Duration) -> bool {
        self.used.lock().is_none_or(|used| used.elapsed() >= duration)
    }
}

impl Published {
    pub(super) fn new(loaded: &Loaded, loading: RangeInclusive<Instant>) -> Published {
        Published {
            layer: loaded.layer.clone(),
            unsettled: loaded.unsettled.first().cloned(),
            loading,
        }
    }
}

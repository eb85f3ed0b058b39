//! Turns changes on disk into a new layer.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use hashbrown::HashMap;
use hoi4d_layers::{Change, Coverage, GamePath, Notice, ReadError, Stamp, read_file};
use hoi4d_rules::FileClass;
use parking_lot::Mutex;
use rayon::prelude::*;

use crate::file::facts_key;
use crate::names::NameTable;
use crate::{Digest, Facts, FactsKey, File, Layer};

/// A file that was edited is likely to be edited again, perhaps while a call reads it. So each layer
/// keeps this much of such files in memory, where they cannot change under a snapshot.
const MAX_HELD_BYTES: u64 = 16 << 20;

/// Reads files for any number of layers, and shares the facts and names of equal ones.
#[derive(Default)]
pub struct Loader {
    max_file_bytes: AtomicU64,
    max_layer_bytes: AtomicU64,
    in_use: Mutex<HashMap<FactsKey, Weak<Facts>>>,
    /// The settled names of every layer.
    tables: Mutex<Vec<Weak<NameTable>>>,
    parsed: AtomicU64,
}

/// What an earlier run knew, which spares reading and parsing.
pub trait Memory: Sync {
    /// The file's hash, if it has not changed since.
    fn hash(&self, _path: &GamePath, _stamp: Stamp) -> Option<Digest> {
        None
    }

    fn facts(&self, _key: &FactsKey) -> Option<Facts> {
        None
    }
}

impl Memory for () {}

/// The layer's script and documentation come to this many bytes, which is past the limit.
#[derive(Debug)]
pub struct TooManyBytes(pub u64);

pub struct Loaded {
    pub layer: Arc<Layer>,
    /// Files that kept changing while they were read. The layer has them as they were before.
    pub unsettled: Vec<GamePath>,
}

/// A changed file that is read, and not only stamped.
struct Text {
    path: GamePath,
    stamp: Stamp,
    class: Option<FileClass>,
    /// Whether its content stays in memory.
    is_held: bool,
}

impl Loader {
    pub fn new(max_file_bytes: u64, max_layer_bytes: u64) -> Loader {
        let loader = Loader::default();
        loader.set_limits(max_file_bytes, max_layer_bytes);
        loader
    }

    pub fn set_limits(&self, max_file_bytes: u64, max_layer_bytes: u64) {
        self.max_file_bytes.store(max_file_bytes.min(u32::MAX.into()), Ordering::Relaxed);
        self.max_layer_bytes.store(max_layer_bytes, Ordering::Relaxed);
    }

    /// How many files have had their facts extracted.
    pub fn files_parsed(&self) -> u64 {
        self.parsed.load(Ordering::Relaxed)
    }

    /// `unlisted` is what the crawl had to pass over. `progress` hears how many of how many files have been read.
    pub fn apply(
        &self,
        layer: &Layer,
        changes: Vec<Change>,
        unlisted: Vec<Notice>,
        memory: &dyn Memory,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Loaded, TooManyBytes> {
        let latest: BTreeMap<_, _> =
            changes.into_iter().map(|change| (change.path, change.stamp)).collect();
        let (mut files, mut texts) = (Vec::new(), Vec::new());
        let (mut bytes, mut held) = (layer.text_bytes(), layer.held_bytes);
        for (path, stamp) in latest {
            let old = layer.files_at(path.as_str()).iter().find(|old| old.path == path);
            bytes -= old.map_or(0, |old| old.text_bytes());
            held -= old.map_or(0, |old| old.held_bytes());
            let class = stamp.and_then(|_| class_of(layer.coverage(), &path));
            let is_text = class.is_some()
                || is_descriptor(&path)
                || layer.coverage().document_source(&path).is_some();
            match stamp {
                Some(stamp) if is_text => {
                    bytes += if stamp.size > self.max_file_bytes.load(Ordering::Relaxed) {
                        0
                    } else {
                        stamp.size
                    };
                    let is_held = is_descriptor(&path)
                        || !layer.files().is_empty() && held + stamp.size <= MAX_HELD_BYTES;
                    held += if is_held { stamp.size } else { 0 };
                    texts.push(Text { path, stamp, class, is_held });
                }
                _ => files.push((path.clone(), stamp.map(|stamp| File::unread(path, stamp, None)))),
            }
        }
        if bytes > self.max_layer_bytes.load(Ordering::Relaxed) {
            return Err(TooManyBytes(bytes));
        }

        // Largest first, so that no core is left with a large file at the end.
        texts.sort_by_key(|text| Reverse(text.stamp.size));
        let (total, done) = (texts.len() as u64, AtomicU64::new(0));
        let read = |text: Text| {
            let path = text.path.clone();
            let file = self.read(layer, text, memory);
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, total);
            (path, file)
        };
        let results: Vec<_> = texts.into_iter().par_bridge().map(read).collect();
        let mut unsettled = Vec::new();
        for (path, result) in results {
            match result {
                Ok(file) => files.push((path, file)),
                Err(Unsettled) => unsettled.push(path),
            }
        }
        let changes = files.into_iter().map(|(path, file)| (path, file.map(Arc::new)));
        let tables: Vec<_> = self.tables.lock().iter().filter_map(Weak::upgrade).collect();
        let mut layer = layer.with_lenders(changes.collect(), &tables);
        if !tables.iter().any(|known| Arc::ptr_eq(known, &layer.settled)) {
            let mut tables = self.tables.lock();
            tables.retain(|table| table.strong_count() > 0);
            tables.push(Arc::downgrade(&layer.settled));
        }
        layer.unlisted = unlisted;
        layer.archive = crate::archive::of(&layer, self.max_file_bytes.load(Ordering::Relaxed));
        Ok(Loaded { layer: Arc::new(layer), unsettled })
    }

    /// Gives nothing for a file that is gone. Why a file could not be read is recorded in it.
    fn read(
        &self,
        layer: &Layer,
        text: Text,
        memory: &dyn Memory,
    ) -> Result<Option<File>, Unsettled> {
        let Text { path, stamp, class, is_held } = text;
        if let Some(hash) = memory.hash(&path, stamp).filter(|_| !is_held) {
            let facts = class
                .and_then(|class| Some((class, self.find(facts_key(&path, hash, class), memory)?)));
            if facts.is_some() == class.is_some() {
                return Ok(Some(File {
                    hash: Some(hash),
                    facts,
                    ..File::unread(path, stamp, None)
                }));
            }
        }
        let problem = match read_file(
            &path.on_disk(layer.root()),
            self.max_file_bytes.load(Ordering::Relaxed),
        ) {
            Ok((content, stamp)) => {
                let hash = Digest::of(&content);
                let facts_of = |class| {
                    let key = facts_key(&path, hash, class);
                    let extract = || {
                        self.parsed.fetch_add(1, Ordering::Relaxed);
                        self.share(key, Facts::extract(class, path.stem(), &content))
                    };
                    (class, self.find(key, memory).unwrap_or_else(extract))
                };
                if let Ok(facts) = catch_unwind(AssertUnwindSafe(|| class.map(facts_of))) {
                    let held = is_held.then_some(content);
                    return Ok(Some(File {
                        hash: Some(hash),
                        facts,
                        held,
                        ..File::unread(path, stamp, None)
                    }));
                }
                "indexing it hit a bug in hoi4d; please report the file".into()
            }
            Err(ReadError::Changed) => return Err(Unsettled),
            Err(ReadError::Io(error)) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(ReadError::Io(error)) => format!("it cannot be read: {error}"),
            Err(ReadError::TooLarge { size, limit }) => {
                format!("it has {size} bytes, and `scanMaxFileBytes` allows {limit}")
            }
        };
        Ok(Some(File::unread(path, stamp, Some(problem))))
    }

    fn find(&self, key: FactsKey, memory: &dyn Memory) -> Option<Arc<Facts>> {
        let in_use = self.in_use.lock().get(&key).and_then(Weak::upgrade);
        in_use.or_else(|| Some(self.share(key, memory.facts(&key)?)))
    }

    fn share(&self, key: FactsKey, facts: Facts) -> Arc<Facts> {
        let facts = Arc::new(facts);
        let mut in_use = self.in_use.lock();
        // Before the map grows, so that it stays in proportion to the facts that are alive.
        if in_use.len() == in_use.capacity() {
            in_use.retain(|_, facts| facts.strong_count() > 0);
            let alive = in_use.len();
            in_use.reserve(alive);
        }
        in_use.insert(key, Arc::downgrade(&facts));
        facts
    }
}

struct Unsettled;

fn class_of(coverage: Coverage, path: &GamePath) -> Option<FileClass> {
    // Most of a game's files are pictures, which this spares the search for a class.
    let picture = ["dds", "tga", "png"].iter().any(|extension| path.has_extension(extension));
    (coverage == Coverage::Content && !picture).then(|| FileClass::of(path.as_str())).flatten()
}

fn is_descriptor(path: &GamePath) -> bool {
    path.folder().is_empty() && path.has_extension("mod") || path.is_dlc_descriptor()
}

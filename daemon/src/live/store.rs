//! The store: facts by content, and for each layer a manifest of stamps and hashes, in sled.
//!
//! It is a cache. Layers are published first and written here in the background, the format is in
//! the folder's name, and any damage means delete and rebuild. The database is open only while it
//! is used, because sled does not keep to its cache size.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use hoi4d_index::{Digest, FACTS_VERSION, Facts, FactsKey, Layer, Memory};
use hoi4d_layers::{GamePath, Stamp};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::memory;
use super::open::{Open, Unavailable};
use super::slot::LayerKey;

/// Raise it when the keys or the manifest change. Facts have a version of their own.
const FORMAT: u32 = 1;
const FOLDER_PREFIX: &str = "store-";
const FACTS: u8 = b'f';
const MANIFEST: u8 = b'm';

/// Edits are written together, this long after the first. Losing them costs only a few parses.
const EDIT_DELAY: Duration = Duration::from_secs(20);

/// A daemon that is stopping waits no longer than this for its store.
const FLUSH_PATIENCE: Duration = Duration::from_secs(60);

/// sled does not give back all that it frees. A fresh store is about as large as the files that it
/// describes, and one that passes twice that by this much is rebuilt.
const SLACK_BYTES: u64 = 32 << 20;

/// Without a limit, a damaged length would be allocated, and that aborts the process.
const ENCODING: bincode::config::Configuration<
    bincode::config::LittleEndian,
    bincode::config::Fixint,
    bincode::config::Limit<{ 1 << 30 }>,
> = bincode::config::standard().with_fixed_int_encoding().with_limit();

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Manifest {
    root: String,
    files: HashMap<String, Entry>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Entry {
    stamp: Stamp,
    hash: Digest,
    facts: Option<FactsKey>,
}

pub(super) struct Store {
    database: Arc<Database>,
    jobs: Sender<Job>,
}

enum Job {
    /// The recollection comes along to be closed here, so that no call waits for that.
    Loaded(Recollection, Arc<Layer>),
    Changed(Arc<Layer>),
    Flush(Sender<()>),
}

impl Store {
    pub(super) fn start(parent: PathBuf) -> Store {
        let folder = parent.join(format!("{FOLDER_PREFIX}{FORMAT}-{FACTS_VERSION}"));
        let database = Arc::new(Database { folder, open: Mutex::default(), damaged: false.into() });
        let (jobs, inbox) = unbounded();
        let own = database.clone();
        thread::spawn(move || own.run(&inbox));
        Store { database, jobs }
    }

    /// What earlier runs knew of a layer. Holds the database open.
    pub(super) fn recall(&self, key: &LayerKey) -> Recollection {
        let database = &self.database;
        let read = || {
            let open = database.open()?;
            let manifest = get(&open, &manifest_key(&key.empty_layer()))?.unwrap_or_default();
            Ok(Recollection { manifest, source: Some((open, database.clone())) })
        };
        let usable = database.folder.exists() && !database.damaged.load(Relaxed);
        usable.then(|| database.unless_damaged(read())).flatten().unwrap_or_default()
    }

    pub(super) fn loaded(&self, recollection: Recollection, layer: Arc<Layer>) {
        let _ = self.jobs.send(Job::Loaded(recollection, layer));
    }

    pub(super) fn changed(&self, layer: Arc<Layer>) {
        let _ = self.jobs.send(Job::Changed(layer));
    }

    pub(super) fn flush(&self) {
        let (release, released) = bounded(0);
        let _ = self.jobs.send(Job::Flush(release));
        let _ = released.recv_timeout(FLUSH_PATIENCE);
    }
}

#[derive(Default)]
pub(super) struct Recollection {
    manifest: Manifest,
    source: Option<(Arc<Open>, Arc<Database>)>,
}

impl Memory for Recollection {
    fn hash(&self, path: &GamePath, stamp: Stamp) -> Option<Digest> {
        let entry = self.manifest.files.get(path.as_str())?;
        entry.stamp.vouches_for(stamp).then_some(entry.hash)
    }

    fn facts(&self, key: &FactsKey) -> Option<Facts> {
        let (open, database) =
            self.source.as_ref().filter(|(_, database)| !database.damaged.load(Relaxed))?;
        database.unless_damaged(get(open, &prefixed(FACTS, *key)))?
    }
}

struct Database {
    folder: PathBuf,
    open: Mutex<Weak<Open>>,
    damaged: AtomicBool,
}

impl Database {
    fn run(&self, inbox: &Receiver<Job>) {
        // Every layer's latest state is small beside its facts, but must not keep those alive.
        let mut known: HashMap<Vec<u8>, Weak<Layer>> = HashMap::new();
        let mut unwritten: HashMap<Vec<u8>, Arc<Layer>> = HashMap::new();
        let mut due: Option<Instant> = None;
        loop {
            let job = match due {
                Some(due) => inbox.recv_deadline(due).ok(),
                None => match inbox.recv() {
                    Ok(job) => Some(job),
                    Err(_) => return,
                },
            };
            let (layer, delay, waiting) = match job {
                Some(Job::Loaded(recollection, layer)) => {
                    let is_current =
                        recollection.manifest == manifest_of(&layer) && !self.damaged.load(Relaxed);
                    known.insert(manifest_key(&layer), Arc::downgrade(&layer));
                    drop(recollection);
                    memory::release();
                    // A moment later, so that the call that loaded the layer has the cores to itself.
                    ((!is_current).then_some(layer), Duration::from_secs(1), None)
                }
                Some(Job::Changed(layer)) => (Some(layer), EDIT_DELAY, None),
                Some(Job::Flush(release)) => (None, Duration::ZERO, Some(release)),
                None => (None, Duration::ZERO, None),
            };
            if let Some(layer) = layer {
                known.insert(manifest_key(&layer), Arc::downgrade(&layer));
                unwritten.insert(manifest_key(&layer), layer);
                due = Some(due.into_iter().fold(Instant::now() + delay, Instant::min));
            } else if delay.is_zero() {
                known.retain(|_, layer| layer.strong_count() > 0);
                if due.take().is_some() {
                    self.write_or_rebuild(&unwritten, &known);
                    unwritten.clear();
                    memory::release();
                }
                drop(waiting);
            }
        }
    }

    fn write_or_rebuild(
        &self,
        unwritten: &HashMap<Vec<u8>, Arc<Layer>>,
        known: &HashMap<Vec<u8>, Weak<Layer>>,
    ) {
        let is_bloated = !self.damaged.load(Relaxed)
            && self.unless_damaged(self.write(unwritten.values().cloned())) == Some(true);
        let unopened = self.open.lock();
        if unopened.strong_count() > 0 || !(self.damaged.swap(false, Relaxed) || is_bloated) {
            return;
        }
        self.remove();
        drop(unopened);
        self.unless_damaged(self.write(known.values().filter_map(Weak::upgrade)));
    }

    fn remove(&self) {
        let _ = fs::remove_dir_all(&self.folder).or_else(|_| fs::remove_file(&self.folder));
    }

    /// Tells whether the store has grown past its limit.
    fn write(&self, layers: impl Iterator<Item = Arc<Layer>>) -> Result<bool> {
        self.remove_other_formats();
        let open = self.open()?;
        let stored = read_manifests(&open)?;
        let described = Database::update(&open, stored, layers).inspect_err(|error| {
            if let Some(sled::Error::Io(_)) = error.downcast_ref() {
                self.give_up(&open);
            }
        })?;
        // sled replays its log when it opens. Doing that now spares the next start.
        drop(open);
        Ok(self.open()?.size_on_disk()? > 2 * described + SLACK_BYTES)
    }

    /// Gives back the store's room after a failed write. It stays open, which rules out a rebuild
    /// until the daemon restarts.
    fn give_up(&self, open: &Arc<Open>) {
        std::mem::forget(open.clone());
        let _ = fs::File::create(self.folder.join("db"));
        self.remove();
    }

    /// Gives the size of the files that the store then describes.
    fn update(
        open: &sled::Db,
        mut stored: HashMap<Vec<u8>, Manifest>,
        layers: impl Iterator<Item = Arc<Layer>>,
    ) -> Result<u64> {
        let sizes = |manifests: &HashMap<Vec<u8>, Manifest>| -> HashMap<FactsKey, u64> {
            manifests
                .values()
                .flat_map(|manifest| manifest.files.values())
                .filter_map(|entry| Some((entry.facts?, entry.stamp.size)))
                .collect()
        };
        let mut present: HashSet<_> = sizes(&stored).into_keys().collect();
        for layer in layers {
            for file in layer.files().iter() {
                if let (Some(key), Some((_, facts))) = (file.facts_key(), &file.facts)
                    && present.insert(key)
                {
                    put(open, &prefixed(FACTS, key), &**facts)?;
                }
            }
            // After its facts: sled recovers a prefix of what was written.
            let manifest = manifest_of(&layer);
            put(open, &manifest_key(&layer), &manifest)?;
            stored.insert(manifest_key(&layer), manifest);
        }
        for (key, _) in stored.extract_if(|_, manifest| !Path::new(&manifest.root).exists()) {
            open.remove(key)?;
        }
        let used = sizes(&stored);
        for unused in present.into_iter().filter(|key| !used.contains_key(key)) {
            open.remove(prefixed(FACTS, unused))?;
        }
        open.flush()?;
        Ok(used.values().sum())
    }

    fn open(&self) -> Result<Arc<Open>> {
        let mut shared = self.open.lock();
        if let Some(open) = shared.upgrade() {
            return Ok(open);
        }
        let open = Arc::new(Open::at(&self.folder)?);
        *shared = Arc::downgrade(&open);
        Ok(open)
    }

    fn unless_damaged<T>(&self, result: Result<T>) -> Option<T> {
        let note = |error: &anyhow::Error| {
            tracing::warn!("the store cannot be used: {error}");
            self.damaged.fetch_or(!error.is::<Unavailable>(), Relaxed);
        };
        result.inspect_err(note).ok()
    }

    fn remove_other_formats(&self) {
        let siblings = self.folder.parent().and_then(|parent| fs::read_dir(parent).ok());
        for entry in siblings.into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(FOLDER_PREFIX)
                && entry.path() != self.folder
            {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }
}

fn prefixed(prefix: u8, digest: Digest) -> Vec<u8> {
    [&[prefix], &digest.0[..]].concat()
}

fn manifest_key(layer: &Layer) -> Vec<u8> {
    prefixed(MANIFEST, Digest::of_value(&(layer.root(), layer.coverage())))
}

fn manifest_of(layer: &Layer) -> Manifest {
    let files = layer.files().iter().filter_map(|file| {
        Some((
            file.path.to_string(),
            Entry { stamp: file.stamp, hash: file.hash?, facts: file.facts_key() },
        ))
    });
    Manifest { root: layer.root().to_string_lossy().into(), files: files.collect() }
}

fn read_manifests(open: &sled::Db) -> Result<HashMap<Vec<u8>, Manifest>> {
    open.scan_prefix([MANIFEST])
        .map(|pair| {
            pair.map_err(Into::into).and_then(|(key, value)| Ok((key.to_vec(), decode(&value)?)))
        })
        .collect()
}

fn get<T: DeserializeOwned>(open: &sled::Db, key: &[u8]) -> Result<Option<T>> {
    open.get(key)?.map(|value| decode(&value)).transpose()
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    Ok(bincode::serde::borrow_decode_from_slice(bytes, ENCODING)?.0)
}

fn put(open: &sled::Db, key: &[u8], value: &impl Serialize) -> Result<()> {
    open.insert(key, bincode::serde::encode_to_vec(value, ENCODING)?)?;
    Ok(())
}

//! One file of a layer.

use std::sync::Arc;

use hoi4d_layers::{GamePath, Stamp};
use hoi4d_rules::FileClass;
use hoi4d_syntax::Bytes;

use crate::{Digest, Facts, Layer, Patches};

/// Script and documentation are read and hashed. Anything else is an asset, known by its stamp.
pub struct File {
    pub path: GamePath,
    pub stamp: Stamp,
    /// The SHA-256 of the content; absent for an asset.
    pub hash: Option<Digest>,
    pub facts: Option<(FileClass, Arc<Facts>)>,
    /// Content that is not read from disk again: an unwritten edit, a descriptor, or a file that
    /// was saved lately.
    pub(crate) held: Option<Bytes>,
    /// Why the file could not be read.
    pub(crate) problem: Option<String>,
    pub(crate) patched: Option<Box<Patched>>,
    pub(crate) is_unwritten: bool,
}

/// An unwritten edit to an asset of some layer.
pub(crate) struct Patched {
    pub(crate) layer: Arc<Layer>,
    pub(crate) base: Arc<File>,
    pub(crate) patches: Patches,
    /// Stands for the hash of the content.
    pub(crate) key: Digest,
}

/// What facts are stored and shared under.
pub type FactsKey = Digest;

impl File {
    /// A file that exists only in memory.
    pub fn held(path: GamePath, content: Bytes) -> File {
        let extract = |class| (class, Arc::new(Facts::extract(class, path.stem(), &content)));
        let (facts, hash) = (FileClass::of(path.as_str()).map(extract), Some(Digest::of(&content)));
        let unread = File::unread(path, Stamp::of_size(content.len() as u64), None);
        File { hash, facts, held: Some(content), ..unread }
    }

    pub(crate) fn unread(path: GamePath, stamp: Stamp, problem: Option<String>) -> File {
        let (hash, facts, held, patched) = Default::default();
        File { path, stamp, hash, facts, held, problem, patched, is_unwritten: false }
    }

    /// Its size, if it was read.
    pub(crate) fn text_bytes(&self) -> u64 {
        self.hash.map_or(0, |_| self.stamp.size)
    }

    pub fn held_bytes(&self) -> u64 {
        self.held.as_ref().map_or(0, |content| content.len() as u64)
    }

    pub fn facts_key(&self) -> Option<FactsKey> {
        Some(facts_key(&self.path, self.hash?, self.facts.as_ref()?.0))
    }

    /// What tells its content from any other, unless only its stamp does.
    pub(crate) fn own_key(&self) -> Option<Digest> {
        self.hash.or_else(|| Some(self.patched.as_ref()?.key))
    }

    /// Changes whenever the path or the content does.
    pub(crate) fn identity(&self) -> Digest {
        match self.own_key() {
            Some(hash) => Digest::of_value(&(self.path.as_str(), hash)),
            None => Digest::of_value(&(self.path.as_str(), self.stamp.size, self.stamp.modified)),
        }
    }
}

pub(crate) fn facts_key(path: &GamePath, hash: Digest, class: FileClass) -> FactsKey {
    Digest::of_value(&(hash, class, class.reads_stem().then(|| path.stem())))
}

//! A map from keywords, which ignore letter case, that keeps the order of insertion.

use hashbrown::HashTable;
use hoi4d_syntax::fold_hash;

#[derive(Clone)]
pub(crate) struct NameMap<T> {
    slots: HashTable<u32>,
    entries: Vec<(Box<[u8]>, T)>,
}

impl<T> Default for NameMap<T> {
    fn default() -> Self {
        NameMap { slots: HashTable::new(), entries: Vec::new() }
    }
}

/// The table takes its tags from the top bits.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<T> NameMap<T> {
    pub(crate) fn get(&self, name: &[u8]) -> Option<&T> {
        self.find(fold_hash(name), name)
    }

    /// For a caller that tries one name in several maps. `hash` is its [`fold_hash`].
    #[inline]
    pub(crate) fn find(&self, hash: u32, name: &[u8]) -> Option<&T> {
        self.position(hash, name).map(|index| &self.entries[index].1)
    }

    #[inline]
    fn position(&self, hash: u32, name: &[u8]) -> Option<usize> {
        let found = self.slots.find(widen(hash), |&index| {
            let known = &*self.entries[index as usize].0;
            known == name || known.eq_ignore_ascii_case(name)
        });
        found.map(|&index| index as usize)
    }

    pub(crate) fn get_or_insert(&mut self, name: &[u8], make: impl FnOnce() -> T) -> &mut T {
        let hash = fold_hash(name);
        let index = self.position(hash, name).unwrap_or_else(|| {
            let NameMap { slots, entries } = self;
            entries.push((name.into(), make()));
            let rehash = |&index: &u32| widen(fold_hash(&entries[index as usize].0));
            slots.insert_unique(widen(hash), entries.len() as u32 - 1, rehash);
            entries.len() - 1
        });
        &mut self.entries[index].1
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &T> {
        self.entries.iter().map(|(_, value)| value)
    }
}

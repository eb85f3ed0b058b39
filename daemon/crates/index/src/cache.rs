//! Values derived from content, kept under one byte budget.
//!
//! A key says what a value was derived from, so nothing is ever invalidated: a value whose inputs
//! have changed is just not asked for again, and ages out. No one waits for another's computation.

use std::any::{Any, TypeId};
use std::sync::Arc;

use hashbrown::HashMap;
use parking_lot::Mutex;

use crate::Digest;

pub struct Cache {
    budget: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    slots: HashMap<(TypeId, Digest), Slot>,
    size: usize,
    clock: u64,
}

struct Slot {
    value: Arc<dyn Any + Send + Sync>,
    size: usize,
    used: u64,
}

/// What a slot itself takes, so that tiny values count too.
const SLOT_SIZE: usize = 128;

impl Cache {
    pub fn new(budget: usize) -> Cache {
        Cache { budget, state: Mutex::default() }
    }

    /// Values of different types never share a key.
    pub fn get<T: Any + Send + Sync>(&self, key: Digest) -> Option<Arc<T>> {
        let state = &mut *self.state.lock();
        let slot = state.slots.get_mut(&(TypeId::of::<T>(), key))?;
        state.clock += 1;
        slot.used = state.clock;
        slot.value.clone().downcast().ok()
    }

    /// Replaces any value of this type and key. `size` is the bytes that the value holds.
    pub fn put<T: Any + Send + Sync>(&self, key: Digest, value: Arc<T>, size: usize) {
        let dropped = self.state.lock().insert(
            (TypeId::of::<T>(), key),
            value,
            size + SLOT_SIZE,
            self.budget,
        );
        // Outside the lock: freeing a large value takes a while.
        drop(dropped);
    }

    /// `make` gives the value and the bytes that it holds.
    pub fn get_or_make<T: Any + Send + Sync, E>(
        &self,
        key: Digest,
        make: impl FnOnce() -> Result<(T, usize), E>,
    ) -> Result<Arc<T>, E> {
        if let Some(value) = self.get(key) {
            return Ok(value);
        }
        let (value, size) = make()?;
        let value = Arc::new(value);
        self.put(key, value.clone(), size);
        Ok(value)
    }

    pub fn size(&self) -> usize {
        self.state.lock().size
    }

    pub fn clear(&self) {
        let dropped = std::mem::take(&mut *self.state.lock());
        drop(dropped);
    }
}

impl State {
    fn insert(
        &mut self,
        key: (TypeId, Digest),
        value: Arc<dyn Any + Send + Sync>,
        size: usize,
        budget: usize,
    ) -> Vec<Slot> {
        self.clock += 1;
        let mut dropped =
            Vec::from_iter(self.slots.insert(key, Slot { value, size, used: self.clock }));
        self.size = self.size + size - dropped.first().map_or(0, |old| old.size);
        if self.size > budget {
            // Down to three quarters, so that the sort is paid once for many insertions.
            let mut by_age: Vec<_> =
                self.slots.iter().map(|(key, slot)| (slot.used, *key)).collect();
            by_age.sort_unstable_by_key(|&(used, _)| used);
            for (_, oldest) in by_age {
                if self.size <= budget / 4 * 3 || oldest == key && size <= budget {
                    break;
                }
                dropped.extend(self.slots.remove(&oldest).inspect(|slot| self.size -= slot.size));
            }
        }
        dropped
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_goes_first() {
        let cache = Cache::new(4_000);
        let key = |number: u8| Digest::of(&[number]);
        (0..3).for_each(|number| cache.put(key(number), Arc::new(number), 1_000));
        cache.get::<u8>(key(0));
        cache.put(key(3), Arc::new(3u8), 1_000);
        let kept: Vec<_> =
            (0..4).filter_map(|number| cache.get::<u8>(key(number))).map(|v| *v).collect();
        assert_eq!(kept, [0, 3]);
        assert!(cache.get::<u16>(key(0)).is_none());
    }
}

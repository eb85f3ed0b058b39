//! Values derived from content, kept under one byte budget.
//!
//! A key says what a value was derived from, so nothing is ever invalidated: a value whose inputs
//! have changed is just not asked for again, and ages out, the more slowly the more it cost to make.
//! No one waits for another's computation.
//!
//! What is derived for an unwritten edit is on trial, and has only a share of the budget, so that a
//! series of previews cannot push out what is known of the real files.

use std::any::{Any, TypeId};
use std::sync::Arc;
use std::time::Instant;

use hashbrown::HashMap;
use parking_lot::Mutex;

use crate::Digest;

pub struct Cache {
    budget: usize,
    state: Arc<Mutex<State>>,
    is_trial: bool,
}

#[derive(Default)]
struct State {
    slots: HashMap<(TypeId, Digest), Slot>,
    size: usize,
    /// Of the slots that are on trial.
    trial_size: usize,
    clock: u64,
}

struct Slot {
    value: Arc<dyn Any + Send + Sync>,
    size: usize,
    used: u64,
    /// The nanoseconds that each of its bytes took to make, from 1 to `MOST_WORTH`.
    worth: u64,
    /// Until a snapshot of real files asks for it.
    is_on_trial: bool,
}

/// What a slot itself takes, so that tiny values count too.
const SLOT_SIZE: usize = 128;

/// A parsed script is worth 1, and the outcome of all history files about this.
const MOST_WORTH: u64 = 16;

/// Values on trial may take one part in this many.
const TRIAL_SHARE: usize = 4;

impl Cache {
    pub fn new(budget: usize) -> Cache {
        Cache { budget, state: Arc::default(), is_trial: false }
    }

    /// The same values, for one who works from unwritten edits or does not.
    pub(crate) fn on_trial(&self, is_trial: bool) -> Cache {
        Cache { budget: self.budget, state: self.state.clone(), is_trial }
    }

    /// Values of different types never share a key.
    pub fn get<T: Any + Send + Sync>(&self, key: Digest) -> Option<Arc<T>> {
        let state = &mut *self.state.lock();
        let slot = state.slots.get_mut(&(TypeId::of::<T>(), key))?;
        state.clock += 1;
        slot.used = state.clock;
        if !self.is_trial && std::mem::take(&mut slot.is_on_trial) {
            state.trial_size -= slot.size;
        }
        slot.value.clone().downcast().ok()
    }

    /// Replaces any value of this type and key with a costly one. `size` is the bytes that it holds.
    pub fn put<T: Any + Send + Sync>(&self, key: Digest, value: Arc<T>, size: usize) {
        self.keep(key, value, size, u64::MAX);
    }

    fn keep<T: Any + Send + Sync>(
        &self,
        key: Digest,
        value: Arc<T>,
        size: usize,
        nanoseconds: u64,
    ) {
        let size = size + SLOT_SIZE;
        let worth = (nanoseconds / size as u64).clamp(1, MOST_WORTH);
        let slot = Slot { value, size, used: 0, worth, is_on_trial: self.is_trial };
        let dropped = self.state.lock().insert((TypeId::of::<T>(), key), slot, self.budget);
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
        let began = Instant::now();
        let (value, size) = make()?;
        let value = Arc::new(value);
        self.keep(key, value.clone(), size, began.elapsed().as_nanos() as u64);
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
    /// Gives the slots that had to go.
    fn insert(&mut self, key: (TypeId, Digest), slot: Slot, budget: usize) -> Vec<Slot> {
        let mut dropped = Vec::from_iter(self.remove(key));
        self.clock += 1;
        self.size += slot.size;
        self.trial_size += if slot.is_on_trial { slot.size } else { 0 };
        let newest_stays = slot.size <= budget;
        self.slots.insert(key, Slot { used: self.clock, ..slot });
        for (only_trials, budget) in [(true, budget / TRIAL_SHARE), (false, budget)] {
            let size = |state: &State| if only_trials { state.trial_size } else { state.size };
            if size(self) <= budget {
                continue;
            }
            // Down to three quarters, so that the sort is paid once for many insertions.
            let slots = self.slots.iter().filter(|(_, slot)| slot.is_on_trial || !only_trials);
            let age = |slot: &Slot| (self.clock - slot.used) * MOST_WORTH / slot.worth;
            let mut by_age: Vec<_> = slots.map(|(key, slot)| (age(slot), *key)).collect();
            by_age.sort_unstable_by_key(|&(age, _)| std::cmp::Reverse(age));
            for (_, oldest) in by_age {
                if size(self) <= budget / 4 * 3 || oldest == key && newest_stays {
                    break;
                }
                dropped.extend(self.remove(oldest));
            }
        }
        dropped
    }

    fn remove(&mut self, key: (TypeId, Digest)) -> Option<Slot> {
        let slot = self.slots.remove(&key)?;
        self.size -= slot.size;
        self.trial_size -= if slot.is_on_trial { slot.size } else { 0 };
        Some(slot)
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

    #[test]
    fn a_costly_value_outlives_cheap_ones_but_not_for_ever() {
        let (cache, key) = (Cache::new(8_000), |number: u8| Digest::of(&[number]));
        let flood = |numbers: std::ops::Range<u8>| {
            numbers.for_each(|number| cache.keep(key(number), Arc::new(number), 1_000, 0));
            cache.get::<u8>(key(0)).is_some()
        };
        cache.put(key(0), Arc::new(0u8), 1_000);
        assert_eq!([flood(1..40), flood(40..250)], [true, false]);
    }

    #[test]
    fn trials_push_out_only_each_other() {
        let (cache, key) = (Cache::new(16_000), |number: u8| Digest::of(&[number]));
        let put = |cache: &Cache, number| cache.put(key(number), Arc::new(number), 1_000);
        put(&cache, 0);
        put(&cache.on_trial(true), 1);
        cache.get::<u8>(key(1));
        (2..100).for_each(|number| put(&cache.on_trial(true), number));
        let kept = (0..100).filter_map(|number| cache.get::<u8>(key(number))).map(|it| *it);
        assert_eq!(kept.collect::<Vec<_>>(), [0, 1, 98, 99]);
    }
}

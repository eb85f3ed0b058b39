//! The recent revisions of one workspace, for calls that ask what changed since.

use std::collections::VecDeque;

use hoi4d_index::Snapshot;

const MAX_REVISIONS: usize = 100;

/// What the facts and content that only old revisions still hold may come to.
const MAX_BYTES: usize = 32 << 20;

/// Oldest first, each with the bytes that it holds and the next one does not.
#[derive(Default)]
pub(super) struct History(VecDeque<(Snapshot, usize)>);

impl History {
    pub(super) fn record(&mut self, snapshot: &Snapshot) {
        if let Some((last, size)) = self.0.back_mut() {
            if last.revision() == snapshot.revision() {
                // The newer one has the stamps that the files have now.
                *last = snapshot.clone();
                return;
            }
            let changed = snapshot.changed_since(last).unwrap_or_default();
            let files = changed.iter().flat_map(|path| last.files_at(path.as_str()));
            let facts: usize = files
                .map(|file| file.file())
                .map(|file| {
                    file.held_bytes() as usize
                        + file.facts.as_ref().map_or(0, |(_, facts)| facts.size())
                })
                .sum();
            *size = facts + last.mod_layer().own_size();
        }
        self.0.push_back((snapshot.clone(), 0));
        let held = |history: &History| history.0.iter().map(|(_, size)| size).sum::<usize>();
        // The one before the newest always stays: it is the usual "before my edit".
        while self.0.len() > MAX_REVISIONS || self.0.len() > 2 && held(self) > MAX_BYTES {
            self.0.pop_front();
        }
    }

    pub(super) fn all(&self) -> Vec<Snapshot> {
        self.0.iter().map(|(snapshot, _)| snapshot.clone()).collect()
    }

    pub(super) fn find(&self, revision: &str) -> Option<Snapshot> {
        let mut snapshots = self.0.iter().rev().map(|(snapshot, _)| snapshot);
        snapshots.find(|snapshot| snapshot.revision() == revision).cloned()
    }
}

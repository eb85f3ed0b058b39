//! Counts the work in hand, and decides the moment at which the daemon leaves.
//!
//! Once leaving has been decided no new work is admitted. That is what lets the daemon promise
//! its shims that an unanswered call never began.

use std::time::{Duration, Instant};

use tokio::sync::watch;

#[derive(Clone)]
pub(crate) struct Activity(watch::Sender<State>);

struct State {
    running: usize,
    last_work: Instant,
    /// A newer client wants this daemon gone as soon as nothing runs.
    retiring: bool,
    leaving: bool,
}

/// Keeps the daemon from leaving while it is held.
pub(crate) struct Work(Activity);

impl Activity {
    pub(crate) fn new() -> Activity {
        let last_work = Instant::now();
        Activity(watch::Sender::new(State {
            running: 0,
            last_work,
            retiring: false,
            leaving: false,
        }))
    }

    /// `None` once the daemon is leaving.
    pub(crate) fn admit(&self) -> Option<Work> {
        let mut admitted = false;
        self.update(|state| {
            admitted = !state.leaving;
            state.running += usize::from(admitted);
        });
        admitted.then(|| Work(self.clone()))
    }

    pub(crate) fn leave(&self) {
        self.update(|state| state.leaving = true);
    }

    pub(crate) fn leave_if_idle_for(&self, limit: Duration) {
        self.update(|state| {
            state.leaving |= state.running == 0 && state.last_work.elapsed() >= limit;
        });
    }

    /// Leaves as soon as nothing runs, and says whether that is now.
    pub(crate) fn retire(&self) -> bool {
        self.update(|state| state.retiring = true);
        self.0.borrow().leaving
    }

    pub(crate) async fn leaving(&self) {
        let _ = self.0.subscribe().wait_for(|state| state.leaving).await;
    }

    /// Returns when the daemon is leaving and its last work is done.
    pub(crate) async fn drained(&self) {
        let _ = self.0.subscribe().wait_for(|state| state.leaving && state.running == 0).await;
    }

    /// Wakes those who wait only when leaving, since every connection waits and every call counts.
    fn update(&self, change: impl FnOnce(&mut State)) {
        self.0.send_if_modified(|state| {
            change(state);
            state.leaving |= state.retiring && state.running == 0;
            state.leaving
        });
    }
}

impl Clone for Work {
    /// Work that was admitted may hand itself on, as a call does to its job, even while leaving.
    fn clone(&self) -> Work {
        self.0.update(|state| state.running += 1);
        Work(self.0.clone())
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        self.0.update(|state| {
            state.running -= 1;
            state.last_work = Instant::now();
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn running_work_outlasts_idleness_and_retirement() {
        let activity = Activity::new();
        let work = activity.admit().unwrap();
        activity.leave_if_idle_for(Duration::ZERO);
        assert!(!activity.retire());
        assert!(activity.admit().is_some());
        drop(work);
        assert!(activity.admit().is_none());
    }
}

//! The line between a running call and whoever waits for it: progress one way, a stop the other.

use std::sync::OnceLock;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use tokio::sync::watch;

#[derive(Default)]
pub(crate) struct Control {
    stop: OnceLock<Stop>,
    deadline: OnceLock<Instant>,
    progress: watch::Sender<Progress>,
}

/// Why a call was told to end early. The first reason given stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stop {
    Cancelled,
    Deadline,
    Shutdown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub(crate) phase: Phase,
    pub(crate) done: u64,
    pub(crate) total: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Phase {
    Indexing,
    #[default]
    Working,
}

impl Control {
    pub(crate) fn stop(&self, reason: Stop) {
        let _ = self.stop.set(reason);
    }

    pub(crate) fn set_deadline(&self, deadline: Instant) {
        let _ = self.deadline.set(deadline);
    }

    pub(crate) fn stop_reason(&self) -> Option<Stop> {
        if self.deadline.get().is_some_and(|deadline| Instant::now() >= *deadline) {
            self.stop(Stop::Deadline);
        }
        self.stop.get().copied()
    }

    pub(crate) fn report(&self, phase: Phase, done: u64, total: u64) {
        // Parallel work reports out of order, and a count must not be seen to fall.
        self.progress.send_if_modified(|known| {
            let advances = (known.phase, known.total) != (phase, total) || done > known.done;
            if advances {
                *known = Progress { phase, done, total };
            }
            advances
        });
    }

    pub(crate) fn progress(&self) -> watch::Receiver<Progress> {
        self.progress.subscribe()
    }
}

impl Phase {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Phase::Indexing => "Indexing files",
            Phase::Working => "Working",
        }
    }
}

//! A call as the asynchronous side sees it: on a thread of its own, so that it delays no other.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};

use super::{Caller, Control, Outcome, Progress, Request, Stop};
use crate::client::Client;
use crate::daemon::Daemon;
use crate::server::Work;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// Clients give up on a call that is silent for a minute.
const HEARTBEAT: Duration = Duration::from_secs(5);

/// Dropping this cancels the call.
pub(crate) struct RunningCall {
    pub(crate) control: Arc<Control>,
    outcome: JoinHandle<Outcome>,
    progress: watch::Receiver<Progress>,
    next_report: Instant,
    /// Outlives the thread's own, so that the daemon also waits for the answer to be handed on.
    _work: Work,
}

pub(crate) enum Event {
    /// New progress, or the old again as a sign of life.
    Progress(Progress),
    Finished(Outcome),
}

impl RunningCall {
    /// `None` if the daemon is leaving, and then the call has not begun.
    pub(crate) fn start(
        daemon: &Arc<Daemon>,
        client: &Arc<Client>,
        request: Request,
    ) -> Option<Self> {
        let work = daemon.activity.admit()?;
        let control = Arc::new(Control::default());
        let progress = control.progress();
        let moved = (daemon.clone(), client.clone(), control.clone(), work.clone());
        let outcome = tokio::task::spawn_blocking(move || {
            let (daemon, client, control, work) = moved;
            super::dispatch(
                Caller { daemon: &daemon, client: &client, control: &control },
                request,
                &work,
            )
        });
        Some(RunningCall { control, outcome, progress, next_report: Instant::now(), _work: work })
    }

    /// Safe to drop and call again, until it has given `Finished`.
    pub(crate) async fn next(&mut self) -> Event {
        let (progress, next_report) = (&mut self.progress, self.next_report);
        let due = async {
            let _ = tokio::time::timeout_at(next_report + HEARTBEAT, progress.changed()).await;
            if Instant::now() < next_report {
                sleep_until(next_report).await;
            }
        };
        tokio::select! {
            biased;
            () = due => {
                self.next_report = Instant::now() + PROGRESS_INTERVAL;
                Event::Progress(*self.progress.borrow_and_update())
            }
            outcome = &mut self.outcome => Event::Finished(outcome.expect("`dispatch` catches panics")),
        }
    }

    pub(crate) async fn outcome(&mut self) -> Outcome {
        (&mut self.outcome).await.expect("`dispatch` catches panics")
    }
}

impl Drop for RunningCall {
    fn drop(&mut self) {
        self.control.stop(Stop::Cancelled);
    }
}

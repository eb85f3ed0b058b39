//! Calls that outlive their request.
//!
//! The running jobs are known in memory and every job has a file. A file that says `running` for
//! a job that this daemon does not know was therefore interrupted, and there is no lock or lease
//! for a crash to leave behind.

mod record;
pub(crate) mod tools;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hoi4d_tool::{Access, Tool, ToolError};
use parking_lot::{Condvar, Mutex};

pub(crate) use record::{Record, State};

use crate::client::Client;
use crate::codes::{JOB_KEY_CONFLICT, JOB_LIMIT, JOB_NOT_FOUND};
use crate::daemon::Daemon;
use crate::dispatch::{Control, Outcome, Stop};
use crate::storage::{digest, replace_file};
use crate::workspace;

/// Each job has a thread. The limit is for each principal, so none can shut another out.
const MOST_RUNNING: usize = 64;
const SWEEP_INTERVAL: Duration = Duration::from_secs(600);

pub(crate) struct Jobs {
    folder: PathBuf,
    running: Mutex<HashMap<String, (Record, Arc<Control>)>>,
    one_ended: Condvar,
    last_sweep: Mutex<Option<Instant>>,
}

/// A job in the hands of whoever runs it. Dropped unfinished, it reads as interrupted.
pub(crate) struct Job {
    daemon: Arc<Daemon>,
    record: Record,
    control: Arc<Control>,
}

pub(crate) enum Begun {
    New(Job),
    /// The same call was already made under this `requestKey`.
    Earlier(Record),
}

/// A caller's name for one call, and a hash of that call.
pub(crate) struct RequestKey {
    pub(crate) key: String,
    pub(crate) call_hash: String,
}

pub(crate) fn begin(
    daemon: &Arc<Daemon>,
    client: &Client,
    tool: &Tool,
    key: Option<RequestKey>,
    control: Arc<Control>,
) -> Result<Begun, ToolError> {
    let (jobs, owner, config) = (&daemon.jobs, client.owner(), daemon.config.last_good());
    let retention = retention(daemon);
    jobs.sweep(retention);
    let id = match &key {
        Some(key) => format!("job_{}", digest(&[owner.as_bytes(), key.key.as_bytes()])),
        None => format!("job_{}", uuid::Uuid::new_v4().simple()),
    };
    let call_hash = key.map(|key| key.call_hash);
    let mut running = jobs.running.lock();
    if let Some(earlier) = running.get(&id).map(live_record).or_else(|| jobs.stored(&id, retention))
    {
        if earlier.call_hash != call_hash {
            let message = format!("that `requestKey` belongs to another {} call", earlier.tool);
            return Err(ToolError::new(JOB_KEY_CONFLICT, message).with("jobId", id));
        }
        // The journal knows whether an interrupted write took effect, so it is safe to run again.
        // So is one that failed for a passing cause, since it wrote nothing.
        let code = earlier.result["code"].as_str().filter(|_| earlier.result["status"] == "error");
        let has_passed =
            code.is_some_and(|code| code.starts_with("TRANSACTION_") || code.starts_with("SCAN_"));
        if earlier.state != State::Interrupted && !has_passed {
            return Ok(Begun::Earlier(earlier));
        }
    }
    if running.values().filter(|(record, _)| record.owner == owner).count() >= MOST_RUNNING {
        return Err(ToolError::new(JOB_LIMIT, format!("{MOST_RUNNING} jobs are already running")));
    }
    let record = Record {
        format: record::FORMAT,
        job_id: id.clone(),
        owner,
        tool: tool.name.to_owned(),
        state: State::Running,
        created_at: now(),
        updated_at: now(),
        call_hash,
        result: serde_json::Value::Null,
        image: None,
        progress: None,
    };
    let unwritten = |error| ToolError::new(JOB_LIMIT, format!("cannot record the job: {error}"));
    jobs.store(&record).map_err(unwritten)?;
    // A write is never cut short by the clock.
    if tool.access == Access::Read && config.job_deadline_seconds > 0.0 {
        control.set_deadline(Instant::now() + Duration::from_secs_f64(config.job_deadline_seconds));
    }
    running.insert(id, (record.clone(), control.clone()));
    Ok(Begun::New(Job { daemon: daemon.clone(), record, control }))
}

/// The job, after waiting up to `patience` for it to end. Another principal's job does not exist.
pub(crate) fn find(
    daemon: &Daemon,
    client: &Client,
    id: &str,
    patience: Duration,
) -> Result<Record, ToolError> {
    let (jobs, owner) = (&daemon.jobs, client.owner());
    let mut running = jobs.running.lock();
    let is_running = |running: &mut HashMap<String, (Record, _)>| {
        running.get(id).is_some_and(|(record, _)| record.owner == owner)
    };
    jobs.one_ended.wait_while_for(&mut running, is_running, patience);
    let record = running.get(id).map(live_record).or_else(|| jobs.stored(id, retention(daemon)));
    drop(running);
    let is_granted = |record: &Record| {
        let workspace = record.result["workspaceId"].as_str();
        workspace.is_none_or(|id| workspace::may_read(client, &daemon.config, &workspace::key(id)))
    };
    let record = record.filter(|record| record.owner == owner && is_granted(record));
    record.ok_or_else(|| ToolError::new(JOB_NOT_FOUND, format!("there is no job `{id}`")))
}

/// As `find`, for a call that waits: it shows the job's progress and ends when told to stop.
pub(crate) fn wait(
    daemon: &Daemon,
    client: &Client,
    id: &str,
    patience: Duration,
    waiter: &Control,
) -> Result<Record, ToolError> {
    let began = Instant::now();
    loop {
        let left = patience.saturating_sub(began.elapsed());
        let record = find(daemon, client, id, left.min(Duration::from_millis(100)))?;
        let has_ended = !matches!(record.state, State::Running | State::Cancelling);
        if has_ended || left.is_zero() || waiter.stop_reason().is_some() {
            return Ok(record);
        }
        record.progress.inspect(|it| waiter.report(it.phase, it.done, it.total));
    }
}

/// Tells the job to stop, and gives it `patience` to do so. A job that has ended stays as it is.
pub(crate) fn cancel(
    daemon: &Daemon,
    client: &Client,
    id: &str,
    patience: Duration,
) -> Result<Record, ToolError> {
    find(daemon, client, id, Duration::ZERO)?;
    if let Some((_, control)) = daemon.jobs.running.lock().get(id) {
        control.stop(Stop::Cancelled);
    }
    find(daemon, client, id, patience)
}

impl Job {
    pub(crate) fn record(&self) -> &Record {
        &self.record
    }

    /// A call that answered although it was told to stop is completed: a write has then happened.
    pub(crate) fn finish(mut self, outcome: Outcome) {
        let stopped = outcome.envelope["code"] == hoi4d_tool::CANCELLED.name;
        self.record.state = match self.control.stop_reason().filter(|_| stopped) {
            Some(Stop::Cancelled) => State::Cancelled,
            Some(Stop::Deadline) => State::DeadlineExceeded,
            Some(Stop::Shutdown) => State::Interrupted,
            None => {
                self.record.result = outcome.envelope;
                self.record.image = outcome.image.map(|png| BASE64_STANDARD.encode(png));
                State::Completed
            }
        };
        self.record.updated_at = now();
        if let Err(error) = self.daemon.jobs.store(&self.record) {
            tracing::error!("cannot store the result of {}: {error}", self.record.job_id);
        }
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.daemon.jobs.running.lock().remove(&self.record.job_id);
        self.daemon.jobs.one_ended.notify_all();
    }
}

impl Jobs {
    pub(crate) fn new(folder: PathBuf) -> Jobs {
        Jobs {
            folder,
            running: Mutex::default(),
            one_ended: Condvar::new(),
            last_sweep: Mutex::default(),
        }
    }

    pub(crate) fn running_count(&self) -> usize {
        self.running.lock().len()
    }

    /// The file of a job that is not running.
    fn stored(&self, id: &str, retention: Duration) -> Option<Record> {
        let digits = id.strip_prefix("job_").filter(|digits| digits.len() == 32)?;
        digits.bytes().all(|digit| digit.is_ascii_hexdigit()).then_some(())?;
        let mut record: Record =
            serde_json::from_slice(&std::fs::read(self.file(id)).ok()?).ok()?;
        if record.state == State::Running {
            record.state = State::Interrupted;
        }
        let age = humantime::parse_rfc3339(&record.updated_at).ok()?.elapsed().unwrap_or_default();
        (age <= retention).then_some(record)
    }

    fn store(&self, record: &Record) -> std::io::Result<()> {
        replace_file(&self.file(&record.job_id), &serde_json::to_vec(record)?)
    }

    fn file(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{id}.json"))
    }

    /// Removes the files of expired jobs.
    fn sweep(&self, retention: Duration) {
        let mut last_sweep = self.last_sweep.lock();
        if last_sweep.is_some_and(|time| time.elapsed() < SWEEP_INTERVAL) {
            return;
        }
        *last_sweep = Some(Instant::now());
        for entry in std::fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let age = entry.metadata().and_then(|file| file.modified()).ok();
            if age.and_then(|time| time.elapsed().ok()).is_some_and(|age| age > retention) {
                let _ = std::fs::remove_file(entry.path());
            }
        }
    }
}

fn live_record((record, control): &(Record, Arc<Control>)) -> Record {
    let state = if control.stop_reason().is_some() { State::Cancelling } else { State::Running };
    let progress = Some(*control.progress().borrow()).filter(|progress| progress.total > 0);
    Record { state, progress, ..record.clone() }
}

fn retention(daemon: &Daemon) -> Duration {
    Duration::from_secs_f64(daemon.config.last_good().job_retention_hours * 3600.0)
}

fn now() -> String {
    humantime::format_rfc3339_millis(SystemTime::now()).to_string()
}

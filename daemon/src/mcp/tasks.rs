//! MCP tasks, which are jobs under another name. Only a client that declares them is sent one.

use std::sync::Arc;
use std::time::Duration;

use rmcp::ErrorData;
use rmcp::model::{
    CallToolResponse, CreateTaskResult, DetailedTask, GetTaskResult, Task, TaskPayload, TaskStatus,
};
use serde::Serialize;

use super::resources::protocol_error;
use crate::client::Client;
use crate::daemon::Daemon;
use crate::dispatch::RunningCall;
use crate::jobs::{self, Begun, Job, Record, State};

/// A call that is still running after this long becomes a task.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(2);
const POLL_INTERVAL_MS: u64 = 250;

/// Makes a job of a call that is already running.
pub(super) fn adopt(
    daemon: &Arc<Daemon>,
    client: &Client,
    tool: &str,
    call: &RunningCall,
) -> Option<(Record, Job)> {
    let tool = daemon.catalog.find(tool).ok()?;
    match jobs::begin(daemon, client, tool, None, call.control.clone()).ok()? {
        Begun::New(job) => Some((job.record().clone(), job)),
        Begun::Earlier(_) => None,
    }
}

pub(super) fn created(daemon: &Daemon, job: &Record) -> CallToolResponse {
    CallToolResponse::Task(CreateTaskResult::new(task(daemon, job)))
}

pub(super) fn get(daemon: &Daemon, client: &Client, id: &str) -> Result<GetTaskResult, ErrorData> {
    let job = jobs::find(daemon, client, id, Duration::ZERO).map_err(protocol_error)?;
    let payload = match (job.state, job.failure()) {
        (_, Some(failure)) => {
            let mut error = protocol_error(failure);
            error.code = rmcp::model::ErrorCode::INTERNAL_ERROR;
            TaskPayload::Failed { error: object(error) }
        }
        (State::Completed, _) => {
            TaskPayload::Completed { result: object(super::result(job.outcome())) }
        }
        (State::Cancelled, _) => TaskPayload::Cancelled,
        _ => TaskPayload::Working,
    };
    Ok(GetTaskResult::new(DetailedTask::new(task(daemon, &job), payload)))
}

pub(super) fn cancel(daemon: &Daemon, client: &Client, id: &str) -> Result<(), ErrorData> {
    jobs::cancel(daemon, client, id, Duration::ZERO).map(drop).map_err(protocol_error)
}

fn task(daemon: &Daemon, job: &Record) -> Task {
    let hours_kept = daemon.config.last_good().job_retention_hours;
    Task::new(&job.job_id, TaskStatus::Working, &job.created_at, &job.updated_at)
        .with_ttl_ms((hours_kept * 3_600_000.0) as u64)
        .with_poll_interval_ms(POLL_INTERVAL_MS)
}

fn object(value: impl Serialize) -> rmcp::model::JsonObject {
    rmcp::model::object(serde_json::to_value(value).expect("MCP messages serialise"))
}

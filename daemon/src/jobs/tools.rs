//! `job_inspect` and `job_cancel`. They are declared like any tool, for the list and for `help`,
//! but they work on the daemon and not on a snapshot, so the dispatcher sends them to [`run`].

use std::time::Duration;

use hoi4d_tool::{Call, Context, Reply, Tool, ToolError, rename_field};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Record, State};
use crate::client::Client;
use crate::codes::JOB_NOT_FOUND;
use crate::daemon::Daemon;
use crate::dispatch::Control;

pub(crate) const FAMILY: &str = "job";
pub(crate) const INSPECT: &str = "job_inspect";

/// Tools look for a cancellation far more often than this.
const CANCEL_PATIENCE: Duration = Duration::from_secs(2);
const EXAMPLE: &str = r#"{"jobId": "job_0123456789abcdef0123456789abcdef"}"#;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Inspect {
    /// From a call made with `background: true`.
    job_id: String,
    /// Wait this long for the job to end.
    #[serde(default)]
    #[schemars(range(max = 50))]
    wait_seconds: u32,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Cancel {
    job_id: String,
}

pub(crate) fn declarations() -> Vec<Tool> {
    let inspect = "Get the state or the result of a call that was made with `background: true`, which any tool takes.";
    let tools = [
        Tool::new(FAMILY, INSPECT, inspect, without_a_daemon::<Inspect>),
        Tool::new(FAMILY, "job_cancel", "Stop a background job.", without_a_daemon::<Cancel>),
    ];
    let complete = |tool: Tool| {
        tool.example(EXAMPLE).shorthands(|it| rename_field(it, &["id", "taskId"], "jobId"))
    };
    tools.map(complete).into()
}

pub(crate) fn run(
    daemon: &Daemon,
    client: &Client,
    call: &Call<'_>,
    control: &Control,
) -> Result<Reply, ToolError> {
    let validated = "`prepare` has validated the arguments";
    if call.tool.name != INSPECT {
        let Cancel { job_id } = Cancel::deserialize(call.arguments()).expect(validated);
        return Ok(Reply::ok(
            "JOB_STATUS",
            summary(&super::cancel(daemon, client, &job_id, CANCEL_PATIENCE)?),
        ));
    }
    let Inspect { job_id, wait_seconds } = Inspect::deserialize(call.arguments()).expect(validated);
    let job =
        super::wait(daemon, client, &job_id, Duration::from_secs(wait_seconds.into()), control)?;
    if let Some(failure) = job.failure() {
        return Err(failure);
    }
    let mut reply = Reply::ok("JOB_STATUS", summary(&job));
    if job.state == State::Completed {
        let outcome = job.outcome();
        (reply.data["result"], reply.image) = (outcome.envelope, outcome.image);
    }
    Ok(reply)
}

pub(crate) fn summary(job: &Record) -> Value {
    let mut summary = json!({"jobId": job.job_id, "tool": job.tool, "state": job.state, "createdAt": job.created_at});
    if let Some(progress) = job.progress {
        summary["progress"] = json!(progress);
    }
    summary
}

fn without_a_daemon<Arguments>(_: &Context<'_>, _: Arguments) -> Result<Reply, ToolError> {
    Err(ToolError::new(JOB_NOT_FOUND, "only the daemon has jobs"))
}

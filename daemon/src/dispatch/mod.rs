//! The one path from a request to an envelope.
//!
//! Only here are workspaces chosen, freshness ensured, replies bounded, jobs begun and panics
//! caught. It blocks, and every call has a thread of its own, so a long call delays no other.

mod alone;
mod budget;
mod control;
mod envelope;
mod execute;
mod running;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hoi4d_tool::{Access, Call, INTERNAL_ERROR, INVALID_ARGUMENTS, Reply, ToolError};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use alone::alone;
pub(crate) use control::{Control, Phase, Progress, Stop};
pub(crate) use envelope::Outcome;
pub(crate) use running::{Event, RunningCall};

use crate::client::Client;
use crate::codes::{AUTH_FORBIDDEN, JOB_LIMIT};
use crate::daemon::Daemon;
use crate::jobs::{self, Begun, RequestKey, State};
use crate::server::Work;
use crate::storage::digest;
use crate::workspace::{self, Workspace};
use envelope::Packer;

/// Tools recurse over nested script. The memory is only reserved until it is used.
pub(crate) const STACK_BYTES: usize = 16 << 20;
/// Only a call this long can have freed enough memory to be worth giving back.
const LONG_CALL: Duration = Duration::from_millis(80);
const LONGEST_REQUEST_KEY: usize = 256;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Request {
    pub(crate) tool: String,
    pub(crate) arguments: Value,
    pub(crate) delivery: Delivery,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Delivery {
    /// Within the reply budget, with the image inline.
    Mcp,
    /// Within the reply budget, with the image as an artifact.
    Files,
    /// As `Files` and never cut, for a command that prints the data in its own way.
    Whole,
}

/// One call and who made it.
#[derive(Clone, Copy)]
struct Caller<'a> {
    daemon: &'a Arc<Daemon>,
    client: &'a Arc<Client>,
    control: &'a Arc<Control>,
}

/// Lints run in the pool, and recurse as tools do.
pub(crate) fn start_pool() {
    // It fails only if the pool exists, as it may in a test.
    let _ = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global();
}

fn dispatch(caller: Caller<'_>, request: Request, work: &Work) -> Outcome {
    caller.answer(request.delivery, |packer| {
        let tool = caller.daemon.catalog.find(&request.tool)?;
        packer.tool = tool.name;
        let mut arguments = request.arguments;
        let (background, key) = take_job_arguments(&mut arguments)?;
        // A job prepares the call again, on its own thread.
        let for_job = (background || key.is_some()).then(|| arguments.clone());
        let call = tool.prepare(arguments)?;
        if tool.family == jobs::tools::FAMILY {
            let reply = jobs::tools::run(caller.daemon, caller.client, &call, caller.control)?;
            return Ok(packer.pack(reply));
        }
        packer.workspace = caller.workspace_for(&call)?;
        let Some(arguments) = for_job else { return execute::run(caller, &call, None, packer) };
        let workspace = packer.workspace.clone();
        let job = caller.start_job((&call, arguments), workspace, key, request.delivery, work)?;
        if background {
            let started = packer.pack(Reply::ok("JOB_STARTED", jobs::tools::summary(&job)));
            return Ok(Outcome { job: Some(job.into()), ..started });
        }
        // A keyed call goes on if its caller leaves, so that the retry finds its outcome.
        let job =
            jobs::wait(caller.daemon, caller.client, &job.job_id, Duration::MAX, caller.control)?;
        match job.state {
            State::Completed => Ok(job.outcome()),
            _ => Err(job.failure().unwrap_or_else(execute::cancelled)),
        }
    })
}

impl<'a> Caller<'a> {
    /// What `work` gives, with an error or a panic made into an envelope too.
    fn answer(
        self,
        delivery: Delivery,
        work: impl FnOnce(&mut Packer<'a>) -> Result<Outcome, ToolError>,
    ) -> Outcome {
        let began = Instant::now();
        let mut packer = Packer::new(self.daemon, self.client, delivery);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            work(&mut packer).unwrap_or_else(|error| packer.pack_failure(error))
        }));
        let outcome = outcome.unwrap_or_else(|_| {
            Outcome::failure(ToolError::new(
                INTERNAL_ERROR,
                "the call panicked; the log says where",
            ))
        });
        if began.elapsed() > LONG_CALL {
            crate::live::memory::release_soon();
        }
        // Neither arguments nor data are logged, since both hold source text.
        tracing::debug!(
            "{} for {}: {} in {:.1?}, workspace {}",
            packer.tool,
            self.client.owner(),
            outcome.envelope["code"],
            began.elapsed(),
            outcome.envelope["workspaceId"],
        );
        outcome
    }

    /// `None` for `help`, which must answer while a mod is indexed and where there is none.
    fn workspace_for(self, call: &Call<'_>) -> Result<Option<Arc<Workspace>>, ToolError> {
        if call.tool.name == "help" {
            return Ok(None);
        }
        let workspace = workspace::resolve(self.client, &self.daemon.config, call.workspace_id())?;
        if call.tool.access == Access::Write && !workspace.writable {
            let message = format!("this principal or token may only read `{}`", workspace.id);
            return Err(ToolError::new(AUTH_FORBIDDEN, message));
        }
        self.daemon.recent_workspaces.remember(&workspace);
        Ok(Some(workspace))
    }

    fn start_job(
        self,
        (call, arguments): (&Call<'_>, Value),
        workspace: Option<Arc<Workspace>>,
        key: Option<String>,
        delivery: Delivery,
        work: &Work,
    ) -> Result<jobs::Record, ToolError> {
        let name = call.tool.name;
        let key = key.map(|key| {
            let root = workspace.as_ref().map(|it| it.roots.mod_root.to_string_lossy());
            let mut whole_call = json!([name, root, call.arguments()]);
            whole_call.sort_all_objects();
            RequestKey { key, call_hash: digest(&[whole_call.to_string().as_bytes()]) }
        });
        let control = Arc::new(Control::default());
        let call_hash = key
            .as_ref()
            .filter(|_| call.tool.access == Access::Write)
            .map(|key| key.call_hash.clone());
        let job = match jobs::begin(self.daemon, self.client, call.tool, key, control.clone())? {
            Begun::New(job) => job,
            Begun::Earlier(record) => return Ok(record),
        };
        let (record, work) = (job.record().clone(), work.clone());
        let (daemon, client) = (self.daemon.clone(), self.client.clone());
        let run = move || {
            let caller = Caller { daemon: &daemon, client: &client, control: &control };
            let request =
                call_hash.map(|hash| digest(&[job.record().job_id.as_bytes(), hash.as_bytes()]));
            job.finish(caller.answer(delivery, |packer| {
                (packer.tool, packer.workspace) = (name, workspace);
                execute::run(
                    caller,
                    &daemon.catalog.find(name)?.prepare(arguments)?,
                    request.as_deref(),
                    packer,
                )
            }));
            drop(work);
        };
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run);
        thread
            .map_err(|error| ToolError::new(JOB_LIMIT, format!("cannot start the job: {error}")))?;
        Ok(record)
    }
}

/// Removes `background` and `requestKey`, which every tool takes and none sees.
fn take_job_arguments(arguments: &mut Value) -> Result<(bool, Option<String>), ToolError> {
    let mut take =
        |field| arguments.as_object_mut().and_then(|it| it.shift_remove(field)).unwrap_or_default();
    let invalid = |message| {
        ToolError::new(INVALID_ARGUMENTS, message).next("Correct that field, or leave it out.")
    };
    let background = match take("background") {
        Value::Null => false,
        Value::Bool(background) => background,
        Value::String(word) if word == "true" || word == "false" => word == "true",
        _ => return Err(invalid("`background`: expected true or false")),
    };
    match take("requestKey") {
        Value::Null => Ok((background, None)),
        Value::String(key) if (1..=LONGEST_REQUEST_KEY).contains(&key.len()) => {
            Ok((background, Some(key)))
        }
        _ => Err(invalid("`requestKey`: expected a text of 1 to 256 bytes")),
    }
}

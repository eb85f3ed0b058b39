//! Runs one reading call without a daemon: nothing is watched, stored or left behind.

use hoi4d_protocol::{ClientOptions, Home};
use hoi4d_tool::{Context, Host, Ignore, ToolError};
use serde_json::{Value, json};

use super::{Outcome, Request, STACK_BYTES};
use crate::client::Client;
use crate::config::ConfigFile;
use crate::daemon::scan_limits;
use crate::workspace::{self, Workspace};

/// The call's envelope.
pub(crate) fn alone(home: &Home, options: ClientOptions, request: Request) -> Value {
    super::start_pool();
    let config = ConfigFile::of_daemon(home.config_file());
    let work = move || {
        run(&config, options, request).unwrap_or_else(|error| Outcome::failure(error).envelope)
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work);
    let panicked = || ToolError::new(hoi4d_tool::INTERNAL_ERROR, "the call panicked");
    let envelope = thread.ok().and_then(|thread| thread.join().ok());
    envelope.unwrap_or_else(|| Outcome::failure(panicked()).envelope)
}

fn run(config: &ConfigFile, options: ClientOptions, request: Request) -> Result<Value, ToolError> {
    let catalog = crate::catalog::catalog();
    let call = catalog.find(&request.tool)?.prepare(request.arguments)?;
    let workspace = workspace::resolve(&Client::local(options), config, call.workspace_id())?;
    let limits = scan_limits(&*config.current()?);
    let snapshot = crate::live::scan_once(&workspace.roots, limits, &|_, _| {})?;
    let reply = call.run(&Context::new(&snapshot, &catalog, &*workspace))?;
    let notes = workspace.notes.iter().map(|note| json!({"message": note}));
    let skipped = snapshot.notices().map(|(_, it)| json!({"path": it.path, "message": it.reason}));
    let mut envelope =
        json!({"status": reply.status, "diagnostics": notes.chain(skipped).collect::<Value>()});
    envelope["data"] = reply.data;
    // The process is about to end, and freeing a large index takes a while.
    std::mem::forget(snapshot);
    Ok(envelope)
}

impl Host for Workspace {
    fn ignores(&self) -> &[Ignore] {
        &self.ignores
    }
}

//! The MCP face of the daemon, for the local socket and for HTTP alike.
//!
//! The handshake and the tool list touch no workspace, so they answer while a mod is indexed.

mod listing;
mod resources;
mod tasks;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hoi4d_protocol::VERSION;
use hyper::http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, CancelTaskParams, ContentBlock,
    GetTaskParams, GetTaskResult, Implementation, ListResourceTemplatesResult, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ReadResourceRequestParams,
    ReadResourceResponse, ResourceTemplate, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;

use crate::artifacts::URI_TEMPLATE;
use crate::client::Client;
use crate::daemon::Daemon;
use crate::dispatch::{Delivery, Event, Outcome, Progress, Request, RunningCall};

const INSTRUCTIONS: &str = "\
Tools for Hearts of Iron IV mods, on an index that always reflects the files as saved. Use \
source_lookup instead of text search to find an id and its usages. `help` gives any tool's exact \
arguments and explains error codes. Every tool also takes `workspaceId`, and `background: true` \
to return a job id at once.";

pub(crate) struct McpServer {
    daemon: Arc<Daemon>,
    /// Over HTTP each request brings its own.
    client: Option<Arc<Client>>,
}

type Context = RequestContext<RoleServer>;

impl McpServer {
    pub(crate) fn local(daemon: Arc<Daemon>, client: Client) -> McpServer {
        McpServer { daemon, client: Some(Arc::new(client)) }
    }

    pub(crate) fn remote(daemon: Arc<Daemon>) -> McpServer {
        McpServer { daemon, client: None }
    }

    fn client(&self, context: &Context) -> Result<Arc<Client>, ErrorData> {
        let of_request = || context.extensions.get::<Parts>()?.extensions.get::<Arc<Client>>();
        let client = self.client.as_ref().or_else(of_request).cloned();
        client.ok_or_else(|| ErrorData::internal_error("the request has no principal", None))
    }

    /// Runs work that reads the disk away from the thread that moves everyone's messages.
    async fn off_thread<T: Send + 'static>(
        &self,
        context: &Context,
        work: impl FnOnce(&Daemon, &Client) -> Result<T, ErrorData> + Send + 'static,
    ) -> Result<T, ErrorData> {
        let (daemon, client) = (self.daemon.clone(), self.client(context)?);
        let finished = tokio::task::spawn_blocking(move || work(&daemon, &client)).await;
        finished
            .map_err(|_| ErrorData::internal_error("hoi4d hit a bug; see `hoi4d logs`", None))?
    }
}

impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_resources().enable_tools();
        ServerConfig::new(capabilities.enable_tasks().build())
            .with_server_info(Implementation::new("hoi4d", VERSION))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = listing::tools(&self.daemon.catalog, &self.client(&context)?.options)?;
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        parameters: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let (client, tool) = (self.client(&context)?, parameters.name.into_owned());
        let arguments = Value::Object(parameters.arguments.unwrap_or_default());
        let takes_tasks = context.client_capabilities().is_some_and(|it| it.supports_tasks());
        let request = Request { tool: tool.clone(), arguments, delivery: Delivery::Mcp };
        let Some(mut call) = RunningCall::start(&self.daemon, &client, request) else {
            // Left unanswered, the call is sent again by the shim, to the next daemon.
            return std::future::pending().await;
        };
        let mut too_long = std::pin::pin!(tokio::time::sleep(tasks::LONGEST_WAIT));
        let (mut may_become_task, mut meter) = (takes_tasks, Meter::default());
        loop {
            tokio::select! {
                event = call.next() => match event {
                    Event::Progress(progress) => meter.notify(&context, progress).await,
                    Event::Finished(Outcome { job: Some(job), .. }) if takes_tasks => {
                        return Ok(tasks::created(&self.daemon, &job));
                    }
                    Event::Finished(outcome) => return Ok(result(outcome).into()),
                },
                () = &mut too_long, if may_become_task => {
                    may_become_task = false;
                    if let Some((record, job)) = tasks::adopt(&self.daemon, &client, &tool, &call) {
                        tokio::spawn(async move {
                            let outcome = call.outcome().await;
                            tokio::task::spawn_blocking(move || (job.finish(outcome), call));
                        });
                        return Ok(tasks::created(&self.daemon, &record));
                    }
                }
                // The library sends no answer to a cancelled request, so nobody reads this. A
                // daemon that is leaving cancels only when every call has been answered.
                () = context.ct.cancelled() => return Err(ErrorData::internal_error("cancelled", None)),
            }
        }
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let artifacts = ResourceTemplate::new(URI_TEMPLATE, "artifact")
            .with_description("A file that a tool's reply lists under `artifacts`.");
        Ok(ListResourceTemplatesResult::with_all_items(vec![artifacts]))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let read =
            move |daemon: &Daemon, client: &Client| resources::read(daemon, client, &request.uri);
        Ok(self.off_thread(&context, read).await?.into())
    }

    async fn get_task(
        &self,
        request: GetTaskParams,
        context: Context,
    ) -> Result<GetTaskResult, ErrorData> {
        self.off_thread(&context, move |daemon, client| {
            tasks::get(daemon, client, &request.task_id)
        })
        .await
    }

    async fn cancel_task(
        &self,
        request: CancelTaskParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        self.off_thread(&context, move |daemon, client| {
            tasks::cancel(daemon, client, &request.task_id)
        })
        .await
    }
}

fn result(outcome: Outcome) -> CallToolResult {
    let is_error = outcome.is_error();
    let mut result =
        CallToolResult::success(vec![ContentBlock::text(outcome.envelope.to_string())]);
    result.is_error = Some(is_error);
    match outcome.image {
        // Some clients drop an image that stands beside structured content.
        Some(png) => {
            result.content.push(ContentBlock::image(BASE64_STANDARD.encode(png), "image/png"))
        }
        None => result.structured_content = Some(outcome.envelope),
    }
    result
}

/// Joins a call's phases into the one ever-rising number that MCP requires.
#[derive(Default)]
struct Meter {
    last: Progress,
    earlier_phases: f64,
    sent: f64,
}

impl Meter {
    async fn notify(&mut self, context: &Context, progress: Progress) {
        let Some(token) = context.meta.get_progress_token() else { return };
        if (progress.phase, progress.total) != (self.last.phase, self.last.total) {
            self.earlier_phases = self.sent;
        }
        self.last = progress;
        self.sent = (self.earlier_phases + progress.done as f64).max(self.sent + 0.001);
        let mut notification = ProgressNotificationParam::new(token, self.sent);
        notification.message = Some(progress.phase.label().to_owned());
        notification.total = (progress.total > 0)
            .then(|| self.sent.max(self.earlier_phases + progress.total as f64));
        // A client that has gone is noticed elsewhere.
        let _ = context.peer.notify_progress(notification).await;
    }
}

//! Wraps a reply or an error in the envelope: stores its artifacts, hides local paths from a remote
//! client, and keeps the whole within the budget.

use std::sync::Arc;

use hoi4d_index::Snapshot;
use hoi4d_tool::{Artifact, Code, Diagnostic, Object, Reply, Severity, ToolError, json_size};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Delivery, budget};
use crate::artifacts::Link;
use crate::client::Client;
use crate::codes::{MCP_RESPONSE_TRUNCATED, SOURCE_SKIPPED, WORKSPACE_NOTE};
use crate::daemon::Daemon;
use crate::jobs::{self, Record};
use crate::redact::{self, Redactor};
use crate::workspace::{self, Workspace};

/// The most text that a client is sent.
const REPLY_BUDGET: usize = 32_000;
/// What `job_inspect` puts around a result, which must fit inside it whole.
const JOB_WRAPPING: usize = 500;
/// What a cut envelope says about its cuts.
const TRUNCATION_NOTE: usize = 3000;
const MOST_CUTS_LISTED: usize = 8;
const MOST_SKIPPED_LISTED: usize = 3;
/// In base64 this stays under the 10 MiB at which the TypeScript clients disconnect.
const LARGEST_INLINE_IMAGE: usize = 7 << 20;

pub(crate) struct Outcome {
    pub(crate) envelope: Value,
    /// A PNG to show inline.
    pub(crate) image: Option<Vec<u8>>,
    /// The job that the call became.
    pub(crate) job: Option<Box<Record>>,
}

/// What is known of a call so far. An error is packed with as much as had been found out.
pub(super) struct Packer<'a> {
    daemon: &'a Daemon,
    client: &'a Client,
    delivery: Delivery,
    pub(super) tool: &'static str,
    pub(super) workspace: Option<Arc<Workspace>>,
    pub(super) snapshot: Option<Snapshot>,
    pub(super) written: Option<Written>,
    pub(super) warnings: Vec<Diagnostic>,
}

/// The transaction that a call made.
pub(super) struct Written {
    pub(super) id: String,
    pub(super) paths: Vec<String>,
}

impl Outcome {
    /// A failure that belongs to no workspace.
    pub(crate) fn failure(error: ToolError) -> Outcome {
        let (mut envelope, rest) = split(error);
        envelope.extend(rest);
        Outcome { envelope: envelope.into(), image: None, job: None }
    }

    pub(crate) fn is_error(&self) -> bool {
        self.envelope["status"] == "error"
    }
}

impl<'a> Packer<'a> {
    pub(super) fn new(daemon: &'a Daemon, client: &'a Client, delivery: Delivery) -> Packer<'a> {
        Packer {
            daemon,
            client,
            delivery,
            tool: "an unknown tool",
            workspace: None,
            snapshot: None,
            written: None,
            warnings: Vec::new(),
        }
    }

    pub(super) fn pack(&self, reply: Reply) -> Outcome {
        let Reply { status, code, data, diagnostics, mut artifacts, image, .. } = reply;
        let shows_inline =
            |png: &[u8]| self.delivery == Delivery::Mcp && png.len() <= LARGEST_INLINE_IMAGE;
        let image = match image {
            Some(png) if shows_inline(&png) => Some(png),
            Some(bytes) if artifacts.iter().all(|artifact| artifact.bytes != bytes) => {
                let taken = |name: &String| artifacts.iter().any(|it| it.name == *name);
                let name = Some(format!("{}.png", self.tool)).filter(|name| !taken(name));
                let name = name.unwrap_or_else(|| "inline.png".to_owned());
                artifacts.push(Artifact { name, mime_type: "image/png", bytes });
                None
            }
            _ => None,
        };
        let mut head = fields([("status", json!(status)), ("code", code.into())]);
        let mut body = fields([("data", data)]);
        if let Some(Written { id, paths }) = &self.written {
            head.insert("transactionId".into(), json!(id));
            body.insert("changedFiles".into(), json!(paths));
        }
        let envelope = self.finish(head, body, diagnostics, artifacts);
        Outcome { envelope, image, job: None }
    }

    pub(super) fn pack_failure(&self, error: ToolError) -> Outcome {
        let (head, body) = split(error);
        Outcome {
            envelope: self.finish(head, body, Vec::new(), Vec::new()),
            image: None,
            job: None,
        }
    }

    fn finish(
        &self,
        mut head: Object,
        mut body: Object,
        mut diagnostics: Vec<Diagnostic>,
        artifacts: Vec<Artifact>,
    ) -> Value {
        if let Some(workspace) = &self.workspace {
            head.insert("workspaceId".into(), workspace.id.as_str().into());
            head.extend(self.snapshot.as_ref().map(|it| ("revision".into(), it.revision().into())));
            diagnostics.extend(self.warnings(workspace));
        }
        let redactor = self.client.remote.as_ref().map(|_| {
            redact::local_folders(
                &self.daemon.home,
                self.client,
                &self.daemon.config,
                self.workspace.as_deref(),
            )
        });
        let stored = artifacts.into_iter().map(|artifact| self.store(artifact, redactor.as_ref()));
        let links: Vec<_> =
            stored.filter_map(|link| link.map_err(|error| diagnostics.push(error)).ok()).collect();
        insert_unless_empty(&mut body, "diagnostics", &diagnostics);
        insert_unless_empty(&mut body, "artifacts", &links);
        let mut body = Value::Object(body);
        redactor.inspect(|redactor| redactor.json(&mut body));

        let reserved = if self.tool == jobs::tools::INSPECT { 0 } else { JOB_WRAPPING };
        let room = REPLY_BUDGET.saturating_sub(reserved + json_size(&head));
        if self.delivery != Delivery::Whole && json_size(&body) > room {
            self.truncate(&mut head, &mut body, room);
        }
        joined(head, body)
    }

    /// Moves the whole envelope to an artifact, and leaves the start of each long field.
    fn truncate(&self, head: &mut Object, body: &mut Value, room: usize) {
        let bytes = format!("{:#}\n", joined(head.clone(), body.clone())).into_bytes();
        let whole = self.store(
            Artifact { name: "result.json".into(), mime_type: "application/json", bytes },
            None,
        );
        let (list, entry) = match whole {
            Ok(link) => ("artifacts", json!(link)),
            Err(diagnostic) => ("diagnostics", json!(diagnostic)),
        };
        let mut cuts = Vec::new();
        budget::fit(body, room.saturating_sub(TRUNCATION_NOTE + json_size(&entry)), "", &mut cuts);
        cuts.truncate(MOST_CUTS_LISTED);
        let mut cuts = json!(cuts);
        budget::fit(&mut cuts, TRUNCATION_NOTE / 2, "", &mut Vec::new());
        body["truncated"] = cuts;
        // An error keeps its own code and advice, which matter more.
        if head["status"] != "error" {
            body["originalCode"] =
                std::mem::replace(&mut head["code"], MCP_RESPONSE_TRUNCATED.name.into());
            body["next"] = MCP_RESPONSE_TRUNCATED.next.into();
        }
        match &mut body[list] {
            Value::Array(entries) => entries.insert(0, entry),
            absent => *absent = json!([entry]),
        }
    }

    fn store(
        &self,
        mut artifact: Artifact,
        redactor: Option<&Redactor>,
    ) -> Result<Link, Diagnostic> {
        if let (Some(redactor), Ok(text)) = (redactor, std::str::from_utf8(&artifact.bytes)) {
            artifact.bytes = redactor.text(text).into_bytes();
        }
        let workspace_key = workspace::key(self.workspace.as_ref().map_or("", |it| &it.id));
        let limits = self.daemon.config.last_good();
        let stored =
            self.daemon.artifacts.put(&limits, (&self.client.owner(), &workspace_key), &artifact);
        let link = stored.map_err(|it| Diagnostic::new(it.code, Severity::Warning, it.message))?;
        Ok(Link { path: link.path.filter(|_| self.client.remote.is_none()), ..link })
    }

    /// What the caller should know about the workspace, whatever it asked.
    fn warnings(&self, workspace: &Workspace) -> Vec<Diagnostic> {
        let warning = |code: Code, message| Diagnostic::new(code.name, Severity::Warning, message);
        let mut warnings = self.warnings.clone();
        if self.snapshot.is_some()
            && self.client.remote.is_none()
            && self.client.last_choice.take_unread_notes()
        {
            warnings
                .extend(workspace.notes.iter().map(|note| warning(WORKSPACE_NOTE, note.clone())));
        }
        let mut skipped = self.snapshot.iter().flat_map(Snapshot::notices);
        for (mount, notice) in skipped.by_ref().take(MOST_SKIPPED_LISTED) {
            let message = format!("not indexed in {}: {}", mount.name, notice.reason);
            warnings.push(Diagnostic {
                path: Some(notice.path.to_string()),
                ..warning(SOURCE_SKIPPED, message)
            });
        }
        if let more @ 1.. = skipped.count() {
            warnings.push(warning(SOURCE_SKIPPED, format!("and {more} more; see `hoi4d status`")));
        }
        warnings
    }
}

/// An error's first fields, which are never cut, and the rest.
fn split(error: ToolError) -> (Object, Object) {
    let mut body = fields([("message", error.message.into()), ("next", error.next.into())]);
    body.extend(*error.details);
    (fields([("status", "error".into()), ("code", error.code.into())]), body)
}

fn fields<const COUNT: usize>(fields: [(&str, Value); COUNT]) -> Object {
    fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

fn insert_unless_empty(body: &mut Object, name: &str, list: &[impl Serialize]) {
    if !list.is_empty() {
        body.insert(name.to_owned(), json!(list));
    }
}

fn joined(mut head: Object, body: Value) -> Value {
    if let Value::Object(body) = body {
        head.extend(body);
    }
    head.into()
}

//! What a writing tool hands to its host, and what it may learn of earlier writes.

use hoi4d_index::{Patches, Snapshot};
use hoi4d_layers::GamePath;
use hoi4d_syntax::Bytes;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Context, INVALID_ARGUMENTS, Object, TRANSACTION_STALE, ToolError};

/// Files of the mod to change together. A tool only describes them; the dispatcher writes.
#[derive(Debug, Default)]
pub struct Commit {
    /// One line for the list of transactions.
    pub summary: String,
    pub files: Vec<FileChange>,
    /// Assets with a few new bytes. They join `files` only if the commit is made, so that a preview
    /// never reads them.
    pub patched: Vec<(GamePath, Patches)>,
    /// The transaction that this one reverses.
    pub undoes: Option<String>,
}

impl Commit {
    /// `before` is what the commit was planned on. Gives nothing if no file changes.
    pub(crate) fn complete(mut self, before: &Snapshot) -> Result<Option<Commit>, ToolError> {
        for (path, patches) in self.patched.drain(..) {
            let Some(base) = before.file(path.as_str()) else { continue };
            let [old, new] = base.read_patched(&patches)?;
            let old = base.is_in_mod().then_some(old);
            self.files.push(FileChange { path, old, new: Some(new) });
        }
        Ok((!self.files.is_empty()).then_some(self))
    }
}

/// No content means no file.
#[derive(Clone, Debug, PartialEq)]
pub struct FileChange {
    pub path: GamePath,
    pub old: Option<Bytes>,
    pub new: Option<Bytes>,
}

/// A commit that has been made.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Transaction {
    pub transaction_id: String,
    pub tool: String,
    pub summary: String,
    /// RFC 3339, in UTC.
    pub time: String,
    pub file_count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undoes: Option<String>,
}

/// One file of a transaction, as the journal keeps it.
pub struct JournalledFile {
    pub path: GamePath,
    pub old: Option<Bytes>,
    /// The SHA-256 of what the transaction left.
    pub new: Option<String>,
}

/// The transactions of one mod.
pub trait Journal {
    /// Newest first.
    fn transactions(&self) -> Vec<Transaction>;

    fn files(&self, transaction_id: &str) -> Result<Vec<JournalledFile>, ToolError>;

    /// Gives up on the files that keep an interrupted transaction from being rolled back, and
    /// names them.
    fn abandon(&self) -> Result<Vec<String>, ToolError>;
}

/// The fields that every writing tool takes and none sees.
pub(crate) struct Terms {
    pub(crate) apply: bool,
    expected_revision: Option<String>,
}

impl Terms {
    pub(crate) fn declare(schema: &mut Object, applies: bool) {
        let default =
            if applies { "false only previews" } else { "true writes; the default only previews" };
        let fields = &mut schema["properties"];
        fields["apply"] = json!({"type": "boolean", "default": applies, "description": default});
        fields["preview"] = json!({"type": "boolean"});
        fields["expectedRevision"] = json!({"type": "string"});
        fields["requestKey"] = json!({"type": "string"});
    }

    pub(crate) fn take(arguments: &mut Value, applies: bool) -> Result<Terms, ToolError> {
        let mut take = |field| arguments.as_object_mut()?.shift_remove(field);
        let (apply, preview) = (
            take("apply").and_then(|it| it.as_bool()),
            take("preview").and_then(|it| it.as_bool()),
        );
        if apply.is_some() && apply == preview {
            return Err(ToolError::new(
                INVALID_ARGUMENTS,
                "`apply` and `preview` contradict each other; give one",
            ));
        }
        Ok(Terms {
            apply: apply.or(preview.map(|preview| !preview)).unwrap_or(applies),
            expected_revision: take("expectedRevision")
                .and_then(|it| it.as_str().map(String::from)),
        })
    }

    pub(crate) fn check_revision(&self, context: &Context<'_>) -> Result<(), ToolError> {
        let now = context.snapshot.revision();
        let Some(expected) = self.expected_revision.as_deref().filter(|&expected| expected != now)
        else {
            return Ok(());
        };
        let error = ToolError::new(
            TRANSACTION_STALE,
            format!("the workspace is at revision `{now}`, not `{expected}`"),
        );
        Err(
            match context
                .earlier(expected)
                .ok()
                .and_then(|then| context.snapshot.changed_since(&then))
            {
                Some(changed) => error.with("changedSince", &changed[..changed.len().min(20)]),
                None => error,
            },
        )
    }
}

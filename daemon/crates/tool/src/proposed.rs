//! The arguments that name another state of the workspace: proposed files, or an earlier revision.

use hoi4d_index::Snapshot;
use hoi4d_syntax::Bytes;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Context, INVALID_ARGUMENTS, Object, TRANSACTION_STALE, ToolError, game_path, rename_field,
};

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Proposed {
    /// From the top of the mod.
    pub relative_path: String,
    /// The whole file. Null removes it.
    pub source: Option<String>,
    /// The SHA-256 that the file has now.
    pub expected_source_hash: Option<String>,
}

impl Proposed {
    /// For the shorthands of a tool that takes `proposedSources`.
    pub fn shorthands(arguments: &mut Object) {
        let files = arguments.get_mut("proposedSources").and_then(Value::as_array_mut);
        for file in files.into_iter().flatten().filter_map(Value::as_object_mut) {
            rename_field(file, &["content", "text"], "source");
            rename_field(file, &["path", "file"], "relativePath");
        }
    }

    /// The workspace as it would be with these files in the mod. Nothing is written.
    pub fn overlay(snapshot: &Snapshot, files: &[Proposed]) -> Result<Snapshot, ToolError> {
        let edit = |file: &Proposed| {
            let (_, path) = game_path(snapshot, &file.relative_path)?;
            let present = snapshot.file(path.as_str());
            let hash = present.and_then(|present| present.file().hash).map(|hash| hash.to_string());
            if file.expected_source_hash.is_some() && file.expected_source_hash != hash {
                return Err(ToolError::new(
                    TRANSACTION_STALE,
                    format!("`{path}` does not have the expected hash"),
                ));
            }
            let path = present
                .filter(|present| present.is_in_mod())
                .map_or(path, |own| own.path().clone());
            Ok((path, file.source.clone().map(Bytes::from)))
        };
        Ok(snapshot.with(files.iter().map(edit).collect::<Result<Vec<_>, _>>()?))
    }
}

/// The arguments of a mode that compares. Flatten it into the tool's own.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Comparison {
    /// The {revision} of an earlier reply. The default is now.
    before: Option<Revision>,
    after: Option<Revision>,
    /// Each is {relativePath, source}. They are laid over `after`, and nothing is written.
    #[schemars(length(max = 200))]
    proposed_sources: Vec<Proposed>,
}

#[derive(Deserialize, JsonSchema)]
struct Revision {
    revision: String,
}

impl Comparison {
    pub fn shorthands(arguments: &mut Object) {
        Proposed::shorthands(arguments);
        for side in ["before", "after"] {
            if let Some(revision) = arguments.get_mut(side).filter(|revision| revision.is_string())
            {
                *revision = serde_json::json!({"revision": revision});
            }
        }
    }

    /// The workspace before and after.
    pub fn snapshots(&self, context: &Context<'_>) -> Result<(Snapshot, Snapshot), ToolError> {
        if self.before.is_none() && self.proposed_sources.is_empty() {
            return Err(ToolError::new(
                INVALID_ARGUMENTS,
                "`compare` needs `before` or `proposedSources`",
            ));
        }
        let side = |side: &Option<Revision>| {
            side.as_ref().map_or(Ok(context.snapshot.clone()), |it| context.earlier(&it.revision))
        };
        Ok((side(&self.before)?, Proposed::overlay(&side(&self.after)?, &self.proposed_sources)?))
    }
}

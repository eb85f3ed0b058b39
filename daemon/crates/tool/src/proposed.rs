//! The `proposedSources` argument: files as the caller thinks of writing them.

use hoi4d_index::Snapshot;
use hoi4d_syntax::Bytes;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::{Object, TRANSACTION_STALE, ToolError, game_path, rename_field};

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

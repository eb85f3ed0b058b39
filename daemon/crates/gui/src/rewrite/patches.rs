//! Replacements of spans of a file, each of which says what it expects to find.

use hoi4d_edit::Draft;
use hoi4d_index::{Snapshot, SourceFile};
use hoi4d_syntax::Span;
use hoi4d_tool::{ToolError, game_path};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{GUI_PATCH_PRECONDITION_FAILED, GUI_SOURCE_STALE};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Patch {
    /// In bytes. Without it, `expectedText` must occur once in the file.
    start: Option<usize>,
    end: Option<usize>,
    expected_text: String,
    text: String,
    description: Option<String>,
}

pub(super) fn check_hash(
    snapshot: &Snapshot,
    path: &str,
    expected: Option<&str>,
) -> Result<(), ToolError> {
    let Some(expected) = expected else { return Ok(()) };
    let file = snapshot.file(game_path(snapshot, path)?.1.as_str());
    let hash = file.and_then(|it| it.file().hash).map(|it| it.to_string());
    if hash.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(expected)) {
        return Ok(());
    }
    Err(ToolError::new(GUI_SOURCE_STALE, format!("`{path}` does not have the expected hash"))
        .with("sourceHash", hash))
}

pub(super) fn apply(
    draft: &mut Draft,
    file: SourceFile<'_>,
    patches: &[Patch],
) -> Result<(), ToolError> {
    let edit = draft.edit(file)?;
    let (source, newline) = (edit.source().clone(), edit.newline());
    let mut spans = Vec::<Span>::new();
    for (number, patch) in patches.iter().enumerate() {
        // Callers rarely see a file's line endings, so their text takes the file's.
        let ended = |text: &str| text.replace("\r\n", "\n").replace('\n', newline);
        let is_there = memchr::memmem::find(&source, patch.expected_text.as_bytes()).is_some();
        let expected =
            if is_there { patch.expected_text.clone() } else { ended(&patch.expected_text) };
        let expected = expected.as_bytes();
        let places = || memchr::memmem::find_iter(&source, expected).take(5).collect::<Vec<_>>();
        let failed = |why: &str| {
            let about = patch.description.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
            let error = ToolError::new(
                GUI_PATCH_PRECONDITION_FAILED,
                format!("patch {number}{about} {why}"),
            );
            error.with("expectedTextStarts", places())
        };
        let start = match patch.start {
            Some(start) => start,
            None => <[_; 1]>::try_from(places())
                .map_err(|_| failed("has an `expectedText` that does not occur exactly once"))?[0],
        };
        let end = patch.end.unwrap_or(start.saturating_add(expected.len()));
        if source.get(start..end) != Some(expected) {
            return Err(failed("does not find its `expectedText` in its span"));
        }
        let span = Span::new(start, end);
        if spans.iter().any(|it| it.start < span.end && span.start < it.end) {
            return Err(failed("overlaps an earlier one"));
        }
        spans.push(span);
        // A span that starts at the LF of a CRLF already has its CR.
        let text = ended(&patch.text);
        let is_split = source[..start].ends_with(b"\r");
        edit.replace(span, text.strip_prefix('\r').filter(|_| is_split).unwrap_or(&text));
    }
    Ok(())
}

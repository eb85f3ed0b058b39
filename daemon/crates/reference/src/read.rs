//! `reference_read`: the text of one section, in pieces that join up exactly.

use hoi4d_tool::{Context, INVALID_ARGUMENTS, Reply, Tool, ToolError, json_size};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::hit::{FULL_BUDGET, Location};
use crate::library::Library;
use crate::page::{Page, Source};
use crate::{FAMILY, REFERENCE_NOT_FOUND, REFERENCE_REVISION_STALE};

const DEFAULT_LINES: usize = 40;
const TEXT_BYTES: usize = 8_000;

pub(crate) fn tool() -> Tool {
    let description = "Read a documentation section that reference_search or reference_context \
        found. Continue a long one with nextLine and nextColumn.";
    Tool::new(FAMILY, "reference_read", description, read).example(r#"{"id": "0605bd2aaf83dd00"}"#)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    /// A result's `id`.
    id: String,
    /// The result's `revision`. The call fails if the page has changed since. The first twelve
    /// digits are enough.
    #[schemars(length(min = 12, max = 64))]
    revision: Option<String>,
    /// Never needed, since an id names its source.
    source: Option<Source>,
    /// A reply's `nextLine`.
    #[schemars(range(min = 1))]
    start_line: Option<usize>,
    /// A reply's `nextColumn`. Columns count characters from 1.
    #[schemars(range(min = 1))]
    start_column: Option<usize>,
    /// 40 by default.
    #[schemars(range(min = 1, max = 80))]
    max_lines: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer<'a> {
    #[serde(flatten)]
    location: Location<'a>,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_column: Option<usize>,
}

fn read(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let library = Library::of(context.snapshot)?;
    let (page, section) = find(&library, &arguments)?;
    let lines = page.extent(section);
    let first = arguments.start_line.map_or(lines.start, |line| line - 1);
    if !lines.contains(&first) {
        let message =
            format!("`startLine`: the section has lines {} to {}", lines.start + 1, lines.end);
        return Err(ToolError::new(INVALID_ARGUMENTS, message));
    }
    let (mut line, mut column) = (first, arguments.start_column.map_or(0, |column| column - 1));
    let length = page.document.line(first).chars().count();
    if column > length {
        let message = format!("`startColumn`: line {} has {length} characters", first + 1);
        return Err(ToolError::new(INVALID_ARGUMENTS, message));
    }
    let last = lines.end.min(first + arguments.max_lines.unwrap_or(DEFAULT_LINES));
    let (mut text, mut bytes) = (String::new(), 0);
    'lines: while line < last {
        let ending = (line + 1 < lines.end).then_some('\n');
        for letter in page.document.line(line).chars().chain(ending).skip(column) {
            // JSON takes six bytes for most control characters.
            bytes +=
                if letter < ' ' && !matches!(letter, '\n' | '\t') { 6 } else { letter.len_utf8() };
            if bytes > TEXT_BYTES {
                break 'lines;
            }
            text.push(letter);
            column += 1;
        }
        (line, column) = (line + 1, 0);
    }
    let goes_on = line < lines.end;
    let answer = Answer {
        location: Location::new(context, page, section),
        text,
        next_line: goes_on.then_some(line + 1),
        next_column: goes_on.then_some(column + 1),
    };
    if json_size(&answer) > FULL_BUDGET {
        return Err(answer.location.too_large());
    }
    Ok(Reply::ok("REFERENCE_READ", answer))
}

fn find<'a>(library: &'a Library, arguments: &Arguments) -> Result<(&'a Page, usize), ToolError> {
    let Arguments { id, revision, source, .. } = arguments;
    let pages = (library.pages.iter())
        .filter(|page| source.is_none_or(|source| source == page.source) && page.could_have(id));
    let found = pages.clone().find_map(|page| Some((page, page.section_with(id)?)));
    // An edit may have taken the section itself, and that is staleness too.
    let page = found.map(|(page, _)| page).or_else(|| pages.clone().next());
    if let (Some(page), Some(revision)) = (page, revision)
        && !page.revision.to_string().starts_with(&revision.to_ascii_lowercase())
    {
        let stale =
            ToolError::new(REFERENCE_REVISION_STALE, format!("`{}` has changed", page.path));
        return Err(stale.with("currentRevision", page.revision.to_string()));
    }
    found.ok_or_else(|| {
        ToolError::new(REFERENCE_NOT_FOUND, format!("there is no section `{id:.64}`"))
    })
}

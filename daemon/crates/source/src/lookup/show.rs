//! One definition as a reply shows it: bounded source, or the entries inside it.

use std::collections::HashMap;

use hoi4d_index::{Definition, SourceFile};
use hoi4d_rules::{FileClass, Kind};
use hoi4d_syntax::{Lines, Node, Position, Span, nearest};
use hoi4d_tool::{Context, INVALID_ARGUMENTS, Named, Page, Place, ToolError, shortened};
use serde::Serialize;

use super::{Arguments, Step, View, language_of};
use crate::SOURCE_STRUCTURE_UNAVAILABLE;

const MAX_TEXT_BYTES: usize = 2_000;
const MAX_VALUE_BYTES: usize = 80;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Active,
    Overridden,
    Shadowed,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Shown {
    #[serde(flatten)]
    named: Named,
    #[serde(skip_serializing_if = "Option::is_none")]
    language: Option<&'static str>,
    #[serde(flatten)]
    place: Place,
    load_order: usize,
    start_line: u32,
    end_line: u32,
    overridden: bool,
    source_shadowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_column: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    navigation: Option<Navigation>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Navigation {
    children: Vec<Child>,
    child_count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_child_offset: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Child {
    #[serde(flatten)]
    step: Step,
    line: u32,
    /// A scalar's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    /// A block's `id` or `name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    end_line: Option<u32>,
}

/// A file that is its own definition, as a texture is.
pub(super) fn file(context: &Context<'_>, kind: Kind, file: SourceFile<'_>) -> Shown {
    Shown {
        named: Named::new(kind, file.path().as_str()),
        language: None,
        place: context.cite(file),
        load_order: file.load_order(),
        start_line: 1,
        end_line: 1,
        overridden: false,
        source_shadowed: false,
        text: None,
        next_line: None,
        next_column: None,
        navigation: None,
    }
}

pub(super) fn definition(
    context: &Context<'_>,
    definition: Definition<'_>,
    standing: Standing,
    arguments: &Arguments,
) -> Result<Shown, ToolError> {
    let mut shown = Shown {
        named: Named::of(definition),
        language: language_of(definition),
        overridden: standing == Standing::Overridden,
        source_shadowed: standing == Standing::Shadowed,
        ..file(context, definition.kind(), definition.file)
    };
    let is_script = definition.file.class().and_then(FileClass::contents).is_some();
    let wants_tree =
        !arguments.key_path.is_empty() || arguments.view == View::Structure && is_script;
    let script = (wants_tree && is_script).then(|| definition.file.script()).transpose()?;
    let node = script.as_ref().and_then(|script| script.node_at(definition.span()));
    let node = match node {
        Some(node) => Some(follow(node, &arguments.key_path)?),
        None if !wants_tree => None,
        None => {
            return Err(ToolError::new(
                SOURCE_STRUCTURE_UNAVAILABLE,
                format!("`{}` is not script", definition.id()),
            ));
        }
    };
    let span = node.map_or(definition.span(), Node::span);

    // Only the definition's own lines are read, where their start is near.
    let (source, base) = read_from_line_start(definition.file, span)?;
    let lines = Lines::new(&source);
    let inside = Span { start: span.start - base, end: span.end - base };
    let lines_above = match node {
        Some(node) => node.line(),
        None => definition.line(),
    } - lines.line_of(inside.start);
    let line_of = |offset: u32| lines.line_of(offset - base) + lines_above;
    (shown.start_line, shown.end_line) =
        (line_of(span.start), line_of(span.end.max(span.start + 1) - 1));

    if let Some(node) = node.filter(|node| arguments.view == View::Structure && node.is_block()) {
        shown.navigation = Some(navigation(node, arguments, &line_of));
        return Ok(shown);
    }
    let from = match arguments.from_line {
        None => lines.offset(Position { line: 1, column: 1 }).unwrap_or(0).max(inside.start),
        Some(line) => {
            let position = Position {
                line: line.saturating_sub(lines_above),
                column: arguments.from_column.unwrap_or(1),
            };
            let offset = lines.offset(position).filter(|_| line >= shown.start_line);
            offset.map(|offset| offset.clamp(inside.start, inside.end)).ok_or_else(|| {
                let (start, end) = (shown.start_line, shown.end_line);
                ToolError::new(
                    INVALID_ARGUMENTS,
                    format!("`fromLine` is {line} (expected {start} to {end})"),
                )
            })?
        }
    };
    let excerpt =
        lines.excerpt(Span { start: from, ..inside }, arguments.max_lines, MAX_TEXT_BYTES);
    shown.text = Some(excerpt.text);
    (shown.next_line, shown.next_column) =
        excerpt.next.map(|next| (next.line + lines_above, next.column)).unzip();
    Ok(shown)
}

/// The bytes from the start of the span's first line to its end, and their offset in the file.
fn read_from_line_start(
    file: SourceFile<'_>,
    span: Span,
) -> Result<(hoi4d_syntax::Bytes, u32), ToolError> {
    let start = span.start.saturating_sub(256);
    let bytes = file.read_span(Span { start, ..span })?;
    match bytes[..(span.start - start) as usize].iter().rposition(|&byte| byte == b'\n') {
        Some(at) => Ok((bytes.slice(at + 1..), start + at as u32 + 1)),
        None => Ok((file.read_span(Span { start: 0, ..span })?, 0)),
    }
}

fn follow<'a>(mut node: Node<'a>, steps: &[Step]) -> Result<Node<'a>, ToolError> {
    for (depth, step) in steps.iter().enumerate() {
        let (inner, key) = match step {
            Step::Key { key, occurrence } => (node.all(key).nth(*occurrence), key.as_str()),
            Step::Index { index } => (node.children().nth(*index), ""),
        };
        node = inner.ok_or_else(|| {
            let keys: Vec<_> =
                node.children().filter_map(|child| Some(child.key()?.text())).collect();
            let near = nearest(key, keys.iter().map(|key| &**key), 3);
            ToolError::new(
                SOURCE_STRUCTURE_UNAVAILABLE,
                format!("nothing is at `keyPath[{depth}]`"),
            )
            .suggest(near.into_iter().filter(|near| *near != key))
        })?;
    }
    Ok(node)
}

/// Each entry of a block, with the step that leads to it.
pub(super) fn steps(block: Node<'_>) -> impl Iterator<Item = (Step, Node<'_>)> {
    let mut seen: HashMap<Vec<u8>, usize> = HashMap::new();
    block.children().enumerate().map(move |(index, child)| {
        let Some(key) = child.key() else { return (Step::Index { index }, child) };
        let count = seen.entry(key.bytes.to_ascii_lowercase()).or_default();
        *count += 1;
        (Step::Key { key: key.text().into(), occurrence: *count - 1 }, child)
    })
}

fn navigation(block: Node<'_>, arguments: &Arguments, line_of: &dyn Fn(u32) -> u32) -> Navigation {
    let page = Page::of(steps(block).collect(), arguments.child_offset, arguments.max_children);
    let short = |text: std::borrow::Cow<'_, str>| shortened(&text, MAX_VALUE_BYTES).into_owned();
    let child = |(step, node): (Step, Node<'_>)| Child {
        step,
        line: line_of(node.span().start),
        value: node.scalar().map(|token| short(token.text())),
        id: node.text_of("id").or_else(|| node.text_of("name")).map(short),
        end_line: node.is_block().then(|| line_of(node.span().end - 1)),
    };
    Navigation {
        children: page.items.into_iter().map(child).collect(),
        child_count: page.total,
        next_child_offset: page.next,
    }
}

//! What stands at a line and column: the definitions around it, and those that it names.

use hoi4d_index::{Definition, Reference, SourceFile};
use hoi4d_rules::{FileClass, Kind};
use hoi4d_syntax::{Lines, Position, Script, Span};
use hoi4d_tool::{Context, INVALID_ARGUMENTS, Named, Place, SYMBOL_NOT_FOUND, ToolError};
use serde::Serialize;

use super::show::{Standing, steps};
use super::{Found, Step};

const MAX_NAMES: usize = 10;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct At {
    /// From the innermost definition, or from the top of the file.
    key_path: Vec<Step>,
    /// What the line, or the word at the column, refers to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    names: Vec<Name>,
}

#[derive(Serialize)]
struct Name {
    #[serde(flatten)]
    named: Named,
    /// Of its definition, if it has one.
    #[serde(flatten)]
    place: Option<Place>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
}

pub(super) fn at<'a>(
    context: &Context<'a>,
    file: SourceFile<'a>,
    line: u32,
    column: Option<u32>,
    kinds: &[Kind],
) -> Result<Found<'a>, ToolError> {
    let nothing = || {
        ToolError::new(
            SYMBOL_NOT_FOUND,
            format!("nothing is defined or named at {}:{line}", file.path()),
        )
    };
    let class = file
        .class()
        .ok_or_else(|| nothing().next("The game does not read this file as script."))?;
    let source = file.read()?;
    let lines = Lines::new(&source);
    let whole_line = lines.span(line).ok_or_else(|| {
        ToolError::new(
            INVALID_ARGUMENTS,
            format!("`line` is {line} (expected 1 to {})", lines.count()),
        )
    })?;
    let text = &source[whole_line.range()];
    let indented = whole_line.start + (text.len() - text.trim_ascii_start().len()) as u32;
    let offset =
        column.and_then(|column| lines.offset(Position { line, column })).unwrap_or(indented);

    let enclosing: Vec<_> =
        file.enclosing(offset).filter(|found| kinds.contains(&found.kind())).collect();
    let is_meant = |found: &Reference<'_>| column.is_none() || found.span().contains(offset);
    let mut names: Vec<_> = file
        .references_in(whole_line)
        .filter(is_meant)
        .filter_map(|found| name(context, found))
        .take(MAX_NAMES)
        .collect();
    names.dedup_by(|a, b| a.named == b.named);
    let innermost = enclosing.first().copied();
    let script = FileClass::contents(class).map(|_| file.script()).transpose()?;
    let key_path = script
        .map(|script| key_path(&script, innermost.map(Definition::span), offset))
        .unwrap_or_default();
    if enclosing.is_empty() && names.is_empty() && key_path.is_empty() {
        return Err(nothing().next("Give a line inside a definition."));
    }

    let resolve = |found: Definition<'a>| context.snapshot.resolve(found.kind(), found.id());
    let standing = |found: Definition<'a>| match resolve(found) {
        resolved if resolved.shadowed.contains(&found) => (found, Standing::Shadowed),
        resolved if resolved.overridden.contains(&found) => (found, Standing::Overridden),
        _ => (found, Standing::Active),
    };
    Ok(Found {
        id: innermost.map(|found| found.id().into()).unwrap_or_default(),
        kinds: Vec::from_iter(innermost.map(Definition::kind)),
        resolution: innermost.map(|found| resolve(found).resolution),
        definitions: enclosing.into_iter().map(standing).collect(),
        at: Some(At { key_path, names }),
    })
}

fn name(context: &Context<'_>, reference: Reference<'_>) -> Option<Name> {
    let kinds = reference.target().kinds();
    let definition =
        kinds.iter().find_map(|&kind| context.snapshot.definition(kind, reference.name()));
    let kind = definition.map_or(kinds[0], Definition::kind);
    (!kind.is_hidden()).then(|| Name {
        named: Named::new(kind, reference.name()),
        place: definition.map(|found| context.cite(found.file)),
        line: definition.map(Definition::line),
    })
}

fn key_path(script: &Script, from: Option<Span>, offset: u32) -> Vec<Step> {
    let mut node = from.and_then(|span| script.node_at(span)).unwrap_or(script.root());
    let mut path = Vec::new();
    while let Some((step, inner)) = steps(node).find(|(_, inner)| inner.span().contains(offset)) {
        path.push(step);
        node = inner;
    }
    path
}

//! Arguments that many tools take.

use std::path::Path;

use hoi4d_index::Snapshot;
use hoi4d_layers::{GamePath, PathError};
use hoi4d_rules::{Kind, Language};
use hoi4d_syntax::nearest;

use crate::{INVALID_ARGUMENTS, Object, PATH_ABSOLUTE_REJECTED, PATH_TRAVERSAL, ToolError};

/// Reads a `path` argument, and gives the load order of the layer that it names, if it names one.
///
/// A layer is named by a prefix such as `mod:` or `game:`, or by an absolute path inside it.
pub fn game_path(
    snapshot: &Snapshot,
    argument: &str,
) -> Result<(Option<usize>, GamePath), ToolError> {
    let named = snapshot.mounts().iter().enumerate().rev().find_map(|(order, mount)| {
        let prefixed = argument.strip_prefix(&mount.name).and_then(|rest| rest.strip_prefix(':'));
        let inside = || Path::new(argument).strip_prefix(mount.layer.root()).ok()?.to_str();
        Some((Some(order), prefixed.or_else(inside)?))
    });
    let (layer, relative) = named.unwrap_or((None, argument));
    let path = GamePath::parse(relative).map_err(|error| match error {
        PathError::Absolute => {
            ToolError::new(PATH_ABSOLUTE_REJECTED, format!("`{argument}` is outside the workspace"))
        }
        PathError::Traversal => ToolError::new(PATH_TRAVERSAL, format!("`{argument}` holds `..`")),
        PathError::Empty => {
            ToolError::new(INVALID_ARGUMENTS, "the path is empty").next("Name a file.")
        }
    })?;
    Ok((layer, path))
}

/// Reads a `kind` argument, which may stand for several kinds, as `flag` does.
pub fn kinds_meant_by(argument: &str) -> Result<Vec<Kind>, ToolError> {
    let word = argument
        .to_ascii_lowercase()
        .replace([' ', '-'], "_")
        .replace("localization", "localisation");
    let kinds = Kind::meant_by(&word);
    if !kinds.is_empty() {
        return Ok(kinds);
    }
    let words = || Kind::listed().flat_map(Kind::words);
    let containing =
        words().filter(|own| word.len() > 2 && (own.contains(&word) || word.contains(own)));
    let mut near = nearest(&word, words(), 3);
    for own in containing {
        if near.len() < 5 && !near.contains(&own) {
            near.push(own);
        }
    }
    Err(ToolError::new(INVALID_ARGUMENTS, format!("`kind`: there is no kind `{argument}`"))
        .suggest(near)
        .next("`help {\"topic\": \"kinds\"}` lists the kinds."))
}

/// Reads a `language` argument.
pub fn language_named(argument: &str) -> Result<Language, ToolError> {
    Language::named(argument.as_bytes()).ok_or_else(|| {
        let known: Vec<_> = Language::all().map(Language::name).collect();
        ToolError::new(
            INVALID_ARGUMENTS,
            format!("`language` is `{argument}` (expected one of {})", known.join(", ")),
        )
    })
}

/// The error for an id that none of these kinds has, with near names.
pub fn symbol_not_found(snapshot: &Snapshot, kinds: &[Kind], id: &str) -> ToolError {
    let kind = kinds.first().map(|kind| kind.shown_name());
    let kind = kind
        .filter(|&name| kinds.iter().all(|kind| kind.shown_name() == name))
        .unwrap_or("definition");
    let near = snapshot.near_names(kinds, id, 5);
    ToolError::new(crate::SYMBOL_NOT_FOUND, format!("there is no {kind} `{id}`")).suggest(near)
}

/// For a tool's shorthands: takes the first of `others` for the field `to`, unless that is given.
pub fn rename_field(arguments: &mut Object, others: &[&str], to: &str) {
    if !arguments.contains_key(to)
        && let Some(value) = others.iter().find_map(|other| arguments.shift_remove(*other))
    {
        arguments.insert(to.into(), value);
    }
}

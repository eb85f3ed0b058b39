//! An element's fields as a caller gives them, in JSON, and as script.

use hoi4d_edit::{FileEdit, check_id, script_value};
use hoi4d_syntax::Node;
use hoi4d_tool::{Object, ToolError};
use serde_json::{Value, json};

use crate::element::Type;

/// Keys that mean the same. Those that a block already has are the ones that are changed.
const TWINS: [[&str; 2]; 3] =
    [["spriteType", "quadTextureSprite"], ["x", "width"], ["y", "height"]];

/// The fields of a JSON object that are not null.
pub(super) fn object(fields: Value) -> Object {
    serde_json::from_value(hoi4d_tool::tidy(fields)).unwrap_or_default()
}

/// Turns `x`, `y`, `width`, `height`, `sprite`, `text`, `font` and `tooltip` into the keys that
/// this type of element has for them.
pub(super) fn spelled(kind: Type, fields: &Object, position: &str) -> Object {
    let mut all = Object::new();
    for (key, value) in fields {
        let (key, part) = match (&**key, kind) {
            ("x" | "y", _) => (position, Some(key)),
            ("width", Type::Text) => ("maxWidth", None),
            ("height", Type::Text) => ("maxHeight", None),
            ("width" | "height", _) => ("size", Some(key)),
            ("sprite", Type::Container) => {
                let background = json!({"name": "Background", "quadTextureSprite": value});
                all.insert(
                    "background".into(),
                    if value.is_null() { Value::Null } else { background },
                );
                continue;
            }
            ("sprite", _) => ("spriteType", None),
            ("text", Type::Button | Type::Checkbox) => ("buttonText", None),
            ("font", Type::Button | Type::Checkbox) => ("buttonFont", None),
            ("tooltip", _) => ("pdx_tooltip", None),
            (key, _) => (key, None),
        };
        match (part, all.entry(key).or_insert(json!({}))) {
            (Some(part), Value::Object(pair)) => _ = pair.insert(part.clone(), value.clone()),
            (_, slot) => *slot = value.clone(),
        }
    }
    all
}

fn script_of(value: &Value) -> Result<String, ToolError> {
    let braced = |parts: Vec<String>| format!("{{ {} }}", parts.join(" "));
    Ok(match value {
        Value::Bool(yes) => if *yes { "yes" } else { "no" }.into(),
        Value::Number(number) => number.as_f64().unwrap_or_default().to_string(),
        Value::String(text) if is_bare(text) => text.clone(),
        Value::String(text) => match script_value(text) {
            quoted if quoted.starts_with('"') => quoted,
            bare => format!("\"{bare}\""),
        },
        Value::Array(items) => braced(items.iter().map(script_of).collect::<Result<_, _>>()?),
        Value::Object(fields) => braced(entries(fields)?),
        Value::Null => "{ }".into(),
    })
}

/// A number, a percentage, a constant, `yes` or `no`.
fn is_bare(text: &str) -> bool {
    let number = text.trim_end_matches('%');
    number.parse::<f64>().is_ok() && !number.contains(char::is_alphabetic)
        || text.strip_prefix('@').is_some_and(|name| check_id(name).is_ok())
        || matches!(text, "yes" | "no")
}

pub(super) fn entries(fields: &Object) -> Result<Vec<String>, ToolError> {
    let entry = |(key, value): (&String, &Value)| {
        check_id(key)?;
        Ok(format!("{key} = {}", script_of(value)?))
    };
    fields.iter().filter(|(_, value)| !value.is_null()).map(entry).collect()
}

/// A block of several lines.
pub(super) fn block(key: &str, lines: impl IntoIterator<Item = String>) -> String {
    format!("{key} = {{\n{}}}", lines.into_iter().map(|line| line + "\n").collect::<String>())
}

/// Changes only the fields that are named, at any depth. Null removes one.
pub(super) fn set(edit: &mut FileEdit, node: Node<'_>, fields: &Object) -> Result<(), ToolError> {
    for (key, value) in fields {
        check_id(key)?;
        let twins = TWINS.iter().find(|pair| pair.iter().any(|it| it.eq_ignore_ascii_case(key)));
        let is_it = |it: &Node<'_>| {
            it.key_is(key) || twins.is_some_and(|pair| pair.iter().any(|key| it.key_is(key)))
        };
        // Of a field that is written twice, the game may take either. Elements repeat their keys.
        let mut all: Vec<_> = node.children().filter(is_it).collect();
        if all.iter().any(|&it| Type::of(it).is_some()) {
            all.drain(..all.len() - 1);
        }
        for &old in &all {
            match value {
                Value::Null => edit.remove(old.span()),
                Value::Object(inner) if old.is_block() => set(edit, old, inner)?,
                _ => edit.replace_value(old, &script_of(value)?),
            }
        }
        if !value.is_null() && all.is_empty() {
            let entry = format!("{key} = {}", script_of(value)?);
            // A container's fields stand above its elements.
            match node.children().find(|it| Type::of(*it).is_some()) {
                Some(first) => edit.insert_before(first, &entry),
                None => edit.append(node, &entry),
            }
        }
    }
    Ok(())
}

//! From the body that a caller sent to the text of a definition.

use hoi4d_edit::{BODY_INVALID, check_id, check_script, script_value};
use hoi4d_rules::Kind;
use hoi4d_syntax::parse;
use hoi4d_tool::{INVALID_ARGUMENTS, ToolError};

use super::add::New;
use super::route::Form;

pub(super) fn whole(form: Form, new: New<'_>) -> Result<String, ToolError> {
    let New { id, body, .. } = new;
    Ok(match form {
        Form::Keyed => format!("{id} = {}", block(new, None, None)?),
        Form::KeyedValue => format!("{id} = {}", word(body)),
        Form::Inner { key, field } => {
            let key = new.block.or(key).or((new.kind == Kind::SPRITE).then_some("spriteType"));
            let key = key.ok_or_else(|| {
                ToolError::new(
                    INVALID_ARGUMENTS,
                    "`block` must give the key to write, such as `iconType`",
                )
            })?;
            check_id(key)?;
            format!("{key} = {}", block(new, Some(key), Some((field, &format!("{field} = {id}"))))?)
        }
        Form::Value { .. } | Form::Item if !body.trim().is_empty() => {
            return Err(ToolError::new(BODY_INVALID, format!("a {} has no body", new.kind.name()))
                .next("Leave `body` out."));
        }
        Form::Value { field } => format!("{field} = {id}"),
        Form::Item => id.into(),
        Form::File => check_script("body", body).map(|()| body.into())?,
        Form::Row if body.trim().contains('\n') => {
            return Err(ToolError::new(BODY_INVALID, "`body` must be one line"));
        }
        Form::Row if new.kind == Kind::DEFINE => format!("{id} = {}", body.trim()),
        Form::Row => body.trim().into(),
    })
}

pub(super) fn word(body: &str) -> String {
    script_value(body.trim().trim_matches('"'))
}

/// The body in braces. `id` is the field that holds the id, and the entry to write if the body has
/// none. A body that is the whole definition, under `key` or under the id, loses that wrapping.
pub(super) fn block(
    new: New<'_>,
    key: Option<&str>,
    id: Option<(&str, &str)>,
) -> Result<String, ToolError> {
    check_script("body", new.body)?;
    let script = parse(new.body.as_bytes().to_vec());
    let mut entries = script.root().children();
    let is_wrapping = |only: &hoi4d_syntax::Node<'_>| {
        only.is_block() && (only.key().is_none() || only.key_is(key.unwrap_or(new.id)))
    };
    let inside = entries
        .next()
        .filter(|_| entries.next().is_none())
        .filter(is_wrapping)
        .unwrap_or(script.root());
    let text = new.body[inside.body_span().unwrap_or_default().range()].trim();
    let first = match id.map(|(field, entry)| (inside.text_of(field), field, entry)) {
        Some((Some(own), field, _)) if !new.kind.same_id(&own, new.id) => {
            return Err(ToolError::new(
                BODY_INVALID,
                format!("the body's `{field}` is `{own}`, not `{}`", new.id),
            )
            .next("Leave it out of the body, or use `rename`."));
        }
        Some((None, _, entry)) => entry,
        _ => "",
    };
    let lines: Vec<_> =
        ["{", first, text, "}"].into_iter().filter(|line| !line.is_empty()).collect();
    Ok(lines.join("\n"))
}

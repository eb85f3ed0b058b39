//! How replies show the things that many tools cite.

use hoi4d_index::{Definition, Reference};
use hoi4d_rules::{Kind, Role};
use serde::Serialize;

use crate::{Context, Place, ToolError};

/// Enough of a line to recognise it.
const USAGE_CHARACTERS: usize = 160;

/// An id and its kind. Flatten it into the item that it names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Named {
    pub kind: &'static str,
    /// Which member of a group, such as `country_flag` for a `flag`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subkind: Option<&'static str>,
    pub id: String,
}

impl Named {
    pub fn new(kind: Kind, id: &str) -> Named {
        let subkind = Some(kind.name()).filter(|&own| own != kind.shown_name());
        Named { kind: kind.shown_name(), subkind, id: id.into() }
    }

    pub fn of(definition: Definition<'_>) -> Named {
        Named::new(definition.kind(), definition.id())
    }
}

/// A definition and where it is.
#[derive(Clone, Debug, Serialize)]
pub struct Defined {
    #[serde(flatten)]
    pub named: Named,
    #[serde(flatten)]
    pub place: Place,
    pub line: u32,
}

impl Defined {
    pub fn of(context: &Context<'_>, definition: Definition<'_>) -> Defined {
        Defined {
            named: Named::of(definition),
            place: context.cite(definition.file),
            line: definition.line(),
        }
    }
}

/// One place that uses a name.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    #[serde(flatten)]
    pub place: Place,
    pub line: u32,
    pub text: String,
    /// The definition that holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_kind: Option<&'static str>,
    /// Which kind is meant, where the reply covers several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to_kind: Option<&'static str>,
    /// For a flag, variable or event target: `read`, `write` or `clear`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub access: Option<&'static str>,
}

impl Usage {
    pub fn of(context: &Context<'_>, reference: Reference<'_>) -> Result<Usage, ToolError> {
        let owner = reference.owner();
        let access = match reference.role() {
            Role::Write => Some("write"),
            Role::Clear => Some("clear"),
            _ => reference.target().kinds().iter().all(|kind| kind.is_written()).then_some("read"),
        };
        Ok(Usage {
            place: context.cite(reference.file),
            line: reference.line(),
            text: around(reference.file.line_text(reference.span().start)?, reference.name()),
            from: owner.map(|owner| owner.id().into()),
            from_kind: owner.map(|owner| owner.kind().shown_name()),
            to_kind: None,
            access,
        })
    }
}

/// A long line is cut so that the name stays in it.
fn around(line: String, name: &str) -> String {
    let length = line.chars().count();
    if length <= USAGE_CHARACTERS {
        return line;
    }
    let before = line[..line.find(name).unwrap_or_default()].chars().count();
    let skipped = before.saturating_sub(USAGE_CHARACTERS / 3).min(length - USAGE_CHARACTERS);
    let mark = |cut: bool| if cut { "…" } else { "" };
    let kept: String = line.chars().skip(skipped).take(USAGE_CHARACTERS).collect();
    [mark(skipped > 0), &kept, mark(skipped + USAGE_CHARACTERS < length)].concat()
}

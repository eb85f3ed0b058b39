//! Every name that changes with an id, and whether the new ones are free.

use std::collections::HashSet;

use hoi4d_index::Snapshot;
use hoi4d_rules::{CommandKind, Ids, Kind, Template, rules};
use hoi4d_tool::ToolError;

use crate::{RENAME_COLLISION, RENAME_UNSUPPORTED};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Asked,
    /// Its id starts with the one that was asked for, as an event's does with its namespace.
    Member,
    /// The game builds it from the id.
    Derived,
}

pub(super) struct Name {
    pub(super) kind: Kind,
    pub(super) from: String,
    pub(super) to: String,
    pub(super) origin: Origin,
}

/// The names that were asked for come first.
pub(super) fn of(
    snapshot: &Snapshot,
    kinds: &[Kind],
    from: &str,
    to: &str,
) -> Result<Vec<Name>, ToolError> {
    let mut names: Vec<_> = kinds
        .iter()
        .map(|&kind| Name { kind, from: from.into(), to: to.into(), origin: Origin::Asked })
        .collect();
    for &kind in kinds {
        check_form(kind, from, to)?;
        names.extend(members(snapshot, kind, from, to));
        let modifiers =
            kind.modifiers().iter().map(|template| (Kind::MODIFIER_DEFINITION, template.clone()));
        for (kind, template) in
            kind.derives().iter().cloned().chain(modifiers).chain(country_texts(snapshot, kind))
        {
            let (from, to) = (template.apply(from), template.apply(to));
            let is_known = names.iter().any(|name| name.kind == kind && name.from == from);
            let exists = match kind {
                // The game generates it, unless the mod defines one of that name itself.
                Kind::MODIFIER_DEFINITION => {
                    !snapshot.is_defined(kind, &from) && !snapshot.usages(kind, &from).is_empty()
                }
                _ => snapshot.is_defined(kind, &from),
            };
            if exists && !is_known {
                names.push(Name { kind, from, to, origin: Origin::Derived });
            }
        }
    }
    for name in names
        .iter()
        .filter(|name| name.kind.ids() == Ids::Path || !name.kind.same_id(&name.from, &name.to))
    {
        check_free(snapshot, name)?;
    }
    Ok(names)
}

pub(super) fn is_country(kind: Kind) -> bool {
    kind == Kind::COUNTRY_TAG || kind.name() == "cosmetic_tag"
}

fn check_form(kind: Kind, from: &str, to: &str) -> Result<(), ToolError> {
    let is_number = to.bytes().all(|byte| byte.is_ascii_digit());
    let fault = match kind.ids() {
        _ if kind.is_built_in(from) => format!("the game itself gives `{from}` its meaning"),
        Ids::Number if !is_number => format!("the id of a {} is a number", kind.name()),
        Ids::Exact | Ids::AnyCase if is_number || ["yes", "no"].contains(&to) => {
            format!("script would read `{to}` as a value")
        }
        _ if kind == Kind::COUNTRY_TAG && !hoi4d_rules::is_tag(to) => {
            "a tag is three capitals or digits, the first a capital".into()
        }
        _ if [Kind::VARIABLE, Kind::EVENT_TARGET].contains(&kind) && to.contains('.') => {
            "a dot in a variable's name selects a scope".into()
        }
        _ => return Ok(()),
    };
    Err(ToolError::new(RENAME_UNSUPPORTED, fault))
}

fn check_free(snapshot: &Snapshot, Name { kind, to, .. }: &Name) -> Result<(), ToolError> {
    let used = || {
        kind.is_written()
            .then(|| snapshot.usages(*kind, to).into_iter().find(|found| found.name() == to))
            .flatten()
    };
    let defined = snapshot.definition(*kind, to).map(|found| (found.file, found.line()));
    let is_command = CommandKind::ALL
        .into_iter()
        .any(|own| own.scripted() == *kind && rules().command(own, to).is_some());
    let place = match defined.or_else(|| used().map(|found| (found.file, found.line()))) {
        Some((file, line)) => format!("at {file:?}:{line}"),
        None if is_command || kind.is_built_in(to) => "in the game itself".into(),
        None if snapshot.is_defined(*kind, to) => "as a file".into(),
        None => return Ok(()),
    };
    Err(ToolError::new(
        RENAME_COLLISION,
        format!("the {} `{to}` already exists {place}", kind.name()),
    ))
}

fn members(snapshot: &Snapshot, kind: Kind, from: &str, to: &str) -> Vec<Name> {
    let (member, folder) = match kind {
        Kind::EVENT_NAMESPACE => (Kind::EVENT, "events"),
        Kind::SCRIPT_CONSTANT => (kind, "common"),
        _ => return Vec::new(),
    };
    let definitions = snapshot.files_under(folder).flat_map(|file| file.definitions());
    let mut seen = HashSet::new();
    let ids = definitions
        .filter(|found| found.kind() == member && seen.insert(found.id()))
        .filter_map(|found| {
            let (start, rest) = found.id().split_at_checked(from.len())?;
            (kind.same_id(start, from) && rest.starts_with('.')).then_some((found.id(), rest))
        });
    ids.map(|(id, rest)| Name {
        kind: member,
        from: id.into(),
        to: [to, rest].concat(),
        origin: Origin::Member,
    })
    .collect()
}

/// What may follow a tag in the names of its flags and texts: nothing, an ideology, or an autonomy.
pub(super) fn country_variants(snapshot: &Snapshot) -> Vec<String> {
    let kinds = ["ideology", "sub_ideology", "autonomy_state"].map(Kind::named);
    let definitions = snapshot.files_under("common").flat_map(|file| file.definitions());
    let defined =
        definitions.filter(|found| kinds.contains(&Some(found.kind()))).map(|found| found.id());
    // The base game's, which may be absent.
    let ids = defined.chain(["democratic", "communism", "fascism", "neutrality"]);
    [String::new()].into_iter().chain(ids.map(|id| format!("_{id}"))).collect()
}

fn country_texts(snapshot: &Snapshot, kind: Kind) -> Vec<(Kind, Template)> {
    let variants = if is_country(kind) { country_variants(snapshot) } else { Vec::new() };
    let suffixes = variants.iter().flat_map(|variant| {
        ["", "_DEF", "_ADJ", "_party", "_party_long"].map(|ending| [variant, ending].concat())
    });
    suffixes
        .map(|suffix| (Kind::LOCALISATION, Template { prefix: String::new(), suffix }))
        .collect()
}

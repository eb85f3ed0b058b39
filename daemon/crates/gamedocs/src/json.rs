//! The game's `script_documentation.json`: one section for each command in it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::entries::summary_of;
use crate::lines::{Lines, Role};
use crate::{Command, CommandKind, Form, Section};

type Named<'a> = BTreeMap<String, &'a RawValue>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct File<'a> {
    #[serde(borrow)]
    effects: Named<'a>,
    triggers: Named<'a>,
    modifiers: Vec<&'a RawValue>,
    /// By scope.
    dynamic_variables: BTreeMap<String, Named<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Member {
    #[serde(alias = "groupname")]
    name: String,
    #[serde(alias = "desc")]
    description: String,
    #[serde(alias = "categories")]
    supported_scope: Vec<String>,
    supported_target: Vec<String>,
    modifiers: Vec<String>,
}

pub(crate) fn sections(lines: &mut Lines) -> Vec<Section> {
    lines.roles.fill(Role::Markup);
    let file: File = serde_json::from_str(&lines.all).unwrap_or_default();
    let mut sections = Vec::new();
    let mut add = |kind, name: Option<&str>, scope: Option<&str>, raw: &RawValue| {
        let Ok(member) = serde_json::from_str::<Member>(raw.get()) else { return };
        let mut command = Command::new(name.unwrap_or(&member.name), kind);
        command.set_scopes(member.supported_scope.iter().map(String::as_str).chain(scope));
        command.set_targets(member.supported_target.iter().map(String::as_str));
        command.members = member.modifiers;
        // A raw value borrows from the text, so its address gives its place.
        let start = raw.get().as_ptr().addr() - lines.all.as_ptr().addr();
        let range = lines.holding(start)..lines.holding(start + raw.get().len() - 1) + 1;
        let mut section = Section::new(command.name.clone(), Form::Entry, None, range);
        section.summary = summary_of(member.description.lines());
        section.command = Some(command);
        sections.push(section);
    };
    for (kind, named) in
        [(CommandKind::Effect, file.effects), (CommandKind::Trigger, file.triggers)]
    {
        named.iter().for_each(|(name, raw)| add(kind, Some(name), None, raw));
    }
    file.modifiers.iter().for_each(|raw| add(CommandKind::Modifier, None, None, raw));
    for (scope, named) in &file.dynamic_variables {
        for (name, raw) in named {
            add(CommandKind::DynamicVariable, Some(name), Some(scope), raw);
        }
    }
    sections.sort_by_key(|section| section.lines.start);
    sections
}

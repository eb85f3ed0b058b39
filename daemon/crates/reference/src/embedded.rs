//! What the embedded rule table can say about a command, for when no page documents it.

use std::sync::Arc;

use hoi4d_gamedocs::{self as gamedocs, Commands, Document};
use hoi4d_index::Digest;
use hoi4d_rules::{Block, Command, CommandKind, ScopeSet, Type, rules};

use crate::page::{Page, Source};

/// A page for each kind of command, with those that the installed documentation lacks. They are
/// written as the game writes its own, so they are searched and read like any other.
pub(crate) fn pages(documented: &Commands) -> impl Iterator<Item = Page> {
    CommandKind::ALL.into_iter().map(|kind| {
        let section = |command: &Command| {
            let (name, scopes) = (&command.name, scopes(command).join(", "));
            let usage = arguments(command).map(|value| format!("```\n{name} = {value}\n```\n"));
            format!("## {name}\n* Supported Scopes: {scopes}\n{}\n", usage.unwrap_or_default())
        };
        let lacking =
            |command: &&Command| documented.get(as_documented(kind), &command.name).is_none();
        let text: String = rules().commands(kind).filter(lacking).map(section).collect();
        let path = plural(kind).to_owned();
        Page {
            source: Source::EmbeddedRules,
            revision: Digest::of(text.as_bytes()),
            document: Arc::new(Document::read(&path, text.as_bytes())),
            path,
            file: None,
        }
    })
}

pub(crate) fn as_documented(kind: CommandKind) -> gamedocs::CommandKind {
    match kind {
        CommandKind::Effect => gamedocs::CommandKind::Effect,
        CommandKind::Trigger => gamedocs::CommandKind::Trigger,
        CommandKind::Modifier => gamedocs::CommandKind::Modifier,
    }
}

pub(crate) fn scopes(command: &Command) -> Vec<String> {
    if command.scopes == ScopeSet::ANY {
        return vec!["any".into()];
    }
    command.scopes.iter().map(|scope| scope.name().to_owned()).collect()
}

/// The forms of the command's value, with `!` on required fields, unless the table has none.
pub(crate) fn arguments(command: &Command) -> Option<String> {
    let value = &command.value;
    let scalar = value.scalar.as_ref().map(ToString::to_string);
    let is_unshaped = scalar.as_deref() == Some("unknown");
    let forms: Vec<_> = scalar.into_iter().chain(value.block().map(shape)).collect();
    (!is_unshaped && !forms.is_empty()).then(|| forms.join(" or "))
}

fn shape(block: &Block) -> String {
    let mut items = vec!["{".to_owned()];
    items.extend(block.fields().map(|field| {
        format!("{}{} = {}", field.name, if field.required { "!" } else { "" }, brief(&field.value))
    }));
    items.extend(block.patterns().map(|(key, value)| format!("<{key}> = {}", brief(value))));
    items.extend(block.items.as_ref().map(|item| format!("{} ...", brief(item))));
    items.extend(block.commands.map(|kind| format!("<{}>", plural(kind))));
    items.extend(block.open.then(|| "...".to_owned()));
    items.push("}".into());
    items.join(" ")
}

fn brief(value: &Type) -> String {
    match (&value.scalar, value.block().and_then(|block| block.commands)) {
        (Some(scalar), _) => scalar.to_string(),
        (None, Some(kind)) => format!("{{ <{}> }}", plural(kind)),
        (None, None) => "{ ... }".into(),
    }
}

fn plural(kind: CommandKind) -> &'static str {
    ["effects", "triggers", "modifiers"][kind as usize]
}

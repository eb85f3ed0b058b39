//! Documented commands, and the table of them that a set of documents amounts to.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::Document;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CommandKind {
    Effect,
    Trigger,
    Modifier,
    DynamicVariable,
}

/// What one section says about a command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    /// As documented. A family of modifiers has a placeholder: `repair_speed_<Building>_factor`.
    pub name: String,
    pub kind: CommandKind,
    /// Lower case, such as `country`, `industrial_org` or `any`. Empty if the page does not say.
    /// A modifier's are its categories, which do not limit where it may stand.
    pub scopes: Vec<String>,
    /// As documented, such as `ROOT` or `any`. Empty for none.
    pub targets: Vec<String>,
    /// What fills the placeholder of a family in the unmodded game.
    pub members: Vec<String>,
}

impl Command {
    pub(crate) fn new(name: &str, kind: CommandKind) -> Command {
        Command { name: name.to_owned(), kind, scopes: vec![], targets: vec![], members: vec![] }
    }

    /// The text before and after the placeholder, if this is a family.
    pub fn family(&self) -> Option<(&str, &str)> {
        let (before, rest) = self.name.split_once('<')?;
        Some((before, rest.split_once('>')?.1))
    }

    pub(crate) fn set_scopes<'a>(&mut self, scopes: impl Iterator<Item = &'a str>) {
        self.scopes = scopes.map(str::to_ascii_lowercase).collect();
    }

    pub(crate) fn set_targets<'a>(&mut self, targets: impl Iterator<Item = &'a str>) {
        self.targets = targets.filter(|target| *target != "none").map(str::to_owned).collect();
    }
}

/// Every command of some documents, by kind and name.
#[derive(Debug, Default)]
pub struct Commands {
    by_kind: [BTreeMap<String, Command>; 4],
}

impl Commands {
    /// Joins the documents' commands. One that stands twice gets the scopes and targets of both,
    /// since a scope wrongly left out would become a false error. The members of a family of
    /// modifiers are listed under their own names too.
    pub fn of<'a>(documents: impl IntoIterator<Item = &'a Document>) -> Commands {
        let mut commands = Commands::default();
        for command in documents.into_iter().flat_map(Document::commands) {
            commands.add(&command.name, command);
            if let Some((before, after)) = command.family() {
                for member in &command.members {
                    commands.add(&format!("{before}{member}{after}"), command);
                }
            }
        }
        commands
    }

    /// The command of that name, in any letter case.
    pub fn get(&self, kind: CommandKind, name: &str) -> Option<&Command> {
        let commands = &self.by_kind[kind as usize];
        commands.get(name).or_else(|| commands.get(&name.to_ascii_lowercase()))
    }

    /// Whether any command of this kind is documented. If none is, a miss proves nothing.
    pub fn covers(&self, kind: CommandKind) -> bool {
        !self.by_kind[kind as usize].is_empty()
    }

    /// The commands of one kind, in order of name.
    pub fn all(&self, kind: CommandKind) -> impl Iterator<Item = &Command> {
        self.by_kind[kind as usize].values()
    }

    /// Roughly the bytes that this value holds, for cache budgets.
    pub fn weight(&self) -> usize {
        self.by_kind.iter().map(BTreeMap::len).sum::<usize>() * 3 * size_of::<Command>()
    }

    fn add(&mut self, name: &str, command: &Command) {
        let known = self.by_kind[command.kind as usize]
            .entry(name.to_ascii_lowercase())
            .or_insert_with(|| Command::new(name, command.kind));
        for (known, more) in
            [(&mut known.scopes, &command.scopes), (&mut known.targets, &command.targets)]
        {
            known.extend_from_slice(more);
            known.sort_unstable();
            known.dedup();
        }
    }
}

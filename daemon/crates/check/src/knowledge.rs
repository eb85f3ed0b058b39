//! What the checks of every file need to know about the whole workspace.

use std::sync::Arc;

use hoi4d_gamedocs::{Command, CommandKind as DocumentedKind, Commands, documented_commands};
use hoi4d_index::{Digest, Snapshot, SourceError};
use hoi4d_layers::RootKind;
use hoi4d_rules::{CommandKind, FileClass, Ids, Kind, Scope, ScopeSet, Target, rules};

use crate::impact::stack_key;
use crate::needs::Needs;
use crate::patterns::Patterns;

/// Where the base game sets flags and variables, and creates things by effect.
const SCRIPT_FOLDERS: [&str; 6] = [
    "events",
    "common/national_focus",
    "common/decisions",
    "common/scripted_effects",
    "common/on_actions",
    "history/countries",
];

pub(crate) struct Knowledge {
    /// Changes when anything here but `needs` and `patterns` does.
    pub(crate) key: Digest,
    pub(crate) needs: Arc<Needs>,
    documented: Arc<Commands>,
    /// By [`CommandKind`]: whether the documentation is full enough for a gap in it to mean something.
    documents_all: [bool; 3],
    pub(crate) patterns: Patterns,
    /// By kind: whether every file that could define it is loaded.
    complete: Vec<bool>,
    /// A mod that the descriptor depends on, when no dependency is loaded.
    absent_dependency: Option<String>,
    /// By kind: whether the mod drops every lower file that could define it.
    sealed: Vec<bool>,
}

impl Knowledge {
    pub(crate) fn of(snapshot: &Snapshot) -> Result<Arc<Knowledge>, SourceError> {
        let key = Digest::of_value(&(stack_key(snapshot), snapshot.revision()));
        snapshot.cache().get_or_make(key, || {
            let documented = documented_commands(snapshot)?;
            let documents = Snapshot::fingerprint(snapshot.documents().map(|(_, file)| file));
            let documents_all = CommandKind::ALL.map(|kind| {
                2 * documented.all(documented_kind(kind)).count() > rules().commands(kind).count()
            });
            let patterns = Patterns::of(snapshot);
            let complete = complete_kinds(snapshot, snapshot.has_game());
            let sealed = complete_kinds(snapshot, false);
            let absent_dependency = absent_dependency(snapshot);
            let key = Digest::of_value(&(documents, &complete, &sealed, &absent_dependency));
            let (size, needs) = (1_000 + patterns.size(), Needs::of(snapshot)?);
            Ok((
                Knowledge {
                    key,
                    needs,
                    documented,
                    documents_all,
                    patterns,
                    complete,
                    absent_dependency,
                    sealed,
                },
                size,
            ))
        })
    }

    /// Whether a name that is not found among these kinds is known not to exist.
    pub(crate) fn is_complete(&self, target: impl Into<Target>) -> bool {
        holds_for(&self.complete, target.into())
    }

    /// The mod that is not loaded and could still define a name of these kinds.
    pub(crate) fn dependency_for(&self, target: impl Into<Target>) -> Option<&str> {
        self.absent_dependency.as_deref().filter(|_| !holds_for(&self.sealed, target.into()))
    }

    /// The scopes that the installed documentation gives a command, if it has the command.
    pub(crate) fn documented_scopes(&self, kind: CommandKind, name: &str) -> Option<ScopeSet> {
        self.documented.get(documented_kind(kind), name).map(scopes_of)
    }

    pub(crate) fn is_game_variable(&self, name: &str) -> bool {
        self.documented.get(DocumentedKind::DynamicVariable, name).is_some()
            || self.documented.get(DocumentedKind::Trigger, name).is_some()
            || rules().command(CommandKind::Trigger, name).is_some()
    }

    /// Whether the installed version is known to lack a command of the table.
    pub(crate) fn is_of_other_version(&self, kind: CommandKind, name: &str) -> bool {
        // No version documents the branches of `if`.
        self.documents_all[kind as usize]
            && !name.starts_with("else")
            && self.documented_scopes(kind, name).is_none()
    }
}

fn holds_for(by_kind: &[bool], target: Target) -> bool {
    // The base game's tag aliases are for its own script, so they keep no tag unresolved.
    let mut kinds = target.kinds().iter().filter(|&&kind| kind != Kind::COUNTRY_TAG_ALIAS);
    kinds.all(|kind| by_kind[usize::from(kind.0)])
}

fn documented_kind(kind: CommandKind) -> DocumentedKind {
    [DocumentedKind::Effect, DocumentedKind::Trigger, DocumentedKind::Modifier][kind as usize]
}

/// A scope that the documentation leaves out, or that the table has no name for, could be any.
fn scopes_of(command: &Command) -> ScopeSet {
    let each =
        command.scopes.iter().map(|name| Scope::named(name).map_or(ScopeSet::ANY, ScopeSet::of));
    each.reduce(ScopeSet::union).unwrap_or(ScopeSet::ANY)
}

fn complete_kinds(snapshot: &Snapshot, has_game: bool) -> Vec<bool> {
    let unread: Vec<_> = snapshot.notices().map(|(_, notice)| &notice.path).collect();
    let has_zipped_content = snapshot.mounts().iter().any(|mount| {
        mount.kind == RootKind::Game
            && mount.layer.files_under("dlc").iter().any(|file| file.path.has_extension("zip"))
    });
    let is_read = |class: &FileClass| {
        let pattern = class.pattern();
        let folder = pattern.rsplit_once('/').map_or("", |(folder, _)| folder);
        let holds_it = |path: &str| {
            folder.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let is_unread = unread
            .iter()
            .any(|path| FileClass::of(path.as_str()) == Some(*class) || holds_it(path.as_str()));
        let is_art = ["gfx", "interface", "music", "sound"].contains(&folder);
        let game_is_known = has_game && !(is_art && has_zipped_content);
        let game_is_dropped = match pattern.matches('*').count() {
            0 => snapshot.file(pattern).is_some(),
            1 => snapshot.is_replaced(folder) && !class.reads_stem(),
            _ => false,
        };
        !is_unread && (game_is_known || game_is_dropped)
    };
    let read: Vec<bool> = FileClass::all().map(|class| is_read(&class)).collect();
    let scripts_are_known =
        has_game || SCRIPT_FOLDERS.iter().all(|folder| snapshot.is_replaced(folder));
    let is_complete = |kind: Kind| match kind.homes() {
        _ if kind.ids() == Ids::Path => has_game && !has_zipped_content,
        [] => scripts_are_known,
        homes => homes.iter().all(|class| read[usize::from(class.0)]),
    };
    Kind::all().map(is_complete).collect()
}

fn absent_dependency(snapshot: &Snapshot) -> Option<String> {
    let is_mod = |mount: &hoi4d_index::Mount| match mount.kind {
        RootKind::Game => !mount.layer.files_at("descriptor.mod").is_empty(),
        kind => kind == RootKind::Dependency,
    };
    let named = snapshot.mod_layer().descriptor().dependencies.first();
    named.filter(|_| !snapshot.mounts().iter().any(is_mod)).cloned()
}

/// Whether the game and every mod that the descriptor depends on are loaded.
pub fn has_every_layer(snapshot: &Snapshot) -> bool {
    snapshot.has_game() && absent_dependency(snapshot).is_none()
}

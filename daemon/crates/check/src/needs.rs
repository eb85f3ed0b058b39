//! Which scopes each scripted effect and trigger can be called in.
//!
//! It is the scopes that suit every command that it runs in its caller's scope, through any depth of
//! calls. One that no scope suits branches on its scope, so nothing is claimed about it.

use std::sync::Arc;

use hashbrown::HashMap;
use hoi4d_index::{Definition, Snapshot, SourceError};
use hoi4d_rules::{CommandKind, Kind, Scope, ScopeSet, name_hash, rules};

const FOLDERS: [&str; 2] = ["common/scripted_effects", "common/scripted_triggers"];
const KINDS: [CommandKind; 2] = [CommandKind::Effect, CommandKind::Trigger];

/// For effects and for triggers, those that do not work in every scope.
pub(crate) struct Needs([HashMap<String, ScopeSet>; 2]);

impl Needs {
    pub(crate) fn of(snapshot: &Snapshot) -> Result<Arc<Needs>, SourceError> {
        let files = || FOLDERS.iter().flat_map(|folder| snapshot.files_under(folder));
        snapshot.cache().get_or_make(Snapshot::fingerprint(files()), || {
            let needs = infer(snapshot, files().flat_map(|file| file.definitions()));
            let size = needs.0.iter().map(|needs| 80 * needs.len()).sum();
            Ok((needs, size))
        })
    }

    pub(crate) fn get(&self, kind: CommandKind, id: &str) -> Option<ScopeSet> {
        self.0.get(kind as usize)?.get(id).copied()
    }

    /// The hashes of the names whose needs differ between the two.
    pub(crate) fn differences<'a>(&'a self, other: &'a Needs) -> impl Iterator<Item = u32> {
        let pairs = self.0.iter().zip(&other.0).flat_map(|(a, b)| [(a, b), (b, a)]);
        let differing = pairs
            .flat_map(|(a, b)| a.iter().filter(move |(id, scopes)| b.get(*id) != Some(scopes)));
        differing.map(|(id, _)| name_hash(id.as_bytes()))
    }
}

fn infer<'a>(snapshot: &'a Snapshot, definitions: impl Iterator<Item = Definition<'a>>) -> Needs {
    let mut numbers: HashMap<(Kind, &str), usize> = HashMap::new();
    let mut scripts: Vec<Definition<'a>> = Vec::new();
    for found in
        definitions.filter(|found| KINDS.iter().any(|kind| kind.scripted() == found.kind()))
    {
        let number = *numbers.entry((found.kind(), found.id())).or_insert(scripts.len());
        match scripts.get_mut(number) {
            Some(rival) if rival.file == found.file => *rival = found,
            Some(rival) => *rival = snapshot.definition(found.kind(), found.id()).unwrap_or(found),
            None => scripts.push(found),
        }
    }
    let mut scopes = vec![ScopeSet::ANY; scripts.len()];
    let mut callers = vec![Vec::new(); scripts.len()];
    for (number, script) in scripts.iter().enumerate() {
        for used in script.references().filter(|used| used.scope() == Scope::Caller) {
            for kind in KINDS {
                if used.target() == kind.built_in().into() {
                    let own = rules()
                        .command(kind, used.name())
                        .map_or(ScopeSet::ANY, |command| command.scopes);
                    scopes[number] = scopes[number].intersection(own);
                } else if used.target() == kind.scripted().into()
                    && let Some(&callee) = numbers.get(&(kind.scripted(), used.name()))
                {
                    callers[callee].push(number);
                }
            }
        }
    }
    let mut narrowed: Vec<usize> = (0..scripts.len()).collect();
    while let Some(callee) = narrowed.pop() {
        for &caller in &callers[callee] {
            let fewer = scopes[caller].intersection(scopes[callee]);
            if std::mem::replace(&mut scopes[caller], fewer) != fewer {
                narrowed.push(caller);
            }
        }
    }
    Needs(KINDS.map(|kind| {
        let own =
            scripts.iter().zip(&scopes).filter(|(script, _)| script.kind() == kind.scripted());
        let limited =
            own.filter(|(_, scopes)| ![ScopeSet::ANY, ScopeSet::default()].contains(scopes));
        limited.map(|(script, &scopes)| (script.id().to_owned(), scopes)).collect()
    }))
}

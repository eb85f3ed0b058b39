//! Collects what the walker reports into [`Facts`].

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashSet, HashTable};
use hoi4d_rules::{
    Command, CommandKind, Definition, Fault, FileClass, Language, Reference, Role, Scope, Visitor,
    name_hash, walk_file,
};
use hoi4d_syntax::{Bytes, LineCounter, Span, Token};

use crate::facts::{DefinitionRow, Facts, NONE, NameRow, ReferenceRow};

/// The game's own limit on a string. Anything longer is no name.
const MAX_NAME: usize = u8::MAX as usize;

/// A file that is not what its name says can be wrong in every word.
const MAX_FAULTS: usize = 10_000;

impl Facts {
    pub fn extract(class: FileClass, stem: &str, source: &Bytes) -> Facts {
        let mut collector = Collector::default();
        walk_file(class, stem, source, &mut collector);
        collector.finish(source)
    }
}

#[derive(Default)]
struct Collector {
    facts: Facts,
    /// Each name's hash and number.
    interned: HashTable<(u64, u32)>,
    hasher: DefaultHashBuilder,
    /// Built-in commands already recorded, each with its scope.
    commands: HashSet<(CommandKind, u16, Scope)>,
    /// Those used in the caller's scope by the current scripted effect or trigger.
    caller_commands: HashSet<(CommandKind, u16, Scope)>,
}

impl Visitor for Collector {
    fn definition(&mut self, found: Definition<'_>) {
        if CommandKind::ALL.iter().any(|kind| kind.scripted() == found.kind) {
            self.caller_commands = HashSet::new();
        }
        let Some(name) = self.intern(found.name, found.name_span) else { return };
        self.facts.definitions.push(DefinitionRow {
            name,
            next: NONE,
            parent: NONE,
            start: found.span.start,
            end: found.span.end,
            line: 0,
            name_start: found.name_span.start,
            kind: found.kind.0,
            name_length: found.name_span.len() as u8,
            language: found.language.map_or(u8::MAX, Language::index),
        });
    }

    fn reference(&mut self, found: Reference<'_>) {
        let Some(name) = self.intern(found.name, found.span) else { return };
        self.facts.references.push(ReferenceRow {
            name,
            start: found.span.start,
            line: 0,
            target: found.target.0,
            length: found.span.len() as u8,
            scope_and_role: (found.scope as u8) << 2 | found.role as u8,
        });
    }

    /// Commands are most of a file, so only the first use in each scope is kept. That is enough to
    /// show an example, and to tell which scopes a scripted effect or trigger needs.
    fn command(&mut self, command: &'static Command, key: Token<'_>, scope: Scope) {
        let seen =
            if scope == Scope::Caller { &mut self.caller_commands } else { &mut self.commands };
        if seen.insert((command.kind, command.index, scope)) {
            let (target, name) = (command.kind.built_in().into(), command.name.as_bytes());
            self.reference(Reference { target, name, span: key.span, role: Role::Use, scope });
        }
    }

    fn guess(&mut self, entry: Span) {
        self.facts.guesses.push([entry.start, entry.end]);
    }

    fn fault(&mut self, fault: Fault) {
        if self.facts.faults.len() < MAX_FAULTS {
            self.facts.faults.push(fault);
        }
    }
}

impl Collector {
    fn intern(&mut self, name: &[u8], written: Span) -> Option<u32> {
        if name.is_empty() || name.len().max(written.len()) > MAX_NAME {
            return None;
        }
        let (facts, hash) = (&mut self.facts, self.hasher.hash_one(name));
        let same = |&(own, index): &(u64, u32)| own == hash && facts.name(index).as_bytes() == name;
        if let Some(&(_, index)) = self.interned.find(hash, same) {
            return Some(index);
        }
        let Ok(text) = str::from_utf8(name) else {
            return self.intern(String::from_utf8_lossy(name).as_bytes(), written);
        };
        facts.text.push_str(text);
        let (index, end) = (facts.names.len() as u32, facts.text.len() as u32);
        facts.names.push(NameRow {
            end,
            hash: name_hash(name),
            first_definition: NONE,
            first_reference: NONE,
        });
        self.interned.insert_unique(hash, (hash, index), |&(hash, _)| hash);
        Some(index)
    }

    fn finish(self, source: &[u8]) -> Facts {
        let Facts { text, mut names, mut definitions, mut references, guesses, mut faults } =
            self.facts;
        references.sort_by_key(|row| row.start);
        definitions.sort_by_key(|row| (row.start, std::cmp::Reverse(row.end)));
        faults.sort_by_key(|fault| fault.start);

        let mut lines = LineCounter::new(source);
        for (index, row) in references.iter_mut().enumerate() {
            row.line = lines.line_of(row.start);
            let first = &mut names[row.name as usize].first_reference;
            *first = (*first).min(index as u32);
        }
        let mut lines = LineCounter::new(source);
        let mut open: Vec<(u32, u32)> = Vec::new();
        for (index, row) in definitions.iter_mut().enumerate() {
            row.line = lines.line_of(row.start);
            while open.pop_if(|&mut (_, end)| end <= row.start).is_some() {}
            row.parent = open.last().map_or(NONE, |&(parent, _)| parent);
            open.push((index as u32, row.end));
        }
        for (index, row) in definitions.iter_mut().enumerate().rev() {
            row.next =
                std::mem::replace(&mut names[row.name as usize].first_definition, index as u32);
        }
        // Exact copies, so that the room to grow goes back to the allocator for the next file.
        let (names, definitions, references) =
            (names.to_vec(), definitions.to_vec(), references.to_vec());
        Facts { text: text.as_str().into(), names, definitions, references, guesses, faults }
    }
}

//! Players' ways of asking for each command and each part of a guide, from `data/`.

use std::borrow::Cow;
use std::sync::LazyLock;

use hashbrown::HashMap;

use super::Kind;
use super::words::{data_lines, halves, items};

static TABLES: LazyLock<[(Kind, Table); 5]> = LazyLock::new(|| {
    [
        (Kind::Effect, include_str!("../../data/effects.txt")),
        (Kind::Trigger, include_str!("../../data/triggers.txt")),
        (Kind::Modifier, include_str!("../../data/modifiers.txt")),
        (Kind::OnAction, include_str!("../../data/on_actions.txt")),
        (Kind::Guide, include_str!("../../data/guides.txt")),
    ]
    .map(|(kind, data)| (kind, Table::read(data)))
});

#[derive(Default)]
pub(super) struct Phrasings {
    pub(super) phrases: Vec<Cow<'static, str>>,
    /// Whether mods use it all the time, which makes it the likelier answer.
    pub(super) is_common: bool,
}

/// The phrasings of a lower-case command name, or of a guide's `page > heading`.
pub(super) fn phrasings(kind: Kind, key: &str) -> Phrasings {
    let mut found = Phrasings::default();
    let Some((_, table)) = TABLES.iter().find(|(of, _)| *of == kind) else { return found };
    if let Some(&(is_common, phrases)) = table.named.get(key) {
        found.is_common = is_common;
        found.phrases.extend(items(phrases, ';').map(Cow::from));
    }
    let pattern = table.patterns.iter().find_map(|(before, after, phrases)| {
        Some((key.strip_prefix(before)?.strip_suffix(after)?.replace('_', " "), phrases))
    });
    if let Some((middle, phrases)) = pattern {
        found.phrases.extend(items(phrases, ';').map(|phrase| phrase.replace('*', &middle).into()));
    }
    found
}

#[derive(Default)]
struct Table {
    named: HashMap<&'static str, (bool, &'static str)>,
    /// The text before and after the `*`, and the phrases. The first that fits is taken.
    patterns: Vec<(&'static str, &'static str, &'static str)>,
}

impl Table {
    fn read(data: &'static str) -> Table {
        let mut table = Table::default();
        for (key, phrases) in data_lines(data).map(halves) {
            if let Some((before, after)) = key.split_once('*') {
                table.patterns.push((before, after, phrases));
            } else {
                let twice =
                    table.named.insert(key.trim_end_matches('!'), (key.ends_with('!'), phrases));
                debug_assert!(twice.is_none(), "`{key}` has two lines of phrasings");
            }
        }
        table
    }
}

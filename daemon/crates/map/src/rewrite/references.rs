//! Changes the ids that scripts name. Places come from the index by kind, so no other number moves.
//!
//! One successor replaces an id. Several extend a list, or repeat a command or scope for each, and
//! none removes it. An argument holds one value, so it takes the first or is left for review.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use hoi4d_index::{Reference, SourceFile};
use hoi4d_rules::{CommandKind, rules};
use hoi4d_syntax::{Node, Script, Span};
use hoi4d_tool::{Severity, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;

use super::editor::{Done, Editor, ensure, listed};
use super::{MAP_EXTERNAL_REFERENCE_READ_ONLY, MAP_INCOMPLETE};
use crate::Id;
use crate::map::{Entity, is_map_path, is_table};
use crate::tables::parsed;

/// Commands that have one target, however many successors it has.
const SINGLE: [&str; 9] = [
    "capital",
    "state",
    "province",
    "region",
    "set_capital",
    "goto_state",
    "goto_province",
    "is_in_state",
    "is_leading_army_in_province",
];
/// Blocks of triggers in which two entries do not mean both.
const NOT_AND: [&str; 3] = ["or", "not", "count_triggers"];
/// Repeating scopes inside repeated scopes multiplies them.
const MAX_REPEATED_BYTES: usize = 4 << 20;

/// What to do when a script of a lower layer would have to change.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum ReadOnly {
    #[default]
    Refuse,
    Override,
}

pub(super) struct Remap<'a> {
    pub(super) entity: Entity,
    pub(super) mapping: &'a BTreeMap<Id, Vec<Id>>,
    pub(super) read_only: ReadOnly,
    /// Whether the lists that make up states and regions change too.
    pub(super) is_whole: bool,
    /// The files and folders to keep to, if any.
    pub(super) prefixes: &'a [String],
}

impl<'a> Remap<'a> {
    pub(super) fn whole(
        entity: Entity,
        mapping: &'a BTreeMap<Id, Vec<Id>>,
        read_only: ReadOnly,
    ) -> Remap<'a> {
        Remap { entity, mapping, read_only, is_whole: true, prefixes: &[] }
    }

    pub(super) fn scripts(
        entity: Entity,
        mapping: &'a BTreeMap<Id, Vec<Id>>,
        read_only: ReadOnly,
    ) -> Remap<'a> {
        Remap { is_whole: false, ..Remap::whole(entity, mapping, read_only) }
    }
}

/// No text removes the entry at the span.
type Splice = (Span, Option<Vec<u8>>);

impl Editor {
    /// Leaves the map's tables alone, and settles.
    pub(super) fn remap(&mut self, remap: &Remap<'_>) -> Done {
        let map = self.settle()?;
        let folded = |path: &str| path.to_ascii_lowercase().replace('\\', "/");
        let prefixes: Vec<_> = remap.prefixes.iter().map(|it| folded(it)).collect();
        let is_wanted = |used: &Reference<'_>| {
            let has = |prefix| folded(used.file.path().as_str()).starts_with(prefix);
            !is_table(used.file) && (prefixes.is_empty() || prefixes.iter().any(has))
        };
        let mut by_file: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for &from in remap.mapping.keys() {
            for used in map
                .snapshot
                .usages(remap.entity.kind(), &from.to_string())
                .into_iter()
                .filter(is_wanted)
            {
                by_file.entry(used.file.path()).or_default().push((used, from));
            }
        }
        let mut refused = Vec::new();
        for (path, mut uses) in by_file {
            // From the end, so that what is inside a scope is done before the scope is repeated.
            uses.sort_by_key(|(used, _)| std::cmp::Reverse(used.span()));
            uses.dedup_by_key(|(used, _)| used.span());
            let file = uses[0].0.file;
            let splices = self.splices(remap, file, &uses)?;
            if splices.is_empty() {
                continue;
            } else if !file.is_in_mod() && !is_map_path(path) && remap.read_only == ReadOnly::Refuse
            {
                refused.push(format!("{}:{path}", file.mount().name));
                continue;
            }
            self.trail.references += splices.len();
            let edit = self.draft.edit(file)?;
            for (span, text) in splices {
                match text {
                    Some(text) => edit.replace(span, text),
                    None => edit.remove(span),
                }
            }
        }
        if let Some(first) = refused.first() {
            let names: Vec<_> =
                remap.mapping.keys().take(5).map(|&id| remap.entity.named(id)).collect();
            let message = format!(
                "{} read-only files name {}, such as `{first}`",
                refused.len(),
                names.join(" or ")
            );
            return Err(ToolError::new(MAP_EXTERNAL_REFERENCE_READ_ONLY, message)
                .with("files", &refused[..refused.len().min(20)]));
        }
        if remap.prefixes.is_empty() && !hoi4d_check::has_every_layer(&map.snapshot) {
            let message =
                "the game or a dependency is not loaded, so its scripts keep the old ids".into();
            self.trail.note(MAP_INCOMPLETE, Severity::Warning, message);
        }
        self.settle().map(drop)
    }

    fn splices(
        &mut self,
        remap: &Remap<'_>,
        file: SourceFile<'_>,
        uses: &[(Reference<'_>, Id)],
    ) -> Done<Vec<Splice>> {
        let is_script = file.class().is_some_and(|class| class.contents().is_some());
        let script = is_script.then(|| file.script()).transpose()?;
        let source = script
            .as_ref()
            .map_or_else(|| file.read(), |script| Ok(Script::source(script).clone()))?;
        let (mut splices, mut lists) = (Vec::<Splice>::new(), HashMap::<u32, HashSet<Id>>::new());
        for &(used, from) in uses {
            let (span, to) = (used.span(), &remap.mapping[&from][..]);
            let path: Vec<_> =
                script.iter().flat_map(|script| script.path_to(span.start)).collect();
            let (node, parent) = (path.last().copied(), path.iter().nth_back(1).copied());
            let is_in = |keys: &[&str]| {
                parent.is_some_and(|parent| keys.iter().any(|key| parent.key_is(key)))
            };
            let is_structure = is_map_path(file.path())
                && is_in(&["provinces", "victory_points", "buildings", "states"]);
            if is_structure && !remap.is_whole && self.map.has(remap.entity, from) || to == [from] {
                continue;
            }
            let named = remap.entity.named(from);
            if str::from_utf8(&source[span.range()]).ok().and_then(|it| it.parse().ok())
                != Some(from)
            {
                self.trail.review(
                    file,
                    used.line(),
                    format!("this names {named} without writing its number"),
                );
                continue;
            }
            let is_value = node.and_then(Node::scalar).is_some_and(|value| value.span == span);
            let is_scope = node.is_some_and(|node| {
                node.is_block() && node.key().is_some_and(|key| key.span == span)
            });
            let is_command = is_value
                && node.and_then(Node::key).is_some_and(|key| {
                    let is_known = [CommandKind::Effect, CommandKind::Trigger]
                        .iter()
                        .any(|&kind| rules().command(kind, &key.text()).is_some());
                    is_known && !SINGLE.iter().any(|word| key.is(word))
                });
            let mut remove = |entry: Span| {
                splices.retain(|(inner, _)| !entry.covers(*inner));
                splices.push((entry, None));
            };
            match (node, parent, to) {
                (_, Some(pair), []) if is_in(&["victory_points"]) => remove(pair.span()),
                (Some(item), Some(list), _)
                    if is_value && item.key().is_none() && !is_in(&["victory_points"]) =>
                {
                    let staying = || {
                        list.items()
                            .filter_map(parsed)
                            .filter(|id| remap.mapping.get(id).is_none_or(|to| to == &[*id]))
                            .collect()
                    };
                    let present = lists.entry(list.index()).or_insert_with(staying);
                    // A path may come back to a place, so only a set loses its repeats.
                    let new: Vec<_> = to
                        .iter()
                        .copied()
                        .filter(|&id| present.insert(id) || is_in(&["path"]))
                        .collect();
                    if new.is_empty() {
                        remove(item.span())
                    } else {
                        splices.push((item.span(), Some(listed(&new).into())))
                    }
                }
                (Some(entry), _, []) if is_scope || is_command => remove(entry.span()),
                (Some(entry), _, [_, _, ..]) if is_scope || is_command => {
                    let inside = splices.split_off(
                        splices.partition_point(|(other, _)| !entry.span().covers(*other)),
                    );
                    let copies: Vec<_> = to
                        .iter()
                        .map(|id| spliced(&source, entry.span(), (span, id.to_string()), &inside))
                        .collect();
                    let mut text = copies.join(&separator(&source, entry.span())[..]);
                    ensure(text.len() < MAX_REPEATED_BYTES, || {
                        format!(
                            "repeating the nested scopes of `{}` makes too much script",
                            file.path()
                        )
                    })?;
                    if is_in(&NOT_AND) {
                        text = [&b"AND = { "[..], &copies.join(&b' '), b" }"].concat();
                    }
                    splices.push((entry.span(), Some(text)));
                }
                (_, _, []) => self.trail.review(
                    file,
                    used.line(),
                    format!("this needs one value, and {named} has no successor"),
                ),
                (_, _, [first, others @ ..]) => {
                    splices
                        .extend((*first != from).then(|| (span, Some(first.to_string().into()))));
                    if !others.is_empty() {
                        self.trail.review(file, used.line(), format!("this takes one value, so it has {first} of the successors {} of {named}", listed(to)));
                    }
                }
            }
        }
        Ok(splices)
    }
}

/// An entry with its own id replaced, and the changes inside it, which come last first.
fn spliced(source: &[u8], entry: Span, (id, text): (Span, String), inside: &[Splice]) -> Vec<u8> {
    let (mut out, mut done, own) =
        (Vec::new(), entry.start as usize, (id, Some(text.into_bytes())));
    for (span, text) in [&own].into_iter().chain(inside.iter().rev()) {
        out.extend(&source[done..span.start as usize]);
        out.extend(text.iter().flatten());
        done = span.end as usize;
    }
    [&out, &source[done..entry.end as usize]].concat()
}

/// What stands between an entry and its copy: a new line like its own, if it starts one.
fn separator(source: &[u8], entry: Span) -> Vec<u8> {
    let before = &source[..entry.start as usize];
    let space = &before[before.trim_ascii_end().len()..];
    let last_break = space.iter().rposition(|&byte| byte == b'\n');
    last_break
        .map_or(b" ".into(), |at| space[at - usize::from(space[..at].ends_with(b"\r"))..].into())
}

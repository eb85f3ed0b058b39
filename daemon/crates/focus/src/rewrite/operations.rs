//! The small operations. Each changes only the entries that it must.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use hoi4d_edit::{FileEdit, script_value};
use hoi4d_index::Snapshot;
use hoi4d_rules::Kind;
use hoi4d_syntax::Node;
use hoi4d_tool::{Context, INVALID_ARGUMENTS, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;

use super::editor::{Editor, set_entries};
use super::fields::{Fields, Place, focus_list};
use super::layout::write_place;
use crate::FOCUS_EXISTS;
use crate::tree::{Tree, sum};

const PREREQUISITE: &str = "prerequisite";
const EXCLUSION: &str = "mutually_exclusive";

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "lowercase")]
pub(super) enum Operation {
    Add(Fields),
    Update(Fields),
    Move {
        id: String,
        #[serde(flatten)]
        place: Place,
        /// Leaves the focuses that are placed relative to it where they are.
        alone: Option<bool>,
    },
    Remove {
        id: String,
    },
    Link {
        from: String,
        to: String,
        kind: Option<LinkKind>,
    },
    Unlink {
        from: String,
        to: String,
    },
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum LinkKind {
    /// `to` needs `from` as well. This is the default.
    Prerequisite,
    /// `from` will do in place of the last prerequisite of `to`.
    Alternative,
    Exclusive,
}

impl Operation {
    pub(super) fn fields(&self) -> Option<&Fields> {
        match self {
            Operation::Add(fields) | Operation::Update(fields) => Some(fields),
            _ => None,
        }
    }

    /// A focus that it expects to exist, which tells the tree.
    pub(super) fn known_focus(&self) -> Option<&str> {
        match self {
            Operation::Add(fields) => fields.parents().next().map(String::as_str),
            Operation::Update(Fields { id, .. })
            | Operation::Move { id, .. }
            | Operation::Remove { id }
            | Operation::Link { to: id, .. }
            | Operation::Unlink { to: id, .. } => Some(id),
        }
    }
}

impl Editor {
    pub(super) fn operate(
        &mut self,
        context: &Context<'_>,
        operations: &[Operation],
    ) -> Result<(), ToolError> {
        // Additions in a row are made together, so that they can name each other.
        for run in
            operations.chunk_by(|a, b| matches!((a, b), (Operation::Add(_), Operation::Add(_))))
        {
            context.check_cancelled()?;
            let snapshot = self.draft.settle()?;
            let tree = self.tree(&snapshot)?;
            match &run[0] {
                Operation::Add(_) => {
                    let added: Vec<_> = run.iter().filter_map(Operation::fields).collect();
                    self.write(&added, &[])?;
                }
                Operation::Update(fields) => self.write(&[], &[fields])?,
                Operation::Move { id, place, alone } => {
                    self.move_focus(&tree, tree.find(id)?, place, *alone == Some(true))?
                }
                Operation::Remove { id } => self.remove(&tree, tree.find(id)?)?,
                Operation::Link { from, to, kind } => {
                    self.link(
                        &tree,
                        tree.find(from)?,
                        tree.find(to)?,
                        kind.unwrap_or(LinkKind::Prerequisite),
                    )?;
                }
                Operation::Unlink { from, to } => self.unlink(&tree, from, to)?,
            }
        }
        Ok(())
    }

    /// Writes new focuses and changes to old ones, then their other halves and places.
    pub(super) fn write(
        &mut self,
        added: &[&Fields],
        updated: &[&Fields],
    ) -> Result<(), ToolError> {
        let snapshot = self.draft.settle()?;
        let old = self.tree(&snapshot)?;
        for fields in updated {
            let entries = fields.entries()?;
            self.change(&old.focuses[old.find(&fields.id)?], |edit, block| {
                let each = entries.iter().flat_map(|entries| &entries.0);
                each.for_each(|(key, entries)| set_entries(edit, block, key, entries));
            })?;
        }
        self.add(&snapshot, &old, added)?;
        let snapshot = self.draft.settle()?;
        let tree = self.tree(&snapshot)?;
        // By focus, the others whose exclusions it must return.
        let mut returned: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for fields in added.iter().chain(updated) {
            let focus = tree.find(&fields.id)?;
            let named = fields
                .parents()
                .chain(fields.mutually_exclusive.iter().flatten())
                .chain(&fields.place.relative_to);
            for id in named.filter(|id| !tree.is_partial && !snapshot.is_defined(Kind::FOCUS, id)) {
                tree.find(id)?;
            }
            self.note_texts(&snapshot, tree.focuses[focus].title_key(), fields);
            for &other in
                tree.exclusions[focus].iter().filter(|_| fields.mutually_exclusive.is_some())
            {
                returned.entry(other).or_default().push(focus);
            }
        }
        for (focus, others) in returned {
            self.exclude(&tree, focus, others)?;
        }
        self.drop_lost_exclusions(&old, updated)?;
        if tree.is_palette() { Ok(()) } else { self.place(added, updated) }
    }

    /// An exclusion that an update has dropped goes from the other side too.
    fn drop_lost_exclusions(
        &mut self,
        old: &Tree<'_>,
        updated: &[&Fields],
    ) -> Result<(), ToolError> {
        let snapshot = self.draft.settle()?;
        let tree = self.tree(&snapshot)?;
        let mut lost: BTreeMap<usize, Vec<&str>> = BTreeMap::new();
        for fields in updated.iter().filter(|it| it.mutually_exclusive.is_some()) {
            let kept = &tree.exclusions[tree.find(&fields.id)?];
            let before = old.ids(old.exclusions[old.find(&fields.id)?].iter().copied());
            let others = before.into_iter().filter_map(|id| tree.number(id));
            for other in others.filter(|other| !kept.contains(other)) {
                lost.entry(other).or_default().push(&fields.id);
            }
        }
        for (focus, ids) in lost {
            self.drop_links(&tree, focus, &[EXCLUSION], &ids)?;
        }
        Ok(())
    }

    fn add(
        &mut self,
        snapshot: &Snapshot,
        tree: &Tree<'_>,
        added: &[&Fields],
    ) -> Result<(), ToolError> {
        let (mut blocks, mut earlier) = (Vec::new(), HashSet::new());
        for fields in anchors_first(added) {
            let (id, [head, tail]) = (&fields.id, fields.entries()?);
            let kind = if tree.is_palette() { Kind::CONTINUOUS_FOCUS } else { Kind::FOCUS };
            let rival = snapshot.definition(kind, id);
            if rival.is_some() || earlier.contains(id) {
                let place = rival.map_or("in this call".into(), |it| {
                    format!("at {}:{}", it.file.path(), it.line())
                });
                return Err(ToolError::new(
                    FOCUS_EXISTS,
                    format!("`{id}` is already defined {place}"),
                ));
            }
            // By its prerequisite, so that it follows that one's offsets and later moves.
            let precedes = |id: &&String| earlier.contains(*id) || tree.number(id).is_some();
            let parent =
                fields.parents().find(precedes).filter(|_| !fields.place.has_coordinates());
            let anchor = fields.place.relative_to.as_ref().or(parent);
            let mut place = anchor.map_or(String::new(), |id| {
                format!("relative_position_id = {}\n", script_value(id))
            });
            place += &format!(
                "x = {}\ny = {}\n",
                fields.place.x.unwrap_or(0),
                fields.place.y.unwrap_or(0)
            );
            place += if tail.has("cost") { "" } else { "cost = 10\n" };
            let key = if tree.is_stand_in() { "shared_focus" } else { "focus" };
            let place = if tree.is_palette() { "" } else { &place };
            blocks.push(format!(
                "{key} = {{\nid = {id}\n{}{place}{}}}",
                head.lines(),
                tail.lines()
            ));
            earlier.insert(id);
            self.touched.push(id.as_str().into());
        }
        if blocks.is_empty() {
            return Ok(());
        }
        self.change_tree(tree, |edit, block| edit.append(block, &blocks.join("\n\n")))
    }

    fn note_texts(&mut self, snapshot: &Snapshot, key: &str, fields: &Fields) {
        let label = fields.label.as_ref().filter(|_| !snapshot.is_defined(Kind::LOCALISATION, key));
        self.texts.extend(fields.title.as_ref().or(label).map(|title| (key.into(), title.clone())));
        self.texts.extend(fields.description.clone().map(|text| (format!("{key}_desc"), text)));
    }

    fn link(
        &mut self,
        tree: &Tree<'_>,
        from: usize,
        to: usize,
        kind: LinkKind,
    ) -> Result<(), ToolError> {
        if from == to {
            return Err(ToolError::new(INVALID_ARGUMENTS, "`from` and `to` are the same focus"));
        }
        if kind == LinkKind::Exclusive {
            self.exclude(tree, from, [to])?;
            return self.exclude(tree, to, [from]);
        }
        let joins = kind == LinkKind::Alternative;
        let mut groups = tree.groups[to].iter().zip(&tree.focuses[to].prerequisites);
        if groups.any(|(group, written)| group.contains(&from) && (joins || written.len() == 1)) {
            return Ok(());
        }
        self.change(&tree.focuses[to], |edit, block| {
            add_links(edit, block, PREREQUISITE, &tree.ids([from]), joins)
        })
    }

    /// Adds those of `others` that the focus does not exclude yet.
    fn exclude(
        &mut self,
        tree: &Tree<'_>,
        focus: usize,
        others: impl IntoIterator<Item = usize>,
    ) -> Result<(), ToolError> {
        let new =
            tree.ids(others.into_iter().filter(|other| !tree.exclusions[focus].contains(other)));
        if new.is_empty() {
            return Ok(());
        }
        self.change(&tree.focuses[focus], |edit, block| {
            add_links(edit, block, EXCLUSION, &new, true)
        })
    }

    /// `from` need not be in the tree, so that a broken link can be removed.
    fn unlink(&mut self, tree: &Tree<'_>, from: &str, to: &str) -> Result<(), ToolError> {
        let mut is_linked =
            self.drop_links(tree, tree.find(to)?, &[PREREQUISITE, EXCLUSION], &[from])?;
        if let Some(from) = tree.number(from).filter(|_| from != to) {
            is_linked |= self.drop_links(tree, from, &[PREREQUISITE, EXCLUSION], &[to])?;
        }
        if !is_linked {
            tree.find(from)?;
            return Err(ToolError::new(
                INVALID_ARGUMENTS,
                format!("`{from}` and `{to}` are not linked"),
            ));
        }
        Ok(())
    }

    /// Gives whether the focus had any.
    fn drop_links(
        &mut self,
        tree: &Tree<'_>,
        focus: usize,
        keys: &[&str],
        ids: &[&str],
    ) -> Result<bool, ToolError> {
        let member = &tree.focuses[focus];
        let parents =
            member.prerequisites.iter().flatten().filter(|_| keys.contains(&PREREQUISITE));
        let has_any = parents.chain(&member.exclusions).any(|link| ids.contains(&&*link.id));
        if has_any {
            self.change(member, |edit, block| {
                keys.iter().for_each(|key| remove_links(edit, block, key, ids, &[]))
            })?;
        }
        Ok(has_any)
    }

    /// A dependant that needed it alone takes over its prerequisites, and no focus moves.
    fn remove(&mut self, tree: &Tree<'_>, focus: usize) -> Result<(), ToolError> {
        let gone = &tree.focuses[focus];
        let script = gone.file.script()?;
        let entries = |key| script.node_at(gone.span).into_iter().flat_map(move |it| it.all(key));
        let texts = |key| entries(key).map(|entry| entry.text().into_owned());
        // A block that names no focus is no group.
        let blocks: Vec<_> =
            entries(PREREQUISITE).filter(|it| it.text_of("focus").is_some()).collect();
        for (other, member) in tree.focuses.iter().enumerate().filter(|&(other, _)| other != focus)
        {
            let is_anchored = tree.anchors[other] == Some(focus);
            if !is_anchored
                && !tree.children[focus].contains(&other)
                && !tree.exclusions[other].contains(&focus)
            {
                continue;
            }
            let groups = blocks.iter().zip(&tree.groups[focus]);
            let new = groups.filter(|(_, it)| it.is_empty() || !tree.groups[other].contains(it));
            let inherited: Vec<_> = new.map(|(block, _)| block.text().into_owned()).collect();
            self.change(member, |edit, block| {
                remove_links(edit, block, PREREQUISITE, &[&gone.id], &inherited);
                remove_links(edit, block, EXCLUSION, &[&gone.id], &[]);
                if is_anchored {
                    let anchor = Vec::from_iter(texts("relative_position_id").last());
                    set_entries(edit, block, "relative_position_id", &anchor);
                    write_place(edit, block, member.cell, sum(member.cell, gone.cell));
                    texts("offset").for_each(|offset| edit.append(block, &offset));
                }
            })?;
        }
        self.change(gone, |edit, block| edit.remove(block.span()))
    }
}

/// In the order given, except that the game needs an anchor before what is placed by it.
fn anchors_first<'a>(added: &[&'a Fields]) -> Vec<&'a Fields> {
    let places: HashMap<_, _> = added.iter().enumerate().map(|(at, it)| (&it.id, at)).collect();
    let anchor = |&at: &usize| places.get(added[at].place.relative_to.as_ref()?).copied();
    let (mut is_listed, mut listed) = (vec![false; added.len()], Vec::new());
    for start in 0..added.len() {
        let chain = std::iter::successors(Some(start), anchor);
        let new: Vec<_> =
            chain.take_while(|&at| !std::mem::replace(&mut is_listed[at], true)).collect();
        listed.extend(new.into_iter().rev().map(|at| added[at]));
    }
    listed
}

/// Into the last block with this key if `joins`, and otherwise in a block of their own.
fn add_links(edit: &mut FileEdit, block: Node<'_>, key: &str, ids: &[&str], joins: bool) {
    let last = block.all(key).last();
    match last.filter(|last| joins && last.is_block()) {
        Some(last) => {
            ids.iter().for_each(|id| edit.append(last, &format!("focus = {}", script_value(id))))
        }
        None => {
            match last.or(block.all(PREREQUISITE).last()).or(block.get("icon")).or(block.get("id"))
            {
                Some(above) => edit.insert_after(above, &focus_list(key, ids)),
                None => edit.append(block, &focus_list(key, ids)),
            }
        }
    }
}

/// A block that names nothing else gives way to `instead`.
fn remove_links(edit: &mut FileEdit, block: Node<'_>, key: &str, ids: &[&str], instead: &[String]) {
    let names_it =
        |link: &Node<'_>| link.resolved().is_some_and(|name| ids.contains(&&*name.text()));
    for list in block.all(key).filter(|list| list.children().any(|link| names_it(&link))) {
        if !list.children().all(|link| names_it(&link)) {
            list.children().filter(names_it).for_each(|link| edit.remove(link.span()));
        } else if instead.is_empty() {
            edit.remove(list.span());
        } else {
            edit.replace_entry(list, &instead.join("\n"));
        }
    }
}

//! The draft of a map rewrite, and the small edits that operations are made of.
//!
//! Every edit is made against `map`, and `settle` brings that up to date. A map file of a lower
//! layer is copied into the mod when it changes, since that is how the game's map is modded.

use std::collections::BTreeSet;
use std::sync::Arc;

use hashbrown::HashMap;
use hoi4d_edit::{Draft, FileEdit};
use hoi4d_index::SourceFile;
use hoi4d_rules::Language;
use hoi4d_syntax::{Node, Span, table_rows};
use hoi4d_tool::{Code, Diagnostic, Severity, ToolError};

use super::pieces::{Piece, apply};
use super::{MAP_INCOMPLETE, MAP_OPERATION_INVALID, MAP_REFERENCE_NEEDS_REVIEW};
use crate::bitmap::Bounds;
use crate::draw::{Layer, Overlay};
use crate::ground::Ground;
use crate::map::{Entity, Map};
use crate::tables::{Record, Table, parsed};
use crate::{Id, MAP_ENTITY_ID_NOT_FOUND};

pub(super) type Done<T = ()> = Result<T, ToolError>;

pub(super) struct Editor {
    pub(super) draft: Draft,
    /// Before the first operation.
    pub(super) original: Map,
    pub(super) map: Map,
    pub(super) language: Language,
    pub(super) trail: Trail,
}

/// What the operations have done, for the reply.
#[derive(Default)]
pub(super) struct Trail {
    pub(super) changed: BTreeSet<(Entity, Id)>,
    pub(super) created: Vec<(Entity, Id)>,
    pub(super) renumbered: Vec<(Entity, Id, Id)>,
    pub(super) references: usize,
    pub(super) notes: Vec<Diagnostic>,
    /// From an entity's name, such as `state 12`, to that of the one whose faults it may have.
    pub(super) origins: HashMap<String, String>,
    pub(super) area: Option<Bounds>,
    pub(super) layer: Layer,
    pub(super) overlays: Vec<Overlay>,
}

/// What becomes of a row of a table.
pub(super) enum RowEdit {
    /// New text for the cells with these indices.
    Cells(Vec<(usize, String)>),
    /// None removes it.
    Rows(Vec<String>),
    /// Exactly these bytes.
    Text(Vec<u8>),
}

pub(super) const REMOVE: Option<RowEdit> = Some(RowEdit::Rows(Vec::new()));

pub(super) fn invalid(message: impl Into<String>) -> ToolError {
    ToolError::new(MAP_OPERATION_INVALID, message)
}

pub(super) fn ensure(holds: bool, message: impl FnOnce() -> String) -> Done {
    if holds { Ok(()) } else { Err(invalid(message())) }
}

pub(super) fn require_rows(count: usize, what: impl FnOnce() -> String) -> Done {
    match count {
        0 => Err(ToolError::new(MAP_ENTITY_ID_NOT_FOUND, format!("there is no {}", what()))),
        _ => Ok(()),
    }
}

pub(super) fn listed(ids: &[Id]) -> String {
    ids.iter().map(Id::to_string).collect::<Vec<_>>().join(" ")
}

impl Trail {
    pub(super) fn origin(&self, entity: Entity, id: Id) -> String {
        self.origins.get(&entity.named(id)).cloned().unwrap_or(entity.named(id))
    }

    pub(super) fn note(&mut self, code: Code, severity: Severity, message: String) {
        let note = Diagnostic::new(code.name, severity, message);
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub(super) fn review(&mut self, file: SourceFile<'_>, line: u32, message: String) {
        let note = Diagnostic::new(MAP_REFERENCE_NEEDS_REVIEW.name, Severity::Info, message);
        self.notes.push(Diagnostic {
            path: Some(file.path().to_string()),
            line: Some(line),
            ..note
        });
    }

    pub(super) fn show(&mut self, bounds: Option<Bounds>) {
        self.area = self.area.into_iter().chain(bounds).reduce(Bounds::union);
    }
}

impl Editor {
    pub(super) fn new(map: Map, language: Language) -> Editor {
        let draft = Draft::new(&map.snapshot).copying(true);
        Editor { draft, original: map.clone(), map, language, trail: Trail::default() }
    }

    pub(super) fn settle(&mut self) -> Done<Map> {
        self.map = self.map.edited(&self.draft.settle()?)?;
        Ok(self.map.clone())
    }

    /// Records entities as changed, and takes them into the picture.
    pub(super) fn touch(&mut self, entity: Entity, ids: &[Id]) -> Done {
        let ground = Ground::of(&self.map)?.ok();
        for &id in ids {
            let provinces = self.map.members(entity, id)?;
            self.trail.show(ground.as_ref().and_then(|ground| ground.bounds(&provinces)));
            self.trail.changed.insert((entity, id));
        }
        Ok(())
    }

    /// Whether a lower layer's file would be loaded if the mod lacked this one.
    pub(super) fn stands_in(&self, file: SourceFile<'_>) -> bool {
        let without = self.map.snapshot.with([(file.path().clone(), None)]);
        without.files_at(file.path().as_str()).any(|lower| !lower.is_hidden())
    }

    /// Edits the block of a state or region.
    pub(super) fn edit_area<T>(
        &mut self,
        entity: Entity,
        id: Id,
        change: impl FnOnce(&mut FileEdit, Node<'_>) -> T,
    ) -> Done<T> {
        let span = self.map.area(entity, id)?.span;
        let file = self.map.file_of(entity, id).ok_or_else(|| self.map.not_found(entity, id))?;
        let script = file.script()?;
        let node = script.node_at(span).ok_or_else(|| self.map.not_found(entity, id))?;
        self.trail.changed.insert((entity, id));
        Ok(change(self.draft.edit(file)?, node))
    }

    /// Reads the block of a state.
    pub(super) fn read_state<T>(&self, id: Id, read: impl FnOnce(Node<'_>) -> T) -> Done<T> {
        let (span, absent) =
            (self.map.area(Entity::State, id)?.span, || self.map.not_found(Entity::State, id));
        let script = self.map.file_of(Entity::State, id).ok_or_else(absent)?.script()?;
        Ok(read(script.node_at(span).ok_or_else(absent)?))
    }

    pub(super) fn patch_state(&mut self, id: Id, pieces: Vec<Piece>) -> Done {
        if pieces.is_empty() {
            return Ok(());
        }
        self.edit_area(Entity::State, id, |edit, node| apply(edit, &[node], pieces))
    }

    /// Takes provinces out of the states, or regions, that list them, adds them to `to`, and settles.
    pub(super) fn relist(&mut self, entity: Entity, provinces: &[Id], to: Option<Id>) -> Done {
        let (map, moved) = (self.map.clone(), BTreeSet::from_iter(provinces.iter().copied()));
        let areas = map.areas(entity);
        for area in areas.all().filter(|area| {
            Some(area.id) != to && area.provinces.iter().any(|id| moved.contains(id))
        }) {
            self.edit_area(entity, area.id, |edit, node| {
                let is_moved = |item: &Node<'_>| {
                    item.scalar().and_then(parsed).is_some_and(|id| moved.contains(&id))
                };
                node.all("provinces")
                    .flat_map(Node::children)
                    .filter(is_moved)
                    .for_each(|item| edit.remove(item.span()));
            })?;
        }
        if let Some(to) = to {
            let held = &map.area(entity, to)?.provinces;
            let new =
                listed(&moved.into_iter().filter(|id| !held.contains(id)).collect::<Vec<_>>());
            if !new.is_empty() {
                self.edit_area(entity, to, |edit, node| {
                    match node.all("provinces").last().map(|list| list.children().last()) {
                        Some(Some(last)) => edit.replace(
                            Span { start: last.span().end, ..last.span() },
                            format!(" {new}"),
                        ),
                        _ => apply(
                            edit,
                            &[node],
                            vec![Piece::block("provinces", vec![Piece::Add(new)])],
                        ),
                    }
                })?;
            }
        }
        self.settle().map(drop)
    }

    /// A table to change. Rows that cannot be read stay as they are, and that is reported.
    pub(super) fn table<T: Record>(&mut self) -> Done<Arc<Table<T>>> {
        let (table, path) = (self.settle()?.table::<T>()?, self.map.path(T::FILE));
        if let Some(problem) = table.problem {
            return Err(invalid(format!("`{path}` {problem}")).next("Mend the file first."));
        } else if let Some(first) = table.malformed.iter().next() {
            let (count, line) = (table.malformed.len(), first.line);
            let message = format!(
                "{count} rows of `{path}`, from line {line} on, cannot be read and stay as they are"
            );
            self.trail.note(MAP_REFERENCE_NEEDS_REVIEW, Severity::Warning, message);
        }
        Ok(table)
    }

    /// Changes the rows of a table for which `change`, given their index, says so. It settles, and
    /// gives their count.
    pub(super) fn edit_rows<T: Record>(
        &mut self,
        mut change: impl FnMut(usize, &T) -> Option<RowEdit>,
    ) -> Done<usize> {
        let (table, map) = (self.table::<T>()?, self.map.clone());
        let rows = table.rows.iter().enumerate();
        let changes: Vec<_> =
            rows.filter_map(|(index, row)| Some((row.span, change(index, row.value)?))).collect();
        let Some(file) = map.file(T::FILE).filter(|_| !changes.is_empty()) else { return Ok(0) };
        let source = self.draft.read(file)?;
        let (mut edit, count) = (FileEdit::new(source.clone()), changes.len());
        for (span, change) in changes {
            match change {
                RowEdit::Rows(rows) if rows.is_empty() => edit.remove(span),
                RowEdit::Rows(rows) => edit.replace(span, rows.join(edit.newline())),
                RowEdit::Text(text) => edit.replace(span, text),
                RowEdit::Cells(new) => edit
                    .replace(span, with_cells(source.get(span.range()).unwrap_or_default(), &new)),
            }
        }
        let mut content = edit
            .finish()
            .ok_or_else(|| invalid(format!("`{}` changed while it was read", T::FILE)))?;
        // The game reads a blank last line of `buildings.txt` as a bad row, so none is added.
        if !source.ends_with(b"\n") {
            content.truncate(content.trim_ascii_end().len());
        }
        self.draft.overwrite(file, content)?;
        self.settle_table(&table, &source).map(|()| count)
    }

    /// Settles an edit to a table that was read from `source`, and reads only the changed rows.
    fn settle_table<T: Record>(&mut self, table: &Table<T>, source: &[u8]) -> Done {
        let (snapshot, path) = (self.draft.settle()?, self.map.path(T::FILE));
        snapshot.file(&path).map(|file| table.edited(source, file)).transpose()?;
        self.settle().map(drop)
    }

    /// Adds rows at the end of a table, or above its terminator, and settles.
    pub(super) fn add_rows<T: Record>(&mut self, rows: &[String]) -> Done {
        let mut map = self.settle()?;
        if rows.is_empty() {
            return Ok(());
        }
        if map.file(T::FILE).is_none() {
            if !hoi4d_check::has_every_layer(&map.snapshot) && !map.snapshot.is_replaced("map") {
                let message = format!(
                    "the mod has no `{}`, and a new one would hide all of the game's",
                    map.path(T::FILE)
                );
                return Err(ToolError::new(MAP_INCOMPLETE, message));
            }
            self.draft.write(&map.path(T::FILE), T::EMPTY)?;
            map = self.settle()?;
        }
        let Some(file) = map.file(T::FILE) else { return Ok(()) };
        let (table, edit) = (self.table::<T>()?, self.draft.edit(file)?);
        let lines = rows.join(edit.newline());
        match table.terminator.as_ref().map(|row| row.span.start) {
            Some(start) => edit.replace(Span { start, end: start }, lines + edit.newline()),
            None => edit.append_lines(&lines),
        }
        let source = edit.source().clone();
        self.settle_table(&table, &source)
    }
}

/// A row with new text for some of its cells.
pub(super) fn with_cells(row: &[u8], new: &[(usize, String)]) -> Vec<u8> {
    let (mut out, mut done) = (Vec::new(), 0);
    for (index, cell) in table_rows(row).flat_map(|row| row.cells()).enumerate() {
        if let Some((_, text)) = new.iter().find(|it| it.0 == index) {
            out.extend([&row[done..cell.span.start as usize], text.as_bytes()].concat());
            done = cell.span.end as usize;
        }
    }
    [&out, &row[done..]].concat()
}

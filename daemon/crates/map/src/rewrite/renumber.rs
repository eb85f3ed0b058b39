//! Gives entities other ids, in their definitions, the tables, scripts and names together.

use std::collections::{BTreeMap, BTreeSet};

use hoi4d_syntax::Node;
use hoi4d_tool::Severity;
use schemars::JsonSchema;
use serde::Deserialize;

use super::MAP_STATE_IDS_COMPACTED;
use super::editor::{Done, Editor, REMOVE, RowEdit, ensure, with_cells};
use super::network::railway_rows;
use super::references::{ReadOnly, Remap};
use crate::Id;
use crate::map::Entity;
use crate::tables::{
    Adjacency, Building, Province, Railway, Record, SupplyNode, Surface, Unit, Weather, parsed,
};

/// Before version 1.15, these give each state a province, as in `1 = { 3838 }`.
const SITES: [&str; 2] = ["airports.txt", "rocketsites.txt"];

pub(super) type Mapping = BTreeMap<Id, Id>;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Collision {
    Swap,
    Reject,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Renumber {
    entity: Entity,
    from_id: Id,
    #[schemars(range(min = 1))]
    to_id: Id,
    collision: Option<Collision>,
    rename_localisation: Option<bool>,
    remap_references: Option<ReadOnly>,
    read_only_sources: Option<ReadOnly>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct RemapScripts {
    entity: Entity,
    #[schemars(length(min = 1, max = 1000))]
    mapping: Vec<Succession>,
    read_only_sources: Option<ReadOnly>,
    #[serde(default)]
    path_prefixes: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Succession {
    #[schemars(range(min = 1))]
    from: Id,
    /// None removes the references.
    #[serde(default)]
    #[schemars(length(max = 16))]
    to: Vec<Id>,
}

impl Editor {
    pub(super) fn renumber_entity(&mut self, asked: Renumber) -> Done {
        let Renumber { entity, from_id: from, to_id: to, .. } = asked;
        self.touch(entity, &[from])?;
        let mut mapping = Mapping::from([(from, to)]);
        if from == to {
            return Ok(());
        } else if self.map.has(entity, to) {
            ensure(asked.collision != Some(Collision::Reject), || {
                format!("{} exists", entity.named(to))
            })?;
            mapping.insert(to, from);
        }
        let read_only = asked.remap_references.or(asked.read_only_sources).unwrap_or_default();
        self.renumber(entity, &mapping, read_only, asked.rename_localisation != Some(false))
    }

    pub(super) fn remap_scripts(&mut self, asked: RemapScripts) -> Done {
        let (entity, mut mapping) = (asked.entity, BTreeMap::new());
        for Succession { from, to } in asked.mapping {
            let may_be_absent = entity != Entity::Province && !self.map.areas(entity).is_complete;
            to.iter()
                .filter(|_| !may_be_absent)
                .try_for_each(|&id| self.map.members(entity, id).map(drop))?;
            ensure(mapping.insert(from, to).is_none(), || {
                format!("{} is mapped twice", entity.named(from))
            })?;
        }
        let read_only = asked.read_only_sources.unwrap_or_default();
        self.remap(&Remap {
            prefixes: &asked.path_prefixes,
            ..Remap::scripts(entity, &mapping, read_only)
        })?;
        // The tables change only where they name something that is not there.
        let dangling = mapping
            .iter()
            .filter(|&(&from, _)| asked.path_prefixes.is_empty() && !self.map.has(entity, from));
        self.remap_tables(
            entity,
            &dangling.filter_map(|(&from, to)| Some((from, *to.first()?))).collect(),
        )
    }

    /// Moves the highest ids into the holes that merged ones leave. Provinces lose their rows here,
    /// so that the large table changes only once.
    pub(super) fn compact(&mut self, entity: Entity, holes: &[Id], read_only: ReadOnly) -> Done {
        self.trail.changed.retain(|it| it.0 != entity || !holes.contains(&it.1));
        self.trail.created.retain(|it| it.0 != entity || !holes.contains(&it.1));
        let highest = self.settle()?.ids(entity).into_iter().rev().filter(|id| !holes.contains(id));
        let mapping: Mapping =
            highest.zip(holes.iter().copied()).filter(|(from, hole)| from > hole).collect();
        for (&from, to) in &mapping {
            self.trail.note(
                MAP_STATE_IDS_COMPACTED,
                Severity::Info,
                format!("{} is now {to}, so that ids have no gap", entity.named(from)),
            );
        }
        if entity == Entity::Province {
            let unfilled = &holes[mapping.len()..];
            self.edit_rows(|_, it: &Province| REMOVE.filter(|_| unfilled.contains(&it.id)))?;
        }
        if mapping.is_empty() { Ok(()) } else { self.renumber(entity, &mapping, read_only, true) }
    }

    fn renumber(
        &mut self,
        entity: Entity,
        mapping: &Mapping,
        read_only: ReadOnly,
        renames: bool,
    ) -> Done {
        self.remap(&Remap::whole(
            entity,
            &mapping.iter().map(|(&from, &to)| (from, vec![to])).collect(),
            read_only,
        ))?;
        self.remap_tables(entity, mapping)?;
        if entity == Entity::Province {
            self.renumber_rows(mapping)?;
        } else {
            for (&from, to) in mapping {
                self.edit_area(entity, from, |edit, node| edit.set(node, "id", &to.to_string()))?;
            }
            self.settle()?;
            mapping.iter().try_for_each(|(&from, &to)| self.rename_file(entity, from, to))?;
        }
        if renames {
            self.swap_names(entity, mapping)?;
        }
        let trail = &mut self.trail;
        let origins: Vec<_> = mapping
            .iter()
            .map(|(&from, &to)| (entity.named(to), trail.origin(entity, from)))
            .collect();
        trail.origins.extend(origins);
        let moved = |&(own, id): &(Entity, Id)| {
            (own, mapping.get(&id).copied().filter(|_| own == entity).unwrap_or(id))
        };
        trail.changed = trail
            .changed
            .iter()
            .map(moved)
            .chain(mapping.values().map(|&to| (entity, to)))
            .collect();
        trail.created = trail.created.iter().map(moved).collect();
        trail.renumbered.extend(mapping.iter().map(|(&from, &to)| (entity, from, to)));
        Ok(())
    }

    /// The game goes by a row's place, so the rows of `definition.csv` stay in the order of their ids.
    /// A row goes if its id is taken and it gets no other.
    fn renumber_rows(&mut self, mapping: &Mapping) -> Done {
        let map = self.settle()?;
        let Some(file) = map.file(Province::FILE) else { return Ok(()) };
        let (source, rows) =
            (self.draft.read(file)?, Vec::from_iter(map.provinces.table.rows.iter()));
        let taken: BTreeSet<_> = mapping.values().collect();
        let new_id = |id| mapping.get(&id).copied().or((!taken.contains(&id)).then_some(id));
        let mut order: Vec<_> =
            rows.iter().filter_map(|row| Some((new_id(row.value.id)?, row))).collect();
        order.sort_by_key(|&(id, _)| id);
        let change = |place: usize, _: &Province| {
            let Some(&(id, row)) = order.get(place) else { return REMOVE };
            let text = || with_cells(&source[row.span.range()], &[(0, id.to_string())]);
            (rows[place].span != row.span || row.value.id != id).then(|| RowEdit::Text(text()))
        };
        self.edit_rows(change).map(drop)
    }

    /// A file named after the old id takes the new one, unless it stands in for a lower layer's.
    fn rename_file(&mut self, entity: Entity, from: Id, to: Id) -> Done {
        let map = self.settle()?;
        let Some(file) = map.file_of(entity, to).filter(|file| file.is_in_mod()) else {
            return Ok(());
        };
        let (path, snapshot) = (file.path(), &map.snapshot);
        let rest = path
            .name()
            .strip_prefix(&from.to_string())
            .filter(|rest| !rest.starts_with(|it: char| it.is_ascii_digit()));
        let Some(new) = rest.map(|rest| format!("{}/{to}{rest}", path.folder())) else {
            return Ok(());
        };
        let knows_lower = snapshot.is_replaced(path.folder()) || map.areas(entity).is_complete;
        if knows_lower && !self.stands_in(file) && snapshot.file(&new).is_none() {
            self.draft.move_file(file, &new)?;
        }
        self.settle().map(drop)
    }

    /// Changes ids in the tables, and drops the rows that then say nothing or repeat another.
    pub(super) fn remap_tables(&mut self, entity: Entity, mapping: &Mapping) -> Done {
        let cells = |ids: &[(usize, Id)]| {
            let new: Vec<_> = ids
                .iter()
                .filter_map(|(cell, id)| Some((*cell, mapping.get(id)?.to_string())))
                .collect();
            (!new.is_empty()).then_some(RowEdit::Cells(new))
        };
        let new = |id: Id| mapping.get(&id).copied().unwrap_or(id);
        match entity {
            _ if mapping.is_empty() => return Ok(()),
            Entity::State => self.edit_rows(|_, it: &Building| cells(&[(0, it.at.owner)]))?,
            Entity::StrategicRegion => {
                self.edit_rows(|_, it: &Weather| cells(&[(0, it.0.owner)]))?
            }
            Entity::Province => {
                self.edit_rows(|_, it: &Building| cells(&[(6, it.link)]))?;
                self.edit_rows(|_, it: &Unit| cells(&[(0, it.0.owner)]))?;
                let nodes = self.map.table::<SupplyNode>()?;
                let mut taken: Vec<_> = nodes
                    .values()
                    .map(|it| it.province)
                    .filter(|id| !mapping.contains_key(id))
                    .collect();
                self.edit_rows(|_, it: &SupplyNode| {
                    let change = cells(&[(1, it.province)])?;
                    let is_repeat = taken.contains(&new(it.province));
                    taken.push(new(it.province));
                    if is_repeat { REMOVE } else { Some(change) }
                })?;
                let (adjacencies, pair) =
                    (self.map.table::<Adjacency>()?, |a: Id, b: Id| (a.min(b), a.max(b)));
                let staying = adjacencies
                    .values()
                    .filter(|it| !mapping.contains_key(&it.from) && !mapping.contains_key(&it.to));
                let taken: Vec<_> = staying.map(|it| pair(it.from, it.to)).collect();
                self.edit_rows(|_, it: &Adjacency| {
                    let (change, ends) = (
                        cells(&[(0, it.from), (1, it.to), (3, it.through.unwrap_or(0))])?,
                        pair(new(it.from), new(it.to)),
                    );
                    let is_moved = mapping.contains_key(&it.from) || mapping.contains_key(&it.to);
                    if ends.0 == ends.1 || is_moved && taken.contains(&ends) {
                        REMOVE
                    } else {
                        Some(change)
                    }
                })?;
                self.edit_rows(|_, it: &Railway| {
                    let mut path: Vec<_> = it.provinces.iter().map(|&id| new(id)).collect();
                    (path != it.provinces).then(|| {
                        path.dedup();
                        railway_rows(it.level, [&path[..]])
                    })
                })?
            }
        };
        let map = self.map.clone();
        for file in SITES.iter().filter_map(|name| map.file(name)) {
            let script = file.script()?;
            let entries = script.root().children();
            let tokens: Vec<_> = match entity {
                Entity::State => entries.filter_map(Node::key).collect(),
                Entity::Province => entries.flat_map(Node::items).collect(),
                Entity::StrategicRegion => Vec::new(),
            };
            for (span, to) in tokens
                .into_iter()
                .filter_map(|token| Some((token.span, mapping.get(&parsed(token)?)?)))
            {
                self.draft.edit(file)?.replace(span, to.to_string());
            }
        }
        self.settle().map(drop)
    }

    /// Gives each of these states a site of its own in the old files of sites, or none if it is gone.
    pub(super) fn mend_sites(&mut self, states: &[Id]) -> Done {
        let map = self.settle()?;
        for file in SITES.iter().filter_map(|name| map.file(name)) {
            let script = file.script()?;
            for &id in states.iter().filter(|_| script.root().children().next().is_some()) {
                let held = map.states.get(id).map(|state| &state.provinces[..]).unwrap_or_default();
                let first = held.iter().find(|&&id| map.provinces.is(id, Surface::Land));
                match (script.root().get(&id.to_string()), first) {
                    (Some(entry), Some(_))
                        if entry.items().filter_map(parsed).all(|id| held.contains(&id)) => {}
                    (Some(entry), Some(first)) => {
                        self.draft.edit(file)?.replace(entry.value_span(), format!("{{{first} }}"))
                    }
                    (Some(entry), None) => self.draft.edit(file)?.remove(entry.span()),
                    (None, Some(first)) => {
                        self.draft.edit(file)?.append_lines(&format!("{id}={{{first} }}"))
                    }
                    (None, None) => {}
                }
            }
        }
        self.settle().map(drop)
    }
}

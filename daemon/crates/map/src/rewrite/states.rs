//! Splits and merges states, and moves provinces between them with all that hangs on them.

use std::collections::BTreeMap;

use hoi4d_edit::{FileEdit, check_id, script_value};
use hoi4d_rules::Kind;
use hoi4d_syntax::{Bytes, Node, parse};
use hoi4d_tool::{Severity, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;

use super::editor::{Done, Editor, ensure, invalid, listed};
use super::names::Naming;
use super::pieces::{Piece, carried, province_of, written};
use super::policy::{self, Distribution, PROPORTIONAL, Policy, RegionRule};
use super::references::{ReadOnly, Remap};
use super::shares::Share;
use super::{MAP_INCOMPLETE, MAP_STATE_REGION_DISTRIBUTION_CONFLICT};
use crate::ground::Ground;
use crate::map::Entity::{State, StrategicRegion};
use crate::map::{STATES, sorted};
use crate::state::Change;
use crate::tables::Surface;
use crate::{Id, MAP_BITMAP_REQUIRED};

const SUPPLY_AREAS: &str = "map/supplyareas";
/// Entries of a state that a part of it has too.
const INHERITED: [&str; 3] = ["state_category", "impassable", "buildings_max_level_factor"];

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Split {
    #[schemars(length(min = 1))]
    province_ids: Vec<Id>,
    source_state_id: Option<Id>,
    state_id: Option<Id>,
    file_name: Option<String>,
    #[serde(flatten)]
    naming: Naming,
    distribution: Option<Distribution>,
    remap_references: Option<ReadOnly>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Move {
    source_state_id: Option<Id>,
    target_state_id: Id,
    #[schemars(length(min = 1))]
    province_ids: Vec<Id>,
    distribution: Option<Distribution>,
    strategic_region: Option<RegionRule>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Merge {
    #[schemars(length(min = 1, max = 100))]
    source_state_ids: Vec<Id>,
    target_state_id: Id,
    distribution: Option<Distribution>,
    strategic_region: Option<RegionRule>,
    remap_references: Option<ReadOnly>,
}

impl Editor {
    pub(super) fn split_state(&mut self, split: Split) -> Done {
        let (map, provinces) = (self.map.clone(), sorted(split.province_ids));
        let policy = Policy::read(split.distribution, &policy::SPLIT)?;
        let source = self.source_of(split.source_state_id, &provinces)?;
        ensure(provinces.iter().any(|&id| !map.provinces.is(id, Surface::Lake)), || {
            "the new state would have no land".into()
        })?;
        if split.state_id.is_none() {
            self.require_all_states("the next free state id is not known")?;
        }
        let id = split.state_id.unwrap_or_else(|| map.free_id(State));
        ensure(id != 0 && !map.has(State, id), || {
            format!("the state id {id} is not free; the next is {}", map.free_id(State))
        })?;
        self.touch(State, &[source])?;
        let (key, text) = self.name_state(id, source, split.naming)?;

        let mut politics = Vec::new();
        for (field, command) in [
            ("owner", "owner"),
            ("controller", "controller"),
            ("cores", "add_core_of"),
            ("claims", "add_claim_by"),
        ] {
            if policy.method(field) == "exact" {
                let keys = ["value", "values", "destination"];
                let tags = match field {
                    "owner" | "controller" => {
                        Vec::from_iter(policy.detail::<Option<String>>(field, &keys)?)
                    }
                    _ => policy.detail(field, &keys)?,
                };
                tags.iter().try_for_each(|tag| check_id(tag))?;
                politics.extend(tags.iter().map(|tag| Piece::Add(format!("{command} = {tag}"))));
            }
        }
        let is_copied = |node: Node<'_>, _: bool| {
            node.key_is("set_demilitarized_zone")
                || Change::of(node).is_some_and(|it| policy.method(it.field()) == "copy-source")
        };
        let (mut pieces, history) = self.read_state(source, |node| {
            let inherited =
                INHERITED.iter().filter_map(|&key| Some((key, node.all(key).last()?.resolved()?)));
            let inherited = inherited
                .map(|(key, value)| Piece::Add(format!("{key} = {}", script_value(&value.text()))));
            (inherited.collect::<Vec<_>>(), carried(node, &is_copied).0)
        })?;
        pieces.insert(0, Piece::Add(format!("id = {id}\nname = \"{key}\"\nmanpower = 0")));
        pieces.extend([Piece::block("history", politics)].into_iter().chain(history));
        let path =
            self.state_path(id, split.file_name.as_deref(), text.as_deref().unwrap_or("State"))?;
        self.draft.write(&path, laid_out(&written(vec![Piece::block("state", pieces)])))?;
        self.settle()?;
        self.trail.origins.insert(State.named(id), self.trail.origin(State, source));
        self.trail.created.push((State, id));

        self.transfer([source, id], &provinces, true, Some(&policy))?;
        let mapping = BTreeMap::from([(source, vec![source, id])]);
        self.remap(&Remap {
            prefixes: &[SUPPLY_AREAS.into()],
            ..Remap::whole(State, &mapping, ReadOnly::Override)
        })?;
        match split.remap_references {
            Some(read_only) => self.remap(&Remap::scripts(State, &mapping, read_only)),
            None => Ok(()),
        }
    }

    pub(super) fn move_provinces(&mut self, moving: Move) -> Done {
        let (provinces, target) = (sorted(moving.province_ids), moving.target_state_id);
        let policy = Policy::read(moving.distribution, &policy::MOVE)?;
        let source = self.source_of(moving.source_state_id, &provinces)?;
        ensure(source != target, || format!("the provinces are already in state {target}"))?;
        self.touch(State, &[source, target])?;
        self.join_region(&provinces, target, policy.moves_region(moving.strategic_region))?;
        self.transfer(
            [source, target],
            &provinces,
            policy.method("stateValues") == PROPORTIONAL,
            None,
        )
    }

    pub(super) fn merge_states(&mut self, merge: Merge) -> Done {
        let (sources, target) = (sorted(merge.source_state_ids), merge.target_state_id);
        let policy = Policy::read(merge.distribution, &policy::MERGE)?;
        ensure(!sources.contains(&target), || {
            format!("state {target} is both a source and the target")
        })?;
        self.touch(State, &[&sources[..], &[target]].concat())?;
        self.require_all_states("the highest state, which must fill the hole, is not known")?;
        let read_only = merge.remap_references.unwrap_or_default();
        for &source in &sources {
            self.join_region(
                &self.map.members(State, source)?,
                target,
                policy.moves_region(merge.strategic_region),
            )?;
            self.absorb(source, target)?;
        }
        let (map, ended) = (self.map.clone(), sources.iter().map(|&id| (id, Vec::new())).collect());
        for &source in &sources {
            self.delete_state(source)?;
        }
        self.remap(&Remap {
            prefixes: &[SUPPLY_AREAS.into()],
            ..Remap::whole(State, &ended, read_only)
        })?;
        self.remap(&Remap::whole(
            State,
            &sources.iter().map(|&id| (id, vec![target])).collect(),
            read_only,
        ))?;
        self.merge_positions(&sources, target)?;
        self.mend_sites(&[&sources[..], &[target]].concat())?;
        for &source in &sources {
            self.drop_name(&map.area(State, source)?.name)?;
        }
        self.compact(State, &sources, read_only)
    }

    fn require_all_states(&self, consequence: &str) -> Done {
        let message = format!("the game's states are not loaded, so {consequence}");
        self.map
            .states
            .is_complete
            .then_some(())
            .ok_or_else(|| ToolError::new(MAP_INCOMPLETE, message))
    }

    /// The one state that holds all of these provinces, and some land besides.
    fn source_of(&self, named: Option<Id>, provinces: &[Id]) -> Done<Id> {
        let map = &self.map;
        let holder = || {
            map.states
                .holding(provinces[0])
                .ok_or_else(|| invalid(format!("province {} is in no state", provinces[0])))
        };
        let state = map.area(State, named.map_or_else(holder, Ok)?)?;
        if let Some(&other) = provinces.iter().find(|id| !state.provinces.contains(id)) {
            let place = map.states.holding(other).map_or("no state".into(), |id| State.named(id));
            return Err(invalid(format!(
                "province {other} is in {place}, and not in state {}",
                state.id
            )));
        }
        let stays = |id: &Id| !provinces.contains(id) && !map.provinces.is(*id, Surface::Lake);
        ensure(state.provinces.iter().any(stays), || {
            format!("state {} would have no land left; use `merge_states`", state.id)
        })?;
        Ok(state.id)
    }

    /// Makes sure that provinces lie in the region of the state that they are to join.
    fn join_region(&mut self, provinces: &[Id], state: Id, may_move: bool) -> Done {
        let (map, held) = (self.map.clone(), self.map.members(State, state)?);
        let is_land = |id: &Id| !map.provinces.is(*id, Surface::Lake);
        let own = map.regions.holding_any(held.into_iter().filter(is_land));
        let is_apart =
            |id: &Id| map.regions.holding(*id).is_some_and(|region| !own.contains(&region));
        let apart: Vec<_> = provinces.iter().copied().filter(is_apart).collect();
        match own.first() {
            Some(&region) if may_move && !apart.is_empty() => {
                self.relist(StrategicRegion, &apart, Some(region))
            }
            Some(region) if apart.iter().any(is_land) => {
                let others = listed(&map.regions.holding_any(apart.iter().copied()));
                let message = format!(
                    "state {state} is in region {region}, and the provinces {} are in {others}",
                    listed(&apart)
                );
                Err(ToolError::new(MAP_STATE_REGION_DISTRIBUTION_CONFLICT, message))
            }
            _ => Ok(()),
        }
    }

    /// Moves some provinces of one state to another.
    fn transfer(
        &mut self,
        [source, target]: [Id; 2],
        provinces: &[Id],
        shares: bool,
        split: Option<&Policy>,
    ) -> Done {
        let map = self.map.clone();
        let states = [map.area(State, source)?, map.area(State, target)?];
        let rest: Vec<_> =
            states[0].provinces.iter().copied().filter(|id| !provinces.contains(id)).collect();
        let ground = Ground::of(&map)?;
        if let Err(problem) = &ground {
            self.trail.note(
                MAP_BITMAP_REQUIRED,
                Severity::Warning,
                format!("{problem}, so values are shared by the count of provinces"),
            );
        }
        let [kept, given] = [&rest[..], provinces].map(|part| {
            let land = || {
                part.iter()
                    .filter_map(|&id| map.provinces.get(id))
                    .filter(|it| it.surface == Surface::Land)
            };
            match &ground {
                Ok(ground) => {
                    (ground.land_pixels(part) as f64, land().any(|it| ground.is_coastal(it)))
                }
                Err(_) => (part.len() as f64, land().any(|it| it.is_coastal)),
            }
        });
        let share = Share::Part {
            fraction: given.0 / (kept.0 + given.0).max(1.0),
            coasts: [kept.1, given.1],
            split,
        };
        let [own, other] =
            if shares { share.pieces(&map.snapshot, states)? } else { Default::default() };
        self.patch_state(source, own)?;
        self.patch_state(target, other)?;
        self.settle()?;

        let is_moved = |node: Node<'_>, is_in_buildings| {
            province_of(node, is_in_buildings).is_some_and(|id| provinces.contains(&id))
        };
        let followers = self.edit_area(State, source, |edit, node| {
            let (pieces, spans) = carried(node, &is_moved);
            spans.into_iter().for_each(|span| edit.remove(span));
            pieces
        })?;
        self.patch_state(target, followers)?;
        self.settle()?;
        self.relist(State, provinces, Some(target))?;
        self.move_positions([source, target], provinces)?;
        self.mend_sites(&[source, target])?;

        let map = self.map.clone();
        let (state, Some(file)) = (map.area(State, source)?, map.file_of(State, source)) else {
            return Ok(());
        };
        for used in file.references_in(state.span).filter(|it| it.target() == Kind::PROVINCE.into())
        {
            if used.name().parse().is_ok_and(|id| provinces.contains(&id)) {
                self.trail.review(
                    file,
                    used.line(),
                    format!(
                        "this effect names province {}, which is now in state {target}",
                        used.name()
                    ),
                );
            }
        }
        if let Some((_, slot)) = state
            .levels()
            .find(|(entry, slot)| shares && entry.is_conditional && slot.province().is_none())
        {
            self.trail.review(
                file,
                state.line,
                format!("an `if` sets {slot}, and that level was not shared"),
            );
        }
        Ok(())
    }

    /// Gives a target everything of a source but its owner and controller.
    fn absorb(&mut self, source: Id, target: Id) -> Done {
        let map = self.map.clone();
        let states = [map.area(State, source)?, map.area(State, target)?];
        let [_, mut pieces] = Share::All.pieces(&map.snapshot, states)?;
        let supplies =
            |id| self.read_state(id, |node| node.number_of("local_supplies").unwrap_or(0.0));
        let (own, other) = (supplies(source)?, supplies(target)?);
        pieces.extend((own != 0.0).then(|| Piece::amount("local_supplies", Some(own + other))));
        self.patch_state(target, pieces)?;
        self.settle()?;

        let now = states[1].at(None);
        let goes = |node: Node<'_>, is_in_buildings: bool| match Change::of(node) {
            Some(Change::Owner(_) | Change::Controller(_)) => false,
            Some(Change::Core(tag, _)) => !now.cores.contains(&&*tag),
            Some(Change::Claim(tag, _)) => !now.claims.contains(&&*tag),
            _ => !is_in_buildings || province_of(node, true).is_some(),
        };
        let rest = self.read_state(source, |node| carried(node, &goes).0)?;
        self.patch_state(target, rest)?;
        self.settle()?;
        self.relist(State, &states[0].provinces, Some(target))?;
        let is_lost = |entry: &&crate::state::Entry| {
            entry.date.is_some() && matches!(entry.change, Change::Owner(_) | Change::Controller(_))
        };
        if let (Some(lost), Some(file)) =
            (states[0].history.iter().find(is_lost), map.file_of(State, target))
        {
            let message = format!(
                "state {source} had a dated change of {}, and the merged state keeps only its own",
                lost.change.field()
            );
            self.trail.review(file, states[1].line, message);
        }
        Ok(())
    }

    /// Removes a state, and any later definition that would take its place.
    fn delete_state(&mut self, id: Id) -> Done {
        loop {
            let map = self.settle()?;
            let (Some(state), Some(file)) = (map.states.get(id), map.file_of(State, id)) else {
                return Ok(());
            };
            if file.script()?.root().all("state").count() > 1 {
                self.draft.edit(file)?.remove(state.span);
            } else if self.stands_in(file) {
                self.draft.overwrite(file, Bytes::new())?;
            } else {
                self.draft.remove(file)?;
            }
        }
    }

    fn state_path(&self, id: Id, given: Option<&str>, name: &str) -> Done<String> {
        let is_free = |path: &String| self.map.snapshot.file(path).is_none();
        if let Some(given) = given {
            let name = given.strip_prefix("history/states/").unwrap_or(given);
            let path = format!("{STATES}/{}.txt", name.strip_suffix(".txt").unwrap_or(name));
            ensure(!name.contains(['/', '\\']) && is_free(&path), || {
                format!("`fileName` must be a new name directly in `{STATES}`")
            })?;
            return Ok(path);
        }
        let words: Vec<_> = name
            .split(|letter: char| !letter.is_ascii_alphanumeric())
            .filter(|it| !it.is_empty())
            .take(6)
            .collect();
        let stem = if words.is_empty() {
            "State".into()
        } else {
            format!("{:.60}", words.join(" ").trim())
        };
        let mut paths = (1..)
            .map(|count| format!("{STATES}/{id}-{}{}.txt", stem.trim(), "_".repeat(count - 1)));
        Ok(paths.find(is_free).unwrap_or_default())
    }
}

/// Script as a new file, indented by its braces.
fn laid_out(script: &str) -> Bytes {
    let mut edit = FileEdit::new(Bytes::new());
    edit.append(parse(Bytes::new()).root(), script);
    edit.finish().unwrap_or_default()
}

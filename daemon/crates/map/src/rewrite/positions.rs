//! Where models stand: rows follow their province, and those that are missing are made.

use hashbrown::HashSet;

use hoi4d_tool::Severity;
use schemars::JsonSchema;
use serde::Deserialize;

use super::MAP_INCOMPLETE;
use super::editor::{Done, Editor, REMOVE, RowEdit, with_cells};
use super::placing::{ON_COAST, Surveyor, Template, is_provincial, missing_buildings, spot};
use crate::Id;
use crate::draw::Overlay;
use crate::ground::Ground;
use crate::map::{Entity, sorted};
use crate::tables::{Building, Record, Surface, Unit, Weather};

/// Standing, attacking, defending, the victory point, and a second army standing.
const POSES: [usize; 5] = [0, 9, 10, 38, 21];

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Models {
    Buildings,
    Units,
    Weather,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Missing,
    Replace,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Regenerate {
    positions: Vec<Models>,
    state_ids: Vec<Id>,
    province_ids: Vec<Id>,
    region_ids: Vec<Id>,
    mode: Option<Mode>,
}

impl Editor {
    /// The rows in these provinces of one state go to another, and both get what they then lack.
    pub(super) fn move_positions(&mut self, [source, target]: [Id; 2], provinces: &[Id]) -> Done {
        let (table, map) = (self.table::<Building>()?, self.map.clone());
        if map.file(Building::FILE).is_none() && !hoi4d_check::has_every_layer(&map.snapshot) {
            let message = "no loaded layer has `map/buildings.txt`, so its rows could not follow their provinces".into();
            self.trail.note(MAP_INCOMPLETE, Severity::Warning, message);
        }
        if table.rows.is_empty() {
            return Ok(());
        }
        let ground = Ground::required(&map)?;
        let follows = |it: &Building| {
            it.at.owner == source && ground.home_of(it).is_some_and(|id| provinces.contains(&id))
        };
        let template = Template::of(&table, &map);
        // The rows are added in the same step, so that the large file is read again only once.
        let rows: Vec<_> = table
            .values()
            .map(|it| (if follows(it) { target } else { it.at.owner }, it))
            .filter(|it| it.0 == source || it.0 == target)
            .collect();
        let new = missing_buildings(&ground, &template, &rows, &[source, target], &[])?;
        let own = table.rows.iter().enumerate().filter(|(_, row)| row.value.at.owner == source);
        let last = own.last().filter(|_| !new.is_empty());
        let source_bytes = map
            .file(Building::FILE)
            .map(|file| self.draft.read(file))
            .transpose()?
            .unwrap_or_default();
        self.edit_rows(|index, it: &Building| {
            let cells = Vec::from_iter(follows(it).then(|| (0, target.to_string())));
            let Some((_, row)) = last.filter(|last| last.0 == index) else {
                return (!cells.is_empty()).then_some(RowEdit::Cells(cells));
            };
            let own = with_cells(&source_bytes[row.span.range()], &cells);
            Some(RowEdit::Rows([&[String::from_utf8_lossy(&own).into()], &new[..]].concat()))
        })?;
        self.add_rows::<Building>(if last.is_none() { &new } else { &[] })
    }

    /// The rows of merged states go to the target, but for those of which a state has only so many.
    pub(super) fn merge_positions(&mut self, sources: &[Id], target: Id) -> Done {
        let table = self.settle()?.table::<Building>()?;
        let mut room = Template::of(&table, &self.map).in_state;
        let mut takes_room = |it: &Building| match room.get_mut(&*it.at.kind) {
            None => true,
            Some(0) => false,
            Some(left) => {
                *left -= 1;
                true
            }
        };
        for own in table.values().filter(|it| it.at.owner == target) {
            takes_room(own);
        }
        self.edit_rows(|_, it: &Building| match sources.contains(&it.at.owner) {
            false => None,
            true if takes_room(it) => Some(RowEdit::Cells(vec![(0, target.to_string())])),
            true => REMOVE,
        })
        .map(drop)
    }

    /// Keeps each row in the province that it stood in `before`, and makes those that are now missing.
    pub(super) fn reshape_positions(&mut self, before: &Ground, provinces: &[Id]) -> Done {
        let now = Ground::required(&self.settle()?)?;
        let (map, surveyor) = (&now.map, Surveyor::of(&now)?);
        let states = sorted(
            [map, &before.map]
                .map(|map| map.states.holding_any(provinces.iter().copied()))
                .concat(),
        );
        let template = Template::of(&*map.table()?, map);
        let has_buildings = !map.table::<Building>()?.rows.is_empty();
        self.edit_rows(|index, it: &Building| {
            let old = states
                .contains(&it.at.owner)
                .then(|| before.home_of(it))?
                .filter(|id| provinces.contains(id))?;
            let is_cut_off = |ground: &Ground| {
                it.is_port()
                    && !ground
                        .neighbours(old)
                        .any(|sea| sea.id == it.link && sea.surface == Surface::Sea)
            };
            let is_inland = ON_COAST.contains(&&*it.at.kind)
                && !map.provinces.get(old).is_some_and(|it| now.is_coastal(it));
            let is_there =
                map.provinces.is(old, Surface::Land) && map.states.holding(old).is_some();
            let new = now.home_of(it);
            if is_there && new == Some(old) {
                REMOVE.filter(|_| is_inland || is_cut_off(&now) && !is_cut_off(before))
            } else if is_provincial(&it.at.kind) {
                // Those that the province still needs are made again below.
                REMOVE
            } else if is_there && now.patch(old).is_some() {
                surveyor.moved_into(old, index)
            } else {
                REMOVE.filter(|_| new.and_then(|id| map.states.holding(id)) != Some(it.at.owner))
            }
        })?;
        self.edit_rows(|_, Unit(it): &Unit| {
            let is_home =
                |ground: &Ground| ground.under(it.x, it.z).is_some_and(|own| own.id == it.owner);
            (provinces.contains(&it.owner) && is_home(before) && !is_home(&now))
                .then(|| surveyor.moved_into(it.owner, 0))?
        })?;
        if has_buildings {
            self.complete_buildings(&template, &states, provinces)?;
        }
        if map.table::<Unit>()?.rows.is_empty() { Ok(()) } else { self.complete_units(provinces) }
    }

    fn complete_buildings(&mut self, template: &Template, states: &[Id], provinces: &[Id]) -> Done {
        let ground = Ground::required(&self.settle()?)?;
        let table = ground.map.table::<Building>()?;
        let owners = sorted(
            ground
                .map
                .states
                .holding_any(provinces.iter().copied())
                .into_iter()
                .chain(states.iter().copied()),
        );
        let rows: Vec<_> = table
            .values()
            .map(|it| (it.at.owner, it))
            .filter(|it| owners.binary_search(&it.0).is_ok())
            .collect();
        self.add_rows::<Building>(&missing_buildings(&ground, template, &rows, states, provinces)?)
    }

    fn complete_units(&mut self, provinces: &[Id]) -> Done {
        let ground = Ground::required(&self.settle()?)?;
        let (table, surveyor) = (ground.map.table::<Unit>()?, Surveyor::of(&ground)?);
        // A province's rows follow each other, and there are dozens of them.
        let (owners, mut last) = (table.values().map(|it| it.0.owner), None);
        let placed: HashSet<_> = owners.filter(|&id| last.replace(id) != Some(id)).collect();
        let mut rows = Vec::new();
        for &id in provinces.iter().filter(|id| !placed.contains(*id)) {
            // Poses 1 to 8 are the ways out of a province, and 22 to 29 those of a second army.
            let ways = 1..=ground.neighbours(id).count().min(8);
            let poses = POSES.into_iter().chain(ways.flat_map(|way| [way, way + 21]));
            if let Some(place) = spot(&ground, id, 0).map(|pixel| surveyor.place(pixel)) {
                rows.extend(poses.map(|pose| format!("{id};{pose};{place};0.00;0.00")));
            }
        }
        self.add_rows::<Unit>(&rows)
    }

    pub(super) fn regenerate_positions(&mut self, asked: Regenerate) -> Done {
        let ground = Ground::required(&self.map)?;
        let (map, replaces) = (&ground.map, asked.mode == Some(Mode::Replace));
        let lists = [&asked.province_ids, &asked.state_ids, &asked.region_ids];
        let mut named = Vec::new();
        for (entity, ids) in Entity::ALL.into_iter().zip(lists) {
            self.touch(entity, ids)?;
            named.extend(ids.iter().map(|&id| (entity, id)));
        }
        let (provinces, states) = if named.is_empty() {
            self.trail.show(Some(ground.shapes.header.bounds()));
            (map.ids(Entity::Province), map.ids(Entity::State))
        } else {
            let whole = map.members_of_all(&named[asked.province_ids.len()..])?;
            (map.members_of_all(&named)?, map.states.holding_any(whole))
        };
        let has = |ids: &[Id], id: Id| ids.binary_search(&id).is_ok();
        let wants = |models, file| {
            asked.positions.contains(&models)
                || asked.positions.is_empty() && map.file(file).is_some()
        };
        if wants(Models::Buildings, Building::FILE) {
            self.trail.overlays.push(Overlay::BuildingPositions);
            let template = Template::of(&*map.table()?, map);
            self.edit_rows(|_, it: &Building| {
                let home = ground.home_of(it);
                let is_chosen = home.is_some_and(|id| has(&provinces, id));
                let is_made = if is_provincial(&it.at.kind) {
                    is_chosen
                } else {
                    template.in_state.contains_key(&*it.at.kind) && has(&states, it.at.owner)
                };
                let state = home
                    .and_then(|id| map.states.holding(id))
                    .filter(|&state| is_chosen && state != it.at.owner);
                if replaces && is_made {
                    REMOVE
                } else {
                    state.map(|state| RowEdit::Cells(vec![(0, state.to_string())]))
                }
            })?;
            self.complete_buildings(&template, &states, &provinces)?;
        }
        if wants(Models::Units, Unit::FILE) {
            self.trail.overlays.push(Overlay::UnitPositions);
            self.edit_rows(|_, it: &Unit| {
                REMOVE.filter(|_| replaces && has(&provinces, it.0.owner))
            })?;
            self.complete_units(&provinces)?;
        }
        if wants(Models::Weather, Weather::FILE) {
            self.trail.overlays.push(Overlay::WeatherPositions);
            let regions = map.regions.holding_any(provinces);
            self.edit_rows(|_, it: &Weather| {
                REMOVE.filter(|_| replaces && has(&regions, it.0.owner))
            })?;
            let (placed, surveyor) = (
                sorted(self.map.table::<Weather>()?.values().map(|it| it.0.owner)),
                Surveyor::of(&ground)?,
            );
            let row = |&id: &Id| {
                Some(format!(
                    "{id};{};small",
                    surveyor.place(ground.anchor(&map.regions.get(id)?.provinces)?)
                ))
            };
            self.add_rows::<Weather>(
                &regions
                    .iter()
                    .filter(|&&id| !has(&placed, id))
                    .filter_map(row)
                    .collect::<Vec<_>>(),
            )?;
        }
        Ok(())
    }
}

//! Sets the values of states, unless a later date of their history would take the change back.

use std::collections::{BTreeMap, BTreeSet};

use hoi4d_edit::check_id;
use hoi4d_eval::Date;
use hoi4d_tool::ToolError;
use schemars::JsonSchema;
use serde::Deserialize;

use super::MAP_DATED_STATE_HISTORY_CONFLICT;
use super::editor::{Done, Editor, ensure, invalid};
use super::pieces::{Piece, When, points};
use crate::Id;
use crate::draw::{Layer, Overlay};
use crate::map::Entity::State;
use crate::map::sorted;
use crate::state::{Area, Change, Slot};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Update {
    state_id: Id,
    changes: Changes,
    /// Writes into the dated block of this date.
    date: Option<String>,
    keep_dated: Option<bool>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct Changes {
    manpower: Option<u32>,
    category: Option<String>,
    resources: BTreeMap<String, f64>,
    state_buildings: BTreeMap<String, u32>,
    province_buildings: BTreeMap<String, BTreeMap<String, u32>>,
    owner: Option<String>,
    controller: Option<String>,
    cores: Option<Vec<String>>,
    claims: Option<Vec<String>>,
    victory_points: Option<Vec<Points>>,
    /// Only checked: the province with the most victory points.
    capital: Option<Id>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Points {
    province_id: Id,
    #[schemars(range(min = 0))]
    value: f64,
}

impl Editor {
    pub(super) fn update_states(&mut self, updates: Vec<Update>) -> Done {
        let mut pending = BTreeSet::new();
        for update in &updates {
            if !pending.insert(update.state_id) {
                self.settle()?;
                pending = BTreeSet::from([update.state_id]);
            }
            self.touch(State, &[update.state_id])?;
            let pieces = update.pieces(self.map.area(State, update.state_id)?)?;
            self.patch_state(update.state_id, pieces)?;
            let changes = &update.changes;
            let layers = [
                (changes.owner.is_some(), Layer::Owner),
                (changes.controller.is_some(), Layer::Controller),
                (changes.cores.is_some(), Layer::Cores),
                (changes.claims.is_some(), Layer::Claims),
            ];
            self.trail.layer = layers.iter().find(|it| it.0).map_or(self.trail.layer, |it| it.1);
            let overlays = [
                (changes.victory_points.is_some(), Overlay::VictoryPoints),
                (!changes.resources.is_empty(), Overlay::Resources),
                (!changes.state_buildings.is_empty(), Overlay::StateBuildings),
                (!changes.province_buildings.is_empty(), Overlay::ProvinceBuildings),
            ];
            self.trail.overlays.extend(overlays.iter().filter(|it| it.0).map(|it| it.1));
        }
        let map = self.settle()?;
        for (id, capital) in
            updates.iter().filter_map(|it| Some((it.state_id, it.changes.capital?)))
        {
            let all: Vec<_> =
                map.area(State, id)?.at(Some(map.date(None)?.0)).victory_points().collect();
            let is_best =
                all.iter().any(|own| own.0 == capital && all.iter().all(|other| other.1 <= own.1));
            ensure(is_best, || {
                format!(
                    "province {capital} is not the capital of state {id}, which is the one with the most victory points"
                )
            })?;
        }
        Ok(())
    }
}

impl Update {
    fn pieces(&self, state: &Area) -> Done<Vec<Piece>> {
        let changes = &self.changes;
        let read_date = |text: &String| {
            let date = Date::parse(text)
                .filter(|_| text.bytes().all(|byte| byte == b'.' || byte.is_ascii_digit()));
            date.map(|date| (date, text.clone())).ok_or_else(|| {
                invalid(format!("`date` is `{text}` (expected a date such as 1939.1.1)"))
            })
        };
        let when: When = self.date.as_ref().map(read_date).transpose()?;
        let day = when.as_ref().map(|it| it.0);
        let is_timeless = changes.manpower.is_some()
            || changes.category.is_some()
            || !changes.resources.is_empty();
        ensure(when.is_none() || !is_timeless, || {
            "manpower, category and resources take no `date`".into()
        })?;
        let names = [&changes.category, &changes.owner, &changes.controller].into_iter().flatten();
        let names = names
            .chain(changes.cores.iter().chain(&changes.claims).flatten())
            .chain(changes.resources.keys());
        let buildings = changes
            .province_buildings
            .values()
            .chain([&changes.state_buildings])
            .flat_map(BTreeMap::keys);
        names.chain(buildings).try_for_each(|name| check_id(name))?;

        let mut levels = BTreeMap::from_iter(
            changes
                .state_buildings
                .iter()
                .map(|(name, &level)| (Slot::Building(name.clone()), f64::from(level))),
        );
        for (province, buildings) in &changes.province_buildings {
            let id = province.parse().map_err(|_| {
                invalid(format!(
                    "`provinceBuildings` has the key `{province}` (expected a province id)"
                ))
            })?;
            levels.extend(buildings.iter().map(|(name, &level)| {
                (Slot::ProvinceBuilding(id, name.clone()), f64::from(level))
            }));
        }
        // A dated block must say 0 to take a building away.
        let kept = |level: f64| (level != 0.0 || when.is_some()).then_some(level);
        let mut pieces: Vec<_> =
            levels.iter().map(|(slot, &level)| Piece::level(&when, slot, kept(level))).collect();
        let mut history = Vec::new();
        if let Some(all) = &changes.victory_points {
            let by_province = BTreeMap::from_iter(all.iter().map(|it| (it.province_id, it.value)));
            history.push(Piece::Field(
                "victoryPoints",
                by_province.iter().map(|(&id, &value)| points(id, value)).collect(),
            ));
            levels.extend(
                by_province.into_iter().map(|(id, value)| (Slot::VictoryPoints(id), value)),
            );
        }
        if let Some(id) =
            levels.keys().filter_map(Slot::province).find(|id| !state.provinces.contains(id))
        {
            return Err(invalid(format!("state {} does not hold province {id}", state.id)));
        }
        for (field, tag) in [("owner", &changes.owner), ("controller", &changes.controller)] {
            history.extend(
                tag.as_ref().map(|tag| Piece::Field(field, vec![format!("{field} = {tag}")])),
            );
        }
        let earlier = day.map(|day| state.at(Some(day.into()))).unwrap_or_default();
        for (field, command, tags, had) in [
            ("cores", "core_of", &changes.cores, &earlier.cores),
            ("claims", "claim_by", &changes.claims, &earlier.claims),
        ] {
            let Some(tags) = tags.as_ref().map(|tags| sorted(tags.iter().map(String::as_str)))
            else {
                continue;
            };
            let added = tags
                .iter()
                .filter(|tag| !had.contains(tag))
                .map(|tag| format!("add_{command} = {tag}"));
            let removed = had
                .iter()
                .filter(|tag| !tags.contains(tag))
                .map(|tag| format!("remove_{command} = {tag}"));
            history.push(Piece::Field(field, added.chain(removed).collect()));
        }
        if self.keep_dated != Some(true) {
            self.refuse_overridden(state, day, &levels)?;
        }
        pieces.push(Piece::at(&when, history));
        pieces
            .extend(changes.manpower.map(|people| Piece::amount("manpower", Some(people.into()))));
        pieces.extend(
            changes.category.clone().map(|name| Piece::Set("state_category".into(), Some(name))),
        );
        pieces.push(Piece::block(
            "resources",
            changes.resources.iter().map(|(name, &it)| Piece::amount(name, kept(it))).collect(),
        ));
        Ok(pieces)
    }

    /// Fails if a block after `day` sets something that really changes to another value.
    fn refuse_overridden(
        &self,
        state: &Area,
        day: Option<Date>,
        levels: &BTreeMap<Slot, f64>,
    ) -> Done {
        let (changes, now) = (&self.changes, state.at(day.map(|Date(day)| Date(day + 1).into())));
        let tag = |new: &Option<String>, old: Option<&str>, later: &str| {
            new.as_deref().is_some_and(|new| Some(new) != old && new != later)
        };
        let listed = |new: &Option<Vec<String>>, old: &[&str], tag: &String, is_added: bool| {
            new.as_ref().is_some_and(|new| {
                new.contains(tag) != is_added && old.contains(&tag.as_str()) == is_added
            })
        };
        for entry in &state.history {
            let Some((_, date)) = entry.date.as_ref().filter(|(date, _)| Some(*date) > day) else {
                continue;
            };
            let overrides = match &entry.change {
                Change::Owner(later) => tag(&changes.owner, now.owner, later),
                Change::Controller(later) => tag(&changes.controller, now.controller, later),
                Change::Core(tag, is_added) => listed(&changes.cores, &now.cores, tag, *is_added),
                Change::Claim(tag, is_added) => {
                    listed(&changes.claims, &now.claims, tag, *is_added)
                }
                Change::Level(slot, later) => levels
                    .get(slot)
                    .is_some_and(|new| new != later && new != now.levels.get(slot).unwrap_or(&0.0)),
            };
            if overrides {
                let message = format!(
                    "the block `{date}` of state {} also sets `{}`",
                    state.id,
                    entry.change.field()
                );
                return Err(
                    ToolError::new(MAP_DATED_STATE_HISTORY_CONFLICT, message).with("date", date)
                );
            }
        }
        Ok(())
    }
}

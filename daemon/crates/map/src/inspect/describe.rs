//! What a reply says about one province, state or region.

use std::collections::BTreeMap;

use hoi4d_eval::Moment;
use hoi4d_index::SourceError;
use hoi4d_scene::Art;
use hoi4d_tool::{Context, ToolError};
use serde_json::{Value, json};

use crate::Id;
use crate::bitmap::Colour;
use crate::ground::Ground;
use crate::map::{Entity, Map, is_table, sorted};
use crate::state::{Area, Standing};
use crate::tables::{Adjacency, Railway, SupplyNode};

pub(super) struct Describer<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) map: &'a Map,
    pub(super) ground: Option<&'a Ground>,
    pub(super) art: &'a Art<'a>,
    pub(super) date: Moment,
}

/// A whole number is written without a point.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 { json!(value as i64) } else { json!(value) }
}

fn amounts<'a>(entries: impl Iterator<Item = (&'a str, f64)>) -> Value {
    Value::Object(entries.map(|(name, value)| (name.into(), number(value))).collect())
}

impl Describer<'_> {
    /// `references` is how many of the scripts that name it are listed.
    pub(super) fn describe(
        &self,
        entity: Entity,
        id: Id,
        references: usize,
    ) -> Result<Value, ToolError> {
        let provinces = self.map.members(entity, id)?;
        let mut about = json!({"id": id, "name": self.map.name_of(self.art, entity, id)});
        let line = match self.map.area_of(entity, id) {
            Some(area) => {
                self.area(entity, area, &mut about)?;
                area.line
            }
            None => self.province(id, &mut about)?,
        };
        if let Some(ground) = self.ground {
            let patches = provinces.iter().filter_map(|&id| ground.patch(id));
            about["pixelCount"] = patches.map(|patch| u64::from(patch.pixels)).sum::<u64>().into();
            about["bounds"] = json!(ground.bounds(&provinces));
            about["centre"] = json!(ground.anchor(&provinces));
            let mut around = ground.around(&provinces);
            if entity != Entity::Province {
                around = self.map.areas(entity).holding_any(around);
            }
            about["neighbours"] = around.into_iter().filter(|&other| other != id).collect();
        }
        if let Some(file) = self.map.file_of(entity, id) {
            about["source"] = json!(self.context.cite(file));
            about["source"]["line"] = line.into();
        }
        let mut usages = self.map.snapshot.usages(entity.kind(), &id.to_string());
        // What the map's own files say is in the other fields.
        let holder = |area: Entity| self.map.file_of(area, self.map.areas(area).holding(id)?);
        let holders = [Entity::State, Entity::StrategicRegion]
            .map(|area| holder(area).filter(|_| entity == Entity::Province));
        usages.retain(|usage| !is_table(usage.file) && !holders.contains(&Some(usage.file)));
        about["scriptReferenceCount"] = usages.len().into();
        let cite = |usage: &hoi4d_index::Reference<'_>| {
            let mut place = json!(self.context.cite(usage.file));
            place["line"] = usage.line().into();
            place
        };
        about["scriptReferences"] = usages.iter().take(references).map(cite).collect();
        if let Value::Object(fields) = &mut about {
            let is_blank =
                |value: &Value| value.is_null() || *value == json!([]) || *value == json!({});
            fields.retain(|name, value| name == "provinces" || !is_blank(value));
        }
        Ok(about)
    }

    /// Gives the line of its row.
    fn province(&self, id: Id, about: &mut Value) -> Result<u32, ToolError> {
        let (map, province) = (self.map, self.map.province(id)?);
        about["type"] = province.surface.name().into();
        about["color"] = json!(Colour::of(province.colour));
        about["terrain"] = json!(*province.terrain);
        about["continent"] = province.continent.into();
        about["coastal"] =
            self.ground.map_or(province.is_coastal, |it| it.is_coastal(province)).into();
        about["stateId"] = json!(map.states.holding(id));
        about["regionId"] = json!(map.regions.holding(id));
        if let Some(state) = map.states.holding(id).and_then(|state| map.states.get(state)) {
            let now = state.at(Some(self.date));
            about["owner"] = json!(now.owner);
            about["victoryPoints"] =
                json!(now.victory_points().find(|it| it.0 == id).map(|it| number(it.1)));
            about["buildings"] =
                amounts(now.province_buildings().filter(|it| it.0 == id).map(|it| (it.1, it.2)));
        }
        self.links(&[id], about)?;
        Ok(map.provinces.row(id).map_or(1, |row| row.line))
    }

    fn area(&self, entity: Entity, area: &Area, about: &mut Value) -> Result<(), SourceError> {
        let held = || area.provinces.iter().copied();
        about["nameKey"] = area.name.as_str().into();
        about["provinces"] = held().collect();
        if entity == Entity::StrategicRegion {
            about["stateIds"] = self.map.states.holding_any(held()).into();
            return Ok(());
        }
        about["regionIds"] = self.map.regions.holding_any(held()).into();
        about["manpower"] = json!(area.manpower.map(number));
        about["unreadable"] = json!(area.unreadable);
        about["category"] = json!(area.category);
        about["impassable"] = json!(area.is_impassable.then_some(true));
        about["resources"] =
            amounts(area.resources.iter().map(|(name, &amount)| (name.as_str(), amount)));
        standing(&area.at(Some(self.date)), about);
        let dates = sorted(area.history.iter().filter_map(|entry| entry.date.as_ref()));
        about["historyDates"] = dates.into_iter().map(|(_, written)| written.as_str()).collect();
        self.links(&area.provinces, about)
    }

    /// The supply nodes, railways and adjacencies that touch these provinces.
    fn links(&self, provinces: &[Id], about: &mut Value) -> Result<(), SourceError> {
        let provinces = sorted(provinces.iter().copied());
        let holds = |id: &Id| provinces.binary_search(id).is_ok();
        let nodes = self.map.table::<SupplyNode>()?;
        let nodes = nodes.values().filter(|node| holds(&node.province));
        about["supplyNodes"] =
            nodes.map(|it| json!({"provinceId": it.province, "level": it.level})).collect();
        let railways = self.map.table::<Railway>()?;
        let railways =
            railways.values().enumerate().filter(|(_, it)| it.provinces.iter().any(holds));
        about["railways"] = railways
            .map(
                |(index, it)| json!({"index": index, "level": it.level, "provinces": it.provinces}),
            )
            .collect();
        let adjacencies = self.map.table::<Adjacency>()?;
        let touches = |it: &&Adjacency| [it.from, it.to].iter().chain(&it.through).any(holds);
        about["adjacencies"] =
            adjacencies.live().map(|row| row.value).filter(touches).map(|it| json!(it)).collect();
        Ok(())
    }
}

fn standing(now: &Standing<'_>, about: &mut Value) {
    about["owner"] = json!(now.owner);
    about["controller"] = json!(now.controller);
    about["cores"] = json!(now.cores);
    about["claims"] = json!(now.claims);
    about["victoryPoints"] = now
        .victory_points()
        .map(|(id, value)| json!({"provinceId": id, "value": number(value)}))
        .collect();
    about["stateBuildings"] = amounts(now.buildings());
    let mut by_province: BTreeMap<Id, BTreeMap<&str, Value>> = BTreeMap::new();
    for (id, name, level) in now.province_buildings() {
        by_province.entry(id).or_default().insert(name, number(level));
    }
    about["provinceBuildings"] = json!(by_province);
    about["conditional"] = json!(now.uncertain);
}

//! Sets or removes the position of one model: a row of a table of positions, or a locator.

use hoi4d_edit::{check_id, script_value};
use hoi4d_rules::Kind;
use hoi4d_tool::symbol_not_found;
use schemars::JsonSchema;
use serde::Deserialize;

use super::editor::{Done, Editor, RowEdit, ensure, invalid, require_rows};
use crate::Id;
use crate::draw::Overlay;
use crate::ground::Ground;
use crate::map::Entity;
use crate::tables::{Building, Positioned, Unit, Weather};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct BuildingMatch {
    state_id: Id,
    building: String,
    occurrence: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct UnitMatch {
    province_id: Id,
    r#type: u32,
    occurrence: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct WeatherMatch {
    strategic_region_id: Id,
    size: String,
    occurrence: Option<usize>,
}

/// A new row of positions. What `match` says need not be repeated.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Placement {
    x: f64,
    y: f64,
    z: f64,
    #[serde(default)]
    rotation: f64,
    #[serde(default)]
    offset: f64,
    #[serde(default)]
    adjacent_sea_province: Id,
    state_id: Option<Id>,
    building: Option<String>,
    province_id: Option<Id>,
    r#type: Option<u32>,
    strategic_region_id: Option<Id>,
    size: Option<String>,
}

/// The rows of one owner and kind. Of several, `occurrence` picks one, from 0.
pub(super) struct Match {
    entity: Entity,
    owner: Id,
    kind: String,
    occurrence: Option<usize>,
}

impl From<BuildingMatch> for Match {
    fn from(BuildingMatch { state_id: owner, building: kind, occurrence }: BuildingMatch) -> Match {
        Match { entity: Entity::State, owner, kind, occurrence }
    }
}

impl From<UnitMatch> for Match {
    fn from(UnitMatch { province_id: owner, r#type, occurrence }: UnitMatch) -> Match {
        Match { entity: Entity::Province, owner, kind: r#type.to_string(), occurrence }
    }
}

impl From<WeatherMatch> for Match {
    fn from(WeatherMatch { strategic_region_id: owner, size, occurrence }: WeatherMatch) -> Match {
        Match { entity: Entity::StrategicRegion, owner, kind: size, occurrence }
    }
}

impl Placement {
    /// The row that takes the place of `old`.
    fn row(self, editor: &Editor, old: &Match) -> Done<String> {
        let Placement { x, y, z, rotation, offset, adjacent_sea_province: sea, .. } = self;
        let (owner, kind) = match old.entity {
            Entity::State => (self.state_id, self.building),
            Entity::Province => (self.province_id, self.r#type.map(|it| it.to_string())),
            Entity::StrategicRegion => (self.strategic_region_id, self.size),
        };
        let (owner, kind) = (owner.unwrap_or(old.owner), kind.as_ref().unwrap_or(&old.kind));
        editor.map.members(old.entity, owner)?;
        check_id(kind)?;
        if sea != 0 {
            editor.map.province(sea)?;
        }
        if let Ok(ground) = Ground::of(&editor.map)? {
            let is_inside = ground.shapes.header.pixel_under(x as f32, z as f32).is_some();
            ensure(is_inside, || "the position is outside the map".into())?;
        }
        let place = format!("{x:.2};{y:.2};{z:.2}");
        Ok(match old.entity {
            Entity::State => format!("{owner};{kind};{place};{rotation:.2};{sea}"),
            Entity::Province => format!("{owner};{kind};{place};{rotation:.2};{offset:.2}"),
            Entity::StrategicRegion => format!("{owner};{place};{kind}"),
        })
    }
}

impl Editor {
    /// Replaces the row that matches, or adds one. Without `new`, removes it.
    pub(super) fn set_position(&mut self, old: Match, new: Option<Placement>) -> Done {
        let row = new.map(|new| new.row(self, &old)).transpose()?;
        if row.is_some() || self.map.has(old.entity, old.owner) {
            self.touch(old.entity, &[old.owner])?;
        }
        match old.entity {
            Entity::State => self.set_row::<Building>(old, row, Overlay::BuildingPositions),
            Entity::Province => self.set_row::<Unit>(old, row, Overlay::UnitPositions),
            Entity::StrategicRegion => self.set_row::<Weather>(old, row, Overlay::WeatherPositions),
        }
    }

    fn set_row<T: Positioned>(
        &mut self,
        old: Match,
        row: Option<String>,
        overlay: Overlay,
    ) -> Done {
        let Match { entity, owner, kind, occurrence } = old;
        self.trail.overlays.push(overlay);
        let table = self.map.table::<T>()?;
        let all = table.values().map(T::position).enumerate();
        let matches: Vec<_> =
            all.filter(|(_, it)| it.owner == owner && *it.kind == *kind).collect();
        let what = || format!("`{kind}` position of {}", entity.named(owner));
        ensure(occurrence.is_some() || matches.len() < 2, || {
            format!("{} rows are a {}; give `occurrence`, from 0", matches.len(), what())
        })?;
        match (matches.get(occurrence.unwrap_or(0)), row) {
            (Some(&(found, _)), row) => {
                let new = || RowEdit::Rows(Vec::from_iter(row.clone()));
                self.edit_rows(|index, _: &T| (index == found).then(new)).map(drop)
            }
            (None, Some(row)) => self.add_rows::<T>(&[row]),
            (None, None) => require_rows(0, what),
        }
    }

    /// Sets the position of a locator of a model in an `.asset` file.
    pub(super) fn move_locator(&mut self, entity: &str, name: &str, [x, y, z]: [f64; 3]) -> Done {
        let (snapshot, kinds) = (self.map.snapshot.clone(), Vec::from_iter(Kind::named("entity")));
        let definition = kinds.iter().find_map(|&kind| snapshot.definition(kind, entity));
        let definition = definition.ok_or_else(|| symbol_not_found(&snapshot, &kinds, entity))?;
        let script = definition.file.script()?;
        let mut locators =
            script.node_at(definition.span()).into_iter().flat_map(|node| node.all("locator"));
        let locator = locators.find(|it| it.text_of("name").is_some_and(|own| own == name));
        let locator = locator.ok_or_else(|| {
            invalid(format!("the entity `{entity}` has no locator {}", script_value(name)))
        })?;
        self.draft.edit(definition.file)?.set(locator, "position", &format!("{{ {x} {y} {z} }}"));
        Ok(())
    }
}

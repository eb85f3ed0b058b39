//! The operations of `map_rewrite` as callers write them, and what each one runs.

use hoi4d_edit::{check_id, script_value};
use hoi4d_rules::Kind;
use hoi4d_tool::symbol_not_found;
use schemars::JsonSchema;
use serde::Deserialize;

use super::editor::{Done, Editor, ensure, invalid};
use super::policy::Distribution;
use super::references::ReadOnly;
use super::{network, positions, provinces, renumber, states, update};
use crate::Id;
use crate::draw::Layer;
use crate::map::Entity;
use crate::tables::{Building, Unit, Weather};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Step {
    /// Names the operation in an error.
    pub(super) id: Option<String>,
    #[expect(dead_code, reason = "a note for the caller's own reader")]
    summary: Option<String>,
    #[serde(flatten)]
    pub(super) operation: Operation,
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub(super) enum Operation {
    CreateState(states::Split),
    SplitState(states::Split),
    MergeStates(states::Merge),
    MoveStateProvinces(states::Move),
    UpdateState(update::Update),
    UpdateStates {
        #[schemars(length(min = 1, max = 5000))]
        updates: Vec<update::Update>,
    },
    CreateProvince(provinces::Split),
    SplitProvince(provinces::Split),
    MergeProvinces {
        #[schemars(length(min = 1, max = 100))]
        source_province_ids: Vec<Id>,
        target_province_id: Id,
        distribution: Option<Distribution>,
        remap_references: Option<ReadOnly>,
    },
    RemoveProvince {
        province_id: Id,
        merge_into_province_id: Id,
        distribution: Option<Distribution>,
        remap_references: Option<ReadOnly>,
    },
    UpdateProvinceDefinition(provinces::Redefine),
    MoveRegionProvinces {
        source_region_id: Option<Id>,
        target_region_id: Id,
        #[schemars(length(min = 1))]
        province_ids: Vec<Id>,
        #[expect(dead_code, reason = "it has one value, which the schema checks")]
        distribution: Option<Membership>,
    },
    RenumberMapEntity(renumber::Renumber),
    RemapMapReferences(renumber::RemapScripts),
    AddNormalAdjacency(provinces::Border),
    RemoveNormalAdjacency(provinces::Border),
    AddAdjacency {
        adjacency: network::NewAdjacency,
    },
    RemoveAdjacency {
        from: Id,
        to: Id,
        r#type: Option<String>,
    },
    AddSupplyNode {
        province_id: Id,
        #[schemars(range(min = 1, max = 100))]
        level: Option<u32>,
    },
    RemoveSupplyNode {
        province_id: Id,
    },
    AddRailway {
        #[schemars(range(min = 1, max = 100))]
        level: Option<u32>,
        #[schemars(length(min = 2))]
        provinces: Vec<Id>,
    },
    RemoveRailway {
        index: usize,
    },
    UpsertBuildingPosition {
        r#match: BuildingMatch,
        value: Placement,
    },
    RemoveBuildingPosition {
        r#match: BuildingMatch,
    },
    UpsertUnitPosition {
        r#match: UnitMatch,
        value: Placement,
    },
    RemoveUnitPosition {
        r#match: UnitMatch,
    },
    UpsertWeatherPosition {
        r#match: WeatherMatch,
        value: Placement,
    },
    RemoveWeatherPosition {
        r#match: WeatherMatch,
    },
    UpdateEntityLocator {
        entity: String,
        name: String,
        position: [f64; 3],
    },
    RegenerateMapPositions(positions::Regenerate),
    RebuildSupply(network::Rebuild),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Membership {
    MoveMembership,
}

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

impl Placement {
    /// Its `x;y;z`, once the owner and kind are known to be fit for a row.
    fn checked(&self, editor: &Editor, (entity, owner): (Entity, Id), kind: &str) -> Done<String> {
        editor.map.members(entity, owner)?;
        check_id(kind)?;
        if self.adjacent_sea_province != 0 {
            editor.map.province(self.adjacent_sea_province)?;
        }
        if let Ok(ground) = crate::ground::Ground::of(&editor.map)? {
            ensure(
                ground.shapes.header.pixel_under(self.x as f32, self.z as f32).is_some(),
                || "the position is outside the map".into(),
            )?;
        }
        Ok(format!("{:.2};{:.2};{:.2}", self.x, self.y, self.z))
    }
}

impl Operation {
    /// What it changes, for the list of transactions.
    pub(super) fn noun(&self) -> &'static str {
        use Operation::*;
        match self {
            CreateState(_)
            | SplitState(_)
            | MergeStates(_)
            | MoveStateProvinces(_)
            | UpdateState(_)
            | UpdateStates { .. } => "states",
            CreateProvince(_)
            | SplitProvince(_)
            | MergeProvinces { .. }
            | RemoveProvince { .. }
            | UpdateProvinceDefinition(_) => "provinces",
            MoveRegionProvinces { .. } => "regions",
            RenumberMapEntity(_) | RemapMapReferences(_) => "ids",
            AddNormalAdjacency(_)
            | RemoveNormalAdjacency(_)
            | AddAdjacency { .. }
            | RemoveAdjacency { .. } => "adjacencies",
            AddSupplyNode { .. }
            | RemoveSupplyNode { .. }
            | AddRailway { .. }
            | RemoveRailway { .. }
            | RebuildSupply(_) => "supply",
            _ => "positions",
        }
    }

    pub(super) fn apply(self, editor: &mut Editor) -> Done {
        use Entity::{Province, State, StrategicRegion};
        use Operation::*;
        match self {
            CreateState(split) | SplitState(split) => editor.split_state(split),
            MergeStates(merge) => editor.merge_states(merge),
            MoveStateProvinces(moving) => editor.move_provinces(moving),
            UpdateState(update) => editor.update_states(vec![update]),
            UpdateStates { updates } => editor.update_states(updates),
            CreateProvince(split) | SplitProvince(split) => editor.split_province(split),
            MergeProvinces {
                source_province_ids,
                target_province_id,
                distribution,
                remap_references,
            } => editor.merge_provinces(
                source_province_ids,
                target_province_id,
                distribution,
                remap_references,
            ),
            RemoveProvince {
                province_id,
                merge_into_province_id,
                distribution,
                remap_references,
            } => editor.merge_provinces(
                vec![province_id],
                merge_into_province_id,
                distribution,
                remap_references,
            ),
            UpdateProvinceDefinition(redefine) => editor.redefine_province(redefine),
            MoveRegionProvinces { source_region_id, target_region_id, province_ids, .. } => {
                move_region_provinces(editor, source_region_id, target_region_id, &province_ids)
            }
            RenumberMapEntity(asked) => editor.renumber_entity(asked),
            RemapMapReferences(asked) => editor.remap_scripts(asked),
            AddNormalAdjacency(border) => editor.move_border(border, true),
            RemoveNormalAdjacency(border) => editor.move_border(border, false),
            AddAdjacency { adjacency } => editor.add_adjacency(adjacency),
            RemoveAdjacency { from, to, r#type } => editor.remove_adjacency(from, to, r#type),
            AddSupplyNode { province_id, level } => {
                editor.add_supply_node(province_id, level.unwrap_or(1))
            }
            RemoveSupplyNode { province_id } => editor.remove_supply_node(province_id),
            AddRailway { level, provinces } => editor.add_railway(level.unwrap_or(1), &provinces),
            RemoveRailway { index } => editor.remove_railway(index),
            UpsertBuildingPosition { r#match: old, value: new } => {
                let (state, kind) = (
                    new.state_id.unwrap_or(old.state_id),
                    new.building.as_ref().unwrap_or(&old.building),
                );
                let row = format!(
                    "{state};{kind};{};{:.2};{}",
                    new.checked(editor, (State, state), kind)?,
                    new.rotation,
                    new.adjacent_sea_province
                );
                editor.set_position::<Building>(
                    (State, old.state_id),
                    &old.building,
                    old.occurrence,
                    Some(row),
                )
            }
            RemoveBuildingPosition { r#match: old } => editor.set_position::<Building>(
                (State, old.state_id),
                &old.building,
                old.occurrence,
                None,
            ),
            UpsertUnitPosition { r#match: old, value: new } => {
                let (province, pose) = (
                    new.province_id.unwrap_or(old.province_id),
                    new.r#type.unwrap_or(old.r#type).to_string(),
                );
                let row = format!(
                    "{province};{pose};{};{:.2};{:.2}",
                    new.checked(editor, (Province, province), &pose)?,
                    new.rotation,
                    new.offset
                );
                editor.set_position::<Unit>(
                    (Province, old.province_id),
                    &old.r#type.to_string(),
                    old.occurrence,
                    Some(row),
                )
            }
            RemoveUnitPosition { r#match: old } => editor.set_position::<Unit>(
                (Province, old.province_id),
                &old.r#type.to_string(),
                old.occurrence,
                None,
            ),
            UpsertWeatherPosition { r#match: old, value: new } => {
                let (region, size) = (
                    new.strategic_region_id.unwrap_or(old.strategic_region_id),
                    new.size.as_ref().unwrap_or(&old.size),
                );
                let row = format!(
                    "{region};{};{size}",
                    new.checked(editor, (StrategicRegion, region), size)?
                );
                editor.set_position::<Weather>(
                    (StrategicRegion, old.strategic_region_id),
                    &old.size,
                    old.occurrence,
                    Some(row),
                )
            }
            RemoveWeatherPosition { r#match: old } => editor.set_position::<Weather>(
                (StrategicRegion, old.strategic_region_id),
                &old.size,
                old.occurrence,
                None,
            ),
            UpdateEntityLocator { entity, name, position } => {
                move_locator(editor, &entity, &name, position)
            }
            RegenerateMapPositions(asked) => editor.regenerate_positions(asked),
            RebuildSupply(rebuild) => editor.rebuild_supply(rebuild),
        }
    }
}

fn move_region_provinces(
    editor: &mut Editor,
    source: Option<Id>,
    target: Id,
    provinces: &[Id],
) -> Done {
    editor.touch(Entity::Province, provinces)?;
    editor.trail.layer = Layer::StrategicRegion;
    if let Some(source) = source {
        let held = editor.map.members(Entity::StrategicRegion, source)?;
        provinces.iter().try_for_each(|id| {
            ensure(held.contains(id), || format!("province {id} is not in region {source}"))
        })?;
    }
    editor.relist(Entity::StrategicRegion, provinces, Some(target))
}

/// Sets the position of a locator of a model in an `.asset` file.
fn move_locator(editor: &mut Editor, entity: &str, name: &str, [x, y, z]: [f64; 3]) -> Done {
    let (snapshot, kinds) = (editor.map.snapshot.clone(), Vec::from_iter(Kind::named("entity")));
    let definition = kinds.iter().find_map(|&kind| snapshot.definition(kind, entity));
    let definition = definition.ok_or_else(|| symbol_not_found(&snapshot, &kinds, entity))?;
    let script = definition.file.script()?;
    let mut locators =
        script.node_at(definition.span()).into_iter().flat_map(|node| node.all("locator"));
    let locator = locators.find(|it| it.text_of("name").is_some_and(|own| own == name));
    let locator = locator.ok_or_else(|| {
        invalid(format!("the entity `{entity}` has no locator {}", script_value(name)))
    })?;
    editor.draft.edit(definition.file)?.set(locator, "position", &format!("{{ {x} {y} {z} }}"));
    Ok(())
}

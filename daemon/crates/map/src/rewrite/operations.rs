//! The operations of `map_rewrite` as callers write them, and what each one runs.

use schemars::JsonSchema;
use serde::Deserialize;

use super::editor::{Done, Editor, ensure};
use super::models::{BuildingMatch, Placement, UnitMatch, WeatherMatch};
use super::policy::Distribution;
use super::references::ReadOnly;
use super::{network, positions, provinces, renumber, states, supply, update};
use crate::Id;
use crate::draw::Layer;
use crate::map::Entity;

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
    RebuildSupply(supply::Rebuild),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Membership {
    MoveMembership,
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
            UpsertBuildingPosition { r#match, value } => {
                editor.set_position(r#match.into(), Some(value))
            }
            RemoveBuildingPosition { r#match } => editor.set_position(r#match.into(), None),
            UpsertUnitPosition { r#match, value } => {
                editor.set_position(r#match.into(), Some(value))
            }
            RemoveUnitPosition { r#match } => editor.set_position(r#match.into(), None),
            UpsertWeatherPosition { r#match, value } => {
                editor.set_position(r#match.into(), Some(value))
            }
            RemoveWeatherPosition { r#match } => editor.set_position(r#match.into(), None),
            UpdateEntityLocator { entity, name, position } => {
                editor.move_locator(&entity, &name, position)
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

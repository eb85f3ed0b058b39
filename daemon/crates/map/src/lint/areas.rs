//! Checks of states and strategic regions, and of which provinces they hold.

use hoi4d_index::SourceError;
use hoi4d_tool::Severity;

use super::Report;
use crate::Id;
use crate::map::Entity::{self, Province, State, StrategicRegion};
use crate::map::sorted;
use crate::state::{Area, Change, Slot};
use crate::tables::Surface;

hoi4d_tool::rules! { pub(crate),
    MAP_STATE_ID_GAP: Error, Map, "State ids do not run from 1 without a gap, which crashes the game.",
        "Give the highest state the missing id with the operation `renumber_map_entity`.";
    MAP_PROVINCE_WITHOUT_REGION: Error, Map, "The province is in no strategic region, which crashes the game.",
        "Add it to the region of its state or of its neighbours.";
    MAP_STATE_SPANS_REGIONS: Error, Map, "The state's provinces lie in more than one strategic region.",
        "Bring them into one with the operation `move_region_provinces`.";
    MAP_PROVINCE_LISTED_TWICE: Error, Map, "Two states, or two strategic regions, list one province.",
        "Remove it from one of them.";
    MAP_STATE_WITHOUT_OWNER: Warning, Map, "No history gives the state an owner. The game crashes once anything acts on it.",
        "Set `owner` with the operation `update_state`.";
    MAP_PROVINCE_WITHOUT_STATE: Warning, Map, "A land province is in no state.",
        "Add it to a state with the operation `update_province_definition`.";
    MAP_STATE_HOLDS_SEA: Warning, Map, "A state lists a sea province.", "Remove it from the state, or make it land.";
    MAP_AREA_EMPTY: Warning, Map, "A state or strategic region has no provinces.", "Give it some, or merge it into another.";
    MAP_HISTORY_PROVINCE_OUTSIDE: Warning, Map, "A state gives victory points or buildings to a province that it does not hold.",
        "Move the entry to the state that holds the province.";
}

pub(super) fn check(report: &mut Report<'_>) -> Result<(), SourceError> {
    let map = report.map;
    let (own_state, own_region) = (report.any_own(State), report.any_own(StrategicRegion));
    if map.states.is_complete {
        report.gaps(MAP_STATE_ID_GAP, State, &map.ids(State), &[own_state]);
    }
    for province in map.provinces.all() {
        let about = (Province, province.id);
        if map.regions.is_complete && map.regions.holding(province.id).is_none() {
            report.about(
                MAP_PROVINCE_WITHOUT_REGION,
                about,
                &[own_region],
                "is in no strategic region",
            );
        }
        if map.states.is_complete
            && province.surface == Surface::Land
            && map.states.holding(province.id).is_none()
        {
            report.about(
                MAP_PROVINCE_WITHOUT_STATE,
                about,
                &[own_state],
                "is land, and in no state",
            );
        }
    }
    for entity in [State, StrategicRegion] {
        map.areas(entity).all().for_each(|area| members(report, entity, area));
    }
    map.states.all().for_each(|area| state(report, area));
    Ok(())
}

fn members(report: &mut Report<'_>, entity: Entity, area: &Area) {
    if area.provinces.is_empty() {
        report.about(MAP_AREA_EMPTY, (entity, area.id), &[], "has no provinces");
    }
    for &id in &area.provinces {
        if let Some(first) = report.map.areas(entity).holding(id).filter(|&first| first != area.id)
        {
            let message = format!(
                "province {id} is in {} and in {}",
                entity.named(first),
                entity.named(area.id)
            );
            let spots = [area.id, first].map(|id| report.entity(entity, id));
            report.add(MAP_PROVINCE_LISTED_TWICE, &spots, Province.named(id), message);
        }
    }
}

fn state(report: &mut Report<'_>, state: &Area) {
    let (map, about) = (report.map, (State, state.id));
    let land =
        || state.provinces.iter().copied().filter(|&id| !map.provinces.is(id, Surface::Lake));
    let regions = map.regions.holding_any(land());
    // If one region lists them all, the fault is that another lists some too.
    let has_all = |region: &Area| land().all(|id| region.provinces.contains(&id));
    if regions.len() > 1 && !regions.iter().filter_map(|&id| map.regions.get(id)).any(has_all) {
        let first_in =
            |region| land().find(|&id| map.regions.holding(id) == Some(region)).unwrap_or(0);
        let parts: Vec<_> =
            regions.iter().map(|&id| format!("{id} (province {})", first_in(id))).collect();
        let spots: Vec<_> = regions.iter().map(|&id| report.entity(StrategicRegion, id)).collect();
        report.about(
            MAP_STATE_SPANS_REGIONS,
            about,
            &spots,
            &format!("lies in the regions {}", parts.join(" and ")),
        );
    }
    if !state.history.iter().any(|entry| matches!(entry.change, Change::Owner(_))) {
        report.about(MAP_STATE_WITHOUT_OWNER, about, &[], "has no owner");
    }
    for &id in state.provinces.iter().filter(|&&id| map.provinces.is(id, Surface::Sea)) {
        let spots = [report.entity(State, state.id), report.entity(Province, id)];
        report.add(
            MAP_STATE_HOLDS_SEA,
            &spots,
            Province.named(id),
            format!("state {} lists the sea province {id}", state.id),
        );
    }
    let held = sorted(state.provinces.iter().copied());
    let is_outside = |id: &Id| held.binary_search(id).is_err() && map.has(Province, *id);
    let is_points = |slot: &Slot| matches!(slot, Slot::VictoryPoints(_));
    let outside = state
        .levels()
        .filter_map(|(_, slot)| Some((slot.province().filter(is_outside)?, is_points(slot))));
    for (id, is_points) in sorted(outside) {
        let what = if is_points { "victory points" } else { "buildings" };
        let message =
            format!("state {} gives {what} to province {id}, which it does not hold", state.id);
        report.add(
            MAP_HISTORY_PROVINCE_OUTSIDE,
            &[report.entity(State, state.id)],
            Province.named(id),
            message,
        );
        // Played mods have dozens of such points, and no harm is known.
        if is_points {
            report.soften(Severity::Info);
        }
    }
}

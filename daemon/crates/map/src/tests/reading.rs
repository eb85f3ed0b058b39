//! Lookups, findings and pictures.

use std::sync::Arc;

use hoi4d_scene::{Art, Output};
use serde_json::json;

use super::{FENS, Island};
use crate::bitmap::Bounds;
use crate::draw::{Drawing, Layer};
use crate::ground::Ground;
use crate::map::Map;

#[test]
fn entities_are_found_by_id_name_and_coordinate() {
    let island = Island::new("");
    assert_eq!(island.findings(), json!({}));
    let state = island.look("state", 3);
    assert_eq!(
        [&state["name"], &state["neighbours"], &state["owner"]],
        [&json!("The Fens"), &json!([1, 2]), &json!("FEN")]
    );
    let arguments = json!({"query": "eelm", "coordinates": [{"x": 100, "y": 128}, {"x": 100, "z": 128}], "lookupOnly": true});
    let data = island.call("map_inspect", arguments).unwrap().data;
    assert_eq!(data["matches"], json!([{"kind": "province", "id": 5, "name": "Eelmarket"}]));
    assert_eq!([0, 1].map(|it| data["coordinateMatches"][it]["provinceId"].clone()), [5, 1]);
    assert_eq!(
        island.call("map_inspect", json!({"stateIds": [9]})).unwrap_err().code,
        "MAP_ENTITY_ID_NOT_FOUND"
    );
    // The first and the last of the top row touch across the seam.
    assert!(island.look("province", 7)["neighbours"].as_array().unwrap().contains(&json!(14)));
}

#[test]
fn a_dated_block_needs_a_later_start_and_a_condition_is_not_assumed() {
    let mut island = Island::new("");
    island.put(FENS, "state = { id = 3 provinces = { 5 6 } history = { 1939.1.1 = { owner = VAL } owner = FEN if = { limit = { has_dlc = x } add_core_of = ORS } } }");
    let at = |date| {
        island
            .call("map_inspect", json!({"stateIds": [3], "date": date, "lookupOnly": true}))
            .unwrap()
            .data["states"][0]
            .take()
    };
    assert_eq!([&at("1939.1.1")["owner"], &at("1939.1.2")["owner"]], ["FEN", "VAL"]);
    assert_eq!(
        [&at("1936.1.1")["cores"], &at("1936.1.1")["conditional"]],
        [&json!(null), &json!(["cores"])]
    );
}

#[test]
fn a_bookmark_at_noon_follows_what_is_dated_earlier_that_day() {
    let mut island = Island::new("");
    let history = "owner = FEN 1936.1.1.12 = { owner = ORS } 1936.1.1 = { owner = VAL }";
    island
        .put(FENS, format!("state = {{ id = 3 provinces = {{ 5 6 }} history = {{ {history} }} }}"));
    let reply = island.call("map_inspect", json!({"stateIds": [3], "lookupOnly": true}));
    assert_eq!(reply.unwrap().data["states"][0]["owner"], "VAL");
}

#[test]
fn each_crash_cause_is_found() {
    let region =
        |sea: &str| format!("strategic_region = {{ id = 1 provinces = {{ 1 2 3 4 5 {sea} }} }}");
    let state = |id: u32, rest: &str| format!("state = {{ id = {id} {rest} }}");
    let ports = Island::new("").text("map/buildings.txt").replacen("naval_base_spawn", "bunker", 1);
    let cases = [
        ("MAP_STATE_ID_GAP", FENS, state(4, "provinces = { 5 6 }")),
        ("MAP_STATE_WITHOUT_OWNER", FENS, state(3, "provinces = { 5 6 }")),
        ("MAP_STATE_SPANS_REGIONS", FENS, state(3, "provinces = { 5 6 7 }")),
        ("MAP_PROVINCE_LISTED_TWICE", FENS, state(3, "provinces = { 4 5 6 }")),
        ("MAP_SUPPLY_PROVINCE_STATELESS", FENS, state(3, "provinces = { 6 }")),
        ("MAP_SCRIPT_REFERENCE_MISSING", FENS, state(3, "history = { victory_points = { 99 1 } }")),
        ("MAP_SCRIPT_REFERENCE_MISSING", "map/supply_nodes.txt", "1 99".into()),
        ("MAP_PROVINCE_WITHOUT_REGION", "map/strategicregions/1-Isle.txt", region("")),
        ("MAP_PORT_POSITION_MISSING", "map/buildings.txt", ports),
        ("MAP_BUILDINGS_EMPTY", "map/buildings.txt", String::new()),
        ("MAP_RAILWAY_BROKEN", "map/railways.txt", "1 2 1 4".into()),
        ("MAP_ADJACENCY_AFTER_TERMINATOR", "map/adjacencies.csv", "-1;-1\n1;4;sea;7".into()),
        ("MAP_PROVINCE_ID_GAP", "map/definition.csv", "2;200;120;40;land;true;plains;1".into()),
        ("MAP_CONTINENT_UNKNOWN", "map/definition.csv", "1;200;40;40;land;true;plains;0".into()),
        ("MAP_COLOR_UNDEFINED", "map/definition.csv", "1;200;40;40;land;true;plains;1".into()),
        (
            "MAP_DATABASE_EMPTY",
            "descriptor.mod",
            "replace_path = \"common/continuous_focus\"".into(),
        ),
    ];
    for (code, path, content) in cases {
        let mut island = Island::new("");
        island.put(path, content);
        assert!(island.findings().get(code).is_some(), "{code}: {}", island.findings());
    }
}

#[test]
fn saving_a_state_keeps_the_decoded_bitmap() {
    let shapes = |island: &Island| Ground::required(&Map::of(&island.0).unwrap()).unwrap().shapes;
    let mut island = Island::new("");
    let before = shapes(&island);
    island.put(FENS, "state = { id = 3 provinces = { 5 6 } }");
    assert!(Arc::ptr_eq(&before, &shapes(&island)));
}

#[test]
fn layers_and_overlays_each_change_the_picture() {
    let island = Island::new(
        "//- map/unitstacks.txt\n1;0;90;10;140;0;0\n//- map/weatherpositions.txt\n1;90;10;140;small\n",
    );
    let layers = [
        "province",
        "state",
        "strategic-region",
        "terrain",
        "continent",
        "owner",
        "controller",
        "cores",
        "claims",
        "coast",
    ];
    let overlays = [
        "coastlines",
        "victory-points",
        "state-buildings",
        "supply-nodes",
        "railways",
        "building-positions",
        "unit-positions",
        "weather-positions",
    ];
    let calls = layers
        .map(|it| json!({"layer": it, "scale": 2}))
        .into_iter()
        .chain(overlays.map(|it| json!({"overlays": [it], "scale": 2})));
    let images: std::collections::BTreeSet<_> =
        calls.map(|it| island.call("map_inspect", it).unwrap().image.unwrap()).collect();
    assert_eq!(images.len(), layers.len() + overlays.len());
    let reply = island
        .call("map_inspect", json!({"area": {"stateIds": [3], "padding": 2}, "outputs": ["json"]}))
        .unwrap();
    assert_eq!(reply.data["window"], json!({"x": 94, "y": 126, "width": 68, "height": 36}));
    assert!(String::from_utf8_lossy(&reply.artifacts[0].bytes).contains("Eelmarket"));
}

#[test]
fn a_click_in_the_navigator_finds_the_province_under_it() {
    let map = Map::of(&Island::new("").0).unwrap();
    let (ground, art) = (Ground::required(&map).unwrap(), Art::new(&map.snapshot));
    let window = Bounds { x: 90, y: 100, width: 61, height: 50 };
    let drawing = Drawing::new(&ground, &art, map.date(None).unwrap().0, Layer::State, &[], window);
    let scene = drawing.unwrap().full(Some(7), &[Output::Html]).unwrap();
    let marks = scene.mark_map.as_ref().unwrap();
    assert_eq!(
        [marks.width(), marks.height()].map(|it| it as f32 * 7.0),
        [scene.bounds.width, scene.bounds.height]
    );
    let under = |x: u32, y: u32| {
        let number =
            u32::from_be_bytes(marks.pixels()[((y - 100) * marks.width() + x - 90) as usize]) >> 8;
        &*scene.marks[number as usize - 1].id
    };
    assert_eq!(
        [under(127, 127), under(127, 128), under(128, 128)],
        ["province 2", "province 5", "province 6"]
    );
}

#[test]
fn one_fault_is_reported_once_and_a_harmless_one_is_a_note() {
    let twice = Island::new(
        "//- map/strategicregions/3-Fens.txt\nstrategic_region = { id = 3 provinces = { 5 6 } }\n//- map/strategicregions/1-Isle.txt\nstrategic_region = { id = 1 provinces = { 1 2 3 4 5 } }",
    );
    assert_eq!(twice.findings(), json!({"MAP_PROVINCE_LISTED_TWICE": 1}));

    for (entry, warnings) in [("victory_points = { 1 1 }", 0), ("buildings = { 1 = { a = 1 } }", 1)]
    {
        let mut island = Island::new("");
        island.put(
            FENS,
            format!(
                "state = {{ id = 3 provinces = {{ 5 6 }} history = {{ owner = FEN {entry} }} }}"
            ),
        );
        let data = island.call("map_inspect", json!({"includeOverview": false})).unwrap().data;
        assert_eq!(data["validation"]["counts"]["MAP_HISTORY_PROVINCE_OUTSIDE"], 1);
        assert_eq!(data["validation"]["warnings"], warnings);
    }
}

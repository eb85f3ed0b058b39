//! What the operations on single rows of the tables write, and what they refuse.

use expect_test::expect;
use serde_json::{Value, json};

use super::Island;

#[test]
fn rows_are_added_changed_and_removed() {
    let mut island = Island::new(
        "//- gfx/entities/a.asset\nentity = { name = \"mill\" locator = { name = \"sail\" position = { 0 0 0 } } }\n",
    );
    let (unit, weather) =
        (json!({"provinceId": 1, "type": 0}), json!({"strategicRegionId": 1, "size": "big"}));
    let place = json!({"x": 90, "y": 10, "z": 140});
    island.apply(json!([
        {"kind": "add_adjacency", "adjacency": {"from": 1, "to": 4, "through": 7, "comment": "a;b"}},
        {"kind": "add_adjacency", "adjacency": {"from": 1, "to": 2, "type": "impassable"}},
        {"kind": "remove_adjacency", "from": 2, "to": 1},
        {"kind": "remove_railway", "index": 1},
        {"kind": "add_railway", "level": 4, "provinces": [1, 4]},
        {"kind": "remove_supply_node", "provinceId": 5},
        {"kind": "add_supply_node", "provinceId": 2},
        {"kind": "update_state", "stateId": 3, "changes": {"owner": "VAL"}},
        {"kind": "rebuild_supply", "stateIds": [3]},
        {"kind": "upsert_unit_position", "match": unit, "value": place},
        {"kind": "upsert_weather_position", "match": weather, "value": place},
        {"kind": "remove_weather_position", "match": weather},
        {"kind": "regenerate_map_positions", "positions": ["weather"]},
        {"kind": "upsert_building_position", "match": {"stateId": 1, "building": "air_base"}, "value": place},
        {"kind": "update_entity_locator", "entity": "mill", "name": "sail", "position": [1, 2.5, 3]},
        {"kind": "add_normal_adjacency", "from": 1, "to": 6, "pixelTransfers": (111..128).map(|x| json!({"x": x, "y": 128, "targetProvinceId": 1})).collect::<Value>()},
    ]));
    let tables = [
        "map/adjacencies.csv",
        "map/railways.txt",
        "map/supply_nodes.txt",
        "map/unitstacks.txt",
        "map/weatherpositions.txt",
        "gfx/entities/a.asset",
    ];
    expect![[r#"
        From;To;Type;Through;start_x;start_y;stop_x;stop_y;adjacency_rule_name;Comment
        1;4;sea;7;-1;-1;-1;-1;;a b
        -1;-1;;-1;-1;-1;-1;-1;-1

        2 3 1 2 3
        4 2 1 4
        3 2 5 1

        1 1
        1 3
        1 2
        1 5

        1;0;90.00;10.00;140.00;0.00;0.00
        2;0;127.50;10.00;144.50;0.00;0.00
        2;9;127.50;10.00;144.50;0.00;0.00
        2;10;127.50;10.00;144.50;0.00;0.00

        1;127.50;10.00;144.50;small
        2;127.50;10.00;80.50;small

        entity = { name = "mill" locator = { name = "sail" position = { 1 2.5 3 } } }"#]]
    .assert_eq(
        &tables
            .map(|path| island.text(path).lines().take(4).collect::<Vec<_>>().join("\n"))
            .join("\n\n"),
    );
    assert!(island.text("map/buildings.txt").starts_with("1;air_base;90.00;10.00;140.00;0.00;0\n"));
    assert_eq!(
        island.refusal(json!({"kind": "add_railway", "provinces": [5, 4]})),
        "MAP_OPERATION_INVALID"
    );
    let port = json!({"stateId": 3, "building": "naval_base_spawn", "occurrence": 0});
    assert_eq!(
        island.refusal(json!({"kind": "remove_building_position", "match": port})),
        "MAP_PORT_POSITION_MISSING"
    );
}

#[test]
fn the_zero_that_stands_for_no_province_cannot_be_remapped() {
    let remap = json!({"kind": "remap_map_references", "entity": "province", "mapping": [{"from": 0, "to": 1}]});
    assert_eq!(Island::new("").refusal(remap), "INVALID_ARGUMENTS");
}

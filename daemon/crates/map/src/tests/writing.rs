//! What each operation writes, and what it refuses.

use expect_test::expect;
use serde_json::{Value, json};

use super::Island;

const FENS: &str = "history/states/3-Fens.txt";
const RICH: &str = "//- history/states/3-Fens.txt
state = {
\tid = 3
\tname = \"STATE_3\"
\tmanpower = 1001 # census
\tstate_category = rural
\tresources = { steel = 5 }
\thistory = {
\t\towner = FEN
\t\tadd_core_of = FEN
\t\tvictory_points = { 5 3 }
\t\tvictory_points = { 6 2 }
\t\tbuildings = {
\t\t\tinfrastructure = 2
\t\t\tindustrial_complex = 3
\t\t\t6 = { naval_base = 1 }
\t\t}
\t\t1939.1.1 = {
\t\t\towner = VAL
\t\t\tbuildings = { industrial_complex = 8 6 = { bunker = 2 } }
\t\t\tif = {
\t\t\t\tlimit = { has_dlc = \"x\" }
\t\t\t\tadd_claim_by = ORS
\t\t\t}
\t\t}
\t}
\tprovinces = { 5 6 }
}
//- common/resources/steel.txt
resources = { steel = { } }
//- common/buildings/forts.txt
buildings = { bunker = { max_level = 10 } naval_base = { max_level = 10 only_costal = yes } }
//- common/scripted_effects/uses.txt
uses = {
\ttransfer_state = 3
\tadd_political_power = 3
\t3 = { add_manpower = 3 }
\tset_capital = { state = 3 }
\tif = { limit = { NOT = { owns_state = 3 } owns_any_state_of = { 2 3 } } set_province_controller = 3 }
}
";
const USES: &str = "common/scripted_effects/uses.txt";

fn split() -> Value {
    json!({"kind": "split_state", "provinceIds": [6], "displayName": "Outer Fens"})
}

fn with(mut operation: Value, field: &str, value: Value) -> Value {
    operation[field] = value;
    operation
}

#[test]
fn a_split_shares_values_at_every_date_and_scripts_can_follow() {
    let mut island = Island::new(RICH);
    assert!(
        island
            .apply(json!([with(split(), "remapReferences", json!("refuse"))]))
            .contains(&"MAP_REFERENCE_NEEDS_REVIEW")
    );
    expect![[r#"
        state = {
          id = 3
          name = "STATE_3"
          manpower = 500 # census
          state_category = rural
          resources = { steel = 2 }
          history = {
            owner = FEN
            add_core_of = FEN
            victory_points = { 5 3 }
            buildings = {
              infrastructure = 2
              industrial_complex = 1
            }
            1939.1.1 = {
              owner = VAL
              buildings = { industrial_complex = 4 }
              if = {
                limit = { has_dlc = "x" }
                add_claim_by = ORS
              }
            }
          }
          provinces = { 5 }
        }
        state = {
          id = 4
          name = "STATE_4"
          manpower = 501
          state_category = rural
          history = {
            owner = FEN
            add_core_of = FEN
            buildings = {
              industrial_complex = 2
              infrastructure = 2
              6 = { naval_base = 1 }
            }
            victory_points = { 6 2 }
            1939.1.1 = {
              owner = VAL
              if = {
                limit = { has_dlc = "x" }
                add_claim_by = ORS
              }
              buildings = {
                industrial_complex = 4
                6 = { bunker = 2 }
              }
            }
          }
          resources = {
            steel = 3
          }
          provinces = {
            6
          }
        }
        uses = {
          transfer_state = 3
          transfer_state = 4
          add_political_power = 3
          3 = { add_manpower = 3 }
          4 = { add_manpower = 3 }
          set_capital = { state = 3 }
          if = { limit = { NOT = { AND = { owns_state = 3 owns_state = 4 } } owns_any_state_of = { 2 3 4 } } set_province_controller = 3 }
        }
    "#]].assert_eq(
        &[FENS, "history/states/4-Outer Fens.txt", USES].map(|path| island.text(path)).concat(),
    );
    assert_eq!(island.look("state", 4)["name"], "Outer Fens");
    let positions = island.text("map/buildings.txt");
    assert_eq!(
        ["\n4;air_base", "\n4;naval_base_spawn", "\n3;naval_base_spawn"]
            .map(|row| positions.matches(row).count()),
        [1; 3]
    );
    assert_eq!(island.findings(), json!({}));
}

#[test]
fn a_merge_sums_and_fills_the_hole() {
    let mut island = Island::new(RICH);
    let merge = json!({"kind": "merge_states", "sourceStateIds": [2], "targetStateId": 3});
    assert_eq!(island.refusal(merge.clone()), "MAP_EXTERNAL_REFERENCE_READ_ONLY");
    assert!(
        island
            .apply(json!([with(merge, "remapReferences", json!("override"))]))
            .contains(&"MAP_STATE_IDS_COMPACTED")
    );
    expect![[r#"
        state = {
          id = 2
          name = "STATE_3"
          manpower = 401001 # census
          state_category = rural
          resources = { steel = 5 }
          history = {
            owner = FEN
            add_core_of = FEN
            victory_points = { 5 3 }
            victory_points = { 6 2 }
            buildings = {
              infrastructure = 2
              industrial_complex = 3
              6 = { naval_base = 1 }
            }
            add_core_of = ORS
            victory_points = { 3 5 }
            1939.1.1 = {
              owner = VAL
              buildings = { industrial_complex = 8 6 = { bunker = 2 } }
              if = {
                limit = { has_dlc = "x" }
                add_claim_by = ORS
              }
            }
          }
          provinces = { 5 6 3 4 }
        }
        uses = {
          transfer_state = 2
          add_political_power = 3
          2 = { add_manpower = 3 }
          set_capital = { state = 2 }
          if = { limit = { NOT = { owns_state = 2 } owns_any_state_of = { 2 } } set_province_controller = 3 }
        }
    "#]].assert_eq(&[FENS, USES].map(|path| island.text(path)).concat());
    assert_eq!(island.look("state", 2)["name"], "The Fens");
    assert!(island.text("history/countries/FEN - Fenland.txt").starts_with("capital = 2"));
    assert_eq!(island.findings(), json!({}));
}

#[test]
fn explicit_policies_must_be_complete_and_conserve() {
    let mut island = Island::new(RICH);
    let mut policy = json!({"manpower": {"method": "exact", "source": 1000, "destination": 1}});
    assert_eq!(
        island.refusal(with(split(), "distribution", policy.clone())),
        "MAP_STATE_DISTRIBUTION_REQUIRED"
    );
    ["resources", "stateBuildings"]
        .iter()
        .for_each(|it| policy[it] = json!({"method": "retain-in-source"}));
    ["controller", "cores", "claims"]
        .iter()
        .for_each(|it| policy[it] = json!({"method": "copy-source"}));
    ["victoryPoints", "provinceBuildings", "ports", "supplyNodes", "railways", "positions"]
        .iter()
        .for_each(|it| policy[it] = json!("follow-province"));
    policy["owner"] = json!({"method": "exact", "value": "ORS"});
    let lossy =
        with(policy.clone(), "manpower", json!({"method": "exact", "source": 5, "destination": 1}));
    assert_eq!(
        island.refusal(with(split(), "distribution", lossy)),
        "MAP_STATE_DISTRIBUTION_REQUIRED"
    );
    island.apply(json!([with(split(), "distribution", policy)]));
    let new = island.look("state", 4);
    assert_eq!(
        [&new["manpower"], &new["owner"], &new["resources"]],
        [&json!(1), &json!("ORS"), &json!(null)]
    );
}

#[test]
fn regions_must_agree_and_old_faults_never_block() {
    let mut island = Island::new("");
    island.apply(
        json!([{"kind": "move_region_provinces", "provinceIds": [5, 6], "targetRegionId": 2}]),
    );
    let moving = json!({"kind": "move_state_provinces", "provinceIds": [6], "targetStateId": 2});
    assert_eq!(island.refusal(moving.clone()), "MAP_STATE_REGION_DISTRIBUTION_CONFLICT");
    assert_eq!(
        island.refusal(
            json!({"kind": "move_region_provinces", "provinceIds": [5], "targetRegionId": 1})
        ),
        "MAP_STATE_SPANS_REGIONS"
    );
    island.apply(json!([with(moving, "strategicRegion", json!("move-to-target-region"))]));
    assert_eq!(
        [&island.look("province", 6)["regionId"], &island.look("state", 2)["manpower"]],
        [1, 475_000]
    );

    let mut island = Island::new(
        "//- history/states/3-Fens.txt\nstate = { id = 3 history = { owner = ZZZ } provinces = { 5 6 7 8 } }",
    );
    island.apply(json!([with(split(), "provinceIds", json!([6, 8]))]));
    assert_eq!(island.findings()["MAP_STATE_SPANS_REGIONS"], 2);
}

#[test]
fn an_update_respects_later_dates() {
    let mut island = Island::new(RICH);
    let update = |changes| json!({"kind": "update_state", "stateId": 3, "changes": changes});
    assert_eq!(island.refusal(update(json!({"owner": "ORS"}))), "MAP_DATED_STATE_HISTORY_CONFLICT");
    assert_eq!(island.refusal(update(json!({"claims": ["ZZZ"]}))), "REF_MISSING_TAG");
    assert_eq!(island.refusal(update(json!({"owner": "A } B"}))), "ID_INVALID");
    let changes = json!({"owner": "ORS", "manpower": 7, "cores": ["VAL", "FEN"], "resources": {"steel": 0}, "victoryPoints": [{"provinceId": 6, "value": 9}], "provinceBuildings": {"6": {"naval_base": 4}}, "capital": 6});
    island.apply(json!([
        with(update(json!({"owner": "ORS"})), "date", json!("1939.1.1")),
        update(changes)
    ]));
    expect![[r#"
        state = {
          id = 3
          name = "STATE_3"
          manpower = 7 # census
          state_category = rural
          resources = { }
          history = {
            owner = ORS
            add_core_of = FEN
            victory_points = { 6 9 }
            buildings = {
              infrastructure = 2
              industrial_complex = 3
              6 = { naval_base = 4 }
            }
            add_core_of = VAL
            1939.1.1 = {
              owner = ORS
              buildings = { industrial_complex = 8 6 = { bunker = 2 } }
              if = {
                limit = { has_dlc = "x" }
                add_claim_by = ORS
              }
            }
          }
          provinces = { 5 6 }
        }
    "#]]
    .assert_eq(&island.text(FENS));
}

#[test]
fn a_split_province_gets_a_port_and_railways_go_through_it() {
    let mut island = Island::new("");
    let before = island.bytes("map/provinces.bmp");
    let geometry = json!({"kind": "polygon", "points": [{"x": 104, "y": 96}, {"x": 112, "y": 96}, {"x": 112, "y": 128}, {"x": 104, "y": 128}]});
    island.apply(json!([{"kind": "split_province", "sourceProvinceId": 1, "geometry": geometry}]));
    let (new, after) = (island.look("province", 65), island.bytes("map/provinces.bmp"));
    assert_eq!([&new["pixelCount"], &new["stateId"], &new["regionId"]], [256, 1, 1]);
    assert_eq!((after.len(), &after[..54]), (before.len(), &before[..54]));
    assert!(island.text("map/railways.txt").starts_with("2 4 1 65 2 3\n"));
    assert!(island.text("map/definition.csv").ends_with(";land;true;plains;1\r\n"));
    assert_eq!(island.findings(), json!({}));
}

#[test]
fn merged_and_renumbered_provinces_keep_what_hangs_on_them() {
    let mut island = Island::new(RICH);
    island.apply(json!([{"kind": "remove_province", "provinceId": 5, "mergeIntoProvinceId": 6}]));
    let kept = island.look("province", 6);
    assert_eq!(
        [&kept["victoryPoints"], &kept["name"], &kept["supplyNodes"][0]["provinceId"]],
        [&json!(5), &json!("Eelmarket"), &json!(6)]
    );
    assert_eq!(island.look("province", 5)["type"], "sea");
    island.apply(
        json!([{"kind": "renumber_map_entity", "entity": "province", "fromId": 6, "toId": 3}]),
    );
    assert_eq!(
        [3, 6].map(|id| island.look("province", id)["name"].take()),
        ["Eelmarket", "Orskgate"]
    );
    assert_eq!(island.text("map/railways.txt"), "2 3 1 2 6\n1 2 2 3\n");
    assert!(
        island.text(USES).contains("set_province_controller = 6")
            && island.text(USES).contains("transfer_state = 3")
    );
    assert_eq!(island.findings(), json!({"MAP_PROVINCE_TOO_LARGE": 1}));
    assert_eq!(
        island.refusal(
            json!({"kind": "renumber_map_entity", "entity": "province", "fromId": 3, "toId": 99})
        ),
        "MAP_PROVINCE_ID_GAP"
    );
}

#[test]
fn a_change_of_type_says_what_becomes_of_the_records() {
    let mut island = Island::new("");
    let sink =
        json!({"kind": "update_province_definition", "provinceId": 5, "changes": {"type": "sea"}});
    assert_eq!(island.refusal(sink.clone()), "MAP_STATE_DISTRIBUTION_REQUIRED");
    let policy = json!({"stateMembership": "remove", "victoryPoints": "remove", "supplyNodes": "remove", "railways": "remove"});
    let raise = json!({"kind": "update_province_definition", "provinceId": 7, "changes": {"type": "land", "color": [1, 2, 3]}, "distribution": {"stateMembership": {"method": "assign", "stateId": 3}}});
    island.apply(json!([with(sink, "distribution", policy), raise]));
    assert_eq!(island.look("state", 3)["provinces"], json!([6, 7]));
    assert_eq!(island.text("map/railways.txt"), "2 3 1 2 3\n");
    assert_eq!(island.findings(), json!({}));
}

#[test]
fn references_can_be_removed() {
    let mut island = Island::new(RICH);
    let remap = json!({"kind": "remap_map_references", "entity": "state", "mapping": [{"from": 3, "to": null}], "pathPrefixes": ["common"]});
    assert_eq!(island.apply(json!([remap])), ["MAP_REFERENCE_NEEDS_REVIEW"]);
    expect![[r#"
        uses = {
          add_political_power = 3
          set_capital = { state = 3 }
          if = { limit = { NOT = { } owns_any_state_of = { 2 } } set_province_controller = 3 }
        }
    "#]]
    .assert_eq(&island.text(USES));
}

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
fn a_border_made_by_pixels_can_be_taken_away_again() {
    let mut island = Island::new("");
    let original = island.bytes("map/provinces.bmp");
    for (kind, target, touches) in
        [("add_normal_adjacency", 1, true), ("remove_normal_adjacency", 5, false)]
    {
        let pixels = (111..128).map(|x| json!({"x": x, "y": 128, "targetProvinceId": target}));
        let pixels = Vec::from_iter(pixels);
        island.apply(json!([{"kind": kind, "from": 1, "to": 6, "pixelTransfers": pixels}]));
        let neighbours = island.look("province", 1)["neighbours"].take();
        assert_eq!(neighbours.as_array().unwrap().contains(&json!(6)), touches);
    }
    assert!(island.bytes("map/provinces.bmp") == original);
}

#[test]
fn a_mask_selects_its_set_pixels_and_states_update_together() {
    let mut island = Island::new("");
    // Each row is 1 1 1 0 0 0.
    let mask = json!({"kind": "mask", "origin": {"x": 80, "y": 96}, "width": 6, "height": 10, "data": "AQEBAAAA".repeat(10)});
    let updates = [(1, 7), (3, 5)]
        .map(|(id, people)| json!({"stateId": id, "changes": {"manpower": people}}));
    island.apply(json!([
        {"kind": "split_province", "sourceProvinceId": 1, "geometry": mask},
        {"kind": "update_states", "updates": updates},
    ]));
    assert_eq!(island.look("province", 1)["pixelCount"], 32 * 32 - 30);
    assert_eq!([1, 3].map(|id| island.look("state", id)["manpower"].take()), [7, 5]);
}

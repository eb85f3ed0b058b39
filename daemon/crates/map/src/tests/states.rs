//! What the operations on states and their references write, and what they refuse.

use expect_test::expect;
use serde_json::{Value, json};

use super::{FENS, Island, RICH, USES, with};

fn split() -> Value {
    json!({"kind": "split_state", "provinceIds": [6], "displayName": "Outer Fens"})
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
fn a_file_that_stands_in_for_a_dependencys_keeps_its_name() {
    let mut island = Island(hoi4d_testkit::snapshot(
        r#"
//- dependency/descriptor.mod
replace_path = "history/states"
//- dependency/history/states/1-A.txt
state = { id = 1 manpower = 10 provinces = { 1 } }
//- dependency/history/states/2-B.txt
state = { id = 2 manpower = 20 provinces = { 2 } }
"#,
    ));
    island
        .apply(json!([{"kind": "renumber_map_entity", "entity": "state", "fromId": 1, "toId": 2}]));
    assert_eq!([1, 2].map(|id| island.look("state", id)["manpower"].take()), [20, 10]);
    assert_eq!(island.0.files_under("history/states").count(), 2);
}

#[test]
fn an_amount_that_cannot_be_read_is_not_taken_for_zero() {
    let merge = json!({"kind": "merge_states", "sourceStateIds": [3], "targetStateId": 2});
    for (written, unreadable) in [("1001", "1.001.000"), ("steel = 5", "steel = lots")] {
        let island = Island::new(&RICH.replace(written, unreadable));
        assert_eq!(island.refusal(split()), "MAP_OPERATION_INVALID");
        assert_eq!(island.refusal(merge.clone()), "MAP_OPERATION_INVALID");
    }
    let state = Island::new(&RICH.replace("1001", "many")).look("state", 3);
    assert_eq!([&state["manpower"], &state["unreadable"]], [&json!(null), &json!(["manpower"])]);
}

#[test]
fn a_moved_entry_takes_the_value_of_its_constant_along() {
    let rich =
        RICH.replace("{ 6 2 }", "{ 6 @town }").replace("state = {\n", "@town = 2\nstate = {\n");
    let mut island = Island::new(&rich);
    island.apply(json!([split()]));
    assert_eq!(island.look("province", 6)["victoryPoints"], 2);
}

//! Positions, visibility, findings and routes.

use expect_test::expect;
use hoi4d_index::Snapshot;
use serde_json::{Value, json};

use super::{call, check, places, workspace};

const BRANCHES: &str = "
	focus = { id = root x = 2 y = 0 offset = { x = 4 y = 0 trigger = { has_war = yes } } }
	focus = { id = red x = 0 y = 1 relative_position_id = root prerequisite = { focus = root } allow_branch = { has_country_flag = red } }
	focus = { id = blue x = 0 y = 1 relative_position_id = root prerequisite = { focus = root } allow_branch = { has_country_flag = blue } }
	focus = { id = redder x = 0 y = 1 relative_position_id = red prerequisite = { focus = red } }
	focus = { id = own x = 2 y = 1 relative_position_id = red prerequisite = { focus = red } allow_branch = { always = yes } }
	focus = { id = either x = 0 y = 2 relative_position_id = red prerequisite = { focus = red focus = blue } }
";

fn linted(snapshot: &Snapshot) -> String {
    let lints = crate::feature().lints;
    let findings = lints.iter().flat_map(|lint| (lint.run)(snapshot).unwrap());
    findings.map(|it| format!("{} {}: {}\n", it.line, it.code(), it.message)).collect()
}

#[test]
fn a_scenario_settles_branches_and_offsets_carry_down() {
    let snapshot = workspace(BRANCHES, "");
    assert_eq!(
        places(&snapshot, Value::Null),
        "root 2,0; red? 2,1; blue? 2,1; redder? 2,2; own 4,2; either? 2,3"
    );
    let scenario = json!({"flags": ["blue"], "closedFlags": true, "state": {"has_war": true}});
    assert_eq!(
        places(&snapshot, scenario),
        "root 6,0; red- 6,1; blue 6,1; redder- 6,2; own 8,2; either 6,3"
    );
}

#[test]
fn alternatives_overlap_only_when_both_are_known_to_show() {
    let snapshot = workspace(BRANCHES, "");
    let tree = |scenario| {
        let arguments = json!({"treeId": "t", "scenario": scenario});
        call(&snapshot, "focus_inspect", arguments).unwrap().data["trees"][0].take()
    };
    assert_eq!(linted(&snapshot), "");
    assert_eq!(tree(Value::Null)["layoutQuality"]["overlaps"], 0);
    assert_eq!(tree(Value::Null)["visibility"]["alternatives"], json!(["blue"]));
    assert_eq!(
        tree(Value::Null)["visibility"]["missingFacts"],
        json!(["flag.blue", "flag.red", "has_war"])
    );
    assert_eq!(tree(json!({"flags": ["red", "blue"]}))["layoutQuality"]["overlaps"], 1);
}

#[test]
fn an_import_brings_the_shared_and_joint_focuses_below_it() {
    let shared = "//- mod/common/national_focus/shared.txt
@column = 6
shared_focus = { id = above x = @column y = 0 }
shared_focus = { id = ferry x = 0 y = 1 relative_position_id = above prerequisite = { focus = above } }
joint_focus = { id = pact x = 1 y = 1 relative_position_id = ferry prerequisite = { focus = ferry } }
shared_focus = { id = apart x = 9 y = 0 }
";
    let snapshot = workspace(" shared_focus = ferry\n", shared);
    assert_eq!(places(&snapshot, Value::Null), "ferry 6,1; pact 7,2");
    assert_eq!(linted(&snapshot), "");
    let file = json!({"relativePath": "common/national_focus/shared.txt"});
    assert_eq!(call(&snapshot, "focus_inspect", file).unwrap().data["trees"][0]["focusCount"], 4);
}

#[test]
fn each_fault_is_reported_once_at_its_cause() {
    let tree = "
	focus = { id = egg x = 0 y = 0 prerequisite = { focus = hen } }
	focus = { id = hen x = 0 y = 1 prerequisite = { focus = egg } }
	focus = { id = chick x = 0 y = 2 prerequisite = { focus = hen } }
	focus = { id = here relative_position_id = there }
	focus = { id = there relative_position_id = here }
	focus = { id = war x = 4 y = 0 mutually_exclusive = { focus = peace } }
	focus = { id = peace x = 6 y = 0 mutually_exclusive = { focus = war focus = trade } }
	focus = { id = trade x = 7 y = 0 }
	focus = { id = both x = 4 y = 1 prerequisite = { focus = war } prerequisite = { focus = peace } }
	focus = { id = one x = 0 y = 1 relative_position_id = last prerequisite = { focus = war focus = peace } }
	focus = { id = last x = 4 y = 0 }
	focus = { id = stray x = 9 y = 1 prerequisite = { focus = foreign } }
	focus = { id = typo x = 11 y = 1 prerequisite = { focus = nowhere } }
";
    let snapshot = workspace(tree, "focus_tree = { id = u focus = { id = foreign } }");
    expect![[r#"
        6 FOCUS_RELATIVE_POSITION_CYCLE: `here` is placed relative to `there`, which is placed relative to `here`
        9 FOCUS_EXCLUSION_ONE_SIDED: `peace` excludes `trade`, which does not exclude it
        12 FOCUS_ANCHOR_DEFINED_LATER: `one` is placed relative to `last`, which is defined after it
        3 FOCUS_PREREQUISITE_CYCLE: `egg` needs `hen`, which needs `egg`
        11 FOCUS_MUTUAL_EXCLUSION_CONTRADICTS_PATH: every route to `both` takes `war` after `peace`, which it excludes
        10 FOCUS_TOO_CLOSE: `trade` at (7, 0) is one column from `peace`
        12 FOCUS_DUPLICATE_COORDINATE: `one` at (4, 1) is in the same cell as `both`
        13 FOCUS_DUPLICATE_COORDINATE: `last` at (4, 0) is in the same cell as `war`
        3 FOCUS_PARENT_NOT_ABOVE: `egg` is not below its prerequisite `hen`
        14 FOCUS_PREREQUISITE_MISSING: `stray` needs `foreign`, which is not in `t`
    "#]].assert_eq(&linted(&snapshot));
    let data = call(&snapshot, "focus_inspect", json!({"treeId": "t"})).unwrap().data;
    let counts = &data["findingCounts"];
    assert_eq!([&counts["FOCUS_UNREACHABLE"], &counts["FOCUS_PREREQUISITE_MISSING"]], [1, 2]);
}

#[test]
fn missing_art_and_text_are_certain_only_with_the_game() {
    let tree = " focus = { id = a icon = { GFX_dull = { has_war = yes } GFX_absent = yes } }";
    let art = "//- mod/interface/a.gfx\nspriteTypes = { spriteType = { name = GFX_dull } }\n";
    let severities = |snapshot: &Snapshot| -> Value {
        let data = call(snapshot, "focus_inspect", json!({"treeId": "t"})).unwrap().data;
        data["findings"].as_array().unwrap().iter().map(|it| it["severity"].clone()).collect()
    };
    let (alone, with_game) =
        (workspace(tree, art), workspace(tree, &format!("{art}//- game/events/a.txt\n")));
    assert_eq!((severities(&alone), linted(&alone)), (json!(vec!["info"; 4]), String::new()));
    assert_eq!(severities(&with_game), json!(vec!["warning"; 4]));
    assert!(linted(&with_game).contains("`GFX_dull_shine`"));
}

#[test]
fn routes_share_their_steps_and_keep_to_one_side_of_an_exclusion() {
    let tree = "
	focus = { id = root cost = 1 }
	focus = { id = quick cost = 1 prerequisite = { focus = root } mutually_exclusive = { focus = slow } }
	focus = { id = slow cost = 4 prerequisite = { focus = root } mutually_exclusive = { focus = quick } }
	focus = { id = after cost = 2 prerequisite = { focus = slow } }
	focus = {
		id = goal cost = 1 prerequisite = { focus = quick focus = slow } prerequisite = { focus = after }
		completion_reward = { cheer = yes effect_tooltip = { country_event = a.3 } country_event = a.1 }
	}
";
    let more = "//- mod/common/scripted_effects/a.txt
cheer = { set_country_flag = cheered news_event = { id = a.2 } cheer = yes }
//- mod/common/defines/a.lua
NDefines.NFocus.FOCUS_POINT_DAYS = 10 -- slower
";
    let focus = &call(&workspace(tree, more), "focus_inspect", json!({"focusId": "goal"}))
        .unwrap()
        .data["focus"];
    assert_eq!(
        focus["routes"],
        json!([{"days": 80.0, "length": 4, "focuses": ["root", "slow", "after", "goal"]}])
    );
    assert_eq!(
        focus["fires"],
        json!({"events": ["a.1", "a.2"], "scriptedEffects": ["cheer"], "flags": ["cheered"]})
    );
}

#[test]
fn unknown_ids_get_near_names_and_a_palette_may_share_its_id() {
    let palette = "//- mod/common/continuous_focus/a.txt
continuous_focus_palette = { id = t default = yes position = { x = 50 y = 900 } focus = { id = drill } }";
    let snapshot = workspace(BRANCHES, palette);
    let inspect = |arguments| call(&snapshot, "focus_inspect", arguments);
    let failure = |arguments| {
        inspect(arguments).map(drop).map_err(|it| json!([it.code, it.details])).unwrap_err()
    };
    check(
        &failure(json!({"treeId": "T"})),
        expect![[r#"["FOCUS_TREE_NOT_FOUND",{"suggestions":["t"]}]"#]],
    );
    check(
        &failure(json!({"focusId": "reder"})),
        expect![[r#"["FOCUS_NOT_FOUND",{"suggestions":["redder"]}]"#]],
    );
    assert_eq!(inspect(json!({"paletteId": "t"})).unwrap().data["trees"][0]["focusCount"], 1);
    assert_eq!(inspect(json!({"treeId": "t"})).unwrap().data["trees"][0]["palette"]["y"], 900.0);
}

#[test]
fn a_route_names_what_it_does_not_account_for() {
    let tree = "
	focus = { id = root cost = 1 available = { always = yes } bypass = { } }
	focus = { id = gate cost = 1 prerequisite = { focus = root } available = { has_war = yes } }
	focus = { id = skip cost = 1 prerequisite = { focus = gate } bypass = { has_war = no } }
	focus = { id = stray cost = 1 prerequisite = { focus = root } prerequisite = { focus = foreign } }
	focus = { id = either cost = 1 prerequisite = { focus = stray focus = skip } }
";
    let focus = |id: &str, more: &str| {
        let reply = call(&workspace(tree, more), "focus_inspect", json!({"focusId": id}));
        reply.unwrap().data["focus"].take()
    };
    check(
        &focus("skip", "")["routes"],
        expect![[
            r#"[{"days":21.0,"length":3,"focuses":["root","gate","skip"],"mayWaitAt":["gate"],"mayBypass":["skip"]}]"#
        ]],
    );
    let stray = focus("stray", "");
    assert_eq!(stray["routes"][0]["needsOutsideTree"], json!(["foreign"]));
    assert_eq!(stray["daysToReach"], Value::Null);
    assert_eq!(focus("either", "")["daysToReach"], 28.0);
    let computed = "//- mod/common/defines/a.lua\nNDefines.NFocus.FOCUS_POINT_DAYS = WEEK\n";
    assert_eq!(focus("root", computed)["days"], Value::Null);
}

#[test]
fn branches_of_one_size_are_still_listed() {
    let focus = |at: i32| {
        let parent = if at % 4 == 0 { -1 } else { at - 1 };
        let needs = format!("prerequisite = {{ focus = f{parent} }}");
        let needs = if parent < 0 { "" } else { &needs };
        format!(" focus = {{ id = f{at} x = {} y = {} {needs} }}\n", at / 4 * 2, at % 4)
    };
    let snapshot = workspace(&(0..100).map(focus).collect::<String>(), "");
    let data = call(&snapshot, "focus_inspect", json!({"treeId": "t"})).unwrap().data;
    assert_eq!(data["trees"][0]["branches"].as_array().unwrap().len(), 24);
}

#[test]
fn a_country_that_is_kept_from_the_tree_is_not_its_actor() {
    let tree = " country = { factor = 1 modifier = { factor = 0 tag = FEN } }
	focus = { id = a allow_branch = { tag = ORS } }";
    assert_eq!(places(&workspace(tree, ""), Value::Null), "a? 0,0");
}

#[test]
fn arguments_without_effect_are_named() {
    let snapshot = workspace(BRANCHES, "");
    let ignored =
        |tool, arguments| call(&snapshot, tool, arguments).unwrap().data["ignoredArguments"].take();
    assert_eq!(ignored("focus_inspect", json!({"treeId": "t"})), Value::Null);
    assert_eq!(
        ignored("focus_inspect", json!({"laneSpacing": 2, "scenario": {}})),
        json!(["scenario", "laneSpacing"])
    );
    assert_eq!(
        ignored("focus_render", json!({"columns": 2, "inline": true, "reviewScale": 0.5})),
        json!(["columns", "reviewScale"])
    );
    let placement = json!({"focusIds": ["own"], "anchorId": "red", "allowShift": true});
    assert_eq!(
        ignored("focus_rewrite", json!({"placement": placement})),
        json!(["placement.allowShift"])
    );
    let focus = json!({"id": "new", "laneId": "l", "position": {"mode": "auto", "preferredX": 3}});
    assert_eq!(
        ignored(
            "focus_rewrite",
            json!({"plan": {"id": "t", "focuses": [focus]}, "pinnedFocusIds": ["red"]})
        ),
        json!(["pinnedFocusIds", "plan.focuses.laneId", "plan.focuses.preferredX"])
    );
}

#[test]
fn a_branch_that_is_kept_from_this_tree_is_hidden() {
    let tree = " focus = { id = a allow_branch = { NOT = { has_focus_tree = t } } }
	focus = { id = b allow_branch = { has_focus_tree = u } }";
    assert_eq!(places(&workspace(tree, ""), Value::Null), "a- 0,0; b- 0,0");
}

#[test]
fn findings_that_would_mislead_or_repeat_are_left_out() {
    let tree = "
	focus = { id = first x = 0 y = 0 mutually_exclusive = { focus = next focus = scripted } }
	focus = { id = next x = 0 y = 1 prerequisite = { focus = first } }
	focus = { id = scripted x = 2 y = 0 available = { always = no } }
	focus = { id = high x = 4 y = 0 prerequisite = { focus = first focus = next } }
";
    expect![[r#"
        6 FOCUS_PARENT_NOT_ABOVE: `high` is not below its prerequisite `next`
    "#]]
    .assert_eq(&linted(&workspace(tree, "")));
}

#[test]
fn art_that_the_absent_game_may_have_is_one_note() {
    let focus = |at| format!(" focus = {{ id = f{at} x = {} icon = GFX_{at} }}\n", 2 * at);
    let sprite = |at| format!("spriteType = {{ name = GFX_{at} }} ");
    let sprites: String = (0..7).map(sprite).collect();
    let art = format!("//- mod/interface/a.gfx\nspriteTypes = {{ {sprites} }}\n");
    let snapshot = workspace(&(0..9).map(focus).collect::<String>(), &art);
    let data = call(&snapshot, "focus_inspect", json!({"treeId": "t"})).unwrap().data;
    let counts = &data["findingCounts"];
    assert_eq!([&counts["FOCUS_ICON_SHINE_MISSING"], &counts["FOCUS_ICON_MISSING"]], [1, 1]);
    assert!(data["findings"].to_string().contains("`GFX_4_shine` and 2 more"));
}

#[test]
fn a_file_that_is_there_in_two_spellings_is_one_finding() {
    let tree = " focus = { id = a } focus = { id = b x = 2 }";
    let twin =
        format!("//- mod/common/national_focus/Any name.txt\nfocus_tree = {{ id = u{tree} }}");
    let data = call(&workspace(tree, &twin), "focus_inspect", json!({"treeId": "t"})).unwrap().data;
    assert_eq!(data["findingCounts"]["FOCUS_DUPLICATE_ID"], 1);
}

#[test]
fn the_cheapest_of_very_many_routes_is_found() {
    let focus = |at: usize| {
        let above = at / 2 * 2;
        let needs = |it| format!("prerequisite = {{ focus = f{it} focus = f{} }}", it + 1);
        let needs = above.checked_sub(2).map(needs).unwrap_or_default();
        format!(" focus = {{ id = f{at} cost = {} {needs} }}\n", 1 + at % 2)
    };
    let snapshot = workspace(&(0..200).map(focus).collect::<String>(), "");
    let focus =
        &call(&snapshot, "focus_inspect", json!({"focusId": "f198"})).unwrap().data["focus"];
    assert_eq!([&focus["daysToReach"], &focus["routesComplete"]], [&json!(700.0), &json!(false)]);
}

//! What scenarios decide, and what stays unknown.

use serde_json::json;

use super::{call, elements, field, workspace};
use crate::wording::formatted;

const TABS: &str =
    "iconType = { name = one spriteType = GFX_two } iconType = { name = two spriteType = GFX_two }";
const TAB_LOGIC: &str = "triggers = {
    one_visible = { check_variable = { tab = 1 } has_country_flag = open }
    two_visible = { check_variable = { tab = 2 } }
}";

#[test]
fn assumed_facts_draw_one_state_and_are_never_reported_as_known() {
    let snapshot = workspace(TABS, TAB_LOGIC, "");
    let all = elements(&snapshot, json!({}));
    let both = |all: &[_], key| json!([field(all, "one", key)[0], field(all, "two", key)[0]]);
    assert_eq!(both(&all, "visible"), json!(["unknown", "unknown"]));
    assert_eq!(both(&all, "drawn"), json!([true, false]));
    assert_eq!(
        both(&elements(&snapshot, json!({"unknown": "show"})), "drawn"),
        json!([true, true])
    );

    let assumed =
        call(&snapshot, "gui_render", json!({})).unwrap().data["fidelity"]["assumed"].take();
    assert_eq!(assumed, json!({"flag.open": true, "variable.tab": 1}));
    assert_eq!(
        both(&elements(&snapshot, json!({"state": assumed})), "visible"),
        json!([null, false])
    );
    let given = json!({"variables": {"tab": 2}, "flags": {"open": true}});
    assert_eq!(both(&elements(&snapshot, given), "visible"), json!([false, null]));
}

#[test]
fn expectations_hold_only_on_what_is_known() {
    let snapshot = workspace(TABS, TAB_LOGIC, "");
    let failed = |values, expectations| {
        let scenario = json!({"values": values, "expectations": expectations});
        call(&snapshot, "gui_inspect", json!({"scenario": scenario})).unwrap().data["expectations"]
            ["failed"]
            .take()
    };
    assert_eq!(
        failed(
            json!({"tab": 2}),
            json!({"visible": ["two"], "hidden": ["one"], "centeredOn": {"one": "two"}})
        ),
        0
    );
    assert_eq!(failed(json!({}), json!({"visible": ["one"], "hidden": ["two", "absent"]})), 3);
    assert_eq!(failed(json!({}), json!({"containedBy": {"one": "w"}})), 1);
}

#[test]
fn rows_get_their_values_scopes_and_properties() {
    let snapshot = workspace(
        "gridBoxType = { name = g slotsize = { width = 100 height = 20 } format = UPPER_LEFT }",
        r#"dynamic_lists = { g = { array = members change_scope = yes entry_container = row } }
        properties = { i = { image = "[Picture]" x = stock } }"#,
        r#"containerWindowType = { name = row
            instantTextBoxType = { name = t font = ten maxWidth = 900 text = line }
            iconType = { name = i spriteType = GFX_clear } }
//- mod/common/country_tags/a.txt
AAA = "a.txt" BBB = "b.txt"
//- mod/common/scripted_localisation/a.txt
defined_text = { name = Picture
    text = { trigger = { check_variable = { stock > 5 } } localization_key = GFX_two }
    text = { localization_key = GFX_bar } }
//- mod/localisation/english/a_l_english.yml
l_english:
 AAA: "Aland"
 BBB: "Bland"
 has: "has"
 line: "[?i] [This.GetName] $has$ [?stock|1] [?lost]"
//- mod/localisation/german/a_l_german.yml
l_german:
 has: "hat"
"#,
    );
    let mut scenario =
        json!({"values": {"members": ["AAA", "BBB"], "AAA.stock": 7, "BBB.stock": 2}});
    let all = elements(&snapshot, scenario.clone());
    assert_eq!(field(&all, "t", "text"), json!(["0 Aland has 7.0 ?", "1 Bland has 2.0 ?"]));
    assert_eq!(field(&all, "i", "sprite"), json!(["GFX_two", "GFX_bar"]));
    assert_eq!(field(&all, "i", "rect"), json!([[7, 0, 40, 20], [2, 20, 100, 10]]));
    scenario["language"] = "l_german".into();
    scenario["lists"] = json!({"g": [{"value": "BBB", "lost": 4}]});
    assert_eq!(field(&elements(&snapshot, scenario), "t", "text"), json!(["0 Bland hat 2.0 4"]));
}

#[test]
fn generated_scenarios_follow_their_seed_and_range() {
    let snapshot =
        workspace(r#"instantTextBoxType = { name = t font = ten text = "[?a] [?a]" }"#, "", "");
    let text = |seed: &str| {
        let generator = json!({"seed": seed, "numericMinimum": 1000, "numericMaximum": 9000});
        let data = call(
            &snapshot,
            "gui_inspect",
            json!({"element": "t", "generatedScenarios": generator}),
        )
        .unwrap()
        .data;
        data["element"]["text"].as_str().unwrap().to_string()
    };
    let first = text("a");
    assert!(first == text("a") && first != text("b"));
    assert_eq!(first.split_once(' '), Some((&first[..4], &first[..4])));
}

#[test]
fn numbers_follow_their_format() {
    for (number, format, text) in [
        (1.5, "", "1.5"),
        (100.0, "", "100"),
        (0.256, "%0", "26%"),
        (2.0, ".1%%", "2.0%"),
        (3.0, "=+", "§G+3§!"),
        (3.0, "-", "§R3§!"),
        (12_500.0, "*1Y", "§Y12.5K§!"),
    ] {
        assert_eq!(formatted(number, format), text);
    }
}

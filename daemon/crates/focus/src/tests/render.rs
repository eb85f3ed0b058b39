//! What a render shows, read from its marks and its SVG.

use hoi4d_index::Snapshot;
use serde_json::{Value, json};

use super::{call, workspace};

fn artifact(snapshot: &Snapshot, mut arguments: Value, output: &str) -> String {
    arguments["outputs"] = json!([output]);
    let mut reply = call(snapshot, "focus_render", arguments).unwrap();
    String::from_utf8(reply.artifacts.remove(0).bytes).unwrap()
}

#[test]
fn a_crop_brings_its_alternative_to_the_front() {
    let tree = "
	focus = { id = red allow_branch = { has_country_flag = red } }
	focus = { id = blue allow_branch = { has_country_flag = blue } }
	focus = { id = bluer x = 2 y = 1 prerequisite = { focus = blue } }
";
    let shown = |arguments| -> Value {
        let all: Value =
            serde_json::from_str(&artifact(&workspace(tree, ""), arguments, "json")).unwrap();
        all["marks"].as_array().unwrap().iter().map(|mark| mark["id"].clone()).collect()
    };
    assert_eq!(shown(json!({})), json!(["red"]));
    assert_eq!(shown(json!({"cropFocusIds": ["bluer"]})), json!(["blue", "bluer"]));
}

#[test]
fn only_a_choice_of_prerequisites_is_dotted_and_titles_stay_text() {
    let texts = "//- mod/localisation/a_l_english.yml\nl_english:\n a: \"§Y<i>&§!\"\n";
    let svg = |group: &str| {
        let tree = format!(
            " focus = {{ id = a }} focus = {{ id = b x = 2 }} focus = {{ id = c x = 1 y = 1 prerequisite = {{ {group} }} }}"
        );
        artifact(&workspace(&tree, texts), json!({}), "svg")
    };
    assert!(svg("focus = a focus = b").contains("stroke-dasharray"));
    assert!(!svg("focus = a").contains("stroke-dasharray"));
    assert!(svg("focus = a").contains(">&lt;i&gt;&amp;<"));
}

#[test]
fn a_wide_tree_gives_an_overview_whose_branches_can_be_read() {
    let focus = |at: i32| {
        let parent = if at % 4 == 0 {
            String::new()
        } else {
            format!("prerequisite = {{ focus = f{} }}", at - 1)
        };
        format!(
            " focus = {{ id = f{at} icon = GFX_absent x = {} y = {} {parent} }}\n",
            at / 4 * 30,
            at % 4
        )
    };
    let snapshot = workspace(&(0..12).map(focus).collect::<String>(), "");
    let render = |arguments| call(&snapshot, "focus_render", arguments).unwrap().data;
    let overview = render(json!({}));
    assert_eq!(
        (&overview["view"], &overview["branches"][2]["id"]),
        (&json!("overview"), &json!("f8"))
    );
    assert!(overview["picture"]["missing"].to_string().contains("GFX_absent"));
    assert_eq!(render(json!({"cropBranchIds": ["f8"]}))["picture"]["scale"], 1.0);
    assert_eq!(render(json!({"cropBranchIds": ["f0", "f8"]}))["view"], "panels");
}

#[test]
fn absurd_trees_still_draw() {
    let far = " focus = { id = a x = 99999999999 y = -99999999 } focus = { id = b prerequisite = { focus = a focus = b } }";
    for tree in ["\n", far] {
        let reply =
            call(&workspace(tree, ""), "focus_render", json!({"outputs": ["svg"]})).unwrap();
        assert!(reply.image.unwrap().starts_with(b"\x89PNG"));
    }
}

//! A small tree with its `.gui`.

use expect_test::{Expect, expect};
use hoi4d_testkit::{call, snapshot};
use serde_json::{Value, json};

use crate::folder::Folder;
use crate::tree::Tree;

const MOD: &str = r#"
//- game/common/technology_tags/a.txt
technology_categories = { guns ships } technology_folders = { f g }
//- mod/common/technologies/a.txt
technologies = {
  @late = 4
  root = { start_year = 1936 research_cost = 2 categories = { guns } enable_equipments = { rifle } sub_technologies = { sub }
    folder = { name = f position = { x = 0 y = 0 } } path = { leads_to_tech = left } path = { leads_to_tech = right } }
  left = { start_year = 1930 XOR = { right } folder = { name = f position = { x = 1 y = @late } } path = { leads_to_tech = end } }
  right = { folder = { name = f position = { x = 1 y = 4 } } path = { leads_to_tech = end ignore_for_layout = yes } path = { leads_to_tech = gone } }
  end = { dependencies = { lone = 1 } folder = { name = f position = { x = 0 y = 6 } } }
  lone = { categories = { ships } folder = { name = f position = { x = 5 y = 0 } } }
  sub = { } guns = { }
  hen = { folder = { name = g position = { x = 0 y = 0 } } path = { leads_to_tech = egg } }
  egg = { path = { leads_to_tech = hen } }
}
//- mod/common/doctrines/grand_doctrines/a.txt
grand = { folder = land tracks = { foot } }
//- mod/common/doctrines/tracks/a.txt
foot = { }
//- mod/common/doctrines/subdoctrines/land/a.txt
march = { track = foot rewards = { first = { enable_tactic = rush } } }
//- mod/interface/a.gui
guiTypes = {
  containerWindowType = { name = countrytechtreeview containerWindowType = { name = f position = { x = 0 y = 47 }
    containerWindowType = { name = inner position = { x = 10 y = 20 }
      gridboxtype = { name = root_tree position = { x = 100 y = 200 } slotsize = { width = 70 height = 60 } format = "LEFT" }
      instantTextBoxType = { name = year text = "1936" position = { x = 100 y = 100 } } } } }
  containerWindowType = { name = techtree_f_item position = { x = -50 y = -5 } size = { width = 170 height = 80 } }
  containerWindowType = { name = techtree_f_small_item position = { x = 0 y = 0 } size = { width = 72 height = 72 } }
}
//- mod/common/scripted_effects/a.txt
teach = { set_technology = { root = 1 left = 0 guns = 1 } effect_tooltip = { set_technology = { root = 1 } } }
//- mod/common/national_focus/a.txt
shared_focus = { id = study completion_reward = { teach = yes add_tech_bonus = { bonus = 0.5 uses = 2 category = guns } } }
"#;

fn check(arguments: Value, field: &str, expected: Expect) {
    let data = call(crate::feature(), &snapshot(MOD), "tech_inspect", arguments)
        .map_or_else(|error| json!({field: error.message}), |reply| reply.data);
    expected.assert_eq(&data.get(field).unwrap_or(&data).to_string().replace('"', ""));
}

#[test]
fn a_left_grid_swaps_the_axes_and_items_have_their_own_sizes() {
    let snapshot = snapshot(MOD);
    let tree = Tree::of(&snapshot).unwrap();
    let folder = Folder::of(&snapshot, &tree, "f").unwrap().unwrap();
    let rect = |id| {
        folder
            .items
            .iter()
            .find(|slot| tree.techs[slot.tech].id() == id)
            .map(|slot| [slot.rect.x, slot.rect.y, slot.rect.width])
    };
    assert_eq!(rect("root"), Some([10.0 + 100.0 - 50.0, 20.0 + 200.0 - 5.0, 170.0]));
    assert_eq!(rect("left"), Some([110.0 + 4.0 * 70.0, 220.0 + 60.0, 72.0]));
    assert_eq!(rect("lone"), None);
}

#[test]
fn paths_are_alternatives_and_dependencies_are_not() {
    check(
        json!({"technologyId": "end"}),
        "",
        expect![
            "{kind:technology,id:end,path:common/technologies/a.txt,rootKind:mod,line:7,folders:[{id:f,x:0.0,y:6.0}],needsAnyOf:[left,right],needsAllOf:[lone],grantedBy:[],grantedByTotal:0,bonuses:[],bonusesTotal:0}"
        ],
    );
    check(json!({"mode": "impact", "technologyId": "left"}), "cutOff", expect!["[]"]);
    check(json!({"mode": "impact", "technologyId": "lone"}), "cutOff", expect!["[end]"]);
    check(
        json!({"mode": "trace", "technologyId": "march", "direction": "prerequisites"}),
        "technologies",
        expect![
            "[{kind:subdoctrine,id:march,path:common/doctrines/subdoctrines/land/a.txt,rootKind:mod,line:1,offeredBy:[foot]},{kind:doctrine_track,id:foot,path:common/doctrines/tracks/a.txt,rootKind:mod,line:1,offeredBy:[grand]},{kind:grand_doctrine,id:grand,path:common/doctrines/grand_doctrines/a.txt,rootKind:mod,line:1}]"
        ],
    );
    check(
        json!({"technologyId": "rot"}),
        "error",
        expect!["there is no technology or doctrine `rot`; did you mean `root`?"],
    );
}

#[test]
fn grants_bonuses_and_unlocks_are_found() {
    check(
        json!({"technologyId": "root"}),
        "bonuses",
        expect![
            "[{from:study,fromKind:focus,path:common/national_focus/a.txt,rootKind:mod,command:add_tech_bonus,target:guns,isCategory:true,line:1,bonus:0.5,uses:2.0}]"
        ],
    );
    check(
        json!({"mode": "helper_expansion"}),
        "grants",
        expect![
            "[{from:teach,fromKind:scripted_effect,path:common/scripted_effects/a.txt,rootKind:mod,command:set_technology,target:root,isCategory:false,line:1,calledBy:[study],calledByTotal:1},{from:teach,fromKind:scripted_effect,path:common/scripted_effects/a.txt,rootKind:mod,command:set_technology,target:guns,isCategory:false,line:1,calledBy:[study],calledByTotal:1}]"
        ],
    );
    check(
        json!({"mode": "bonus_coverage"}),
        "categories",
        expect!["[{id:ships,technologies:1,bonuses:0},{id:guns,technologies:1,bonuses:1}]"],
    );
    check(
        json!({"mode": "unlocks", "targetId": "rush"}),
        "unlocks",
        expect![
            "[{technology:march,path:common/doctrines/subdoctrines/land/a.txt,rootKind:mod,line:1,kind:combat_tactic,id:rush,defined:false}]"
        ],
    );
}

#[test]
fn faults_and_changes_are_reported() {
    let codes = crate::lints::RULES.iter().map(|rule| rule.code.name).collect::<Vec<_>>();
    check(
        json!({"mode": "lint", "codes": codes}),
        "counts",
        expect![
            "{TECH_CHILD_EARLIER_THAN_PARENTS:1,TECH_EXCLUSION_ONE_SIDED:1,TECH_FOLDER_COORDINATE_OVERLAP:1,TECH_GRIDBOX_MISSING:1,TECH_PREREQUISITE_CYCLE:1}"
        ],
    );
    check(
        json!({"mode": "folders"}),
        "folders",
        expect![
            "[{id:f,technologies:5,years:[1930,1936],roots:[root,lone],rootsTotal:2,gui:interface/a.gui:2},{id:g,technologies:1,years:null,roots:[hen],rootsTotal:1,gui:null},{id:land,technologies:3,years:null,roots:[grand],rootsTotal:1,gui:null}]"
        ],
    );
    let proposed = json!([{"relativePath": "common/doctrines/grand_doctrines/a.txt", "source": "grand = { folder = land xp_cost = 5 tracks = { foot } }"}]);
    check(
        json!({"mode": "compare", "proposedSources": proposed}),
        "changed",
        expect![
            "[{id:grand,path:common/doctrines/grand_doctrines/a.txt,line:1,fields:{cost:{before:null,after:5.0}}}]"
        ],
    );
}

#[test]
fn every_view_draws_and_a_folder_without_a_gui_says_so() {
    let render =
        |arguments| call(crate::feature(), &snapshot(MOD), "tech_render", arguments).unwrap();
    for view in [
        "summary",
        "dependencies",
        "technology",
        "doctrine",
        "exclusive",
        "memberships",
        "bonuses",
        "grants",
        "unlocks",
        "metadata",
        "assets",
        "unresolved",
    ] {
        let reply = render(json!({"view": view}));
        assert!(
            reply.image.is_some() && reply.data["drawn"].as_u64() >= Some(2),
            "{view}: {}",
            reply.data
        );
    }
    assert_eq!(render(json!({"folderId": "f"})).data["withoutGridBox"]["first"], json!(["lone"]));
    assert_eq!(render(json!({"folderId": "g"})).data["layout"], "automatic");
}

fn ask(technologies: &str, more: &str, arguments: Value) -> Value {
    let files =
        format!("//- mod/common/technologies/a.txt\ntechnologies = {{ {technologies} }}\n{more}");
    call(crate::feature(), &snapshot(&files), "tech_inspect", arguments).unwrap().data
}

#[test]
fn the_absent_game_may_lead_into_a_circle_of_paths() {
    let severity = |technologies| {
        let lint = json!({"mode": "lint", "codes": ["TECH_PREREQUISITE_CYCLE"]});
        ask(technologies, "", lint)["findings"][0]["severity"].take()
    };
    let paths = "hen = { path = { leads_to_tech = egg } } egg = { path = { leads_to_tech = hen } }";
    assert_eq!(severity(paths), "warning");
    let needs = "hen = { dependencies = { egg = 1 } } egg = { dependencies = { hen = 1 } }";
    assert_eq!(severity(needs), "error");
}

#[test]
fn a_doctrine_is_not_compared_with_the_technology_of_its_name() {
    let doctrine = "//- mod/common/doctrines/tracks/a.txt\nfoot = { }";
    let proposed = json!([{"relativePath": "events/a.txt", "source": ""}]);
    let compare = json!({"mode": "compare", "proposedSources": proposed});
    assert_eq!(ask("foot = { start_year = 1936 }", doctrine, compare)["changed"], json!([]));
}

#[test]
fn arguments_that_a_mode_does_not_read_are_named() {
    let explain = json!({"technologyId": "a", "maxDepth": 2, "limit": 3, "render": true});
    assert_eq!(ask("a = { }", "", explain)["ignoredArguments"], json!(["maxDepth", "render"]));
}

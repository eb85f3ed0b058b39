//! The bytes that a rewrite leaves, and the layouts that it finds.

use expect_test::expect;
use hoi4d_index::Snapshot;
use hoi4d_tool::Status;
use serde_json::{Value, json};

use super::{PATH, call, places, workspace};

const TREE: &str = "
	shortcut = { name = jump target = root } # kept
	focus = {
		id = root
		x = 2
		y = 0
	}
	focus = {
		id = mid
		prerequisite = { focus = root }
		relative_position_id = root
		x = 0 # under it
		y = 1
	}
	focus = {
		id = leaf
		prerequisite = { focus = mid }
		relative_position_id = mid
		x = 1
		y = 1
	}
";

fn rewritten(snapshot: &Snapshot, arguments: Value) -> (Snapshot, Value) {
    let reply = call(snapshot, "focus_rewrite", arguments).unwrap();
    assert_eq!(reply.status, Status::Ok, "{}", reply.data);
    let files = reply.commit.into_iter().flat_map(|it| it.files).map(|file| (file.path, file.new));
    (snapshot.with(files), reply.data)
}

fn operated(operations: Value) -> Snapshot {
    rewritten(&workspace(TREE, ""), json!({"treeId": "t", "operations": operations})).0
}

fn text(snapshot: &Snapshot, path: &str) -> String {
    String::from_utf8(snapshot.file(path).unwrap().read().unwrap().into()).unwrap()
}

#[test]
fn a_new_focus_finds_a_cell_and_gets_its_texts() {
    let add = json!({
        "op": "add", "id": "side", "title": "A \"side\"", "description": "Two\nlines", "prerequisites": "root",
        "mutuallyExclusive": ["mid"], "completionReward": "add_stability = 0.1 # calm",
    });
    let before = hoi4d_testkit::snapshot(&format!(
        "//- mod/{PATH}\n\u{feff}focus_tree = {{\r\n\tid = t{}}}\r\n",
        TREE.replace('\n', "\r\n")
    ));
    let (after, _) = rewritten(&before, json!({"operations": [add]}));
    let file = text(&after, PATH);
    assert!(file.starts_with('\u{feff}') && !file.replace("\r\n", "").contains('\n'));
    expect![[r#"
        focus_tree = {
        	id = t
        	shortcut = { name = jump target = root } # kept
        	focus = {
        		id = root
        		x = 2
        		y = 0
        	}
        	focus = {
        		id = mid
        		prerequisite = { focus = root }
        		mutually_exclusive = { focus = side }
        		relative_position_id = root
        		x = 0 # under it
        		y = 1
        	}
        	focus = {
        		id = leaf
        		prerequisite = { focus = mid }
        		relative_position_id = mid
        		x = 1
        		y = 1
        	}
        	focus = {
        		id = side
        		prerequisite = { focus = root }
        		mutually_exclusive = { focus = mid }
        		relative_position_id = root
        		x = 2
        		y = 1
        		cost = 10
        		completion_reward = {
        			add_stability = 0.1 # calm
        		}
        	}
        }
    "#]]
    .assert_eq(&file[3..].replace('\r', ""));
    let said = |key| after.text(key, hoi4d_rules::Language::ENGLISH).unwrap().unwrap();
    assert!(said("side").contains("side") && said("side_desc") == "Two\\nlines");
}

#[test]
fn a_move_takes_anchored_focuses_along_unless_it_is_alone() {
    let moved = |operation| places(&operated(json!([operation])), Value::Null);
    assert_eq!(moved(json!({"op": "move", "id": "mid", "x": 6})), "root 2,0; mid 6,1; leaf 7,2");
    assert_eq!(
        moved(json!({"op": "move", "id": "mid", "x": 6, "alone": true})),
        "root 2,0; mid 6,1; leaf 3,2"
    );
    assert_eq!(
        moved(json!({"op": "move", "id": "leaf", "relativeTo": "root", "x": -2})),
        "root 2,0; mid 2,1; leaf 0,2"
    );
    assert_eq!(moved(json!({"op": "move", "id": "leaf"})), "root 2,0; mid 2,1; leaf 2,2");
}

#[test]
fn removal_reconnects_what_hung_on_the_focus() {
    let after = operated(json!([{"op": "remove", "id": "mid"}]));
    assert_eq!(places(&after, Value::Null), "root 2,0; leaf 3,2");
    assert!(
        text(&after, PATH)
            .contains("prerequisite = { focus = root }\n\t\trelative_position_id = root")
    );
}

#[test]
fn unlinking_and_unsetting_restore_every_byte() {
    let original = text(&workspace(TREE, ""), PATH);
    for kind in ["prerequisite", "alternative", "exclusive"] {
        let link = json!({"op": "link", "from": "root", "to": "leaf", "kind": kind});
        assert_ne!(text(&operated(json!([link])), PATH), original);
        let unlink = json!({"op": "unlink", "from": "root", "to": "leaf"});
        assert_eq!(text(&operated(json!([link, unlink])), PATH), original, "{kind}");
    }
    let set = json!({"op": "update", "id": "mid", "cost": 5, "mutuallyExclusive": ["leaf"], "script": "cancelable = no"});
    let unset = json!({"op": "update", "id": "mid", "mutuallyExclusive": [], "unset": ["cost", "cancelable"]});
    assert_eq!(text(&operated(json!([set, unset])), PATH), original);
}

#[test]
fn bad_changes_write_nothing() {
    let snapshot = workspace(TREE, "");
    let outcome = |operation| match call(
        &snapshot,
        "focus_rewrite",
        json!({"treeId": "t", "operations": [operation]}),
    ) {
        Ok(reply) => reply.commit.map_or(reply.code, |_| "written"),
        Err(error) => error.code,
    };
    assert_eq!(outcome(json!({"op": "link", "from": "leaf", "to": "root"})), "REWRITE_BLOCKED");
    assert_eq!(
        outcome(json!({"op": "move", "id": "root", "relativeTo": "leaf"})),
        "REWRITE_BLOCKED"
    );
    assert_eq!(outcome(json!({"op": "add", "id": "mid"})), "FOCUS_EXISTS");
    assert_eq!(outcome(json!({"op": "add", "id": "a } b"})), "ID_INVALID");
    assert_eq!(
        outcome(json!({"op": "add", "id": "a", "prerequisites": ["rot"]})),
        "FOCUS_NOT_FOUND"
    );
    assert_eq!(
        outcome(json!({"op": "add", "id": "a", "available": "} focus = {"})),
        "BODY_INVALID"
    );
    assert_eq!(
        outcome(json!({"op": "update", "id": "mid", "script": "id = other"})),
        "INVALID_ARGUMENTS"
    );
}

#[test]
fn a_plan_without_coordinates_makes_a_tree_and_can_be_sent_again() {
    let plan = json!({"plan": {"id": "t", "countryTags": ["FEN"], "focuses": [
        {"id": "a"},
        {"id": "b", "prerequisites": ["a"], "mutuallyExclusive": ["c"]},
        {"id": "c", "prerequisites": ["a"]},
        {"id": "d", "prerequisites": [["b", "c"]]},
    ]}});
    let (made, _) = rewritten(&hoi4d_testkit::snapshot("//- mod/descriptor.mod\n"), plan.clone());
    assert_eq!(places(&made, Value::Null), "a 1,0; b 0,1; c 2,1; d 1,2");
    assert_eq!(call(&made, "focus_rewrite", plan).unwrap().code, "FOCUS_CHANGES_UNCHANGED");
}

#[test]
fn the_other_servers_plan_is_accepted() {
    let focus = |id: &str, position: Value, parents: Value| {
        json!({
            "id": id, "label": id, "laneId": "l", "position": position, "visibility": "normal",
            "prerequisites": {"operator": "and", "groups": parents}, "mutuallyExclusive": [], "routeLocks": [],
            "convergence": false, "sharedSupport": false, "icons": [{"kind": "static", "sprite": "GFX_a"}],
            "localisation": {"titleKey": id, "descriptionKey": format!("{id}_desc")},
            "ai": {"majorRoute": false, "strategyIds": []}, "filters": [], "links": [], "rawPassthrough": [],
        })
    };
    let under_top = json!([{"operator": "or", "focusIds": ["top"], "rawPassthrough": []}]);
    let mut last = focus("free", json!({"mode": "auto", "pinned": false}), under_top.clone());
    last["availability"] = json!({"text": "{ has_war = no }", "referencedFocusIds": []});
    last["routeLocks"] =
        json!([{"id": "k", "mode": "all", "requiredFocusIds": [], "excludedFocusIds": ["near"]}]);
    let plan = json!({
        "schemaVersion": 1, "id": "t", "default": false, "branchGroups": [], "laneGroups": [], "entryFocusIds": ["top"],
        "countryAssignment": {"raw": {"text": "{ factor = 1 }"}, "countryTags": []},
        "sharedFocusIds": [], "continuousFocusPaletteIds": [], "continuousFocusIds": [], "provenance": {},
        "rawPassthrough": [{"kind": "assignment", "order": 0, "text": "reset_on_civilwar = no"}],
        "focuses": [
            focus("near", json!({"mode": "relative", "x": 0, "y": 1, "relativeTo": "top", "pinned": true}), under_top),
            focus("top", json!({"mode": "fixed", "x": 0, "y": 0, "pinned": true}), json!([])),
            last,
        ],
    });
    let arguments = json!({"relativePath": PATH, "plan": plan, "createIfMissing": true});
    let (made, _) = rewritten(&hoi4d_testkit::snapshot("//- mod/descriptor.mod\n"), arguments);
    assert_eq!(places(&made, Value::Null), "top 0,0; near 0,1; free 2,1");
    expect![[r#"
        focus_tree = {
        	id = t
        	country = { factor = 1 }
        	default = no
        	reset_on_civilwar = no
        	focus = {
        		id = top
        		x = 0
        		y = 0
        		cost = 10
        		icon = GFX_a
        	}

        	focus = {
        		id = near
        		prerequisite = { focus = top }
        		relative_position_id = top
        		x = 0
        		y = 1
        		cost = 10
        		icon = GFX_a
        	}

        	focus = {
        		id = free
        		prerequisite = { focus = top }
        		relative_position_id = top
        		x = 2
        		y = 1
        		cost = 10
        		available = {
        			has_war = no
        			NOT = { has_completed_focus = near }
        		}
        		icon = GFX_a
        	}
        }
    "#]]
    .assert_eq(&text(&made, PATH));
}

/// Every focus in one cell, with prerequisites from a fixed sequence.
fn heap(count: usize) -> Snapshot {
    let focus = |at: usize| {
        let parents =
            [at * 7 / 11, at * 5 % at.max(1), at / 2].into_iter().take(at.min(1 + at % 5 / 4 * 2));
        let parents: String =
            parents.map(|it| format!("prerequisite = {{ focus = f{it} }} ")).collect();
        format!("\n\tfocus = {{ id = f{at} {parents}x = 4 y = 0 cost = {at} }} # note\n")
    };
    workspace(&(0..count).map(focus).collect::<String>(), "")
}

#[test]
fn compaction_changes_only_coordinates_and_keeps_pins() {
    let before = heap(60);
    for pins in [json!([]), json!(["f0"])] {
        let (after, data) =
            rewritten(&before, json!({"layoutMode": "compact", "pinnedFocusIds": pins}));
        let measures = &data["layout"]["after"];
        assert_eq!(
            [&measures["overlaps"], &measures["tooClose"], &measures["parentsNotAbove"]],
            [0; 3]
        );
        assert_eq!(data["layout"]["before"]["overlaps"], 59);
        let rest = |snapshot| -> Vec<String> {
            let around = |line: &str| {
                Some([line.split_once("x = ")?.0, line.split_once("cost")?.1].concat())
            };
            text(snapshot, PATH).lines().map(|line| around(line).unwrap_or(line.into())).collect()
        };
        assert_eq!(rest(&after), rest(&before));
        assert!(pins == json!([]) || places(&after, Value::Null).starts_with("f0 4,0;"));
    }
}

#[test]
fn a_branch_a_placement_and_a_symmetry_move_only_what_they_name() {
    let before = workspace(
        &format!("{TREE} focus = {{ id = twin prerequisite = {{ focus = mid }} x = 9 y = 2 }}\n"),
        "",
    );
    let laid = |arguments| places(&rewritten(&before, arguments).0, Value::Null);
    assert_eq!(laid(json!({"compactBranchIds": ["mid"]})), "root 2,0; mid 2,1; leaf 1,2; twin 3,2");
    let placement = json!({"focusIds": ["twin"], "anchorId": "leaf", "preferSide": "left"});
    assert_eq!(laid(json!({"placement": placement})), "root 2,0; mid 2,1; leaf 3,2; twin 1,2");
    let groups = json!([{"centerFocusId": "mid", "pairs": [{"leftFocusId": "twin", "rightFocusId": "leaf"}]}]);
    assert_eq!(laid(json!({"symmetryGroups": groups})), "root 1,0; mid 1,1; leaf 2,2; twin 0,2");
    let tidy = rewritten(&before, json!({"layoutMode": "compact"})).0;
    let again = call(&tidy, "focus_rewrite", json!({"layoutMode": "compact"})).unwrap();
    assert_eq!(again.code, "FOCUS_COMPACT_NOTHING_TO_IMPROVE");
}

#[test]
fn shared_focuses_are_not_laid_over_a_tree_that_imports_them() {
    let shared = "//- mod/common/national_focus/shared.txt
shared_focus = { id = top x = 8 y = 0 }
shared_focus = { id = under x = 8 y = 0 prerequisite = { focus = top } }
";
    let tree =
        " shared_focus = top focus = { id = a x = 0 y = 0 } focus = { id = b x = 0 y = 1 }\n";
    let arguments =
        json!({"relativePath": "common/national_focus/shared.txt", "layoutMode": "compact"});
    let error = call(&workspace(tree, shared), "focus_rewrite", arguments).unwrap_err();
    assert_eq!(error.code, "FOCUS_COMPACT_QUALITY_BLOCKED");
}

#[test]
fn an_empty_prerequisite_block_does_not_cost_a_dependant_its_link() {
    let tree =
        TREE.replace("id = mid\n\t\tprerequisite", "id = mid\nprerequisite = { }\nprerequisite");
    let remove = json!({"operations": [{"op": "remove", "id": "mid"}]});
    let (after, _) = rewritten(&workspace(&tree, ""), remove);
    assert!(text(&after, PATH).contains("prerequisite = { focus = root }"));
}

#[test]
fn linking_one_of_several_alternatives_makes_it_needed() {
    let link = |kind| json!({"op": "link", "from": "root", "to": "leaf", "kind": kind});
    let after = operated(json!([link("alternative"), link("prerequisite"), link("prerequisite")]));
    assert_eq!(text(&after, PATH).matches("prerequisite = { focus = root }").count(), 2);
}

#[test]
fn an_operation_can_pin_its_focus() {
    let update = json!({"op": "update", "id": "leaf", "x": 9, "pinned": true});
    let arguments = json!({"operations": [update], "layoutMode": "engine"});
    let (after, _) = rewritten(&workspace(TREE, ""), arguments);
    assert!(places(&after, Value::Null).ends_with("leaf 9,2"));
}

#[test]
fn a_plan_that_names_a_focus_twice_is_refused() {
    let focuses = json!([{"id": "mid", "cost": 1}, {"id": "mid", "cost": 2}]);
    let plan = json!({"plan": {"id": "t", "focuses": focuses}});
    let outcome = call(&workspace(TREE, ""), "focus_rewrite", plan);
    assert_eq!(outcome.map(|reply| reply.code).map_err(|it| it.code), Err("INVALID_ARGUMENTS"));
}

#[test]
fn an_exclusion_that_one_side_of_a_plan_keeps_stays_on_both() {
    let before =
        operated(json!([{"op": "link", "from": "root", "to": "leaf", "kind": "exclusive"}]));
    let focuses = json!([
        {"id": "root", "mutuallyExclusive": []},
        {"id": "leaf", "mutuallyExclusive": ["root"]},
    ]);
    let (after, _) = rewritten(&before, json!({"plan": {"id": "t", "focuses": focuses}}));
    assert_eq!(text(&after, PATH).matches("mutually_exclusive").count(), 2);
}

//! Changes to windows.

use expect_test::expect;
use hoi4d_index::Snapshot;
use hoi4d_layers::GamePath;
use hoi4d_tool::Status;
use serde_json::{Value, json};

use super::{GUI, LOGIC, assert_rects, call, elements, field, workspace};

fn window() -> Snapshot {
    workspace(
        "size = { x = 200 y = 100 } # as wide as the list
\t\tbuttonType = { name = go quadTextureSprite = GFX_two position = { x = 5 y = 6 } frame = 2 }
\t\tcontainerWindowType = {
\t\t\tname = box
\t\t\tbuttonType = { name = old spriteType = GFX_two }
\t\t}",
        "effects = {\n\t\t\tgo_click = { }\n\t\t\told_click = { }\n\t\t}",
        "",
    )
}

fn rewritten(snapshot: &Snapshot, arguments: Value) -> Snapshot {
    let reply = call(snapshot, "gui_rewrite", arguments).unwrap();
    assert!(reply.image.is_some(), "{}", reply.data);
    hoi4d_testkit::committed(snapshot, reply)
}

fn text(snapshot: &Snapshot, path: &str) -> String {
    String::from_utf8(snapshot.file(path).unwrap().read().unwrap().into()).unwrap()
}

#[test]
fn operations_change_only_what_they_name() {
    let operations = json!([
        {"op": "set", "element": "w", "fields": {"width": "50%", "clipping": false}},
        {"op": "set", "element": "go", "fields": {"sprite": "GFX_new", "frame": null}, "enabled": "has_war = no"},
        {"op": "remove", "element": "box/old"},
        {"op": "move", "element": "go", "dx": 10, "parent": "box"},
        {"op": "add", "name": "title", "text": "w_title", "font": "ten", "x": 4, "before": "box"},
    ]);
    let sprites = json!([{"name": "GFX_new", "texture": "gfx/red.tga"}]);
    let after = rewritten(
        &window(),
        json!({"operations": operations, "sprites": sprites, "texts": {"w_title": "Hello"}}),
    );
    expect![[r#"
        guiTypes = {
        	containerWindowType = {
        		name = w
        		size = { x = 50% y = 100 } # as wide as the list
        		clipping = no
        		instantTextBoxType = {
        			name = "title"
        			position = { x = 4 y = 0 }
        			text = "w_title"
        			font = "ten"
        			maxWidth = 200
        			maxHeight = 20
        		}
        		containerWindowType = {
        			name = box
        			buttonType = { name = go quadTextureSprite = "GFX_new" position = { x = 15 y = 6 } }
        		}
        	}
        }
        scripted_gui = {
        	logic = {
        		window_name = w
        		effects = {
        			go_click = { }
        		}
        		triggers = {
        			go_click_enabled = {
        				has_war = no
        			}
        		}
        	}
        }
    "#]]
    .assert_eq(&(text(&after, GUI) + &text(&after, LOGIC)));
    assert_eq!(field(&elements(&after, json!({})), "title", "text"), json!(["Hello"]));
    assert_rects(&after, json!({}), &[("go", &[[15, 6, 8, 8]])]);
}

#[test]
fn helpers_compile_to_plain_containers() {
    let pair = json!({"kind": "row", "gap": 5, "children": [{"name": "a", "sprite": "GFX_two"}, {"name": "b", "sprite": "GFX_bar"}]});
    let page = |name| json!({"kind": "column", "name": name, "text": "x", "children": [{"text": "y", "width": 50}]});
    let root = json!({"kind": "modal", "sprite": "GFX_tile", "font": "ten", "padding": 10, "gap": 4, "children": [
        {"template": "pair", "name": "first"},
        {"kind": "tabs", "name": "tabs", "sprite": "GFX_two", "gap": 2, "children": [page("p"), page("q")]},
        {"kind": "scroll-list", "name": "list", "array": "items", "height": 50, "gap": 0, "sprite": "GFX_tile", "children": [{"name": "cell", "sprite": "GFX_two"}]},
    ]});
    let after = rewritten(
        &workspace("", "", ""),
        json!({"helper": {"root": root, "templates": {"pair": pair}}}),
    );
    // 40 + 5 + 100 wide; 20, 20 + 2 + 20 and 50 high, with two gaps.
    let (width, height) = (145 + 20, 20 + 42 + 50 + 8 + 20);
    let (x, y) = (878 + 10, 540 - height / 2 + 10);
    let scenario = json!({"values": {"items": [1, 2], "tabs_page": 1}});
    let expected: &[(_, &[_])] = &[
        ("w", &[[x - 10, y - 10, width, height]]),
        ("first_b", &[[x + 45, y + 5, 100, 10]]),
        ("q_tab", &[[x + 42, y + 24, 40, 20]]),
        ("cell", &[[x, y + 70, 40, 20], [x, y + 90, 40, 20]]),
    ];
    assert_rects(&after, scenario.clone(), expected);
    let all = elements(&after, scenario);
    assert_eq!(
        [field(&all, "p", "visible"), field(&all, "q", "visible")],
        [json!([false]), json!([null])]
    );
    assert_eq!((crate::lint::WINDOWS.run)(&after).unwrap(), []);
}

#[test]
fn a_new_window_gets_its_files_and_scripted_gui() {
    let root = json!({"kind": "row", "name": "n", "children": [{"name": "b", "sprite": "GFX_two", "onClick": "add_stability = 0.1"}]});
    let after = rewritten(&window(), json!({"helper": root}));
    let data = call(&after, "gui_inspect", json!({"windowName": "n_gui"})).unwrap().data;
    assert_eq!(data["elements"][1]["script"], json!(["click"]));
    assert_eq!(text(&after, GUI), text(&window(), GUI));
}

#[test]
fn patches_and_sources_replace_bytes() {
    let before = text(&window(), GUI);
    let start = before.find("200").unwrap();
    let patches = json!([{"start": start, "end": start + 3, "expectedText": "200", "text": "300"}, {"expectedText": "y = 6", "text": "y = 7"}]);
    let wanted = before.replace("200", "300").replace("y = 6", "y = 7");
    assert_eq!(
        text(&rewritten(&window(), json!({"mode": "patches", "patches": patches})), GUI),
        wanted
    );
    assert_eq!(
        text(&rewritten(&window(), json!({"relativePath": GUI, "source": wanted})), GUI),
        wanted
    );
}

#[test]
fn what_cannot_be_done_writes_nothing() {
    let code = |arguments| match call(&window(), "gui_rewrite", arguments) {
        Ok(reply) => {
            assert!(reply.status == Status::Blocked && reply.commit.is_none(), "{}", reply.data);
            reply.code
        }
        Err(error) => error.code,
    };
    let operation = |it| code(json!({"operations": [it]}));
    let patch = json!([{"start": 0, "expectedText": "x", "text": ""}]);
    assert_eq!(code(json!({"patches": patch})), "GUI_PATCH_PRECONDITION_FAILED");
    assert_eq!(code(json!({"patches": patch, "expectedSourceHash": "0"})), "GUI_SOURCE_STALE");
    assert_eq!(code(json!({"source": "guiTypes = { }"})), "INVALID_ARGUMENTS");
    assert_eq!(
        code(json!({"helper": {"root": {"template": "t"}, "templates": {"t": {"template": "t"}}}})),
        "INVALID_ARGUMENTS"
    );
    assert_eq!(
        operation(json!({"op": "add", "name": "go", "sprite": "GFX_two"})),
        "GUI_ELEMENT_EXISTS"
    );
    assert_eq!(
        operation(json!({"op": "move", "element": "box", "parent": "box"})),
        "GUI_ELEMENT_NOT_FOUND"
    );
    assert_eq!(
        operation(json!({"op": "set", "element": "go", "fields": {"a } b": 1}})),
        "ID_INVALID"
    );
    assert_eq!(
        operation(json!({"op": "set", "element": "go", "onClick": "} x = {"})),
        "BODY_INVALID"
    );
    let away = json!([{"op": "move", "element": "go", "x": 900}]);
    assert_eq!(
        code(
            json!({"operations": away, "scenario": {"expectations": {"containedBy": {"go": "w"}}}})
        ),
        "GUI_EXPECTATION_FAILED"
    );
}

#[test]
fn patches_take_the_line_endings_of_their_file() {
    let windows = text(&window(), GUI).replace('\n', "\r\n");
    let before = window().with([(GamePath::parse(GUI).unwrap(), Some(windows.clone().into()))]);
    let patch = json!({"expectedText": "{\n\t\t\tname = box", "text": "{\n\t\t\tname = crate"});
    let after = rewritten(&before, json!({"patches": [patch]}));
    assert_eq!(text(&after, GUI), windows.replace("box", "crate"));
}

#[test]
fn a_change_reaches_the_entry_that_counts_where_there_are_two() {
    let before = workspace(
        "buttonType = { name = go quadTextureSprite = GFX_two spriteType = GFX_two frame = 1 frame = 2 }",
        "triggers = { go_visible = { always = no } go_visible = { always = no } }",
        "",
    );
    for visible in ["always = yes", ""] {
        let set = json!({"op": "set", "element": "go", "fields": {"sprite": "GFX_bar", "frame": null}, "visible": visible});
        let after = rewritten(&before, json!({"operations": [set]}));
        let all = elements(&after, json!({}));
        assert_eq!(field(&all, "go", "sprite"), json!(["GFX_bar"]));
        assert_eq!(field(&all, "go", "visible"), json!([null]));
        assert!(!text(&after, GUI).contains("frame"));
    }
}

#[test]
fn a_renamed_element_keeps_its_script() {
    let before = workspace(
        "buttonType = { name = go spriteType = GFX_two }",
        "effects = { go_right_click = { } } ai_weights = { go_right_click = { } }",
        "",
    );
    let set =
        json!({"op": "set", "element": "go", "fields": {"name": "run"}, "enabled": "has_war = no"});
    let after = rewritten(&before, json!({"operations": [set]}));
    let script = field(&elements(&after, json!({})), "run", "script");
    assert_eq!(script, json!([["right_click", "click_enabled"]]));
    assert!(!text(&after, LOGIC).contains("go_"));
}

#[test]
fn a_helper_replaces_the_window_of_the_scripted_gui_that_is_named() {
    let root = json!({"kind": "row", "children": [{"name": "go", "sprite": "GFX_two"}]});
    let after = rewritten(&window(), json!({"windowName": "logic", "helper": root}));
    assert_eq!(text(&after, GUI).matches("containerWindowType").count(), 1);
}

#[test]
fn a_window_can_be_told_from_an_element_with_its_name() {
    let before = workspace("iconType = { name = w spriteType = GFX_two }", "", "");
    let moves =
        json!([{"op": "move", "element": "w", "x": 5}, {"op": "move", "element": "w/w", "y": 7}]);
    let after = rewritten(&before, json!({"operations": moves}));
    assert_rects(&after, json!({}), &[("w", &[[5, 0, 0, 0], [5, 7, 40, 20]])]);
}

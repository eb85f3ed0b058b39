//! The rules of layout.

use serde_json::json;

use super::{assert_rects, call, elements, field, workspace};

const ROW: &str = "containerWindowType = { name = row size = { width = 30 height = 10 } }\n";

#[test]
fn a_corner_is_the_parents_point_plus_the_position_less_the_own_point() {
    let snapshot = workspace(
        r#"orientation = center origo = center position = { x = 10 y = -20 } size = { width = 400 height = 200 }
        iconType = { name = plain spriteType = GFX_two position = { x = 5 y = 6 } }
        iconType = { name = corner spriteType = GFX_two Orientation = "LOWER_RIGHT" position = { x = -50 y = -30 } }
        iconType = { name = centred spriteType = GFX_two orientation = center_up centerposition = yes scale = 2 }
        containerWindowType = { name = held orientation = upper_right origo = upper_right size = { x = 100 y = 50 } }"#,
        "",
        "",
    );
    let (x, y) = (960 + 10 - 200, 540 - 20 - 100);
    let expected: &[(_, &[_])] = &[
        ("w", &[[x, y, 400, 200]]),
        ("plain", &[[x + 5, y + 6, 80 / 2, 20]]),
        ("corner", &[[x + 400 - 50, y + 200 - 30, 40, 20]]),
        ("centred", &[[x + 200 - 40, y - 20, 80, 40]]),
        ("held", &[[x + 400 - 100, y, 100, 50]]),
    ];
    assert_rects(&snapshot, json!({}), expected);
}

#[test]
fn sizes_are_shares_reaches_or_margins() {
    let snapshot = workspace(
        "@edge = 30
        position = { x = -900 y = 0 } show_position = { x = 0 y = 100 } size = { width = 50% height = 100%% }
        containerWindowType = { name = share position = { x = @edge y = 10% } size = { width = 50% height = 10 } }
        containerWindowType = { name = reach position = { x = @edge } size = { width = 50%% height = 10 } }
        containerWindowType = { name = less position = { x = @edge } size = { width = -20 min = { height = 25 } }
            margin = { left = 4 top = 3 right = 6 }
            containerWindowType = { name = inner size = { width = 100% height = 100% } }
        }",
        "",
        "",
    );
    let expected: &[(_, &[_])] = &[
        ("w", &[[0, 100, 960, 1080 - 100]]),
        ("share", &[[30, 100 + 98, 480, 10]]),
        ("reach", &[[30, 100, 480 - 30, 10]]),
        ("less", &[[30, 100, 960 - 30 - 20, 25]]),
        ("inner", &[[30 + 4, 100 + 3, 910 - 4 - 6, 25 - 3]]),
    ];
    assert_rects(&snapshot, json!({}), expected);
    let scaled = json!({"resolution": "2560x1440", "uiScale": 2});
    assert_rects(&snapshot, scaled, &[("w", &[[0, 100, 1280 / 2, 720 - 100]])]);
}

#[test]
fn grid_boxes_and_lists_place_their_rows() {
    let rows = |list: &str, expected: &[[i32; 2]]| {
        let (key, fields) = list.split_once(' ').unwrap();
        let window = format!(
            "{key} = {{ name = g size = {{ width = 100 height = 100 }} slotsize = {{ width = 40 height = 20 }} format = UPPER_LEFT {fields} }}"
        );
        let snapshot =
            workspace(&window, "dynamic_lists = { g = { array = a entry_container = row } }", ROW);
        let rects: Vec<_> = expected.iter().map(|&[x, y]| [x, y, 30, 10]).collect();
        assert_rects(&snapshot, json!({"lists": {"g": 3}}), &[("row", &rects)]);
    };
    rows("gridBoxType ", &[[0, 0], [40, 0], [0, 20]]);
    rows("gridBoxType max_slots_horizontal = 1", &[[0, 0], [0, 20], [0, 40]]);
    rows("gridBoxType max_slots_vertical = 2", &[[0, 0], [0, 20], [40, 0]]);
    rows("gridBoxType add_horizontal = no", &[[0, 0], [0, 20], [0, 40]]);
    rows("gridBoxType max_slots = { x = 2 y = 1 }", &[[0, 0], [40, 0]]);
    rows("gridBoxType format = LOWER_RIGHT", &[[60, 80], [20, 80], [60, 60]]);
    rows("gridBoxType format = \"\" max_slots_vertical = 1", &[[30, 0], [70, 0], [110, 0]]);
    rows("gridBoxType slotsize = { x = 100 y = 1 }", &[[0, 0], [0, 10], [0, 20]]);
    rows("listboxType spacing = 5", &[[0, 0], [0, 15], [0, 30]]);
}

#[test]
fn text_wraps_and_aligns_in_its_box() {
    let text = |fields: &str| {
        let window = format!(
            "instantTextBoxType = {{ name = t font = ten position = {{ x = 7 y = 9 }} {fields} }}"
        );
        let arguments = json!({"element": "t"});
        call(&workspace(&window, "", ""), "gui_inspect", arguments).unwrap().data["element"]["textRect"].take()
    };
    assert_eq!(text(r#"text = "aaaa bbb" maxWidth = 60"#), json!([7, 9, 40, 2 * 20]));
    assert_eq!(text(r#"text = "aaaa" maxWidth = 100 format = centre"#), json!([7 + 30, 9, 40, 20]));
    let corner = r#"text = "§Ya§!a" maxWidth = 100 maxHeight = 60 format = right vertical_alignment = center borderSize = { x = 5 y = 0 }"#;
    assert_eq!(text(corner), json!([7 + 100 - 5 - 20, 9 + 20, 20, 20]));
}

#[test]
fn a_window_lies_in_its_parent_and_scrolls() {
    let snapshot = workspace(
        "size = { width = 100% height = 50 } verticalScrollbar = bar background = { quadTextureSprite = GFX_tile }
        iconType = { name = low spriteType = GFX_two position = { y = 80 } }",
        "parent_window_name = slot_instance",
        "containerWindowType = { name = host position = { x = 100 y = 200 } size = { width = 500 height = 500 }
            containerWindowType = { name = slot position = { x = 10 y = 20 } size = { width = 50% height = 100 } } }\n",
    );
    let expected: &[(_, &[_])] =
        &[("w", &[[110, 220, 250, 50]]), ("low", &[[110, 220 + 80 - 50, 40, 20]])];
    assert_rects(&snapshot, json!({"scrollOffsets": {"w": 50}}), expected);
    let host = call(&snapshot, "gui_inspect", json!({"windowName": "host"})).unwrap().data;
    assert_eq!(
        field(host["elements"].as_array().unwrap(), "low", "rect"),
        json!([[110, 300, 40, 20]])
    );
}

#[test]
fn rings_and_absurd_numbers_end() {
    let snapshot = workspace(
        "size = { width = 1e38 height = NaN } background = { quadTextureSprite = GFX_tile }
        iconType = { name = i spriteType = GFX_two scale = 99999 frame = -4 }
        gridBoxType = { name = g slotsize = { width = 0 height = 0 } }",
        "parent_window_name = w dynamic_lists = { g = { array = a entry_container = w } }",
        "",
    );
    assert_eq!(field(&elements(&snapshot, json!({})), "i", "rect")[0][2], 4000);
    assert!(call(&snapshot, "gui_render", json!({})).unwrap().image.is_some());
}

#[test]
fn letter_case_does_not_matter_in_a_scripted_guis_keywords() {
    let snapshot = workspace(
        "size = { width = 100% height = 9 } gridBoxType = { name = g } buttonType = { name = b }",
        "Context_Type = Decision_Category Dynamic_Lists = { g = { Entry_Container = row } }
        Effects = { pick_Click = { } }",
        "containerWindowType = { name = row buttonType = { name = pick } }\n",
    );
    assert_rects(&snapshot, json!({}), &[("w", &[[0, 0, 502, 9]])]);
    assert_eq!((crate::lint::WINDOWS.run)(&snapshot).unwrap(), []);
}

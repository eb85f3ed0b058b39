//! The lints, and the findings of a laid-out window.

use expect_test::{Expect, expect};
use serde_json::json;

use super::{call, workspace};

fn check(window: &str, logic: &str, expected: Expect) {
    let snapshot = workspace(window, logic, "");
    let data = call(&snapshot, "gui_inspect", json!({"list": "findings"})).unwrap().data;
    let line = |it: &serde_json::Value| {
        ["severity", "code", "element", "message"].map(|key| it[key].as_str().unwrap()).join(" ")
    };
    expected.assert_eq(
        &data["findings"].as_array().into_iter().flatten().map(line).collect::<Vec<_>>().join("\n"),
    );
}

#[test]
fn lints_report_only_what_can_never_work() {
    let snapshot = workspace(
        "position = { x = 1s }
        buttonType = { name = go_right } buttonType = { name = Stop }
        buttonType = { name = ghost alwaystransparent = yes } gridBoxType = { name = g }",
        r#"effects = { go_right_click = { } stop_shift_right_click = { } pick_click = { } stpo_click = { } stop = { }
            ghost_click = { add_stability = 1 } }
        triggers = { sum_click_enabled = { set_temp_variable = { a = 1 } } gone_visible = { } }
        dynamic_lists = { g = { array = a entry_container = "[Row]" } }"#,
        "containerWindowType = { name = row buttonType = { name = pick } }
//- mod/common/scripted_localisation/a.txt
defined_text = { name = Row text = { localization_key = row } }",
    );
    let findings = (crate::lint::WINDOWS.run)(&snapshot).unwrap();
    let subjects: Vec<_> = findings.iter().map(|it| &*it.subject).collect();
    assert_eq!(subjects, ["ghost_click", "stpo_click", "stop", "gone_visible", "x = 1s"]);

    let unknown_rows =
        "effects = { pick_click = { } } dynamic_lists = { g = { entry_container = the_games } }";
    assert_eq!(
        (crate::lint::WINDOWS.run)(&workspace("gridBoxType = { name = g }", unknown_rows, ""))
            .unwrap(),
        []
    );
}

#[test]
fn a_sound_window_has_no_findings() {
    check(
        r#"size = { width = 200 height = 100 } background = { quadTextureSprite = GFX_tile }
        buttonType = { name = a spriteType = GFX_two buttonText = "Go" buttonFont = ten }
        buttonType = { name = b spriteType = GFX_two }
        instantTextBoxType = { name = t font = ten text = "one line" position = { y = 40 } maxWidth = 100 maxHeight = 10 }"#,
        "effects = { a_click = { } b_click = { } } triggers = { a_visible = { has_war = yes } b_visible = { has_war = no } }",
        expect![""],
    );
}

#[test]
fn text_and_clipping() {
    check(
        r#"size = { width = 200 height = 200 } background = { quadTextureSprite = GFX_tile }
        instantTextBoxType = { name = long font = ten text = "aaaa bbbb cccc" maxWidth = 50 maxHeight = 20 fixedsize = yes }
        instantTextBoxType = { name = over font = ten text = "dddd" maxWidth = 50 }
        instantTextBoxType = { name = cut font = ten text = "eeee" position = { x = 180 y = 100 } maxWidth = 50 }
        iconType = { name = plate spriteType = GFX_bar position = { y = 155 } scale = 2 postion = { } }
        instantTextBoxType = { name = title font = ten text = "ff" position = { x = 10 y = 155 } maxWidth = 200 format = center }"#,
        "",
        expect![[r#"
            warning GUI_TEXT_OVERFLOW long 3 lines need a height of 60 and have 20; the rest is cut
            warning GUI_ACCIDENTAL_CLIPPING cut 50% of it is outside a container that clips
            warning GUI_KEY_REFUSED_BY_ENGINE plate `postion` should be `position`
            warning GUI_VISIBLE_OVERLAP over its text is drawn over that of `long`
            info GUI_TEXT_OFF_CENTRE title it is 10 pixels right of the middle of `plate`"#]],
    );
}

#[test]
fn clicks_assets_and_screens() {
    check(
        r#"position = { x = 1500 }
        buttonType = { name = a spriteType = GFX_two }
        buttonType = { name = b spriteType = GFX_two position = { x = 20 } }
        buttonType = { name = c spriteType = GFX_two position = { y = 50 } }
        iconType = { name = pane spriteType = GFX_clear position = { y = 50 } }
        buttonType = { name = dead spriteType = GFX_none position = { y = 100 } buttonText = no_key buttonFont = none }"#,
        "effects = { a_click = { } b_click = { } c_click = { } }",
        expect![[r#"
            warning GUI_BUTTON_EFFECT_MISSING dead no effect is named `dead_click`
            warning GUI_CONFLICTING_CLICK_REGIONS b it covers 50% of `a`
            warning GUI_INVISIBLE_CLICK_BLOCKER pane it lies over `c` and is not `alwaystransparent`
            warning GUI_RESOLUTION_DRIFT w 100% of its content is off the screen at 1366x768
            info GUI_MISSING_SPRITE dead no loaded file defines `GFX_none`
            info GUI_MISSING_FONT dead no loaded file defines `none`
            info GUI_MISSING_LOCALISATION dead no loaded file defines `no_key`"#]],
    );
}

#[test]
fn what_an_absent_dependency_may_define_is_not_called_missing() {
    let severity = |descriptor: &str| {
        let files = format!("//- game/common/a.txt\n//- mod/descriptor.mod\n{descriptor}");
        let snapshot = workspace("iconType = { name = i spriteType = GFX_theirs }", "", &files);
        call(&snapshot, "gui_inspect", json!({})).unwrap().data["findings"][0]["severity"].take()
    };
    assert_eq!([severity(""), severity("dependencies = { \"Other\" }")], ["warning", "info"]);
}

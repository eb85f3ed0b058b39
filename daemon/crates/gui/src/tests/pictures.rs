//! The pixels of pictures.

use hoi4d_scene::Image;
use serde_json::{Value, json};

use super::{BLUE, RED, call, workspace};

/// The colour at each point, from the corner of what is drawn.
fn colours<const N: usize>(window: &str, scenario: Value, points: [[usize; 2]; N]) -> [[u8; 4]; N] {
    let arguments = json!({"scenario": scenario, "outputs": ["png"]});
    let reply = call(&workspace(window, "", ""), "gui_render", arguments).unwrap();
    let image = Image::decode(&reply.artifacts[0].bytes).unwrap();
    points.map(|[x, y]| image.pixels()[(y + 12) * image.width() as usize + x + 12])
}

#[test]
fn sprites_of_each_kind() {
    let icon = |sprite: &str| {
        format!(
            "position = {{ x = -500 y = -500 }} iconType = {{ name = i spriteType = {sprite} }}"
        )
    };
    assert_eq!(colours(&icon("GFX_two"), json!({}), [[39, 5]]), [RED]);
    assert_eq!(colours(&icon("GFX_two frame = 2"), json!({}), [[0, 5]]), [BLUE]);
    assert_eq!(
        colours(&icon("GFX_bar"), json!({"values": {"i.frame": 30}}), [[29, 5], [30, 5]]),
        [RED, BLUE]
    );
    for (seconds, colour) in [(0.4, RED), (0.6, BLUE), (1.1, RED)] {
        assert_eq!(
            colours(&icon("GFX_blink"), json!({"animationTimeSeconds": seconds}), [[5, 5]]),
            [colour]
        );
    }
    let [inside, outside, ground] =
        colours(&icon("GFX_shield"), json!({"actor": "AAA"}), [[19, 5], [20, 5], [45, 5]]);
    assert_eq!((inside, outside), (BLUE, ground));
    let tile = "size = { width = 100 height = 60 } background = { quadTextureSprite = GFX_tile }";
    assert_eq!(
        colours(tile, json!({}), [[50, 1], [50, 2], [97, 30], [98, 30]]),
        [RED, BLUE, BLUE, RED]
    );
}

#[test]
fn clipping_needs_a_background() {
    let window = |fields: &str| {
        format!(
            "size = {{ width = 20 height = 20 }} {fields} iconType = {{ name = i spriteType = GFX_two }}"
        )
    };
    let background = "background = { quadTextureSprite = GFX_tile }";
    assert_ne!(colours(&window(background), json!({}), [[25, 5]]), [RED]);
    assert_eq!(
        colours(&window(&format!("{background} clipping = no")), json!({}), [[25, 5]]),
        [RED]
    );
    assert_eq!(colours(&window(""), json!({}), [[25, 5]]), [RED]);
}

#[test]
fn states_change_buttons() {
    let button = "buttonType = { name = b spriteType = GFX_two }";
    assert_eq!(colours(button, json!({"state": "selected"}), [[5, 5]]), [BLUE]);
    let [[red, green, blue, _]] =
        colours(button, json!({"values": {"b.enabled": false}}), [[5, 5]]);
    assert!(red == green && green == blue);
}

#[test]
fn an_empty_picture_says_why() {
    let why = |window, logic| {
        let reply = call(&workspace(window, logic, ""), "gui_render", json!({})).unwrap();
        reply.diagnostics[0].message.clone()
    };
    let icon = "iconType = { name = i spriteType = GFX_two }";
    assert!(
        why(icon, "triggers = { i_visible = { always = no } }")
            .ends_with("`i`: hidden in this scenario")
    );
    assert!(why(icon, "visible = { always = no }").contains("`visible` is false"));
    assert!(why("iconType = { name = i spriteType = GFX_clear }", "").contains("see-through"));
    assert!(why("", "").contains("no elements"));
}

#[test]
fn variants_stand_side_by_side() {
    let snapshot = workspace(
        "iconType = { name = i spriteType = GFX_two }",
        "triggers = { i_visible = { has_war = yes } }",
        "",
    );
    let arguments = json!({"comparisonScenario": {"state": {"has_war": false}}, "states": ["hover"], "resolutions": ["1280x720"]});
    let data = call(&snapshot, "gui_render", arguments).unwrap().data;
    assert_eq!(
        data["panels"],
        json!([{"id": "comparison", "hides": ["i"]}, {"id": "hover"}, {"id": "1280x720"}])
    );
}

//! The tools on small invented windows. Expected rectangles are worked out from the rules.

mod findings;
mod layout;
mod pictures;
mod rewrite;
mod scenarios;

use hoi4d_index::Snapshot;
use hoi4d_tool::{Reply, ToolError};
use serde_json::{Value, json};

const GUI: &str = "interface/w.gui";
const LOGIC: &str = "common/scripted_guis/w.txt";
const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

/// `GFX_two` is 80 by 20: a red frame and a blue one. `GFX_tile` is blue in a red border of 2.
/// Each glyph of the font `ten` is 10 wide, and its lines are 20 high.
const ART: &str = r#"
//- mod/interface/w.gfx
spriteTypes = {
    spriteType = { name = GFX_two textureFile = "gfx/two.tga" noOfFrames = 2 }
    spriteType = { name = GFX_clear textureFile = "gfx/clear.tga" }
    corneredTileSpriteType = { name = GFX_tile textureFile = "gfx/tile.tga" borderSize = { x = 2 y = 2 } }
    progressbartype = { name = GFX_bar textureFile1 = "gfx/red.tga" textureFile2 = "gfx/blue.tga" size = { x = 100 y = 10 } }
    frameAnimatedSpriteType = { name = GFX_blink textureFile = "gfx/two.tga" noOfFrames = 2 animation_rate_fps = 2 looping = yes }
    maskedShieldType = { name = GFX_shield textureFile1 = "gfx/clear.tga" textureFile2 = "gfx/mask.tga" }
}
bitmapfonts = { bitmapfont = { name = ten path = "gfx/ten" } }
"#;

fn tga(width: u8, height: u8, pixel: impl Fn(u8, u8) -> [u8; 4]) -> Vec<u8> {
    let mut file = vec![0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, width, 0, height, 0, 32, 0x28];
    for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        let [red, green, blue, alpha] = pixel(x, y);
        file.extend([blue, green, red, alpha]);
    }
    file
}

/// A mod whose window `w` holds `window`, whose scripted GUI holds `logic`, and with `more` windows
/// and then files.
fn workspace(window: &str, logic: &str, more: &str) -> Snapshot {
    let (windows, files) = more.split_at(more.find("//- ").unwrap_or(more.len()));
    let mut files = hoi4d_testkit::files(&format!(
        "//- mod/{GUI}\nguiTypes = {{\n\tcontainerWindowType = {{\n\t\tname = w\n\t\t{window}\n\t}}\n{windows}}}\n\
         //- mod/{LOGIC}\nscripted_gui = {{\n\tlogic = {{\n\t\twindow_name = w\n\t\t{logic}\n\t}}\n}}{ART}{files}"
    ));
    let glyph =
        |id| format!("char id={id} x=0 y=0 width=8 height=8 xoffset=0 yoffset=0 xadvance=10\n");
    let font =
        "common lineHeight=20 base=16\n".to_string() + &(32..127).map(glyph).collect::<String>();
    let is_inner = |it| (2..6).contains(&it);
    let art = [
        ("two.tga", tga(80, 20, |x, _| if x < 40 { RED } else { BLUE })),
        ("tile.tga", tga(8, 8, |x, y| if is_inner(x) && is_inner(y) { BLUE } else { RED })),
        ("clear.tga", tga(40, 20, |_, _| [0; 4])),
        ("mask.tga", tga(40, 20, |x, _| if x < 20 { RED } else { [0; 4] })),
        ("red.tga", tga(8, 8, |_, _| RED)),
        ("blue.tga", tga(8, 8, |_, _| BLUE)),
        ("flags/AAA.tga", tga(8, 8, |_, _| BLUE)),
        ("ten.tga", tga(8, 8, |_, _| [255; 4])),
        ("ten.fnt", font.into()),
    ];
    files.extend(art.map(|(path, content)| (format!("mod/gfx/{path}"), content)));
    hoi4d_testkit::snapshot_of(files)
}

fn call(snapshot: &Snapshot, tool: &str, mut arguments: Value) -> Result<Reply, ToolError> {
    arguments.as_object_mut().unwrap().entry("windowName").or_insert("w".into());
    hoi4d_testkit::call(crate::feature(), snapshot, tool, arguments)
}

/// Every element inside the window, rows included.
fn elements(snapshot: &Snapshot, scenario: Value) -> Vec<Value> {
    let arguments = json!({"element": "w", "scenario": scenario, "limit": 200});
    let data = call(snapshot, "gui_inspect", arguments).unwrap().data;
    let inner = data["elements"].as_array().into_iter().flatten();
    [&data["element"]].into_iter().chain(inner).cloned().collect()
}

/// A field of each element with this name.
fn field(elements: &[Value], name: &str, field: &str) -> Value {
    elements.iter().filter(|it| it["name"] == name).map(|it| it[field].clone()).collect()
}

fn assert_rects(snapshot: &Snapshot, scenario: Value, expected: &[(&str, &[[i32; 4]])]) {
    let elements = elements(snapshot, scenario);
    for (name, rects) in expected {
        assert_eq!(field(&elements, name, "rect"), json!(rects), "{name}");
    }
}

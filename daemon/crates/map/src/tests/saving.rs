//! Tables as spreadsheets save them, and bitmaps as paint programs do.

use serde_json::{Value, json};

use super::Island;

const DEFINITIONS: &str = "map/definition.csv";

fn changed(path: &str, change: impl FnOnce(String) -> String) -> Island {
    let mut island = Island::new("");
    island.put(path, change(island.text(path)));
    island
}

fn messages(island: &Island) -> String {
    let mut data = island.call("map_inspect", json!({"includeOverview": false})).unwrap().data;
    let findings = data["validation"]["findings"].take();
    let line = |it: &Value| format!("{} {}\n", it["severity"], it["message"]).replace('"', "");
    findings.as_array().unwrap().iter().map(line).collect()
}

/// A black bitmap. A negative height stores the top row first.
fn bitmap(header_bytes: i32, width: i32, height: i32, depth: i32) -> Vec<u8> {
    let start = 14 + header_bytes + 1024;
    let words = [0, 0, start, header_bytes, width, height, 1 | depth << 16];
    let mut file = [b"BM", words.map(i32::to_le_bytes).as_flattened()].concat();
    file.resize((start + width * height.abs() * depth / 8) as usize, 0);
    file
}

#[test]
fn a_broken_bitmap_is_named_and_the_tables_still_answer() {
    let whole = Island::new("").bytes("map/provinces.bmp");
    let deep = [&whole[..28], &[32], &whole[29..]].concat();
    for (content, words) in [
        (&whole[..9000], "truncated"),
        (&whole[..20], "truncated"),
        (&deep, "32-bit"),
        (b"\x89PNG", "not a BMP"),
    ] {
        let mut island = Island::new("");
        island.put("map/provinces.bmp", content);
        let error = island.call("map_inspect", json!({"layer": "state"})).unwrap_err();
        assert!(error.message.contains(words), "{error}");
        assert_eq!(island.findings(), json!({"MAP_BITMAP_INVALID": 1}));
        assert_eq!(island.look("state", 3)["manpower"], 150_000);
    }
}

#[test]
fn each_bitmap_is_held_to_the_form_that_the_game_reads() {
    for (content, expected) in [
        (bitmap(40, 256, 256, 8), ""),
        (bitmap(40, 256, 256, 24), "error `map/rivers.bmp` is 24-bit"),
        (bitmap(40, 256, 256, 4), "error `map/rivers.bmp` is 4-bit"),
        (bitmap(124, 256, 256, 8), "error `map/rivers.bmp` has a 124-byte header"),
        (
            bitmap(40, 512, 256, 8),
            "error `map/rivers.bmp` is 512 by 256, and the map is 256 by 256",
        ),
        (bitmap(40, 256, -256, 8), "warning `map/rivers.bmp` stores its top row first"),
    ] {
        let mut island = Island::new("");
        island.put("map/rivers.bmp", content);
        let found = messages(&island);
        assert!(found.starts_with(expected) && found.is_empty() == expected.is_empty(), "{found}");
    }
}

#[test]
fn a_bitmap_with_its_top_row_first_gives_the_same_provinces() {
    let mut island = Island::new("");
    let (before, file) = (island.look("province", 5), island.bytes("map/provinces.bmp"));
    let rows = file[54..].rchunks(256 * 3).collect::<Vec<_>>().concat();
    island.put(
        "map/provinces.bmp",
        [&file[..22], &(-256i32).to_le_bytes(), &file[26..54], &rows].concat(),
    );
    assert_eq!(island.look("province", 5), before);
}

#[test]
fn what_a_spreadsheet_adds_changes_nothing() {
    let clean = changed(DEFINITIONS, |text| text).look("province", 5);
    let island = changed(DEFINITIONS, |text| {
        format!("\u{feff}{};;;;;;;\r\n", text.replace("true", "TRUE").replace("\r\n", ";;\r\n"))
    });
    assert_eq!((island.look("province", 5), messages(&island)), (clean, String::new()));
}

#[test]
fn a_header_or_a_sort_by_another_column_is_named() {
    let titled = changed(DEFINITIONS, |text| format!("id;r;g;b;type;coastal;terrain\r\n{text}"));
    assert!(messages(&titled).contains("is no province"), "{}", messages(&titled));
    let sorted = changed(DEFINITIONS, |text| text.split_inclusive('\n').rev().collect());
    assert_eq!(sorted.findings(), json!({"MAP_ROW_INVALID": 1}));
    assert!(messages(&sorted).contains("province 63 stands below 64"));
}

#[test]
fn rows_that_cannot_be_read_are_not_taken_for_absent() {
    let commas = changed("map/buildings.txt", |text| text.replace('.', ","));
    assert_eq!(commas.findings(), json!({"MAP_ROW_INVALID": 5}));
    assert!(messages(&commas).contains("decimal comma"), "{}", messages(&commas));

    let commas = changed(DEFINITIONS, |text| text.replace(';', ","));
    assert_eq!(commas.findings()["MAP_COLOR_UNDEFINED"], json!(null));
    let error = commas.call("map_inspect", json!({"layer": "state"})).unwrap_err();
    assert!(error.message.contains("definition.csv"), "{error}");
}

#[test]
fn a_flood_of_stray_colours_is_cut_short_and_says_so() {
    let mut island = Island::new("");
    let mut file = island.bytes("map/provinces.bmp");
    (0..250).for_each(|at| file[54 + 3 * at..][..3].copy_from_slice(&[at as u8, 7, 7]));
    island.put("map/provinces.bmp", file);
    assert_eq!(island.findings()["MAP_COLOR_UNDEFINED"], 200);
    assert!(messages(&island).contains("only the first 200 of 250"), "{}", messages(&island));
}

#[test]
fn a_table_that_is_saved_wrongly_is_named_once_and_never_rewritten() {
    let split = json!({"kind": "split_state", "provinceIds": [6]});
    for (old, new, cause) in [(";", ",", "`;`"), ("\n", "\r", "CR alone")] {
        let saved = |path| changed(path, |text| text.replace(old, new));
        for path in ["map/buildings.txt", "map/adjacencies.csv"] {
            let found = messages(&saved(path));
            assert_eq!(found.lines().count(), 1, "{found}");
        }
        assert_eq!(saved("map/buildings.txt").refusal(split.clone()), "MAP_OPERATION_INVALID");
        let error = saved(DEFINITIONS).call("map_inspect", json!({"provinceIds": [5]}));
        assert!(error.unwrap_err().message.contains(cause));
    }
    let mut commas = changed("map/buildings.txt", |text| text.replace('.', ","));
    assert_eq!(commas.apply(json!([split])), ["MAP_REFERENCE_NEEDS_REVIEW"]);
}

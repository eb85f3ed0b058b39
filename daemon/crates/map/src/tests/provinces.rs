//! What the operations on provinces and their pixels write, and what they refuse.

use serde_json::json;

use super::{Island, RICH, USES, with};

#[test]
fn a_split_province_gets_a_port_and_railways_go_through_it() {
    let mut island = Island::new("");
    let before = island.bytes("map/provinces.bmp");
    let geometry = json!({"kind": "polygon", "points": [{"x": 104, "y": 96}, {"x": 112, "y": 96}, {"x": 112, "y": 128}, {"x": 104, "y": 128}]});
    island.apply(json!([{"kind": "split_province", "sourceProvinceId": 1, "geometry": geometry}]));
    let (new, after) = (island.look("province", 65), island.bytes("map/provinces.bmp"));
    assert_eq!([&new["pixelCount"], &new["stateId"], &new["regionId"]], [256, 1, 1]);
    assert_eq!((after.len(), &after[..54]), (before.len(), &before[..54]));
    assert!(island.text("map/railways.txt").starts_with("2 4 1 65 2 3\n"));
    assert!(island.text("map/definition.csv").ends_with(";land;true;plains;1\r\n"));
    assert_eq!(island.findings(), json!({}));
}

#[test]
fn merged_and_renumbered_provinces_keep_what_hangs_on_them() {
    let mut island = Island::new(RICH);
    island.apply(json!([{"kind": "remove_province", "provinceId": 5, "mergeIntoProvinceId": 6}]));
    let kept = island.look("province", 6);
    assert_eq!(
        [&kept["victoryPoints"], &kept["name"], &kept["supplyNodes"][0]["provinceId"]],
        [&json!(5), &json!("Eelmarket"), &json!(6)]
    );
    assert_eq!(island.look("province", 5)["type"], "sea");
    island.apply(
        json!([{"kind": "renumber_map_entity", "entity": "province", "fromId": 6, "toId": 3}]),
    );
    assert_eq!(
        [3, 6].map(|id| island.look("province", id)["name"].take()),
        ["Eelmarket", "Orskgate"]
    );
    assert_eq!(island.text("map/railways.txt"), "2 3 1 2 6\n1 2 2 3\n");
    assert!(
        island.text(USES).contains("set_province_controller = 6")
            && island.text(USES).contains("transfer_state = 3")
    );
    assert_eq!(island.findings(), json!({"MAP_PROVINCE_TOO_LARGE": 1}));
    assert_eq!(
        island.refusal(
            json!({"kind": "renumber_map_entity", "entity": "province", "fromId": 3, "toId": 99})
        ),
        "MAP_PROVINCE_ID_GAP"
    );
}

#[test]
fn a_merge_leaves_the_rows_in_order_whichever_ids_go() {
    let mut island = Island::new("");
    let halves = [80, 96].map(|x| json!({"kind": "split_province", "sourceProvinceId": 1, "geometry": {"kind": "rectangle", "origin": {"x": x, "y": 96}, "width": 8, "height": 32}}));
    island.apply(json!(halves));
    let merge =
        json!({"kind": "merge_provinces", "sourceProvinceIds": [66, 2], "targetProvinceId": 1});
    let colour = island.look("province", 65)["color"].take();
    island.apply(json!([merge]));
    let table = island.text("map/definition.csv");
    let ids = table.lines().map(|row| row.split(';').next().unwrap().parse::<u32>().unwrap());
    assert!(ids.eq(0..=64), "{table}");
    assert_eq!(island.look("province", 2)["color"], colour);
    assert_eq!(island.look("province", 2)["pixelCount"], 8 * 32);
}

#[test]
fn a_bitmap_that_is_painted_back_is_no_change() {
    let island = Island::new("");
    let paint = |colour| json!({"kind": "update_province_definition", "provinceId": 1, "changes": {"color": colour}});
    let files = |operations| {
        let asked = json!({"operations": operations, "apply": false});
        island.call("map_rewrite", asked).unwrap().data["files"].to_string()
    };
    let (there, back) =
        (paint(json!([1, 2, 3])), paint(island.look("province", 1)["color"].take()));
    assert!(files(json!([there])).contains(r#""map/provinces.bmp","action":"copy""#));
    assert!(!files(json!([there, back])).contains("provinces.bmp"));
}

#[test]
fn a_change_of_type_says_what_becomes_of_the_records() {
    let mut island = Island::new("");
    let sink =
        json!({"kind": "update_province_definition", "provinceId": 5, "changes": {"type": "sea"}});
    assert_eq!(island.refusal(sink.clone()), "MAP_STATE_DISTRIBUTION_REQUIRED");
    let policy = json!({"stateMembership": "remove", "victoryPoints": "remove", "supplyNodes": "remove", "railways": "remove"});
    let raise = json!({"kind": "update_province_definition", "provinceId": 7, "changes": {"type": "land", "color": [1, 2, 3]}, "distribution": {"stateMembership": {"method": "assign", "stateId": 3}}});
    island.apply(json!([with(sink, "distribution", policy), raise]));
    assert_eq!(island.look("state", 3)["provinces"], json!([6, 7]));
    assert_eq!(island.text("map/railways.txt"), "2 3 1 2 3\n");
    assert_eq!(island.findings(), json!({}));
}

#[test]
fn a_border_made_by_pixels_can_be_taken_away_again() {
    let mut island = Island::new("");
    let original = island.bytes("map/provinces.bmp");
    for (kind, target, touches) in
        [("add_normal_adjacency", 1, true), ("remove_normal_adjacency", 5, false)]
    {
        let pixels = (111..128).map(|x| json!({"x": x, "y": 128, "targetProvinceId": target}));
        let pixels = Vec::from_iter(pixels);
        island.apply(json!([{"kind": kind, "from": 1, "to": 6, "pixelTransfers": pixels}]));
        let neighbours = island.look("province", 1)["neighbours"].take();
        assert_eq!(neighbours.as_array().unwrap().contains(&json!(6)), touches);
    }
    assert!(island.bytes("map/provinces.bmp") == original);
}

#[test]
fn a_mask_selects_its_set_pixels_and_states_update_together() {
    let mut island = Island::new("");
    // Each row is 1 1 1 0 0 0.
    let mask = json!({"kind": "mask", "origin": {"x": 80, "y": 96}, "width": 6, "height": 10, "data": "AQEBAAAA".repeat(10)});
    let updates = [(1, 7), (3, 5)]
        .map(|(id, people)| json!({"stateId": id, "changes": {"manpower": people}}));
    island.apply(json!([
        {"kind": "split_province", "sourceProvinceId": 1, "geometry": mask},
        {"kind": "update_states", "updates": updates},
    ]));
    assert_eq!(island.look("province", 1)["pixelCount"], 32 * 32 - 30);
    assert_eq!([1, 3].map(|id| island.look("state", id)["manpower"].take()), [7, 5]);
}

//! Lays out every tree of every mod under `HOI4D_CORPUS` afresh, and totals the measures of the
//! authors' layouts and of ours. Nothing is written.

use hoi4d_layers::Roots;
use serde_json::{Value, json};

const MEASURES: [&str; 7] = [
    "overlaps",
    "tooClose",
    "parentsNotAbove",
    "crossings",
    "linesThroughFocuses",
    "columns",
    "rows",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Some(corpus) = std::env::var_os("HOI4D_CORPUS") else {
        println!("Set HOI4D_CORPUS to a folder of mods to measure the layout.");
        return Ok(());
    };
    let (mut totals, mut trees, mut worse) = ([[0; 2]; MEASURES.len()], 0, 0);
    for folder in std::fs::read_dir(corpus)? {
        let snapshot = hoi4d_testkit::load(&Roots::of_mod(folder?.path()));
        let call = |tool, arguments| {
            hoi4d_testkit::call(hoi4d_focus::feature(), &snapshot, tool, arguments)
                .map(|it| it.data)
        };
        let mut offset = json!(0);
        while !offset.is_null() {
            let mut list = call("focus_inspect", json!({"offset": offset}))?;
            offset = list["nextOffset"].take();
            // Shared focuses stay where they are, so a tree needs some of its own.
            let has_own = |tree: &&Value| tree["focusCount"] != tree["sharedFocusCount"];
            for tree in list["trees"].as_array().ok_or("no trees")?.iter().filter(has_own) {
                let arguments = json!({"treeId": tree["id"], "relativePath": tree["path"], "layoutMode": "engine"});
                let layout = call("focus_rewrite", arguments)?["layout"].take();
                let both =
                    |name| ["before", "after"].map(|when| layout[when][name].as_u64().unwrap_or(0));
                for (total, [before, after]) in totals.iter_mut().zip(MEASURES.map(both)) {
                    *total = [total[0] + before, total[1] + after];
                }
                trees += 1;
                worse += usize::from(both("crossings")[1] > both("crossings")[0]);
            }
        }
    }
    println!("{trees} trees, {worse} with more crossings than their authors'");
    for (name, [before, after]) in MEASURES.iter().zip(totals) {
        println!("| `{name}` | {before} | {after} |");
    }
    Ok(())
}

//! The tools on small invented trees.

mod inspect;
mod render;
mod rewrite;

use expect_test::Expect;
use hoi4d_index::Snapshot;
use hoi4d_tool::{Reply, ToolError};
use serde_json::{Value, json};

const PATH: &str = "common/national_focus/any name.txt";

/// A mod whose one tree, `t`, holds this script, and then `more` script or files.
fn workspace(tree: &str, more: &str) -> Snapshot {
    hoi4d_testkit::snapshot(&format!("//- mod/{PATH}\nfocus_tree = {{\n\tid = t{tree}}}\n{more}"))
}

fn call(snapshot: &Snapshot, tool: &str, arguments: Value) -> Result<Reply, ToolError> {
    hoi4d_testkit::call(crate::feature(), snapshot, tool, arguments)
}

fn check(value: &Value, expected: Expect) {
    expected.assert_eq(&value.to_string());
}

/// `id x,y` for each focus, with `?` if it is conditional and `-` if it is hidden.
fn places(snapshot: &Snapshot, scenario: Value) -> String {
    let arguments = json!({"treeId": "t", "list": "focuses", "limit": 500, "scenario": scenario});
    let data = call(snapshot, "focus_inspect", arguments).unwrap().data;
    let place = |focus: &Value| {
        let mark = match focus["visibility"].as_str() {
            Some("hidden") => "-",
            Some(_) => "?",
            None => "",
        };
        format!("{}{mark} {},{}", focus["id"].as_str().unwrap(), focus["x"], focus["y"])
    };
    data["focuses"].as_array().unwrap().iter().map(place).collect::<Vec<_>>().join("; ")
}

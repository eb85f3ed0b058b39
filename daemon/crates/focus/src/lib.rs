//! Focus trees: inspect, check, draw and change them.
//!
//! `source` reads one file, `tree` joins a tree with the shared focuses that it imports, and `view`
//! says what is visible and where. The tools and the lints work from those three.

mod arrange;
mod board;
mod branches;
mod detail;
mod draw;
mod findings;
mod inspect;
mod lint;
mod needs;
mod problems;
mod render;
mod rewrite;
mod routes;
mod select;
mod source;
#[cfg(test)]
mod tests;
mod tree;
mod view;

use hoi4d_tool::Feature;

const FAMILY: &str = "focus";

hoi4d_tool::codes! { pub(crate),
    FOCUS_TREE_NOT_FOUND: "No loaded file has that focus tree or palette.",
        "Call `focus_inspect` without arguments to list the trees.";
    FOCUS_NOT_FOUND: "The tree has no focus with that id.",
        "List its focuses with `focus_inspect`.";
    FOCUS_HIDDEN: "A focus that was asked for is not visible in the scenario.",
        "Change the facts that its `allow_branch`, or that of a focus above it, tests.";
    FOCUS_EXISTS: "A focus with that id is already defined.",
        "Choose another id, or use the operation `update`.";
    FOCUS_COMPACT_QUALITY_BLOCKED: "Laying out these shared focuses would cover others in a tree that imports them.",
        "Lay out fewer with `compactBranchIds`, or use the operation `move`.";
    FOCUS_PLACEMENT_INVALID: "The positions that were asked for cannot be written.",
        "Correct what the message names.";
}

pub fn feature() -> Feature {
    let inspected = problems::INSPECTED.iter().map(|rule| rule.code);
    Feature {
        tools: vec![inspect::tool(), render::tool(), rewrite::tool()],
        codes: CODES.iter().copied().chain(inspected).collect(),
        lints: vec![lint::STRUCTURE, lint::SHINES],
    }
}

//! Scripted GUIs: inspect, check, draw and change windows.
//!
//! `element` reads a `.gui` file and `binding` a file of scripted GUIs. `window` joins the two,
//! `live` answers what a scenario makes of them, and `layout` gives each element its rectangle and
//! its pixels. The tools work from that layout; the lints evaluate nothing.

mod binding;
mod draw;
mod element;
mod expect;
mod inspect;
mod layout;
mod lint;
mod live;
mod look;
mod problems;
mod render;
mod report;
mod rewrite;
mod scenario;
#[cfg(test)]
mod tests;
mod window;
mod wording;

use hoi4d_tool::Feature;

const FAMILY: &str = "gui";

hoi4d_tool::codes! { pub(crate),
    GUI_WINDOW_NOT_FOUND: "No loaded file has a window or a scripted GUI of that name.",
        "Call `gui_inspect` without arguments to list the windows.";
    GUI_ELEMENT_NOT_FOUND: "The window has no element of that name, or has several.",
        "List its elements with `gui_inspect`. Write `parent/name` to choose among several.";
    GUI_ELEMENT_EXISTS: "The container already has an element of that name.",
        "Choose another name, or use the operation `set`.";
    GUI_NOTHING_VISIBLE: "The picture of the window is empty.",
        "Change what the message names, in the scenario or in the source.";
    GUI_LIMIT: "A window has more than 20,000 elements with its rows, or nests more than 64 deep.",
        "Give its lists fewer rows in the scenario's `lists`.";
    GUI_SOURCE_STALE: "The file does not have the `expectedSourceHash`.",
        "Read the file again. `gui_inspect` gives its `sourceHash`.";
    GUI_PATCH_PRECONDITION_FAILED: "A patch's span does not hold its `expectedText`, or overlaps another's.",
        "Read the file again. Offsets count bytes, the byte order mark included.";
}

pub fn feature() -> Feature {
    let inspected = problems::RULES.iter().map(|rule| rule.code);
    Feature {
        tools: vec![inspect::tool(), render::tool(), rewrite::tool()],
        codes: CODES.iter().copied().chain(inspected).collect(),
        lints: vec![lint::WINDOWS],
    }
}

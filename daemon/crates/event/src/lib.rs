//! Event chains: who fires what, under which conditions, and why an event never fires.
//!
//! Every answer comes from one graph of the whole workspace, which is made again for each revision
//! from per-file outlines. So it is complete and current, whatever was asked before.

mod graph;
mod inspect;
mod lints;
mod outline;
mod render;
mod selector;
mod show;
mod site;
#[cfg(test)]
mod tests;
mod trace;

use hoi4d_index::Snapshot;
use hoi4d_tool::Feature;

hoi4d_tool::codes! { pub(crate),
    EVENT_NOT_FOUND: "No loaded file defines that event, or the selector matches none.",
        "Try one of `suggestions`, or ask `event_inspect` with `mode: \"why_not\"`.";
    EVENT_NAMESPACE_NOT_FOUND: "No event has that namespace.", "Try one of `suggestions`; `mod_index` lists them.";
    EVENT_STATE_NOT_FOUND: "Nothing reads or writes that flag, variable or event target.", "Try one of `suggestions`.";
}

/// Whether no absent layer can define an event or a namespace.
fn has_every_event(snapshot: &Snapshot) -> bool {
    hoi4d_check::has_every_layer(snapshot) || snapshot.is_replaced("events")
}

pub fn feature() -> Feature {
    let codes = CODES.iter().copied().chain(lints::RULES.iter().map(|rule| rule.code)).collect();
    Feature { tools: vec![inspect::tool(), render::tool()], codes, lints: vec![lints::LINT] }
}

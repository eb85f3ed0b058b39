//! Finding things: definitions and usages of an id, what a mod holds, and help on the tools.

mod help;
mod lookup;
mod mod_index;

use hoi4d_tool::Feature;

hoi4d_tool::codes! { pub(crate),
    SOURCE_REVISION_STALE: "The file changed since the revision that `expectedRevision` names.",
        "Look the symbol up again, and continue from the new reply.";
    SOURCE_STRUCTURE_UNAVAILABLE: "The definition is not script, or has nothing at that `keyPath`.",
        "Use `view: \"structure\"` without `keyPath` to see the keys.";
    HELP_NOT_FOUND: "There is no such topic or code.", "Call `help` without arguments for the list.";
}

pub fn feature() -> Feature {
    Feature {
        tools: vec![lookup::tool(), mod_index::tool(), help::tool()],
        codes: CODES.to_vec(),
        lints: Vec::new(),
    }
}

//! Changing a mod by id: rename, add, replace, remove and undo, and what a change would touch.

mod definition;
mod impact;
mod localisation;
mod rename;
#[cfg(test)]
mod tests;
mod undo;

use hoi4d_tool::Feature;

hoi4d_tool::codes! { pub(crate),
    RENAME_COLLISION: "The new id, or a name that the game builds from it, is already in use.",
        "Choose another id, or rename or remove the one that the message names first.";
    RENAME_UNSUPPORTED: "The new id cannot be written everywhere that the old one is used.",
        "Choose an id of the form that the message gives.";
    DEFINITION_EXISTS: "A definition of that kind already has the id.",
        "Use `operation: \"replace\"`, or take a free id from `mod_index`.";
    DEFINITION_AMBIGUOUS: "Several definitions or blocks could be meant.",
        "Name one of `candidates` with `parent`, `file` or `blockIndex`.";
    DEFINITION_UNSUPPORTED: "Effects bring this kind into being, so it has no definition of its own.",
        "Replace the event, focus or scripted effect that should hold the effect.";
    TRANSACTION_NOT_FOUND: "The mod's journal has no such transaction, or nothing left to undo.",
        "Call `undo` with `list: true`.";
    TRANSACTION_ROLLBACK_STALE: "A file changed after the transaction, so undoing it would lose that change.",
        "Undo the later transactions first, or restore the file from version control.";
}

pub fn feature() -> Feature {
    let tools = vec![
        impact::tool(),
        rename::tool(),
        definition::tool(),
        localisation::tool(),
        undo::tool(),
    ];
    Feature { tools, codes: CODES.to_vec(), lints: Vec::new() }
}

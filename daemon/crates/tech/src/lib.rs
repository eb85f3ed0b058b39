//! Technology trees and doctrines: what leads to what, what it unlocks, who grants it, and how a
//! folder looks in the game.

mod folder;
mod grants;
mod inspect;
mod lints;
mod render;
mod tech;
#[cfg(test)]
mod tests;
mod tree;

use hoi4d_tool::Feature;

hoi4d_tool::codes! { pub(crate),
    TECH_NOT_FOUND: "No loaded file defines that technology or doctrine, or no technology is in that category.",
        "Try one of `suggestions`, or list them with `tech_inspect`.";
    TECH_FOLDER_NOT_FOUND: "No technology or doctrine is in that folder.", "List them with `mode: \"folders\"`.";
}

pub fn feature() -> Feature {
    let codes = CODES.iter().copied().chain(lints::RULES.iter().map(|rule| rule.code)).collect();
    Feature { tools: vec![inspect::tool(), render::tool()], codes, lints: vec![lints::LINT] }
}

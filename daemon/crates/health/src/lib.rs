//! The tools that check: a snippet or file, the whole mod, the game's log, texts, and two mods.
//!
//! The findings themselves come from the `check` crate. This one selects, groups and words them.

mod compat;
mod formats;
mod health;
mod localisation;
mod log;
mod patch;
#[cfg(test)]
mod tests;
mod validate;

use hoi4d_tool::Feature;

pub use formats::{baseline_keys, github_property};

hoi4d_tool::codes! { pub(crate),
    ERROR_LOG_NOT_FOUND: "The game's `logs/error.log` is not known, or does not exist yet.",
        "Set `--game-user-root` or `gameUserRoot` to the folder that holds `logs`, usually `Documents/Paradox Interactive/Hearts of Iron IV`, and launch the game with `-debug`. Or paste `lines`.";
    LOCALISATION_KEY_NOT_FOUND: "No loaded file defines the text key, and nothing uses it.",
        "Use a near name, or add the key with `localisation_write`.";
    COMPAT_GAME_REQUIRED: "A patch can be compared only when the game's folder is known.",
        "Set `--game-root` or `gameRoot`.";
    COMPAT_BUILD_NOT_FOUND: "No build of the game is recorded under that name.",
        "Name one of `builds`, or leave out `from` and `to`.";
}

const FAMILY: &str = "check";

pub fn feature() -> Feature {
    let findings = hoi4d_check::codes::RULES.iter().map(|rule| rule.code);
    Feature {
        tools: vec![
            validate::tool(),
            health::tool(),
            log::tool(),
            localisation::tool(),
            compat::tool(),
        ],
        codes: CODES.iter().copied().chain(findings).collect(),
        lints: Vec::new(),
    }
}

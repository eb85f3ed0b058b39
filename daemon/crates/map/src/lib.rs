//! The map: inspect, check, draw and change provinces, states, regions and what hangs on them.
//!
//! `tables`, `state` and `shapes` each read one file and are cached by its content. `map` joins the
//! tables and states, and `ground` adds the bitmap, which only those who need pixels ask for.

mod bitmap;
mod countries;
mod draw;
mod ground;
mod inspect;
mod lint;
mod map;
mod rewrite;
mod shapes;
mod state;
mod tables;
#[cfg(test)]
mod tests;

use hoi4d_tool::Feature;

const FAMILY: &str = "map";

/// Of a province, a state or a strategic region. Province 0 stands for none, as in the game.
type Id = u32;

hoi4d_tool::codes! { pub(crate),
    MAP_NOT_FOUND: "No loaded layer has provinces, states or regions.",
        "Give the game's folder with `--game-root`, if the mod uses the game's map.";
    MAP_ENTITY_ID_NOT_FOUND: "The map has no such province, state, region or row.",
        "Find the id with `map_inspect` and a `query` or `coordinates`.";
    MAP_BITMAP_REQUIRED: "The call needs `provinces.bmp`, which is absent or cannot be read.",
        "Mend the bitmap as the message says, or give the game's folder if the mod uses the game's.";
}

pub fn feature() -> Feature {
    Feature {
        tools: vec![inspect::tool(), rewrite::tool()],
        codes: [CODES, rewrite::CODES].concat(),
        lints: lint::ALL.to_vec(),
    }
}

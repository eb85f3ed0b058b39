//! The reference tools: search, read and cite the documentation on the user's own disk.
//!
//! Nothing is fetched, and no documentation ships here. `data/` holds only our own words for what
//! the game's commands do.

mod context;
mod embedded;
mod hit;
mod library;
mod page;
mod ranking;
mod read;
mod search;
mod surfaces;
#[cfg(test)]
mod tests;

use hoi4d_tool::Feature;

const FAMILY: &str = "reference";

hoi4d_tool::codes! { pub(crate),
    REFERENCE_NOT_FOUND: "No section of the documentation has that id.",
        "Take the `id` from a result of `reference_search` or `reference_context`.";
    REFERENCE_REVISION_STALE: "The page has changed since the result that gave this revision.",
        "Search again, and read from the start with the new `id` and `revision`.";
    REFERENCE_RESPONSE_TOO_LARGE: "One citation alone is larger than a reply may be.",
        "Open the file that `path` names, or leave its source out with `sources`.";
    REFERENCE_SOURCE_UNAVAILABLE: "A source of documentation has no pages, so it was not searched.",
        "Set `gameRoot` for the game's pages, or `scriptDocsRoot` for a dump.";
    REFERENCE_WIKI_UNAVAILABLE: "There is no offline wiki, so it was not searched.",
        "Put the wiki's pages as Markdown in the mod's `paradox_wiki` folder, or set `wikiRoot`.";
    REFERENCE_DUMP_UNPARSED: "A dump gave at most one section, so its commands cannot be found by name.",
        "Check that it has a Markdown heading, or a name alone on a line, for each command.";
}

pub fn feature() -> Feature {
    Feature {
        tools: vec![search::tool(), read::tool(), context::tool()],
        codes: CODES.to_vec(),
        ..Feature::default()
    }
}

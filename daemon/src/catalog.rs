//! Every feature of the product, collected. A new leaf crate is one more line here.

use hoi4d_tool::{Catalog, Feature};

pub fn catalog() -> Catalog {
    let own = Feature {
        tools: crate::jobs::tools::declarations(),
        codes: crate::codes::all(),
        lints: Vec::new(),
    };
    // In the order of the tool list.
    Catalog::new([
        hoi4d_source::feature(),
        hoi4d_health::feature(),
        hoi4d_reference::feature(),
        hoi4d_edit::feature(),
        hoi4d_write::feature(),
        hoi4d_focus::feature(),
        hoi4d_event::feature(),
        hoi4d_tech::feature(),
        hoi4d_scenario::feature(),
        hoi4d_gui::feature(),
        hoi4d_map::feature(),
        // The daemon's own come last.
        own,
    ])
}

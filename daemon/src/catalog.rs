//! Every feature of the product, collected. A new leaf crate is one more line here.

use hoi4d_tool::{Catalog, Feature};

pub fn catalog() -> Catalog {
    Catalog::new([Feature {
        tools: crate::jobs::tools::declarations(),
        codes: crate::codes::all(),
        lints: Vec::new(),
    }])
}

//! Every tool and code of the product. Each leaf crate exports a feature; the daemon collects them.

use hoi4d_syntax::nearest;

use crate::{Code, Lint, TOOL_NOT_FOUND, Tool, ToolError};

#[derive(Default)]
pub struct Feature {
    pub tools: Vec<Tool>,
    pub codes: Vec<Code>,
    pub lints: Vec<Lint>,
}

pub struct Catalog {
    pub tools: Vec<Tool>,
    /// Sorted by name.
    pub codes: Vec<Code>,
    pub lints: Vec<Lint>,
}

impl Catalog {
    pub fn new(features: impl IntoIterator<Item = Feature>) -> Catalog {
        let mut catalog =
            Catalog { tools: Vec::new(), codes: crate::CODES.to_vec(), lints: Vec::new() };
        for feature in features {
            catalog.tools.extend(feature.tools);
            catalog.codes.extend(feature.codes);
            catalog
                .codes
                .extend(feature.lints.iter().flat_map(|lint| lint.rules).map(|rule| rule.code));
            catalog.lints.extend(feature.lints);
        }
        catalog.codes.sort_by_key(|code| code.name);
        catalog.codes.dedup();
        catalog
    }

    /// Accepts `hoi4_source_lookup`, `hoi4.source_lookup` and `source_lookup`.
    pub fn find(&self, name: &str) -> Result<&Tool, ToolError> {
        let bare = name.strip_prefix("hoi4_").or(name.strip_prefix("hoi4.")).unwrap_or(name);
        self.tools.iter().find(|tool| tool.name == bare).ok_or_else(|| {
            ToolError::new(TOOL_NOT_FOUND, format!("there is no tool `{name}`")).suggest(nearest(
                bare,
                self.tools.iter().map(|tool| tool.name),
                3,
            ))
        })
    }
}

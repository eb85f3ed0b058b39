//! The tool list, as one client's flags shape it.

use hoi4d_protocol::{ClientOptions, ToolNames};
use hoi4d_tool::{Access, Catalog};
use rmcp::ErrorData;
use rmcp::model::{Tool, ToolAnnotations};

pub(super) fn tools(catalog: &Catalog, options: &ClientOptions) -> Result<Vec<Tool>, ErrorData> {
    let selects = |word: &str, tool: &hoi4d_tool::Tool| {
        word == "all"
            || word == tool.family
            || catalog.find(word).is_ok_and(|it| it.name == tool.name)
    };
    let selects_nothing = |word: &&String| !catalog.tools.iter().any(|tool| selects(word, tool));
    if let Some(word) = options.tools.iter().find(selects_nothing) {
        let mut families: Vec<_> = catalog.tools.iter().map(|tool| tool.family).collect();
        families.sort();
        families.dedup();
        let message =
            format!("--tools: `{word}` is no tool family; they are {}", families.join(", "));
        return Err(ErrorData::invalid_params(message, None));
    }
    let prefix = match options.tool_names {
        ToolNames::Underscored => "hoi4_",
        ToolNames::Dotted => "hoi4.",
    };
    let listed = catalog.tools.iter().filter(|tool| {
        options.tools.is_empty() || options.tools.iter().any(|word| selects(word, tool))
    });
    let described = listed.map(|tool| {
        let annotations = match tool.access {
            Access::Read => ToolAnnotations::new().read_only(true),
            Access::Write => ToolAnnotations::new().read_only(false).destructive(true),
        };
        Tool::new(format!("{prefix}{}", tool.name), tool.description, tool.listed_schema())
            .annotate(annotations)
    });
    Ok(described.collect())
}

//! `help`: a tool's exact arguments, its topics, and what a code means. It reads no workspace.

use hoi4d_rules::Kind;
use hoi4d_syntax::nearest;
use hoi4d_tool::{Catalog, Context, Object, Reply, Tool, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::HELP_NOT_FOUND;

const KINDS: &str = "kinds";

pub(crate) fn tool() -> Tool {
    Tool::new(
        "source",
        "help",
        "A tool's exact arguments with examples, including nested shapes that the tool list leaves \
         loose; or what an error or finding code means.",
        help,
    )
    .example(r#"{"tool": "source_lookup"}"#)
    .example(r#"{"code": "SYMBOL_NOT_FOUND"}"#)
    .example(r#"{"topic": "kinds"}"#)
}

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    tool: Option<String>,
    /// One of the tool's topics or fields, or "kinds".
    topic: Option<String>,
    code: Option<String>,
}

fn help(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let catalog = context.catalog;
    let tool = arguments.tool.map(|name| catalog.find(&name)).transpose()?;
    let data = match (arguments.code, tool, arguments.topic.as_deref()) {
        (Some(code), ..) => explain(catalog, &code.to_ascii_uppercase())?,
        (_, _, Some(KINDS)) => kinds(),
        (_, _, Some(topic)) => match tool {
            Some(tool) => page(&[tool], topic)?,
            None => page(&catalog.tools.iter().collect::<Vec<_>>(), topic)?,
        },
        (_, Some(tool), None) => describe(tool),
        (None, None, None) => {
            let mut families = Object::new();
            for tool in &catalog.tools {
                let family = families.entry(tool.family).or_insert(json!([]));
                family.as_array_mut().into_iter().for_each(|names| names.push(tool.name.into()));
            }
            json!({"tools": families, "topics": [KINDS]})
        }
    };
    Ok(Reply::ok("HELP", data))
}

fn describe(tool: &Tool) -> Value {
    let examples: Vec<Value> =
        tool.examples.iter().filter_map(|text| serde_json::from_str(text).ok()).collect();
    let mut data = json!({"tool": tool.name, "description": tool.description, "examples": examples, "schema": tool.exact_schema()});
    if !tool.topics.is_empty() {
        data["topics"] = tool.topics.iter().map(|topic| topic.name).collect();
    }
    data
}

/// A topic that a tool declares, or the exact shape of one of its fields.
fn page(tools: &[&Tool], name: &str) -> Result<Value, ToolError> {
    let declared = tools.iter().find_map(|tool| {
        let topic = tool.topics.iter().find(|topic| topic.name == name)?;
        Some(json!({"tool": tool.name, "topic": name, "text": topic.text}))
    });
    let field = || {
        let [tool] = tools else { return None };
        let schema = tool.exact_schema();
        let mut field = schema["properties"].get(name)?.clone();
        schema.get("$defs").into_iter().for_each(|shared| field["$defs"] = shared.clone());
        Some(json!({"tool": tool.name, "topic": name, "schema": field}))
    };
    declared.or_else(field).ok_or_else(|| {
        let topics =
            tools.iter().flat_map(|tool| &tool.topics).map(|topic| topic.name).chain([KINDS]);
        ToolError::new(HELP_NOT_FOUND, format!("there is no topic `{name}`"))
            .with("topics", topics.collect::<Vec<_>>())
    })
}

fn explain(catalog: &Catalog, name: &str) -> Result<Value, ToolError> {
    let code = catalog.codes.iter().find(|code| code.name == name).ok_or_else(|| {
        ToolError::new(HELP_NOT_FOUND, format!("there is no code `{name}`")).suggest(nearest(
            name,
            catalog.codes.iter().map(|code| code.name),
            3,
        ))
    })?;
    Ok(json!({"code": code.name, "meaning": code.meaning, "next": code.next}))
}

fn kinds() -> Value {
    let shown = Kind::listed;
    let mut names: Vec<_> = shown().map(Kind::name).collect();
    names.sort_unstable();
    let others = shown().flat_map(Kind::words).filter(|word| !names.contains(word));
    let meant =
        |word: &str| (word.to_owned(), Kind::meant_by(word).into_iter().map(Kind::name).collect());
    json!({"kinds": names, "alsoAccepted": others.map(meant).collect::<Object>()})
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ask(arguments: Value) -> Result<Value, ToolError> {
        hoi4d_testkit::call(crate::feature(), &hoi4d_testkit::snapshot(""), "help", arguments)
            .map(|reply| reply.data)
    }

    #[test]
    fn help_gives_exact_shapes_codes_and_kinds() {
        let steps = ask(json!({"tool": "hoi4.source_lookup", "topic": "keyPath"})).unwrap();
        assert_eq!(steps["schema"]["items"]["anyOf"][0]["required"], json!(["key"]));
        assert_eq!(ask(json!({"code": "symbol_not_found"})).unwrap()["code"], "SYMBOL_NOT_FOUND");
        assert_eq!(
            ask(json!({"topic": "kinds"})).unwrap()["alsoAccepted"]["leader"],
            json!(["character"])
        );
        assert!(
            ask(json!({"code": "SYMBOL_NOT_FUND"}))
                .unwrap_err()
                .message
                .contains("SYMBOL_NOT_FOUND")
        );
    }
}

//! Which nodes a call is about.

use hoi4d_rules::Kind;
use hoi4d_syntax::{Lines, nearest};
use hoi4d_tool::{Context, INVALID_ARGUMENTS, Object, ToolError, rename_field};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::graph::{Graph, Id};
use crate::{EVENT_NAMESPACE_NOT_FOUND, EVENT_NOT_FOUND};

/// A text is an event, a file, a namespace, or the id of anything that fires events.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum Selector {
    Text(String),
    Line { path: String, line: u32 },
    Several(Vec<String>),
}

/// Takes each of the object forms that `selector`, `from` and `to` may have to the plain ones.
pub(crate) fn shorthands(arguments: &mut Object) {
    rename_field(arguments, &["eventId", "id", "event", "namespace", "path"], "selector");
    if !arguments.contains_key("to") {
        rename_field(arguments, &["from"], "selector");
    }
    for name in ["selector", "from", "to"] {
        let Some(Value::Object(fields)) = arguments.get(name) else { continue };
        let first = |names: &[&str]| names.iter().find_map(|name| fields.get(*name));
        let plain = match (first(&["sourcePath", "path", "relativePath"]), fields.get("line")) {
            (Some(path), Some(line)) => Some(json!({"path": path, "line": line})),
            (path, _) => {
                path.or(first(&["eventId", "nodeId", "namespace", "id", "eventIds"])).cloned()
            }
        };
        arguments.extend(plain.map(|plain| (name.into(), plain)));
    }
    arguments.shift_remove("refresh");
}

pub(crate) fn required<'a>(
    selector: &'a Option<Selector>,
    field: &str,
) -> Result<&'a Selector, ToolError> {
    selector
        .as_ref()
        .ok_or_else(|| ToolError::new(INVALID_ARGUMENTS, format!("this mode needs `{field}`")))
}

/// What is selected or, with no selector, the mod's events.
pub(crate) fn or_all(
    selector: &Option<Selector>,
    context: &Context<'_>,
    graph: &Graph,
) -> Result<Vec<Id>, ToolError> {
    let own = || {
        graph
            .ids()
            .filter(|&id| graph[id].is_defined_event() && graph.is_in_mod(context.snapshot, id))
            .collect()
    };
    selector.as_ref().map_or_else(|| Ok(own()), |selector| selector.nodes(context, graph))
}

impl Selector {
    /// Never empty.
    pub(crate) fn nodes(&self, context: &Context<'_>, graph: &Graph) -> Result<Vec<Id>, ToolError> {
        match self {
            Selector::Text(text) => by_text(context, graph, text.trim()),
            Selector::Line { path, line } => in_file(context, graph, path, Some(*line)),
            Selector::Several(texts) if texts.is_empty() => {
                Err(ToolError::new(INVALID_ARGUMENTS, "the selector is empty"))
            }
            Selector::Several(texts) => Ok(texts
                .iter()
                .map(|text| by_text(context, graph, text))
                .collect::<Result<Vec<_>, _>>()?
                .concat()),
        }
    }
}

fn by_text(context: &Context<'_>, graph: &Graph, text: &str) -> Result<Vec<Id>, ToolError> {
    if text.contains(['/', '\\']) || text.to_ascii_lowercase().ends_with(".txt") {
        return in_file(context, graph, text, None);
    }
    let (kind, name) =
        text.split_once(':').map_or((None, text), |(kind, name)| (Kind::named(kind), name));
    if let Some(id) = graph
        .find(Kind::EVENT, name)
        .filter(|&id| graph[id].home.is_some() && kind.is_none_or(|kind| kind == Kind::EVENT))
    {
        return Ok(vec![id]);
    }
    let namespace = name.trim_end_matches(['*', '.']);
    let events = || graph.ids().filter(|&id| graph[id].is_defined_event());
    let mut found: Vec<_> = events()
        .filter(|&id| kind.is_none() && graph[id].namespace().eq_ignore_ascii_case(namespace))
        .collect();
    if found.is_empty() {
        found.extend(graph.ids().filter(|&id| {
            &*graph[id].id == name
                && graph[id].home.is_some()
                && kind.is_none_or(|kind| graph[id].kind == Some(kind))
        }));
    }
    if !found.is_empty() {
        return Ok(found);
    }
    let other = context.snapshot.definitions_like(name).find(|found| {
        found.id() == name && ![Kind::LOCALISATION, Kind::EVENT].contains(&found.kind())
    });
    Err(match other {
        Some(other) => ToolError::new(
            EVENT_NOT_FOUND,
            format!("the {} `{name}` has no event", other.kind().name()),
        )
        .next("Select something else."),
        None if namespace.contains('.') => ToolError::new(
            EVENT_NOT_FOUND,
            format!("there is no event `{name}`"),
        )
        .suggest(nearest(name, events().map(|id| &*graph[id].id), 5)),
        None => ToolError::new(
            EVENT_NAMESPACE_NOT_FOUND,
            format!("no event has the namespace `{namespace}`"),
        )
        .suggest(nearest(namespace, events().map(|id| graph[id].namespace()), 5)),
    })
}

fn in_file(
    context: &Context<'_>,
    graph: &Graph,
    path: &str,
    line: Option<u32>,
) -> Result<Vec<Id>, ToolError> {
    let file = context.file(path)?;
    let source = line.map(|_| file.read()).transpose()?.unwrap_or_default();
    let place = line.map(|line| Lines::new(&source).span(line).unwrap_or_default());
    let holds = |id: &Id| {
        let takes_part = graph[*id].is_event() || !graph[*id].outgoing.is_empty();
        let home = graph.home(context.snapshot, *id).filter(|_| takes_part);
        home.is_some_and(|(own, _, span)| {
            own == file && place.is_none_or(|line| span.start < line.end && line.start < span.end)
        })
    };
    let found: Vec<_> = graph.ids().filter(holds).collect();
    if found.is_empty() {
        return Err(ToolError::new(
            EVENT_NOT_FOUND,
            format!("nothing there in `{}` is an event or fires one", file.path()),
        )
        .next("Select another place."));
    }
    Ok(found)
}

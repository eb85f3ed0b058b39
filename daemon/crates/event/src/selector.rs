//! Which nodes a call is about.

use hashbrown::HashSet;
use hoi4d_rules::Kind;
use hoi4d_syntax::{Lines, nearest};
use hoi4d_tool::{Context, INVALID_ARGUMENTS, Object, ToolError, rename_field};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::graph::{Graph, Id, Way};
use crate::show::Shower;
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

impl Shower<'_> {
    /// Never empty, and each once.
    pub(crate) fn select(&self, selector: &Selector) -> Result<Vec<Id>, ToolError> {
        let (context, graph) = (self.context, self.graph);
        let mut found = match selector {
            Selector::Text(text) => by_text(context, graph, text)?,
            Selector::Line { path, line } => in_file(context, graph, path, Some(*line))?,
            Selector::Several(texts) if texts.is_empty() => {
                return Err(ToolError::new(INVALID_ARGUMENTS, "the selector is empty"));
            }
            Selector::Several(texts) => {
                let each = texts.iter().map(|text| by_text(context, graph, text));
                each.collect::<Result<Vec<_>, _>>()?.concat()
            }
        };
        let mut seen = HashSet::new();
        found.retain(|&id| seen.insert(id));
        Ok(found)
    }

    /// With no selector, the mod's events.
    pub(crate) fn select_or_all(&self, selector: &Option<Selector>) -> Result<Vec<Id>, ToolError> {
        let is_own = |&id: &Id| self.graph.is_in_mod(self.context.snapshot, id);
        match selector {
            Some(selector) => self.select(selector),
            None => Ok(self.graph.events().filter(is_own).collect()),
        }
    }
}

fn by_text(context: &Context<'_>, graph: &Graph, text: &str) -> Result<Vec<Id>, ToolError> {
    let text = text.trim();
    if text.contains(['/', '\\']) || text.to_ascii_lowercase().ends_with(".txt") {
        return in_file(context, graph, text, None);
    }
    let (kind, name) =
        text.split_once(':').map_or((None, text), |(kind, name)| (Kind::named(kind), name));
    let fits =
        |&id: &Id| graph[id].is_defined() && kind.is_none_or(|it| graph[id].kind == Some(it));
    if let Some(id) = graph.find(Kind::EVENT, name).filter(fits) {
        return Ok(vec![id]);
    }
    let namespace = name.trim_end_matches(['*', '.']);
    let is_in_it =
        |&id: &Id| kind.is_none() && graph[id].namespace().eq_ignore_ascii_case(namespace);
    let mut found: Vec<_> = graph.events().filter(is_in_it).collect();
    if found.is_empty() {
        found.extend(graph.ids().filter(|&id| *graph[id].id == *name).filter(fits));
    }
    if !found.is_empty() {
        return Ok(found);
    }
    let other = context.snapshot.definitions_like(name).find(|found| {
        found.id() == name && ![Kind::LOCALISATION, Kind::EVENT].contains(&found.kind())
    });
    Err(if let Some(other) = other {
        let message = format!("the {} `{name}` has no event", other.kind().name());
        ToolError::new(EVENT_NOT_FOUND, message).next("Select something else.")
    } else if namespace.contains('.') {
        let near = nearest(name, graph.events().map(|id| &*graph[id].id), 5);
        ToolError::new(EVENT_NOT_FOUND, format!("there is no event `{name}`")).suggest(near)
    } else {
        let near = nearest(namespace, graph.events().map(|id| graph[id].namespace()), 5);
        let message = format!("no event has the namespace `{namespace}`");
        ToolError::new(EVENT_NAMESPACE_NOT_FOUND, message).suggest(near)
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
    let there = graph.nodes_in(file).filter(|(_, span)| {
        place.is_none_or(|line| span.start < line.end && line.start < span.end)
    });
    let takes_part = |&id: &Id| graph[id].is_event() || !graph.edges_of(id, Way::Down).is_empty();
    let found: Vec<_> = there.map(|(id, _)| id).filter(takes_part).collect();
    if found.is_empty() {
        let message = format!("nothing there in `{}` is an event or fires one", file.path());
        return Err(ToolError::new(EVENT_NOT_FOUND, message).next("Select another place."));
    }
    Ok(found)
}

//! `event_render`: a part of the graph as cards and arrows. A view chooses the part and the labels.

mod chains;
mod namespaces;

use hoi4d_scene::{Output, Rendering};
use hoi4d_tool::{Context, Reply, Tool, ToolError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::graph::Graph;
use crate::selector::{self, Selector};
use crate::show::Shower;
use crate::trace::Direction;

pub(crate) fn tool() -> Tool {
    let description = "Draw an event chain with its callers, or the mod's namespaces. A large graph \
        is cut to what can be read.";
    Tool::new("event", "event_render", description, render)
        .example(r#"{"selector": "fen.1"}"#)
        .example(r#"{"selector": "fen", "view": "timing", "outputs": ["html"]}"#)
        .shorthands(|arguments| {
            selector::shorthands(arguments);
            Output::shorthands(arguments);
        })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    /// The default is neighborhood with a selector, and otherwise overview.
    view: Option<View>,
    /// Event, namespace, file, or a focus or other caller.
    selector: Option<Selector>,
    direction: Option<Direction>,
    #[schemars(range(min = 1, max = 64))]
    max_depth: Option<u32>,
    /// The default is 60.
    #[schemars(range(min = 1, max = 500))]
    max_nodes: Option<usize>,
    /// Draw scripted effects as cards of their own.
    #[serde(default)]
    expand_helpers: bool,
    #[serde(flatten)]
    rendering: Rendering,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum View {
    /// Namespaces and the calls between them; with a selector, just its events.
    Overview,
    /// Callers and callees.
    Neighborhood,
    /// What each option leads to.
    Options,
    /// The ways in, back to their roots.
    Entries,
    /// Green can fire, and red cannot.
    Reachability,
    /// Delays and odds.
    Timing,
    /// The flags and variables that are written and read.
    State,
    /// The event targets that are saved and read.
    Targets,
    /// Who receives each event.
    Scope,
    /// The events at which chains end.
    Terminals,
    /// Calls to events that are undefined, or completed at run time.
    Unresolved,
}

impl Arguments {
    fn limit(&self) -> usize {
        self.max_nodes.unwrap_or(60)
    }
}

fn render(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let (graph, art) = (Graph::of(context.snapshot)?, arguments.rendering.art(context)?);
    let usual = if arguments.selector.is_some() { View::Neighborhood } else { View::Overview };
    let view = arguments.view.unwrap_or(usual);
    let mut reply = Reply::ok("EVENT_RENDERED", json!({"view": view}));
    let diagram = if view == View::Overview && arguments.selector.is_none() {
        reply.unread = vec!["direction", "maxDepth", "expandHelpers"];
        namespaces::diagram(context.snapshot, &graph, arguments.limit())
    } else {
        chains::diagram(&mut Shower::new(context, &graph), &art, view, &arguments)?
    };
    diagram.attach(&mut reply, &art, "events", &arguments.rendering.outputs)?;
    Ok(reply)
}

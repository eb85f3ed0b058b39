//! `event_inspect`: its arguments, and which mode answers them.

mod chains;
mod compare;
mod overview;
pub(crate) mod state;
mod why_not;

use hoi4d_tool::{Comparison, Context, Object, Paging, Reply, Tool, ToolError, rename_field};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::graph::Graph;
use crate::selector::{self, Selector};
use crate::show::Shower;
use crate::trace::Direction;

pub(crate) fn tool() -> Tool {
    Tool::new(
        "event",
        "event_inspect",
        "Event chains across the whole mod: who fires an event and what it fires (with option, conditions, \
         delay and odds), the way between two, where a flag flows, and `why_not`: why an event never fires.",
        inspect,
    )
    .example(r#"{"mode": "trace", "selector": "fen.1"}"#)
    .example(r#"{"mode": "why_not", "selector": "fen.2"}"#)
    .example(r#"{"mode": "explain_path", "from": "fen_survey_marshes", "to": "fen.2"}"#)
    .example(r#"{"mode": "state_flow", "stateSubject": {"kind": "flag", "name": "fen_dikes_raised"}}"#)
    .example(r#"{"mode": "scan"}"#)
    .shorthands(shorthands)
    .ignores(&["render", "maxWork"])
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    /// The default is explain_path with `to`, trace with a selector, state_flow with a subject, and otherwise scan.
    mode: Option<Mode>,
    /// Event, namespace, file, or a focus or other caller. Also a list of them, or {path, line}.
    selector: Option<Selector>,
    from: Option<Selector>,
    to: Option<Selector>,
    /// {kind, name} of a flag, variable or event target.
    state_subject: Option<Subject>,
    #[serde(default)]
    direction: Direction,
    /// How many events deep a trace goes. The default is 2.
    #[schemars(range(min = 1, max = 64))]
    max_depth: Option<u32>,
    /// The default is 20.
    #[schemars(range(min = 1, max = 5_000))]
    max_nodes: Option<usize>,
    /// The default is `maxNodes`.
    #[schemars(range(min = 1, max = 20_000))]
    max_edges: Option<usize>,
    /// false folds scripted effects into the edges that pass through them, under `via`.
    expand_helpers: Option<bool>,
    #[serde(flatten)]
    paging: Paging,
    #[serde(flatten)]
    comparison: Comparison,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    /// Counts and the worst findings; with a selector, also its events.
    Scan,
    /// The focuses, decisions, on_actions and automatic events at which chains begin.
    Roots,
    /// Callers and callees.
    Trace,
    /// The shortest chain to `to`, from `from` or else from any root.
    ExplainPath,
    /// Who writes and reads `stateSubject`, or what the selected events write and read.
    StateFlow,
    /// Every finding about events.
    Lint,
    /// What uses the selected event or `stateSubject`, and which events could not fire without it.
    Impact,
    /// The events that scripted effects fire, each with its chain of calls.
    HelperExpansion,
    /// Events and calls that differ between `before` and `after`.
    Compare,
    /// Each reason that keeps one event from firing.
    WhyNot,
}

#[derive(Deserialize, JsonSchema)]
struct Subject {
    kind: Option<String>,
    name: String,
}

fn shorthands(arguments: &mut Object) {
    Comparison::shorthands(arguments);
    rename_field(arguments, &["impactSubject", "subject"], "stateSubject");
    match arguments.get_mut("stateSubject") {
        Some(Value::Object(subject)) => rename_field(subject, &["id"], "name"),
        Some(name @ Value::String(_)) => *name = json!({"name": name}),
        _ => {}
    }
    if let Some(Value::Object(mut expansion)) = arguments.shift_remove("helperExpansion") {
        rename_field(&mut expansion, &["rootIds"], "selector");
        rename_field(&mut expansion, &["maxRecords"], "limit");
        arguments.extend(expansion);
    }
    selector::shorthands(arguments);
}

impl Mode {
    /// The fields that play no part in it.
    fn unread(self) -> Vec<&'static str> {
        use Mode::*;
        let is_paged = !matches!(self, Trace | ExplainPath | WhyNot);
        Reply::unread_of(&[
            (&["selector"], self != Compare),
            (&["from", "to"], self == ExplainPath),
            (&["stateSubject"], matches!(self, StateFlow | Impact)),
            (&["direction", "maxNodes", "maxEdges", "expandHelpers"], self == Trace),
            (&["maxDepth"], matches!(self, Trace | HelperExpansion)),
            (&["limit", "offset"], is_paged),
            (&["before", "after", "proposedSources"], self == Compare),
        ])
    }
}

impl Arguments {
    fn mode(&self) -> Mode {
        self.mode.unwrap_or(match self {
            Arguments { to: Some(_), .. } => Mode::ExplainPath,
            Arguments { selector: Some(_), .. } => Mode::Trace,
            Arguments { state_subject: Some(_), .. } => Mode::StateFlow,
            _ => Mode::Scan,
        })
    }
}

fn inspect(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let graph = Graph::of(context.snapshot)?;
    let shower = &mut Shower::new(context, &graph);
    let data = match arguments.mode() {
        Mode::Scan => overview::scan(shower, &arguments),
        Mode::Roots => overview::roots(shower, &arguments),
        Mode::Lint => overview::lint(shower, &arguments),
        Mode::Trace => chains::trace(shower, &arguments),
        Mode::ExplainPath => chains::explain_path(shower, &arguments),
        Mode::HelperExpansion => chains::helper_expansion(shower, &arguments),
        Mode::Impact => chains::impact(shower, &arguments),
        Mode::StateFlow => state::flow(shower, &arguments),
        Mode::Compare => compare::compare(context, &arguments),
        Mode::WhyNot => why_not::explain(shower, &arguments),
    };
    Ok(Reply { unread: arguments.mode().unread(), ..Reply::ok("EVENT_INSPECTED", data?) })
}

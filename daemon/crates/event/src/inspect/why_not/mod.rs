//! `why_not`: each thing that keeps one event from firing.
//!
//! An event can fire if the game loads it, its trigger can hold, and some chain of calls whose
//! conditions can hold leads to it from a root.

mod conditions;
mod unloaded;

use std::collections::VecDeque;

use hashbrown::HashMap;
use hoi4d_check::{Checker, has_every_layer};
use hoi4d_index::{Definition, Snapshot, SourceFile};
use hoi4d_rules::Kind;
use hoi4d_syntax::Node;
use hoi4d_tool::{Context, INVALID_ARGUMENTS, Place, Severity, ToolError, merge};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Arguments, chains};
use crate::graph::{Graph, Id, Way};
use crate::selector::{Selector, required};
use crate::show::{Shower, one_line, read_definition};
use crate::site::Gate;
use conditions::Conditions;

/// The conditions of any further calls are taken to hold.
const MOST_CALLS_EXAMINED: usize = 2_000;
const SHOWN_REASONS: usize = 12;

#[derive(Serialize)]
struct Reason {
    reason: &'static str,
    message: String,
    #[serde(flatten)]
    place: Option<Place>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    /// False if it may fire all the same.
    certain: bool,
}

struct Inquiry<'s, 'a> {
    shower: &'s mut Shower<'a>,
    context: &'a Context<'a>,
    graph: &'a Graph,
    subject: Id,
    conditions: Conditions<'a>,
}

pub(super) fn explain(shower: &mut Shower<'_>, arguments: &Arguments) -> Result<Value, ToolError> {
    let (context, graph) = (shower.context, shower.graph);
    let selector = required(&arguments.selector, "selector")?;
    let selected = shower.select(selector);
    if let (Err(_), Selector::Text(id)) = (&selected, selector)
        && let Some(reason) = unloaded::reason(context, id.trim())?
    {
        return Ok(json!({"event": {"id": id}, "canFire": false, "reasons": [reason]}));
    }
    let subject = match selected?[..] {
        [id] if graph[id].is_event() => id,
        _ => {
            let message = "`why_not` needs one event as its `selector`";
            return Err(ToolError::new(INVALID_ARGUMENTS, message));
        }
    };
    let conditions = Conditions::new(context.snapshot, graph, subject);
    let mut inquiry = Inquiry { shower, context, graph, subject, conditions };
    let mut reasons = inquiry.faults()?;
    reasons.extend(inquiry.closed_gate(subject)?);
    let way = inquiry.way_there()?.unwrap_or_else(|obstacles| {
        reasons.extend(obstacles);
        Vec::new()
    });
    reasons.sort_by_key(|reason| !reason.certain);
    let mut data = json!({
        "event": shower.node(subject),
        "canFire": reasons.first().map_or(Some(true), |reason| reason.certain.then_some(false)),
        "reasons": reasons[..reasons.len().min(SHOWN_REASONS)],
        "reasonsTotal": reasons.len(),
    });
    if let Some(found) = graph.definition(context.snapshot, subject) {
        let timing = read_definition(found, |event, _| {
            let text = |key| event.get(key).map(one_line);
            json!({"trigger": text("trigger"), "meanTimeToHappen": text("mean_time_to_happen")})
        })?;
        merge(&mut data, timing.unwrap_or_default());
    }
    if !way.is_empty() {
        data["shortestWay"] = chains::steps(shower, &way)?;
    }
    if reasons.is_empty() {
        data["note"] = "Nothing rules it out. It fires once its trigger and the conditions on the \
            way hold in a game."
            .into();
    }
    Ok(data)
}

impl Reason {
    fn new(reason: &'static str, message: impl Into<String>) -> Reason {
        Reason { reason, message: message.into(), place: None, line: None, certain: true }
    }

    fn at(self, context: &Context<'_>, file: SourceFile<'_>, line: u32) -> Reason {
        Reason { place: Some(context.cite(file)), line: Some(line), ..self }
    }

    fn certain_if(self, certain: bool) -> Reason {
        Reason { certain, ..self }
    }
}

impl Inquiry<'_, '_> {
    /// What is wrong with its id or its text.
    fn faults(&self) -> Result<Vec<Reason>, ToolError> {
        let (context, snapshot, node) =
            (self.context, self.context.snapshot, &self.graph[self.subject]);
        let mut reasons = Vec::new();
        let Some((file, line, span)) = self.graph.home(snapshot, self.subject) else {
            return Ok(reasons);
        };
        let active = snapshot.resolve(Kind::EVENT, &node.id).active;
        for other in active.iter().filter(|other| (other.file, other.span()) != (file, span)) {
            let message = format!("`{}` is defined here too, and the game keeps only one", node.id);
            let reason = Reason::new("duplicate_id", message).certain_if(false);
            reasons.push(reason.at(context, other.file, other.line()));
        }
        let namespace = node.namespace();
        if !namespace.is_empty() && !snapshot.is_defined(Kind::EVENT_NAMESPACE, namespace) {
            let message =
                format!("no file has `add_namespace = {namespace}`, so the game rejects the id");
            let reason = Reason::new("undeclared_namespace", message).at(context, file, line);
            reasons.push(reason.certain_if(crate::has_every_event(snapshot)));
        }
        let findings = Checker { lints: &[], ..Checker::of(context) }.file(snapshot, file)?;
        for finding in findings.iter().filter(|finding| span.contains(finding.span.start)) {
            let reason = match finding.code() {
                "KNOWN_MISTAKE_SHORT_DATE_WINDOW" => "short_date_window",
                "KNOWN_MISTAKE_INERT_MTTH" => "inert_mean_time",
                "KNOWN_MISTAKE_EVENT_NUMBER" => "malformed_id",
                code if code.starts_with("SYNTAX") && finding.severity == Severity::Error => {
                    "syntax"
                }
                _ => continue,
            };
            let reason = Reason::new(reason, &*finding.message).certain_if(false);
            reasons.push(reason.at(context, file, finding.line));
        }
        Ok(reasons)
    }

    /// The calls from a root to the subject whose conditions can all hold or, if there are none,
    /// what was met on the way.
    fn way_there(&mut self) -> Result<Result<Vec<u32>, Vec<Reason>>, ToolError> {
        let graph = self.graph;
        let mut onward: HashMap<Id, Option<u32>> = HashMap::from([(self.subject, None)]);
        let (mut unread, mut examined, mut reasons) = (VecDeque::from([self.subject]), 0, vec![]);
        while let Some(id) = unread.pop_front() {
            if graph[id].is_entry() {
                let way = std::iter::successors(onward[&id], |&edge| onward[&graph.edge(edge).to]);
                return Ok(Ok(way.collect()));
            }
            reasons.extend(self.uncalled(id));
            for &index in graph.edges_of(id, Way::Up) {
                let caller = graph.edge(index).from;
                if onward.contains_key(&caller) {
                    continue;
                }
                examined += 1;
                let mut obstacle = None;
                if examined <= MOST_CALLS_EXAMINED || graph.edge(index).manner.is_tooltip {
                    obstacle = self.unmade(index)?;
                }
                if examined <= MOST_CALLS_EXAMINED && obstacle.is_none() {
                    obstacle = self.closed_gate(caller)?;
                }
                if obstacle.is_none() {
                    onward.insert(caller, Some(index));
                    unread.push_back(caller);
                }
                reasons.extend(obstacle);
            }
        }
        if reasons.is_empty() {
            let message = "its callers only call one another, and no root leads to them";
            reasons.push(Reason::new("caller_unreachable", message));
        }
        // One way that may be open, or one caller in an absent layer, is enough.
        let is_certain =
            has_every_layer(self.context.snapshot) && reasons.iter().all(|reason| reason.certain);
        Ok(Err(reasons.into_iter().map(|reason| reason.certain_if(is_certain)).collect()))
    }

    /// For a node at which a chain starts that has no root.
    fn uncalled(&self, id: Id) -> Option<Reason> {
        let (graph, snapshot) = (self.graph, self.context.snapshot);
        let may_be_called = graph.may_be_called(snapshot, id);
        let rest = match graph.edges_of(id, Way::Up) {
            [] if may_be_called => "only a name that is completed at run time may call it",
            _ if may_be_called => "a name that is completed at run time may call it",
            [] if has_every_layer(snapshot) => "nothing calls it",
            [] => "no loaded file calls it; only the absent game or a dependency could",
            _ => return None,
        };
        let subject = &graph[self.subject].id;
        let reason = if id == self.subject {
            Reason::new("no_caller", format!("`{subject}` is triggered-only, and {rest}"))
        } else {
            let message = format!("`{}` leads to `{subject}`, but {rest}", graph[id].id);
            Reason::new("caller_unreachable", message)
        };
        let (file, line, _) = graph.home(snapshot, id)?;
        Some(reason.at(self.context, file, line).certain_if(!may_be_called))
    }

    /// Why a node's own conditions never hold, if they do not.
    fn closed_gate(&self, id: Id) -> Result<Option<Reason>, ToolError> {
        let snapshot = self.context.snapshot;
        let Some(found) = self.graph.definition(snapshot, id) else { return Ok(None) };
        if found.kind() == Kind::SCRIPTED_EFFECT || may_be_forced(snapshot, found) {
            return Ok(None);
        }
        let obstacle = read_definition(found, |node, base| {
            let blocks = gates(node).iter().flat_map(|key| node.all(key).map(move |it| (key, it)));
            let mut obstacles = blocks.map(|(key, block)| {
                let lead = format!("the `{key}` of `{}` never holds", found.id());
                self.conditions.obstacle((found.file, base), block, &lead)
            });
            obstacles.find_map(Result::transpose)
        })?;
        Ok(obstacle.flatten().transpose()?.map(|it| it.at(self.context, found.file, found.line())))
    }

    /// Why a call is never made, if it is not.
    fn unmade(&mut self, index: u32) -> Result<Option<Reason>, ToolError> {
        let (edge, graph) = (self.graph.edge(index), self.graph);
        let Some(call) = graph.reference(self.context.snapshot, edge) else { return Ok(None) };
        let what = format!("the call from `{}` to `{}`", graph[edge.from].id, graph[edge.to].id);
        let obstacle = if edge.manner.is_tooltip {
            Some(Reason::new("tooltip_only", format!("{what} is in a tooltip, which runs nothing")))
        } else {
            let lead = format!("{what} is under a condition that never holds");
            let found = self.shower.at_site(call, |site, base| {
                let limits = site.gates.iter().filter(|(gate, ..)| *gate == Gate::Limit);
                let mut obstacles = limits.map(|&(_, limit, _)| {
                    self.conditions.obstacle((call.file, base), limit, &lead)
                });
                obstacles.find_map(Result::transpose)
            })?;
            found.flatten().transpose()?
        };
        Ok(obstacle.map(|it| it.at(self.context, call.file, call.line())))
    }
}

/// Effects start a mission or complete a focus whatever its conditions say.
fn may_be_forced(snapshot: &Snapshot, found: Definition<'_>) -> bool {
    found.kind() != Kind::EVENT
        && (snapshot.first_usage(found.kind(), found.id()).is_some()
            || !snapshot.possible_usages(&[found.kind()], found.id()).is_empty())
}

/// The fields of a focus, decision or event that must hold before any of its effects run.
fn gates(definition: Node<'_>) -> &'static [&'static str] {
    // A mission times out, and a focus is bypassed, without ever being available.
    match ["days_mission_timeout", "bypass_effect"].iter().any(|key| definition.get(key).is_some())
    {
        true => &["allowed"],
        false => &["trigger", "allowed", "visible", "available"],
    }
}

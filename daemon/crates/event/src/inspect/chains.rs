//! The modes that follow calls: trace, explain_path, helper_expansion and impact.

use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};
use hoi4d_rules::Kind;
use hoi4d_tool::{Page, ToolError};
use serde_json::{Value, json};

use super::{Arguments, Subject, state};
use crate::graph::{Graph, Id, Way};
use crate::selector::{Selector, required};
use crate::show::Shower;
use crate::trace::{Reach, Trace, shortest_way};

/// Of one chain. A longer one is shown from both ends.
const SHOWN_STEPS: usize = 30;

pub(super) fn trace(shower: &mut Shower<'_>, arguments: &Arguments) -> Result<Value, ToolError> {
    let selected = shower.select(required(&arguments.selector, "selector")?)?;
    let nodes = arguments.max_nodes.or(arguments.max_edges).unwrap_or(20);
    let edges = arguments.max_edges.unwrap_or(arguments.max_nodes.map_or(nodes, |nodes| nodes * 4));
    let reach = Reach {
        direction: arguments.direction,
        depth: arguments.max_depth.unwrap_or(2),
        nodes,
        edges,
    };
    let mut trace = Trace::around(shower.graph, &selected, &reach);
    if arguments.expand_helpers == Some(false) {
        trace.fold_helpers(shower.graph, &selected, edges);
    }
    shower.trace(&trace)
}

pub(super) fn explain_path(
    shower: &mut Shower<'_>,
    Arguments { from, to, selector, .. }: &Arguments,
) -> Result<Value, ToolError> {
    let graph = shower.graph;
    let ends = shower.select(required(if to.is_some() { to } else { selector }, "to")?)?;
    let starts = from.as_ref().map(|from| shower.select(from)).transpose()?;
    let starts = starts.map(HashSet::<_>::from_iter);
    let is_start = |id| starts.as_ref().map_or(graph[id].is_entry(), |starts| starts.contains(&id));
    let called = shortest_way(graph, is_start, &ends).map(|way| (graph.edge(way[0]).from, way));
    let own_root = || Some((ends.iter().copied().find(|&id| is_start(id))?, Vec::new()));
    let Some((start, way)) = called.or_else(|| own_root().filter(|_| from.is_none())) else {
        let is_unknown = graph.may_be_led_to(shower.context.snapshot, &ends);
        return Ok(json!({"found": (!is_unknown).then_some(false), "steps": []}));
    };
    let (start, steps) = (shower.node(start), steps(shower, &way)?);
    Ok(json!({"found": true, "start": start, "stepsTotal": way.len(), "steps": steps}))
}

pub(super) fn steps(shower: &mut Shower<'_>, way: &[u32]) -> Result<Value, ToolError> {
    let is_shown = |&at: &usize| at < SHOWN_STEPS / 2 || at + SHOWN_STEPS / 2 >= way.len();
    (0..way.len()).filter(is_shown).map(|at| Ok(json!(shower.call(&way[at..=at])?))).collect()
}

pub(super) fn helper_expansion(
    shower: &mut Shower<'_>,
    arguments: &Arguments,
) -> Result<Value, ToolError> {
    let (context, graph) = (shower.context, shower.graph);
    let is_own = |&id: &Id| graph[id].is_helper() && graph.is_in_mod(context.snapshot, id);
    let roots = match &arguments.selector {
        Some(selector) => shower.select(selector)?,
        None => graph.ids().filter(is_own).collect(),
    };
    let depth = arguments.max_depth.unwrap_or(64);
    let (mut found, mut is_cut) = (Vec::new(), false);
    for root in roots {
        context.check_cancelled()?;
        let expansion = Expansion::of(graph, root, depth);
        found.extend(expansion.fires.into_iter().map(|edge| (root, edge)));
        is_cut |= expansion.is_cut;
    }
    let mut data = json!({"continuesPastMaxDepth": is_cut});
    let show = |(root, edge)| shower.call(&Expansion::of(graph, root, depth).way_to(graph, edge));
    arguments.paging.page(found).map(show)?.put(&mut data, "calls");
    Ok(data)
}

/// The scripted effects that one node runs.
struct Expansion {
    /// For each, the call by which it is first reached.
    reached_by: HashMap<Id, Option<u32>>,
    /// Their calls to events.
    fires: Vec<u32>,
    is_cut: bool,
}

impl Expansion {
    fn of(graph: &Graph, root: Id, depth: u32) -> Expansion {
        let mut found =
            Expansion { reached_by: [(root, None)].into(), fires: Vec::new(), is_cut: false };
        let mut unread = VecDeque::from([(root, 0)]);
        while let Some((id, steps)) = unread.pop_front() {
            for &edge in graph.edges_of(id, Way::Down) {
                let end = graph.edge(edge).to;
                if graph[end].is_event() {
                    found.fires.extend(graph[id].is_helper().then_some(edge));
                } else if steps == depth {
                    found.is_cut = true;
                } else if found.reached_by.try_insert(end, Some(edge)).is_ok() {
                    unread.push_back((end, steps + 1));
                }
            }
        }
        found
    }

    fn way_to(&self, graph: &Graph, last: u32) -> Vec<u32> {
        let back = std::iter::successors(Some(last), |&it| self.reached_by[&graph.edge(it).from]);
        let mut way: Vec<_> = back.collect();
        way.reverse();
        way
    }
}

pub(super) fn impact(shower: &mut Shower<'_>, arguments: &Arguments) -> Result<Value, ToolError> {
    let (snapshot, graph, paging) = (shower.context.snapshot, shower.graph, arguments.paging);
    let is_node = |Subject { kind, name }: &Subject| match kind.as_deref() {
        Some(kind) => ["event", "helper", "scripted_effect"].contains(&kind),
        None => graph.find(Kind::EVENT, name).is_some(),
    };
    let selected = match &arguments.state_subject {
        Some(subject) if !is_node(subject) => return state::impact(shower, subject, paging),
        Some(subject) => shower.select(&Selector::Text(subject.name.clone()))?,
        None => shower.select(required(&arguments.selector, "selector")?)?,
    };
    let members: HashSet<_> = selected.iter().copied().collect();
    let callers = selected.iter().flat_map(|&id| graph.edges_of(id, Way::Up));
    let callers = callers.filter(|&&edge| !members.contains(&graph.edge(edge).from));
    let mut data = json!({});
    let page: Page<_> = paging.page(callers.collect());
    page.map(|&edge| shower.call(&[edge]))?.put(&mut data, "callers");
    let upstream = graph.reach(selected.iter().copied(), Way::Up);
    let (with, without) = (graph.reachable(snapshot, &[]), graph.reachable(snapshot, &selected));
    let roots = graph.ids().filter(|&id| upstream[id as usize] && graph[id].is_entry());
    let stranded = graph.events().filter(|&id| with[id as usize] && !without[id as usize]);
    let is_other = |id: &Id| !members.contains(id);
    paging.put(&mut data, "roots", roots.filter(is_other), |id| shower.node(id));
    paging.put(&mut data, "unreachableWithoutIt", stranded.filter(is_other), |id| shower.node(id));
    Ok(data)
}

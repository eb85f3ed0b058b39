//! The modes that follow calls: trace, explain_path, helper_expansion and impact.

use std::collections::{HashSet, VecDeque};

use hoi4d_tool::ToolError;
use serde_json::{Value, json};

use super::{Arguments, state};
use crate::graph::{Id, Way};
use crate::selector::{Selector, required};
use crate::show::Shower;
use crate::trace::{Reach, Trace, shortest_way};

/// Of one chain. A longer one is shown from both ends.
const SHOWN_STEPS: usize = 30;

pub(super) fn trace(shower: &mut Shower<'_>, arguments: &Arguments) -> Result<Value, ToolError> {
    let selected =
        required(&arguments.selector, "selector")?.nodes(shower.context, shower.graph)?;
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
    arguments: &Arguments,
) -> Result<Value, ToolError> {
    let (context, graph) = (shower.context, shower.graph);
    let ends =
        required(if arguments.to.is_some() { &arguments.to } else { &arguments.selector }, "to")?
            .nodes(context, graph)?;
    let starts = arguments
        .from
        .as_ref()
        .map(|from| from.nodes(context, graph))
        .transpose()?
        .map(HashSet::<_>::from_iter);
    let way = shortest_way(
        graph,
        |id| starts.as_ref().map_or(graph[id].is_entry(), |starts| starts.contains(&id)),
        &ends,
    );
    let Some(way) = way else {
        let upstream = graph.reach(ends, Way::Up, &[]);
        let is_open = graph.ids().any(|id| upstream[id as usize] && graph[id].may_be_called);
        // Whether a call that is completed at run time leads there is not known.
        return Ok(json!({"found": if is_open { Value::Null } else { false.into() }, "steps": []}));
    };
    Ok(
        json!({"found": true, "start": shower.node(graph.edge(way[0]).from), "stepsTotal": way.len(), "steps": steps(shower, &way)?}),
    )
}

pub(super) fn steps(shower: &mut Shower<'_>, way: &[u32]) -> Result<Value, ToolError> {
    let is_shown =
        |&(index, _): &(usize, _)| index < SHOWN_STEPS / 2 || index + SHOWN_STEPS / 2 >= way.len();
    Ok(json!(
        way.iter()
            .enumerate()
            .filter(is_shown)
            .map(|(_, &edge)| shower.call(&[edge]))
            .collect::<Result<Vec<_>, _>>()?
    ))
}

pub(super) fn helper_expansion(
    shower: &mut Shower<'_>,
    arguments: &Arguments,
) -> Result<Value, ToolError> {
    let (context, graph) = (shower.context, shower.graph);
    let own_helpers = || {
        Ok(graph
            .ids()
            .filter(|&id| graph[id].is_helper() && graph.is_in_mod(context.snapshot, id))
            .collect())
    };
    let roots: Vec<Id> = arguments
        .selector
        .as_ref()
        .map_or_else(own_helpers, |selector| selector.nodes(context, graph))?;
    let (mut calls, mut is_cut) = (Vec::new(), false);
    for root in roots {
        context.check_cancelled()?;
        let mut unread: VecDeque<_> = graph[root].outgoing.iter().map(|&edge| vec![edge]).collect();
        let mut seen = HashSet::from([root]);
        while let Some(way) = unread.pop_front() {
            let end = graph.edge(way[way.len() - 1]).to;
            if graph[end].is_event() {
                calls.extend((graph[root].is_helper() || way.len() > 1).then_some(way));
            } else if way.len() > arguments.max_depth.unwrap_or(64) as usize {
                is_cut = true;
            } else if seen.insert(end) {
                unread.extend(graph[end].outgoing.iter().map(|&next| [&way[..], &[next]].concat()));
            }
        }
    }
    let mut data = json!({"continuesPastMaxDepth": is_cut});
    arguments.page(calls).map(|way| shower.call(&way))?.put(&mut data, "calls");
    Ok(data)
}

pub(super) fn impact(shower: &mut Shower<'_>, arguments: &Arguments) -> Result<Value, ToolError> {
    let (context, graph) = (shower.context, shower.graph);
    let subject = arguments.state_subject.as_ref();
    let is_node = |kind: &str| ["event", "helper", "scripted_effect"].contains(&kind);
    if subject.is_some_and(|subject| !subject.kind.as_deref().is_some_and(is_node)) {
        let mut data = state::flow(shower, arguments)?;
        let readers = state::readers(shower, arguments)?;
        let affected = graph.reach(readers, Way::Down, &[]);
        let events: Vec<_> = graph
            .ids()
            .filter(|&id| affected[id as usize] && graph[id].is_defined_event())
            .collect();
        arguments
            .page(events)
            .map(|id| Ok::<_, ToolError>(&graph[id].id))?
            .put(&mut data, "affectedEvents");
        return Ok(data);
    }
    let named = subject.map(|subject| Selector::Text(subject.name.clone()));
    let selected =
        required(if named.is_some() { &named } else { &arguments.selector }, "selector")?
            .nodes(context, graph)?;
    let members: HashSet<_> = selected.iter().copied().collect();
    let callers = selected
        .iter()
        .flat_map(|&id| &graph[id].incoming)
        .filter(|&&edge| !members.contains(&graph.edge(edge).from));
    let mut data = json!({});
    arguments.page(callers.collect()).map(|&edge| shower.call(&[edge]))?.put(&mut data, "callers");
    let (upstream, with, without) = (
        graph.reach(selected.clone(), Way::Up, &[]),
        graph.reachable(&[]),
        graph.reachable(&selected),
    );
    let roots = graph
        .ids()
        .filter(|&id| upstream[id as usize] && graph[id].is_entry() && !members.contains(&id));
    let stranded = graph.ids().filter(|&id| {
        graph[id].is_defined_event()
            && with[id as usize]
            && !without[id as usize]
            && !members.contains(&id)
    });
    for (name, nodes) in
        [("roots", roots.collect::<Vec<_>>()), ("unreachableWithoutIt", stranded.collect())]
    {
        let page = arguments.page(nodes);
        hoi4d_tool::Page {
            items: page.items.iter().map(|&id| shower.node(id)).collect(),
            total: page.total,
            next: page.next,
        }
        .put(&mut data, name);
    }
    Ok(data)
}

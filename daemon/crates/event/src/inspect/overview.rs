//! The modes that survey many events: scan, roots and lint.

use std::collections::BTreeMap;

use hashbrown::HashSet;
use hoi4d_check::{Checker, show_in_files};
use hoi4d_tool::{Finding, ToolError};
use serde_json::{Value, json};

use super::Arguments;
use crate::graph::{Id, Way};
use crate::lints::{self, EVENT_NEVER_FIRED};
use crate::outline::Node;
use crate::show::Shower;

const WORST: usize = 10;
const SHOWN_FIRED: usize = 5;

pub(super) fn scan(shower: &Shower<'_>, arguments: &Arguments) -> Result<Value, ToolError> {
    let (graph, snapshot) = (shower.graph, shower.context.snapshot);
    let selected = shower.select_or_all(&arguments.selector)?;
    let members = arguments.selector.as_ref().map(|_| HashSet::from_iter(selected.iter().copied()));
    let events: Vec<_> = selected.into_iter().filter(|&id| graph[id].is_event()).collect();
    let count = |holds: fn(&Node) -> bool| events.iter().filter(|&&id| holds(&graph[id])).count();
    let mut callers: BTreeMap<_, usize> = BTreeMap::new();
    events
        .iter()
        .flat_map(|&id| graph.live_edges(id, Way::Up))
        .for_each(|edge| *callers.entry(graph.kind_name(edge.from)).or_default() += 1);
    let mut findings = lints::certain(snapshot, graph);
    findings.retain(|finding| members.as_ref().is_none_or(|it| is_within(shower, it, finding)));
    let unused = lints::unused(snapshot, graph, &events);
    let never_fired = unused.iter().filter(|finding| finding.rule == EVENT_NEVER_FIRED).count();
    let is_called = |&id: &Id| {
        let mut callers = graph.edges_of(id, Way::Up).iter().map(|&edge| graph.edge(edge).from);
        members.as_ref().is_none_or(|members| callers.any(|it| members.contains(&it)))
    };
    let (dynamic, undefined): (Vec<_>, Vec<_>) =
        graph.undefined().filter(is_called).partition(|&id| graph[id].is_dynamic());
    let mut data = json!({"summary": {
        "events": events.len(),
        "eventsInAllLayers": graph.events().count(),
        "namespaces": events.iter().map(|&id| graph[id].namespace()).collect::<HashSet<_>>().len(),
        "automatic": count(Node::is_entry),
        "hidden": count(|node| node.traits.is_hidden),
        "options": events.iter().map(|&id| usize::from(graph[id].traits.options)).sum::<usize>(),
        "calls": callers.values().sum::<usize>(),
        "callsByCaller": callers,
        "neverFired": never_fired,
        "unreachable": unused.len() - never_fired,
        "undefinedTargets": undefined.len(),
        "dynamicTargets": dynamic.len(),
    }});
    findings.extend(unused);
    findings.retain(|finding| !shower.context.host.ignores().iter().any(|it| it.covers(finding)));
    data["findings"] =
        json!(show_in_files(snapshot, &findings.iter().take(WORST).collect::<Vec<_>>())?);
    data["findingsTotal"] = findings.len().into();
    if arguments.selector.is_some() {
        arguments.paging.put(&mut data, "events", events, |id| shower.node(id));
    }
    Ok(data)
}

pub(super) fn roots(shower: &Shower<'_>, arguments: &Arguments) -> Result<Value, ToolError> {
    let graph = shower.graph;
    let leads_there = graph.reach(shower.select_or_all(&arguments.selector)?, Way::Up);
    let roots: Vec<_> =
        graph.ids().filter(|&id| leads_there[id as usize] && graph[id].is_entry()).collect();
    let mut kinds: BTreeMap<_, usize> = BTreeMap::new();
    roots.iter().for_each(|&id| *kinds.entry(graph.kind_name(id)).or_default() += 1);
    let mut data = json!({"rootsByKind": kinds});
    let root = |id: Id| {
        let mut fired: Vec<_> = graph
            .live_edges(id, Way::Down)
            .filter(|edge| leads_there[edge.to as usize])
            .map(|edge| &graph[edge.to].id)
            .collect();
        fired.dedup();
        let mut shown = json!(shower.node(id));
        shown["fires"] = json!(fired[..fired.len().min(SHOWN_FIRED)]);
        shown
    };
    arguments.paging.put(&mut data, "roots", roots, root);
    Ok(data)
}

/// The findings of the whole check that concern events, and those that only this mode gives.
pub(super) fn lint(shower: &Shower<'_>, arguments: &Arguments) -> Result<Value, ToolError> {
    let (graph, snapshot) = (shower.graph, shower.context.snapshot);
    let events = shower.select_or_all(&arguments.selector)?;
    let mut own = lints::unused(snapshot, graph, &events);
    own.extend(lints::unsaved_targets(snapshot, graph, &events)?);
    let checker = Checker { lints: &[lints::LINT], ..Checker::of(shower.context) };
    let mut data = json!({});
    if arguments.selector.is_none() {
        let report = checker.report(snapshot)?;
        let checked = report.findings().filter(|it| {
            it.path.is_under("events")
                || it.code().contains("EVENT") && !it.code().contains("TARGET")
        });
        checker.list(snapshot, checked.chain(&own).collect(), arguments.paging, &mut data)?;
        return Ok(data);
    }
    let (members, mut seen) = (events.iter().copied().collect(), HashSet::new());
    for (file, ..) in events.iter().filter_map(|&id| graph.home(snapshot, id)) {
        if seen.insert(file.path()) {
            let checked = checker.file(snapshot, file)?.into_iter();
            own.extend(checked.filter(|finding| is_within(shower, &members, finding)));
        }
    }
    checker.list(snapshot, own.iter().collect(), arguments.paging, &mut data)?;
    Ok(data)
}

fn is_within(shower: &Shower<'_>, nodes: &HashSet<Id>, finding: &Finding) -> bool {
    let file = shower.context.snapshot.file(finding.path.as_str());
    let holder = file.and_then(|file| shower.graph.holder(file, finding.span.start));
    holder.is_some_and(|id| nodes.contains(&id))
}

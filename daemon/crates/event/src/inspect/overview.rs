//! The modes that survey many events: scan, roots and lint.

use std::collections::{BTreeMap, HashSet};

use hoi4d_check::{Checker, is_unresolved, show_in_files};
use hoi4d_tool::{Finding, Page, ToolError};
use serde_json::{Value, json};

use super::Arguments;
use crate::graph::{Id, Node, Way};
use crate::show::Shower;
use crate::{lints, selector};

const WORST: usize = 10;
const SHOWN_FIRED: usize = 5;

pub(super) fn scan(shower: &Shower<'_>, arguments: &Arguments) -> Result<Value, ToolError> {
    let (graph, snapshot) = (shower.graph, shower.context.snapshot);
    let mut events = selector::or_all(&arguments.selector, shower.context, graph)?;
    events.retain(|&id| graph[id].is_event());
    let count = |holds: fn(&Node) -> bool| events.iter().filter(|&&id| holds(&graph[id])).count();
    let mut callers: BTreeMap<_, usize> = BTreeMap::new();
    events
        .iter()
        .flat_map(|&id| graph.live_edges(id, Way::Up))
        .for_each(|edge| *callers.entry(shower.kind(edge.from)).or_default() += 1);
    let mut findings = lints::certain(snapshot, graph);
    findings.retain(|finding| arguments.selector.is_none() || is_within(shower, &events, finding));
    let unused = lints::unused(snapshot, graph, &events);
    let never_fired =
        unused.iter().filter(|finding| finding.rule == lints::EVENT_NEVER_FIRED).count();
    let unresolved = |dynamic| {
        graph
            .nodes
            .iter()
            .filter(|node| node.home.is_none() && node.is_dynamic() == dynamic)
            .count()
    };
    let mut data = json!({"summary": {
        "events": events.len(),
        "eventsInAllLayers": graph.nodes.iter().filter(|node| node.is_defined_event()).count(),
        "namespaces": events.iter().map(|&id| graph[id].namespace()).collect::<HashSet<_>>().len(),
        "automatic": count(Node::is_entry),
        "hidden": count(|node| node.traits.is_hidden),
        "options": events.iter().map(|&id| usize::from(graph[id].traits.options)).sum::<usize>(),
        "calls": callers.values().sum::<usize>(),
        "callsByCaller": callers,
        "neverFired": never_fired,
        "unreachable": unused.len() - never_fired,
        "undefinedTargets": unresolved(false),
        "dynamicTargets": unresolved(true),
    }});
    findings.extend(unused);
    data["findings"] =
        json!(show_in_files(snapshot, &findings.iter().take(WORST).collect::<Vec<_>>())?);
    data["findingsTotal"] = findings.len().into();
    if arguments.selector.is_some() {
        arguments
            .page(events)
            .map(|id| Ok::<_, ToolError>(shower.node(id)))?
            .put(&mut data, "events");
    }
    Ok(data)
}

pub(super) fn roots(shower: &Shower<'_>, arguments: &Arguments) -> Result<Value, ToolError> {
    let graph = shower.graph;
    let leads_there =
        graph.reach(selector::or_all(&arguments.selector, shower.context, graph)?, Way::Up, &[]);
    let roots: Vec<_> =
        graph.ids().filter(|&id| leads_there[id as usize] && graph[id].is_entry()).collect();
    let mut kinds: BTreeMap<_, usize> = BTreeMap::new();
    roots.iter().for_each(|&id| *kinds.entry(shower.kind(id)).or_default() += 1);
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
        Ok::<_, ToolError>(shown)
    };
    arguments.page(roots).map(root)?.put(&mut data, "roots");
    Ok(data)
}

/// The findings of the whole check that concern events, and those that only this mode gives.
pub(super) fn lint(shower: &Shower<'_>, arguments: &Arguments) -> Result<Value, ToolError> {
    let (graph, snapshot) = (shower.graph, shower.context.snapshot);
    let events = selector::or_all(&arguments.selector, shower.context, graph)?;
    let own = [
        lints::unused(snapshot, graph, &events),
        lints::unsaved_targets(snapshot, graph, &events)?,
    ]
    .concat();
    let (checker, mut checked) = (Checker::of(shower.context), Vec::new());
    if arguments.selector.is_some() {
        let mut files: Vec<_> =
            events.iter().filter_map(|&id| Some(graph.home(snapshot, id)?.0)).collect();
        files.dedup();
        for file in files {
            checked.extend(
                checker
                    .file(snapshot, file)?
                    .into_iter()
                    .filter(|finding| is_within(shower, &events, finding)),
            );
        }
    } else {
        let report = checker.report(snapshot)?;
        checked.extend(
            report
                .findings()
                .filter(|finding| {
                    finding.path.is_under("events")
                        || finding.code().contains("EVENT") && !finding.code().contains("TARGET")
                })
                .cloned(),
        );
    }
    let mut findings: Vec<_> =
        checked.iter().chain(&own).filter(|finding| !is_unresolved(finding)).collect();
    findings.sort_by_key(|finding| (finding.severity, &finding.path, finding.span));
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    findings.iter().for_each(|finding| *counts.entry(finding.code()).or_default() += 1);
    let mut data =
        json!({"counts": counts, "unresolvedCount": checked.len() + own.len() - findings.len()});
    let Page { items, total, next } = arguments.page(findings);
    Page { items: show_in_files(snapshot, &items)?, total, next }.put(&mut data, "findings");
    Ok(data)
}

fn is_within(shower: &Shower<'_>, nodes: &[Id], finding: &Finding) -> bool {
    let holders = nodes.iter().filter(|&&id| {
        shower.graph[id].home.is_some_and(|(.., span)| span.contains(finding.span.start))
    });
    holders
        .filter_map(|&id| shower.graph.home(shower.context.snapshot, id))
        .any(|(file, ..)| *file.path() == finding.path)
}

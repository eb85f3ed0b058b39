//! Faults that only the whole graph shows. The certain ones join the check of the mod.

use std::collections::BTreeMap;

use hoi4d_check::cycles;
use hoi4d_index::{Reference, Snapshot, SourceError};
use hoi4d_rules::{Kind, Role};
use hoi4d_tool::{Finding, Lint, Rule};

use crate::graph::{FOLDERS, Graph, Id, Way};

hoi4d_tool::rules! { pub(crate),
    EVENT_IMMEDIATE_CYCLE: Warning, Design, "Events fire one another from `immediate`, with no delay or condition, so the chain never ends.",
        "Add a delay such as `days = 1`, or a condition that ends the chain.";
    EVENT_SCOPE_MISMATCH: Warning, Validation, "An event is fired with the command for another type of event.",
        "Use the command that matches the event's definition.";
    EVENT_NEVER_FIRED: Info, Design, "A triggered-only event has no caller.", "Fire it from somewhere, or remove it.";
    EVENT_UNREACHABLE: Info, Design, "An event has callers, but nothing ever runs them.", "Ask `event_inspect` with `mode: \"why_not\"`.";
    EVENT_TARGET_READ_BEFORE_SAVE: Warning, Reference, "An event reads an event target that nothing on any way to it saves.",
        "Save the target earlier in the chain, or with `save_global_event_target_as`.";
}

pub(crate) const LINT: Lint = Lint {
    name: "event",
    rules: &[EVENT_IMMEDIATE_CYCLE, EVENT_SCOPE_MISMATCH],
    inputs: FOLDERS,
    run: |snapshot| Ok(certain(snapshot, &*Graph::of(snapshot)?)),
};

pub(crate) fn certain(snapshot: &Snapshot, graph: &Graph) -> Vec<Finding> {
    let mut findings = Vec::new();
    let is_unstoppable = |id: Id| !graph[id].traits.has_trigger && !graph[id].traits.fires_once;
    let at_once =
        graph.edges.iter().filter(|edge| edge.manner.is_certain && is_unstoppable(edge.to));
    for circle in cycles(at_once.map(|edge| (edge.from, edge.to))) {
        let names: Vec<_> =
            circle.iter().take(6).map(|&id| format!("`{}`", graph[id].id)).collect();
        let own = circle.iter().find(|&&id| graph[id].is_event() && graph.is_in_mod(snapshot, id));
        let found = own.and_then(|&id| graph.definition(snapshot, id));
        findings.extend(found.map(|found| {
            Finding::on(
                EVENT_IMMEDIATE_CYCLE,
                found,
                format!("{} fire without end, with no delay or condition", names.join(", ")),
            )
        }));
    }
    for edge in &graph.edges {
        let Some(used) = edge.manner.receiver else { continue };
        let (event, defined) = (&graph[edge.to], graph[edge.to].traits.receiver);
        if event.is_defined()
            && used.family() != defined.family()
            && let Some(call) = graph.reference(snapshot, edge).filter(|it| it.file.is_in_mod())
        {
            let message = format!(
                "`{}` is a {}, but is fired with `{}`",
                event.id,
                defined.key(),
                used.key()
            );
            findings.push(at(EVENT_SCOPE_MISMATCH, call, message));
        }
    }
    findings
}

fn at(rule: &'static Rule, found: Reference<'_>, message: String) -> Finding {
    Finding::new(rule, found.file, (found.span(), found.line()), found.name(), message)
}

/// What may be meant: events for the console, or for another mod to fire.
pub(crate) fn unused(snapshot: &Snapshot, graph: &Graph, events: &[Id]) -> Vec<Finding> {
    let reachable = graph.reachable(snapshot, &[]);
    let finding = |&id: &Id| {
        let (found, name) = (graph.definition(snapshot, id)?, &graph[id].id);
        Some(match graph.live_edges(id, Way::Up).next() {
            None => Finding::on(EVENT_NEVER_FIRED, found, format!("nothing fires `{name}`")),
            Some(edge) => Finding::on(
                EVENT_UNREACHABLE,
                found,
                format!(
                    "`{name}` is fired only by what never runs, such as `{}`",
                    graph[edge.from].id
                ),
            ),
        })
    };
    events
        .iter()
        .filter(|&&id| graph[id].is_event() && !reachable[id as usize])
        .filter_map(finding)
        .collect()
}

pub(crate) fn unsaved_targets(
    snapshot: &Snapshot,
    graph: &Graph,
    events: &[Id],
) -> Result<Vec<Finding>, SourceError> {
    // By event target, each event's first read of it.
    let mut reads: BTreeMap<&str, Vec<(Id, Reference<'_>)>> = BTreeMap::new();
    let has_way_in = |id: Id| graph[id].is_entry() || !graph.edges_of(id, Way::Up).is_empty();
    for &id in events.iter().filter(|&&id| graph[id].is_event() && has_way_in(id)) {
        let all =
            graph.home(snapshot, id).into_iter().flat_map(|(it, _, span)| it.references_in(span));
        for read in
            all.filter(|it| it.target() == Kind::EVENT_TARGET.into() && it.role() == Role::Use)
        {
            let readers = reads.entry(read.name()).or_default();
            if readers.last().is_none_or(|&(last, _)| last != id) {
                readers.push((id, read));
            }
        }
    }
    let mut findings = Vec::new();
    for (name, mut readers) in reads {
        let mut saves = snapshot.usages(Kind::EVENT_TARGET, name);
        saves.retain(|found| found.role() == Role::Write);
        let has_it = graph.reach(graph.users(snapshot, saves.clone()), Way::Down);
        readers.retain(|&(id, _)| !has_it[id as usize]);
        if readers.is_empty() || saves.is_empty() || is_ever_global(&saves)? {
            continue;
        }
        for (id, read) in
            readers.into_iter().filter(|&(id, _)| !graph.may_be_led_to(snapshot, &[id]))
        {
            let message = format!("nothing that leads to `{}` saves `{name}`", graph[id].id);
            findings.push(at(EVENT_TARGET_READ_BEFORE_SAVE, read, message));
        }
    }
    Ok(findings)
}

fn is_ever_global(saves: &[Reference<'_>]) -> Result<bool, SourceError> {
    for save in saves {
        let line = save.file.line_text(save.span().start)?;
        if line.to_ascii_lowercase().contains("global_event_target") {
            return Ok(true);
        }
    }
    Ok(false)
}

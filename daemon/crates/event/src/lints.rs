//! Faults that only the whole graph shows. The certain ones join the check of the mod.

use hashbrown::HashMap;
use hoi4d_check::cycles;
use hoi4d_index::{Snapshot, SourceError};
use hoi4d_rules::Kind;
use hoi4d_tool::{Finding, Lint};

use crate::graph::{Graph, Id, Way};
use crate::outline::Receiver;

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
    inputs: &["common", "events", "history"],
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
    // Country and news events are fired alike, and so are those of the two kinds of leader.
    let family = |receiver| [0, 0, 1, 2, 2][receiver as Receiver as usize];
    for edge in graph.edges.iter().filter(|edge| graph[edge.to].is_defined_event()) {
        let defined = graph[edge.to].traits.receiver;
        let Some(used) = edge.manner.receiver.filter(|&used| family(used) != family(defined))
        else {
            continue;
        };
        let message = format!(
            "`{}` is a {}, but is fired with `{}`",
            graph[edge.to].id,
            Receiver::KEYS[defined as usize],
            Receiver::KEYS[used as usize]
        );
        let call = graph.reference(snapshot, edge).filter(|call| call.file.is_in_mod());
        findings.extend(call.map(|call| {
            Finding::new(
                EVENT_SCOPE_MISMATCH,
                call.file,
                (call.span(), call.line()),
                call.name(),
                message,
            )
        }));
    }
    findings
}

/// What may be meant: events for the console, or for another mod to fire.
pub(crate) fn unused(snapshot: &Snapshot, graph: &Graph, events: &[Id]) -> Vec<Finding> {
    let reachable = graph.reachable(&[]);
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

/// Which nodes can have an event target that is not global: those that save it, their callers
/// through scripted effects, and all that these lead to. Nothing if it is ever saved globally.
pub(crate) fn holders_of_target(
    snapshot: &Snapshot,
    graph: &Graph,
    name: &str,
) -> Result<Option<Vec<bool>>, SourceError> {
    let (mut savers, mut helpers) = (Vec::new(), Vec::new());
    let mut unread: Vec<_> = snapshot
        .usages(Kind::EVENT_TARGET, name)
        .into_iter()
        .filter(|found| found.role() == hoi4d_rules::Role::Write)
        .collect();
    for save in &unread {
        if save
            .file
            .line_text(save.span().start)?
            .to_ascii_lowercase()
            .contains("global_event_target")
        {
            return Ok(None);
        }
    }
    let is_saved = !unread.is_empty();
    while let Some(found) = unread.pop() {
        savers.extend(graph.holder(found));
        if let Some(helper) = found
            .owner()
            .filter(|owner| owner.kind() == Kind::SCRIPTED_EFFECT && !helpers.contains(&owner.id()))
        {
            helpers.push(helper.id());
            unread.extend(snapshot.usages(Kind::SCRIPTED_EFFECT, helper.id()));
        }
    }
    let uncertain = graph.ids().filter(|&id| graph[id].may_be_called);
    Ok(is_saved.then(|| graph.reach(savers.into_iter().chain(uncertain), Way::Down, &[])))
}

pub(crate) fn unsaved_targets(
    snapshot: &Snapshot,
    graph: &Graph,
    events: &[Id],
) -> Result<Vec<Finding>, SourceError> {
    let (mut holders, mut findings) = (HashMap::new(), Vec::new());
    for &id in events.iter().filter(|&&id| {
        graph[id].is_event() && (graph[id].is_entry() || !graph[id].incoming.is_empty())
    }) {
        let reads = graph.definition(snapshot, id).into_iter().flat_map(|found| found.references());
        let mut reads: Vec<_> = reads
            .filter(|found| {
                found.target() == Kind::EVENT_TARGET.into()
                    && found.role() == hoi4d_rules::Role::Use
            })
            .collect();
        reads.sort_by_key(|found| found.name());
        reads.dedup_by_key(|found| found.name());
        for read in reads {
            if !holders.contains_key(read.name()) {
                holders.insert(read.name(), holders_of_target(snapshot, graph, read.name())?);
            }
            if holders[read.name()].as_ref().is_some_and(|holders| !holders[id as usize]) {
                let message =
                    format!("nothing that leads to `{}` saves `{}`", graph[id].id, read.name());
                findings.push(Finding::new(
                    EVENT_TARGET_READ_BEFORE_SAVE,
                    read.file,
                    (read.span(), read.line()),
                    read.name(),
                    message,
                ));
            }
        }
    }
    Ok(findings)
}

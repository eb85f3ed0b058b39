//! `state_flow`: where a flag, variable or event target is written and read along the chains.

use std::collections::{BTreeMap, BTreeSet};

use hoi4d_check::has_every_layer;
use hoi4d_index::{Reference, Snapshot};
use hoi4d_rules::{Kind, Role, pattern_matches};
use hoi4d_tool::{Named, Page, Paging, ToolError, Usage, kinds_meant_by};
use serde_json::{Value, json};

use super::{Arguments, Subject};
use crate::EVENT_STATE_NOT_FOUND;
use crate::graph::{Graph, Id, Way};
use crate::selector::required;
use crate::show::Shower;

/// Of each of three lists, unless the caller gives a limit.
const LISTED: usize = 10;

pub(super) fn flow(shower: &Shower<'_>, arguments: &Arguments) -> Result<Value, ToolError> {
    match &arguments.state_subject {
        Some(subject) => of_subject(shower, subject, arguments.paging),
        None => of_events(shower, arguments),
    }
}

/// The flow, and the events that read the subject or follow one that does.
pub(super) fn impact(
    shower: &Shower<'_>,
    subject: &Subject,
    paging: Paging,
) -> Result<Value, ToolError> {
    let (snapshot, graph) = (shower.context.snapshot, shower.graph);
    let (_, mut reads) = usages(snapshot, subject)?;
    reads.retain(|found| matches!(found.role(), Role::Use | Role::Maybe));
    let is_affected = graph.reach(graph.users(snapshot, reads), Way::Down);
    let mut data = of_subject(shower, subject, paging)?;
    let affected = graph.events().filter(|&id| is_affected[id as usize]);
    paging.put(&mut data, "affectedEvents", affected, |id| &graph[id].id);
    Ok(data)
}

fn of_subject(shower: &Shower<'_>, subject: &Subject, paging: Paging) -> Result<Value, ToolError> {
    let (context, snapshot, graph) = (shower.context, shower.context.snapshot, shower.graph);
    let (kinds, usages) = usages(snapshot, subject)?;
    let with_role = |roles: &[Role]| -> Vec<_> {
        usages.iter().copied().filter(|found| roles.contains(&found.role())).collect()
    };
    let writes = with_role(&[Role::Write]);
    let follows_write = graph.reach(graph.users(snapshot, writes.clone()), Way::Down);
    let names: Vec<_> = kinds.iter().map(|kind| kind.name()).collect();
    let mut data = json!({"kinds": names, "name": subject.name});
    if writes.is_empty() {
        data["neverWritten"] = json!(is_written(snapshot, &kinds, usages[0].name()).map(|it| !it));
    }
    let lists = [
        ("writes", writes),
        ("clears", with_role(&[Role::Clear])),
        ("reads", with_role(&[Role::Use, Role::Maybe])),
    ];
    for (name, found) in lists {
        let show = |found: Reference<'_>| {
            let mut shown = json!(Usage { access: None, ..Usage::of(context, found)? });
            let holder = graph.holder(found.file, found.span().start);
            if let Some(event) = holder.filter(|&id| name == "reads" && graph[id].is_event()) {
                shown["downstreamOfWrite"] = follows_write[event as usize].into();
            }
            Ok::<_, ToolError>(shown)
        };
        paging.or(LISTED).page(found).map(show)?.put(&mut data, name);
    }
    Ok(data)
}

/// Unknown if only an absent layer, or a name that is completed at run time, may write it.
pub(crate) fn is_written(snapshot: &Snapshot, kinds: &[Kind], name: &str) -> Option<bool> {
    if kinds.iter().any(|&kind| snapshot.is_defined(kind, name)) {
        return Some(true);
    }
    let mut patterns = snapshot.pattern_definitions().filter(|it| kinds.contains(&it.kind()));
    (has_every_layer(snapshot) && !patterns.any(|it| pattern_matches(it.id(), name)))
        .then_some(false)
}

fn usages<'a>(
    snapshot: &'a Snapshot,
    Subject { kind, name }: &Subject,
) -> Result<(Vec<Kind>, Vec<Reference<'a>>), ToolError> {
    let word = kind.as_deref().map(|kind| match kind {
        "saved_scope" | "global_event_target" => "event_target",
        "global_variable" | "temp_variable" => "variable",
        kind => kind,
    });
    let meant = word.map_or_else(
        || Ok(Kind::all().filter(|kind| kind.is_written()).collect()),
        kinds_meant_by,
    )?;
    let name = name.strip_prefix("global.").or(name.strip_prefix("event_target:")).unwrap_or(name);
    let usages = snapshot.usages_of_any(&meant, name);
    if usages.is_empty() {
        return Err(ToolError::new(
            EVENT_STATE_NOT_FOUND,
            format!("nothing reads or writes `{name}`"),
        )
        .suggest(snapshot.near_names(&meant, name, 5)));
    }
    Ok((
        meant
            .into_iter()
            .filter(|&kind| usages.iter().any(|found| found.target().accepts(kind)))
            .collect(),
        usages,
    ))
}

/// Each flag, variable and event target in a node, and whether that use writes or clears it.
pub(crate) fn touched<'a>(
    snapshot: &'a Snapshot,
    graph: &Graph,
    id: Id,
) -> BTreeSet<(Kind, &'a str, bool)> {
    let references =
        graph.home(snapshot, id).into_iter().flat_map(|(file, _, span)| file.references_in(span));
    let state = |found: Reference<'a>| match *found.target().kinds() {
        [kind] if kind.is_written() && !kind.is_built_in(found.name()) => {
            Some((kind, found.name(), matches!(found.role(), Role::Write | Role::Clear)))
        }
        _ => None,
    };
    references.filter_map(state).collect()
}

fn of_events(shower: &Shower<'_>, arguments: &Arguments) -> Result<Value, ToolError> {
    let (snapshot, graph) = (shower.context.snapshot, shower.graph);
    let mut uses: BTreeMap<_, [Vec<&str>; 2]> = BTreeMap::new();
    for id in shower.select(required(&arguments.selector, "stateSubject")?)? {
        touched(snapshot, graph, id).into_iter().for_each(|(kind, name, writes)| {
            uses.entry((kind, name)).or_default()[usize::from(writes)].push(&graph[id].id)
        });
    }
    let show = |((kind, name), [reads, writes]): (_, [Vec<&str>; 2])| {
        let mut shown = json!(Named::new(kind, name));
        for (list, ids) in [("readBy", reads), ("writtenBy", writes)] {
            Page::of(ids, 0, LISTED / 2).put(&mut shown, list);
        }
        shown.as_object_mut().map(|fields| fields.shift_remove("nextOffset"));
        shown["writtenAnywhere"] = json!(is_written(snapshot, &[kind], name));
        shown
    };
    let mut data = json!({});
    arguments.paging.put(&mut data, "state", uses, show);
    Ok(data)
}

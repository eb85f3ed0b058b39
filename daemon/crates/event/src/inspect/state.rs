//! `state_flow`: where a flag, variable or event target is written and read along the chains.

use std::collections::{BTreeMap, BTreeSet};

use hoi4d_index::{Reference, Snapshot};
use hoi4d_rules::{Kind, Role};
use hoi4d_tool::{Named, Page, ToolError, Usage, kinds_meant_by};
use serde_json::{Value, json};

use super::{Arguments, Subject};
use crate::EVENT_STATE_NOT_FOUND;
use crate::graph::{Graph, Id, Way};
use crate::selector::required;
use crate::show::Shower;

/// Of each of three lists, unless the caller gives a limit.
const LISTED: usize = 10;

pub(super) fn flow(shower: &Shower<'_>, arguments: &Arguments) -> Result<Value, ToolError> {
    let (context, graph) = (shower.context, shower.graph);
    let Some(subject) = &arguments.state_subject else { return of_events(shower, arguments) };
    let (kinds, usages) = usages(context.snapshot, subject)?;
    let with_role = |roles: &[Role]| {
        usages.iter().copied().filter(|found| roles.contains(&found.role())).collect::<Vec<_>>()
    };
    let (writes, clears, reads) = (
        with_role(&[Role::Write]),
        with_role(&[Role::Clear]),
        with_role(&[Role::Use, Role::Maybe]),
    );
    let follows_write =
        graph.reach(writes.iter().filter_map(|&found| graph.holder(found)), Way::Down, &[]);
    let mut data = json!({"kinds": kinds.iter().map(|kind| kind.name()).collect::<Vec<_>>(), "name": subject.name});
    if writes.is_empty() {
        let may_be_set = !context.snapshot.has_game()
            || context
                .snapshot
                .pattern_definitions()
                .any(|found| hoi4d_rules::pattern_matches(found.id(), &subject.name));
        data["neverWritten"] = if may_be_set { Value::Null } else { true.into() };
    }
    for (name, found) in [("writes", writes), ("clears", clears), ("reads", reads)] {
        let show = |found: Reference<'_>| {
            let mut shown = json!(Usage { access: None, ..Usage::of(context, found)? });
            if let Some(event) =
                graph.holder(found).filter(|&id| name == "reads" && graph[id].is_event())
            {
                shown["downstreamOfWrite"] = follows_write[event as usize].into();
            }
            Ok::<_, ToolError>(shown)
        };
        Page::of(found, arguments.offset, arguments.limit.unwrap_or(LISTED))
            .map(show)?
            .put(&mut data, name);
    }
    Ok(data)
}

/// The nodes that read the subject.
pub(super) fn readers(shower: &Shower<'_>, arguments: &Arguments) -> Result<Vec<Id>, ToolError> {
    let usages = arguments
        .state_subject
        .as_ref()
        .map(|subject| usages(shower.context.snapshot, subject))
        .transpose()?
        .unwrap_or_default()
        .1;
    Ok(usages
        .into_iter()
        .filter(|found| found.role() == Role::Use)
        .filter_map(|found| shower.graph.holder(found))
        .collect())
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
            .filter(|&kind| usages.iter().any(|found| found.target() == kind.into()))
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
    for id in required(&arguments.selector, "stateSubject")?.nodes(shower.context, graph)? {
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
        shown["writtenAnywhere"] = snapshot.is_defined(kind, name).into();
        Ok::<_, ToolError>(shown)
    };
    let mut data = json!({});
    arguments.page(uses.into_iter().collect()).map(show)?.put(&mut data, "state");
    Ok(data)
}

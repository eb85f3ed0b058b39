//! `compare`: how the events and calls of two states of the workspace differ.

use std::collections::BTreeSet;

use hoi4d_check::{Checker, show_in_files};
use hoi4d_rules::Kind;
use hoi4d_tool::{Context, Page, Severity, ToolError};
use serde_json::{Value, json};

use super::Arguments;
use crate::graph::{Graph, Id};
use crate::show::Shower;

pub(super) fn compare(context: &Context<'_>, arguments: &Arguments) -> Result<Value, ToolError> {
    let (before, after) = arguments.comparison.snapshots(context)?;
    let (old, new) = (Graph::of_earlier(&before)?, Graph::of_earlier(&after)?);
    let contexts =
        [&before, &after].map(|snapshot| Context::new(snapshot, context.catalog, context.host));
    let (then, now) = (Shower::new(&contexts[0], &old), Shower::new(&contexts[1], &new));
    let mut data = json!({"before": before.revision(), "after": after.revision()});
    let mut list = |name, shower: &Shower<'_>, ids: Vec<Id>| {
        let Page { items, total, next } = arguments.page(ids);
        Page { items: items.into_iter().map(|id| shower.node(id)).collect(), total, next }
            .put(&mut data, name);
    };
    let pairs = |from: &Graph, to: &Graph| -> Vec<(Id, Option<Id>)> {
        let twin =
            |id: Id| to.find(Kind::EVENT, &from[id].id).filter(|&twin| to[twin].home.is_some());
        from.ids().filter(|&id| from[id].is_defined_event()).map(|id| (id, twin(id))).collect()
    };
    let kept = pairs(&new, &old);
    let matching = |holds: &dyn Fn(Id, Id) -> bool| {
        kept.iter()
            .filter(|&&(id, twin)| twin.is_some_and(|twin| holds(id, twin)))
            .map(|&(id, _)| id)
            .collect()
    };
    let lone = |pairs: &[(Id, Option<Id>)]| {
        pairs.iter().filter(|(_, twin)| twin.is_none()).map(|&(id, _)| id).collect()
    };
    list("addedEvents", &now, lone(&kept));
    list("removedEvents", &then, lone(&pairs(&old, &new)));
    let is_whole = old.is_whole && new.is_whole;
    if is_whole {
        let (could, can) = (old.reachable(&[]), new.reachable(&[]));
        list(
            "changedEvents",
            &now,
            matching(&|id, twin| new[id].traits.digest != old[twin].traits.digest),
        );
        list(
            "newlyUnreachable",
            &now,
            matching(&|id, twin| could[twin as usize] && !can[id as usize]),
        );
    } else {
        data["unknown"] = "Which events changed or became unreachable, because an earlier file is gone. Inspect before you edit, and it is kept.".into();
    }
    let (had, has) = (calls(&then), calls(&now));
    for (name, these, others) in [("addedCalls", &has, &had), ("removedCalls", &had, &has)] {
        let call = |(kind, from, to): &(_, _, _)| json!({"from": from, "fromKind": kind, "to": to});
        arguments.page(these.difference(others).map(call).collect()).put(&mut data, name);
    }
    let added = Checker::of(context).changes(&before, &after)?.added;
    let Page { items, total, next } =
        arguments.page(added.iter().filter(|finding| finding.severity != Severity::Info).collect());
    Page { items: show_in_files(&after, &items)?, total, next }.put(&mut data, "newFindings");
    Ok(data)
}

fn calls<'a>(shower: &Shower<'a>) -> BTreeSet<(&'static str, &'a str, &'a str)> {
    let graph = shower.graph;
    graph
        .edges
        .iter()
        .map(|edge| (shower.kind(edge.from), &*graph[edge.from].id, &*graph[edge.to].id))
        .collect()
}

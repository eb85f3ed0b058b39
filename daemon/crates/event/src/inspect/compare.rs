//! `compare`: how the events and calls of two states of the workspace differ.

use hashbrown::HashSet;
use hoi4d_check::Checker;
use hoi4d_tool::{Context, ToolError};
use serde_json::{Value, json};

use super::Arguments;
use crate::graph::{Graph, Id};
use crate::show::Shower;

pub(super) fn compare(context: &Context<'_>, arguments: &Arguments) -> Result<Value, ToolError> {
    let (paging, (before, after)) = (arguments.paging, arguments.comparison.snapshots(context)?);
    let (old, new) = (Graph::of_earlier(&before)?, Graph::of_earlier(&after)?);
    let contexts = [&before, &after].map(|it| Context::new(it, context.catalog, context.host));
    let (then, now) = (Shower::new(&contexts[0], &old), Shower::new(&contexts[1], &new));
    let mut data = json!({"before": before.revision(), "after": after.revision()});
    for (name, shower, other) in [("addedEvents", &now, &old), ("removedEvents", &then, &new)] {
        let lone = shower.graph.events().filter(|&id| other.twin(&shower.graph[id]).is_none());
        paging.put(&mut data, name, lone, |id| shower.node(id));
    }
    if old.is_whole && new.is_whole {
        let kept: Vec<_> = new.events().filter_map(|id| Some((id, old.twin(&new[id])?))).collect();
        let show = |&(id, _): &(Id, Id)| now.node(id);
        let changed =
            kept.iter().filter(|&&(id, twin)| new[id].traits.hash != old[twin].traits.hash);
        paging.put(&mut data, "changedEvents", changed, show);
        let (could, can) = (old.reachable(&before, &[]), new.reachable(&after, &[]));
        let lost = kept.iter().filter(|&&(id, twin)| could[twin as usize] && !can[id as usize]);
        paging.put(&mut data, "newlyUnreachable", lost, show);
    } else {
        data["unknown"] = "Which events changed or became unreachable, because an earlier file is \
            gone. Inspect before you edit, and it is kept."
            .into();
    }
    let (had, has) = rayon::join(|| calls(&old), || calls(&new));
    for (name, these, others) in [("addedCalls", &has, &had), ("removedCalls", &had, &has)] {
        let mut lone: Vec<_> = these.difference(others).collect();
        lone.sort_unstable();
        let show = |(kind, from, to): &(_, _, _)| json!({"from": from, "fromKind": kind, "to": to});
        paging.put(&mut data, name, lone, show);
    }
    Checker::of(context).list_added(&before, &after, paging, &mut data)?;
    Ok(data)
}

/// Each as the caller's kind and id, and the id of what it calls.
fn calls(graph: &Graph) -> HashSet<(&'static str, &str, &str)> {
    let each = graph.edges.iter();
    each.map(|it| (graph.kind_name(it.from), &*graph[it.from].id, &*graph[it.to].id)).collect()
}

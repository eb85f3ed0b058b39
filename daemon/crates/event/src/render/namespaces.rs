//! The overview of a mod: its largest namespaces, and for each the one that calls it most.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use hoi4d_index::Snapshot;
use hoi4d_scene::{Arrow, Card, Diagram, theme};

use crate::graph::{Graph, Id};

pub(super) fn diagram(snapshot: &Snapshot, graph: &Graph, limit: usize) -> Diagram {
    let mut sizes: BTreeMap<&str, usize> = BTreeMap::new();
    for id in graph.events().filter(|&id| graph.is_in_mod(snapshot, id)) {
        *sizes.entry(graph[id].namespace()).or_default() += 1;
    }
    let mut sizes = Vec::from_iter(sizes);
    sizes.sort_by_key(|&(_, size)| std::cmp::Reverse(size));
    let mut diagram =
        Diagram { past_limit: sizes.len().saturating_sub(limit), ..Diagram::new("Events") };
    let card = |(name, size): (_, usize)| {
        let card = Card::new(format!("{name}.*"), format!("{size} events"), theme::series(0));
        (name, diagram.add(card))
    };
    let cards: HashMap<&str, _> = sizes.into_iter().take(limit).map(card).collect();
    let card_of = |id: Id| cards.get(graph[id].namespace()).filter(|_| graph[id].is_event());
    // By callee, the number of calls from each caller.
    let mut calls: BTreeMap<usize, BTreeMap<usize, usize>> = BTreeMap::new();
    for edge in graph.edges.iter().filter(|edge| !edge.manner.is_tooltip) {
        if let Some((&from, &to)) = card_of(edge.from).zip(card_of(edge.to)).filter(|(a, b)| a != b)
        {
            *calls.entry(to).or_default().entry(from).or_default() += 1;
        }
    }
    for (to, callers) in calls {
        let strongest = callers.into_iter().max_by_key(|&(_, count)| count);
        let arrow =
            |(from, count)| Arrow { label: format!("{count} calls"), ..Arrow::new(from, to) };
        diagram.arrows.extend(strongest.map(arrow));
    }
    diagram
}

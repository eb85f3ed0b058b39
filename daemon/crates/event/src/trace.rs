//! Parts of the graph: the neighbourhood of some nodes, and the shortest way between two sets.

use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::graph::{Graph, Id, Way};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Direction {
    Upstream,
    Downstream,
    #[default]
    Both,
}

pub(crate) struct Reach {
    pub(crate) direction: Direction,
    /// In events: a step through a scripted effect is free.
    pub(crate) depth: u32,
    pub(crate) nodes: usize,
    pub(crate) edges: usize,
}

#[derive(Default)]
pub(crate) struct Trace {
    /// Nearest first.
    pub(crate) nodes: Vec<Id>,
    pub(crate) links: Vec<Link>,
    /// Within the depth, but past the limit on nodes or edges.
    pub(crate) nodes_left_out: usize,
    pub(crate) edges_left_out: usize,
    /// Whether the graph goes on past the depth.
    pub(crate) goes_on: bool,
    /// Whether callers were asked for.
    pub(crate) looks_up: bool,
}

/// One call, or several that lead through scripted effects.
pub(crate) struct Link {
    pub(crate) edges: Vec<u32>,
}

impl Link {
    pub(crate) fn ends(&self, graph: &Graph) -> (Id, Id) {
        (graph.edge(self.edges[0]).from, graph.edge(self.edges[self.edges.len() - 1]).to)
    }
}

impl Trace {
    pub(crate) fn around(graph: &Graph, selected: &[Id], reach: &Reach) -> Trace {
        let ways = [(Way::Up, Direction::Downstream), (Way::Down, Direction::Upstream)];
        let looks_up = reach.direction != Direction::Downstream;
        let (mut trace, mut found) = (Trace { looks_up, ..Trace::default() }, Vec::new());
        for (way, _) in ways.into_iter().filter(|&(_, opposite)| reach.direction != opposite) {
            let mut unread: VecDeque<_> = selected.iter().map(|&id| (id, 0, 0)).collect();
            let mut seen = HashSet::new();
            while let Some((id, depth, steps)) = unread.pop_front() {
                if !seen.insert(id) {
                    continue;
                }
                trace.goes_on |= depth == reach.depth && !graph.edges_of(id, way).is_empty();
                for &edge in graph.edges_of(id, way).iter().filter(|_| depth < reach.depth) {
                    let next = graph.edge(edge).end(way);
                    found.push((depth, steps, way == Way::Down, edge));
                    match graph[next].is_helper() {
                        _ if graph.edge(edge).manner.is_tooltip => {}
                        true => unread.push_front((next, depth, steps + 1)),
                        false => unread.push_back((next, depth + 1, 0)),
                    }
                }
            }
        }
        found.sort_unstable();
        let (mut kept, mut lost, mut taken) = (HashSet::new(), HashSet::new(), HashSet::new());
        for &id in selected {
            trace.admit(id, reach.nodes, &mut kept, &mut lost);
        }
        for (.., is_down, index) in found.into_iter().filter(|&(.., index)| taken.insert(index)) {
            let edge = graph.edge(index);
            let (near, far) = if is_down { (edge.from, edge.to) } else { (edge.to, edge.from) };
            let has_room = trace.links.len() < reach.edges && kept.contains(&near);
            if trace.admit(far, if has_room { reach.nodes } else { 0 }, &mut kept, &mut lost)
                && has_room
            {
                trace.links.push(Link { edges: vec![index] });
            } else {
                trace.edges_left_out += 1;
            }
        }
        trace.nodes_left_out = lost.difference(&kept).count();
        trace
    }

    fn admit(
        &mut self,
        id: Id,
        limit: usize,
        kept: &mut HashSet<Id>,
        lost: &mut HashSet<Id>,
    ) -> bool {
        if self.nodes.len() < limit && kept.insert(id) {
            self.nodes.push(id);
        }
        lost.extend((!kept.contains(&id)).then_some(id));
        kept.contains(&id)
    }

    /// Joins the calls into and out of each scripted effect that has both and was not selected.
    pub(crate) fn fold_helpers(&mut self, graph: &Graph, selected: &[Id], limit: usize) {
        let mut outgoing: HashMap<Id, Vec<u32>> = HashMap::new();
        self.links
            .iter()
            .for_each(|link| outgoing.entry(link.ends(graph).0).or_default().extend(&link.edges));
        let selected: HashSet<_> = selected.iter().collect();
        let called = self.links.iter().map(|link| link.ends(graph).1);
        let folded: HashSet<_> = called
            .filter(|id| {
                graph[*id].is_helper() && outgoing.contains_key(id) && !selected.contains(id)
            })
            .collect();
        let (mut links, mut count) = (Vec::new(), 0);
        for first in self.links.iter().filter(|link| !folded.contains(&link.ends(graph).0)) {
            let (mut unread, mut seen) = (VecDeque::from([first.edges.clone()]), HashSet::new());
            while let Some(edges) = unread.pop_front() {
                let end = graph.edge(edges[edges.len() - 1]).to;
                if !folded.contains(&end) {
                    count += 1;
                    links.extend((count <= limit).then_some(Link { edges }));
                } else if seen.insert(end) {
                    unread
                        .extend(outgoing[&end].iter().map(|&next| [&edges[..], &[next]].concat()));
                }
            }
        }
        self.edges_left_out += count - links.len();
        self.nodes.retain(|id| !folded.contains(id));
        self.links = links;
    }
}

/// The calls from the nearest node that `is_start` accepts to one of `ends`.
pub(crate) fn shortest_way(
    graph: &Graph,
    is_start: impl Fn(Id) -> bool,
    ends: &[Id],
) -> Option<Vec<u32>> {
    let mut onward: HashMap<Id, Option<u32>> = ends.iter().map(|&id| (id, None)).collect();
    let mut unread = VecDeque::from_iter(ends.iter().copied());
    while let Some(id) = unread.pop_front() {
        for &index in graph
            .edges_of(id, Way::Up)
            .iter()
            .filter(|&&index| !graph.edge(index).manner.is_tooltip)
        {
            let caller = graph.edge(index).from;
            if is_start(caller) {
                return Some(
                    std::iter::successors(Some(index), |&index| onward[&graph.edge(index).to])
                        .collect(),
                );
            }
            unread.extend(onward.try_insert(caller, Some(index)).map(|_| caller));
        }
    }
    None
}

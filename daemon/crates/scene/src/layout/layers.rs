//! Gives each node its layer, so that edges are short and peers are level.

use super::Graph;
use super::solver::Distances;

const PEER_WEIGHT: i64 = 3;
const PIN_WEIGHT: i64 = 1 << 24;

/// Layers start at 0 unless there are pins, which can also push nodes below it.
pub(super) fn assign(graph: &Graph) -> Vec<i32> {
    let (mut distances, origin) = (Distances::default(), graph.nodes);
    let rank = ranks(graph);
    for &(from, to) in graph.edges.iter().filter(|(from, to)| from != to) {
        let (upper, lower) = if rank[from] < rank[to] { (from, to) } else { (to, from) };
        distances.require(upper, lower, 1);
        distances.at_least(lower, upper, -1, 1);
    }
    graph.peers.iter().for_each(|&(a, b)| distances.wish(a, b, 0, PEER_WEIGHT));
    graph.pins.iter().for_each(|&(node, layer)| distances.wish(origin, node, layer, PIN_WEIGHT));
    let mut layers = vec![0; graph.nodes + 1];
    distances.solve(&mut layers);
    let origin = layers.pop().filter(|_| !graph.pins.is_empty());
    let zero = origin.or(layers.iter().copied().min()).unwrap_or(0);
    layers.iter().map(|layer| layer - zero).collect()
}

/// An order in which only edges that close a cycle point backwards.
fn ranks(graph: &Graph) -> Vec<usize> {
    let (mut onward, mut is_entered) = (vec![Vec::new(); graph.nodes], vec![false; graph.nodes]);
    for &(from, to) in graph.edges.iter().rev() {
        onward[from].push(to);
        is_entered[to] |= from != to;
    }
    let (mut is_seen, mut rank) = (vec![false; graph.nodes], vec![0; graph.nodes]);
    let mut next_rank = graph.nodes;
    for start in (0..graph.nodes).filter(|&node| !is_entered[node]).chain(0..graph.nodes) {
        let mut path = Vec::from_iter((!is_seen[start]).then_some(start));
        while let Some(&node) = path.last() {
            is_seen[node] = true;
            match onward[node].pop() {
                Some(next) => path.extend((!is_seen[next]).then_some(next)),
                None => {
                    path.pop();
                    next_rank -= 1;
                    rank[node] = next_rank;
                }
            }
        }
    }
    rank
}

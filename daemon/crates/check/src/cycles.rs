//! Circles in a graph, for the lints of prerequisites and calls.

use petgraph::Graph;
use petgraph::algo::kosaraju_scc;

/// Each largest set of nodes that all lead to one another, and each node that leads to itself.
/// Both the sets and their members are sorted.
pub fn cycles(edges: impl IntoIterator<Item = (u32, u32)>) -> Vec<Vec<u32>> {
    let graph = Graph::<(), ()>::from_edges(edges);
    let circles = kosaraju_scc(&graph)
        .into_iter()
        .filter(|set| set.len() > 1 || graph.contains_edge(set[0], set[0]));
    let mut circles: Vec<Vec<u32>> =
        circles.map(|set| set.iter().map(|node| node.index() as u32).collect()).collect();
    circles.iter_mut().for_each(|set| set.sort_unstable());
    circles.sort();
    circles
}

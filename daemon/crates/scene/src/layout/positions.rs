//! Gives each vertex its place along its layer, keeping the order.

use super::solver::Distances;
use super::{NODE_SPACING, Part};

/// What a unit of bend costs: in the lane of a long edge, in a chain, and in any other edge.
const LANE_WEIGHT: i64 = 24;
const CHAIN_WEIGHT: i64 = 6;
const EDGE_WEIGHT: i64 = 1;
/// What a unit off centre costs a node over its children, and one under its parents.
const FORK_WEIGHT: i64 = 3;
const JOIN_WEIGHT: i64 = 2;
/// Centring depends on how far children spread, which the pass before has found.
const CENTRING_PASSES: usize = 2;

pub(super) fn assign(part: &Part, layers: &[Vec<usize>]) -> Vec<i32> {
    let mut fixed = Distances::default();
    let mut place = vec![0; part.layer.len()];
    for layer in layers {
        layer.iter().enumerate().for_each(|(at, &vertex)| place[vertex] = at);
        for pair in layer.windows(2) {
            let are_nodes = pair.iter().all(|&vertex| vertex < part.nodes);
            fixed.require(pair[0], pair[1], if are_nodes { NODE_SPACING } else { 1 });
        }
    }
    layers.iter().for_each(|layer| keep_families_apart(part, layer, &place, &mut fixed));
    for (upper, lowers) in part.below.iter().enumerate() {
        for &lower in lowers {
            let weight = match (upper >= part.nodes, lowers.len(), part.above[lower].len()) {
                (true, ..) => LANE_WEIGHT,
                (_, 1, 1) => CHAIN_WEIGHT,
                _ => EDGE_WEIGHT,
            };
            fixed.wish(upper, lower, 0, weight);
        }
    }
    part.peers.iter().for_each(|&(a, b)| fixed.wish(a, b, 0, EDGE_WEIGHT));
    let mut xs = vec![0; part.layer.len()];
    fixed.clone().solve(&mut xs);
    for _ in 0..CENTRING_PASSES {
        let mut distances = fixed.clone();
        for (sides, weight) in [(&part.below, FORK_WEIGHT), (&part.above, JOIN_WEIGHT)] {
            for (node, others) in sides[..part.nodes].iter().enumerate() {
                let ends = others.iter().copied().map(|other| (xs[other], other));
                if let (Some(first), Some(last), 2..) =
                    (ends.clone().min(), ends.max(), others.len())
                {
                    let spread = last.0 - first.0;
                    distances.wish(first.1, node, spread / 2, weight);
                    distances.wish(node, last.1, spread - spread / 2, weight);
                }
            }
        }
        distances.solve(&mut xs);
    }
    xs
}

/// Right-angled edges between two layers run along one line, so the spans of families that are
/// not related must not meet. These requirements all point rightwards, and so form no cycle.
fn keep_families_apart(part: &Part, layer: &[usize], place: &[usize], distances: &mut Distances) {
    let parents: Vec<_> = layer.iter().copied().filter(|&it| !part.below[it].is_empty()).collect();
    let children = |parent: usize| part.below[parent].iter().map(|&child| (place[child], child));
    // The leftmost child of each parent and all after it.
    let mut leftmost = vec![(usize::MAX, 0); parents.len() + 1];
    for (at, &parent) in parents.iter().enumerate().rev() {
        leftmost[at] = children(parent).fold(leftmost[at + 1], Ord::min);
    }
    let mut rightmost = (0, 0);
    for (pair, next) in parents.windows(2).zip(&leftmost[1..]) {
        rightmost = children(pair[0]).fold(rightmost, Ord::max);
        if rightmost.0 < next.0 {
            distances.require(pair[0], next.1, 1);
            distances.require(rightmost.1, pair[1], 1);
        }
    }
}

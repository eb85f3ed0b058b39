//! Orders each layer so that few edges cross: sweeps by barycentre with swaps of neighbours, from
//! several seeded starts. Peers form a block, which moves as one.

use std::ops::Range;

use rayon::prelude::*;

use super::{Part, connected};

const SWEEPS: usize = 12;
const MAX_STARTS: usize = 48;
/// Starts times edges. A large or dense graph gets fewer starts.
const EFFORT: usize = 30_000;
/// A round of swaps compares about this many pairs of edges. A denser graph is only swept.
const MAX_EDGE_PAIRS: usize = 200_000;

#[derive(Clone)]
struct Order<'a> {
    part: &'a Part,
    /// The vertices, with those of each block together.
    members: Vec<usize>,
    /// Layers of blocks, each a stretch of `members`.
    layers: Vec<Vec<Range<usize>>>,
    /// Each vertex's place in its layer.
    place: Vec<usize>,
    /// For each layer, whether it is known that no swap gains anything.
    is_settled: Vec<bool>,
}

/// The vertices of each layer, in order.
pub(super) fn arrange(part: &Part) -> Vec<Vec<usize>> {
    let blocks = connected(part.layer.len(), part.peers.iter().copied());
    let attempt = |seed| Order::start(part, &blocks, seed).improved();
    let mut best = attempt(0);
    if best.0 > 0 {
        let edges: usize = part.below.iter().map(Vec::len).sum();
        let starts = (EFFORT / edges.max(edge_pairs(part) / 6)).clamp(2, MAX_STARTS);
        let others = (1..starts).into_par_iter().map(|seed| (attempt(seed as u64), seed));
        let other = others.min_by_key(|((crossings, _), seed)| (*crossings, *seed));
        best = other.map(|(other, _)| other).filter(|other| other.0 < best.0).unwrap_or(best);
    }
    (0..best.1.layers.len()).map(|layer| best.1.vertices(layer).collect()).collect()
}

fn edge_pairs(part: &Part) -> usize {
    part.above.iter().chain(&part.below).map(|ends| ends.len() * ends.len()).sum()
}

impl<'a> Order<'a> {
    /// Blocks in the order of a depth-first walk, which draws a tree without crossings. Seed 0
    /// follows the nodes' own order.
    fn start(part: &'a Part, blocks: &[Vec<usize>], seed: u64) -> Order<'a> {
        let (count, mut random) = (part.layer.len(), fastrand::Rng::with_seed(seed));
        let mut block_of = vec![0; count];
        for (number, block) in blocks.iter().enumerate() {
            block.iter().for_each(|&vertex| block_of[vertex] = number);
        }
        let mut layers = vec![Vec::new(); part.layer.iter().max().map_or(0, |last| last + 1)];
        let mut pending: Vec<_> = (0..count).rev().collect();
        if seed > 0 {
            random.shuffle(&mut pending);
        }
        // Some starts walk down from the roots, and others wander both ways from anywhere.
        let wanders = seed % 2 == 1;
        if !wanders {
            pending.sort_by_key(|&vertex| part.above[vertex].is_empty());
        }
        let (mut is_placed, mut members) = (vec![false; blocks.len()], Vec::new());
        while let Some(vertex) = pending.pop() {
            if std::mem::replace(&mut is_placed[block_of[vertex]], true) {
                continue;
            }
            let (block, before) = (&blocks[block_of[vertex]], pending.len());
            for &member in block.iter().rev() {
                pending.extend(part.above[member].iter().filter(|_| wanders));
                pending.extend(part.below[member].iter().rev());
            }
            if seed > 0 {
                random.shuffle(&mut pending[before..]);
            }
            layers[part.layer[vertex]].push(members.len()..members.len() + block.len());
            members.extend(block);
        }
        let is_settled = vec![false; layers.len()];
        let mut order = Order { part, members, layers, place: vec![0; count], is_settled };
        (0..order.layers.len()).for_each(|layer| order.renumber(layer));
        order
    }

    fn improved(mut self) -> (usize, Order<'a>) {
        let mut best = (self.crossings(), self.clone());
        let is_sparse = edge_pairs(self.part) <= MAX_EDGE_PAIRS;
        for sweep in 0..SWEEPS {
            if best.0 == 0 {
                break;
            }
            let (count, is_down) = (self.layers.len(), sweep % 2 == 0);
            for step in 0..count {
                let fixed = if is_down { &self.part.above } else { &self.part.below };
                self.sort(if is_down { step } else { count - 1 - step }, fixed);
            }
            // Swaps that gain nothing are a way off a plateau.
            for takes_ties in [sweep % 4 >= 2, false, false].into_iter().filter(|_| is_sparse) {
                (0..count).for_each(|layer| self.swap_neighbours(layer, takes_ties));
            }
            let crossings = self.crossings();
            if crossings < best.0 {
                best = (crossings, self.clone());
            }
        }
        best
    }

    fn vertices(&self, layer: usize) -> impl Iterator<Item = usize> {
        self.layers[layer].iter().flat_map(|block| &self.members[block.clone()]).copied()
    }

    /// A layer that has changed unsettles itself and its neighbours.
    fn renumber(&mut self, layer: usize) {
        let vertices = self.layers[layer].iter().flat_map(|block| &self.members[block.clone()]);
        let mut has_changed = false;
        for (place, &vertex) in vertices.enumerate() {
            has_changed |= std::mem::replace(&mut self.place[vertex], place) != place;
        }
        if has_changed {
            self.is_settled[layer.saturating_sub(1)..self.layers.len().min(layer + 2)].fill(false);
        }
    }

    fn sort(&mut self, layer: usize, fixed: &[Vec<usize>]) {
        let centre = |vertices: &[usize]| {
            let places = vertices.iter().flat_map(|&it| &fixed[it]).map(|&it| self.place[it]);
            let (sum, count) = places.fold((0, 0), |(sum, count), place| (sum + place, count + 1));
            (sum << 10).checked_div(count)
        };
        for block in self.layers[layer].iter().filter(|block| block.len() > 1) {
            sort_those_with_keys(&mut self.members[block.clone()], |&vertex| centre(&[vertex]));
        }
        sort_those_with_keys(&mut self.layers[layer], |block| centre(&self.members[block.clone()]));
        self.renumber(layer);
    }

    fn swap_neighbours(&mut self, layer: usize, takes_ties: bool) {
        if self.is_settled[layer] && !takes_ties {
            return;
        }
        let gains = |order: &Order<'_>, left: Range<usize>, right: Range<usize>| {
            let (now, swapped) =
                order.crossings_between(&order.members[left], &order.members[right]);
            swapped < now || takes_ties && swapped == now && now > 0
        };
        let (count, mut has_swapped) = (self.layers[layer].len(), false);
        for block in 0..count {
            for at in self.layers[layer][block].clone().skip(1) {
                if gains(self, at - 1..at, at..at + 1) {
                    self.members.swap(at - 1, at);
                    has_swapped = true;
                }
            }
        }
        let mut try_swap = |at: usize| {
            let blocks = &self.layers[layer];
            let is_better = gains(self, blocks[at - 1].clone(), blocks[at].clone());
            if is_better {
                self.layers[layer].swap(at - 1, at);
            }
            is_better
        };
        // Rightwards and then, from the last swap, back.
        if let Some(last) = (1..count).filter(|&at| try_swap(at)).max() {
            (1..=last).rev().for_each(|at| _ = try_swap(at));
            has_swapped = true;
        }
        self.is_settled[layer] = !has_swapped;
        self.renumber(layer);
    }

    /// Between the edges of two neighbours: as they stand, and if they were swapped.
    fn crossings_between(&self, left: &[usize], right: &[usize]) -> (usize, usize) {
        let (mut now, mut swapped) = (0, 0);
        for side in [&self.part.above, &self.part.below] {
            let ends = |vertex: &usize| side[*vertex].iter().map(|&end| self.place[end]);
            left.iter().flat_map(ends).for_each(|a| {
                right.iter().flat_map(ends).for_each(|b| {
                    now += usize::from(a > b);
                    swapped += usize::from(a < b);
                })
            });
        }
        (now, swapped)
    }

    fn crossings(&self) -> usize {
        let (mut total, mut ends) = (0, Vec::new());
        for layer in 0..self.layers.len() {
            ends.clear();
            for vertex in self.vertices(layer) {
                let own = || self.part.below[vertex].iter().map(|&end| self.place[end]);
                let after = |ends: &[usize], end| ends.partition_point(|&other| other <= end);
                total += own().map(|end| ends.len() - after(&ends, end)).sum::<usize>();
                own().for_each(|end| ends.insert(after(&ends, end), end));
            }
        }
        total
    }
}

/// Items without a key stay where they are.
fn sort_those_with_keys<T: Default>(items: &mut [T], key: impl Fn(&T) -> Option<usize>) {
    let slots = items.iter_mut().enumerate();
    let mut keyed: Vec<_> =
        slots.filter_map(|(slot, item)| Some((key(item)?, slot, std::mem::take(item)))).collect();
    let slots: Vec<_> = keyed.iter().map(|&(_, slot, _)| slot).collect();
    keyed.sort_by_key(|&(key, ..)| key);
    slots.into_iter().zip(keyed).for_each(|(slot, (.., item))| items[slot] = item);
}

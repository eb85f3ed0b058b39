//! Whole numbers that keep required distances and come closest to wished ones.
//!
//! This is the dual of a least-cost circulation, found by successive shortest paths. The values
//! meet every requirement at each step, so the search can stop at its budget.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

const REQUIRED: i64 = i64::MAX / 4;
/// Arcs looked at in one solution. A tree of a thousand nodes takes a few million.
const MAX_STEPS: usize = 30_000_000;

#[derive(Clone, Default)]
pub(super) struct Distances {
    arcs: Vec<Arc>,
}

/// `to` should exceed `from` by `least`, and each unit short costs `weight`.
#[derive(Clone)]
struct Arc {
    from: usize,
    to: usize,
    least: i32,
    weight: i64,
    flow: i64,
}

impl Distances {
    /// Requirements must not form a cycle.
    pub(super) fn require(&mut self, from: usize, to: usize, least: i32) {
        self.at_least(from, to, least, REQUIRED);
    }

    pub(super) fn at_least(&mut self, from: usize, to: usize, least: i32, weight: i64) {
        self.arcs.push(Arc { from, to, least, weight, flow: 0 });
    }

    pub(super) fn wish(&mut self, from: usize, to: usize, distance: i32, weight: i64) {
        self.at_least(from, to, distance, weight);
        self.at_least(to, from, -distance, weight);
    }

    /// Improves `values`, which need not meet the requirements yet.
    pub(super) fn solve(mut self, values: &mut [i32]) {
        let mut touching = vec![Vec::new(); values.len()];
        for (number, arc) in self.arcs.iter().enumerate() {
            touching[arc.from].push(number);
            touching[arc.to].push(number);
        }
        self.meet_requirements(values, &touching);
        let mut excess = vec![0; values.len()];
        for arc in self.arcs.iter_mut().filter(|arc| values[arc.to] - values[arc.from] < arc.least)
        {
            arc.flow = arc.weight;
            excess[arc.to] += arc.weight;
            excess[arc.from] -= arc.weight;
        }
        let mut search = Search {
            touching,
            reached: vec![(0, 0, 0); values.len()],
            round: 0,
            steps: 0,
            settled: Vec::new(),
        };
        for source in 0..values.len() {
            while excess[source] > 0 && search.steps < MAX_STEPS {
                let Some(sink) = search.nearest_deficit(&self.arcs, values, &excess, source) else {
                    break;
                };
                let (mut path, mut at) = (Vec::new(), sink);
                while at != source {
                    let number = search.reached[at].2;
                    let Arc { from, to, .. } = self.arcs[number];
                    path.push((number, to == at));
                    at = if to == at { from } else { to };
                }
                let rooms = path.iter().map(|&(number, onward)| self.arcs[number].room(onward));
                let amount = rooms.fold(excess[source].min(-excess[sink]), i64::min);
                for (number, onward) in path {
                    self.arcs[number].flow += if onward { amount } else { -amount };
                }
                excess[source] -= amount;
                excess[sink] += amount;
            }
        }
    }

    fn meet_requirements(&self, values: &mut [i32], touching: &[Vec<usize>]) {
        let mut waiting = vec![0; values.len()];
        self.arcs.iter().filter(|arc| arc.weight == REQUIRED).for_each(|arc| waiting[arc.to] += 1);
        let mut ready: Vec<_> = (0..values.len()).filter(|&at| waiting[at] == 0).collect();
        while let Some(at) = ready.pop() {
            let arcs = touching[at].iter().map(|&number| &self.arcs[number]);
            for arc in arcs.filter(|arc| arc.weight == REQUIRED && arc.from == at) {
                values[arc.to] = values[arc.to].max(values[at] + arc.least);
                waiting[arc.to] -= 1;
                ready.extend((waiting[arc.to] == 0).then_some(arc.to));
            }
        }
        debug_assert!(waiting.iter().all(|&count| count == 0), "requirements form a cycle");
    }
}

impl Arc {
    fn room(&self, onward: bool) -> i64 {
        if onward { self.weight - self.flow } else { self.flow }
    }
}

struct Search {
    touching: Vec<Vec<usize>>,
    /// For each value: the round that last reached it, at what distance, and by which arc.
    reached: Vec<(usize, i32, usize)>,
    round: usize,
    steps: usize,
    settled: Vec<usize>,
}

impl Search {
    /// Dijkstra's search over slack. It then moves values so that the path has none.
    fn nearest_deficit(
        &mut self,
        arcs: &[Arc],
        values: &mut [i32],
        excess: &[i64],
        source: usize,
    ) -> Option<usize> {
        self.round += 1;
        self.settled.clear();
        self.reached[source] = (self.round, 0, 0);
        let mut queue = BinaryHeap::from([Reverse((0, 0, source))]);
        while let Some(Reverse((distance, _, at))) = queue.pop() {
            if distance > self.reached[at].1 {
                continue;
            }
            if excess[at] < 0 {
                self.settled.iter().for_each(|&it| values[it] += distance - self.reached[it].1);
                return Some(at);
            }
            self.settled.push(at);
            for &number in &self.touching[at] {
                self.steps += 1;
                let arc = &arcs[number];
                let slack = values[arc.to] - values[arc.from] - arc.least;
                let (next, length) =
                    if arc.from == at { (arc.to, slack) } else { (arc.from, -slack) };
                let (round, known, _) = self.reached[next];
                if arc.room(arc.from == at) > 0
                    && (round != self.round || distance + length < known)
                {
                    self.reached[next] = (self.round, distance + length, number);
                    queue.push(Reverse((distance + length, self.steps, next)));
                }
            }
        }
        None
    }
}

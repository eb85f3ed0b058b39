//! Finds cells for focuses: the layered layout, fitted around those that stay, and then moves of
//! single focuses wherever the game's own lines would still cross or pass through something.

use hoi4d_scene::layout::{Cell, Graph, NODE_SPACING};

use crate::board::Board;

/// How many free places are compared for a group of focuses.
const PLACES: usize = 12;
/// How far a focus with a fault is moved, in columns and rows.
const REACH: Cell = Cell { x: 8, layer: 2 };
const PASSES: usize = 4;
/// Pairs of links looked at while mending.
const MAX_STEPS: usize = 150_000_000;

/// A column to stay near, and on which side of it: before it, after it, or with 0 either.
#[derive(Clone, Copy)]
pub(crate) struct Beside {
    pub(crate) x: i32,
    pub(crate) side: i32,
}

impl Board<'_> {
    /// Places every focus that is off the board. None of them touches another.
    pub(crate) fn arrange(&mut self, beside: Option<Beside>) {
        let tree = self.tree;
        let is_loose: Vec<_> = (0..tree.len()).map(|focus| self.cell(focus).is_none()).collect();
        let loose: Vec<_> = (0..tree.len()).filter(|&focus| is_loose[focus]).collect();
        let concerns = |&(a, b): &(usize, usize)| is_loose[a] || is_loose[b];
        let edges: Vec<_> = tree.links().filter(concerns).collect();
        let pairs = tree
            .exclusions
            .iter()
            .enumerate()
            .flat_map(|(a, all)| all.iter().map(move |&b| (a, b)));
        let peers: Vec<_> = pairs.filter(concerns).collect();
        let pins =
            (0..tree.len()).filter_map(|focus| Some((focus, self.cell(focus)?.layer))).collect();
        let graph = Graph { nodes: tree.len(), edges, peers, pins };
        let planned = graph.layout().cells;
        if graph.pins.is_empty() {
            planned.into_iter().enumerate().for_each(|(focus, cell)| self.put(focus, Some(cell)));
            return self.mend(&loose);
        }
        let inside = |pairs: &[(usize, usize)]| {
            pairs.iter().copied().filter(|&(a, b)| is_loose[a] && is_loose[b]).collect()
        };
        let among_loose = Graph {
            nodes: tree.len(),
            edges: inside(&graph.edges),
            peers: inside(&graph.peers),
            pins: vec![],
        };
        let mut groups = among_loose.components();
        groups.retain(|group| is_loose[group[0]]);
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        let mut neighbours = vec![Vec::new(); tree.len()];
        for &(a, b) in graph.edges.iter().chain(&graph.peers) {
            let (own, other) = if is_loose[a] { (a, b) } else { (b, a) };
            neighbours[own].extend((!is_loose[other]).then_some(other));
        }
        for group in groups {
            let fixed = group.iter().flat_map(|&focus| &neighbours[focus]);
            let mut shifts: Vec<_> =
                fixed.filter_map(|&it| Some(self.cell(it)?.x - planned[it].x)).collect();
            shifts.sort_unstable();
            let cells =
                group.iter().map(|&it| Cell { layer: planned[it].layer.max(0), ..planned[it] });
            self.fit(&group, cells.collect(), shifts.get(shifts.len() / 2).copied(), beside);
        }
        self.mend(&loose);
    }

    /// Slides a group along its rows to the best of the free places nearest to `shift`.
    fn fit(
        &mut self,
        group: &[usize],
        mut cells: Vec<Cell>,
        shift: Option<i32>,
        beside: Option<Beside>,
    ) {
        // Rows above the top were cut to it, which may have brought cells together.
        let mut by_place: Vec<_> = (0..cells.len()).filter(|&at| cells[at].layer == 0).collect();
        by_place.sort_by_key(|&at| cells[at].x);
        for pair in by_place.windows(2) {
            cells[pair[1]].x = cells[pair[1]].x.max(cells[pair[0]].x + NODE_SPACING);
        }
        let columns = || cells.iter().map(|cell| cell.x);
        let (first, last) = (columns().min().unwrap_or(0), columns().max().unwrap_or(0));
        let (left, right) = self.span().unwrap_or((0, -NODE_SPACING - 1));
        let least = left.min(0) - first;
        let (ideal, side) = match beside {
            Some(Beside { x, side: 0 }) => (x - (first + last) / 2, 0),
            Some(Beside { x, side }) => {
                (x + side * NODE_SPACING - if side < 0 { last } else { first }, side)
            }
            None => shift.map_or((right + NODE_SPACING + 1 - first, 1), |shift| (shift, 0)),
        };
        let ideal = ideal.max(least);
        let moved = |cell: &Cell, shift: i32| Cell { x: cell.x + shift, ..*cell };
        let is_free =
            |&shift: &i32| cells.iter().all(|cell| self.near(moved(cell, shift)).next().is_none());
        let outwards = (1..).map(|step| if step % 2 == 0 { step / 2 } else { -(step / 2) });
        let free = outwards.map(|by| ideal + by).filter(|&shift| shift >= least).filter(is_free);
        let places = if group.len() * self.links.len() > 1_000_000 { 1 } else { PLACES };
        let candidates: Vec<_> = free.take(places).collect();
        let mut put = |shift: i32| {
            group
                .iter()
                .zip(&cells)
                .for_each(|(&focus, cell)| self.put(focus, Some(moved(cell, shift))));
            let cost = match places {
                1 => 0,
                _ => self.faults_of(group, &self.links, i64::MAX) + self.looks_of(group),
            };
            ((shift - ideal) * side < 0, cost + i64::from((shift - ideal).abs()))
        };
        let best = candidates.into_iter().min_by_key(|&shift| put(shift));
        put(best.unwrap_or(ideal));
    }

    /// Moves those of `movable` that have a fault to a free cell nearby where they have less.
    pub(crate) fn mend(&mut self, movable: &[usize]) {
        let (mut steps, least) = (0, self.span().map_or(0, |(left, _)| left.min(0)));
        for _ in 0..PASSES {
            let mut has_moved = false;
            for &focus in movable {
                if steps < MAX_STEPS {
                    has_moved |= self.improve(focus, least, &mut steps);
                }
            }
            if !has_moved {
                break;
            }
        }
    }

    /// Gives whether the focus moved. It goes no further left than the column `least`.
    fn improve(&mut self, focus: usize, least: i32, steps: &mut usize) -> bool {
        let is_apart = |&home: &Cell| self.near(home).all(|other| other == focus);
        let Some(home) = self.cell(focus).filter(is_apart) else { return false };
        let links = self.links_around(focus, REACH);
        let own = self.tree.parents(focus).count() + self.tree.children[focus].len();
        let price = links.len() * own.max(1);
        *steps += self.links.len() + price;
        let faults = self.faults_of(&[focus], &links, i64::MAX);
        if faults == 0 {
            return false;
        }
        let (mut least_cost, mut best) = (faults + self.looks_of(&[focus]), home);
        self.put(focus, None);
        let rows = (home.layer - REACH.layer).max(0)..=home.layer + REACH.layer;
        let columns = (home.x - REACH.x).max(least)..=home.x + REACH.x;
        let free: Vec<_> = rows
            .filter(|&layer| self.keeps_order(focus, layer))
            .flat_map(|layer| columns.clone().map(move |x| Cell { x, layer }))
            .filter(|&cell| self.near(cell).next().is_none())
            .collect();
        *steps += price * free.len();
        for cell in free {
            self.put(focus, Some(cell));
            let fewer = self.faults_of(&[focus], &links, faults);
            let cost = (fewer < faults).then(|| fewer + self.looks_of(&[focus]));
            if let Some(cost) = cost.filter(|&cost| cost < least_cost) {
                (least_cost, best) = (cost, cell);
            }
        }
        self.put(focus, Some(best));
        best != home
    }

    fn keeps_order(&self, focus: usize, layer: i32) -> bool {
        let rows = |other: usize| self.cell(other).map(|cell| cell.layer);
        self.tree.parents(focus).filter_map(rows).all(|row| row < layer)
            && self.tree.children[focus].iter().copied().filter_map(rows).all(|row| row > layer)
    }
}

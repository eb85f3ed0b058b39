//! Focuses on the grid, and how good that looks.
//!
//! The game runs a line down to just below the prerequisite, across, and then down the dependant's
//! column. Of the long bent lines in eight real mods, 12% meet a focus that way and 41% the other.

use std::collections::BTreeSet;

use hoi4d_scene::layout::{Cell, NODE_SPACING};
use serde::Serialize;

use crate::tree::Tree;
use crate::view::View;

/// What each fault costs, in columns of line.
const COLLISION: i64 = 1_000_000;
const UPWARD: i64 = 100_000;
const CROSSING: i64 = 60;
const THROUGH: i64 = 80;
/// An exclusion between two rows.
const ASKEW: i64 = 100;
const ROW: i64 = 2;

#[derive(Clone)]
pub(crate) struct Board<'a> {
    pub(crate) tree: &'a Tree<'a>,
    view: &'a View,
    /// Absent for a focus that is off the board.
    cells: Vec<Option<Cell>>,
    /// Column, row and focus.
    columns: BTreeSet<(i32, i32, usize)>,
    /// From prerequisite to dependant.
    pub(crate) links: Vec<(usize, usize)>,
}

/// A link between two focuses on the board.
#[derive(Clone, Copy)]
struct Line {
    parent: usize,
    child: usize,
    from: Cell,
    to: Cell,
}

/// Pairs count only where the two can be visible together.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Measures {
    pub(crate) columns: i32,
    pub(crate) rows: i32,
    pub(crate) overlaps: i64,
    pub(crate) too_close: i64,
    pub(crate) parents_not_above: i64,
    /// Of straight lines between centres.
    pub(crate) crossings: i64,
    pub(crate) lines_through_focuses: i64,
    /// In columns, with two for each row.
    pub(crate) line_length: i64,
    /// The columns by which focuses miss the middle of their dependants, in all.
    pub(crate) off_centre: i64,
}

impl Measures {
    pub(crate) fn cost(&self) -> i64 {
        (self.overlaps + self.too_close) * COLLISION
            + self.parents_not_above * UPWARD
            + self.crossings * CROSSING
            + self.lines_through_focuses * THROUGH
            + self.line_length
            + self.off_centre
            + i64::from(self.columns)
    }

    pub(crate) fn verdict(&self) -> &'static str {
        match self {
            _ if self.overlaps + self.too_close + self.parents_not_above > 0 => "revise",
            _ if self.crossings + self.lines_through_focuses > 0 => "review",
            _ => "pass",
        }
    }
}

impl<'a> Board<'a> {
    pub(crate) fn new(
        tree: &'a Tree<'a>,
        view: &'a View,
        cells: impl IntoIterator<Item = Option<Cell>>,
    ) -> Board<'a> {
        let (columns, links) = (BTreeSet::new(), tree.links().collect());
        let mut board = Board { tree, view, cells: vec![None; tree.len()], columns, links };
        cells.into_iter().enumerate().for_each(|(focus, cell)| board.put(focus, cell));
        board
    }

    pub(crate) fn cell(&self, focus: usize) -> Option<Cell> {
        self.cells[focus]
    }

    pub(crate) fn put(&mut self, focus: usize, cell: Option<Cell>) {
        if let Some(old) = std::mem::replace(&mut self.cells[focus], cell) {
            self.columns.remove(&(old.x, old.layer, focus));
        }
        self.columns.extend(cell.map(|cell| (cell.x, cell.layer, focus)));
    }

    /// The first and last column in use.
    pub(crate) fn span(&self) -> Option<(i32, i32)> {
        Some((self.columns.first()?.0, self.columns.last()?.0))
    }

    /// The focuses whose plaques one in this cell would touch, visible with it or not.
    pub(crate) fn near(&self, cell: Cell) -> impl Iterator<Item = usize> {
        (1 - NODE_SPACING..NODE_SPACING)
            .flat_map(move |by| self.in_column(cell.x + by, cell.layer, cell.layer + 1))
    }

    /// The pairs that touch, the earlier focus first. A pile of focuses gives a chain of pairs.
    pub(crate) fn touching(
        &self,
        are_together: impl Fn(usize, usize) -> bool,
    ) -> Vec<(usize, usize)> {
        let first_near = |focus: usize| {
            let mut near = self.near(self.cells[focus]?);
            Some((near.find(|&other| other < focus && are_together(other, focus))?, focus))
        };
        (0..self.cells.len()).filter_map(first_near).collect()
    }

    pub(crate) fn measures(&self) -> Measures {
        let mut measures = Measures::default();
        for (a, b) in self.touching(|a, b| self.view.always_together(a, b)) {
            let is_same = self.cells[a] == self.cells[b];
            *if is_same { &mut measures.overlaps } else { &mut measures.too_close } += 1;
        }
        let mut lines: Vec<_> = self.lines(&self.links).collect();
        lines.sort_by_key(|line| line.rows().0);
        for (at, line) in lines.iter().enumerate() {
            let level = lines[at + 1..].iter().take_while(|other| other.rows().0 < line.rows().1);
            measures.crossings += level.filter(|other| self.cross(line, other)).count() as i64;
            measures.parents_not_above += i64::from(line.from.layer >= line.to.layer);
            measures.lines_through_focuses += i64::from(self.meets_focus(line));
            measures.line_length += line.length();
        }
        measures.off_centre = (0..self.cells.len()).map(|focus| self.off_centre(focus)).sum();
        let rows = || self.cells.iter().flatten().map(|cell| cell.layer);
        measures.rows = rows().max().zip(rows().min()).map_or(0, |(last, first)| last - first + 1);
        measures.columns = self.span().map_or(0, |(first, last)| last - first + 1);
        measures
    }

    /// The links that can bear on the faults of a focus while it stays within `reach` of its cell.
    pub(crate) fn links_around(&self, focus: usize, reach: Cell) -> Vec<(usize, usize)> {
        let Some(cell) = self.cells[focus] else { return Vec::new() };
        let (mut left, mut right) = (cell.x - reach.x, cell.x + reach.x);
        let (mut top, mut bottom) = (cell.layer - reach.layer, cell.layer + reach.layer);
        let linked = self.tree.parents(focus).chain(self.tree.children[focus].iter().copied());
        for other in linked.filter_map(|other| self.cells[other]) {
            (left, right) = (left.min(other.x), right.max(other.x));
            (top, bottom) = (top.min(other.layer), bottom.max(other.layer));
        }
        let is_near = |Line { from, to, .. }: &Line| {
            (from.x.min(to.x) <= right)
                & (from.x.max(to.x) >= left)
                & (from.layer.min(to.layer) <= bottom)
                & (from.layer.max(to.layer) >= top)
        };
        self.lines(&self.links).filter(is_near).map(|line| (line.parent, line.child)).collect()
    }

    /// What the faults of these focuses cost, against some links. Counting stops at `enough`.
    pub(crate) fn faults_of(
        &self,
        focuses: &[usize],
        links: &[(usize, usize)],
        enough: i64,
    ) -> i64 {
        let (own, mut faults) = (self.lines_of(focuses), 0);
        for line in &own {
            faults += UPWARD * i64::from(line.from.layer >= line.to.layer);
            faults += THROUGH * i64::from(self.meets_focus(line));
        }
        for other in self.lines(links) {
            if faults >= enough {
                break;
            }
            faults += CROSSING * own.iter().filter(|line| self.cross(line, &other)).count() as i64;
            let is_in_way = |&&focus: &&usize| {
                self.cells[focus].is_some_and(|cell| {
                    cell.x == other.to.x
                        && other.from.layer < cell.layer
                        && cell.layer < other.to.layer
                }) && self.view.can_meet(focus, other.child)
            };
            faults += THROUGH * focuses.iter().filter(is_in_way).count() as i64;
        }
        faults
    }

    /// What these focuses cost in length of line and in balance.
    pub(crate) fn looks_of(&self, focuses: &[usize]) -> i64 {
        let mut looks = self.lines_of(focuses).iter().map(Line::length).sum();
        for &focus in focuses {
            let Some(cell) = self.cells[focus] else { continue };
            looks += self.off_centre(focus)
                + self.tree.parents(focus).map(|it| self.off_centre(it)).sum::<i64>();
            for other in self.tree.exclusions[focus].iter().filter_map(|&other| self.cells[other]) {
                looks += 2 * i64::from((cell.x - other.x).abs())
                    + ASKEW * i64::from(cell.layer != other.layer);
            }
        }
        looks
    }

    fn in_column(&self, x: i32, first: i32, end: i32) -> impl Iterator<Item = usize> {
        self.columns.range((x, first, 0)..(x, end.max(first), 0)).map(|&(.., focus)| focus)
    }

    fn line(&self, parent: usize, child: usize) -> Option<Line> {
        Some(Line { parent, child, from: self.cells[parent]?, to: self.cells[child]? })
    }

    fn lines(&self, links: &[(usize, usize)]) -> impl Iterator<Item = Line> {
        links.iter().filter_map(|&(parent, child)| self.line(parent, child))
    }

    /// Those that start or end at one of these focuses, which are sorted.
    fn lines_of(&self, focuses: &[usize]) -> Vec<Line> {
        let mut lines = Vec::new();
        for &focus in focuses {
            let parents = self.tree.parents(focus).filter(|it| focuses.binary_search(it).is_err());
            lines.extend(parents.filter_map(|parent| self.line(parent, focus)));
            lines.extend(self.tree.children[focus].iter().filter_map(|&it| self.line(focus, it)));
        }
        lines
    }

    fn cross(&self, a: &Line, b: &Line) -> bool {
        let ((a_top, a_bottom), (b_top, b_bottom)) = (a.rows(), b.rows());
        a_top < b_bottom
            && b_top < a_bottom
            && a.parts(b)
            && b.parts(a)
            && self.view.can_meet(a.child, b.child)
    }

    fn meets_focus(&self, line: &Line) -> bool {
        let mut passed = self.in_column(line.to.x, line.from.layer + 1, line.to.layer);
        passed.any(|focus| focus != line.parent && self.view.can_meet(focus, line.child))
    }

    fn off_centre(&self, focus: usize) -> i64 {
        let only_its = self.tree.children[focus]
            .iter()
            .filter(|&&child| self.tree.parents(child).count() == 1);
        let columns = only_its.filter_map(|&child| self.cells[child]).map(|cell| cell.x);
        let ends = self.cells[focus].zip(columns.clone().min().zip(columns.max()));
        ends.map_or(0, |(cell, (first, last))| i64::from((2 * cell.x - first - last).abs() / 2))
    }
}

impl Line {
    fn rows(&self) -> (i32, i32) {
        (self.from.layer.min(self.to.layer), self.from.layer.max(self.to.layer))
    }

    fn length(&self) -> i64 {
        i64::from((self.to.x - self.from.x).abs())
            + ROW * i64::from((self.to.layer - self.from.layer).abs())
    }

    /// Whether the other's ends lie on opposite sides of this line.
    fn parts(&self, other: &Line) -> bool {
        let side = |cell: Cell| {
            let across =
                i64::from(self.to.x - self.from.x) * i64::from(cell.layer - self.from.layer);
            (across - i64::from(self.to.layer - self.from.layer) * i64::from(cell.x - self.from.x))
                .signum()
        };
        side(other.from) * side(other.to) < 0
    }
}

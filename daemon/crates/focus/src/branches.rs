//! Cuts what is shown into branches that each fit one legible picture.
//!
//! A focus belongs under its nearest prerequisite. A branch is a focus and all that is under it.

use hoi4d_scene::layout::Cell;

use crate::tree::Tree;
use crate::view::Showing;

/// A larger branch gives way to the branches of its dependants.
const MAX_COLUMNS: i32 = 24;
const MAX_ROWS: i32 = 18;
/// Fewer focuses are not worth a name of their own.
const LEAST_FOCUSES: usize = 4;

pub(crate) struct Forest {
    under: Vec<Vec<usize>>,
    /// Of each focus's branch.
    sizes: Vec<usize>,
    pub(crate) roots: Vec<usize>,
}

pub(crate) struct Branch {
    pub(crate) top: usize,
    pub(crate) focuses: Vec<usize>,
}

impl Forest {
    pub(crate) fn new(tree: &Tree<'_>, showing: &Showing) -> Forest {
        let (under, sizes) = (vec![Vec::new(); tree.len()], vec![1; tree.len()]);
        let mut forest = Forest { under, sizes, roots: Vec::new() };
        for focus in showing.shown() {
            let (cells, own) = (&showing.cells, showing.cells[focus]);
            let above = tree
                .parents(focus)
                .filter(|&it| showing.is_shown[it] && cells[it].layer < own.layer);
            match above.min_by_key(|&it| (cells[it].x - own.x).abs() + own.layer - cells[it].layer)
            {
                Some(parent) => forest.under[parent].push(focus),
                None => forest.roots.push(focus),
            }
        }
        for root in forest.roots.clone() {
            for focus in forest.branch(root).focuses.into_iter().rev() {
                forest.sizes[focus] +=
                    forest.under[focus].iter().map(|&it| forest.sizes[it]).sum::<usize>();
            }
        }
        forest
    }

    pub(crate) fn branch(&self, top: usize) -> Branch {
        let (mut focuses, mut done) = (vec![top], 0);
        while let Some(&focus) = focuses.get(done) {
            done += 1;
            focuses.extend(&self.under[focus]);
        }
        Branch { top, focuses }
    }

    /// The branches under `tops` that are worth naming, from left to right.
    pub(crate) fn branches(&self, tops: &[usize], cells: &[Cell]) -> Vec<Branch> {
        let (mut branches, mut pending) = (Vec::new(), tops.to_vec());
        while let Some(top) = pending.pop() {
            let mut branch = self.branch(top);
            let extent = |of: fn(Cell) -> i32| {
                let all = branch.focuses.iter().map(|&focus| of(cells[focus]));
                all.clone().max().zip(all.min()).map_or(0, |(last, first)| last - first)
            };
            if extent(|cell| cell.x) > MAX_COLUMNS || extent(|cell| cell.layer) > MAX_ROWS {
                let whole = std::mem::take(&mut branch.focuses).len();
                // The trunk down to the main fork stays behind, with its twigs.
                let mut trunk = vec![top];
                while let Some(focus) = trunk.pop() {
                    branch.focuses.push(focus);
                    for &child in &self.under[focus] {
                        let stays =
                            self.sizes[child] < LEAST_FOCUSES || self.sizes[child] * 3 > whole * 2;
                        if stays { &mut trunk } else { &mut pending }.push(child);
                    }
                }
            }
            branches.extend((branch.focuses.len() >= LEAST_FOCUSES).then_some(branch));
        }
        branches.sort_by_key(|branch| (cells[branch.top].x, cells[branch.top].layer, branch.top));
        branches
    }
}

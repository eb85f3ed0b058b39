//! Measures patches from the runs: all of them in a new bitmap, and the few that a repainting touches.

use std::ops::Range;

use hashbrown::HashSet;
use rayon::prelude::*;

use super::{Patch, STRIP, Shapes};
use crate::bitmap::{Bounds, Pixel};

const BAND_ROWS: usize = 128;

impl Shapes {
    /// `is_changed` says by index which patches to measure, and `lines` hold all that these have
    /// and had.
    pub(super) fn survey(&mut self, lines: Range<u32>, is_changed: &[bool]) {
        self.mark_strips(lines.clone());
        let and_below = lines.start..self.header.height.min(lines.end + 1);
        let (measured, bands) = rayon::join(
            || self.measure(lines, is_changed),
            || {
                let bands = and_below.clone().into_par_iter().chunks(BAND_ROWS);
                bands.map(|lines| self.connect(lines, is_changed)).collect::<Vec<_>>()
            },
        );
        for (index, measured) in measured.into_iter().enumerate() {
            let patch = &mut self.patches[index];
            match is_changed[index] {
                true => *patch = Patch { colour: patch.colour, ..measured },
                false => patch.neighbours.retain(|&other| !is_changed[other as usize]),
            }
        }
        self.crossings.retain(|pixel| !and_below.contains(&pixel.y));
        for (pairs, crossings) in bands {
            self.crossings.extend(crossings);
            for (a, b) in pairs {
                self.patches[a as usize].neighbours.push(b);
                self.patches[b as usize].neighbours.push(a);
            }
        }
        self.crossings.sort_unstable_by_key(|pixel| (pixel.y, pixel.x));
        self.put_in_order();
    }

    fn mark_strips(&mut self, lines: Range<u32>) {
        let across = self.header.width.div_ceil(STRIP) as usize;
        self.strips.resize(across * self.rows.len(), 0);
        for y in lines.map(|y| y as usize) {
            let mut run = 0;
            for (strip, first) in (0..).zip(&mut self.strips[y * across..][..across]) {
                run += self.rows[y][run..].partition_point(|run| run.end <= strip * STRIP);
                *first = run as u32;
            }
        }
    }

    /// By index, without colours and neighbours.
    fn measure(&self, lines: Range<u32>, is_changed: &[bool]) -> Vec<Patch> {
        let row = |y| self.row(y).filter(|&(_, index)| is_changed[index]);
        let mut patches = vec![Patch::default(); is_changed.len()];
        let mut sums = vec![[0u64; 2]; is_changed.len()];
        for y in lines.clone() {
            for (Range { start: x, end }, index) in row(y) {
                let (patch, width) = (&mut patches[index], end - x);
                let bounds = Bounds { x, y, width, height: 1 };
                if patch.pixels == 0 {
                    (patch.bounds, patch.first) = (bounds, Pixel { x, y });
                }
                (patch.pixels, patch.bounds) = (patch.pixels + width, patch.bounds.union(bounds));
                sums[index][0] += u64::from(width) * u64::from(x + end) / 2;
                sums[index][1] += u64::from(width) * u64::from(y);
            }
        }
        let middle = |(sum, patch): (&[u64; 2], &Patch)| {
            sum.map(|sum| (sum / u64::from(patch.pixels.max(1))) as i64)
        };
        let middles: Vec<_> = sums.iter().zip(&patches).map(middle).collect();
        let mut best = vec![i64::MIN; middles.len()];
        for y in lines {
            for (columns, index) in row(y) {
                let ([middle_x, middle_y], x) =
                    (middles[index], columns.start.midpoint(columns.end - 1));
                let off = (i64::from(x) - middle_x).abs() + 2 * (i64::from(y) - middle_y).abs();
                let score = columns.len() as i64 - off;
                if score > best[index] {
                    (best[index], patches[index].anchor) = (score, Pixel { x, y });
                }
            }
        }
        patches
    }

    /// Finds neighbours and crossings by walking each row beside the one above.
    fn connect(&self, lines: Vec<u32>, is_changed: &[bool]) -> (HashSet<(u32, u32)>, Vec<Pixel>) {
        let (mut pairs, mut crossings) = (HashSet::new(), Vec::new());
        let mut touch = |slots: [u32; 2]| {
            let [a, b] = slots.map(|slot| self.places[slot as usize]);
            if a != b && (is_changed[a as usize] || is_changed[b as usize]) {
                pairs.insert((a.min(b), a.max(b)));
            }
        };
        for y in lines {
            let (above, row) = (&self.rows[y.saturating_sub(1) as usize], &self.rows[y as usize]);
            let mut left = [above[above.len() - 1].slot, row[row.len() - 1].slot];
            let (mut upper, mut lower, mut x) = (0, 0, 0);
            while x < self.header.width {
                let right = [above[upper].slot, row[lower].slot];
                touch(right);
                touch([left[1], right[1]]);
                if left[0] != left[1]
                    && right[0] != right[1]
                    && !left.iter().any(|it| right.contains(it))
                {
                    crossings.push(Pixel { x, y });
                }
                (x, left) = (above[upper].end.min(row[lower].end), right);
                upper += usize::from(above[upper].end == x);
                lower += usize::from(row[lower].end == x);
            }
        }
        (pairs, crossings)
    }

    /// Drops the patches without pixels, and sorts the rest as a new bitmap's are.
    fn put_in_order(&mut self) {
        let mut numbered: Vec<_> = std::mem::take(&mut self.patches).into_iter().zip(0..).collect();
        let mut moves = vec![0; numbered.len()];
        for (gone, _) in numbered.extract_if(.., |(patch, _)| patch.pixels == 0) {
            self.slots.remove(&gone.colour);
        }
        numbered.sort_by_key(|(patch, _)| (patch.first.y, patch.first.x));
        (0..).zip(&numbered).for_each(|(new, &(_, old)): (u32, &(_, usize))| moves[old] = new);
        self.patches = numbered.into_iter().map(|(patch, _)| patch).collect();
        self.places.iter_mut().for_each(|index| *index = moves[*index as usize]);
        for Patch { neighbours, .. } in &mut self.patches {
            neighbours.iter_mut().for_each(|index| *index = moves[*index as usize]);
            neighbours.sort_unstable();
            neighbours.dedup();
        }
    }
}

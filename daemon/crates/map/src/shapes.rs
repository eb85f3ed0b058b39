//! `provinces.bmp` as runs of one colour, with the size and neighbours of each colour.
//!
//! It depends on the bitmap alone, so no other save decodes it again, and it takes about a tenth of
//! the bitmap's bytes. The map wraps, so the first and last columns touch.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use hoi4d_index::{SourceError, SourceFile};
use rayon::prelude::*;

use crate::bitmap::{Bounds, Header, Pixel, Rgb};

/// Several times what the game can load. A bitmap past these is a photograph or noise.
const MAX_COLOURS: usize = 200_000;
const MAX_RUNS: usize = 6_000_000;

pub(crate) struct Shapes {
    pub(crate) header: Header,
    /// From the top.
    rows: Vec<Vec<Run>>,
    pub(crate) patches: Vec<Patch>,
    by_colour: HashMap<Rgb, u32>,
    /// The lower right pixel of each corner where four colours meet.
    pub(crate) crossings: Vec<Pixel>,
}

#[derive(Clone, Copy)]
struct Run {
    end: u32,
    patch: u32,
}

/// All pixels of one colour.
pub(crate) struct Patch {
    pub(crate) colour: Rgb,
    pub(crate) pixels: u32,
    pub(crate) bounds: Bounds,
    /// One of its pixels, well inside and near its middle.
    pub(crate) anchor: Pixel,
    /// Indices of patches.
    pub(crate) neighbours: Vec<u32>,
}

impl Shapes {
    /// The inner error completes a sentence that starts with the file's name.
    pub(crate) fn of(file: SourceFile<'_>) -> Result<Result<Arc<Shapes>, String>, SourceError> {
        let decoded = file.cached(|| {
            let shapes = Shapes::decode(&file.read()?).map(Arc::new);
            let size = shapes.as_ref().map_or(0, |shapes| {
                shapes.rows.iter().map(|row| size_of_val(&row[..])).sum::<usize>()
                    + shapes.patches.len() * 120
            });
            Ok((shapes, size))
        })?;
        Ok((*decoded).clone())
    }

    fn decode(file: &[u8]) -> Result<Shapes, String> {
        let header = Header::read(file, file.len() as u64, 24)?;
        let row =
            |y| runs_of(&file[header.offset(Pixel { x: 0, y })..][..header.width as usize * 3]);
        let rows: Vec<_> = (0..header.height).into_par_iter().map(row).collect();
        let too_detailed = || Err("has far more colours or detail than a map of provinces".into());
        if rows.iter().map(Vec::len).sum::<usize>() > MAX_RUNS {
            return too_detailed();
        }
        let (patches, by_colour, crossings) = Default::default();
        let mut shapes = Shapes { header, rows, patches, by_colour, crossings };
        if !shapes.measure() {
            return too_detailed();
        }
        shapes.connect();
        Ok(shapes)
    }

    /// Turns the colour of each run into a patch.
    fn measure(&mut self) -> bool {
        let mut sums: Vec<[u64; 2]> = Vec::new();
        for (y, row) in (0..).zip(&mut self.rows) {
            let mut x = 0;
            for run in row {
                let (colour, bounds) = (run.patch, Bounds { x, y, width: run.end - x, height: 1 });
                run.patch = *self.by_colour.entry(colour).or_insert_with(|| {
                    let (anchor, neighbours) = Default::default();
                    self.patches.push(Patch { colour, pixels: 0, bounds, anchor, neighbours });
                    sums.push([0; 2]);
                    sums.len() as u32 - 1
                });
                let (patch, sum) =
                    (&mut self.patches[run.patch as usize], &mut sums[run.patch as usize]);
                (patch.pixels, patch.bounds) =
                    (patch.pixels + bounds.width, patch.bounds.union(bounds));
                sum[0] += u64::from(bounds.width) * u64::from(x + run.end) / 2;
                sum[1] += u64::from(bounds.width) * u64::from(y);
                x = run.end;
            }
            if sums.len() > MAX_COLOURS {
                return false;
            }
        }
        let middle = |(sum, patch): (&[u64; 2], &Patch)| {
            sum.map(|sum| (sum / u64::from(patch.pixels)) as i64)
        };
        let middles: Vec<_> = sums.iter().zip(&self.patches).map(middle).collect();
        let mut best = vec![i64::MIN; middles.len()];
        for (y, row) in (0u32..).zip(&self.rows) {
            for (columns, patch) in spans(row) {
                let ([middle_x, middle_y], x) =
                    (middles[patch], columns.start.midpoint(columns.end - 1));
                let off = (i64::from(x) - middle_x).abs() + 2 * (i64::from(y) - middle_y).abs();
                let score = columns.len() as i64 - off;
                if score > best[patch] {
                    (best[patch], self.patches[patch].anchor) = (score, Pixel { x, y });
                }
            }
        }
        true
    }

    /// Finds neighbours and crossings by walking each row beside the one above.
    fn connect(&mut self) {
        let (width, rows) = (self.header.width, &self.rows);
        let band = |lines: Vec<usize>| {
            let (mut pairs, mut crossings) = (HashSet::new(), Vec::new());
            let mut touch = |a: u32, b: u32| a != b && pairs.insert((a.min(b), a.max(b)));
            for y in lines {
                let (above, row) = (&rows[y.saturating_sub(1)], &rows[y]);
                let mut left = [above[above.len() - 1].patch, row[row.len() - 1].patch];
                let (mut upper, mut lower, mut x) = (0, 0, 0);
                while x < width {
                    let right = [above[upper].patch, row[lower].patch];
                    touch(right[0], right[1]);
                    touch(left[1], right[1]);
                    if left[0] != left[1]
                        && right[0] != right[1]
                        && !left.iter().any(|it| right.contains(it))
                    {
                        crossings.push(Pixel { x, y: y as u32 });
                    }
                    (x, left) = (above[upper].end.min(row[lower].end), right);
                    upper += usize::from(above[upper].end == x);
                    lower += usize::from(row[lower].end == x);
                }
            }
            (pairs, crossings)
        };
        let bands: Vec<_> = (0..rows.len()).into_par_iter().chunks(128).map(band).collect();
        for (pairs, crossings) in bands {
            self.crossings.extend(crossings);
            for (a, b) in pairs {
                self.patches[a as usize].neighbours.push(b);
                self.patches[b as usize].neighbours.push(a);
            }
        }
        for patch in &mut self.patches {
            patch.neighbours.sort_unstable();
            patch.neighbours.dedup();
        }
    }

    pub(crate) fn patch(&self, colour: Rgb) -> Option<&Patch> {
        self.by_colour.get(&colour).map(|&index| &self.patches[index as usize])
    }

    pub(crate) fn at(&self, Pixel { x, y }: Pixel) -> Option<&Patch> {
        let row = self.rows.get(y as usize)?;
        let run = row.get(row.partition_point(|run| run.end <= x))?;
        Some(&self.patches[run.patch as usize])
    }

    /// The columns of each run of a row, with the index of its patch.
    pub(crate) fn row(&self, y: u32) -> impl Iterator<Item = (Range<u32>, usize)> {
        spans(&self.rows[y as usize])
    }

    /// The row and columns of each run of a patch.
    pub(crate) fn runs<'a>(&'a self, patch: &'a Patch) -> impl Iterator<Item = (u32, Range<u32>)> {
        (patch.bounds.y..patch.bounds.bottom()).flat_map(move |y| {
            let own = self.row(y).filter(|&(_, index)| self.patches[index].colour == patch.colour);
            own.map(move |(columns, _)| (y, columns))
        })
    }
}

fn spans(row: &[Run]) -> impl Iterator<Item = (Range<u32>, usize)> {
    row.iter().scan(0, |x, run| Some((std::mem::replace(x, run.end)..run.end, run.patch as usize)))
}

/// Each run has its colour in place of its patch.
fn runs_of(row: &[u8]) -> Vec<Run> {
    let (mut runs, mut at) = (Vec::new(), 0);
    while let Some(&[blue, green, red]) = row[at..].first_chunk() {
        // A run lasts while each byte equals the one three before it, which is tested eight at once.
        let mut end = at + 3;
        while let (Some(now), Some(before)) =
            (row[end..].first_chunk(), row[end - 3..].first_chunk())
        {
            let differing = u64::from_le_bytes(*now) ^ u64::from_le_bytes(*before);
            end += differing.trailing_zeros() as usize / 8;
            if differing != 0 {
                break;
            }
        }
        while end < row.len() && row[end] == row[end - 3] {
            end += 1;
        }
        at = end / 3 * 3;
        runs.push(Run { end: at as u32 / 3, patch: u32::from_be_bytes([0, red, green, blue]) });
    }
    runs.shrink_to_fit();
    runs
}

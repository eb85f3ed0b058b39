//! `provinces.bmp` as runs of one colour, with the size and neighbours of each colour.
//!
//! It depends on the bitmap alone, so no other save decodes it again, and it takes about a tenth of
//! the bitmap's bytes. The map wraps, so the first and last columns touch.

mod repaint;
mod survey;

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;
use hoi4d_index::{SourceError, SourceFile};
use rayon::prelude::*;

use crate::bitmap::{Bounds, Header, Pixel, Rgb};

/// Several times what the game can load. A bitmap past these is a photograph or noise.
const MAX_COLOURS: usize = 200_000;
const MAX_RUNS: usize = 6_000_000;

/// The search for a pixel starts from the run at the last multiple of this many columns.
const STRIP: u32 = 128;

/// A run names its colour by a slot, which a repainting keeps, so that unchanged rows are shared.
#[derive(Clone)]
pub(crate) struct Shapes {
    pub(crate) header: Header,
    /// From the top.
    rows: Vec<Arc<[Run]>>,
    /// By row and then by strip: the index of the first run.
    strips: Vec<u32>,
    /// In the order of their first pixels.
    pub(crate) patches: Vec<Patch>,
    slots: HashMap<Rgb, u32>,
    /// By slot: the index of its patch.
    places: Vec<u32>,
    /// The lower right pixel of each corner where four colours meet.
    pub(crate) crossings: Vec<Pixel>,
}

#[derive(Clone, Copy)]
struct Run {
    end: u32,
    slot: u32,
}

/// All pixels of one colour.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Patch {
    pub(crate) colour: Rgb,
    pub(crate) pixels: u32,
    pub(crate) bounds: Bounds,
    /// The leftmost pixel of its top row.
    first: Pixel,
    /// One of its pixels, well inside and near its middle.
    pub(crate) anchor: Pixel,
    /// Indices of patches.
    pub(crate) neighbours: Vec<u32>,
}

impl Shapes {
    /// The inner error completes a sentence that starts with the file's name.
    pub(crate) fn of(file: SourceFile<'_>) -> Result<Result<Arc<Shapes>, String>, SourceError> {
        Shapes::known_as(file, || Ok(Shapes::decode(&file.read()?)))
    }

    /// The same, with another way to come by them than reading the file.
    pub(crate) fn known_as(
        file: SourceFile<'_>,
        make: impl FnOnce() -> Result<Result<Shapes, String>, SourceError>,
    ) -> Result<Result<Arc<Shapes>, String>, SourceError> {
        let decoded = file.cached(|| {
            let shapes = make()?.map(Arc::new);
            let size = shapes.as_ref().map_or(0, |shapes| {
                let own = shapes.rows.iter().filter(|row| Arc::strong_count(row) == 1);
                own.map(|row| size_of_val(&row[..])).sum::<usize>()
                    + size_of_val(&shapes.strips[..])
                    + shapes.patches.len() * 130
            });
            Ok((shapes, size))
        })?;
        Ok((*decoded).clone())
    }

    fn decode(file: &[u8]) -> Result<Shapes, String> {
        let header = Header::read(file, file.len() as u64, 24)?;
        let row =
            |y| runs_of(&file[header.offset(Pixel { x: 0, y })..][..header.width as usize * 3]);
        let rows = (0..header.height).into_par_iter().map(row).collect();
        let (strips, patches, slots, places, crossings) = Default::default();
        let mut shapes = Shapes { header, rows, strips, patches, slots, places, crossings };
        shapes.check_detail()?;
        let mut rows = std::mem::take(&mut shapes.rows);
        for run in rows.iter_mut().flat_map(Arc::make_mut) {
            run.slot = shapes.slot_for(run.slot);
            if shapes.slots.len() > MAX_COLOURS {
                break;
            }
        }
        shapes.rows = rows;
        shapes.check_detail()?;
        shapes.survey(0..header.height, &vec![true; shapes.patches.len()]);
        Ok(shapes)
    }

    fn check_detail(&self) -> Result<(), String> {
        let runs: usize = self.rows.iter().map(|row| row.len()).sum();
        match runs > MAX_RUNS || self.slots.len() > MAX_COLOURS {
            true => Err("has far more colours or detail than a map of provinces".into()),
            false => Ok(()),
        }
    }

    /// A new colour gets a patch that is yet to be surveyed.
    fn slot_for(&mut self, colour: Rgb) -> u32 {
        *self.slots.entry(colour).or_insert_with(|| {
            self.places.push(self.patches.len() as u32);
            self.patches.push(Patch { colour, ..Patch::default() });
            self.places.len() as u32 - 1
        })
    }

    fn of_slot(&self, slot: u32) -> &Patch {
        &self.patches[self.places[slot as usize] as usize]
    }

    pub(crate) fn patch(&self, colour: Rgb) -> Option<&Patch> {
        self.slots.get(&colour).map(|&slot| self.of_slot(slot))
    }

    pub(crate) fn at(&self, pixel: Pixel) -> Option<&Patch> {
        self.index_at(pixel).map(|index| &self.patches[index])
    }

    /// The index of the patch that has a pixel.
    pub(crate) fn index_at(&self, Pixel { x, y }: Pixel) -> Option<usize> {
        let row = self.rows.get(y as usize).filter(|_| x < self.header.width)?;
        let first = self.strips[(y * self.header.width.div_ceil(STRIP) + x / STRIP) as usize];
        let run = row[first as usize..].iter().find(|run| run.end > x)?;
        Some(self.places[run.slot as usize] as usize)
    }

    /// The columns of each run of a row, with the index of its patch.
    pub(crate) fn row(&self, y: u32) -> impl Iterator<Item = (Range<u32>, usize)> {
        self.rows[y as usize].iter().scan(0, |x, run| {
            Some((std::mem::replace(x, run.end)..run.end, self.places[run.slot as usize] as usize))
        })
    }

    /// The row and columns of each run of a patch.
    pub(crate) fn runs<'a>(&'a self, patch: &'a Patch) -> impl Iterator<Item = (u32, Range<u32>)> {
        (patch.bounds.y..patch.bounds.bottom()).flat_map(move |y| {
            let own = self.row(y).filter(|&(_, index)| self.patches[index].colour == patch.colour);
            own.map(move |(columns, _)| (y, columns))
        })
    }
}

/// Each run has its colour in place of its slot.
fn runs_of(row: &[u8]) -> Arc<[Run]> {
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
        runs.push(Run { end: at as u32 / 3, slot: u32::from_be_bytes([0, red, green, blue]) });
    }
    runs.into()
}

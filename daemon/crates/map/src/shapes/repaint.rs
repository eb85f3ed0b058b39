//! Gives pixels other colours without the bitmap, and says which of its bytes that changes.

use std::collections::BTreeMap;
use std::sync::Arc;

use hoi4d_index::Patches;

use super::{Run, Shapes};
use crate::bitmap::{Pixel, Rgb};

impl Shapes {
    /// Equal to the shapes of the repainted bitmap. Pixels outside the map are passed over.
    pub(crate) fn repainted(
        &self,
        pixels: impl Iterator<Item = (Pixel, Rgb)>,
    ) -> Result<Shapes, String> {
        let (mut next, mut by_row) = (self.clone(), BTreeMap::<_, Vec<_>>::new());
        for (Pixel { x, y }, colour) in pixels.filter(|&(pixel, _)| self.at(pixel).is_some()) {
            by_row.entry(y).or_default().push((x, next.slot_for(colour)));
        }
        let mut is_changed = vec![false; next.patches.len()];
        for (&y, painted) in &by_row {
            let mut slots = self.spelled_out(y, |slot| slot);
            for &(x, slot) in painted {
                for touched in [std::mem::replace(&mut slots[x as usize], slot), slot] {
                    is_changed[next.places[touched as usize] as usize] = true;
                }
            }
            let runs = slots.chunk_by(u32::eq).scan(0, |end, same| {
                *end += same.len() as u32;
                Some(Run { end: *end, slot: same[0] })
            });
            next.rows[y as usize] = runs.collect();
        }
        next.check_detail()?;
        let touched = self.patches.iter().zip(&is_changed).filter(|&(_, &is_changed)| is_changed);
        let lines = touched.map(|(patch, _)| patch.bounds).reduce(|a, b| a.union(b));
        next.survey(lines.map_or(0..0, |it| it.y..it.bottom()), &is_changed);
        Ok(next)
    }

    /// What turns the bitmap of `original` into this one's.
    pub(crate) fn patches_over(&self, original: &Shapes) -> Patches {
        let is_shared = |&y: &u32| Arc::ptr_eq(&self.rows[y as usize], &original.rows[y as usize]);
        let in_row = |y: u32| {
            let [old, new] =
                [original, self].map(|it| it.spelled_out(y, |slot| it.of_slot(slot).colour));
            let mut differing = (0..new.len()).filter(|&x| old[x] != new[x]);
            let first = differing.next()?;
            let colours = &new[first..=differing.next_back().unwrap_or(first)];
            let bytes = colours.iter().flat_map(|colour| colour.to_le_bytes().into_iter().take(3));
            Some((self.header.offset(Pixel { x: first as u32, y }), bytes.collect()))
        };
        Patches((0..self.header.height).filter(|y| !is_shared(y)).filter_map(in_row).collect())
    }

    /// A value for each pixel of a row, from its slot.
    fn spelled_out(&self, y: u32, value: impl Fn(u32) -> u32) -> Vec<u32> {
        let mut values = Vec::with_capacity(self.header.width as usize);
        self.rows[y as usize].iter().for_each(|it| values.resize(it.end as usize, value(it.slot)));
        values
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Wider than a strip, with padded rows, and with few colours, so that they come and go.
    #[test]
    fn repainting_equals_decoding_the_patched_bitmap() {
        for seed in 0..60 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (width, height) = (random.u32(1..300), random.u32(1..12));
            let mut file = vec![0; 54 + (width as usize * 3).next_multiple_of(4) * height as usize];
            let header = [(0, 0x4d42), (10, 54), (14, 40), (18, width), (22, height), (28, 24)];
            for (at, word) in header {
                file[at..][..4].copy_from_slice(&word.to_le_bytes());
            }
            let original = Shapes::decode(&file).unwrap();
            let mut shapes = original.clone();
            for _ in 0..25 {
                let [x, y] = [width, height].map(|side| random.u32(..side));
                let (columns, rows) = (x..x + random.u32(1..=width), y..y + random.u32(1..5));
                let (colour, only) =
                    (random.u32(..9) * 0x01_0203, shapes.at(Pixel { x, y }).unwrap());
                let pixels: Vec<_> = match random.bool() {
                    true => rows.map(|y| (y, columns.clone())).collect(),
                    false => shapes.runs(only).collect(),
                };
                let pixels = pixels.into_iter().flat_map(|(y, it)| it.map(move |x| Pixel { x, y }));
                let pixels: Vec<_> = pixels.collect();
                shapes = shapes.repainted(pixels.iter().map(|&pixel| (pixel, colour))).unwrap();
                assert!(
                    pixels.iter().all(|&it| shapes.at(it).is_none_or(|it| it.colour == colour))
                );

                let mut patched = file.clone();
                for (start, bytes) in shapes.patches_over(&original).0.iter() {
                    patched[*start..][..bytes.len()].copy_from_slice(bytes);
                }
                let fresh = Shapes::decode(&patched).unwrap();
                assert_eq!(
                    (&shapes.patches, &shapes.crossings),
                    (&fresh.patches, &fresh.crossings)
                );
                assert_eq!(shapes.strips, fresh.strips);
                assert!((0..height).all(|y| shapes.row(y).eq(fresh.row(y))));
                assert!(
                    (0..9).all(|it| shapes.patch(it * 0x01_0203) == fresh.patch(it * 0x01_0203))
                );
            }
        }
    }
}

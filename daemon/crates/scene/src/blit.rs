//! Draws part of an image into an upright rectangle.
//!
//! Each pixel is the mean of the source that it covers, so that a picture shrunk tenfold stays
//! clean, and no sample leaves the cutout, so that frames and glyphs do not bleed into each other.

use std::ops::Range;

use hoi4d_raster::{Colour, Cutout, Rect};
use tiny_skia::Pixmap;

use crate::Fit;

/// The most samples along one axis for one pixel.
const MAX_TAPS: usize = 16;

/// `rect` is in the target's pixels, and its edges snap to them. `zoom` is the size of a tile's pixel.
pub(crate) fn blit(
    target: &mut Pixmap,
    cutout: &Cutout,
    rect: Rect,
    fit: Fit,
    zoom: f32,
    tint: Colour,
) {
    let Some(source) = cutout.source.intersection(cutout.image.bounds()) else { return };
    let (width, height) = (target.width(), target.height());
    let columns = Axis::new(source.x..source.right(), rect.x..rect.right(), width, fit, zoom);
    let rows = Axis::new(source.y..source.bottom(), rect.y..rect.bottom(), height, fit, zoom);
    let is_plain = tint == Colour::WHITE;
    let [red, green, blue, alpha] = tint.0.map(|part| f32::from(part) / 255.0);
    let tint = [red, green, blue, 1.0].map(|part| part * alpha / 255.0);
    let (pixels, stride) = (cutout.image.pixels(), cutout.image.width() as usize);
    let target = target.data_mut().as_chunks_mut::<4>().0;
    let shown = columns.source();
    let mut blend = vec![[0f32; 4]; shown.len()];
    for (y, row_taps) in rows.pixels() {
        let line = &mut target[y * width as usize..][columns.first..];
        let row = |at: usize| &pixels[at * stride..][shown.clone()];
        // Most of a window is drawn at its own size, and is opaque or clear.
        if let ([(at, _)], true) = (row_taps, columns.taps.len() == columns.spans.len()) {
            for (below, &(column, _)) in line.iter_mut().zip(&columns.taps) {
                match pixels[at * stride + column] {
                    [.., 0] => {}
                    pixel @ [.., 255] if is_plain => *below = pixel,
                    pixel => over(below, tinted(premultiplied(pixel), tint)),
                }
            }
            continue;
        }
        // First down and then across, so that a source pixel is weighed once for each row.
        blend.fill([0.0; 4]);
        for &(at, weight) in row_taps {
            let visible = blend.iter_mut().zip(row(at)).filter(|(_, pixel)| pixel[3] > 0);
            visible.for_each(|(sum, &pixel)| *sum = plus(*sum, premultiplied(pixel), weight));
        }
        for (below, (_, taps)) in line.iter_mut().zip(columns.pixels()) {
            let add = |sum, &(column, weight): &(usize, f32)| {
                plus(sum, blend[column - shown.start], weight)
            };
            match tinted(taps.iter().fold([0.0; 4], add), tint) {
                [.., 0] => {}
                pixel @ [.., 255] => *below = pixel,
                pixel => over(below, pixel),
            }
        }
    }
}

/// Each part is 255 times too large.
#[inline]
fn premultiplied([red, green, blue, alpha]: [u8; 4]) -> [f32; 4] {
    [red, green, blue, 255].map(|part| f32::from(part) * f32::from(alpha))
}

#[inline]
fn plus(sum: [f32; 4], more: [f32; 4], weight: f32) -> [f32; 4] {
    std::array::from_fn(|part| sum[part] + more[part] * weight)
}

#[inline]
fn tinted(pixel: [f32; 4], tint: [f32; 4]) -> [u8; 4] {
    // Beside this a float has no fraction, so the sum is rounded into its last byte. Unlike a cast,
    // that is done for all four parts at once.
    const WHOLE: f32 = (1 << 23) as f32;
    std::array::from_fn(|part| (pixel[part] * tint[part] + WHOLE).to_bits() as u8)
}

/// Lays one premultiplied pixel over another.
#[inline]
pub(crate) fn over(below: &mut [u8; 4], above: [u8; 4]) {
    let rest = u16::from(255 - above[3]);
    let kept = below.map(|part| ((u16::from(part) * rest + 127) / 255) as u8);
    *below = std::array::from_fn(|part| above[part].saturating_add(kept[part]));
}

/// For each target pixel along one axis, the source pixels that it shows and their shares.
struct Axis {
    first: usize,
    spans: Vec<Range<usize>>,
    taps: Vec<(usize, f32)>,
}

impl Axis {
    fn new(source: Range<f32>, target: Range<f32>, limit: u32, fit: Fit, zoom: f32) -> Axis {
        let origin = source.start as i64;
        let length = (source.end.ceil() as i64 - origin).max(1);
        let [start, end] = [target.start, target.end].map(|edge| f64::from(edge + 0.5).floor());
        let step =
            if fit == Fit::Tiled { 1.0 / f64::from(zoom) } else { length as f64 / (end - start) };
        // A box one source pixel wide interpolates linearly.
        let reach = if fit == Fit::Sharp { step } else { step.max(1.0) } / 2.0;
        let [first, last] = [start, end].map(|edge| (edge as usize).min(limit as usize));
        let mut axis = Axis { first, spans: Vec::new(), taps: Vec::new() };
        for pixel in first..last {
            let centre = (pixel as f64 - start + 0.5) * step;
            let (low, high, before) = (centre - reach, centre + reach, axis.taps.len());
            let stride = ((high - low) as usize / MAX_TAPS).saturating_add(1);
            for at in (low.floor() as i64..high.ceil() as i64).step_by(stride) {
                let share = (high.min(at as f64 + 1.0) - low.max(at as f64)) as f32;
                let at =
                    if fit == Fit::Tiled { at.rem_euclid(length) } else { at.clamp(0, length - 1) };
                axis.taps.push(((origin + at) as usize, share));
            }
            let total: f32 = axis.taps[before..].iter().map(|tap| tap.1).sum();
            axis.taps[before..].iter_mut().for_each(|tap| tap.1 /= total);
            axis.spans.push(before..axis.taps.len());
        }
        axis
    }

    /// The source pixels that are shown.
    fn source(&self) -> Range<usize> {
        let taps = || self.taps.iter().map(|tap| tap.0);
        taps().min().unwrap_or(0)..taps().max().map_or(0, |last| last + 1)
    }

    fn pixels(&self) -> impl Iterator<Item = (usize, &[(usize, f32)])> {
        (self.first..).zip(self.spans.iter().map(|span| &self.taps[span.clone()]))
    }
}

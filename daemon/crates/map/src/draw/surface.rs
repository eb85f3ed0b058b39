//! Paints the provinces of a view with their borders, straight from the bitmap's runs.

use hoi4d_scene::{Colour, Image, Rect, theme};
use rayon::prelude::*;

use super::layers::{Fill, Layer, mixed};
use super::{Drawing, Overlay, View};
use crate::ground::Ground;
use crate::shapes::Rgb;

const STRIPE: usize = 5;
const BAND_ROWS: usize = 32;
pub(super) const COAST: Rgb = 0x9fe8ff;

/// The patch under each pixel of one row of the view.
fn sample(ground: &Ground, view: View, row: usize, patches: &mut [u32]) {
    let window = view.window;
    let y = (window.y + ((row as f32 + 0.5) / view.zoom) as u32).min(window.bottom() - 1);
    let mut done = 0;
    for (columns, patch) in ground.shapes.row(y).skip_while(|(columns, _)| columns.end <= window.x)
    {
        let is_last = columns.end >= window.right();
        let end = (((columns.end - window.x) as f32 * view.zoom + 0.5) as usize).min(patches.len());
        let end = if is_last { patches.len() } else { end };
        patches[done..end].fill(patch as u32);
        done = end;
        if is_last {
            break;
        }
    }
}

/// The picture, and how many of its pixels each patch has.
pub(super) fn paint(drawing: &Drawing<'_>, view: View) -> (Image, Vec<u32>) {
    let (fills, width) = (&drawing.colouring.fills, view.width as usize);
    let is_lit = |fill: &Fill| drawing.highlighted.binary_search(&fill.province).is_ok();
    let lit: Vec<_> = fills.iter().map(is_lit).collect();
    let shows_provinces = view.zoom >= if drawing.layer == Layer::Province { 0.9 } else { 1.9 };
    let shows_coast = drawing.overlays.contains(&Overlay::Coastlines);
    let highlight = u32::from_be_bytes(theme::HIGHLIGHT.0) >> 8;
    // The strength of the border between two patches, its colour, and how much of that shows. Only
    // a strong one is drawn on both sides.
    let border = |own: u32, other: u32, is_ahead: bool| {
        let (a, b) = (&fills[own as usize], &fills[other as usize]);
        let is_wide = is_ahead || view.zoom >= 1.9;
        if lit[own as usize] != lit[other as usize] {
            (5, highlight, 1.0)
        } else if a.is_water != b.is_water && shows_coast && is_wide {
            (4, COAST, 1.0)
        } else if a.major != b.major && is_wide {
            (3, 0, 0.75)
        } else if (a.minor != b.minor || a.is_water != b.is_water) && is_ahead {
            (2, 0, if view.zoom < 0.9 { 0.25 } else { 0.55 })
        } else if shows_provinces && is_ahead {
            (1, if a.is_water { 0xffffff } else { 0 }, if a.is_water { 0.12 } else { 0.2 })
        } else {
            (0, 0, 0.0)
        }
    };
    let mut pixels = vec![[0; 4]; width * view.height as usize];
    let band = |mut visible: Vec<u32>, (number, band): (usize, &mut [[u8; 4]])| {
        let top = number * BAND_ROWS;
        let mut rows = [(); 3].map(|()| vec![0; width]);
        sample(drawing.ground, view, top.saturating_sub(1), &mut rows[1]);
        sample(drawing.ground, view, top, &mut rows[2]);
        for (y, line) in (top..).zip(band.chunks_mut(width)) {
            rows.rotate_left(1);
            sample(drawing.ground, view, y + 1, &mut rows[2]);
            let [above, row, below] = &rows;
            for (x, pixel) in line.iter_mut().enumerate() {
                let own = row[x];
                let mut colour = match &fills[own as usize].colours[..] {
                    &[only] => only,
                    stripes => stripes[(x + y) / STRIPE % stripes.len()],
                };
                let around =
                    [row[(x + 1).min(width - 1)], below[x], row[x.saturating_sub(1)], above[x]];
                if around != [own; 4] {
                    let others = around.into_iter().enumerate().filter(|&(_, other)| other != own);
                    let strongest = others
                        .map(|(side, other)| border(own, other, side < 2))
                        .max_by_key(|it| it.0);
                    // Black ink would not show on a country that is nearly black.
                    let is_dark = colour & 0xc0c0c0 == 0;
                    let shown = |ink| if ink == 0 && is_dark { 0xa0a0a0 } else { ink };
                    colour = strongest
                        .map_or(colour, |(_, ink, share)| mixed(colour, shown(ink), share));
                }
                visible[own as usize] += 1;
                *pixel = Colour::hex(colour).0;
            }
        }
        visible
    };
    let none = || vec![0; fills.len()];
    let sum = |a: Vec<u32>, b: Vec<u32>| a.iter().zip(b).map(|(a, b)| a + b).collect();
    let visible = pixels
        .par_chunks_mut(width * BAND_ROWS)
        .enumerate()
        .with_min_len(4)
        .fold(none, band)
        .reduce(none, sum);
    (Image::new(view.width, view.height, pixels), visible)
}

/// An image over a whole scene, in which each patch has its number for a colour.
pub(super) fn numbered(ground: &Ground, view: View, scene: Rect, numbers: &[u32]) -> Image {
    let (width, height) = (scene.width as usize, scene.height as usize);
    let mut pixels = vec![Colour::BLACK.0; width * height];
    let lines = pixels.par_chunks_mut(width).take(view.height as usize).enumerate();
    lines.for_each_init(
        || vec![0; view.width as usize],
        |row, (y, line)| {
            sample(ground, view, y, row);
            line.iter_mut()
                .zip(row)
                .for_each(|(pixel, patch)| *pixel = Colour::hex(numbers[*patch as usize]).0);
        },
    );
    Image::new(width as u32, height as u32, pixels)
}

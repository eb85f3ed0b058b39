//! Paints the provinces of a view with their borders, straight from the bitmap's runs.

use hoi4d_scene::{Colour, Image, Rect, theme};
use rayon::prelude::*;

use super::layers::{Fill, Layer, mixed};
use super::{Drawing, Overlay, View};
use crate::bitmap::{Bounds, Rgb};
use crate::ground::Ground;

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
pub(super) fn paint(drawing: &Drawing<'_>, view: View) -> (Vec<[u8; 4]>, Vec<u32>) {
    let (brush, width) = (Brush::new(drawing, view), view.width as usize);
    let mut pixels = vec![[0; 4]; width * view.height as usize];
    let band = |mut visible: Vec<u32>, (number, band): (usize, &mut [[u8; 4]])| {
        let top = number * BAND_ROWS;
        let mut rows = [(); 3].map(|()| vec![0; width]);
        sample(drawing.ground, view, top.saturating_sub(1), &mut rows[1]);
        sample(drawing.ground, view, top, &mut rows[2]);
        for (y, line) in (top..).zip(band.chunks_mut(width)) {
            rows.rotate_left(1);
            sample(drawing.ground, view, y + 1, &mut rows[2]);
            brush.line(y, &rows, line, &mut visible);
        }
        visible
    };
    let none = || vec![0; brush.fills.len()];
    let sum = |a: Vec<u32>, b: Vec<u32>| a.iter().zip(b).map(|(a, b)| a + b).collect();
    let bands = pixels.par_chunks_mut(width * BAND_ROWS).enumerate().with_min_len(4);
    let visible = bands.fold(none, band).reduce(none, sum);
    (pixels, visible)
}

struct Brush<'a> {
    fills: &'a [Fill],
    /// Whether each patch is highlighted.
    lit: Vec<bool>,
    zoom: f32,
    shows_provinces: bool,
    shows_coast: bool,
}

/// Where borders meet, the strongest is drawn.
#[derive(Clone, Copy)]
struct Border {
    strength: u8,
    ink: Rgb,
    opacity: f32,
}

impl<'a> Brush<'a> {
    fn new(drawing: &'a Drawing<'_>, View { zoom, .. }: View) -> Brush<'a> {
        let fills = &drawing.colouring.fills;
        let is_lit = |fill: &Fill| drawing.highlighted.binary_search(&fill.province).is_ok();
        Brush {
            fills,
            lit: fills.iter().map(is_lit).collect(),
            zoom,
            shows_provinces: zoom >= if drawing.layer == Layer::Province { 0.9 } else { 1.9 },
            shows_coast: drawing.overlays.contains(&Overlay::Coastlines),
        }
    }

    /// Paints the middle one of three rows of patches, a run at a time.
    fn line(
        &self,
        y: usize,
        [above, row, below]: &[Vec<u32>; 3],
        line: &mut [[u8; 4]],
        visible: &mut [u32],
    ) {
        let mut start = 0;
        for run in row.chunk_by(|a, b| a == b) {
            let (own, end) = (run[0], start + run.len());
            let colours = &self.fills[own as usize].colours;
            let colour_at = |x: usize| match colours[..] {
                [only] => only,
                _ => colours[(x + y) / STRIPE % colours.len()],
            };
            let pixels = &mut line[start..end];
            match colours[..] {
                [only] => pixels.fill(Colour::hex(only).0),
                _ => (start..).zip(pixels).for_each(|(x, it)| *it = Colour::hex(colour_at(x)).0),
            }
            let mut outline = |x: usize| {
                let around =
                    [row[(x + 1).min(row.len() - 1)], below[x], row[x.saturating_sub(1)], above[x]];
                line[x] = Colour::hex(self.bordered(colour_at(x), own, around)).0;
            };
            outline(start);
            outline(end - 1);
            if above[start..end] != *run || below[start..end] != *run {
                (start + 1..end - 1)
                    .filter(|&x| above[x] != own || below[x] != own)
                    .for_each(outline);
            }
            visible[own as usize] += run.len() as u32;
            start = end;
        }
    }

    /// `around` are the patches to the right, below, to the left and above.
    fn bordered(&self, colour: Rgb, own: u32, around: [u32; 4]) -> Rgb {
        let others = around.into_iter().enumerate().filter(|&(_, other)| other != own);
        let borders =
            others.filter_map(|(side, other)| self.border(own as usize, other as usize, side < 2));
        let Some(Border { ink, opacity, .. }) = borders.max_by_key(|it| it.strength) else {
            return colour;
        };
        // Black ink would not show on a country that is nearly black.
        let is_dark = colour & 0xc0c0c0 == 0;
        mixed(colour, if ink == 0 && is_dark { 0xa0a0a0 } else { ink }, opacity)
    }

    /// A thin border is drawn only by the pixel that has the other patch ahead of it.
    fn border(&self, own: usize, other: usize, is_ahead: bool) -> Option<Border> {
        let (a, b) = (&self.fills[own], &self.fills[other]);
        let (is_wide, is_coast) = (is_ahead || self.zoom >= 1.9, a.is_water != b.is_water);
        let (strength, ink, opacity) = if self.lit[own] != self.lit[other] {
            (5, u32::from_be_bytes(theme::HIGHLIGHT.0) >> 8, 1.0)
        } else if is_coast && self.shows_coast && is_wide {
            (4, COAST, 1.0)
        } else if a.major != b.major && is_wide {
            (3, 0, 0.75)
        } else if (a.minor != b.minor || is_coast) && is_ahead {
            (2, 0, if self.zoom < 0.9 { 0.25 } else { 0.55 })
        } else if self.shows_provinces && is_ahead {
            if a.is_water { (1, 0xffffff, 0.12) } else { (1, 0, 0.2) }
        } else {
            return None;
        };
        Some(Border { strength, ink, opacity })
    }
}

/// An image over a whole scene, in which each patch has its number for a colour.
pub(super) fn numbered(ground: &Ground, window: Bounds, scene: Rect, numbers: &[u32]) -> Image {
    let (width, height) = (scene.width.round() as usize, scene.height.round() as usize);
    let mut pixels = vec![Colour::BLACK.0; width * height];
    let lines = pixels.par_chunks_mut(width).take(window.height as usize).enumerate();
    lines.for_each(|(row, line)| {
        for (columns, patch) in ground.shapes.row(window.y + row as u32) {
            let [start, end] = [columns.start, columns.end]
                .map(|x| (x.clamp(window.x, window.right()) - window.x) as usize);
            line[start..end].fill(Colour::hex(numbers[patch]).0);
        }
    });
    Image::new(width as u32, height as u32, pixels)
}

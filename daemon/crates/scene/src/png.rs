//! A scene as a PNG file. It is painted in bands, so memory does not grow with the picture.

use std::io::{self, Write};

use hoi4d_raster::{Point, Rect};
use png::{ColorType, Compression, Encoder};
use rayon::prelude::*;
use tiny_skia::{Color, Pixmap};

use crate::Scene;
use crate::paint::{Painter, View};

const BAND_PIXELS: u32 = 1 << 19;
const BANDS_AT_ONCE: usize = 8;

/// Part of a scene at some size.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    window: Rect,
    pub(crate) scale: f32,
    pub(crate) width: u32,
    pub(crate) height: u32,
}

impl Frame {
    /// At `scale`, or smaller if a side would pass `side` or the whole would pass `pixels`.
    pub(crate) fn new(window: Rect, scale: f32, side: f32, pixels: f32) -> Frame {
        let (width, height) = (window.width.max(1.0), window.height.max(1.0));
        let scale = scale.min(side / width.max(height)).min((pixels / width / height).sqrt());
        let [width, height] = [width, height].map(|it| ((it * scale).round() as u32).max(1));
        Frame { window, scale, width, height }
    }
}

pub(crate) fn png(scene: &Scene, frame: Frame) -> io::Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut writer =
        encoder(&mut file, frame.width, frame.height, ColorType::Rgb).write_header()?;
    let mut stream = writer.stream_writer_with_size(1 << 16)?;
    let rows = (BAND_PIXELS / frame.width).max(32);
    let tops: Vec<u32> = (0..frame.height).step_by(rows as usize).collect();
    for tops in tops.chunks(BANDS_AT_ONCE) {
        let paint = |&top: &u32| band(scene, frame, top, rows.min(frame.height - top));
        for band in tops.par_iter().map(paint).collect::<Vec<_>>() {
            stream.write_all(band.as_flattened())?;
        }
    }
    stream.finish()?;
    writer.finish()?;
    Ok(file)
}

/// Pixels that are not premultiplied, as a PNG file.
pub(crate) fn png_of(width: u32, height: u32, pixels: &[u8]) -> io::Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut writer = encoder(&mut file, width, height, ColorType::Rgba).write_header()?;
    writer.write_image_data(pixels)?;
    writer.finish()?;
    Ok(file)
}

fn encoder(
    file: &mut Vec<u8>,
    width: u32,
    height: u32,
    colour: ColorType,
) -> Encoder<'static, &mut Vec<u8>> {
    let mut encoder = Encoder::new(file, width, height);
    encoder.set_color(colour);
    encoder.set_compression(Compression::Fast);
    encoder
}

fn band(scene: &Scene, frame: Frame, top: u32, rows: u32) -> Vec<[u8; 3]> {
    let Some(mut pixels) = Pixmap::new(frame.width, rows) else { return Vec::new() };
    let [red, green, blue, _] = scene.background.0;
    pixels.fill(Color::from_rgba8(red, green, blue, 255));
    let corner = frame.window.scaled(frame.scale).corner();
    let offset = Point::new(-corner.x.round(), -corner.y.round() - top as f32);
    Painter::default().paint(&mut pixels, &scene.items, View { scale: frame.scale, offset });
    pixels.data().as_chunks().0.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect()
}

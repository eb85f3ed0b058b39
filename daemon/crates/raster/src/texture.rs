//! Pixels, and the decoding of texture files. A file's content decides its format, as in the
//! game, where many a `.dds` is a PNG.

use std::io::Cursor;
use std::sync::Arc;

use image::{ImageFormat, ImageReader, Limits};

use crate::Rect;

/// Above the largest map that the game loads, which has about 13 million.
const MAX_PIXELS: u64 = 1 << 25;

/// Rows from the top, of red, green, blue and opacity, not premultiplied.
#[derive(Debug, PartialEq, Eq)]
pub struct Image {
    width: u32,
    height: u32,
    pixels: Vec<[u8; 4]>,
}

impl Image {
    /// Panics unless there are `width` times `height` pixels.
    pub fn new(width: u32, height: u32, pixels: Vec<[u8; 4]>) -> Image {
        assert_eq!(pixels.len(), width as usize * height as usize);
        Image { width, height, pixels }
    }

    /// Reads a DDS, PNG, BMP or TGA file, or says what is wrong with it.
    pub fn decode(file: &[u8]) -> Result<Image, String> {
        let decoded = if file.starts_with(b"DDS ") { decode_dds(file) } else { decode_other(file) };
        decoded.map_err(|error| error.to_string())
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn height(&self) -> u32 {
        self.height
    }

    pub fn pixels(&self) -> &[[u8; 4]] {
        &self.pixels
    }

    pub fn bounds(&self) -> Rect {
        Rect::new(0.0, 0.0, self.width as f32, self.height as f32)
    }
}

/// A rectangle of an image: a frame, a glyph or one of nine slices.
#[derive(Clone, Debug)]
pub struct Cutout {
    pub image: Arc<Image>,
    pub source: Rect,
}

impl From<Arc<Image>> for Cutout {
    fn from(image: Arc<Image>) -> Cutout {
        Cutout { source: image.bounds(), image }
    }
}

type Failure = Box<dyn std::error::Error>;

fn pixel_count(width: u32, height: u32) -> Result<usize, Failure> {
    match u64::from(width) * u64::from(height) {
        count @ 1..=MAX_PIXELS => Ok(count as usize),
        _ => Err(format!("it is {width} by {height}; the limit is {MAX_PIXELS} pixels").into()),
    }
}

fn decode_dds(file: &[u8]) -> Result<Image, Failure> {
    let options = dds::header::ParseOptions::new_permissive(Some(file.len() as u64));
    let mut decoder = dds::Decoder::new_with_options(Cursor::new(file), &options)?;
    let size = decoder.main_size();
    let mut pixels = vec![[0; 4]; pixel_count(size.width, size.height)?];
    let view = dds::ImageViewMut::new(pixels.as_flattened_mut(), size, dds::ColorFormat::RGBA_U8);
    decoder.read_surface(view.ok_or("its size is not valid")?)?;
    Ok(Image::new(size.width, size.height, pixels))
}

fn decode_other(file: &[u8]) -> Result<Image, Failure> {
    // TGA has no signature.
    let format = image::guess_format(file)
        .ok()
        .filter(|format| matches!(format, ImageFormat::Png | ImageFormat::Bmp));
    let reader = || ImageReader::with_format(Cursor::new(file), format.unwrap_or(ImageFormat::Tga));
    let (width, height) = reader().into_dimensions()?;
    pixel_count(width, height)?;
    let (mut reader, mut limits) = (reader(), Limits::default());
    limits.max_alloc = Some(MAX_PIXELS * 8);
    reader.limits(limits);
    let pixels = reader.decode()?.into_rgba8();
    Ok(Image::new(width, height, pixels.as_chunks().0.to_vec()))
}

//! The header of a map bitmap, and where each pixel is stored.
//!
//! The game reads only one form of BMP, and a rewrite changes pixels in place, so that the header
//! and palette survive. A general decoder would hide both.

use hoi4d_index::{SourceError, SourceFile};
use hoi4d_syntax::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The file header and the 40-byte information header.
const HEADER_BYTES: usize = 54;
/// Over twice the largest map that the game loads.
const MAX_PIXELS: u64 = 1 << 25;

/// `0xRRGGBB`.
pub(crate) type Rgb = u32;

// A colour as callers write it.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum Colour {
    Named { r: u8, g: u8, b: u8 },
    Listed([u8; 3]),
}

impl Colour {
    pub(crate) fn of(rgb: Rgb) -> Colour {
        let [_, r, g, b] = rgb.to_be_bytes();
        Colour::Named { r, g, b }
    }

    pub(crate) fn rgb(self) -> Rgb {
        let (Colour::Named { r, g, b } | Colour::Listed([r, g, b])) = self;
        u32::from_be_bytes([0, r, g, b])
    }
}

/// From the top left.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
pub(crate) struct Pixel {
    pub(crate) x: u32,
    pub(crate) y: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Bounds {
    pub(crate) x: u32,
    pub(crate) y: u32,
    pub(crate) width: u32,
    pub(crate) height: u32,
}

impl Bounds {
    pub(crate) fn right(self) -> u32 {
        self.x.saturating_add(self.width)
    }

    pub(crate) fn bottom(self) -> u32 {
        self.y.saturating_add(self.height)
    }

    pub(crate) fn union(self, other: Bounds) -> Bounds {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        let (right, bottom) = (self.right().max(other.right()), self.bottom().max(other.bottom()));
        Bounds { x, y, width: right - x, height: bottom - y }
    }

    pub(crate) fn meets(self, other: Bounds) -> bool {
        self.x < other.right()
            && other.x < self.right()
            && self.y < other.bottom()
            && other.y < self.bottom()
    }

    /// With a margin, and cut to a map of this size. It is empty if it lies outside.
    pub(crate) fn padded(self, margin: u32, map: Header) -> Bounds {
        let (x, y) = (self.x.saturating_sub(margin), self.y.saturating_sub(margin));
        let width = self.right().saturating_add(margin).min(map.width).saturating_sub(x);
        let height = self.bottom().saturating_add(margin).min(map.height).saturating_sub(y);
        Bounds { x, y, width, height }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    pub(crate) width: u32,
    pub(crate) height: u32,
    /// The size of the information header. The game needs 40.
    pub(crate) information_bytes: u32,
    depth: u32,
    pixels_at: usize,
    pub(crate) is_top_down: bool,
}

impl Header {
    /// The header of a file whose pixels must have `depth` bits, without reading them.
    pub(crate) fn of(
        file: SourceFile<'_>,
        depth: u32,
    ) -> Result<Result<Header, String>, SourceError> {
        let start = file.read_span(Span::new(0, HEADER_BYTES))?;
        Ok(Header::read(&start, file.file().stamp.size, depth))
    }

    /// An error completes a sentence that starts with the file's name.
    pub(crate) fn read(start: &[u8], size: u64, depth: u32) -> Result<Header, String> {
        if start.len() >= 2 && !start.starts_with(b"BM") {
            return Err("is not a BMP file, whatever its name says".into());
        }
        let Some(start) = start.first_chunk::<HEADER_BYTES>() else {
            return Err(format!("is truncated: its {size} bytes do not hold a header"));
        };
        let word = |at: usize| u32::from_le_bytes(std::array::from_fn(|byte| start[at + byte]));
        let header = Header {
            width: word(18),
            height: word(22).cast_signed().unsigned_abs(),
            information_bytes: word(14),
            depth: word(28) & 0xffff,
            pixels_at: word(10) as usize,
            is_top_down: word(22).cast_signed() < 0,
        };
        let Header { width, height, .. } = header;
        if header.depth != depth {
            return Err(format!("is {}-bit, and the game needs {depth}-bit", header.depth));
        } else if word(30) != 0 {
            return Err("is compressed, and the game needs it uncompressed".into());
        } else if !(1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
            return Err(format!("is {width} by {height}; the limit is {MAX_PIXELS} pixels"));
        } else if header.pixels_at < HEADER_BYTES {
            return Err("is damaged: its pixels start inside its header".into());
        }
        let needed = header.pixels_at as u64 + header.stride() as u64 * u64::from(height);
        if size < needed {
            return Err(format!(
                "is truncated: {width} by {height} needs {needed} bytes, and it has {size}"
            ));
        }
        Ok(header)
    }

    /// Rows are padded to four bytes.
    fn stride(self) -> usize {
        (self.width as usize * self.depth as usize / 8).next_multiple_of(4)
    }

    pub(crate) fn offset(self, Pixel { x, y }: Pixel) -> usize {
        let row = if self.is_top_down { y } else { self.height - 1 - y };
        self.pixels_at + row as usize * self.stride() + x as usize * self.depth as usize / 8
    }

    /// Such as `512 by 256`.
    pub(crate) fn size(self) -> String {
        format!("{} by {}", self.width, self.height)
    }

    pub(crate) fn bounds(self) -> Bounds {
        Bounds { x: 0, y: 0, width: self.width, height: self.height }
    }

    /// The pixel under a position of the game's, whose z counts up from the bottom edge.
    pub(crate) fn pixel_under(self, x: f32, z: f32) -> Option<Pixel> {
        let is_inside =
            (0.0..self.width as f32).contains(&x) && (0.0..self.height as f32).contains(&z);
        is_inside.then(|| Pixel { x: x as u32, y: self.height - 1 - z as u32 })
    }

    /// The game's x and z for the middle of a pixel.
    pub(crate) fn position_of(self, Pixel { x, y }: Pixel) -> (f32, f32) {
        (x as f32 + 0.5, (self.height - 1 - y) as f32 + 0.5)
    }
}

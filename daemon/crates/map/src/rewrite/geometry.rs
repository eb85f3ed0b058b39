//! The ways to name a set of pixels.

use base64::Engine;
use hoi4d_index::Digest;
use schemars::JsonSchema;
use serde::Deserialize;

use super::editor::{Done, ensure, invalid};
use crate::bitmap::{Header, Pixel};
use crate::map::sorted;

const MAX_PIXELS: usize = 1_000_000;

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub(super) enum Geometry {
    Pixels {
        pixels: Vec<Pixel>,
    },
    Rectangle {
        origin: Pixel,
        width: u32,
        height: u32,
    },
    /// The pixels whose middles are inside. Points are corners of pixels.
    Polygon {
        #[schemars(length(min = 3, max = 4096))]
        points: Vec<Pixel>,
        #[expect(dead_code, reason = "it has one value, which the schema checks")]
        fill_rule: Option<FillRule>,
    },
    /// `data` is Base64 of one byte for each pixel, by rows, and all but 0 select.
    Mask {
        origin: Pixel,
        width: u32,
        height: u32,
        data: String,
        sha256: Option<String>,
        selected_pixel_count: Option<usize>,
    },
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum FillRule {
    EvenOdd,
}

impl Geometry {
    pub(super) fn pixels(self, map: Header) -> Done<Vec<Pixel>> {
        let inside = |right: u32, bottom: u32| {
            ensure(right <= map.width && bottom <= map.height, || {
                format!("the geometry leaves the map, which is {}", map.size())
            })
        };
        let rectangle = |Pixel { x, y }, width: u32, height: u32| {
            let fits = inside(x.saturating_add(width), y.saturating_add(height));
            fits.map(|()| {
                (y..y + height).flat_map(move |y| (x..x + width).map(move |x| Pixel { x, y }))
            })
        };
        let pixels: Vec<_> = match self {
            Geometry::Pixels { pixels } => {
                pixels
                    .iter()
                    .try_for_each(|it| inside(it.x.saturating_add(1), it.y.saturating_add(1)))?;
                sorted(pixels)
            }
            Geometry::Rectangle { origin, width, height } => {
                rectangle(origin, width, height)?.take(MAX_PIXELS + 1).collect()
            }
            Geometry::Polygon { points, .. } => {
                points.iter().try_for_each(|it| inside(it.x, it.y))?;
                (0..map.height).flat_map(|y| row_of(&points, y)).take(MAX_PIXELS + 1).collect()
            }
            Geometry::Mask { origin, width, height, data, sha256, selected_pixel_count } => {
                let bytes = base64::engine::general_purpose::STANDARD
                    .decode(data)
                    .map_err(|error| invalid(format!("the mask is not Base64: {error}")))?;
                let all = rectangle(origin, width, height)?;
                ensure(bytes.len() == width as usize * height as usize, || {
                    format!("the mask has {} bytes for {width} by {height} pixels", bytes.len())
                })?;
                ensure(
                    sha256.is_none_or(|hash| {
                        hash.eq_ignore_ascii_case(&Digest::of(&bytes).to_string())
                    }),
                    || "the mask does not have that `sha256`".into(),
                )?;
                let pixels: Vec<_> = all.zip(bytes).filter(|it| it.1 != 0).map(|it| it.0).collect();
                ensure(selected_pixel_count.is_none_or(|count| count == pixels.len()), || {
                    format!("the mask selects {} pixels", pixels.len())
                })?;
                pixels
            }
        };
        ensure(pixels.len() <= MAX_PIXELS, || {
            format!("the geometry has over {MAX_PIXELS} pixels")
        })?;
        Ok(pixels)
    }
}

/// The pixels of one row that are inside a polygon.
fn row_of(points: &[Pixel], y: u32) -> Vec<Pixel> {
    let edges =
        points.iter().zip(points.iter().cycle().skip(1)).filter(|(a, b)| (a.y <= y) != (b.y <= y));
    let crossing = |(a, b): (&Pixel, &Pixel)| {
        let [ax, ay, bx, by] = [a.x, a.y, b.x, b.y].map(f64::from);
        (ax + (f64::from(y) + 0.5 - ay) * (bx - ax) / (by - ay) - 0.5).ceil() as u32
    };
    let mut columns: Vec<_> = edges.map(crossing).collect();
    columns.sort_unstable();
    columns
        .as_chunks()
        .0
        .iter()
        .flat_map(|&[from, to]| (from..to).map(|x| Pixel { x, y }))
        .collect()
}

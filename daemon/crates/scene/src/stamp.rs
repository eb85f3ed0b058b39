//! One glyph at one size, as the share of each pixel that it covers.

use ab_glyph_rasterizer::{Rasterizer, point};
use hoi4d_raster::{Outline, Point};
use tiny_skia::{LineJoin, PathSegment, Stroke, Transform};

/// Larger glyphs than this are not drawn.
const MAX_SIZE: f32 = 2_000.0;

pub(crate) struct Stamp {
    /// In rows of `stride`, from the top.
    pub(crate) coverage: Vec<u8>,
    pub(crate) stride: usize,
    /// From the pen.
    pub(crate) corner: Point,
}

impl Stamp {
    /// The glyph moved right by `shift` or, with a `rim`, a band that wide along its edge.
    pub(crate) fn of(outline: &Outline, size: f32, rim: f32, shift: f32) -> Option<Stamp> {
        let placed = Transform::from_row(size, 0.0, 0.0, size, shift, 0.0);
        let mut path = outline.path.clone().filter(|_| size <= MAX_SIZE)?.transform(placed)?;
        if rim > 0.0 {
            let stroke = Stroke { width: rim, line_join: LineJoin::Round, ..Stroke::default() };
            path = path.stroke(&stroke, 1.0)?;
        }
        let bounds = path.bounds().round_out()?;
        let corner = Point::new(bounds.x() as f32, bounds.y() as f32);
        let (stride, rows) = (bounds.width() as usize + 1, bounds.height() as usize + 1);
        let mut pixels = Rasterizer::new(stride, rows);
        let at = |own: tiny_skia::Point| point(own.x - corner.x, own.y - corner.y);
        let mut segments = path.segments();
        segments.set_auto_close(true);
        let mut pen = point(0.0, 0.0);
        for segment in segments {
            let mut move_to = |end| std::mem::replace(&mut pen, at(end));
            match segment {
                PathSegment::MoveTo(end) => _ = move_to(end),
                PathSegment::LineTo(end) => pixels.draw_line(move_to(end), at(end)),
                PathSegment::QuadTo(a, end) => pixels.draw_quad(move_to(end), at(a), at(end)),
                PathSegment::CubicTo(a, b, end) => {
                    pixels.draw_cubic(move_to(end), at(a), at(b), at(end))
                }
                PathSegment::Close => {}
            }
        }
        let mut coverage = vec![0; stride * rows];
        pixels.for_each_pixel(|index, share| coverage[index] = (share * 255.0 + 0.5) as u8);
        Some(Stamp { coverage, stride, corner })
    }
}

//! Paints items into pixels.

use std::sync::Arc;

use hashbrown::HashMap;
use hoi4d_raster::{Colour, Outline, Point, Rect, Shape};
use tiny_skia::{FillRule, Paint, Path, PathBuilder, Pixmap, Stroke, StrokeDash, Transform};

use crate::blit::{blit, over};
use crate::stamp::Stamp;
use crate::{Figure, Fit, Form, Group, Item, Label};

/// A glyph starts at one of this many places within a pixel.
const SUBPIXELS: f32 = 4.0;

/// From a scene's units to pixels: scaled, then moved.
#[derive(Clone, Copy)]
pub(crate) struct View {
    pub(crate) scale: f32,
    pub(crate) offset: Point,
}

impl View {
    fn rect(self, rect: Rect) -> Rect {
        rect.scaled(self.scale).moved(self.offset.x, self.offset.y)
    }

    fn point(self, point: Point) -> Point {
        self.rect(Rect::around(point, 0.0, 0.0)).corner()
    }
}

/// Keeps the glyphs that it has rasterised, since a few dozen make up most text.
#[derive(Default)]
pub(crate) struct Painter {
    /// By outline, size, halo and subpixel.
    stamps: HashMap<(*const Outline, [u32; 3]), Option<Stamp>>,
}

impl Painter {
    pub(crate) fn paint(&mut self, target: &mut Pixmap, items: &[Item], view: View) {
        let canvas = Rect::new(0.0, 0.0, target.width() as f32, target.height() as f32);
        for item in items {
            let Some(touched) = view.rect(item.bounds()).grown(1.0).intersection(canvas) else {
                continue;
            };
            match item {
                Item::Figure(figure) => paint_figure(target, figure, view),
                Item::Image(it) => {
                    let tint = Colour::WHITE.faded(it.opacity);
                    blit(target, &it.cutout, view.rect(it.rect), it.fit, view.scale, tint);
                }
                Item::Label(label) => self.label(target, label, view),
                Item::Group(group) => self.group(target, group, view, touched),
            }
        }
    }

    fn group(&mut self, target: &mut Pixmap, group: &Group, view: View, touched: Rect) {
        let inner = View { scale: view.scale * group.scale, offset: view.point(group.offset) };
        let cuts = |clip: Rect| {
            let (clip, mut all) =
                (view.rect(clip), group.items.iter().map(|it| inner.rect(it.bounds())));
            let [left, top, right, bottom] =
                [clip.x, clip.y, clip.right(), clip.bottom()].map(f32::round);
            all.any(|it| it.x < left || it.y < top || it.right() > right || it.bottom() > bottom)
        };
        if group.opacity >= 1.0 && !group.clip.is_some_and(cuts) {
            return self.paint(target, &group.items, inner);
        }
        let area = group.clip.map_or(Some(touched), |clip| view.rect(clip).intersection(touched));
        let Some(area) = area else { return };
        let [left, top, right, bottom] =
            [area.x, area.y, area.right(), area.bottom()].map(|edge| (edge + 0.5) as u32);
        let Some(mut layer) = Pixmap::new(right - left, bottom - top) else { return };
        let offset = inner.offset.moved(-(left as f32), -(top as f32));
        self.paint(&mut layer, &group.items, View { offset, ..inner });
        let (stride, opacity) = (target.width() as usize, group.opacity.clamp(0.0, 1.0));
        let rows = target.data_mut().as_chunks_mut().0.chunks_mut(stride).skip(top as usize);
        for (below, above) in
            rows.zip(layer.data().as_chunks::<4>().0.chunks(layer.width() as usize))
        {
            for (below, above) in below[left as usize..].iter_mut().zip(above) {
                match above {
                    [.., 0] => {}
                    [.., 255] if opacity == 1.0 => *below = *above,
                    _ => over(below, above.map(|part| (f32::from(part) * opacity + 0.5) as u8)),
                }
            }
        }
    }

    fn label(&mut self, target: &mut Pixmap, label: &Label, view: View) {
        let font = &label.paragraph.font;
        for halo in label.halo.map(Some).into_iter().chain([None]) {
            let rim = halo.map_or(0.0, |_| label.halo_width() * view.scale);
            for (line, corner) in label.lines() {
                for glyph in &line.glyphs {
                    let pen = corner.moved(glyph.x, 0.0);
                    match &glyph.shape {
                        Shape::Outline(outline) => {
                            let pen = view.point(pen.moved(0.0, font.ascent()));
                            let colour = halo.unwrap_or(glyph.colour);
                            self.stamp(target, outline, pen, [font.size * view.scale, rim], colour);
                        }
                        Shape::Pixels(cutout, place) if halo.is_none() => {
                            let rect = view.rect(place.moved(pen.x.round(), pen.y.round()));
                            blit(target, cutout, rect, Fit::Smooth, view.scale, glyph.colour);
                        }
                        Shape::Pixels(..) => {}
                    }
                }
            }
        }
    }

    fn stamp(
        &mut self,
        target: &mut Pixmap,
        outline: &Arc<Outline>,
        pen: Point,
        [size, rim]: [f32; 2],
        colour: Colour,
    ) {
        let shift = (pen.x.rem_euclid(1.0) * SUBPIXELS).floor() / SUBPIXELS;
        let key = (Arc::as_ptr(outline), [size, rim, shift].map(f32::to_bits));
        let stamp = self.stamps.entry(key).or_insert_with(|| Stamp::of(outline, size, rim, shift));
        let Some(Stamp { coverage, stride, corner }) = stamp else { return };
        let (left, top) =
            ((pen.x.floor() + corner.x) as i64, ((pen.y + 0.5).floor() + corner.y) as i64);
        let (width, height) = (i64::from(target.width()), i64::from(target.height()));
        let pixels = target.data_mut().as_chunks_mut().0;
        let [red, green, blue, alpha] = colour.0.map(u32::from);
        let rows = (top..height).zip(coverage.chunks(*stride));
        for (y, row) in rows.filter(|&(y, _)| y >= 0) {
            for (x, &coverage) in (left..width).zip(row).filter(|&(x, &it)| x >= 0 && it > 0) {
                let share = u32::from(coverage) * alpha;
                let above = [red, green, blue, 255].map(|part| (part * share / (255 * 255)) as u8);
                over(&mut pixels[(y * width + x) as usize], above);
            }
        }
    }
}

fn paint_figure(target: &mut Pixmap, figure: &Figure, view: View) {
    let Some(path) = path_of(&figure.form) else { return };
    let transform =
        Transform::from_row(view.scale, 0.0, 0.0, view.scale, view.offset.x, view.offset.y);
    let paint = |Colour([red, green, blue, alpha])| {
        let mut paint = Paint::default();
        paint.set_color_rgba8(red, green, blue, alpha);
        paint
    };
    if let Some(colour) = figure.fill {
        target.fill_path(&path, &paint(colour), FillRule::Winding, transform, None);
    }
    if let Some(crate::Stroke { colour, width, dash }) = figure.stroke {
        // Dashes far below a pixel cannot be seen, and there may be millions.
        let dash = dash.filter(|[dash, gap]| (dash + gap) * view.scale >= 1.0);
        let dash = dash.and_then(|lengths| StrokeDash::new(lengths.into(), 0.0));
        let stroke = Stroke { width, dash, miter_limit: 2.0, ..Stroke::default() };
        target.stroke_path(&path, &paint(colour), &stroke, transform, None);
    }
}

fn path_of(form: &Form) -> Option<Path> {
    let mut path = PathBuilder::new();
    let skia = |rect: &Rect| tiny_skia::Rect::from_xywh(rect.x, rect.y, rect.width, rect.height);
    match *form {
        Form::Rect(ref rect, radius) if radius <= 0.0 => path.push_rect(skia(rect)?),
        Form::Rect(rect, radius) => {
            let (left, top, right, bottom) = (rect.x, rect.y, rect.right(), rect.bottom());
            path.move_to(left, top + radius);
            path.quad_to(left, top, left + radius, top);
            path.line_to(right - radius, top);
            path.quad_to(right, top, right, top + radius);
            path.line_to(right, bottom - radius);
            path.quad_to(right, bottom, right - radius, bottom);
            path.line_to(left + radius, bottom);
            path.quad_to(left, bottom, left, bottom - radius);
            path.close();
        }
        Form::Ellipse(ref rect) => path.push_oval(skia(rect)?),
        Form::Polygon(ref points) | Form::Line(ref points) => {
            let (first, rest) = points.split_first()?;
            path.move_to(first.x, first.y);
            rest.iter().for_each(|point| path.line_to(point.x, point.y));
            if matches!(form, Form::Polygon(_)) {
                path.close();
            }
        }
    }
    path.finish()
}

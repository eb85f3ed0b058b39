//! What a picture shows, in its own units: one unit is one pixel at full size.

use std::sync::Arc;

use hoi4d_raster::{Align, Art, Colour, Cutout, Font, Image, Paragraph, Point, Rect, Wrap};
use serde::Serialize;

use crate::theme;

#[derive(Clone)]
pub struct Scene {
    pub title: String,
    /// The part that is shown.
    pub bounds: Rect,
    /// Taken as opaque.
    pub background: Colour,
    /// Later ones are drawn on top.
    pub items: Vec<Item>,
    pub marks: Vec<Mark>,
    /// For marks that are not rectangles, such as provinces: an opaque image stretched over
    /// `bounds`, in which `0xRRGGBB` is one more than the index of the mark, or 0 for none.
    pub mark_map: Option<Arc<Image>>,
}

/// Something that the HTML viewer can search for and identify.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Mark {
    pub id: String,
    pub label: String,
    pub rect: Rect,
    /// `path:line`, or empty.
    pub source: String,
    /// Further lines to show.
    pub details: Vec<String>,
}

#[derive(Clone)]
pub enum Item {
    Figure(Figure),
    Image(Placed),
    Label(Label),
    Group(Group),
}

#[derive(Clone)]
pub struct Figure {
    pub form: Form,
    pub fill: Option<Colour>,
    pub stroke: Option<Stroke>,
}

#[derive(Clone)]
pub enum Form {
    /// With the radius of its corners.
    Rect(Rect, f32),
    Ellipse(Rect),
    Polygon(Vec<Point>),
    Line(Vec<Point>),
}

#[derive(Clone, Copy)]
pub struct Stroke {
    pub colour: Colour,
    pub width: f32,
    /// The lengths of a dash and a gap.
    pub dash: Option<[f32; 2]>,
}

/// Pixels that fill a rectangle.
#[derive(Clone)]
pub struct Placed {
    pub cutout: Cutout,
    pub rect: Rect,
    pub fit: Fit,
    pub opacity: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    Smooth,
    /// Stretched with hard edges between pixels, as a map needs.
    Sharp,
    /// Repeated at its own size.
    Tiled,
}

#[derive(Clone)]
pub struct Label {
    pub paragraph: Paragraph,
    /// The point of the text's box that the two alignments name.
    pub anchor: Point,
    pub across: Align,
    pub down: Align,
    /// A rim around outline glyphs, for text over a busy ground.
    pub halo: Option<Colour>,
}

/// Items that are scaled, then moved, then clipped, then faded as one.
#[derive(Clone)]
pub struct Group {
    pub items: Vec<Item>,
    pub scale: f32,
    pub offset: Point,
    pub clip: Option<Rect>,
    pub opacity: f32,
}

impl Scene {
    pub fn new(title: impl Into<String>, bounds: Rect) -> Scene {
        let (title, background) = (title.into(), theme::BACKGROUND);
        Scene { title, bounds, background, items: Vec::new(), marks: Vec::new(), mark_map: None }
    }

    pub fn add(&mut self, item: impl Into<Item>) {
        self.items.push(item.into());
    }

    /// Sets the bounds to what has been added, with a margin.
    pub fn fit(&mut self, margin: f32) {
        let all = Rect::enclosing(self.items.iter().map(Item::bounds));
        let Rect { x, y, width, height } = all.unwrap_or_default().grown(margin);
        self.bounds = Rect::new(x.floor(), y.floor(), width.ceil(), height.ceil());
    }

    /// Scenes in rows, each under its title, with as many to a row as makes the whole squarest.
    pub fn panels(art: &Art<'_>, title: &str, panels: Vec<Scene>) -> Scene {
        let side = |columns: &usize| {
            let rows = || panels.chunks(*columns);
            let width =
                rows().map(|row| row.iter().map(|it| it.bounds.width).sum()).fold(0.0, f32::max);
            let heights =
                rows().map(|row| row.iter().map(|it| it.bounds.height).fold(0.0, f32::max));
            width.max(heights.sum())
        };
        let columns = (1..=panels.len()).min_by(|a, b| side(a).total_cmp(&side(b))).unwrap_or(1);
        let size = (side(&columns) / 90.0).max(16.0).round();
        let font = Font::new(size, theme::TEXT).bold();
        let (mut scene, mut at, mut bottom) =
            (Scene::new(title, Rect::default()), Point::default(), 0f32);
        for (number, panel) in panels.into_iter().enumerate() {
            let Scene { title, bounds, background, items, marks, .. } = panel;
            if number % columns == 0 {
                at = Point::new(0.0, (bottom + 2.0 * size).ceil());
            }
            let frame = Rect { x: at.x, y: at.y, ..bounds };
            let offset = Point::new(at.x - bounds.x, at.y - bounds.y);
            let caption = art.paragraph(&title, &font, Wrap { width: bounds.width, lines: 1 });
            scene.add(Label::new(caption, at.moved(0.0, -size / 4.0), Align::Start, Align::End));
            scene
                .add(Figure::rect(frame.grown(0.5)).filled(background).stroked(theme::BORDER, 1.0));
            scene.add(Group { offset, ..Group::clipped(items, frame) });
            let shown = marks.into_iter().filter(|mark| mark.rect.intersection(bounds).is_some());
            scene
                .marks
                .extend(shown.map(|it| Mark { rect: it.rect.moved(offset.x, offset.y), ..it }));
            (at.x, bottom) = ((frame.right() + size).ceil(), bottom.max(frame.bottom()));
        }
        scene.fit(0.0);
        scene
    }
}

impl Item {
    /// What stands in for art that is missing.
    pub fn placeholder(rect: Rect) -> Item {
        let inner = rect.grown(-rect.width.min(rect.height) * 0.32);
        let stroke = |x1, x2| {
            let ends = vec![Point::new(x1, inner.y), Point::new(x2, inner.bottom())];
            Figure::line(ends).stroked(theme::BORDER, 2.0)
        };
        let frame = Figure::rounded(rect, 4.0).filled(theme::PANEL).stroked(theme::BORDER, 1.0);
        let parts = [frame, stroke(inner.x, inner.right()), stroke(inner.right(), inner.x)];
        Group::of(parts.map(Item::from).into()).into()
    }

    /// Fills a rectangle with an image whose borders keep their size. `fit` is for the rest.
    pub fn nine_slice(cutout: &Cutout, border: Point, rect: Rect, fit: Fit) -> Item {
        let cuts = |start: f32, length: f32, border: f32| {
            let border = border.min((length / 2.0).floor()).max(0.0);
            [
                (start, border),
                (start + border, length - 2.0 * border),
                (start + length - border, border),
            ]
        };
        // Where the borders meet in the source, the pixel between them fills the middle.
        let spans = |start, length, border| {
            let [first, (at, middle), last] = cuts(start, length, border);
            [first, (at, f32::max(middle, 1.0)), last]
        };
        let Cutout { image, source } = cutout;
        let border = Point::new(
            border.x.min(source.width / 2.0).floor(),
            border.y.min(source.height / 2.0).floor(),
        );
        let columns = spans(source.x, source.width, border.x)
            .into_iter()
            .zip(cuts(rect.x, rect.width, border.x));
        let rows = spans(source.y, source.height, border.y).into_iter().zip(cuts(
            rect.y,
            rect.height,
            border.y,
        ));
        let slices = rows.flat_map(|(from_y, to_y)| {
            columns.clone().map(move |(from_x, to_x)| {
                let source = Rect::new(from_x.0, from_y.0, from_x.1, from_y.1);
                let rect = Rect::new(to_x.0, to_y.0, to_x.1, to_y.1);
                Placed { fit, ..Placed::new(Cutout { image: image.clone(), source }, rect) }
            })
        });
        let slices = slices.filter(|slice| slice.rect.width > 0.0 && slice.rect.height > 0.0);
        Group::of(slices.map(Item::from).collect()).into()
    }

    /// Everything that drawing it may touch.
    pub fn bounds(&self) -> Rect {
        match self {
            Item::Figure(Figure { form, stroke, .. }) => {
                let rect = match form {
                    Form::Rect(rect, _) | Form::Ellipse(rect) => *rect,
                    Form::Polygon(points) | Form::Line(points) => {
                        let corners = points.iter().map(|&point| Rect::around(point, 0.0, 0.0));
                        Rect::enclosing(corners).unwrap_or_default()
                    }
                };
                rect.grown(stroke.map_or(0.0, |stroke| stroke.width))
            }
            Item::Image(placed) => placed.rect,
            Item::Label(label) => label.rect().grown(label.paragraph.font.line_height() / 2.0),
            Item::Group(group) => {
                let all = Rect::enclosing(group.items.iter().map(Item::bounds)).unwrap_or_default();
                let all = all.scaled(group.scale).moved(group.offset.x, group.offset.y);
                group.clip.map_or(all, |clip| all.intersection(clip).unwrap_or(clip))
            }
        }
    }
}

impl Figure {
    fn of(form: Form) -> Figure {
        Figure { form, fill: None, stroke: None }
    }

    pub fn rect(rect: Rect) -> Figure {
        Figure::rounded(rect, 0.0)
    }

    pub fn rounded(rect: Rect, radius: f32) -> Figure {
        Figure::of(Form::Rect(rect, radius.min(rect.width / 2.0).min(rect.height / 2.0)))
    }

    pub fn ellipse(rect: Rect) -> Figure {
        Figure::of(Form::Ellipse(rect))
    }

    pub fn polygon(points: Vec<Point>) -> Figure {
        Figure::of(Form::Polygon(points))
    }

    pub fn line(points: Vec<Point>) -> Figure {
        Figure::of(Form::Line(points))
    }

    /// The head of an arrow that comes from `from` and ends at `tip`.
    pub fn arrowhead(from: Point, tip: Point, length: f32) -> Figure {
        let (sine, cosine) = (tip.y - from.y).atan2(tip.x - from.x).sin_cos();
        let base = tip.moved(-cosine * length, -sine * length);
        let (x, y) = (-sine * length * 0.55, cosine * length * 0.55);
        Figure::polygon(vec![tip, base.moved(x, y), base.moved(-x, -y)])
    }

    pub fn filled(self, colour: Colour) -> Figure {
        Figure { fill: Some(colour), ..self }
    }

    pub fn stroked(self, colour: Colour, width: f32) -> Figure {
        Figure { stroke: Some(Stroke { colour, width, dash: None }), ..self }
    }

    /// After [`Figure::stroked`].
    pub fn dashed(self, dash: f32, gap: f32) -> Figure {
        Figure { stroke: self.stroke.map(|it| Stroke { dash: Some([dash, gap]), ..it }), ..self }
    }
}

impl Placed {
    pub fn new(cutout: impl Into<Cutout>, rect: Rect) -> Placed {
        Placed { cutout: cutout.into(), rect, fit: Fit::Smooth, opacity: 1.0 }
    }

    /// In the middle of a rectangle, made smaller only if it must be.
    pub fn inside(cutout: Cutout, room: Rect) -> Placed {
        let Rect { width, height, .. } = cutout.source;
        let scale = (room.width / width).min(room.height / height).min(1.0);
        Placed::new(cutout, Rect::around(room.centre(), width * scale, height * scale))
    }
}

impl Label {
    pub fn new(paragraph: Paragraph, anchor: Point, across: Align, down: Align) -> Label {
        Label { paragraph, anchor, across, down, halo: None }
    }

    pub fn centred(paragraph: Paragraph, centre: Point) -> Label {
        Label::new(paragraph, centre, Align::Centre, Align::Centre)
    }

    pub fn with_halo(self, colour: Colour) -> Label {
        Label { halo: Some(colour), ..self }
    }

    pub fn rect(&self) -> Rect {
        let (width, height) = (self.paragraph.width(), self.paragraph.height());
        let corner = self.anchor.moved(-width * self.across.share(), -height * self.down.share());
        Rect::new(corner.x, corner.y, width, height)
    }

    /// Each line with its top left corner.
    pub(crate) fn lines(&self) -> impl Iterator<Item = (&hoi4d_raster::Line, Point)> {
        let (top, height) = (self.rect().y, self.paragraph.font.line_height());
        self.paragraph.lines.iter().enumerate().map(move |(number, line)| {
            let left = self.anchor.x - line.width() * self.across.share();
            (line, Point::new(left, top + number as f32 * height))
        })
    }

    /// The width of the halo's stroke.
    pub(crate) fn halo_width(&self) -> f32 {
        self.paragraph.font.size / 4.0
    }
}

impl Group {
    pub fn of(items: Vec<Item>) -> Group {
        Group { items, scale: 1.0, offset: Point::default(), clip: None, opacity: 1.0 }
    }

    pub fn clipped(items: Vec<Item>, clip: Rect) -> Group {
        Group { clip: Some(clip), ..Group::of(items) }
    }
}

macro_rules! items_from {
    ($($variant:ident($type:ty)),*) => {$(
        impl From<$type> for Item {
            fn from(item: $type) -> Item {
                Item::$variant(item)
            }
        }
    )*};
}

items_from!(Figure(Figure), Image(Placed), Label(Label), Group(Group));

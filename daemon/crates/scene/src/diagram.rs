//! A graph of labelled cards and arrows, laid out in layers.

use hoi4d_raster::{Align, Art, Colour, Cutout, Font, Point, Rect, Wrap};
use hoi4d_tool::{Reply, ToolError};
use serde_json::json;

use crate::layout::{Cell, Graph, Layout, NODE_SPACING};
use crate::{Figure, INLINE_SIDE, Label, Mark, Output, Picture, Placed, Scene, theme};

const WIDTH: f32 = 196.0;
const HEIGHT: f32 = 62.0;
const PADDING: f32 = 8.0;
const CARD_GAP: f32 = 16.0;
const ARROW_GAP: f32 = 100.0;
const MARGIN: f32 = 16.0;
const HEAD: f32 = 9.0;

/// Below this, a card's text cannot be read.
const SMALLEST_SCALE: f32 = 0.72;
const MOST_INLINE_CARDS: usize = 70;
const LEFT_OUT_SHOWN: usize = 20;

/// Arrows run from left to right.
pub struct Diagram {
    pub title: String,
    pub cards: Vec<Card>,
    pub arrows: Vec<Arrow>,
    /// How many more cards the caller's `maxNodes` kept out.
    pub past_limit: usize,
}

pub struct Card {
    /// The card shows its label, and its id beneath. Its rectangle is filled in.
    pub mark: Mark,
    pub colour: Colour,
    pub icon: Option<Cutout>,
    pub is_highlighted: bool,
}

pub struct Arrow {
    pub from: usize,
    pub to: usize,
    /// May be empty.
    pub label: String,
    pub colour: Colour,
    pub is_dashed: bool,
}

impl Diagram {
    pub fn new(title: &str) -> Diagram {
        Diagram { title: title.into(), cards: Vec::new(), arrows: Vec::new(), past_limit: 0 }
    }

    /// Gives the card's number.
    pub fn add(&mut self, card: Card) -> usize {
        self.cards.push(card);
        self.cards.len() - 1
    }

    /// Draws into a reply. Cards come most important first: the inline picture has as many as can be
    /// read, and `data.leftOut` names the rest, which the artifacts have too.
    pub fn attach(
        mut self,
        reply: &mut Reply,
        art: &Art<'_>,
        name: &str,
        outputs: &[Output],
    ) -> Result<(), ToolError> {
        if self.past_limit > 0 {
            reply.data["pastMaxNodes"] = self.past_limit.into();
        }
        if self.cards.is_empty() {
            (reply.data["drawn"], reply.data["note"]) =
                (0.into(), "This view has nothing to draw.".into());
            return Ok(());
        }
        let full = (!outputs.is_empty()).then(|| self.scene(art));
        let ids: Vec<_> = self.cards.iter().map(|card| card.mark.id.clone()).collect();
        self.keep(MOST_INLINE_CARDS);
        let inline = loop {
            let layout = self.layout();
            let share = INLINE_SIDE / SMALLEST_SCALE / side_of(&layout);
            if share >= 1.0 || self.cards.len() <= 2 {
                break self.drawn(art, &layout);
            }
            // Cards do not take room evenly, so fewer are dropped than the excess suggests.
            self.keep(((self.cards.len() as f32 * (share * 1.3).min(0.84)) as usize).max(2));
        };
        let left_out = &ids[self.cards.len()..];
        reply.data["drawn"] = self.cards.len().into();
        if !left_out.is_empty() {
            reply.data["leftOut"] = json!({"count": left_out.len(), "first": left_out[..left_out.len().min(LEFT_OUT_SHOWN)]});
        }
        Picture::of(full.as_ref().unwrap_or(&inline))
            .with_inline(&inline)
            .attach(reply, art, name, outputs)
    }

    fn keep(&mut self, count: usize) {
        self.cards.truncate(count);
        self.arrows.retain(|arrow| arrow.from.max(arrow.to) < count);
    }

    /// The scene's marks are the cards', in order.
    pub fn scene(&self, art: &Art<'_>) -> Scene {
        self.drawn(art, &self.layout())
    }

    fn layout(&self) -> Layout {
        let edges = self.arrows.iter().map(|arrow| (arrow.from, arrow.to)).collect();
        Graph { nodes: self.cards.len(), edges, ..Graph::default() }.layout()
    }

    fn drawn(&self, art: &Art<'_>, layout: &Layout) -> Scene {
        let (mut scene, mut labels) = (Scene::new(&self.title, Rect::default()), Vec::new());
        let font = Font::new(11.0, theme::FAINT_TEXT);
        for (arrow, route) in self.arrows.iter().zip(&layout.routes) {
            let points = path(layout.cells[arrow.from], route, layout.cells[arrow.to]);
            let head = Figure::arrowhead(points[points.len() - 2], points[points.len() - 1], HEAD);
            let middle =
                Point::new((points[0].x + points[1].x) / 2.0, (points[0].y + points[1].y) / 2.0);
            let line = Figure::line(points).stroked(arrow.colour, 1.6);
            scene.add(if arrow.is_dashed { line.dashed(5.0, 4.0) } else { line });
            scene.add(head.filled(arrow.colour));
            let label = art.paragraph(&arrow.label, &font, Wrap { width: 92.0, lines: 2 });
            labels.push(Label::centred(label, middle).with_halo(theme::BACKGROUND).into());
        }
        scene.items.extend(labels);
        for (card, &cell) in self.cards.iter().zip(&layout.cells) {
            card.draw(art, &mut scene, Rect::around(point(cell, 0.0, 0.0), WIDTH, HEIGHT));
        }
        scene.fit(MARGIN);
        scene
    }
}

/// The longer side of its picture.
fn side_of(layout: &Layout) -> f32 {
    let cells = layout.cells.iter().chain(layout.routes.iter().flatten());
    let all =
        Rect::enclosing(cells.map(|&cell| Rect::around(point(cell, 0.0, 0.0), WIDTH, HEIGHT)));
    all.map_or(0.0, |all| all.width.max(all.height)) + 2.0 * MARGIN
}

/// `along` runs from -1 to 1 through a card's width, and `aside` is in pixels down from its middle.
fn point(cell: Cell, along: f32, aside: f32) -> Point {
    let row = cell.x as f32 / NODE_SPACING as f32;
    Point::new(
        cell.layer as f32 * (WIDTH + ARROW_GAP) + along * WIDTH / 2.0,
        row * (HEIGHT + CARD_GAP) + aside,
    )
}

fn path(from: Cell, route: &[Cell], to: Cell) -> Vec<Point> {
    if from == to {
        let corners = [(1.0, -24.0), (1.3, -24.0), (1.3, -10.0), (1.0, -10.0)];
        return corners.map(|(along, aside)| point(from, along, aside)).into();
    }
    // An arrow that goes back keeps to one side of those that go on.
    let (exit, aside) = if from.layer < to.layer { (1.0, 0.0) } else { (-1.0, 14.0) };
    let lanes = route.iter().flat_map(|&cell| [-exit, exit].map(|at| point(cell, at, 0.0)));
    let (start, end) = (point(from, exit, aside), point(to, -exit, aside));
    [start].into_iter().chain(lanes).chain([end]).collect()
}

impl Arrow {
    /// A solid line without a label.
    pub fn new(from: usize, to: usize) -> Arrow {
        Arrow { from, to, label: String::new(), colour: theme::LINE, is_dashed: false }
    }
}

impl Card {
    pub fn new(id: String, label: String, colour: Colour) -> Card {
        let mark = Mark { id, label, ..Mark::default() };
        Card { mark, colour, icon: None, is_highlighted: false }
    }

    fn draw(&self, art: &Art<'_>, scene: &mut Scene, rect: Rect) {
        let (border, width) =
            if self.is_highlighted { (theme::HIGHLIGHT, 3.0) } else { (self.colour, 1.5) };
        scene.add(Figure::rounded(rect, 6.0).filled(theme::PANEL).stroked(border, width));
        let mut left = rect.x + PADDING;
        if let Some(icon) = &self.icon {
            let side = HEIGHT - 2.0 * PADDING;
            scene.add(Placed::inside(icon.clone(), Rect::new(left, rect.y + PADDING, side, side)));
            left += side + PADDING / 2.0;
        }
        let width = rect.right() - PADDING - left;
        let label = art.paragraph(
            &self.mark.label,
            &Font::new(14.0, theme::TEXT),
            Wrap { width, lines: 2 },
        );
        let id =
            art.paragraph(&self.mark.id, &Font::new(12.0, self.colour), Wrap { width, lines: 1 });
        let top = rect.centre().y - (label.height() + id.height()) / 2.0;
        let seam = Point::new(left, top + label.height());
        scene.add(Label::new(label, seam, Align::Start, Align::End));
        scene.add(Label::new(id, seam, Align::Start, Align::Start));
        scene.marks.push(Mark { rect, ..self.mark.clone() });
    }
}

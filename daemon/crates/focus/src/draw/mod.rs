//! A tree as a scene, in the game's own pixels. The origin is the middle of the icon in cell 0, 0.

mod lines;
mod names;
mod plaque;

use std::sync::Arc;

use hashbrown::HashMap;
use hoi4d_index::{Snapshot, SourceFile};
use hoi4d_scene::layout::{Cell, NODE_SPACING};
use hoi4d_scene::{
    Align, Art, Colour, Figure, Font, INLINE_SIDE, Label, Point, Rect, Scene, Wrap, theme,
};
use hoi4d_syntax::Node;
use hoi4d_tool::ToolError;
use rayon::prelude::*;

use crate::branches::{Branch, Forest};
use crate::select::Situation;
use crate::source::{FocusFile, Header};
use crate::tree::{CONTINUOUS, Tree, files_in};
use plaque::{Look, TITLE_SIZE};

/// The base game's `focus_spacing`.
const SPACING: Point = Point::new(96.0, 130.0);
/// What a focus covers, from the middle of its icon.
const EXTENT: Rect = Rect::new(-94.0, -46.0, 188.0, 120.0);
/// Where the game's screen starts, from which a palette's position counts.
const SCREEN_CORNER: Point = Point::new(-82.0, -46.0);
const PALETTE_SIZE: Point = Point::new(770.0, 380.0);
/// In pixels of the inline picture: the smallest title that can be read.
const LEAST_TITLE: f32 = 10.5;
/// At a smaller scale, titles would outgrow their plaques.
const LEAST_SCALE: f32 = 0.42;
/// The columns and rows on each side of a focus that a crop shows.
const SURROUNDINGS: Cell = Cell { x: 5, layer: 2 };

pub(crate) struct Drawing<'a> {
    art: &'a Art<'a>,
    tree: &'a Tree<'a>,
    situation: &'a Situation,
    highlighted: &'a [usize],
    /// For each cell, the focuses that may be there and are not shown.
    alternatives: HashMap<Cell, Vec<usize>>,
    /// For titles at their own size. It cannot be enlarged for a picture that is shrunk.
    game_font: Option<Font>,
    pub(crate) spacing: Point,
    pub(crate) padding: f32,
}

fn inline_scale(window: Rect) -> f32 {
    (INLINE_SIDE / window.width.max(window.height)).min(1.0)
}

pub(crate) fn is_legible(window: Rect) -> bool {
    inline_scale(window) >= LEAST_SCALE
}

pub(crate) fn palette_cells(count: usize, columns: usize) -> Vec<Cell> {
    (0..count)
        .map(|at| Cell { x: (at % columns) as i32 * NODE_SPACING, layer: (at / columns) as i32 })
        .collect()
}

/// The palette that favours the tree's country or else the default one, and where it stands.
pub(crate) fn palette_of<'a>(
    snapshot: &'a Snapshot,
    tree: &Tree<'_>,
) -> Option<(Arc<Header>, SourceFile<'a>, Point)> {
    let files =
        files_in(snapshot, CONTINUOUS).filter(|_| !tree.is_palette() && !tree.is_stand_in());
    let read = files.filter_map(|file| Some((FocusFile::of(snapshot, file).ok()?, file)));
    let palettes =
        read.flat_map(|(read, file)| read.trees.clone().into_iter().map(move |it| (it, file)));
    let fit = |palette: &Header| {
        (palette.tags.iter().any(|tag| tree.header.tags.contains(tag)), palette.is_default)
    };
    let (palette, file) =
        palettes.filter(|(it, _)| fit(it) > (false, false)).max_by_key(|(it, _)| fit(it))?;
    let position = tree.header.palette_position.or(palette.palette_position)?;
    Some((palette, file, position))
}

impl<'a> Drawing<'a> {
    pub(crate) fn new(
        art: &'a Art<'a>,
        tree: &'a Tree<'a>,
        situation: &'a Situation,
        highlighted: &'a [usize],
    ) -> Result<Drawing<'a>, ToolError> {
        let Situation { view, showing, .. } = situation;
        let mut alternatives: HashMap<_, Vec<_>> = HashMap::new();
        for focus in (0..tree.len()).filter(|&it| view.is_conditional(it) && !showing.is_shown[it])
        {
            alternatives.entry(showing.cells[focus]).or_default().push(focus);
        }
        let (spacing, font) = screen_of(art.snapshot)?;
        let (spacing, game_font) =
            (spacing.unwrap_or(SPACING), font.and_then(|name| art.font_if_present(&name)));
        Ok(Drawing {
            art,
            tree,
            situation,
            highlighted,
            alternatives,
            game_font,
            spacing,
            padding: 16.0,
        })
    }

    /// What shows these focuses.
    pub(crate) fn window(&self, focuses: impl IntoIterator<Item = usize>) -> Rect {
        let each = focuses.into_iter().map(|focus| self.rect(focus));
        Rect::enclosing(each).unwrap_or(EXTENT).grown(self.padding)
    }

    /// What shows these focuses and those near them.
    pub(crate) fn surroundings(&self, focuses: &[usize]) -> Rect {
        let showing = &self.situation.showing;
        let is_near = |&other: &usize| {
            focuses.iter().any(|&focus| {
                let (a, b) = (showing.cells[focus], showing.cells[other]);
                (a.x - b.x).abs() <= SURROUNDINGS.x
                    && (a.layer - b.layer).abs() <= SURROUNDINGS.layer
            })
        };
        self.window(showing.shown().filter(is_near).chain(focuses.iter().copied()))
    }

    /// Part of the tree, with titles that are large enough once it is shrunk to go inline.
    pub(crate) fn legible(&self, window: Rect) -> Scene {
        self.titled(window, inline_scale(window))
    }

    /// Parts that are too far apart for one window, each under the id of its focus.
    pub(crate) fn panels(&self, crops: &[(usize, Rect)]) -> Scene {
        let at_scale = |scale: f32| {
            let panel = |&(focus, window): &(usize, Rect)| Scene {
                title: self.tree.focuses[focus].id.to_string(),
                ..self.titled(window, scale)
            };
            Scene::panels(self.art, &self.tree.header.id, crops.iter().map(panel).collect())
        };
        at_scale(inline_scale(at_scale(1.0).bounds))
    }

    /// Icons and lines only, with each branch in a colour and under a name.
    pub(crate) fn overview(&self, window: Rect, tops: Option<&[usize]>) -> (Scene, Vec<Branch>) {
        let forest = Forest::new(self.tree, &self.situation.showing);
        let mut branches =
            forest.branches(tops.unwrap_or(&forest.roots), &self.situation.showing.cells);
        branches.retain(|branch| self.rect(branch.top).intersection(window).is_some());
        let mut colours = vec![theme::BORDER; self.tree.len()];
        for (number, branch) in branches.iter().enumerate() {
            branch.focuses.iter().for_each(|&focus| colours[focus] = theme::series(number));
        }
        let scale = inline_scale(window);
        let mut scene = self.scene(window, scale, &|focus| Look::Colour(colours[focus]));
        self.name_branches(&mut scene, &branches, scale);
        (scene, branches)
    }

    /// All of it at full size, with the continuous palette.
    pub(crate) fn full(&self) -> Scene {
        let mut scene = self.titled(self.window(self.situation.showing.shown()), 1.0);
        if let Some((palette, _, at)) = palette_of(self.art.snapshot, self.tree) {
            let rect = Rect::new(
                SCREEN_CORNER.x + at.x,
                SCREEN_CORNER.y + at.y,
                PALETTE_SIZE.x,
                PALETTE_SIZE.y,
            );
            let text = format!("Continuous focuses: {} ({})", palette.id, palette.focuses.len());
            let text = self.art.paragraph(
                &text,
                &Font::new(18.0, theme::FAINT_TEXT),
                Wrap::at(rect.width),
            );
            scene.add(
                Figure::rounded(rect, 8.0)
                    .filled(theme::PANEL.faded(0.6))
                    .stroked(theme::BORDER, 2.0),
            );
            scene.add(Label::new(
                text,
                rect.corner().moved(16.0, 12.0),
                Align::Start,
                Align::Start,
            ));
            // Some trees park the palette far out of sight.
            if rect.intersection(scene.bounds.grown(PALETTE_SIZE.x)).is_some() {
                scene.bounds =
                    Rect::enclosing([scene.bounds, rect.grown(self.padding)]).unwrap_or(rect);
            }
        }
        scene
    }

    fn titled(&self, window: Rect, scale: f32) -> Scene {
        let size = (LEAST_TITLE / scale.max(LEAST_SCALE)).max(TITLE_SIZE);
        self.scene(window, scale, &|_| Look::Title(size))
    }

    fn scene(&self, window: Rect, scale: f32, look: &(dyn Fn(usize) -> Look + Sync)) -> Scene {
        let mut scene = Scene::new(&*self.tree.header.id, window);
        self.draw_prerequisites(&mut scene, scale);
        self.draw_exclusions(&mut scene, scale);
        let shown = self.situation.showing.shown();
        let inside: Vec<_> =
            shown.filter(|&it| self.rect(it).intersection(window).is_some()).collect();
        let drawn: Vec<_> =
            inside.par_iter().map(|&focus| self.focus(focus, look(focus))).collect();
        let mut plaques = Vec::new();
        for (icon, plaque, mark) in drawn {
            scene.add(icon);
            plaques.extend(plaque);
            scene.marks.extend(mark);
        }
        scene.items.extend(plaques);
        scene
    }

    fn point(&self, cell: Cell) -> Point {
        Point::new(cell.x as f32 * self.spacing.x, cell.layer as f32 * self.spacing.y)
    }

    fn centre(&self, focus: usize) -> Point {
        self.point(self.situation.showing.cells[focus])
    }

    fn rect(&self, focus: usize) -> Rect {
        let Point { x, y } = self.centre(focus);
        EXTENT.moved(x, y)
    }

    /// A word or sign in a disc.
    fn badge(
        &self,
        text: &str,
        centre: Point,
        size: f32,
        colour: Colour,
    ) -> [hoi4d_scene::Item; 2] {
        let text =
            self.art.paragraph(text, &Font::new(size * 0.66, Colour::WHITE).bold(), Wrap::NONE);
        let disc = Rect::around(centre, size.max(text.width() + size / 3.0), size);
        let disc = Figure::rounded(disc, size).filled(colour).stroked(theme::BACKGROUND, 1.5);
        [disc.into(), Label::centred(text, centre).into()]
    }
}

/// The grid's spacing and the name of the titles' font, where the focus screen sets them.
fn screen_of(snapshot: &Snapshot) -> Result<(Option<Point>, Option<String>), ToolError> {
    let Some(file) = snapshot.file("interface/nationalfocusview.gui") else {
        return Ok((None, None));
    };
    let script = file.script()?;
    let is_named =
        |node: &Node<'_>, name: &str| node.text_of("name").is_some_and(|own| own == name);
    let element =
        |name| script.root().children().flat_map(Node::children).find(|it| is_named(it, name));
    let side = |key| {
        let side = element("focus_spacing")?.get("position")?.number_of(key)?;
        (1.0..=1000.0).contains(&side).then_some(side as f32)
    };
    let title = element("national_focus_item")
        .and_then(|item| item.children().find(|it| is_named(it, "name")));
    let spacing = side("x").zip(side("y")).map(|(x, y)| Point::new(x, y));
    Ok((spacing, title.and_then(|title| title.text_of("font")).map(Into::into)))
}

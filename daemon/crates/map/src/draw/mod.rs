//! The map as a scene: a layer's colours with borders, then overlays, labels and a legend.
//!
//! A scene is drawn for one size, in the pixels of the picture, so that borders and text stay sharp
//! whether the whole map is shrunk or one state is enlarged.

mod labels;
mod layers;
mod overlays;
mod surface;

use std::collections::BTreeMap;
use std::sync::Arc;

use hoi4d_eval::Moment;
use hoi4d_index::SourceError;
use hoi4d_scene::{
    Art, Figure, Fit, Group, INLINE_SIDE, Image, Mark, Output, Placed, Point, Rect, Scene, theme,
};

pub(crate) use layers::Layer;
pub(crate) use overlays::Overlay;

use crate::Id;
use crate::bitmap::{Bounds, Pixel};
use crate::ground::Ground;
use crate::map::Entity;
use crate::state::{Area, Standing};
use labels::Labels;
use layers::Colouring;

const MAX_ZOOM: f32 = 16.0;
/// Of a full-size picture.
const MAX_PIXELS: f32 = 32e6;
const LEGEND_HEIGHT: f32 = 64.0;
/// A narrower picture has no room for its legend.
const MIN_WIDTH: f32 = 480.0;

pub(crate) struct Drawing<'a> {
    pub(crate) ground: &'a Ground,
    pub(crate) art: &'a Art<'a>,
    pub(crate) layer: Layer,
    /// Provinces to outline, by id.
    pub(crate) highlighted: Vec<Id>,
    window: Bounds,
    overlays: &'a [Overlay],
    /// Of the states in the window.
    standings: BTreeMap<Id, Standing<'a>>,
    colouring: Colouring,
}

/// Part of the map at some size.
#[derive(Clone, Copy)]
struct View {
    window: Bounds,
    zoom: f32,
    width: u32,
    height: u32,
}

impl View {
    fn new(window: Bounds, zoom: f32) -> View {
        let [width, height] =
            [window.width, window.height].map(|side| ((side as f32 * zoom) as u32).max(1));
        View { window, zoom, width, height }
    }

    fn rect(self) -> Rect {
        Rect::new(0.0, 0.0, self.width as f32, self.height as f32)
    }

    /// The middle of a pixel of the map.
    fn point(self, Pixel { x, y }: Pixel) -> Point {
        let along = |at: u32, start: u32| (at as f32 + 0.5 - start as f32) * self.zoom;
        Point::new(along(x, self.window.x), along(y, self.window.y))
    }

    fn shown(self, pixel: Pixel) -> Option<Point> {
        let Bounds { x, y, .. } = self.window;
        let is_inside = (x..self.window.right()).contains(&pixel.x)
            && (y..self.window.bottom()).contains(&pixel.y);
        is_inside.then(|| self.point(pixel))
    }

    fn rect_of(self, Bounds { x, y, width, height }: Bounds) -> Rect {
        let corner = self.point(Pixel { x, y }).moved(-self.zoom / 2.0, -self.zoom / 2.0);
        Rect::new(corner.x, corner.y, width as f32 * self.zoom, height as f32 * self.zoom)
    }
}

impl<'a> Drawing<'a> {
    pub(crate) fn new(
        ground: &'a Ground,
        art: &'a Art<'a>,
        date: Moment,
        layer: Layer,
        overlays: &'a [Overlay],
        window: Bounds,
    ) -> Result<Drawing<'a>, SourceError> {
        let states = areas_in(ground, Entity::State, window);
        let standings = states.map(|state| (state.id, state.at(Some(date)))).collect();
        let colouring = Colouring::of(ground, &standings, layer, window)?;
        let highlighted = Vec::new();
        Ok(Drawing { ground, art, layer, highlighted, window, overlays, standings, colouring })
    }

    /// A scene whose longer side is at most `side`.
    pub(crate) fn inline(&self, side: f32, scale: Option<u32>) -> Result<Scene, SourceError> {
        let window = self.window;
        let fitting = |side: f32| {
            (side / window.width as f32).min((side - LEGEND_HEIGHT) / window.height as f32)
        };
        // A part of the map needs no more than this to be read.
        let is_whole = window == self.ground.shapes.header.bounds();
        let usual = fitting(if is_whole { side } else { 1100.0 }).clamp(1.0, MAX_ZOOM);
        let wanted = scale.map_or(usual, |it| it as f32);
        self.scene(View::new(window, wanted.min(fitting(side))))
    }

    /// At `scale`, or else about as large as an inline picture but never shrunk.
    pub(crate) fn full(
        &self,
        scale: Option<u32>,
        outputs: &[Output],
    ) -> Result<Scene, SourceError> {
        let (width, height) = (self.window.width as f32, self.window.height as f32);
        let usual = (INLINE_SIDE / width.max(height)).floor().clamp(1.0, MAX_ZOOM);
        let most = (MAX_PIXELS / width / height).sqrt().floor().max(1.0);
        let view = View::new(self.window, scale.map_or(usual, |it| it as f32).min(most));
        let mut scene = self.scene(view)?;
        // In whole pixels of the bitmap, so that the image of marks fits when it is stretched.
        let whole = |side: f32| (side / view.zoom).ceil() * view.zoom;
        scene.bounds = Rect::new(0.0, 0.0, whole(scene.bounds.width), whole(scene.bounds.height));
        if outputs.iter().any(|output| matches!(output, Output::Html | Output::Json)) {
            self.add_marks(view, &mut scene);
        }
        Ok(scene)
    }

    fn scene(&self, view: View) -> Result<Scene, SourceError> {
        let frame = view.rect();
        let bounds = Rect::new(0.0, 0.0, frame.width.max(MIN_WIDTH), frame.height + LEGEND_HEIGHT);
        let mut scene = Scene::new(format!("Map: {}", self.layer.title()), bounds);
        let (mut pixels, visible) = surface::paint(self, view);
        let (mut items, mut labels) = (Vec::new(), Labels::new(self, view));
        for &overlay in self.overlays {
            overlays::draw(self, view, overlay, &mut pixels, &mut items, &mut labels)?;
        }
        let image = Arc::new(Image::new(view.width, view.height, pixels));
        scene.add(Placed { fit: Fit::Sharp, ..Placed::new(image, frame) });
        labels.name_layer(&visible);
        items.extend(labels.items);
        scene.add(Group::clipped(items, frame));
        let strip = Rect { y: frame.height, height: LEGEND_HEIGHT, ..bounds };
        scene.add(Figure::rect(strip).filled(theme::BACKGROUND));
        labels::legend(self, view, &visible, strip, &mut scene);
        Ok(scene)
    }

    /// Makes every province, state and region searchable, and every province clickable.
    fn add_marks(&self, view: View, scene: &mut Scene) {
        let (ground, map) = (self.ground, &self.ground.map);
        let mark = |entity: Entity, id: Id, bounds: Bounds, line: u32, details: Vec<String>| {
            Some(Mark {
                rect: view.rect_of(bounds).intersection(view.rect())?,
                id: entity.named(id),
                label: map.name_of(self.art, entity, id).unwrap_or_default(),
                source: format!("{}:{line}", map.file_of(entity, id)?.path()),
                details,
            })
        };
        let owned =
            |state: Option<Id>| Some(format!("Owner: {}", self.standings.get(&state?)?.owner?));
        let (holders, mut titles) = ([Entity::State, Entity::StrategicRegion], BTreeMap::new());
        for entity in holders {
            for area in areas_in(ground, entity, view.window) {
                let state = (entity == Entity::State).then_some(area.id);
                let people = state.and(area.manpower).map(|it| format!("Manpower: {it}"));
                let size = format!("{} provinces", area.provinces.len());
                let details = [size].into_iter().chain(owned(state)).chain(people).collect();
                let bounds = ground.bounds(&area.provinces);
                let Some(mark) =
                    bounds.and_then(|it| mark(entity, area.id, it, area.line, details))
                else {
                    continue;
                };
                let title = match &*mark.label {
                    "" => mark.id.clone(),
                    name => format!("{name} ({})", mark.id),
                };
                titles.insert((entity, area.id), title);
                scene.marks.push(mark);
            }
        }
        let mut numbers = Vec::new();
        for patch in &ground.shapes.patches {
            let province = map.provinces.with_colour(patch.colour);
            let marked =
                province.filter(|_| patch.bounds.meets(view.window)).and_then(|province| {
                    let id = province.id;
                    let title =
                        |entity| titles.get(&(entity, map.areas(entity).holding(id)?)).cloned();
                    let within = holders.into_iter().filter_map(title);
                    let kind = format!("{}, {}", province.surface.name(), province.terrain);
                    let details =
                        within.chain(owned(map.states.holding(id))).chain([kind]).collect();
                    mark(Entity::Province, id, patch.bounds, map.provinces.row(id)?.line, details)
                });
            numbers.push(if marked.is_some() { scene.marks.len() as u32 + 1 } else { 0 });
            scene.marks.extend(marked);
        }
        // An enlarged picture has no more to tell apart than the bitmap has.
        let bounds = scene.bounds.scaled(1.0 / view.zoom);
        scene.mark_map = Some(surface::numbered(ground, view.window, bounds, &numbers).into());
    }
}

/// The states, or the regions, that may be seen in a window.
fn areas_in(ground: &Ground, entity: Entity, window: Bounds) -> impl Iterator<Item = &Area> {
    let (map, areas) = (&ground.map, ground.map.areas(entity));
    let patches = ground.shapes.patches.iter().filter(|patch| patch.bounds.meets(window));
    let provinces = patches.filter_map(|patch| Some(map.provinces.with_colour(patch.colour)?.id));
    areas.holding_any(provinces).into_iter().filter_map(|id| areas.get(id))
}

//! What can be drawn over a layer: supply, crossings, points of value and the positions of models.

use hoi4d_index::SourceError;
use hoi4d_scene::{Colour, Figure, Font, Item, Point, Rect, theme};
use schemars::JsonSchema;
use serde::Deserialize;

use super::labels::Labels;
use super::surface::COAST;
use super::{Drawing, View};
use crate::Id;
use crate::map::Entity;
use crate::tables::{Adjacency, Building, Positioned, Railway, SupplyNode, Unit, Weather};

const INK: Colour = Colour::hex(0x14171a);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Overlay {
    Coastlines,
    Ports,
    VictoryPoints,
    Resources,
    StateBuildings,
    ProvinceBuildings,
    SupplyNodes,
    Railways,
    Adjacencies,
    BuildingPositions,
    UnitPositions,
    WeatherPositions,
    BorderQuality,
}

impl Overlay {
    /// Its entry in the legend.
    pub(super) fn key(self) -> (&'static str, Colour) {
        let (name, colour) = match self {
            Overlay::Coastlines => ("coastline", COAST),
            Overlay::Ports => ("port, with its level", 0x6cc8ff),
            Overlay::VictoryPoints => ("victory points", 0xffe14d),
            Overlay::Resources => ("resources", 0x8dff9b),
            Overlay::StateBuildings => ("state buildings", 0xffb36b),
            Overlay::ProvinceBuildings => ("province buildings", 0xe3a6ff),
            Overlay::SupplyNodes => ("supply node", 0xffffff),
            Overlay::Railways => ("railway, wider by level", 0x7a1616),
            Overlay::Adjacencies => ("crossing (impassable is dashed red)", 0x3dffe0),
            Overlay::BuildingPositions => ("building position", 0xff7b1c),
            Overlay::UnitPositions => ("unit position", 0x1c3dff),
            Overlay::WeatherPositions => ("weather position", 0xd9f4ff),
            Overlay::BorderQuality => ("X crossing or tiny province", 0xff2b2b),
        };
        (name, Colour::hex(colour))
    }
}

struct Pen<'a, 'b> {
    drawing: &'a Drawing<'a>,
    view: View,
    colour: Colour,
    /// Of an ordinary marker.
    size: f32,
    items: &'a mut Vec<Item>,
    labels: &'a mut Labels<'b>,
}

pub(super) fn draw(
    drawing: &Drawing<'_>,
    view: View,
    overlay: Overlay,
    pixels: &mut [[u8; 4]],
    items: &mut Vec<Item>,
    labels: &mut Labels<'_>,
) -> Result<(), SourceError> {
    let size = (view.zoom.sqrt() * 5.5).clamp(3.5, 12.0);
    let mut pen = Pen { drawing, view, colour: overlay.key().1, size, items, labels };
    let (ground, map, standings) = (drawing.ground, &drawing.ground.map, &drawing.standings);
    match overlay {
        Overlay::Coastlines => {}
        Overlay::Ports | Overlay::ProvinceBuildings => {
            let is_shown = |it: &(Id, &str, f64)| {
                it.2 > 0.0 && (overlay != Overlay::Ports || it.1 == "naval_base")
            };
            let all: Vec<_> = standings
                .values()
                .flat_map(|now| now.province_buildings())
                .filter(is_shown)
                .collect();
            for same in all.chunk_by(|a, b| a.0 == b.0) {
                let Some(at) = pen.place(same[0].0) else { continue };
                pen.diamond(at.moved(size / 2.0, 0.0));
                match overlay {
                    Overlay::Ports => pen.caption(at, || same[0].2.to_string()),
                    _ => pen.caption(at, || amounts(same.iter().map(|it| (it.1, it.2)))),
                }
            }
        }
        Overlay::VictoryPoints => {
            let mut all: Vec<_> = standings.values().flat_map(|now| now.victory_points()).collect();
            all.sort_by(|a, b| b.1.total_cmp(&a.1));
            for (id, value) in all {
                let Some(at) = pen.place(id) else { continue };
                pen.dot(at, size * (0.7 + (value as f32).clamp(0.0, 50.0).sqrt() / 6.0));
                let name = || {
                    map.name_of(drawing.art, Entity::Province, id)
                        .map_or(String::new(), |name| name + " ")
                };
                pen.caption(at, || format!("{}{value}", name()));
            }
        }
        Overlay::Resources | Overlay::StateBuildings => {
            for (state, now) in
                standings.iter().filter_map(|(&id, now)| Some((map.states.get(id)?, now)))
            {
                let mut all: Vec<_> = match overlay {
                    Overlay::Resources => state
                        .resources
                        .iter()
                        .map(|(name, &amount)| (name.as_str(), amount))
                        .collect(),
                    _ => now.buildings().collect(),
                };
                all.retain(|it| it.1 > 0.0);
                let Some(at) = ground
                    .anchor(&state.provinces)
                    .and_then(|it| view.shown(it))
                    .filter(|_| !all.is_empty())
                else {
                    continue;
                };
                let total: f64 = all.iter().map(|it| it.1).sum();
                let at = at.moved(if overlay == Overlay::Resources { -size } else { size }, size);
                pen.dot(at, size * (0.6 + (total as f32).min(200.0).sqrt() / 9.0));
                pen.caption(at, || amounts(all.into_iter()));
            }
        }
        Overlay::SupplyNodes => {
            for node in map.table::<SupplyNode>()?.values() {
                if let Some(at) = pen.place(node.province) {
                    pen.marker(Figure::rect(Rect::around(at, size, size)));
                }
            }
        }
        Overlay::Railways => {
            for railway in map.table::<Railway>()?.values() {
                let width = size / 8.0 * (1.0 + railway.level.min(6) as f32 / 2.0);
                for &[from, to] in railway.provinces.array_windows() {
                    let lines = pen.lines(from, to);
                    pen.items.extend(
                        lines.into_iter().map(|line| line.stroked(pen.colour, width).into()),
                    );
                }
            }
        }
        Overlay::Adjacencies => {
            for row in map.table::<Adjacency>()?.live() {
                for line in pen.lines(row.value.from, row.value.to) {
                    pen.items.push(Item::from(match row.value.is_impassable() {
                        true => line.stroked(theme::BAD, size / 3.0).dashed(size / 2.0, size / 3.0),
                        false => line.stroked(pen.colour, size / 3.0),
                    }));
                }
            }
        }
        Overlay::BuildingPositions => pen.positions::<Building>(0.35, pixels)?,
        Overlay::UnitPositions => pen.positions::<Unit>(0.35, pixels)?,
        Overlay::WeatherPositions => pen.positions::<Weather>(1.2, pixels)?,
        Overlay::BorderQuality => {
            let tiny = ground
                .shapes
                .patches
                .iter()
                .filter(|patch| crate::lint::is_tiny(patch))
                .map(|patch| patch.anchor);
            for at in tiny
                .chain(ground.shapes.crossings.iter().copied())
                .filter_map(|it| view.shown(it))
                .take(20_000)
            {
                pen.items.push(
                    Figure::ellipse(Rect::around(at, size * 2.5, size * 2.5))
                        .stroked(pen.colour, 2.0)
                        .into(),
                );
            }
        }
    }
    Ok(())
}

fn amounts<'a>(all: impl Iterator<Item = (&'a str, f64)>) -> String {
    all.map(|(name, amount)| format!("{name} {amount}")).collect::<Vec<_>>().join("\n")
}

impl Pen<'_, '_> {
    fn place(&self, province: Id) -> Option<Point> {
        self.view.shown(self.drawing.ground.patch(province)?.anchor)
    }

    fn marker(&mut self, figure: Figure) {
        let marker = Item::from(figure.filled(self.colour).stroked(INK, self.size / 8.0));
        self.labels.reserve(marker.bounds().grown(-1.0));
        self.items.push(marker);
    }

    fn dot(&mut self, at: Point, size: f32) {
        self.marker(Figure::ellipse(Rect::around(at, size, size)));
    }

    fn diamond(&mut self, at: Point) {
        let reach = self.size * 0.7;
        let corners = [(reach, 0.0), (0.0, reach), (-reach, 0.0), (0.0, -reach)];
        self.marker(Figure::polygon(corners.map(|(x, y)| at.moved(x, y)).into()));
    }

    /// Text under a marker, once the map is enlarged enough to hold it.
    fn caption(&mut self, at: Point, text: impl FnOnce() -> String) {
        if self.view.zoom > 1.9 {
            let (text, font) = (text(), Font::new(11.0, self.colour).bold());
            let down =
                self.size / 2.0 + 6.0 + font.line_height() * text.lines().count() as f32 / 2.0;
            self.labels.put(&text, &font, at.moved(0.0, down), f32::INFINITY);
        }
    }

    /// The line between two provinces, in two parts if the short way crosses the seam.
    fn lines(&self, from: Id, to: Id) -> Vec<Figure> {
        let ground = self.drawing.ground;
        let [Some(from), Some(to)] =
            [from, to].map(|id| ground.patch(id).map(|it| self.view.point(it.anchor)))
        else {
            return Vec::new();
        };
        let around = ground.shapes.header.width as f32 * self.view.zoom;
        let ends = match (to.x - from.x).abs() > around / 2.0 {
            true => {
                let shift = around.copysign(to.x - from.x);
                vec![[from, to.moved(-shift, 0.0)], [from.moved(shift, 0.0), to]]
            }
            false => vec![[from, to]],
        };
        let lines = ends.into_iter().map(|ends| Figure::line(ends.into()));
        lines
            .filter(|line| {
                Item::from(line.clone())
                    .bounds()
                    .grown(1.0)
                    .intersection(self.view.rect())
                    .is_some()
            })
            .collect()
    }

    /// There can be hundreds of thousands, so they are painted into the picture's pixels.
    fn positions<T: Positioned>(
        &self,
        share: f32,
        pixels: &mut [[u8; 4]],
    ) -> Result<(), SourceError> {
        let (ground, view) = (self.drawing.ground, self.view);
        let side = (self.size * share).round().max(1.0);
        let covered = |middle: f32, limit: u32| {
            let start = (middle - side / 2.0).round();
            (start as usize).min(limit as usize)..((start + side) as usize).min(limit as usize)
        };
        for position in ground.map.table::<T>()?.values().map(T::position) {
            let pixel = ground.shapes.header.pixel_under(position.x, position.z);
            let Some(at) = pixel.and_then(|it| view.shown(it)) else { continue };
            for y in covered(at.y, view.height) {
                pixels[y * view.width as usize..][covered(at.x, view.width)].fill(self.colour.0);
            }
        }
        Ok(())
    }
}

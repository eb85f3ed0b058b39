//! The map with its pixels: where each province lies, and what it touches.

use std::collections::BTreeSet;
use std::sync::Arc;

use hashbrown::HashMap;
use hoi4d_index::SourceError;
use hoi4d_tool::ToolError;

use crate::bitmap::{Bounds, Pixel, Rgb};
use crate::map::{Map, sorted};
use crate::shapes::{Patch, Shapes};
use crate::tables::{Adjacency, Building, Province, Record, Surface};
use crate::{Id, MAP_BITMAP_REQUIRED};

pub(crate) const BITMAP: &str = "provinces.bmp";

/// How far from its land a model that stands in the water is looked for, in pixels.
const SHORE_REACH: i32 = 3;

pub(crate) struct Ground {
    pub(crate) map: Map,
    pub(crate) shapes: Arc<Shapes>,
}

impl Ground {
    /// The inner error is a sentence that says why there are no pixels.
    pub(crate) fn of(map: &Map) -> Result<Result<Ground, String>, SourceError> {
        let absent = |name| Ok(Err(format!("no loaded layer has `{}`", map.path(name))));
        let Some(file) = map.file(BITMAP) else { return absent(BITMAP) };
        if map.file(Province::FILE).is_none() {
            return absent(Province::FILE);
        } else if map.provinces.all().next().is_none() {
            let problem = map.provinces.table.problem.unwrap_or("has no row that can be read");
            return Ok(Err(format!("`{}` {problem}", map.path(Province::FILE))));
        }
        let ground = Shapes::of(file)?.map(|shapes| Ground { map: map.clone(), shapes });
        Ok(ground.map_err(|problem| format!("`{}` {problem}", file.path())))
    }

    pub(crate) fn required(map: &Map) -> Result<Ground, ToolError> {
        Ground::of(map)?.map_err(|problem| ToolError::new(MAP_BITMAP_REQUIRED, problem))
    }

    pub(crate) fn patch(&self, id: Id) -> Option<&Patch> {
        self.shapes.patch(self.map.provinces.get(id)?.colour)
    }

    pub(crate) fn at(&self, pixel: Pixel) -> Option<&Province> {
        self.map.provinces.with_colour(self.shapes.at(pixel)?.colour)
    }

    pub(crate) fn under(&self, x: f32, z: f32) -> Option<&Province> {
        self.at(self.shapes.header.pixel_under(x, z)?)
    }

    /// The pixel at an offset from another, across the seam if need be.
    pub(crate) fn beside(&self, Pixel { x, y }: Pixel, right: i32, down: i32) -> Option<Pixel> {
        let x = (x as i32 + right).rem_euclid(self.shapes.header.width as i32) as u32;
        y.checked_add_signed(down)
            .filter(|&y| y < self.shapes.header.height)
            .map(|y| Pixel { x, y })
    }

    /// The land provinces within reach of a position, nearest first and with repeats.
    pub(crate) fn land_near(&self, x: f32, z: f32) -> impl Iterator<Item = Id> {
        let centre = self.shapes.header.pixel_under(x, z);
        let ring = |reach: i32| {
            let square = (-reach..=reach)
                .flat_map(move |down| (-reach..=reach).map(move |right| (right, down)));
            square.filter(move |(right, down): &(i32, i32)| right.abs().max(down.abs()) == reach)
        };
        let near = (0..=SHORE_REACH)
            .flat_map(ring)
            .filter_map(move |(right, down)| self.at(self.beside(centre?, right, down)?));
        near.filter(|province| province.surface == Surface::Land).map(|province| province.id)
    }

    /// Holds every pixel from which `land_near` can give a province.
    pub(crate) fn within_reach(&self, id: Id) -> Option<Bounds> {
        let header = self.shapes.header;
        let near = self.patch(id)?.bounds.padded(SHORE_REACH as u32, header);
        let may_wrap = near.x == 0 || near.right() == header.width;
        Some(if may_wrap { Bounds { x: 0, width: header.width, ..near } } else { near })
    }

    /// The province that a building's model belongs to.
    pub(crate) fn home_of(&self, building: &Building) -> Option<Id> {
        let is_afloat = &*building.at.kind == "floating_harbor";
        let served = (is_afloat && self.map.provinces.is(building.link, Surface::Land))
            .then_some(building.link);
        served.or_else(|| self.land_near(building.at.x, building.at.z).next())
    }

    /// The provinces that share an edge with one.
    pub(crate) fn neighbours(&self, id: Id) -> impl Iterator<Item = &Province> {
        let indices = self.patch(id).into_iter().flat_map(|patch| &patch.neighbours);
        indices.filter_map(|&index| {
            self.map.provinces.with_colour(self.shapes.patches[index as usize].colour)
        })
    }

    /// The provinces that share an edge with any of these, by id.
    pub(crate) fn around(&self, provinces: &[Id]) -> Vec<Id> {
        sorted(provinces.iter().flat_map(|&id| self.neighbours(id)).map(|province| province.id))
    }

    /// Whether land touches the sea, or the sea touches land.
    pub(crate) fn is_coastal(&self, province: &Province) -> bool {
        let other = match province.surface {
            Surface::Land => Surface::Sea,
            Surface::Sea => Surface::Land,
            Surface::Lake => return false,
        };
        self.neighbours(province.id).any(|neighbour| neighbour.surface == other)
    }

    pub(crate) fn land_pixels(&self, provinces: &[Id]) -> u64 {
        let land = provinces.iter().filter(|&&id| self.map.provinces.is(id, Surface::Land));
        land.filter_map(|&id| self.patch(id)).map(|patch| u64::from(patch.pixels)).sum()
    }

    pub(crate) fn bounds(&self, provinces: &[Id]) -> Option<Bounds> {
        provinces.iter().filter_map(|&id| self.patch(id)).map(|it| it.bounds).reduce(Bounds::union)
    }

    /// A window that shows what lies around some bounds.
    pub(crate) fn surroundings(&self, bounds: Bounds, padding: Option<u32>) -> Bounds {
        let margin = padding.unwrap_or((bounds.width.max(bounds.height) / 3).max(32));
        bounds.padded(margin, self.shapes.header)
    }

    /// A pixel of one of these provinces, near the middle of them all.
    pub(crate) fn anchor(&self, provinces: &[Id]) -> Option<Pixel> {
        let patches: Vec<_> = provinces.iter().filter_map(|&id| self.patch(id)).collect();
        let total: u64 = patches.iter().map(|patch| u64::from(patch.pixels)).sum();
        let mean = |along: fn(Pixel) -> u32| {
            patches.iter().map(|it| u64::from(along(it.anchor)) * u64::from(it.pixels)).sum::<u64>()
                / total.max(1)
        };
        let (x, y) = (mean(|at| at.x), mean(|at| at.y));
        let distance = |at: &Pixel| x.abs_diff(at.x.into()).pow(2) + y.abs_diff(at.y.into()).pow(2);
        patches.iter().map(|patch| patch.anchor).min_by_key(distance)
    }

    pub(crate) fn pixels(&self, id: Id) -> impl Iterator<Item = Pixel> {
        let runs = self.patch(id).into_iter().flat_map(|patch| self.shapes.runs(patch));
        runs.flat_map(|(y, columns)| columns.map(move |x| Pixel { x, y }))
    }

    pub(crate) fn routes(&self) -> Result<Routes<'_>, SourceError> {
        let mut routes = Routes { ground: self, crossings: HashMap::new(), walls: BTreeSet::new() };
        for row in self.map.table::<Adjacency>()?.live() {
            for (from, to) in [(row.value.from, row.value.to), (row.value.to, row.value.from)] {
                match row.value.is_impassable() {
                    true => _ = routes.walls.insert((from, to)),
                    false => routes.crossings.entry(from).or_default().push(to),
                }
            }
        }
        Ok(routes)
    }
}

/// Where one can go from a province: by its borders, and by `adjacencies.csv`.
pub(crate) struct Routes<'a> {
    ground: &'a Ground,
    crossings: HashMap<Id, Vec<Id>>,
    walls: BTreeSet<(Id, Id)>,
}

impl Routes<'_> {
    /// Walls included.
    fn touching(&self, id: Id) -> impl Iterator<Item = Id> {
        let crossings = self.crossings.get(&id).into_iter().flatten().copied();
        self.ground.neighbours(id).map(|province| province.id).chain(crossings)
    }

    pub(crate) fn touches(&self, from: Id, to: Id) -> bool {
        self.touching(from).any(|id| id == to)
    }

    pub(crate) fn from(&self, id: Id) -> impl Iterator<Item = Id> {
        self.touching(id).filter(move |&to| !self.walls.contains(&(id, to)))
    }
}

/// A colour that neither the table nor the bitmap has. `taken` are also avoided.
pub(crate) fn free_colour(map: &Map, ground: Option<&Ground>, taken: &[Rgb]) -> Rgb {
    // An odd step visits every colour, and sets those that follow each other far apart.
    let mut colours = (1..1u32 << 24).map(|number| number.wrapping_mul(0x9e_3779) & 0xff_ffff);
    colours
        .find(|colour| is_colour_free(map, ground, *colour) && !taken.contains(colour))
        .unwrap_or(0)
}

pub(crate) fn is_colour_free(map: &Map, ground: Option<&Ground>, colour: Rgb) -> bool {
    colour != 0
        && map.provinces.with_colour(colour).is_none()
        && ground.is_none_or(|it| it.shapes.patch(colour).is_none())
}

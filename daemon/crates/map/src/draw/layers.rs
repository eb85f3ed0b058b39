//! What colour each layer gives to each province.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use hoi4d_index::SourceError;
use hoi4d_syntax::fold_hash;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::bitmap::{Bounds, Rgb};
use crate::countries::{self, from_hsv};
use crate::ground::Ground;
use crate::map::sorted;
use crate::state::Standing;
use crate::tables::{Province, Surface};

const SEA: Rgb = 0x24405c;
const LAKE: Rgb = 0x3d6a8f;
const BLANK: Rgb = 0x8a8a84;
const UNDEFINED: Rgb = 0xff00ff;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Layer {
    Province,
    #[default]
    State,
    StrategicRegion,
    Terrain,
    Continent,
    Owner,
    Controller,
    Cores,
    Claims,
    Coast,
}

impl Layer {
    pub(super) fn title(self) -> &'static str {
        [
            "Provinces",
            "States",
            "Strategic regions",
            "Terrain",
            "Continents",
            "Owners",
            "Controllers",
            "Cores",
            "Claims",
            "Coasts",
        ][self as usize]
    }

    pub(super) fn is_political(self) -> bool {
        matches!(self, Layer::Owner | Layer::Controller | Layer::Cores | Layer::Claims)
    }
}

/// An entry of the legend.
pub(super) struct Key {
    pub(super) name: String,
    pub(super) colour: Rgb,
}

/// How one patch of the bitmap is drawn.
#[derive(Default)]
pub(super) struct Fill {
    /// More than one make stripes.
    pub(super) colours: Vec<Rgb>,
    /// The keys that it counts for.
    pub(super) keys: Vec<usize>,
    pub(super) province: Id,
    pub(super) is_water: bool,
    /// A thin border runs where `minor` changes, and a strong one where `major` does.
    pub(super) minor: u32,
    pub(super) major: u32,
}

#[derive(Default)]
pub(super) struct Colouring {
    /// By patch. Those outside the window are blank.
    pub(super) fills: Vec<Fill>,
    pub(super) keys: Vec<Key>,
    numbers: HashMap<String, usize>,
}

impl Colouring {
    pub(super) fn of<'a>(
        ground: &Ground,
        standings: &BTreeMap<Id, Standing<'a>>,
        layer: Layer,
        window: Bounds,
    ) -> Result<Colouring, SourceError> {
        let map = &ground.map;
        let tags_of = |now: &Standing<'a>| match layer {
            Layer::Controller => Vec::from_iter(now.controller),
            Layer::Cores => sorted(now.cores.clone()),
            Layer::Claims => sorted(now.claims.clone()),
            _ => Vec::from_iter(now.owner),
        };
        let by_state: HashMap<_, _> =
            standings.iter().map(|(&id, now)| (id, tags_of(now))).collect();
        let tags = sorted(by_state.values().filter(|_| layer.is_political()).flatten().copied());
        let countries = if tags.is_empty() {
            HashMap::new()
        } else {
            countries::colours(&map.snapshot, &tags)?
        };
        let continents = map.continents()?.unwrap_or_default();
        let mut colouring = Colouring::default();
        for patch in &ground.shapes.patches {
            let mut fill = Fill::default();
            if !patch.bounds.meets(window) {
                colouring.fills.push(fill);
                continue;
            }
            let Some(province @ &Province { id, surface, continent, .. }) =
                map.provinces.with_colour(patch.colour)
            else {
                colouring.key(&mut fill, "undefined colour", UNDEFINED);
                colouring.fills.push(fill);
                continue;
            };
            let (state, region) = (map.states.holding(id), map.regions.holding(id));
            let tags = state.filter(|_| surface == Surface::Land).and_then(|id| by_state.get(&id));
            let tags = tags.map_or(&[][..], Vec::as_slice);
            (fill.province, fill.is_water) = (id, surface != Surface::Land);
            fill.minor = state.filter(|_| !fill.is_water).unwrap_or(0);
            fill.major = match layer {
                Layer::StrategicRegion => region.unwrap_or(0),
                Layer::Province => fill.minor,
                Layer::Terrain | Layer::Coast => 0,
                Layer::Continent => continent,
                _ => tags
                    .iter()
                    .fold(0, |hash: u32, tag| hash.rotate_left(7) ^ fold_hash(tag.as_bytes())),
            };
            match (layer, surface) {
                (Layer::StrategicRegion, _) => match region {
                    Some(region) if fill.is_water => fill.colours.push(from_hsv(
                        0.52 + 0.14 * turn(region),
                        0.55,
                        0.35 + 0.25 * turn(region.wrapping_mul(7)),
                    )),
                    Some(region) => fill.colours.push(distinct(region)),
                    None => colouring.key(&mut fill, "no region", UNDEFINED),
                },
                (Layer::Coast, Surface::Sea) if ground.is_coastal(province) => {
                    colouring.key(&mut fill, "coastal sea", 0x3f86b8)
                }
                (_, Surface::Sea) => colouring.key(&mut fill, "sea", SEA),
                (_, Surface::Lake) => colouring.key(&mut fill, "lake", LAKE),
                (Layer::Coast, _) if ground.is_coastal(province) => {
                    colouring.key(&mut fill, "coastal land", 0xe8c872)
                }
                (Layer::Coast, _) => colouring.key(&mut fill, "inland", 0x6f8f62),
                (Layer::Province, _) => fill.colours.push(distinct(id)),
                (Layer::State, _) => match state {
                    Some(state) => fill.colours.push(distinct(state)),
                    None => colouring.key(&mut fill, "no state", BLANK),
                },
                (Layer::Terrain, _) => {
                    colouring.key(&mut fill, &province.terrain, terrain_colour(&province.terrain))
                }
                (Layer::Continent, _) => {
                    let name = continents.get((continent as usize).wrapping_sub(1)).cloned();
                    colouring.key(
                        &mut fill,
                        &name.unwrap_or(format!("continent {continent}")),
                        distinct(continent),
                    );
                }
                _ if tags.is_empty() => colouring.key(&mut fill, "none", BLANK),
                _ => tags.iter().for_each(|tag| {
                    let colour = countries
                        .get(tag)
                        .copied()
                        .unwrap_or_else(|| distinct(fold_hash(tag.as_bytes())));
                    colouring.key(&mut fill, tag, colour);
                }),
            }
            colouring.fills.push(fill);
        }
        Ok(colouring)
    }

    fn key(&mut self, fill: &mut Fill, name: &str, colour: Rgb) {
        let number = *self.numbers.entry_ref(name).or_insert_with(|| {
            self.keys.push(Key { name: name.into(), colour });
            self.keys.len() - 1
        });
        fill.keys.push(number);
        fill.colours.push(colour);
    }
}

/// From 0 to 1, and far apart for numbers that are close.
fn turn(number: u32) -> f32 {
    number.wrapping_mul(0x9e37_79b9) as f32 / u32::MAX as f32
}

fn distinct(number: u32) -> Rgb {
    from_hsv(turn(number), 0.3 + 0.12 * (number % 3) as f32, 0.74 + 0.06 * (number % 4) as f32)
}

/// `share` of the way from one colour to another.
pub(super) fn mixed(from: Rgb, to: Rgb, share: f32) -> Rgb {
    let (from, to) = (from.to_be_bytes().map(f32::from), to.to_be_bytes().map(f32::from));
    u32::from_be_bytes(std::array::from_fn(|part| {
        (from[part] + (to[part] - from[part]) * share) as u8
    }))
}

fn terrain_colour(name: &str) -> Rgb {
    match name {
        "plains" => 0xb9c97a,
        "forest" => 0x4f8a4b,
        "jungle" => 0x1f6b45,
        "hills" => 0xc0a062,
        "mountain" => 0x8a7466,
        "desert" => 0xecd9a0,
        "marsh" => 0x6aa89c,
        "urban" => 0xc65f5f,
        _ => distinct(fold_hash(name.as_bytes())),
    }
}

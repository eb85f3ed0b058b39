//! Chooses where new models stand, and which of them a state or province needs.
//!
//! That differs between versions of the game, so it is learned from the rest of `buildings.txt`.

use std::collections::BTreeMap;

use hashbrown::HashSet;
use hoi4d_index::SourceFile;

use super::editor::{Done, RowEdit};
use crate::Id;
use crate::bitmap::{Header, Pixel};
use crate::ground::Ground;
use crate::map::Map;
use crate::tables::{Building, Surface, Table};

const ON_LAND: [&str; 3] = ["bunker", "supply_node", "special_project_facility_spawn"];
pub(super) const ON_COAST: [&str; 6] = [
    "naval_base",
    "naval_base_spawn",
    "coastal_bunker",
    "floating_harbor",
    "naval_supply_hub",
    "naval_headquarters",
];
/// For a file with no rows to learn from.
const IN_STATE: [(&str, usize); 10] = [
    ("air_base", 1),
    ("anti_air_building", 3),
    ("arms_factory", 6),
    ("dockyard", 1),
    ("fuel_silo", 1),
    ("industrial_complex", 6),
    ("nuclear_reactor_spawn", 1),
    ("radar_station", 1),
    ("rocket_site_spawn", 1),
    ("synthetic_refinery", 1),
];
/// Just above the sea, for a map without its heightmap.
const USUAL_HEIGHT: f32 = 10.0;

/// The rows that each state and province has.
pub(super) struct Template {
    pub(super) in_state: BTreeMap<String, usize>,
    in_province: Vec<&'static str>,
    /// Whether a floating harbour stands at sea and names its land.
    harbours_float: bool,
}

impl Template {
    pub(super) fn of(table: &Table<Building>, map: &Map) -> Template {
        let mut counts: BTreeMap<&str, BTreeMap<Id, usize>> = BTreeMap::new();
        let models: Vec<_> = table.values().map(|it| &it.at).collect();
        for same in models.chunk_by(|a, b| (a.owner, &a.kind) == (b.owner, &b.kind)) {
            *counts.entry(&same[0].kind).or_default().entry(same[0].owner).or_default() +=
                same.len();
        }
        let states = counts.values().map(BTreeMap::len).max().unwrap_or(0);
        let has = |kind: &&str| {
            counts.contains_key(kind) || counts.is_empty() && !kind.starts_with("naval")
        };
        let mut in_province: Vec<_> = ON_LAND.into_iter().chain(ON_COAST).filter(has).collect();
        if !in_province.iter().any(|kind| kind.starts_with("naval_base")) {
            in_province.push("naval_base_spawn");
        }
        let is_common = |(kind, by_state): &(&&str, &BTreeMap<Id, usize>)| {
            !is_provincial(kind) && (by_state.len() * 2 > states || **kind == "dockyard")
        };
        let median = |(kind, by_state): (&&str, &BTreeMap<Id, usize>)| {
            let mut all: Vec<_> = by_state.values().copied().collect();
            all.sort_unstable();
            (kind.to_string(), all[(all.len() - 1) / 2])
        };
        let usual = IN_STATE
            .iter()
            .filter(|_| counts.is_empty())
            .map(|&(kind, count)| (kind.into(), count));
        let harbour = table.values().find(|it| &*it.at.kind == "floating_harbor");
        let harbours_float = harbour.is_none_or(|it| map.provinces.is(it.link, Surface::Land));
        Template {
            in_state: counts.iter().filter(is_common).map(median).chain(usual).collect(),
            in_province,
            harbours_float,
        }
    }
}

pub(super) fn is_provincial(kind: &str) -> bool {
    ON_LAND.contains(&kind) || ON_COAST.contains(&kind)
}

/// One of several pixels near the middle of a province.
pub(super) fn spot(ground: &Ground, province: Id, number: usize) -> Option<Pixel> {
    let anchor = ground.patch(province)?.anchor;
    let steps = [
        (0, 0),
        (1, 0),
        (-1, 0),
        (0, 1),
        (0, -1),
        (1, 1),
        (-1, -1),
        (1, -1),
        (-1, 1),
        (2, 0),
        (-2, 0),
        (0, 2),
        (0, -2),
    ];
    let around =
        steps.iter().filter_map(|(right, down)| ground.beside(anchor, right * 2, down * 2));
    around.filter(|&pixel| ground.at(pixel).is_some_and(|it| it.id == province)).cycle().nth(number)
}

#[derive(Clone, Copy)]
struct Shore {
    land: Pixel,
    /// Beside `land`, in the province `sea`.
    water: Pixel,
    sea: Id,
}

/// The middle of a province's coast.
fn shore(ground: &Ground, province: Id) -> Option<Shore> {
    let sea_beside = |pixel: Pixel| {
        let mut around = [(0, 1), (1, 0), (0, -1), (-1, 0)]
            .into_iter()
            .filter_map(|(right, down)| ground.beside(pixel, right, down));
        around.find_map(|water| {
            let sea = ground.at(water).filter(|it| it.surface == Surface::Sea)?.id;
            Some(Shore { land: pixel, water, sea })
        })
    };
    let coast: Vec<_> = ground.pixels(province).filter_map(sea_beside).collect();
    coast.get(coast.len() / 2).copied()
}

/// Turns pixels into the game's `x;y;z`.
pub(super) struct Surveyor<'a> {
    header: Header,
    heights: Option<(Header, hoi4d_syntax::Bytes)>,
    ground: &'a Ground,
}

impl<'a> Surveyor<'a> {
    pub(super) fn of(ground: &'a Ground) -> Done<Surveyor<'a>> {
        let header = ground.shapes.header;
        let read = |file: SourceFile<'_>| {
            file.cached(|| {
                let bytes = file.read()?;
                let (size, header) = (bytes.len(), Header::read(&bytes, bytes.len() as u64, 8));
                Ok((header.ok().map(|header| (header, bytes)), size))
            })
        };
        let heights = ground.map.file("heightmap.bmp").map(read).transpose()?;
        let heights = heights.and_then(|it| (*it).clone());
        Ok(Surveyor {
            header,
            heights: heights.filter(|(own, _)| own.bounds() == header.bounds()),
            ground,
        })
    }

    fn cells(&self, pixel: Pixel) -> [String; 3] {
        // A step of grey is a tenth of a unit, and the sea is at 95.
        let height = self.heights.as_ref().map_or(USUAL_HEIGHT, |(own, bytes)| {
            f32::from(bytes[own.offset(pixel)].max(95)) / 10.0
        });
        let (x, z) = self.header.position_of(pixel);
        [x, height, z].map(|it| format!("{it:.2}"))
    }

    pub(super) fn place(&self, pixel: Pixel) -> String {
        self.cells(pixel).join(";")
    }

    /// Moves a row of buildings or units into a province.
    pub(super) fn moved_into(&self, province: Id, number: usize) -> Option<RowEdit> {
        Some(RowEdit::Cells(
            (2..).zip(self.cells(spot(self.ground, province, number % 13)?)).collect(),
        ))
    }
}

/// The rows that these states and provinces lack. `rows` are those of their states, with the state.
pub(super) fn missing_buildings(
    ground: &Ground,
    template: &Template,
    rows: &[(Id, &Building)],
    states: &[Id],
    provinces: &[Id],
) -> Done<Vec<String>> {
    let (map, surveyor, mut new) = (&ground.map, Surveyor::of(ground)?, Vec::new());
    let mut add = |state: Id, kind: &str, pixel: Pixel, link: Id| {
        new.push(format!("{state};{kind};{};0.00;{link}", surveyor.place(pixel)))
    };
    let is_land = |id: &Id| map.provinces.is(*id, Surface::Land) && ground.patch(*id).is_some();
    let is_coastal = |id: &Id| map.provinces.get(*id).is_some_and(|it| ground.is_coastal(it));
    let mut counts = BTreeMap::<_, usize>::new();
    rows.iter().for_each(|(state, it)| *counts.entry((*state, &*it.at.kind)).or_default() += 1);
    for state in states.iter().filter_map(|&id| map.states.get(id)) {
        let land: Vec<_> = state.provinces.iter().copied().filter(is_land).collect();
        let mut turns = land
            .iter()
            .cycle()
            .enumerate()
            .map(|(turn, &id)| spot(ground, id, 1 + turn / land.len()));
        for (kind, &wanted) in &template.in_state {
            for _ in counts.get(&(state.id, kind)).copied().unwrap_or(0)..wanted {
                let pixel = match &**kind {
                    "dockyard" => land
                        .iter()
                        .copied()
                        .find(is_coastal)
                        .and_then(|id| shore(ground, id))
                        .map(|it| it.land),
                    _ => turns.next().flatten(),
                };
                pixel.inspect(|&pixel| add(state.id, kind, pixel, 0));
            }
        }
    }
    let provincial =
        rows.iter().filter(|(_, it)| !provinces.is_empty() && is_provincial(&it.at.kind));
    let present: HashSet<_> =
        provincial.filter_map(|(_, it)| Some((ground.home_of(it)?, &*it.at.kind))).collect();
    for (id, state) in provinces
        .iter()
        .copied()
        .filter(is_land)
        .filter_map(|id| Some((id, map.states.holding(id)?)))
    {
        let coast =
            std::cell::LazyCell::new(|| is_coastal(&id).then(|| shore(ground, id)).flatten());
        for (number, &kind) in template
            .in_province
            .iter()
            .enumerate()
            .filter(|&(_, &kind)| !present.contains(&(id, kind)))
        {
            let place = match kind {
                _ if !ON_COAST.contains(&kind) => spot(ground, id, number).map(|pixel| (pixel, 0)),
                "floating_harbor" if template.harbours_float => coast.map(|it| (it.water, id)),
                "coastal_bunker" => coast.map(|it| (it.land, 0)),
                _ => coast.map(|it| (it.land, it.sea)),
            };
            if let Some((pixel, link)) = place {
                add(state, kind, pixel, link);
            }
        }
    }
    Ok(new)
}

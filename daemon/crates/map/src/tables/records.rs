//! What a row of each table says.

use std::sync::Arc;

use hashbrown::HashMap;
use hoi4d_index::{SourceError, SourceFile};
use hoi4d_syntax::Token;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::{Record, Row, RowKey, Table, parsed};
use crate::Id;
use crate::bitmap::Rgb;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Surface {
    Land,
    Sea,
    Lake,
}

impl Surface {
    pub(crate) fn name(self) -> &'static str {
        ["land", "sea", "lake"][self as usize]
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct Province {
    pub(crate) id: Id,
    pub(crate) colour: Rgb,
    pub(crate) surface: Surface,
    /// As the table says. The game goes by the bitmap.
    pub(crate) is_coastal: bool,
    pub(crate) terrain: SmolStr,
    pub(crate) continent: u32,
}

impl Record for Province {
    const FILE: &'static str = "definition.csv";

    fn read(cells: &[Token<'_>]) -> Option<Province> {
        let &[id, red, green, blue, surface, coastal, terrain, continent] = cells.first_chunk()?;
        let surfaces = [Surface::Land, Surface::Sea, Surface::Lake];
        Some(Province {
            id: parsed(id)?,
            colour: u32::from_be_bytes([0, parsed(red)?, parsed(green)?, parsed(blue)?]),
            surface: surfaces.into_iter().find(|it| surface.is(it.name()))?,
            is_coastal: coastal.is("true"),
            terrain: terrain.text().into(),
            continent: parsed(continent)?,
        })
    }
}

/// `definition.csv`, by id and by colour. The first of two rows stands, and row 0 is left out.
#[derive(Default)]
pub(crate) struct Provinces {
    pub(crate) table: Arc<Table<Province>>,
    by_id: HashMap<Id, RowKey>,
    by_colour: HashMap<Rgb, RowKey>,
    pub(crate) has_bare_line_feeds: bool,
}

impl Provinces {
    pub(crate) fn of(file: SourceFile<'_>) -> Result<Arc<Provinces>, SourceError> {
        file.cached(|| {
            let table = Table::<Province>::of(file)?;
            let mut by_id = HashMap::with_capacity(table.rows.len());
            let mut by_colour = by_id.clone();
            for (key, province) in table.rows.keyed().filter(|(_, it)| it.id != 0) {
                by_id.entry(province.id).or_insert(key);
                by_colour.entry(province.colour).or_insert(key);
            }
            let source = file.read()?;
            let has_bare_line_feeds = table.problem.is_none()
                && memchr::memchr_iter(b'\n', &source).any(|at| !source[..at].ends_with(b"\r"));
            let size = table.rows.len() * 50;
            Ok((Provinces { table, by_id, by_colour, has_bare_line_feeds }, size))
        })
    }

    pub(crate) fn row(&self, id: Id) -> Option<Row<&Province>> {
        Some(self.table.rows.at(*self.by_id.get(&id)?))
    }

    pub(crate) fn get(&self, id: Id) -> Option<&Province> {
        self.row(id).map(|row| row.value)
    }

    pub(crate) fn with_colour(&self, colour: Rgb) -> Option<&Province> {
        Some(self.table.rows.at(*self.by_colour.get(&colour)?).value)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Province> {
        self.table.values().filter(|province| province.id != 0)
    }

    pub(crate) fn is(&self, id: Id, surface: Surface) -> bool {
        self.get(id).is_some_and(|province| province.surface == surface)
    }
}

#[derive(Clone, Serialize)]
pub(crate) struct Adjacency {
    pub(crate) from: Id,
    pub(crate) to: Id,
    #[serde(rename = "type")]
    pub(crate) kind: Box<str>,
    pub(crate) through: Option<Id>,
    pub(crate) rule: Box<str>,
}

impl Adjacency {
    /// In either direction.
    pub(crate) fn joins(&self, a: Id, b: Id) -> bool {
        [(a, b), (b, a)].contains(&(self.from, self.to))
    }

    pub(crate) fn is_impassable(&self) -> bool {
        self.kind.eq_ignore_ascii_case("impassable")
    }
}

impl Table<Adjacency> {
    /// The rows that the game reads.
    pub(crate) fn live(&self) -> impl Iterator<Item = Row<&Adjacency>> {
        let end = self.terminator.as_ref().map_or(u32::MAX, |row| row.line);
        self.rows.iter().take_while(move |row| row.line < end)
    }
}

impl Record for Adjacency {
    const FILE: &'static str = "adjacencies.csv";
    const EMPTY: &'static str = "From;To;Type;Through;start_x;start_y;stop_x;stop_y;adjacency_rule_name;Comment\n\
        -1;-1;;-1;-1;-1;-1;-1;-1\n";

    fn read(cells: &[Token<'_>]) -> Option<Adjacency> {
        let &[from, to, kind, through] = cells.first_chunk()?;
        let rule = cells.get(8).map(|rule| rule.text().into()).unwrap_or_default();
        let (kind, through) = (kind.text().into(), parsed(through));
        Some(Adjacency { from: parsed(from)?, to: parsed(to)?, kind, through, rule })
    }
}

#[derive(Clone, Serialize)]
pub(crate) struct Railway {
    pub(crate) level: u32,
    /// How many provinces the row says that it has.
    #[serde(skip)]
    pub(crate) count: usize,
    pub(crate) provinces: Vec<Id>,
}

impl Record for Railway {
    const FILE: &'static str = "railways.txt";
    const HAS_SEMICOLONS: bool = false;

    fn read(cells: &[Token<'_>]) -> Option<Railway> {
        let (&[level, count], rest) = cells.split_first_chunk()?;
        let provinces = rest.iter().copied().map(parsed).collect::<Option<_>>()?;
        Some(Railway { level: parsed(level)?, count: parsed(count)?, provinces })
    }
}

#[derive(Clone)]
pub(crate) struct SupplyNode {
    pub(crate) level: u32,
    pub(crate) province: Id,
}

impl Record for SupplyNode {
    const FILE: &'static str = "supply_nodes.txt";
    const HAS_SEMICOLONS: bool = false;

    fn read(cells: &[Token<'_>]) -> Option<SupplyNode> {
        let &[level, province] = cells.first_chunk()?;
        Some(SupplyNode { level: parsed(level)?, province: parsed(province)? })
    }
}

/// A row of any of the three tables of positions.
#[derive(Clone)]
pub(crate) struct Position {
    /// A state for a building, a province for a unit, and a region for weather.
    pub(crate) owner: Id,
    /// The building, the number of the unit's pose, or the weather's size.
    pub(crate) kind: SmolStr,
    pub(crate) x: f32,
    pub(crate) z: f32,
}

impl Position {
    fn read([owner, kind, x, z]: [Token<'_>; 4]) -> Option<Position> {
        Some(Position {
            owner: parsed(owner)?,
            kind: kind.text().into(),
            x: parsed(x)?,
            z: parsed(z)?,
        })
    }
}

pub(crate) trait Positioned: Record {
    fn position(&self) -> &Position;
}

#[derive(Clone)]
pub(crate) struct Building {
    pub(crate) at: Position,
    /// For a port, the sea that it opens on. For a floating harbour, the land that it serves.
    pub(crate) link: Id,
}

impl Building {
    pub(crate) fn is_port(&self) -> bool {
        matches!(&*self.at.kind, "naval_base" | "naval_base_spawn")
    }
}

impl Record for Building {
    const FILE: &'static str = "buildings.txt";

    fn read(cells: &[Token<'_>]) -> Option<Building> {
        let &[state, kind, x, _, z, _] = cells.first_chunk()?;
        let link = cells.get(6).copied().and_then(parsed).unwrap_or(0);
        Some(Building { at: Position::read([state, kind, x, z])?, link })
    }
}

#[derive(Clone)]
pub(crate) struct Unit(pub(crate) Position);

impl Record for Unit {
    const FILE: &'static str = "unitstacks.txt";

    fn read(cells: &[Token<'_>]) -> Option<Unit> {
        let &[province, kind, x, _, z] = cells.first_chunk()?;
        Position::read([province, kind, x, z]).map(Unit)
    }
}

#[derive(Clone)]
pub(crate) struct Weather(pub(crate) Position);

impl Record for Weather {
    const FILE: &'static str = "weatherpositions.txt";

    fn read(cells: &[Token<'_>]) -> Option<Weather> {
        let &[region, x, _, z, size] = cells.first_chunk()?;
        Position::read([region, size, x, z]).map(Weather)
    }
}

impl Positioned for Building {
    fn position(&self) -> &Position {
        &self.at
    }
}

impl Positioned for Unit {
    fn position(&self) -> &Position {
        &self.0
    }
}

impl Positioned for Weather {
    fn position(&self) -> &Position {
        &self.0
    }
}

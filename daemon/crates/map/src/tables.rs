//! The map's tables, each read into typed rows that remember where they stand.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;
use hoi4d_index::{SourceError, SourceFile};
use hoi4d_syntax::{
    LineCounter, Span, SyntaxErrorKind, Token, differences, saving_error, spreadsheet_error,
    table_rows_in,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::Id;
use crate::bitmap::Rgb;

pub(crate) trait Record: Clone + Send + Sync + 'static {
    /// Under `map/`, unless `default.map` gives another name.
    const FILE: &'static str;
    /// What a file without rows holds.
    const EMPTY: &'static str = "";
    const HAS_SEMICOLONS: bool = true;

    fn read(cells: &[Token<'_>]) -> Option<Self>;
}

#[derive(Clone)]
pub(crate) struct Row<T> {
    pub(crate) span: Span,
    pub(crate) line: u32,
    pub(crate) value: T,
}

pub(crate) struct Table<T> {
    /// Why none of it is known. It completes a sentence that starts with the file's name.
    pub(crate) problem: Option<&'static str>,
    pub(crate) rows: Vec<Row<T>>,
    /// Rows that start with a number and cannot be read, with that number if it is an id.
    pub(crate) malformed: Vec<Row<Option<Id>>>,
    /// The first row that starts with a word.
    pub(crate) heading: Option<Row<()>>,
    /// The first row that starts with `-1`, which ends the adjacencies.
    pub(crate) terminator: Option<Row<()>>,
    pub(crate) has_bare_line_feeds: bool,
}

impl<T> Default for Table<T> {
    fn default() -> Table<T> {
        Table {
            problem: None,
            rows: Vec::new(),
            malformed: Vec::new(),
            heading: None,
            terminator: None,
            has_bare_line_feeds: false,
        }
    }
}

impl<T: Record> Table<T> {
    pub(crate) fn of(file: SourceFile<'_>) -> Result<Arc<Table<T>>, SourceError> {
        Table::made(file, |table, source| {
            table.read_rows(source, 0..source.len(), &mut LineCounter::new(source));
        })
    }

    /// The table of `file`, which is an edit of `old`, the source of this one.
    pub(crate) fn edited(
        &self,
        old: &[u8],
        file: SourceFile<'_>,
    ) -> Result<Arc<Table<T>>, SourceError> {
        // Of these only the first is known, and it may be the row that goes.
        if self.problem.is_some() || self.heading.is_some() || self.terminator.is_some() {
            return Table::of(file);
        }
        Table::made(file, |table, new| {
            let ([mut old_lines, mut lines], mut done) =
                ([old, new].map(LineCounter::new), [0u32; 2]);
            let end = [old, new].map(|source| source.len()..source.len());
            table.rows.reserve(self.rows.len() + self.rows.len() / 64);
            for [from, to] in differences([old, new]).into_iter().chain([end]) {
                let shift = [
                    done[1].wrapping_sub(done[0]),
                    lines.line_of(done[1]).wrapping_sub(old_lines.line_of(done[0])),
                ];
                table.rows.extend(moved(&self.rows, done[0]..from.start as u32, shift));
                table.malformed.extend(moved(&self.malformed, done[0]..from.start as u32, shift));
                done = [from.end as u32, to.end as u32];
                table.read_rows(new, to, &mut lines);
            }
        })
    }

    /// `fill` adds the rows of the source.
    fn made(
        file: SourceFile<'_>,
        fill: impl FnOnce(&mut Table<T>, &[u8]),
    ) -> Result<Arc<Table<T>>, SourceError> {
        file.cached(|| {
            let source = file.read()?;
            let error = saving_error(&source)
                .or_else(|| spreadsheet_error(&source).filter(|_| T::HAS_SEMICOLONS));
            let problem = error.map(|error| match error.kind {
                SyntaxErrorKind::Utf16 => "is UTF-16, and the game reads only UTF-8",
                SyntaxErrorKind::BareCarriageReturns => "has lines that end in CR alone",
                _ => "needs unquoted cells with `;` between them",
            });
            if problem.is_some() {
                return Ok((Table { problem, ..Table::default() }, 0));
            }
            let mut table = Table::default();
            fill(&mut table, &source);
            table.has_bare_line_feeds =
                memchr::memchr_iter(b'\n', &source).any(|at| !source[..at].ends_with(b"\r"));
            let size = table.rows.capacity() * size_of::<Row<T>>() + source.len() / 8;
            Ok((table, size))
        })
    }

    fn read_rows(&mut self, source: &[u8], part: Range<usize>, lines: &mut LineCounter<'_>) {
        for row in table_rows_in(source, part) {
            let (span, line, cells) = (row.span, lines.line_of(row.span.start), row.cells());
            let place = Row { span, line, value: () };
            match (cells.first(), T::read(&cells)) {
                (_, Some(value)) => self.rows.push(Row { span, line, value }),
                (Some(first), _) if first.bytes == b"-1" => {
                    _ = self.terminator.get_or_insert(place)
                }
                (Some(first), _) if first.is_number() => {
                    self.malformed.push(Row { span, line, value: parsed(*first) })
                }
                (Some(first), _) if first.bytes.first().is_some_and(u8::is_ascii_alphabetic) => {
                    _ = self.heading.get_or_insert(place)
                }
                _ => {}
            }
        }
    }

    /// Whether every row is known.
    pub(crate) fn is_read(&self) -> bool {
        self.problem.is_none() && self.malformed.is_empty()
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &T> {
        self.rows.iter().map(|row| &row.value)
    }
}

/// The rows that start in a part of their file, moved by some bytes and lines, which wrap if negative.
fn moved<T: Clone>(
    rows: &[Row<T>],
    part: Range<u32>,
    [bytes, lines]: [u32; 2],
) -> impl Iterator<Item = Row<T>> {
    let [first, end] =
        [part.start, part.end].map(|at| rows.partition_point(|it| it.span.start < at));
    rows[first..end].iter().map(move |Row { span, line, value }| Row {
        span: Span { start: span.start.wrapping_add(bytes), end: span.end.wrapping_add(bytes) },
        line: line.wrapping_add(lines),
        value: value.clone(),
    })
}

pub(crate) fn parsed<T: std::str::FromStr>(token: Token<'_>) -> Option<T> {
    str::from_utf8(token.bytes).ok()?.parse().ok()
}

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
    by_id: HashMap<Id, u32>,
    by_colour: HashMap<Rgb, u32>,
}

impl Provinces {
    pub(crate) fn of(file: SourceFile<'_>) -> Result<Arc<Provinces>, SourceError> {
        file.cached(|| {
            let table = Table::<Province>::of(file)?;
            let real = || table.rows.iter().enumerate().rev().filter(|(_, row)| row.value.id != 0);
            let by_id = real().map(|(index, row)| (row.value.id, index as u32)).collect();
            let by_colour = real().map(|(index, row)| (row.value.colour, index as u32)).collect();
            let size = table.rows.len() * 40;
            Ok((Provinces { table, by_id, by_colour }, size))
        })
    }

    pub(crate) fn row(&self, id: Id) -> Option<&Row<Province>> {
        self.by_id.get(&id).map(|&index| &self.table.rows[index as usize])
    }

    pub(crate) fn get(&self, id: Id) -> Option<&Province> {
        self.row(id).map(|row| &row.value)
    }

    pub(crate) fn with_colour(&self, colour: Rgb) -> Option<&Province> {
        self.by_colour.get(&colour).map(|&index| &self.table.rows[index as usize].value)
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
    pub(crate) fn live(&self) -> &[Row<Adjacency>] {
        let end = self.terminator.as_ref().map_or(u32::MAX, |row| row.line);
        &self.rows[..self.rows.partition_point(|row| row.line < end)]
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

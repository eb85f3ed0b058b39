//! The map's tables, each read into typed rows that remember where they stand.

mod records;
mod rows;

use std::ops::Range;
use std::sync::Arc;

use hoi4d_index::{SourceError, SourceFile};
use hoi4d_syntax::{
    LineCounter, SyntaxErrorKind, Token, differences, saving_error, spreadsheet_error,
    table_rows_in,
};

pub(crate) use records::*;
pub(crate) use rows::{Row, RowKey, Rows};

use crate::Id;
use rows::Shift;

pub(crate) trait Record: Clone + Send + Sync + 'static {
    /// Under `map/`, unless `default.map` gives another name.
    const FILE: &'static str;
    /// What a file without rows holds.
    const EMPTY: &'static str = "";
    const HAS_SEMICOLONS: bool = true;

    fn read(cells: &[Token<'_>]) -> Option<Self>;
}

pub(crate) struct Table<T> {
    /// Why none of it is known. It completes a sentence that starts with the file's name.
    pub(crate) problem: Option<&'static str>,
    pub(crate) rows: Rows<T>,
    /// Rows that start with a number and cannot be read, with that number if it is an id.
    pub(crate) malformed: Rows<Option<Id>>,
    /// The first row that starts with a word.
    pub(crate) heading: Option<Row<()>>,
    /// The first row that starts with `-1`, which ends the adjacencies.
    pub(crate) terminator: Option<Row<()>>,
}

impl<T> Default for Table<T> {
    fn default() -> Table<T> {
        Table {
            problem: None,
            rows: Rows::default(),
            malformed: Rows::default(),
            heading: None,
            terminator: None,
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
            for [from, to] in differences([old, new]).into_iter().chain([end]) {
                let shift = Shift {
                    bytes: done[1].wrapping_sub(done[0]),
                    lines: lines.line_of(done[1]).wrapping_sub(old_lines.line_of(done[0])),
                };
                table.rows.carry(&self.rows, done[0]..from.start as u32, shift);
                table.malformed.carry(&self.malformed, done[0]..from.start as u32, shift);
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
            let size = table.rows.own_size() + table.malformed.own_size();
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
        self.rows.iter().map(|row| row.value)
    }
}

pub(crate) fn parsed<T: std::str::FromStr>(token: Token<'_>) -> Option<T> {
    str::from_utf8(token.bytes).ok()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use hoi4d_index::Snapshot;
    use hoi4d_layers::GamePath;

    use super::*;

    const PATH: &str = "map/supply_nodes.txt";

    fn holding(base: &Snapshot, source: &str) -> Snapshot {
        base.with([(GamePath::parse(PATH).unwrap(), Some(source.to_owned().into()))])
    }

    #[test]
    fn an_edited_table_equals_one_that_is_read_anew() {
        let shown = |table: &Table<SupplyNode>| {
            let rows = table.rows.iter().chain(table.rows.keyed().map(|it| table.rows.at(it.0)));
            let rows = rows.map(|row| (row.span, row.line, Some(row.value.province)));
            let malformed = table.malformed.iter().map(|row| (row.span, row.line, *row.value));
            rows.chain(malformed).collect::<Vec<_>>()
        };
        let (base, mut random) = (hoi4d_testkit::example(), fastrand::Rng::with_seed(1));
        let line = |random: &mut fastrand::Rng| match random.u32(..40) {
            0 => "7 x\n".into(),
            1 => "\r\n".into(),
            2 => "# note\n".into(),
            _ => format!("1 {}\r\n", random.u32(..50)),
        };
        let mut lines: Vec<String> = (0..3_000).map(|_| line(&mut random)).collect();
        let text = |lines: &[String]| format!("\u{feff}{}", lines.concat().trim_end());
        let mut table = Table::of(holding(&base, &text(&lines)).file(PATH).unwrap()).unwrap();
        for _ in 0..60 {
            let old = text(&lines);
            for _ in 0..random.usize(1..6) {
                let start =
                    [0, lines.len(), random.usize(..=lines.len())][random.usize(..6).min(2)];
                let end = (start + random.usize(..40)).min(lines.len());
                let added: Vec<_> = (0..random.usize(..40)).map(|_| line(&mut random)).collect();
                lines.splice(start..end, added);
            }
            let (new, mut fresh) = (text(&lines), Table::default());
            table = table.edited(old.as_bytes(), holding(&base, &new).file(PATH).unwrap()).unwrap();
            fresh.read_rows(new.as_bytes(), 0..new.len(), &mut LineCounter::new(new.as_bytes()));
            assert_eq!(shown(&table), shown(&fresh));
        }
    }
}

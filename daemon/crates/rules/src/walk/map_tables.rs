//! What the map's tables define and name: provinces, adjacencies, supply nodes and railways.

use hoi4d_syntax::{Span, Token, saving_error, spreadsheet_error, table_rows};

use super::{Role, Walker};
use crate::{FileClass, Kind, Scope};

impl Walker<'_> {
    pub(super) fn map_table(&mut self, class: FileClass, source: &[u8]) {
        let has_semicolons = matches!(class, FileClass::PROVINCES | FileClass::ADJACENCIES);
        let error =
            saving_error(source).or_else(|| spreadsheet_error(source).filter(|_| has_semicolons));
        self.syntax_errors(error.as_slice());
        for row in table_rows(source) {
            let (span, cells) = (row.span, row.cells());
            match (class, &cells[..]) {
                (FileClass::PROVINCES, &[id, red, green, blue, ..]) if id.is_number() => {
                    self.define(Kind::PROVINCE, id.bytes, id.span, span);
                    self.define_joined(Kind::PROVINCE_COLOR, [red, green, blue], b',', span);
                }
                // The game stops reading at this row.
                (FileClass::ADJACENCIES, [first, ..]) if first.bytes == b"-1" => break,
                (FileClass::ADJACENCIES, &[from, to, _, through, ..]) if from.is_number() => {
                    self.define_joined(Kind::ADJACENCY, [from, to], b'-', span);
                    self.provinces(&[from, to, through]);
                }
                (FileClass::SUPPLY_NODES, &[_, province]) => {
                    self.define(Kind::SUPPLY_NODE, province.bytes, province.span, span);
                    self.provinces(&[province]);
                }
                (FileClass::RAILWAYS, &[_, _, first, .., last]) => {
                    self.define_joined(Kind::RAILWAY, [first, last], b'-', span);
                    self.provinces(&cells[2..]);
                }
                _ => {}
            }
        }
    }

    fn define_joined<const N: usize>(
        &mut self,
        kind: Kind,
        cells: [Token<'_>; N],
        joint: u8,
        row: Span,
    ) {
        let name_span = Span { end: cells[N - 1].span.end, ..cells[0].span };
        self.define(kind, &cells.map(|cell| cell.bytes).join(&joint), name_span, row);
    }

    fn provinces(&mut self, cells: &[Token<'_>]) {
        for &cell in cells.iter().filter(|cell| cell.is_number() && cell.bytes != b"-1") {
            self.refer(Kind::PROVINCE, cell, Role::Use, Scope::Unknown);
        }
    }
}

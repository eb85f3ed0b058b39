//! The map's tables: one row a line, with cells between semicolons or spaces.

use std::ops::Range;

use memchr::{memchr, memchr_iter};

use crate::{Span, SyntaxError, SyntaxErrorKind, Token, text_start};

#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// The row without its comment, its line ending or the space around it.
    pub span: Span,
    text: Token<'a>,
}

impl<'a> Row<'a> {
    /// Between semicolons a cell may be empty. Between spaces it may not, as rows have stray ones.
    pub fn cells(self) -> Vec<Token<'a>> {
        let mut cells = Vec::with_capacity(8);
        if self.text.bytes.contains(&b';') {
            cells.extend(self.text.split(b';').map(Token::trim));
        } else {
            let words = self.text.split(b' ').flat_map(|word| word.split(b'\t'));
            cells.extend(words.filter(|word| !word.bytes.is_empty()));
        }
        cells
    }
}

/// For a table that needs semicolons: its first numbered row, if a spreadsheet saved it otherwise.
pub fn spreadsheet_error(source: &[u8]) -> Option<SyntaxError> {
    let is_numbered =
        |row: &Row<'_>| matches!(row.text.bytes, [b'0'..=b'9', ..] | [b'"', b'0'..=b'9', ..]);
    let Row { span, text } = table_rows(source).find(is_numbered)?;
    (text.bytes.starts_with(b"\"") || !text.bytes.contains(&b';'))
        .then_some(SyntaxError { kind: SyntaxErrorKind::SpreadsheetCells, span })
}

/// The rows that hold anything.
pub fn table_rows(source: &[u8]) -> impl Iterator<Item = Row<'_>> {
    table_rows_in(source, 0..source.len())
}

/// The same for some whole lines of a file.
pub fn table_rows_in(source: &[u8], lines: Range<usize>) -> impl Iterator<Item = Row<'_>> {
    let first = lines.start.max(text_start(source)).min(lines.end);
    let ends = memchr_iter(b'\n', &source[first..lines.end]).map(move |end| first + end);
    let mut next = first;
    ends.chain([lines.end]).filter_map(move |end| {
        let start = std::mem::replace(&mut next, end + 1);
        let end = memchr(b'#', &source[start..end]).map_or(end, |comment| start + comment);
        let (bytes, span) = (&source[start..end], Span::new(start, end));
        let text = Token { bytes, span, quoted: false }.trim();
        (!text.bytes.is_empty()).then_some(Row { span: text.span, text })
    })
}

//! The map's tables: one row a line, with cells between semicolons or spaces.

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
        if self.text.bytes.contains(&b';') {
            return self.text.split(b';').map(Token::trim).collect();
        }
        let words = self.text.split(b' ').flat_map(|word| word.split(b'\t'));
        words.filter(|word| !word.bytes.is_empty()).collect()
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
    let start = text_start(source);
    let all =
        Token { bytes: &source[start..], span: Span::new(start, source.len()), quoted: false };
    all.split(b'\n').filter_map(|line| {
        let text = line.split(b'#').next()?.trim();
        (!text.bytes.is_empty()).then_some(Row { span: text.span, text })
    })
}

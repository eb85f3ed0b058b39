//! Lossless, tolerant readers for the game's script and localisation files.
//!
//! Files stay bytes: every position is a byte offset into the file as stored, and no input makes
//! a reader fail. What the game would reject comes back as [`SyntaxError`]s beside the result.

mod differences;
mod error;
mod lexer;
mod lines;
pub mod localisation;
mod name;
mod parser;
mod script;
mod span;
mod table;
#[cfg(test)]
mod tests;

pub use bytes::Bytes;
pub use differences::differences;
pub use error::{SyntaxError, SyntaxErrorKind, saving_error};
pub use lines::{Excerpt, LineCounter, Lines, Position};
pub use name::{edits_between, fold_hash, nearest, nearest_to_each, shared_prefix};
pub use parser::{MAX_DEPTH, parse};
pub use script::{Children, Node, Operator, Script, Token};
pub use span::Span;
pub use table::{Row, spreadsheet_error, table_rows, table_rows_in};

/// The UTF-8 byte order mark.
pub const BOM: &[u8] = b"\xEF\xBB\xBF";

/// Where a file's text starts: after its byte order mark, if it has one.
pub fn text_start(source: &[u8]) -> usize {
    if source.starts_with(BOM) { BOM.len() } else { 0 }
}

/// The game reads only UTF-8, so a file with a UTF-16 mark holds nothing that it can use.
pub fn is_utf16(source: &[u8]) -> bool {
    source.starts_with(b"\xFF\xFE") || source.starts_with(b"\xFE\xFF")
}

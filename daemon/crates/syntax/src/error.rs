//! What the readers can find wrong. How bad each is, and how to word it, is the checker's business.

use memchr::memchr;

use crate::{Span, is_utf16};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub kind: SyntaxErrorKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum SyntaxErrorKind {
    /// The file is UTF-16. Nothing was read.
    Utf16,
    /// Every line ends in a carriage return alone, so the file was read as one line.
    BareCarriageReturns,
    /// Blocks nest deeper than [`crate::MAX_DEPTH`]. The span is the part that was not read.
    TooDeep,
    /// The span is the opening brace of a block that is still open at the end of the file.
    UnclosedBlock,
    UnmatchedBrace,
    UnclosedString,
    MultilineString,
    /// `key =` before a closing brace or the end of the file.
    MissingValue,
    /// `key { … }`.
    MissingOperator,
    /// An operator with no key before it.
    StrayOperator,
    /// `>=`, `<=`, `!=`, `?=` or `==`.
    UndocumentedOperator,

    /// A localisation file without a UTF-8 byte order mark.
    MissingBom,
    /// A second byte order mark follows the first.
    SecondBom,
    MissingHeader,
    MissingColon,
    /// The key is empty or holds whitespace.
    BadKey,
    /// What stands between the colon and the value is not digits.
    BadVersion,
    /// A no-break space stands between the colon and the value.
    NoBreakSpace,
    MissingOpeningQuote,
    MissingClosingQuote,

    /// A table's cells are quoted, or have something other than semicolons between them.
    SpreadsheetCells,
}

/// What the way a file was saved spoils in all of it. After [`SyntaxErrorKind::Utf16`] nothing is read.
pub fn saving_error(source: &[u8]) -> Option<SyntaxError> {
    if is_utf16(source) {
        return Some(SyntaxError { kind: SyntaxErrorKind::Utf16, span: Span::new(0, 2) });
    }
    if memchr(b'\n', source).is_some() {
        return None;
    }
    let at = memchr(b'\r', source.trim_ascii_end())?;
    Some(SyntaxError { kind: SyntaxErrorKind::BareCarriageReturns, span: Span::new(at, at + 1) })
}

//! What the readers can find wrong. How bad each is, and how to word it, is the checker's business.

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub kind: SyntaxErrorKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum SyntaxErrorKind {
    /// The file is UTF-16. Nothing was read.
    Utf16,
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
    MissingOpeningQuote,
    MissingClosingQuote,
}

//! What the walker finds wrong in one file, and the marks that the checker needs beside that.

use hoi4d_syntax::{LineCounter, Span, SyntaxErrorKind, text_start};
use serde::{Deserialize, Serialize};

use super::Walker;
use crate::{CommandKind, Scope};

/// A file that is not what its name says can be wrong in every word.
const MAX_FAULTS: usize = 10_000;

/// A place where a file does not fit the syntax or the table. The checker weighs and words it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    pub start: u32,
    pub end: u32,
    pub line: u32,
}

impl Fault {
    pub fn span(&self) -> Span {
        Span { start: self.start, end: self.end }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FaultKind {
    Syntax(SyntaxErrorKind),
    /// The entry `name` stands inside `holder` because a block above it was never closed.
    Swallowed {
        name: String,
        holder: String,
        hint: Option<BraceHint>,
    },
    /// A closing brace is missing at the end of the file, and nothing is known to be misplaced.
    Unclosed {
        hint: Option<BraceHint>,
    },
    /// A closing brace closes nothing. `early` is the line of one that seems to close too soon.
    ExtraBrace {
        followed: bool,
        early: Option<u32>,
    },
    /// `owner` is the key of the block, or empty at the top of a file. `near` is a legal field.
    UnknownField {
        name: String,
        owner: String,
        near: Option<String>,
    },
    /// The block may have other keys, but this one looks like the field `near`.
    NearField {
        name: String,
        near: String,
    },
    MissingField {
        name: String,
        owner: String,
    },
    /// `found` is the scalar, or `{ }` for a block. `expected` is in the table's notation.
    BadValue {
        key: String,
        found: String,
        expected: String,
    },
    /// A bare value in a block that is no list.
    StrayValue {
        found: String,
    },
    /// A key among commands that is not in the table, and is not written as a scripted call either.
    UnknownCommand {
        name: String,
        kind: CommandKind,
        near_field: Option<String>,
    },
    /// `kind` is absent for a word that changes scope.
    WrongScope {
        name: String,
        kind: Option<CommandKind>,
        scope: Scope,
    },
    Mistake(Mistake),
    /// The file has more faults than are kept.
    TooMany,
    /// No fault: the definition that starts here does not take its title from its id.
    OwnTitle,
    /// No fault: a comment silences these codes, or all, on one line or in the whole file.
    Silence {
        codes: Vec<String>,
        line: Option<u32>,
    },
}

/// Where indentation says that a closing brace belongs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BraceHint {
    pub block: String,
    pub opened: u32,
    pub before: u32,
}

/// Script that loads but does not do what it seems to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mistake {
    InertTimer,
    FiresDaily,
    NewsNotMajor,
    NewsFiresOnce,
    ShortDateWindow,
    ScopedTemporary,
    /// An effect or modifier has `<` or `>`.
    Comparison,
    LoneDecision,
}

impl Walker<'_> {
    #[cold]
    pub(super) fn fault(&mut self, span: Span, kind: FaultKind) {
        let kind = match self.faults.len() {
            ..MAX_FAULTS => kind,
            MAX_FAULTS => FaultKind::TooMany,
            _ => return,
        };
        self.faults.push(Fault { kind, start: span.start, end: span.end, line: 0 });
    }

    pub(super) fn is_full_of_faults(&self) -> bool {
        self.faults.len() > MAX_FAULTS
    }

    /// Hands the faults to the visitor, in source order and with their lines.
    pub(super) fn report_faults(mut self, source: &[u8]) {
        self.faults.extend(silences(source).take(MAX_FAULTS));
        self.faults.sort_by_key(|fault| fault.start);
        let mut lines = LineCounter::new(source);
        for mut fault in self.faults {
            fault.line = lines.line_of(fault.start);
            if let FaultKind::Silence { line: Some(below), .. } = &mut fault.kind {
                *below += fault.line;
            }
            self.visitor.fault(fault);
        }
    }
}

/// Each `# hoi4d: ignore` comment. Its `line` is still relative to the comment's own.
fn silences(source: &[u8]) -> impl Iterator<Item = Fault> {
    const MARK: &str = "hoi4d:";
    memchr::memmem::find_iter(source, MARK).filter_map(move |at| {
        let before = source[text_start(source)..at].trim_ascii_end().strip_suffix(b"#")?;
        let alone =
            before.iter().rev().take_while(|&&byte| byte != b'\n').all(u8::is_ascii_whitespace);
        let rest = &source[at + MARK.len()..];
        let rest = &rest[..memchr::memchr2(b'\n', b'#', rest).unwrap_or(rest.len())];
        let rest = String::from_utf8_lossy(rest);
        let mut words = rest.split([' ', '\t', '\r', ',']).filter(|word| !word.is_empty());
        let line = match words.next()? {
            "ignore" => Some(u32::from(alone)),
            "ignore-file" => None,
            _ => return None,
        };
        let is_code = |word: &&str| word.contains('_') && *word == word.to_ascii_uppercase();
        let codes = words.take_while(is_code).map(String::from).collect();
        Some(Fault {
            kind: FaultKind::Silence { codes, line },
            start: at as u32,
            end: at as u32,
            line: 0,
        })
    })
}

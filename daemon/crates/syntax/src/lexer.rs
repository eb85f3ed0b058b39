//! Splits script into lexemes. A bare word is defined by what ends it, not by what it may hold.

use memchr::{memchr, memchr3};

use crate::{Operator, Span, SyntaxError, SyntaxErrorKind, text_start};

/// How far a string that crosses a line may run before its quote counts as never closed.
const MULTILINE_REACH: usize = 2_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lexeme {
    Scalar,
    Operator(Operator),
    Open,
    Close,
    End,
}

pub(crate) struct Lexer<'a> {
    source: &'a [u8],
    at: usize,
    pub(crate) errors: Vec<SyntaxError>,
}

const fn table(members: &[u8]) -> [bool; 256] {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte <= b' ' as usize {
        table[byte] = true;
        byte += 1;
    }
    let mut index = 0;
    while index < members.len() {
        table[members[index] as usize] = true;
        index += 1;
    }
    table
}

/// Working files have commas in lists and semicolons after values.
static SEPARATES: [bool; 256] = table(b",;");
static ENDS_WORD: [bool; 256] = table(b"{}=<>#\"");

impl<'a> Lexer<'a> {
    pub(crate) fn new(source: &'a [u8]) -> Lexer<'a> {
        Lexer { source, at: text_start(source), errors: Vec::new() }
    }

    #[inline(always)]
    pub(crate) fn next(&mut self) -> (Lexeme, Span) {
        let source = self.source;
        let mut start = self.at;
        let first = loop {
            match source.get(start) {
                None => return (Lexeme::End, Span::new(source.len(), source.len())),
                Some(&byte) if SEPARATES[usize::from(byte)] => start += 1,
                Some(b'#') => start = line_end(source, start),
                Some(&byte) => break byte,
            }
        };
        let second = || source.get(start + 1).copied();
        let (lexeme, end) = match first {
            b'{' => (Lexeme::Open, start + 1),
            b'}' => (Lexeme::Close, start + 1),
            b'=' | b'<' | b'>' | b'!' | b'?' if second() == Some(b'=') => {
                self.error(SyntaxErrorKind::UndocumentedOperator, Span::new(start, start + 2));
                (Lexeme::Operator(two_byte_operator(first)), start + 2)
            }
            b'=' => (Lexeme::Operator(Operator::Equal), start + 1),
            b'<' => (Lexeme::Operator(Operator::Less), start + 1),
            b'>' => (Lexeme::Operator(Operator::Greater), start + 1),
            b'"' => (Lexeme::Scalar, self.string_end(start)),
            b'@' if second() == Some(b'[') => (Lexeme::Scalar, arithmetic_end(source, start)),
            _ => (Lexeme::Scalar, word_end(source, start)),
        };
        self.at = end;
        (lexeme, Span::new(start, end))
    }

    #[cold]
    pub(crate) fn error(&mut self, kind: SyntaxErrorKind, span: Span) {
        self.errors.push(SyntaxError { kind, span });
    }

    fn string_end(&mut self, start: usize) -> usize {
        let source = self.source;
        let mut at = start + 1;
        while let Some(found) = source.get(at..).and_then(|rest| memchr3(b'"', b'\\', b'\n', rest))
        {
            at += found;
            match source[at] {
                b'"' => return at + 1,
                b'\\' if matches!(source.get(at + 1), Some(b'"' | b'\\')) => at += 2,
                b'\\' => at += 1,
                _ => break,
            }
        }
        let line_end = line_end(source, start);
        let (kind, end) = match later_closing_quote(source, line_end) {
            Some(quote) => (SyntaxErrorKind::MultilineString, quote + 1),
            None => {
                let text = source[start..line_end].trim_ascii_end();
                (SyntaxErrorKind::UnclosedString, start + text.len())
            }
        };
        self.error(kind, Span::new(start, end));
        end
    }
}

fn two_byte_operator(first: u8) -> Operator {
    match first {
        b'<' => Operator::LessOrEqual,
        b'>' => Operator::GreaterOrEqual,
        b'!' => Operator::NotEqual,
        _ => Operator::Equal,
    }
}

#[inline]
fn line_end(source: &[u8], from: usize) -> usize {
    memchr(b'\n', &source[from..]).map_or(source.len(), |found| from + found)
}

#[inline(always)]
fn word_end(source: &[u8], start: usize) -> usize {
    let rest = &source[start + 1..];
    let length = rest.iter().position(|&byte| ENDS_WORD[usize::from(byte)]).unwrap_or(rest.len());
    let mut end = start + 1 + length;
    if matches!(source[end - 1], b'!' | b'?') && source.get(end) == Some(&b'=') {
        end -= 1;
    }
    while matches!(source[end - 1], b',' | b';') {
        end -= 1;
    }
    end
}

/// `@[ a + b ]` is one value, when its bracket closes on the same line.
fn arithmetic_end(source: &[u8], start: usize) -> usize {
    match memchr3(b']', b'\n', b'[', &source[start + 2..]) {
        Some(found) if source[start + 2 + found] == b']' => start + found + 3,
        _ => word_end(source, start),
    }
}

/// The next quote closes a string left open on an earlier line only if it looks like a closing
/// one: nothing but braces or a comment follows it. Otherwise it opens the next string, and taking
/// it would turn the rest of the file inside out.
fn later_closing_quote(source: &[u8], from: usize) -> Option<usize> {
    let reach = &source[from..source.len().min(from + MULTILINE_REACH)];
    let found = memchr::memchr_iter(b'"', reach).find(|&at| !reach[..at].ends_with(b"\\"))?;
    let before = reach[..found].rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let after = &source[from + found + 1..line_end(source, from + found)];
    let after = after.split(|&byte| byte == b'#').next().unwrap_or_default();
    let ends_line = after.iter().all(|&byte| byte == b'}' || SEPARATES[usize::from(byte)]);
    let opens = before.contains(&b'#') || before.trim_ascii_end().ends_with(b"=");
    (ends_line && !opens).then_some(from + found)
}

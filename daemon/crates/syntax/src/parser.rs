//! Builds a [`Script`] from lexemes, recovering from every error.

use bytes::Bytes;

use crate::lexer::{Lexeme, Lexer};
use crate::script::{Entry, Form};
use crate::{Operator, Script, Span, SyntaxErrorKind, is_utf16, saving_error};

/// Real script nests about 30 deep. The bound lets everything that reads a tree recurse freely.
pub const MAX_DEPTH: usize = 200;

/// Always gives a tree; see [`Script::errors`].
pub fn parse(source: impl Into<Bytes>) -> Script {
    parse_bytes(source.into())
}

fn parse_bytes(source: Bytes) -> Script {
    let mut parser = Parser {
        source: &source,
        lexer: Lexer::new(&source),
        entries: Vec::with_capacity(source.len() / 24 + 1),
        open: Vec::new(),
    };
    parser.push(None, Span::new(0, source.len()), Form::File);
    parser.lexer.errors.extend(saving_error(&source));
    if !is_utf16(&source) {
        parser.read_entries();
    }
    let Parser { mut entries, lexer, .. } = parser;
    entries[0].next = entries.len() as u32;
    let mut errors = lexer.errors;
    errors.sort_by_key(|error| error.span.start);
    Script::new(source, entries, errors)
}

struct Parser<'a> {
    source: &'a [u8],
    lexer: Lexer<'a>,
    entries: Vec<Entry>,
    /// Each open block's entry and opening brace.
    open: Vec<(usize, Span)>,
}

type Key = Option<(Span, Operator)>;

impl Parser<'_> {
    fn read_entries(&mut self) {
        let mut current = self.lexer.next();
        while self.open.len() <= MAX_DEPTH {
            current = match current {
                (Lexeme::Scalar, span) => self.after_scalar(span),
                (Lexeme::Open, brace) => self.open_block(None, brace.start, brace),
                (Lexeme::Close, brace) => {
                    match self.open.pop() {
                        Some((index, _)) => self.close_block(index, brace.end, Form::Block),
                        None => self.lexer.error(SyntaxErrorKind::UnmatchedBrace, brace),
                    }
                    self.lexer.next()
                }
                (Lexeme::Operator(_), span) => {
                    self.lexer.error(SyntaxErrorKind::StrayOperator, span);
                    self.lexer.next()
                }
                (Lexeme::End, _) => break,
            };
        }
        let unread = Span::new(current.1.start as usize, self.source.len());
        let too_deep = self.open.len() > MAX_DEPTH;
        if too_deep {
            self.lexer.error(SyntaxErrorKind::TooDeep, unread);
        }
        while let Some((index, brace)) = self.open.pop() {
            self.close_block(index, unread.end, Form::UnclosedBlock);
            if !too_deep {
                self.lexer.error(SyntaxErrorKind::UnclosedBlock, brace);
            }
        }
    }

    /// Reads the entry that starts with a scalar, and returns the first lexeme that it left unused.
    #[inline(always)]
    fn after_scalar(&mut self, first: Span) -> (Lexeme, Span) {
        match self.lexer.next() {
            (Lexeme::Operator(operator), span) => self.after_operator((first, operator), span),
            (Lexeme::Open, brace) if self.is_colour_model(first) => {
                self.open_block(None, first.start, brace)
            }
            (Lexeme::Open, brace) if self.source[first.start as usize].is_ascii_alphabetic() => {
                self.lexer.error(SyntaxErrorKind::MissingOperator, first);
                self.open_block(Some((first, Operator::Equal)), brace.start, brace)
            }
            other => {
                self.push(None, first, Form::Scalar);
                other
            }
        }
    }

    #[inline(always)]
    fn after_operator(&mut self, key: (Span, Operator), operator: Span) -> (Lexeme, Span) {
        loop {
            match self.lexer.next() {
                (Lexeme::Open, brace) => return self.open_block(Some(key), brace.start, brace),
                (Lexeme::Scalar, value) => {
                    let next = self.lexer.next();
                    if next.0 == Lexeme::Open && self.is_colour_model(value) {
                        return self.open_block(Some(key), value.start, next.1);
                    }
                    self.push(Some(key), value, Form::Scalar);
                    return next;
                }
                (Lexeme::Operator(_), span) => {
                    self.lexer.error(SyntaxErrorKind::StrayOperator, span);
                }
                end @ (Lexeme::Close | Lexeme::End, _) => {
                    let span = Span { start: key.0.start, end: operator.end };
                    self.lexer.error(SyntaxErrorKind::MissingValue, span);
                    self.push(Some(key), Span { start: span.end, end: span.end }, Form::Missing);
                    return end;
                }
            }
        }
    }

    /// Only meaningful before a brace: `RGB` is also a country tag.
    fn is_colour_model(&self, word: Span) -> bool {
        let word = &self.source[word.range()];
        [&b"rgb"[..], b"hsv", b"hsv360"].iter().any(|model| word.eq_ignore_ascii_case(model))
    }

    #[inline(always)]
    fn open_block(&mut self, key: Key, start: u32, brace: Span) -> (Lexeme, Span) {
        self.open.push((self.entries.len(), brace));
        self.push(key, Span { start, end: brace.end }, Form::Block);
        self.lexer.next()
    }

    fn close_block(&mut self, index: usize, end: u32, form: Form) {
        let next = self.entries.len() as u32;
        let entry = &mut self.entries[index];
        (entry.value.end, entry.next, entry.form) = (end, next, form);
    }

    #[inline(always)]
    fn push(&mut self, key: Key, value: Span, form: Form) {
        let next = self.entries.len() as u32 + 1;
        let (key, operator) = key.unzip();
        self.entries.push(Entry { key: key.unwrap_or_default(), value, next, operator, form });
    }
}

//! Defines, which are Lua. Mods write `NDefines.NGame.KEY = 1`, and the game nests tables.

use hoi4d_syntax::{Span, text_start};

use super::Walker;
use crate::Kind;

/// A define is named by its table, its category and its key.
const NAME_PARTS: usize = 3;

impl Walker<'_> {
    pub(super) fn defines(&mut self, source: &[u8]) {
        // For each open brace, the length that `path` had outside it.
        let mut open: Vec<usize> = Vec::new();
        let mut path: Vec<&[u8]> = Vec::new();
        let mut lexemes = Lua { source, at: text_start(source) }.peekable();
        while let Some(word) = lexemes.next() {
            let is = |span: &Span, text: &[u8]| &source[span.range()] == text;
            if is(&word, b"{") {
                open.push(path.len());
            } else if is(&word, b"}") {
                path.truncate(open.pop().unwrap_or_default());
            } else if lexemes.next_if(|next| is(next, b"=")).is_some() {
                let outside = path.len();
                path.extend(source[word.range()].split(|&byte| byte == b'.'));
                if path.len() < NAME_PARTS && lexemes.next_if(|next| is(next, b"{")).is_some() {
                    open.push(outside);
                    continue;
                }
                // The value is its first lexeme, or a whole table.
                let (mut end, mut depth) = (word.end, 0);
                for part in lexemes.by_ref() {
                    depth += i32::from(is(&part, b"{")) - i32::from(is(&part, b"}"));
                    end = part.end;
                    if depth <= 0 {
                        break;
                    }
                }
                if path.len() == NAME_PARTS && path[0].starts_with(b"NDefines") {
                    self.define(Kind::DEFINE, &path.join(&b'.'), word, Span { end, ..word });
                }
                path.truncate(outside);
            }
        }
    }
}

/// Words, strings and single marks, without comments.
struct Lua<'a> {
    source: &'a [u8],
    at: usize,
}

impl Iterator for Lua<'_> {
    type Item = Span;

    fn next(&mut self) -> Option<Span> {
        let in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.');
        loop {
            let rest = self.source[self.at..].trim_ascii_start();
            let start = self.source.len() - rest.len();
            let through = |from: usize, end: &[u8]| {
                memchr::memmem::find(&rest[from..], end)
                    .map_or(rest.len(), |at| from + at + end.len())
            };
            let length = match rest {
                [] => return None,
                [b'-', b'-', b'[', b'[', ..] => through(4, b"]]"),
                [b'-', b'-', ..] => through(2, b"\n"),
                [quote @ (b'"' | b'\''), ..] => through(1, &[*quote]),
                [first, more @ ..] if in_word(&first) || *first == b'-' => {
                    1 + more.iter().take_while(in_word).count()
                }
                _ => 1,
            };
            self.at = start + length;
            if !rest.starts_with(b"--") {
                return Some(Span::new(start, self.at));
            }
        }
    }
}

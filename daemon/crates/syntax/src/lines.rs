//! Lines and columns for byte offsets. Both count from 1; a column counts characters, and a byte
//! order mark is not one.

use std::borrow::Cow;

use crate::{Span, text_start};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// Random access to the lines of one file.
pub struct Lines<'a> {
    source: &'a [u8],
    starts: Cow<'a, [u32]>,
}

pub(crate) fn line_starts(source: &[u8]) -> Vec<u32> {
    let breaks = memchr::memchr_iter(b'\n', source).map(|at| at as u32 + 1);
    [text_start(source) as u32].into_iter().chain(breaks).collect()
}

impl<'a> Lines<'a> {
    pub fn new(source: &'a [u8]) -> Lines<'a> {
        Lines { source, starts: line_starts(source).into() }
    }

    pub(crate) fn with_starts(source: &'a [u8], starts: &'a [u32]) -> Lines<'a> {
        Lines { source, starts: starts.into() }
    }

    pub fn count(&self) -> u32 {
        self.starts.len() as u32
    }

    pub fn line_of(&self, offset: u32) -> u32 {
        self.starts.partition_point(|&start| start <= offset).max(1) as u32
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_of(offset);
        let start = self.starts[line as usize - 1] as usize;
        let before = &self.source[start..(offset as usize).clamp(start, self.source.len())];
        Position { line, column: character_starts(before).count() as u32 + 1 }
    }

    /// The line without its ending.
    pub fn span(&self, line: u32) -> Option<Span> {
        let start = *self.starts.get((line as usize).checked_sub(1)?)? as usize;
        let end = self.starts.get(line as usize).map_or(self.source.len(), |&next| next as usize);
        let text = &self.source[start..end];
        let text = text.strip_suffix(b"\n").unwrap_or(text);
        Some(Span::new(start, start + text.strip_suffix(b"\r").unwrap_or(text).len()))
    }

    /// A column past the end of its line gives the end of the line.
    pub fn offset(&self, position: Position) -> Option<u32> {
        let span = self.span(position.line)?;
        let column = position.column.saturating_sub(1) as usize;
        let within = character_starts(&self.source[span.range()]).nth(column);
        Some(within.map_or(span.end, |at| span.start + at as u32))
    }
}

/// Part of a longer text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// With `\n` for every line ending.
    pub text: String,
    /// Where the rest starts. Reading on from there loses no character.
    pub next: Option<Position>,
}

impl Lines<'_> {
    /// The start of `span`: whole lines within both limits, or part of a line that is too long.
    pub fn excerpt(&self, span: Span, max_lines: u32, max_bytes: usize) -> Excerpt {
        let (start, first) = (span.start as usize, self.line_of(span.start));
        let line_start = |line: u32| self.starts.get(line as usize - 1).map(|&at| at as usize);
        let mut end = line_start(first.saturating_add(max_lines))
            .unwrap_or(usize::MAX)
            .min(span.end as usize);
        if end - start > max_bytes {
            let whole_lines =
                line_start(self.line_of((start + max_bytes) as u32)).filter(|&at| at > start);
            let fitting = || {
                character_starts(&self.source[start..end.min(start + max_bytes + 4)])
                    .take_while(|&at| at <= max_bytes)
            };
            end = whole_lines.unwrap_or_else(|| start + fitting().last().unwrap_or_default());
            end -= usize::from(self.source[..=end].ends_with(b"\r\n"));
        }
        let text = String::from_utf8_lossy(&self.source[start..end]).replace("\r\n", "\n");
        Excerpt { text, next: (end < span.end as usize).then(|| self.position(end as u32)) }
    }
}

/// Where each character of the displayed text starts. An invalid run displays as one character.
fn character_starts(text: &[u8]) -> impl Iterator<Item = usize> {
    let mut next = 0;
    text.utf8_chunks().flat_map(move |chunk| {
        let start = next;
        next += chunk.valid().len() + chunk.invalid().len();
        let invalid = (!chunk.invalid().is_empty()).then_some(start + chunk.valid().len());
        chunk.valid().char_indices().map(move |(at, _)| start + at).chain(invalid)
    })
}

/// Line numbers for offsets that come in nearly rising order, without a table of lines.
pub struct LineCounter<'a> {
    source: &'a [u8],
    offset: usize,
    line: u32,
}

impl<'a> LineCounter<'a> {
    pub fn new(source: &'a [u8]) -> LineCounter<'a> {
        LineCounter { source, offset: 0, line: 1 }
    }

    #[inline]
    pub fn line_of(&mut self, offset: u32) -> u32 {
        let breaks = |text: &[u8]| memchr::memchr_iter(b'\n', text).count() as u32;
        let offset = offset as usize;
        if offset >= self.offset {
            self.line += breaks(&self.source[self.offset..offset]);
        } else {
            self.line -= breaks(&self.source[offset..self.offset]);
        }
        self.offset = offset;
        self.line
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_after_the_mark() {
        let source = b"\xEF\xBB\xBFa = \xC3\xA9 b\r\n\xE9 c";
        let lines = Lines::new(source);
        for (offset, line, column) in [(3, 1, 1), (10, 1, 7), (13, 2, 1), (15, 2, 3)] {
            assert_eq!(lines.position(offset), Position { line, column });
            assert_eq!(lines.offset(Position { line, column }), Some(offset));
        }
        assert_eq!(lines.span(1), Some(Span::new(3, 11)));
        assert_eq!(lines.span(3), None);
    }

    #[test]
    fn excerpts_join_up_to_the_whole_text() {
        let source = "ab\r\néééééé\r\n\r\nc\nd".as_bytes();
        let lines = Lines::new(source);
        for max_bytes in 4..20 {
            let (mut joined, mut next) = (String::new(), Some(Position { line: 1, column: 1 }));
            while let Some(from) = next {
                let rest = Span::new(lines.offset(from).unwrap() as usize, source.len());
                let excerpt = lines.excerpt(rest, 2, max_bytes);
                assert!(excerpt.text.len() <= max_bytes && excerpt.text.lines().count() <= 2);
                joined += &excerpt.text;
                next = excerpt.next;
            }
            assert_eq!(joined, "ab\néééééé\n\nc\nd");
        }
    }

    #[test]
    fn the_counter_moves_both_ways() {
        let mut counter = LineCounter::new(b"a\nb\nc\n");
        assert_eq!([4, 2, 6, 0].map(|offset| counter.line_of(offset)), [3, 2, 4, 1]);
    }
}

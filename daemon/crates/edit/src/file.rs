//! Edits to one file, as spans of its bytes. Inserted script takes the file's own layout.

use hoi4d_syntax::{Bytes, Node, Span, text_start};

use crate::style::{Style, indent_of};

/// Every span and node refers to the file as it was before the first edit.
pub struct FileEdit {
    source: Bytes,
    style: Style,
    splices: Vec<Splice>,
}

#[derive(PartialEq)]
struct Splice {
    span: Span,
    text: Vec<u8>,
    /// Puts a brace on its own line: after the insertions at its place, and only once.
    closes: bool,
}

impl FileEdit {
    pub fn new(source: Bytes) -> FileEdit {
        FileEdit { style: Style::of(&source), source, splices: Vec::new() }
    }

    pub fn source(&self) -> &Bytes {
        &self.source
    }

    pub fn newline(&self) -> &'static str {
        self.style.newline
    }

    /// Exactly these bytes in place of those.
    pub fn replace(&mut self, span: Span, text: impl Into<Vec<u8>>) {
        self.splices.push(Splice { span, text: text.into(), closes: false });
    }

    /// Script in place of a whole entry.
    pub fn replace_entry(&mut self, node: Node<'_>, script: &str) {
        self.replace_with_script(node.span(), script);
    }

    /// Script in place of an entry's value.
    pub fn replace_value(&mut self, node: Node<'_>, script: &str) {
        self.replace_with_script(node.value_span(), script);
    }

    /// Gives the first `key` of a block this value, which is script, or adds the entry.
    pub fn set(&mut self, block: Node<'_>, key: &str, value: &str) {
        match block.get(key) {
            Some(entry) => self.replace_value(entry, value),
            None => self.append(block, &format!("{key} = {value}")),
        }
    }

    /// Adds entries at the end of a block, or of the file.
    pub fn append(&mut self, block: Node<'_>, script: &str) {
        let Some(body) = block.body_span() else { return };
        let last = block.children().last();
        // Anything after a block that is never closed would be inside it.
        if let Some(open) =
            last.filter(|last| last.body_span().is_some_and(|inside| inside.end == last.span().end))
        {
            return self.insert_before(open, script);
        }
        let is_file = block.index() == 0;
        let outer = self.indent_at(block.span().start);
        let indent = match last.filter(|last| self.starts_line(last.span().start)) {
            Some(last) => self.indent_at(last.span().start),
            None if is_file => String::new(),
            None => outer.clone() + &self.style.unit,
        };
        let gap = self.gap(last, script);
        if body.end as usize == self.source.len() {
            self.append_lines(&[gap, &indent, &self.style.lay_out(script, &indent)].concat());
        } else if self.starts_line(body.end) {
            let lines =
                [gap, &indent, &self.style.lay_out(script, &indent), self.style.newline].concat();
            self.insert(self.line_start(body.end), lines);
        } else {
            let end = body.start + self.source[body.range()].trim_ascii_end().len() as u32;
            if last.is_some() && is_inline(script) && !self.source[body.range()].contains(&b'\n') {
                return self.insert(end, format!(" {}", script.trim()));
            }
            self.insert(
                end,
                [self.style.newline, &indent, &self.style.lay_out(script, &indent)].concat(),
            );
            let text = [self.style.newline, &outer].concat().into();
            self.splices.push(Splice { span: Span { start: end, ..body }, text, closes: true });
        }
    }

    pub fn insert_before(&mut self, node: Node<'_>, script: &str) {
        let (start, newline) = (node.span().start, self.style.newline);
        let indent = self.indent_at(start);
        let text = self.style.lay_out(script, &indent);
        self.insert(start, [&text, newline, self.gap(Some(node), script), &indent].concat());
    }

    pub fn insert_after(&mut self, node: Node<'_>, script: &str) {
        let (end, newline) = (node.span().end, self.style.newline);
        let indent = self.indent_at(node.span().start);
        let lines =
            [newline, self.gap(Some(node), script), &indent, &self.style.lay_out(script, &indent)]
                .concat();
        match self.rest_of_line(end).first() {
            None | Some(b'#') => self.insert(self.line_end(end), lines),
            _ if is_inline(script) => self.insert(end, format!(" {}", script.trim())),
            _ => self.insert(end, [&lines, newline, &indent].concat()),
        }
    }

    /// Adds a line, as it is given, below the one that holds an offset, and indents it alike.
    pub fn insert_line_below(&mut self, offset: u32, line: &[u8]) {
        let start = [self.style.newline, &self.indent_at(offset)].concat();
        self.insert(self.line_end(offset), [start.as_bytes(), line].concat());
    }

    /// Adds lines, as they are given, at the end of the file.
    pub fn append_lines(&mut self, lines: &str) {
        let (end, newline) = (self.source.len() as u32, self.style.newline);
        let is_ended = self.starts_line(end);
        self.insert(end, if is_ended { [lines, newline] } else { [newline, lines] }.concat());
    }

    /// Removes an entry, and its lines if nothing else is on them. A comment beside it stays.
    pub fn remove(&mut self, entry: Span) {
        let after = indent_of(&self.source[entry.end as usize..]).len() as u32;
        if !self.starts_line(entry.start) && self.rest_of_line(entry.end).is_empty() {
            let before = self.source[..entry.start as usize].trim_ascii_end().len() as u32;
            return self.replace(Span { start: before, ..entry }, "");
        }
        if !self.starts_line(entry.start) || !self.rest_of_line(entry.end).is_empty() {
            return self.replace(Span { end: entry.end + after, ..entry }, "");
        }
        let (mut start, end) = (self.line_start(entry.start), self.next_line(entry.end));
        // A blank line that only set the entry apart goes with it.
        let follows_blank = start as usize > text_start(&self.source)
            && self.rest_of_line(self.line_start(start - 1)).is_empty();
        if follows_blank && matches!(self.rest_of_line(end).first(), None | Some(b'}')) {
            start = self.line_start(start - 1);
        }
        self.replace(Span { start, end }, "");
    }

    /// The edited file, or nothing if two edits disagree about the same bytes.
    pub fn finish(mut self) -> Option<Bytes> {
        self.splices.sort_by_key(|splice| (splice.span.start, splice.closes, splice.span.end));
        self.splices.dedup_by(|a, b| a == b && (a.closes || !a.span.is_empty()));
        let (mut out, mut done, mut last_removed) =
            (Vec::with_capacity(self.source.len()), 0, false);
        for Splice { span, text, .. } in &self.splices {
            let (start, end) = (span.start as usize, span.end as usize);
            if start < done && !(last_removed && (text.is_empty() || span.is_empty())) {
                return None;
            }
            out.extend(self.source.get(done..start.max(done))?);
            out.extend(text);
            last_removed = text.is_empty() || start < done;
            done = done.max(end);
        }
        out.extend(self.source.get(done..)?);
        Some(out.into())
    }

    fn insert(&mut self, offset: u32, text: impl Into<Vec<u8>>) {
        self.replace(Span { start: offset, end: offset }, text);
    }

    fn replace_with_script(&mut self, span: Span, script: &str) {
        let indent = self.indent_at(span.start);
        let mut text = self.style.lay_out(script, &indent);
        // A comment at the end would swallow the rest of the line.
        if text.lines().last().is_some_and(|line| line.contains('#'))
            && !self.rest_of_line(span.end).is_empty()
        {
            text += &[self.style.newline, &indent].concat();
        }
        self.replace(span, text);
    }

    /// A blank line, if a block of several lines goes beside an entry that has one above it, or is
    /// at the top of the file.
    fn gap(&self, neighbour: Option<Node<'_>>, script: &str) -> &'static str {
        let is_set_apart = |node: Node<'_>| {
            let start = self.line_start(node.span().start);
            start == node.span().start
                || start > 0 && self.rest_of_line(self.line_start(start - 1)).is_empty()
        };
        if script.trim().contains('\n') && neighbour.is_some_and(is_set_apart) {
            self.style.newline
        } else {
            ""
        }
    }

    fn line_start(&self, offset: u32) -> u32 {
        let after_break = memchr::memrchr(b'\n', &self.source[..offset as usize]).map(|at| at + 1);
        after_break.unwrap_or(text_start(&self.source).min(offset as usize)) as u32
    }

    fn next_line(&self, offset: u32) -> u32 {
        let rest = &self.source[offset as usize..];
        offset + memchr::memchr(b'\n', rest).map_or(rest.len(), |at| at + 1) as u32
    }

    /// Before the line's ending.
    fn line_end(&self, offset: u32) -> u32 {
        let rest = &self.source[offset as usize..self.next_line(offset) as usize];
        let rest = rest.strip_suffix(b"\n").unwrap_or(rest);
        offset + rest.strip_suffix(b"\r").unwrap_or(rest).len() as u32
    }

    fn rest_of_line(&self, offset: u32) -> &[u8] {
        self.source[offset as usize..self.line_end(offset) as usize].trim_ascii()
    }

    fn starts_line(&self, offset: u32) -> bool {
        self.source[self.line_start(offset) as usize..offset as usize].trim_ascii().is_empty()
    }

    fn indent_at(&self, offset: u32) -> String {
        indent_of(&self.source[self.line_start(offset) as usize..]).into()
    }
}

/// Whether script can stand in the middle of a line.
fn is_inline(script: &str) -> bool {
    !script.trim().contains(['\n', '#'])
}

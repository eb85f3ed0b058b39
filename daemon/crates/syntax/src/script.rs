//! A parsed script file: one flat vector of entries, in which a block knows where it ends.
//!
//! Keys repeat and order matters, so a block is a list and never a map. The source is kept whole,
//! so comments and layout are the bytes between spans.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::OnceLock;

use bytes::Bytes;

use crate::lines::line_starts;
use crate::{Lines, Span, SyntaxError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Equal,
    Less,
    Greater,
    LessOrEqual,
    GreaterOrEqual,
    NotEqual,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Scalar,
    Missing,
    Block,
    UnclosedBlock,
    File,
}

pub(crate) struct Entry {
    pub(crate) key: Span,
    pub(crate) value: Span,
    /// The index after this entry's last descendant.
    pub(crate) next: u32,
    /// Absent for a bare value, which has no key.
    pub(crate) operator: Option<Operator>,
    pub(crate) form: Form,
}

pub struct Script {
    source: Bytes,
    entries: Vec<Entry>,
    errors: Vec<SyntaxError>,
    /// Each `@constant`'s entries, in source order.
    constants: OnceLock<HashMap<Vec<u8>, Vec<u32>>>,
    /// By entry, the one that holds it.
    parents: OnceLock<Vec<u32>>,
    line_starts: OnceLock<Vec<u32>>,
}

impl Script {
    pub(crate) fn new(source: Bytes, entries: Vec<Entry>, errors: Vec<SyntaxError>) -> Script {
        let (constants, parents, line_starts) = Default::default();
        Script { source, entries, errors, constants, parents, line_starts }
    }

    /// The whole file, as a block without braces.
    pub fn root(&self) -> Node<'_> {
        self.node(0)
    }

    pub fn source(&self) -> &Bytes {
        &self.source
    }

    /// In source order.
    pub fn errors(&self) -> &[SyntaxError] {
        &self.errors
    }

    /// The node with this [`Node::index`].
    pub fn node(&self, index: u32) -> Node<'_> {
        Node { script: self, index }
    }

    /// Found once, and then kept.
    pub fn lines(&self) -> Lines<'_> {
        Lines::with_starts(&self.source, self.line_starts.get_or_init(|| line_starts(&self.source)))
    }

    /// The entries that hold this offset, outermost first.
    pub fn path_to(&self, offset: u32) -> impl Iterator<Item = Node<'_>> {
        let last = Some(self.last_before(offset)).filter(|node| node.index > 0);
        let outwards = std::iter::successors(last, |node| node.parent());
        Vec::from_iter(outwards.filter(|node| node.span().contains(offset))).into_iter().rev()
    }

    /// The entry with exactly this [`Node::span`], such as a definition's. Takes logarithmic time.
    pub fn node_at(&self, span: Span) -> Option<Node<'_>> {
        [self.last_before(span.start), self.root()].into_iter().find(|node| node.span() == span)
    }

    /// The last entry that starts at or before an offset, or else the root.
    fn last_before(&self, offset: u32) -> Node<'_> {
        let start = |entry: &Entry| entry.operator.map_or(entry.value, |_| entry.key).start;
        let after = self.entries.partition_point(|entry| start(entry) <= offset);
        self.node(after.saturating_sub(1) as u32)
    }

    fn parents(&self) -> &[u32] {
        self.parents.get_or_init(|| {
            let mut parents = vec![0; self.entries.len()];
            for node in self.root().descendants() {
                node.children().for_each(|child| parents[child.index as usize] = node.index);
            }
            parents
        })
    }

    /// Bytes held, for cache budgets, with a parent and a line for each entry.
    pub fn size(&self) -> usize {
        self.source.len()
            + self.entries.capacity() * size_of::<Entry>()
            + self.entries.len() * 2 * size_of::<u32>()
    }

    /// The definition of `@name` nearest above the entry `user`.
    fn constant(&self, name: &[u8], user: u32) -> Option<Node<'_>> {
        let constants = self.constants.get_or_init(|| {
            let mut constants: HashMap<Vec<u8>, Vec<u32>> = HashMap::new();
            for node in self.root().descendants() {
                if let Some(key) = node.key().filter(|key| key.bytes.starts_with(b"@")) {
                    constants.entry(key.bytes.to_vec()).or_default().push(node.index);
                }
            }
            constants
        });
        let definitions = constants.get(name)?;
        let above = definitions.partition_point(|&index| index < user).checked_sub(1)?;
        Some(self.node(definitions[above]))
    }
}

/// A key or scalar value. The bytes and span leave out quotes; escapes stay as written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    pub bytes: &'a [u8],
    pub span: Span,
    pub quoted: bool,
}

impl<'a> Token<'a> {
    /// The bytes at `span`, unquoted.
    #[inline]
    pub fn new(source: &'a [u8], span: Span) -> Token<'a> {
        let bytes = &source[span.range()];
        let Some(inner) = bytes.strip_prefix(b"\"") else {
            return Token { bytes, span, quoted: false };
        };
        let bytes = inner.strip_suffix(b"\"").unwrap_or(inner);
        let start = span.start as usize + 1;
        Token { bytes, span: Span::new(start, start + bytes.len()), quoted: true }
    }

    pub fn text(self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.bytes)
    }

    /// Keywords ignore letter case.
    #[inline]
    pub fn is(self, keyword: &str) -> bool {
        self.bytes.eq_ignore_ascii_case(keyword.as_bytes())
    }

    /// The part between two offsets into this token.
    #[inline]
    pub fn slice(self, start: usize, end: usize) -> Token<'a> {
        let base = self.span.start as usize;
        Token { bytes: &self.bytes[start..end], span: Span::new(base + start, base + end), ..self }
    }

    /// What stands before and after the first `separator`.
    #[inline]
    pub fn split_once(self, separator: u8) -> Option<(Token<'a>, Token<'a>)> {
        let at = self.bytes.iter().position(|&byte| byte == separator)?;
        Some((self.slice(0, at), self.slice(at + 1, self.bytes.len())))
    }

    /// The parts between each `separator`.
    pub fn split(self, separator: u8) -> impl Iterator<Item = Token<'a>> {
        let mut start = 0;
        self.bytes.split(move |&byte| byte == separator).map(move |part| {
            start += part.len() + 1;
            self.slice(start - part.len() - 1, start - 1)
        })
    }

    /// The rest after `prefix`, which may be in any letter case.
    #[inline]
    pub fn strip_prefix(self, prefix: &str) -> Option<Token<'a>> {
        let start = self.bytes.get(..prefix.len())?;
        let matches = start.eq_ignore_ascii_case(prefix.as_bytes());
        matches.then(|| self.slice(prefix.len(), self.bytes.len()))
    }

    pub fn trim(self) -> Token<'a> {
        let start = self.bytes.len() - self.bytes.trim_ascii_start().len();
        self.slice(start, start + self.bytes.trim_ascii().len())
    }

    /// Whether this is a decimal literal, such as `3`, `-.05` or `+5`.
    #[inline]
    pub fn is_number(self) -> bool {
        let (b"-" | b"+", digits) = self.bytes.split_at(self.bytes.len().min(1)) else {
            return is_unsigned(self.bytes);
        };
        is_unsigned(digits)
    }

    pub fn number(self) -> Option<f64> {
        self.is_number().then(|| self.text().parse().ok()).flatten()
    }

    /// `yes` or `no`.
    #[inline]
    pub fn boolean(self) -> Option<bool> {
        (self.is("yes") || self.is("no")).then_some(self.bytes.len() == 3)
    }
}

#[inline]
fn is_unsigned(text: &[u8]) -> bool {
    let mut points = 0;
    let plain = text.iter().all(|&byte| {
        points += usize::from(byte == b'.');
        byte == b'.' || byte.is_ascii_digit()
    });
    plain && points <= 1 && text.len() > points
}

/// One entry: `key operator value`, or a bare value. The value is a scalar or a block.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    script: &'a Script,
    index: u32,
}

impl<'a> Node<'a> {
    #[inline]
    fn entry(self) -> &'a Entry {
        &self.script.entries[self.index as usize]
    }

    pub fn script(self) -> &'a Script {
        self.script
    }

    /// Identifies the node within its script, so that an owner of the script can keep it.
    pub fn index(self) -> u32 {
        self.index
    }

    #[inline]
    pub fn key(self) -> Option<Token<'a>> {
        let entry = self.entry();
        entry.operator.map(|_| Token::new(&self.script.source, entry.key))
    }

    #[inline]
    pub fn key_is(self, keyword: &str) -> bool {
        self.key().is_some_and(|key| key.is(keyword))
    }

    #[inline]
    pub fn operator(self) -> Option<Operator> {
        self.entry().operator
    }

    #[inline]
    pub fn scalar(self) -> Option<Token<'a>> {
        let entry = self.entry();
        (entry.form == Form::Scalar).then(|| Token::new(&self.script.source, entry.value))
    }

    /// The scalar, or the value of the `@constant` that it names.
    pub fn resolved(self) -> Option<Token<'a>> {
        // A constant is defined above its user, so the chain ends; the bound keeps it cheap too.
        let constant = |node: &Node<'a>| {
            let name = node.scalar().filter(|token| token.bytes.starts_with(b"@"))?;
            self.script.constant(name.bytes, node.index)
        };
        std::iter::successors(Some(self), constant).take(16).last()?.scalar()
    }

    /// The value as a number, through constants.
    pub fn number(self) -> Option<f64> {
        self.resolved()?.number()
    }

    #[inline]
    pub fn is_block(self) -> bool {
        matches!(self.entry().form, Form::Block | Form::UnclosedBlock | Form::File)
    }

    /// The whole entry as written, quotes and braces included.
    #[inline]
    pub fn span(self) -> Span {
        let entry = self.entry();
        Span { start: entry.operator.map_or(entry.value, |_| entry.key).start, ..entry.value }
    }

    /// The value as written: with its quotes, or its braces and any colour model before them.
    pub fn value_span(self) -> Span {
        self.entry().value
    }

    /// What stands between a block's braces.
    pub fn body_span(self) -> Option<Span> {
        let Entry { value, form, .. } = *self.entry();
        let inside = || {
            let brace = memchr::memchr(b'{', &self.script.source[value.range()])?;
            Some(value.start + brace as u32 + 1)
        };
        match form {
            Form::Scalar | Form::Missing => None,
            Form::File => Some(value),
            Form::Block => Some(Span { start: inside()?, end: value.end - 1 }),
            Form::UnclosedBlock => Some(Span { start: inside()?, end: value.end }),
        }
    }

    /// The whole entry, for display.
    pub fn text(self) -> Cow<'a, str> {
        String::from_utf8_lossy(&self.script.source[self.span().range()])
    }

    /// Empty for a scalar.
    #[inline]
    pub fn children(self) -> Children<'a> {
        Children { script: self.script, next: self.index + 1, end: self.entry().next }
    }

    /// The entry that holds it, unless it stands at the top of its file.
    pub fn parent(self) -> Option<Node<'a>> {
        let index = self.script.parents()[self.index as usize];
        (index > 0).then(|| self.script.node(index))
    }

    /// Of its start.
    pub fn line(self) -> u32 {
        self.script.lines().line_of(self.span().start)
    }

    /// Everything inside, at any depth, in source order.
    pub fn descendants(self) -> impl Iterator<Item = Node<'a>> {
        (self.index + 1..self.entry().next).map(|index| self.script.node(index))
    }

    /// The children with this key, in any letter case.
    pub fn all(self, key: &str) -> impl Iterator<Item = Node<'a>> {
        self.children().filter(move |child| child.key_is(key))
    }

    /// The first child with this key.
    pub fn get(self, key: &str) -> Option<Node<'a>> {
        self.all(key).next()
    }

    /// The first scalar under this key, through constants.
    pub fn text_of(self, key: &str) -> Option<Cow<'a, str>> {
        self.all(key).find_map(Node::resolved).map(Token::text)
    }

    pub fn number_of(self, key: &str) -> Option<f64> {
        self.all(key).find_map(Node::number)
    }

    pub fn boolean_of(self, key: &str) -> Option<bool> {
        self.all(key).find_map(|child| child.resolved()?.boolean())
    }

    /// The bare scalars of a list.
    pub fn items(self) -> impl Iterator<Item = Token<'a>> {
        self.children().filter(|child| child.operator().is_none()).filter_map(Node::scalar)
    }
}

#[derive(Clone)]
pub struct Children<'a> {
    script: &'a Script,
    next: u32,
    end: u32,
}

impl<'a> Iterator for Children<'a> {
    type Item = Node<'a>;

    #[inline]
    fn next(&mut self) -> Option<Node<'a>> {
        let node = (self.next < self.end).then(|| self.script.node(self.next))?;
        self.next = node.entry().next;
        Some(node)
    }
}

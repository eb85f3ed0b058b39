//! Blocks and their fields.

use hoi4d_syntax::{Node, SyntaxErrorKind, Token, fold_hash, nearest};

use super::reviews::{context_of, runs_for_country};
use super::value::Place;
use super::{FaultKind, Walker, quote, quote_value};
use crate::table::{Pattern, Review};
use crate::{Block, CommandKind, Scope, Scopes, Type, is_pattern};

impl Walker<'_> {
    pub(super) fn block(&mut self, node: Node<'_>, block: &'static Block, outer: Scopes) {
        let mut scopes = block.root.map_or(outer, Scopes::start);
        scopes = block.this.map_or(scopes, |scope| scopes.enter(scope));
        scopes.from = block.from.unwrap_or(scopes.from);
        match block.review {
            Some(Review::Hook) if runs_for_country(node) => scopes = Scopes::start(Scope::Country),
            Some(Review::Context) => scopes.this = context_of(node),
            Some(Review::Shown) => scopes.this = Scope::Unknown,
            Some(Review::Category) if self.is_lone_decision(node) => {
                return self.untyped(node, scopes);
            }
            _ => {}
        }
        let mut follows_item = false;
        for entry in node.children() {
            let is_in_run = std::mem::replace(&mut follows_item, entry.key().is_none());
            match entry.key() {
                Some(key) if key.bytes.starts_with(b"@") => {}
                Some(key) => self.entry(entry, key, node, block, scopes),
                None => self.item(entry, is_in_run, node, block, scopes),
            }
        }
        if block.has_required {
            self.check_required(node, block);
        }
        if let Some(review) = block.review {
            self.review(review, node, scopes);
        }
    }

    #[inline]
    fn entry(
        &mut self,
        entry: Node<'_>,
        key: Token<'_>,
        holder: Node<'_>,
        block: &'static Block,
        scopes: Scopes,
    ) {
        let hash = fold_hash(key.bytes);
        if let Some(field) = block.fields.find(hash, key.bytes) {
            let extent = if holder.index() == 0 { entry } else { holder };
            return self.value(entry, &field.value, Place { extent, holder, scopes });
        }
        let place = Place { extent: entry, holder, scopes };
        if block.commands.is_some_and(|kind| self.built_in(kind, key, hash, place)) {
            return;
        }
        if self.pattern(&block.patterns, key, place) {
            if block.commands == Some(CommandKind::Modifier) {
                self.doubt_field(key, block);
            }
            return;
        }
        if let Some(kind) = block.commands {
            return self.other_command(kind, key, block, place);
        }
        if !block.open && !is_pattern(key.bytes) {
            let (name, owner) = (quote(Some(key)), quote(holder.key()));
            let near = self.near_field(&name, block);
            self.fault(key.span, FaultKind::UnknownField { name, owner, near });
        } else {
            self.doubt_field(key, block);
        }
        self.mention(key, scopes);
        self.untyped(entry, scopes);
    }

    /// Short words are too easily near one another, and a plural is usually a field of its own.
    fn doubt_field(&mut self, key: Token<'_>, block: &Block) {
        let could_be = |field: &&crate::Field| {
            let (own, name) = (field.name.as_bytes(), key.bytes);
            own.len() >= 8
                && own.len().abs_diff(name.len()) <= 2
                && !name.starts_with(own)
                && !own.starts_with(name)
                && (own.first() == name.first() || own.last() == name.last())
        };
        let mut fields =
            block.fields().filter(could_be).map(|field| field.name.as_str()).peekable();
        if fields.peek().is_some() && !is_pattern(key.bytes) {
            let name = quote(Some(key));
            let is_close = |near: &&str| hoi4d_syntax::edits_between(&name, near) <= 2;
            if let Some(near) = fields.find(is_close).map(String::from) {
                self.fault(key.span, FaultKind::NearField { name, near });
            }
        }
    }

    #[cold]
    pub(super) fn near_field(&self, name: &str, block: &Block) -> Option<String> {
        let fields = block.fields().map(|field| field.name.as_str());
        let near = (!self.is_full_of_faults()).then(|| nearest(name, fields, 1));
        near?.first().map(|&field| field.into())
    }

    /// Reads the entry at `place` by the first pattern that fits it, if one does.
    pub(super) fn pattern(
        &mut self,
        patterns: &'static [Pattern],
        key: Token<'_>,
        place: Place<'_>,
    ) -> bool {
        let entry = place.extent;
        let fitting = patterns.iter().find(|pattern| {
            takes_form(&pattern.value, entry) && self.reading(key, &pattern.key).is_some()
        });
        let Some(pattern) = fitting else { return false };
        self.scalar(key, &pattern.key, place);
        self.value(entry, &pattern.value, place);
        true
    }

    /// A run of stray words, such as a comment that lost its `#`, is one fault.
    fn item(
        &mut self,
        item: Node<'_>,
        is_in_run: bool,
        holder: Node<'_>,
        block: &'static Block,
        scopes: Scopes,
    ) {
        if let Some(items) = &block.items {
            return self.value(item, items, Place { extent: item, holder, scopes });
        }
        let is_field = |word: Token<'_>| block.fields.get(word.bytes).is_some();
        let is_closed = !block.open || item.scalar().is_some_and(is_field);
        if is_closed && !is_in_run && !item.scalar().is_some_and(|token| is_pattern(token.bytes)) {
            // The base game of 1.6 has modifiers without their `=`, and its log does not mention them.
            let modifiers = &self.rules.commands[CommandKind::Modifier as usize].named;
            let is_modifier = block.commands == Some(CommandKind::Modifier)
                && item.scalar().is_some_and(|word| modifiers.get(word.bytes).is_some());
            let kind = match is_modifier {
                true => FaultKind::Syntax(SyntaxErrorKind::MissingOperator),
                false => FaultKind::StrayValue { found: quote_value(item).into() },
            };
            self.fault(head(item), kind);
        }
        self.untyped(item, scopes);
    }

    pub(super) fn value(&mut self, entry: Node<'_>, expected: &'static Type, place: Place<'_>) {
        if let Some(token) = entry.scalar() {
            if expected.scalar.as_ref().is_some_and(|scalar| self.scalar(token, scalar, place)) {
                return;
            }
        } else if !entry.is_block() {
            // The parser has reported the missing value.
            return;
        } else if let Some(index) = expected.block {
            return self.block(entry, &self.rules.blocks[index as usize], place.scopes);
        } else if takes_arithmetic(expected) {
            return self.arithmetic(entry, place.scopes);
        }
        self.bad_value(entry, expected);
        self.untyped(entry, place.scopes);
    }

    #[cold]
    fn bad_value(&mut self, entry: Node<'_>, expected: &Type) {
        if entry.scalar().is_some_and(|token| token.bytes.contains(&b'[')) {
            return;
        }
        let scalar = expected.scalar.as_ref().map(ToString::to_string);
        let forms: Vec<_> =
            scalar.into_iter().chain(expected.block.map(|_| "{ }".into())).collect();
        let (key, found) = (quote(entry.key()), quote_value(entry).into());
        let span = entry.scalar().map_or(head(entry), |token| token.span);
        self.fault(span, FaultKind::BadValue { key, found, expected: forms.join("|") });
    }

    fn check_required(&mut self, node: Node<'_>, block: &Block) {
        // A meta effect's slot may stand for any field.
        let has_slot = || {
            let mut words = node.children().filter_map(|entry| entry.key().or(entry.scalar()));
            words.any(|word| word.bytes.contains(&b'['))
        };
        for field in block.fields().filter(|field| field.required) {
            if node.get(&field.name).is_none() && !has_slot() {
                let (name, owner) = (field.name.clone(), quote(node.key()));
                self.fault(head(node), FaultKind::MissingField { name, owner });
            }
        }
    }

    /// `{ value = x add = 2 }` in place of a number.
    fn arithmetic(&mut self, node: Node<'_>, scopes: Scopes) {
        for token in node.descendants().filter_map(Node::scalar) {
            if token.boolean().is_none() {
                self.expression(token, None, scopes);
            }
        }
    }

    /// Keeps the words of a value that the table cannot type.
    pub(super) fn untyped(&mut self, entry: Node<'_>, scopes: Scopes) {
        let inside = entry.descendants().flat_map(|node| [node.key(), node.scalar()]).flatten();
        entry.scalar().into_iter().chain(inside).for_each(|token| self.mention(token, scopes));
    }
}

fn takes_arithmetic(expected: &Type) -> bool {
    expected.scalar.as_ref().is_some_and(|scalar| scalar.numeric && scalar.variables)
}

fn takes_form(expected: &Type, entry: Node<'_>) -> bool {
    if entry.is_block() {
        expected.block.is_some() || takes_arithmetic(expected)
    } else {
        expected.scalar.is_some()
    }
}

/// The start of an entry: its key, or the first byte of a bare value.
fn head(entry: Node<'_>) -> hoi4d_syntax::Span {
    let span = entry.span();
    let first = hoi4d_syntax::Span { end: span.end.min(span.start + 1), ..span };
    entry.key().or(entry.scalar()).map_or(first, |token| token.span)
}

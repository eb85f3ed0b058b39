//! Scalars: which alternative of its type a word is, and what it then names.

use hoi4d_syntax::{Node, Token};

use super::expression::{Write, has_prefix, is_tag};
use super::{Reference, Role, Walker};
use crate::table::{Action, Naming};
use crate::{Ids, Kind, Scalar, Scopes, Target};

/// Where a scalar stands.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    /// The entry that a definition made here would span.
    pub(super) extent: Node<'a>,
    /// The block that holds the entry.
    pub(super) holder: Node<'a>,
    pub(super) scopes: Scopes,
}

pub(super) enum Reading {
    /// A literal, a constant or free text.
    Nothing,
    Tag,
    Names(&'static [Naming]),
    Expression,
    Mention,
}

impl Walker<'_> {
    /// Reports what a word names. False if it does not fit the type.
    #[inline]
    pub(super) fn scalar(
        &mut self,
        token: Token<'_>,
        scalar: &'static Scalar,
        place: Place<'_>,
    ) -> bool {
        match self.reading(token, scalar) {
            None => return false,
            Some(Reading::Nothing) => {}
            Some(Reading::Tag) => self.refer(Target::COUNTRY, token, Role::Use, place.scopes.this),
            Some(Reading::Names(namings)) => {
                namings.iter().for_each(|naming| self.name(token, naming, place));
            }
            Some(Reading::Expression) => _ = self.expression(token, None, place.scopes),
            Some(Reading::Mention) => self.mention(token, place.scopes),
        }
        true
    }

    #[inline]
    pub(super) fn reading(&self, token: Token<'_>, scalar: &'static Scalar) -> Option<Reading> {
        let literal = matches!(token.bytes.first(), None | Some(b'@'))
            || scalar.boolean && token.boolean().is_some()
            || scalar.words.iter().any(|word| token.is(word))
            || scalar.date && is_date(token);
        if literal {
            return Some(Reading::Nothing);
        }
        let number = token.is_number();
        if let Some(naming) = scalar.numbered.as_ref().filter(|_| number) {
            return Some(Reading::Names(std::slice::from_ref(naming)));
        }
        if scalar.numeric && (number || is_other_number(token)) {
            return Some(Reading::Nothing);
        }
        let only_name = scalar.namings.is_empty();
        // No variable is named like a number or a truth value.
        if only_name && !scalar.text && !scalar.unknown && (number || token.boolean().is_some()) {
            return None;
        }
        if only_name && scalar.numbered.is_some() && !scalar.tags && is_tag(token) {
            return None;
        }
        if scalar.scope_words && self.starts_with_scope(token) {
            return Some(Reading::Expression);
        }
        // Where only a country can stand, a tag in the wrong letter case is still meant as one.
        if scalar.tags && (is_tag(token) || only_name && token.bytes.len() == 3 && !number) {
            return Some(Reading::Tag);
        }
        let computed = || has_prefix(token) && scalar.namings.iter().all(takes_expression);
        if !scalar.text && computed() {
            Some(Reading::Expression)
        } else if !only_name {
            Some(Reading::Names(&scalar.namings))
        } else if scalar.variables {
            Some(Reading::Expression)
        } else if scalar.unknown {
            Some(Reading::Mention)
        } else {
            scalar.text.then_some(Reading::Nothing)
        }
    }

    fn name(&mut self, token: Token<'_>, naming: &Naming, place: Place<'_>) {
        let (target, scope, extent) = (naming.target, place.scopes.this, place.extent.span());
        let role = match naming.action {
            Action::Use | Action::Define => Role::Use,
            Action::Maybe => Role::Maybe,
            Action::Set => Role::Write,
            Action::Clear => Role::Clear,
        };
        if target == Kind::VARIABLE.into() && matches!(role, Role::Write | Role::Clear) {
            self.expression(token, Some(Write { role, extent }), place.scopes);
            return;
        }
        // Free text in place of a key may still hold commands in brackets.
        let is_text = target == Kind::LOCALISATION.into()
            || target == Kind::SPRITE.into() && role == Role::Maybe;
        if is_text && token.bytes.iter().any(|byte| matches!(byte, b' ' | b'[' | b'$' | 0x80..)) {
            return self.markup(token);
        }
        if let Some((_formatter, subject)) = token.split_once(b'|').filter(|_| is_text) {
            return self.mention(subject, place.scopes);
        }
        let built = self.built_name(token, naming, place);
        let name = built.as_deref().unwrap_or(token.bytes);
        if matches!(naming.action, Action::Define | Action::Set) {
            self.define(naming.kind(), name, token.span, extent);
        }
        if naming.action != Action::Define {
            self.visitor.reference(Reference { target, name, span: token.span, role, scope });
        }
    }

    /// The name, where it is not just the word as written.
    fn built_name(
        &mut self,
        token: Token<'_>,
        naming: &Naming,
        place: Place<'_>,
    ) -> Option<Vec<u8>> {
        // A sprite's full name is accepted wherever the game would add the prefix.
        let is_whole = || naming.target == Kind::SPRITE.into() && token.bytes.starts_with(b"GFX_");
        let Some(template) = naming.template.as_ref().filter(|_| !is_whole()) else {
            return is_path(naming).then(|| plain_path(token.bytes));
        };
        let mut name = Vec::new();
        let prefix = template.prefix.strip_prefix('^');
        if prefix.is_some() {
            self.enclosing.retain(|&(_, end)| token.span.start < end);
            let holder = place.holder.key().map(|key| key.bytes);
            name.extend(self.enclosing.last().map(|(name, _)| &name[..]).or(holder)?);
        }
        name.extend(prefix.unwrap_or(&template.prefix).bytes());
        name.extend(token.bytes);
        name.extend(template.suffix.bytes());
        if prefix.is_some() && naming.action == Action::Define {
            self.enclosing.push((name.clone(), place.extent.span().end));
        }
        Some(if is_path(naming) { plain_path(&name) } else { name })
    }

    /// Keeps a word of unknown meaning, so that a lookup or rename can say that it is not sure.
    pub(super) fn mention(&mut self, token: Token<'_>, scopes: Scopes) {
        let starts_name = token.bytes.first().is_some_and(u8::is_ascii_alphanumeric);
        if has_prefix(token) {
            self.expression(token, None, scopes);
        } else if starts_name
            && !token.is_number()
            && token.boolean().is_none()
            && !token.bytes.contains(&b' ')
        {
            self.refer(Kind::UNKNOWN, token, Role::Maybe, scopes.this);
        }
    }
}

fn is_path(naming: &Naming) -> bool {
    naming.target.kinds().iter().any(|kind| kind.ids() == Ids::Path)
}

fn takes_expression(naming: &Naming) -> bool {
    matches!(naming.action, Action::Use | Action::Maybe)
}

/// The game accepts backslashes and doubled slashes in paths.
fn plain_path(path: &[u8]) -> Vec<u8> {
    let parts = path.split(|byte| matches!(byte, b'/' | b'\\')).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join(&b'/')
}

/// `1936.1.1`, with an optional hour.
pub(super) fn is_date(token: Token<'_>) -> bool {
    let digits =
        |part: Token<'_>| !part.bytes.is_empty() && part.bytes.iter().all(u8::is_ascii_digit);
    token.split(b'.').all(digits) && (3..=4).contains(&token.split(b'.').count())
}

/// `50%`, `100%%`, `0xff00ff00` and `0.5f`.
fn is_other_number(token: Token<'_>) -> bool {
    let suffix = token.bytes.iter().rev().take_while(|byte| matches!(byte, b'%' | b'f')).count();
    let hexadecimal = token.strip_prefix("0x");
    hexadecimal.is_some_and(|digits| digits.bytes.iter().all(u8::is_ascii_hexdigit))
        || suffix > 0 && token.slice(0, token.bytes.len() - suffix).is_number()
}

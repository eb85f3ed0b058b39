//! Scope and variable expressions, such as `var:FROM.owner:stock^index?0`.
//!
//! `.` selects a scope and `:` chains variables. `@` gives a target, `^` an index and `?` a default.

use hoi4d_syntax::{Span, Token};

use super::value::is_date;
use super::{Role, Walker};
use crate::{Kind, Scope, Scopes, Target};

/// What an effect does to the variable that an expression ends in.
#[derive(Clone, Copy)]
pub(super) struct Write {
    pub(super) role: Role,
    pub(super) extent: Span,
}

/// Prefixes after which the whole rest is one name.
const NAMING_PREFIXES: [(&str, Kind); 5] = [
    ("constant", Kind::SCRIPT_CONSTANT),
    ("mtth", Kind::MTTH_VARIABLE),
    ("mio", Kind::INDUSTRIAL_ORG),
    ("sp", Kind::SPECIAL_PROJECT),
    ("token", Kind::UNKNOWN),
];

/// Prefixes that give the kind of the next step.
const STEP_PREFIXES: [(&str, Kind); 3] =
    [("var", Kind::VARIABLE), ("temp_var", Kind::VARIABLE), ("event_target", Kind::EVENT_TARGET)];

fn prefix_kind(word: Token<'_>, prefixes: &[(&str, Kind)]) -> Option<Kind> {
    prefixes.iter().find(|(prefix, _)| word.is(prefix)).map(|&(_, kind)| kind)
}

#[inline]
pub(super) fn has_prefix(token: Token<'_>) -> bool {
    token.split_once(b':').is_some_and(|(word, _)| {
        prefix_kind(word, &STEP_PREFIXES).or(prefix_kind(word, &NAMING_PREFIXES)).is_some()
    })
}

#[inline]
pub(super) fn is_tag(token: Token<'_>) -> bool {
    crate::is_tag(token.bytes)
}

impl Walker<'_> {
    /// `ROOT`, `THIS`, `FROM`, `PREV`, or a link such as `owner`.
    pub(super) fn is_scope_word(&self, word: Token<'_>) -> bool {
        self.scope_word(word, Scopes::start(Scope::Unknown)).is_some()
    }

    pub(super) fn starts_with_scope(&self, token: Token<'_>) -> bool {
        match token.bytes.iter().position(|byte| matches!(byte, b'.' | b':')) {
            Some(end) => {
                let first = token.slice(0, end);
                let is_state = first.is_number()
                    && self.is_scope_word(token.slice(end + 1, token.bytes.len()));
                is_state || is_tag(first) || first.is("global") || self.is_scope_word(first)
            }
            None => self.is_scope_word(token),
        }
    }

    fn scope_word(&self, word: Token<'_>, scopes: Scopes) -> Option<Scope> {
        let fixed = [
            ("root", scopes.root),
            ("this", scopes.this),
            ("from", scopes.from),
            ("prev", scopes.previous[0]),
        ];
        let fixed = fixed.iter().find(|(name, _)| word.is(name)).map(|&(_, scope)| scope);
        fixed.or_else(|| self.rules.links.get(word.bytes).map(|link| link.to))
    }

    /// Reports every name in an expression, and gives the type of scope that it leads to.
    pub(super) fn expression(
        &mut self,
        token: Token<'_>,
        write: Option<Write>,
        scopes: Scopes,
    ) -> Scope {
        let is_operator = |byte: &u8| matches!(byte, b'?' | b'^' | b'@' | b'|');
        let mut scope = None;
        let (mut operator, mut rest) = (0, token.trim());
        loop {
            let end = position_outside_slots(rest, is_operator).unwrap_or(rest.bytes.len());
            let part = rest.slice(0, end);
            match operator {
                0 => scope = Some(self.chain(part, write, scopes)),
                b'|' => break,
                b'^' if part.is("num") => {}
                // A game variable's target is an id of whatever kind that variable takes.
                b'@' if !(is_tag(part) || has_prefix(part) || self.starts_with_scope(part)) => {
                    self.mention(part, scopes);
                }
                _ => _ = self.chain(part, None, scopes),
            }
            let Some(&next) = rest.bytes.get(end) else { break };
            (operator, rest) = (next, rest.slice(end + 1, rest.bytes.len()));
        }
        scope.unwrap_or(Scope::Unknown)
    }

    fn chain(&mut self, chain: Token<'_>, write: Option<Write>, outer: Scopes) -> Scope {
        let mut rest = chain.strip_prefix("-").unwrap_or(chain);
        if rest.is_number() || is_date(rest) {
            return Scope::Unknown;
        }
        let (mut scopes, mut prefix) = (outer, None);
        loop {
            let end = position_outside_slots(rest, |byte| matches!(byte, b'.' | b':'));
            let word = rest.slice(0, end.unwrap_or(rest.bytes.len()));
            let Some(end) = end else { return self.last_step(word, prefix, write, scopes) };
            let chained = rest.bytes[end] == b':';
            rest = rest.slice(end + 1, rest.bytes.len());
            if let Some(kind) = prefix_kind(word, &NAMING_PREFIXES).filter(|_| chained) {
                let role = if kind == Kind::UNKNOWN { Role::Maybe } else { Role::Use };
                self.refer(kind, rest, role, outer.this);
                return kind.scope().unwrap_or(Scope::Unknown);
            }
            if let Some(kind) = prefix_kind(word, &STEP_PREFIXES).filter(|_| chained) {
                prefix = Some(kind);
                continue;
            }
            let unprefixed = if chained { Kind::VARIABLE.into() } else { Target::SCOPE_NAME };
            let scope = self.step(word, prefix.take().map_or(unprefixed, Target::from), scopes);
            scopes = after_step(word, scope, scopes);
        }
    }

    fn last_step(
        &mut self,
        word: Token<'_>,
        prefix: Option<Kind>,
        write: Option<Write>,
        scopes: Scopes,
    ) -> Scope {
        match write {
            Some(Write { role, extent }) if !word.bytes.is_empty() => {
                if role == Role::Write {
                    self.define(Kind::VARIABLE, word.bytes, word.span, extent);
                }
                self.refer(Kind::VARIABLE, word, role, scopes.this);
                Scope::Unknown
            }
            _ if word.is("id") => scopes.this,
            _ => self.step(word, prefix.unwrap_or(Kind::VARIABLE).into(), scopes),
        }
    }

    /// One word of a chain. `otherwise` is what it names if its form does not say.
    pub(super) fn step(&mut self, word: Token<'_>, otherwise: Target, scopes: Scopes) -> Scope {
        let (target, scope) = if word.bytes.is_empty() || word.is("global") {
            return Scope::Unknown;
        } else if otherwise == Kind::EVENT_TARGET.into() {
            (otherwise, Scope::Unknown)
        } else if let Some(scope) = self.scope_word(word, scopes) {
            return scope;
        } else if is_tag(word) {
            (Target::COUNTRY, Scope::Country)
        } else if word.is_number() {
            (Kind::STATE.into(), Scope::State)
        } else {
            (otherwise, Scope::Unknown)
        };
        self.refer(target, word, Role::Use, scopes.this);
        scope
    }
}

/// What the next word of a chain is relative to.
fn after_step(word: Token<'_>, scope: Scope, scopes: Scopes) -> Scopes {
    let [_, b, c, d, e] = scopes.previous;
    let unknown = Scope::Unknown;
    let previous = if word.is("prev") { [b, c, d, e, unknown] } else { [unknown; 5] };
    Scopes { this: scope, root: scopes.root, from: unknown, previous }
}

/// A meta effect's `[?x.y|0]` is part of a name, whatever it holds.
#[inline]
fn position_outside_slots(token: Token<'_>, wanted: impl Fn(&u8) -> bool) -> Option<usize> {
    let mut inside = false;
    token.bytes.iter().position(|byte| {
        inside = *byte == b'[' || inside && *byte != b']';
        !inside && wanted(byte)
    })
}

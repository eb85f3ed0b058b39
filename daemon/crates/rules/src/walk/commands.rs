//! Effects, triggers and modifiers, with the scope changes and scripted calls among them.

use hoi4d_syntax::{Node, Operator, Token};

use super::expression::is_tag;
use super::value::Place;
use super::{FaultKind, Mistake, Role, Walker, quote};
use crate::{Block, CommandKind, Scope, Scopes, Target, is_pattern};

impl Walker<'_> {
    pub(super) fn commands(&mut self, node: Node<'_>, kind: CommandKind, scopes: Scopes) {
        self.block(node, &self.plain[kind as usize], scopes);
    }

    /// Reads the entry at `place` if its key is a command of the table.
    #[inline]
    pub(super) fn built_in(
        &mut self,
        kind: CommandKind,
        key: Token<'_>,
        hash: u32,
        place: Place<'_>,
    ) -> bool {
        let commands = &self.rules.commands[kind as usize];
        let Some(command) = commands.named.find(hash, key.bytes) else { return false };
        let (entry, scope) = (place.extent, place.scopes.this);
        // `capital = 64` is a command, and `capital = { … }` a scope.
        if entry.is_block() && command.value.block.is_none() && self.is_scope_word(key) {
            return false;
        }
        self.visitor.command(command, key, scope);
        if kind != CommandKind::Modifier && !command.scopes.allows(scope) {
            self.fault(
                key.span,
                FaultKind::WrongScope { name: quote(Some(key)), kind: Some(kind), scope },
            );
        }
        if kind != CommandKind::Trigger
            && matches!(entry.operator(), Some(Operator::Less | Operator::Greater))
        {
            self.fault(key.span, FaultKind::Mistake(Mistake::Comparison));
        }
        self.value(entry, &command.value, place);
        true
    }

    /// Reads an entry among commands whose key is neither a field nor a command.
    pub(super) fn other_command(
        &mut self,
        kind: CommandKind,
        key: Token<'_>,
        block: &Block,
        place: Place<'_>,
    ) {
        let (entry, scopes) = (place.extent, place.scopes);
        let misplaced = || {
            let mut others = self.rules.commands.iter();
            others.any(|commands| commands.named.get(key.bytes).is_some())
        };
        if entry.is_block() && kind != CommandKind::Modifier {
            if let Some(scope) = self.scope_change(key, scopes) {
                return self.commands(entry, kind, scopes.enter(scope));
            }
            if !misplaced() && self.near_block_field(key, block).is_none() {
                self.guesses.push(key.span.start);
                self.refer(Target::SCOPE_NAME, key, Role::Use, scopes.this);
                self.visitor.guess(entry.span());
                // Only the checker can tell whether something gives a scope this name.
                if !key.bytes.iter().any(u8::is_ascii_uppercase) && !is_pattern(key.bytes) {
                    let name = quote(Some(key));
                    self.fault(
                        key.span,
                        FaultKind::UnknownCommand { name, kind, near_field: None },
                    );
                }
                return self.commands(entry, kind, scopes.enter(Scope::Character));
            }
        }
        let is_call = entry.scalar().is_some_and(|value| value.boolean().is_some());
        let patterns = &self.rules.commands[kind as usize].patterns;
        let is_scripted = is_call || kind == CommandKind::Modifier && !entry.is_block();
        if is_scripted {
            self.refer(kind.scripted(), key, Role::Use, scopes.this);
        } else if !entry.is_block() && !misplaced() && self.pattern(patterns, key, place) {
            return;
        } else {
            self.refer(kind.scripted(), key, Role::Maybe, scopes.this);
            if !is_pattern(key.bytes) {
                let name = quote(Some(key));
                let near_field = self.near_field(&name, block);
                self.fault(key.span, FaultKind::UnknownCommand { name, kind, near_field });
            }
        }
        match entry.scalar() {
            Some(value) if kind == CommandKind::Modifier && !is_call => {
                self.expression(value, None, scopes);
            }
            _ => self.untyped(entry, scopes),
        }
    }

    /// A field that the key seems to misspell, such as `limit`. A character's id has capitals.
    fn near_block_field(&self, key: Token<'_>, block: &Block) -> Option<String> {
        let plain = !key.bytes.iter().any(u8::is_ascii_uppercase);
        plain.then(|| self.near_field(&key.text(), block)).flatten()
    }

    /// The scope that a key leads to, if its form alone shows that it is one.
    fn scope_change(&mut self, key: Token<'_>, scopes: Scopes) -> Option<Scope> {
        if key.bytes.iter().all(u8::is_ascii_digit) {
            self.refer(crate::Kind::STATE, key, Role::Use, scopes.this);
            return Some(Scope::State);
        }
        if let Some(&(_, scope)) = self.bindings.iter().find(|(name, _)| key.is(name)) {
            return Some(scope);
        }
        if let Some(link) = self.rules.links.get(key.bytes) {
            if !link.from.allows(scopes.this) {
                let (name, scope) = (quote(Some(key)), scopes.this);
                self.fault(key.span, FaultKind::WrongScope { name, kind: None, scope });
            }
            return Some(link.to);
        }
        let compound = key.bytes.iter().any(|byte| matches!(byte, b'.' | b':' | b'^' | b'['));
        (compound || is_tag(key) || self.is_scope_word(key))
            .then(|| self.expression(key, None, scopes))
    }
}

//! Triggers whose meaning depends on no scope and no variable, such as `is_core_of = GER`, kept by
//! their text once they have been read. A loop over every state may ask millions of them.

use hashbrown::HashMap;
use hoi4d_syntax::Node;

use crate::{Entity, Evaluator, Name, Scopes, Truth};

pub(crate) enum Shortcut {
    /// Whether the scope is this one.
    Is(Entity),
    /// Whether the scope has this member in this family.
    Has(Name, Name),
}

pub(crate) type Shortcuts = HashMap<Vec<u8>, Shortcut>;

fn source(node: Node<'_>) -> &[u8] {
    &node.script().source()[node.span().range()]
}

impl Evaluator<'_> {
    /// `id` is what the trigger's argument stood for. It must be the argument itself.
    pub(crate) fn remember(&self, node: Node<'_>, id: &str, meaning: impl FnOnce() -> Shortcut) {
        let is_literal = node.scalar().is_some_and(|it| it.bytes == id.as_bytes());
        if is_literal && matches!(Entity::named(id), Entity::Country(_) | Entity::State(_)) {
            self.shortcuts.borrow_mut().entry_ref(source(node)).or_insert_with(meaning);
        }
    }

    /// Nothing if the trigger must be evaluated in full.
    pub(crate) fn shortcut(&mut self, node: Node<'_>, scopes: &Scopes) -> Option<Truth> {
        if node.is_block() || self.trace.is_some() || self.fuel == 0 {
            return None;
        }
        let truth = match self.shortcuts.borrow().get(source(node))? {
            Shortcut::Is(entity) => scopes.this.same(entity),
            Shortcut::Has(family, member) => self.stated(&scopes.this, family, member)?.is_set(),
        };
        self.fuel -= 1;
        Some(truth)
    }
}

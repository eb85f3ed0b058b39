//! Ideas. A law replaces the others of its category, and a category's default holds until then.

use hoi4d_rules::Kind;

use crate::{Entity, Evaluator, Reason, Scopes, Truth, Value};

struct Law {
    category: String,
    is_default: bool,
}

impl Evaluator<'_> {
    fn law(&mut self, idea: &str) -> Option<Law> {
        let definition = self.find(Kind::IDEA, idea)?;
        let category =
            definition.parent().filter(|it| it.node().boolean_of("law") == Some(true))?;
        let category = category.node().key()?.text().into_owned();
        Some(Law { category, is_default: definition.node().boolean_of("default") == Some(true) })
    }

    pub(crate) fn has_idea(&mut self, country: &Entity, idea: &str) -> Truth {
        let held = self.fact(country, "has_idea", idea).is_set();
        match self.law(idea).map(|law| (self.stated(country, "law", &law.category), law)) {
            Some((Some(Value::Unset), law)) => law.is_default.into(),
            Some((Some(current), _)) => current.equals(&Value::Word(idea.into())),
            // Only the absent game could say whether it is a law that holds by default.
            None if held == Truth::No && self.is_foreign(country, idea) => {
                Truth::Unknown(self.missing(country, "has_idea", idea))
            }
            _ => held,
        }
    }

    fn is_foreign(&mut self, country: &Entity, idea: &str) -> bool {
        let is_listed = |name| self.world.lists(name, "has_idea", idea);
        self.world.is_start
            && !self.snapshot.has_game()
            && !country.name().is_some_and(is_listed)
            && self.find(Kind::IDEA, idea).is_none()
    }

    pub(crate) fn hold_idea(&mut self, country: &Entity, idea: &str, held: Value) {
        if let Some(law) = self.law(idea) {
            if held.is_set() == Truth::Yes {
                self.write(country, "law", &law.category, Value::Word(idea.into()));
            } else if self.has_idea(country, idea) != Truth::No {
                let reason = Reason::other(format!("nothing says which law follows `{idea}`"));
                self.write(country, "law", &law.category, Value::Unknown(reason));
            }
        }
        let holder = self.snapshot.definition(Kind::IDEA, idea).and_then(|it| it.parent());
        if let Some(advisor) = holder.filter(|it| it.kind() == Kind::CHARACTER) {
            self.write(
                &Entity::Character(advisor.id().into()),
                "is_hired_as_advisor",
                "",
                held.clone(),
            );
        }
        self.write(country, "has_idea", idea, held);
    }

    /// Adds or removes an idea, and runs its `on_add` or `on_remove` if that changes anything.
    pub(crate) fn change_idea(&mut self, country: &Entity, idea: &str, held: bool) {
        let changes = self.has_idea(country, idea).is(!held);
        self.hold_idea(country, idea, Truth::from(held).into());
        self.expire_after(None, country, "has_idea", idea);
        if changes != Truth::No
            && let Some(definition) = self.find(Kind::IDEA, idea)
        {
            for hook in definition.node().all(if held { "on_add" } else { "on_remove" }) {
                self.perhaps(changes.reason(), |it| it.run(hook, &Scopes::of(country.clone())));
            }
        }
    }
}

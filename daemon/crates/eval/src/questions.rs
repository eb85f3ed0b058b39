//! The triggers that ask about the world. Most read the fact of their own name; the rest follow
//! from other facts, unless the scenario declares them outright.

use hoi4d_rules::Kind;
use hoi4d_syntax::{Node, Operator, Token};

use crate::families::{Class, canonical, class, inverse, is_quantity, is_single};
use crate::shortcuts::Shortcut;
use crate::triggers::built_in;
use crate::{Date, Entity, Evaluator, Name, Reason, Scopes, Truth, Value};

impl Evaluator<'_> {
    pub(crate) fn ask(&mut self, name: &str, node: Node<'_>, scopes: &Scopes) -> Truth {
        let this = &scopes.this;
        let operator = node.operator().unwrap_or(Operator::Equal);
        let token = node.resolved();
        let argument = token.map(Token::text).unwrap_or_default();
        let wanted = token.and_then(Token::boolean);
        match name {
            "always" => (wanted != Some(false)).into(),
            "scope_exists" => Value::from(this.clone()).is_set().is(wanted != Some(false)),
            "has_global_flag" => self.has_flag(&Entity::Global, node, scopes),
            _ if name.starts_with("has_")
                && name.ends_with("_flag")
                && built_in(name).is_some() =>
            {
                self.has_flag(this, node, scopes)
            }
            "has_variable" => self.value(&argument, scopes).is_set(),
            "has_event_target" => Value::from(self.event_target(&argument)).is_set(),
            "has_game_rule" => self.has_game_rule(node),
            "date" | "has_start_date" => {
                let other = Date::parse(&argument).map(Date::value);
                let unread =
                    || Value::Unknown(Reason::other(format!("`{argument}` is not a plain date")));
                self.fact(this, name, "").compare(operator, &other.unwrap_or_else(unread))
            }
            "tag" | "state" | "is_character" => {
                let other = self.entity(&argument, scopes);
                self.remember(node, other.name().unwrap_or_default(), || {
                    Shortcut::Is(other.clone())
                });
                this.same(&other)
            }
            "original_tag" => {
                let other = self.entity(&argument, scopes);
                self.original_tag(this).same(&self.original_tag(&other))
            }
            "country_exists" => {
                let other = self.entity(&argument, scopes);
                self.exists(&other)
            }
            "has_dynamic_modifier" if node.get("scope").is_none() => {
                self.fact(this, name, &node.text_of("modifier").unwrap_or(argument)).is_set()
            }
            _ if node.is_block() => self.ask_block(name, node, scopes),
            _ if wanted.is_some() => self.holds(this, name).is(wanted == Some(true)),
            _ if operator != Operator::Equal || is_quantity(canonical(name)) => {
                self.quantity(this, name).compare(operator, &self.value_of(node, scopes))
            }
            _ => self.ask_about(canonical(name), node, scopes),
        }
    }

    /// A trigger that takes `yes` or `no`.
    fn holds(&mut self, this: &Entity, name: &str) -> Truth {
        if let Some(truth) = self.derived(this, name, &Entity::Nobody) {
            return truth;
        }
        let usual = match name {
            "is_ai" | "is_historical_focus_on" => Some(true),
            "is_debug" | "is_ironman" | "is_tutorial" | "has_any_custom_difficulty_setting" => {
                Some(false)
            }
            _ => None,
        };
        match usual.filter(|_| self.world.is_start && self.stated(this, name, "").is_none()) {
            Some(usual) => {
                self.assume(&format!("`{name}` is {usual}"));
                usual.into()
            }
            None => !self.fact(this, name, "").equals(&Value::Unset),
        }
    }

    fn quantity(&mut self, this: &Entity, name: &str) -> Value {
        let family = canonical(name);
        if let Some(stated) = self.stated(this, family, "") {
            return stated;
        }
        match name {
            "num_subjects" => self.count(this, "has_subject"),
            "num_of_controlled_states" => self.count(this, "controls_state"),
            _ if self.is_ideology(name) => self.fact(this, "popularity", name),
            _ => self.fact(this, family, ""),
        }
    }

    pub(crate) fn is_ideology(&self, name: &str) -> bool {
        let is_usual = matches!(name, "democratic" | "communism" | "fascism" | "neutrality");
        is_usual || Kind::named("ideology").is_some_and(|kind| self.snapshot.is_defined(kind, name))
    }

    /// `has_opinion = { target = X value > 5 }` compares the fact `has_opinion.X`.
    fn ask_block(&mut self, name: &str, node: Node<'_>, scopes: &Scopes) -> Truth {
        let is_comparison =
            |child: &Node<'_>| child.operator().is_some_and(|it| it != Operator::Equal);
        let mut subject = Vec::new();
        for word in node.descendants().filter(|it| !is_comparison(it) && !it.key_is("tooltip")) {
            let text = word.resolved().filter(|it| it.boolean().is_none()).or(word.key());
            match text.map(|text| self.target_name(&text.text(), scopes)) {
                Some(Ok(name)) => subject.push(name),
                Some(Err(reason)) => return Truth::Unknown(reason),
                None => {}
            }
        }
        let comparisons: Vec<_> = node.descendants().filter(is_comparison).collect();
        if comparisons.is_empty() {
            let (this, member) = (&scopes.this, subject.join("."));
            let is_stated = this.name().is_some_and(|it| self.world.lists(it, name, &member));
            if is_stated || class(name) != Class::Tracked {
                return self.fact(this, name, &member).is_set();
            }
            // What is followed of such a set is its members, without the block's other fields.
            let held = subject.iter().map(|word| self.fact(this, name, word).is_set());
            let open = Truth::Unknown(self.missing(this, name, &member));
            return held.fold(Truth::No, Truth::or).and(open);
        }
        comparisons.into_iter().fold(Truth::Yes, |all, test| {
            let key = test.key().map(|key| Name::from(key.text()));
            let key = key.filter(|key| !matches!(&**key, "value" | "ratio" | "size" | "amount"));
            let member = subject.iter().cloned().chain(key).collect::<Vec<_>>().join(".");
            let fact = self.fact(&scopes.this, name, &member);
            all.and(
                fact.compare(
                    test.operator().unwrap_or(Operator::Equal),
                    &self.value_of(test, scopes),
                ),
            )
        })
    }

    /// A trigger that takes an id or a scope.
    fn ask_about(&mut self, family: &str, node: Node<'_>, scopes: &Scopes) -> Truth {
        let (this, argument) =
            (&scopes.this, &*node.resolved().map(Token::text).unwrap_or_default());
        let takes_scope =
            inverse(family).is_some() || family.ends_with("_with") || family.ends_with("_by");
        let other = match family {
            "has_cosmetic_tag" | "has_dlc" => Value::Word(argument.into()),
            _ if takes_scope => self.entity(argument, scopes).into(),
            _ => match self.target_name(argument, scopes) {
                Ok(name) => Value::Word(name),
                Err(reason) => Value::Unknown(reason),
            },
        };
        let entity = other.entity();
        if let Some(truth) = self.derived(this, family, &entity) {
            return truth;
        }
        let member = other.name();
        match (family, entity) {
            ("has_government", country @ (Entity::Country(_) | Entity::Unnamed(_))) => {
                self.fact(this, family, "").equals(&self.fact(&country, family, ""))
            }
            (_, Entity::Nobody) => Truth::No,
            _ if is_single(family) => match self.stated(this, family, &member) {
                Some(stated) if stated == Value::YES => Truth::Yes,
                _ => self.fact(this, family, "").equals(&other),
            },
            (_, Entity::Unknown(reason)) => self.has_any(this, family).and(Truth::Unknown(reason)),
            ("has_idea", _) => self.has_idea(this, &member),
            ("has_dlc", _)
                if self.world.is_start && self.stated(this, family, &member).is_none() =>
            {
                self.assume("every DLC is active");
                Truth::Yes
            }
            (_, other) => match self.stated(this, family, &member) {
                // A scope with no name may be any member of the set.
                Some(Value::Unset) if self.world.is_start && other.anonymity().is_some() => self
                    .has_any(this, family)
                    .and(other.anonymity().map_or(Truth::No, Truth::Unknown)),
                Some(stated) => {
                    self.remember(node, &member, || Shortcut::Has(family.into(), member.clone()));
                    stated.is_set()
                }
                None => match self.stated(this, family, "") {
                    Some(single) => single.equals(&Value::from_json(&member.as_str().into())),
                    None => Truth::Unknown(self.missing(this, family, &member)),
                },
            },
        }
    }

    pub(crate) fn exists(&mut self, country: &Entity) -> Truth {
        self.derived(country, "exists", &Entity::Nobody).unwrap_or(Truth::No)
    }

    pub(crate) fn original_tag(&self, country: &Entity) -> Entity {
        let stated = self.stated(country, "original_tag", "");
        stated.map_or_else(|| country.clone(), |tag| tag.entity())
    }

    /// A trigger that follows from other facts. `other` is its argument, if it takes one.
    pub(crate) fn derived(&mut self, this: &Entity, name: &str, other: &Entity) -> Option<Truth> {
        let link = |it: &Self, entity: &Entity, family: &str| it.fact(entity, family, "").entity();
        let leader = |it: &Self, entity: &Entity| link(it, entity, "faction_leader");
        let in_one_faction = |it: &Self| leader(it, this).same(&leader(it, other));
        let member = other.name().unwrap_or_default();
        let open = |it: &Self| Truth::Unknown(it.missing(this, name, member));
        let follows = match name {
            "exists" if !self.world.is_start && *this == self.scopes.root => Truth::Yes,
            "exists" => self.has_any(this, "owns_state"),
            "any_claim" => self.has_any(this, "claim").or(open(self)),
            "not_already_hired_except_as" => {
                (!self.fact(this, "is_hired_as_advisor", "").is_set()).or(open(self))
            }
            "has_war" => self.has_any(this, "has_war_with"),
            "is_subject" => self.fact(this, "overlord", "").is_set(),
            "is_in_faction" => self.fact(this, "faction_leader", "").is_set(),
            "is_faction_leader" => leader(self, this).same(this),
            "is_in_faction_with" => in_one_faction(self),
            "is_ally_with" => (this.same(other).or(in_one_faction(self)))
                .or(link(self, this, "overlord").same(other))
                .or(link(self, other, "overlord").same(this)),
            "is_capital" => link(self, &link(self, this, "owner"), "capital").same(this),
            "is_owned_and_controlled_by" => link(self, this, "owner")
                .same(other)
                .and(link(self, this, "controller").same(other)),
            "has_war_with_major"
            | "has_offensive_war"
            | "has_defensive_war"
            | "has_offensive_war_with"
            | "has_defensive_war_with"
            | "has_war_together_with" => self.has_any(this, "has_war_with").and(open(self)),
            "is_puppet" | "is_puppet_of" => {
                self.fact(this, "overlord", "").is_set().and(open(self))
            }
            "has_full_control_of_state" => {
                let is_whole = (!self.has_any(this, "has_war_with")).or(open(self));
                link(self, other, "controller").same(this).and(is_whole)
            }
            _ => return None,
        };
        let declared =
            self.stated(this, name, member).filter(|_| !matches!(other, Entity::Unknown(_)));
        Some(match (declared.map(|it| !it.equals(&Value::Unset)), follows) {
            (Some(Truth::Unknown(_)), known @ (Truth::Yes | Truth::No)) => known,
            (Some(declared), _) => declared,
            (None, Truth::Unknown(_)) => Truth::Unknown(match other {
                Entity::Unknown(reason) => reason.clone(),
                _ => self.missing(this, name, member),
            }),
            (None, known) => known,
        })
    }

    fn has_game_rule(&mut self, node: Node<'_>) -> Truth {
        let [rule, option] = ["rule", "option"].map(|key| node.text_of(key).unwrap_or_default());
        let chosen = self.stated(&Entity::Global, "has_game_rule", &rule);
        if let Some(reason) = chosen.as_ref().and_then(Value::reason) {
            return Truth::Unknown(reason.clone());
        }
        let chosen = chosen.map(|it| it.name()).or_else(|| {
            let kind = Kind::named("game_rule").filter(|_| self.world.is_start)?;
            let definition = self.find(kind, &rule)?;
            let definition = definition.node();
            let default =
                definition.get("default").or(definition.get("option"))?.text_of("name")?;
            self.assume(&format!("the game rule `{rule}` is its default, {default}"));
            Some(default.into())
        });
        match chosen {
            Some(chosen) => chosen.eq_ignore_ascii_case(&option).into(),
            None => Truth::Unknown(self.missing(&Entity::Global, "has_game_rule", &rule)),
        }
    }
}

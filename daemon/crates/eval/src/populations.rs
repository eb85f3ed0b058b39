//! What loops visit. A member comes with whether it really is one, and a set that is not known
//! whole ends in an unknown member that stands for all the others.

use std::sync::Arc;

use hoi4d_syntax::Node;

use crate::families::{canonical, is_global};
use crate::world::REST;
use crate::{Entity, Evaluator, Reason, Scopes, Truth, Value};

pub(crate) type Population = Vec<(Entity, Truth)>;

/// `owned_state` for `any_owned_state` and its like.
pub(crate) fn population_name(command: &str) -> Option<&str> {
    ["any_", "all_", "every_", "random_", "global_every_"]
        .iter()
        .find_map(|it| command.strip_prefix(it))
}

fn unknown(reason: Reason) -> (Entity, Truth) {
    (Entity::Unknown(reason.clone()), Truth::Unknown(reason))
}

impl Evaluator<'_> {
    pub(crate) fn members(&mut self, owner: &Entity, family: &str) -> Population {
        let owner = if is_global(family) { &Entity::Global } else { owner };
        let names = owner.name().map(|name| self.world.members(name, family)).unwrap_or_default();
        self.spend(names.len());
        let listed = names.into_iter().map(|name| {
            let holds = self.fact(owner, family, &name).is_set();
            (Entity::named(name), holds)
        });
        let rest = self.fact(owner, family, REST).reason().cloned().map(unknown);
        // The history in view is all that a start can run.
        let rest = rest.filter(|_| !(self.starting && is_global(family)));
        listed.filter(|(_, holds)| *holds != Truth::No).chain(rest).collect()
    }

    pub(crate) fn count(&mut self, owner: &Entity, family: &str) -> Value {
        let members = self.members(owner, family);
        let doubt = members.iter().find_map(|(_, holds)| holds.reason());
        doubt.cloned().map_or(Value::whole(members.len()), Value::Unknown)
    }

    pub(crate) fn has_any(&mut self, owner: &Entity, family: &str) -> Truth {
        let is_held = |member: &str| self.fact(owner, family, member).is_set();
        let mut any = is_held(REST);
        for member in owner.name().map(|name| self.world.members(name, family)).unwrap_or_default()
        {
            any = any.or(is_held(&member));
            if any == Truth::Yes {
                break;
            }
        }
        any
    }

    fn keep(&mut self, all: Population, test: impl Fn(&mut Self, &Entity) -> Truth) -> Population {
        let tested = all.into_iter().map(|(entity, holds)| {
            let holds = holds.and(test(self, &entity));
            (entity, holds)
        });
        tested.filter(|(_, holds)| *holds != Truth::No).collect()
    }

    /// The countries that exist.
    pub fn countries(&mut self) -> Vec<(Entity, Truth)> {
        if self.stated(&Entity::Global, "country", REST).is_some() {
            return self.members(&Entity::Global, "country");
        }
        let possible = self.members(&Entity::Global, "possible_country");
        self.keep(possible, Self::exists)
    }

    /// What a loop such as `any_owned_state` visits; `name` is without its first word.
    pub fn population(
        &mut self,
        name: &str,
        node: Node<'_>,
        scopes: &Scopes,
    ) -> Vec<(Entity, Truth)> {
        let this = &scopes.this;
        let (name, is_listed) = name.strip_suffix("_of").map_or((name, false), |name| (name, true));
        let others = |_: &mut Self, other: &Entity| !other.same(this);
        if name.starts_with("other_") || name.ends_with("_with_original_tag") {
            let plain = name.trim_start_matches("other_").trim_end_matches("_with_original_tag");
            let mut all = match is_listed {
                true => self.population("country_of", node, scopes),
                false => self.population(plain, node, scopes),
            };
            if let Some(tag) = node.text_of("original_tag_to_check") {
                let tag = self.entity(&tag, scopes);
                all = self.keep(all, |it, other| it.original_tag(other).same(&tag));
            }
            return if name.starts_with("other_") { self.keep(all, others) } else { all };
        }
        if is_listed {
            return match node.get("target") {
                Some(list) if list.is_block() => self.listed(list, scopes),
                _ => self.scopes_in(&node.text_of("target").unwrap_or_default(), scopes),
            };
        }
        if let Some(array) = node.text_of("array") {
            return self.scopes_in(&array, scopes);
        }
        self.related(this, name)
    }

    fn related(&mut self, this: &Entity, name: &str) -> Population {
        if self.stated(this, canonical(name), REST).is_some() {
            return self.members(this, canonical(name));
        }
        match name {
            "country" | "countries" => self.countries(),
            "owned_controlled_state" | "owned_controlled_states" => {
                let owned = self.members(this, "owns_state");
                self.keep(owned, |it, state| it.fact(state, "controller", "").entity().same(this))
            }
            "country_with_core" => {
                let all = self.members(this, "is_core_of");
                self.keep(all, Self::exists)
            }
            "faction_members" => self.faction(this),
            "allied_country" | "allies" => {
                let mut allies = self.faction(this);
                let overlord = self.fact(this, "overlord", "");
                let bound = self.members(this, "has_subject").into_iter();
                for ally in bound.chain([(overlord.entity(), overlord.is_set())]) {
                    if !allies.contains(&ally) {
                        allies.push(ally);
                    }
                }
                self.keep(allies, |_, other| !other.same(this))
            }
            _ => self.members(this, canonical(name)),
        }
    }

    pub(crate) fn faction(&mut self, member: &Entity) -> Population {
        let leader = self.fact(member, "faction_leader", "").entity();
        self.members(&leader, "faction_member")
    }

    /// An array that the game keeps, such as `owned_states`.
    pub(crate) fn game_array(&mut self, owner: &Entity, name: &str) -> Value {
        let members = self.related(owner, name);
        match members.iter().find_map(|(_, holds)| holds.reason()) {
            Some(reason) => Value::Unknown(reason.clone()),
            None => Value::Array(Arc::new(members.into_iter().map(|(it, _)| it.into()).collect())),
        }
    }

    fn scopes_in(&mut self, array: &str, scopes: &Scopes) -> Population {
        match self.array(array, scopes) {
            Ok(items) => items.iter().map(|item| (item.entity(), Truth::Yes)).collect(),
            Err(reason) => vec![unknown(reason)],
        }
    }

    fn listed(&mut self, list: Node<'_>, scopes: &Scopes) -> Population {
        let words = list.children().filter_map(Node::resolved);
        let entities = words.map(|word| self.entity(&word.text(), scopes));
        entities.filter(|it| *it != Entity::Nobody).map(|it| (it, Truth::Yes)).collect()
    }

    /// What a block's `targets` and `target_array` name, if it has either.
    pub fn targets(&mut self, block: Node<'_>, scopes: &Scopes) -> Option<Vec<(Entity, Truth)>> {
        block.get("targets").or(block.get("target_array"))?;
        let mut all = Vec::new();
        for list in block.all("targets") {
            all.extend(self.listed(list, scopes));
        }
        for array in block.all("target_array").filter_map(Node::resolved) {
            all.extend(self.scopes_in(&array.text(), scopes));
        }
        Some(all)
    }
}

//! Every read and write of a fact. A write under doubt leaves the fact unknown, and a relation is
//! written at both ends.

use crate::families::{ARRAY, dependants, inverse, is_global, is_single};
use crate::world::REST;
use crate::{Entity, Evaluator, Key, Reason, Truth, Value};

/// About the bytes that a new fact, a temporary variable or a journal's entry takes.
const FACT_SIZE: usize = 160;

/// One write to a fact. An array's values are left unset, since each would keep a whole copy.
#[derive(Clone, Debug)]
pub struct Change {
    pub key: Key,
    pub before: Value,
    pub after: Value,
}

impl Evaluator<'_> {
    pub fn set_temporary(&mut self, name: &str, value: Value) {
        let value = self.under_doubt(self.temporaries.get(name), value);
        self.writes += u64::from(differs(self.temporaries.get(name), &value));
        if self.temporaries.insert(name.into(), value).is_none() {
            self.allot(FACT_SIZE);
        }
    }

    fn under_doubt(&self, before: Option<&Value>, after: Value) -> Value {
        match &self.doubt {
            Some(doubt) if before != Some(&after) => Value::Unknown(doubt.clone()),
            _ => after,
        }
    }

    /// A fact, if anything was stated about it.
    pub(crate) fn stated(&self, entity: &Entity, family: &str, member: &str) -> Option<Value> {
        let entity = if is_global(family) { &Entity::Global } else { entity };
        match entity {
            Entity::Nobody => Some(Value::Unset),
            known => self.world.get(known.name()?, family, member),
        }
    }

    pub(crate) fn fact(&self, entity: &Entity, family: &str, member: &str) -> Value {
        let stated = self.stated(entity, family, member);
        stated.unwrap_or_else(|| Value::Unknown(self.missing(entity, family, member)))
    }

    /// Names a fact by the key that would declare it.
    pub(crate) fn missing(&self, entity: &Entity, family: &str, member: &str) -> Reason {
        let entity = if is_global(family) { &Entity::Global } else { entity };
        if let Entity::Unknown(reason) = entity {
            return reason.clone();
        }
        let member = if member == REST { "" } else { member };
        let key = Key::new(entity, family, member);
        Reason::fact(self.spell(&key))
    }

    /// Writes a fact, and the other end of a relation with it.
    pub(crate) fn write(&mut self, entity: &Entity, family: &str, member: &str, value: Value) {
        let Some(inverse) = inverse(family).filter(|_| member != REST) else {
            return self.write_one(entity, family, member, value);
        };
        for dependant in if self.starting { &[] } else { dependants(family) } {
            self.world.doubt(dependant, REST, &Reason::other(format!("`{family}` has changed")));
        }
        if is_single(family) {
            if let Some(before) = self.stated(entity, family, "") {
                self.relate(&before.entity(), inverse, entity, Truth::No);
            }
            self.relate(&value.entity(), inverse, entity, Truth::Yes);
        } else if is_single(inverse) {
            let other = Entity::named(member);
            let is_ours = || self.fact(&other, inverse, "").entity().same(entity) == Truth::Yes;
            match value.is_set() {
                Truth::Yes => self.write(&other, inverse, "", entity.clone().into()),
                _ if is_ours() => self.write_one(&other, inverse, "", value.clone()),
                _ => {}
            }
        } else {
            self.relate(&Entity::named(member), inverse, entity, value.is_set());
        }
        self.write_one(entity, family, member, value);
    }

    fn relate(&mut self, entity: &Entity, family: &str, other: &Entity, holds: Truth) {
        match other {
            Entity::Unknown(reason) => {
                self.write_one(entity, family, REST, Value::Unknown(reason.clone()))
            }
            _ => other.name().into_iter().for_each(|name| {
                self.write_one(entity, family, name, holds.clone().into());
            }),
        }
    }

    /// Puts `other` into, or takes it out of, one of an entity's sets.
    pub(crate) fn link(&mut self, entity: &Entity, family: &str, other: &Entity, holds: bool) {
        match (other.name(), inverse(family)) {
            (Some(name), _) => self.write(entity, family, name, Truth::from(holds).into()),
            (None, inverse) => {
                self.relate(entity, family, other, holds.into());
                if let (Some(inverse), Entity::Unknown(reason)) = (inverse, other) {
                    self.world.doubt(inverse, REST, reason);
                }
            }
        }
    }

    fn write_one(&mut self, entity: &Entity, family: &str, member: &str, value: Value) {
        let entity = if is_global(family) { &Entity::Global } else { entity };
        if let Entity::Unknown(reason) = entity {
            self.writes += u64::from(member != REST && !self.world.lists("", family, member));
            return self.world.doubt(family, member, reason);
        }
        let Some(name) = entity.name() else { return };
        let before = self.world.get(name, family, member);
        let mut after = self.under_doubt(before.as_ref().filter(|_| member != REST), value);
        // A scenario's facts come after history, so only this fact's own key could settle it.
        if self.starting && matches!(after, Value::Unknown(_)) {
            after = Value::Unknown(self.missing(entity, family, member));
        }
        self.writes += u64::from(differs(before.as_ref(), &after));
        if self.journal.is_some() {
            let key = Key::new(entity, family, if member == REST { "" } else { member });
            let (before, after) = match family {
                ARRAY => (Value::Unset, Value::Unset),
                _ => (self.fact(entity, family, member), after.clone()),
            };
            self.journal.get_or_insert_default().push(Change { key, before, after });
        }
        if self.journal.is_some() || !self.world.lists(name, family, member) {
            self.allot(FACT_SIZE);
        }
        self.world.set(name, family, member, after);
    }
}

/// One unknown is as good as another.
fn differs(before: Option<&Value>, after: &Value) -> bool {
    !matches!((before, after), (Some(Value::Unknown(_)), Value::Unknown(_)))
        && before != Some(after)
}

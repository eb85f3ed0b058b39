//! What is known about the world: facts by entity, family and member. It is cheap to clone.
//!
//! A doubt makes facts unknown without visiting them. Facts and doubts carry the time at which they
//! were stated, and the later one holds.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::families::{Class, FLAG, class};
use crate::{Name, Reason, Value};

#[derive(Clone, Default)]
pub(crate) struct World {
    /// A start's facts, shared by every evaluation that begins there.
    base: Arc<HashMap<Name, Sheet>>,
    /// The entities that have changed since.
    changed: HashMap<Name, Sheet>,
    /// By family, about every entity.
    doubts: Arc<HashMap<Name, Family>>,
    /// By class, about every fact of it.
    wide_doubts: [Option<Stated>; 4],
    clock: u64,
    pub(crate) flags_are_closed: bool,
    /// Flags that no entity has.
    pub(crate) unset_flags: Vec<Name>,
    /// Whether the facts came from history files.
    pub(crate) is_start: bool,
}

#[derive(Clone, Default)]
struct Sheet {
    families: HashMap<Name, Arc<Family>>,
    /// Whether a followed fact that is absent is known to be unset.
    closed: bool,
}

#[derive(Clone, Default)]
struct Family {
    /// The member `""`, which is all that most families have.
    single: Option<Stated>,
    members: HashMap<Name, Stated>,
    /// What holds for every other member.
    rest: Option<Stated>,
}

type Stated = (u64, Value);

/// A member that no script can name, to ask what holds for those that are not listed.
pub(crate) const REST: &str = "\n";

impl Family {
    fn get(&self, member: &str) -> Option<&Stated> {
        let own = if member.is_empty() { self.single.as_ref() } else { self.members.get(member) };
        own.or(self.rest.as_ref())
    }

    fn set(&mut self, member: &str, stated: Stated) {
        match member {
            REST => *self = Family { rest: Some(stated), ..Family::default() },
            "" => self.single = Some(stated),
            _ => _ = self.members.insert(member.into(), stated),
        }
    }
}

impl World {
    fn sheet(&self, entity: &str) -> Option<&Sheet> {
        self.changed.get(entity).or_else(|| self.base.get(entity))
    }

    fn sheet_mut(&mut self, entity: &str) -> &mut Sheet {
        let copy = || self.base.get(entity).cloned().unwrap_or_default();
        self.changed.entry(entity.into()).or_insert_with(copy)
    }

    fn stamp(&mut self, value: Value) -> Stated {
        self.clock += 1;
        (self.clock, value)
    }

    /// Nothing if the fact was never stated.
    pub(crate) fn get(&self, entity: &str, family: &str, member: &str) -> Option<Value> {
        const NEVER_SET: &Stated = &(0, Value::Unset);
        let (sheet, class) = (self.sheet(entity), class(family));
        let is_closed = || {
            let followed = matches!(class, Class::Script | Class::Tracked);
            followed && sheet.is_some_and(|sheet| sheet.closed)
                || family == FLAG
                    && (self.flags_are_closed
                        || self.unset_flags.iter().any(|flag| &**flag == member))
        };
        let stated = sheet.and_then(|sheet| sheet.families.get(family)?.get(member));
        let stated = stated.or_else(|| is_closed().then_some(NEVER_SET))?;
        let narrow = self.doubts.get(family).and_then(|doubts| doubts.get(member));
        let doubts = narrow.into_iter().chain(&self.wide_doubts[class as usize]);
        Some(doubts.fold(stated, |a, b| if b.0 > a.0 { b } else { a }).1.clone())
    }

    /// The members about which something was stated or doubted, in order.
    pub(crate) fn members(&self, entity: &str, family: &str) -> Vec<Name> {
        let families = self.listing(entity, family);
        let mut members: Vec<Name> = families.flat_map(|it| it.members.keys().cloned()).collect();
        members.sort_unstable();
        members.dedup();
        members
    }

    /// Whether something was stated or doubted about this very member.
    pub(crate) fn lists(&self, entity: &str, family: &str, member: &str) -> bool {
        self.listing(entity, family)
            .any(|it| it.members.contains_key(member) || member.is_empty() && it.single.is_some())
    }

    fn listing(&self, entity: &str, family: &str) -> impl Iterator<Item = &Family> {
        let own = self.sheet(entity).and_then(|sheet| sheet.families.get(family));
        own.map(Arc::as_ref).into_iter().chain(self.doubts.get(family))
    }

    /// The member [`REST`] replaces the whole family.
    pub(crate) fn set(&mut self, entity: &str, family: &str, member: &str, value: Value) {
        let stated = self.stamp(value);
        let family = self.sheet_mut(entity).families.entry(family.into()).or_default();
        Arc::make_mut(family).set(member, stated);
    }

    pub(crate) fn close(&mut self, entity: &str) {
        self.sheet_mut(entity).closed = true;
    }

    /// Makes one fact, or with [`REST`] one family, unknown for every entity.
    pub(crate) fn doubt(&mut self, family: &str, member: &str, reason: &Reason) {
        let stated = self.stamp(Value::Unknown(reason.clone()));
        Arc::make_mut(&mut self.doubts).entry(family.into()).or_default().set(member, stated);
    }

    /// Makes this class unknown, and every class that is more easily disturbed.
    pub(crate) fn doubt_from(&mut self, class: Class, reason: &Reason) {
        let stated = self.stamp(Value::Unknown(reason.clone()));
        self.wide_doubts[class as usize..].fill(Some(stated));
    }

    /// Turns the facts so far into a base that clones share, and gives about the bytes it holds.
    pub(crate) fn freeze(&mut self) -> usize {
        let changed = std::mem::take(&mut self.changed);
        Arc::make_mut(&mut self.base).extend(changed);
        let families = self.base.values().flat_map(|sheet| sheet.families.values());
        families.map(|family| 2 * size_of::<Family>() + family.members.allocation_size()).sum()
    }
}

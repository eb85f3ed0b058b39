//! What leads to what, and what the game can come to.

use hashbrown::HashSet;
use hoi4d_index::{Reference, Snapshot};
use hoi4d_rules::{Kind, Target, pattern_matches};

use super::{Graph, Id, Way};

impl Graph {
    /// Which nodes these lead to, or come from.
    pub(crate) fn reach(&self, from: impl IntoIterator<Item = Id>, way: Way) -> Vec<bool> {
        let mut reached = vec![false; self.len()];
        self.spread(&mut reached, from.into_iter().collect(), way);
        reached
    }

    /// Which nodes the game can come to, if these did not exist.
    pub(crate) fn reachable(&self, snapshot: &Snapshot, without: &[Id]) -> Vec<bool> {
        let mut reached = vec![false; self.len()];
        without.iter().for_each(|&id| reached[id as usize] = true);
        self.spread(
            &mut reached,
            self.ids().filter(|&id| self[id].is_entry()).collect(),
            Way::Down,
        );
        let rest = self.ids().filter(|&id| !reached[id as usize]);
        let uncertain = rest.filter(|&id| self.may_be_called(snapshot, id)).collect();
        self.spread(&mut reached, uncertain, Way::Down);
        without.iter().for_each(|&id| reached[id as usize] = false);
        reached
    }

    fn spread(&self, reached: &mut [bool], mut unread: Vec<Id>, way: Way) {
        while let Some(id) = unread.pop() {
            if !std::mem::replace(&mut reached[id as usize], true) {
                unread.extend(self.live_edges(id, way).map(|edge| edge.end(way)));
            }
        }
    }

    /// Whether a name that is completed at run time, or a word of unknown meaning, may call it.
    pub(crate) fn may_be_called(&self, snapshot: &Snapshot, id: Id) -> bool {
        let node = &self[id];
        let fires = node.is_helper() && !self.edges_of(id, Way::Down).is_empty();
        let completes = |(target, pattern): &(Target, Box<str>)| {
            node.kind.map(Target::from) == Some(*target) && pattern_matches(pattern, &node.id)
        };
        let is_untyped = |found: Reference<'_>| found.target() == Kind::UNKNOWN.into();
        (fires || node.is_defined_event())
            && (self.patterns.iter().any(completes)
                || snapshot.references_like(&node.id).any(is_untyped))
    }

    /// Whether such a call may lead to one of these.
    pub(crate) fn may_be_led_to(&self, snapshot: &Snapshot, ends: &[Id]) -> bool {
        let upstream = self.reach(ends.iter().copied(), Way::Up);
        self.ids().any(|id| upstream[id as usize] && self.may_be_called(snapshot, id))
    }

    /// The nodes that hold these references, or use a scripted effect or trigger that does.
    pub(crate) fn users<'a>(
        &self,
        snapshot: &'a Snapshot,
        mut unread: Vec<Reference<'a>>,
    ) -> Vec<Id> {
        let (mut users, mut seen) = (Vec::new(), HashSet::new());
        while let Some(found) = unread.pop() {
            users.extend(self.holder(found.file, found.span().start));
            if let Some(owner) = found.owner()
                && matches!(owner.kind(), Kind::SCRIPTED_EFFECT | Kind::SCRIPTED_TRIGGER)
                && seen.insert((owner.kind(), owner.id()))
            {
                unread.extend(snapshot.usages(owner.kind(), owner.id()));
            }
        }
        users
    }
}

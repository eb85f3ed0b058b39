//! Which focuses are visible, and where, given what is known.
//!
//! A focus's gate is the set of unknown conditions that it needs. Focuses behind different gates
//! are alternatives: authors put them in one cell on purpose.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use hoi4d_scene::layout::{Cell, NODE_SPACING};

use crate::source::Condition;
use crate::tree::{Tree, sum};

/// The truth of conditions by their keys. Any other is unknown, unless it is constant.
#[derive(Default)]
pub(crate) struct Known(pub(crate) HashMap<u64, bool>);

/// Sorted keys of conditions.
type Gate = Arc<[u64]>;

pub(crate) struct View {
    /// Absent for a focus that is known to be hidden.
    gates: Vec<Option<Gate>>,
    /// With the offsets that are known to apply.
    pub(crate) cells: Vec<Cell>,
    /// Stands for the unknown offsets that would move each focus.
    drifts: Vec<u64>,
}

/// One way that the tree can look, in which no alternatives share a cell.
pub(crate) struct Showing {
    pub(crate) is_shown: Vec<bool>,
    pub(crate) cells: Vec<Cell>,
}

impl Known {
    pub(crate) fn truth(&self, condition: Option<Condition>) -> Option<bool> {
        condition.map_or(Some(true), |it| it.constant.or_else(|| self.0.get(&it.key).copied()))
    }
}

impl View {
    pub(crate) fn new(tree: &Tree<'_>, known: &Known) -> View {
        let open = Gate::from([]);
        let mut gates = vec![Some(open.clone()); tree.len()];
        for &focus in &tree.order {
            let own = tree.focuses[focus].allow_branch;
            gates[focus] = match (own, known.truth(own)) {
                _ if tree.is_orphan(focus) => None,
                (Some(_), Some(is_allowed)) => is_allowed.then(|| open.clone()),
                (Some(condition), None) => Some([condition.key].into()),
                (None, _) => {
                    let groups = tree.groups[focus].iter().filter(|group| !group.is_empty());
                    let mut each = groups
                        .map(|group| either(group.iter().filter_map(|&it| gates[it].as_ref())));
                    each.try_fold(open.clone(), |all, gate| Some(both(all, gate?)))
                }
            };
        }
        let placed = tree.along_anchors(|focus, anchor: Option<(Cell, u64)>| {
            let (from, mut drift) =
                anchor.unwrap_or((tree.outer_anchors[focus].unwrap_or_default(), 0));
            let mut cell = sum(from, tree.focuses[focus].cell);
            for &(by, condition) in &tree.focuses[focus].offsets {
                match known.truth(condition) {
                    Some(true) => cell = sum(cell, by),
                    Some(false) => {}
                    None => drift = drift.wrapping_add(hash(&(by, condition.map(|it| it.key)))),
                }
            }
            (cell, drift)
        });
        let (cells, drifts) = placed.into_iter().unzip();
        View { gates, cells, drifts }
    }

    pub(crate) fn is_hidden(&self, focus: usize) -> bool {
        self.gates[focus].is_none()
    }

    pub(crate) fn is_conditional(&self, focus: usize) -> bool {
        self.gates[focus].as_ref().is_some_and(|gate| !gate.is_empty())
    }

    /// Whether the two keep their distance whatever is unknown.
    pub(crate) fn move_together(&self, a: usize, b: usize) -> bool {
        self.drifts[a] == self.drifts[b]
    }

    /// Whether each is visible exactly when the other is, and at the same distance.
    pub(crate) fn always_together(&self, a: usize, b: usize) -> bool {
        !self.is_hidden(a) && self.gates[a] == self.gates[b] && self.move_together(a, b)
    }

    /// Whether one of them is never visible without the other.
    pub(crate) fn can_meet(&self, a: usize, b: usize) -> bool {
        let pair = self.gates[a].as_ref().zip(self.gates[b].as_ref());
        pair.is_some_and(|(a, b)| is_within(a, b) || is_within(b, a)) && self.move_together(a, b)
    }
}

impl Showing {
    /// Takes each unknown `allow_branch` to hold unless that would cover a focus, or leave one
    /// without its prerequisites. The branches that lead to `wanted` are taken first.
    pub(crate) fn new(tree: &Tree<'_>, view: &View, known: &Known, wanted: &[usize]) -> Showing {
        let mut chooser =
            Chooser { tree, view, is_shown: vec![false; tree.len()], taken: HashMap::new() };
        let certain = (0..tree.len()).filter(|&it| !view.is_hidden(it) && !view.is_conditional(it));
        chooser.take(certain.collect());
        let mut assumed = HashSet::new();
        let leading = tree.reach(wanted, |focus| tree.parents(focus));
        let by_need = wanted
            .iter()
            .map(|&focus| (focus, true))
            .chain(leading.into_iter().map(|it| (it, false)));
        // The second round finds those whose prerequisites came later in the first.
        let rounds = [0, 1].into_iter().flat_map(|_| (0..tree.len()).map(|focus| (focus, false)));
        for (focus, is_wanted) in by_need.chain(rounds) {
            let Some(condition) = tree.focuses[focus].allow_branch else { continue };
            if !chooser.is_shown[focus]
                && !view.is_hidden(focus)
                && chooser.try_show(focus, is_wanted)
            {
                assumed.insert(condition.key);
            }
        }
        let mut known = Known(known.0.clone());
        known.0.extend(assumed.into_iter().map(|key| (key, true)));
        Showing { is_shown: chooser.is_shown, cells: View::new(tree, &known).cells }
    }

    pub(crate) fn shown(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.is_shown.len()).filter(|&focus| self.is_shown[focus])
    }
}

struct Chooser<'a> {
    tree: &'a Tree<'a>,
    view: &'a View,
    is_shown: Vec<bool>,
    taken: HashMap<Cell, usize>,
}

impl Chooser<'_> {
    fn take(&mut self, focuses: Vec<usize>) {
        for focus in focuses {
            self.is_shown[focus] = true;
            self.taken.insert(self.view.cells[focus], focus);
        }
    }

    fn has_parents(&self, focus: usize) -> bool {
        let is_met =
            |group: &Vec<usize>| group.is_empty() || group.iter().any(|&it| self.is_shown[it]);
        self.tree.groups[focus].iter().all(is_met)
    }

    fn try_show(&mut self, top: usize, is_wanted: bool) -> bool {
        if !is_wanted
            && !self.has_parents(top)
            && self.tree.parents(top).any(|it| !self.view.is_hidden(it))
        {
            return false;
        }
        let (mut branch, mut done) = (vec![top], 0);
        self.is_shown[top] = true;
        while let Some(&focus) = branch.get(done) {
            done += 1;
            for &child in &self.tree.children[focus] {
                let inherits = self.tree.focuses[child].allow_branch.is_none();
                if inherits && !self.is_shown[child] && self.has_parents(child) {
                    self.is_shown[child] = true;
                    branch.push(child);
                }
            }
        }
        let covers = |&focus: &usize| {
            let cell = self.view.cells[focus];
            let near = (1 - NODE_SPACING..NODE_SPACING)
                .filter_map(|by| self.taken.get(&Cell { x: cell.x + by, ..cell }));
            // A focus that is always there is no alternative, so nothing is gained by hiding this.
            near.copied()
                .any(|other| self.view.is_conditional(other) && !self.view.can_meet(focus, other))
        };
        let fits = is_wanted || !branch.iter().any(covers);
        if fits {
            self.take(branch);
        } else {
            branch.iter().for_each(|&focus| self.is_shown[focus] = false);
        }
        fits
    }
}

fn hash(value: &impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

fn is_within(part: &[u64], whole: &[u64]) -> bool {
    part.iter().all(|key| whole.binary_search(key).is_ok())
}

fn both(a: Gate, b: Gate) -> Gate {
    if is_within(&a, &b) {
        return b;
    }
    let mut keys = [a, b].concat();
    keys.sort_unstable();
    keys.dedup();
    keys.into()
}

/// What all the gates need, and a key of its own for the choice between them.
fn either<'a>(gates: impl Iterator<Item = &'a Gate>) -> Option<Gate> {
    let mut gates: Vec<_> = gates.collect();
    gates.sort_by_key(|&gate| (gate.len(), gate));
    gates.dedup();
    let least = *gates.first()?;
    if gates.iter().all(|gate| is_within(least, gate)) {
        return Some(least.clone());
    }
    let common =
        least.iter().copied().filter(|&key| gates.iter().all(|gate| is_within(&[key], gate)));
    Some(both(common.collect(), [hash(&gates)].into()))
}

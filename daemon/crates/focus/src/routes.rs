//! The ways to one focus: sets of focuses that meet every prerequisite and break no exclusion.
//! `available` and `bypass` change in the course of a game, so they play no part.

use hashbrown::HashMap;

use crate::tree::Tree;
use crate::view::View;

/// The cheapest routes that are kept for each focus on the way.
const KEPT: usize = 24;
/// A focus with more than this above it gets no routes.
const MAX_ANCESTORS: usize = 1_000;

pub(crate) struct Routes {
    /// Cheapest first among those inside the tree, each in an order in which it can be taken, and with the focus last.
    pub(crate) routes: Vec<Vec<usize>>,
    /// Whether no route was dropped, so that the first is the cheapest that there is.
    pub(crate) is_complete: bool,
}

/// Focuses by their places among the goal's ancestors, which are in an order that can be taken.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Set([u64; MAX_ANCESTORS.div_ceil(64)]);

/// The best sort first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Route {
    /// Whether it needs a focus that the tree lacks.
    leaves_tree: bool,
    /// In thousandths of a point. A cost that is not known counts as none.
    cost: i64,
    length: usize,
    taken: Set,
    /// What excludes one of those and is excluded by it.
    barred: Set,
}

/// Nothing if there are too many focuses above it to tell.
pub(crate) fn routes(tree: &Tree<'_>, view: &View, goal: usize) -> Option<Routes> {
    let ancestors = tree.reach(&[goal], |focus| tree.parents(focus));
    if ancestors.len() > MAX_ANCESTORS {
        return None;
    }
    let places: HashMap<usize, usize> = ancestors.iter().copied().zip(0..).collect();
    let thousandths = |&focus: &usize| (tree.focuses[focus].cost.unwrap_or(0.0) * 1e3) as i32;
    let costs: Vec<_> = ancestors.iter().map(thousandths).collect();
    let (mut found, mut is_complete) = (vec![Vec::<Route>::new(); ancestors.len()], true);
    let mut keep_cheapest = |routes: &mut Vec<Route>| {
        routes.sort_unstable();
        routes.dedup();
        is_complete &= routes.len() <= KEPT;
        routes.truncate(KEPT);
    };
    for (at, &focus) in ancestors.iter().enumerate() {
        if view.is_hidden(focus) && focus != goal {
            continue;
        }
        let others = tree.exclusions[focus].iter().filter(|&&other| other != focus);
        let excluded = Set::of(others.clone().filter_map(|other| places.get(other)));
        let mutual = others.filter(|&&other| tree.exclusions[other].contains(&focus));
        let (taken, barred) = (Set::of([&at]), Set::of(mutual.filter_map(|it| places.get(it))));
        let leaves_tree = tree.unmet_links(focus).next().is_some();
        let mut routes =
            vec![Route { leaves_tree, cost: costs[at].into(), length: 1, taken, barred }];
        for group in tree.groups[focus].iter().filter(|group| !group.is_empty()) {
            let ways = group.iter().flat_map(|parent| &found[places[parent]]);
            let mut ways: Vec<_> =
                ways.filter(|way| !way.taken.meets(&excluded)).copied().collect();
            // A way that no route so far allows must not crowd out one that does.
            ways.retain(|way| routes.iter().any(|route| !way.taken.meets(&route.barred)));
            keep_cheapest(&mut ways);
            let pairs = routes.iter().flat_map(|route| ways.iter().map(move |way| (route, way)));
            routes = pairs.filter_map(|(route, way)| route.joined(way, &costs)).collect();
            keep_cheapest(&mut routes);
        }
        found[at] = routes;
    }
    let named = |route: &Route| route.taken.places().map(|at| ancestors[at]).collect();
    Some(Routes { routes: found[places[&goal]].iter().map(named).collect(), is_complete })
}

impl Route {
    /// Nothing if the two exclude each other.
    fn joined(&self, other: &Route, costs: &[i32]) -> Option<Route> {
        if other.taken.meets(&self.barred) {
            return None;
        }
        let mut joined = Route {
            leaves_tree: self.leaves_tree || other.leaves_tree,
            taken: self.taken.combined(&other.taken, |a, b| a | b),
            barred: self.barred.combined(&other.barred, |a, b| a | b),
            ..*other
        };
        for at in self.taken.combined(&other.taken, |own, others| own & !others).places() {
            joined.cost += i64::from(costs[at]);
            joined.length += 1;
        }
        Some(joined)
    }
}

impl Set {
    fn of<'a>(places: impl IntoIterator<Item = &'a usize>) -> Set {
        let mut set = Set::default();
        places.into_iter().for_each(|at| set.0[at / 64] |= 1 << (at % 64));
        set
    }

    fn combined(&self, other: &Set, combine: impl Fn(u64, u64) -> u64) -> Set {
        Set(std::array::from_fn(|word| combine(self.0[word], other.0[word])))
    }

    fn meets(&self, other: &Set) -> bool {
        self.combined(other, |a, b| a & b) != Set::default()
    }

    fn places(self) -> impl Iterator<Item = usize> {
        (0..).step_by(64).zip(self.0).flat_map(|(first, word)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&rest| rest != 0).map(move |it| first + it.trailing_zeros() as usize)
        })
    }
}

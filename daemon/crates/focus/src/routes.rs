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
    /// Cheapest first, each in an order in which it can be taken, and with the focus last.
    pub(crate) routes: Vec<Vec<usize>>,
    /// Whether no route was dropped, so that the first is the cheapest that there is.
    pub(crate) is_complete: bool,
}

/// Nothing if there are too many focuses above it to tell.
pub(crate) fn routes(tree: &Tree<'_>, view: &View, goal: usize) -> Option<Routes> {
    let ancestors = tree.reach(&[goal], |focus| tree.parents(focus));
    if ancestors.len() > MAX_ANCESTORS {
        return None;
    }
    // Routes hold places in `ancestors`, so that a sorted one is in order.
    let places: HashMap<_, _> =
        ancestors.iter().enumerate().map(|(at, &focus)| (focus, at)).collect();
    let cost = |route: &Vec<usize>| {
        let costs = route.iter().map(|&at| tree.focuses[ancestors[at]].cost.unwrap_or(0.0));
        ((costs.sum::<f64>() * 1e3) as i64, route.len())
    };
    let excluded = |at: usize| {
        tree.exclusions[ancestors[at]].iter().filter_map(|other| places.get(other)).copied()
    };
    let is_possible = |route: &Vec<usize>| {
        let is_mutual = |a: usize, b: usize| a != b && excluded(b).any(|back| back == a);
        !route
            .iter()
            .any(|&a| excluded(a).any(|b| route.binary_search(&b).is_ok() && is_mutual(a, b)))
    };
    let (mut found, mut is_complete): (Vec<Vec<Vec<usize>>>, _) =
        (vec![Vec::new(); ancestors.len()], true);
    for (at, &focus) in ancestors.iter().enumerate() {
        if view.is_hidden(focus) && focus != goal {
            continue;
        }
        let mut routes = vec![vec![at]];
        for group in tree.groups[focus].iter().filter(|group| !group.is_empty()) {
            let ways = group.iter().flat_map(|parent| &found[places[parent]]);
            let ways: Vec<_> =
                ways.filter(|way| excluded(at).all(|it| way.binary_search(&it).is_err())).collect();
            let joined = routes.iter().flat_map(|route| ways.iter().map(|way| union(route, way)));
            routes = joined.filter(is_possible).collect();
            routes.sort_by_cached_key(|route| (cost(route), route.clone()));
            routes.dedup();
            is_complete &= routes.len() <= KEPT;
            routes.truncate(KEPT);
        }
        found[at] = routes;
    }
    let named = |route: &Vec<usize>| route.iter().map(|&at| ancestors[at]).collect();
    Some(Routes { routes: found[places[&goal]].iter().map(named).collect(), is_complete })
}

fn union(a: &[usize], b: &[usize]) -> Vec<usize> {
    let mut all = [a, b].concat();
    all.sort();
    all.dedup();
    all
}

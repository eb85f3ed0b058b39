//! Which focuses in an exclusion each focus cannot be reached without, and where those clash.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::tree::Tree;

/// Of the exclusive focuses on the way to one focus, this many are followed.
const MAX_NEEDS: usize = 128;

pub(crate) struct Needs {
    /// For each focus, those in an exclusion that every route to it takes.
    needs: Vec<Arc<BTreeSet<usize>>>,
    /// The first focuses that always need a pair of which one cannot follow the other.
    pub(crate) contradictions: Vec<(usize, [usize; 2])>,
}

impl Needs {
    pub(crate) fn of(tree: &Tree<'_>) -> Needs {
        let mut matters: Vec<_> = tree.exclusions.iter().map(|all| !all.is_empty()).collect();
        tree.exclusions.iter().flatten().for_each(|&focus| matters[focus] = true);
        let mut needs: Vec<Arc<BTreeSet<usize>>> = vec![Arc::default(); tree.len()];
        let mut is_closed = vec![false; tree.len()];
        let mut found = Vec::new();
        for &focus in &tree.order {
            let common = |group: &Vec<usize>| {
                let each = group.iter().filter(|&&it| !is_closed[it]).map(|&it| needs[it].clone());
                each.reduce(|a, b| if a == b { a } else { Arc::new(&*a & &*b) })
            };
            let groups = tree.groups[focus].iter().filter(|group| !group.is_empty());
            let Some(each) = groups.map(common).collect::<Option<Vec<_>>>() else {
                is_closed[focus] = true;
                continue;
            };
            let is_join = each.len() > 1;
            let mut all = each.into_iter().reduce(|a, b| Arc::new(&*a | &*b)).unwrap_or_default();
            let own = tree.exclusions[focus]
                .iter()
                .find(|other| all.contains(*other))
                .map(|&other| [focus, other]);
            let is_mutual =
                |a: usize, b: usize| a != b && all.contains(&b) && tree.exclusions[b].contains(&a);
            let between = || {
                all.iter().find_map(|&a| {
                    tree.exclusions[a].iter().find(|&&b| is_mutual(a, b)).map(|&b| [a, b])
                })
            };
            let pair = own.or_else(|| is_join.then(between).flatten());
            found.extend(pair.map(|pair| (focus, pair)));
            if matters[focus] && all.len() < MAX_NEEDS {
                Arc::make_mut(&mut all).insert(focus);
            }
            is_closed[focus] = pair.is_some();
            needs[focus] = all;
        }
        Needs { needs, contradictions: found }
    }

    /// Whether every route to `focus` takes `other`, which is in an exclusion.
    pub(crate) fn always(&self, focus: usize, other: usize) -> bool {
        self.needs[focus].contains(&other)
    }
}

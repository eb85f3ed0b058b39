//! The ids that a workspace completes at run time, and whether one of them could be a given name.

use hoi4d_index::Snapshot;
use hoi4d_rules::{Kind, Target, anchor_of, anchors_in, is_telling, pattern_matches};

/// Each with its kind and anchor, sorted.
#[derive(Default)]
pub(crate) struct Patterns(Vec<(Kind, u32, String)>);

impl Patterns {
    pub(crate) fn of(snapshot: &Snapshot) -> Patterns {
        let telling = snapshot.pattern_definitions().filter(|found| is_telling(found.id()));
        Patterns::new(telling.map(|found| (found.kind(), anchor_of(found.id()), found.id().into())))
    }

    fn new(patterns: impl Iterator<Item = (Kind, u32, String)>) -> Patterns {
        let mut patterns: Vec<_> = patterns.collect();
        patterns.sort_unstable();
        patterns.dedup();
        Patterns(patterns)
    }

    /// Those that only one of the two has.
    pub(crate) fn differences(&self, other: &Patterns) -> Patterns {
        let only_in = |(own, other): (&'_ Patterns, &'_ Patterns)| -> Vec<_> {
            own.0.iter().filter(|it| other.0.binary_search(it).is_err()).cloned().collect()
        };
        Patterns::new([(self, other), (other, self)].into_iter().flat_map(only_in))
    }

    pub(crate) fn could_build(&self, target: Target, name: &str) -> bool {
        target.kinds().iter().any(|&kind| {
            let starting_at =
                |anchor| &self.0[self.0.partition_point(|it| (it.0, it.1) < (kind, anchor))..];
            let fits = |anchor| {
                let mut alike =
                    starting_at(anchor).iter().take_while(|it| (it.0, it.1) == (kind, anchor));
                alike.any(|(.., pattern)| pattern_matches(pattern, name))
            };
            starting_at(0).first().is_some_and(|first| first.0 == kind)
                && anchors_in(name).into_iter().any(fits)
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn size(&self) -> usize {
        80 * self.0.len()
    }
}

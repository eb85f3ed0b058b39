//! Which findings came and went between two snapshots.
//!
//! A finding is the same if its code, severity and subject are, wherever it has moved. Where one of
//! several equal findings is new, those that stayed in their place are paired first.

use hashbrown::HashMap;
use hoi4d_tool::Finding;

#[derive(Debug, Default)]
pub struct Changes {
    /// By path and place.
    pub added: Vec<Finding>,
    pub removed: Vec<Finding>,
}

impl Changes {
    pub(crate) fn between(before: Vec<Finding>, after: Vec<Finding>) -> Changes {
        let mut changes = Changes { added: after, removed: before };
        changes.cancel(|finding| Some((finding.owner, finding.line)));
        changes.cancel(|finding| Some((finding.owner, 0)));
        changes.cancel(|_| None);
        for findings in [&mut changes.added, &mut changes.removed] {
            findings.sort_by(|a, b| (&a.path, a.span).cmp(&(&b.path, b.span)));
        }
        changes
    }

    /// Drops the pairs of equal findings that also agree in `place` and, if there is one, in path.
    fn cancel(&mut self, place: fn(&Finding) -> Option<(u32, u32)>) {
        let key = |finding: &Finding| {
            let place = place(finding).map(|place| (finding.path.clone(), place));
            (finding.code(), finding.severity, finding.subject.clone(), place)
        };
        let mut counts: HashMap<_, (usize, usize)> = HashMap::new();
        self.removed.iter().for_each(|finding| counts.entry(key(finding)).or_default().0 += 1);
        self.added.retain(|finding| {
            let open = counts.get_mut(&key(finding)).filter(|(removed, paired)| paired < removed);
            open.map(|(_, paired)| *paired += 1).is_none()
        });
        self.removed.retain(|finding| {
            let paired = counts.get_mut(&key(finding)).filter(|(_, paired)| *paired > 0);
            paired.map(|(_, paired)| *paired -= 1).is_none()
        });
    }
}

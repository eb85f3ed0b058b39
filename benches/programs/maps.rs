//! Random sequences of map operations on real maps: no error may come, no total may change, and
//! undoing them must give back every byte.

#[path = "../../daemon/crates/map/src/tests/random.rs"]
pub(crate) mod random;

use std::cell::RefCell;

use serde_json::json;

use crate::corpus::{Corpus, contents, seed};
use crate::table::Table;
use random::Sequences;

pub(crate) fn run(corpus: &Corpus, table: &Table) {
    for (name, count) in [("gein-smallmap", 200), ("bakasekai", 20)] {
        let sandbox = corpus.copy(name);
        let (original, client) = (contents(&sandbox), RefCell::new(sandbox.connect_in("mod")));
        let mut call = |tool: &str, arguments| client.borrow_mut().call(tool, arguments);
        let random = fastrand::Rng::with_seed(seed());
        let mut sequences = Sequences { call: &mut call, random, applied: Default::default() };
        let before = sequences.totals();
        for _ in 0..count {
            (0..sequences.run(&before))
                .for_each(|_| _ = client.borrow_mut().data("undo", json!({})));
            assert!(contents(&sandbox) == original, "{name}: undo did not restore every byte");
        }
        let total: usize = sequences.applied.values().sum();
        table.note(
            &format!("{name}: {count} sequences"),
            format!("{total} operations of {} kinds", sequences.applied.len()),
        );
    }
}

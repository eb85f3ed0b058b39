//! A change as a unified diff.

use std::fmt::Write;
use std::time::{Duration, Instant};

use hoi4d_index::Snapshot;
use hoi4d_syntax::{LineCounter, differences};
use hoi4d_tool::{Commit, FileChange};
use rayon::prelude::*;
use similar::udiff::UnifiedHunkHeader;
use similar::{DiffOp, TextDiff};

const CONTEXT_LINES: usize = 1;

/// Past this a diff is still right, but may not be the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

/// A file that is copied into the mod is compared with the one that it hides.
pub(crate) fn unified(before: &Snapshot, commit: &Commit) -> String {
    let binary = |from: &str, to: &str| format!("Binary files {from} and {to} differ\n");
    let one = |FileChange { path, old, new }: &FileChange| {
        let hidden = || before.loaded_file(path.as_str())?.read().ok();
        let old = old.clone().or_else(hidden);
        let name = |content: &Option<_>, side| {
            content.as_ref().map_or("/dev/null".into(), |_| format!("{side}/{path}"))
        };
        let (from, to) = (name(&old, "a"), name(new, "b"));
        let (old, new) = (old.as_deref().unwrap_or_default(), new.as_deref().unwrap_or_default());
        if [old, new].iter().any(|content| content[..content.len().min(8_000)].contains(&0)) {
            return binary(&from, &to);
        }
        let hunks = hunks([old, new]);
        if hunks.is_empty() { hunks } else { format!("--- {from}\n+++ {to}\n{hunks}") }
    };
    let patched = commit.patched.iter();
    let patched = patched.map(|(path, _)| binary(&format!("a/{path}"), &format!("b/{path}")));
    patched.collect::<String>() + &commit.files.par_iter().map(one).collect::<String>()
}

/// Only the regions that differ are compared line by line.
fn hunks(versions: [&[u8]; 2]) -> String {
    let (mut out, mut lines) = (String::new(), versions.map(LineCounter::new));
    let deadline = Instant::now() + PATIENCE;
    for region in differences(versions) {
        let [above_old, above_new] =
            [0, 1].map(|side| lines[side].line_of(region[side].start as u32) as usize - 1);
        let [old, new] =
            [0, 1].map(|side| String::from_utf8_lossy(&versions[side][region[side].clone()]));
        let in_file = |op: &DiffOp| DiffOp::Replace {
            old_index: above_old + op.old_range().start,
            old_len: op.old_range().len(),
            new_index: above_new + op.new_range().start,
            new_len: op.new_range().len(),
        };
        let diff = TextDiff::configure().deadline(deadline).diff_lines(&*old, &*new);
        for hunk in diff.unified_diff().context_radius(CONTEXT_LINES).iter_hunks() {
            let header = UnifiedHunkHeader::new(&Vec::from_iter(hunk.ops().iter().map(in_file)));
            let text = hunk.to_string();
            _ = write!(out, "{header}{}", &text[text.find('\n').unwrap_or(0)..]);
        }
    }
    out
}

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

#[cfg(test)]
mod tests {
    use super::*;

    /// Lines repeat, some are longer than an anchor, and the last may have no ending.
    #[test]
    fn the_hunks_turn_the_old_version_into_the_new() {
        let mut random = fastrand::Rng::with_seed(1);
        let lines = |random: &mut fastrand::Rng, most| -> Vec<String> {
            let line =
                |_| random.digit(4).to_string().repeat([0, 9, 60, 600][random.usize(..4)]) + "\n";
            (0..most).map(line).collect()
        };
        for round in 0..400 {
            let old = lines(&mut random, round % 200);
            let mut new = old.clone();
            for _ in 0..random.usize(..6) {
                let (start, count) = (random.usize(..=new.len()), random.usize(..4));
                let end = (start + random.usize(..4)).min(new.len());
                new.splice(start..end, lines(&mut random, count));
            }
            let [old, new] = [old, new].map(|it| it.concat() + ["", "end"][random.usize(..2)]);
            let diff = hunks([old.as_bytes(), new.as_bytes()]);
            let (source, mut made, mut done) = (Vec::from_iter(old.lines()), Vec::new(), 0);
            for line in diff.lines().filter(|line| !line.starts_with('\\')) {
                let (sign, text) = line.split_at(1);
                if let Some(ranges) = line.strip_prefix("@@ -") {
                    let above = |range: &str| {
                        let first: usize = range.split([',', ' ']).next().unwrap().parse().unwrap();
                        first - usize::from(!range.contains(",0"))
                    };
                    let (from, to) = ranges.split_once(" +").unwrap();
                    made.extend(&source[std::mem::replace(&mut done, above(from))..done]);
                    assert_eq!(made.len(), above(to), "{diff}");
                    continue;
                } else if sign != "+" {
                    assert_eq!(source[done], text, "{diff}");
                    done += 1;
                }
                made.extend((sign != "-").then_some(text));
            }
            made.extend(&source[done..]);
            assert_eq!(made, Vec::from_iter(new.lines()), "{diff}");
            assert_eq!(diff.is_empty(), old == new);
        }
    }
}

//! A change as a unified diff.

use std::time::Duration;

use hoi4d_index::Snapshot;
use hoi4d_tool::FileChange;
use rayon::prelude::*;
use similar::TextDiff;

const CONTEXT_LINES: usize = 1;

/// Past this a diff is still right, but may not be the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

/// A file that is copied into the mod is compared with the one that it hides.
pub(crate) fn unified(before: &Snapshot, files: &[FileChange]) -> String {
    let one = |FileChange { path, old, new }: &FileChange| {
        let hidden = || before.loaded_file(path.as_str())?.read().ok();
        let old = old.clone().or_else(hidden);
        let name = |content: &Option<_>, side| {
            content.as_ref().map_or("/dev/null".into(), |_| format!("{side}/{path}"))
        };
        let (from, to) = (name(&old, "a"), name(new, "b"));
        let (old, new) = (old.as_deref().unwrap_or_default(), new.as_deref().unwrap_or_default());
        if [old, new].iter().any(|content| content[..content.len().min(8_000)].contains(&0)) {
            return format!("Binary files {from} and {to} differ\n");
        }
        let (old, new) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new));
        let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&*old, &*new);
        diff.unified_diff().context_radius(CONTEXT_LINES).header(&from, &to).to_string()
    };
    files.par_iter().map(one).collect()
}

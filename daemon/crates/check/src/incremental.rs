//! Keeps the base findings of a workspace, and rechecks only the files that a change can affect.
//!
//! Nothing here holds facts, so an idle workspace is freed.

use std::sync::Arc;

use hashbrown::HashMap;
use hoi4d_index::{Snapshot, SourceError, SourceFile};
use hoi4d_layers::GamePath;
use hoi4d_tool::{Finding, Host};
use rayon::prelude::*;

use crate::impact::{affected, stack_key};
use crate::knowledge::Knowledge;
use crate::pass::check_file;

/// Fewer files than this are not worth waiting for a pool that may be busy.
const MIN_PARALLEL_FILES: usize = 32;

pub(crate) struct Base {
    revision: String,
    /// One for each file of the mod that has findings, by path.
    pub(crate) files: Vec<Arc<Checked>>,
}

pub(crate) struct Checked {
    path: GamePath,
    pub(crate) findings: Vec<Finding>,
    weight: usize,
}

/// Roughly the bytes that findings hold. Repeats of a name share their text.
pub(crate) fn weight(findings: &[Finding]) -> usize {
    let text = |finding: &Finding| {
        (finding.message.len() + finding.subject.len() + 48) / Arc::strong_count(&finding.message)
    };
    size_of_val(findings) + findings.iter().map(text).sum::<usize>()
}

impl Base {
    /// The host gives the snapshot that the last result was made from.
    pub(crate) fn of(snapshot: &Snapshot, host: &dyn Host) -> Result<Arc<Base>, SourceError> {
        let key = stack_key(snapshot);
        let latest = snapshot.cache().get::<Base>(key);
        if let Some(same) = latest.as_ref().filter(|latest| latest.revision == snapshot.revision())
        {
            return Ok(same.clone());
        }
        let earlier = latest.as_ref().and_then(|latest| host.earlier(&latest.revision));
        let stale = earlier.map(|earlier| affected(&earlier, snapshot)).transpose()?.flatten();
        let is_stale = |path: &GamePath| stale.as_ref().is_none_or(|stale| stale.contains(path));
        let unchecked: Vec<_> = snapshot.mod_files().filter(|file| is_stale(file.path())).collect();
        let mut files = check_files(snapshot, &unchecked)?;
        let kept = latest.iter().flat_map(|latest| &latest.files);
        files.extend(kept.filter(|old| !is_stale(&old.path)).cloned());
        files.sort_by(|a, b| a.path.cmp(&b.path));
        let size = files.iter().map(|file| file.weight).sum();
        let base = Arc::new(Base { revision: snapshot.revision().into(), files });
        snapshot.cache().put(key, base.clone(), size);
        Ok(base)
    }
}

/// The results for those of these files of the mod that have findings.
pub(crate) fn check_files(
    snapshot: &Snapshot,
    files: &[SourceFile<'_>],
) -> Result<Vec<Arc<Checked>>, SourceError> {
    let latest = snapshot.cache().get::<Base>(stack_key(snapshot));
    if let Some(base) = latest.filter(|latest| latest.revision == snapshot.revision()) {
        let by_path: HashMap<_, _> = base.files.iter().map(|file| (&file.path, file)).collect();
        return Ok(files
            .iter()
            .filter_map(|file| by_path.get(file.path()).copied())
            .cloned()
            .collect());
    }
    let knowledge = Knowledge::of(snapshot)?;
    let check = |&file: &SourceFile<'_>| {
        let findings = check_file(snapshot, &knowledge, file);
        let weight = 2 * size_of::<Checked>() + weight(&findings);
        (!findings.is_empty())
            .then(|| Arc::new(Checked { path: file.path().clone(), findings, weight }))
    };
    Ok(match files.len() {
        ..MIN_PARALLEL_FILES => files.iter().filter_map(check).collect(),
        _ => files.par_iter().with_max_len(64).filter_map(check).collect(),
    })
}

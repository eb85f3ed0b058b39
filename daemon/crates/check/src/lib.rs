//! The findings engine: what the game would reject or misread in a mod.
//!
//! The base checks read only facts, so they work without I/O on any retained or overlaid snapshot.
//! Features add lints. Whatever is uncertain, or could be settled by an absent game, is never an
//! error: agents mend whatever is reported, so a false error damages a mod.

pub mod codes;
mod compare;
#[cfg(test)]
mod corpus;
mod cycles;
mod definitions;
mod faults;
mod impact;
mod incremental;
mod knowledge;
mod listing;
mod needs;
mod overrides;
mod pass;
mod patterns;
mod references;
mod show;
mod snippet;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use hoi4d_index::{Digest, Snapshot, SourceError, SourceFile};
use hoi4d_layers::GamePath;
use hoi4d_tool::{Context, Finding, Host, Ignore, Lint, Severity};
use rayon::prelude::*;

pub use compare::Changes;
pub use cycles::cycles;
pub use knowledge::has_every_layer;
pub use show::{Shown, show, show_in_files};
pub use snippet::{Snippet, check_snippet};

use incremental::Base;
use knowledge::Knowledge;

/// The base checks, with the lints and silences of one workspace.
#[derive(Clone, Copy)]
pub struct Checker<'a> {
    pub lints: &'a [Lint],
    pub host: &'a dyn Host,
}

/// Every finding in a mod that is not silenced.
pub struct Report<'a> {
    base: Arc<Base>,
    linted: Vec<Arc<Vec<Finding>>>,
    ignores: &'a [Ignore],
}

impl<'a> Checker<'a> {
    pub fn of(context: &Context<'a>) -> Checker<'a> {
        Checker { lints: &context.catalog.lints, host: context.host }
    }

    /// Checks the mod. Only files that a change since the last report can affect are looked at.
    pub fn report(self, snapshot: &Snapshot) -> Result<Report<'a>, SourceError> {
        let lint = || {
            self.lints
                .par_iter()
                .with_max_len(1)
                .map(|lint| run_lint(lint, snapshot))
                .collect::<Result<_, _>>()
        };
        let (base, linted) = rayon::join(|| Base::of(snapshot, self.host), lint);
        Ok(Report { base: base?, linted: linted?, ignores: self.host.ignores() })
    }

    /// The findings of any severity that came and went between two snapshots of one workspace.
    /// Only the files that the difference can affect are checked, and only the lints that read it.
    pub fn changes(self, before: &Snapshot, after: &Snapshot) -> Result<Changes, SourceError> {
        let changed = after.changed_since(before);
        let changed = changed.as_deref();
        let reads_change =
            |lint: &&Lint| changed.is_none_or(|all| all.iter().any(|path| reads(lint, path)));
        let lints = self.lints.par_iter().with_max_len(1).filter(reads_change);
        let (base, linted) = rayon::join(
            || base_findings(before, after),
            || lints.map(|lint| lint_findings(lint, before, after, changed)).collect::<Vec<_>>(),
        );
        let [mut then, mut now] = base?;
        for found in linted {
            let [earlier, later] = found?;
            then.extend(earlier);
            now.extend(later);
        }
        for findings in [&mut then, &mut now] {
            findings.retain(|finding| is_wanted(self.host.ignores(), finding));
        }
        Ok(Changes::between(then, now))
    }

    /// The findings in one file of any layer, in source order.
    pub fn file(
        self,
        snapshot: &Snapshot,
        file: SourceFile<'_>,
    ) -> Result<Vec<Finding>, SourceError> {
        let mut findings = pass::check_file(snapshot, &*Knowledge::of(snapshot)?, file);
        let reads_it = |lint: &&Lint| file.is_in_mod() && reads(lint, file.path());
        for lint in self.lints.iter().filter(reads_it) {
            findings.extend(
                run_lint(lint, snapshot)?
                    .iter()
                    .filter(|found| found.path == *file.path())
                    .cloned(),
            );
        }
        findings.retain(|finding| is_wanted(self.host.ignores(), finding));
        findings.sort_by_key(|finding| finding.span.start);
        Ok(findings)
    }
}

impl Report<'_> {
    /// The base findings by path and place, and then each lint's.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        let base = self.base.files.iter().flat_map(|file| &file.findings);
        let linted = self.linted.iter().flat_map(|findings| findings.iter());
        base.chain(linted).filter(|finding| is_wanted(self.ignores, finding))
    }
}

/// Whether a finding only says that the absent game might define a name.
pub fn is_unresolved(finding: &Finding) -> bool {
    finding.severity == Severity::Info && finding.code().ends_with("_UNRESOLVED")
}

/// The base findings before and after, in the files that the difference can affect.
fn base_findings(before: &Snapshot, after: &Snapshot) -> Result<[Vec<Finding>; 2], SourceError> {
    let affected = impact::affected(before, after)?;
    let check = |snapshot: &Snapshot| -> Result<Vec<Finding>, SourceError> {
        let mut files: Vec<_> = match &affected {
            Some(paths) => paths.iter().filter_map(|it| snapshot.mod_file(it.as_str())).collect(),
            None => snapshot.mod_files().collect(),
        };
        files.sort_by_key(|file| file.path());
        let checked = incremental::check_files(snapshot, &files)?;
        Ok(checked.iter().flat_map(|file| &file.findings).cloned().collect())
    };
    let (then, now) = rayon::join(|| check(before), || check(after));
    Ok([then?, now?])
}

/// A lint's findings before and after. Without a list of `changed` paths, any may have changed.
fn lint_findings(
    lint: &Lint,
    before: &Snapshot,
    after: &Snapshot,
    changed: Option<&[GamePath]>,
) -> Result<[Vec<Finding>; 2], SourceError> {
    let mut now = run_lint(lint, after)?.to_vec();
    let Ok(then) = run_lint(lint, before) else {
        // The earlier files are gone from the disk, so all that is in changed files counts.
        now.retain(|new| changed.is_none_or(|all| all.binary_search(&new.path).is_ok()));
        return Ok([Vec::new(), now]);
    };
    Ok([then.to_vec(), now])
}

fn is_wanted(ignores: &[Ignore], finding: &Finding) -> bool {
    !ignores.iter().any(|ignore| ignore.covers(finding))
}

fn reads(lint: &Lint, path: &GamePath) -> bool {
    lint.inputs.iter().any(|input| path.is_within(input))
}

fn run_lint(lint: &Lint, snapshot: &Snapshot) -> Result<Arc<Vec<Finding>>, SourceError> {
    let inputs =
        Snapshot::fingerprint(lint.inputs.iter().flat_map(|folder| snapshot.files_under(folder)));
    let key = Digest::of_value(&(lint.name, impact::stack_key(snapshot), inputs));
    snapshot.cache().get_or_make(key, || {
        let mut findings = (lint.run)(snapshot)?;
        findings.sort_by(|a, b| (&a.path, a.span).cmp(&(&b.path, b.span)));
        let kept: Vec<Finding> = findings
            .chunk_by(|a, b| a.path == b.path)
            .flat_map(|same_file| {
                let faults = snapshot.file(same_file[0].path.as_str()).map(SourceFile::faults);
                let silences = pass::Silences::of(faults.unwrap_or_default());
                same_file.iter().filter(move |finding| !silences.cover(finding)).cloned()
            })
            .collect();
        let size = incremental::weight(&kept);
        Ok((kept, size))
    })
}

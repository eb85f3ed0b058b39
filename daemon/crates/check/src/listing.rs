//! Findings as pages of a reply, for the `lint` and `compare` modes of tools.

use std::collections::BTreeMap;

use hoi4d_index::{Snapshot, SourceError};
use hoi4d_tool::{Finding, Page, Paging, Severity};
use serde_json::{Value, json};

use crate::{Checker, is_unresolved, is_wanted, show_in_files};

impl Checker<'_> {
    /// Puts the `findings` that are not silenced into `data`, worst first, with `counts` by code.
    /// Those that an absent game might settle are only counted.
    pub fn list(
        self,
        snapshot: &Snapshot,
        mut findings: Vec<&Finding>,
        paging: Paging,
        data: &mut Value,
    ) -> Result<(), SourceError> {
        findings.retain(|finding| is_wanted(self.host.ignores(), finding));
        let unresolved = findings.extract_if(.., |finding| is_unresolved(finding)).count();
        findings.sort_by_key(|finding| (finding.severity, &finding.path, finding.span));
        let mut counts: BTreeMap<_, usize> = BTreeMap::new();
        findings.iter().for_each(|finding| *counts.entry(finding.code()).or_default() += 1);
        (data["counts"], data["unresolvedCount"]) = (json!(counts), unresolved.into());
        put(snapshot, paging.page(findings), data, "findings")
    }

    /// Puts the errors and warnings that only `after` has into `data`, as `newFindings`.
    pub fn list_added(
        self,
        before: &Snapshot,
        after: &Snapshot,
        paging: Paging,
        data: &mut Value,
    ) -> Result<(), SourceError> {
        let added = self.changes(before, after)?.added;
        let serious = added.iter().filter(|finding| finding.severity != Severity::Info);
        put(after, paging.page(serious.collect()), data, "newFindings")
    }
}

fn put(
    snapshot: &Snapshot,
    Page { items, total, next }: Page<&Finding>,
    data: &mut Value,
    name: &str,
) -> Result<(), SourceError> {
    Page { items: show_in_files(snapshot, &items)?, total, next }.put(data, name);
    Ok(())
}

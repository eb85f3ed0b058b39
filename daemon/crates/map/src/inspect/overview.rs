//! What a reply says about the map as a whole: its counts and its findings.

use std::collections::BTreeMap;

use hoi4d_check::{Checker, show_in_files};
use hoi4d_tool::{Category, Context, Finding, Severity, ToolError};
use serde_json::{Value, json};

use crate::ground::Ground;
use crate::map::{Map, is_map_path, is_table};
use crate::tables::{Adjacency, Railway, SupplyNode};

const FINDINGS_SHOWN: usize = 12;

pub(super) fn summary(map: &Map, ground: Option<&Ground>) -> Result<Value, ToolError> {
    let mut summary = json!({
        "provinces": map.provinces.all().count(),
        "states": map.states.all().len(),
        "regions": map.regions.all().len(),
        "complete": map.states.is_complete && map.regions.is_complete,
        "adjacencies": map.table::<Adjacency>()?.live().count(),
        "railways": map.table::<Railway>()?.rows.len(),
        "supplyNodes": map.table::<SupplyNode>()?.rows.len(),
    });
    if let Some(header) = ground.map(|ground| ground.shapes.header) {
        (summary["width"], summary["height"]) = (header.width.into(), header.height.into());
    }
    Ok(summary)
}

/// The map's findings, and any other error in its files: counts, and the first of each code.
pub(super) fn validation(context: &Context<'_>) -> Result<Value, ToolError> {
    let checker = Checker { lints: &crate::lint::ALL, ..Checker::of(context) };
    let report = checker.report(context.snapshot)?;
    let is_in_table = |it: &Finding| context.snapshot.file(it.path.as_str()).is_some_and(is_table);
    let of_map = report.findings().filter(|it| {
        let is_grave = it.severity == Severity::Error
            || it.rule.category == Category::Syntax && is_in_table(it);
        it.rule.category == Category::Map || is_grave && is_map_path(&it.path)
    });
    let (mut counts, mut ranked) = (BTreeMap::<_, usize>::new(), Vec::new());
    for finding in of_map {
        let count = counts.entry(finding.code()).or_default();
        ranked.push((*count, finding));
        *count += 1;
    }
    let count = |severity| ranked.iter().filter(|it| it.1.severity == severity).count();
    let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
    ranked.sort_by_key(|&(rank, finding)| (rank, finding.severity));
    let first: Vec<_> = ranked.iter().take(FINDINGS_SHOWN).map(|it| it.1).collect();
    let brief = |it: hoi4d_check::Shown| {
        json!({
            "code": it.code,
            "severity": it.severity,
            "path": it.path,
            "line": it.line,
            "message": it.message,
        })
    };
    let findings: Value = show_in_files(context.snapshot, &first)?.into_iter().map(brief).collect();
    let mut validation =
        json!({"errors": errors, "warnings": warnings, "counts": counts, "findings": findings});
    if ranked.len() > first.len() {
        validation["next"] = "`mod_health` with a `code` lists the rest.".into();
    }
    Ok(validation)
}

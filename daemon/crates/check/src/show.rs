//! Prepares findings for a reader. Columns and near names cost I/O and scans, so they are worked out
//! only here, for the findings that are shown.

use std::sync::Arc;

use hashbrown::HashMap;
use hoi4d_index::Snapshot;
use hoi4d_layers::GamePath;
use hoi4d_rules::{CommandKind, Kind, Target, rules};
use hoi4d_syntax::{Bytes, Lines, Span, nearest};
use hoi4d_tool::{Category, Finding, Severity};
use serde::{Deserialize, Serialize};

use crate::faults::did_you_mean;

/// A search scans every id of a kind, and a mod without its game has tens of thousands of misses.
const MAX_SEARCHES: usize = 400;

/// How much of a line an excerpt keeps on each side of the place.
const EXCERPT_REACH: usize = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Shown {
    pub code: String,
    pub severity: Severity,
    pub category: Category,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub path: String,
    pub line: u32,
    pub column: u32,
    pub message: String,
    pub subject: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suggestions: Vec<String>,
    /// The line's text before, at and after the place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<[String; 3]>,
}

/// `content` gives the bytes that the findings at a path were made from. The worst findings get near
/// names first. The order is kept.
pub fn show(
    snapshot: &Snapshot,
    findings: &[&Finding],
    content: &mut dyn FnMut(&GamePath) -> Result<Bytes, hoi4d_index::SourceError>,
) -> Result<Vec<Shown>, hoi4d_index::SourceError> {
    let near = near_names(snapshot, findings);
    let mut shown = Vec::with_capacity(findings.len());
    for same_file in findings.chunk_by(|a, b| a.path == b.path) {
        // A finding about a whole file, which may be a bitmap, needs none of its content.
        let has_place = same_file.iter().any(|finding| finding.span != Span::default());
        let source = if has_place { content(&same_file[0].path)? } else { Bytes::new() };
        let lines = Lines::new(&source);
        shown.extend(same_file.iter().map(|finding| {
            let suggestions = finding.near.and_then(|target| near.get(&(target, &finding.subject)));
            let suggestions = suggestions.cloned().unwrap_or_default();
            let position = lines.position(finding.span.start);
            let is_placed = finding.span != Span::default() && position.line == finding.line;
            let line = lines
                .span(finding.line)
                .filter(|_| is_placed && finding.severity != Severity::Info);
            Shown {
                code: finding.code().into(),
                severity: finding.severity,
                category: finding.rule.category,
                path: finding.path.as_str().into(),
                line: finding.line,
                column: if is_placed { position.column } else { 1 },
                message: [
                    &*finding.message,
                    &did_you_mean(suggestions.first().map(String::as_str)),
                ]
                .concat(),
                subject: finding.subject.to_string(),
                suggestions,
                excerpt: line.map(|line| excerpt(&source, line, finding.span)),
            }
        }));
    }
    Ok(shown)
}

fn excerpt(source: &[u8], line: Span, place: Span) -> [String; 3] {
    let start = place.start.clamp(line.start, line.end) as usize;
    let end = (place.end.min(line.end) as usize).clamp(start, start + EXCERPT_REACH);
    let from = start.saturating_sub(EXCERPT_REACH).max(line.start as usize);
    let to = (end + EXCERPT_REACH).min(line.end as usize);
    let printable = |letter: char| if letter.is_control() { ' ' } else { letter };
    let parts = [
        source[from..start].trim_ascii_start(),
        &source[start..end],
        source[end..to].trim_ascii_end(),
    ];
    parts.map(|part| String::from_utf8_lossy(part).chars().map(printable).collect())
}

fn near_names<'a>(
    snapshot: &Snapshot,
    findings: &[&'a Finding],
) -> HashMap<(Target, &'a Arc<str>), Vec<String>> {
    let mut wanting: Vec<_> = findings
        .iter()
        .filter_map(|finding| Some((finding.severity, finding.near?, &finding.subject)))
        .collect();
    wanting.sort_by_key(|&(severity, ..)| severity);
    let (mut candidates, mut near) = (HashMap::new(), HashMap::new());
    for (_, target, subject) in wanting {
        if near.len() == MAX_SEARCHES {
            break;
        }
        near.entry((target, subject)).or_insert_with(|| {
            let names: &Vec<&str> =
                candidates.entry(target).or_insert_with(|| names_of(snapshot, target));
            nearest(subject, names.iter().copied().filter(|name| *name != &**subject), 3)
                .into_iter()
                .map(String::from)
                .collect()
        });
    }
    near
}

fn names_of(snapshot: &Snapshot, target: Target) -> Vec<&str> {
    let kinds = target.kinds();
    let folder = |class: &hoi4d_rules::FileClass| {
        class.pattern().rsplit_once('/').map_or("", |(folder, _)| folder)
    };
    let mut folders: Vec<&str> = kinds.iter().flat_map(|kind| kind.homes()).map(folder).collect();
    if kinds.iter().any(|kind| kind.homes().is_empty() && *kind != Kind::TEXTURE) {
        folders = vec!["common", "events", "history"];
    }
    let definitions = folders
        .into_iter()
        .flat_map(|folder| snapshot.files_under(folder))
        .flat_map(|file| file.definitions());
    let mut names: Vec<&str> =
        definitions.filter(|found| target.accepts(found.kind())).map(|found| found.id()).collect();
    for kind in CommandKind::ALL.into_iter().filter(|kind| target == kind.scripted().into()) {
        names.extend(rules().commands(kind).map(|command| command.name.as_str()));
    }
    names
}

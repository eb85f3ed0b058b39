//! Prepares findings for a reader. Columns and near names cost I/O and scans, so they are worked out
//! only here, for the findings that are shown.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use hoi4d_index::{Snapshot, SourceError};
use hoi4d_layers::GamePath;
use hoi4d_rules::{CommandKind, Kind, Target, rules};
use hoi4d_syntax::{Bytes, Lines, Span, nearest_to_each};
use hoi4d_tool::{Category, Finding, Severity};
use rayon::prelude::*;
use serde::Serialize;

use crate::faults::did_you_mean;

/// A search scans every id of a kind, and a mod without its game has tens of thousands of misses.
const MAX_SEARCHES: usize = 400;

const NEAR_NAMES: usize = 3;

/// How much of a line an excerpt keeps on each side of the place.
const EXCERPT_REACH: usize = 100;

#[derive(Clone, Debug, Serialize)]
pub struct Shown {
    pub code: &'static str,
    pub severity: Severity,
    pub category: Category,
    pub path: GamePath,
    pub line: u32,
    pub column: u32,
    pub message: Arc<str>,
    pub subject: Arc<str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suggestions: Vec<String>,
    /// The line's text before, at and after the place.
    #[serde(skip)]
    pub excerpt: Option<[String; 3]>,
}

/// Shows findings in the mod's own files.
pub fn show_in_files(
    snapshot: &Snapshot,
    findings: &[&Finding],
) -> Result<Vec<Shown>, SourceError> {
    show(snapshot, findings, &|path| {
        snapshot.file(path.as_str()).map_or(Ok(Bytes::new()), |file| file.read())
    })
}

/// `content` gives the bytes that the findings at a path were made from. The worst findings get near
/// names first. The order is kept.
pub fn show(
    snapshot: &Snapshot,
    findings: &[&Finding],
    content: &(dyn Fn(&GamePath) -> Result<Bytes, SourceError> + Sync),
) -> Result<Vec<Shown>, SourceError> {
    let near = near_names(snapshot, findings);
    let show_file = |same_file: &&[&Finding]| -> Result<Vec<Shown>, SourceError> {
        // A finding about a whole file, which may be a bitmap, needs none of its content.
        let has_place = same_file.iter().any(|finding| finding.span != Span::default());
        let source = if has_place { content(&same_file[0].path)? } else { Bytes::new() };
        let lines = Lines::new(&source);
        let show_one = |finding: &&Finding| {
            let suggestions = finding.near.and_then(|target| near.get(&(target, &finding.subject)));
            let suggestions = suggestions.cloned().unwrap_or_default();
            let position = lines.position(finding.span.start);
            let is_placed = finding.span != Span::default() && position.line == finding.line;
            let line = lines
                .span(finding.line)
                .filter(|_| is_placed && finding.severity != Severity::Info);
            let with_hint =
                |near: &String| [&*finding.message, &did_you_mean(Some(near))].concat().into();
            Shown {
                code: finding.code(),
                severity: finding.severity,
                category: finding.rule.category,
                path: finding.path.clone(),
                line: finding.line,
                column: if is_placed { position.column } else { 1 },
                message: suggestions.first().map_or_else(|| finding.message.clone(), with_hint),
                subject: finding.subject.clone(),
                suggestions,
                excerpt: line.map(|line| excerpt(&source, line, finding.span)),
            }
        };
        Ok(same_file.iter().map(show_one).collect())
    };
    let files: Vec<_> = findings.chunk_by(|a, b| a.path == b.path).collect();
    let shown: Result<Vec<_>, _> = files.par_iter().with_min_len(32).map(show_file).collect();
    Ok(shown?.into_iter().flatten().collect())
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
    if wanting.len() > MAX_SEARCHES {
        wanting.retain(|&(severity, ..)| severity != Severity::Info);
    }
    wanting.sort_by_key(|&(severity, ..)| severity);
    let mut seen = HashSet::new();
    let distinct = wanting.into_iter().map(|(_, target, subject)| (target, subject));
    let mut searches: Vec<_> =
        distinct.filter(|search| seen.insert(*search)).take(MAX_SEARCHES).collect();
    searches.sort_unstable();
    let search = |same_target: &&[(Target, &'a Arc<str>)]| {
        let subjects: Vec<&str> = same_target.iter().map(|(_, subject)| &***subject).collect();
        let near = nearest_to_each(&subjects, names_of(snapshot, same_target[0].0), NEAR_NAMES + 1);
        let others = |(&search, names): (&(Target, &'a Arc<str>), Vec<&str>)| {
            let others = names.into_iter().filter(|name| *name != &**search.1);
            (search, others.take(NEAR_NAMES).map(String::from).collect())
        };
        same_target.iter().zip(near).map(others).collect::<Vec<_>>()
    };
    let targets: Vec<_> = searches.chunk_by(|a, b| a.0 == b.0).collect();
    let found: Vec<_> = targets.par_iter().map(search).collect();
    found.into_iter().flatten().collect()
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
    folders.sort_unstable();
    folders.dedup();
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

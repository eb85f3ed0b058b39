//! `mod_health`: the whole mod's findings, ranked by kind, or those that an edit brought.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};
use hoi4d_check::{Checker, is_unresolved, show_in_files};
use hoi4d_index::Snapshot;
use hoi4d_layers::GamePath;
use hoi4d_tool::{
    Category, Context, Finding, INVALID_ARGUMENTS, Object, Page, Reply, Severity, Tool, ToolError,
    game_path, rename_field,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::formats::{self, Format, Totals};

const EXAMPLES: usize = 2;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    /// A reply's `revision`: list only findings new since. Those in other files count too.
    since: Option<String>,
    /// Files or folders, and what they broke elsewhere. That is each finding about a name that they
    /// define, or defined in a revision that the daemon still holds.
    #[serde(default)]
    paths: Vec<String>,
    /// List this code's findings. A `*` at the end matches any rest.
    code: Option<String>,
    /// Lists the findings of exactly this severity; unresolved references are among the `info` ones.
    severity: Option<Severity>,
    /// Narrows to these groups of checks; `error_log`, which counts the game's own log, runs only
    /// if it is named.
    #[serde(default)]
    checks: Vec<Check>,
    /// Gives every finding as one text in `report`, exactly as `hoi4d check` would print it.
    format: Option<Format>,
    /// Known findings that are to be left out, each as its code, path and subject with spaces between.
    #[serde(default)]
    baseline: Vec<String>,
    /// How many kinds of problem (default 10), or listed findings (default 25), a reply holds.
    #[schemars(range(min = 1, max = 100))]
    limit: Option<usize>,
    #[serde(default)]
    offset: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Check {
    ErrorLog,
    #[serde(rename = "engine_check")]
    Engine,
    Script,
    Localisation,
    Assets,
}

pub(crate) fn tool() -> Tool {
    let description = "Find what the game would reject in the whole mod, grouped and ranked. After \
        an edit, pass `since` or `paths` to see what it broke.";
    Tool::new(crate::FAMILY, "mod_health", description, run)
        .shorthands(|arguments| {
            rename_field(arguments, &["revision", "sinceRevision"], "since");
            rename_field(arguments, &["path", "files"], "paths");
            if let Some(one) = arguments.get_mut("paths").filter(|paths| paths.is_string()) {
                *one = json!([one.take()]);
            }
        })
        .example("{}")
        .example(r#"{"paths": ["events/fenland.txt"]}"#)
}

fn run(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let (snapshot, checker) = (context.snapshot, Checker::of(context));
    let mut data = Object::new();
    let (report, changes);
    let mut findings: Vec<&Finding> = match &arguments.since {
        Some(revision) => {
            changes = checker.changes(&context.earlier(revision)?, snapshot)?;
            data.insert("fixed".into(), json!(Totals::of(&changes.removed)));
            changes.added.iter().collect()
        }
        None => {
            report = checker.report(snapshot)?;
            report.findings().collect()
        }
    };
    narrow(context, &arguments, &mut findings)?;
    let totals = Totals::of(findings.iter().copied());
    let mut logged = 0;
    if arguments.checks.contains(&Check::ErrorLog) {
        logged = crate::log::current_in_mod(context)?;
        data.insert("loggedInUnchangedFiles".into(), logged.into());
    }
    let is_incomplete = totals.unresolved > 0 || snapshot.notices().next().is_some();
    let verdict = match totals.errors + totals.warnings + logged {
        0 if is_incomplete => "incomplete",
        0 => "healthy",
        _ => "problems",
    };
    data.shift_insert(0, "verdict".into(), verdict.into());
    data.shift_insert(1, "totals".into(), json!(totals));
    if totals.unresolved > 0 {
        let note = "unresolved names may be the base game's; set `gameRoot` to settle them";
        data.insert("note".into(), note.into());
    }
    let is_narrow = arguments.since.is_some()
        || arguments.code.is_some()
        || arguments.severity.is_some()
        || !arguments.paths.is_empty();
    match arguments.format {
        Some(format) => {
            data.insert("report".into(), formats::render(snapshot, findings, format)?.into());
        }
        None if is_narrow => list(snapshot, findings, &arguments, &mut data)?,
        None => rank(snapshot, findings, &arguments, &mut data)?,
    }
    Ok(Reply::ok("MOD_HEALTH_CHECKED", data))
}

fn narrow(
    context: &Context<'_>,
    arguments: &Arguments,
    findings: &mut Vec<&Finding>,
) -> Result<(), ToolError> {
    if !arguments.paths.is_empty() {
        let held = context.host.history();
        let snapshots: Vec<&Snapshot> = held.iter().chain([context.snapshot]).collect();
        let paths = arguments.paths.iter().map(|path| existing(context, &snapshots, path));
        let paths: Vec<GamePath> = paths.collect::<Result<_, _>>()?;
        let names = names_from(&snapshots, &paths);
        findings.retain(|finding| {
            paths.iter().any(|path| finding.path.is_within(path.as_str()))
                || names.contains(&*finding.subject)
        });
    }
    if let Some(code) = &arguments.code {
        let wanted = hoi4d_tool::Ignore { code: Some(code.to_ascii_uppercase()), path: None };
        let codes = || context.catalog.codes.iter().map(|code| code.name);
        if !codes().any(|code| wanted.covers_code(code)) {
            return Err(ToolError::new(INVALID_ARGUMENTS, format!("`code`: there is no `{code}`"))
                .suggest(hoi4d_syntax::nearest(code, codes(), 3)));
        }
        findings.retain(|finding| wanted.covers(finding));
    }
    if let Some(severity) = arguments.severity {
        findings.retain(|finding| finding.severity == severity);
    }
    if !arguments.checks.is_empty() {
        findings.retain(|finding| arguments.checks.contains(&check_of(finding)));
    }
    formats::drop_known(findings, &arguments.baseline);
    Ok(())
}

/// A file or folder that the mod has or lately had, so that a mistyped path is not called healthy.
fn existing(
    context: &Context<'_>,
    snapshots: &[&Snapshot],
    path: &str,
) -> Result<GamePath, ToolError> {
    let parsed = game_path(context.snapshot, path)?.1;
    if !snapshots.iter().any(|snapshot| files_within(snapshot, &parsed).next().is_some()) {
        context.file(path)?;
    }
    Ok(parsed)
}

fn files_within<'a>(
    snapshot: &'a Snapshot,
    path: &'a GamePath,
) -> impl Iterator<Item = hoi4d_index::SourceFile<'a>> {
    snapshot.files_at(path.as_str()).chain(snapshot.files_under(path.as_str()))
}

/// Every id that a file at these paths defines in any of the snapshots, hidden files too.
fn names_from<'a>(snapshots: &[&'a Snapshot], paths: &'a [GamePath]) -> HashSet<&'a str> {
    let mut seen = HashSet::new();
    let files = snapshots
        .iter()
        .flat_map(|snapshot| paths.iter().flat_map(|path| files_within(snapshot, path)));
    let distinct = files.filter(|file| seen.insert(std::sync::Arc::as_ptr(file.file())));
    let names = |file: hoi4d_index::SourceFile<'a>| {
        file.definitions().map(|found| found.id()).chain([file.path().as_str()])
    };
    distinct.flat_map(names).collect()
}

fn check_of(finding: &Finding) -> Check {
    match finding.rule.category {
        _ if finding.code().contains("LOCALISATION") || finding.path.is_under("localisation") => {
            Check::Localisation
        }
        _ if finding.code().contains("SPRITE") || finding.code().contains("TEXTURE") => {
            Check::Assets
        }
        Category::Rendering => Check::Assets,
        Category::Syntax | Category::Validation => Check::Script,
        _ => Check::Engine,
    }
}

fn list(
    snapshot: &Snapshot,
    mut findings: Vec<&Finding>,
    arguments: &Arguments,
    data: &mut Object,
) -> Result<(), ToolError> {
    findings.sort_by_key(|finding| (finding.severity, is_unresolved(finding)));
    let page = Page::of(findings, arguments.offset, arguments.limit.unwrap_or(25));
    let fixes = page.items.iter().map(|found| (found.code().into(), found.rule.code.next.into()));
    let fixes: Object = fixes.collect();
    let listed = show_in_files(snapshot, &page.items)?.into_iter().map(|shown| {
        json!({
            "code": shown.code, "severity": shown.severity, "path": shown.path, "line": shown.line,
            "column": shown.column, "message": shown.message,
        })
    });
    data.insert("findings".into(), listed.collect());
    data.insert("total".into(), page.total.into());
    data.extend(page.next.map(|next| ("nextOffset".into(), next.into())));
    data.extend((!fixes.is_empty()).then(|| ("fixes".into(), fixes.into())));
    Ok(())
}

fn rank(
    snapshot: &Snapshot,
    findings: Vec<&Finding>,
    arguments: &Arguments,
    data: &mut Object,
) -> Result<(), ToolError> {
    let mut groups: HashMap<(Severity, &str), Vec<&Finding>> = HashMap::new();
    for finding in findings.into_iter().filter(|finding| !is_unresolved(finding)) {
        groups.entry((finding.severity, finding.code())).or_default().push(finding);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    // A fault of syntax comes first, since it may be the cause of the others.
    groups.sort_by_key(|group| {
        let first = group[0];
        (
            first.severity,
            first.rule.category != Category::Syntax,
            Reverse(group.len()),
            first.code(),
        )
    });
    let page = Page::of(groups, arguments.offset, arguments.limit.unwrap_or(10));
    let examples: Vec<_> = page.items.iter().map(|group| examples_of(group)).collect();
    let mut shown = show_in_files(snapshot, &examples.concat())?.into_iter();
    let problems = page.items.iter().zip(&examples).zip(arguments.offset + 1..).map(|((group, examples), rank)| {
        let (first, code) = (group[0], group[0].rule.code);
        let examples = shown.by_ref().take(examples.len()).map(|shown| {
            json!({"path": shown.path, "line": shown.line, "message": shown.message})
        });
        json!({
            "rank": rank, "check": check_of(first), "severity": first.severity, "code": code.name,
            "title": code.meaning, "count": group.len(), "examples": examples.collect::<Value>(),
            "fix": code.next,
        })
    });
    data.insert("problems".into(), problems.collect());
    data.insert("problemCount".into(), page.total.into());
    data.extend(page.next.map(|next| ("nextOffset".into(), next.into())));
    if page.total > 0 {
        data.insert("next".into(), "pass `code` to list one problem's findings".into());
    }
    Ok(())
}

/// The first findings that are about different things.
fn examples_of<'a>(group: &[&'a Finding]) -> Vec<&'a Finding> {
    let mut seen = HashSet::new();
    let distinct = group.iter().filter(|finding| seen.insert(&finding.message));
    distinct.take(EXAMPLES).copied().collect()
}

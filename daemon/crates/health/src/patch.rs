//! Which of the game files that a mod overrides were changed by a patch.
//!
//! A patch overwrites the old game, so each call records the installed build: the hash of every
//! script file, and the text of those that the mod hides.

use std::collections::{BTreeMap, BTreeSet};

use hoi4d_index::{Snapshot, SourceError, SourceFile};
use hoi4d_layers::RootKind;
use hoi4d_tool::{Context, ToolError, shortened};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use similar::TextDiff;

use crate::{COMPAT_BUILD_NOT_FOUND, COMPAT_GAME_REQUIRED};

const RECORD: &str = "game-builds";
const BUILDS_KEPT: usize = 3;
const HUNK_LINES: usize = 14;
const HUNK_WIDTH: usize = 120;

#[derive(Serialize, Deserialize)]
struct Build {
    /// The launcher's version, and a hash of the files, since hotfixes can share a version.
    name: String,
    hashes: BTreeMap<String, String>,
    texts: BTreeMap<String, String>,
}

pub(crate) fn compare(
    context: &Context<'_>,
    from: Option<&str>,
    to: Option<&str>,
    limit: usize,
) -> Result<Value, ToolError> {
    let snapshot = context.snapshot;
    if !snapshot.has_game() {
        return Err(ToolError::new(COMPAT_GAME_REQUIRED, "no game folder is known"));
    }
    let mut builds: Vec<Build> = context.recall(RECORD)?.unwrap_or_default();
    let installed = record(snapshot)?;
    let is_recorded =
        |last: &Build| last.name == installed.name && last.texts.keys().eq(installed.texts.keys());
    if !builds.last().is_some_and(is_recorded) {
        builds.retain(|build| build.name != installed.name);
        builds.push(installed);
        builds.drain(..builds.len().saturating_sub(BUILDS_KEPT));
        context.remember(RECORD, &builds)?;
    }
    let names: Vec<&str> = builds.iter().map(|build| build.name.as_str()).collect();
    let find = |name: &str| {
        names.iter().rposition(|own| own.starts_with(name)).ok_or_else(|| {
            ToolError::new(COMPAT_BUILD_NOT_FOUND, format!("no build `{name}` is recorded"))
                .with("builds", &names)
        })
    };
    let to = to.map_or(Ok(builds.len() - 1), find)?;
    let Some(from) = from.map(find).transpose()?.or(to.checked_sub(1)) else {
        return Ok(json!({
            "builds": names, "overriddenFiles": builds[to].texts.len(), "comparison": null,
            "next": "this build is now recorded; call again after the game is patched",
        }));
    };
    Ok(
        json!({"builds": names, "comparison": comparison(snapshot, &builds[from], &builds[to], limit)}),
    )
}

fn record(snapshot: &Snapshot) -> Result<Build, SourceError> {
    let is_games =
        |file: &SourceFile<'_>| matches!(file.root_kind(), RootKind::Game | RootKind::Dlc);
    let scripts =
        || snapshot.all_files_under("").filter(|file| is_games(file) && file.class().is_some());
    let (mut hashes, mut texts) = (BTreeMap::new(), BTreeMap::new());
    for file in scripts() {
        let path = file.path().as_str();
        hashes.insert(path.to_owned(), format!("{:.16}", file.content_key()));
        if has_own(snapshot, path) {
            texts.insert(path.to_owned(), String::from_utf8_lossy(&file.read()?).into_owned());
        }
    }
    let settings = snapshot.files_at("launcher-settings.json").find(is_games).map(SourceFile::read);
    let settings: Value = settings
        .transpose()?
        .and_then(|json| serde_json::from_slice(&json).ok())
        .unwrap_or_default();
    let version = settings["rawVersion"].as_str().unwrap_or("unversioned");
    Ok(Build { name: format!("{version}+{:.8}", Snapshot::fingerprint(scripts())), hashes, texts })
}

fn has_own(snapshot: &Snapshot, path: &str) -> bool {
    snapshot.file(path).is_some_and(SourceFile::is_in_mod)
}

fn comparison(snapshot: &Snapshot, from: &Build, to: &Build, limit: usize) -> Value {
    let is_replaced =
        |path: &str| path.rsplit_once('/').is_some_and(|(folder, _)| snapshot.is_replaced(folder));
    let paths: BTreeSet<&String> = from.hashes.keys().chain(to.hashes.keys()).collect();
    let mut counts =
        BTreeMap::from(["changed", "added", "removed", "unchanged"].map(|state| (state, 0)));
    let mut files = Vec::new();
    for path in paths.into_iter().filter(|path| has_own(snapshot, path) || is_replaced(path)) {
        let state = match (from.hashes.get(path), to.hashes.get(path)) {
            (None, _) => "added",
            (_, None) => "removed",
            (before, after) if before == after => "unchanged",
            _ => "changed",
        };
        *counts.entry(state).or_default() += 1;
        files.extend((state != "unchanged").then_some((path, state)));
    }
    files.sort_by_key(|&(path, _)| !has_own(snapshot, path));
    let listed = files.iter().take(limit).map(|&(path, state)| {
        let hidden_by = if has_own(snapshot, path) { "file" } else { "replace_path" };
        let texts = from.texts.get(path).zip(to.texts.get(path));
        let hunk = texts.and_then(|(before, after)| first_hunk(before, after));
        json!({"path": path, "status": state, "hiddenBy": hidden_by, "hunk": hunk})
    });
    let mut comparison = json!(counts);
    comparison["from"] = from.name.as_str().into();
    comparison["to"] = to.name.as_str().into();
    comparison["files"] = listed.collect();
    comparison
}

fn first_hunk(before: &str, after: &str) -> Option<String> {
    let (before, after) = (before.replace('\r', ""), after.replace('\r', ""));
    let diff = TextDiff::from_lines(&before, &after);
    let hunk = diff.unified_diff().context_radius(1).iter_hunks().next()?.to_string();
    let lines = hunk.lines().take(HUNK_LINES).map(|line| shortened(line, HUNK_WIDTH));
    Some(lines.collect::<Vec<_>>().join("\n"))
}

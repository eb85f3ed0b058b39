//! `impact_inspect`: what depends on some ids or files, and what proposed sources would break.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use hoi4d_check::Checker;
use hoi4d_index::{Definition, Snapshot};
use hoi4d_rules::Kind;
use hoi4d_tool::{
    Context, INVALID_ARGUMENTS, Named, Object, Page, Place, Proposed, Reply, Tool, ToolError,
    kinds_meant_by, rename_field, symbol_not_found,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const SHOWN: usize = 20;

pub(crate) fn tool() -> Tool {
    Tool::new(
        "source",
        "impact_inspect",
        "Before a change: what uses some ids or files, directly and through other definitions, and which \
         errors proposed file contents would add anywhere in the mod.",
        inspect,
    )
    .example(r#"{"symbols": [{"kind": "event", "id": "fen.2"}]}"#)
    .example(r#"{"proposedSources": [{"relativePath": "common/ideas/fenland.txt", "source": null}]}"#)
    .shorthands(shorthands)
    .ignores(&["maxEdges", "refresh"])
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct Arguments {
    /// Each is {kind, id}.
    #[schemars(length(max = 200))]
    symbols: Vec<Symbol>,
    /// Stands for everything that these files define.
    #[schemars(length(max = 2_000))]
    changed_files: Vec<String>,
    /// Each is {relativePath, source}. Nothing is written.
    #[schemars(length(max = 200))]
    proposed_sources: Vec<Proposed>,
    #[schemars(range(min = 1, max = 64))]
    max_depth: usize,
    #[schemars(range(min = 1, max = 50_000))]
    max_nodes: usize,
    /// Of each list of users.
    #[schemars(range(min = 1, max = 100))]
    limit: usize,
    offset: usize,
}

impl Default for Arguments {
    fn default() -> Arguments {
        let (symbols, changed_files, proposed_sources) = Default::default();
        Arguments {
            symbols,
            changed_files,
            proposed_sources,
            max_depth: 4,
            max_nodes: 5_000,
            limit: 15,
            offset: 0,
        }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Symbol {
    /// Without it, every kind that has the id.
    kind: Option<String>,
    id: String,
}

fn shorthands(arguments: &mut Object) {
    Proposed::shorthands(arguments);
    rename_field(arguments, &["paths", "files", "path"], "changedFiles");
    rename_field(arguments, &["symbol"], "id");
    if let Some(id) = arguments.shift_remove("id") {
        let symbol = json!({"kind": arguments.shift_remove("kind"), "id": id});
        arguments.entry("symbols").or_insert(json!([symbol]));
    }
    let symbols = arguments.get_mut("symbols").and_then(Value::as_array_mut);
    for symbol in symbols.into_iter().flatten().filter(|symbol| symbol.is_string()) {
        *symbol = json!({"id": symbol});
    }
}

/// A definition, or the top of a file, that uses something in question.
#[derive(Serialize)]
struct User {
    #[serde(flatten)]
    named: Option<Named>,
    #[serde(flatten)]
    place: Place,
    /// Of its first such use.
    line: u32,
    uses: String,
    depth: usize,
}

fn inspect(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let snapshot = context.snapshot;
    if arguments.symbols.is_empty()
        && arguments.changed_files.is_empty()
        && arguments.proposed_sources.is_empty()
    {
        return Err(ToolError::new(
            INVALID_ARGUMENTS,
            "give `symbols`, `changedFiles` or `proposedSources`",
        ));
    }
    let mut seeds: Vec<(Kind, &str)> = Vec::new();
    for Symbol { kind, id } in &arguments.symbols {
        let kinds = kind.as_deref().map_or_else(|| Ok(Kind::listed().collect()), kinds_meant_by)?;
        let exists = |kind: &&Kind| {
            snapshot.is_defined(**kind, id)
                || kind.is_written() && !snapshot.usages(**kind, id).is_empty()
        };
        let before = seeds.len();
        seeds.extend(kinds.iter().filter(exists).map(|&kind| (kind, id.as_str())));
        if seeds.len() == before {
            return Err(symbol_not_found(snapshot, &kinds, id));
        }
    }
    for path in &arguments.changed_files {
        let file = context.file(path)?;
        seeds.extend(file.definitions().map(|found| (found.kind(), found.id())));
        seeds.extend(file.class().is_none().then(|| (Kind::TEXTURE, file.path().as_str())));
    }
    let mut data = json!({});
    let after = Proposed::overlay(snapshot, &arguments.proposed_sources)?;
    if !arguments.proposed_sources.is_empty() {
        let changed = changed_definitions(snapshot, &after)?;
        let item = |(&(kind, id), change): (&(Kind, &str), &&str)| json!({"kind": kind.shown_name(), "id": id, "change": change});
        data["changedDefinitions"] = changed.iter().take(SHOWN).map(item).collect();
        data["changedDefinitionCount"] = changed.len().into();
        seeds.extend(changed.into_keys());
        let findings = Checker::of(context).changes(snapshot, &after)?;
        (data["newErrorCount"], data["mendedCount"]) = (0.into(), findings.removed.len().into());
        hoi4d_edit::describe_added(&after, &findings.added, &mut data)?;
    }

    let (users, is_complete) = users(context, seeds, &arguments)?;
    let paths: BTreeSet<_> = users.iter().map(|user| user.place.path.clone()).collect();
    let (direct, transitive): (Vec<_>, Vec<_>) =
        users.into_iter().partition(|user| user.depth == 1);
    for (name, users) in [("direct", direct), ("transitive", transitive)] {
        let page = Page::of(users, arguments.offset, arguments.limit);
        (data[name], data[format!("{name}Count")]) = (json!(page.items), page.total.into());
        page.next.inspect(|&next| data["nextOffset"] = next.into());
    }
    data["affectedFileCount"] = paths.len().into();
    data["affectedFilePaths"] =
        json!(paths.iter().skip(arguments.offset).take(arguments.limit).collect::<Vec<_>>());
    data["complete"] = is_complete.into();
    if !is_complete {
        data["more"] = "Further users lie past `maxDepth` or `maxNodes`.".into();
    }
    Ok(Reply::ok("IMPACT_INSPECTED", data))
}

/// Nearest first, and whether that is all of them.
fn users<'a>(
    context: &Context<'a>,
    mut reached: Vec<(Kind, &'a str)>,
    arguments: &Arguments,
) -> Result<(Vec<User>, bool), ToolError> {
    let (snapshot, mut users) = (context.snapshot, Vec::new());
    let (mut followed, mut listed) = (HashSet::new(), HashSet::new());
    for depth in 1.. {
        reached.retain(|&name| followed.insert(name));
        if reached.is_empty() {
            break;
        }
        for (kind, id) in std::mem::take(&mut reached) {
            context.check_cancelled()?;
            let written = snapshot
                .usages(kind, id)
                .into_iter()
                .map(|found| (found.owner(), found.file, found.line()));
            let implied = snapshot
                .derivers(kind, id)
                .into_iter()
                .map(|found| (Some(found), found.file, found.line()));
            for (owner, file, line) in written.chain(implied) {
                let name = owner.map(|owner| (owner.kind(), owner.id()));
                if name == Some((kind, id))
                    || !listed.insert((name, file.load_order(), file.path()))
                {
                    continue;
                }
                if depth > arguments.max_depth || users.len() == arguments.max_nodes {
                    return Ok((users, false));
                }
                reached.extend(name);
                users.push(User {
                    named: owner.map(Named::of),
                    place: context.cite(file),
                    line,
                    uses: id.into(),
                    depth,
                });
            }
        }
    }
    Ok((users, true))
}

/// Each id whose text differs, and whether it was `added`, `removed` or `changed`.
fn changed_definitions<'a>(
    before: &'a Snapshot,
    after: &'a Snapshot,
) -> Result<BTreeMap<(Kind, &'a str), &'static str>, ToolError> {
    let mut texts: BTreeMap<_, [Vec<_>; 2]> = BTreeMap::new();
    for path in after.changed_since(before).unwrap_or_default() {
        for (side, snapshot) in [before, after].into_iter().enumerate() {
            let Some(file) = snapshot.loaded_file(path.as_str()) else {
                continue;
            };
            let source = file.read()?;
            let mut note = |found: Definition<'a>| {
                texts.entry((found.kind(), found.id())).or_default()[side]
                    .push(source.slice(found.span().range()))
            };
            file.definitions().for_each(&mut note);
        }
    }
    let change = |[old, new]: &[Vec<_>; 2]| {
        if old.is_empty() {
            "added"
        } else if new.is_empty() {
            "removed"
        } else {
            "changed"
        }
    };
    Ok(texts
        .iter()
        .filter(|(_, [old, new])| old != new)
        .map(|(&name, sides)| (name, change(sides)))
        .collect())
}

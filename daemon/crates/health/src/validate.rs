//! `script_validate`: a snippet, a file, or text that is meant to become a file.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use hoi4d_check::codes::{LINT_DUPLICATE_ACROSS_LAYERS, LINT_DUPLICATE_DEFINITION};
use hoi4d_check::{Checker, Shown, check_snippet, is_unresolved, show, show_in_files};
use hoi4d_index::{Snapshot, SourceFile};
use hoi4d_layers::GamePath;
use hoi4d_rules::{CommandKind, FileClass, Role, Scope, rules};
use hoi4d_syntax::{Bytes, Script, nearest};
use hoi4d_tool::{
    Category, Context, Finding, INVALID_ARGUMENTS, Object, Reply, Severity, Tool, ToolError,
    game_path, rename_field,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::formats::Totals;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    /// Effects, triggers or whole definitions. With `path`, it is checked as that file's content.
    #[schemars(length(max = 4_000_000))]
    source: Option<String>,
    /// Any script or localisation file. A prefix such as `game:` names a layer.
    path: Option<String>,
    /// What a snippet holds; without this, it is read as whichever gives fewer errors.
    kind: Option<SnippetKind>,
    /// Default country. Also state, character, combatant, ace, division, strategic_region,
    /// operation, industrial_org, purchase_contract, raid_instance, special_project, faction, unknown.
    scope: Option<String>,
    /// [{name, scope}] for FROM, PREV or event targets. `ROOT` and variables can be bound too.
    #[serde(default)]
    bindings: Vec<Binding>,
    /// In place of `source` or `path`, counts the whole mod's references by kind and by outcome.
    #[serde(default)]
    closure: bool,
    #[serde(default = "crate::formats::number::<12>")]
    #[schemars(range(min = 1, max = 100))]
    limit: usize,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum SnippetKind {
    Effect,
    Trigger,
    Modifier,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Binding {
    name: String,
    scope: String,
}

pub(crate) fn tool() -> Tool {
    let description = "Check script before or after saving it: syntax, commands, scopes, arguments \
        and ids. `valid: null` means undecided, not a pass.";
    Tool::new(crate::FAMILY, "script_validate", description, run)
        .shorthands(shorthands)
        // Every installed source of documentation is used, so there is none to choose.
        .ignores(&["documentation"])
        .example(r#"{"source": "add_political_power = 50"}"#)
        .example(r#"{"path": "events/fenland.txt"}"#)
}

fn shorthands(arguments: &mut Object) {
    rename_field(arguments, &["file", "filePath", "sourcePath", "relativePath"], "path");
    rename_field(arguments, &["snippet", "code", "text", "script", "body"], "source");
    if arguments.get("path").is_some_and(Value::is_string) {
        arguments.retain(|field, _| field != "kind" && field != "scope");
    }
}

fn run(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let data = match (&arguments.source, &arguments.path, arguments.closure) {
        (None, None, true) => closure(context)?,
        (None, Some(path), false) => {
            file(context, context.snapshot, context.file(path)?, &arguments)?
        }
        (Some(source), Some(path), false) => {
            let path = game_path(context.snapshot, path)?.1;
            // Whoever saves the text adds the mark, which a JSON string does not usually carry.
            let needs_mark = path.has_extension("yml") && !source.starts_with('\u{feff}');
            let overlaid =
                overlay(context, &path, if needs_mark { "\u{feff}" } else { "" }, source);
            file(context, &overlaid, overlaid_file(&overlaid, &path), &arguments)?
        }
        (Some(source), None, false) => snippet(context, source, &arguments)?,
        _ => return Err(ToolError::new(INVALID_ARGUMENTS, "give `source`, `path` or `closure`")),
    };
    Ok(Reply::ok("SCRIPT_VALIDATED", data))
}

fn overlay(context: &Context<'_>, path: &GamePath, start: &str, text: &str) -> Snapshot {
    context.snapshot.with([(path.clone(), Some(Bytes::from([start, text].concat())))])
}

fn overlaid_file<'a>(overlaid: &'a Snapshot, path: &GamePath) -> SourceFile<'a> {
    overlaid.file(path.as_str()).expect("the overlay holds the file")
}

fn file(
    context: &Context<'_>,
    snapshot: &Snapshot,
    file: SourceFile<'_>,
    arguments: &Arguments,
) -> Result<Value, ToolError> {
    let mut findings = Checker::of(context).file(snapshot, file)?;
    let shown = show(snapshot, &worst_first(&mut findings, arguments), &|_| file.read())?;
    let mut data = verdict(&findings, shown);
    data["file"] = json!(context.cite(file));
    match file.class() {
        Some(class) => data["file"]["family"] = class.pattern().into(),
        None if data["valid"] != false => {
            data["valid"] = Value::Null;
            data["partialReasons"] = json!(["the game is not known to read script at this path"]);
        }
        None => {}
    }
    Ok(data)
}

fn snippet(context: &Context<'_>, source: &str, arguments: &Arguments) -> Result<Value, ToolError> {
    let script = hoi4d_syntax::parse(Bytes::copy_from_slice(source.as_bytes()));
    if let Some(data) = definitions(context, source, &script, arguments)? {
        return Ok(data);
    }
    let scope = arguments.scope.as_deref().map_or(Ok(Scope::Country), scope_named)?;
    let bound = |binding: &Binding| Ok((binding.name.clone(), scope_named(&binding.scope)?));
    let bindings: Vec<_> =
        arguments.bindings.iter().map(bound).collect::<Result<_, ToolError>>()?;
    let check = |kind| check_snippet(context.snapshot, &script, kind, scope, &bindings);
    let mut kind =
        arguments.kind.map_or(CommandKind::Effect, |kind| CommandKind::ALL[kind as usize]);
    let mut checked = check(kind)?;
    if arguments.kind.is_none() && !checked.findings.is_empty() {
        let other = check(CommandKind::Trigger)?;
        let badness = |snippet: &hoi4d_check::Snippet| {
            let Totals { errors, warnings, .. } = Totals::of(&snippet.findings);
            (std::cmp::Reverse(snippet.commands), errors, warnings)
        };
        if badness(&other) < badness(&checked) {
            (kind, checked) = (CommandKind::Trigger, other);
        }
    }
    let listed = worst_first(&mut checked.findings, arguments);
    let shown = show(context.snapshot, &listed, &|_| Ok(script.source().clone()))?;
    let mut data = verdict(&checked.findings, shown);
    data["kind"] = kind.built_in().name().into();
    data["scope"] = scope.name().into();
    data["checkedCommands"] = checked.commands.into();
    Ok(data)
}

/// Checks a snippet that holds whole definitions, such as an event, as a file of their class.
fn definitions(
    context: &Context<'_>,
    source: &str,
    script: &Script,
    arguments: &Arguments,
) -> Result<Option<Value>, ToolError> {
    let mut entries =
        script.root().children().filter_map(|entry| Some((entry, entry.key()?.text())));
    let Some((first, key)) = entries.find(|(_, key)| !key.starts_with('@')) else {
        return Ok(None);
    };
    // `country_event` both defines and calls an event, and `state` is also a trigger.
    let is_command = CommandKind::ALL.iter().any(|&kind| rules().command(kind, &key).is_some());
    let defining = ["title", "option", "immediate", "is_triggered_only", "provinces"];
    if is_command && defining.iter().all(|field| first.get(field).is_none()) {
        return Ok(None);
    }
    let is_focus = first.key_is("focus") && first.is_block();
    let (top, start, end) = match is_focus {
        true => ("focus_tree", "focus_tree = { id = snippet\n", "\n}"),
        false => (&*key, "\n", ""),
    };
    let starts_file = |class: &FileClass| {
        let block = class.contents().and_then(|contents| contents.block());
        class.pattern().contains('*')
            && (first.is_block() || first.key_is("add_namespace"))
            && block
                .is_some_and(|block| block.fields().any(|own| own.name.eq_ignore_ascii_case(top)))
            && block.is_some_and(|block| block.commands.is_none() && block.stem.is_none())
    };
    let Some(class) = FileClass::all().find(starts_file) else { return Ok(None) };
    let Ok(path) = GamePath::parse(&class.pattern().replace("**", "*").replace('*', "~snippet"))
    else {
        return Ok(None);
    };
    let overlaid = overlay(context, &path, start, &[source, end].concat());
    let file = overlaid_file(&overlaid, &path);
    // The lints judge a whole tree or window, and the snippet may well be a new text for an old id.
    let mut findings = Checker { lints: &[], host: context.host }.file(&overlaid, file)?;
    let repeats = [LINT_DUPLICATE_DEFINITION, LINT_DUPLICATE_ACROSS_LAYERS];
    for finding in findings.iter_mut().filter(|finding| repeats.contains(&finding.rule)) {
        finding.severity = Severity::Warning;
    }
    let mut shown = show_in_files(&overlaid, &worst_first(&mut findings, arguments))?;
    shown.iter_mut().for_each(|finding| finding.line = finding.line.max(2) - 1);
    let mut data = verdict(&findings, shown);
    data["file"] = json!({"family": class.pattern()});
    Ok(Some(data))
}

fn scope_named(name: &str) -> Result<Scope, ToolError> {
    let named = match name.to_ascii_lowercase().as_str() {
        "any" => Some(Scope::Unknown),
        "unit_leader" | "leader" | "operative" => Some(Scope::Character),
        name => Scope::named(name),
    };
    named.ok_or_else(|| {
        ToolError::new(INVALID_ARGUMENTS, format!("`scope`: there is no scope `{name}`"))
            .suggest(nearest(name, Scope::ALL.iter().map(|scope| scope.name()), 3))
    })
}

fn worst_first<'a>(findings: &'a mut [Finding], arguments: &Arguments) -> Vec<&'a Finding> {
    findings.sort_by_key(|finding| (finding.severity, finding.span.start));
    findings.iter().take(arguments.limit).collect()
}

/// `shown` stands for the first of the findings.
fn verdict(findings: &[Finding], shown: Vec<Shown>) -> Value {
    let totals = Totals::of(findings);
    let omitted = findings.len() - shown.len();
    let listed = shown.into_iter().zip(findings).map(|(shown, finding)| {
        let status =
            if is_unresolved(finding) { json!("unresolved") } else { json!(shown.severity) };
        let mut item = json!({
            "code": shown.code, "status": status, "line": shown.line, "column": shown.column,
            "message": shown.message,
        });
        match shown.suggestions.len() {
            0 if !is_unresolved(finding) => item["fix"] = finding.rule.code.next.into(),
            0 => {}
            _ => item["suggestions"] = shown.suggestions.into(),
        }
        item
    });
    // A command that nothing defines is no pass, even where the absent game keeps it from an error.
    let is_undecided = |finding: &&Finding| is_unresolved(finding) || finding.is_softened();
    let undecided = findings.iter().filter(is_undecided).count();
    json!({
        "valid": if totals.errors > 0 { Some(false) } else { (undecided == 0).then_some(true) },
        "errorCount": totals.errors,
        "warningCount": totals.warnings,
        "unresolvedCount": undecided,
        "findings": listed.collect::<Vec<_>>(),
        "omittedFindings": omitted,
    })
}

fn closure(context: &Context<'_>) -> Result<Value, ToolError> {
    let report = Checker::of(context).report(context.snapshot)?;
    let about_names = report.findings().filter(|finding| {
        matches!(finding.rule.category, Category::Reference | Category::Validation)
    });
    let at: HashMap<_, _> = about_names.map(|found| ((&found.path, found.span), found)).collect();
    let mut counts: BTreeMap<&str, [usize; 3]> = BTreeMap::new();
    for used in context.snapshot.mod_files().flat_map(SourceFile::references) {
        let kind = used.target().kinds()[0];
        if used.role() == Role::Use && !kind.is_hidden() {
            let found = at.get(&(used.file.path(), used.span()));
            let outcome = found.map_or(0, |found| 1 + usize::from(is_unresolved(found)));
            counts.entry(kind.shown_name()).or_default()[outcome] += 1;
        }
    }
    let total = |outcome: usize| counts.values().map(|counts| counts[outcome]).sum::<usize>();
    let (verdict, valid) = match (total(1), total(2)) {
        (0, 0) => ("closed", Some(true)),
        (0, _) => ("incomplete", None),
        _ => ("unresolved", Some(false)),
    };
    let kinds = counts.iter().map(|(kind, [resolved, unresolved, unknown])| {
        let counts = json!({"resolved": resolved, "unresolved": unresolved, "unknown": unknown});
        (kind.to_string(), counts)
    });
    let closure = json!({"verdict": verdict, "kinds": kinds.collect::<Object>()});
    Ok(json!({"valid": valid, "unresolvedCount": total(2), "closure": closure}))
}

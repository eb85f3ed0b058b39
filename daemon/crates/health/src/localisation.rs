//! `localisation_inspect`: one key in every language, the faults of the texts, and how much of the
//! mod each language covers.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::convert::Infallible;

use hashbrown::HashMap;
use hoi4d_check::codes::{
    LINT_DUPLICATE_ACROSS_LAYERS, LINT_DUPLICATE_DEFINITION, REF_MISSING_LOCALISATION_KEY,
};
use hoi4d_check::{Checker, is_unresolved, show_in_files};
use hoi4d_index::{Definition, Digest, Snapshot};
use hoi4d_rules::{Kind, Language};
use hoi4d_syntax::localisation;
use hoi4d_tool::{
    Category, Context, Finding, INVALID_ARGUMENTS, Object, Page, Reply, Tool, ToolError,
    rename_field,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::LOCALISATION_KEY_NOT_FOUND;

/// How much of a text is shown.
const LONGEST_TEXT: usize = 600;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    /// The default is `key` if a key is given, and `audit` if none is; `coverage` counts by language.
    mode: Option<Mode>,
    key: Option<String>,
    /// Such as english. It narrows the texts shown and the translations asked for.
    language: Option<String>,
    #[serde(default = "crate::formats::number::<5>")]
    #[schemars(range(min = 1, max = 50))]
    limit: usize,
    #[serde(default)]
    offset: usize,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Audit,
    Key,
    Coverage,
}

pub(crate) fn tool() -> Tool {
    let description = "Show a text key in every language with its uses, audit for undefined, \
        untranslated and duplicate keys and broken files, or count each language's coverage.";
    Tool::new(crate::FAMILY, "localisation_inspect", description, run)
        .shorthands(|arguments| rename_field(arguments, &["id", "symbol"], "key"))
        .example("{}")
        .example(r#"{"key": "FEN"}"#)
        .example(r#"{"mode": "coverage"}"#)
}

fn run(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let language = arguments.language.as_deref().map(hoi4d_tool::language_named).transpose()?;
    let languages = Languages::of(context.snapshot);
    let data = match (arguments.mode, &arguments.key) {
        (Some(Mode::Key) | None, Some(key)) => {
            json!({"key": one_key(context, key, &languages, language, &arguments)?})
        }
        (Some(Mode::Key), None) => {
            return Err(ToolError::new(INVALID_ARGUMENTS, "mode `key` needs `key`"));
        }
        (Some(Mode::Coverage), _) => {
            json!({"coverage": coverage(context.snapshot, &languages, language, &arguments)})
        }
        _ => json!({"audit": audit(context, &languages, language, &arguments)?}),
    };
    Ok(Reply::ok("LOCALISATION_INSPECTED", data))
}

/// The languages of the mod with their numbers of keys, the main one first.
struct Languages(Vec<(Language, usize)>);

impl Languages {
    fn of(snapshot: &Snapshot) -> Languages {
        let mut counts: Vec<_> = Language::all().map(|language| (language, 0)).collect();
        for language in mod_texts(snapshot).filter_map(Definition::language) {
            counts[usize::from(language.index())].1 += 1;
        }
        counts.retain(|&(_, count)| count > 0);
        counts.sort_by_key(|&(_, count)| Reverse(count));
        Languages(counts)
    }

    fn main(&self) -> Option<Language> {
        self.0.first().map(|&(language, _)| language)
    }

    /// Those with at least a quarter as many keys as the main one.
    fn supported(&self) -> impl Iterator<Item = Language> {
        self.0.iter().filter(|(_, count)| 4 * count >= self.0[0].1).map(|&(language, _)| language)
    }

    fn wanted(&self, named: Option<Language>) -> Vec<Language> {
        named.map_or_else(|| self.supported().collect(), |language| vec![language])
    }
}

fn mod_texts(snapshot: &Snapshot) -> impl Iterator<Item = Definition<'_>> {
    let files = snapshot.files_under("localisation").filter(|file| file.is_in_mod());
    files.flat_map(|file| file.definitions())
}

/// Each key of the main language, with a bit for every language in which some layer has it.
fn translations<'a>(snapshot: &'a Snapshot, languages: &Languages) -> Vec<(Definition<'a>, u16)> {
    /// For each text of the main language. A repeated key has none after the first.
    struct Bits(Vec<u16>);
    let is_main = |text: &Definition<'_>| text.language() == languages.main();
    let files = Snapshot::fingerprint(snapshot.files_under("localisation"));
    let key = Digest::of_value(&(files, snapshot.mounts().len()));
    let Ok(bits) = snapshot.cache().get_or_make::<_, Infallible>(key, || {
        let (main, count) = languages.0.first().map_or((0, 0), |it| (1 << it.0.index(), it.1));
        let (mut bits, mut numbers) = (Vec::with_capacity(count), HashMap::with_capacity(count));
        for (number, text) in mod_texts(snapshot).filter(is_main).enumerate() {
            bits.push(if *numbers.entry(text.id()).or_insert(number) == number { main } else { 0 });
        }
        let all = snapshot.files_under("localisation").flat_map(|file| file.definitions());
        for text in all.filter(|text| !is_main(text)) {
            if let Some((&number, language)) = numbers.get(text.id()).zip(text.language()) {
                bits[number] |= 1 << language.index();
            }
        }
        Ok((Bits(bits), 2 * count))
    });
    let texts = mod_texts(snapshot).filter(is_main);
    texts.zip(bits.0.iter().copied()).filter(|&(_, present)| present != 0).collect()
}

fn lacks(present: u16, language: Language) -> bool {
    present >> language.index() & 1 == 0
}

fn one_key(
    context: &Context<'_>,
    key: &str,
    languages: &Languages,
    language: Option<Language>,
    arguments: &Arguments,
) -> Result<Value, ToolError> {
    let snapshot = context.snapshot;
    let resolved = snapshot.resolve(Kind::LOCALISATION, key);
    let uses = snapshot.usages(Kind::LOCALISATION, key);
    let mut mentions: Vec<_> = uses.iter().map(|used| (used.file, used.line())).collect();
    // A focus or idea uses the keys that the game builds from its id.
    let derivers = snapshot.derivers(Kind::LOCALISATION, key);
    mentions.extend(derivers.iter().map(|found| (found.file, found.line())));
    if resolved.active.is_empty() && resolved.shadowed.is_empty() && mentions.is_empty() {
        return Err(ToolError::new(LOCALISATION_KEY_NOT_FOUND, format!("no text key `{key}`"))
            .suggest(snapshot.near_names(&[Kind::LOCALISATION], key, 3)));
    }
    let mut definitions = Vec::new();
    let groups = [
        (&resolved.active, None),
        (&resolved.overridden, Some("overridden")),
        (&resolved.shadowed, Some("sourceShadowed")),
    ];
    for (texts, mark) in groups {
        for text in texts.iter().filter(|text| language.is_none() || text.language() == language) {
            let entry = text.file.read_span(text.span())?;
            let written = String::from_utf8_lossy(localisation::value_of(&entry));
            let shown = &written[..written.floor_char_boundary(LONGEST_TEXT)];
            let mut item = json!(context.cite(text.file));
            item["line"] = text.line().into();
            item["language"] = text.language().map(Language::name).into();
            item["text"] = shown.into();
            for mark in mark.into_iter().chain((shown.len() < written.len()).then_some("textCut")) {
                item[mark] = true.into();
            }
            definitions.push(item);
        }
    }
    let mut missing = languages.wanted(language);
    missing.retain(|&wanted| resolved.active.iter().all(|text| text.language() != Some(wanted)));
    let page = Page::of(mentions, arguments.offset, arguments.limit);
    let mentions = page.items.into_iter().map(|(file, line)| {
        let mut item = json!(context.cite(file));
        item["line"] = line.into();
        item
    });
    Ok(json!({
        "key": key,
        "definitions": definitions,
        "missingLanguages": missing.into_iter().map(Language::name).collect::<Value>(),
        "gameLoaded": snapshot.has_game(),
        "mentions": mentions.collect::<Value>(),
        "mentionCount": page.total,
        "nextOffset": page.next,
    }))
}

fn coverage(
    snapshot: &Snapshot,
    languages: &Languages,
    named: Option<Language>,
    arguments: &Arguments,
) -> Value {
    let keys = translations(snapshot, languages);
    let listed =
        named.map_or_else(|| languages.0.iter().map(|own| own.0).collect(), |one| vec![one]);
    let rows = listed.into_iter().map(|language| {
        let missing = keys.iter().filter(|(_, present)| lacks(*present, language));
        let missing: Vec<&str> = missing.map(|(text, _)| text.id()).collect();
        let page = Page::of(missing, arguments.offset, arguments.limit);
        // Rounded down, so that 100 means all.
        let permille = (1000 * (keys.len() - page.total)).checked_div(keys.len());
        json!({
            "language": language.name(),
            "keys": languages.0.iter().find(|own| own.0 == language).map_or(0, |own| own.1),
            "supported": languages.supported().any(|own| own == language),
            "percent": permille.map(|permille| permille as f64 / 10.0),
            "missing": page.total,
            "missingKeys": page.items,
        })
    });
    json!({"mainLanguage": languages.main().map(Language::name), "languages": rows.collect::<Value>()})
}

fn audit(
    context: &Context<'_>,
    languages: &Languages,
    named: Option<Language>,
    arguments: &Arguments,
) -> Result<Value, ToolError> {
    let snapshot = context.snapshot;
    // Every finding about texts is a base check's.
    let report = Checker { lints: &[], host: context.host }.report(snapshot)?;
    let mut groups = BTreeMap::from(
        ["file", "undefined", "duplicate", "unresolved"].map(|kind| (kind, Vec::new())),
    );
    for finding in report.findings() {
        if let Some(group) = problem_kind(finding).and_then(|kind| groups.get_mut(kind)) {
            group.push(finding);
        }
    }
    let mut counts: Object =
        groups.iter().map(|(kind, all)| (kind.to_string(), all.len().into())).collect();
    let (mut problems, mut next) = (Vec::new(), None);
    for kind in ["file", "undefined", "duplicate"] {
        let page =
            Page::of(groups.remove(kind).unwrap_or_default(), arguments.offset, arguments.limit);
        next = next.or(page.next);
        problems.extend(show_in_files(snapshot, &page.items)?.into_iter().map(|shown| {
            json!({"kind": kind, "code": shown.code, "path": shown.path, "line": shown.line, "message": shown.message})
        }));
    }
    let wanted = languages.wanted(named);
    let mut untranslated = translations(snapshot, languages);
    untranslated.retain(|&(_, present)| wanted.iter().any(|&language| lacks(present, language)));
    let page = Page::of(untranslated, arguments.offset, arguments.limit);
    counts.insert("untranslated".into(), page.total.into());
    problems.extend(page.items.into_iter().map(|(text, present)| {
        let missing = wanted.iter().filter(|&&language| lacks(present, language));
        json!({
            "kind": "untranslated", "key": text.id(), "path": text.file.path(), "line": text.line(),
            "missingLanguages": missing.map(|language| language.name()).collect::<Value>(),
        })
    }));
    Ok(json!({"counts": counts, "problems": problems, "nextOffset": next.or(page.next)}))
}

fn problem_kind(finding: &Finding) -> Option<&'static str> {
    let is_repeat =
        [LINT_DUPLICATE_DEFINITION, LINT_DUPLICATE_ACROSS_LAYERS].contains(&finding.rule);
    match finding.rule.category {
        _ if is_unresolved(finding) => {
            (finding.near == Some(Kind::LOCALISATION.into())).then_some("unresolved")
        }
        _ if finding.rule == REF_MISSING_LOCALISATION_KEY => Some("undefined"),
        _ if !finding.path.is_under("localisation") => None,
        Category::Syntax => Some("file"),
        _ => is_repeat.then_some("duplicate"),
    }
}

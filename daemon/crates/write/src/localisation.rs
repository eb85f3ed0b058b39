//! `localisation_write`: adds and changes text, and mends the files that the game would not read.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use hoi4d_edit::{Draft, Text, check_id};
use hoi4d_index::{Definition, SourceFile};
use hoi4d_rules::{FaultKind, FileClass, Language};
use hoi4d_syntax::{BOM, Lines, Span, SyntaxErrorKind, localisation};
use hoi4d_tool::{
    Context, INVALID_ARGUMENTS, Object, Reply, Tool, ToolError, game_path, rename_field,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const SHOWN: usize = 20;

pub(crate) fn tool() -> Tool {
    Tool::new(
        "write",
        "localisation_write",
        "Add or change text keys in the right file, with its byte order mark and `replace` folder. Mode \
         `fix` mends missing marks and quotes, and can fill other languages.",
        write,
    )
    .previews()
    .example(r#"{"entries": [{"key": "fen_peat_trade", "text": "The Peat Trade"}]}"#)
    .example(r#"{"mode": "fix"}"#)
    .shorthands(shorthands)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct Arguments {
    mode: Mode,
    /// Each is {key, text}.
    #[schemars(length(max = 2_000))]
    entries: Vec<Entry>,
    /// The default is english. With `missing_languages`, the one language to fill; otherwise every one that the mod has is filled.
    language: Option<String>,
    /// Where new keys go. The default is beside the most similar key.
    file: Option<String>,
    /// false skips keys that already have a text.
    replace: Option<bool>,
    /// The default is bom and quotes.
    fixes: Vec<Fix>,
    /// Files or folders to mend. The default is all of the mod's.
    paths: Vec<String>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    #[default]
    Add,
    Fix,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Entry {
    key: String,
    /// Without its quotes.
    #[schemars(length(max = 20_000))]
    text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Fix {
    Bom,
    Quotes,
    /// Gives a language the English text of each key that it lacks.
    MissingLanguages,
}

fn shorthands(arguments: &mut Object) {
    rename_field(arguments, &["path", "relativePath"], "file");
    if let Some(Value::Object(texts)) =
        arguments.get("entries").filter(|entries| entries.get("key").is_none())
    {
        let entries = texts.iter().map(|(key, text)| json!({"key": key, "text": text})).collect();
        arguments.insert("entries".into(), entries);
    }
    if arguments.contains_key("key") && !arguments.contains_key("entries") {
        let entry =
            json!({"key": arguments.shift_remove("key"), "text": arguments.shift_remove("text")});
        arguments.insert("entries".into(), json!([entry]));
    }
    if arguments.contains_key("fixes") {
        arguments.entry("mode").or_insert("fix".into());
    }
}

fn write(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let language = arguments.language.as_deref().map(hoi4d_tool::language_named).transpose()?;
    let mut draft = Draft::new(context.snapshot);
    let (summary, data) = match arguments.mode {
        Mode::Add => add(context, &mut draft, language.unwrap_or(Language::ENGLISH), &arguments)?,
        Mode::Fix => ("mend localisation".into(), fix(context, &mut draft, language, &arguments)?),
    };
    draft.review(context)?.reply("LOCALISATION_WRITTEN", summary, data)
}

fn add(
    context: &Context<'_>,
    draft: &mut Draft,
    language: Language,
    arguments: &Arguments,
) -> Result<(String, Value), ToolError> {
    let first = arguments
        .entries
        .first()
        .ok_or_else(|| ToolError::new(INVALID_ARGUMENTS, "`entries` is empty"))?;
    let has_text = |key| {
        context
            .snapshot
            .resolve(hoi4d_rules::Kind::LOCALISATION, key)
            .active
            .iter()
            .any(|found| found.language() == Some(language))
    };
    let (skipped, entries): (Vec<&Entry>, _) = arguments
        .entries
        .iter()
        .partition(|entry| arguments.replace == Some(false) && has_text(&entry.key));
    let texts: Vec<_> = entries.iter().map(|Entry { key, text }| Text { key, text }).collect();
    let writes = draft.set_texts(&texts, language, arguments.file.as_deref())?;
    let mut counts = BTreeMap::from([("skipped", skipped.len())]);
    writes.iter().for_each(|write| *counts.entry(write.action).or_default() += 1);
    let skipped: Vec<_> = skipped.iter().take(SHOWN).map(|entry| &entry.key).collect();
    let summary = format!("write {} {} texts, from {}", texts.len(), language.name(), first.key);
    Ok((
        summary,
        json!({"keys": writes[..writes.len().min(SHOWN)], "skipped": skipped, "counts": counts}),
    ))
}

fn fix(
    context: &Context<'_>,
    draft: &mut Draft,
    language: Option<Language>,
    arguments: &Arguments,
) -> Result<Value, ToolError> {
    let fixes =
        if arguments.fixes.is_empty() { &[Fix::Bom, Fix::Quotes][..] } else { &arguments.fixes };
    let within = arguments
        .paths
        .iter()
        .map(|path| Ok(game_path(context.snapshot, path)?.1))
        .collect::<Result<Vec<_>, ToolError>>()?;
    let is_meant = |file: &SourceFile<'_>| {
        within.is_empty() || within.iter().any(|path| file.path().is_within(path.as_str()))
    };
    let files: Vec<_> =
        text_files(context).filter(|file| file.is_in_mod()).filter(is_meant).collect();
    if let Some(path) =
        within.iter().find(|path| !files.iter().any(|file| file.path().is_within(path.as_str())))
    {
        return Err(ToolError::new(
            hoi4d_tool::FILE_NOT_FOUND,
            format!("the mod has no localisation at `{path}`"),
        ));
    }
    let mut counts: BTreeMap<_, usize> = fixes.iter().map(|&fix| (fix, 0)).collect();
    let mut unfixable = Vec::new();
    for &file in files.iter().filter(|file| !file.faults().is_empty()) {
        let source = file.read()?;
        let (parsed, lines) = (localisation::parse(&source), Lines::new(&source));
        for error in &parsed.errors {
            match remedy(&source, &parsed, *error) {
                Ok((fix, span, text)) => {
                    if let Some(count) = counts.get_mut(&fix) {
                        draft.edit(file)?.replace(span, text);
                        *count += 1;
                    }
                }
                Err(reason) => unfixable.push(json!({"path": file.path(), "line": lines.line_of(error.span.start), "reason": reason})),
            }
        }
    }
    if let Some(count) = counts.get_mut(&Fix::MissingLanguages) {
        *count = fill_languages(context, draft, &files, language)?;
    }
    Ok(
        json!({"counts": counts, "unfixableCount": unfixable.len(), "unfixable": unfixable[..unfixable.len().min(SHOWN)]}),
    )
}

fn text_files<'a>(context: &Context<'a>) -> impl Iterator<Item = SourceFile<'a>> {
    context
        .snapshot
        .files_under("localisation")
        .filter(|file| file.class() == Some(FileClass::LOCALISATION))
}

/// The edit that mends an error, or why that takes a person.
fn remedy(
    source: &[u8],
    file: &localisation::Localisation<'_>,
    error: hoi4d_syntax::SyntaxError,
) -> Result<(Fix, Span, Vec<u8>), &'static str> {
    let quote = |span: Span| {
        let text = &source[span.range()];
        let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let (version, words) =
            text.split_at(if text.get(digits).is_none_or(u8::is_ascii_whitespace) {
                digits
            } else {
                0
            });
        let words = words.trim_ascii();
        [version, b" \"", words.strip_suffix(b"\"").unwrap_or(words), b"\""].concat()
    };
    match error.kind {
        SyntaxErrorKind::MissingBom if str::from_utf8(source).is_ok() => {
            Ok((Fix::Bom, Span::default(), BOM.into()))
        }
        SyntaxErrorKind::MissingBom | SyntaxErrorKind::Utf16 => {
            Err("the file is not UTF-8; convert it in an editor")
        }
        SyntaxErrorKind::BareCarriageReturns => Err("lines end in CR alone; save it with CRLF"),
        SyntaxErrorKind::MissingClosingQuote => {
            Ok((Fix::Quotes, Span { start: error.span.end, ..error.span }, b"\"".into()))
        }
        SyntaxErrorKind::MissingOpeningQuote => {
            let entry = file.entries
                [..file.entries.partition_point(|entry| entry.span.start <= error.span.start)]
                .last();
            let entry = entry.ok_or("the line is not an entry")?.span;
            let colon = memchr::memchr(b':', &source[entry.range()]).unwrap_or_default();
            let value = Span { start: entry.start + colon as u32 + 1, ..entry };
            Ok((Fix::Quotes, value, quote(value)))
        }
        SyntaxErrorKind::MissingHeader => Err("there is no language header above the first key"),
        _ => Err("the line is not of the form `key:0 \"text\"`"),
    }
}

/// Gives how many texts were added.
fn fill_languages(
    context: &Context<'_>,
    draft: &mut Draft,
    files: &[SourceFile<'_>],
    only: Option<Language>,
) -> Result<usize, ToolError> {
    let own = text_files(context).filter(|file| file.is_in_mod());
    let present = own.filter_map(|file| file.definitions().next()?.language());
    let languages: BTreeSet<_> =
        only.map_or_else(|| present.collect(), |language| [language].into());
    // The texts are taken as mended, and a file that is still broken gives none.
    let mended = draft.settle()?;
    let is_sound = |file: &SourceFile<'_>| {
        let breaks_text = |kind| {
            matches!(
                kind,
                SyntaxErrorKind::MissingOpeningQuote | SyntaxErrorKind::MissingClosingQuote
            )
        };
        !file
            .faults()
            .iter()
            .any(|fault| matches!(fault.kind, FaultKind::Syntax(kind) if breaks_text(kind)))
    };
    let files = files.iter().filter_map(|file| mended.file(file.path().as_str())).filter(is_sound);
    let english = files
        .filter(|file| file.definitions().any(|found| found.language() == Some(Language::ENGLISH)));
    let sources =
        english.map(|file| Ok((file, file.read()?))).collect::<Result<Vec<_>, ToolError>>()?;
    let mut added = 0;
    for language in languages.into_iter().filter(|&language| language != Language::ENGLISH) {
        context.check_cancelled()?;
        let known = text_files(context)
            .flat_map(SourceFile::definitions)
            .filter(|found| found.language() == Some(language));
        let mut known: HashSet<_> = known.map(Definition::id).collect();
        let mut missing = Vec::new();
        for (file, source) in &sources {
            let lacking = file.definitions().filter(|found| {
                found.language() == Some(Language::ENGLISH)
                    && check_id(found.id()).is_ok()
                    && known.insert(found.id())
            });
            missing.extend(lacking.map(|found| {
                (
                    found.id(),
                    String::from_utf8_lossy(localisation::value_of(&source[found.span().range()])),
                )
            }));
        }
        let texts: Vec<_> = missing.iter().map(|(key, text)| Text { key, text }).collect();
        let file = draft.own_path(
            &format!("localisation/{}", language.name()),
            &format!("_untranslated_l_{}.yml", language.name()),
        );
        added += draft.set_texts(&texts, language, Some(&file))?.len();
    }
    Ok(added)
}

//! Adds and changes localisation, each key in the file where the game will read it.

use std::collections::{BTreeMap, HashMap};

use hoi4d_index::{Definition, Snapshot, SourceFile};
use hoi4d_layers::GamePath;
use hoi4d_rules::{FileClass, Kind, Language};
use hoi4d_syntax::{BOM, Span, localisation};
use hoi4d_tool::ToolError;
use serde::Serialize;

use crate::{Draft, FileEdit, PATH_NOT_WRITABLE, check_id};

/// Keys that share less than this have nothing to do with each other.
const SHORTEST_PREFIX: usize = 3;

pub struct Text<'a> {
    pub key: &'a str,
    /// A line break becomes the game's `\n`.
    pub text: &'a str,
}

#[derive(Debug, Serialize)]
pub struct TextWrite {
    pub key: String,
    pub path: GamePath,
    /// `added`, `changed`, or `overridden` for a lower layer's key.
    pub action: &'static str,
}

/// What an empty localisation file holds.
pub fn text_file(language: Language) -> Vec<u8> {
    [BOM, format!("l_{}:\n", language.name()).as_bytes()].concat()
}

impl Draft {
    /// A key of the mod is changed where it is. A new one goes to `file`, or else beside the key
    /// that is most like it; a lower layer's key goes to a `replace` folder. This settles the draft.
    pub fn set_texts(
        &mut self,
        texts: &[Text<'_>],
        language: Language,
        file: Option<&str>,
    ) -> Result<Vec<TextWrite>, ToolError> {
        let snapshot = self.settle()?;
        let (mut writes, mut new, mut by_file) =
            (Vec::new(), Vec::new(), BTreeMap::<_, Vec<_>>::new());
        let (name, ending) = (language.name(), format!("_l_{}.yml", language.name()));
        // The last text for a key stands.
        let last: HashMap<_, _> =
            texts.iter().enumerate().map(|(index, text)| (text.key, index)).collect();
        for (_, text) in texts.iter().enumerate().filter(|(index, text)| last[text.key] == *index) {
            check_id(text.key)?;
            let mut active = snapshot.resolve(Kind::LOCALISATION, text.key).active;
            active.retain(|found| found.language() == Some(language));
            let mut own = active.iter().filter(|found| found.file.is_in_mod()).peekable();
            if own.peek().is_none() && !active.is_empty() {
                let chosen =
                    file.filter(|file| GamePath::parse(file).is_ok_and(|it| it.replaces_texts()));
                let path = chosen.map_or_else(
                    || self.own_path(&format!("localisation/{name}/replace"), &ending),
                    String::from,
                );
                by_file.entry(path).or_default().push((text, "overridden"));
            } else if active.is_empty() {
                new.push(text);
            }
            for found in own {
                change(self.edit(found.file)?, found.span(), text);
                writes.push(TextWrite {
                    key: text.key.into(),
                    path: found.file.path().clone(),
                    action: "changed",
                });
            }
        }
        let neighbours = if file.is_some() {
            vec![None; new.len()]
        } else {
            neighbours(&snapshot, &new, language)
        };
        for (text, neighbour) in new.into_iter().zip(neighbours) {
            let Some(found) = neighbour else {
                let path = file.map_or_else(
                    || self.own_path(&format!("localisation/{name}"), &ending),
                    String::from,
                );
                by_file.entry(path).or_default().push((text, "added"));
                continue;
            };
            self.edit(found.file)?.insert_line_below(found.span().start, entry(text).as_bytes());
            writes.push(TextWrite {
                key: text.key.into(),
                path: found.file.path().clone(),
                action: "added",
            });
        }
        for (path, texts) in by_file {
            let (snapshot, path) = self.open(&path, text_file(language))?;
            let file = snapshot.file(path.as_str()).filter(|file| is_text_file(*file, language));
            let edit = self.edit(file.ok_or_else(|| {
                ToolError::new(
                    PATH_NOT_WRITABLE,
                    format!("the game does not read `{path}` as {name} text"),
                )
                .next(format!(
                    "Give a path like `localisation/{name}/name{ending}`, or leave `file` out."
                ))
            })?)?;
            prepare_end(edit, language);
            for (text, action) in texts {
                edit.append_lines(&format!(" {}", entry(text)));
                writes.push(TextWrite { key: text.key.into(), path: path.clone(), action });
            }
        }
        self.settle()?;
        Ok(writes)
    }
}

fn value(text: &Text<'_>) -> String {
    text.text.replace('\r', "").replace('\n', "\\n")
}

fn entry(text: &Text<'_>) -> String {
    format!("{}:0 \"{}\"", text.key, value(text))
}

fn change(edit: &mut FileEdit, span: Span, text: &Text<'_>) {
    let source = edit.source().clone();
    let parsed = localisation::parse(&source[span.range()]);
    let is_quoted = |entry: &&localisation::Entry<'_>| entry.value.span.end + 1 == entry.span.end;
    match parsed.entries.first().filter(is_quoted).map(|entry| entry.value.span) {
        Some(Span { start, end }) => {
            edit.replace(Span { start: span.start + start, end: span.start + end }, value(text))
        }
        None => edit.replace(span, entry(text)),
    }
}

/// Gives a file the mark and the header without which the game would not read what is appended.
fn prepare_end(edit: &mut FileEdit, language: Language) {
    let source = edit.source().clone();
    if !source.starts_with(BOM) {
        edit.replace(Span::default(), BOM);
    }
    let header = localisation::parse(&source)
        .headers
        .last()
        .and_then(|header| Language::named(header.bytes));
    if header != Some(language) {
        edit.append_lines(&format!("l_{}:", language.name()));
    }
}

fn is_text_file(file: SourceFile<'_>, language: Language) -> bool {
    file.class() == Some(FileClass::LOCALISATION) && language.is_named_in(file.path().name())
}

/// For each text, the last of the keys that share the longest prefix with it, in a sound file.
fn neighbours<'a>(
    snapshot: &'a Snapshot,
    texts: &[&Text<'_>],
    language: Language,
) -> Vec<Option<Definition<'a>>> {
    let mut by_start: HashMap<&[u8], Vec<usize>> = HashMap::new();
    for (index, text) in texts.iter().enumerate() {
        by_start
            .entry(text.key.as_bytes().get(..SHORTEST_PREFIX).unwrap_or_default())
            .or_default()
            .push(index);
    }
    let mut best = vec![(0, None); texts.len()];
    let is_sound = |file: &SourceFile<'_>| {
        !texts.is_empty()
            && file.is_in_mod()
            && is_text_file(*file, language)
            && file.faults().is_empty()
    };
    for found in
        snapshot.files_under("localisation").filter(is_sound).flat_map(SourceFile::definitions)
    {
        let alike =
            found.id().as_bytes().get(..SHORTEST_PREFIX).and_then(|start| by_start.get(start));
        for &index in alike.into_iter().flatten().filter(|_| found.language() == Some(language)) {
            let shared = hoi4d_syntax::shared_prefix(found.id(), texts[index].key);
            if shared >= best[index].0 {
                best[index] = (shared, Some(found));
            }
        }
    }
    best.into_iter().map(|(_, found)| found).collect()
}

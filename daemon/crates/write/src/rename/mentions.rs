//! A text search for an id in the mod's script, for the places of which the index knows nothing.

use std::collections::BTreeMap;

use hoi4d_index::{Snapshot, SourceError, SourceFile};
use hoi4d_rules::{FileClass, Kind};
use hoi4d_syntax::{LineCounter, Span};
use memchr::memmem::Finder;
use rayon::prelude::*;

use super::sieve::{Sieve, in_word, words};

/// How far back the start of a line is looked for.
const LINE_REACH: usize = 2_000;

pub(super) struct Mention<'a> {
    pub(super) file: SourceFile<'a>,
    pub(super) span: Span,
    pub(super) line: u32,
    /// The start of a scripted GUI's key, such as `id_click`.
    pub(super) is_handler: bool,
}

/// Whole words, outside comments and log messages.
pub(super) fn find<'a>(snapshot: &'a Snapshot, id: &str) -> Result<Vec<Mention<'a>>, SourceError> {
    let finder = Finder::new(id);
    let is_script = |file: &SourceFile<'_>| {
        file.file().hash.is_some()
            && file.class().is_some_and(|class| class != FileClass::LOCALISATION)
    };
    let files: Vec<_> = snapshot.mod_files().filter(is_script).collect();
    let found: Result<Vec<_>, _> =
        files.into_par_iter().map(|file| in_file(file, &finder)).collect();
    Ok(found?.into_iter().flatten().collect())
}

fn in_file<'a>(file: SourceFile<'a>, finder: &Finder<'_>) -> Result<Vec<Mention<'a>>, SourceError> {
    let has_handlers =
        file.class().is_some_and(|class| Kind::SCRIPTED_GUI.homes().contains(&class));
    let mut read = None;
    let sieve = file.cached(|| {
        let sieve = Sieve::of(read.insert(file.read()?));
        let size = sieve.size();
        Ok((sieve, size))
    })?;
    // A handler's key only starts with the id.
    if !has_handlers && !words(finder.needle()).all(|word| sieve.may_hold(word)) {
        return Ok(Vec::new());
    }
    let source = read.map_or_else(|| file.read(), Ok)?;
    let (mut known, mut lines, mut mentions) = (None, LineCounter::new(&source), Vec::new());
    for start in
        finder.find_iter(&source).filter(|&start| !source[..start].last().is_some_and(in_word))
    {
        let span = Span::new(start, start + finder.needle().len());
        let rest = &source[span.end as usize..];
        let suffix = &rest[..rest.iter().take_while(|byte| in_word(byte)).count()];
        let is_handler = has_handlers && is_handler(suffix);
        if !(suffix.is_empty() || is_handler)
            || is_prose(&source[start.saturating_sub(LINE_REACH)..start])
        {
            continue;
        }
        let known: &BTreeMap<u32, u32> = known.get_or_insert_with(|| {
            let spans = file
                .references()
                .map(|found| found.span())
                .chain(file.definitions().map(|found| found.name_span()));
            spans.map(|span| (span.start, span.end)).collect()
        });
        if known.range(..=span.start).next_back().is_none_or(|(_, &end)| end < span.end) {
            mentions.push(Mention { file, span, line: lines.line_of(span.start), is_handler });
        }
    }
    Ok(mentions)
}

fn is_handler(suffix: &[u8]) -> bool {
    let Some(words) = str::from_utf8(suffix).ok().and_then(|suffix| suffix.strip_prefix('_'))
    else {
        return false;
    };
    let keys = words.strip_suffix("click").or(words.strip_suffix("click_enabled"));
    let is_key = |key| ["", "alt", "control", "shift", "left", "right"].contains(&key);
    words == "visible" || keys.is_some_and(|keys| keys.split('_').all(is_key))
}

/// Whether what follows this text is in a comment or in a message for the log.
fn is_prose(before: &[u8]) -> bool {
    let line = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let parts: Vec<_> = line.split(|&byte| byte == b'"').collect();
    let is_log = |key: &[u8]| {
        key.trim_ascii_end()
            .strip_suffix(b"=")
            .is_some_and(|key| key.trim_ascii_end().ends_with(b"log"))
    };
    parts.iter().step_by(2).any(|outside| outside.contains(&b'#'))
        || parts.len() % 2 == 0 && is_log(parts[parts.len() - 2])
}

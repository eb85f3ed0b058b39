//! Ties a logged message to a place: the file and line that it gives, or else the id that it names.

use hoi4d_index::{Definition, Snapshot, SourceFile};
use hoi4d_layers::Coverage;
use hoi4d_rules::Kind;

const TEXT_EXTENSIONS: [&str; 8] = ["txt", "yml", "gui", "gfx", "asset", "csv", "lua", "mod"];
const ASSET_EXTENSIONS: [&str; 8] = ["dds", "tga", "png", "bmp", "ogg", "wav", "mesh", "anim"];

/// Words after which a number is an id.
const NUMBERED: [(&str, Kind); 3] =
    [("province", Kind::PROVINCE), ("state", Kind::STATE), ("region", Kind::STRATEGIC_REGION)];

pub(super) struct Location<'a> {
    pub(super) path: &'a str,
    /// Absent if no layer has the file now.
    pub(super) file: Option<SourceFile<'a>>,
    pub(super) line: Option<u32>,
    /// The id that led here, when the message gives no place.
    pub(super) symbol: Option<&'a str>,
}

pub(super) fn locate<'a>(snapshot: &'a Snapshot, message: &'a str) -> Option<Location<'a>> {
    if let Some((path, after)) = path_in(message, &TEXT_EXTENSIONS) {
        let file = snapshot.file(&path.replace('\\', "/").replace("//", "/"));
        let path = file.map_or(path, |file| file.path().as_str());
        return Some(Location { path, file, line: line_in(message, after), symbol: None });
    }
    let at = |file: SourceFile<'a>, line, symbol| Location {
        path: file.path().as_str(),
        file: Some(file),
        line,
        symbol: Some(symbol),
    };
    if let Some((path, _)) = path_in(message, &ASSET_EXTENSIONS) {
        let used = || first_use(snapshot, path).map(|(file, line)| at(file, Some(line), path));
        return snapshot.file(path).map(|file| at(file, None, path)).or_else(used);
    }
    let words: Vec<&str> = words(message).take(40).collect();
    let numbered = words.windows(2).find_map(|pair| {
        let &(_, kind) = NUMBERED.iter().find(|(word, _)| word.eq_ignore_ascii_case(pair[0]))?;
        snapshot.definition(kind, pair[1]).map(|found| at(found.file, Some(found.line()), pair[1]))
    });
    // What is missing has only uses, and it says more than the thing that misses it.
    let mut ids = words.iter().copied().filter(|word| is_id(word));
    let missing = || {
        let mut undefined = ids.clone().filter(|id| definition(snapshot, id).is_none());
        undefined
            .find_map(|id| first_use(snapshot, id).map(|(file, line)| at(file, Some(line), id)))
    };
    let missing = numbered.or_else(missing);
    missing.or_else(|| {
        ids.find_map(|id| {
            definition(snapshot, id).map(|found| at(found.file, Some(found.line()), id))
        })
    })
}

/// The first word that looks like an id, which is what a message is usually about.
pub(super) fn subject(message: &str) -> Option<&str> {
    words(message).find(|word| is_id(word) && !word.contains('/'))
}

fn words(message: &str) -> impl Iterator<Item = &str> {
    let ends_word = |letter: char| !letter.is_alphanumeric() && !"_.-/".contains(letter);
    message.split(ends_word).map(|word| word.trim_end_matches('.')).filter(|word| !word.is_empty())
}

fn is_id(word: &str) -> bool {
    word.contains(['_', '.']) && word.contains(char::is_alphabetic)
}

/// A text with the same name says nothing about an idea or focus.
fn definition<'a>(snapshot: &'a Snapshot, id: &str) -> Option<Definition<'a>> {
    let loaded = snapshot
        .definitions_like(id)
        .filter(|found| found.kind() != Kind::LOCALISATION && !found.file.is_hidden());
    loaded.max_by_key(|found| (found.file.load_order(), found.file.path(), found.line()))
}

fn first_use<'a>(snapshot: &'a Snapshot, id: &str) -> Option<(SourceFile<'a>, u32)> {
    // A text icon is logged without its prefix. The commands that a message names are not its subject.
    let sprite = format!("GFX_{id}");
    let uses = snapshot.references_like(id).chain(snapshot.references_like(&sprite));
    let uses = uses.filter(|used| {
        !used.target().kinds()[0].is_hidden() || used.target() == Kind::UNKNOWN.into()
    });
    let first = uses.min_by_key(|used| (!used.file.is_in_mod(), used.file.path(), used.line()));
    first.map(|used| (used.file, used.line()))
}

/// The first path with one of these extensions, and the text after it. A path may hold spaces, so it
/// starts at the nearest of the game's folders.
fn path_in<'a>(message: &'a str, extensions: &[&str]) -> Option<(&'a str, &'a str)> {
    message.match_indices('.').find_map(|(dot, _)| {
        let extension =
            message[dot + 1..].split(|letter: char| !letter.is_ascii_alphanumeric()).next()?;
        extensions.iter().find(|own| own.eq_ignore_ascii_case(extension))?;
        let (before, after) = message.split_at(dot + 1 + extension.len());
        let reach = before.rfind(['"', '\n']).map_or(0, |at| at + 1);
        let starts =
            before[reach..].match_indices([' ', '\'', '(', '[', ':']).map(|(at, _)| reach + at + 1);
        let paths = std::iter::once(reach).chain(starts).map(|start| &before[start..]);
        let is_path = |path: &&str| {
            let top = path.split_once(['/', '\\']).map(|(top, _)| top);
            top.is_some_and(|top| top == "mod" || !top.is_empty() && Coverage::Content.lists(top))
        };
        Some((paths.rev().find(is_path)?, after))
    })
}

fn line_in(message: &str, after_path: &str) -> Option<u32> {
    let leading =
        |text: &str| text.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok();
    let after = |mark: &str| leading(message.split_once(mark)?.1);
    // The first `near line` is the fault's, and the last is where its block ended.
    after("near line: ").or_else(|| after("at line ")).or_else(|| {
        let filler = [' ', '"', '\'', ',', ':', '('];
        let rest = after_path.trim_start_matches(filler);
        leading(rest.strip_prefix("line").unwrap_or(rest).trim_start_matches(filler))
    })
}

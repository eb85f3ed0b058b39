//! Keeps what a caller sent from becoming more script than was meant.

use hoi4d_syntax::{Lines, SyntaxErrorKind, parse};
use hoi4d_tool::ToolError;

use crate::{BODY_INVALID, ID_INVALID};

/// The game's own limit on a word.
const LONGEST_ID: usize = 255;

/// Accepts only what can stand in script as one bare word.
pub fn check_id(id: &str) -> Result<(), ToolError> {
    let is_plain = |letter: char| letter.is_alphanumeric() || "_.-'".contains(letter);
    match id.chars().find(|&letter| !is_plain(letter)) {
        None if (1..=LONGEST_ID).contains(&id.len()) => Ok(()),
        None => Err(ToolError::new(ID_INVALID, format!("an id has 1 to {LONGEST_ID} bytes"))),
        Some(letter) => Err(ToolError::new(ID_INVALID, format!("the id {id:?} holds {letter:?}"))),
    }
}

/// Any text as one value: bare if it can be, and otherwise quoted.
pub fn script_value(text: &str) -> String {
    if check_id(text).is_ok() {
        return text.into();
    }
    let escaped =
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('\r', "").replace('\n', "\\n");
    format!("\"{escaped}\"")
}

/// Accepts script that closes every block and string that it opens, and no others. `field` names
/// the argument that held it.
pub fn check_script(field: &str, text: &str) -> Result<(), ToolError> {
    let script = parse(text.as_bytes().to_vec());
    let problem = |kind| match kind {
        SyntaxErrorKind::UnclosedBlock => Some("a block is never closed"),
        SyntaxErrorKind::UnmatchedBrace => Some("a `}` closes nothing"),
        SyntaxErrorKind::UnclosedString => Some("a string is never closed"),
        SyntaxErrorKind::MissingValue => Some("a key has no value"),
        SyntaxErrorKind::StrayOperator => Some("an operator has no key"),
        SyntaxErrorKind::TooDeep => Some("blocks nest too deep"),
        _ => None,
    };
    let Some((span, problem)) =
        script.errors().iter().find_map(|error| Some((error.span, problem(error.kind)?)))
    else {
        return Ok(());
    };
    let line = Lines::new(text.as_bytes()).line_of(span.start);
    Err(ToolError::new(BODY_INVALID, format!("`{field}`, line {line}: {problem}")))
}

//! How a rewrite describes its change, and the review that every change passes.
//!
//! A tool edits a [`Draft`] by byte spans, so all other bytes survive. The [`Review`] checks the
//! draft as an overlaid snapshot and refuses only the errors that it adds, since no real mod is
//! clean. Nothing here touches the disk: the reply carries a commit for the dispatcher to make.

mod diff;
mod draft;
mod file;
mod review;
mod style;
mod target;
#[cfg(test)]
mod tests;
mod texts;
mod words;

pub use draft::Draft;
pub use file::FileEdit;
pub use review::{Review, describe_added};
pub use texts::{Text, TextWrite, text_file};
pub use words::{check_id, check_script, script_value};

hoi4d_tool::codes! { pub,
    REWRITE_BLOCKED: "The change would add an error to the mod, so nothing was written.",
        "Mend what `newErrors` lists and send the change again. Errors that were already there never block.";
    SOURCE_READ_ONLY: "The change needs a file of the game or of a dependency, and only the mod is writable.",
        "Repeat with `copyIntoMod: true` to copy the file into the mod and change the copy.";
    SOURCE_INVALID: "The file's braces or encoding are broken where it would be changed, so an edit could lose text.",
        "Mend the file first. `script_validate` with its `path` shows the place.";
    BODY_INVALID: "The script that was sent does not parse by itself.",
        "Balance its braces and quotes. Send only what goes inside the definition's braces.";
    ID_INVALID: "An id or text key holds a character that the game would read differently.",
        "Use letters, digits, `_`, `.` and `-`.";
    PATH_WINDOWS_DEVICE: "Windows cannot hold a file of that name.",
        "Choose a name that is not a device such as `CON`, ends in no dot or space, and has none of `<>\"|?*`.";
    PATH_ALTERNATE_STREAM: "A path held `:`, which on Windows names a hidden stream of another file.",
        "Choose a name without `:`.";
    PATH_CASE_COLLISION: "A file exists whose name differs only in letter case. The game may load both.",
        "Use the existing file's spelling, or another name.";
    PATH_NOT_WRITABLE: "The path is not one that a rewrite may write.",
        "Choose a path in the mod, in a folder that the game reads, that no link leads out of.";
}

pub fn feature() -> hoi4d_tool::Feature {
    hoi4d_tool::Feature { codes: CODES.to_vec(), ..Default::default() }
}

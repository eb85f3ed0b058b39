//! Calls that cannot be answered. A broken mod is not one of them: it yields diagnostics.

use std::fmt;

use hoi4d_index::SourceError;
use hoi4d_layers::ReadError;
use serde::Serialize;

use crate::Object;

/// A stable code, with what `help` and the troubleshooting page say about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    pub name: &'static str,
    pub meaning: &'static str,
    /// What to do about it.
    pub next: &'static str,
}

/// Declares a constant for each code, and `CODES` to list them all.
#[macro_export]
macro_rules! codes {
    ($visibility:vis, $($name:ident: $meaning:literal, $next:literal;)*) => {
        $(#[doc = $meaning]
        $visibility const $name: $crate::Code =
            $crate::Code { name: stringify!($name), meaning: $meaning, next: $next };)*
        $visibility const CODES: &[$crate::Code] = &[$($name,)*];
    };
}

codes! { pub,
    INVALID_ARGUMENTS: "The call does not match the tool's schema.",
        "Correct each field that `problems` lists, or start from `example`.";
    TOOL_NOT_FOUND: "There is no tool of that name.", "Call `help` to list the tools.";
    CANCELLED: "The client cancelled the call.", "Call again if the answer is still wanted.";
    INTERNAL_ERROR: "The call hit a bug in hoi4d. Other calls are not affected.",
        "Report it with the call's arguments and the output of `hoi4d logs`.";
    PATH_ABSOLUTE_REJECTED: "A path was absolute, and outside the workspace.",
        "Give the path from the top of the mod, as in `events/my_events.txt`.";
    PATH_TRAVERSAL: "A path held `..`.", "Give the path from the top of the mod, without `..`.";
    FILE_NOT_FOUND: "No layer has a file at that path.",
        "Give the path from the top of the mod. `mod_index` lists the folders.";
    SYMBOL_NOT_FOUND: "No layer defines that id, or nothing is named at that place.",
        "Try one of `suggestions` or another `kind`, or list ids with `mod_index`.";
    SOURCE_UNREADABLE: "A file that the answer needs could not be read.",
        "Close the program that holds the file, or correct its permissions or size.";
    SCAN_SOURCE_CHANGED: "A file kept changing while it was read, even after retries.",
        "Repeat the call. If it happens again, stop the program that is rewriting the file.";
    SCAN_BYTE_LIMIT: "A folder holds more script than `scanMaxBytes` allows.",
        "Check that the root is one mod or the game, or raise `scanMaxBytes` in the daemon's config.";
    SCAN_PATTERN_LIMIT: "A folder holds more files than `scanMaxFiles` allows.",
        "Check that the root is one mod or the game, or raise `scanMaxFiles` in the daemon's config.";
    WORKSPACE_INACCESSIBLE: "A root of the workspace is not a folder that can be read.",
        "Correct the path in the flag or config that names it, or restore the folder.";
    TRANSACTION_STALE: "A source changed since it was read, or since `expectedRevision`. Nothing was written.",
        "Inspect again, and repeat the rewrite on the current source.";
    RECORD_UNUSABLE: "What a tool keeps between calls, such as past game builds, could not be read or saved.",
        "Free some space, or remove the named file from `records` in the daemon's folder.";
    REVISION_NOT_FOUND: "The daemon no longer holds that revision of the workspace.",
        "Use the `revision` of a recent reply. Revisions do not outlive the daemon.";
}

/// What went wrong, and what to do next.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolError {
    pub code: &'static str,
    pub message: String,
    pub next: String,
    /// Further fields of the envelope, such as `suggestions`.
    pub details: Box<Object>,
}

impl ToolError {
    pub fn new(code: Code, message: impl Into<String>) -> ToolError {
        ToolError {
            code: code.name,
            message: message.into(),
            next: code.next.into(),
            details: Box::default(),
        }
    }

    /// In place of the code's general advice.
    pub fn next(self, next: impl Into<String>) -> ToolError {
        ToolError { next: next.into(), ..self }
    }

    pub fn with(mut self, field: &str, value: impl Serialize) -> ToolError {
        self.details.insert(field.into(), serde_json::json!(value));
        self
    }

    /// Near names, for an id that was not found.
    pub fn suggest(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> ToolError {
        let names: Vec<String> = names.into_iter().map(|name| name.as_ref().into()).collect();
        let Some(first) = names.first() else { return self };
        self.message += &format!("; did you mean `{first}`?");
        self.with("suggestions", names)
    }

    pub fn is(&self, code: Code) -> bool {
        self.code == code.name
    }
}

impl fmt::Display for ToolError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}\n{}", self.code, self.message, self.next)
    }
}

impl std::error::Error for ToolError {}

/// The dispatcher repeats a call that ends in `SCAN_SOURCE_CHANGED` on a newer snapshot.
impl From<SourceError> for ToolError {
    fn from(SourceError { path, cause }: SourceError) -> ToolError {
        match cause {
            ReadError::Changed => {
                ToolError::new(SCAN_SOURCE_CHANGED, format!("`{path}` changed while it was read"))
            }
            ReadError::TooLarge { size, limit } => ToolError::new(
                SOURCE_UNREADABLE,
                format!("`{path}` has {size} bytes; the limit is {limit}"),
            ),
            ReadError::Io(error) => ToolError::new(SOURCE_UNREADABLE, format!("`{path}`: {error}")),
        }
    }
}

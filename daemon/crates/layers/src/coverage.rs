//! Which parts of a root are crawled.

use serde::{Deserialize, Serialize};

use crate::GamePath;

/// What a root is crawled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Coverage {
    /// The folders that the game reads, and the documentation that lies beside them.
    Content,
    /// A folder of documentation of its own.
    Documents(DocumentSource),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DocumentSource {
    GameDoc,
    Wiki,
    ScriptDoc,
}

/// Of the files that a rewrite keeps beside their targets for a moment. They are no content.
pub const STAGED_EXTENSION: &str = "hoi4d-staged";

const GAME_FOLDERS: [&str; 12] = [
    "common",
    "country_metadata",
    "events",
    "gfx",
    "history",
    "interface",
    "localisation",
    "map",
    "music",
    "portraits",
    "sound",
    "tutorial",
];

const DOCUMENT_FOLDERS: [(&str, DocumentSource); 4] = [
    ("documentation", DocumentSource::GameDoc),
    ("hoi4_wiki", DocumentSource::Wiki),
    ("paradox_wiki", DocumentSource::Wiki),
    ("script_docs", DocumentSource::ScriptDoc),
];

/// Where a mod keeps its test suites, which are JSON.
pub const SUITE_FOLDER: &str = "tests";

/// Each folder in these is a layer of its own, so only its top is listed here.
const DLC_FOLDERS: [&str; 2] = ["dlc", "integrated_dlc"];

impl Coverage {
    /// Whether the files directly in this folder are listed. A layer says nothing about the rest:
    /// a texture elsewhere may well exist.
    pub fn lists(self, folder: &str) -> bool {
        let top = folder.split('/').next().unwrap_or_default();
        let is = |name: &&str| top.eq_ignore_ascii_case(name);
        match self {
            _ if folder.split('/').any(|part| part.starts_with('.')) => false,
            Coverage::Documents(_) => true,
            Coverage::Content if DLC_FOLDERS.iter().any(is) => folder.split('/').count() <= 2,
            Coverage::Content => {
                let documents = DOCUMENT_FOLDERS.iter().map(|(name, _)| name);
                folder.is_empty()
                    || GAME_FOLDERS.iter().chain(documents).chain([&SUITE_FOLDER]).any(is)
            }
        }
    }

    /// Whether a file in a listed folder is kept. The top of a mod holds all sorts of things.
    pub(crate) fn keeps(self, path: &GamePath) -> bool {
        match self {
            Coverage::Documents(_) => self.document_source(path).is_some(),
            Coverage::Content if path.folder().is_empty() => {
                ["mod", "dlc", "zip"].iter().any(|extension| path.has_extension(extension))
                    || path.name() == "launcher-settings.json"
            }
            Coverage::Content if path.is_under(SUITE_FOLDER) => path.has_extension("json"),
            Coverage::Content => !path.has_extension(STAGED_EXTENSION),
        }
    }

    /// The source that a file belongs to, if it is documentation.
    pub fn document_source(self, path: &GamePath) -> Option<DocumentSource> {
        let markdown = path.has_extension("md");
        let source = match self {
            Coverage::Documents(source) => source,
            Coverage::Content if markdown && path.is_under("common") => {
                let named = path.stem().to_ascii_lowercase().ends_with("documentation");
                named.then_some(DocumentSource::GameDoc)?
            }
            Coverage::Content => DOCUMENT_FOLDERS.iter().find(|(name, _)| path.is_under(name))?.1,
        };
        let dump = source == DocumentSource::ScriptDoc && path.has_extension("log")
            || source != DocumentSource::Wiki && path.has_extension("json");
        (markdown || dump).then_some(source)
    }
}

impl GamePath {
    /// Whether this is the `.dlc` file that makes its folder in the game a DLC.
    pub fn is_dlc_descriptor(&self) -> bool {
        self.has_extension("dlc")
            && DLC_FOLDERS.iter().any(|folder| self.is_under(folder))
            && self.as_str().split('/').count() == 3
    }
}

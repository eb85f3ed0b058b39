//! The folders that make up a workspace.

use std::path::{Path, PathBuf};

use serde::Serialize;

/// Everything that decides what a workspace holds. Equal roots are the same workspace.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Roots {
    pub mod_root: PathBuf,
    pub game_root: Option<PathBuf>,
    pub include_dlc: bool,
    /// In load order.
    pub dependencies: Vec<Dependency>,
    /// Added to those of the mod's descriptor.
    pub replace_paths: Vec<String>,
    /// The folder that holds the game's `logs`. It is not a layer.
    pub user_root: Option<PathBuf>,
    pub wiki_root: Option<PathBuf>,
    pub script_docs_root: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Dependency {
    pub root: PathBuf,
    pub replace_paths: Vec<String>,
}

impl Roots {
    /// A mod with nothing under it.
    pub fn of_mod(mod_root: PathBuf) -> Roots {
        Roots {
            mod_root,
            game_root: None,
            include_dlc: true,
            dependencies: Vec::new(),
            replace_paths: Vec::new(),
            user_root: None,
            wiki_root: None,
            script_docs_root: None,
        }
    }
}

/// In load order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RootKind {
    Game,
    Dlc,
    Dependency,
    Mod,
}

impl RootKind {
    pub fn name(self) -> &'static str {
        ["game", "dlc", "dependency", "mod"][self as usize]
    }
}

/// Whether a folder is an installation of the game.
pub fn is_game_folder(folder: &Path) -> bool {
    ["hoi4.exe", "hoi4", "hoi4.app", "launcher-settings.json"].iter().any(|name| {
        folder.join(name).is_file() || name.ends_with(".app") && folder.join(name).is_dir()
    })
}

/// Whether a folder is the top of a mod: it has a descriptor, or content that only a mod has.
pub fn is_mod_folder(folder: &Path) -> bool {
    /// A folder name that other projects use too, and what a mod's has in it.
    const SIGNS: [(&str, &[&str]); 7] = [
        (
            "common",
            &[
                "ideas",
                "national_focus",
                "decisions",
                "characters",
                "countries",
                "country_tags",
                "defines",
                "units",
                "technologies",
                "on_actions",
                "scripted_effects",
                "scripted_triggers",
                "scripted_guis",
            ],
        ),
        ("events", &[".txt"]),
        ("history", &["countries", "states", "units"]),
        ("interface", &[".gfx", ".gui"]),
        ("localisation", &[".yml", "english", "replace", "simp_chinese", "russian", "japanese"]),
        ("map", &["definition.csv", "provinces.bmp", "strategicregions"]),
        ("gfx", &["flags", "leaders", "event_pictures"]),
    ];
    let names = |folder: &Path| {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        entries
            .map(|entry| (entry.file_name().to_string_lossy().to_ascii_lowercase(), entry.path()))
    };
    let has_content = |(name, path): (String, PathBuf)| {
        let signs = SIGNS.iter().find(|(folder, _)| *folder == name).map(|(_, signs)| *signs);
        let is_sign = |sign: &&str, inner: &str| {
            inner == *sign || sign.starts_with('.') && inner.ends_with(sign)
        };
        name == "descriptor.mod"
            || signs.is_some_and(|signs| {
                names(&path).any(|(inner, _)| signs.iter().any(|sign| is_sign(sign, &inner)))
            })
    };
    !is_game_folder(folder) && names(folder).any(has_content)
}

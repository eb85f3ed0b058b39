//! Finds the game, its user folder and other mods on this machine, by reading only.

pub(crate) mod launcher;
mod steam;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

pub(crate) use steam::{Install, installs};

use crate::config::Config;

const USER_FOLDER: &str = "Paradox Interactive/Hearts of Iron IV";

/// `HOI4D_DISCOVERY=off` is for tests and CI, whose results must not depend on the machine.
pub(crate) fn is_on(config: &Config) -> bool {
    config.discovery && std::env::var_os("HOI4D_DISCOVERY").is_none_or(|value| value != "off")
}

/// The install to use. Among several that is the one Steam keeps up to date, if only one is.
pub(crate) fn preferred_install(installs: &[Install]) -> Option<&Install> {
    let maintained: Vec<_> = installs.iter().filter(|install| install.has_manifest).collect();
    match (installs, &maintained[..]) {
        ([only], _) => Some(only),
        (_, [only]) => Some(only),
        _ => None,
    }
}

/// The game's version as its launcher shows it.
pub(crate) fn game_version(game_root: &Path) -> Option<String> {
    let settings = std::fs::read(game_root.join("launcher-settings.json")).ok()?;
    let settings: serde_json::Value = serde_json::from_slice(&settings).ok()?;
    Some(settings["version"].as_str()?.to_owned())
}

/// Every user folder of the game, with the one that it last logged to first.
pub(crate) fn user_folders(installs: &[Install]) -> Vec<PathBuf> {
    // On Windows the documents folder follows a move to OneDrive, and the old one may remain.
    let mut parents: Vec<PathBuf> = dirs::document_dir().into_iter().collect();
    if let Some(home) = dirs::home_dir() {
        let usual = [
            "Documents",
            "OneDrive/Documents",
            ".local/share",
            ".var/app/com.valvesoftware.Steam/.local/share",
            "snap/steam/common/.local/share",
        ];
        parents.extend(usual.map(|folder| home.join(folder)));
    }
    parents.extend(dirs::data_dir().filter(|_| cfg!(target_os = "linux")));
    parents.extend(installs.iter().map(Install::proton_documents));
    let mut folders = existing(parents.into_iter().map(|parent| parent.join(USER_FOLDER)));
    let last_launch = |folder: &PathBuf| folder.join("logs/error.log").metadata()?.modified();
    folders.sort_by_cached_key(|folder| Reverse(last_launch(folder).ok()));
    folders
}

/// The user folder that holds this mod under `mod/`, where the launcher creates new mods.
pub(crate) fn user_folder_around(mod_root: &Path) -> Option<PathBuf> {
    let folder = mod_root.parent().filter(|parent| parent.ends_with("mod"))?.parent()?;
    let marks = ["dlc_load.json", "settings.txt", "logs"];
    marks.iter().any(|mark| folder.join(mark).exists()).then(|| folder.to_owned())
}

/// The folders that exist, each once however many links lead to it.
fn existing(candidates: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for folder in candidates.filter_map(|folder| dunce::canonicalize(folder).ok()) {
        if folder.is_dir() && !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    folders
}

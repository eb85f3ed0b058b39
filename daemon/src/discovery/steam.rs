//! Finds installs of the game in Steam's libraries.

use std::path::{Path, PathBuf};

use super::existing;

const APP_ID: &str = "394360";
const USUAL_FOLDER: &str = "Hearts of Iron IV";

pub(crate) struct Install {
    pub(crate) root: PathBuf,
    /// Steam lists the game in this library. A folder without a manifest is a leftover copy.
    pub(crate) has_manifest: bool,
    steamapps: PathBuf,
}

impl Install {
    /// Where the Windows build keeps its documents when it runs on Linux.
    pub(super) fn proton_documents(&self) -> PathBuf {
        self.steamapps.join(format!("compatdata/{APP_ID}/pfx/drive_c/users/steamuser/Documents"))
    }
}

pub(crate) fn installs() -> Vec<Install> {
    let steam_folders = existing(steam_folders().into_iter());
    let listed = steam_folders.iter().flat_map(|steam| {
        let lists = ["steamapps/libraryfolders.vdf", "config/libraryfolders.vdf"];
        lists.map(|list| library_paths(&read(&steam.join(list)))).concat()
    });
    let libraries = steam_folders.iter().cloned().chain(listed);
    let mut installs: Vec<Install> = Vec::new();
    for steamapps in existing(libraries.map(|library| library.join("steamapps"))) {
        let manifest = pairs(&read(&steamapps.join(format!("appmanifest_{APP_ID}.acf"))));
        let named = manifest.iter().find(|(key, _)| key.eq_ignore_ascii_case("installdir"));
        let folder = named.map_or(USUAL_FOLDER, |(_, folder)| folder);
        if let Ok(root) = dunce::canonicalize(steamapps.join("common").join(folder))
            && hoi4d_layers::is_game_folder(&root)
            && installs.iter().all(|install| install.root != root)
        {
            installs.push(Install { root, has_manifest: !manifest.is_empty(), steamapps });
        }
    }
    installs
}

/// Where Steam puts a Workshop mod for the install at `game_root`.
pub(super) fn workshop_folder(game_root: &Path, item: &str) -> Option<PathBuf> {
    Some(game_root.parent()?.parent()?.join("workshop/content").join(APP_ID).join(item))
}

#[cfg(windows)]
fn steam_folders() -> Vec<PathBuf> {
    let registered = hoi4d_protocol::platform::user_setting(r"Software\Valve\Steam", "SteamPath");
    let programs = std::env::var_os("ProgramFiles(x86)");
    let programs = programs.unwrap_or_else(|| r"C:\Program Files (x86)".into());
    registered.map(PathBuf::from).into_iter().chain([Path::new(&programs).join("Steam")]).collect()
}

#[cfg(unix)]
fn steam_folders() -> Vec<PathBuf> {
    let in_home = [
        ".steam/steam",
        ".steam/root",
        ".local/share/Steam",
        ".var/app/com.valvesoftware.Steam/.local/share/Steam",
        "snap/steam/common/.local/share/Steam",
        "Library/Application Support/Steam",
    ];
    dirs::home_dir().into_iter().flat_map(|home| in_home.map(|folder| home.join(folder))).collect()
}

fn read(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
}

/// A library is `"path" "…"` in today's list, and `"1" "…"` in the older one.
fn library_paths(list: &str) -> Vec<PathBuf> {
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let libraries = pairs(list).into_iter().filter(|(key, value)| {
        (key.eq_ignore_ascii_case("path") || is_number(key)) && !is_number(value)
    });
    libraries.map(|(_, path)| path.into()).collect()
}

/// Every `"key" "value"` pair of a Valve key-value file, at any depth.
fn pairs(text: &str) -> Vec<(String, String)> {
    let (mut pairs, mut key, mut letters) = (Vec::new(), None, text.chars());
    while let Some(letter) = letters.next() {
        match letter {
            '{' | '}' => key = None,
            '"' => {
                let mut word = String::new();
                while let Some(letter) = letters.next().filter(|&letter| letter != '"') {
                    word.extend(if letter == '\\' { letters.next() } else { Some(letter) });
                }
                match key.take() {
                    Some(key) => pairs.push((key, word)),
                    None => key = Some(word),
                }
            }
            _ => {}
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_of_the_library_list_are_read() {
        let current = r#""libraryfolders" { "0" { "path" "C:\\Steam" "apps" { "10" "99" } }
            "1" { "label" "" "path" "D:\\My Games" } }"#;
        assert_eq!(library_paths(current), [r"C:\Steam", r"D:\My Games"].map(PathBuf::from));
        let older = r#""LibraryFolders" { "ContentStatsID" "-5" "1" "/mnt/games" "2" "" }"#;
        assert_eq!(library_paths(older), [PathBuf::from("/mnt/games")]);
    }
}

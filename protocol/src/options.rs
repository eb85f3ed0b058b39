//! What one client asks for with its flags and environment.
//!
//! These travel in the hello. The daemon never reads them from its own environment, which it
//! inherited from whichever client happened to start it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClientOptions {
    pub working_directory: Option<PathBuf>,
    pub mod_root: Option<Given>,
    pub game_root: Option<Given>,
    pub game_user_root: Option<Given>,
    pub config: Option<Given>,
    /// Folders in which each subfolder is a mod.
    pub mod_roots: Vec<PathBuf>,
    pub tool_names: ToolNames,
    /// The tool families to list. Empty means all.
    pub tools: Vec<String>,
}

/// An absolute path and how the user gave it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Given {
    pub path: PathBuf,
    pub origin: Origin,
}

/// Where a root came from, in order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    Flag,
    Environment,
    Config,
    WorkingDirectory,
    Steam,
    Documents,
    Launcher,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ToolNames {
    /// `hoi4_source_lookup`, which every client accepts.
    #[default]
    Underscored,
    /// `hoi4.source_lookup`.
    Dotted,
}

impl ClientOptions {
    /// The options of this process before its flags are applied. Where two variables are named,
    /// the second is the one that hoi4-agent-tools reads.
    pub fn from_environment() -> ClientOptions {
        let variable = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty());
        let given = |names: &[&str]| {
            let value = names.iter().find_map(|name| variable(name))?;
            Some(Given { path: sendable(Path::new(&value)), origin: Origin::Environment })
        };
        let mod_roots = variable("HOI4_MOD_ROOTS").unwrap_or_default();
        ClientOptions {
            working_directory: std::env::current_dir().ok().map(|folder| sendable(&folder)),
            mod_root: given(&["HOI4D_MOD_ROOT"]),
            game_root: given(&["HOI4D_GAME_ROOT", "HOI4_GAME_ROOT"]),
            game_user_root: given(&["HOI4D_GAME_USER_ROOT"]),
            config: given(&["HOI4D_CONFIG", "HOI4_AGENT_CONFIG"]),
            mod_roots: std::env::split_paths(&mod_roots)
                .filter(|folder| !folder.as_os_str().is_empty())
                .map(|folder| sendable(&folder))
                .collect(),
            ..ClientOptions::default()
        }
    }
}

impl Given {
    pub fn flag(path: &Path) -> Given {
        Given { path: sendable(path), origin: Origin::Flag }
    }
}

impl std::fmt::Display for Origin {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Origin::Flag => "a flag",
            Origin::Environment => "the environment",
            Origin::Config => "the config file",
            Origin::WorkingDirectory => "the working directory",
            Origin::Steam => "a Steam library",
            Origin::Documents => "the game's usual user folder",
            Origin::Launcher => "the launcher's .mod files",
        })
    }
}

/// Absolute, because the daemon has another working directory, and text, because JSON is.
fn sendable(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    absolute.to_string_lossy().into_owned().into()
}

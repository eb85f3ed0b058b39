//! The config file's keys and defaults. The names are those of hoi4-agent-tools, so that its
//! files load unchanged.

mod file;
mod http;
mod keys;

use std::path::PathBuf;

use hoi4d_tool::Ignore;
use serde::{Deserialize, Serialize};

pub(crate) use file::ConfigFile;
pub(crate) use http::{Grant, Http, OAuth};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Config {
    pub(crate) version: u32,
    pub(crate) game_root: Option<PathBuf>,
    pub(crate) game_user_root: Option<PathBuf>,
    pub(crate) mod_roots: Vec<PathBuf>,
    pub(crate) workspaces: Vec<WorkspaceConfig>,
    pub(crate) default_workspace: Option<String>,
    pub(crate) discovery: bool,
    pub(crate) ignore: Vec<Ignore>,
    pub(crate) stdio_idle_exit_minutes: f64,

    // These count only in the daemon's own file; `keys::DAEMON_WIDE` names them.
    pub(crate) daemon_idle_exit_minutes: f64,
    pub(crate) log_level: LogLevel,
    pub(crate) scan_max_files: u64,
    pub(crate) scan_max_bytes: u64,
    pub(crate) scan_max_file_bytes: u64,
    pub(crate) artifact_max_bytes: u64,
    pub(crate) artifact_max_entries: u64,
    pub(crate) artifact_max_single_bytes: u64,
    pub(crate) job_deadline_seconds: f64,
    pub(crate) job_retention_hours: f64,
    pub(crate) http: Http,

    /// What the file holds that has no effect.
    #[serde(skip)]
    pub(crate) notes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct WorkspaceConfig {
    pub(crate) id: String,
    pub(crate) name: Option<String>,
    pub(crate) root: PathBuf,
    pub(crate) kind: WorkspaceKind,
    pub(crate) game_root: Option<PathBuf>,
    pub(crate) game_user_root: Option<PathBuf>,
    pub(crate) include_game_dlc: Option<bool>,
    pub(crate) dependency_roots: Vec<PathBuf>,
    pub(crate) dependencies: Vec<DependencyConfig>,
    pub(crate) replace_paths: Vec<String>,
    pub(crate) wiki_root: Option<PathBuf>,
    pub(crate) script_docs_root: Option<PathBuf>,
    pub(crate) ignore: Vec<Ignore>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct DependencyConfig {
    pub(crate) root: PathBuf,
    pub(crate) replace_paths: Vec<String>,
}

/// Only a mod is a workspace here. The other kinds are read, named in a note and dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum WorkspaceKind {
    #[default]
    Mod,
    Game,
    Dependency,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum LogLevel {
    Info,
    Debug,
}

impl Config {
    /// Every path in the file.
    pub(crate) fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        let mut paths: Vec<&mut PathBuf> = self.mod_roots.iter_mut().collect();
        paths.extend(self.game_root.iter_mut().chain(&mut self.game_user_root));
        paths.extend(self.http.tokens.iter_mut().filter_map(|grant| grant.token_file.as_mut()));
        for workspace in &mut self.workspaces {
            paths.push(&mut workspace.root);
            paths.extend(workspace.game_root.iter_mut().chain(&mut workspace.game_user_root));
            paths.extend(workspace.wiki_root.iter_mut().chain(&mut workspace.script_docs_root));
            paths.extend(&mut workspace.dependency_roots);
            paths.extend(workspace.dependencies.iter_mut().map(|dependency| &mut dependency.root));
        }
        paths
    }
}

impl Default for Config {
    fn default() -> Config {
        let scan = crate::live::Limits::default();
        Config {
            version: 1,
            game_root: None,
            game_user_root: None,
            mod_roots: Vec::new(),
            workspaces: Vec::new(),
            default_workspace: None,
            discovery: true,
            ignore: Vec::new(),
            stdio_idle_exit_minutes: 0.0,
            daemon_idle_exit_minutes: 30.0,
            log_level: LogLevel::Info,
            scan_max_files: scan.max_files as u64,
            scan_max_bytes: scan.max_bytes,
            scan_max_file_bytes: scan.max_file_bytes,
            artifact_max_bytes: 512 << 20,
            artifact_max_entries: 5000,
            artifact_max_single_bytes: 128 << 20,
            job_deadline_seconds: 1800.0,
            job_retention_hours: 24.0,
            http: Http::default(),
            notes: Vec::new(),
        }
    }
}

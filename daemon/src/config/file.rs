//! Reads a config file, and reads it again whenever it has changed.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hoi4d_tool::ToolError;
use parking_lot::Mutex;
use serde_json::Value;

use super::{Config, WorkspaceKind, keys};
use crate::codes::{CONFIG_INVALID, CONFIG_READ_FAILED};

const LARGEST_FILE: usize = 4 << 20;

const SLASH_ADVICE: &str = r"write a path with / or \\";

/// A config file and its last reading.
pub(crate) struct ConfigFile {
    path: PathBuf,
    role: Role,
    /// Compared by content, since two saves can share a size and a timestamp.
    last: Mutex<Option<(Vec<u8>, Arc<Config>)>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The daemon's own file, which need not exist.
    Daemon,
    /// A file that one client named.
    Client,
}

impl ConfigFile {
    pub(crate) fn of_daemon(path: PathBuf) -> ConfigFile {
        ConfigFile { path, role: Role::Daemon, last: Mutex::new(None) }
    }

    pub(crate) fn of_client(path: PathBuf) -> ConfigFile {
        ConfigFile { path, role: Role::Client, last: Mutex::new(None) }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The file as it is now or, while it is broken, as it last was.
    pub(crate) fn last_good(&self) -> Arc<Config> {
        let earlier = || self.last.lock().as_ref().map(|(_, config)| config.clone());
        self.current().ok().or_else(earlier).unwrap_or_default()
    }

    /// The file as it is now. The same `Arc` comes back for as long as it is unchanged.
    pub(crate) fn current(&self) -> Result<Arc<Config>, ToolError> {
        let shown = self.path.display();
        let bytes = match read_bounded(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound && self.role == Role::Daemon => {
                b"{}".to_vec()
            }
            other => other.map_err(|error| {
                ToolError::new(CONFIG_READ_FAILED, format!("cannot read {shown}: {error}"))
            })?,
        };
        let mut last = self.last.lock();
        if let Some((_, config)) = last.as_ref().filter(|(known, _)| *known == bytes) {
            return Ok(config.clone());
        }
        let config = parse(&bytes, self.path.parent().unwrap_or(&self.path), self.role)
            .map_err(|problem| ToolError::new(CONFIG_INVALID, format!("{shown}: {problem}")))?;
        Ok(last.insert((bytes, Arc::new(config))).1.clone())
    }
}

fn read_bounded(path: &Path) -> std::io::Result<Vec<u8>> {
    let metadata = path.metadata()?;
    if !metadata.is_file() || metadata.len() > LARGEST_FILE as u64 {
        return Err(std::io::Error::other("it is not a file of 4 MiB or less"));
    }
    std::fs::read(path)
}

fn parse(bytes: &[u8], folder: &Path, role: Role) -> Result<Config, String> {
    // Notepad and PowerShell write a byte order mark, which JSON does not allow.
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    if bytes.contains(&0) {
        return Err("the file looks like UTF-16; save it as UTF-8".to_owned());
    }
    let file: Value = serde_json::from_slice(bytes).map_err(|error| explain(bytes, &error))?;
    if !file.is_object() {
        return Err("the file must hold one JSON object".to_owned());
    }
    let without_effect = keys::review(&file)?;
    let mut config: Config = serde_json::from_slice(bytes).map_err(|error| error.to_string())?;
    check(&config)?;
    check_paths(&mut config)?;
    if !without_effect.is_empty() {
        config
            .notes
            .push(format!("these keys mean nothing to hoi4d: {}", without_effect.join(", ")));
    }
    let mut daemon_wide = keys::DAEMON_WIDE.to_vec();
    daemon_wide.retain(|key| role == Role::Client && file.get(key).is_some());
    if !daemon_wide.is_empty() {
        let keys = daemon_wide.join(", ");
        config.notes.push(format!("these keys count only in the daemon's own file: {keys}"));
    }
    for other in config.workspaces.extract_if(.., |entry| entry.kind != WorkspaceKind::Mod) {
        config.notes.push(format!("workspace `{}` is not a mod, so it is left out", other.id));
    }
    anchor_paths(&mut config, folder);
    Ok(config)
}

/// Names the slips whose cause the parser's own message leaves out.
fn explain(bytes: &[u8], error: &serde_json::Error) -> String {
    let line = bytes.split(|&byte| byte == b'\n').nth(error.line().saturating_sub(1));
    match (error.to_string(), line.and_then(|line| line.get(error.column().saturating_sub(1)))) {
        (text, _) if text.contains("escape") => format!("{text}; {SLASH_ADVICE}"),
        (text, Some(b'/' | b'#')) => format!("{text}; JSON has no comments"),
        (text, _) => text,
    }
}

fn check(config: &Config) -> Result<(), String> {
    if config.version != 1 {
        return Err(format!("`version` is {}, and this hoi4d reads version 1", config.version));
    }
    let times = [
        ("stdioIdleExitMinutes", config.stdio_idle_exit_minutes),
        ("daemonIdleExitMinutes", config.daemon_idle_exit_minutes),
        ("jobDeadlineSeconds", config.job_deadline_seconds),
        ("jobRetentionHours", config.job_retention_hours),
    ];
    if let Some((key, _)) = times.iter().find(|(_, time)| !(0.0..=1e6).contains(time)) {
        return Err(format!("`{key}` must lie between 0 and 1000000"));
    }
    for (position, workspace) in config.workspaces.iter().enumerate() {
        let id = &workspace.id;
        let is_word = id.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
        if id.is_empty() || !is_word || id.eq_ignore_ascii_case("current") {
            let rule = "letters, digits, `_` and `-`, other than `current`";
            return Err(format!("`workspaces[{position}]` needs an `id` of {rule}"));
        }
        if config.workspaces[..position].iter().any(|other| other.id.eq_ignore_ascii_case(id)) {
            return Err(format!("two workspaces have the id `{id}`"));
        }
        let mut roots = workspace.dependencies.iter().map(|entry| &entry.root);
        if workspace.root == Path::new("") || roots.any(|root| root == Path::new("")) {
            return Err(format!("workspace `{id}` and each of its dependencies needs a `root`"));
        }
    }
    let mut ignores =
        config.ignore.iter().chain(config.workspaces.iter().flat_map(|it| &it.ignore));
    if ignores.any(|ignore| ignore.code.is_none() && ignore.path.is_none()) {
        return Err("each entry of `ignore` needs a `code` or a `path`".to_owned());
    }
    config.http.check()
}

/// JSON takes the single backslashes of `D:\temp\new` for a tab and a line break.
fn check_paths(config: &mut Config) -> Result<(), String> {
    let mut paths: Vec<_> = config.paths_mut().iter().map(|it| it.display().to_string()).collect();
    let ignores = config.ignore.iter().chain(config.workspaces.iter().flat_map(|it| &it.ignore));
    paths.extend(ignores.filter_map(|ignore| ignore.path.clone()));
    for workspace in &config.workspaces {
        let replaced = workspace.dependencies.iter().flat_map(|it| &it.replace_paths);
        paths.extend(replaced.chain(&workspace.replace_paths).cloned());
    }
    match paths.iter().find(|path| path.contains(char::is_control)) {
        Some(path) => Err(format!("{path:?} holds a control character; {SLASH_ADVICE}")),
        None => Ok(()),
    }
}

/// Makes every path absolute: `~` is the user's home, and the rest start from the file's folder.
fn anchor_paths(config: &mut Config, folder: &Path) {
    for path in config.paths_mut() {
        let in_home =
            path.strip_prefix("~").ok().and_then(|rest| Some(dirs::home_dir()?.join(rest)));
        *path = in_home.unwrap_or_else(|| folder.join(&path));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problem(text: &str) -> String {
        parse(text.as_bytes(), Path::new("base"), Role::Daemon).unwrap_err()
    }

    #[test]
    fn mistakes_are_named() {
        let cases = [
            (r#"{"gameroot": "x"}"#, "`gameroot`; the nearest known key is `gameRoot`"),
            (r#"{"workspaces": [{"id": "a", "rot": "x"}]}"#, "`workspaces.rot`; the nearest"),
            (r#"{"gameRoot": "C:\Games"}"#, "write a path with /"),
            (r#"{"gameRoot": "D:\temp\new"}"#, "write a path with /"),
            (r#"{"ignore": [{"path": "events\test"}]}"#, "write a path with /"),
            (r#"{"scanMaxFiles": "many"}"#, "line 1"),
            (r#"{"version": 2}"#, "reads version 1"),
            (r#"{"jobDeadlineSeconds": -1}"#, "must lie between"),
            (r#"{"workspaces": [{"id": "a"}]}"#, "needs a `root`"),
            (r#"{"workspaces": [{"id": "a", "root": "x"}, {"id": "A", "root": "y"}]}"#, "two"),
            ("{\0}\0", "UTF-16"),
            ("{\n  // mine\n}", "no comments"),
            ("[]", "one JSON object"),
        ];
        for (text, expected) in cases {
            assert!(problem(text).contains(expected), "{text}: {}", problem(text));
        }
    }

    #[test]
    fn unsafe_http_settings_are_refused() {
        let token = r#""tokens": [{"principal": "a", "tokenEnv": "T"}]"#;
        let oauth = |rest: &str| format!(r#""oauth": {{"issuer": "i", "audience": "a", {rest}}}"#);
        let keys = r#""jwksUri": "https://issuer.example/keys""#;
        let cases = [
            (r#""port": 1"#.to_owned(), "needs `tokens` or `oauth`"),
            (format!(r#""host": "0.0.0.0", {token}"#), "needs `oauth`"),
            (format!(r#""publicUrl": "https://mods.example/mcp", {token}"#), "needs `oauth`"),
            (format!(r#""host": "0.0.0.0", {}"#, oauth(keys)), "`http.publicUrl` must be"),
            (oauth(r#""jwksUri": "http://issuer.example/keys""#), "jwksUri` must be"),
            (oauth(&format!(r#"{keys}, "algorithms": ["HS256"]"#)), "public-key"),
        ];
        for (section, expected) in cases {
            let text = format!(r#"{{"http": {{"enabled": true, {section}}}}}"#);
            assert!(problem(&text).contains(expected), "{text}: {}", problem(&text));
        }
    }

    #[test]
    fn a_file_of_hoi4_agent_tools_loads_with_notes() {
        let text = "\u{feff}".to_owned()
            + r#"{"version": 1, "serverStateRoot": "s", "scanMaxFiles": 9, "workspaces": [
                {"id": "mine", "name": "Mine", "root": "mods/mine", "cacheRoot": "c"},
                {"id": "vanilla", "root": "g", "kind": "game"}]}"#;
        let config = parse(text.as_bytes(), Path::new("base"), Role::Client).unwrap();
        assert_eq!(config.workspaces.len(), 1);
        assert_eq!(config.workspaces[0].root, Path::new("base/mods/mine"));
        assert_eq!(
            config.notes,
            [
                "these keys mean nothing to hoi4d: serverStateRoot, workspaces.cacheRoot",
                "these keys count only in the daemon's own file: scanMaxFiles",
                "workspace `vanilla` is not a mod, so it is left out",
            ]
        );
    }
}

//! Finds the game, user folder and dependencies that go with a mod.
//!
//! Each comes from the first of: a flag, the environment, the config file, discovery. A root that
//! the user gave and that cannot be opened is an error, never a reason to try the next.

use std::path::{Path, PathBuf};

use hoi4d_layers::{Dependency, Roots, is_mod_folder};
use hoi4d_protocol::{ClientOptions, Given, Origin};
use hoi4d_tool::{ToolError, WORKSPACE_INACCESSIBLE};

use super::choice::Candidate;
use super::{CONFIG_NOTE, Source, Workspace};
use crate::config::{Config, WorkspaceConfig};
use crate::discovery::launcher::Launcher;
use crate::discovery::{self, Install};

#[derive(Default)]
struct Findings {
    sources: Vec<Source>,
    notes: Vec<String>,
    passed_over: Vec<PathBuf>,
}

pub(super) fn complete(
    chosen: Candidate<'_>,
    options: &ClientOptions,
    config: &Config,
) -> Result<Workspace, ToolError> {
    let no_settings = WorkspaceConfig::default();
    let settings = chosen.settings.unwrap_or(&no_settings);
    let mut found = Findings::default();
    let mod_root = found.open("mod", &chosen.root, chosen.origin)?;
    if !is_mod_folder(&mod_root) {
        found
            .notes
            .push(format!("{} holds no descriptor.mod and no game content", mod_root.display()));
    }
    let configured = |own: &Option<PathBuf>, shared: &Option<PathBuf>| {
        Some(Given { path: own.clone().or_else(|| shared.clone())?, origin: Origin::Config })
    };
    let game =
        options.game_root.clone().or_else(|| configured(&settings.game_root, &config.game_root));
    let user = options
        .game_user_root
        .clone()
        .or_else(|| configured(&settings.game_user_root, &config.game_user_root));

    let discovers = discovery::is_on(config) && (game.is_none() || user.is_none());
    let installs = if discovers { discovery::installs() } else { Vec::new() };
    let game = game.or_else(|| found.install(&installs));
    let user = user.or_else(|| discovers.then(|| found.user_folder(&mod_root, &installs))?);
    let game_root = game.map(|it| found.open("game", &it.path, it.origin)).transpose()?;
    let user_root = user.map(|it| found.open("user", &it.path, it.origin)).transpose()?;

    let launcher = Launcher::read(user_root.as_deref(), game_root.as_deref());
    let plain = settings.dependency_roots.iter().map(|root| (root, Vec::new()));
    let detailed = settings.dependencies.iter().map(|it| (&it.root, it.replace_paths.clone()));
    let mut dependencies = Vec::new();
    for (root, replace_paths) in plain.chain(detailed) {
        dependencies.push(Dependency {
            root: found.open("dependency", root, Origin::Config)?,
            replace_paths,
        });
    }
    if dependencies.is_empty() {
        dependencies = launcher.dependencies_of(&mod_root, &mut found.notes);
        for dependency in &dependencies {
            found.open("dependency", &dependency.root, Origin::Launcher)?;
        }
    }
    let mut open_configured = |role, root: &Option<PathBuf>| {
        root.as_ref().map(|root| found.open(role, root, Origin::Config)).transpose()
    };
    let roots = Roots {
        replace_paths: [settings.replace_paths.clone(), launcher.replace_paths_of(&mod_root)]
            .concat(),
        mod_root,
        game_root,
        include_dlc: settings.include_game_dlc.unwrap_or(true),
        dependencies,
        user_root,
        wiki_root: open_configured("wiki", &settings.wiki_root)?,
        script_docs_root: open_configured("script docs", &settings.script_docs_root)?,
    };
    let Findings { sources, mut notes, passed_over } = found;
    notes.extend(config.notes.iter().map(|note| format!("{CONFIG_NOTE}{note}")));
    let ignores = [&config.ignore[..], &settings.ignore].concat();
    Ok(Workspace {
        ignores,
        id: chosen.id,
        roots,
        sources,
        notes,
        passed_over,
        writable: chosen.writable,
    })
}

impl Findings {
    /// Records a root as in use, and gives its real path.
    fn open(&mut self, role: &str, path: &Path, origin: Origin) -> Result<PathBuf, ToolError> {
        let real = dunce::canonicalize(path).and_then(|real| real.read_dir().map(|_| real));
        let real = real.map_err(|error| {
            let path = path.display();
            let message = format!("cannot open the {role} folder {path}, from {origin}: {error}");
            ToolError::new(WORKSPACE_INACCESSIBLE, message)
        })?;
        self.sources.push(Source {
            role: role.to_owned(),
            path: real.display().to_string(),
            origin,
        });
        Ok(real)
    }

    fn install(&mut self, installs: &[Install]) -> Option<Given> {
        let preferred = discovery::preferred_install(installs);
        if installs.len() > 1 {
            let using = preferred.map_or("none is used".to_owned(), |install| {
                format!(
                    "{} is used, as the one that Steam keeps up to date",
                    install.root.display()
                )
            });
            self.passed_over.extend(installs.iter().map(|install| install.root.clone()));
            let all = listed(installs.iter().map(|install| &install.root));
            self.notes
                .push(format!("the game is installed in {all}; {using}. Set `gameRoot` to choose"));
        }
        preferred.map(|install| Given { path: install.root.clone(), origin: Origin::Steam })
    }

    fn user_folder(&mut self, mod_root: &Path, installs: &[Install]) -> Option<Given> {
        let path = discovery::user_folder_around(mod_root).or_else(|| {
            let folders = discovery::user_folders(installs);
            if folders.len() > 1 {
                self.passed_over.extend(folders.iter().cloned());
                self.notes.push(format!(
                    "the game has user folders in {}; the first, where it last logged, is used. \
                     Set `gameUserRoot` to choose",
                    listed(&folders)
                ));
            }
            folders.into_iter().next()
        })?;
        Some(Given { path, origin: Origin::Documents })
    }
}

fn listed<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> String {
    paths.into_iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(" and ")
}

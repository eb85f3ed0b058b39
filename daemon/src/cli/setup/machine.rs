//! `setup --discover` and `--init`: what is on this machine, printed or written down.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use hoi4d_layers::is_mod_folder;
use hoi4d_protocol::{ClientOptions, Given, Home};
use serde_json::json;

use crate::cli::request::printable;
use crate::discovery::launcher::Launcher;
use crate::discovery::{self, Install};
use crate::workspace::{folder_id, mod_holding, mods_inside};

const NEXT_STEP: &str =
    "Next, `hoi4d setup --print-client-config` prints the entry for your MCP client.";

struct Machine {
    installs: Vec<Install>,
    user_folders: Vec<PathBuf>,
    game_root: Option<PathBuf>,
    user_root: Option<PathBuf>,
}

impl Machine {
    fn survey(options: &ClientOptions) -> Machine {
        let installs = discovery::installs();
        let user_folders = discovery::user_folders(&installs);
        let given = |root: &Option<Given>| root.as_ref().map(|given| given.path.clone());
        let preferred = discovery::preferred_install(&installs).map(|it| it.root.clone());
        Machine {
            game_root: given(&options.game_root).or(preferred),
            user_root: given(&options.game_user_root).or(user_folders.first().cloned()),
            installs,
            user_folders,
        }
    }
}

pub(super) fn discover(options: &ClientOptions) {
    let Machine { installs, user_folders, game_root, user_root } = &Machine::survey(options);
    let mark = |path: &Path, used: &Option<PathBuf>| match used.as_deref() == Some(path) {
        true => format!("{} (used)", path.display()),
        false => path.display().to_string(),
    };
    let games = installs.iter().map(|install| {
        let version =
            discovery::game_version(&install.root).unwrap_or_else(|| "unknown version".to_owned());
        format!("{}, {version}", mark(&install.root, game_root))
    });
    section("Game", games, "none found in a Steam library; pass --game-root");
    if installs.len() > 1 {
        println!("  There is more than one. Choose with `hoi4d setup --init --game-root DIR`.");
    }
    let folders = user_folders.iter().map(|folder| mark(folder, user_root));
    section("User folder", folders, "none found; launch the game once, or pass --game-user-root");

    let launcher = Launcher::read(user_root.as_deref(), game_root.as_deref());
    let mods = launcher.mods.iter().map(|known| {
        let name = known.descriptor.name.as_deref().unwrap_or("(no name)");
        let root = known.root.as_ref().map(|root| root.display().to_string());
        let enabled = if known.enabled { " (enabled)" } else { "" };
        format!("{name}{enabled}: {}", root.as_deref().unwrap_or("zipped, or its folder is gone"))
    });
    section("Mods in the launcher", mods, "none");
    let here = options.working_directory.as_deref().and_then(mod_holding);
    section("Mod in this folder", here.iter().map(|root| root.display().to_string()), "none");
    println!("\n{NEXT_STEP}");
}

pub(super) fn init(home: &Home, options: &ClientOptions, force: bool) -> anyhow::Result<()> {
    let file = options.config.as_ref().map_or_else(|| home.config_file(), |it| it.path.clone());
    ensure!(
        force || !file.exists(),
        "{} exists; edit it, or replace it with --force",
        file.display()
    );
    for given in
        [&options.mod_root, &options.game_root, &options.game_user_root].into_iter().flatten()
    {
        ensure!(given.path.is_dir(), "{} is not a folder", given.path.display());
    }
    let Machine { installs, game_root, user_root, .. } = Machine::survey(options);
    let text = |path: &Path| path.display().to_string();
    let mut config = json!({"version": 1});
    for (key, root) in [("gameRoot", &game_root), ("gameUserRoot", &user_root)] {
        if let Some(root) = root {
            config[key] = text(root).into();
        }
    }
    let mut mod_roots = options.mod_roots.clone();
    mod_roots.extend(user_root.map(|root| root.join("mod")).filter(|folder| folder.is_dir()));
    let given = options.mod_root.as_ref().map(|given| given.path.clone());
    match given.or_else(|| mod_holding(options.working_directory.as_deref()?)) {
        Some(root) if !is_mod_folder(&root) && !mods_inside(&root).is_empty() => {
            mod_roots.push(root)
        }
        Some(root) => config["workspaces"] = json!([{"id": folder_id(&root), "root": text(&root)}]),
        None => {}
    }
    config["modRoots"] = mod_roots.iter().map(|folder| text(folder)).collect();
    home.create()?;
    crate::storage::replace_file(&file, format!("{config:#}\n").as_bytes())
        .with_context(|| format!("cannot write {}", file.display()))?;
    println!("Wrote {}:\n{config:#}", file.display());
    if installs.len() > 1 && options.game_root.is_none() {
        println!(
            "The game is installed more than once; `hoi4d setup --discover` lists the copies."
        );
    }
    if game_root.is_none() {
        println!("No game was chosen. Add `gameRoot`, or ids from the base game stay unresolved.");
    }
    println!("{NEXT_STEP}");
    Ok(())
}

fn section(title: &str, lines: impl Iterator<Item = String>, if_empty: &str) {
    let lines: Vec<_> = lines.collect();
    let body = if lines.is_empty() { if_empty.to_owned() } else { lines.join("\n  ") };
    println!("{title}\n  {}", printable(&body));
}

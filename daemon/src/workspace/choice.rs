//! Picks the mod that a call means. It never guesses between two.

use std::path::{Path, PathBuf};

use hoi4d_layers::{is_game_folder, is_mod_folder};
use hoi4d_protocol::Origin;
use hoi4d_tool::ToolError;

use super::real_path;
use crate::client::Client;
use crate::codes::{
    CONFIG_INVALID, WORKSPACE_CONTEXT_AMBIGUOUS, WORKSPACE_CONTEXT_NOT_FOUND,
    WORKSPACE_NOT_REGISTERED,
};
use crate::config::{Config, WorkspaceConfig};

/// The most ids that an error lists.
const MOST_LISTED: usize = 40;

#[derive(Clone)]
pub(super) struct Candidate<'a> {
    pub(super) id: String,
    pub(super) root: PathBuf,
    pub(super) origin: Origin,
    pub(super) settings: Option<&'a WorkspaceConfig>,
    pub(super) writable: bool,
}

pub(super) fn choose<'a>(
    client: &Client,
    config: &'a Config,
    requested: Option<&str>,
) -> Result<Candidate<'a>, ToolError> {
    let registered = registered(client, config);
    let current = current(client, config, &registered);
    let Some(id) = requested else {
        return match current? {
            none if none.is_empty() => Err(not_found(client)),
            some => only(some, "the call could mean"),
        };
    };
    // The id in a reply must lead back to the same mod, so the current one is looked at first.
    let current = current.unwrap_or_default();
    let groups = [named(&current, id), named(&registered, id)];
    let configured = registered.iter().find(|it| it.settings.is_some() && it.id == id);
    match (configured, groups.into_iter().find(|group| !group.is_empty())) {
        (Some(configured), _) => Ok(configured.clone()),
        (None, Some(group)) => only(group, &format!("`{id}` names")),
        (None, None) => {
            Err(ToolError::new(WORKSPACE_NOT_REGISTERED, format!("no workspace is called `{id}`"))
                .with("workspaces", ids(current.iter().chain(&registered))))
        }
    }
}

/// The workspaces of the config file and the mods under `modRoots`. A remote client sees only
/// those that it was granted, and so cannot tell that others exist.
pub(super) fn registered<'a>(client: &Client, config: &'a Config) -> Vec<Candidate<'a>> {
    let configured = config.workspaces.iter().map(|settings| Candidate {
        id: settings.id.clone(),
        settings: Some(settings),
        ..Candidate::at(&settings.root, Origin::Config)
    });
    let mut all: Vec<Candidate<'_>> = configured.collect();
    let from_environment = client.options.mod_roots.iter().map(|it| (it, Origin::Environment));
    for (folder, origin) in
        from_environment.chain(config.mod_roots.iter().map(|it| (it, Origin::Config)))
    {
        for mut found in mods_inside(folder).iter().map(|root| Candidate::at(root, origin)) {
            // Grants go by id, so a folder's name must not take the id of another workspace.
            if all.iter().any(|other| other.id.eq_ignore_ascii_case(&found.id)) {
                found.id = format!("{}_{}", found.id, super::key(&found.root.to_string_lossy()));
            }
            if all.iter().all(|other| other.root != found.root) {
                all.push(found);
            }
        }
    }
    if let Some(remote) = &client.remote {
        all.retain_mut(|candidate| {
            let (grant, id) = (&remote.grant, &candidate.id);
            let read_only = grant.read_only_workspace_ids.contains(id);
            let full = grant.workspace_ids.contains(id)
                || (grant.allow_discovered_mods && candidate.settings.is_none());
            candidate.writable = full && !read_only && remote.has_write_scope;
            full || read_only
        });
    }
    all
}

/// The mod that holds a folder. A descriptor is sure; without one, `gfx` can pass for a mod on
/// the strength of `gfx/interface`, so a mod-like folder directly above takes its place.
pub(crate) fn mod_holding(folder: &Path) -> Option<PathBuf> {
    let described = folder.ancestors().find(|it| has_descriptor(it) || is_game_folder(it));
    let found = described.or_else(|| {
        let nearest = folder.ancestors().find(|it| is_mod_folder(it))?;
        let outer =
            nearest.parent().filter(|parent| is_content_folder(nearest) && is_mod_folder(parent));
        outer.or(Some(nearest))
    });
    found.filter(|root| !is_game_folder(root)).map(Path::to_owned)
}

/// The mods directly inside a folder, by name.
pub(crate) fn mods_inside(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries.map(|entry| entry.path()).filter(|path| path.is_dir());
    let mut mods: Vec<_> = folders.filter(|it| is_mod_folder(it)).collect();
    mods.sort();
    mods
}

/// What `current` could mean, from the first rule that gives anything.
fn current<'a>(
    client: &Client,
    config: &Config,
    registered: &[Candidate<'a>],
) -> Result<Vec<Candidate<'a>>, ToolError> {
    // A folder keeps its id and settings from the config file however it was reached.
    let at = |roots: Vec<PathBuf>, origin| -> Vec<Candidate<'a>> {
        let found = roots.iter().map(|root| Candidate::at(root, origin));
        found
            .flat_map(|found| {
                let same = registered.iter().filter(|it| it.root == found.root);
                let same: Vec<_> = same.map(|it| Candidate { origin, ..it.clone() }).collect();
                if same.is_empty() { vec![found] } else { same }
            })
            .collect()
    };
    if let Some(given) = &client.options.mod_root {
        // An editor passes the folder that it has open, which may be a repository around the mod.
        let inside = if is_mod_folder(&given.path) { Vec::new() } else { mods_inside(&given.path) };
        return Ok(at(
            if inside.is_empty() { vec![given.path.clone()] } else { inside },
            given.origin,
        ));
    }
    let here = client.options.working_directory.as_deref().map(real_path);
    if let Some(here) = &here {
        let around: Vec<_> =
            registered.iter().filter(|it| here.starts_with(&it.root)).cloned().collect();
        // A worktree inside a configured mod is a mod of its own.
        let is_innermost = |root: &PathBuf| {
            around.iter().all(|it| has_descriptor(root) && !it.root.starts_with(root))
        };
        match mod_holding(here).filter(is_innermost) {
            Some(root) => return Ok(at(vec![root], Origin::WorkingDirectory)),
            None if !around.is_empty() => return Ok(around),
            None => {}
        }
    }
    if let Some(id) = &config.default_workspace {
        let default = named(registered, id);
        if !default.is_empty() {
            return Ok(default);
        }
        if client.remote.is_none() {
            let message = format!("`defaultWorkspace` is `{id}`, and no workspace has that id");
            return Err(ToolError::new(CONFIG_INVALID, message).with("workspaces", ids(registered)));
        }
    }
    let inside = here.filter(|here| !is_game_folder(here)).map(|here| mods_inside(&here));
    let inside = at(inside.unwrap_or_default(), Origin::WorkingDirectory);
    Ok(if inside.is_empty() { registered.to_vec() } else { inside })
}

/// By id or else by folder name, in any case. hoi4-agent-tools puts `mod_` or `auto_` before it.
fn named<'a>(candidates: &[Candidate<'a>], id: &str) -> Vec<Candidate<'a>> {
    let id = slug(id);
    let bare = id.strip_prefix("mod_").or_else(|| id.strip_prefix("auto_")).unwrap_or(&id);
    let mut found = candidates.to_vec();
    match found.iter().any(|it| slug(&it.id) == id) {
        true => found.retain(|it| slug(&it.id) == id),
        false => {
            found.retain(|it| slug(&it.id) == bare || [&id, bare].contains(&&*folder_id(&it.root)))
        }
    }
    found
}

fn only<'a>(mut candidates: Vec<Candidate<'a>>, subject: &str) -> Result<Candidate<'a>, ToolError> {
    if candidates.len() == 1 {
        return Ok(candidates.remove(0));
    }
    let message = format!("{subject} any of {} mods", candidates.len());
    Err(ToolError::new(WORKSPACE_CONTEXT_AMBIGUOUS, message).with("workspaces", ids(&candidates)))
}

fn not_found(client: &Client) -> ToolError {
    let message = match (&client.remote, &client.options.working_directory) {
        (Some(_), _) => "this principal has a grant for no workspace".to_owned(),
        (None, Some(here)) => format!("{} is not in a mod, and none is configured", here.display()),
        (None, None) => "the client has no working directory, and no mod is configured".to_owned(),
    };
    ToolError::new(WORKSPACE_CONTEXT_NOT_FOUND, message)
}

fn ids<'a>(candidates: impl IntoIterator<Item = &'a Candidate<'a>>) -> Vec<String> {
    let mut ids: Vec<_> = candidates.into_iter().map(|candidate| candidate.id.clone()).collect();
    ids.sort();
    ids.dedup();
    ids.truncate(MOST_LISTED);
    ids
}

impl Candidate<'_> {
    pub(super) fn at(root: &Path, origin: Origin) -> Self {
        // A link's own name is the one that the user knows. `..` has none.
        let id =
            if root.file_name().is_some() { folder_id(root) } else { folder_id(&real_path(root)) };
        Candidate { id, root: real_path(root), origin, settings: None, writable: true }
    }
}

pub(crate) fn folder_id(root: &Path) -> String {
    match slug(&root.file_name().unwrap_or_default().to_string_lossy()) {
        reserved if reserved == "current" || reserved.is_empty() => format!("mod_{reserved}"),
        id => id,
    }
}

fn slug(name: &str) -> String {
    name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "_")
}

fn has_descriptor(folder: &Path) -> bool {
    folder.join("descriptor.mod").is_file()
}

fn is_content_folder(folder: &Path) -> bool {
    let names = ["common", "events", "gfx", "history", "interface", "localisation", "map"];
    folder.file_name().is_some_and(|name| names.iter().any(|it| name.eq_ignore_ascii_case(it)))
}

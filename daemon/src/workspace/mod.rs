//! From a client and a `workspaceId` to the folders that a call reads.
//!
//! `choice` picks the mod, and `roots` finds the game and the other layers that go with it.

mod choice;
mod roots;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use hoi4d_layers::Roots;
use hoi4d_protocol::Origin;
use hoi4d_tool::{Ignore, ToolError};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

pub(crate) use choice::{folder_id, mod_holding, mods_inside};

use crate::client::Client;
use crate::config::{Config, ConfigFile};
use crate::storage::digest;

/// Discovery reads hundreds of small files, so a run of calls shares one result for this long.
/// A change to the config file or the mod's descriptor is seen at once.
const CHOICE_LIFETIME: Duration = Duration::from_secs(2);

/// How a note about the config file begins.
pub(crate) const CONFIG_NOTE: &str = "in the config file, ";

pub(crate) struct Workspace {
    pub(crate) id: String,
    pub(crate) roots: Roots,
    pub(crate) sources: Vec<Source>,
    /// What the user should know about how the roots were found.
    pub(crate) notes: Vec<String>,
    /// Folders that the notes mention and that are not in use.
    pub(crate) passed_over: Vec<PathBuf>,
    pub(crate) writable: bool,
    pub(crate) ignores: Vec<Ignore>,
}

/// A root in use, and where it came from.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Source {
    pub(crate) role: String,
    pub(crate) path: String,
    pub(crate) origin: Origin,
}

/// A client's latest workspace, and what that rested on.
#[derive(Default)]
pub(crate) struct LastChoice {
    choice: Mutex<Option<Choice>>,
    notes_are_unread: AtomicBool,
}

/// The workspaces last resolved, which know what the index does not: where their roots came from.
#[derive(Default)]
pub(crate) struct RecentWorkspaces(Mutex<Vec<Arc<Workspace>>>);

struct Choice {
    requested: Option<String>,
    config: Arc<Config>,
    descriptor: Option<(SystemTime, u64)>,
    made: Instant,
    workspace: Arc<Workspace>,
}

pub(crate) fn resolve(
    client: &Client,
    daemons_config: &ConfigFile,
    requested: Option<&str>,
) -> Result<Arc<Workspace>, ToolError> {
    let requested = requested.filter(|id| !id.eq_ignore_ascii_case("current"));
    let config = client.config(daemons_config)?;
    let mut last = client.last_choice.choice.lock();
    if let Some(last) = last.as_ref()
        && last.requested.as_deref() == requested
        && Arc::ptr_eq(&last.config, &config)
        && last.made.elapsed() < CHOICE_LIFETIME
        && last.descriptor == descriptor_stamp(&last.workspace.roots.mod_root)
    {
        return Ok(last.workspace.clone());
    }
    let chosen = choice::choose(client, &config, requested)?;
    let descriptor = descriptor_stamp(&chosen.root);
    let workspace = Arc::new(roots::complete(chosen, &client.options, &config)?);
    if last.as_ref().is_none_or(|last| last.workspace.notes != workspace.notes) {
        client.last_choice.notes_are_unread.store(true, Ordering::Relaxed);
    }
    let (requested, made) = (requested.map(str::to_owned), Instant::now());
    Ok(last.insert(Choice { requested, config, descriptor, made, workspace }).workspace.clone())
}

/// A second mod that a call names: a workspace's id or, for a local client, a folder. A relative
/// folder starts beside the call's own mod.
pub(crate) fn resolve_other(
    client: &Client,
    daemons_config: &ConfigFile,
    own: &Workspace,
    name: &str,
) -> Result<Workspace, ToolError> {
    let config = client.config(daemons_config)?;
    let chosen = choice::choose(client, &config, Some(name)).or_else(|error| {
        let folder = own.roots.mod_root.parent().unwrap_or(Path::new("")).join(name);
        match client.remote.is_none() && hoi4d_layers::is_mod_folder(&folder) {
            true => Ok(choice::Candidate::at(&folder, Origin::Flag)),
            false => Err(error),
        }
    })?;
    roots::complete(chosen, &client.options, &config)
}

/// A workspace's id in a form that is plain in a URI.
pub(crate) fn key(id: &str) -> String {
    digest(&[id.as_bytes()])[..8].to_owned()
}

/// Whether the client still has a grant for the workspace that an artifact or job came from.
pub(crate) fn may_read(client: &Client, daemons_config: &ConfigFile, workspace_key: &str) -> bool {
    client.remote.is_none()
        || client.config(daemons_config).is_ok_and(|config| {
            choice::registered(client, &config).iter().any(|it| key(&it.id) == workspace_key)
        })
}

impl RecentWorkspaces {
    const KEPT: usize = 256;

    pub(crate) fn remember(&self, workspace: &Arc<Workspace>) {
        let mut recent = self.0.lock();
        if !recent.first().is_some_and(|latest| Arc::ptr_eq(latest, workspace)) {
            recent.retain(|other| other.roots != workspace.roots);
            recent.insert(0, workspace.clone());
            recent.truncate(Self::KEPT);
        }
    }

    pub(crate) fn with_roots(&self, roots: &Roots) -> Option<Arc<Workspace>> {
        self.0.lock().iter().find(|workspace| workspace.roots == *roots).cloned()
    }
}

impl LastChoice {
    /// True once for each new set of notes, which an agent need not pay for on every call.
    pub(crate) fn take_unread_notes(&self) -> bool {
        self.notes_are_unread.swap(false, Ordering::Relaxed)
    }
}

fn descriptor_stamp(mod_root: &Path) -> Option<(SystemTime, u64)> {
    let metadata = mod_root.join("descriptor.mod").metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// The folder behind any links, or the path as given if there is none.
fn real_path(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

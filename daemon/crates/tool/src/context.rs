//! What a running tool may see and do.

use std::collections::BTreeSet;

use hoi4d_index::{Snapshot, SourceFile};
use hoi4d_layers::{GamePath, RootKind};
use hoi4d_syntax::nearest;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{
    CANCELLED, Catalog, FILE_NOT_FOUND, Ignore, Object, REVISION_NOT_FOUND, ToolError, game_path,
};

/// What the process that runs a call does for it. `()` does nothing.
pub trait Host: Sync {
    fn is_cancelled(&self) -> bool {
        false
    }

    fn progress(&self, _done: u64, _total: u64) {}

    /// A revision of the same workspace that an earlier reply named.
    fn earlier(&self, _revision: &str) -> Option<Snapshot> {
        None
    }

    /// Every revision of the workspace that is still held.
    fn history(&self) -> Vec<Snapshot> {
        Vec::new()
    }

    /// Another mod that the caller may read, by its workspace's id or its folder.
    fn other_mod(&self, name: &str) -> Result<Snapshot, ToolError> {
        Err(ToolError::new(crate::WORKSPACE_INACCESSIBLE, format!("`{name}` cannot be opened")))
    }

    /// What [`Host::store`] last kept under this name for the mod.
    fn stored(&self, _name: &str) -> std::io::Result<Option<Vec<u8>>> {
        Ok(None)
    }

    /// Keeps a record for the mod, outside it, across restarts.
    fn store(&self, _name: &str, _bytes: &[u8]) -> std::io::Result<()> {
        Ok(())
    }

    /// The findings that the workspace's configuration silences.
    fn ignores(&self) -> &[Ignore] {
        &[]
    }

    fn journal(&self) -> Option<&dyn crate::Journal> {
        None
    }

    /// False for a remote client.
    fn shows_local_paths(&self) -> bool {
        true
    }
}

impl Host for () {}

const RECORD_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Record<T> {
    version: u32,
    value: T,
}

fn record_error(name: &str, problem: impl std::fmt::Display) -> ToolError {
    ToolError::new(crate::RECORD_UNUSABLE, format!("the record `{name}`: {problem}"))
}

pub struct Context<'a> {
    pub snapshot: &'a Snapshot,
    pub catalog: &'a Catalog,
    pub host: &'a dyn Host,
    /// The layers below the mod that the reply cites.
    cited: Mutex<BTreeSet<(usize, String, String)>>,
}

/// Names a file in a reply. Flatten it into the item that cites the file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Place {
    pub path: GamePath,
    pub root_kind: RootKind,
    /// Which DLC or dependency: its key in the reply's `roots`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layer: Option<String>,
}

impl<'a> Context<'a> {
    pub fn new(snapshot: &'a Snapshot, catalog: &'a Catalog, host: &'a dyn Host) -> Context<'a> {
        Context { snapshot, catalog, host, cited: Mutex::default() }
    }

    /// For long loops.
    pub fn check_cancelled(&self) -> Result<(), ToolError> {
        if self.host.is_cancelled() {
            Err(ToolError::new(CANCELLED, "the call was cancelled"))
        } else {
            Ok(())
        }
    }

    pub fn earlier(&self, revision: &str) -> Result<Snapshot, ToolError> {
        let current = (revision == self.snapshot.revision()).then(|| self.snapshot.clone());
        current.or_else(|| self.host.earlier(revision)).ok_or_else(|| {
            ToolError::new(REVISION_NOT_FOUND, format!("revision `{revision}` is not held"))
        })
    }

    /// What [`Context::remember`] last kept under this name. A record that cannot be read is an
    /// error, so that it is not written over.
    pub fn recall<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, ToolError> {
        let stored = self.host.stored(name).map_err(|error| record_error(name, error))?;
        let record = stored.map(|bytes| serde_json::from_slice::<Record<T>>(&bytes)).transpose();
        match record.map_err(|error| record_error(name, error))? {
            Some(Record { version: RECORD_VERSION, value }) => Ok(Some(value)),
            Some(_) => Err(record_error(name, "a newer hoi4d wrote it")),
            None => Ok(None),
        }
    }

    pub fn remember(&self, name: &str, value: &impl Serialize) -> Result<(), ToolError> {
        let bytes = serde_json::to_vec(&Record { version: RECORD_VERSION, value });
        let bytes = bytes.map_err(|error| record_error(name, error))?;
        self.host.store(name, &bytes).map_err(|error| record_error(name, error))
    }

    /// Names a file in the reply, which then also gives the root of the file's layer.
    pub fn cite(&self, file: SourceFile<'_>) -> Place {
        let mount = file.mount();
        if mount.kind != RootKind::Mod {
            let root = mount.layer.root().display().to_string();
            self.cited.lock().insert((file.load_order(), mount.name.clone(), root));
        }
        let is_one_of_many = matches!(mount.kind, RootKind::Dlc | RootKind::Dependency);
        Place {
            path: file.path().clone(),
            root_kind: mount.kind,
            layer: is_one_of_many.then(|| mount.name.clone()),
        }
    }

    /// The file that a `path` argument names: the highest layer's, unless a prefix such as `game:`
    /// names the layer.
    pub fn file(&self, argument: &str) -> Result<SourceFile<'a>, ToolError> {
        let (layer, path) = game_path(self.snapshot, argument)?;
        let mut files = self.snapshot.files_at(path.as_str());
        files.find(|file| layer.is_none_or(|layer| file.load_order() == layer)).ok_or_else(|| {
            let paths = || self.snapshot.files().map(|file| file.path());
            let same_name = paths().filter(|own| own.name().eq_ignore_ascii_case(path.name()));
            let near = nearest(path.as_str(), paths().map(GamePath::as_str), 3);
            ToolError::new(
                FILE_NOT_FOUND,
                format!("there is no file `{path}` in a folder that the game reads"),
            )
            .suggest(same_name.map(GamePath::as_str).take(3).chain(near).collect::<BTreeSet<_>>())
        })
    }

    /// The root of each cited layer, by its name.
    pub(crate) fn cited_roots(&self) -> Object {
        let cited = self.cited.lock();
        let shown = cited.iter().filter(|_| self.host.shows_local_paths());
        shown.map(|(_, name, root)| (name.clone(), root.as_str().into())).collect()
    }
}

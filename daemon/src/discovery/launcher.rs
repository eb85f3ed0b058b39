//! The mods that the game's launcher knows, from the `.mod` files in the user folder.

use std::path::{Path, PathBuf};

use hoi4d_layers::{Dependency, Descriptor};

use super::steam::workshop_folder;

pub(crate) struct Launcher {
    /// In the order of their file names, which is the order that the game loads them in.
    pub(crate) mods: Vec<KnownMod>,
}

pub(crate) struct KnownMod {
    pub(crate) descriptor: Descriptor,
    /// `None` if the mod is a zip file or its folder is gone.
    pub(crate) root: Option<PathBuf>,
    pub(crate) enabled: bool,
}

impl Launcher {
    pub(crate) fn read(user_root: Option<&Path>, game_root: Option<&Path>) -> Launcher {
        let Some(user_root) = user_root else { return Launcher { mods: Vec::new() } };
        let playset = std::fs::read(user_root.join("dlc_load.json")).unwrap_or_default();
        let playset: serde_json::Value = serde_json::from_slice(&playset).unwrap_or_default();
        let enabled = playset["enabled_mods"].as_array().cloned().unwrap_or_default();
        let entries = std::fs::read_dir(user_root.join("mod")).into_iter().flatten().flatten();
        let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
        files.retain(|file| file.extension().is_some_and(|it| it.eq_ignore_ascii_case("mod")));
        files.sort();
        let mods = files.iter().filter_map(|file| {
            let (descriptor, stem) = (read_descriptor(file)?, file.file_stem()?.to_string_lossy());
            let written =
                descriptor.path.iter().map(|path| user_root.join(path.replace('\\', "/")));
            // Under Proton the written path is a Windows one, and after a library moves it is old.
            let item = stem.strip_prefix("ugc_").filter(|_| descriptor.path.is_some());
            let workshop = game_root.zip(item).and_then(|(game, item)| workshop_folder(game, item));
            let root = super::existing(written.chain(workshop)).into_iter().next();
            let enabled = enabled.contains(&format!("mod/{}", file.file_name()?.display()).into());
            Some(KnownMod { descriptor, root, enabled })
        });
        Launcher { mods: mods.collect() }
    }

    /// The game takes `replace_path` from the launcher's file for a mod.
    pub(crate) fn replace_paths_of(&self, mod_root: &Path) -> Vec<String> {
        self.at(mod_root).map(|known| known.descriptor.replace_paths.clone()).unwrap_or_default()
    }

    /// The mods that this one names, and those that they name, each after what it depends on.
    pub(crate) fn dependencies_of(
        &self,
        mod_root: &Path,
        notes: &mut Vec<String>,
    ) -> Vec<Dependency> {
        let wanted = self.names_wanted_by(mod_root);
        let mut visited = vec![mod_root.to_owned()];
        let mut found = Vec::new();
        self.visit(&wanted, &mut visited, &mut found, notes);
        found
    }

    fn visit(
        &self,
        names: &[String],
        visited: &mut Vec<PathBuf>,
        found: &mut Vec<Dependency>,
        notes: &mut Vec<String>,
    ) {
        let mut mods: Vec<usize> = names.iter().filter_map(|name| self.find(name, notes)).collect();
        mods.sort();
        for known in mods.into_iter().map(|position| &self.mods[position]) {
            let Some(root) = known.root.clone().filter(|root| !visited.contains(root)) else {
                continue;
            };
            visited.push(root.clone());
            self.visit(&self.names_wanted_by(&root), visited, found, notes);
            found.push(Dependency { root, replace_paths: known.descriptor.replace_paths.clone() });
        }
    }

    /// The position of the mod with that name. Between two copies only the playset can decide.
    fn find(&self, name: &str, notes: &mut Vec<String>) -> Option<usize> {
        let named = self.mods.iter().enumerate();
        let mut named: Vec<_> =
            named.filter(|(_, it)| it.descriptor.name.as_deref() == Some(name)).collect();
        let is_listed = !named.is_empty();
        named.retain(|(_, known)| known.root.is_some());
        if named.iter().any(|(_, known)| known.enabled) {
            named.retain(|(_, known)| known.enabled);
        }
        named.dedup_by_key(|(_, known)| &known.root);
        let reason = match named[..] {
            [(position, _)] => return Some(position),
            [] if is_listed => "it is zipped or its folder is gone",
            [] => "the launcher lists no mod of that name",
            _ => "the launcher lists several mods of that name",
        };
        notes.push(format!(
            "the dependency `{name}` is not loaded, because {reason}. Give its folder in `dependencyRoots`"
        ));
        None
    }

    /// The mod's own descriptor is the one that its author edits; the launcher's is a copy.
    fn names_wanted_by(&self, root: &Path) -> Vec<String> {
        let own = read_descriptor(&root.join("descriptor.mod")).map(|it| it.dependencies);
        own.or_else(|| Some(self.at(root)?.descriptor.dependencies.clone())).unwrap_or_default()
    }

    fn at(&self, root: &Path) -> Option<&KnownMod> {
        self.mods.iter().find(|known| known.root.as_deref() == Some(root))
    }
}

fn read_descriptor(file: &Path) -> Option<Descriptor> {
    const LARGEST: u64 = 1 << 20;
    file.metadata().ok().filter(|it| it.is_file() && it.len() <= LARGEST)?;
    Some(Descriptor::parse(std::fs::read(file).ok()?))
}

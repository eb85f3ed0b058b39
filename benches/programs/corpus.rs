//! The real mods, and daemons that serve them.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::{Client, Sandbox, copy_tree, files_under};

pub(crate) const LARGEST: &str = "kaiserreich";
pub(crate) const MODS: [&str; 7] =
    [LARGEST, "krams", "nadivided", "new-aor", "bakasekai", "gein-smallmap", "woa"];

pub(crate) struct Corpus(PathBuf);

impl Corpus {
    pub(crate) fn from_environment() -> Option<Corpus> {
        std::env::var_os("HOI4D_CORPUS").map(|folder| Corpus(std::path::absolute(folder).unwrap()))
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// A sandbox whose folder `mod` is a copy that may be written to. Its daemon has not started.
    pub(crate) fn copy(&self, name: &str) -> Sandbox {
        let sandbox = Sandbox::new();
        copy_tree(&self.path(name), &sandbox.path("mod"));
        // Otherwise the first sync of a rewrite would wait for all of the copy.
        let _ = std::process::Command::new("sync").status();
        let dependencies = Vec::from_iter((name == "krams").then(|| self.path(LARGEST)));
        let workspace = json!({"id": "mod", "root": "../mod", "dependencyRoots": dependencies, "wikiRoot": self.path("reference/wiki")});
        sandbox.configure(json!({"workspaces": [workspace]}));
        sandbox
    }
}

pub(crate) fn seed() -> u64 {
    std::env::var("HOI4D_SEED").map_or(1, |seed| seed.parse().unwrap())
}

/// Each file of a sandbox's mod, with a hash of its bytes.
pub(crate) fn contents(sandbox: &Sandbox) -> Vec<(PathBuf, u64)> {
    let hash =
        |file: &Path| BuildHasherDefault::<DefaultHasher>::new().hash_one(fs::read(file).unwrap());
    files_under(&sandbox.path("mod")).into_iter().map(|file| (file.clone(), hash(&file))).collect()
}

pub(crate) fn largest_under(folder: &Path) -> Option<PathBuf> {
    files_under(folder).into_iter().max_by_key(|file| file.metadata().unwrap().len())
}

/// Saves a file as an editor does, by renaming a longer copy over it.
pub(crate) fn save(file: &Path, addition: &str) {
    let draft = file.with_extension("draft");
    fs::write(&draft, [fs::read(file).unwrap(), format!("\n{addition}\n").into()].concat())
        .unwrap();
    fs::rename(draft, file).unwrap();
}

/// Up to `count` of the mod's ids of a kind, evenly spread from a place that `seed` sets.
pub(crate) fn sample(client: &mut Client, kind: &str, count: u64, seed: u64) -> Vec<String> {
    let mut page = |offset: u64| {
        client
            .data("mod_index", json!({"mode": "list", "kind": kind, "limit": 1, "offset": offset}))
    };
    let total = page(0)["total"].as_u64().unwrap();
    let count = count.min(total);
    let offsets = (0..count)
        .map(|index| (index * total / count + seed.wrapping_mul(2_654_435_761) % total) % total);
    offsets.map(|offset| text(&page(offset)["ids"][0]["id"])).collect()
}

pub(crate) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

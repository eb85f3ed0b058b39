//! Workspaces for tests: a whole mod in one string, the example mod, or any folder on disk.
//!
//! ```text
//! //- game/events/a.txt
//! country_event = { id = a.1 }
//! //- mod/descriptor.mod
//! replace_path = "events"
//! ```
//!
//! A path starts with its layer: `mod`, `game` or `dependency`. Without any `game/` file there is
//! no base game. Localisation files get their byte order mark unless the header ends in `no-bom`.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hoi4d_index::{Cache, File, Layer, Loader, Snapshot};
use hoi4d_layers::{Dependency, GamePath, Roots, Tree};
use hoi4d_syntax::BOM;
use hoi4d_tool::{Catalog, Context, Feature, Reply, ToolError};
use serde_json::Value;

/// Each file of a fixture, with its layer at the start of its path.
pub fn files(fixture: &str) -> Vec<(String, Vec<u8>)> {
    let file = |section: &str| {
        let (header, text) = section.split_once('\n').unwrap_or((section, ""));
        let mark = if header.ends_with(".yml") { BOM } else { &[] };
        (header.trim_end_matches(" no-bom").into(), [mark, text.as_bytes()].concat())
    };
    fixture.split("//- ").skip(1).map(file).collect()
}

/// The fixture's workspace, held in memory.
pub fn snapshot(fixture: &str) -> Snapshot {
    snapshot_of(files(fixture))
}

/// The same for files that are not text.
pub fn snapshot_of(files: Vec<(String, Vec<u8>)>) -> Snapshot {
    assemble(&roots(Path::new(""), &files), |layer| {
        let inside = files.iter().filter_map(|(path, content)| {
            let path =
                GamePath::parse(Path::new(path).strip_prefix(layer.root()).ok()?.to_str()?).ok()?;
            Some((path.clone(), Some(Arc::new(File::held(path, content.clone().into())))))
        });
        Arc::new(layer.with(inside.collect::<BTreeMap<_, _>>()))
    })
}

/// Writes the fixture's layers into a folder.
pub fn write(fixture: &str, folder: &Path) -> Roots {
    let files = files(fixture);
    std::fs::create_dir_all(folder.join("mod")).unwrap();
    for (path, content) in &files {
        std::fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        std::fs::write(folder.join(path), content).unwrap();
    }
    roots(folder, &files)
}

/// A fresh index of folders on disk.
pub fn load(roots: &Roots) -> Snapshot {
    let loader = Loader::new(u64::MAX, u64::MAX);
    assemble(roots, |layer| {
        let changes = Tree::new(layer.root().into(), layer.coverage(), usize::MAX).crawl().unwrap();
        loader.apply(&layer, changes, Vec::new(), &(), &|_, _| {}).unwrap().layer
    })
}

/// The example mod over the invented base game.
pub fn example_roots() -> Roots {
    let example =
        Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(3).unwrap().join("docs/example");
    Roots { game_root: Some(example.join("game")), ..Roots::of_mod(example.join("mod")) }
}

pub fn example() -> Snapshot {
    load(&example_roots())
}

/// Runs a tool as the dispatcher would.
pub fn call(
    feature: Feature,
    snapshot: &Snapshot,
    tool: &str,
    arguments: Value,
) -> Result<Reply, ToolError> {
    let catalog = Catalog::new([feature]);
    catalog.find(tool)?.prepare(arguments)?.run(&Context::new(snapshot, &catalog, &()))
}

/// The workspace once a writing tool's reply has been committed.
pub fn committed(snapshot: &Snapshot, reply: Reply) -> Snapshot {
    let commit = reply.commit.unwrap_or_else(|| panic!("nothing to commit: {}", reply.data));
    snapshot.with(commit.files.into_iter().map(|file| (file.path, file.new)))
}

fn roots(folder: &Path, files: &[(String, Vec<u8>)]) -> Roots {
    let root = |layer: &str| -> Option<PathBuf> {
        files.iter().any(|(path, _)| Path::new(path).starts_with(layer)).then(|| folder.join(layer))
    };
    let dependency = root("dependency").map(|root| Dependency { root, replace_paths: Vec::new() });
    Roots {
        game_root: root("game"),
        dependencies: Vec::from_iter(dependency),
        ..Roots::of_mod(folder.join("mod"))
    }
}

fn assemble(roots: &Roots, fill: impl Fn(Layer) -> Arc<Layer>) -> Snapshot {
    let cache = Arc::new(Cache::new(256 << 20));
    let Ok(snapshot) = Snapshot::assemble::<Infallible>(roots, cache, &mut |root, coverage| {
        Ok(fill(Layer::empty(root.into(), coverage)))
    });
    snapshot
}

//! Which layers a workspace has, in load order.

use std::path::Path;
use std::sync::Arc;

use hoi4d_layers::{Coverage, DocumentSource, GamePath, RootKind, Roots};

use crate::Layer;

/// A layer in its place in one workspace.
#[derive(Clone)]
pub struct Mount {
    pub kind: RootKind,
    /// `game`, `mod`, or the folder name of a DLC or dependency.
    pub name: String,
    pub layer: Arc<Layer>,
    /// From the configuration; the descriptor's are added to them.
    pub(crate) configured_replace_paths: Vec<String>,
}

impl Mount {
    /// The folders in which this layer drops the files of those below it.
    pub fn replace_paths(&self) -> impl Iterator<Item = &str> {
        let is_mod = matches!(self.kind, RootKind::Dependency | RootKind::Mod);
        let described = if is_mod { &self.layer.descriptor().replace_paths[..] } else { &[] };
        self.configured_replace_paths.iter().chain(described).map(String::as_str)
    }
}

/// Gives the current state of the layer at a root.
pub(crate) type Open<'a, E> = dyn FnMut(&Path, Coverage) -> Result<Arc<Layer>, E> + 'a;

/// Content layers, lowest first, and the layers that hold only documentation.
pub(crate) fn assemble<E>(
    roots: &Roots,
    open: &mut Open<'_, E>,
) -> Result<(Vec<Mount>, Vec<Mount>), E> {
    let mut mount = |kind: RootKind, root: &Path, coverage, replace_paths: &[String]| {
        let name = match kind {
            RootKind::Game | RootKind::Mod => kind.name().into(),
            _ => root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        };
        let folders = replace_paths.iter().filter_map(|folder| GamePath::parse(folder).ok());
        let configured_replace_paths = folders.map(|folder| folder.to_string()).collect();
        Ok(Mount { kind, name, layer: open(root, coverage)?, configured_replace_paths })
    };
    let mut content = Vec::new();
    if let Some(root) = &roots.game_root {
        content.push(mount(RootKind::Game, root, Coverage::Content, &[])?);
        let game = content[0].layer.clone();
        for folder in dlc_folders(&game).iter().filter(|_| roots.include_dlc) {
            let dlc = mount(RootKind::Dlc, &folder.on_disk(game.root()), Coverage::Content, &[])?;
            let zipped = dlc.layer.archive.clone().map(|(_, layer)| Mount {
                name: format!("{}.zip", dlc.name),
                layer,
                ..dlc.clone()
            });
            content.extend(zipped.into_iter().chain([dlc]));
        }
    }
    for dependency in &roots.dependencies {
        let replaced = &dependency.replace_paths;
        content.push(mount(RootKind::Dependency, &dependency.root, Coverage::Content, replaced)?);
    }
    content.push(mount(RootKind::Mod, &roots.mod_root, Coverage::Content, &roots.replace_paths)?);

    let mut documents = Vec::new();
    let sources = [
        (&roots.wiki_root, DocumentSource::Wiki),
        (&roots.script_docs_root, DocumentSource::ScriptDoc),
    ];
    for (root, source) in sources {
        if let Some(root) = root {
            documents.push(mount(RootKind::Dependency, root, Coverage::Documents(source), &[])?);
        }
    }
    Ok((content, documents))
}

/// By the number in the name of each DLC's `.dlc` file, then by folder.
fn dlc_folders(game: &Layer) -> Vec<GamePath> {
    let files =
        ["dlc", "integrated_dlc"].into_iter().flat_map(|folder| game.files_under(folder).iter());
    let mut found: Vec<(Option<u32>, GamePath)> = files
        .filter(|file| file.path.is_dlc_descriptor())
        .filter_map(|file| {
            let number = file.path.stem().trim_matches(|letter: char| !letter.is_ascii_digit());
            Some((number.parse().ok(), GamePath::parse(file.path.folder()).ok()?))
        })
        .collect();
    found.sort();
    found.dedup_by(|a, b| a.1 == b.1);
    found.into_iter().map(|(_, folder)| folder).collect()
}

//! A workspace at one moment: its layers, and which of their files the game would load.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashMap;
use hoi4d_layers::{Coverage, DocumentSource, GamePath, Notice, RootKind, Roots, Stamp};
use hoi4d_syntax::{Bytes, fold_hash};
use rayon::prelude::*;

use crate::file::Patched;
use crate::stack::{Open, assemble};
use crate::{Cache, Digest, File, Layer, Mount, Patches, SourceFile};

/// Immutable, and cheap to clone.
#[derive(Clone)]
pub struct Snapshot(Arc<Stack>);

struct Stack {
    roots: Roots,
    /// Content layers, lowest first and the mod last, then the layers of documentation.
    mounts: Vec<Mount>,
    content_layers: usize,
    /// By the hash of a replaced folder: the folder, and the highest layer that replaces it.
    replaced: HashMap<u32, Vec<(String, usize)>>,
    revision: String,
    cache: Arc<Cache>,
}

impl Snapshot {
    /// Stacks the layers that `roots` name. `open` gives the current state of each.
    pub fn assemble<E>(
        roots: &Roots,
        cache: Arc<Cache>,
        open: &mut Open<'_, E>,
    ) -> Result<Snapshot, E> {
        let (content, documents) = assemble(roots, open)?;
        Ok(Snapshot::new(roots.clone(), content.len(), [content, documents].concat(), cache))
    }

    fn new(roots: Roots, content_layers: usize, mounts: Vec<Mount>, cache: Arc<Cache>) -> Snapshot {
        let mut replaced: HashMap<u32, Vec<(String, usize)>> = HashMap::new();
        for (order, mount) in mounts.iter().enumerate().rev() {
            for folder in mount.replace_paths() {
                replaced
                    .entry(fold_hash(folder.as_bytes()))
                    .or_default()
                    .push((folder.into(), order));
            }
        }
        let layers =
            mounts.iter().map(|mount| (mount.layer.digest(), &mount.configured_replace_paths));
        let revision = format!("{:.16}", Digest::of_value(&layers.collect::<Vec<_>>()));
        Snapshot(Arc::new(Stack { roots, mounts, content_layers, replaced, revision, cache }))
    }

    /// This snapshot with unwritten edits to the mod. No content removes the file.
    pub fn with(&self, edits: impl IntoIterator<Item = (GamePath, Option<Bytes>)>) -> Snapshot {
        let held = |(path, content): (GamePath, Option<Bytes>)| {
            let file = |content| File { is_unwritten: true, ..File::held(path.clone(), content) };
            let file = content.map(file).map(Arc::new);
            (path, file)
        };
        self.with_files(Vec::from_iter(edits).into_par_iter().map(held).collect())
    }

    /// This snapshot with a patched copy of an asset at a path of the mod. Nothing is read for it.
    pub fn with_patched(&self, path: GamePath, base: SourceFile<'_>, patches: Patches) -> Snapshot {
        let key = Digest::of_value(&(base.content_key(), &patches));
        let (layer, base) = (base.mount().layer.clone(), base.file().clone());
        let unread = File::unread(path.clone(), Stamp::of_size(base.stamp.size), None);
        let patched = Some(Box::new(Patched { layer, base, patches, key }));
        let file = File { patched, is_unwritten: true, ..unread };
        self.with_files([(path, Some(Arc::new(file)))].into())
    }

    fn with_files(&self, changes: BTreeMap<GamePath, Option<Arc<File>>>) -> Snapshot {
        let Stack { roots, mounts, content_layers, cache, .. } = &*self.0;
        let mut mounts = mounts.clone();
        let top = &mut mounts[content_layers - 1].layer;
        *top = Arc::new(top.with(changes));
        Snapshot::new(roots.clone(), *content_layers, mounts, Arc::new(cache.on_trial(true)))
    }

    /// The same for equal content, whenever and however it was indexed.
    pub fn revision(&self) -> &str {
        &self.0.revision
    }

    pub fn roots(&self) -> &Roots {
        &self.0.roots
    }

    pub fn cache(&self) -> &Cache {
        &self.0.cache
    }

    /// The layers that the game loads, lowest first. The mod is the last.
    pub fn mounts(&self) -> &[Mount] {
        &self.0.mounts[..self.0.content_layers]
    }

    /// Those, and then the layers that hold only documentation.
    pub fn all_mounts(&self) -> &[Mount] {
        &self.0.mounts
    }

    pub fn mod_layer(&self) -> &Layer {
        &self.0.mounts[self.0.content_layers - 1].layer
    }

    /// Without the game, a name that is not found may still exist.
    pub fn has_game(&self) -> bool {
        self.0.roots.game_root.is_some()
    }

    /// Whether a mod drops the game's files in this folder, so that the game defines nothing there.
    pub fn is_replaced(&self, folder: &str) -> bool {
        self.replacer(folder).is_some()
    }

    /// The highest layer with a `replace_path` for this folder.
    pub(crate) fn replacer(&self, folder: &str) -> Option<usize> {
        let candidates = self.0.replaced.get(&fold_hash(folder.as_bytes()))?;
        candidates.iter().find(|(own, _)| own.eq_ignore_ascii_case(folder)).map(|&(_, order)| order)
    }

    /// Every file that the game would load, by layer and then by path.
    pub fn files(&self) -> impl Iterator<Item = SourceFile<'_>> {
        self.files_under("")
    }

    /// The loaded files in a folder, at any depth, by layer and then by path.
    pub fn files_under<'a>(&'a self, folder: &str) -> impl Iterator<Item = SourceFile<'a>> {
        self.all_files_under(folder).filter(|file| !file.is_hidden())
    }

    /// The same with hidden files too.
    pub fn all_files_under<'a>(&'a self, folder: &str) -> impl Iterator<Item = SourceFile<'a>> {
        self.mounts().iter().enumerate().flat_map(move |(order, mount)| {
            mount
                .layer
                .files_under(folder)
                .iter()
                .map(move |file| SourceFile::new(self, order, file))
        })
    }

    /// The mod's own files, by path.
    pub fn mod_files(&self) -> impl Iterator<Item = SourceFile<'_>> {
        let order = self.0.content_layers - 1;
        self.mod_layer().files().iter().map(move |file| SourceFile::new(self, order, file))
    }

    /// Every layer's file at a path, highest first and hidden ones included. Letter case is
    /// ignored, as on Windows, but within a layer the exact spelling comes first.
    pub fn files_at<'a>(&'a self, path: &str) -> impl Iterator<Item = SourceFile<'a>> {
        self.mounts().iter().enumerate().rev().flat_map(move |(order, mount)| {
            let spelled = move |exact| {
                let files = mount.layer.files_at(path).iter();
                files.filter(move |file| (file.path.as_str() == path) == exact)
            };
            spelled(true).chain(spelled(false)).map(move |file| SourceFile::new(self, order, file))
        })
    }

    /// The file that the game opens for a path, such as a texture's. `replace_path` plays no part.
    pub fn file(&self, path: &str) -> Option<SourceFile<'_>> {
        self.files_at(path).next()
    }

    /// The same, unless a `replace_path` keeps the game from loading it.
    pub fn loaded_file(&self, path: &str) -> Option<SourceFile<'_>> {
        self.file(path).filter(|file| !file.is_hidden())
    }

    /// The mod's own file with exactly this spelling.
    pub fn mod_file(&self, path: &str) -> Option<SourceFile<'_>> {
        self.file(path).filter(|file| file.is_in_mod() && file.path().as_str() == path)
    }

    /// Documentation in any layer. A mod's copy of the game's own pages is not the game's word.
    pub fn documents(&self) -> impl Iterator<Item = (DocumentSource, SourceFile<'_>)> {
        self.0.mounts.iter().enumerate().flat_map(move |(order, mount)| {
            let coverage = mount.layer.coverage();
            let folders: &[&str] = match (coverage, mount.kind) {
                (Coverage::Documents(_), _) => &[""],
                (_, RootKind::Game) => &["documentation", "common"],
                (_, RootKind::Mod) => &["hoi4_wiki", "paradox_wiki", "script_docs"],
                _ => &[],
            };
            let files = folders.iter().flat_map(|folder| mount.layer.files_under(folder).iter());
            files.filter(|file| file.facts.is_none()).filter_map(move |file| {
                Some((coverage.document_source(&file.path)?, SourceFile::new(self, order, file)))
            })
        })
    }

    /// What could not be listed or read. Whatever it defines is unknown.
    pub fn notices(&self) -> impl Iterator<Item = (&Mount, &Notice)> {
        self.0
            .mounts
            .iter()
            .flat_map(|mount| mount.layer.notices().map(move |notice| (mount, notice)))
    }

    /// The paths at which some layer's file differs from `earlier`, sorted. Gives nothing if the
    /// layers or their `replace_path`s differ, since any file may then have come or gone.
    pub fn changed_since(&self, earlier: &Snapshot) -> Option<Vec<GamePath>> {
        let pairs = || self.0.mounts.iter().zip(&earlier.0.mounts);
        let same_place = |(a, b): (&Mount, &Mount)| {
            a.layer.root() == b.layer.root() && a.replace_paths().eq(b.replace_paths())
        };
        if self.0.mounts.len() != earlier.0.mounts.len() || !pairs().all(same_place) {
            return None;
        }
        let differing = pairs().filter(|(a, b)| a.layer.digest() != b.layer.digest());
        let paths =
            differing.flat_map(|(now, then)| now.layer.files.differences(&then.layer.files));
        let mut changed: Vec<_> = paths.cloned().collect();
        changed.sort();
        changed.dedup();
        Some(changed)
    }

    /// A cache key that changes when one of these files changes, comes or goes.
    pub fn fingerprint<'a>(files: impl IntoIterator<Item = SourceFile<'a>>) -> Digest {
        let parts: Vec<_> = files
            .into_iter()
            .map(|file| (file.load_order(), file.path().as_str(), file.content_key()))
            .collect();
        Digest::of_value(&parts)
    }
}

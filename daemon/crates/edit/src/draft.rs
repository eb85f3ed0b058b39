//! A change to the mod that is still being put together.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use hoi4d_index::{Patches, Snapshot, SourceFile};
use hoi4d_layers::GamePath;
use hoi4d_syntax::Bytes;
use hoi4d_tool::{Commit, Context, FileChange, INTERNAL_ERROR, ToolError};
use rayon::prelude::*;

use crate::target::writable;
use crate::{FileEdit, Review, SOURCE_INVALID, SOURCE_READ_ONLY};

/// Edits are made against the draft's last settled state. A rewrite with several steps settles
/// after each, and looks the next one up in the snapshot that this gives.
pub struct Draft {
    before: Snapshot,
    settled: Snapshot,
    /// Each file that differs in the settled state.
    contents: BTreeMap<GamePath, Option<Bytes>>,
    patched: BTreeMap<GamePath, Patches>,
    /// What has been read of the mod's files as they were.
    originals: BTreeMap<GamePath, Bytes>,
    pending: BTreeMap<GamePath, Pending>,
    moves: Vec<(GamePath, GamePath)>,
    copies: bool,
}

enum Pending {
    Edits(FileEdit),
    Whole(Option<Bytes>),
}

impl Draft {
    pub fn new(snapshot: &Snapshot) -> Draft {
        let (contents, patched, originals, pending, moves) = Default::default();
        Draft {
            before: snapshot.clone(),
            settled: snapshot.clone(),
            contents,
            patched,
            originals,
            pending,
            moves,
            copies: false,
        }
    }

    /// With the caller's `copyIntoMod`: whether editing a lower layer's file copies it into the mod.
    pub fn copying(self, copies: bool) -> Draft {
        Draft { copies, ..self }
    }

    pub fn can_edit(&self, file: SourceFile<'_>) -> bool {
        file.is_in_mod() || self.copies
    }

    /// The content of a file that is about to change. One of the mod's is read from disk only once.
    pub fn read(&mut self, file: SourceFile<'_>) -> Result<Bytes, ToolError> {
        if self.before.mod_file(file.path().as_str()) != Some(file) {
            return Ok(file.read()?);
        }
        Ok(match self.originals.entry(file.path().clone()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(first) => first.insert(file.read()?).clone(),
        })
    }

    /// `file` comes from the last settled snapshot.
    pub fn edit(&mut self, file: SourceFile<'_>) -> Result<&mut FileEdit, ToolError> {
        let path = self.path_for(file)?;
        if !self.pending.contains_key(&path) {
            let source = self.read(file)?;
            if hoi4d_syntax::is_utf16(&source) {
                let message = format!("`{}` is UTF-16, which the game cannot read", file.path());
                return Err(ToolError::new(SOURCE_INVALID, message));
            }
            self.pending.insert(path.clone(), Pending::Edits(FileEdit::new(source)));
        }
        match self.pending.get_mut(&path) {
            Some(Pending::Edits(edit)) => Ok(edit),
            _ => Err(clash(file.path())),
        }
    }

    /// Makes an asset what it was before the draft, but for these bytes. A draft that patches a file
    /// makes no other edit to it.
    pub fn patch(&mut self, file: SourceFile<'_>, patches: Patches) -> Result<(), ToolError> {
        let path = self.path_for(file)?;
        let base = self.before.file(path.as_str()).ok_or_else(|| clash(&path))?;
        self.settled = self.settled.with_patched(path.clone(), base, patches.clone());
        self.patched.insert(path, patches);
        Ok(())
    }

    /// New content for a whole file.
    pub fn overwrite(
        &mut self,
        file: SourceFile<'_>,
        content: impl Into<Bytes>,
    ) -> Result<(), ToolError> {
        self.pending.insert(self.path_for(file)?, Pending::Whole(Some(content.into())));
        Ok(())
    }

    /// Makes or replaces the mod's file at a path that a caller may have given, and gives the path
    /// as it is spelled on disk.
    pub fn write(&mut self, path: &str, content: impl Into<Bytes>) -> Result<GamePath, ToolError> {
        let path = writable(&self.settled, path)?;
        // A file at a lower file's path hides all of it.
        let hidden = self.settled.loaded_file(path.as_str());
        hidden.map(|file| self.path_for(file)).transpose()?;
        self.pending.insert(path.clone(), Pending::Whole(Some(content.into())));
        Ok(path)
    }

    /// A lower layer's file cannot be removed, so the mod gets an empty one that hides it.
    pub fn remove(&mut self, file: SourceFile<'_>) -> Result<(), ToolError> {
        self.pending
            .insert(self.path_for(file)?, Pending::Whole((!file.is_in_mod()).then(Bytes::new)));
        Ok(())
    }

    /// Gives a file another path. Edits to it in the same step go along.
    pub fn move_file(&mut self, file: SourceFile<'_>, to: &str) -> Result<(), ToolError> {
        let from = self.path_for(file)?;
        let to = self.write(to, file.read()?)?;
        self.moves.extend(file.is_in_mod().then_some((from, to)));
        Ok(())
    }

    /// The file to edit for a path that a caller may have given. If no loaded layer has one, the mod
    /// gets it with the content `start`. Look the path up in the snapshot that comes with it.
    pub fn open(
        &mut self,
        path: &str,
        start: impl Into<Bytes>,
    ) -> Result<(Snapshot, GamePath), ToolError> {
        let snapshot = self.settle()?;
        let path = writable(&snapshot, path)?;
        if snapshot.loaded_file(path.as_str()).is_none() {
            self.write(path.as_str(), start)?;
        }
        Ok((self.settle()?, path))
    }

    /// A path for content that has no better home: `folder/<the mod's name><ending>`, unless that
    /// would hide a lower layer's file. The mod may have the file already.
    pub fn own_path(&self, folder: &str, ending: &str) -> String {
        let name = self.settled.mod_layer().descriptor().name.clone().unwrap_or_default();
        let words = name
            .split(|letter: char| !letter.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let mut stem = words.take(3).collect::<Vec<_>>().join("_").to_ascii_lowercase();
        loop {
            let path = format!("{folder}/{stem}{ending}");
            let is_own = self.settled.file(&path).is_none_or(SourceFile::is_in_mod);
            if is_own
                && !stem.is_empty()
                && (writable(&self.settled, &path).is_ok() || stem.len() > 200)
            {
                return path;
            }
            stem += if stem.is_empty() { "mod" } else { "_mod" };
        }
    }

    /// The workspace with every edit so far.
    pub fn settle(&mut self) -> Result<Snapshot, ToolError> {
        let finish = |(path, pending): (GamePath, Pending)| match pending {
            Pending::Whole(content) => Ok((path, content)),
            Pending::Edits(edit) => {
                edit.finish().ok_or_else(|| clash(&path)).map(|content| (path, Some(content)))
            }
        };
        let finished = std::mem::take(&mut self.pending).into_iter().map(finish);
        let mut finished = finished.collect::<Result<BTreeMap<_, _>, _>>()?;
        for (from, to) in self.moves.drain(..) {
            finished.insert(from, None).map(|edited| finished.insert(to, edited));
        }
        if !finished.is_empty() {
            self.settled = self.settled.with(finished.clone());
            self.contents.extend(finished);
        }
        Ok(self.settled.clone())
    }

    /// Checks the finished change.
    pub fn review(mut self, context: &Context<'_>) -> Result<Review, ToolError> {
        let after = self.settle()?;
        let change = |(path, new): (GamePath, Option<Bytes>)| {
            let read = || self.before.mod_file(path.as_str()).map(SourceFile::read);
            let old = self.originals.get(&path).cloned().map(Ok).or_else(read).transpose()?;
            Ok(FileChange { path, old, new })
        };
        let files = self.contents.into_par_iter().map(change);
        let mut files = files.collect::<Result<Vec<_>, ToolError>>()?;
        files.retain(|file| file.old != file.new);
        let patched = self.patched.into_iter().filter(|(_, it)| !it.0.is_empty()).collect();
        Review::new(context, self.before, after, Commit { files, patched, ..Commit::default() })
    }

    fn path_for(&self, file: SourceFile<'_>) -> Result<GamePath, ToolError> {
        let path = file.path();
        if !self.can_edit(file) {
            return Err(ToolError::new(
                SOURCE_READ_ONLY,
                format!("`{path}` belongs to {}", file.mount().name),
            ));
        }
        let mut current = self.settled.files_at(path.as_str()).filter(|own| path.hides(own.path()));
        if !current.next().is_some_and(|own| Arc::ptr_eq(own.file(), file.file())) {
            return Err(clash(path));
        }
        if file.is_in_mod() { Ok(path.clone()) } else { writable(&self.settled, path.as_str()) }
    }
}

fn clash(path: &GamePath) -> ToolError {
    ToolError::new(INTERNAL_ERROR, format!("two edits to `{path}` overlap; nothing was written"))
}

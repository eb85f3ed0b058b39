//! Files, definitions and references as seen from one snapshot. All are small and `Copy`.

use std::sync::{Arc, LazyLock};
use std::{fmt, io};

use hoi4d_layers::{Archive, GamePath, ReadError, RootKind, read_file, read_range};
use hoi4d_rules::{Fault, FileClass, Kind, Language, Role, Scope, Target};
use hoi4d_syntax::{Bytes, Script, Span};

use crate::facts::{DefinitionRow, NONE, ReferenceRow};
use crate::file::Patched;
use crate::names::facts_of;
use crate::{Digest, Facts, File, Layer, Mount, Patches, Snapshot};

/// Above any picture or map bitmap that the game can load.
const MAX_ASSET_BYTES: u64 = 512 << 20;

/// How much of a line is read on each side of a place in it.
const LINE_REACH: usize = 400;

#[derive(Clone, Copy)]
pub struct SourceFile<'a> {
    snapshot: &'a Snapshot,
    order: usize,
    file: &'a Arc<File>,
}

/// A file's content cannot be had as the snapshot knew it.
#[derive(Debug)]
pub struct SourceError {
    pub path: GamePath,
    pub cause: ReadError,
}

impl<'a> SourceFile<'a> {
    pub(crate) fn new(snapshot: &'a Snapshot, order: usize, file: &'a Arc<File>) -> SourceFile<'a> {
        SourceFile { snapshot, order, file }
    }

    pub fn path(self) -> &'a GamePath {
        &self.file.path
    }

    pub fn mount(self) -> &'a Mount {
        &self.snapshot.all_mounts()[self.order]
    }

    pub fn root_kind(self) -> RootKind {
        self.mount().kind
    }

    pub fn is_in_mod(self) -> bool {
        self.root_kind() == RootKind::Mod
    }

    /// The place of its layer, from 0 for the lowest.
    pub fn load_order(self) -> usize {
        self.order
    }

    /// The indexed file itself, which outlives the snapshot.
    pub fn file(self) -> &'a Arc<File> {
        self.file
    }

    pub fn class(self) -> Option<FileClass> {
        self.file.facts.as_ref().map(|&(class, _)| class)
    }

    /// A cache key for values that depend on the content alone.
    pub fn content_key(self) -> Digest {
        let (File { path, stamp, .. }, root) = (&**self.file, self.mount().layer.root());
        let by_stamp = || Digest::of_value(&(root, path, stamp.size, stamp.modified));
        self.file.own_key().unwrap_or_else(by_stamp)
    }

    /// Whether a higher layer has a file at this path, or replaces its folder.
    #[inline]
    pub fn is_hidden(self) -> bool {
        let higher = self.snapshot.mounts().get(self.order + 1..).unwrap_or_default();
        let path = self.path();
        let same_path = |mount: &Mount| {
            mount.layer.files_at(path.as_str()).iter().any(|own| own.path.hides(path))
        };
        // The game opens an order of battle by name, so `replace_path` does not drop it.
        let replaced = || {
            self.snapshot.replacer(path.folder()).is_some_and(|order| order > self.order)
                && !self.class().is_some_and(FileClass::reads_stem)
        };
        !higher.is_empty() && (replaced() || higher.iter().any(same_path))
    }

    /// The content that was indexed, or for an asset, what is there now.
    pub fn read(self) -> Result<Bytes, SourceError> {
        read(&self.mount().layer, self.file).map_err(|cause| self.error(cause))
    }

    /// The content, and the same with patches, from one reading.
    pub fn read_patched(self, patches: &Patches) -> Result<[Bytes; 2], SourceError> {
        let old = self.read()?;
        let new = patches.apply(old.clone()).map_err(|cause| self.error(cause))?;
        Ok([old, new])
    }

    /// Part of the content, without reading the rest. The span is cut to the file's size.
    pub fn read_span(self, span: Span) -> Result<Bytes, SourceError> {
        let size = self.file.stamp.size as usize;
        let range = (span.start as usize).min(size)..(span.end as usize).min(size);
        let on_disk = || self.path().on_disk(self.mount().layer.root());
        let is_on_disk = self.file.held.is_none() && self.file.patched.is_none();
        let quick = is_on_disk.then(|| read_range(&on_disk(), self.file.stamp, range.clone()));
        match quick {
            Some(Ok(part)) => Ok(part),
            // An asset may have shrunk since it was listed.
            _ => Some(self.read()?)
                .filter(|content| content.len() >= range.end)
                .map(|content| content.slice(range))
                .ok_or_else(|| self.error(ReadError::Changed)),
        }
    }

    /// The line around an offset, trimmed, for display. A very long line is cut around the offset.
    pub fn line_text(self, offset: u32) -> Result<String, SourceError> {
        let start = (offset as usize).saturating_sub(LINE_REACH);
        let window = self.read_span(Span::new(start, offset as usize + LINE_REACH))?;
        let (before, after) = window.split_at((offset as usize - start).min(window.len()));
        let from = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        let to = before.len() + memchr::memchr(b'\n', after).unwrap_or(after.len());
        let line = String::from_utf8_lossy(&window[from..to]);
        let is_noise =
            |letter: char| letter.is_whitespace() || matches!(letter, '\u{feff}' | '\u{fffd}');
        Ok(line.trim_matches(is_noise).into())
    }

    /// A value made from this content alone, kept in the cache. `make` also gives its size.
    pub fn cached<T: Send + Sync + 'static>(
        self,
        make: impl FnOnce() -> Result<(T, usize), SourceError>,
    ) -> Result<Arc<T>, SourceError> {
        let key = Digest::of_value(&(self.content_key(), self.class()));
        self.snapshot.cache().on_trial(self.file.is_unwritten).get_or_make(key, make)
    }

    /// The file parsed as script, cached by content.
    pub fn script(self) -> Result<Arc<Script>, SourceError> {
        self.cached(|| {
            let script = hoi4d_syntax::parse(self.read()?);
            let size = script.size();
            Ok((script, size))
        })
    }

    fn error(self, cause: ReadError) -> SourceError {
        let gone =
            matches!(&cause, ReadError::Io(error) if error.kind() == io::ErrorKind::NotFound);
        SourceError {
            path: self.path().clone(),
            cause: if gone { ReadError::Changed } else { cause },
        }
    }

    #[inline]
    pub(crate) fn facts(self) -> &'a Facts {
        static EMPTY: LazyLock<Facts> = LazyLock::new(Facts::default);
        facts_of(self.file).unwrap_or_else(|| &EMPTY)
    }

    /// In source order. Each write of a flag, variable or event target is one.
    pub fn definitions(self) -> impl ExactSizeIterator<Item = Definition<'a>> + Clone {
        self.facts().definitions.iter().map(move |row| Definition { file: self, row })
    }

    /// In source order.
    pub fn references(self) -> impl ExactSizeIterator<Item = Reference<'a>> + Clone {
        self.facts().references.iter().map(move |row| Reference { file: self, row })
    }

    /// The references that start in a span, in source order.
    pub fn references_in(self, span: Span) -> impl Iterator<Item = Reference<'a>> + Clone {
        let rows = &self.facts().references;
        let before = |offset| rows.partition_point(|row| row.start < offset);
        rows[before(span.start)..before(span.end)]
            .iter()
            .map(move |row| Reference { file: self, row })
    }

    /// The definitions that hold an offset, innermost first. Writes are not among them.
    pub fn enclosing(self, offset: u32) -> impl Iterator<Item = Definition<'a>> {
        let rows = &self.facts().definitions;
        let last = rows[..rows.partition_point(|row| row.start <= offset)].last();
        std::iter::successors(last, |row| rows.get(row.parent as usize))
            .filter(move |row| row.span().contains(offset) && !Kind(row.kind).is_written())
            .map(move |row| Definition { file: self, row })
    }

    /// The innermost of them. What an effect defines on the way, such as a faction, holds nothing.
    pub fn owner_at(self, offset: u32) -> Option<Definition<'a>> {
        let class = self.class()?;
        self.enclosing(offset).find(|found| found.kind().homes().contains(&class))
    }

    /// Where the file does not fit the syntax or the rule table, in source order.
    pub fn faults(self) -> &'a [Fault] {
        &self.facts().faults
    }

    /// The entries whose key the walker took for a character's scope, in source order.
    pub fn guesses(self) -> impl Iterator<Item = Span> + 'a {
        self.facts().guesses.iter().map(|&[start, end]| Span { start, end })
    }

    /// The hash of each distinct name that the file defines or uses; see [`hoi4d_rules::name_hash`].
    pub fn name_hashes(self) -> impl Iterator<Item = u32> + 'a {
        self.facts().names.iter().map(|name| name.hash)
    }

    pub(crate) fn definitions_of(self, name: u32) -> impl Iterator<Item = Definition<'a>> {
        let facts = self.facts();
        let row = |index: u32| facts.definitions.get(index as usize);
        std::iter::successors(row(facts.names[name as usize].first_definition), move |last| {
            row(last.next)
        })
        .map(move |row| Definition { file: self, row })
    }

    pub(crate) fn references_to(self, name: u32) -> impl Iterator<Item = Reference<'a>> {
        let facts = self.facts();
        let first = facts.names[name as usize].first_reference;
        let rows = if first == NONE { &[] } else { &facts.references[first as usize..] };
        rows.iter()
            .filter(move |row| row.name == name)
            .map(move |row| Reference { file: self, row })
    }
}

fn read(layer: &Layer, file: &File) -> Result<Bytes, ReadError> {
    if let Some(held) = &file.held {
        return Ok(held.clone());
    } else if let Some(Patched { layer, base, patches, .. }) = file.patched.as_deref() {
        return patches.apply(read(layer, base)?);
    } else if let Some(problem) = &file.problem {
        return Err(ReadError::Io(io::Error::other(problem.clone())));
    } else if layer.is_archive {
        return Archive::read_path(layer.root(), &file.path, MAX_ASSET_BYTES);
    }
    let (content, stamp) = read_file(&file.path.on_disk(layer.root()), MAX_ASSET_BYTES)?;
    let unchanged = |hash| file.stamp.vouches_for(stamp) || Digest::of(&content) == hash;
    if file.hash.is_none_or(unchanged) { Ok(content) } else { Err(ReadError::Changed) }
}

impl PartialEq for SourceFile<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.order == other.order && Arc::ptr_eq(self.file, other.file)
    }
}

impl fmt::Debug for SourceFile<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.mount().name, self.path())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Definition<'a> {
    pub file: SourceFile<'a>,
    row: &'a DefinitionRow,
}

impl<'a> Definition<'a> {
    #[inline]
    pub fn kind(self) -> Kind {
        Kind(self.row.kind)
    }

    #[inline]
    pub fn id(self) -> &'a str {
        self.file.facts().name(self.row.name)
    }

    /// The whole definition. [`Script::node_at`] gives its node.
    pub fn span(self) -> Span {
        self.row.span()
    }

    /// Where the id is written. Empty if it is the file's name.
    pub fn name_span(self) -> Span {
        Span {
            start: self.row.name_start,
            end: self.row.name_start + u32::from(self.row.name_length),
        }
    }

    /// Of the start of its span.
    pub fn line(self) -> u32 {
        self.row.line
    }

    /// For localisation under a header that the game knows.
    pub fn language(self) -> Option<Language> {
        Language::from_index(self.row.language)
    }

    /// The definition that holds this one, such as a focus's tree.
    pub fn parent(self) -> Option<Definition<'a>> {
        let row = self.file.facts().definitions.get(self.row.parent as usize)?;
        Some(Definition { row, ..self })
    }

    /// Its own script, and the offset in the file at which that starts. Far cheaper than parsing a
    /// large file, which is done only if the definition may use one of the file's `@constants`.
    pub fn script(self) -> Result<(Arc<Script>, u32), SourceError> {
        let text = self.file.read_span(self.span())?;
        let is_constant = |at: usize| {
            text[..at].last().is_some_and(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_')
        };
        if memchr::memchr_iter(b'@', &text).any(is_constant) {
            return Ok((self.file.script()?, 0));
        }
        Ok((Arc::new(hoi4d_syntax::parse(text)), self.span().start))
    }

    /// The references inside it, in source order.
    pub fn references(self) -> impl Iterator<Item = Reference<'a>> + Clone {
        self.file.references_in(self.span())
    }
}

impl fmt::Debug for Definition<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?} {} at {:?}:{}", self.kind(), self.id(), self.file, self.line())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Reference<'a> {
    pub file: SourceFile<'a>,
    row: &'a ReferenceRow,
}

impl<'a> Reference<'a> {
    #[inline]
    pub fn target(self) -> Target {
        Target(self.row.target)
    }

    #[inline]
    pub fn name(self) -> &'a str {
        self.file.facts().name(self.row.name)
    }

    /// Numbers the distinct names within the file, from 0, in the order of its name hashes.
    #[inline]
    pub fn name_index(self) -> usize {
        self.row.name as usize
    }

    /// Where the name is written: all of it, or the part that the game builds the rest around.
    pub fn span(self) -> Span {
        Span { start: self.row.start, end: self.row.start + u32::from(self.row.length) }
    }

    pub fn line(self) -> u32 {
        self.row.line
    }

    #[inline]
    pub fn role(self) -> Role {
        Role::ALL[usize::from(self.row.scope_and_role & 3)]
    }

    /// The type of `THIS` where the reference stands.
    #[inline]
    pub fn scope(self) -> Scope {
        Scope::ALL[usize::from(self.row.scope_and_role >> 2)]
    }

    /// The innermost definition that holds it.
    pub fn owner(self) -> Option<Definition<'a>> {
        self.file.owner_at(self.row.start)
    }
}

impl fmt::Debug for Reference<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (role, target, name) = (self.role(), self.target(), self.name());
        write!(formatter, "{role:?} {target:?} {name} at {:?}:{}", self.file, self.line())
    }
}

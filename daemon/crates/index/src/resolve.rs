//! From a name to its definitions and usages, and which of several definitions the game uses.

use std::cmp::Reverse;

use hashbrown::HashMap;
use hoi4d_rules::{
    Duplicates, Ids, Kind, Language, Target, anchors_in, is_pattern, name_hash, pattern_matches,
};
use hoi4d_syntax::{localisation, nearest};
use serde::Serialize;

use crate::names::Side;
use crate::{Definition, Reference, Snapshot, SourceError, SourceFile};

/// From most certain to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Resolution {
    Unique,
    /// Several are loaded, and it is known which one the game keeps.
    Winner,
    /// Several are loaded, and all take effect.
    Merged,
    /// Several are loaded, and it is not known which one the game keeps.
    Ambiguous,
}

/// Every definition of one id.
#[derive(Debug)]
pub struct Resolved<'a> {
    pub resolution: Resolution,
    /// Higher layers first. Localisation is resolved for each language, English first.
    pub active: Vec<Definition<'a>>,
    /// Loaded, but beaten by an active one.
    pub overridden: Vec<Definition<'a>>,
    /// In files that a higher layer hides.
    pub shadowed: Vec<Definition<'a>>,
}

impl Snapshot {
    /// The files with a name that may be `name`, highest layer first, and its number in each.
    #[inline]
    fn candidates(
        &self,
        side: Side,
        name: &str,
    ) -> impl Iterator<Item = (SourceFile<'_>, u32)> + use<'_> {
        self.with_hash(side, name_hash(name.as_bytes()))
    }

    #[inline]
    fn with_hash(&self, side: Side, hash: u32) -> impl Iterator<Item = (SourceFile<'_>, u32)> {
        self.mounts().iter().enumerate().rev().flat_map(move |(order, mount)| {
            mount
                .layer
                .find(side, hash)
                .map(move |(file, name)| (SourceFile::new(self, order, file), name))
        })
    }

    /// Definitions of any kind whose id is `name` in some spelling, hidden ones included.
    /// They come in no stated order.
    #[inline]
    pub fn definitions_like<'a>(&'a self, name: &str) -> impl Iterator<Item = Definition<'a>> {
        let alike = move |&(file, index): &(SourceFile<'_>, u32)| {
            Kind::EVENT.same_id(file.facts().name(index), name)
        };
        self.candidates(Side::Defined, name)
            .filter(alike)
            .flat_map(|(file, index)| file.definitions_of(index))
    }

    /// References of any kind to `name` in some spelling, in loaded files, in no stated order.
    pub fn references_like<'a>(&'a self, name: &str) -> impl Iterator<Item = Reference<'a>> {
        let alike = move |&(file, index): &(SourceFile<'_>, u32)| {
            Kind::EVENT.same_id(file.facts().name(index), name) && !file.is_hidden()
        };
        self.candidates(Side::Used, name)
            .filter(alike)
            .flat_map(|(file, index)| file.references_to(index))
    }

    /// Whether a loaded file defines this id as one of the target's kinds.
    pub fn is_defined(&self, target: impl Into<Target>, id: &str) -> bool {
        let target = target.into();
        let mut fitting = self.definitions_like(id).filter(|found| target.accepts(found.kind()));
        fitting.any(|found| found.kind().same_id(found.id(), id) && !found.file.is_hidden())
            || target.kinds().iter().any(|kind| kind.ids() == Ids::Path) && self.file(id).is_some()
    }

    pub fn resolve(&self, kind: Kind, id: &str) -> Resolved<'_> {
        let mut all: Vec<_> = self
            .definitions_like(id)
            .filter(|found| found.kind() == kind && kind.same_id(found.id(), id))
            .collect();
        all.sort_by_key(|found| {
            let language = found.language().map_or(u8::MAX, Language::index);
            (language, Reverse(found.file.load_order()), found.file.path(), found.span())
        });
        let (shadowed, loaded): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|found| found.file.is_hidden());
        let mut resolved = Resolved {
            resolution: Resolution::Unique,
            active: Vec::new(),
            overridden: Vec::new(),
            shadowed,
        };
        for rivals in loaded.chunk_by(|a, b| a.language() == b.language()) {
            let survives = survivors(kind, rivals);
            let (active, overridden): (Vec<_>, Vec<_>) =
                rivals.iter().copied().partition(|&found| survives(found));
            resolved.resolution = resolved.resolution.max(match (rivals.len(), active.len()) {
                (1, _) => Resolution::Unique,
                (_, 1) => Resolution::Winner,
                _ if kind.duplicates() == Duplicates::Merged => Resolution::Merged,
                _ => Resolution::Ambiguous,
            });
            resolved.active.extend(active);
            resolved.overridden.extend(overridden);
        }
        resolved
    }

    /// The definition that the game uses or, where that is not known, the highest layer's.
    pub fn definition(&self, kind: Kind, id: &str) -> Option<Definition<'_>> {
        self.resolve(kind, id).active.first().copied()
    }

    /// Every definition of a kind in loaded files, overridden ones too, by layer, path and place.
    pub fn definitions(&self, kind: Kind) -> impl Iterator<Item = Definition<'_>> {
        self.files()
            .flat_map(move |file| file.definitions().filter(move |found| found.kind() == kind))
    }

    /// Every reference to an id in loaded files: the mod's first, then by path and place.
    ///
    /// A spelling that differs only in letter case counts, unless it is defined itself.
    pub fn usages(&self, kind: Kind, id: &str) -> Vec<Reference<'_>> {
        self.usages_of_any(&[kind], id)
    }

    /// The same for an id that several kinds have.
    pub fn usages_of_any(&self, kinds: &[Kind], id: &str) -> Vec<Reference<'_>> {
        let mut spellings = HashMap::new();
        let mut means_id = |kind: Kind, name| {
            let differs_in_case =
                || str::eq_ignore_ascii_case(name, id) && !self.is_defined(kind, name);
            kind.same_id(name, id) || *spellings.entry((kind, name)).or_insert_with(differs_in_case)
        };
        in_order(self.references_like(id).filter(|found| {
            kinds.iter().any(|&kind| found.target().accepts(kind) && means_id(kind, found.name()))
        }))
    }

    /// Places that may or may not mean an id: the same word where the rule table cannot say what
    /// it is, and names that the game completes at run time. In the order of [`Snapshot::usages`].
    pub fn possible_usages(&self, kinds: &[Kind], id: &str) -> Vec<Reference<'_>> {
        let untyped = |found: &Reference<'_>| found.target() == Kind::UNKNOWN.into();
        let completes = |&(file, index): &(SourceFile<'_>, u32)| {
            let pattern = file.facts().name(index);
            pattern != id && pattern_matches(pattern, id) && !file.is_hidden()
        };
        let anchored = anchors_in(id).into_iter().flat_map(|it| self.with_hash(Side::Anchored, it));
        let patterns =
            anchored.filter(completes).flat_map(|(file, index)| file.references_to(index));
        let patterns = patterns.filter(|found| {
            untyped(found) || kinds.iter().any(|&kind| found.target().accepts(kind))
        });
        in_order(self.references_like(id).filter(untyped).chain(patterns))
    }

    /// The active definitions from whose id the game builds this name, as it does a focus's title.
    pub fn derivers(&self, kind: Kind, name: &str) -> Vec<Definition<'_>> {
        let owners = Kind::all()
            .flat_map(|owner| owner.derives().iter().map(move |derived| (owner, derived)));
        let fitting = owners.filter(|(_, derived)| derived.0 == kind);
        fitting
            .filter_map(|(owner, (_, template))| self.definition(owner, template.id_in(name)?))
            .collect()
    }

    /// The first reference to an id by layer, path and place, so the game's if it has any. Unlike
    /// [`Snapshot::usages`], it reads the references of one file only.
    pub fn first_usage(&self, kind: Kind, id: &str) -> Option<Reference<'_>> {
        let mut files: Vec<_> = self.candidates(Side::Used, id).collect();
        files.sort_by_key(|&(file, index)| (file.load_order(), file.path(), index));
        let fitting = files.into_iter().filter(|&(file, index)| {
            kind.same_id(file.facts().name(index), id) && !file.is_hidden()
        });
        let mut references = fitting.flat_map(|(file, index)| file.references_to(index));
        references.find(|found| found.target().accepts(kind))
    }

    /// Loaded definitions whose ids are completed at run time, such as the flag `met_@ROOT`.
    pub fn pattern_definitions(&self) -> impl Iterator<Item = Definition<'_>> {
        self.patterns(Side::Defined).flat_map(|(file, index)| file.definitions_of(index))
    }

    /// References whose names are completed at run time, such as `tier_[N]_grant`.
    pub fn pattern_references(&self) -> impl Iterator<Item = Reference<'_>> {
        self.patterns(Side::Used).flat_map(|(file, index)| file.references_to(index))
    }

    fn patterns(&self, side: Side) -> impl Iterator<Item = (SourceFile<'_>, u32)> {
        self.candidates(side, "[").filter(|&(file, index)| {
            is_pattern(file.facts().name(index).as_bytes()) && !file.is_hidden()
        })
    }

    /// Defined ids of these kinds within a few edits of `name`, nearest first.
    pub fn near_names(&self, kinds: &[Kind], name: &str, limit: usize) -> Vec<&str> {
        let definitions = self.files().flat_map(SourceFile::definitions);
        nearest(
            name,
            definitions.filter(|found| kinds.contains(&found.kind())).map(Definition::id),
            limit,
        )
    }

    /// The text of a localisation key, as written: in `language`, or else the first that has it.
    pub fn text(&self, key: &str, language: Language) -> Result<Option<String>, SourceError> {
        let active = self.resolve(Kind::LOCALISATION, key).active;
        let found =
            active.iter().find(|found| found.language() == Some(language)).or(active.first());
        let read = |found: &Definition<'_>| {
            let entry = found.file.read_span(found.span())?;
            Ok(String::from_utf8_lossy(localisation::value_of(&entry)).into_owned())
        };
        found.map(read).transpose()
    }
}

/// The mod's first, then by path and place.
fn in_order<'a>(references: impl Iterator<Item = Reference<'a>>) -> Vec<Reference<'a>> {
    let mut references: Vec<_> = references.collect();
    // Each name's rows come together and in order, so the sort has little to do.
    references.sort_by(|a, b| {
        let place = |found: &Reference<'a>| (Reverse(found.file.load_order()), found.file.path());
        if a.file == b.file { a.span().cmp(&b.span()) } else { place(a).cmp(&place(b)) }
    });
    references
}

/// Tells which of the loaded definitions of one id may be the one that the game keeps.
fn survivors<'a>(
    kind: Kind,
    rivals: &[Definition<'a>],
) -> Box<dyn Fn(Definition<'a>) -> bool + 'a> {
    if kind == Kind::LOCALISATION {
        let replaces = |found: Definition<'_>| found.file.path().replaces_texts();
        let any_replaces = rivals.iter().any(|&found| replaces(found));
        return Box::new(move |found| replaces(found) || !any_replaces);
    }
    // Files are read in byte order of name, whatever their layer. How subfolders sort is not
    // known, so a winner must win both by name and by path.
    let winner = |by_path: bool| {
        let order = |found: &&Definition<'a>| {
            let path = found.file.path();
            let folder =
                if by_path { path.folder().to_ascii_lowercase() + "/" } else { String::new() };
            (folder + path.name(), found.file.load_order(), found.span().start)
        };
        match kind.duplicates() {
            Duplicates::First => rivals.iter().min_by_key(order).copied(),
            Duplicates::Last => rivals.iter().max_by_key(order).copied(),
            Duplicates::Merged | Duplicates::Ambiguous => None,
        }
    };
    let winners = [winner(false), winner(true)];
    Box::new(move |found| winners[0].is_none() || winners.contains(&Some(found)))
}

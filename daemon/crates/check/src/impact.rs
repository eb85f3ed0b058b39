//! Which of the mod's files a change can affect.
//!
//! A file's findings depend on its own facts, on who defines the names that it holds, and on the
//! [`Knowledge`]. So a change is reduced to the names whose definitions differ, with the names that
//! the checks derive from those, and a file is affected if it holds one of them.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use hoi4d_index::{Definition, Digest, Snapshot, SourceError, SourceFile};
use hoi4d_layers::{GamePath, RootKind};
use hoi4d_rules::{Duplicates, Kind, Language, name_hash};

use crate::knowledge::Knowledge;
use crate::patterns::Patterns;
use crate::references::{TEXTURE_EXTENSIONS, Use};

/// The same for snapshots that differ only in the mod's files, and not in what they replace.
pub(crate) fn stack_key(snapshot: &Snapshot) -> Digest {
    let layers = snapshot.mounts().iter().map(|mount| {
        let content = (mount.kind != RootKind::Mod).then(|| mount.layer.digest());
        (mount.kind, mount.layer.root(), content, mount.replace_paths().collect::<Vec<_>>())
    });
    Digest::of_value(&layers.collect::<Vec<_>>())
}

/// The paths whose findings may differ between two snapshots. Nothing if any may.
pub(crate) fn affected(
    before: &Snapshot,
    after: &Snapshot,
) -> Result<Option<HashSet<GamePath>>, SourceError> {
    let (then, now) = (Knowledge::of(before)?, Knowledge::of(after)?);
    let is_comparable = then.key == now.key && stack_key(before) == stack_key(after);
    let Some(changed) = after.changed_since(before).filter(|_| is_comparable) else {
        return Ok(None);
    };
    let mut impact =
        Impact { patterns: then.patterns.differences(&now.patterns), ..Impact::default() };
    if !Arc::ptr_eq(&then.needs, &now.needs) {
        impact.names.extend(then.needs.differences(&now.needs));
    }
    let mut seen = HashSet::new();
    for path in &changed {
        let (old, new) = (before.mod_file(path.as_str()), after.mod_file(path.as_str()));
        let offered = [(before, old), (after, new)].map(|(snapshot, file)| {
            let lower = snapshot.files_at(path.as_str()).filter(|lower| !lower.is_in_mod());
            lower.filter(|lower| !lower.is_hidden()).chain(file).flat_map(offers).collect()
        });
        let mut surplus = HashMap::new();
        for (offers, sign) in unpaired(offered, PartialEq::eq).into_iter().zip([-1, 1]) {
            offers.into_iter().for_each(|offer| *surplus.entry(offer).or_insert(0) += sign);
        }
        for ((kind, name, _), _) in surplus.into_iter().filter(|&(_, count)| count != 0) {
            if seen.insert((kind, name)) {
                impact.add_name(after, kind, name);
            }
        }
        if old.is_some() != new.is_some() {
            impact.add_path(path);
        }
        let defined =
            [old, new].map(|it| it.into_iter().flat_map(SourceFile::definitions).collect());
        let [_, moved] = unpaired(defined, |a: &Definition<'_>, b| {
            (a.line(), a.kind(), a.language(), a.id()) == (b.line(), b.kind(), b.language(), b.id())
        });
        moved.into_iter().for_each(|found| impact.add_rivals(after, found));
    }
    impact.paths.extend(changed);
    Ok(Some(impact.holders(after)))
}

/// Two lists without the items that are alike at the same place from their starts, or from their ends.
fn unpaired<T>(mut lists: [Vec<T>; 2], is_alike: impl Fn(&T, &T) -> bool) -> [Vec<T>; 2] {
    let from_ends = lists[0].iter().rev().zip(lists[1].iter().rev());
    let tail = from_ends.take_while(|(old, new)| is_alike(old, new)).count();
    lists.iter_mut().for_each(|list| list.truncate(list.len() - tail));
    let alike: Vec<_> =
        lists[0].iter().zip(&lists[1]).map(|(old, new)| is_alike(old, new)).collect();
    for list in &mut lists {
        let mut alike = alike.iter();
        list.retain(|_| alike.next() != Some(&true));
    }
    lists
}

/// A file's definitions, and its untyped mentions, which may be writes.
fn offers(file: SourceFile<'_>) -> impl Iterator<Item = (Kind, &str, Option<Language>)> {
    let mentions = file.references().filter(|used| used.target() == Kind::UNKNOWN.into());
    let definitions = file.definitions().map(|found| (found.kind(), found.id(), found.language()));
    definitions.chain(mentions.map(|used| (Kind::UNKNOWN, used.name(), None)))
}

#[derive(Default)]
struct Impact<'a> {
    paths: HashSet<GamePath>,
    names: HashSet<u32>,
    namespaces: HashSet<u32>,
    sprites: HashSet<&'a str>,
    patterns: Patterns,
    /// The ids whose rivals are among the paths.
    rivalled: HashSet<(Kind, &'a str, Option<Language>)>,
}

impl<'a> Impact<'a> {
    fn add_name(&mut self, snapshot: &Snapshot, kind: Kind, name: &'a str) {
        self.names.insert(name_hash(name.as_bytes()));
        let modifiers = kind.modifiers().iter().map(|template| template.apply(name));
        self.names.extend(modifiers.map(|modifier| name_hash(modifier.as_bytes())));
        match kind {
            Kind::EVENT_NAMESPACE => _ = self.namespaces.insert(name_hash(name.as_bytes())),
            Kind::SPRITE => _ = self.sprites.insert(name),
            _ => {}
        }
        // What hides a lower definition is told whether that one is still missed.
        for hidden in snapshot.definitions_like(name).filter(|found| found.file.is_hidden()) {
            let hiders = [hidden.file.path().as_str(), "descriptor.mod"];
            let hiders = hiders.into_iter().flat_map(|path| snapshot.files_at(path));
            self.paths.extend(hiders.map(|file| file.path().clone()));
        }
    }

    fn add_path(&mut self, path: &GamePath) {
        let path = path.as_str();
        let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
        let others = TEXTURE_EXTENSIONS.map(|extension| format!("{stem}.{extension}"));
        let spellings = others.iter().map(String::as_str).chain([path]);
        self.names.extend(spellings.map(|name| name_hash(name.as_bytes())));
    }

    /// A duplicate's message cites the line of the other definition, which may have moved.
    fn add_rivals(&mut self, snapshot: &Snapshot, found: Definition<'a>) {
        if found.kind().duplicates() != Duplicates::Merged
            && self.rivalled.insert((found.kind(), found.id(), found.language()))
        {
            let rivals = snapshot.definitions_like(found.id()).filter(|other| {
                (other.kind(), other.language()) == (found.kind(), found.language())
                    && other.file != found.file
            });
            self.paths.extend(rivals.map(|other| other.file.path().clone()));
        }
    }

    fn holders(mut self, snapshot: &Snapshot) -> HashSet<GamePath> {
        if self.names.is_empty() && self.patterns.is_empty() {
            return self.paths;
        }
        // Every name in the mod is tried, so a miss must cost one load.
        let mut bits = vec![0u64; 1024];
        self.names.iter().for_each(|&hash| bits[hash as usize / 64 % 1024] |= 1 << (hash % 64));
        let is_changed = |hash: u32| {
            bits[hash as usize / 64 % 1024] >> (hash % 64) & 1 == 1 && self.names.contains(&hash)
        };
        let in_namespace = |found: Definition<'_>| {
            found.kind() == Kind::EVENT
                && found.id().rsplit_once('.').is_some_and(|(namespace, _)| {
                    self.namespaces.contains(&name_hash(namespace.as_bytes()))
                })
        };
        let shows_sprite = |used: hoi4d_index::Reference<'_>| {
            used.target() == Kind::SPRITE.into() && self.sprites.contains(Use::from(used).written())
        };
        let fits_pattern = |used: hoi4d_index::Reference<'_>| {
            self.patterns.could_build(used.target(), used.name())
        };
        let holders = snapshot.mod_files().filter(|file| {
            file.name_hashes().any(is_changed)
                || !self.namespaces.is_empty() && file.definitions().any(in_namespace)
                || !self.sprites.is_empty() && file.references().any(shows_sprite)
                || !self.patterns.is_empty() && file.references().any(fits_pattern)
        });
        self.paths.extend(holders.map(|file| file.path().clone()));
        self.paths
    }
}

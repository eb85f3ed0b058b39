//! Every technology and doctrine of a workspace, and the links between them.

use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};
use hoi4d_index::{Definition, Snapshot, SourceError};
use hoi4d_rules::Kind;
use hoi4d_syntax::nearest;
use hoi4d_tool::ToolError;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::tech::{Declared, Relation, Tech, declared_links};
use crate::{TECH_FOLDER_NOT_FOUND, TECH_NOT_FOUND};

pub(crate) const FOLDERS: [&str; 2] = ["common/technologies", "common/doctrines"];
const KINDS: [&str; 4] = ["technology", "grand_doctrine", "doctrine_track", "subdoctrine"];

pub(crate) struct Tree<'a> {
    /// In the order in which the game reads them.
    pub(crate) techs: Vec<Tech<'a>>,
    pub(crate) links: Vec<Link>,
    by_id: HashMap<(Kind, &'a str), usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) relation: Relation,
    /// Whether the second takes its grid from the first.
    pub(crate) lays_out: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Direction {
    Prerequisites,
    Descendants,
    #[default]
    Both,
}

/// The arguments that narrow a call to some technologies.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Filter {
    /// A technology or doctrine.
    pub(crate) technology_id: Option<String>,
    pub(crate) folder_id: Option<String>,
    pub(crate) category_id: Option<String>,
}

/// The definitions that the game uses, in the order in which it reads them.
pub(crate) fn definitions(snapshot: &Snapshot) -> Vec<Definition<'_>> {
    let kinds = KINDS.map(Kind::named);
    let mut files: Vec<_> =
        FOLDERS.into_iter().flat_map(|folder| snapshot.files_under(folder)).collect();
    files.sort_by_key(|file| file.path().name());
    let all = files.into_iter().flat_map(|file| file.definitions());
    all.filter(|found| {
        kinds.contains(&Some(found.kind()))
            && snapshot.definition(found.kind(), found.id()) == Some(*found)
    })
    .collect()
}

impl<'a> Tree<'a> {
    pub(crate) fn of(snapshot: &'a Snapshot) -> Result<Tree<'a>, SourceError> {
        let (mut techs, mut declared) = (Vec::new(), Vec::new());
        for same_file in definitions(snapshot).chunk_by(|a, b| a.file == b.file) {
            let script = same_file[0].file.script()?;
            for &found in same_file {
                let Some(node) = script.node_at(found.span()) else { continue };
                declared.extend(declared_links(node).into_iter().map(|link| (techs.len(), link)));
                techs.push(Tech::read(found, node));
            }
        }
        let by_id = (0..).zip(&techs).map(|(at, it)| ((it.found.kind(), it.id()), at)).collect();
        let mut tree = Tree { techs, links: Vec::new(), by_id };
        let track = Kind::named("doctrine_track");
        for (own, Declared { relation, other: name, is_incoming, lays_out }) in declared {
            // Where a doctrine has a technology's name, links mean the one of their own sort.
            let kind = track.filter(|_| relation == Relation::Offers);
            let Some(other) = tree.find(kind.unwrap_or(tree.techs[own].found.kind()), &name) else {
                tree.techs[own].dangling.push((relation, name));
                continue;
            };
            let (from, to) = if is_incoming { (other, own) } else { (own, other) };
            tree.techs[from].outgoing.push(tree.links.len());
            tree.techs[to].incoming.push(tree.links.len());
            tree.links.push(Link { from, to, relation, lays_out });
        }
        Ok(tree)
    }

    pub(crate) fn find(&self, kind: Kind, id: &str) -> Option<usize> {
        self.by_id.get(&(kind, id)).copied()
    }

    /// Of any kind. A technology comes before a doctrine of its name.
    pub(crate) fn named(&self, id: &str) -> Result<usize, ToolError> {
        KINDS.iter().find_map(|kind| self.find(Kind::named(kind)?, id)).ok_or_else(|| {
            ToolError::new(TECH_NOT_FOUND, format!("there is no technology or doctrine `{id}`"))
                .suggest(nearest(id, self.techs.iter().map(Tech::id), 5))
        })
    }

    /// What passes every filter that is given.
    pub(crate) fn select(&self, filter: &Filter) -> Result<Vec<usize>, ToolError> {
        let mut selected = match &filter.technology_id {
            Some(id) => vec![self.named(id)?],
            None => (0..self.techs.len()).collect(),
        };
        if let Some(folder) = &filter.folder_id {
            let members = self.folder(folder)?;
            selected.retain(|index| members.binary_search(index).is_ok());
        }
        if let Some(category) = &filter.category_id {
            let known = || self.techs.iter().flat_map(|tech| &tech.categories).map(String::as_str);
            if !known().any(|own| own == category) {
                return Err(ToolError::new(
                    TECH_NOT_FOUND,
                    format!("no technology is in the category `{category}`"),
                )
                .suggest(nearest(category, known(), 5)));
            }
            selected.retain(|&index| self.techs[index].categories.contains(category));
        }
        Ok(selected)
    }

    /// In the order in which they first appear.
    pub(crate) fn folders(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        self.techs
            .iter()
            .flat_map(|tech| &tech.places)
            .map(|(name, _)| name.as_str())
            .filter(|name| seen.insert(*name))
            .collect()
    }

    /// Sorted. A doctrine folder holds all that its grand doctrines offer.
    pub(crate) fn folder(&self, name: &str) -> Result<Vec<usize>, ToolError> {
        let mut members: Vec<_> =
            (0..self.techs.len()).filter(|&index| self.techs[index].is_in(name)).collect();
        for _ in 0..2 {
            members.extend(
                members
                    .iter()
                    .flat_map(|&index| self.after(index, Relation::Offers))
                    .collect::<Vec<_>>(),
            );
        }
        members.sort_unstable();
        members.dedup();
        if members.is_empty() {
            let known = self.folders();
            let error =
                ToolError::new(TECH_FOLDER_NOT_FOUND, format!("nothing is in the folder `{name}`"));
            return Err(error
                .suggest(nearest(name, known.iter().copied(), 3))
                .with("folders", known));
        }
        Ok(members)
    }

    pub(crate) fn before(
        &self,
        index: usize,
        relation: Relation,
    ) -> impl Iterator<Item = usize> + Clone {
        self.techs[index]
            .incoming
            .iter()
            .map(|&link| self.links[link])
            .filter(move |link| link.relation == relation)
            .map(|link| link.from)
    }

    pub(crate) fn after(
        &self,
        index: usize,
        relation: Relation,
    ) -> impl Iterator<Item = usize> + Clone {
        self.techs[index]
            .outgoing
            .iter()
            .map(|&link| self.links[link])
            .filter(move |link| link.relation == relation)
            .map(|link| link.to)
    }

    /// Those that exclude it, or that it excludes.
    pub(crate) fn rivals(&self, index: usize) -> impl Iterator<Item = usize> {
        self.after(index, Relation::Exclusive).chain(self.before(index, Relation::Exclusive))
    }

    /// What lies within some steps of a technology, nearest first.
    pub(crate) fn around(&self, start: usize, direction: Direction, depth: usize) -> Vec<usize> {
        let ways: &[bool] = match direction {
            Direction::Prerequisites => &[true],
            Direction::Descendants => &[false],
            Direction::Both => &[true, false],
        };
        let mut found = Vec::new();
        for &goes_up in ways {
            let (mut unread, mut seen) =
                (VecDeque::from([(0, start)]), HashSet::<_>::from([start]));
            while let Some((steps, index)) = unread.pop_front() {
                found.push((steps, index));
                let tech = &self.techs[index];
                for &link in if goes_up { &tech.incoming } else { &tech.outgoing } {
                    let Link { from, to, relation, .. } = self.links[link];
                    let next = if goes_up { from } else { to };
                    if relation != Relation::Exclusive && steps < depth && seen.insert(next) {
                        unread.push_back((steps + 1, next));
                    }
                }
            }
        }
        found.sort_by_key(|&(steps, _)| steps);
        let mut seen = HashSet::new();
        found.into_iter().map(|(_, index)| index).filter(|&index| seen.insert(index)).collect()
    }

    /// Which can be reached by research alone, if `without` cannot.
    pub(crate) fn researchable(&self, without: &[usize]) -> Vec<bool> {
        let (mut done, mut unread) =
            (vec![false; self.techs.len()], Vec::from_iter((0..self.techs.len()).rev()));
        while let Some(index) = unread.pop() {
            let has_any = |relation| {
                self.before(index, relation).next().is_none()
                    || self.before(index, relation).any(|parent| done[parent])
            };
            let is_open = [Relation::Path, Relation::SubTechnology, Relation::Offers]
                .into_iter()
                .all(has_any)
                && self.before(index, Relation::Dependency).all(|needed| done[needed]);
            if is_open && !done[index] && !without.contains(&index) {
                done[index] = true;
                unread.extend(self.techs[index].outgoing.iter().map(|&link| self.links[link].to));
            }
        }
        done
    }
}

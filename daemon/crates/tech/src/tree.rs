//! Every technology and doctrine of a workspace, and the links between them.

use std::collections::VecDeque;

use hashbrown::HashMap;
use hoi4d_index::{Definition, Snapshot, SourceError};
use hoi4d_rules::Kind;
use hoi4d_scene::Point;
use hoi4d_syntax::{Node, nearest};
use hoi4d_tool::ToolError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{TECH_FOLDER_NOT_FOUND, TECH_NOT_FOUND};

pub(crate) const FOLDERS: [&str; 2] = ["common/technologies", "common/doctrines"];
const KINDS: [&str; 4] = ["technology", "grand_doctrine", "doctrine_track", "subdoctrine"];
const UNLOCKS: [(&str, &str); 5] = [
    ("enable_equipments", "equipment"),
    ("enable_equipment_modules", "equipment_module"),
    ("enable_subunits", "sub_unit"),
    ("enable_building", "building"),
    ("enable_tactic", "combat_tactic"),
];

pub(crate) struct Tree<'a> {
    /// In the order in which the game reads them.
    pub(crate) techs: Vec<Tech<'a>>,
    pub(crate) links: Vec<Link>,
    /// Links to names that nothing defines.
    pub(crate) dangling: Vec<(usize, Relation, String)>,
    by_id: HashMap<&'a str, usize>,
}

pub(crate) struct Tech<'a> {
    pub(crate) found: Definition<'a>,
    pub(crate) year: Option<i64>,
    pub(crate) cost: Option<f64>,
    /// Each folder, and the position in it.
    pub(crate) places: Vec<(String, Option<Point>)>,
    pub(crate) categories: Vec<String>,
    /// Each with the name of its kind.
    pub(crate) unlocks: Vec<(&'static str, String)>,
    pub(crate) is_doctrine: bool,
    pub(crate) is_small: bool,
    /// It has an `allow_branch`, so it and what follows it may be hidden.
    pub(crate) is_conditional: bool,
    pub(crate) icon: Option<String>,
    pub(crate) name_key: Option<String>,
    pub(crate) incoming: Vec<usize>,
    pub(crate) outgoing: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Relation {
    /// Any one of a technology's incoming paths is enough.
    Path,
    /// All of its dependencies are needed.
    Dependency,
    SubTechnology,
    /// As declared on the first of the two.
    Exclusive,
    /// From a grand doctrine to a track, and from a track to a subdoctrine.
    Offers,
}

#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) relation: Relation,
    /// Whether the second takes its grid from the first.
    pub(crate) lays_out: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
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

/// A link as a block declares it: the other's name, and whether that is the link's start.
struct Declared(Relation, String, bool, bool);

impl<'a> Tech<'a> {
    pub(crate) fn id(&self) -> &'a str {
        self.found.id()
    }

    pub(crate) fn position(&self, folder: &str) -> Option<Point> {
        self.places.iter().find(|(name, _)| name == folder)?.1
    }

    pub(crate) fn is_in(&self, folder: &str) -> bool {
        self.places.iter().any(|(name, _)| name == folder)
    }

    fn read(found: Definition<'a>, node: Node<'_>) -> (Tech<'a>, Vec<Declared>) {
        let words = |key| node.all(key).flat_map(words);
        let place = |folder: Node<'_>| {
            let axis = |position: Node<'_>, axis| position.number_of(axis).unwrap_or(0.0) as f32;
            let position = folder
                .get("position")
                .map(|position| Point::new(axis(position, "x"), axis(position, "y")));
            Some((
                folder.text_of("name").or(folder.resolved().map(|name| name.text()))?.into_owned(),
                position,
            ))
        };
        // A doctrine's rewards and milestones unlock things too.
        let unlocked = |entry: Node<'_>| {
            let kind = UNLOCKS.iter().find(|(key, _)| entry.key_is(key)).map(|&(_, kind)| kind);
            let names = kind.into_iter().flat_map(|_| {
                self::words(entry).chain(entry.text_of("building").map(String::from))
            });
            names.zip(kind.into_iter().cycle()).map(|(name, kind)| (kind, name)).collect::<Vec<_>>()
        };
        let unlocks: Vec<_> = node.descendants().flat_map(unlocked).collect();
        let mut declared = Vec::new();
        for path in node.all("path") {
            let lays_out = path.boolean_of("ignore_for_layout") != Some(true);
            declared.extend(
                path.all("leads_to_tech")
                    .flat_map(self::words)
                    .map(|name| Declared(Relation::Path, name, false, lays_out)),
            );
        }
        let needed = node
            .all("dependencies")
            .flat_map(Node::children)
            .filter_map(|entry| Some(entry.key()?.text().into_owned()));
        declared.extend(needed.map(|name| Declared(Relation::Dependency, name, true, false)));
        let lists = [
            ("sub_technologies", Relation::SubTechnology, false),
            ("xor", Relation::Exclusive, false),
            ("tracks", Relation::Offers, false),
            ("track", Relation::Offers, true),
        ];
        for (key, relation, is_start) in lists {
            declared.extend(words(key).map(|name| Declared(relation, name, is_start, false)));
        }
        let is_technology = found.kind() == Kind::TECHNOLOGY;
        let tech = Tech {
            found,
            year: node.number_of("start_year").map(|year| year as i64),
            cost: node.number_of("research_cost").or(node.number_of("xp_cost")),
            places: node.all("folder").filter_map(place).collect(),
            categories: words("categories").collect(),
            is_doctrine: !is_technology
                || node.boolean_of("doctrine") == Some(true)
                || node.get("xp_unlock_cost").is_some(),
            is_small: node.boolean_of("force_use_small_tech_layout") == Some(true)
                || node.get("enable_equipments").is_none(),
            is_conditional: node.all("allow_branch").any(|block| block.children().next().is_some()),
            icon: node.text_of("icon").map(String::from),
            name_key: node.text_of("name").filter(|_| !is_technology).map(String::from),
            unlocks,
            incoming: Vec::new(),
            outgoing: Vec::new(),
        };
        (tech, declared)
    }
}

/// An entry's value, or the items of its list.
pub(crate) fn words(node: Node<'_>) -> impl Iterator<Item = String> {
    node.resolved().into_iter().chain(node.items()).map(|word| word.text().into_owned())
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
            for (tech, links) in same_file
                .iter()
                .filter_map(|&found| Some(Tech::read(found, script.node_at(found.span())?)))
            {
                declared.extend(links.into_iter().map(|link| (techs.len(), link)));
                techs.push(tech);
            }
        }
        // Where a doctrine has a technology's name, links mean the one of their own sort.
        let by_kind: HashMap<_, _> = techs
            .iter()
            .enumerate()
            .map(|(index, tech)| ((tech.found.kind().name(), tech.id()), index))
            .collect();
        let by_id =
            techs.iter().enumerate().rev().map(|(index, tech)| (tech.id(), index)).collect();
        let mut tree = Tree { techs, links: Vec::new(), dangling: Vec::new(), by_id };
        for (own, Declared(relation, name, is_start, lays_out)) in declared {
            let kind = if relation == Relation::Offers {
                "doctrine_track"
            } else {
                tree.techs[own].found.kind().name()
            };
            let Some(&other) = by_kind.get(&(kind, &*name)) else {
                tree.dangling.push((own, relation, name));
                continue;
            };
            let (from, to) = if is_start { (other, own) } else { (own, other) };
            tree.techs[from].outgoing.push(tree.links.len());
            tree.techs[to].incoming.push(tree.links.len());
            tree.links.push(Link { from, to, relation, lays_out });
        }
        Ok(tree)
    }

    pub(crate) fn find(&self, id: &str) -> Option<usize> {
        self.by_id.get(id).copied()
    }

    pub(crate) fn named(&self, id: &str) -> Result<usize, ToolError> {
        self.find(id).ok_or_else(|| {
            ToolError::new(TECH_NOT_FOUND, format!("there is no technology or doctrine `{id}`"))
                .suggest(nearest(id, self.techs.iter().map(Tech::id), 5))
        })
    }

    /// What passes every filter that is given.
    pub(crate) fn select(&self, filter: &Filter) -> Result<Vec<usize>, ToolError> {
        let mut selected = filter
            .technology_id
            .as_ref()
            .map_or(Ok(Vec::from_iter(0..self.techs.len())), |id| {
                self.named(id).map(|index| vec![index])
            })?;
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
        let mut seen = hashbrown::HashSet::new();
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

    /// What lies within some steps of a technology, nearest first.
    pub(crate) fn around(&self, start: usize, direction: Direction, depth: usize) -> Vec<usize> {
        let mut found = Vec::new();
        for goes_up in [true, false].into_iter().filter(|&up| {
            direction != if up { Direction::Descendants } else { Direction::Prerequisites }
        }) {
            let (mut unread, mut seen) =
                (VecDeque::from([(0, start)]), std::collections::HashSet::from([start]));
            while let Some((steps, index)) = unread.pop_front() {
                found.push((steps, index));
                let tech = &self.techs[index];
                let links = if goes_up { &tech.incoming } else { &tech.outgoing }
                    .iter()
                    .map(|&link| self.links[link]);
                let next = links
                    .filter(|link| link.relation != Relation::Exclusive && steps < depth)
                    .map(|link| if goes_up { link.from } else { link.to });
                unread.extend(next.filter(|&next| seen.insert(next)).map(|next| (steps + 1, next)));
            }
        }
        found.sort_by_key(|&(steps, _)| steps);
        let mut seen = hashbrown::HashSet::new();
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

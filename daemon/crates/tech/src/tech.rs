//! What the block of one technology or doctrine says.

use hoi4d_index::Definition;
use hoi4d_rules::Kind;
use hoi4d_scene::Point;
use hoi4d_syntax::Node;
use serde::Serialize;

const UNLOCKS: [(&str, &str); 5] = [
    ("enable_equipments", "equipment"),
    ("enable_equipment_modules", "equipment_module"),
    ("enable_subunits", "sub_unit"),
    ("enable_building", "building"),
    ("enable_tactic", "combat_tactic"),
];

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
    /// The numbers of its links, which the tree fills in.
    pub(crate) incoming: Vec<usize>,
    pub(crate) outgoing: Vec<usize>,
    /// Its links to names that nothing defines.
    pub(crate) dangling: Vec<(Relation, String)>,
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

/// A link as a block declares it.
pub(crate) struct Declared {
    pub(crate) relation: Relation,
    pub(crate) other: String,
    /// Whether the link leads from the other to this one.
    pub(crate) is_incoming: bool,
    pub(crate) lays_out: bool,
}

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

    pub(crate) fn read(found: Definition<'a>, node: Node<'_>) -> Tech<'a> {
        let is_technology = found.kind() == Kind::TECHNOLOGY;
        Tech {
            found,
            year: node.number_of("start_year").map(|year| year as i64),
            cost: node.number_of("research_cost").or(node.number_of("xp_cost")),
            places: node.all("folder").filter_map(place).collect(),
            categories: node.all("categories").flat_map(words).collect(),
            is_doctrine: !is_technology
                || node.boolean_of("doctrine") == Some(true)
                || node.get("xp_unlock_cost").is_some(),
            is_small: node.boolean_of("force_use_small_tech_layout") == Some(true)
                || node.get("enable_equipments").is_none(),
            is_conditional: node.all("allow_branch").any(|block| block.children().next().is_some()),
            icon: node.text_of("icon").map(String::from),
            name_key: node.text_of("name").filter(|_| !is_technology).map(String::from),
            unlocks: unlocks(node),
            incoming: Vec::new(),
            outgoing: Vec::new(),
            dangling: Vec::new(),
        }
    }
}

pub(crate) fn declared_links(node: Node<'_>) -> Vec<Declared> {
    let link = |relation, is_incoming, lays_out| {
        move |other| Declared { relation, other, is_incoming, lays_out }
    };
    let mut links = Vec::new();
    for path in node.all("path") {
        let lays_out = path.boolean_of("ignore_for_layout") != Some(true);
        let names = path.all("leads_to_tech").flat_map(words);
        links.extend(names.map(link(Relation::Path, false, lays_out)));
    }
    let needed = node.all("dependencies").flat_map(Node::children).filter_map(Node::key);
    links.extend(needed.map(|key| key.text().into_owned()).map(link(
        Relation::Dependency,
        true,
        false,
    )));
    for (key, relation, is_incoming) in [
        ("sub_technologies", Relation::SubTechnology, false),
        ("xor", Relation::Exclusive, false),
        ("tracks", Relation::Offers, false),
        ("track", Relation::Offers, true),
    ] {
        links.extend(node.all(key).flat_map(words).map(link(relation, is_incoming, false)));
    }
    links
}

fn place(folder: Node<'_>) -> Option<(String, Option<Point>)> {
    let name = folder.text_of("name").or(folder.resolved().map(|name| name.text()))?;
    let position = folder.get("position").map(|position| {
        let [x, y] = ["x", "y"].map(|axis| position.number_of(axis).unwrap_or(0.0) as f32);
        Point::new(x, y)
    });
    Some((name.into_owned(), position))
}

/// At any depth, since a doctrine's rewards and milestones unlock things too.
fn unlocks(node: Node<'_>) -> Vec<(&'static str, String)> {
    let mut unlocks = Vec::new();
    for entry in node.descendants() {
        if let Some(&(_, kind)) = UNLOCKS.iter().find(|(key, _)| entry.key_is(key)) {
            let names = words(entry).chain(entry.text_of("building").map(String::from));
            unlocks.extend(names.map(|name| (kind, name)));
        }
    }
    unlocks
}

/// An entry's value, or the items of its list.
pub(crate) fn words(node: Node<'_>) -> impl Iterator<Item = String> {
    node.resolved().into_iter().chain(node.items()).map(|word| word.text().into_owned())
}

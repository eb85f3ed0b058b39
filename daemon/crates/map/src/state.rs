//! States and strategic regions as their files give them, and a state's history at a date.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hoi4d_eval::{Date, Moment};
use hoi4d_index::{SourceError, SourceFile};
use hoi4d_syntax::{Node, Span, parse};

use crate::Id;
use crate::tables::parsed;

/// A state or a strategic region. A region has only the first five fields.
pub(crate) struct Area {
    pub(crate) id: Id,
    /// A text key.
    pub(crate) name: String,
    pub(crate) provinces: Vec<Id>,
    pub(crate) span: Span,
    pub(crate) line: u32,
    pub(crate) manpower: Option<f64>,
    pub(crate) category: Option<String>,
    pub(crate) resources: BTreeMap<String, f64>,
    /// `manpower` and the resources, where they are written and are no number.
    pub(crate) unreadable: Vec<String>,
    pub(crate) is_impassable: bool,
    /// What is undated comes first, and then the rest by date.
    pub(crate) history: Vec<Entry>,
}

pub(crate) struct Entry {
    /// With its key as written.
    pub(crate) date: Option<(Date, String)>,
    /// Inside an `if`, so whether it happens is not known.
    pub(crate) is_conditional: bool,
    pub(crate) change: Change,
}

pub(crate) enum Change {
    Owner(String),
    Controller(String),
    /// Added, or else removed.
    Core(String, bool),
    Claim(String, bool),
    Level(Slot, f64),
}

/// Something that history gives a number to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Slot {
    Building(String),
    ProvinceBuilding(Id, String),
    VictoryPoints(Id),
}

impl Slot {
    pub(crate) fn province(&self) -> Option<Id> {
        match *self {
            Slot::Building(_) => None,
            Slot::ProvinceBuilding(id, _) | Slot::VictoryPoints(id) => Some(id),
        }
    }
}

impl std::fmt::Display for Slot {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Slot::Building(name) => write!(formatter, "`{name}`"),
            Slot::ProvinceBuilding(id, name) => write!(formatter, "`{name}` in province {id}"),
            Slot::VictoryPoints(id) => write!(formatter, "victory points in province {id}"),
        }
    }
}

impl Change {
    /// The name that replies give to what it changes.
    pub(crate) fn field(&self) -> &'static str {
        match self {
            Change::Owner(_) => "owner",
            Change::Controller(_) => "controller",
            Change::Core(..) => "cores",
            Change::Claim(..) => "claims",
            Change::Level(Slot::Building(_), _) => "stateBuildings",
            Change::Level(Slot::ProvinceBuilding(..), _) => "provinceBuildings",
            Change::Level(Slot::VictoryPoints(_), _) => "victoryPoints",
        }
    }

    /// What one entry of a history does, unless it is a block of further entries.
    pub(crate) fn of(node: Node<'_>) -> Option<Change> {
        let tag = || node.resolved().map(|tag| tag.text().into_owned());
        Some(match &node.key()?.bytes.to_ascii_lowercase()[..] {
            b"owner" | b"transfer_state_to" | b"set_state_owner_to" => Change::Owner(tag()?),
            b"controller" | b"set_state_controller_to" => Change::Controller(tag()?),
            b"add_core_of" => Change::Core(tag()?, true),
            b"remove_core_of" => Change::Core(tag()?, false),
            b"add_claim_by" => Change::Claim(tag()?, true),
            b"remove_claim_by" => Change::Claim(tag()?, false),
            b"victory_points" => {
                let mut items = node.children();
                let province = items.next()?.resolved().and_then(parsed)?;
                Change::Level(Slot::VictoryPoints(province), items.next()?.number()?)
            }
            _ => return None,
        })
    }
}

/// A state's history played up to a date.
#[derive(Default)]
pub(crate) struct Standing<'a> {
    pub(crate) owner: Option<&'a str>,
    pub(crate) controller: Option<&'a str>,
    pub(crate) cores: Vec<&'a str>,
    pub(crate) claims: Vec<&'a str>,
    pub(crate) levels: BTreeMap<&'a Slot, f64>,
    /// The fields that an `if` may also change.
    pub(crate) uncertain: BTreeSet<&'static str>,
}

impl Area {
    /// Every state or region in a file.
    pub(crate) fn all_in(file: SourceFile<'_>) -> Result<Arc<Vec<Arc<Area>>>, SourceError> {
        file.cached(|| {
            let script = parse(file.read()?);
            let blocks = script
                .root()
                .children()
                .filter(|it| it.key_is("state") || it.key_is("strategic_region"));
            let read = |node: Node<'_>| Area::read(node, node.line()).map(Arc::new);
            let areas: Vec<_> = blocks.filter_map(read).collect();
            let size = |area: &Arc<Area>| 400 + area.provinces.len() * 4 + area.history.len() * 120;
            let size = areas.iter().map(size).sum();
            Ok((areas, size))
        })
    }

    fn read(node: Node<'_>, line: u32) -> Option<Area> {
        let last = |key| node.all(key).last().and_then(Node::resolved);
        let resources = node.all("resources").flat_map(Node::children);
        let resources: Vec<_> = resources.collect();
        let amounts = node.all("manpower").last().into_iter().chain(resources.iter().copied());
        let unreadable = amounts.filter(|it| it.number().is_none()).filter_map(Node::key);
        let mut history = Vec::new();
        node.all("history").for_each(|block| read_history(block, &None, false, &mut history));
        history.sort_by_key(|entry| entry.date.as_ref().map(|date| date.0));
        Some(Area {
            id: parsed(node.get("id")?.resolved()?)?,
            name: last("name").map(|name| name.text().into()).unwrap_or_default(),
            provinces: node.all("provinces").flat_map(Node::items).filter_map(parsed).collect(),
            span: node.span(),
            line,
            manpower: node.all("manpower").last().map_or(Some(0.0), Node::number),
            unreadable: unreadable.map(|key| key.text().into()).collect(),
            category: last("state_category").map(|name| name.text().into()),
            resources: resources
                .into_iter()
                .filter_map(|it| Some((it.key()?.text().into(), it.number()?)))
                .collect(),
            is_impassable: node.boolean_of("impassable") == Some(true),
            history,
        })
    }

    /// As a game that starts on this date has it. A dated block needs a strictly later start, and
    /// no date gives only what is undated.
    pub(crate) fn at(&self, start: Option<Moment>) -> Standing<'_> {
        let mut now = Standing::default();
        let has_happened = |entry: &&Entry| {
            entry.date.as_ref().is_none_or(|(_, text)| Moment::parse(text) < start)
        };
        for Entry { change, is_conditional, .. } in self.history.iter().filter(has_happened) {
            match change {
                _ if *is_conditional => _ = now.uncertain.insert(change.field()),
                Change::Owner(tag) => now.owner = Some(tag),
                Change::Controller(tag) => now.controller = Some(tag),
                Change::Core(tag, is_added) | Change::Claim(tag, is_added) => {
                    let tags = if matches!(change, Change::Core(..)) {
                        &mut now.cores
                    } else {
                        &mut now.claims
                    };
                    tags.retain(|own| own != tag);
                    tags.extend(is_added.then_some(tag.as_str()));
                }
                Change::Level(slot, level) => _ = now.levels.insert(slot, *level),
            }
        }
        now.controller = now.controller.or(now.owner);
        now
    }

    /// Each entry that gives a number.
    pub(crate) fn levels(&self) -> impl Iterator<Item = (&Entry, &Slot)> {
        self.history.iter().filter_map(|entry| match &entry.change {
            Change::Level(slot, _) => Some((entry, slot)),
            _ => None,
        })
    }
}

impl<'a> Standing<'a> {
    pub(crate) fn buildings(&self) -> impl Iterator<Item = (&'a str, f64)> {
        self.levels.iter().filter_map(|(&slot, &level)| match slot {
            Slot::Building(name) => Some((name.as_str(), level)),
            _ => None,
        })
    }

    pub(crate) fn province_buildings(&self) -> impl Iterator<Item = (Id, &'a str, f64)> {
        self.levels.iter().filter_map(|(&slot, &level)| match slot {
            Slot::ProvinceBuilding(id, name) => Some((*id, name.as_str(), level)),
            _ => None,
        })
    }

    pub(crate) fn victory_points(&self) -> impl Iterator<Item = (Id, f64)> {
        self.levels.iter().filter_map(|(&slot, &value)| match slot {
            Slot::VictoryPoints(id) => Some((*id, value)),
            _ => None,
        })
    }
}

pub(crate) fn date_of(node: Node<'_>) -> Option<Date> {
    Date::parse(&node.key()?.text()).filter(|_| node.is_block())
}

pub(crate) fn is_branch(node: Node<'_>) -> bool {
    ["if", "else_if", "else"].iter().any(|key| node.key_is(key))
}

fn read_history(
    block: Node<'_>,
    date: &Option<(Date, String)>,
    is_conditional: bool,
    all: &mut Vec<Entry>,
) {
    let level = |node: Node<'_>| node.number().or_else(|| node.number_of("level"));
    let name = |node: Node<'_>| node.key().map(|key| key.text().into_owned());
    let entry = |change| Entry { date: date.clone(), is_conditional, change };
    for node in block.children() {
        if let Some(own) = date_of(node).zip(name(node)) {
            read_history(node, &Some(own), is_conditional, all);
        } else if is_branch(node) {
            read_history(node, date, true, all);
        } else if node.key_is("buildings") {
            for building in node.children() {
                let slots: Vec<_> = match building.key().and_then(parsed) {
                    Some(id) => building
                        .children()
                        .filter_map(|it| Some((Slot::ProvinceBuilding(id, name(it)?), it)))
                        .collect(),
                    None => {
                        Vec::from_iter(name(building).map(|name| (Slot::Building(name), building)))
                    }
                };
                all.extend(
                    slots
                        .into_iter()
                        .filter_map(|(slot, node)| Some(entry(Change::Level(slot, level(node)?)))),
                );
            }
        } else {
            all.extend(Change::of(node).map(entry));
        }
    }
}

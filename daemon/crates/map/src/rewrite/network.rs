//! Adjacencies, supply nodes and railways, one by one or rebuilt for whole states.

use std::collections::{BTreeMap, VecDeque};

use hashbrown::{HashMap, HashSet};
use hoi4d_edit::check_id;
use hoi4d_index::SourceFile;
use schemars::JsonSchema;
use serde::Deserialize;

use super::editor::{Done, Editor, REMOVE, RowEdit, ensure, invalid, listed, require_rows};
use crate::Id;
use crate::draw::Overlay;
use crate::ground::{Ground, Routes};
use crate::map::{Entity, Map, sorted};
use crate::state::Area;
use crate::tables::{Adjacency, Railway, SupplyNode, Surface, parsed};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct NewAdjacency {
    from: Id,
    to: Id,
    #[serde(rename = "type")]
    kind: Option<String>,
    through: Option<i64>,
    start_x: Option<i32>,
    start_y: Option<i32>,
    stop_x: Option<i32>,
    stop_y: Option<i32>,
    rule: Option<String>,
    comment: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Connect,
    Replace,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Rebuild {
    state_ids: Option<Vec<Id>>,
    mode: Option<Mode>,
    #[schemars(range(min = 1, max = 100))]
    railway_level: Option<u32>,
    #[schemars(range(min = 1, max = 100))]
    capital_railway_level: Option<u32>,
}

fn railway_row(level: u32, path: &[Id]) -> String {
    format!("{level} {} {}", path.len(), listed(path))
}

/// The rows for those of these paths that lead anywhere.
pub(super) fn railway_rows<'a>(level: u32, paths: impl IntoIterator<Item = &'a [Id]>) -> RowEdit {
    RowEdit::Rows(
        paths
            .into_iter()
            .filter(|path| path.len() > 1)
            .map(|path| railway_row(level, path))
            .collect(),
    )
}

pub(super) fn is_railable(map: &Map, id: Id) -> bool {
    map.provinces.is(id, Surface::Land) && map.states.holding(id).is_some()
}

/// The way through the fewest provinces, with both ends.
pub(super) fn path_between(
    routes: &Routes<'_>,
    start: Id,
    is_goal: impl Fn(Id) -> bool,
    is_open: impl Fn(Id) -> bool,
) -> Option<Vec<Id>> {
    let (mut came_from, mut queue): (HashMap<Id, Id>, _) =
        (HashMap::from([(start, start)]), VecDeque::from([start]));
    while let Some(id) = queue.pop_front() {
        if is_goal(id) {
            let mut path: Vec<_> =
                std::iter::successors(Some(id), |&id| (id != start).then(|| came_from[&id]))
                    .collect();
            path.reverse();
            return Some(path);
        }
        for next in routes.from(id).filter(|&next| is_open(next)) {
            queue.extend(came_from.try_insert(next, id).is_ok().then_some(next));
        }
    }
    None
}

impl Editor {
    fn begin_with_supply(&mut self, provinces: &[Id]) -> Done {
        self.trail.overlays.extend([Overlay::Railways, Overlay::SupplyNodes]);
        self.touch(Entity::Province, provinces)
    }

    fn require_land(&self, provinces: &[Id]) -> Done {
        let fits = |&id: &Id| {
            self.map.provinces.is(id, Surface::Land)
                && (is_railable(&self.map, id) || !self.map.states.is_complete)
        };
        provinces
            .iter()
            .try_for_each(|id| ensure(fits(id), || format!("province {id} is not land in a state")))
    }

    pub(super) fn add_adjacency(&mut self, new: NewAdjacency) -> Done {
        let NewAdjacency { from, to, .. } = new;
        self.touch(Entity::Province, &[from, to])?;
        self.trail.overlays.push(Overlay::Adjacencies);
        let through = new.through.unwrap_or(-1);
        if through != -1 {
            self.map.province(Id::try_from(through).unwrap_or(0))?;
        }
        let exists =
            self.map.table::<Adjacency>()?.live().iter().any(|row| row.value.joins(from, to));
        ensure(from != to && !exists, || {
            format!("provinces {from} and {to} are already adjacent")
        })?;
        let (kind, rule) = (new.kind.unwrap_or("sea".into()), new.rule.unwrap_or_default());
        [&kind, &rule]
            .into_iter()
            .filter(|word| !word.is_empty())
            .try_for_each(|word| check_id(word))?;
        let rules = hoi4d_rules::Kind::named("adjacency_rule")
            .filter(|_| !rule.is_empty() && self.map.file("adjacency_rules.txt").is_some());
        ensure(rules.is_none_or(|kind| self.map.snapshot.is_defined(kind, &rule)), || {
            format!("there is no adjacency rule `{rule}`")
        })?;
        let [a, b, c, d] =
            [new.start_x, new.start_y, new.stop_x, new.stop_y].map(|it| it.unwrap_or(-1));
        let comment = new.comment.unwrap_or_default().replace([';', '\n', '\r'], " ");
        self.add_rows::<Adjacency>(&[format!(
            "{from};{to};{kind};{through};{a};{b};{c};{d};{rule};{comment}"
        )])
    }

    pub(super) fn remove_adjacency(&mut self, from: Id, to: Id, kind: Option<String>) -> Done {
        let is_it = |it: &Adjacency| {
            it.joins(from, to)
                && kind.as_ref().is_none_or(|kind| kind.eq_ignore_ascii_case(&it.kind))
        };
        require_rows(self.edit_rows(|_, it| REMOVE.filter(|_| is_it(it)))?, || {
            format!("adjacency of {from} and {to}")
        })?;
        self.trail.overlays.push(Overlay::Adjacencies);
        self.touch(Entity::Province, &self.existing(&[from, to]))
    }

    /// A row that is removed may be one that names provinces which are not there.
    fn existing(&self, provinces: &[Id]) -> Vec<Id> {
        provinces.iter().copied().filter(|&id| self.map.has(Entity::Province, id)).collect()
    }

    pub(super) fn add_supply_node(&mut self, province: Id, level: u32) -> Done {
        self.begin_with_supply(&[province])?;
        self.require_land(&[province])?;
        let exists = self.map.table::<SupplyNode>()?.values().any(|it| it.province == province);
        ensure(!exists, || format!("province {province} has a supply node"))?;
        self.add_rows::<SupplyNode>(&[format!("{level} {province}")])
    }

    pub(super) fn remove_supply_node(&mut self, province: Id) -> Done {
        self.begin_with_supply(&self.existing(&[province]))?;
        let count =
            self.edit_rows(|_, it: &SupplyNode| REMOVE.filter(|_| it.province == province))?;
        require_rows(count, || format!("supply node in province {province}"))
    }

    pub(super) fn add_railway(&mut self, level: u32, provinces: &[Id]) -> Done {
        self.begin_with_supply(provinces)?;
        self.require_land(provinces)?;
        if let Ok(ground) = Ground::of(&self.map)? {
            let routes = ground.routes()?;
            let is_gap = |&&[from, to]: &&[Id; 2]| !routes.touches(from, to);
            if let Some(&[from, to]) = provinces.array_windows().find(is_gap) {
                let way =
                    path_between(&routes, from, |id| id == to, |id| is_railable(&ground.map, id));
                let hint = way.map(|way| format!("; the shortest way is {}", listed(&way)));
                return Err(invalid(format!(
                    "provinces {from} and {to} do not touch{}",
                    hint.unwrap_or_default()
                )));
            }
        }
        self.add_rows::<Railway>(&[railway_row(level, provinces)])
    }

    pub(super) fn remove_railway(&mut self, index: usize) -> Done {
        let table = self.map.table::<Railway>()?;
        let provinces = table.rows.get(index).map(|row| self.existing(&row.value.provinces));
        self.begin_with_supply(&provinces.unwrap_or_default())?;
        let count = self.edit_rows(|own, _: &Railway| REMOVE.filter(|_| own == index))?;
        require_rows(count, || {
            format!("railway with the index {index}, among {}", table.rows.len())
        })
    }

    /// Gives each state a supply node, and joins each node to its owner's capital where land allows.
    pub(super) fn rebuild_supply(&mut self, rebuild: Rebuild) -> Done {
        let ground = Ground::required(&self.map)?;
        let (map, date) = (&ground.map, Some(ground.map.date(None)?.0));
        let chosen = sorted(rebuild.state_ids.unwrap_or_else(|| map.ids(Entity::State)));
        self.touch(Entity::State, &chosen)?;
        self.begin_with_supply(&[])?;
        let is_chosen = |id: &Id| {
            map.states.holding(*id).is_some_and(|state| chosen.binary_search(&state).is_ok())
        };
        if rebuild.mode == Some(Mode::Replace) {
            self.edit_rows(|_, it: &SupplyNode| REMOVE.filter(|_| is_chosen(&it.province)))?;
            self.edit_rows(|_, it: &Railway| {
                it.provinces
                    .iter()
                    .any(is_chosen)
                    .then(|| railway_rows(it.level, it.provinces.split(is_chosen)))
            })?;
        }
        let mut hubs = sorted(
            self.map
                .table::<SupplyNode>()?
                .values()
                .map(|it| it.province)
                .filter(|&id| is_railable(map, id)),
        );
        let served = map.states.holding_any(hubs.iter().copied());
        let is_bare = |state: &&Area| {
            !state.is_impassable
                && chosen.binary_search(&state.id).is_ok()
                && served.binary_search(&state.id).is_err()
        };
        let best = |state: &Area| {
            let points = state
                .at(date)
                .victory_points()
                .filter(|it| state.provinces.contains(&it.0))
                .max_by(|a, b| a.1.total_cmp(&b.1));
            let land: Vec<_> =
                state.provinces.iter().copied().filter(|&id| is_railable(map, id)).collect();
            points
                .map(|it| it.0)
                .filter(|id| land.contains(id))
                .or_else(|| Some(ground.at(ground.anchor(&land)?)?.id))
        };
        let new: Vec<_> = map.states.all().filter(is_bare).filter_map(best).collect();
        self.add_rows::<SupplyNode>(&new.iter().map(|id| format!("1 {id}")).collect::<Vec<_>>())?;
        hubs.extend(new);

        let open = map.states.all().filter(|state| !state.is_impassable);
        let owners: HashMap<_, _> =
            open.filter_map(|state| Some((state.id, state.at(date).owner?))).collect();
        let owner_of = |id: Id| owners.get(&map.states.holding(id)?).copied();
        let mut by_owner: BTreeMap<&str, Vec<Id>> = BTreeMap::new();
        for (hub, owner) in hubs.iter().filter_map(|&hub| Some((hub, owner_of(hub)?))) {
            by_owner.entry(owner).or_default().push(hub);
        }
        let (routes, mut rails, mut rows) = (ground.routes()?, Rails::default(), Vec::new());
        self.map.table::<Railway>()?.values().for_each(|railway| rails.lay(&railway.provinces));
        for (owner, mut hubs) in by_owner.into_iter().filter(|(_, hubs)| hubs.iter().any(is_chosen))
        {
            let capital = capital_of(map, owner)?;
            let is_capital = |id: &Id| capital.is_some() && map.states.holding(*id) == capital;
            // What is already there is joined to before anything is built.
            hubs.sort_by_key(|hub| (!is_capital(hub), is_chosen(hub)));
            let mut joined = HashSet::new();
            for hub in hubs {
                let is_open = |id| is_railable(map, id) && owner_of(id) == Some(owner);
                let path = is_chosen(&hub)
                    .then(|| path_between(&routes, hub, |id| joined.contains(&id), is_open))
                    .flatten();
                if let Some(path) = path.filter(|path| path.len() > 1) {
                    let level = if path.iter().any(is_capital) {
                        rebuild.capital_railway_level.unwrap_or(3)
                    } else {
                        rebuild.railway_level.unwrap_or(1)
                    };
                    rows.push(railway_row(level, &path));
                    rails.lay(&path);
                }
                rails.spread(hub, &mut joined);
            }
        }
        self.add_rows::<Railway>(&rows)
    }
}

#[derive(Default)]
struct Rails(HashMap<Id, Vec<Id>>);

impl Rails {
    fn lay(&mut self, path: &[Id]) {
        for &[a, b] in path.array_windows() {
            self.0.entry(a).or_default().push(b);
            self.0.entry(b).or_default().push(a);
        }
    }

    /// Adds all that can be reached by rail from a province.
    fn spread(&self, start: Id, reached: &mut HashSet<Id>) {
        let mut open = vec![start];
        while let Some(id) = open.pop() {
            if reached.insert(id) {
                open.extend(self.0.get(&id).into_iter().flatten());
            }
        }
    }
}

/// The state that a country's history names. Its file is the one whose name starts with the tag.
fn capital_of(map: &Map, tag: &str) -> Done<Option<Id>> {
    let files = map.snapshot.files_under("history/countries").filter(|file| file.class().is_some());
    let is_its = |file: &SourceFile<'_>| {
        file.path().name().get(..3).is_some_and(|it| it.eq_ignore_ascii_case(tag))
    };
    let file = files.filter(is_its).last();
    let script = file.map(|file| file.script()).transpose()?;
    Ok(script.and_then(|script| parsed(script.root().get("capital")?.resolved()?)))
}

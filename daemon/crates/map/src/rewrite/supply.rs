//! Rebuilds supply: a node in each state, joined by rail to its owner's capital where land allows.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use hoi4d_eval::Moment;
use hoi4d_index::SourceFile;
use schemars::JsonSchema;
use serde::Deserialize;

use super::editor::{Done, Editor, REMOVE};
use super::network::{is_railable, path_between, railway_row, railway_rows};
use crate::Id;
use crate::ground::Ground;
use crate::map::{Entity, Map, sorted};
use crate::state::Area;
use crate::tables::{Railway, SupplyNode, parsed};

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

impl Editor {
    pub(super) fn rebuild_supply(&mut self, rebuild: Rebuild) -> Done {
        let ground = Ground::required(&self.map)?;
        let (map, date) = (&ground.map, ground.map.date(None)?.0);
        let chosen = sorted(rebuild.state_ids.clone().unwrap_or_else(|| map.ids(Entity::State)));
        self.touch(Entity::State, &chosen)?;
        self.begin_with_supply(&[])?;
        let is_chosen = |id: &Id| {
            map.states.holding(*id).is_some_and(|state| chosen.binary_search(&state).is_ok())
        };
        if rebuild.mode == Some(Mode::Replace) {
            self.edit_rows(|_, it: &SupplyNode| REMOVE.filter(|_| is_chosen(&it.province)))?;
            self.edit_rows(|_, it: &Railway| {
                let rest = || railway_rows(it.level, it.provinces.split(is_chosen));
                it.provinces.iter().any(is_chosen).then(rest)
            })?;
        }
        let nodes = self.map.table::<SupplyNode>()?;
        let mut hubs =
            sorted(nodes.values().map(|it| it.province).filter(|&id| is_railable(map, id)));
        let served = map.states.holding_any(hubs.iter().copied());
        let bare = chosen.iter().filter(|id| served.binary_search(id).is_err());
        let bare = bare.filter_map(|&id| map.states.get(id)).filter(|it| !it.is_impassable);
        let new: Vec<_> = bare.filter_map(|state| best_hub(&ground, state, date)).collect();
        self.add_rows::<SupplyNode>(&Vec::from_iter(new.iter().map(|id| format!("1 {id}"))))?;
        hubs.extend(new);
        let rows = joining(&Ground::required(&self.map)?, &hubs, &is_chosen, date, &rebuild)?;
        self.add_rows::<Railway>(&rows)
    }
}

/// The province with the most victory points, or else the one in the middle.
fn best_hub(ground: &Ground, state: &Area, date: Moment) -> Option<Id> {
    let land: Vec<_> =
        state.provinces.iter().copied().filter(|&id| is_railable(&ground.map, id)).collect();
    let now = state.at(Some(date));
    let best =
        now.victory_points().filter(|it| land.contains(&it.0)).max_by(|a, b| a.1.total_cmp(&b.1));
    best.map(|it| it.0).or_else(|| Some(ground.at(ground.anchor(&land)?)?.id))
}

/// The new railways that join each chosen hub to the rest of its owner's, through that owner's land.
fn joining(
    ground: &Ground,
    hubs: &[Id],
    is_chosen: &dyn Fn(&Id) -> bool,
    date: Moment,
    levels: &Rebuild,
) -> Done<Vec<String>> {
    let map = &ground.map;
    let open = map.states.all().filter(|state| !state.is_impassable);
    let owners: HashMap<_, _> =
        open.filter_map(|state| Some((state.id, state.at(Some(date)).owner?))).collect();
    let owner_of = |id: Id| owners.get(&map.states.holding(id)?).copied();
    let mut by_owner: BTreeMap<&str, Vec<Id>> = BTreeMap::new();
    for (hub, owner) in hubs.iter().filter_map(|&hub| Some((hub, owner_of(hub)?))) {
        by_owner.entry(owner).or_default().push(hub);
    }
    let (routes, mut rails, mut rows) = (ground.routes()?, Rails::default(), Vec::new());
    map.table::<Railway>()?.values().for_each(|railway| rails.lay(&railway.provinces));
    for (owner, mut hubs) in by_owner.into_iter().filter(|(_, hubs)| hubs.iter().any(is_chosen)) {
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
                    levels.capital_railway_level.unwrap_or(3)
                } else {
                    levels.railway_level.unwrap_or(1)
                };
                rows.push(railway_row(level, &path));
                rails.lay(&path);
            }
            rails.spread(hub, &mut joined);
        }
    }
    Ok(rows)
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

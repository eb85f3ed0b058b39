//! Adjacencies, supply nodes and railways, one by one.

use std::collections::VecDeque;

use hashbrown::HashMap;
use hoi4d_edit::check_id;
use schemars::JsonSchema;
use serde::Deserialize;

use super::editor::{Done, Editor, REMOVE, RowEdit, ensure, invalid, listed, require_rows};
use crate::Id;
use crate::draw::Overlay;
use crate::ground::{Ground, Routes};
use crate::map::{Entity, Map};
use crate::tables::{Adjacency, Railway, SupplyNode, Surface};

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

pub(super) fn railway_row(level: u32, path: &[Id]) -> String {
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
    pub(super) fn begin_with_supply(&mut self, provinces: &[Id]) -> Done {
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
        let exists = self.map.table::<Adjacency>()?.live().any(|row| row.value.joins(from, to));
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
        let provinces = table.rows.iter().nth(index).map(|row| self.existing(&row.value.provinces));
        self.begin_with_supply(&provinces.unwrap_or_default())?;
        let count = self.edit_rows(|own, _: &Railway| REMOVE.filter(|_| own == index))?;
        require_rows(count, || {
            format!("railway with the index {index}, among {}", table.rows.len())
        })
    }
}

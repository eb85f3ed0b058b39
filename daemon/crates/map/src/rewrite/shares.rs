//! How manpower, resources and buildings pass from one state to another.
//!
//! History gives a building a level at each date, and not a change of level. So each date at which
//! either state names the building is worked out by itself.

use std::collections::BTreeMap;

use hoi4d_index::Snapshot;
use hoi4d_rules::Kind;
use hoi4d_tool::ToolError;

use super::MAP_DATED_STATE_DISTRIBUTION_UNSUPPORTED;
use super::editor::{Done, invalid};
use super::pieces::{Piece, When};
use super::policy::{PROPORTIONAL, Policy, incomplete};
use crate::map::sorted;
use crate::state::{Area, Change, Slot};

/// The base game's buildings that share a state's slots, for when it is absent.
const SLOT_SHARING: [&str; 9] = [
    "arms_factory",
    "industrial_complex",
    "dockyard",
    "synthetic_refinery",
    "fuel_silo",
    "rocket_site",
    "nuclear_reactor",
    "nuclear_reactor_heavy_water",
    "commercial_nuclear_reactor",
];

pub(super) struct BuildingKind {
    shares_slots: bool,
    pub(super) needs_coast: bool,
    pub(super) max_level: Option<f64>,
}

impl BuildingKind {
    pub(super) fn named(snapshot: &Snapshot, name: &str) -> Done<BuildingKind> {
        let Some(definition) = snapshot.definition(Kind::BUILDING, name) else {
            let needs_coast = ["dockyard", "naval_base", "coastal_bunker"].contains(&name);
            let max_level =
                ["naval_base", "bunker", "coastal_bunker"].contains(&name).then_some(10.0);
            return Ok(BuildingKind {
                shares_slots: SLOT_SHARING.contains(&name),
                needs_coast,
                max_level,
            });
        };
        let (script, _) = definition.script()?;
        let own = script.root().descendants().find(|node| node.key_is(name) && node.is_block());
        let field = |key: &str| own?.descendants().find(|node| node.key_is(key));
        let is_set = |key| field(key).and_then(|node| node.resolved()?.boolean()) == Some(true);
        let max_level = field("province_max").or(field("max_level")).and_then(|node| node.number());
        Ok(BuildingKind {
            shares_slots: is_set("shares_slots"),
            needs_coast: is_set("only_costal"),
            max_level,
        })
    }
}

/// What passes from a source to a target.
pub(super) enum Share<'a> {
    /// The source ends.
    All,
    Part {
        /// Of the source's land.
        fraction: f64,
        /// Whether the part that stays, and the part that goes, touch the sea.
        coasts: [bool; 2],
        /// Only a split has one, and only a split copies levels.
        split: Option<&'a Policy>,
    },
}

/// The level that a slot has once the entries of a date have happened.
pub(super) fn level_at(state: &Area, when: &When, slot: &Slot) -> f64 {
    let mut entries = entries(state, slot).filter(|(date, _)| day(date) <= day(when));
    entries.next_back().map_or(0.0, |(_, level)| level)
}

fn day(when: &When) -> Option<hoi4d_eval::Date> {
    when.as_ref().map(|(date, _)| *date)
}

fn entries<'a>(
    state: &'a Area,
    slot: &'a Slot,
) -> impl DoubleEndedIterator<Item = (&'a When, f64)> {
    state.history.iter().filter(|entry| !entry.is_conditional).filter_map(move |entry| match &entry
        .change
    {
        Change::Level(own, level) if own == slot => Some((&entry.date, *level)),
        _ => None,
    })
}

/// Each date at which any of these is set, in order.
pub(super) fn dates(slots: &[(&Area, &Slot)]) -> Vec<When> {
    let mut dates = sorted(
        slots.iter().flat_map(|(state, slot)| entries(state, slot)).map(|(when, _)| when.clone()),
    );
    dates.dedup_by_key(|when| day(when));
    dates
}

/// The least that gives a slot these levels at these dates.
pub(super) fn retimed(
    state: &Area,
    slot: &Slot,
    dates: &[When],
    level: impl Fn(&When) -> f64,
) -> Vec<Piece> {
    let mut last = 0.0;
    let piece = |when: &When| {
        let written = entries(state, slot).rfind(|(date, _)| day(date) == day(when)).map(|it| it.1);
        let wanted = level(when);
        let is_needed = written.unwrap_or(last) != wanted;
        last = wanted;
        is_needed.then(|| Piece::level(when, slot, Some(wanted)))
    };
    dates.iter().filter_map(piece).collect()
}

fn unsupported(state: &Area, name: &str, place: &str) -> ToolError {
    ToolError::new(
        MAP_DATED_STATE_DISTRIBUTION_UNSUPPORTED,
        format!("state {} sets `{name}` {place}", state.id),
    )
}

/// In whole units.
fn part_of(total: f64, fraction: f64) -> f64 {
    (total * fraction).round().min(total.floor()).max(0.0)
}

impl Share<'_> {
    fn method(&self, field: &str) -> &str {
        match self {
            Share::Part { split: Some(policy), .. } => policy.method(field),
            _ => PROPORTIONAL,
        }
    }

    /// What an `exact` policy leaves to the source, and gives to the target.
    fn exact(&self, field: &str) -> Done<Option<[BTreeMap<String, f64>; 2]>> {
        let Share::Part { split: Some(policy), .. } = self else { return Ok(None) };
        let side = |key| match field {
            "manpower" => Ok(BTreeMap::from([(field.into(), policy.detail(field, &[key])?)])),
            _ => policy.detail(field, &[key]),
        };
        let read = || -> Done<_> {
            let sides: [BTreeMap<String, f64>; 2] = [side("source")?, side("destination")?];
            for (name, amount) in sides.iter().flatten() {
                hoi4d_edit::check_id(name)?;
                (*amount >= 0.0).then_some(()).ok_or_else(|| {
                    incomplete(format!("`distribution.{field}` has {amount} `{name}`"))
                })?;
            }
            Ok(sides)
        };
        (policy.method(field) == "exact").then(read).transpose()
    }

    /// How much of each amount goes.
    fn amounts(&self, field: &str, totals: &BTreeMap<String, f64>) -> Done<BTreeMap<String, f64>> {
        if let Some([kept, given]) = self.exact(field)? {
            for name in totals.keys().chain(kept.keys()).chain(given.keys()) {
                let [total, kept, given] =
                    [totals, &kept, &given].map(|all| all.get(name).copied().unwrap_or(0.0));
                if (kept + given - total).abs() > 1e-4 {
                    return Err(incomplete(format!(
                        "the exact shares of `{name}` add up to {}, and the state has {total}",
                        kept + given
                    )));
                }
            }
            return Ok(given);
        }
        let given = |total: f64| match *self {
            Share::All => total,
            Share::Part { fraction, .. } if self.method(field) == PROPORTIONAL => {
                part_of(total, fraction)
            }
            Share::Part { .. } => 0.0,
        };
        Ok(totals.iter().map(|(name, &total)| (name.clone(), given(total))).collect())
    }

    /// The changes to the source and to the target.
    pub(super) fn pieces(&self, snapshot: &Snapshot, states: [&Area; 2]) -> Done<[Vec<Piece>; 2]> {
        if let Some((state, name)) =
            states.iter().find_map(|it| Some((it.id, it.unreadable.first()?)))
        {
            let error = invalid(format!("the `{name}` of state {state} is not a number"));
            return Err(error.next("Set it with the operation `update_state` first."));
        }
        let people = |state: &Area| {
            BTreeMap::from_iter(state.manpower.map(|it| ("manpower".to_owned(), it)))
        };
        let (manpower, resources) = (
            self.amounts("manpower", &people(states[0]))?,
            self.amounts("resources", &states[0].resources)?,
        );
        let mut pieces = [(states[0], -1.0), (states[1], 1.0)].map(|(state, sign)| {
            let moved =
                |given: &BTreeMap<String, f64>, own: &BTreeMap<String, f64>| -> Vec<Piece> {
                    let changed = given.iter().filter(|(_, amount)| **amount != 0.0);
                    changed
                        .map(|(name, amount)| {
                            Piece::amount(name, Some(own.get(name).unwrap_or(&0.0) + sign * amount))
                        })
                        .collect()
                };
            let mut pieces = moved(&manpower, &people(state));
            pieces.push(Piece::block("resources", moved(&resources, &state.resources)));
            pieces
        });
        self.buildings(snapshot, states, &mut pieces)?;
        Ok(pieces)
    }

    fn buildings(
        &self,
        snapshot: &Snapshot,
        [source, target]: [&Area; 2],
        pieces: &mut [Vec<Piece>; 2],
    ) -> Done {
        let exact = self.exact("stateBuildings")?;
        let named = exact
            .iter()
            .flatten()
            .flat_map(BTreeMap::keys)
            .map(|name| Slot::Building(name.clone()));
        for slot in &sorted(source.levels().map(|(_, slot)| slot.clone()).chain(named)) {
            let Slot::Building(name) = slot else { continue };
            let mut dates = dates(&[(source, slot), (target, slot)]);
            if matches!(self, Share::All)
                && source.levels().any(|(entry, own)| own == slot && entry.is_conditional)
            {
                return Err(unsupported(source, name, "under an `if`, so it cannot be summed"));
            }
            if exact.is_some() && dates.iter().any(Option::is_some) {
                return Err(unsupported(
                    source,
                    name,
                    "at a date, which exact shares do not cover",
                ));
            } else if exact.is_some() {
                dates = vec![None];
            }
            let kind = BuildingKind::named(snapshot, name)?;
            let levels = |when: &When| {
                let (own, other) = (level_at(source, when, slot), level_at(target, when, slot));
                let given = match *self {
                    _ if let Some(sides) = &exact => {
                        return sides.each_ref().map(|side| side.get(name).copied().unwrap_or(0.0));
                    }
                    _ if self.method("stateBuildings") != PROPORTIONAL => 0.0,
                    Share::All if kind.shares_slots => own,
                    Share::All | Share::Part { split: Some(_), .. } if !kind.shares_slots => {
                        return [own, own.max(other)];
                    }
                    Share::Part { fraction, coasts, .. } if kind.shares_slots => match coasts {
                        [_, false] if kind.needs_coast => 0.0,
                        [false, _] if kind.needs_coast => own,
                        _ => part_of(own, fraction),
                    },
                    _ => 0.0,
                };
                [own - given, other + given]
            };
            for (side, state) in [source, target].into_iter().enumerate() {
                pieces[side].extend(retimed(state, slot, &dates, |when| levels(when)[side]));
            }
        }
        Ok(())
    }
}

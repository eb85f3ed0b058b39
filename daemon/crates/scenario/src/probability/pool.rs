//! A pool that the caller declares in a manifest, compiled to a machine whose state is a row of
//! numbers. The manifest is the whole model: nothing is read from the mod.

use hoi4d_eval::{Interval, Truth, Weight};
use hoi4d_tool::ToolError;
use serde_json::Value;

use super::cases::Declared;
use super::formula::Formula;
use super::manifest::{
    Action, Cadence, Declaration, Manifest, Mode, Operation, Rounding, Selection, Transition,
};
use super::odds::{Entry, Rule};
use super::rank::{Candidate, Ranking};
use super::report::Report;
use super::surface::Adapter;
use crate::PROBABILITY_MANIFEST_INVALID;

/// The first slots of a state. Those of the candidates and of the manifest's `state` follow.
const HEAD: [&str; 8] = [
    "day",
    "selection.terminated",
    "selection.timer_min_days",
    "selection.timer_max_days",
    "selection.next",
    "selected.id",
    "selected.category",
    "selected.one_time",
];
pub(crate) const DAY: usize = 0;
pub(crate) const TERMINATED: usize = 1;
const TIMER_MIN: usize = 2;
const TIMER_MAX: usize = 3;
/// 0 while waiting, and otherwise one more than the candidate whose turn it is.
pub(crate) const NEXT: usize = 4;
const SELECTED: usize = 5;

/// Between a timer's shortest and longest wait, in days.
const MAX_SPREAD: f64 = 3650.0;

/// Each candidate's slots.
const FIELDS: [&str; 5] = ["weight", "cap", "removed", "ready_day", "selected"];
const WEIGHT: usize = 0;
const CAP: usize = 1;
const REMOVED: usize = 2;
const READY_DAY: usize = 3;
const EVER: usize = 4;

fn slot(candidate: usize, field: usize) -> usize {
    HEAD.len() + candidate * FIELDS.len() + field
}

enum Target {
    Slots(Vec<usize>),
    Candidates(Vec<usize>),
    Selected,
}

pub(crate) struct Member {
    pub(crate) id: String,
    pub(crate) category: Option<String>,
    /// What `selected.id`, `selected.category` and `selected.one_time` become.
    marks: [f64; 3],
    /// A weight that is a formula is worked out afresh, and its slot adds to it.
    weight: Option<Formula>,
    eligible: Formula,
    cooldown: f64,
}

#[derive(Clone, Copy)]
pub(crate) enum Move {
    Wait(f64),
    Select(usize),
    Pass,
}

type CompiledAction = (Operation, Target, Formula);

pub(crate) struct Model {
    pub(crate) members: Vec<Member>,
    pub(crate) start: Vec<f64>,
    selection: Selection,
    recovery: Vec<(f64, Target, Formula, Option<Formula>)>,
    transitions: Vec<(Formula, Vec<CompiledAction>)>,
}

struct Compiler {
    names: Vec<String>,
    words: Vec<String>,
}

fn bad(message: String) -> ToolError {
    ToolError::new(PROBABILITY_MANIFEST_INVALID, message)
}

impl Cadence {
    fn days(self) -> Option<f64> {
        [Some(1.0), Some(7.0), Some(30.0), None][self as usize]
    }
}

impl Compiler {
    /// A word is a number far from any ordinary one.
    fn word(&mut self, word: &str) -> f64 {
        let known = self.words.iter().position(|it| it == word);
        self.words.extend(known.is_none().then(|| word.to_owned()));
        -1e15 - known.unwrap_or_else(|| self.words.len() - 1) as f64
    }

    fn find(&self, name: &str) -> Option<usize> {
        let ever = name.strip_prefix("selected.").map(|id| format!("candidate.{id}.selected"));
        let forms = [Some(name.to_owned()), Some(format!("state.{name}")), ever];
        forms.into_iter().flatten().find_map(|form| self.names.iter().position(|it| *it == form))
    }

    fn formula(&mut self, value: &Value) -> Result<Formula, ToolError> {
        let text = value.as_str().map_or_else(|| value.to_string(), String::from);
        let mut names = |name: &str, is_compared: bool| match self.find(name) {
            Some(slot) => Ok(Formula::Slot(slot)),
            None if is_compared && !name.starts_with("state.") => {
                Ok(Formula::Number(self.word(name)))
            }
            None => Err(format!("names `{name}`, which is not declared")),
        };
        Formula::parse(&text, &mut names).map_err(|why| bad(format!("the formula `{text}` {why}")))
    }

    fn target(&self, text: &str, candidates: &[Declaration]) -> Result<Target, ToolError> {
        let is_meant = |it: &Declaration| {
            text.strip_prefix("candidate.") == Some(&it.id)
                || it.category.is_some() && text.strip_prefix("category.") == it.category.as_deref()
        };
        let meant: Vec<usize> =
            (0..candidates.len()).filter(|&it| is_meant(&candidates[it])).collect();
        match (text, self.find(text)) {
            ("selected.candidate", _) => Ok(Target::Selected),
            ("selection", _) => Ok(Target::Slots(vec![TIMER_MIN, TIMER_MAX])),
            (_, Some(slot)) if slot >= HEAD.len() || slot == TIMER_MIN || slot == TIMER_MAX => {
                Ok(Target::Slots(vec![slot]))
            }
            _ if !meant.is_empty() => Ok(Target::Candidates(meant)),
            _ => Err(bad(format!("the target `{text}` is not declared"))),
        }
    }
}

impl Model {
    /// The model under each scenario, whose `state` overrides the manifest's.
    pub(crate) fn each(
        manifest: &Manifest,
        scenarios: &[Declared],
    ) -> Result<Vec<(String, Model)>, ToolError> {
        let none = [Declared::default()];
        let one = |it: &Declared| {
            Ok((
                it.facts.id.clone().unwrap_or_else(|| "declared".into()),
                Model::new(manifest, it)?,
            ))
        };
        if scenarios.is_empty() { &none } else { scenarios }.iter().map(one).collect()
    }

    fn new(manifest: &Manifest, scenario: &Declared) -> Result<Model, ToolError> {
        let Manifest { selection, candidates, .. } = manifest;
        let mut state = manifest.state.clone();
        state.extend(
            scenario
                .facts
                .state
                .iter()
                .map(|(key, value)| (key.trim_start_matches("state.").to_owned(), value.clone())),
        );
        let fields = candidates
            .iter()
            .flat_map(|it| FIELDS.map(|field| format!("candidate.{}.{field}", it.id)));
        let names = HEAD
            .map(String::from)
            .into_iter()
            .chain(fields)
            .chain(state.keys().map(|key| format!("state.{key}")));
        let mut compiler = Compiler { names: names.collect(), words: Vec::new() };
        let mut start = vec![0.0; slot(candidates.len(), 0)];
        start.extend(state.values().map(|value| match value {
            Value::String(word) => compiler.word(word),
            other => other.as_f64().unwrap_or(f64::from(u8::from(other == true))),
        }));
        let shortest =
            selection.cadence.days().or(selection.timer_min_days).or(selection.timer_max_days);
        start[TIMER_MIN] = shortest
            .ok_or_else(|| bad("a timer needs `timerMinDays` and `timerMaxDays`".into()))?;
        start[TIMER_MAX] =
            selection.cadence.days().or(selection.timer_max_days).unwrap_or(start[TIMER_MIN]);
        if start[TIMER_MAX] - start[TIMER_MIN] > MAX_SPREAD {
            return Err(bad(format!("a timer's ends are more than {MAX_SPREAD} days apart")));
        }
        let mut members: Vec<Member> = Vec::new();
        for (index, it) in candidates.iter().enumerate() {
            if members.iter().any(|other| other.id == it.id) {
                return Err(bad(format!("two candidates have the id `{}`", it.id)));
            }
            start[slot(index, WEIGHT)] = it.weight.as_f64().unwrap_or(0.0);
            start[slot(index, CAP)] = it
                .cap
                .as_ref()
                .map(|cap| compiler.formula(cap))
                .transpose()?
                .map_or(f64::MAX, |cap| cap.value(&start));
            let declared = scenario.candidate_overrides.get(&it.id).map(bool::to_string);
            members.push(Member {
                id: it.id.clone(),
                category: it.category.clone(),
                marks: [
                    compiler.word(&it.id),
                    compiler.word(it.category.as_deref().unwrap_or_default()),
                    f64::from(u8::from(it.one_time)),
                ],
                weight: (!it.weight.is_number())
                    .then(|| compiler.formula(&it.weight))
                    .transpose()?,
                eligible: compiler.formula(
                    &declared.as_deref().or(it.eligible_when.as_deref()).unwrap_or("true").into(),
                )?,
                cooldown: it.cooldown_days,
            });
        }
        let mut model = Model {
            members,
            start,
            selection: selection.clone(),
            recovery: Vec::new(),
            transitions: Vec::new(),
        };
        for it in &manifest.recovery {
            let period = it
                .cadence
                .days()
                .ok_or_else(|| bad("a recovery is daily, weekly or monthly".into()))?;
            let cap = it.cap.as_ref().map(|cap| compiler.formula(cap)).transpose()?;
            model.recovery.push((
                period,
                compiler.target(&it.target, candidates)?,
                compiler.formula(&it.amount)?,
                cap,
            ));
        }
        for Transition { when, actions } in &manifest.transitions {
            let action = |it: &Action| {
                Ok((
                    it.operation,
                    compiler.target(&it.target, candidates)?,
                    compiler.formula(it.value.as_ref().unwrap_or(&0.into()))?,
                ))
            };
            let actions = actions.iter().map(action).collect::<Result<_, ToolError>>()?;
            model.transitions.push((compiler.formula(&when.as_str().into())?, actions));
        }
        Ok(model)
    }

    /// The first pick under each scenario.
    pub(crate) fn reports(
        manifest: &Manifest,
        scenarios: &[Declared],
    ) -> Result<Vec<Report>, ToolError> {
        let report = |(scenario, model): (String, Model)| {
            let entries: Vec<Entry> =
                (0..model.members.len()).map(|it| model.entry(&model.start, it)).collect();
            let chances = match model.selection.mode {
                Mode::CategoricalWeighted => Rule::Shares.odds(&entries),
                Mode::IndependentChances => (0..entries.len())
                    .map(|it| Interval::point(model.weight(&model.start, it).min(1.0)))
                    .collect(),
            };
            let candidates =
                model.members.iter().zip(entries).zip(chances).map(|((member, entry), chance)| {
                    Candidate {
                        id: member.id.clone(),
                        weight: Weight::of(entry.weight.low),
                        offered: Truth::from(entry.is_offered == Some(true)),
                        chance: Some(chance),
                        text: None,
                        line: None,
                        step_lines: Vec::new(),
                        cause: None,
                    }
                });
            let ranking = Ranking { candidates: candidates.collect(), ..Ranking::default() };
            Report {
                scenario,
                adapter: Adapter::CustomWeightedPool,
                prevalence: None,
                ranking,
                horizon: 0.0,
                phases: Vec::new(),
            }
        };
        Ok(Model::each(manifest, scenarios)?.into_iter().map(report).collect())
    }

    fn entry(&self, state: &[f64], index: usize) -> Entry {
        let (member, field) = (&self.members[index], |field| state[slot(index, field)]);
        let weight = (field(WEIGHT) + member.weight.as_ref().map_or(0.0, |it| it.value(state)))
            .max(0.0)
            .min(field(CAP));
        let is_offered = field(REMOVED) == 0.0
            && field(READY_DAY) <= state[DAY]
            && member.eligible.value(state) != 0.0;
        Entry { weight: Interval::point(weight), is_offered: Some(is_offered) }
    }

    fn weight(&self, state: &[f64], index: usize) -> f64 {
        let entry = self.entry(state, index);
        if entry.is_offered == Some(true) { entry.weight.low.max(0.0) } else { 0.0 }
    }

    pub(crate) fn was_selected(&self, state: &[f64], index: usize) -> bool {
        state[slot(index, EVER)] != 0.0
    }

    /// What may happen next, each with a weight.
    pub(crate) fn moves(&self, state: &[f64], moves: &mut Vec<(f64, Move)>) {
        moves.clear();
        match ((state[NEXT] as usize).checked_sub(1), self.selection.mode) {
            (None, _) => {
                let round = match self.selection.rounding {
                    Some(Rounding::Floor) => f64::floor,
                    Some(Rounding::Ceil) => f64::ceil,
                    Some(Rounding::Nearest) => f64::round,
                    Some(Rounding::Exact) | None => std::convert::identity,
                };
                let longest = round(state[TIMER_MAX]).max(1.0);
                let shortest = round(state[TIMER_MIN]).max(1.0).min(longest);
                moves.extend(
                    (0..=(longest - shortest).min(MAX_SPREAD) as usize)
                        .map(|extra| (1.0, Move::Wait(shortest + extra as f64))),
                );
            }
            (Some(_), Mode::CategoricalWeighted) => moves.extend(
                (0..self.members.len()).map(|it| (self.weight(state, it), Move::Select(it))),
            ),
            (Some(index), Mode::IndependentChances) => {
                let chance = self.weight(state, index).min(1.0);
                moves.extend([(chance, Move::Select(index)), (1.0 - chance, Move::Pass)]);
            }
        }
        moves.retain(|it| it.0 > 0.0);
        moves.extend(moves.is_empty().then_some((1.0, Move::Pass)));
    }

    pub(crate) fn apply(&self, state: &mut [f64], chosen: Move) {
        let turns =
            if self.selection.mode == Mode::IndependentChances { self.members.len() } else { 1 };
        state[NEXT] = if state[NEXT] < turns as f64 { state[NEXT] + 1.0 } else { 0.0 };
        match chosen {
            Move::Pass => {}
            Move::Wait(days) => {
                for (period, target, amount, cap) in &self.recovery {
                    let times =
                        ((state[DAY] + days) / period).floor() - (state[DAY] / period).floor();
                    let (amount, cap) = (
                        amount.value(state) * times,
                        cap.as_ref().map_or(f64::MAX, |it| it.value(state)),
                    );
                    for slot in self.slots(target, None).into_iter().filter(|_| times > 0.0) {
                        state[slot] = (state[slot] + amount).min(cap);
                    }
                }
                state[DAY] += days;
            }
            Move::Select(index) => {
                let member = &self.members[index];
                state[SELECTED..SELECTED + 3].copy_from_slice(&member.marks);
                (state[slot(index, EVER)], state[slot(index, REMOVED)]) = (1.0, member.marks[2]);
                if member.cooldown > 0.0 {
                    state[slot(index, READY_DAY)] = state[DAY] + member.cooldown;
                }
                for (when, actions) in &self.transitions {
                    if when.value(state) != 0.0 {
                        actions.iter().for_each(|(operation, target, value)| {
                            self.act(state, *operation, target, value.value(state), index)
                        });
                    }
                }
                state[SELECTED..SELECTED + 3].fill(0.0);
            }
        }
    }

    /// A candidate as a target stands for its weight.
    fn slots(&self, target: &Target, selected: Option<usize>) -> Vec<usize> {
        match target {
            Target::Slots(slots) => slots.clone(),
            Target::Candidates(all) => all.iter().map(|&it| slot(it, WEIGHT)).collect(),
            Target::Selected => selected.into_iter().map(|it| slot(it, WEIGHT)).collect(),
        }
    }

    fn act(
        &self,
        state: &mut [f64],
        operation: Operation,
        target: &Target,
        value: f64,
        selected: usize,
    ) {
        for at in self.slots(target, Some(selected)) {
            let candidate = at
                .checked_sub(HEAD.len())
                .map(|it| it / FIELDS.len())
                .filter(|&it| it < self.members.len());
            match (operation, candidate) {
                (Operation::Set | Operation::ResetCategory, _) => state[at] = value,
                (Operation::Add, _) => state[at] += value,
                (Operation::Multiply, _) => state[at] *= value,
                (Operation::Cap, _) => state[at] = state[at].min(value),
                (Operation::CompressTimer, _) => state[at] = (state[at] - value).max(1.0),
                (Operation::ResetTimer, _) => {
                    state[TIMER_MIN..=TIMER_MAX].copy_from_slice(&self.start[TIMER_MIN..=TIMER_MAX])
                }
                (Operation::Terminate, _) => state[TERMINATED] = 1.0,
                (Operation::Remove, Some(index)) => state[slot(index, REMOVED)] = 1.0,
                (Operation::Cooldown, Some(index)) => {
                    state[slot(index, READY_DAY)] = state[DAY] + value
                }
                (Operation::Remove | Operation::Cooldown, None) => {}
            }
        }
    }
}

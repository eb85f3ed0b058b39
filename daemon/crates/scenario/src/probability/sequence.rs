//! Runs a declared pool over time: exactly while its states are few, and by simulation otherwise.

use std::collections::BTreeMap;

use hoi4d_eval::Interval;
use hoi4d_tool::{Context, ToolError};
use serde_json::{Value, json};

use super::odds::pick;
use super::pool::{DAY, Model, Move, NEXT, TERMINATED};
use super::report::short;
use super::simulate::Sampling;
use crate::PROBABILITY_SWEEP_LIMIT;
use crate::inputs::tidy;

/// Slots copied by the exact method before it gives way.
const EXACT_WORK: usize = 4_000_000;
/// Candidates weighed by a simulation: some seconds of work.
const SIMULATED_WORK: usize = 400_000_000;
/// Without `samples`, a simulation that has made its fewest runs ends at this much work.
const USUAL_WORK: usize = 3_000_000;
const USUAL_RUNS: (usize, usize) = (1_000, 10_000);

pub(crate) struct Outcome {
    selections: Vec<f64>,
    ever: Vec<f64>,
    /// The sum of the days of first selections, each times its chance.
    first_days: Vec<f64>,
    terminated: f64,
    /// The share of runs that `maxSteps` ended before the horizon.
    cut_short: f64,
    /// For a simulation: its runs, and the confidence interval of each `ever`.
    sampled: Option<(usize, Vec<Interval>)>,
}

struct Run<'m> {
    model: &'m Model,
    horizon: f64,
    max_steps: u32,
    outcome: Outcome,
}

impl Model {
    pub(crate) fn sequence(
        &self,
        context: &Context<'_>,
        horizon: f64,
        max_steps: u32,
        sampling: &Sampling,
    ) -> Result<Outcome, ToolError> {
        let fresh = || {
            let zeros = vec![0.0; self.members.len()];
            let outcome = Outcome {
                selections: zeros.clone(),
                ever: zeros.clone(),
                first_days: zeros,
                terminated: 0.0,
                cut_short: 0.0,
                sampled: None,
            };
            Run { model: self, horizon, max_steps, outcome }
        };
        fresh().exactly().map_or_else(|| fresh().by_simulation(context, sampling), Ok)
    }
}

impl Run<'_> {
    /// Makes a move that has this chance. Gives whether the run goes on.
    fn advance(&mut self, state: &mut [f64], steps: &mut u32, chosen: Move, chance: f64) -> bool {
        if let Move::Select(index) = chosen {
            self.outcome.selections[index] += chance;
            if !self.model.was_selected(state, index) {
                self.outcome.ever[index] += chance;
                self.outcome.first_days[index] += chance * state[DAY];
            }
        }
        *steps += u32::from(state[NEXT] == 0.0);
        self.model.apply(state, chosen);
        let (is_late, is_ended) = (state[DAY] > self.horizon, state[TERMINATED] != 0.0);
        let is_cut = !is_late && *steps > self.max_steps;
        self.outcome.terminated += if is_ended { chance } else { 0.0 };
        self.outcome.cut_short += if is_cut { chance } else { 0.0 };
        !(is_late || is_ended || is_cut)
    }

    /// Follows every state with its chance, merging equal ones. Nothing if there are too many.
    fn exactly(mut self) -> Option<Outcome> {
        let bits = |state: &[f64]| state.iter().map(|it| it.to_bits()).collect::<Vec<_>>();
        let (mut states, mut moves, mut work) =
            (BTreeMap::from([((bits(&self.model.start), 0), 1.0)]), Vec::new(), 0);
        while !states.is_empty() {
            for ((state, steps), chance) in std::mem::take(&mut states) {
                let state: Vec<f64> = state.into_iter().map(f64::from_bits).collect();
                self.model.moves(&state, &mut moves);
                work = Some(work + moves.len() * state.len()).filter(|&it| it <= EXACT_WORK)?;
                let total: f64 = moves.iter().map(|it| it.0).sum();
                for &(weight, chosen) in &moves {
                    let (mut next, mut steps, chance) =
                        (state.clone(), steps, chance * weight / total);
                    if self.advance(&mut next, &mut steps, chosen, chance) {
                        *states.entry((bits(&next), steps)).or_default() += chance;
                    }
                }
            }
        }
        Some(self.outcome)
    }

    fn by_simulation(
        mut self,
        context: &Context<'_>,
        sampling: &Sampling,
    ) -> Result<Outcome, ToolError> {
        let (fewest, most) = sampling.samples.map_or(USUAL_RUNS, |runs| (runs, runs));
        let (mut rng, mut moves, mut runs, mut work) = (sampling.rng(), Vec::new(), 0, 0);
        while runs < fewest || runs < most && work < USUAL_WORK {
            context.check_cancelled()?;
            if work > SIMULATED_WORK || runs == 16 && work / 16 * fewest > 2 * SIMULATED_WORK {
                return Err(ToolError::new(
                    PROBABILITY_SWEEP_LIMIT,
                    format!("{fewest} runs of this pool take too long"),
                )
                .next("Lower `samples`, `horizonDays` or `maxSteps`."));
            }
            runs += 1;
            let (mut state, mut steps) = (self.model.start.clone(), 0);
            loop {
                self.model.moves(&state, &mut moves);
                work += moves.len().max(self.model.members.len());
                let chosen = moves[pick(moves.iter().map(|it| it.0), &mut rng).unwrap_or(0)].1;
                if !self.advance(&mut state, &mut steps, chosen, 1.0) {
                    break;
                }
            }
        }
        let Outcome { selections, ever, first_days, terminated, cut_short, sampled } =
            &mut self.outcome;
        *sampled =
            Some((runs, ever.iter().map(|&it| sampling.interval(it, runs as f64)).collect()));
        let counts =
            selections.iter_mut().chain(ever).chain(first_days).chain([terminated, cut_short]);
        counts.for_each(|count| *count /= runs as f64);
        Ok(self.outcome)
    }
}

impl Outcome {
    pub(crate) fn expected(&self, model: &Model) -> Vec<(String, f64)> {
        model.members.iter().map(|it| it.id.clone()).zip(self.selections.iter().copied()).collect()
    }

    pub(crate) fn to_json(&self, model: &Model, limit: usize) -> Value {
        let mut categories: BTreeMap<&str, f64> = BTreeMap::new();
        for (category, selections) in model
            .members
            .iter()
            .zip(&self.selections)
            .filter_map(|(it, count)| Some((it.category.as_deref()?, count)))
        {
            *categories.entry(category).or_default() += selections;
        }
        let candidates = model.members.iter().enumerate().take(limit).map(|(index, member)| {
            tidy(json!({
                "id": member.id,
                "expectedSelections": short(self.selections[index]),
                "everSelected": short(self.ever[index]),
                "confidenceInterval": self.sampled.as_ref().map(|it| [short(it.1[index].low), short(it.1[index].high)]),
                "meanFirstDay": (self.ever[index] > 0.0).then(|| short(self.first_days[index] / self.ever[index])),
            }))
        });
        tidy(json!({
            "method": if self.sampled.is_some() { "monte_carlo" } else { "exact" },
            "samples": self.sampled.as_ref().map(|it| it.0),
            "candidates": candidates.collect::<Vec<_>>(),
            "candidateCount": model.members.len(),
            "categories": categories.into_iter().map(|(id, count)| json!({"id": id, "expectedSelections": short(count)})).collect::<Vec<_>>(),
            "terminated": short(self.terminated),
            "cutShortByMaxSteps": (self.cut_short > 0.0).then(|| short(self.cut_short)),
        }))
    }
}

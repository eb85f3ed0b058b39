//! Rankings as replies show them, and the judgements that a caller asks for.

use hoi4d_eval::{Evaluator, Interval, Truth, Weight};
use hoi4d_tool::{Code, Diagnostic, Severity, ToolError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::cases::Case;
use super::odds::{chance_within, rounded};
use super::rank::{Candidate, Question, Ranking};
use super::surface::Adapter;
use crate::inputs::{merged, tidy};
use crate::{
    PROBABILITY_ACCEPTANCE_BAND_MISSED, PROBABILITY_DOMINANT_OUTCOME,
    PROBABILITY_METRIC_NOT_COMPUTED, PROBABILITY_STARVED_OUTCOME, PROBABILITY_ZERO_THEN_ADD,
};

/// The game's `EVENT_PROCESS_OFFSET`: how often a dormant event's trigger is looked at.
const POLLING_DAYS: f64 = 20.0;
const MAX_DIAGNOSTICS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Metric {
    ConditionalProbability,
    RawValue,
    CumulativeChance,
    EffectiveMtthDays,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Band {
    id: Option<String>,
    label: Option<String>,
    scenario_id: Option<String>,
    candidate_id: String,
    metric: Metric,
    min: Option<f64>,
    max: Option<f64>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Thresholds {
    dominant_probability: Option<f64>,
    /// The share of the scenarios in which a candidate must dominate.
    dominant_scenario_prevalence: Option<f64>,
    starved_probability: Option<f64>,
    negligible_cumulative_chance: Option<f64>,
    /// A sweep marks a breakpoint as a cliff if it multiplies a weight by this much.
    pub(crate) extreme_growth_ratio: Option<f64>,
    /// A sweep marks a breakpoint as a cliff if it moves a probability by this much.
    pub(crate) threshold_cliff_delta: Option<f64>,
    /// A simulation marks a candidate as rare below this many hits.
    pub(crate) rare_outcome_minimum_observations: Option<u64>,
}

/// A ranking, with what a reply says beside it.
#[derive(Clone)]
pub(crate) struct Report {
    pub(crate) scenario: String,
    pub(crate) adapter: Adapter,
    pub(crate) prevalence: Option<f64>,
    pub(crate) ranking: Ranking,
    pub(crate) horizon: f64,
    /// For timed events: from which day on each ranking holds.
    pub(crate) phases: Vec<(f64, Ranking)>,
}

impl Report {
    pub(crate) fn of<'a>(
        question: Question<'_, 'a>,
        case: &Case<'a>,
        evaluator: Evaluator<'a>,
        horizon: f64,
    ) -> Result<Report, ToolError> {
        let adapter = question.surface.adapter;
        let mut phases = Vec::new();
        if adapter == Adapter::EventMeanTimeToHappen {
            let (mut schedule, mut later, mut today) =
                (case.declared.schedule.clone(), evaluator.clone(), 0.0);
            schedule.sort_by(|a, b| a.at_day.total_cmp(&b.at_day));
            for change in schedule.iter().filter(|it| it.at_day < horizon) {
                later.advance_days((change.at_day - today) as u32);
                today = change.at_day.max(0.0);
                change.apply(&mut later)?;
                phases.push((today, Question { explains: false, ..question }.rank(later.clone())?));
            }
        }
        let mut ranking = question.rank(evaluator)?;
        ranking.caveats.gaps.extend(phases.iter().flat_map(|it| it.1.caveats.gaps.clone()));
        Ok(Report {
            scenario: case.name.clone(),
            adapter,
            prevalence: case.declared.prevalence,
            ranking,
            horizon,
            phases,
        })
    }

    /// The chance that a timed event has fired by a day. One whose trigger turns true may wait
    /// for the next poll.
    pub(crate) fn fired_by(&self, index: usize, day: f64) -> Interval {
        let phases: Vec<_> = [(0.0, &self.ranking)]
            .into_iter()
            .chain(self.phases.iter().map(|it| (it.0, &it.1)))
            .collect();
        let (mut surviving, mut awake_from) = (Interval::point(1.0), 0.0);
        for (number, &(start, ranking)) in phases.iter().enumerate() {
            let end = phases.get(number + 1).map_or(day, |next| next.0.min(day));
            let Candidate { offered, weight, .. } = &ranking.candidates[index];
            if *offered != Truth::Yes && end > start {
                awake_from = end + POLLING_DAYS;
            }
            if *offered != Truth::No {
                surviving.low *= 1.0 - chance_within(end - start, weight.interval.low);
                surviving.high *=
                    1.0 - chance_within(end - start.max(awake_from), weight.interval.high);
            }
        }
        Interval { low: rounded(1.0 - surviving.high), high: rounded(1.0 - surviving.low) }
    }

    pub(crate) fn metric(&self, index: usize, metric: Metric) -> Option<Interval> {
        let (candidate, is_timed) =
            (&self.ranking.candidates[index], self.adapter == Adapter::EventMeanTimeToHappen);
        match metric {
            Metric::RawValue => Some(candidate.weight.interval),
            Metric::ConditionalProbability => candidate.chance,
            Metric::EffectiveMtthDays => is_timed.then_some(candidate.weight.interval),
            Metric::CumulativeChance => is_timed.then(|| self.fired_by(index, self.horizon)),
        }
    }

    /// The chance that it happens, within the horizon if it is timed, or else its score.
    pub(crate) fn measure(&self, index: usize) -> Interval {
        self.metric(index, Metric::CumulativeChance)
            .unwrap_or_else(|| self.ranking.candidates[index].measure())
    }

    /// The candidates' indexes, best first. Ties keep their source order.
    pub(crate) fn order(&self) -> Vec<usize> {
        let key = |index: usize| {
            let Interval { low, high } = self.measure(index).clamp(-1e30, 1e30);
            (self.ranking.candidates[index].offered != Truth::No, low, high)
        };
        let mut order: Vec<_> =
            (0..self.ranking.candidates.len()).map(|it| (it, key(it))).collect();
        order.sort_by(|a, b| b.1.partial_cmp(&a.1).unwrap_or(std::cmp::Ordering::Equal));
        order.into_iter().map(|it| it.0).collect()
    }

    /// The best `limit` candidates, with the modifiers of as many as `traced`.
    pub(crate) fn to_json(&self, limit: usize, traced: usize) -> Value {
        let Ranking { candidates, excluded, caveats, .. } = &self.ranking;
        let shown = self.order().into_iter().take(limit).enumerate().map(|(place, index)| {
            let it = &candidates[index];
            let mut fields = json!({"id": it.id, "rank": place + 1});
            let timed = self.metric(index, Metric::CumulativeChance);
            let numbers = [("value", Some(it.weight.interval)), ("probability", it.chance), ("effectiveMtthDays", timed.map(|_| it.weight.interval)), ("cumulativeChance", timed)];
            for (name, interval) in numbers {
                fields = merged(fields, interval.map_or(Value::Null, |it| interval_json(name, it)));
            }
            merged(fields, json!({
                "eligible": (it.offered != Truth::Yes).then_some(&it.offered),
                "cause": it.cause,
                "text": it.text,
                "line": it.line,
                "modifiers": (place < traced).then(|| modifiers_json(&it.weight, &it.step_lines)),
            }))
        });
        let excluded_json = excluded
            .iter()
            .take(limit.min(8))
            .map(|it| json!({"id": it.id, "cause": it.cause.as_ref().map(|it| &it["trigger"])}));
        let fields = json!({
            "scenario": self.scenario,
            "prevalence": self.prevalence,
            "exact": self.ranking.is_exact(),
            "candidates": null,
            "candidateCount": (candidates.len() > limit).then_some(candidates.len()),
            "excluded": excluded_json.collect::<Vec<_>>(),
            "excludedCount": (!excluded.is_empty()).then_some(excluded.len()),
        });
        let mut fields = merged(fields, caveats.to_json());
        fields["candidates"] = shown.collect();
        fields
    }
}

/// `name` if the interval is one number, and otherwise `nameBounds`, in which null is no bound.
pub(crate) fn interval_json(name: &str, interval: Interval) -> Value {
    match interval.exact() {
        Some(number) => json!({name: short(number)}),
        None => json!({format!("{name}Bounds"): [short(interval.low), short(interval.high)]}),
    }
}

/// To nine decimals, and without a point if it is whole.
pub(crate) fn short(number: f64) -> Value {
    let number = if number.abs() < 1e6 { (number * 1e9).round() / 1e9 } else { number };
    if number.fract() == 0.0 && number.abs() < 1e15 { json!(number as i64) } else { json!(number) }
}

/// Those that apply or may, and then as many of the others as there is room for.
pub(crate) fn modifiers_json(weight: &Weight, lines: &[u32]) -> Vec<Value> {
    const SHOWN: usize = 8;
    let mut room =
        SHOWN.saturating_sub(weight.steps.iter().filter(|it| it.applies != Truth::No).count());
    let shown = weight.steps.iter().zip(lines).filter(|(step, _)| {
        step.applies != Truth::No || room.checked_sub(1).inspect(|&left| room = left).is_some()
    });
    let one = |(step, line): (&hoi4d_eval::WeightStep, _)| {
        let text = step.text.trim_start_matches(|it| it != '{').trim_matches(['{', '}', ' ']);
        let after = (step.applies != Truth::No).then(|| interval_json("after", step.after));
        merged(json!({"line": line, "text": text, "applies": step.applies}), json!(after))
    };
    shown.map(one).collect()
}

/// The outcome of each band, and all that is worth a warning.
pub(crate) fn judge(
    reports: &[Report],
    bands: &[Band],
    thresholds: &Thresholds,
    metrics: &[Metric],
) -> (Vec<Value>, Vec<Diagnostic>) {
    let mut notes: Vec<Diagnostic> = Vec::new();
    let mut note = |code: Code, severity, message: String| {
        let diagnostic = Diagnostic::new(code.name, severity, message);
        if notes.len() < MAX_DIAGNOSTICS && !notes.contains(&diagnostic) {
            notes.push(diagnostic);
        }
    };
    let mut outcomes = Vec::new();
    for band in bands {
        let name = band.id.as_ref().or(band.label.as_ref()).unwrap_or(&band.candidate_id);
        let (low, high) =
            (band.min.unwrap_or(f64::NEG_INFINITY), band.max.unwrap_or(f64::INFINITY));
        let is_meant = |it: &&Report| {
            band.scenario_id.as_ref().is_none_or(|id| it.scenario.split(" [").next() == Some(id))
        };
        let mut meant: Vec<_> = reports.iter().filter(is_meant).map(Some).collect();
        meant.extend(meant.is_empty().then_some(None));
        for report in meant {
            let index = report.and_then(|it| {
                it.ranking.candidates.iter().position(|it| it.id == band.candidate_id)
            });
            let value =
                report.zip(index).and_then(|(report, index)| report.metric(index, band.metric));
            let (status, why) = match value {
                Some(it) if low <= it.low && it.high <= high => ("passed", ""),
                Some(it) if it.high < low || high < it.low => ("failed", "is missed"),
                Some(_) => ("unresolved", "may be missed"),
                None => ("unresolved", "names a scenario, candidate or metric that is not there"),
            };
            let scenario = report.map(|it| it.scenario.as_str());
            if status != "passed" {
                note(
                    PROBABILITY_ACCEPTANCE_BAND_MISSED,
                    Severity::Warning,
                    format!("the band `{name}` {why}, in `{}`", scenario.unwrap_or("none")),
                );
            }
            outcomes.push(merged(
                json!({"id": name, "scenario": scenario, "status": status}),
                json!(value.map(|it| interval_json("value", it))),
            ));
        }
    }
    let Some(first) = reports.first() else { return (outcomes, notes) };
    for &metric in metrics
        .iter()
        .filter(|&&it| !first.ranking.candidates.is_empty() && first.metric(0, it).is_none())
    {
        note(
            PROBABILITY_METRIC_NOT_COMPUTED,
            Severity::Info,
            format!("{} gives no {}", json!(first.adapter), json!(metric)),
        );
    }
    let total: f64 = reports.iter().map(|it| it.prevalence.unwrap_or(1.0)).sum();
    let has_rivals = first.ranking.candidates.len() > 1;
    for Candidate { id, .. } in first.ranking.candidates.iter().take(256) {
        let found = reports.iter().filter_map(|report| {
            Some((report, report.ranking.candidates.iter().position(|it| it.id == *id)?))
        });
        let offered: Vec<_> = found
            .filter(|(report, index)| report.ranking.candidates[*index].offered != Truth::No)
            .collect();
        let share = |metric, holds: &dyn Fn(Interval) -> bool| {
            let holding = offered
                .iter()
                .filter(|(report, index)| report.metric(*index, metric).is_some_and(holds));
            holding.map(|it| it.0.prevalence.unwrap_or(1.0)).sum::<f64>() / total
        };
        // One scenario with one sure outcome is how most events are meant to be.
        let by_default = |usual: f64| (reports.len() > 1 && has_rivals).then_some(usual);
        let dominant = thresholds.dominant_probability.or(by_default(0.95));
        if dominant.is_some_and(|least| {
            share(Metric::ConditionalProbability, &|it| it.low >= least)
                >= thresholds.dominant_scenario_prevalence.unwrap_or(1.0)
        }) {
            note(PROBABILITY_DOMINANT_OUTCOME, Severity::Info, format!("`{id}` dominates"));
        }
        let floors = [
            (Metric::ConditionalProbability, thresholds.starved_probability.or(by_default(0.01))),
            (Metric::CumulativeChance, thresholds.negligible_cumulative_chance),
        ];
        if floors.into_iter().any(|(metric, floor)| {
            floor.is_some_and(|floor| share(metric, &|it| it.high <= floor) > 0.999)
        }) {
            note(
                PROBABILITY_STARVED_OUTCOME,
                Severity::Info,
                format!("`{id}` is on offer and all but never happens"),
            );
        }
        if offered.iter().any(|(report, index)| report.ranking.candidates[*index].weight.revives) {
            note(
                PROBABILITY_ZERO_THEN_ADD,
                Severity::Warning,
                format!(
                    "`{id}` has a weight only if the game goes on after a modifier's `factor = 0`"
                ),
            );
        }
    }
    (outcomes.into_iter().map(tidy).collect(), notes)
}

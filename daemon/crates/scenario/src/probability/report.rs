//! Rankings as replies show them.

use hoi4d_eval::{Evaluator, Interval, Truth, Weight};
use hoi4d_tool::ToolError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::cases::Case;
use super::odds::{chance_within, rounded};
use super::rank::{Candidate, Question, Ranking};
use super::surface::Adapter;
use crate::inputs::merged;

/// The game's `EVENT_PROCESS_OFFSET`: how often a dormant event's trigger is looked at.
const POLLING_DAYS: f64 = 20.0;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Metric {
    ConditionalProbability,
    RawValue,
    CumulativeChance,
    EffectiveMtthDays,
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

    /// Each metric that a candidate has, or its bounds.
    pub(crate) fn numbers(&self, index: usize) -> Value {
        let names = [
            ("value", Metric::RawValue),
            ("probability", Metric::ConditionalProbability),
            ("effectiveMtthDays", Metric::EffectiveMtthDays),
            ("cumulativeChance", Metric::CumulativeChance),
        ];
        let field = |(name, metric)| Some(interval_json(name, self.metric(index, metric)?));
        names.into_iter().filter_map(field).fold(json!({}), merged)
    }

    /// The best `limit` candidates, with the modifiers of as many as `traced`.
    pub(crate) fn to_json(&self, limit: usize, traced: usize) -> Value {
        let Ranking { candidates, excluded, caveats, .. } = &self.ranking;
        let shown = self.order().into_iter().take(limit).enumerate().map(|(place, index)| {
            let it = &candidates[index];
            merged(merged(json!({"id": it.id, "rank": place + 1}), self.numbers(index)), json!({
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
        let after = (step.applies != Truth::No).then(|| interval_json("after", step.after));
        merged(json!({"line": line, "text": step.text, "applies": step.applies}), json!(after))
    };
    shown.map(one).collect()
}

//! What a caller asks to have judged in rankings: acceptance bands, and outcomes that are all but
//! certain or all but impossible.

use hoi4d_eval::{Interval, Truth};
use hoi4d_tool::{Code, Diagnostic, Severity};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::report::{Metric, Report, interval_json};
use crate::inputs::merged;
use crate::{
    PROBABILITY_ACCEPTANCE_BAND_MISSED, PROBABILITY_DOMINANT_OUTCOME,
    PROBABILITY_METRIC_NOT_COMPUTED, PROBABILITY_STARVED_OUTCOME, PROBABILITY_ZERO_THEN_ADD,
};

const MAX_DIAGNOSTICS: usize = 12;
const MAX_JUDGED: usize = 256;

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

#[derive(Default)]
struct Notes(Vec<Diagnostic>);

impl Notes {
    fn add(&mut self, code: Code, severity: Severity, message: String) {
        let diagnostic = Diagnostic::new(code.name, severity, message);
        if self.0.len() < MAX_DIAGNOSTICS && !self.0.contains(&diagnostic) {
            self.0.push(diagnostic);
        }
    }
}

/// The outcome of each band, and all that is worth a warning.
pub(crate) fn judge(
    reports: &[Report],
    bands: &[Band],
    thresholds: &Thresholds,
    metrics: &[Metric],
) -> (Vec<Value>, Vec<Diagnostic>) {
    let mut notes = Notes::default();
    let outcomes = bands.iter().flat_map(|band| band.outcomes(reports, &mut notes)).collect();
    if let Some(first) = reports.first().filter(|it| !it.ranking.candidates.is_empty()) {
        for metric in metrics.iter().filter(|&&it| first.metric(0, it).is_none()) {
            let message = format!("{} gives no {}", json!(first.adapter), json!(metric));
            notes.add(PROBABILITY_METRIC_NOT_COMPUTED, Severity::Info, message);
        }
        for candidate in first.ranking.candidates.iter().take(MAX_JUDGED) {
            thresholds.judge(&candidate.id, reports, &mut notes);
        }
    }
    (outcomes, notes.0)
}

impl Band {
    fn outcomes(&self, reports: &[Report], notes: &mut Notes) -> Vec<Value> {
        let name = self.id.as_ref().or(self.label.as_ref()).unwrap_or(&self.candidate_id);
        let (low, high) =
            (self.min.unwrap_or(f64::NEG_INFINITY), self.max.unwrap_or(f64::INFINITY));
        let is_meant = |it: &&Report| {
            self.scenario_id.as_ref().is_none_or(|id| it.scenario.split(" [").next() == Some(id))
        };
        let mut meant: Vec<_> = reports.iter().filter(is_meant).map(Some).collect();
        if meant.is_empty() {
            meant.push(None);
        }
        let outcome = |report: Option<&Report>| {
            let value = report
                .and_then(|it| it.metric(it.ranking.index_of(&self.candidate_id)?, self.metric));
            let (status, why) = match value {
                Some(it) if low <= it.low && it.high <= high => ("passed", ""),
                Some(it) if it.high < low || high < it.low => ("failed", "is missed"),
                Some(_) => ("unresolved", "may be missed"),
                None => ("unresolved", "names a scenario, candidate or metric that is not there"),
            };
            let scenario = report.map(|it| it.scenario.as_str());
            if status != "passed" {
                let message =
                    format!("the band `{name}` {why}, in `{}`", scenario.unwrap_or("none"));
                notes.add(PROBABILITY_ACCEPTANCE_BAND_MISSED, Severity::Warning, message);
            }
            let value = value.map(|it| interval_json("value", it));
            merged(json!({"id": name, "scenario": scenario, "status": status}), json!(value))
        };
        meant.into_iter().map(outcome).collect()
    }
}

impl Thresholds {
    /// Judges one candidate of the first report across all of them.
    fn judge(&self, id: &str, reports: &[Report], notes: &mut Notes) {
        let prevalence = |report: &Report| report.prevalence.unwrap_or(1.0);
        let offered: Vec<(&Report, usize)> = reports
            .iter()
            .filter_map(|report| Some((report, report.ranking.index_of(id)?)))
            .filter(|(report, index)| report.ranking.candidates[*index].offered != Truth::No)
            .collect();
        // The share of the scenarios in which it is on offer and its metric meets a test.
        let share = |metric, holds: &dyn Fn(Interval) -> bool| {
            let holding = offered.iter().filter(|it| it.0.metric(it.1, metric).is_some_and(holds));
            holding.map(|it| prevalence(it.0)).sum::<f64>()
                / reports.iter().map(prevalence).sum::<f64>()
        };
        // One scenario with one sure outcome is how most events are meant to be.
        let has_defaults = reports.len() > 1 && reports[0].ranking.candidates.len() > 1;
        if let Some(least) = self.dominant_probability.or(has_defaults.then_some(0.95))
            && share(Metric::ConditionalProbability, &|it| it.low >= least)
                >= self.dominant_scenario_prevalence.unwrap_or(1.0)
        {
            notes.add(PROBABILITY_DOMINANT_OUTCOME, Severity::Info, format!("`{id}` dominates"));
        }
        let is_below = |metric, floor: Option<f64>| {
            floor.is_some_and(|floor| share(metric, &|it| it.high <= floor) > 0.999)
        };
        let starved = self.starved_probability.or(has_defaults.then_some(0.01));
        if is_below(Metric::ConditionalProbability, starved)
            || is_below(Metric::CumulativeChance, self.negligible_cumulative_chance)
        {
            let message = format!("`{id}` is on offer and all but never happens");
            notes.add(PROBABILITY_STARVED_OUTCOME, Severity::Info, message);
        }
        if offered.iter().any(|(report, index)| report.ranking.candidates[*index].weight.revives) {
            let message = format!(
                "`{id}` has a weight only if the game goes on after a modifier's `factor = 0`"
            );
            notes.add(PROBABILITY_ZERO_THEN_ADD, Severity::Warning, message);
        }
    }
}

//! The nine charts of an analysis. Each gives a panel for every scenario or swept fact.

use hoi4d_eval::{Gap, Interval, Truth};
use hoi4d_scene::Scene;
use schemars::JsonSchema;
use serde::Deserialize;

use super::analysis::{Analysis, Curve, View};
use super::plot::{Bar, Plot, Unit};
use super::report::{Metric, Report};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Filter {
    scenario_ids: Vec<String>,
    candidate_ids: Vec<String>,
    /// The first is drawn in place of the probability.
    metrics: Vec<Metric>,
}

pub(crate) struct Charts<'c> {
    pub(crate) analysis: &'c Analysis,
    pub(crate) filter: &'c Filter,
    pub(crate) plot: Plot<'c>,
}

fn allows(filter: &[String], id: &str) -> bool {
    filter.is_empty() || filter.iter().any(|it| it == id)
}

/// What a report's own measure is called, and its unit.
fn usual_scale(report: &Report) -> (&'static str, Unit) {
    if report.adapter.is_score() { ("Score", Unit::Plain) } else { ("Chance", Unit::Percent) }
}

impl Charts<'_> {
    pub(crate) fn panels(&self, view: View) -> Vec<Scene> {
        let Analysis { reports, before, curves, sequences, .. } = self.analysis;
        let shows = |scenario: &str| allows(&self.filter.scenario_ids, scenario);
        let shown: Vec<&Report> = reports.iter().filter(|it| shows(&it.scenario)).collect();
        let Some(&first) = shown.first() else { return Vec::new() };
        match view {
            View::Ranking => shown.iter().map(|it| self.ranking(it)).collect(),
            View::Matrix => vec![self.matrix(&shown)],
            View::Waterfall => shown.iter().map(|it| self.waterfall(it)).collect(),
            View::Timing => shown.iter().filter_map(|it| self.timing(it)).collect(),
            View::Unresolved => shown.iter().map(|it| self.unresolved(it)).collect(),
            View::Sensitivity | View::Threshold => {
                let curves = curves.iter().filter(|it| shows(&it.scenario));
                curves.map(|it| self.sweep(it, view, usual_scale(first))).collect()
            }
            View::Comparison => {
                let pairs = before.iter().zip(reports).filter(|it| shows(&it.1.scenario));
                pairs.map(|(before, after)| self.comparison(before, after)).collect()
            }
            View::Sequence => {
                let sequences = sequences.iter().filter(|it| shows(&it.0));
                sequences.map(|(scenario, counts)| self.sequence(scenario, counts)).collect()
            }
            View::Json | View::Png | View::Svg => Vec::new(),
        }
    }

    fn shows(&self, id: &str) -> bool {
        allows(&self.filter.candidate_ids, id)
    }

    /// The candidates' indexes, best first.
    fn rows(&self, report: &Report) -> impl Iterator<Item = usize> {
        report.order().into_iter().filter(|&it| self.shows(&report.ranking.candidates[it].id))
    }

    /// The candidates that any of the reports has, in the order in which they first rank.
    fn ids<'r>(&self, reports: &[&'r Report]) -> Vec<&'r str> {
        let of = |report: &&'r Report| {
            let candidates = &report.ranking.candidates;
            self.rows(report).map(|it| candidates[it].id.as_str()).collect::<Vec<_>>()
        };
        let mut seen = hashbrown::HashSet::new();
        reports.iter().flat_map(of).filter(|&id| seen.insert(id)).collect()
    }

    /// The filter's metric, if this kind of report has it.
    fn metric(&self, report: &Report) -> Option<Metric> {
        let has = |metric: &Metric| {
            !report.ranking.candidates.is_empty() && report.metric(0, *metric).is_some()
        };
        self.filter.metrics.first().copied().filter(has)
    }

    fn scale(&self, report: &Report) -> (&'static str, Unit) {
        match self.metric(report) {
            Some(Metric::RawValue) => ("Weight", Unit::Plain),
            Some(Metric::EffectiveMtthDays) => ("Median days", Unit::Plain),
            _ => usual_scale(report),
        }
    }

    /// Zero for a candidate that the report lacks.
    fn measure(&self, report: &Report, index: Option<usize>) -> Interval {
        let Some(index) = index else { return Interval::point(0.0) };
        let chosen = self.metric(report).and_then(|it| report.metric(index, it));
        chosen.unwrap_or_else(|| report.measure(index))
    }

    fn ranking(&self, report: &Report) -> Scene {
        let bar = |index: usize| {
            let candidate = &report.ranking.candidates[index];
            let mark = if candidate.offered == Truth::No { " (not on offer)" } else { "" };
            Bar::new(format!("{}{mark}", candidate.id), self.measure(report, Some(index)), 0)
        };
        let (what, unit) = self.scale(report);
        let bars = self.rows(report).map(bar).collect();
        self.plot.bars(format!("{what}: {}", report.scenario), bars, unit)
    }

    fn matrix(&self, reports: &[&Report]) -> Scene {
        let (what, unit) = self.scale(reports[0]);
        let columns: Vec<_> = reports.iter().map(|it| it.scenario.clone()).collect();
        let row = |id: &str| {
            let cells = reports.iter().map(|it| self.measure(it, it.ranking.index_of(id)));
            (id.to_owned(), cells.collect())
        };
        let rows: Vec<_> = self.ids(reports).into_iter().map(row).collect();
        self.plot.grid(format!("{what} by scenario"), &columns, &rows, unit)
    }

    fn waterfall(&self, report: &Report) -> Scene {
        let mut bars = Vec::new();
        for (series, index) in self.rows(report).enumerate() {
            let candidate = &report.ranking.candidates[index];
            let weight = &candidate.weight;
            let steps: Vec<_> = weight.steps.iter().filter(|it| it.applies != Truth::No).collect();
            let base = steps.first().map_or(weight.interval, |it| it.before);
            bars.push(Bar::new(format!("{}: base", candidate.id), base, series));
            bars.extend(steps.iter().map(|it| Bar::new(it.text.clone(), it.after, series)));
            // A strategy plan, or a factor after the last modifier, may still move it.
            if steps.last().is_some_and(|it| it.after != weight.interval) {
                bars.push(Bar::new("in the end".into(), weight.interval, series));
            }
        }
        let title = format!("Weight after each modifier: {}", report.scenario);
        self.plot.bars(title, bars, Unit::Plain)
    }

    fn timing(&self, report: &Report) -> Option<Scene> {
        let rows: Vec<usize> = self.rows(report).collect();
        report.metric(*rows.first()?, Metric::CumulativeChance)?;
        // The axis ends early if nothing moves after that.
        let is_over = |day: f64| {
            let ends =
                |&it: &usize| (report.fired_by(it, day), report.fired_by(it, report.horizon));
            rows.iter().map(ends).all(|(then, last)| {
                then.low >= 0.999 * last.low && then.high >= 0.999 * last.high && last.high > 0.0
            })
        };
        let shorter = (1..12).map(|halvings| report.horizon / f64::from(1 << halvings));
        let end = shorter.take_while(|&day| is_over(day)).last().unwrap_or(report.horizon);
        let positions: Vec<f64> = (0..=100).map(|it| end * f64::from(it) / 100.0).collect();
        let series = |&index: &usize| {
            let chances = positions.iter().map(|&day| report.fired_by(index, day));
            (report.ranking.candidates[index].id.clone(), chances.collect())
        };
        let series: Vec<_> = rows.iter().map(series).collect();
        let title = format!("Chance to have fired: {}", report.scenario);
        Some(self.plot.lines(title, ("days", &positions), &series, &[], Unit::Percent))
    }

    /// A fact that is not a number has no line from one value to the next, so it gets a grid.
    fn sweep(&self, curve: &Curve, view: View, (what, unit): (&str, Unit)) -> Scene {
        let title = format!("{what} by {}: {}", curve.path, curve.scenario);
        let series: Vec<_> = curve.series.iter().filter(|it| self.shows(&it.0)).cloned().collect();
        if !curve.labels.is_empty() {
            return self.plot.grid(title, &curve.labels, &series, unit);
        }
        let marked = if view == View::Threshold { &curve.breakpoints[..] } else { &[] };
        self.plot.lines(title, (&curve.path, &curve.positions), &series, marked, unit)
    }

    fn sequence(&self, scenario: &str, counts: &[(String, f64)]) -> Scene {
        let mut counts: Vec<_> = counts.iter().filter(|it| self.shows(&it.0)).collect();
        counts.sort_by(|a, b| b.1.total_cmp(&a.1));
        let bars =
            counts.iter().map(|(id, count)| Bar::new(id.clone(), Interval::point(*count), 0));
        self.plot.bars(format!("Expected selections: {scenario}"), bars.collect(), Unit::Plain)
    }

    /// The candidates that change most come first.
    fn comparison(&self, before: &Report, after: &Report) -> Scene {
        let sides = |id| (id, [before, after].map(|it| self.measure(it, it.ranking.index_of(id))));
        let mut rows: Vec<_> = self.ids(&[after, before]).into_iter().map(sides).collect();
        let shift = |[old, new]: &[Interval; 2]| {
            (new.low - old.low).abs().max((new.high - old.high).abs()).max(0.0)
        };
        rows.sort_by(|a, b| shift(&b.1).total_cmp(&shift(&a.1)));
        let bars = rows.into_iter().flat_map(|(id, [old, new])| {
            [Bar::new(format!("{id}, before"), old, 1), Bar::new("after".into(), new, 0)]
        });
        let (what, unit) = self.scale(after);
        self.plot.bars(format!("{what} before and after: {}", after.scenario), bars.collect(), unit)
    }

    fn unresolved(&self, report: &Report) -> Scene {
        let candidates = &report.ranking.candidates;
        let bar = |gap: &Gap| {
            let reasons =
                candidates.iter().map(|it| [it.offered.reason(), it.weight.reason.as_ref()]);
            let count = reasons.filter(|it| it.iter().flatten().any(|it| it.gaps().contains(gap)));
            Bar::new(gap.to_string(), Interval::point(count.count() as f64), 1)
        };
        let mut bars: Vec<_> = report.ranking.caveats.gaps.iter().map(bar).collect();
        bars.sort_by(|a, b| b.value.low.total_cmp(&a.value.low));
        let title = format!("Candidates affected, of {}: {}", candidates.len(), report.scenario);
        self.plot.bars(title, bars, Unit::Plain)
    }
}

//! The views of an analysis, and keeping one for a later `render`.

use std::sync::Arc;

use hoi4d_eval::{Gap, Interval, Truth};
use hoi4d_index::Digest;
use hoi4d_scene::{Art, Output, Picture, Scene};
use hoi4d_tool::{Artifact, Context, Reply, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::plot::{Bar, Plot, Unit};
use super::report::{Metric, Report};
use crate::PROBABILITY_ANALYSIS_NOT_CACHED;
use crate::inputs::invalid;

const MAX_PANELS: usize = 6;
const MAX_ROWS: usize = 24;
const MAX_SERIES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum View {
    Ranking,
    Matrix,
    Waterfall,
    Timing,
    Sensitivity,
    Threshold,
    Sequence,
    Comparison,
    Unresolved,
    Json,
    Png,
    Svg,
}

impl View {
    /// Whether it asks for a file, as opposed to a chart.
    pub(crate) fn is_format(self) -> bool {
        matches!(self, View::Json | View::Png | View::Svg)
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Filter {
    scenario_ids: Vec<String>,
    candidate_ids: Vec<String>,
    /// The first is drawn in place of the probability.
    metrics: Vec<Metric>,
}

/// Each candidate's measure along one swept fact.
pub(crate) struct Curve {
    pub(crate) scenario: String,
    pub(crate) path: String,
    pub(crate) positions: Vec<f64>,
    /// The names of the positions, if the fact is not a number.
    pub(crate) labels: Vec<String>,
    pub(crate) breakpoints: Vec<f64>,
    pub(crate) series: Vec<(String, Vec<Interval>)>,
}

#[derive(Default)]
pub(crate) struct Analysis {
    pub(crate) reports: Vec<Report>,
    /// The other side of a comparison.
    pub(crate) before: Vec<Report>,
    pub(crate) curves: Vec<Curve>,
    /// By scenario, how often each candidate is expected.
    pub(crate) sequences: Vec<(String, Vec<(String, f64)>)>,
}

fn allows(filter: &[String], id: &str) -> bool {
    filter.is_empty() || filter.iter().any(|it| it == id)
}

impl Filter {
    fn rows(&self, report: &Report) -> Vec<usize> {
        report
            .order()
            .into_iter()
            .filter(|&it| allows(&self.candidate_ids, &report.ranking.candidates[it].id))
            .take(MAX_ROWS)
            .collect()
    }

    fn measure(&self, report: &Report, index: usize) -> Interval {
        self.metrics
            .first()
            .and_then(|&it| report.metric(index, it))
            .unwrap_or_else(|| report.measure(index))
    }

    fn unit(&self, report: &Report) -> Unit {
        let is_raw =
            matches!(self.metrics.first(), Some(Metric::RawValue | Metric::EffectiveMtthDays));
        if is_raw || report.adapter.is_score() { Unit::Plain } else { Unit::Percent }
    }

    fn bar(&self, report: &Report, id: &str, label: String, series: usize) -> Bar {
        let index = report.ranking.candidates.iter().position(|it| it.id == id);
        Bar {
            label,
            value: index.map_or(Interval::point(0.0), |it| self.measure(report, it)),
            series,
        }
    }
}

impl Analysis {
    pub(crate) fn of(reports: Vec<Report>) -> Analysis {
        Analysis { reports, ..Analysis::default() }
    }

    fn key(context: &Context<'_>, id: &str) -> Digest {
        Digest::of_value(&(&context.snapshot.roots().mod_root, context.snapshot.revision(), id))
    }

    pub(crate) fn keep(self, context: &Context<'_>, reply: &mut Reply) {
        let id = format!(
            "{:.16}",
            Digest::of_value(&(context.snapshot.revision(), reply.data.to_string()))
        );
        let candidates: usize = self
            .reports
            .iter()
            .chain(&self.before)
            .map(|it| it.ranking.candidates.len() * (1 + it.phases.len()))
            .sum();
        let points: usize = self.curves.iter().map(|it| it.positions.len() * it.series.len()).sum();
        context.snapshot.cache().put(
            Analysis::key(context, &id),
            Arc::new(self),
            2_000 + candidates * 1_500 + points * 16,
        );
        reply.data["analysisId"] = id.into();
    }

    pub(crate) fn kept(context: &Context<'_>, id: &str) -> Result<Arc<Analysis>, ToolError> {
        let kept = context.snapshot.cache().get(Analysis::key(context, id));
        kept.ok_or_else(|| {
            ToolError::new(
                PROBABILITY_ANALYSIS_NOT_CACHED,
                format!("the analysis `{id}` is not held"),
            )
        })
    }

    pub(crate) fn attach(
        &self,
        context: &Context<'_>,
        reply: &mut Reply,
        views: &[View],
        filter: &Filter,
    ) -> Result<(), ToolError> {
        if views.contains(&View::Json) {
            reply.artifacts.push(Artifact {
                name: "analysis.json".into(),
                mime_type: "application/json",
                bytes: self.to_json().to_string().into(),
            });
        }
        if views.iter().all(|it| it.is_format()) {
            return Ok(());
        }
        let art = Art::new(context.snapshot);
        let mut panels = Vec::new();
        for &view in views.iter().filter(|it| !it.is_format()) {
            let own = self.panels(&Plot(&art), view, filter);
            if own.is_empty() {
                return Err(invalid(
                    format!("`outputs`: this analysis has nothing for the view `{view:?}`")
                        .to_lowercase(),
                ));
            }
            panels.extend(own);
        }
        if panels.len() > MAX_PANELS {
            reply.data["chartsLeftOut"] = (panels.len() - MAX_PANELS).into();
            panels.truncate(MAX_PANELS);
        }
        let mut scene = Scene::panels(&art, "Analysis", panels);
        scene.fit(12.0);
        let files = [(View::Png, Output::Png), (View::Svg, Output::Svg)]
            .into_iter()
            .filter(|it| views.contains(&it.0));
        Picture::of(&scene).attach(reply, &art, "chart", &files.map(|it| it.1).collect::<Vec<_>>())
    }

    fn to_json(&self) -> Value {
        let whole = |reports: &[Report]| {
            reports.iter().map(|it| it.to_json(usize::MAX, usize::MAX)).collect::<Vec<_>>()
        };
        let curves = self.curves.iter().map(|it| {
            let series = it.series.iter().map(|(id, values)| json!({"id": id, "bounds": values.iter().map(|it| [it.low, it.high]).collect::<Vec<_>>()}));
            json!({"scenario": it.scenario, "path": it.path, "positions": it.positions, "series": series.collect::<Vec<_>>()})
        });
        json!({"rankings": whole(&self.reports), "before": whole(&self.before), "curves": curves.collect::<Vec<_>>(), "sequences": self.sequences})
    }

    fn panels(&self, plot: &Plot<'_>, view: View, filter: &Filter) -> Vec<Scene> {
        let reports: Vec<&Report> =
            self.reports.iter().filter(|it| allows(&filter.scenario_ids, &it.scenario)).collect();
        let Some(&first) = reports.first() else { return Vec::new() };
        let (unit, id) = (filter.unit(first), |report: &Report, index: usize| {
            report.ranking.candidates[index].id.clone()
        });
        let what = if unit == Unit::Percent { "Chance" } else { "Score" };
        let each = |draw: &dyn Fn(&Report) -> Option<Scene>| {
            reports.iter().take(MAX_PANELS + 1).filter_map(|it| draw(it)).collect()
        };
        match view {
            View::Ranking => each(&|report| {
                let bars = filter.rows(report).into_iter().map(|it| Bar {
                    label: id(report, it),
                    value: filter.measure(report, it),
                    series: 0,
                });
                Some(plot.bars(format!("{what}: {}", report.scenario), bars.collect(), unit))
            }),
            View::Matrix => {
                let reports = &reports[..reports.len().min(12)];
                let rows = filter.rows(first).into_iter().map(|it| id(first, it));
                let rows = rows.map(|id| {
                    (
                        id.clone(),
                        reports
                            .iter()
                            .map(|it| filter.bar(it, &id, String::new(), 0).value)
                            .collect(),
                    )
                });
                vec![plot.grid(
                    format!("{what} by scenario"),
                    reports.iter().map(|it| it.scenario.as_str()).collect(),
                    rows.collect(),
                    unit,
                )]
            }
            View::Waterfall => each(&|report| {
                let mut bars = Vec::new();
                for (series, index) in filter.rows(report).into_iter().enumerate() {
                    let weight = &report.ranking.candidates[index].weight;
                    let applied = weight.steps.iter().filter(|it| it.applies != Truth::No);
                    let label = |text: &str| {
                        text.trim_start_matches(|it| it != '{')
                            .trim_matches(['{', '}', ' '])
                            .to_owned()
                    };
                    bars.extend(applied.clone().next().map(|it| Bar {
                        label: "before modifiers".into(),
                        value: it.before,
                        series,
                    }));
                    bars.extend(applied.map(|it| Bar {
                        label: label(&it.text),
                        value: it.after,
                        series,
                    }));
                    bars.push(Bar {
                        label: format!("= {}", id(report, index)),
                        value: weight.interval,
                        series,
                    });
                }
                bars.truncate(MAX_ROWS);
                Some(plot.bars(
                    format!("Weight after each modifier: {}", report.scenario),
                    bars,
                    Unit::Plain,
                ))
            }),
            View::Timing => each(&|report| {
                let rows = filter.rows(report);
                report.metric(*rows.first()?, Metric::CumulativeChance)?;
                let positions: Vec<f64> =
                    (0..=100).map(|it| report.horizon * f64::from(it) / 100.0).collect();
                let series = rows
                    .into_iter()
                    .take(MAX_SERIES)
                    .map(|it| {
                        (
                            id(report, it),
                            positions.iter().map(|&day| report.fired_by(it, day)).collect(),
                        )
                    })
                    .collect();
                let curve = Curve {
                    scenario: String::new(),
                    path: "days".into(),
                    positions,
                    labels: Vec::new(),
                    breakpoints: Vec::new(),
                    series,
                };
                Some(plot.lines(
                    format!("Chance to have fired: {}", report.scenario),
                    &curve,
                    curve.series.iter().collect(),
                    &[],
                    Unit::Percent,
                ))
            }),
            View::Sensitivity | View::Threshold => {
                let curves = self
                    .curves
                    .iter()
                    .filter(|it| allows(&filter.scenario_ids, &it.scenario))
                    .take(MAX_PANELS + 1);
                let unit = Filter::default().unit(first);
                curves
                    .map(|curve| {
                        let series = curve
                            .series
                            .iter()
                            .filter(|it| allows(&filter.candidate_ids, &it.0))
                            .take(MAX_SERIES);
                        let marked =
                            if view == View::Threshold { &curve.breakpoints[..] } else { &[] };
                        plot.lines(
                            format!("{what} by {}: {}", curve.path, curve.scenario),
                            curve,
                            series.collect(),
                            marked,
                            unit,
                        )
                    })
                    .collect()
            }
            View::Sequence => self
                .sequences
                .iter()
                .filter(|it| allows(&filter.scenario_ids, &it.0))
                .map(|(scenario, counts)| {
                    let counts = counts
                        .iter()
                        .filter(|it| allows(&filter.candidate_ids, &it.0))
                        .take(MAX_ROWS);
                    let bars = counts.map(|(id, count)| Bar {
                        label: id.clone(),
                        value: Interval::point(*count),
                        series: 0,
                    });
                    plot.bars(
                        format!("Expected selections: {scenario}"),
                        bars.collect(),
                        Unit::Plain,
                    )
                })
                .collect(),
            View::Comparison => each(&|after| {
                let before = &self
                    .before
                    .get(self.reports.iter().position(|it| it.scenario == after.scenario)?)?;
                let ids = filter.rows(after).into_iter().take(MAX_ROWS / 2).map(|it| id(after, it));
                let bars = ids.flat_map(|id| {
                    [
                        filter.bar(before, &id, format!("{id}, before"), 1),
                        filter.bar(after, &id, "after".into(), 0),
                    ]
                });
                Some(plot.bars(
                    format!("{what} before and after: {}", after.scenario),
                    bars.collect(),
                    unit,
                ))
            }),
            View::Unresolved => each(&|report| {
                let bar = |gap: &Gap| {
                    let reasons = report
                        .ranking
                        .candidates
                        .iter()
                        .map(|it| [it.offered.reason(), it.weight.reason.as_ref()]);
                    let count = reasons
                        .filter(|it| it.iter().flatten().any(|reason| reason.gaps().contains(gap)))
                        .count();
                    Bar { label: gap.to_string(), value: Interval::point(count as f64), series: 1 }
                };
                Some(plot.bars(
                    format!("Candidates that each unknown affects: {}", report.scenario),
                    report.ranking.caveats.gaps.iter().take(MAX_ROWS).map(bar).collect(),
                    Unit::Plain,
                ))
            }),
            View::Json | View::Png | View::Svg => Vec::new(),
        }
    }
}

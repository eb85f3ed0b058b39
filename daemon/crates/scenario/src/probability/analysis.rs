//! The result of an analysis: keeping it for a later `render`, and attaching its charts and files.

use std::sync::Arc;

use hoi4d_eval::Interval;
use hoi4d_index::Digest;
use hoi4d_scene::{Art, Output, Picture, Scene};
use hoi4d_tool::{Artifact, Context, Reply, ToolError};
use serde::Deserialize;
use serde_json::{Value, json};

use super::charts::{Charts, Filter};
use super::plot::Plot;
use super::report::Report;
use super::surface::Adapter;
use crate::PROBABILITY_ANALYSIS_NOT_CACHED;
use crate::inputs::invalid;

const MAX_PANELS: usize = 6;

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

/// Each candidate's measure along one swept fact.
pub(crate) struct Curve {
    pub(crate) scenario: String,
    pub(crate) path: String,
    pub(crate) positions: Vec<f64>,
    /// The names of the positions, if the fact is not a number.
    pub(crate) labels: Vec<String>,
    /// Each with its name.
    pub(crate) breakpoints: Vec<(f64, String)>,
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
    /// What it was made from, once it is kept.
    pub(crate) revision: String,
}

impl Analysis {
    pub(crate) fn of(reports: Vec<Report>) -> Analysis {
        Analysis { reports, ..Analysis::default() }
    }

    fn key(context: &Context<'_>, id: &str) -> Digest {
        Digest::of_value(&(&context.snapshot.roots().mod_root, id))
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
            Arc::new(Analysis { revision: context.snapshot.revision().into(), ..self }),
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
        let mut charts: Vec<View> = views.iter().copied().filter(|it| !it.is_format()).collect();
        if charts.is_empty() {
            if views.iter().all(|&it| it == View::Json) {
                return Ok(());
            }
            charts.push(self.usual_view());
        }
        let art = Art::new(context.snapshot);
        let mut panels = Vec::new();
        for view in charts {
            let own = Charts { analysis: self, filter, plot: Plot(&art) }.panels(view);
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

    pub(crate) fn usual_view(&self) -> View {
        match self.reports.first() {
            _ if !self.before.is_empty() => View::Comparison,
            _ if !self.curves.is_empty() => View::Sensitivity,
            _ if !self.sequences.is_empty() => View::Sequence,
            Some(report) if report.adapter == Adapter::EventMeanTimeToHappen => View::Timing,
            _ => View::Ranking,
        }
    }
}

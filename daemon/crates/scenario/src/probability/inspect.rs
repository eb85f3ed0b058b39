//! `probability_inspect`: the ranking of one source in each scenario.

use hoi4d_eval::SCENARIO_HELP;
use hoi4d_index::Snapshot;
use hoi4d_tool::{
    Context, Diagnostic, Object, Page, Reply, Severity, Tool, ToolError, rename_field,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::analysis::{Analysis, View};
use super::cases::{self, Alternatives, Case, Declared, ScenarioSet, cases};
use super::charts::Filter;
use super::judge::{Band, Thresholds, judge};
use super::manifest::Manifest;
use super::pool::Model;
use super::rank::Question;
use super::report::{Metric, Report};
use super::source::{self, Opened, Source};
use super::surface::{Adapter, Surface};
use crate::actor::suggested_scenario;
use crate::inputs::{Pinned, common_shorthands, invalid, merged, place, tidy};
use crate::{FAMILY, PROBABILITY_CANDIDATE_POOL_INCOMPLETE};

pub(crate) const ANALYZED: &str = "PROBABILITY_ANALYZED";
/// About what a reply may spend on its rankings, in bytes.
const ROOM: usize = 7_000;

/// What both probability tools take.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Common {
    /// An id or {identifier|path,line|inlineClausewitz}. See the `sources` topic.
    pub(crate) source: Option<Source>,
    /// Such as {"actor":"GER","start":"1936.1.1"}
    scenario: Option<Declared>,
    scenario_set: Option<ScenarioSet>,
    adapter: Option<String>,
    #[serde(default)]
    #[schemars(length(max = 4096))]
    candidate_pool: Vec<String>,
    pub(crate) custom_pool_manifest: Option<Manifest>,
    #[schemars(range(min = 0, max = 1_000_000))]
    horizon_days: Option<f64>,
    #[serde(default)]
    acceptance_bands: Vec<Band>,
    #[serde(default)]
    pub(crate) diagnostic_thresholds: Thresholds,
    /// Charts, such as ranking or timing. See the `sources` topic.
    #[serde(default)]
    outputs: Vec<String>,
    #[serde(default)]
    metrics: Vec<String>,
    #[schemars(range(min = 1, max = 500))]
    limit: Option<usize>,
    #[serde(flatten)]
    pub(crate) pinned: Pinned,
}

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[serde(flatten)]
    common: Common,
    evaluate: Option<bool>,
    #[serde(default)]
    offset: usize,
}

pub(crate) fn tool() -> Tool {
    Tool::new(
        FAMILY,
        "probability_inspect",
        "What will the AI pick, and when? Odds for event options, focuses and random lists, mean time to happen, and decision and research scores, with each modifier. Missing facts give bounds.",
        run,
    )
    .shorthands(shorthands)
    .example(r#"{"source": "fen.1"}"#)
    .example(r#"{"source": "fen_focus", "scenario": {"actor": "FEN", "start": "1936.1.1", "state": {"has_completed_focus": ["fen_survey_marshes"]}}}"#)
    .topic("scenario", SCENARIO_HELP)
    .topic("sources", include_str!("../help/sources.md"))
}

pub(crate) fn shorthands(arguments: &mut Object) {
    common_shorthands(arguments);
    rename_field(arguments, &["id", "identifier", "eventId", "treeId", "path"], "source");
    cases::shorthands(arguments);
    arguments.get_mut("source").into_iter().for_each(source::shorthands);
}

/// A word of a list that is too long for the tool's listing.
fn word<T: for<'de> Deserialize<'de>>(field: &str, text: &str) -> Result<T, ToolError> {
    serde_json::from_value(json!(text)).map_err(|error| invalid(format!("`{field}`: {error}")))
}

fn surface_json(Surface { id, adapter, anchor, .. }: &Surface<'_>) -> Value {
    json!({"id": id, "adapter": adapter, "line": anchor.node().line()})
}

/// A surface that is ready to rank.
pub(crate) struct Subject<'a> {
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) surface: Surface<'a>,
    pub(crate) cases: Vec<Case<'a>>,
    is_pooled: bool,
    pub(crate) horizon: f64,
    /// The fields that say what was ranked.
    pub(crate) about: Value,
    pub(crate) notes: Vec<Diagnostic>,
}

impl Common {
    pub(crate) fn open(&self, context: &Context<'_>) -> Result<Opened, ToolError> {
        self.source.clone().ok_or_else(|| invalid("`source` is missing"))?.open(context)
    }

    pub(crate) fn horizon(&self) -> f64 {
        self.horizon_days.unwrap_or(365.0)
    }

    pub(crate) fn limit(&self) -> usize {
        self.limit.unwrap_or(40)
    }

    pub(crate) fn views(&self) -> Result<Vec<View>, ToolError> {
        self.outputs.iter().map(|it| word("outputs", it)).collect()
    }

    pub(crate) fn scenarios(&self) -> Vec<Declared> {
        self.scenario
            .iter()
            .chain(self.scenario_set.iter().flat_map(|set| &set.scenarios))
            .cloned()
            .collect()
    }

    fn surfaces<'a>(
        &self,
        context: &Context<'_>,
        opened: &'a Opened,
    ) -> Result<Vec<Surface<'a>>, ToolError> {
        let adapter: Option<Adapter> =
            self.adapter.as_ref().map(|it| word("adapter", it)).transpose()?;
        let mut surfaces = opened.surfaces(
            context,
            adapter.or(self.scenario_set.as_ref().and_then(|it| it.surface_hint)),
        )?;
        // In a file of events, an event's id or an option's name picks the event.
        let is_named = |it: &Surface<'_>| {
            let names = it.owner.node().all("option").filter_map(|it| it.text_of("name"));
            names
                .chain([it.id.as_str().into()])
                .any(|name| self.candidate_pool.iter().any(|id| *id == name))
        };
        surfaces.sort_by_cached_key(|it| !is_named(it));
        Ok(surfaces)
    }

    pub(crate) fn subject<'a>(
        &self,
        context: &Context<'_>,
        opened: &'a Opened,
        alternatives: Alternatives,
    ) -> Result<Subject<'a>, ToolError> {
        let mut surfaces = self.surfaces(context, opened)?;
        let mut subject = self.subject_of(&opened.snapshot, surfaces.remove(0), alternatives)?;
        let others = surfaces.iter().take(12).map(surface_json);
        let Surface { id, adapter, anchor, .. } = &subject.surface;
        let source =
            merged(json!({"id": id}), json!((!opened.is_inline).then(|| place(context, anchor))));
        subject.about = tidy(json!({
            "adapter": adapter,
            "source": source,
            "note": adapter.is_score().then_some("These are scores. They order the candidates and are not probabilities."),
            "horizonDays": (*adapter == Adapter::EventMeanTimeToHappen).then_some(subject.horizon),
            "otherSurfaces": others.collect::<Vec<_>>(),
        }));
        Ok(subject)
    }

    fn subject_of<'a>(
        &self,
        snapshot: &'a Snapshot,
        mut surface: Surface<'a>,
        alternatives: Alternatives,
    ) -> Result<Subject<'a>, ToolError> {
        let is_pooled = !self.candidate_pool.is_empty();
        let absent =
            if is_pooled { surface.narrow(snapshot, &self.candidate_pool)? } else { Vec::new() };
        if !absent.is_empty() {
            let message =
                format!("`candidatePool` names what is not defined: `{}`", absent.join("`, `"));
            return Err(ToolError::new(PROBABILITY_CANDIDATE_POOL_INCOMPLETE, message));
        }
        let mut notes = Vec::new();
        if is_pooled && surface.adapter == Adapter::NationalFocusAiWillDo {
            let message = "the odds hold if no focus outside `candidatePool` is open";
            notes.push(Diagnostic::new(
                PROBABILITY_CANDIDATE_POOL_INCOMPLETE.name,
                Severity::Info,
                message,
            ));
        }
        let cases = cases(snapshot, &surface, self.scenarios(), alternatives)?;
        Ok(Subject {
            snapshot,
            surface,
            cases,
            is_pooled,
            horizon: self.horizon(),
            about: json!({}),
            notes,
        })
    }

    /// Adds the judgements, the charts and the id under which `render` finds the analysis.
    pub(crate) fn reply(
        &self,
        context: &Context<'_>,
        data: Value,
        analysis: Analysis,
        notes: Vec<Diagnostic>,
    ) -> Result<Reply, ToolError> {
        let metrics: Vec<Metric> =
            self.metrics.iter().map(|it| word("metrics", it)).collect::<Result<_, _>>()?;
        let (bands, judged) =
            judge(&analysis.reports, &self.acceptance_bands, &self.diagnostic_thresholds, &metrics);
        let mut reply = Reply::ok(ANALYZED, merged(data, json!({"acceptanceBands": bands})));
        reply.diagnostics = [notes, judged].concat();
        analysis.attach(context, &mut reply, &self.views()?, &Filter::default())?;
        analysis.keep(context, &mut reply);
        Ok(reply)
    }

    /// The rankings, with less detail if they would pass the room that a reply has.
    pub(crate) fn rankings(&self, reports: &[Report]) -> Value {
        let limit = self.limit();
        let sizes = [
            (limit, limit),
            (limit, 3),
            (limit, 0),
            (self.limit.unwrap_or(12), 0),
            (self.limit.unwrap_or(3), 0),
        ];
        let mut rankings = Value::Null;
        for (limit, traced) in sizes {
            rankings = reports.iter().map(|it| it.to_json(limit, traced)).collect();
            if hoi4d_tool::json_size(&rankings) <= ROOM * if self.limit.is_some() { 4 } else { 1 } {
                break;
            }
        }
        rankings
    }
}

impl<'a> Subject<'a> {
    pub(crate) fn question<'q>(&'q self, case: &'q Case<'a>, explains: bool) -> Question<'q, 'a> {
        let overrides = &case.declared.candidate_overrides;
        Question {
            snapshot: self.snapshot,
            surface: &self.surface,
            is_pooled: self.is_pooled,
            overrides,
            explains,
        }
    }

    pub(crate) fn reports(&self, context: &Context<'_>) -> Result<Vec<Report>, ToolError> {
        let report = |case: &Case<'a>| {
            context.check_cancelled()?;
            Report::of(self.question(case, true), case, case.evaluator.clone(), self.horizon)
        };
        self.cases.iter().map(report).collect()
    }
}

fn run(
    context: &Context<'_>,
    Arguments { common, evaluate, offset }: Arguments,
) -> Result<Reply, ToolError> {
    common.pinned.check(context)?;
    if let Some(manifest) = &common.custom_pool_manifest {
        let reports = Model::reports(manifest, &common.scenarios())?;
        let data =
            json!({"adapter": Adapter::CustomWeightedPool, "rankings": common.rankings(&reports)});
        return common.reply(context, data, Analysis::of(reports), Vec::new());
    }
    let opened = common.open(context)?;
    let surfaces = common.surfaces(context, &opened)?;
    let is_mixed =
        surfaces.iter().any(|it| it.id != surfaces[0].id && it.adapter == surfaces[0].adapter);
    if evaluate == Some(false)
        || opened.is_file() && is_mixed && common.candidate_pool.is_empty() && !opened.is_inline
    {
        return survey(context, &common, &opened, surfaces, offset, evaluate != Some(false));
    }
    let subject = common.subject(context, &opened, Alternatives::Branch)?;
    let reports = subject.reports(context)?;
    let mut data = merged(subject.about.clone(), json!({"rankings": common.rankings(&reports)}));
    if common.scenarios().is_empty()
        && subject.surface.adapter != Adapter::NationalFocusAiWillDo
        && !reports.iter().all(|it| it.ranking.is_exact())
    {
        let Surface { id, owner, .. } = &subject.surface;
        data["suggestedScenario"] = suggested_scenario(&opened.snapshot, id, owner)?;
    }
    common.reply(context, data, Analysis::of(reports), subject.notes)
}

/// Every surface of a file, each with its likeliest candidate in the first scenario.
fn survey<'a>(
    context: &Context<'_>,
    common: &Common,
    opened: &'a Opened,
    surfaces: Vec<Surface<'a>>,
    offset: usize,
    evaluates: bool,
) -> Result<Reply, ToolError> {
    let page = Page::of(surfaces, offset, common.limit());
    let mut rows = Vec::new();
    for surface in page.items {
        let mut row = surface_json(&surface);
        if evaluates {
            let mut subject = common.subject_of(&opened.snapshot, surface, Alternatives::Keep)?;
            subject.cases.truncate(1);
            for report in subject.reports(context)? {
                let mut shown = report.to_json(1, 0);
                let leader = shown["candidates"][0].take();
                row = merged(
                    row,
                    json!({"exact": shown["exact"], "leader": leader["id"], "probability": leader["probability"], "missing": shown["missingFacts"][0]}),
                );
            }
        }
        rows.push(row);
    }
    Ok(Reply::ok(
        "PROBABILITY_INSPECTED",
        tidy(json!({"surfaces": rows, "surfaceCount": page.total, "nextOffset": page.next})),
    ))
}

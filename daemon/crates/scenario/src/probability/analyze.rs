//! `probability_analyze`: comparisons, sweeps, simulations, sequences and their charts.

use hoi4d_eval::SCENARIO_HELP;
use hoi4d_tool::{Context, Diagnostic, Object, Reply, Severity, Tool, ToolError, rename_field};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::analysis::Analysis;
use super::cases::Alternatives;
use super::charts::Filter;
use super::compare::difference;
use super::inspect::{self, ANALYZED, Common};
use super::manifest::Manifest;
use super::pool::Model;
use super::simulate::{Sampling, simulate};
use super::source::{self, Source};
use super::sweep::{Sweep, sweep};
use crate::FAMILY;
use crate::inputs::{invalid, merged};

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Compare,
    Sweep,
    Simulate,
    Sequence,
    Render,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    analysis: Mode,
    #[serde(flatten)]
    common: Common,
    before: Option<Source>,
    after: Option<Source>,
    before_manifest: Option<Manifest>,
    after_manifest: Option<Manifest>,
    sweep: Option<Sweep>,
    #[serde(flatten)]
    sampling: Sampling,
    #[schemars(range(min = 1, max = 100_000))]
    max_steps: Option<u32>,
    analysis_id: Option<String>,
    #[serde(default)]
    filter: Filter,
}

pub(crate) fn tool() -> Tool {
    Tool::new(
        FAMILY,
        "probability_analyze",
        "Tune AI weights: compare two sources, sweep facts for breakpoints, simulate uncertain facts, run a declared pool over time, or chart a result.",
        run,
    )
    .shorthands(shorthands)
    .example(r#"{"analysis": "simulate", "source": "fen.1", "samples": 10000}"#)
    .example(r#"{"analysis": "sweep", "source": "option = { ai_chance = { modifier = { factor = 4 has_stability > 0.5 } } } option = { }", "sweep": {"paths": ["stability"]}}"#)
    .topic("analyses", include_str!("../help/analyses.md"))
    .topic("pools", include_str!("../help/pools.md"))
    .topic("scenario", SCENARIO_HELP)
}

fn shorthands(arguments: &mut Object) {
    inspect::shorthands(arguments);
    rename_field(arguments, &["mode"], "analysis");
    rename_field(arguments, &["manifest"], "customPoolManifest");
    for side in ["before", "after"] {
        if arguments.get(side).is_some_and(|it| it.get("candidates").is_some()) {
            rename_field(arguments, &[side], &format!("{side}Manifest"));
        }
        arguments.get_mut(side).into_iter().for_each(source::shorthands);
    }
}

fn run(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let common = &arguments.common;
    common.pinned.check(context)?;
    match arguments.analysis {
        Mode::Compare => compare(context, &arguments),
        Mode::Render => {
            let id = arguments
                .analysis_id
                .as_ref()
                .ok_or_else(|| invalid("`render` needs `analysisId`"))?;
            let (analysis, mut views) = (Analysis::kept(context, id)?, common.views()?);
            views.extend(views.iter().all(|it| it.is_format()).then(|| analysis.usual_view()));
            let mut reply = Reply::ok(ANALYZED, json!({"analysisId": id}));
            if analysis.revision != context.snapshot.revision() {
                let message = format!("these charts are of revision `{}`", analysis.revision);
                let code = crate::PROBABILITY_ANALYSIS_STALE.name;
                reply.diagnostics.push(Diagnostic::new(code, Severity::Warning, message));
            }
            analysis.attach(context, &mut reply, &views, &arguments.filter)?;
            Ok(reply)
        }
        Mode::Sequence => {
            let manifest = common
                .custom_pool_manifest
                .as_ref()
                .ok_or_else(|| invalid("`sequence` needs `customPoolManifest`"))?;
            let (mut results, mut analysis) =
                (Vec::new(), Analysis::of(Model::reports(manifest, &common.scenarios())?));
            for (name, model) in Model::each(manifest, &common.scenarios())? {
                let outcome = model.sequence(
                    context,
                    common.horizon(),
                    arguments.max_steps.unwrap_or(1000),
                    &arguments.sampling,
                )?;
                results.push(merged(
                    json!({"scenario": name}),
                    outcome.to_json(&model, common.limit()),
                ));
                analysis.sequences.push((name, outcome.expected(&model)));
            }
            common.reply(
                context,
                json!({"horizonDays": common.horizon(), "sequences": results}),
                analysis,
                Vec::new(),
            )
        }
        Mode::Sweep | Mode::Simulate => {
            let opened = common.open(context)?;
            let subject = common.subject(context, &opened, Alternatives::Keep)?;
            let (mut analysis, mut notes) =
                (Analysis::of(subject.reports(context)?), subject.notes.clone());
            let results = match arguments.analysis {
                Mode::Sweep => {
                    let plan =
                        arguments.sweep.as_ref().ok_or_else(|| invalid("`sweep` needs the facts to vary, as in `\"sweep\": {\"paths\": [\"stability\"]}`"))?;
                    json!({"sweeps": sweep(context, &subject, plan, &common.diagnostic_thresholds, &mut analysis, &mut notes)?})
                }
                _ => {
                    let each = subject.cases.iter().zip(&mut analysis.reports);
                    let each = each.map(|(case, report)| {
                        simulate(context, &subject, case, report, &arguments.sampling, common)
                    });
                    json!({"simulations": each.collect::<Result<Vec<_>, _>>()?})
                }
            };
            common.reply(context, merged(subject.about.clone(), results), analysis, notes)
        }
    }
}

fn compare(context: &Context<'_>, arguments: &Arguments) -> Result<Reply, ToolError> {
    let common = &arguments.common;
    let side = |source: Source| {
        let opened = source.open(context)?;
        let subject = common.subject(context, &opened, Alternatives::Branch)?;
        Ok::<_, ToolError>((subject.reports(context)?, subject.about))
    };
    let manifests = arguments.before_manifest.as_ref().zip(arguments.after_manifest.as_ref());
    let sources =
        arguments.before.as_ref().or(common.source.as_ref()).zip(arguments.after.as_ref());
    let (before, (after, about)) = match (manifests, sources) {
        (Some((before, after)), _) => {
            let scenarios = common.scenarios();
            (Model::reports(before, &scenarios)?, (Model::reports(after, &scenarios)?, json!({})))
        }
        (_, Some((before, after))) => (side(before.clone())?.0, side(after.clone().or(before))?),
        _ => {
            return Err(invalid(
                "`compare` needs `before` and `after`, or `beforeManifest` and `afterManifest`",
            ));
        }
    };
    let comparisons =
        before.iter().zip(&after).map(|(before, after)| difference(before, after, common.limit()));
    let data = merged(about, json!({"comparisons": comparisons.collect::<Vec<_>>()}));
    common.reply(context, data, Analysis { before, ..Analysis::of(after) }, Vec::new())
}

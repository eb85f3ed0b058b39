//! Varies facts one or two at a time, and finds where the weights jump and the order turns.

use std::collections::BTreeMap;

use hoi4d_eval::{Gap, Key, Truth, Value};
use hoi4d_tool::{Context, Diagnostic, Severity, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::cases::Case;
use super::charts::{Analysis, Curve};
use super::distribution::{Axis, Range, Uncertain};
use super::inspect::Subject;
use super::report::{Report, Thresholds, interval_json, short};
use crate::inputs::{merged, tidy};
use crate::{PROBABILITY_SWEEP_LIMIT, PROBABILITY_SWEEP_RANGE_DEFAULTED};

const MAX_EVALUATIONS: usize = 50_000;
/// Evaluations spent on one path in looking between its steps.
const SEARCH: usize = 1_500;
const LISTED: usize = 12;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Sweep {
    #[schemars(length(min = 1, max = 32))]
    paths: Vec<String>,
    #[schemars(range(min = 2, max = 10_000))]
    steps: Option<usize>,
    #[serde(default)]
    pairwise: bool,
    find_rank_reversals: Option<bool>,
}

/// One path of one case.
struct Line<'s, 'a> {
    context: &'s Context<'s>,
    subject: &'s Subject<'a>,
    case: &'s Case<'a>,
    axis: Axis,
    key: Key,
}

pub(crate) fn sweep(
    context: &Context<'_>,
    subject: &Subject<'_>,
    plan: &Sweep,
    thresholds: &Thresholds,
    analysis: &mut Analysis,
    notes: &mut Vec<Diagnostic>,
) -> Result<Vec<Json>, ToolError> {
    let (steps, paths) = (plan.steps.unwrap_or(25), plan.paths.len());
    let pairs = if plan.pairwise { paths * (paths - 1) / 2 } else { 0 };
    let evaluations = subject.cases.len() * (paths * steps + pairs * steps * steps);
    if evaluations > MAX_EVALUATIONS {
        return Err(ToolError::new(
            PROBABILITY_SWEEP_LIMIT,
            format!("the sweep has {evaluations} points; the limit is {MAX_EVALUATIONS}"),
        ));
    }
    let mut results = Vec::new();
    for case in &subject.cases {
        let mut lines = Vec::new();
        for path in &plan.paths {
            let key = case.evaluator.clone().key(path);
            lines.push(Line { context, subject, case, axis: axis(case, path, &key, notes)?, key });
        }
        for line in &lines {
            let points = line.points(steps)?;
            results.push(line.describe(
                &points,
                plan.find_rank_reversals != Some(false),
                thresholds,
            ));
            analysis.curves.push(line.curve(&points));
        }
        for (number, first) in lines.iter().enumerate().filter(|_| plan.pairwise) {
            for second in &lines[number + 1..] {
                results.push(first.cross(second, steps)?);
            }
        }
    }
    Ok(results)
}

fn axis(
    case: &Case<'_>,
    path: &str,
    key: &Key,
    notes: &mut Vec<Diagnostic>,
) -> Result<Axis, ToolError> {
    let declared = case.declared.uncertain_inputs.iter().filter(|it| it.path == path);
    if let Some(axis) = declared.map(Uncertain::axis).find_map(Result::transpose) {
        return axis;
    }
    let given = case.declared.facts.state.get(path);
    let is_switch = given.map_or_else(
        || key.is_flag() || ["has_", "is_"].iter().any(|it| key.family.starts_with(it)),
        Json::is_boolean,
    );
    let is_fraction = matches!(
        &*key.family,
        "stability" | "war_support" | "popularity" | "threat" | "surrender_progress"
    );
    let now = case.evaluator.clone().read(key).number().map_or(0.0, |it| it.to_f64());
    let range = Range {
        min: (2.0 * now).min(0.0),
        max: if is_fraction { 1.0 } else { (2.0 * now).max(100.0) },
    };
    if !is_switch {
        let message = format!("`{path}` is swept from {} to {}", range.min, range.max);
        notes.push(Diagnostic::new(
            PROBABILITY_SWEEP_RANGE_DEFAULTED.name,
            Severity::Info,
            message,
        ));
    }
    let (range, alternatives) =
        if is_switch { (None, Some(vec![json!(false), json!(true)])) } else { (Some(range), None) };
    let chosen =
        Uncertain { path: path.into(), range, alternatives, distribution: None, unresolved: None };
    Ok(chosen.axis()?.expect("it has a range or alternatives"))
}

/// What holds: each candidate's gate, and each of its modifiers.
fn switches(report: &Report) -> impl Iterator<Item = &Truth> {
    let candidates = report.ranking.candidates.iter();
    candidates.flat_map(|it| {
        [&it.offered].into_iter().chain(it.weight.steps.iter().map(|step| &step.applies))
    })
}

fn switches_differ(a: &Report, b: &Report) -> bool {
    !switches(a).map(Truth::known).eq(switches(b).map(Truth::known))
}

fn ids_in_order(report: &Report) -> Vec<&str> {
    report.order().into_iter().map(|it| report.ranking.candidates[it].id.as_str()).collect()
}

fn index_of(report: &Report, id: &str) -> Option<usize> {
    report.ranking.candidates.iter().position(|it| it.id == id)
}

impl<'a> Line<'_, 'a> {
    fn report(&self, facts: &[(&Key, Value)]) -> Result<Report, ToolError> {
        self.context.check_cancelled()?;
        let mut evaluator = self.case.evaluator.clone();
        facts.iter().for_each(|(key, value)| evaluator.declare(key, value.clone()));
        Report::of(
            self.subject.question(self.case, true),
            self.case,
            evaluator,
            self.subject.horizon,
        )
    }

    fn between(&self, low: i64, high: i64) -> Result<Report, ToolError> {
        self.report(&[(&self.key, self.axis.between(low, high))])
    }

    fn grid(&self, steps: usize) -> Vec<i64> {
        let (low, high) = self.axis.ends();
        let steps = if self.axis.values.is_some() { high as usize + 1 } else { steps };
        let at = |step| {
            low + ((high - low) as f64 * step as f64 / (steps - 1).max(1) as f64).round() as i64
        };
        let mut grid: Vec<i64> = (0..steps).map(at).collect();
        grid.dedup();
        grid
    }

    fn label(&self, position: i64) -> Json {
        match self.axis.between(position, position) {
            Value::Unset => json!(false),
            Value::YES
                if self.axis.values.as_ref().is_some_and(|it| it.contains(&Value::Unset)) =>
            {
                json!(true)
            }
            other => other.to_json(),
        }
    }

    /// The steps, and the neighbours on each side of every change between them. A stretch whose
    /// ends agree is still split if some trigger cannot tell which way it goes within it.
    fn points(&self, steps: usize) -> Result<BTreeMap<i64, Report>, ToolError> {
        let grid = self.grid(steps);
        let mut points = grid
            .iter()
            .map(|&at| Ok((at, self.between(at, at)?)))
            .collect::<Result<BTreeMap<_, _>, ToolError>>()?;
        let mut pending: std::collections::VecDeque<_> =
            grid.windows(2).map(|pair| (pair[0], pair[1])).collect();
        let (own, mut left) = (Gap::Fact(self.axis.path.as_str().into()), SEARCH);
        while let Some((low, high)) = pending.pop_front() {
            let (a, b) = (&points[&low], &points[&high]);
            let differs = switches_differ(a, b) || ids_in_order(a) != ids_in_order(b);
            if high - low < 2 || !differs && left == 0 || points.len() > steps + 4 * SEARCH {
                continue;
            }
            left = left.saturating_sub(1);
            if differs
                || switches(&self.between(low, high)?)
                    .filter_map(Truth::reason)
                    .any(|it| it.gaps().contains(&own))
            {
                let middle = low + (high - low) / 2;
                points.insert(middle, self.between(middle, middle)?);
                pending.extend([(low, middle), (middle, high)]);
            }
        }
        Ok(points)
    }

    fn describe(
        &self,
        points: &BTreeMap<i64, Report>,
        finds_reversals: bool,
        thresholds: &Thresholds,
    ) -> Json {
        let (mut breakpoints, mut reversals) = (Vec::new(), Vec::new());
        // For each pair of the leading candidates, which was last seen strictly ahead.
        let mut ahead: BTreeMap<(&str, &str), bool> = BTreeMap::new();
        let mut previous: Option<(i64, &Report)> = None;
        for (&at, report) in points {
            let candidates = &report.ranking.candidates;
            if let Some((below, before)) = previous.filter(|it| switches_differ(it.1, report)) {
                let mut is_cliff = false;
                let changes = candidates.iter().enumerate().filter_map(|(index, it)| {
                    let old_index = index_of(before, &it.id);
                    let (old, new) =
                        (old_index.map(|old| before.measure(old)), report.measure(index));
                    let weights = [
                        old_index
                            .map_or(0.0, |old| before.ranking.candidates[old].weight.interval.low),
                        it.weight.interval.low,
                    ];
                    is_cliff |= thresholds.threshold_cliff_delta.is_some_and(|delta| {
                        (new.low - old.map_or(0.0, |it| it.low)).abs() >= delta
                    }) || thresholds.extreme_growth_ratio.is_some_and(|ratio| {
                        weights[0].max(weights[1]) >= ratio * weights[0].min(weights[1])
                            && weights[0] != weights[1]
                    });
                    let fields = merged(
                        json!({"id": it.id}),
                        json!(old.map(|old| interval_json("before", old))),
                    );
                    (old != Some(new)).then(|| merged(fields, interval_json("after", new)))
                });
                let changes: Vec<_> = changes.take(LISTED).collect();
                breakpoints.push(tidy(json!({"below": self.label(below), "at": self.label(at), "changes": changes, "cliff": is_cliff.then_some(true)})));
            }
            let leading: Vec<usize> =
                report.order().into_iter().take(LISTED).filter(|_| finds_reversals).collect();
            for (&a, &b) in leading.iter().flat_map(|a| leading.iter().map(move |b| (a, b))) {
                let (winner, loser) = (candidates[a].id.as_str(), candidates[b].id.as_str());
                let leads = winner < loser;
                if report.measure(a).low > report.measure(b).high
                    && ahead.insert((winner.min(loser), winner.max(loser)), leads) == Some(!leads)
                {
                    reversals.push(json!({"at": self.label(at), "rises": winner, "falls": loser}));
                }
            }
            previous = Some((at, report));
        }
        let curve = self.curve(points);
        let spans = curve.series.iter().take(LISTED).map(|(id, values)| {
            let span = values.iter().copied().reduce(|a, b| a.hull(b));
            json!({"id": id, "min": span.map(|it| short(it.low)), "max": span.map(|it| short(it.high))})
        });
        let mut caveats =
            points.values().next().map(|it| it.ranking.caveats.clone()).unwrap_or_default();
        caveats.gaps.extend(points.values().flat_map(|it| it.ranking.caveats.gaps.clone()));
        let (low, high) = self.axis.ends();
        let mut fields = merged(
            json!({
                "scenario": self.case.name, "path": self.axis.path, "from": self.label(low), "to": self.label(high),
                "points": points.len(), "ranges": spans.collect::<Vec<_>>(),
                "breakpointCount": breakpoints.len(), "rankReversalCount": finds_reversals.then_some(reversals.len()),
            }),
            caveats.to_json(),
        );
        fields["breakpoints"] = breakpoints.into_iter().take(LISTED).collect();
        fields["rankReversals"] = reversals.into_iter().take(LISTED).collect();
        fields
    }

    fn curve(&self, points: &BTreeMap<i64, Report>) -> Curve {
        let mut ids: Vec<&str> = Vec::new();
        for id in points.values().flat_map(ids_in_order) {
            if ids.len() < 64 && !ids.contains(&id) {
                ids.push(id);
            }
        }
        let series = ids.into_iter().map(|id| {
            let value = |report: &Report| {
                index_of(report, id)
                    .map_or(hoi4d_eval::Interval::point(0.0), |it| report.measure(it))
            };
            (id.to_owned(), points.values().map(value).collect())
        });
        let scale = if self.axis.values.is_some() { 1.0 } else { 1000.0 };
        let reports: Vec<_> = points.iter().collect();
        Curve {
            scenario: self.case.name.clone(),
            path: self.axis.path.clone(),
            positions: points.keys().map(|&it| it as f64 / scale).collect(),
            labels: points
                .keys()
                .filter(|_| self.axis.values.is_some())
                .map(|&it| self.label(it).to_string())
                .collect(),
            breakpoints: reports
                .windows(2)
                .filter(|it| switches_differ(it[0].1, it[1].1))
                .map(|it| *it[1].0 as f64 / scale)
                .collect(),
            series: series.collect(),
        }
    }

    /// Which candidate leads over how much of the grid of two paths.
    fn cross(&self, other: &Line<'_, 'a>, steps: usize) -> Result<Json, ToolError> {
        let mut leaders: BTreeMap<String, (usize, [i64; 4])> = BTreeMap::new();
        let (columns, rows) = (self.grid(steps), other.grid(steps));
        for (&x, &y) in columns.iter().flat_map(|x| rows.iter().map(move |y| (x, y))) {
            let report = self.report(&[
                (&self.key, self.axis.between(x, x)),
                (&other.key, other.axis.between(y, y)),
            ])?;
            let order = report.order();
            let is_clear = order
                .iter()
                .skip(1)
                .all(|&it| report.measure(it).high < report.measure(order[0]).low);
            let leader = order
                .first()
                .filter(|_| is_clear)
                .map_or("(tied or unknown)", |&it| &report.ranking.candidates[it].id);
            let (count, area) = leaders.entry(leader.into()).or_insert((0, [x, x, y, y]));
            (*count, *area) =
                (*count + 1, [area[0].min(x), area[1].max(x), area[2].min(y), area[3].max(y)]);
        }
        let leaders = leaders.into_iter().map(|(id, (count, [a, b, c, d]))| {
            json!({"id": id, "points": count, "within": [[self.label(a), self.label(b)], [other.label(c), other.label(d)]]})
        });
        Ok(
            json!({"scenario": self.case.name, "paths": [self.axis.path, other.axis.path], "points": columns.len() * rows.len(), "leaders": leaders.collect::<Vec<_>>()}),
        )
    }
}

//! Varies facts one or two at a time, and finds where the weights jump and the order turns.

use std::collections::BTreeMap;

use hoi4d_eval::{Date, Gap, Interval, Key, Truth, Value, default_date};
use hoi4d_rules::{CommandKind, rules};
use hoi4d_tool::{Context, Diagnostic, Severity, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::analysis::{Analysis, Curve};
use super::cases::Case;
use super::distribution::{Axis, Range, Uncertain};
use super::inspect::Subject;
use super::judge::Thresholds;
use super::report::{Report, interval_json, short};
use crate::inputs::{invalid, merged, tidy};
use crate::{PROBABILITY_SWEEP_LIMIT, PROBABILITY_SWEEP_RANGE_DEFAULTED};

const MAX_EVALUATIONS: usize = 50_000;
/// Evaluations spent on one path in looking between its steps.
const SEARCH: usize = 1_500;
/// Candidates that are held, over all the points of one path.
const MAX_HELD: usize = 300_000;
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
    let steps = plan.steps.unwrap_or(25);
    let (mut cases, mut evaluations) = (Vec::new(), 0);
    for case in &subject.cases {
        let (mut lines, mut earlier) = (Vec::new(), 0);
        for path in &plan.paths {
            let key = case.evaluator.clone().key(path);
            let axis = axis(context, case, path, &key, notes)?;
            let line = Line { context, subject, case, axis, key };
            let points = line.grid(steps).len();
            evaluations += points + if plan.pairwise { points * earlier } else { 0 };
            earlier += points;
            lines.push(line);
        }
        if evaluations > MAX_EVALUATIONS {
            let message = format!("the sweep has more than {MAX_EVALUATIONS} points");
            return Err(ToolError::new(PROBABILITY_SWEEP_LIMIT, message));
        }
        cases.push(lines);
    }
    let mut results = Vec::new();
    for lines in cases {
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
    context: &Context<'_>,
    case: &Case<'_>,
    path: &str,
    key: &Key,
    notes: &mut Vec<Diagnostic>,
) -> Result<Axis, ToolError> {
    let declared = case.declared.uncertain_inputs.iter().filter(|it| it.path == path);
    if let Some(axis) = declared.map(Uncertain::axis).find_map(Result::transpose) {
        return axis;
    }
    let now = case.evaluator.clone().read(key);
    let over = |range, alternatives| {
        let chosen = Uncertain {
            path: path.into(),
            range,
            alternatives,
            distribution: None,
            unresolved: None,
        };
        Ok::<_, ToolError>(chosen.axis()?.expect("it has a range or alternatives"))
    };
    let up_to = |max: f64| {
        let twice = 2.0 * now.number().map_or(0.0, |it| it.to_f64());
        over(
            Some(Range { min: twice.min(0.0), max: if max > 1.0 { twice.max(max) } else { max } }),
            None,
        )
    };
    // A trigger that takes only a block, such as `has_opinion`, compares a number.
    let trigger = rules().command(CommandKind::Trigger, &key.family);
    let is_yes_or_no = key.is_flag()
        || ["has_", "is_"].iter().any(|it| key.family.starts_with(it))
            && trigger.is_none_or(|it| it.value.scalar.is_some());
    let axis = match &*key.family {
        _ if key.holds_an_id() => {
            return Err(invalid(format!("`{path}` holds an id, so it has no range"))
                .next("List its `alternatives` in the scenario's `uncertainInputs`."));
        }
        _ if case.declared.facts.state.get(path).map_or(is_yes_or_no, Json::is_boolean) => {
            return over(None, Some(vec![json!(false), json!(true)]));
        }
        "date" => {
            let today = now.number().ok().map(|it| Date(it.to_whole()));
            let first = today.or(Date::parse(&default_date(context.snapshot)?));
            Axis::of_days(path, first.unwrap_or(Date(0)), 12 * 365)
        }
        "stability" | "war_support" | "popularity" | "threat" | "surrender_progress" => up_to(1.0)?,
        _ => up_to(100.0)?,
    };
    let (low, high) = axis.ends();
    let message = format!("`{path}` is swept from {} to {}", axis.label(low), axis.label(high));
    let note = Diagnostic::new(PROBABILITY_SWEEP_RANGE_DEFAULTED.name, Severity::Info, message);
    notes.extend((!notes.contains(&note)).then_some(note));
    Ok(axis)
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

/// The candidates whose measure a breakpoint changes, and whether it is a cliff for any.
fn jumps(before: &Report, after: &Report, thresholds: &Thresholds) -> (Vec<Json>, bool) {
    let (mut changes, mut is_cliff) = (Vec::new(), false);
    for (index, candidate) in after.ranking.candidates.iter().enumerate() {
        let earlier = before.ranking.index_of(&candidate.id);
        let (old, new) = (earlier.map(|it| before.measure(it)), after.measure(index));
        let shift = (new.low - old.map_or(0.0, |it| it.low)).abs();
        let a = earlier.map_or(0.0, |it| before.ranking.candidates[it].weight.interval.low);
        let b = candidate.weight.interval.low;
        is_cliff |= thresholds.threshold_cliff_delta.is_some_and(|delta| shift >= delta)
            || thresholds
                .extreme_growth_ratio
                .is_some_and(|it| a != b && a.max(b) >= it * a.min(b));
        if old != Some(new) && changes.len() < LISTED {
            let old = json!(old.map(|it| interval_json("before", it)));
            changes.push(merged(
                merged(json!({"id": candidate.id}), old),
                interval_json("after", new),
            ));
        }
    }
    (changes, is_cliff)
}

/// The candidate that is ahead of every other, whatever the bounds hide.
fn clear_leader(report: &Report) -> Option<&str> {
    let order = report.order();
    let (&first, others) = order.split_first()?;
    let is_clear = others.iter().all(|&it| report.measure(it).high < report.measure(first).low);
    is_clear.then(|| report.ranking.candidates[first].id.as_str())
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

    /// The steps, and the neighbours on each side of every change between them. A stretch whose
    /// ends agree is still split if some trigger cannot tell which way it goes within it.
    fn points(&self, steps: usize) -> Result<BTreeMap<i64, Report>, ToolError> {
        let grid = self.grid(steps);
        let first = self.between(grid[0], grid[0])?;
        let room = MAX_HELD / first.ranking.candidates.len().max(1);
        if grid.len() > room {
            let message = format!("a sweep of this many candidates may have {room} steps");
            return Err(ToolError::new(PROBABILITY_SWEEP_LIMIT, message));
        }
        let room = room.min(grid.len() + 4 * SEARCH);
        let mut points = BTreeMap::from([(grid[0], first)]);
        for &at in &grid[1..] {
            points.insert(at, self.between(at, at)?);
        }
        let mut pending: std::collections::VecDeque<_> =
            grid.windows(2).map(|pair| (pair[0], pair[1])).collect();
        let (own, mut left) = (Gap::Fact(self.axis.path.as_str().into()), SEARCH);
        while let Some((low, high)) = pending.pop_front() {
            let (a, b) = (&points[&low], &points[&high]);
            let differs = switches_differ(a, b) || ids_in_order(a) != ids_in_order(b);
            if high - low < 2 || !differs && left == 0 || points.len() > room {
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
                let (changes, is_cliff) = jumps(before, report, thresholds);
                breakpoints.push(tidy(json!({"below": self.axis.label(below), "at": self.axis.label(at), "changes": changes, "cliff": is_cliff.then_some(true)})));
            }
            let leading: Vec<usize> =
                report.order().into_iter().take(LISTED).filter(|_| finds_reversals).collect();
            for (&a, &b) in leading.iter().flat_map(|a| leading.iter().map(move |b| (a, b))) {
                let (winner, loser) = (candidates[a].id.as_str(), candidates[b].id.as_str());
                let leads = winner < loser;
                if report.measure(a).low > report.measure(b).high
                    && ahead.insert((winner.min(loser), winner.max(loser)), leads) == Some(!leads)
                {
                    reversals
                        .push(json!({"at": self.axis.label(at), "rises": winner, "falls": loser}));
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
                "scenario": self.case.name, "path": self.axis.path, "from": self.axis.label(low), "to": self.axis.label(high),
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
                report.ranking.index_of(id).map_or(Interval::point(0.0), |it| report.measure(it))
            };
            (id.to_owned(), points.values().map(value).collect())
        });
        let name = |at: i64| self.axis.label(at).to_string().trim_matches('"').to_owned();
        let neighbours = points.values().zip(points.iter().skip(1));
        let breakpoints = neighbours.filter(|(before, (_, after))| switches_differ(before, after));
        Curve {
            scenario: self.case.name.clone(),
            path: self.axis.path.clone(),
            positions: points.keys().map(|&at| self.axis.coordinate(at)).collect(),
            labels: points
                .keys()
                .filter(|_| self.axis.values.is_some())
                .map(|&at| name(at))
                .collect(),
            breakpoints: breakpoints
                .map(|(_, (&at, _))| (self.axis.coordinate(at), name(at)))
                .collect(),
            series: series.collect(),
        }
    }

    /// Which candidate leads over how much of the grid of two paths. A part of the grid is halved
    /// only while its bounds leave that open.
    fn cross(&self, other: &Line<'_, 'a>, steps: usize) -> Result<Json, ToolError> {
        let mut leaders: BTreeMap<String, (usize, [i64; 4])> = BTreeMap::new();
        let (columns, rows) = (self.grid(steps), other.grid(steps));
        let mut pending = vec![(&columns[..], &rows[..])];
        while let Some((xs, ys)) = pending.pop() {
            let [left, right, bottom, top] = [xs[0], xs[xs.len() - 1], ys[0], ys[ys.len() - 1]];
            let report = self.report(&[
                (&self.key, self.axis.between(left, right)),
                (&other.key, other.axis.between(bottom, top)),
            ])?;
            let (leader, size) = (clear_leader(&report), xs.len() * ys.len());
            if leader.is_some() || size == 1 || report.ranking.is_exact() {
                let leader = leader.unwrap_or("(tied or unknown)").into();
                let (count, [a, b, c, d]) =
                    leaders.entry(leader).or_insert((0, [left, right, bottom, top]));
                *count += size;
                [*a, *b, *c, *d] = [left.min(*a), right.max(*b), bottom.min(*c), top.max(*d)];
            } else if xs.len() > ys.len() {
                pending.extend(xs.chunks(xs.len().div_ceil(2)).map(|xs| (xs, ys)));
            } else {
                pending.extend(ys.chunks(ys.len().div_ceil(2)).map(|ys| (xs, ys)));
            }
        }
        let leaders = leaders.into_iter().map(|(id, (count, [a, b, c, d]))| {
            json!({"id": id, "points": count, "within": [[self.axis.label(a), self.axis.label(b)], [other.axis.label(c), other.axis.label(d)]]})
        });
        Ok(
            json!({"scenario": self.case.name, "paths": [self.axis.path, other.axis.path], "points": columns.len() * rows.len(), "leaders": leaders.collect::<Vec<_>>()}),
        )
    }
}

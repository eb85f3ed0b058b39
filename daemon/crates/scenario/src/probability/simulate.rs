//! Seeded simulation of a ranking whose facts are uncertain.
//!
//! Script is not evaluated for each sample. The space of the facts is cut into boxes, lazily, until
//! the ranking is the same across a box, or differs by far less than the sampling error. Every
//! sample that lands there then shares the ranking of the first.

use fastrand::Rng;
use hoi4d_eval::{Gap, Interval, Key, Truth};
use hoi4d_tool::{Context, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use statrs::distribution::{ContinuousCDF, Normal};

use super::cases::{Case, Correlation};
use super::distribution::Axis;
use super::inspect::{Common, Subject};
use super::odds::{Entry, Rule, wilson};
use super::rank::{Pick, Ranking};
use super::report::{Metric, Report, interval_json, short};
use crate::inputs::{Caveats, invalid, merged};

/// Samples are stratified within blocks of this many.
const BLOCK: usize = 4096;
/// Past this many boxes, a sample that lands in an unsettled one is evaluated by itself.
const MAX_BOXES: usize = 60_000;

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Method {
    #[default]
    LatinHypercube,
    PseudoRandom,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Sampling {
    #[schemars(range(min = 100, max = 10_000_000))]
    pub(crate) samples: Option<usize>,
    seed: Option<i64>,
    #[schemars(range(min = 0.5, max = 0.999999))]
    confidence_level: Option<f64>,
    sampling_method: Option<Method>,
}

impl Sampling {
    pub(crate) fn rng(&self) -> Rng {
        Rng::with_seed(self.seed.unwrap_or(1) as u64)
    }

    /// The confidence interval of a frequency.
    pub(crate) fn interval(&self, hits: f64, trials: f64) -> Interval {
        wilson(
            hits,
            trials,
            Normal::standard().inverse_cdf(0.5 + self.confidence_level.unwrap_or(0.95) / 2.0),
        )
    }
}

enum Cell {
    Unseen,
    /// On an axis, at a position that belongs to the first of two neighbouring cells.
    Split(usize, i64, usize),
    Settled(Box<Outcomes>),
    Unresolved,
}

/// What a draw needs of an exact ranking. Candidates are numbered as the tallies are.
struct Outcomes {
    picks: Vec<Pick>,
    tally_of: Vec<usize>,
    /// For each candidate: its score, or for a timed event its chance within the horizon.
    measures: Vec<f64>,
}

#[derive(Default)]
struct Tally {
    id: String,
    hits: u64,
    sum: f64,
    span: Option<Interval>,
}

struct Simulation<'s, 'a> {
    subject: &'s Subject<'a>,
    case: &'s Case<'a>,
    samples: usize,
    axes: Vec<(Axis, Key)>,
    cells: Vec<Cell>,
    tallies: Vec<Tally>,
    caveats: Caveats,
}

/// Also puts the frequencies into `report`, so that bands and charts see them.
pub(crate) fn simulate<'a>(
    context: &Context<'_>,
    subject: &Subject<'a>,
    case: &Case<'a>,
    report: &mut Report,
    sampling: &Sampling,
    common: &Common,
) -> Result<Value, ToolError> {
    let mut axes = Vec::new();
    for input in &case.declared.uncertain_inputs {
        axes.extend(input.axis()?.map(|axis| (axis, case.evaluator.clone().key(&input.path))));
    }
    let mixing = mixing(&axes, &case.declared.correlations)?;
    let mut caveats = report.ranking.caveats.clone();
    caveats.gaps.clear();
    let tallies = report
        .ranking
        .candidates
        .iter()
        .map(|it| Tally { id: it.id.clone(), ..Tally::default() })
        .collect();
    let samples = sampling.samples.unwrap_or(100_000);
    let cells = vec![Cell::Unseen];
    let mut simulation = Simulation { subject, case, samples, axes, cells, tallies, caveats };
    let (mut rng, mut unresolved) = (sampling.rng(), 0);
    let (mut sample, mut happened) = (vec![0; simulation.axes.len()], Vec::new());
    let is_timed = !report.ranking.candidates.is_empty()
        && report.metric(0, Metric::CumulativeChance).is_some();
    for done in (0..samples).step_by(BLOCK) {
        context.check_cancelled()?;
        context.host.progress(done as u64, samples as u64);
        let count = BLOCK.min(samples - done);
        let shares = shares(
            sample.len(),
            count,
            sampling.sampling_method.unwrap_or_default(),
            mixing.as_deref(),
            &mut rng,
        );
        for row in 0..count {
            for ((position, (axis, _)), column) in
                sample.iter_mut().zip(&simulation.axes).zip(&shares)
            {
                *position = axis.at(column[row]);
            }
            let lone;
            let cell = match simulation.locate(&sample)? {
                Some(cell) => &simulation.cells[cell],
                None => {
                    lone = simulation.settle(&only(&sample), &sample)?;
                    &lone
                }
            };
            match cell {
                Cell::Settled(outcomes) => {
                    outcomes.draw(is_timed, &mut simulation.tallies, &mut happened, &mut rng)
                }
                _ => unresolved += 1,
            }
        }
    }
    let (total, is_score) = (samples as f64, report.adapter.is_score());
    let mut rows = Vec::new();
    simulation.tallies.sort_by(|a, b| b.hits.cmp(&a.hits).then(b.sum.total_cmp(&a.sum)));
    for Tally { id, hits, sum, span } in &simulation.tallies {
        let (low, high) = (*hits as f64, (hits + unresolved) as f64);
        let frequency = Interval { low: low / total, high: high / total };
        if let Some(candidate) =
            report.ranking.candidates.iter_mut().find(|it| it.id == *id && it.chance.is_some())
        {
            candidate.chance = Some(frequency);
        }
        let rare = common.diagnostic_thresholds.rare_outcome_minimum_observations.unwrap_or(30);
        rows.push(match is_score {
            true => merged(json!({"id": id}), json!({"meanValue": (unresolved == 0).then(|| short(sum / total)), "min": span.map(|it| short(it.low)), "max": span.map(|it| short(it.high))})),
            false => merged(merged(json!({"id": id, "hits": hits}), interval_json("frequency", frequency)), json!({
                "confidenceInterval": [short(sampling.interval(low, total).low), short(sampling.interval(high, total).high)],
                "rare": (1..rare).contains(hits).then_some(true),
            })),
        });
    }
    let count = (rows.len() > common.limit()).then_some(rows.len());
    rows.truncate(common.limit());
    let fields = json!({
        "scenario": case.name, "samples": samples, "seed": sampling.seed.unwrap_or(1),
        "confidenceLevel": sampling.confidence_level.unwrap_or(0.95), "unresolvedSamples": unresolved,
        "candidates": rows, "candidateCount": count,
    });
    Ok(merged(fields, simulation.caveats.to_json()))
}

impl Simulation<'_, '_> {
    /// The settled or unresolved cell that holds a sample. Nothing once there is no room for more.
    fn locate(&mut self, sample: &[i64]) -> Result<Option<usize>, ToolError> {
        let mut cell = 0;
        loop {
            match self.cells[cell] {
                Cell::Split(axis, at, first) => cell = first + usize::from(sample[axis] > at),
                Cell::Unseen if self.cells.len() > MAX_BOXES => return Ok(None),
                Cell::Unseen => {
                    let settled = self.settle(&self.extent(sample), sample)?;
                    self.cells[cell] = settled;
                }
                _ => return Ok(Some(cell)),
            }
        }
    }

    /// The ends, on each axis, of the smallest cell so far that holds a sample.
    fn extent(&self, sample: &[i64]) -> Vec<(i64, i64)> {
        let (mut extent, mut cell): (Vec<_>, _) =
            (self.axes.iter().map(|it| it.0.ends()).collect(), 0);
        while let Cell::Split(axis, at, first) = self.cells[cell] {
            let is_above = sample[axis] > at;
            extent[axis] = if is_above { (at + 1, extent[axis].1) } else { (extent[axis].0, at) };
            cell = first + usize::from(is_above);
        }
        extent
    }

    fn report(&self, extent: &[(i64, i64)]) -> Result<Report, ToolError> {
        let mut evaluator = self.case.evaluator.clone();
        for ((axis, key), &(low, high)) in self.axes.iter().zip(extent) {
            evaluator.declare(key, axis.between(low, high));
        }
        let question = self.subject.question(self.case, false);
        Report::of(question, self.case, evaluator, self.subject.horizon)
    }

    /// Whether every bound is within half the standard error that the samples will have anyway.
    fn is_narrow(&self, report: &Report) -> bool {
        (0..report.ranking.candidates.len()).all(|index| {
            let Interval { low, high } = report.measure(index);
            let spread = match report.adapter.is_score() {
                true => low.abs().min(high.abs()) / 10.0,
                false => (low * (1.0 - high)).sqrt(),
            };
            high - low <= spread / (2.0 * (self.samples as f64).sqrt())
        })
    }

    /// Nothing if the ranking is not exact.
    fn outcomes(&mut self, report: &Report) -> Option<Cell> {
        let Ranking { candidates, picks, .. } = &report.ranking;
        let measures = (0..candidates.len()).map(|it| report.measure(it).exact());
        let measures = measures.collect::<Option<_>>().filter(|_| report.ranking.is_exact())?;
        let ids = candidates.iter().map(|it| it.id.as_str()).enumerate();
        let tally_of = ids.map(|(index, id)| self.tally(id, index)).collect();
        let picks = picks.iter().map(drawable).collect();
        Some(Cell::Settled(Box::new(Outcomes { picks, tally_of, measures })))
    }

    /// The place of a candidate's tally, which is `usual` unless the candidates vary.
    fn tally(&mut self, id: &str, usual: usize) -> usize {
        let mut places = [usual].into_iter().chain(0..self.tallies.len());
        places.find(|&it| self.tallies.get(it).is_some_and(|it| it.id == id)).unwrap_or_else(|| {
            self.tallies.push(Tally { id: id.into(), ..Tally::default() });
            self.tallies.len() - 1
        })
    }

    fn settle(&mut self, extent: &[(i64, i64)], sample: &[i64]) -> Result<Cell, ToolError> {
        let report = self.report(extent)?;
        if let Some(settled) = self.outcomes(&report) {
            return Ok(settled);
        }
        let gaps = &report.ranking.caveats.gaps;
        let is_wide = |&axis: &usize| extent[axis].0 < extent[axis].1;
        let is_lacked =
            |&axis: &usize| gaps.contains(&Gap::Fact(self.axes[axis].0.path.as_str().into()));
        let mut open = (0..extent.len()).filter(is_wide).find(is_lacked);
        let is_narrow = self.is_narrow(&report);
        if is_narrow || open.is_none() {
            match self.outcomes(&self.report(&only(sample))?) {
                Some(settled) if is_narrow => return Ok(settled),
                // An input is lacked under another name, as `has_war_with.X` is under `has_war`.
                Some(_) => open = (0..extent.len()).find(is_wide),
                None => {}
            }
        }
        let Some(axis) = open else {
            self.caveats.gaps.extend(gaps.iter().cloned());
            return Ok(Cell::Unresolved);
        };
        self.cells.extend([Cell::Unseen, Cell::Unseen]);
        Ok(Cell::Split(
            axis,
            extent[axis].0 + (extent[axis].1 - extent[axis].0) / 2,
            self.cells.len() - 2,
        ))
    }
}

/// The extent that holds one sample alone.
fn only(sample: &[i64]) -> Vec<(i64, i64)> {
    sample.iter().map(|&it| (it, it)).collect()
}

/// Odds can be exact where a weight is not, as when one candidate has no rival. They are then drawn
/// in its place.
fn drawable(pick: &Pick) -> Pick {
    if pick.entries.iter().all(|it| it.is_offered.is_some() && it.weight.exact().is_some()) {
        return pick.clone();
    }
    let (rule, scale) =
        if pick.rule == Rule::Percent { (pick.rule, 100.0) } else { (Rule::Shares, 1.0) };
    let entry = |odds: Interval| Entry {
        weight: Interval::point(odds.low * scale),
        is_offered: Some(true),
    };
    let entries = pick.rule.odds(&pick.entries).into_iter().map(entry).collect();
    Pick { rule, entries, ..pick.clone() }
}

impl Outcomes {
    fn draw(
        &self,
        is_timed: bool,
        tallies: &mut [Tally],
        happened: &mut Vec<usize>,
        rng: &mut Rng,
    ) {
        happened.clear();
        for pick in &self.picks {
            if pick
                .inside
                .as_ref()
                .is_none_or(|(parent, reached)| *reached == Truth::Yes && happened.contains(parent))
            {
                happened.extend(
                    pick.rule.draw(&pick.entries, rng).map(|it| pick.candidates.start + it),
                );
            }
        }
        for (index, &measure) in self.measures.iter().enumerate().filter(|_| self.picks.is_empty())
        {
            let tally = &mut tallies[self.tally_of[index]];
            tally.sum += measure;
            tally.span = Some(
                tally.span.map_or(Interval::point(measure), |it| it.hull(Interval::point(measure))),
            );
            happened.extend((is_timed && rng.f64() < measure).then_some(index));
        }
        happened.iter().for_each(|&index| tallies[self.tally_of[index]].hits += 1);
    }
}

/// For each axis, a column of shares between 0 and 1. Correlated ones go through a Gaussian copula.
fn shares(
    axes: usize,
    count: usize,
    method: Method,
    mixing: Option<&[Vec<f64>]>,
    rng: &mut Rng,
) -> Vec<Vec<f64>> {
    let mut column = |_| {
        let mut shares: Vec<f64> = (0..count).map(|_| rng.f64()).collect();
        if method == Method::LatinHypercube {
            shares
                .iter_mut()
                .enumerate()
                .for_each(|(stratum, share)| *share = (stratum as f64 + *share) / count as f64);
            rng.shuffle(&mut shares);
        }
        shares
    };
    let mut columns: Vec<Vec<f64>> = (0..axes).map(&mut column).collect();
    let Some(mixing) = mixing else { return columns };
    let normal = Normal::standard();
    columns.iter_mut().flatten().for_each(|share| *share = normal.inverse_cdf(share.max(1e-300)));
    let mixed = |weights: &Vec<f64>| {
        (0..count)
            .map(|row| {
                normal.cdf(weights.iter().zip(&columns).map(|(weight, it)| weight * it[row]).sum())
            })
            .collect()
    };
    mixing.iter().map(mixed).collect()
}

/// The Cholesky factor of the correlations, if there are any.
fn mixing(
    axes: &[(Axis, Key)],
    correlations: &[Correlation],
) -> Result<Option<Vec<Vec<f64>>>, ToolError> {
    let mut matrix = vec![vec![0.0; axes.len()]; axes.len()];
    for Correlation { left, right, coefficient } in correlations {
        let find = |path: &String| {
            axes.iter().position(|it| it.0.path == *path).ok_or_else(|| {
                invalid(format!("the correlated `{path}` is not an uncertain input"))
            })
        };
        let (left, right) = (find(left)?, find(right)?);
        matrix[left.max(right)][left.min(right)] = *coefficient;
    }
    for row in 0..axes.len() {
        for column in 0..=row {
            let known: f64 = (0..column).map(|it| matrix[row][it] * matrix[column][it]).sum();
            matrix[row][column] = match row == column {
                true if known > 1.0 + 1e-6 => {
                    return Err(invalid("the correlations contradict each other"));
                }
                true => (1.0 - known).max(1e-18).sqrt(),
                false => (matrix[row][column] - known) / matrix[column][column],
            };
        }
    }
    Ok((!correlations.is_empty()).then_some(matrix))
}

//! The game's ways of picking among weights, each in closed form and as a draw.

use fastrand::Rng;
use hoi4d_eval::Interval;

/// Stands for an unbounded weight. Beside it any real one rounds to nothing.
const HUGE: f64 = 1e30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    /// By share. If all are zero, the first on offer.
    Options,
    /// By share. If all are zero, none.
    Shares,
    /// Each draws from zero to its weight, and the highest wins.
    Race,
    /// Each weight is a percentage of its own.
    Percent,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) weight: Interval,
    /// Nothing if that is not known.
    pub(crate) is_offered: Option<bool>,
}

impl Entry {
    fn effective(self) -> Interval {
        let weight = self.weight.clamp(0.0, HUGE);
        match self.is_offered {
            Some(true) => weight,
            Some(false) => Interval::point(0.0),
            None => Interval { low: 0.0, ..weight },
        }
    }
}

impl Rule {
    /// Odds rise with an entry's own weight and fall with the others', so the ends give the bounds.
    pub(crate) fn odds(self, entries: &[Entry]) -> Vec<Interval> {
        let weights: Vec<Interval> = entries.iter().map(|entry| entry.effective()).collect();
        let (lows, highs): (Vec<f64>, Vec<f64>) =
            weights.iter().map(|it| (it.low, it.high)).unzip();
        if self == Rule::Percent {
            let chance = |weight: f64| (weight / 100.0).min(1.0);
            return weights
                .iter()
                .map(|it| Interval { low: chance(it.low), high: chance(it.high) })
                .collect();
        }
        let (rivals_low, rivals_high) = (self.against(&lows), self.against(&highs));
        let mut odds: Vec<Interval> = (0..entries.len())
            .map(|own| Interval {
                low: rivals_high(own, lows[own]),
                high: rivals_low(own, highs[own]),
            })
            .collect();
        if self == Rule::Options && lows.iter().all(|&low| low == 0.0) {
            let first = entries.iter().position(|it| it.is_offered != Some(false));
            let surely_first = entries.iter().position(|it| it.is_offered == Some(true));
            let positive = highs.iter().filter(|&&high| high > 0.0).count();
            for (own, entry) in
                entries.iter().enumerate().take(surely_first.map_or(usize::MAX, |it| it + 1))
            {
                if entry.is_offered != Some(false) {
                    odds[own].high = 1.0;
                }
                if first == Some(own)
                    && surely_first == first
                    && positive == usize::from(highs[own] > 0.0)
                {
                    odds[own].low = 1.0;
                }
            }
        }
        odds.into_iter()
            .map(|it| Interval { low: rounded(it.low), high: rounded(it.high) })
            .collect()
    }

    /// The chance of the entry `own` with a given weight, when the others have `weights`.
    fn against(self, weights: &[f64]) -> impl Fn(usize, f64) -> f64 {
        let mut positive: Vec<(usize, f64)> =
            weights.iter().copied().enumerate().filter(|it| it.1 > 0.0).collect();
        positive.sort_by(|a, b| b.1.total_cmp(&a.1));
        // Each entry's rivals in all. A total less its own weight would lose them beside `HUGE`.
        let mut others = vec![positive.iter().map(|it| it.1).sum::<f64>(); weights.len()];
        let below_first: f64 = positive.iter().skip(1).map(|it| it.1).sum();
        for (place, &(index, weight)) in positive.iter().enumerate() {
            others[index] = if place == 0 { below_first } else { others[index] - weight };
        }
        move |own, weight| match self {
            _ if weight <= 0.0 => 0.0,
            Rule::Race => race(weight, positive.iter().filter(|it| it.0 != own).map(|it| it.1)),
            _ => weight / (weight + others[own]),
        }
    }

    /// One pick among exact entries. For a percentage, whether its one entry happens.
    pub(crate) fn draw(self, entries: &[Entry], rng: &mut Rng) -> Option<usize> {
        let weights = || entries.iter().map(|entry| entry.effective().low).enumerate();
        match self {
            Rule::Percent => {
                weights().find(|(_, weight)| rng.f64() * 100.0 < *weight).map(|it| it.0)
            }
            Rule::Race => {
                let draws = weights()
                    .filter(|it| it.1 > 0.0)
                    .map(|(index, weight)| (index, weight * rng.f64()));
                draws.max_by(|a, b| a.1.total_cmp(&b.1)).map(|it| it.0)
            }
            _ => pick(weights().map(|it| it.1), rng).or_else(|| {
                entries.iter().position(|it| self == Rule::Options && it.is_offered == Some(true))
            }),
        }
    }
}

/// An index, in proportion to the weights. Nothing if all are zero.
pub(crate) fn pick(weights: impl Iterator<Item = f64> + Clone, rng: &mut Rng) -> Option<usize> {
    let mut left = weights.clone().sum::<f64>() * rng.f64();
    weights.into_iter().position(|weight| {
        left -= weight;
        left < 0.0
    })
}

/// The mean, over x up to `own`, of the chance that every rival draws less than x. Between two
/// neighbouring weights that chance is a power of x. `rivals` come highest first.
fn race(own: f64, rivals: impl Iterator<Item = f64>) -> f64 {
    let (mut area, mut top, mut power, mut log_product) = (0.0, own, 1.0, 0.0);
    for rival in rivals.chain([0.0]) {
        if rival < top {
            let integral = |x: f64| (power * x.ln() - log_product).exp() / power;
            (area, top) = (area + integral(top) - integral(rival), rival);
        }
        (power, log_product) = (power + 1.0, log_product + rival.ln());
    }
    area / own
}

/// The chance that an event with this median fires within `days`.
pub(crate) fn chance_within(days: f64, median: f64) -> f64 {
    if days <= 0.0 { 0.0 } else { 1.0 - (-days / median.max(0.0)).exp2() }
}

/// To twelve decimals, so that bounds which differ only by rounding are one number.
pub(crate) fn rounded(number: f64) -> f64 {
    if number.abs() < 1e3 { (number * 1e12).round() / 1e12 } else { number }
}

/// The Wilson score interval for `hits` of `trials`, `z` standard deviations wide.
pub(crate) fn wilson(hits: f64, trials: f64, z: f64) -> Interval {
    let centre = hits + z * z / 2.0;
    let reach = z * (hits * (trials - hits) / trials + z * z / 4.0).sqrt();
    let scale = trials + z * z;
    Interval { low: (centre - reach) / scale, high: (centre + reach) / scale }.clamp(0.0, 1.0)
}

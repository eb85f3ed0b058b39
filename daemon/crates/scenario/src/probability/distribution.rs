//! Facts that a scenario gives as a range, a set of alternatives or a distribution.

use hoi4d_eval::{Date, Fixed, Reason, Value};
use hoi4d_tool::ToolError;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;
use statrs::distribution::{ContinuousCDF, Normal, Triangular};

use crate::inputs::invalid;

/// Shares are kept this far from 0 and 1, so that a normal distribution has ends.
const TAIL: f64 = 1e-12;

#[derive(Clone, Deserialize, JsonSchema)]
pub(crate) struct Uncertain {
    /// A key of `state`.
    pub(crate) path: String,
    pub(crate) range: Option<Range>,
    pub(crate) alternatives: Option<Vec<Json>>,
    pub(crate) distribution: Option<Distribution>,
    pub(crate) unresolved: Option<bool>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub(crate) struct Range {
    pub(crate) min: f64,
    pub(crate) max: f64,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Distribution {
    Uniform {
        min: f64,
        max: f64,
    },
    Triangular {
        min: f64,
        mode: f64,
        max: f64,
    },
    Normal {
        mean: f64,
        stddev: f64,
        min: Option<f64>,
        max: Option<f64>,
    },
    /// `mean` and `stddev` are those of the logarithm.
    Lognormal {
        mean: f64,
        stddev: f64,
        min: Option<f64>,
        max: Option<f64>,
    },
    Categorical {
        values: Vec<Json>,
        probabilities: Option<Vec<f64>>,
    },
    Empirical {
        values: Vec<Json>,
        probabilities: Option<Vec<f64>>,
    },
}

/// An uncertain fact as a line of whole positions: thousandths, days, or places in a list of values.
pub(crate) struct Axis {
    pub(crate) path: String,
    pub(crate) values: Option<Vec<Value>>,
    is_date: bool,
    quantile: Box<dyn Fn(f64) -> i64>,
}

impl Uncertain {
    /// Nothing for a fact that is declared unresolved.
    pub(crate) fn axis(&self) -> Result<Option<Axis>, ToolError> {
        let bad = |why: &str| invalid(format!("the uncertain input `{}` {why}", self.path));
        let distribution = match (
            self.range,
            &self.alternatives,
            &self.distribution,
            self.unresolved,
        ) {
            (Some(Range { min, max }), None, None, None) => Distribution::Uniform { min, max },
            (None, Some(values), None, None) => {
                Distribution::Categorical { values: values.clone(), probabilities: None }
            }
            (None, None, Some(distribution), None) => distribution.clone(),
            (None, None, None, Some(true)) => return Ok(None),
            _ => {
                return Err(bad(
                    "needs exactly one of `range`, `alternatives`, `distribution` and `unresolved`",
                ));
            }
        };
        let is_log = matches!(distribution, Distribution::Lognormal { .. });
        let (mut listed, position) =
            (None, |number: f64| Fixed::of((number * 1e3).round() / 1e3).0);
        let quantile: Box<dyn Fn(f64) -> i64> = match distribution {
            Distribution::Uniform { min, max } if min > max => {
                return Err(bad("has `min` above `max`"));
            }
            Distribution::Uniform { min, max } => {
                Box::new(move |share| position(min + (max - min) * share))
            }
            Distribution::Triangular { min, mode, max } => {
                let curve = Triangular::new(min, max, mode)
                    .map_err(|_| bad("needs `min` ≤ `mode` ≤ `max`, with `min` below `max`"))?;
                Box::new(move |share| position(curve.inverse_cdf(share)))
            }
            Distribution::Normal { mean, stddev, min, max }
            | Distribution::Lognormal { mean, stddev, min, max } => {
                let curve =
                    Normal::new(mean, stddev).map_err(|_| bad("needs a positive `stddev`"))?;
                Box::new(move |share| {
                    let number = curve.inverse_cdf(share);
                    let number = if is_log { number.exp() } else { number };
                    position(number.max(min.unwrap_or(f64::MIN)).min(max.unwrap_or(f64::MAX)))
                })
            }
            Distribution::Categorical { values, probabilities }
            | Distribution::Empirical { values, probabilities } => {
                let count = values.len();
                let shares = probabilities.unwrap_or_else(|| vec![1.0 / count as f64; count]);
                if shares.len() != count
                    || shares.iter().any(|&it| it < 0.0)
                    || (shares.iter().sum::<f64>() - 1.0).abs() > 1e-6
                {
                    return Err(bad("needs values, with one probability each that add up to 1"));
                }
                let ends: Vec<f64> = shares
                    .iter()
                    .scan(0.0, |sum, share| Some(*sum + share).inspect(|&end| *sum = end))
                    .collect();
                listed = Some(values.iter().map(Value::from_json).collect());
                Box::new(move |share| {
                    ends.partition_point(|&end| end <= share).min(count - 1) as i64
                })
            }
        };
        Ok(Some(Axis { path: self.path.clone(), values: listed, is_date: false, quantile }))
    }
}

impl Axis {
    pub(crate) fn of_days(path: &str, first: Date, days: i64) -> Axis {
        let quantile = Box::new(move |share: f64| first.0 + (share * days as f64).round() as i64);
        Axis { path: path.into(), values: None, is_date: true, quantile }
    }

    /// A position as a scenario would write it.
    pub(crate) fn label(&self, position: i64) -> Json {
        let is_switch = self.values.as_ref().is_some_and(|it| it.contains(&Value::Unset));
        match self.between(position, position) {
            _ if self.is_date => Date(position).to_string().into(),
            Value::Unset => false.into(),
            Value::YES if is_switch => true.into(),
            other => other.to_json(),
        }
    }

    /// A position as a chart places it. Dates are in years.
    pub(crate) fn coordinate(&self, position: i64) -> f64 {
        match self.values {
            Some(_) => position as f64,
            None if self.is_date => position as f64 / 365.0,
            None => Fixed(position).to_f64(),
        }
    }

    /// The position below which this share of samples lies.
    pub(crate) fn at(&self, share: f64) -> i64 {
        (self.quantile)(share.clamp(TAIL, 1.0 - TAIL))
    }

    pub(crate) fn ends(&self) -> (i64, i64) {
        self.values
            .as_ref()
            .map_or_else(|| (self.at(0.0), self.at(1.0)), |values| (0, values.len() as i64 - 1))
    }

    /// What is known of the fact when it lies between two positions.
    pub(crate) fn between(&self, low: i64, high: i64) -> Value {
        let reason = || Reason::fact(self.path.as_str());
        let number = if self.is_date { Fixed::whole } else { Fixed };
        match &self.values {
            Some(values) if low == high => values[low as usize].clone(),
            Some(_) => Value::Unknown(reason()),
            None if low == high => Value::Number(number(low)),
            None => Value::Between(number(low), number(high), reason()),
        }
    }
}

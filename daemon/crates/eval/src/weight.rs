//! Weights such as `ai_will_do` and `mean_time_to_happen`: `base`, `add` and `factor` in source
//! order. A modifier that may or may not apply widens the weight to an interval.

use hoi4d_syntax::Node;

use crate::triggers::{brief_body, keyword};
use crate::{Evaluator, Fixed, Reason, Scopes, Truth, Value};

/// Both ends are included, and either may be infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub const ANY: Interval = Interval { low: f64::NEG_INFINITY, high: f64::INFINITY };

    pub const fn point(value: f64) -> Interval {
        Interval { low: value, high: value }
    }

    pub fn exact(self) -> Option<f64> {
        (self.low == self.high && self.low.is_finite()).then_some(self.low)
    }

    pub fn hull(self, other: Interval) -> Interval {
        Interval { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn plus(self, other: Interval) -> Interval {
        let sum = Interval { low: self.low + other.low, high: self.high + other.high };
        if sum.low.is_nan() || sum.high.is_nan() { Interval::ANY } else { sum }
    }

    pub fn times(self, other: Interval) -> Interval {
        let product =
            |a: f64, b: f64| Interval::point(if a == 0.0 || b == 0.0 { 0.0 } else { a * b });
        let by = |a: f64| product(a, other.low).hull(product(a, other.high));
        by(self.low).hull(by(self.high))
    }

    pub fn clamp(self, low: f64, high: f64) -> Interval {
        Interval { low: self.low.clamp(low, high), high: self.high.clamp(low, high) }
    }
}

#[derive(Clone, Debug)]
pub struct Weight {
    pub interval: Interval,
    /// Why it is not one number.
    pub reason: Option<Reason>,
    /// Whether something was added after a modifier's `factor = 0`. The game may stop at the zero.
    pub revives: bool,
    /// Filled only inside [`Evaluator::traced`].
    pub steps: Vec<WeightStep>,
}

/// One `modifier` of a weight.
#[derive(Clone, Debug)]
pub struct WeightStep {
    pub offset: u32,
    /// What stands between its braces, on one line.
    pub text: String,
    pub applies: Truth,
    pub before: Interval,
    pub after: Interval,
}

impl Weight {
    pub fn of(value: f64) -> Weight {
        Weight { interval: Interval::point(value), reason: None, revives: false, steps: Vec::new() }
    }

    pub fn value(&self) -> Value {
        let [low, high] = [self.interval.low, self.interval.high].map(Fixed::of);
        match &self.reason {
            Some(reason) if !(self.interval.low.is_finite() && self.interval.high.is_finite()) => {
                Value::Unknown(reason.clone())
            }
            Some(reason) => Value::Between(low, high, reason.clone()),
            None => Value::Number(low),
        }
    }

    fn operand(&mut self, value: &Value) -> Interval {
        match (value.number(), value) {
            (Ok(number), _) => Interval::point(number.to_f64()),
            (Err(reason), value) => {
                Reason::gather(&mut self.reason, &reason);
                match value {
                    Value::Between(low, high, _) => {
                        Interval { low: low.to_f64(), high: high.to_f64() }
                    }
                    _ => Interval::ANY,
                }
            }
        }
    }
}

impl Evaluator<'_> {
    /// A weight block, or a plain number. It starts from 1.
    pub fn weigh(&mut self, block: Node<'_>, scopes: &Scopes) -> Weight {
        let start = if block.is_block() { Value::YES } else { self.value_of(block, scopes) };
        self.weigh_from(&start, block, true, scopes)
    }

    /// An entry of a `random_list`, which starts from its key.
    pub fn weigh_entry(&mut self, entry: Node<'_>, scopes: &Scopes) -> Weight {
        let key = entry.key().map(|key| key.text()).unwrap_or_default();
        let constant = key.starts_with('@').then(|| {
            entry.script().root().descendants().find(|it| it.key_is(&key) && !it.is_block())
        });
        let start = match constant.flatten() {
            Some(constant) => self.value_of(constant, scopes),
            None => self.value(&key, scopes),
        };
        self.weigh_from(&start, entry, false, scopes)
    }

    fn weigh_from(
        &mut self,
        start: &Value,
        block: Node<'_>,
        has_operands: bool,
        scopes: &Scopes,
    ) -> Weight {
        let (trace, temporaries) = (self.trace.take(), self.temporaries.clone());
        let mut weight = Weight::of(0.0);
        weight.interval = weight.operand(start);
        let (mut was_zeroed, mut has_days) = (false, false);
        for node in block.children() {
            if node.key_is("modifier") {
                let (applies, before) = (self.test(node, scopes), weight.interval);
                if applies != Truth::No {
                    node.children().for_each(|it| self.operate(it, &mut weight, &mut true, scopes));
                }
                if let Some(reason) = applies
                    .reason()
                    .filter(|_| weight.interval != before || before.exact().is_none())
                {
                    weight.interval = weight.interval.hull(before);
                    Reason::gather(&mut weight.reason, reason);
                }
                was_zeroed |= applies == Truth::Yes && node.number_of("factor") == Some(0.0);
                if trace.is_some() {
                    let (offset, text, after) =
                        (node.span().start, brief_body(node), weight.interval);
                    weight.steps.push(WeightStep { offset, text, applies, before, after });
                }
            } else if has_operands {
                self.operate(node, &mut weight, &mut has_days, scopes);
            }
            if weight.interval.exact().is_some() {
                weight.reason = None;
            }
        }
        weight.revives = was_zeroed && weight.interval.high > 0.0;
        (self.trace, self.temporaries) = (trace, temporaries);
        weight
    }

    /// The first of `days`, `months` and `years` replaces the default, and the others add to it.
    fn operate(
        &mut self,
        node: Node<'_>,
        weight: &mut Weight,
        has_days: &mut bool,
        scopes: &Scopes,
    ) {
        let name = keyword(node);
        let unit = match &*name {
            "base" | "chance" | "add" | "factor" | "days" => 1.0,
            "months" => 30.0,
            "years" => 365.0,
            _ => return,
        };
        let operand = weight.operand(&self.value_of(node, scopes)).times(Interval::point(unit));
        weight.interval = match &*name {
            "base" | "chance" => operand,
            "add" => weight.interval.plus(operand),
            "factor" => weight.interval.times(operand),
            _ if std::mem::replace(has_days, true) => weight.interval.plus(operand),
            _ => operand,
        };
    }
}

//! Odds, timing and scores. A source becomes a surface of candidates, a scenario ranks them, and
//! the analyses repeat that ranking with facts varied.

mod analysis;
pub(crate) mod analyze;
mod cases;
mod charts;
mod compare;
mod distribution;
mod focuses;
mod formula;
pub(crate) mod inspect;
mod judge;
mod manifest;
mod odds;
mod plot;
mod pool;
mod rank;
mod report;
mod sequence;
mod simulate;
mod source;
mod surface;
mod sweep;
#[cfg(test)]
mod tests;

pub(crate) use report::{interval_json, modifiers_json};

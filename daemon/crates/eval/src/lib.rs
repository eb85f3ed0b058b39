//! The one three-valued evaluator: triggers, weights and effects over what a scenario knows.
//!
//! ```text
//! let mut evaluator = Evaluator::new(snapshot, &scenario)?;
//! let scopes = evaluator.scopes();                    // ROOT is the scenario's actor
//! let shown = evaluator.test(visible_block, &scopes); // Yes, No or Unknown(reason)
//! let stock = evaluator.value("FROM.stock", &scopes);
//! evaluator.run(effect_block, &scopes);
//! evaluator.check()?;                                 // a limit was hit, or a file was unreadable
//! ```
//!
//! Unknown is never turned into false or zero. Its reason names the scenario key that would settle
//! it, and an effect under an unknown condition makes what it writes unknown.

mod arrays;
mod bonds;
mod changes;
mod date;
mod effects;
mod evaluator;
mod expression;
mod facts;
mod families;
mod geography;
mod history;
mod ideas;
mod located;
mod loops;
mod populations;
mod questions;
mod scenario;
mod scopes;
mod shortcuts;
mod start;
#[cfg(test)]
mod tests;
mod time;
mod triggers;
mod truth;
mod value;
mod variables;
mod weight;
mod world;

pub use date::{Date, Moment};
pub use evaluator::{Evaluator, Step};
pub use facts::Change;
pub use located::Located;
pub use scenario::{DeclaredScope, Key, SCENARIO_HELP, Scenario};
pub use scopes::Scopes;
pub use start::{default_date, start_on};
pub use triggers::{brief, keyword};
pub use truth::{Gap, Reason, Truth};
pub use value::{Entity, Fixed, Name, Value};
pub use variables::operands;
pub use weight::{Interval, Weight, WeightStep};

hoi4d_tool::codes! { pub,
    EVALUATION_LIMIT: "Script recursed, looped or ran past the evaluator's limit.",
        "Give the loop or the recursion that the message names an end, or declare the fact that ends it.";
    SCENARIO_INVALID: "A scenario holds a date, country or fact that cannot be read.",
        "Correct what the message names. The tool's `scenario` topic in `help` gives the format.";
}

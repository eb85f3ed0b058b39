//! The scenario tools: AI odds and timing, decisions, and tests that run without the game.
//!
//! All of them ask the one evaluator. What it does not know stays unknown here too: odds become
//! bounds, and an assertion is unresolved.

mod actor;
mod decisions;
mod inputs;
mod mechanic;
mod package;
mod probability;
mod suite;
#[cfg(test)]
mod tests;

use hoi4d_tool::Feature;

const FAMILY: &str = "scenario";

hoi4d_tool::codes! { pub(crate),
    PROBABILITY_IDENTIFIER_NOT_FOUND: "Nothing that has weights has that id.",
        "Give an event, focus, focus tree, decision, category, technology, doctrine, AI strategy, on action or scripted effect.";
    PROBABILITY_SURFACE_EMPTY: "The source holds no weights of the kind asked for.",
        "Leave `adapter` out, or use one of those in `adapters`.";
    PROBABILITY_SOURCE_STALE: "The file does not have the hash in `expectedSourceHash`.",
        "Read the file again, or leave the hash out.";
    PROBABILITY_CANDIDATE_POOL_INCOMPLETE: "The pool lacks a candidate, so its odds leave that one out.",
        "Correct `candidatePool`, or leave it out to use the source's own.";
    PROBABILITY_METRIC_NOT_COMPUTED: "A metric has no meaning for this adapter, as a probability has none for a score.",
        "Use the metrics that the candidates show.";
    PROBABILITY_SWEEP_RANGE_DEFAULTED: "A swept fact had no range, so one was chosen.",
        "Give its `range` or `alternatives` in the scenario's `uncertainInputs`.";
    PROBABILITY_SWEEP_LIMIT: "The analysis would take more evaluations than the limit.",
        "Use fewer paths, steps, alternatives or scenarios.";
    PROBABILITY_ANALYSIS_NOT_CACHED: "The daemon no longer holds that analysis.",
        "Run the analysis again, with `outputs` to get its charts at once.";
    PROBABILITY_ANALYSIS_STALE: "The charts are of an earlier revision than the present one.",
        "Run the analysis again if the files that it read have changed.";
    PROBABILITY_DOMINANT_OUTCOME: "One candidate is all but certain in the scenarios given.",
        "Lower its weight, if that is not intended.";
    PROBABILITY_STARVED_OUTCOME: "A candidate that is on offer all but never happens in the scenarios given.",
        "Raise its weight, if that is not intended. The AI's roll for an event option has only whole percents.";
    PROBABILITY_ACCEPTANCE_BAND_MISSED: "A metric is outside its acceptance band, or not known to be inside.",
        "Change the weights, or declare the missing facts.";
    PROBABILITY_ZERO_THEN_ADD: "A weight is added to after a modifier's `factor = 0`. The game may stop at the zero.",
        "Put the `factor = 0` modifier last, so that both readings agree.";
    PROBABILITY_MANIFEST_INVALID: "A pool manifest has a formula or a target that cannot be read.",
        "Correct what the message names. `help {\"tool\": \"probability_analyze\", \"topic\": \"pools\"}` gives the format.";
    SCENARIO_REVISION_STALE: "The workspace, or the suite, has changed since that revision or continuation.",
        "Start again without it.";
    DECISION_NOT_FOUND: "No decision or category has that id.", "Call `decision_inspect` with no id to list them.";
    DECISION_COST_PAID_TWICE: "A decision takes the same resource twice.",
        "Remove one payment, unless both are intended. The game itself takes `cost`.";
    DECISION_COST_NEVER_PAID: "A decision's custom cost asks for a resource that its effects never take.",
        "Subtract it in `complete_effect`: a custom cost takes nothing by itself.";
    MECHANIC_SOURCE_NOT_FOUND: "A step names a scripted effect, event option, decision or focus that does not exist.",
        "Correct the step's `source`.";
    SUITE_INVALID: "A suite cannot be read, or there is none.",
        "Keep suites as `tests/NAME.suite.json` in the mod. `help {\"tool\": \"scenario_test\", \"topic\": \"suites\"}` gives the format.";
}

pub fn feature() -> Feature {
    let tools = [
        decisions::tool(),
        probability::inspect::tool(),
        probability::analyze::tool(),
        mechanic::tool(),
        package::tool(),
        suite::tool(),
    ];
    Feature {
        tools: tools.into(),
        codes: [CODES, hoi4d_eval::CODES].concat(),
        ..Feature::default()
    }
}

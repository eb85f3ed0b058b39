//! What decides whether a decision is on offer, and how much the AI wants it.

use hoi4d_eval::{Evaluator, Located, Scopes, Truth, Weight};
use hoi4d_index::{Definition, Snapshot};
use hoi4d_rules::Kind;
use hoi4d_syntax::Node;
use serde_json::Value;

use crate::inputs::cause;

pub(crate) const GATES: [&str; 3] = ["allowed", "visible", "available"];

pub(crate) fn category_of(decision: &Located<'_>) -> Option<String> {
    Some(decision.parent()?.node().key()?.text().into())
}

pub(crate) fn is_mission(decision: Node<'_>) -> bool {
    decision.get("days_mission_timeout").is_some()
}

pub(crate) fn is_targeted(decision: Node<'_>) -> bool {
    ["targets", "target_array", "target_trigger"].iter().any(|key| decision.get(key).is_some())
        || decision.text_of("state_target").is_some_and(|it| it != "no")
}

/// One of a decision's gates, such as `visible`, with its category's, and the trigger that fails.
pub(crate) fn gate<'a>(
    evaluator: &mut Evaluator<'a>,
    decision: &Located<'a>,
    key: &str,
    scopes: &Scopes,
) -> (Truth, Option<Value>) {
    let category =
        category_of(decision).and_then(|id| evaluator.find(Kind::DECISION_CATEGORY, &id));
    // A mission's own `visible` does nothing (the wiki's "Decision modding").
    let own = Some(decision).filter(|it| key != "visible" || !is_mission(it.node()));
    let (mut all, mut failing) = (Truth::Yes, None);
    for block in category.iter().chain(own) {
        evaluator.clear_temporaries();
        let (truth, steps) = evaluator.traced(|it| it.test_field(block.node(), key, scopes));
        if truth == Truth::No {
            return (Truth::No, cause(block.file, &steps, &truth));
        }
        failing = failing.or_else(|| cause(block.file, &steps, &truth));
        all = all.and(truth);
    }
    (all, failing)
}

/// The AI never takes a decision that has no `ai_will_do`.
pub(crate) fn decision_score(
    evaluator: &mut Evaluator<'_>,
    decision: Node<'_>,
    scopes: &Scopes,
) -> Weight {
    decision.get("ai_will_do").map_or(Weight::of(0.0), |block| evaluator.weigh(block, scopes))
}

/// The decisions of a category, in every file.
pub(crate) fn decisions_in<'a>(snapshot: &'a Snapshot, category: &str) -> Vec<Definition<'a>> {
    let mut decisions = Vec::new();
    for usage in snapshot.usages(Kind::DECISION_CATEGORY, category) {
        let Ok(script) = usage.file.script() else { continue };
        let is_own = |it: &Node<'_>| it.key().is_some_and(|key| key.span == usage.span());
        let Some(block) = script.root().children().find(is_own) else { continue };
        let inside = usage.file.definitions().filter(|it| block.span().covers(it.span()));
        decisions.extend(inside.filter(|it| it.kind() == Kind::DECISION));
    }
    decisions
}

//! One decision in one scenario: its gates, its targets, its price and its AI score.

use hoi4d_eval::{Entity, Evaluator, Gap, Key, Located, Scopes, Truth};
use hoi4d_syntax::Operator;
use hoi4d_tool::{Object, ToolError};
use serde_json::{Value, json};

use super::gates::{GATES, decision_score, gate, is_targeted};
use crate::inputs::{Caveats, line_of, merged};
use crate::probability::{interval_json, modifiers_json};

/// Shown only where the decision has them.
const OTHER_GATES: [&str; 5] = [
    "activation",
    "target_root_trigger",
    "custom_cost_trigger",
    "cancel_trigger",
    "remove_trigger",
];
const TARGETS_SHOWN: usize = 12;

pub(super) fn inspect<'a>(
    decision: &Located<'a>,
    evaluator: Evaluator<'a>,
) -> Result<Value, ToolError> {
    let mut inspection = Inspection { evaluator, decision, caveats: Caveats::default() };
    let fields = inspection.run();
    inspection.caveats.collect(&inspection.evaluator)?;
    Ok(merged(fields, inspection.caveats.to_json()))
}

struct Inspection<'i, 'a> {
    evaluator: Evaluator<'a>,
    decision: &'i Located<'a>,
    caveats: Caveats,
}

impl Inspection<'_, '_> {
    fn run(&mut self) -> Value {
        let (node, scopes) = (self.decision.node(), self.evaluator.scopes());
        let others = OTHER_GATES.into_iter().filter(|key| node.get(key).is_some());
        let mut fields = self.judge(&GATES.into_iter().chain(others).collect::<Vec<_>>(), &scopes);
        if let Some(cost) = node.get("cost").map(|it| self.evaluator.value_of(it, &scopes)) {
            let balance = self.evaluator.read(&Key::new(&scopes.root, "political_power", ""));
            let is_free = cost.equals(&hoi4d_eval::Value::Unset);
            let affordable = is_free.or(balance.compare(Operator::GreaterOrEqual, &cost));
            self.caveats.lack(affordable.reason());
            fields = merged(fields, json!({"cost": cost.to_json(), "affordable": affordable}));
        }
        if !is_targeted(node) {
            return fields;
        }
        // Each target answers for itself what the decision as a whole cannot.
        self.caveats.gaps.remove(&Gap::Fact("FROM".into()));
        merged(fields, self.targets(&scopes))
    }

    /// Each gate's truth under its own name, its failing trigger under `failing`, and the score.
    fn judge(&mut self, keys: &[&str], scopes: &Scopes) -> Value {
        let (mut fields, mut failing) = (json!({}), Object::new());
        for &key in keys {
            let (truth, cause) = gate(&mut self.evaluator, self.decision, key, scopes);
            self.caveats.lack(truth.reason());
            failing.extend(cause.map(|it| (key.to_owned(), it)));
            fields[key] = json!(truth);
        }
        fields["failing"] = json!((!failing.is_empty()).then_some(failing));
        let (weight, _) =
            self.evaluator.traced(|it| decision_score(it, self.decision.node(), scopes));
        self.caveats.lack(weight.reason.as_ref());
        let lines: Vec<u32> =
            weight.steps.iter().map(|it| line_of(self.decision, it.offset)).collect();
        fields = merged(fields, interval_json("aiScore", weight.interval));
        merged(fields, json!({"aiModifiers": modifiers_json(&weight, &lines)}))
    }

    /// The countries or states that `target_trigger` is tried on.
    fn candidates(&mut self, scopes: &Scopes) -> Vec<(Entity, Truth)> {
        let (node, evaluator) = (self.decision.node(), &mut self.evaluator);
        let reach = node.text_of("state_target").filter(|it| it != "no");
        let listed = evaluator.targets(node, scopes);
        // The fact that each must have besides.
        let needed = match reach.as_deref() {
            None if node.boolean_of("target_non_existing") == Some(true) => None,
            None => evaluator.is_start().then_some(("exists", "")),
            Some("yes" | "any" | "any_owned_state" | "any_controlled_state") => None,
            Some(continent) => listed.is_none().then_some(("is_on_continent", continent)),
        };
        let mut all = listed.unwrap_or_else(|| match reach.as_deref() {
            None => evaluator.countries(),
            Some("any_owned_state") => evaluator.population("owned_state", node, scopes),
            Some("any_controlled_state") => evaluator.population("controlled_state", node, scopes),
            Some(_) => evaluator.population("state", node, scopes),
        });
        // Where the list is open, the scenario's own `FROM` is taken to be on it.
        if scopes.from[0].name().is_some() && all.iter().any(|it| it.0.name().is_none()) {
            all.insert(0, (scopes.from[0].clone(), Truth::Yes));
        }
        if let Some((family, member)) = needed {
            for (target, belongs) in &mut all {
                let fits = evaluator.read(&Key::new(target, family, member)).is_set();
                *belongs = belongs.clone().and(fits);
            }
        }
        all
    }

    fn targets(&mut self, scopes: &Scopes) -> Value {
        let (mut rows, mut eligible, mut unknown, mut rejected) = (Vec::new(), 0, 0, 0);
        for (target, belongs) in self.candidates(scopes) {
            let inside = scopes.with_from(target.clone());
            self.evaluator.clear_temporaries();
            let trigger =
                self.evaluator.test_field(self.decision.node(), "target_trigger", &inside);
            let fits = belongs.and(trigger);
            match fits {
                Truth::Yes => eligible += 1,
                Truth::No => rejected += 1,
                Truth::Unknown(_) => unknown += 1,
            }
            if fits != Truth::No && rows.len() < TARGETS_SHOWN {
                self.caveats.lack(fits.reason());
                let Some(name) = target.name() else { continue };
                let mut fields = self.judge(&GATES[1..], &inside);
                fields["aiModifiers"] = Value::Null;
                rows.push(merged(json!({"id": name, "eligible": fits}), fields));
            }
        }
        let counts = json!({"eligible": eligible, "unknown": unknown, "rejected": rejected});
        json!({"targets": rows, "targetCounts": counts})
    }
}

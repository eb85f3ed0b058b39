//! What a decision charges, read from its script: payments made twice, and costs never taken.

use hoi4d_eval::{Evaluator, Located, brief, keyword};
use hoi4d_rules::{CommandKind, Kind, rules};
use hoi4d_syntax::{Node, Operator};
use hoi4d_tool::{Diagnostic, Severity};
use serde_json::{Value, json};

use crate::inputs::{line_of, tidy};
use crate::{DECISION_COST_NEVER_PAID, DECISION_COST_PAID_TWICE};

/// Each resource, with the trigger that asks for it and the effect that changes it.
const RESOURCES: [[&str; 3]; 7] = [
    ["political_power", "has_political_power", "add_political_power"],
    ["command_power", "command_power", "add_command_power"],
    ["army_experience", "has_army_experience", "army_experience"],
    ["navy_experience", "has_navy_experience", "navy_experience"],
    ["air_experience", "has_air_experience", "air_experience"],
    ["manpower", "has_manpower", "add_manpower"],
    ["equipment", "has_equipment", "add_equipment_to_stockpile"],
];

#[derive(Clone, Copy, PartialEq)]
enum Certainty {
    Always,
    /// Under a condition, in another scope, or by an amount that may not be a deduction.
    Sometimes,
}

struct Payment {
    resource: String,
    certainty: Certainty,
    shown: Value,
    amount: Option<f64>,
}

struct Ledger<'e, 'a> {
    evaluator: &'e mut Evaluator<'a>,
    payments: Vec<Payment>,
    /// The scripted effects that are being read.
    calling: Vec<String>,
    /// Whether something that cannot be read might pay.
    is_opaque: bool,
    commands: usize,
}

fn variable_of(node: Node<'_>) -> Option<(String, Node<'_>)> {
    let (name, operand) = hoi4d_eval::operands(node, "var")?;
    Some((format!("variable.{}", name.rsplit(['.', ':']).next()?), operand?))
}

impl<'a> Ledger<'_, 'a> {
    fn read(&mut self, owner: &Located<'a>, block: Node<'_>, certainty: Certainty) {
        for node in block.children() {
            self.commands += 1;
            self.is_opaque |= self.commands > 100_000 || self.calling.len() > 16;
            let name = keyword(node);
            let fixed = RESOURCES
                .iter()
                .find(|it| it[2] == name)
                .map(|it| (it[0].to_owned(), node.get("amount").unwrap_or(node)));
            let changed = if name.ends_with("_variable") && !name.contains("temp") {
                variable_of(node)
            } else {
                fixed
            };
            match (&*name, changed) {
                _ if self.commands > 100_000 || self.calling.len() > 16 => return,
                ("limit" | "effect_tooltip", _) => {}
                (_, Some((resource, operand))) => {
                    let sign = if name.starts_with("subtract") { 1.0 } else { -1.0 };
                    let is_sum = name.starts_with("subtract")
                        || !name.ends_with("_variable")
                        || name.starts_with("add");
                    let amount = operand.number().filter(|_| is_sum).map(|it| it * sign);
                    let certainty = if amount.is_some() && resource != "equipment" {
                        certainty
                    } else {
                        Certainty::Sometimes
                    };
                    if amount.is_none_or(|it| it > 0.0) {
                        let shown = json!({"resource": resource, "amount": amount, "conditional": (certainty != Certainty::Always).then_some(true), "effect": brief(node), "path": owner.file.path(), "line": line_of(owner, node.span().start)});
                        self.payments.push(Payment {
                            resource,
                            certainty,
                            shown: tidy(shown),
                            amount,
                        });
                    }
                }
                ("hidden_effect" | "root" | "this", _) => self.read(owner, node, certainty),
                _ if name.ends_with("_event") || name == "meta_effect" => self.is_opaque = true,
                _ if node.is_block() => self.read(owner, node, Certainty::Sometimes),
                _ if rules().command(CommandKind::Effect, &name).is_none()
                    && node.resolved().is_some_and(|it| it.is("yes")) =>
                {
                    self.call(node, certainty)
                }
                _ => {}
            }
        }
    }

    fn call(&mut self, node: Node<'_>, certainty: Certainty) {
        let id = node.key().map(|it| it.text().into_owned()).unwrap_or_default();
        match self.evaluator.find(Kind::SCRIPTED_EFFECT, &id) {
            Some(_) if self.calling.contains(&id) => {}
            Some(body) => {
                self.calling.push(id);
                self.read(&body, body.node(), certainty);
                self.calling.pop();
            }
            None => self.is_opaque = true,
        }
    }
}

/// The resources of which a cost trigger asks for at least some amount.
fn asked(evaluator: &mut Evaluator<'_>, block: Node<'_>, depth: usize) -> Vec<String> {
    let mut resources = Vec::new();
    for node in block.descendants() {
        let name = keyword(node);
        resources.extend(RESOURCES.iter().find(|it| it[1] == name).map(|it| it[0].to_owned()));
        let compared = variable_of(node).filter(|it| {
            name == "check_variable"
                && (it.1.operator() != Some(Operator::Equal) || node.get("var").is_some())
        });
        resources.extend(
            compared
                .map(|it| it.0)
                .filter(|it| !Kind::VARIABLE.is_built_in(&it["variable.".len()..])),
        );
        if depth < 2
            && let Some(body) =
                node.key().and_then(|id| evaluator.find(Kind::SCRIPTED_TRIGGER, &id.text()))
        {
            resources.extend(asked(evaluator, body.node(), depth + 1));
        }
    }
    resources.sort();
    resources.dedup();
    resources
}

/// A decision's payments, and what is wrong with them.
pub(crate) fn audit<'a>(
    evaluator: &mut Evaluator<'a>,
    id: &str,
    decision: &Located<'a>,
) -> (Vec<Value>, Vec<Diagnostic>) {
    let node = decision.node();
    let wanted =
        node.get("custom_cost_trigger").map(|it| asked(evaluator, it, 0)).unwrap_or_default();
    let mut ledger = Ledger {
        evaluator,
        payments: Vec::new(),
        calling: Vec::new(),
        is_opaque: false,
        commands: 0,
    };
    if let Some(cost) = node.get("cost").filter(|it| it.number().is_none_or(|it| it > 0.0)) {
        let shown = json!({"resource": "political_power", "amount": cost.number(), "effect": brief(cost), "line": line_of(decision, cost.span().start)});
        ledger.payments.push(Payment {
            resource: "political_power".into(),
            certainty: Certainty::Always,
            shown: tidy(shown),
            amount: cost.number(),
        });
    }
    for (key, certainty) in [
        ("complete_effect", Certainty::Always),
        ("remove_effect", Certainty::Sometimes),
        ("timeout_effect", Certainty::Sometimes),
    ] {
        node.all(key).for_each(|block| ledger.read(decision, block, certainty));
    }
    let Ledger { payments, is_opaque, .. } = ledger;
    let finding = |code: hoi4d_tool::Code, message: String| Diagnostic {
        path: Some(decision.file.path().to_string()),
        line: Some(line_of(decision, node.span().start)),
        ..Diagnostic::new(code.name, Severity::Warning, message)
    };
    let mut findings = Vec::new();
    let is_price = |resource: &String| resource == "political_power" || wanted.contains(resource);
    let certain: Vec<_> = payments
        .iter()
        .filter(|it| it.certainty == Certainty::Always && is_price(&it.resource))
        .collect();
    for (number, payment) in certain.iter().enumerate() {
        if let Some(earlier) = certain[..number].iter().find(|it| it.resource == payment.resource) {
            let [a, b] = [earlier, payment]
                .map(|it| it.amount.map_or("a variable amount".into(), |it| it.to_string()));
            findings.push(finding(
                DECISION_COST_PAID_TWICE,
                format!("`{id}` takes {} twice: {a}, and then {b}", payment.resource),
            ));
        }
    }
    // A modifier may be how it is paid, as with factories.
    if !wanted.is_empty()
        && !is_opaque
        && !payments.iter().any(|it| wanted.contains(&it.resource))
        && node.get("modifier").is_none()
    {
        findings.push(finding(
            DECISION_COST_NEVER_PAID,
            format!("`{id}` asks for {} and never takes it", wanted.join(" and ")),
        ));
    }
    let is_cost = |it: &&Payment| {
        it.amount.is_some() || wanted.contains(&it.resource) || it.certainty == Certainty::Always
    };
    (payments.iter().filter(is_cost).take(12).map(|it| it.shown.clone()).collect(), findings)
}

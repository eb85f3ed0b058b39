//! What a decision charges, read from its script: payments made twice, and costs never taken.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use hoi4d_eval::{Evaluator, Located, brief, keyword};
use hoi4d_rules::{CommandKind, Kind, rules};
use hoi4d_syntax::{Node, Operator};
use hoi4d_tool::{Diagnostic, Severity};
use serde_json::{Value, json};

use crate::inputs::tidy;
use crate::{DECISION_COST_NEVER_PAID, DECISION_COST_PAID_TWICE};

/// Each resource, with the trigger that asks for it and the effect that changes it.
const RESOURCES: [[&str; 3]; 10] = [
    ["political_power", "has_political_power", "add_political_power"],
    ["command_power", "command_power", "add_command_power"],
    ["army_experience", "has_army_experience", "army_experience"],
    ["navy_experience", "has_navy_experience", "navy_experience"],
    ["air_experience", "has_air_experience", "air_experience"],
    ["manpower", "has_manpower", "add_manpower"],
    ["stability", "has_stability", "add_stability"],
    ["war_support", "has_war_support", "add_war_support"],
    ["fuel", "has_fuel", "add_fuel"],
    ["equipment", "has_equipment", "add_equipment_to_stockpile"],
];

#[derive(Clone, Copy, PartialEq)]
enum Certainty {
    Always,
    /// Under a condition, in another scope, or by an amount that may not be a deduction.
    Sometimes,
}

/// Past either, the rest of a decision's effects is not read.
const MAX_COMMANDS: usize = 100_000;
const MAX_CALLS: usize = 16;
const SHOWN: usize = 12;

struct Payment<'a> {
    resource: String,
    certainty: Certainty,
    amount: Option<f64>,
    effect: Located<'a>,
}

struct Ledger<'e, 'a> {
    evaluator: &'e mut Evaluator<'a>,
    payments: Vec<Payment<'a>>,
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

/// The resource that an effect changes, and by how much it lowers it if that is a plain number.
fn withdrawal(name: &str, node: Node<'_>) -> Option<(String, Option<f64>)> {
    let (resource, operand, sign) = match RESOURCES.iter().find(|it| it[2] == name) {
        Some([resource, ..]) => {
            ((*resource).into(), node.get("amount").unwrap_or(node), Some(-1.0))
        }
        None if name.ends_with("_variable") && !name.contains("_temp_") => {
            let (variable, operand) = variable_of(node)?;
            let sign = match name {
                "add_to_variable" => Some(-1.0),
                "subtract_from_variable" => Some(1.0),
                _ => None,
            };
            (variable, operand, sign)
        }
        None => return None,
    };
    Some((resource, operand.number().zip(sign).map(|(number, sign)| number * sign)))
}

impl Payment<'_> {
    fn to_json(&self) -> Value {
        let node = self.effect.node();
        tidy(json!({
            "resource": self.resource,
            "amount": self.amount,
            "conditional": (self.certainty != Certainty::Always).then_some(true),
            "effect": brief(node),
            "path": (!node.key_is("cost")).then(|| self.effect.file.path()),
            "line": node.line(),
        }))
    }
}

impl<'a> Ledger<'_, 'a> {
    fn read(&mut self, owner: &Located<'a>, block: Node<'_>, certainty: Certainty) {
        for node in block.children() {
            self.commands += 1;
            if self.commands > MAX_COMMANDS || self.calling.len() > MAX_CALLS {
                self.is_opaque = true;
                return;
            }
            let name = keyword(node);
            if let Some((resource, amount)) = withdrawal(&name, node) {
                // Equipment is of many types, which are not told apart.
                let is_plain = amount.is_some() && resource != "equipment";
                let certainty = if is_plain { certainty } else { Certainty::Sometimes };
                if amount.is_none_or(|it| it > 0.0) {
                    self.payments.push(Payment {
                        resource,
                        certainty,
                        amount,
                        effect: owner.at(node),
                    });
                }
                continue;
            }
            match &*name {
                "limit" | "effect_tooltip" => {}
                "hidden_effect" | "root" | "this" => self.read(owner, node, certainty),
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

/// The resources of which a cost trigger, or a scripted trigger that it leads to, asks for at least
/// some amount.
fn asked<'a>(evaluator: &mut Evaluator<'a>, trigger: Located<'a>) -> BTreeSet<String> {
    let (mut resources, mut seen) = (BTreeSet::new(), BTreeSet::new());
    let mut pending = VecDeque::from([(trigger, 0)]);
    while let Some((block, depth)) = pending.pop_front() {
        for node in block.node().descendants() {
            let name = keyword(node);
            resources.extend(RESOURCES.iter().find(|it| it[1] == name).map(|it| it[0].to_owned()));
            if name == "check_variable"
                && let Some((variable, operand)) = variable_of(node)
                && (operand.operator() != Some(Operator::Equal) || node.get("var").is_some())
                && !Kind::VARIABLE.is_built_in(&variable["variable.".len()..])
            {
                resources.insert(variable);
            }
            if let Some(id) = node.key().map(|it| it.text().into_owned())
                && depth < 2
                && seen.insert(id.clone())
            {
                pending
                    .extend(evaluator.find(Kind::SCRIPTED_TRIGGER, &id).map(|it| (it, depth + 1)));
            }
        }
    }
    resources
}

/// A decision's payments, and what is wrong with them.
pub(crate) fn audit<'a>(
    evaluator: &mut Evaluator<'a>,
    id: &str,
    decision: &Located<'a>,
) -> (Vec<Value>, Vec<Diagnostic>) {
    let node = decision.node();
    let wanted = node
        .get("custom_cost_trigger")
        .map(|it| asked(evaluator, decision.at(it)))
        .unwrap_or_default();
    let mut ledger = Ledger {
        evaluator,
        payments: Vec::new(),
        calling: Vec::new(),
        is_opaque: false,
        commands: 0,
    };
    if let Some(cost) = node.get("cost").filter(|it| it.number().is_none_or(|it| it > 0.0)) {
        ledger.payments.push(Payment {
            resource: "political_power".into(),
            certainty: Certainty::Always,
            effect: decision.at(cost),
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
        line: Some(node.line()),
        ..Diagnostic::new(code.name, Severity::Warning, message)
    };
    let mut findings = Vec::new();
    let mut prices: BTreeMap<&str, Vec<Option<f64>>> = BTreeMap::new();
    for Payment { resource, amount, .. } in
        payments.iter().filter(|it| it.certainty == Certainty::Always)
    {
        if resource == "political_power" || wanted.contains(resource) {
            prices.entry(resource).or_default().push(*amount);
        }
    }
    for (resource, amounts) in prices.into_iter().filter(|it| it.1.len() > 1) {
        let [a, b] = [amounts[0], amounts[1]]
            .map(|it| it.map_or("a variable amount".into(), |it| it.to_string()));
        let message = format!("`{id}` takes {resource} twice: {a}, and then {b}");
        findings.push(finding(DECISION_COST_PAID_TWICE, message));
    }
    // A modifier may be how it is paid, as with factories.
    if !wanted.is_empty()
        && !is_opaque
        && !payments.iter().any(|it| wanted.contains(&it.resource))
        && node.get("modifier").is_none()
    {
        findings.push(finding(
            DECISION_COST_NEVER_PAID,
            format!(
                "`{id}` asks for {} and never takes it",
                Vec::from_iter(wanted.iter().cloned()).join(" and ")
            ),
        ));
    }
    let is_cost = |it: &&Payment<'_>| {
        it.amount.is_some() || wanted.contains(&it.resource) || it.certainty == Certainty::Always
    };
    (payments.iter().filter(is_cost).take(SHOWN).map(Payment::to_json).collect(), findings)
}

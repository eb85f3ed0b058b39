//! `decision_inspect`: the list of decisions, and one decision's gates, targets, costs and score.

use hoi4d_eval::{Entity, Evaluator, Key, Located, SCENARIO_HELP, Scenario, Scopes, Truth, brief};
use hoi4d_index::{Definition, Snapshot};
use hoi4d_rules::Kind;
use hoi4d_syntax::{Node, Operator};
use hoi4d_tool::{
    Context, Diagnostic, Object, Page, Proposed, Reply, Tool, ToolError, rename_field,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::costs::audit;
use crate::inputs::{Caveats, Pinned, common_shorthands, invalid, line_of, merged, place, tidy};
use crate::probability::{decision_score, decisions_in, gate, interval_json, modifiers_json};
use crate::{DECISION_NOT_FOUND, FAMILY};

const INSPECTED: &str = "DECISION_INSPECTED";
const GATES: [&str; 3] = ["allowed", "visible", "available"];
const TARGETS_SHOWN: usize = 12;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Inventory,
    Inspect,
    Compare,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    mode: Option<Mode>,
    /// A decision, or a category to list.
    id: Option<String>,
    /// Lists only this file.
    path: Option<String>,
    /// Such as {"actor":"GER","start":"1936.1.1"}
    #[serde(default)]
    #[schemars(length(max = 64))]
    scenarios: Vec<Scenario>,
    /// For compare: {relativePath, content}
    #[serde(default)]
    #[schemars(length(max = 64))]
    proposed_sources: Vec<Proposed>,
    #[schemars(range(min = 1, max = 200))]
    limit: Option<usize>,
    #[serde(default)]
    offset: usize,
    #[serde(flatten)]
    pinned: Pinned,
}

pub(crate) fn tool() -> Tool {
    Tool::new(
        FAMILY,
        "decision_inspect",
        "Why is a decision hidden or greyed out? Lists decisions, or gives one's allowed, visible and available with the failing trigger, its targets, costs paid twice or never, lifecycle and AI score.",
        run,
    )
    .shorthands(shorthands)
    .example(r#"{"id": "fen_dig_polder", "scenarios": [{"actor": "FEN", "start": "1936.1.1"}]}"#)
    .example("{}")
    .topic("scenario", SCENARIO_HELP)
}

fn shorthands(arguments: &mut Object) {
    common_shorthands(arguments);
    Proposed::shorthands(arguments);
    rename_field(arguments, &["scenario"], "scenarios");
    rename_field(arguments, &["decisionId", "decision", "category"], "id");
    rename_field(arguments, &["relativePath"], "path");
}

fn run(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    arguments.pinned.check(context)?;
    let (now, id) = (context.snapshot, arguments.id.as_deref());
    let proposed = Proposed::overlay(now, &arguments.proposed_sources)?;
    let is_decision =
        id.is_some_and(|id| [now, &proposed].iter().any(|it| it.is_defined(Kind::DECISION, id)));
    let usual = match (is_decision, arguments.proposed_sources.is_empty()) {
        (false, _) => Mode::Inventory,
        (true, true) => Mode::Inspect,
        (true, false) => Mode::Compare,
    };
    let id = match (arguments.mode.unwrap_or(usual), id) {
        (Mode::Inventory, _) => {
            return inventory(
                &Context::new(&proposed, context.catalog, context.host),
                context,
                &arguments,
            );
        }
        (_, None) => return Err(invalid("`id` is missing")),
        (_, Some(id)) if !is_decision => return Err(not_found(now, id)),
        (_, Some(id)) => id,
    };
    let after = inspect(context, &proposed, id, &arguments.scenarios)?;
    if arguments.mode.unwrap_or(usual) == Mode::Inspect {
        let (data, diagnostics) = after.ok_or_else(|| not_found(&proposed, id))?;
        return Ok(Reply { diagnostics, ..Reply::ok(INSPECTED, data) });
    }
    if arguments.proposed_sources.is_empty() {
        return Err(invalid("`compare` needs `proposedSources`"));
    }
    let before = inspect(context, now, id, &arguments.scenarios)?.unwrap_or_default().0;
    let (after, diagnostics) = after.unwrap_or_default();
    let mut changes = Vec::new();
    differences("", &before, &after, &mut changes);
    Ok(Reply {
        diagnostics,
        ..Reply::ok("DECISION_COMPARED", json!({"id": id, "changes": changes, "after": after}))
    })
}

fn not_found(snapshot: &Snapshot, id: &str) -> ToolError {
    ToolError::new(DECISION_NOT_FOUND, format!("there is no decision `{id}`"))
        .suggest(snapshot.near_names(&[Kind::DECISION, Kind::DECISION_CATEGORY], id, 3))
}

/// The fields that differ, apart from line numbers.
fn differences(path: &str, before: &Value, after: &Value, changes: &mut Vec<Value>) {
    let mut descend = |key: String, a: &Value, b: &Value| {
        differences(format!("{path}.{key}").trim_start_matches('.'), a, b, changes)
    };
    match (before, after) {
        (Value::Object(a), Value::Object(b)) => {
            let keys = a.keys().chain(b.keys().filter(|key| !a.contains_key(*key)));
            keys.filter(|key| *key != "line")
                .for_each(|key| descend(key.clone(), &before[key], &after[key]));
        }
        (Value::Array(a), Value::Array(b)) => (0..a.len().max(b.len()))
            .for_each(|it| descend(it.to_string(), &before[it], &after[it])),
        _ if before != after => {
            changes.push(json!({"field": path, "before": before, "after": after}))
        }
        _ => {}
    }
}

fn category_of(decision: &Located<'_>) -> Option<String> {
    Some(decision.parent()?.node().key()?.text().into())
}

fn is_targeted(decision: Node<'_>) -> bool {
    ["targets", "target_array", "target_trigger"].iter().any(|key| decision.get(key).is_some())
        || decision.text_of("state_target").is_some_and(|it| it != "no")
}

fn is_mission(decision: Node<'_>) -> bool {
    decision.get("days_mission_timeout").is_some()
}

/// With scenarios, the decisions that the first one is not allowed are left out.
fn inventory(
    proposed: &Context<'_>,
    context: &Context<'_>,
    arguments: &Arguments,
) -> Result<Reply, ToolError> {
    let snapshot = proposed.snapshot;
    let all: Vec<Definition<'_>> = match (&arguments.id, &arguments.path) {
        (Some(id), _) => {
            let found: Vec<_> = decisions_in(snapshot, id)
                .into_iter()
                .chain(snapshot.definition(Kind::DECISION, id))
                .collect();
            if found.is_empty() && !snapshot.is_defined(Kind::DECISION_CATEGORY, id) {
                return Err(not_found(snapshot, id));
            }
            found
        }
        (None, Some(path)) => proposed.file(path)?.definitions().collect(),
        (None, None) => {
            let mut files: Vec<_> = snapshot.files_under("common/decisions").collect();
            files.sort_by_key(|it| !it.is_in_mod());
            files.into_iter().flat_map(|it| it.definitions()).collect()
        }
    };
    let mut all: Vec<_> = all.into_iter().filter(|it| it.kind() == Kind::DECISION).collect();
    let total = all.len();
    let scenario = arguments.scenarios.first();
    let mut evaluator = Evaluator::new(snapshot, scenario.unwrap_or(&Scenario::default()))?;
    let scopes = evaluator.scopes();
    if scenario.is_some() {
        all.retain(|&it| {
            Located::of(it)
                .map_or(true, |it| gate(&mut evaluator, &it, "allowed", &scopes).0 != Truth::No)
        });
    }
    let (page, mut rows, mut diagnostics) =
        (Page::of(all, arguments.offset, arguments.limit.unwrap_or(30)), Vec::new(), Vec::new());
    for definition in page.items {
        let decision = Located::of(definition)?;
        let node = decision.node();
        let mut row = merged(
            json!({
                "id": definition.id(), "category": category_of(&decision), "cost": node.number_of("cost"),
                "mission": is_mission(node).then_some(true), "targeted": is_targeted(node).then_some(true),
            }),
            place(context, &decision),
        );
        for key in GATES.into_iter().filter(|_| scenario.is_some()) {
            row[key] = json!(gate(&mut evaluator, &decision, key, &scopes).0);
        }
        diagnostics.extend(audit(&mut evaluator, definition.id(), &decision).1);
        rows.push(row);
    }
    evaluator.check()?;
    let mut data = tidy(
        json!({"decisionCount": page.total, "notAllowed": scenario.map(|_| total - page.total), "nextOffset": page.next}),
    );
    data["decisions"] = rows.into();
    Ok(Reply { diagnostics, ..Reply::ok("DECISION_INVENTORY", data) })
}

/// Nothing if this snapshot lacks the decision.
fn inspect(
    context: &Context<'_>,
    snapshot: &Snapshot,
    id: &str,
    scenarios: &[Scenario],
) -> Result<Option<(Value, Vec<Diagnostic>)>, ToolError> {
    let Some(definition) = snapshot.definition(Kind::DECISION, id) else { return Ok(None) };
    let decision = Located::of(definition)?;
    let node = decision.node();
    let (payments, findings) =
        audit(&mut Evaluator::new(snapshot, &Scenario::default())?, id, &decision);
    let none = [Scenario { id: Some("unspecified".into()), ..Scenario::default() }];
    let mut results = Vec::new();
    for (number, scenario) in
        if scenarios.is_empty() { &none } else { scenarios }.iter().enumerate()
    {
        context.check_cancelled()?;
        let name = scenario
            .id
            .clone()
            .or(scenario.actor.clone())
            .unwrap_or_else(|| format!("scenario {}", number + 1));
        let mut inspection = Inspection {
            evaluator: Evaluator::new(snapshot, scenario)?,
            decision: &decision,
            caveats: Caveats::default(),
        };
        let fields = merged(json!({"scenario": name}), inspection.run());
        inspection.caveats.collect(&inspection.evaluator)?;
        results.push(merged(fields, inspection.caveats.to_json()));
    }
    let data = merged(
        merged(json!({"id": id, "category": category_of(&decision)}), place(context, &decision)),
        json!({
            "costs": tidy(json!({"payments": payments, "customCost": node.get("custom_cost_trigger").map(brief), "findings": findings.iter().map(|it| it.code).collect::<Vec<_>>()})),
            "lifecycle": lifecycle(node),
            "scenarios": results,
        }),
    );
    Ok(Some((data, findings)))
}

fn lifecycle(decision: Node<'_>) -> Value {
    let days = |key: &str| {
        decision
            .get(key)
            .map(|it| it.number().map_or_else(|| json!(decision.text_of(key)), |days| json!(days)))
    };
    let present = |keys: &[&'static str]| {
        keys.iter().copied().filter(|key| decision.get(key).is_some()).collect::<Vec<_>>()
    };
    tidy(json!({
        "type": if is_mission(decision) { "mission" } else if decision.get("days_remove").is_some() { "timed" } else { "instant" },
        "fireOnlyOnce": decision.boolean_of("fire_only_once") == Some(true),
        "selectable": is_mission(decision).then(|| decision.boolean_of("selectable_mission") == Some(true)),
        "daysRemove": days("days_remove"),
        "daysReEnable": days("days_re_enable"),
        "daysMissionTimeout": days("days_mission_timeout"),
        "endsBy": present(&["cancel_trigger", "remove_trigger", "cancel_if_not_visible"]),
        "effects": present(&["complete_effect", "modifier", "targeted_modifier", "remove_effect", "cancel_effect", "timeout_effect"]),
    }))
}

struct Inspection<'i, 'a> {
    evaluator: Evaluator<'a>,
    decision: &'i Located<'a>,
    caveats: Caveats,
}

impl Inspection<'_, '_> {
    /// Each gate's truth under its own name, and its failing trigger under `failing`.
    fn gates(&mut self, keys: &[&str], scopes: &Scopes) -> (Truth, Value) {
        let (mut all, mut fields, mut failing) = (Truth::Yes, json!({}), Object::new());
        for &key in keys {
            let (truth, cause) = gate(&mut self.evaluator, self.decision, key, scopes);
            self.caveats.lack(truth.reason());
            failing.extend(cause.map(|it| (key.to_owned(), it)));
            fields[key] = json!(truth);
            all = all.and(truth);
        }
        (all, merged(fields, json!({"failing": (!failing.is_empty()).then_some(failing)})))
    }

    fn score(&mut self, scopes: &Scopes) -> Value {
        let (weight, _) =
            self.evaluator.traced(|it| decision_score(it, self.decision.node(), scopes));
        self.caveats.lack(weight.reason.as_ref());
        let lines: Vec<u32> =
            weight.steps.iter().map(|it| line_of(self.decision, it.offset)).collect();
        merged(
            interval_json("aiScore", weight.interval),
            json!({"aiModifiers": modifiers_json(&weight, &lines)}),
        )
    }

    fn run(&mut self) -> Value {
        let (node, scopes) = (self.decision.node(), self.evaluator.scopes());
        let optional = [
            "activation",
            "target_root_trigger",
            "custom_cost_trigger",
            "cancel_trigger",
            "remove_trigger",
        ];
        let keys: Vec<_> = GATES
            .into_iter()
            .chain(optional.into_iter().filter(|key| node.get(key).is_some()))
            .collect();
        // Without a target, a gate that asks about `FROM` has no answer of its own.
        let (mut fields, targets) = (json!({}), is_targeted(node).then(|| self.targets(&scopes)));
        let kept = self.caveats.clone();
        fields = merged(merged(fields, self.gates(&keys, &scopes).1), self.score(&scopes));
        if targets.is_some() && matches!(scopes.from[0], Entity::Unknown(_)) {
            self.caveats
                .gaps
                .retain(|gap| kept.gaps.contains(gap) || gap.to_string() != "needs `FROM`");
        }
        if let Some(cost) = node.get("cost").map(|it| self.evaluator.value_of(it, &scopes)) {
            let balance = self.evaluator.read(&Key::new(&scopes.root, "political_power", ""));
            let affordable = cost
                .equals(&hoi4d_eval::Value::Unset)
                .or(balance.compare(Operator::GreaterOrEqual, &cost));
            self.caveats.lack(affordable.reason());
            fields = merged(fields, json!({"cost": cost.to_json(), "affordable": affordable}));
        }
        merged(fields, json!(targets))
    }

    fn targets(&mut self, scopes: &Scopes) -> Value {
        let node = self.decision.node();
        let reach = node.text_of("state_target").filter(|it| it != "no");
        let listed =
            self.evaluator.targets(node, scopes).unwrap_or_else(|| match reach.as_deref() {
                None => self.evaluator.countries(),
                Some("any_owned_state") => self.evaluator.population("owned_state", node, scopes),
                Some("any_controlled_state") => {
                    self.evaluator.population("controlled_state", node, scopes)
                }
                Some(_) => self.evaluator.population("state", node, scopes),
            });
        let is_declared = !matches!(scopes.from[0], Entity::Unknown(_))
            && listed.iter().any(|it| it.0.name().is_none());
        let declared = is_declared.then(|| (scopes.from[0].clone(), Truth::Yes));
        let (mut rows, mut count, mut unknown, mut rejected) = (Vec::new(), 0, 0, 0);
        for (target, belongs) in declared.into_iter().chain(listed) {
            let inside = scopes.with_from(target.clone());
            let must_exist = reach.is_none()
                && node.boolean_of("target_non_existing") != Some(true)
                && self.evaluator.is_start();
            let exists = if must_exist {
                self.evaluator.read(&Key::new(&target, "exists", "")).is_set()
            } else {
                Truth::Yes
            };
            self.evaluator.clear_temporaries();
            let fits =
                belongs.and(exists).and(self.evaluator.test_field(node, "target_trigger", &inside));
            *match fits.known() {
                Some(true) => &mut count,
                Some(false) => &mut rejected,
                None => &mut unknown,
            } += 1;
            if fits != Truth::No && rows.len() < TARGETS_SHOWN {
                self.caveats.lack(fits.reason());
                let Some(name) = target.name() else { continue };
                let mut row = merged(
                    merged(
                        json!({"id": name, "eligible": fits}),
                        self.gates(&GATES[1..], &inside).1,
                    ),
                    self.score(&inside),
                );
                row["aiModifiers"].take();
                rows.push(tidy(row));
            }
        }
        json!({"targets": rows, "targetCounts": {"eligible": count, "unknown": unknown, "rejected": rejected}})
    }
}

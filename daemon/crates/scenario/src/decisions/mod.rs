//! `decision_inspect`: the list of decisions, and one decision's gates, targets, costs and score.

mod costs;
pub(crate) mod gates;
mod inspection;

use hoi4d_eval::{Evaluator, Located, SCENARIO_HELP, Scenario, Truth, brief};
use hoi4d_index::{Definition, Snapshot};
use hoi4d_rules::Kind;
use hoi4d_syntax::Node;
use hoi4d_tool::{
    Context, Diagnostic, Object, Page, Proposed, Reply, Tool, ToolError, rename_field,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use self::costs::audit;
use self::gates::{GATES, category_of, decisions_in, gate, is_mission, is_targeted};
use crate::actor::{evaluator_for, suggested_scenario, with_actor};
use crate::inputs::{Pinned, common_shorthands, invalid, merged, place, scenario_name, tidy};
use crate::{DECISION_NOT_FOUND, FAMILY};

const INSPECTED: &str = "DECISION_INSPECTED";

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
    let mode = arguments.mode.unwrap_or(usual);
    let id = match (mode, id) {
        (Mode::Inventory, _) => {
            return inventory(&Context::new(&proposed, context.catalog, context.host), &arguments);
        }
        (_, None) => return Err(invalid("`id` is missing")),
        (_, Some(id)) if !is_decision => return Err(not_found(now, id)),
        (_, Some(id)) => id,
    };
    let after = inspect(context, &proposed, id, &arguments.scenarios)?;
    if mode == Mode::Inspect {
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

/// With scenarios, the decisions that the first one is not allowed are left out.
fn inventory(context: &Context<'_>, arguments: &Arguments) -> Result<Reply, ToolError> {
    let snapshot = context.snapshot;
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
        (None, Some(path)) => context.file(path)?.definitions().collect(),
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
    let (given, mut results) = (if scenarios.is_empty() { &none } else { scenarios }, Vec::new());
    for (number, scenario) in given.iter().enumerate() {
        context.check_cancelled()?;
        let (scenario, guess) = with_actor(snapshot, scenario.clone(), id, &decision)?;
        let fields = inspection::inspect(&decision, evaluator_for(snapshot, &scenario, &guess)?)?;
        results.push(merged(json!({"scenario": scenario_name(&scenario, number)}), fields));
    }
    let suggestion = scenarios.is_empty().then(|| suggested_scenario(snapshot, id, &decision));
    let data = merged(
        merged(json!({"id": id, "category": category_of(&decision)}), place(context, &decision)),
        json!({
            "costs": tidy(json!({"payments": payments, "customCost": node.get("custom_cost_trigger").map(brief), "findings": findings.iter().map(|it| it.code).collect::<Vec<_>>()})),
            "lifecycle": lifecycle(node),
            "scenarios": results,
            "suggestedScenario": suggestion.transpose()?,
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

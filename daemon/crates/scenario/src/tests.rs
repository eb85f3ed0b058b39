//! Decisions, mechanic tests, packages and suites, through their tools.

use hoi4d_tool::{Reply, ToolError};
use serde_json::{Value, json};

const MOD: &str = r#"
//- game/common/country_tags/a.txt
AAA = "a.txt" BBB = "b.txt"
//- game/history/states/a.txt
state = { id = 1 history = { owner = AAA } } state = { id = 2 history = { owner = BBB } }
//- game/common/ideas/old.txt
ideas = { country = { hidden_idea = { } } }
//- mod/common/ideas/old.txt
ideas = { }
//- mod/common/decisions/categories/a.txt
works = { allowed = { tag = AAA } }
//- mod/common/decisions/a.txt
works = {
    twice = { cost = 50 available = { is_ready = yes } complete_effect = { pay = yes } ai_will_do = { base = 2 } }
    never = { custom_cost_trigger = { command_power > 9 } complete_effect = { add_stability = 0.1 } }
    fair = { custom_cost_trigger = { command_power > 9 } complete_effect = { add_command_power = -10 } }
    visit = { target_trigger = { FROM = { NOT = { tag = ROOT } } } available = { FROM = { has_war = yes } } }
}
//- mod/common/scripted_triggers/a.txt
is_ready = {
    has_war = no
    has_country_flag = ready
}
//- mod/common/scripted_effects/a.txt
pay = { add_political_power = -50 }
trade = {
    subtract_from_variable = { gold = 5 } add_to_variable = { BBB.gold = 5 }
    add_to_array = { names = 1 } set_country_flag = { flag = busy days = 10 value = 1 }
}
//- mod/tests/a.suite.json
{"id": "a", "cases": [
  {"id": "parts", "manifest": {"definitions": ["pay"]}},
  {"id": "gate", "tool": "decision_inspect", "arguments": {"id": "twice"}, "assertions": [{"path": "data.scenarios.0.available", "expected": true}]},
  {"id": "wrong", "tool": "decision_inspect", "assertions": [{"path": "decisionCount", "expected": 1}]},
  {"id": "refused", "tool": "scenario_test"}
]}
"#;

pub(crate) fn call(fixture: &str, tool: &str, arguments: Value) -> Result<Reply, ToolError> {
    hoi4d_testkit::call(crate::feature(), &hoi4d_testkit::snapshot(fixture), tool, arguments)
}

fn data(tool: &str, arguments: Value) -> Value {
    call(MOD, tool, arguments).unwrap().data
}

pub(crate) fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

fn start(actor: &str) -> Value {
    json!({"actor": actor, "start": "1936.1.1"})
}

#[test]
fn a_decisions_gates_are_apart_and_name_what_fails() {
    let both = data(
        "decision_inspect",
        json!({"id": "twice", "scenarios": [start("AAA"), start("BBB"), {}]}),
    );
    assert_eq!(column(&both["scenarios"], "allowed"), json!([true, false, "unknown"]));
    let own = &both["scenarios"][0];
    let failing = json!({"trigger": "has_country_flag = ready", "path": "common/scripted_triggers/a.txt", "line": 3});
    assert_eq!(
        (&own["visible"], &own["failing"]["available"], &own["aiScore"]),
        (&json!(true), &failing, &json!(2))
    );
    let targets = &data("decision_inspect", json!({"id": "visit", "scenario": start("AAA")}))["scenarios"]
        [0]["targets"];
    assert_eq!(
        (column(targets, "id"), column(targets, "available")),
        (json!(["BBB"]), json!([false]))
    );
    assert_eq!(
        call(MOD, "decision_inspect", json!({"id": "twize"})).unwrap_err().code,
        "DECISION_NOT_FOUND"
    );
}

#[test]
fn a_decision_is_judged_by_the_games_rules() {
    let fixture = format!(
        "{MOD}//- mod/common/decisions/AAA.txt
works = {{
    timed = {{ days_mission_timeout = 5 visible = {{ always = no }} }}
    southern = {{ state_target = africa }}
    rally = {{
        custom_cost_trigger = {{ check_variable = {{ zeal > 0 }} has_war_support > 0.05 }}
        complete_effect = {{ add_war_support = -0.05 }}
        ai_will_do = {{ modifier = {{ add = 1 NOT = {{ has_war = yes }} }} }}
    }}
}}"
    );
    let ask = |id: &str| {
        let scenario = json!({"start": "1936.1.1", "state": {"at_war": true, "is_major": true}});
        call(&fixture, "decision_inspect", json!({"id": id, "scenario": scenario})).unwrap()
    };
    let timed = &ask("timed").data["scenarios"][0];
    assert_eq!((&timed["allowed"], &timed["visible"]), (&json!(true), &json!(true)));
    let assumed = timed["assumptions"].to_string();
    assert!(assumed.contains("`at_war` in `state`") && !assumed.contains("is_major"), "{assumed}");
    assert_eq!(ask("southern").data["scenarios"][0]["targetCounts"]["unknown"], 2);
    let rally = ask("rally");
    assert_eq!(rally.diagnostics, []);
    assert_eq!(
        rally.data["scenarios"][0]["aiModifiers"][0]["text"],
        "add = 1 NOT = { has_war = yes }"
    );
}

#[test]
fn a_test_may_leave_kinds_out_but_may_not_assert_nothing() {
    let test = |assertion: Value| {
        let steps = json!([{"source": "pay"}, {"script": "add_political_power = 60"}]);
        let test = json!({"scenario": start("AAA"), "steps": steps, "assertions": [assertion]});
        call(MOD, "mechanic_test", json!({"test": test}))
    };
    assert_eq!(
        test(json!({"script": "has_political_power > 9"})).unwrap().data["status"],
        "passed"
    );
    assert!(test(json!({"kind": "conservation", "paths": []})).is_err());
    assert!(test(json!({"path": "has_idea", "expected": []})).is_err());
}

#[test]
fn costs_paid_twice_or_never_are_found_and_a_fix_compares() {
    let found = call(MOD, "decision_inspect", json!({})).unwrap().diagnostics;
    let found: Vec<_> = found.iter().map(|it| (it.code, it.line.unwrap())).collect();
    assert_eq!(found, [("DECISION_COST_PAID_TWICE", 2), ("DECISION_COST_NEVER_PAID", 3)]);
    let fix = json!([{"relativePath": "common/scripted_effects/a.txt", "content": "pay = { }"}]);
    let compared =
        data("decision_inspect", json!({"mode": "compare", "id": "twice", "proposedSources": fix}));
    assert_eq!(
        column(&compared["changes"], "field"),
        json!(["costs.payments.1", "costs.findings"])
    );
}

#[test]
fn assertions_pass_fail_or_stay_unresolved() {
    let trade = json!({"source": {"kind": "scripted_effect", "id": "trade"}});
    let cases = [
        (json!({"kind": "equals", "path": "variable.gold", "expected": 2}), "passed"),
        (
            json!({"kind": "equals", "path": "flag.busy", "expected": true, "afterStep": 1}),
            "passed",
        ),
        (json!({"kind": "cleanup", "flags": ["busy"]}), "passed"),
        (
            json!({"kind": "conservation", "paths": ["gold", {"scope": "BBB", "key": "variable.gold"}]}),
            "passed",
        ),
        (json!({"kind": "array_alignment", "paths": ["array.names", "array.costs"]}), "failed"),
        (json!({"kind": "affordability", "balance": "political_power", "cost": 50}), "failed"),
        (json!({"kind": "single_payment", "balance": "political_power", "cost": 50}), "failed"),
        (json!({"kind": "single_payment", "balance": "gold", "cost": 5, "afterStep": 0}), "passed"),
        (json!({"kind": "repeated_setup", "firstStep": 0, "secondStep": 1}), "failed"),
        (json!({"kind": "exclusive_flags", "flags": ["busy", "idle"]}), "failed"),
        (json!({"kind": "trigger", "script": "num_divisions > 2"}), "unresolved"),
    ];
    let (assertions, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let result = data(
        "mechanic_test",
        json!({"test": {
            "scenario": {"actor": "AAA", "start": "1936.1.1", "flags": ["idle"], "state": {"variable.gold": 12, "political_power": 60, "num_divisions": 3}},
            "steps": [trade, trade, {"source": {"kind": "decision", "id": "twice"}}, {"days": 10}, {"kind": "effect", "script": "delete_unit = { }"}],
            "assertions": assertions,
        }}),
    );
    assert_eq!(column(&result["assertions"], "status"), json!(expected));
    assert_eq!(
        (&result["status"], &result["unmodelled"]),
        (&json!("failed"), &json!(["delete_unit"]))
    );
}

#[test]
fn a_package_tells_absent_from_shadowed() {
    let result = data(
        "package_check",
        json!({"manifest": {
            "definitions": [{"kind": "decision", "id": "twice"}, {"kind": "idea", "id": "hidden_idea"}, "nothing"],
            "calls": [{"from": "twice", "to": "pay"}, {"from": "never", "to": "pay"}],
            "registrations": [{"path": "common/decisions/a.txt", "token": "fair"}],
            "requiredCases": [{"suite": "a", "caseId": "gate"}, {"suite": "tests/a.suite.json", "caseId": "other"}],
        }}),
    );
    assert_eq!(
        column(&result["notPresent"], "status"),
        json!(["shadowed", "absent", "absent", "absent"])
    );
    assert_eq!(result["counts"]["present"], 4);
}

#[test]
fn a_suite_runs_from_its_file_in_pages() {
    let first = data("scenario_test", json!({"maxCases": 2}));
    assert_eq!(
        (column(&first["cases"], "status"), &first["counts"]["pending"]),
        (json!(["completed", "unresolved"]), &json!(2))
    );
    let rest = data("scenario_test", json!({"continuation": first["continuation"]}));
    assert_eq!(column(&rest["cases"], "status"), json!(["failed", "failed"]));
    let changed = format!("{MOD}//- mod/events/new.txt\n");
    assert_eq!(
        call(&changed, "scenario_test", json!({"continuation": first["continuation"]}))
            .unwrap_err()
            .code,
        "SCENARIO_REVISION_STALE"
    );
}

//! Triggers, weights and effects on small scenarios and on an invented history.

use serde_json::{Value as Json, json};

use crate::{EVALUATION_LIMIT, Evaluator, Interval, Step};

const MOD: &str = r#"
//- game/common/country_tags/a.txt
AAA = "a.txt" BBB = "b.txt" CCC = "c.txt"
//- game/history/states/1.txt
state = { id = 1 history = { owner = AAA add_core_of = AAA 1939.1.1 = { owner = BBB } } }
//- game/history/states/2.txt
state = { id = 2 history = { owner = BBB add_claim_by = AAA } }
//- mod/history/countries/AAA - A.txt
capital = 1
set_politics = { ruling_party = democratic }
set_popularities = { democratic = 60 neutrality = 40 }
create_faction = pact
add_to_faction = BBB
add_ideas = spirit
if = { limit = { has_dlc = "Tides" } set_country_flag = tides } else = { set_country_flag = dry }
//- mod/common/ideas/a.txt
ideas = {
    country = { spirit = { on_add = { set_variable = { zeal = 2 } } } }
    economy = { law = yes  calm = { default = yes }  busy = { } }
}
//- mod/common/on_actions/a.txt
on_actions = { on_startup = { effect = { every_country = { add_to_variable = { global.count = 1 } } } } }
//- mod/common/game_rules/a.txt
path = { option = { name = LEFT } default = { name = RIGHT } }
//- mod/common/country_tag_aliases/a.txt
ZZZ = { original_tag = AAA has_country_flag = tides }
//- mod/common/script_constants/a.txt
costs = { schema = { any_key = yes data = int } dike = 40 }
//- mod/common/scripted_triggers/a.txt
is_calm = { has_war = no }
//- mod/common/scripted_effects/a.txt
forever = { forever = yes }
//- mod/events/a.txt
country_event = { id = a.1 option = { set_variable = { x = 9 } save_event_target_as = passed } }
"#;

/// Runs `effects`, and then gives each trigger's result.
#[track_caller]
fn check(scenario: Json, effects: &str, cases: &[(&str, &str)]) {
    let snapshot = hoi4d_testkit::snapshot(MOD);
    let mut evaluator =
        Evaluator::new(&snapshot, &serde_json::from_value(scenario).unwrap()).unwrap();
    let scopes = evaluator.scopes();
    evaluator.run(script(effects).root(), &scopes);
    for &(trigger, expected) in cases {
        let truth = evaluator.test(script(trigger).root(), &scopes);
        let shown = truth.reason().map_or_else(|| format!("{truth:?}"), ToString::to_string);
        assert_eq!(shown, expected, "{trigger}");
    }
    evaluator.check().unwrap();
}

fn script(text: &str) -> hoi4d_syntax::Script {
    hoi4d_syntax::parse(text.to_owned())
}

#[test]
fn logic_has_three_values_and_names_what_is_missing() {
    check(
        json!({"actor": "AAA", "state": {"has_war": true, "has_opinion.BBB": 10}}),
        "",
        &[
            ("OR = { is_major = yes has_war = yes }", "Yes"),
            ("is_major = yes is_calm = yes", "No"),
            ("NOT = { has_war = no is_major = yes }", "needs `is_major`"),
            ("BBB = { has_country_flag = x_@PREV }", "needs `BBB.flag.x_AAA`"),
            ("FROM = { tag = BBB }", "needs `FROM`"),
            ("has_opinion = { target = BBB value > 9 }", "Yes"),
            ("if = { limit = { is_major = yes } has_war = yes } else = { tag = AAA }", "Yes"),
            ("if = { limit = { has_war = no } always = yes else = { always = no } }", "No"),
            ("count_triggers = { amount = 2 has_war = no tag = BBB is_major = yes }", "No"),
            ("any_neighbor_country = { always = no }", "No"),
            ("any_neighbor_country = { exists = yes }", "needs `is_neighbor_of`"),
        ],
    );
}

#[test]
fn a_start_reads_history_rules_and_startup() {
    check(
        json!({"actor": "AAA", "start": "1936.1.1"}),
        "",
        &[
            (
                "has_government = democratic democratic > 0.5 has_war = no is_faction_leader = yes",
                "Yes",
            ),
            (
                "capital_scope = { is_core_of = ROOT is_capital = yes } 2 = { owner = { is_ally_with = ROOT } }",
                "Yes",
            ),
            (
                "OR = { country_exists = CCC has_country_flag = dry has_idea = busy date > 1936.1.1 }",
                "No",
            ),
            (
                "has_idea = calm check_variable = { zeal = 2 } check_variable = { global.count = 2 }",
                "Yes",
            ),
            ("has_game_rule = { rule = path option = right } tag = ZZZ", "Yes"),
            (
                "any_claim = yes 2 = { is_claimed_by = PREV } check_variable = { owned_states^num = 1 }",
                "Yes",
            ),
            ("has_stability > 0.5", "needs `AAA.stability`"),
            ("check_variable = { num_divisions > 0 }", "needs `num_divisions`"),
            ("has_event_target = passed", "needs `event_target.passed`"),
        ],
    );
    let later = json!({"actor": "AAA", "start": "1939.8.1", "dlc": [], "state": {"has_war": true}});
    check(
        later,
        "add_ideas = busy",
        &[
            ("exists = no has_country_flag = dry NOT = { has_idea = calm } has_war = yes", "Yes"),
            ("has_war_with = BBB", "needs `has_war_with`"),
        ],
    );
}

#[test]
fn variables_are_fixed_point_and_arrays_loop() {
    let effects = "set_variable = { a = 1 } divide_variable = { a = 3 } multiply_variable = { a = 3 }
        set_variable = { var = b value = { value = constant:costs.dike add = 2 } }
        for_loop_effect = { end = 4 add_to_array = { list = v } }
        remove_from_array = { array = list index = 0 }
        for_each_loop = { array = list add_to_variable = { BBB.sum@ROOT = v } }
        set_variable = { friend = BBB } set_variable = { big = 2000000 } add_to_variable = { big = big }
        meta_effect = { text = { set_country_flag = tier_[N] } N = \"[?b|0]\" }";
    check(
        json!({"actor": "AAA", "start": "1936.1.1"}),
        effects,
        &[
            ("check_variable = { a = 0.999 } has_country_flag = tier_42", "Yes"),
            ("check_variable = { friend:sum@AAA = 6 } check_variable = { list^0 = 1 }", "Yes"),
            ("var:friend = { tag = BBB } check_variable = { absent?7 = 7 }", "Yes"),
            ("check_variable = { big > 0 }", "a variable overflows at 2,147,483.647"),
        ],
    );
}

#[test]
fn what_may_have_changed_is_unknown() {
    let scenario = json!({"actor": "AAA", "closedFlags": true,
        "state": {"variable.x": 1, "variable.y": 1, "num_divisions": 3, "political_power": 10}});
    let cases = [
        ("if = { limit = { is_major = yes } add_to_variable = { x = 1 } }", "needs `is_major`"),
        ("random = { chance = 5 clear_variable = x }", "a `random` decides it"),
        ("FROM = { set_variable = { x = 2 } }", "needs `FROM`"),
        ("country_event = a.1", "the event `a.1` may change it"),
        ("country_event = { id = a.1 days = 3 } create_unit = { }", "Yes"),
    ];
    for (effects, expected) in cases {
        check(
            scenario.clone(),
            effects,
            &[("check_variable = { x = 1 }", expected), ("check_variable = { y = 1 }", "Yes")],
        );
    }
    check(
        scenario.clone(),
        "create_unit = { } add_political_power = 5",
        &[
            ("num_divisions > 2", "`create_unit` is not modelled"),
            ("has_political_power > 14", "Yes"),
        ],
    );
    check(scenario, "mystery = yes", &[("has_country_flag = any", "`mystery` is not modelled")]);
}

#[test]
fn weights_apply_in_order_and_widen_when_unsure() {
    let snapshot = hoi4d_testkit::snapshot(MOD);
    let mut evaluator = Evaluator::new(&snapshot, &Default::default()).unwrap();
    let cases = [
        ("base = 4 add = 2 factor = 3", 18.0, 18.0),
        ("base = 4 factor = 3 add = 2", 14.0, 14.0),
        ("months = 1 days = 5 modifier = { factor = 2 is_major = yes }", 35.0, 70.0),
        ("modifier = { add = t set_temp_variable = { t = 4 } }", 5.0, 5.0),
        ("factor = unheard_of modifier = { factor = 0 always = yes }", 0.0, 0.0),
    ];
    for (text, low, high) in cases {
        let weight = evaluator.weigh(script(text).root(), &evaluator.scopes());
        assert_eq!(
            (weight.interval, weight.reason.is_some()),
            (Interval { low, high }, low != high),
            "{text}"
        );
    }
}

#[test]
fn runaway_script_stops_and_a_failure_names_its_trigger() {
    let snapshot = hoi4d_testkit::snapshot(MOD);
    let fresh = Evaluator::new(
        &snapshot,
        &serde_json::from_value(json!({"state": {"has_war": true}})).unwrap(),
    )
    .unwrap();
    for text in [
        "forever = yes",
        "while_loop_effect = { limit = { always = yes } }",
        "resize_array = { a = 999999 }",
    ] {
        let mut evaluator = fresh.clone();
        evaluator.run(script(&format!("clear_array = a {text}")).root(), &fresh.scopes());
        assert!(evaluator.check().unwrap_err().is(EVALUATION_LIMIT), "{text}");
    }
    let block = script("always = yes ROOT = { is_calm = yes }");
    let (truth, steps) = fresh.clone().traced(|it| it.test(block.root(), &fresh.scopes()));
    assert_eq!(Step::cause(&steps, &truth).unwrap().text, "has_war = no");
}

#[test]
fn a_start_follows_each_edit_to_a_scripted_effect_that_it_calls() {
    let fixture = format!("{MOD}//- mod/history/countries/BBB - B.txt\nbegin = yes\n");
    let first = hoi4d_testkit::snapshot(&fixture);
    let scenario = serde_json::from_value(json!({"actor": "BBB", "start": "1936.1.1"})).unwrap();
    for (effects, has_flag) in
        [("", false), ("begin = { set_country_flag = a }", true), ("begin = { }", false)]
    {
        let file = first.file("common/scripted_effects/a.txt").unwrap().path().clone();
        let snapshot = first.with([(file, Some(effects.into()))]);
        let mut evaluator = Evaluator::new(&snapshot, &scenario).unwrap();
        let truth = evaluator.test(script("has_country_flag = a").root(), &evaluator.scopes());
        assert_eq!(truth == crate::Truth::Yes, has_flag, "{effects}");
    }
}

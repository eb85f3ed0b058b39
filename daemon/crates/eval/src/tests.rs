//! Triggers, weights and effects on small scenarios and on an invented history.

use serde_json::{Value as Json, json};

use crate::{EVALUATION_LIMIT, Evaluator, Interval, Step};

const MOD: &str = r#"
//- game/common/country_tags/a.txt
AAA = "a.txt" BBB = "b.txt" CCC = "c.txt"
//- game/history/states/1.txt
state = { id = 1 provinces = { 1 } history = { owner = AAA add_core_of = AAA 1939.1.1 = { owner = BBB } } }
//- game/history/states/2.txt
state = { id = 2 provinces = { 2 3 } history = { owner = BBB add_claim_by = AAA } }
//- game/history/states/3.txt
state = { id = 2 history = { add_core_of = CCC } }
//- game/common/country_tags/b.txt
dynamic_tags = yes D01 = "d.txt"
//- game/map/continent.txt
continents = { north south }
//- game/map/definition.csv
1;1;1;1;land;false;plains;2
2;2;2;2;land;false;plains;1
3;3;3;3;land;false;plains;2
//- game/map/strategicregions/7.txt
strategic_region = { id = 7 provinces = { 1 2 3 } }
//- game/common/bookmarks/a.txt
bookmarks = { bookmark = { date = 1936.1.1.12 } }
//- mod/common/characters/a.txt
characters = { anna = { } }
//- mod/history/countries/AAA - A.txt
capital = 1
set_politics = { ruling_party = democratic }
set_popularities = { democratic = 60 neutrality = 40 }
create_faction = pact
add_to_faction = BBB
add_ideas = spirit
recruit_character = anna
set_variable = { army = num_divisions }
1936.1.1 = { set_country_flag = dawn }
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
country_event = { id = a.2 option = { every_country = { country_event = a.1 } } }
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

fn start() -> Json {
    json!({"actor": "AAA", "start": "1936.1.1"})
}

#[test]
fn history_is_read_as_the_game_reads_it() {
    check(
        start(),
        "",
        &[
            ("has_country_flag = dawn", "Yes"),
            ("2 = { is_core_of = CCC }", "No"),
            ("amount_research_slots > 1 amount_research_slots = 2", "Yes"),
            ("D01 = { is_dynamic_country = yes } is_dynamic_country = no", "Yes"),
            ("anna = { owner = { tag = AAA } } NOT = { owns_state = anna }", "Yes"),
            ("1 = { region = 7 is_on_continent = south NOT = { region = 8 } }", "Yes"),
            ("2 = { is_on_continent = south }", "needs `2.is_on_continent.south`"),
            ("1 = { any_country_with_core = { tag = AAA } }", "Yes"),
        ],
    );
    for (date, has_fallen) in [("1939.1.1", "No"), ("1939.1.1.12", "Yes"), ("1939.1.2", "Yes")] {
        check(json!({"start": date}), "", &[("BBB = { owns_state = 1 }", has_fallen)]);
    }
}

#[test]
fn effects_leave_what_the_game_would() {
    let war = "declare_war_on = { target = BBB }";
    let cases = [
        ("set_variable = { x = -7 } modulo_variable = { x = 3 }", "check_variable = { x = 2 }"),
        (&format!("{war} puppet = BBB"), "NOT = { has_war_with = BBB }"),
        ("puppet = BBB end_puppet = BBB", "NOT = { BBB = { has_autonomy_state = vassal } }"),
        ("add_popularity = { ideology = ROOT popularity = 0.1 }", "democratic > 0.69"),
        (
            "for_loop_effect = { end = 3 add_to_variable = { x = 1 }
                every_state = { set_temp_variable = { break = 1 } add_to_variable = { ROOT.y = 1 } } }",
            "check_variable = { x = 1 } check_variable = { y = 2 }",
        ),
        (
            "for_loop_effect = { end = 100 for_loop_effect = { end = 200 add_to_array = { a = v } } }",
            "check_variable = { a^num = 20000 }",
        ),
    ];
    for (effects, trigger) in cases {
        check(start(), effects, &[(trigger, "Yes")]);
    }
    let busy = json!({"actor": "AAA", "start": "1936.1.1", "state": {"has_idea": ["busy"]}});
    check(busy, "", &[("has_idea = busy NOT = { has_idea = calm }", "Yes")]);
}

#[test]
fn what_is_not_understood_is_not_false() {
    let (block, ours) =
        ("has_wargoal_against = { target = BBB type = x }", "check_variable = { x = 0 }");
    let cases = [
        ("", "is_novel = { size > 2 }", "needs `is_novel`"),
        ("do_novel = { size = 2 }", ours, "`do_novel` is not modelled"),
        ("var:nobody = { set_variable = { ROOT.x = 1 } }", ours, "Yes"),
        ("if = { limit = { is_major = yes } forever = yes }", ours, "`forever` is not modelled"),
        (
            "every_neighbor_country = { for_loop_effect = { end = 999 for_loop_effect = { end = 999
                for_loop_effect = { end = 999 hidden_effect = { } } } } }",
            ours,
            "`every_neighbor_country` is not modelled",
        ),
        ("every_unit_leader = { set_nationality = BBB }", "1 = { is_owned_by = AAA }", "Yes"),
        ("", block, "No"),
        ("create_wargoal = { target = BBB type = x }", block, "needs `has_wargoal_against.BBB.x`"),
        (
            "while_loop_effect = { limit = { is_major = yes }
                if = { limit = { has_country_flag = seen } set_variable = { x = 1 } }
                FROM = { set_country_flag = seen } }",
            ours,
            "needs `is_major`; needs `FROM`",
        ),
    ];
    for (effects, trigger, expected) in cases {
        check(start(), effects, &[(trigger, expected)]);
    }
}

#[test]
fn timed_things_end_and_a_long_chain_of_events_is_not_a_recursion() {
    let nested = |number: u32| {
        let next = format!("country_event = b.{}", number + 1);
        let body = format!("{}{next}{}", "ROOT = { ".repeat(6), " }".repeat(6));
        format!("country_event = {{ id = b.{number} option = {{ {body} }} }}\n")
    };
    let events: String = (0..40).map(nested).collect();
    let snapshot =
        hoi4d_testkit::snapshot(&format!("{MOD}{events}country_event = {{ id = b.40 }}"));
    let mut evaluator =
        Evaluator::new(&snapshot, &serde_json::from_value(start()).unwrap()).unwrap();
    let effects = "country_event = b.0 add_dynamic_modifier = { modifier = m days = 5 }
        swap_ideas = { remove_idea = spirit add_idea = fever days = 5 }";
    evaluator.run(script(effects).root(), &evaluator.scopes());
    let either = script("OR = { has_dynamic_modifier = { modifier = m } has_idea = fever }");
    for holds in [true, false] {
        evaluator.advance_days(4);
        assert_eq!(evaluator.test(either.root(), &evaluator.scopes()).known(), Some(holds));
    }
}

#[test]
fn a_missing_fact_settles_what_lacked_it() {
    let cases = [
        ("check_variable = { army > 0 }", "AAA.variable.army"),
        ("any_neighbor_country = { exists = yes }", "is_neighbor_of"),
    ];
    for (trigger, key) in cases {
        check(start(), "", &[(trigger, &format!("needs `{key}`"))]);
        let settled = json!({"actor": "AAA", "start": "1936.1.1", "state": {key: false}});
        check(settled, "", &[(trigger, "No")]);
    }
}

#[test]
fn an_actor_is_itself_or_is_refused() {
    check(json!({"actor": "ZZZ", "start": "1936.1.1", "dlc": []}), "", &[("tag = ZZZ", "Yes")]);
    let scenario = serde_json::from_value(json!({"actor": "Aland", "start": "1936.1.1"})).unwrap();
    assert!(Evaluator::new(&hoi4d_testkit::snapshot(MOD), &scenario).is_err());
}

#[test]
fn a_game_rule_that_is_not_known_is_not_off() {
    let snapshot = hoi4d_testkit::snapshot(MOD);
    let mut evaluator = Evaluator::new(&snapshot, &Default::default()).unwrap();
    let key = evaluator.key("has_game_rule.path");
    evaluator.declare(&key, crate::Value::Unknown(crate::Reason::other("it varies")));
    let trigger = script("has_game_rule = { rule = path option = LEFT }");
    assert_eq!(evaluator.test(trigger.root(), &evaluator.scopes()).known(), None);
}

#[test]
fn an_event_unsettles_each_country_that_it_reaches() {
    let cases = [("BBB = { check_variable = { x = 0 } }", "the event `a.1` may change it")];
    check(start(), "country_event = a.2", &cases);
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
        "for_loop_effect = { end = 60 resize_temp_array = { a@v = 99999 } }",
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

//! Known odds through the tools, and closed forms against simulation.

use fastrand::Rng;
use hoi4d_eval::Interval;
use serde_json::{Value, json};

use super::odds::{Entry, Rule};
use crate::tests::{call, column};

const MOD: &str = r#"
//- mod/common/country_tags/a.txt
AAA = "a.txt"
//- mod/history/countries/AAA - A.txt
set_country_flag = bold
//- mod/events/a.txt
country_event = { id = a.1
    option = { name = war ai_chance = { base = 1 modifier = { factor = 9 check_variable = { anger > 40 } check_variable = { anger < 41 } } } }
    option = { name = peace ai_chance = { base = 3 } }
    option = { name = flee trigger = { always = no } }
}
country_event = { id = a.2 trigger = { has_country_flag = due } mean_time_to_happen = { months = 1 } }
//- mod/common/national_focus/a.txt
focus_tree = { id = tree country = { factor = 0 modifier = { add = 1 tag = AAA } }
    focus = { id = one }
    focus = { id = two ai_will_do = { modifier = { factor = 2 has_country_flag = bold } } }
    focus = { id = three ai_will_do = { base = 3 } mutually_exclusive = { focus = one } }
    focus = { id = shut available = { always = no } }
    focus = { id = later prerequisite = { focus = one } }
}
//- mod/common/ai_strategy_plans/a.txt
plan = { enable = { has_country_flag = planned } ai_national_focuses = { later one } }
//- mod/common/scripted_effects/a.txt
roll = {
    set_temp_variable = { w = 3 }
    random_list = { 1 = { } w = { random_list = { 1 = { } 2 = { random = { chance = 50 } } } } }
}
//- mod/common/on_actions/a.txt
on_actions = { on_monthly = { random_events = { 1 = 0  1 = a.2 } } }
//- mod/common/decisions/a.txt
works = { dig = { ai_will_do = { base = 4 } } idle = { } }
"#;

fn ranking(arguments: Value) -> Value {
    call(MOD, "probability_inspect", arguments).unwrap().data["rankings"][0].take()
}

fn analysis(arguments: Value) -> Value {
    call(MOD, "probability_analyze", arguments).unwrap().data
}

#[test]
fn odds_are_exact_or_bounded_and_a_score_is_not_one() {
    let state = |state: Value| json!({"actor": "AAA", "start": "1936.1.1", "state": state});
    let cases = [
        (
            json!({"source": "a.1", "scenario": state(json!({"variable.anger": 40.5}))}),
            json!([0.75, 0.25, 0]),
        ),
        (json!({"source": "a.1"}), json!([null, null, 0])),
        (json!({"source": "tree"}), json!([0.638888889, 0.305555556, 0.055555556])),
        (
            json!({"source": "tree", "scenario": state(json!({"has_completed_focus": ["one"]}))}),
            json!([0.75, 0.25]),
        ),
        (
            json!({"source": "tree", "scenario": state(json!({"flag.planned": true}))}),
            json!([1, 0, 0]),
        ),
        (json!({"source": "roll"}), json!([0.75, 0.5, 0.25, 0.25, 0.25])),
        (
            json!({"source": "option = { ai_chance = { base = 0 } } option = { ai_chance = { factor = 0 } }"}),
            json!([1, 0]),
        ),
        (json!({"source": "works"}), json!([null, null])),
    ];
    for (arguments, expected) in cases {
        assert_eq!(
            column(&ranking(arguments.clone())["candidates"], "probability"),
            expected,
            "{arguments}"
        );
    }
    let open = ranking(json!({"source": "a.1"}));
    assert_eq!(
        (&open["candidates"][0]["probabilityBounds"], &open["missingFacts"]),
        (&json!([0.25, 0.75]), &json!(["variable.anger"]))
    );
    let barred = ranking(json!({"source": "on_monthly", "scenario": {"closedFlags": true}}));
    assert_eq!(barred["candidates"][0]["probabilityBounds"], json!([0.5, 1]));
    assert_eq!(
        call(MOD, "probability_inspect", json!({"source": "a.9"})).unwrap_err().code,
        "PROBABILITY_IDENTIFIER_NOT_FOUND"
    );
}

#[test]
fn a_ranking_says_when_it_leaves_nested_lists_out() {
    let source =
        format!("random_list = {{ 1 = {{ {} }} }}", "random = { chance = 5 } ".repeat(300));
    let ranking = ranking(json!({"source": source}));
    assert!(ranking["candidateCount"] == 256 && ranking["unresolved"].is_array(), "{ranking}");
}

#[test]
fn a_mean_time_is_a_median_and_a_late_trigger_waits_for_its_poll() {
    let due = ranking(json!({"source": "a.2", "horizonDays": 60, "scenario": {"flags": ["due"]}}));
    assert_eq!(due["candidates"][0]["cumulativeChance"], 0.75);
    let scenario = json!({"closedFlags": true, "schedule": [{"atDay": 10, "addFlags": ["due"]}]});
    let late = ranking(json!({"source": "a.2", "horizonDays": 60, "scenario": scenario}));
    assert_eq!(late["candidates"][0]["cumulativeChanceBounds"], json!([0.5, 0.685019738]));
}

#[test]
fn closed_forms_agree_with_draws_and_bounds_hold_them() {
    let mut rng = Rng::with_seed(8);
    for round in 0..120 {
        let rule = [Rule::Options, Rule::Shares, Rule::Race][round % 3];
        let entry = |_| Entry {
            weight: Interval::point(f64::from(rng.i32(-1..6)) * 1.5),
            is_offered: Some(rng.u8(..5) > 0),
        };
        let entries: Vec<Entry> = (0..1 + round % 7).map(entry).collect();
        let widen = |it: &Entry| Entry {
            weight: Interval {
                low: it.weight.low - f64::from(rng.u8(..2)),
                high: it.weight.high + f64::from(rng.u8(..2)),
            },
            is_offered: it.is_offered.filter(|_| rng.bool()),
        };
        let bounds = rule.odds(&entries.iter().map(widen).collect::<Vec<_>>());
        let mut hits = vec![0.0; entries.len()];
        (0..20_000)
            .filter_map(|_| rule.draw(&entries, &mut rng))
            .for_each(|it| hits[it] += 1.0 / 20_000.0);
        for ((odds, hits), bounds) in rule.odds(&entries).into_iter().zip(hits).zip(bounds) {
            let exact = odds.exact().unwrap();
            assert!(
                (exact - hits).abs() < 0.016 && bounds.low <= exact && exact <= bounds.high,
                "{rule:?} {entries:?}"
            );
        }
    }
}

#[test]
fn a_sweep_finds_a_window_between_its_steps_and_charts_it() {
    let arguments = json!({"analysis": "sweep", "source": "a.1", "sweep": {"paths": ["variable.anger"], "steps": 3}, "outputs": ["threshold"]});
    let reply = call(MOD, "probability_analyze", arguments).unwrap();
    let sweep = &reply.data["sweeps"][0];
    assert_eq!(column(&sweep["breakpoints"], "at"), json!([40.001, 41]));
    assert_eq!(column(&sweep["rankReversals"], "rises"), json!(["war", "peace"]));
    assert!(
        reply.image.is_some() && reply.diagnostics[0].code == "PROBABILITY_SWEEP_RANGE_DEFAULTED"
    );
    let huge = json!({"analysis": "sweep", "source": "a.1", "sweep": {"paths": ["a", "b"], "steps": 9999, "pairwise": true}});
    assert_eq!(call(MOD, "probability_analyze", huge).unwrap_err().code, "PROBABILITY_SWEEP_LIMIT");
}

#[test]
fn a_sweep_ranges_over_what_each_kind_of_fact_can_be() {
    let source = "option = { name = late ai_chance = { base = 1
        modifier = { factor = 9 date > 1939.8.31 has_opinion = { target = AAA value > 49 } } } }
        option = { name = early ai_chance = { base = 2 } }";
    let sweep = |sweep: Value| {
        let scenario = json!({"date": "1936.1.1", "state": {"has_opinion.AAA": 50}});
        let scenario = if sweep["pairwise"] == true { json!({}) } else { scenario };
        let arguments =
            json!({"analysis": "sweep", "source": source, "scenario": scenario, "sweep": sweep});
        call(MOD, "probability_analyze", arguments).map(|it| it.data["sweeps"].clone())
    };
    assert_eq!(sweep(json!({"paths": ["date"]})).unwrap()[0]["breakpoints"][0]["at"], "1939.9.1");
    let both = sweep(json!({"paths": ["date", "has_opinion.AAA"], "pairwise": true})).unwrap();
    assert_eq!(column(&both[2]["leaders"], "points"), json!([625 - 17 * 13, 17 * 13]));
    assert!(sweep(json!({"paths": ["has_government"]})).is_err());
    let many = ["a", "b"].map(|path| json!({"path": path, "alternatives": Vec::from_iter(0..300)}));
    let huge = json!({"analysis": "sweep", "source": "a.1", "scenario": {"uncertainInputs": many},
        "sweep": {"paths": ["a", "b"], "pairwise": true}});
    assert_eq!(call(MOD, "probability_analyze", huge).unwrap_err().code, "PROBABILITY_SWEEP_LIMIT");
}

#[test]
fn a_simulation_is_seeded_and_meets_the_closed_form() {
    let anger = json!({"path": "variable.anger", "range": {"min": 39, "max": 43}});
    let both = "option = { ai_chance = { base = 0 modifier = { add = 9 is_major = yes has_war = no } } } option = { ai_chance = { base = 1 } }";
    let coins =
        ["is_major", "has_war"].map(|path| json!({"path": path, "alternatives": [false, true]}));
    let linked = json!({"uncertainInputs": coins, "correlations": [{"left": "is_major", "right": "has_war", "coefficient": -1}]});
    let smooth = "option = { ai_chance = { base = x } } option = { ai_chance = { base = 20 } }";
    let spread = json!({"path": "variable.x", "range": {"min": 0, "max": 100}});
    let at_war = "option = { trigger = { has_war = yes } } option = { ai_chance = { base = 0 } }";
    let enemy = json!({"path": "has_war_with.AAA",
        "distribution": {"kind": "categorical", "values": [true, false], "probabilities": [0.8, 0.2]}});
    let cases = [
        ("a.1", json!({"uncertainInputs": [anger]}), 0.625),
        ("roll", json!({}), 0.75),
        (both, linked, 0.55),
        // The mean of x / (x + 20) up to 100.
        (smooth, json!({"uncertainInputs": [spread]}), 1.0 - 6f64.ln() / 5.0),
        (at_war, json!({"state": {"has_war_with": []}, "uncertainInputs": [enemy]}), 0.8),
    ];
    for (source, scenario, expected) in cases {
        let arguments = json!({"analysis": "simulate", "source": source, "scenario": scenario, "samples": 20_000, "confidenceLevel": 0.9999});
        let result = analysis(arguments.clone());
        let interval = &result["simulations"][0]["candidates"][0]["confidenceInterval"];
        assert!(
            interval[0].as_f64() < Some(expected) && Some(expected) < interval[1].as_f64(),
            "{result}"
        );
        assert!(
            result["simulations"][0]["unresolvedSamples"] == 0 && result == analysis(arguments)
        );
    }
    assert_eq!(
        analysis(json!({"analysis": "simulate", "source": "a.1", "samples": 100}))["simulations"]
            [0]["unresolvedSamples"],
        100
    );
}

#[test]
fn a_comparison_gives_what_a_patch_changes() {
    let after = json!({"path": "common/decisions/a.txt", "virtualPatch": "works = { dig = { ai_will_do = { base = 1 } } }"});
    let result = analysis(json!({"analysis": "compare", "before": "dig", "after": after}));
    assert_eq!(result["comparisons"][0]["changes"][0]["delta"], -3);
    let timed = |days| format!("mean_time_to_happen = {{ days = {days} }}");
    let result = analysis(json!({"analysis": "compare", "before": timed(365), "after": timed(1)}));
    assert_eq!(result["comparisons"][0]["changes"][0]["before"]["cumulativeChance"], 0.5);
}

#[test]
fn a_technology_that_is_researched_is_not_on_offer() {
    let scenario = json!({"state": {"has_tech.old": true}});
    let ranking =
        ranking(json!({"source": "technologies = { old = { } new = { } }", "scenario": scenario}));
    assert_eq!(column(&ranking["candidates"], "eligible"), json!([null, false]));
}

#[test]
fn a_sequence_is_exact_while_small_and_simulated_beyond() {
    let manifest = |amount: &str| {
        json!({
            "selection": {"mode": "categorical_weighted", "cadence": "daily"},
            "state": {"history": 0},
            "candidates": [{"id": "once", "weight": 1, "oneTime": true}, {"id": "a", "weight": 49}, {"id": "b", "weight": 50}],
            "transitions": [{"when": "not selected.id == once", "actions": [{"operation": "add", "target": "state.history", "value": amount}]}],
        })
    };
    for (amount, method) in [("0", "exact"), ("state.history + (selected.id == a)", "monte_carlo")]
    {
        let result = analysis(
            json!({"analysis": "sequence", "customPoolManifest": manifest(amount), "horizonDays": 30}),
        );
        let sequence = &result["sequences"][0];
        let ever = sequence["candidates"][0]["everSelected"].as_f64().unwrap();
        let tolerance = if method == "exact" { 1e-8 } else { 0.02 };
        assert!(
            sequence["method"] == method && (ever - (1.0 - 0.99f64.powi(30))).abs() < tolerance,
            "{sequence}"
        );
    }
    let long = json!({"analysis": "sequence", "customPoolManifest": manifest("state.history + (selected.id == a)"), "horizonDays": 900});
    assert_eq!(analysis(long)["sequences"][0]["samples"], 1000);
    let broken = json!({"analysis": "sequence", "customPoolManifest": manifest("state.absent")});
    assert_eq!(
        call(MOD, "probability_analyze", broken).unwrap_err().code,
        "PROBABILITY_MANIFEST_INVALID"
    );
}

#[test]
fn an_analysis_is_drawn_after_a_save_and_says_that_it_is_older() {
    let before = hoi4d_testkit::snapshot(MOD);
    let run = |snapshot, tool, arguments| {
        hoi4d_testkit::call(crate::feature(), snapshot, tool, arguments).unwrap()
    };
    let id =
        run(&before, "probability_inspect", json!({"source": "a.1"})).data["analysisId"].take();
    let after = before.with([(before.file("events/a.txt").unwrap().path().clone(), None)]);
    let [then, now] = [&before, &after].map(|snapshot| {
        run(snapshot, "probability_analyze", json!({"analysis": "render", "analysisId": id}))
    });
    assert!(then.image.is_some() && then.image == now.image && then.diagnostics.is_empty());
    assert_eq!(now.diagnostics[0].code, "PROBABILITY_ANALYSIS_STALE");
}

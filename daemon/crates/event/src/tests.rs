//! Chains in a small mod.

use expect_test::{Expect, expect};
use hoi4d_testkit::{call, snapshot};
use serde_json::{Value, json};

const MOD: &str = r#"
//- game/events/hidden.txt
add_namespace = old
country_event = { id = old.1 }
//- mod/events/hidden.txt
//- mod/events/parked/a.txt
country_event = { id = a.50 is_triggered_only = yes }
//- mod/common/national_focus/a.txt
focus_tree = { id = tree focus = { id = start completion_reward = { set_cosmetic_tag = X outer = yes } complete_tooltip = { country_event = a.5 } } }
//- mod/common/scripted_effects/a.txt
outer = { if = { limit = { has_war = yes } inner = yes } idle = yes }
inner = { every_country = { country_event = { id = a.1 days = 2 random_days = 3 } } }
idle = { add_stability = 1 }
//- mod/common/on_actions/a.txt
on_actions = { on_weekly = { random_events = { 3 = 0 1 = a.2 } effect = { meta_effect = { text = { country_event = a.9[N] } } } } }
//- mod/history/countries/AAA - A.txt
1939.1.1 = { country_event = a.2 }
//- mod/events/a.txt
add_namespace = a
country_event = { id = a.1 is_triggered_only = yes
  option = { name = a.1.a
    if = { limit = { tag = AAA } set_country_flag = seen }
    else = { random_list = { 1 = { } 3 = { FROM = { news_event = A.02 } } } }
  }
  option = { trigger = { has_global_flag = seen } country_event = a.6 }
}
news_event = { id = a.2 is_triggered_only = yes trigger = { NOT = { has_country_flag = seen } } }
country_event = { id = a.3 is_triggered_only = yes immediate = { country_event = a.4 save_event_target_as = friend } }
country_event = { id = a.4 is_triggered_only = yes immediate = { country_event = a.3 } }
country_event = { id = a.5 is_triggered_only = yes }
country_event = { id = a.6 is_triggered_only = yes option = { event_target:friend = { state_event = a.5 } } }
country_event = { id = a.7 trigger = { date > 1936.1.1 date < 1936.1.5 } }
country_event = { id = a.91 is_triggered_only = yes }
country_event = { id = b.1 trigger = { OR = { has_country_flag = never always = no } } }
"#;

fn inspect(arguments: Value) -> Value {
    call(crate::feature(), &snapshot(MOD), "event_inspect", arguments)
        .map_or_else(|error| error.message.into(), |reply| reply.data)
}

/// One line for each item of a list, without its place.
fn check(arguments: Value, list: &str, expected: Expect) {
    let data = inspect(arguments);
    let line = |item: &Value| {
        let fields = item.as_object().unwrap().iter().filter(|(name, _)| {
            !["path", "rootKind", "severity", "category", "column", "subject"]
                .contains(&name.as_str())
        });
        fields
            .map(|(name, value)| format!("{name}={}", value.to_string().replace('"', "")))
            .collect::<Vec<_>>()
            .join(" ")
    };
    expected.assert_eq(
        &data[list]
            .as_array()
            .unwrap_or_else(|| panic!("{data}"))
            .iter()
            .map(line)
            .collect::<Vec<_>>()
            .join("\n"),
    );
}

#[test]
fn a_trace_has_every_caller_with_its_circumstances() {
    check(
        json!({"selector": "a.2", "direction": "upstream"}),
        "edges",
        expect![[r#"
        from=on_weekly fromKind=on_action to=a.2 line=1 in=random_events random=[{weight:1,of:4}]
        from=a.1 fromKind=event to=a.2 line=5 option=a.1.a conditions=[NOT { tag = AAA }] scope=FROM random=[{weight:3,of:4}]
        from=AAA - A fromKind=history to=a.2 line=1 conditions=[the game starts on or after 1939.1.1]
        from=inner fromKind=scripted_effect to=a.1 line=2 scope=every_country delay={minDays:2,maxDays:5}
        from=outer fromKind=scripted_effect to=inner line=1 conditions=[has_war = yes]
        from=start fromKind=focus to=outer line=1 in=completion_reward"#]],
    );
    check(
        json!({"selector": {"kind": "event", "eventId": "a.1"}, "direction": "upstream", "expandHelpers": false}),
        "edges",
        expect![
            "from=start fromKind=focus to=a.1 line=1 via=[outer,inner] in=completion_reward conditions=[has_war = yes] scope=every_country delay={minDays:2,maxDays:5}"
        ],
    );
    check(
        json!({"selector": "on_weekly", "maxDepth": 1}),
        "nodes",
        expect![[r#"
        kind=on_action id=on_weekly line=1
        kind=event id=a.2 line=9 type=news_event
        kind=event id=a.9[N] unresolved=the id is completed at run time mayBe=[a.91]"#]],
    );
    assert_eq!(inspect(json!({"selector": "a.2", "maxNodes": 2}))["leftOut"]["nodes"], 5);
    assert_eq!(
        inspect(json!({"selector": "a.11"})),
        "there is no event `a.11`; did you mean `a.1`?"
    );
}

#[test]
fn why_not_names_each_cause() {
    let reasons = ["a.2", "a.4", "a.5", "a.6", "a.7", "a.91", "b.1", "a.50", "old.1"].map(|id| {
        let data = inspect(json!({"mode": "why_not", "selector": id}));
        let reasons = data["reasons"]
            .as_array()
            .unwrap()
            .iter()
            .map(|reason| format!("\n  {}: {}", reason["reason"], reason["message"]));
        format!("{id} {}{}", data["canFire"], reasons.collect::<String>())
    });
    expect![[r#"
        a.2 true
        a.4 false
          caller_unreachable: its callers only call one another, and no root leads to them
        a.5 false
          tooltip_only: the call from `start` to `a.5` is in a tooltip, which runs nothing
          flag_never_set: the call from `a.1` to `a.6` is under a condition that never holds: `has_global_flag = seen`, and nothing that can run first sets `seen`
        a.6 false
          flag_never_set: the call from `a.1` to `a.6` is under a condition that never holds: `has_global_flag = seen`, and nothing that can run first sets `seen`
        a.7 null
          short_date_window: the game polls this trigger every 20 days, so it can miss these dates
        a.91 null
          no_caller: `a.91` is triggered-only, and only a name that is completed at run time may call it
        b.1 false
          undeclared_namespace: no file has `add_namespace = b`, so the game rejects the id
          flag_never_set: the `trigger` of `b.1` never holds: `OR = { has_country_flag = never always = no }`, and nothing that can run first sets `never`
        a.50 false
          file_not_loaded: `a.50` is in a file that the game does not read: events must be `.txt` files directly in `events`
        old.1 false
          hidden_file: `old.1` is in a file that is hidden, because mod has a file at the same path"#]].assert_eq(&reasons.join("\n").replace('"', ""));
}

#[test]
fn the_other_modes_answer_inline() {
    expect![[r#"{"events":9,"eventsInAllLayers":9,"namespaces":2,"automatic":2,"hidden":0,"options":3,"calls":8,"callsByCaller":{"event":5,"history":1,"on_action":1,"scripted_effect":1},"neverFired":0,"unreachable":2,"undefinedTargets":0,"dynamicTargets":1}"#]].assert_eq(&inspect(json!({}))["summary"].to_string());
    check(
        json!({"mode": "roots", "selector": "a.2"}),
        "roots",
        expect![[r#"
        kind=focus id=start line=1 fires=[outer]
        kind=on_action id=on_weekly line=1 fires=[a.2]
        kind=history id=AAA - A line=1 fires=[a.2]"#]],
    );
    check(
        json!({"mode": "explain_path", "from": "start", "to": "a.6"}),
        "steps",
        expect![[r#"
        from=start fromKind=focus to=outer line=1 in=completion_reward
        from=outer fromKind=scripted_effect to=inner line=1 conditions=[has_war = yes]
        from=inner fromKind=scripted_effect to=a.1 line=2 scope=every_country delay={minDays:2,maxDays:5}
        from=a.1 fromKind=event to=a.6 line=7 option=2 conditions=[has_global_flag = seen]"#]],
    );
    check(
        json!({"mode": "state_flow", "stateSubject": {"kind": "country_flag", "name": "seen"}}),
        "reads",
        expect![
            "line=9 text=news_event = { id = a.2 is_triggered_only = yes trigger = { NOT = { has_country_flag = seen } } } from=a.2 fromKind=event downstreamOfWrite=true"
        ],
    );
    check(
        json!({"mode": "impact", "impactSubject": {"kind": "helper", "name": "inner"}}),
        "unreachableWithoutIt",
        expect![[r#"
            kind=event id=a.1 line=2
            kind=event id=a.5 line=12
            kind=event id=a.6 line=13"#]],
    );
    check(
        json!({"mode": "helper_expansion", "helperExpansion": {"rootIds": ["outer"]}}),
        "calls",
        expect![
            "from=outer fromKind=scripted_effect to=a.1 line=1 via=[inner] conditions=[has_war = yes] scope=every_country delay={minDays:2,maxDays:5}"
        ],
    );
    let proposed =
        json!([{"relativePath": "common/scripted_effects/a.txt", "source": "outer = { }"}]);
    check(
        json!({"mode": "compare", "proposedSources": proposed}),
        "newlyUnreachable",
        expect![[r#"
        kind=event id=a.1 line=2
        kind=event id=a.5 line=12
        kind=event id=a.6 line=13"#]],
    );
    let counts = inspect(json!({"mode": "lint"}))["counts"].take();
    let own = counts.as_object().unwrap().iter().filter(|(code, _)| code.starts_with("EVENT"));
    expect!["EVENT_IMMEDIATE_CYCLE 1, EVENT_SCOPE_MISMATCH 1, EVENT_TARGET_READ_BEFORE_SAVE 1, EVENT_UNREACHABLE 2"].assert_eq(
        &own.map(|(code, count)| format!("{code} {count}")).collect::<Vec<_>>().join(", "),
    );
}

#[test]
fn every_view_draws() {
    for view in [
        "overview",
        "neighborhood",
        "options",
        "entries",
        "reachability",
        "timing",
        "state",
        "targets",
        "scope",
        "terminals",
        "unresolved",
    ] {
        let reply =
            call(crate::feature(), &snapshot(MOD), "event_render", json!({"view": view})).unwrap();
        assert!(
            reply.image.is_some() && reply.data["drawn"].as_u64() >= Some(2),
            "{view}: {}",
            reply.data
        );
    }
}

/// A mod with the namespace `a`, these events, and then any more files.
fn ask(events: &str, arguments: Value) -> Value {
    let workspace = snapshot(&format!("//- mod/events/a.txt\nadd_namespace = a\n{events}"));
    call(crate::feature(), &workspace, "event_inspect", arguments).unwrap().data
}

fn can_fire(events: &str, id: &str) -> Value {
    ask(events, json!({"mode": "why_not", "selector": id}))["canFire"].take()
}

const GAME: &str = "\n//- game/events/b.txt\n";

#[test]
fn a_name_completed_at_run_time_may_call_what_has_dead_callers_too() {
    let events = format!(
        "country_event = {{ id = a.1 is_triggered_only = yes immediate = {{ country_event = a.21 }} }}
        country_event = {{ id = a.21 is_triggered_only = yes }}
        country_event = {{ id = a.3 immediate = {{ meta_effect = {{ text = {{ country_event = a.2[N] }} }} }} }}{GAME}"
    );
    assert_eq!(can_fire(&events, "a.21"), Value::Null);
    assert_eq!(ask(&events, json!({}))["summary"]["unreachable"], 0);
    assert_eq!(
        ask(&events, json!({"from": "a.3", "to": "a.21", "mode": "explain_path"}))["found"],
        Value::Null
    );
    assert_eq!(ask(&events, json!({"selector": "a.21"}))["nodes"][0]["mayBeCalled"], true);
}

#[test]
fn a_mission_that_cannot_be_completed_still_times_out() {
    let events = "country_event = { id = a.1 is_triggered_only = yes }
//- mod/common/decisions/a.txt
c = { m = { activation = { has_war = yes } available = { always = no } days_mission_timeout = 9
  timeout_effect = { country_event = a.1 } } }";
    assert_eq!(can_fire(events, "a.1"), true);
}

#[test]
fn what_the_absent_game_may_call_or_set_is_unknown() {
    let events = "country_event = { id = a.1 is_triggered_only = yes option = { if = { limit = { has_country_flag = x } } } }";
    let written = |events: &str| {
        ask(events, json!({"mode": "state_flow", "selector": "a.1"}))["state"][0]["writtenAnywhere"]
            .take()
    };
    assert_eq!([can_fire(events, "a.1"), written(events)], [Value::Null, Value::Null]);
    let events = &format!("{events}{GAME}");
    assert_eq!([can_fire(events, "a.1"), written(events)], [false, false]);
}

#[test]
fn state_is_followed_through_scripted_effects_and_triggers() {
    let events = "country_event = { id = a.1 immediate = { mark = yes country_event = a.2 } }
country_event = { id = a.2 is_triggered_only = yes trigger = { has_country_flag = x } }
country_event = { id = a.3 trigger = { is_marked = yes } }
//- mod/common/scripted_effects/a.txt
mark = { set_country_flag = x }
//- mod/common/scripted_triggers/a.txt
is_marked = { has_country_flag = x }";
    let data = ask(events, json!({"mode": "impact", "stateSubject": "x"}));
    assert_eq!(data["affectedEvents"], json!(["a.2", "a.3"]));
    assert_eq!(data["reads"][1]["downstreamOfWrite"], true);
}

#[test]
fn a_loop_that_may_not_run_is_no_endless_chain() {
    let cycles = |block: &str| {
        let event = format!(
            "country_event = {{ id = a.1 immediate = {{ {block} country_event = a.1 }} }} }}"
        );
        ask(&event, json!({"mode": "lint"}))["counts"]["EVENT_IMMEDIATE_CYCLE"].take()
    };
    assert_eq!(cycles("hidden_effect = {"), 1);
    assert_eq!(cycles("for_each_loop = { array = rest"), Value::Null);
}

#[test]
fn an_automatic_event_is_its_own_root() {
    let data = inspect(json!({"mode": "explain_path", "to": "a.7"}));
    assert_eq!([&data["found"], &data["start"]["id"]], [&json!(true), &json!("a.7")]);
}

#[test]
fn a_selector_counts_each_event_once_and_only_its_own_targets() {
    let summary = &inspect(json!({"mode": "scan", "selector": ["a.1", "a.2", "a.1"]}))["summary"];
    assert_eq!([&summary["events"], &summary["dynamicTargets"]], [2, 0]);
}

#[test]
fn arguments_that_a_mode_does_not_read_are_named() {
    let data = inspect(json!({"mode": "roots", "maxDepth": 3, "limit": 2, "render": true}));
    assert_eq!(data["ignoredArguments"], json!(["maxDepth", "render"]));
}

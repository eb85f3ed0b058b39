//! One call for each tool and each value of its `mode`, `view`, `analysis` or `layer`, about ids that
//! a mod has. Writes are previews, by the field `preview`.

use serde_json::{Value, json};

use crate::corpus::{sample, text};
use crate::harness::{Client, Sandbox};
use crate::maps::random::Sequences;

/// A tool's name and its arguments.
pub(crate) type Call = (String, Value);

/// The fields that choose what a tool does.
const CHOICES: [&str; 4] = ["mode", "view", "analysis", "layer"];

/// Stands for the revision just before a save, or for an analysis that was just made.
pub(crate) const RECENT: &str = "recent";

const SUITE: &str = "tests/benchmark.suite.json";

/// What tells a call from the others of its seed.
pub(crate) fn label((tool, arguments): &Call) -> String {
    let operation = ["kind", "entity", "op"].map(|field| &arguments["operations"][0][field]);
    let words = CHOICES.iter().map(|field| &arguments[field]).chain(operation);
    words.filter_map(Value::as_str).fold(format!("`{tool}`"), |all, word| all + " " + word)
}

/// The mod is the sandbox's `mod`, and `seed` chooses the ids.
pub(crate) fn of(sandbox: &Sandbox, client: &mut Client, seed: u64) -> Vec<Call> {
    let arguments = arguments(sandbox, client, seed);
    let listed = client.request("tools/list", json!({}))["result"]["tools"].take();
    let mut calls = Vec::new();
    for tool in listed.as_array().unwrap() {
        let name = text(&tool["name"]).replace("hoi4_", "");
        let base = arguments.get(&name).unwrap_or_else(|| panic!("`{name}` has no arguments here"));
        let choices = CHOICES.into_iter().find_map(|field| {
            Some((field, tool["inputSchema"]["properties"][field]["enum"].as_array()?))
        });
        let with = |field: &str, choice: &Value| {
            let mut own = arguments.get(format!("{name} {}", text(choice))).unwrap_or(base).clone();
            if !own.is_null() {
                own[field] = choice.clone();
            }
            own
        };
        let variants = match (choices, base) {
            (_, Value::Array(several)) => several.clone(),
            (Some((field, choices)), _) => choices.iter().map(|it| with(field, it)).collect(),
            _ => vec![base.clone()],
        };
        calls.extend(variants.into_iter().map(|arguments| (name.clone(), arguments)));
    }
    // The mod has nothing of that kind.
    calls.retain(|(_, arguments)| !arguments.is_null() && !arguments.to_string().contains("\"\""));
    calls
}

/// By tool, and by tool and choice where a choice needs others. A list is several calls, and null
/// or an empty id is none.
fn arguments(sandbox: &Sandbox, client: &mut Client, seed: u64) -> Value {
    let mut one = |kind| sample(client, kind, 1, seed).pop().unwrap_or_default();
    let [event, tree, focus, palette, tech, flag, decision, effect, key] = [
        "event",
        "focus_tree",
        "focus",
        "continuous_focus_palette",
        "technology",
        "country_flag",
        "decision",
        "scripted_effect",
        "localisation",
    ]
    .map(&mut one);
    let mut data = |tool, arguments| client.call(tool, arguments)["data"].take();
    let found = data("reference_search", json!({"query": "add_ideas"}))["results"][0].take();
    let job = data("mod_index", json!({"background": true}))["jobId"].take();
    let decided = data("source_lookup", json!({"symbol": decision, "kind": "decision"}));
    let emptied =
        json!([{"relativePath": text(&decided["definitions"][0]["path"]), "source": "#"}]);
    let (window, element) = window_and_element(client, seed);
    let [look_at_map, change_map] = map_arguments(client, seed);

    let new = |what| format!("new_{what}_{seed}");
    let start = json!({"start": "1936.1.1"});
    let step = json!({"kind": "effect", "source": {"kind": "scripted_effect", "id": effect}});
    let test = json!({"id": "t", "scenario": {}, "steps": [step], "assertions": [{"kind": "equals", "path": "variable.a", "expected": 0}]});
    let manifest = json!({"id": "p", "definitions": [{"kind": "event", "id": event}]});
    let suite =
        json!({"id": "s", "cases": [{"id": "c", "domain": "package", "manifest": manifest}]});
    sandbox.write(&format!("mod/{SUITE}"), suite.to_string());
    sandbox.small_mod("other", "other_effect");
    let pool = json!({
        "selection": {"mode": "categorical_weighted", "cadence": "monthly"},
        "candidates": [{"id": "a", "weight": 3, "cooldownDays": 60}, {"id": "b", "weight": 1, "oneTime": true}],
    });
    let rows = [
        ("source_lookup", json!({"symbol": event})),
        ("mod_index", json!({"namespace": event.split('.').next()})),
        ("help", json!({})),
        ("impact_inspect", json!({"symbols": [effect]})),
        ("script_validate", json!({"source": "add_stability = 0.1"})),
        ("mod_health", json!({})),
        (
            "error_log",
            json!({"lines": "[effect.cpp:1]: Invalid effect 'a' in events/a.txt line : 1"}),
        ),
        ("localisation_inspect", json!({"key": key})),
        ("compat_check", json!({"other": "other"})),
        // It needs a game, which only the example has.
        ("compat_check patch", Value::Null),
        ("reference_search", json!({"query": "give a national spirit"})),
        ("reference_read", json!({"id": found["id"], "revision": found["revision"]})),
        ("reference_context", json!({"surface": "event"})),
        ("rename", json!({"kind": "flag", "from": flag, "to": new("flag"), "preview": true})),
        (
            "definition_write",
            json!({"kind": "idea", "operation": "add", "id": new("idea"), "preview": true}),
        ),
        (
            "localisation_write",
            json!({"entries": [{"key": new("key"), "text": "New"}], "preview": true}),
        ),
        ("undo", json!({"list": true})),
        ("focus_inspect", json!({"treeId": tree})),
        ("focus_inspect continuous", json!({"treeId": palette})),
        ("focus_render", json!({"treeId": tree})),
        ("focus_render continuous", json!({"treeId": palette})),
        (
            "focus_rewrite",
            json!([
                {"treeId": tree, "layoutMode": "compact", "preview": true},
                {"operations": [{"op": "update", "id": focus, "cost": 3}], "preview": true},
            ]),
        ),
        ("event_inspect", json!({"selector": event, "to": event, "stateSubject": {"name": flag}})),
        ("event_inspect compare", json!({"selector": event, "before": RECENT})),
        ("event_render", json!({"selector": event})),
        ("tech_inspect", json!({"technologyId": tech})),
        ("tech_inspect compare", json!({"technologyId": tech, "before": RECENT})),
        ("tech_render", json!({"technologyId": tech})),
        ("decision_inspect", json!({"id": decision, "scenarios": [start]})),
        (
            "decision_inspect compare",
            json!({"id": decision, "scenarios": [start], "proposedSources": emptied}),
        ),
        ("probability_inspect", json!({"source": tree})),
        ("probability_analyze", json!({"source": tree})),
        ("probability_analyze compare", json!({"before": tree, "after": tree})),
        ("probability_analyze sweep", json!({"source": tree, "sweep": {"paths": ["stability"]}})),
        ("probability_analyze sequence", json!({"customPoolManifest": pool})),
        ("probability_analyze render", json!({"analysisId": RECENT, "outputs": ["ranking"]})),
        ("mechanic_test", json!({"test": test})),
        ("package_check", json!({"manifest": manifest})),
        ("scenario_test", json!({"suitePath": SUITE})),
        ("gui_inspect", json!({"windowName": window})),
        ("gui_render", json!({"windowName": window})),
        (
            "gui_rewrite",
            json!([{"windowName": window, "operations": [{"op": "move", "element": element, "dx": 1}], "preview": true}]),
        ),
        ("map_inspect", look_at_map),
        ("map_rewrite", change_map),
        ("job_inspect", json!({"jobId": job})),
        ("job_cancel", json!({"jobId": job})),
    ];
    rows.into_iter().collect()
}

fn window_and_element(client: &mut Client, seed: u64) -> (String, String) {
    let windows = client.data("gui_inspect", json!({}))["windows"].take();
    let windows = windows.as_array().into_iter().flatten();
    let mut present: Vec<_> = windows.filter(|it| it["path"].is_string()).collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut present);
    let found = present.into_iter().find_map(|window| {
        let shown = client.call("gui_inspect", json!({"windowName": window["name"]}));
        let mut elements = shown["data"]["elements"].as_array()?.iter();
        let element = elements.find(|it| it["type"] == "button" || it["type"] == "icon")?;
        Some((text(&window["name"]), text(&element["name"])))
    });
    found.unwrap_or_default()
}

/// For `map_inspect` and `map_rewrite`.
fn map_arguments(client: &mut Client, seed: u64) -> [Value; 2] {
    let states = sample(client, "state", 9, seed);
    let mut call = |tool: &str, arguments| client.call(tool, arguments);
    let random = fastrand::Rng::with_seed(seed);
    let mut sequences = Sequences { call: &mut call, random, applied: Default::default() };
    let ids = states.iter().filter_map(|id| id.parse().ok());
    let found = ids.map(|id| (id, sequences.operations(id))).max_by_key(|(_, all)| all.len());
    let Some((id, operations)) = found else { return [json!([]), json!([])] };
    let preview = |operation| json!({"operations": [operation], "preview": true});
    [json!({"stateIds": [id]}), operations.into_iter().map(preview).collect()]
}

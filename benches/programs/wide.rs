//! Every tool and mode on every mod: the first call, a repeat, and a call after a save.

use std::time::Duration;

use serde_json::{Value, json};

use crate::corpus::{Corpus, LARGEST, MODS, largest_under, sample, save, text};
use crate::harness::{Client, Sandbox, examples};
use crate::table::{Table, median, time};
use crate::targets::daemon_bytes;
use crate::wire::Remote;

/// A call is printed if its repeat takes more than this many B, or its reply more bytes than this.
const SLOW: f64 = 0.25;
const WORDY: usize = 10_000;

/// Stands for the revision just before a save.
const RECENT: &str = "recent";

pub(crate) fn run(corpus: &Corpus, table: &Table) {
    let example = Sandbox::new();
    measure(
        table,
        "example",
        &example,
        "example/mod",
        example.connect_to_example(),
        &Vec::from_iter(examples().into_iter().map(|(tool, arguments)| (tool.into(), arguments))),
    );
    let only = std::env::var("HOI4D_MOD").ok();
    for name in MODS.into_iter().filter(|name| only.as_ref().is_none_or(|only| only == name)) {
        let sandbox = corpus.copy(name);
        let mut client = sandbox.connect_in("mod");
        let calls = calls(&mut client);
        let others: Vec<_> = (1..16).map(|_| sandbox.connect_in("mod")).collect();
        measure(table, name, &sandbox, "mod", client, &calls);
        table.memory(
            &format!("{name}: daemon after every tool, {} clients", others.len() + 1),
            (name == LARGEST).then_some(400.0),
            daemon_bytes(&sandbox),
        );
        other_transports(table, name, &sandbox, &calls);
    }
}

/// Every fourth call again, through the command line and over HTTP.
fn other_transports(table: &Table, name: &str, sandbox: &Sandbox, calls: &[(String, Value)]) {
    let token = "t".repeat(40);
    sandbox.write("home/token", &token);
    let config = std::fs::read(sandbox.path("home/config.json")).unwrap();
    let mut config: Value = serde_json::from_slice(&config).unwrap();
    let grant = json!({"principal": "bench", "tokenFile": "token", "workspaceIds": ["mod"]});
    config["http"] = json!({"enabled": true, "port": 0, "tokens": [grant]});
    sandbox.configure(config);
    let remote = Remote::of(sandbox, &token);
    let some = || calls.iter().step_by(4).filter(|(_, arguments)| arguments["mode"] != "compare");
    let by_command = some().map(|(tool, arguments)| {
        time(|| sandbox.stdout(&["call", "--mod-root", "mod", tool, &arguments.to_string()]))
    });
    table.time(&format!("{name}: a sample through the command line"), None, by_command);
    let by_http = some().map(|(tool, arguments)| {
        time(|| assert_eq!(remote.call(tool, arguments.clone())["status"], "ok"))
    });
    table.time(&format!("{name}: the same over HTTP"), None, by_http);
}

fn measure(
    table: &Table,
    name: &str,
    sandbox: &Sandbox,
    root: &str,
    mut client: Client,
    calls: &[(String, Value)],
) {
    let file = largest_under(&sandbox.path(root).join("events"));
    let mut rows = Vec::new();
    for (tool, arguments) in calls {
        let (mut arguments, mut reply) = (arguments.clone(), Value::Null);
        if arguments["before"] == RECENT {
            arguments["before"] = client.call("mod_index", json!({}))["revision"].take();
            file.iter().for_each(|file| save(file, "# saved"));
        }
        let mut call = || time(|| reply = client.call(tool, arguments.clone()));
        let (first, repeat) = (call(), call());
        file.iter().for_each(|file| save(file, "# saved"));
        let saved = call();
        let (bytes, choice) = (
            reply.to_string().len(),
            ["mode", "view", "analysis", "layer"].map(|field| text(&arguments[field])).concat(),
        );
        if table.in_units(repeat) > SLOW
            || bytes > WORDY
            || reply["status"] != "ok"
            || std::env::var_os("HOI4D_ALL").is_some()
        {
            let failure = if reply["status"] == "ok" {
                String::new()
            } else {
                format!(", {} {:.90}", text(&reply["code"]), text(&reply["message"]))
            };
            table.note(
                &format!("{name}: `{tool}` {choice}"),
                format!("{first:.1?}, {repeat:.1?}, {saved:.1?}, {bytes} bytes{failure}"),
            );
        }
        rows.push([first, repeat, saved]);
    }
    for (column, when) in ["first", "repeat", "after a save"].into_iter().enumerate() {
        let times = || rows.iter().map(|row| row[column]);
        let worst = times().max().unwrap_or(Duration::ZERO);
        table.time(
            &format!("{name}: {} calls, {when}, worst {:.2} B", rows.len(), table.in_units(worst)),
            None,
            [median(times())],
        );
    }
}

/// One call for each value of each tool's `mode`, `view`, `analysis` or `layer`, about ids of this mod.
fn calls(client: &mut Client) -> Vec<(String, Value)> {
    let mut one = |kind| sample(client, kind, 1, 5).pop().unwrap_or_default();
    let [event, tree, tech, flag, decision, effect, window, key, state] = [
        "event",
        "focus_tree",
        "technology",
        "country_flag",
        "decision",
        "scripted_effect",
        "gui",
        "localisation",
        "state",
    ]
    .map(&mut one);
    let has_map = client.call("map_inspect", json!({"layer": "state"}))["status"] == "ok";
    let found =
        client.call("reference_search", json!({"query": "add_ideas"}))["data"]["results"][0].take();
    let (state, start) = (state.parse::<u32>().unwrap_or(1), json!({"start": "1936.1.1"}));
    let arguments = json!({
        "source_lookup": {"symbol": event},
        "mod_index": {"namespace": event.split('.').next()},
        "impact_inspect": {"symbols": [effect]},
        "script_validate": {"source": "add_stability = 0.1"},
        "error_log": {"lines": "[effect.cpp:1]: Invalid effect 'a' in events/a.txt line : 1"},
        "localisation_inspect": {"key": key},
        "reference_search": {"query": "give a national spirit"},
        "reference_read": {"id": found["id"], "revision": found["revision"]},
        "reference_context": {"surface": "event"},
        "rename": {"kind": "flag", "from": flag, "to": "new_flag"},
        "definition_write": {"kind": "idea", "operation": "add", "id": "new_idea"},
        "localisation_write": {"entries": [{"key": "new_key", "text": "New"}]},
        "undo": {"list": true},
        "focus_inspect": {"treeId": tree},
        "focus_render": {"treeId": tree},
        "focus_rewrite": {"treeId": tree, "layoutMode": "compact", "preview": true},
        "event_inspect": {"selector": event, "to": event, "stateSubject": {"name": flag}},
        "event_render": {"selector": event},
        "tech_inspect": {"technologyId": tech},
        "tech_render": {"technologyId": tech},
        "decision_inspect": {"id": decision, "scenarios": [start]},
        "probability_inspect": {"source": tree},
        "probability_analyze": {"source": tree},
        "mechanic_test": {"test": {"id": "t", "scenario": {}, "steps": [{"kind": "effect", "source": {"kind": "scripted_effect", "id": effect}}], "assertions": [{"kind": "equals", "path": "variable.a", "expected": 0}]}},
        "package_check": {"manifest": {"id": "p", "definitions": [{"kind": "event", "id": event}]}},
        "gui_inspect": {"windowName": window},
        "gui_render": {"windowName": window},
        "map_inspect": {"stateIds": [state]},
    });
    let listed = client.request("tools/list", json!({}))["result"]["tools"].take();
    let mut calls = Vec::new();
    for tool in listed.as_array().unwrap() {
        let name = text(&tool["name"]).replace("hoi4_", "");
        let Some(base) = arguments
            .get(&name)
            .cloned()
            .or(["mod_health", "help"].contains(&&*name).then(|| json!({})))
        else {
            continue;
        };
        let choices = ["mode", "view", "analysis", "layer"].into_iter().find_map(|field| {
            Some((field, tool["inputSchema"]["properties"][field]["enum"].as_array()?))
        });
        let with = |field: &str, choice: &Value| {
            let mut arguments = base.clone();
            arguments[field] = choice.clone();
            if field == "mode" && choice == "compare" {
                arguments["before"] = RECENT.into();
            }
            arguments
        };
        let variants = choices.map_or_else(
            || vec![base.clone()],
            |(field, choices)| choices.iter().map(|choice| with(field, choice)).collect(),
        );
        calls.extend(variants.into_iter().map(|arguments| (name.clone(), arguments)));
    }
    // The mod has nothing of that kind.
    calls.retain(|(_, arguments)| !arguments.to_string().contains("\"\""));
    calls.retain(|(tool, _)| has_map || tool != "map_inspect");
    // These need more than the ids of any mod can give.
    calls.retain(|(tool, arguments)| {
        arguments["mode"] != "continuous"
            && !(tool == "decision_inspect" && arguments["mode"] == "compare")
    });
    calls.retain(|(_, arguments)| {
        arguments.get("analysis").is_none_or(|analysis| analysis == "simulate")
    });
    calls
}

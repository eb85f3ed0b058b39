//! The headline figures, each beside its target.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::corpus::{Corpus, LARGEST, largest_under, sample, save};
use crate::harness::{Client, Sandbox};
use crate::table::{RUNS, Table, time};

const GERMAN_TREE: &str = "german_focus";

pub(crate) fn index(corpus: &Corpus, table: &Table) {
    let sandbox = corpus.copy(LARGEST);
    let first_lookup = || time(|| lookup(&mut sandbox.connect_in("mod"), "pact.1"));
    let cold = table.time(
        "Empty index to first lookup",
        1.5,
        repeat(|| (empty(&sandbox), first_lookup()).1),
    );
    table.time(
        "Restart to first lookup",
        0.6,
        repeat(|| (sandbox.run(&["stop"]), first_lookup()).1),
    );
    assert_eq!(sandbox.status()["filesParsed"], 0);

    empty(&sandbox);
    let mut client = sandbox.connect_in("mod");
    let kinds = [
        "event",
        "focus",
        "idea",
        "scripted_effect",
        "country_flag",
        "character",
        "country_tag",
        "sprite",
    ];
    let ids: Vec<_> = kinds.iter().flat_map(|kind| sample(&mut client, kind, 25, 1)).collect();
    table.time("Lookup with usages", 0.01, ids.iter().map(|id| time(|| lookup(&mut client, id))));
    table.time(
        "The same from the command line",
        None,
        ids.iter().take(40).map(|id| time(|| sandbox.stdout(&["lookup", id]))),
    );
    let large = largest_under(&sandbox.path("mod/events")).unwrap();
    let save_and_look = |number| {
        save(&large, &format!("country_event = {{ id = pact.{number} }}"));
        time(|| lookup(&mut client, &format!("pact.{number}")))
    };
    table.time("Save a large file, then lookup", 0.07, (90_000..90_021).map(save_and_look));
    table.time(
        "Shim: spawn to `initialize`",
        0.03,
        (0..21).map(|_| time(|| sandbox.connect_in("mod"))),
    );
    table.memory("Shim memory", 4.0, resident_bytes(client.shim.id()));
    table.memory("Daemon after indexing and lookups", 160.0, daemon_bytes(&sandbox));

    sandbox.run(&["stop"]);
    let sandbox = sandbox.with_variable("HOI4D_FRESHNESS", "sweep");
    let mut client = sandbox.connect_in("mod");
    table.time(
        "Lookup with the stat sweep",
        0.06,
        ids.iter().map(|id| time(|| lookup(&mut client, id))),
    );

    let (root, output) = (corpus.path(LARGEST), sandbox.path("peer.cache"));
    peer(table, "CWTools `cache-vanilla`", cold, |peer| {
        peer.arg("cache-vanilla").arg("--vanilla").arg(&root).arg("--output").arg(&output)
    });
}

pub(crate) fn check(corpus: &Corpus, table: &Table) {
    let sandbox = corpus.copy(LARGEST);
    let whole = |words: &[&str]| {
        empty(&sandbox);
        time(|| assert_ne!(sandbox.run(words).status.code(), Some(2)))
    };
    let cold = table.time("Whole-mod check, empty index", 4.0, repeat(|| whole(&["check", "mod"])));
    table.time(
        "The same with `--no-daemon`",
        4.0,
        repeat(|| whole(&["check", "mod", "--no-daemon"])),
    );
    let mut client = sandbox.connect_in("mod");
    client.data("mod_health", json!({}));
    after_saves(table, &sandbox, "Save, then `mod_health`", "events", "mod_health", json!({}));
    let snippet = |number| json!({"source": format!("add_political_power = {number}\nif = {{ limit = {{ tag = GER }} add_ideas = idea_{number} }}")});
    table.time(
        "`script_validate`, a snippet",
        0.01,
        (0..41).map(|number| call(&mut client, "script_validate", snippet(number))),
    );
    let root = corpus.path(LARGEST);
    peer(table, "CWTools `validate`", cold, |peer| {
        peer.arg("validate").arg("--directory").arg(&root)
    });
}

pub(crate) fn tools(corpus: &Corpus, table: &Table) {
    let sandbox = corpus.copy(LARGEST);
    let mut client = sandbox.connect_in("mod");
    let verbs = ["give a country", "check for", "remove", "how do I change"];
    let nouns =
        ["a national spirit", "war support", "an alliance", "a state's owner", "a general's trait"];
    let queries: Vec<_> =
        verbs.iter().flat_map(|verb| nouns.map(|noun| format!("{verb} {noun}"))).collect();
    table.time(
        "`reference_search`",
        0.01,
        queries.iter().map(|query| call(&mut client, "reference_search", json!({"query": query}))),
    );

    let effects = sample(&mut client, "scripted_trigger", 300, 1).into_iter().chain(sample(
        &mut client,
        "scripted_effect",
        300,
        1,
    ));
    let wide = effects.filter_map(|id| {
        let files = client.data("impact_inspect", json!({"symbols": [id], "maxDepth": 1}))["affectedFileCount"].as_u64()?;
        let kind = client.data("source_lookup", json!({"symbol": id}))["definitions"][0]["kind"].take();
        (24..=35).contains(&files).then(|| json!({"kind": kind, "from": id, "to": format!("{id}_2"), "apply": true}))
    });
    let renames: Vec<_> = wide.take(RUNS).collect();
    table.time(
        "Rename across 25 to 35 files, applied",
        1.0,
        renames.into_iter().map(|rename| call(&mut client, "rename", rename)),
    );

    let tree = json!({"treeId": GERMAN_TREE});
    first(table, &sandbox, "`focus_inspect`, first", 0.25, "focus_inspect", tree.clone());
    after_saves(
        table,
        &sandbox,
        "`focus_inspect`, after a save",
        "common/national_focus",
        "focus_inspect",
        tree,
    );
    first(
        table,
        &sandbox,
        "`event_inspect` scan, first",
        2.0,
        "event_inspect",
        json!({"mode": "scan"}),
    );
    after_saves(
        table,
        &sandbox,
        "`event_inspect` scan, after a save",
        "events",
        "event_inspect",
        json!({"mode": "scan"}),
    );
    let (events, flags) =
        (sample(&mut client, "event", 41, 2), sample(&mut client, "country_flag", 41, 2));
    table.time(
        "Event trace",
        0.03,
        events
            .iter()
            .map(|id| call(&mut client, "event_inspect", json!({"mode": "trace", "selector": id}))),
    );
    let flow = |name| json!({"mode": "state_flow", "stateSubject": {"kind": "country_flag", "name": name}});
    table.time(
        "Event state flow",
        0.03,
        flags.iter().map(|name| call(&mut client, "event_inspect", flow(name))),
    );
    first(
        table,
        &sandbox,
        "`tech_inspect` lint, first",
        0.5,
        "tech_inspect",
        json!({"mode": "lint"}),
    );
    table.time(
        "`probability_inspect`",
        0.03,
        events.iter().filter_map(|id| {
            if_it_works(&mut client, "probability_inspect", json!({"source": id}))
        }),
    );
    first(
        table,
        &sandbox,
        "The first call that runs the history files",
        None,
        "probability_inspect",
        json!({"source": GERMAN_TREE}),
    );
    let options = "option = { ai_chance = { modifier = { factor = 4 has_stability > 0.5 } \
        modifier = { factor = 0.2 has_war_support < 0.3 } } } \
        option = { ai_chance = { modifier = { add = 3 has_political_power > 100 } } }";
    let inputs = [("stability", 1), ("war_support", 1), ("political_power", 300)]
        .map(|(path, max)| json!({"path": path, "range": {"min": 0, "max": max}}));
    let simulation = json!({"analysis": "simulate", "source": options, "samples": 1_000_000, "scenario": {"uncertainInputs": inputs}});
    table.time(
        "A million samples of three uncertain facts",
        1.0,
        repeat(|| call(&mut client, "probability_analyze", simulation.clone())),
    );
}

pub(crate) fn pictures(corpus: &Corpus, table: &Table) {
    let sandbox = corpus.copy(LARGEST);
    first(
        table,
        &sandbox,
        "`focus_render` with icons, first",
        1.2,
        "focus_render",
        json!({"treeId": GERMAN_TREE}),
    );
    first(
        table,
        &sandbox,
        "`tech_render`, first",
        1.0,
        "tech_render",
        json!({"view": "folder", "folderId": "infantry_folder"}),
    );

    let sandbox = corpus.copy("new-aor");
    let mut client = sandbox.connect_in("mod");
    let scripts = sample(&mut client, "scripted_gui", 21, 1);
    let window = |id: &String| {
        let found = client.call(
            "source_lookup",
            json!({"symbol": id, "kind": "scripted_gui", "keyPath": ["window_name"]}),
        );
        Some(
            found["data"]["definitions"][0]["text"]
                .as_str()?
                .split('=')
                .nth(1)?
                .trim()
                .trim_matches('"')
                .to_owned(),
        )
    };
    let windows: Vec<_> = scripts.iter().filter_map(window).collect();
    table.time(
        "`gui_render`, a window of `new-aor`, first",
        0.5,
        windows
            .iter()
            .filter_map(|name| if_it_works(&mut client, "gui_render", json!({"windowName": name}))),
    );

    let sandbox = corpus.copy("bakasekai");
    first(table, &sandbox, "Map: first full render", 2.0, "map_inspect", json!({"layer": "state"}));
    let mut client = sandbox.connect_in("mod");
    let states: Vec<u32> =
        sample(&mut client, "state", 41, 1).iter().map(|id| id.parse().unwrap()).collect();
    let look = |id| json!({"stateIds": [id], "lookupOnly": true});
    table.time(
        "Map: look up a state",
        0.01,
        states.iter().map(|id| call(&mut client, "map_inspect", look(id))),
    );
    let mut rewrite = |id, operation: fn(u32, &[Value]) -> Value| {
        let provinces = client.data("map_inspect", look(id))["states"][0]["provinces"].take();
        let provinces = provinces.as_array().filter(|all| all.len() > 3)?;
        if_it_works(&mut client, "map_rewrite", json!({"operations": [operation(*id, provinces)]}))
    };
    let split = |id, provinces: &[Value]| json!({"kind": "split_state", "sourceStateId": id, "provinceIds": provinces[..2]});
    let splits = states.iter().filter_map(|id| rewrite(id, split));
    table.time("Map: split a state, applied", 2.0, splits.take(RUNS));
    let merge = |_, provinces: &[Value]| json!({"kind": "merge_provinces", "sourceProvinceIds": [provinces[1]], "targetProvinceId": provinces[0]});
    let merges = states.iter().rev().filter_map(|id| rewrite(id, merge));
    table.time("Map: merge two provinces, applied", None, merges.take(RUNS));
}

pub(crate) fn daemon_bytes(sandbox: &Sandbox) -> u64 {
    sandbox.status()["rssBytes"].as_u64().unwrap_or_default()
}

fn repeat(measure: impl FnMut() -> Duration) -> impl Iterator<Item = Duration> {
    std::iter::repeat_with(measure).take(RUNS)
}

fn call(client: &mut Client, tool: &str, arguments: Value) -> Duration {
    time(|| client.data(tool, arguments))
}

/// A refusal, as for an event without weights, is no sample.
fn if_it_works(client: &mut Client, tool: &str, arguments: Value) -> Option<Duration> {
    let mut is_ok = false;
    let took = time(|| is_ok = client.call(tool, arguments)["status"] == "ok");
    is_ok.then_some(took)
}

fn lookup(client: &mut Client, id: &str) -> Value {
    client.data("source_lookup", json!({"symbol": id}))
}

fn empty(sandbox: &Sandbox) {
    sandbox.run(&["stop"]);
    let _ = fs::remove_dir_all(sandbox.path("home/index"));
}

/// Each run has a new daemon, whose index is ready.
fn first(
    table: &Table,
    sandbox: &Sandbox,
    work: &str,
    target: impl Into<Option<f64>>,
    tool: &str,
    arguments: Value,
) {
    let run = || {
        sandbox.run(&["stop"]);
        let mut client = sandbox.connect_in("mod");
        client.data("mod_index", json!({"mode": "next_id", "namespace": "a"}));
        call(&mut client, tool, arguments.clone())
    };
    table.time(work, target, repeat(run));
}

/// The saved file is the largest in `folder`.
fn after_saves(
    table: &Table,
    sandbox: &Sandbox,
    work: &str,
    folder: &str,
    tool: &str,
    arguments: Value,
) {
    let (mut client, file) =
        (sandbox.connect_in("mod"), largest_under(&sandbox.path("mod").join(folder)).unwrap());
    client.data(tool, arguments.clone());
    let run = |number| {
        let addition = match folder {
            "events" => format!(
                "country_event = {{ id = pact.{number} hidden = yes is_triggered_only = yes }}"
            ),
            _ => format!("shared_focus = {{ id = focus_{number} }}"),
        };
        save(&file, &addition);
        call(&mut client, tool, arguments.clone())
    };
    table.time(work, 0.25, (91_000..91_011).map(run));
}

/// Runs the Rust port of CWTools, if `CWTOOLS` names its program and `CWTOOLS_RULES` its rules.
fn peer(
    table: &Table,
    work: &str,
    own: Duration,
    arguments: impl Fn(&mut Command) -> &mut Command,
) {
    let Some((program, rules)) = std::env::var_os("CWTOOLS").zip(std::env::var_os("CWTOOLS_RULES"))
    else {
        return;
    };
    let mut command = Command::new(program);
    arguments(&mut command)
        .args(["--game", "hoi4", "--rules"])
        .arg(rules)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let theirs = table.time(
        work,
        None,
        repeat(|| time(|| assert!(matches!(command.status().unwrap().code(), Some(0 | 1))))),
    );
    table.note("hoi4d is faster by", format!("{:.1} times", theirs.div_duration_f64(own)));
}

/// On Linux; elsewhere 0.
fn resident_bytes(process: u32) -> u64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let kibibytes = status.lines().find_map(|line| {
        line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse::<u64>().ok()
    });
    kibibytes.unwrap_or_default() << 10
}

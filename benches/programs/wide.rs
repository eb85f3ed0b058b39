//! Every tool and mode on every mod: the first call, a repeat, a call after a save, and calls about
//! other ids, which no cache can answer whole.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use crate::calls::{self, Call, RECENT};
use crate::corpus::{Corpus, LARGEST, MODS, largest_under, save, seed, text};
use crate::harness::{Client, Sandbox, examples};
use crate::table::{RUNS, Table, median, time};
use crate::targets::daemon_bytes;
use crate::wire::Remote;

/// A call is printed if it is warm and takes more than this many B, or its reply more bytes than this.
const SLOW: f64 = 0.25;
const WORDY: usize = 10_000;

pub(crate) fn run(corpus: &Corpus, table: &Table) {
    let example = Sandbox::new();
    measure(
        table,
        "example",
        &example,
        "example/mod",
        &mut example.connect_to_example(),
        &Vec::from_iter(examples().into_iter().map(|(tool, arguments)| (tool.into(), arguments))),
    );
    let only = std::env::var("HOI4D_MOD").ok();
    for name in MODS.into_iter().filter(|name| only.as_ref().is_none_or(|only| only == name)) {
        let sandbox = corpus.copy(name);
        let mut client = sandbox.connect_in("mod");
        let calls = calls::of(&sandbox, &mut client, seed());
        let others: Vec<_> = (1..16).map(|_| sandbox.connect_in("mod")).collect();
        let calls = measure(table, name, &sandbox, "mod", &mut client, &calls);
        table.memory(
            &format!("{name}: daemon after every tool, {} clients", others.len() + 1),
            (name == LARGEST).then_some(400.0),
            daemon_bytes(&sandbox),
        );
        other_ids(table, name, &sandbox, &mut client);
        other_transports(table, name, &sandbox, &calls);
    }
}

/// Each call once more for each of several seeds. What is only previewed is then applied and undone.
fn other_ids(table: &Table, name: &str, sandbox: &Sandbox, client: &mut Client) {
    let (file, mut rows) =
        (largest_under(&sandbox.path("mod/events")), [(); 2].map(|()| BTreeMap::new()));
    for round in 1..=2 * RUNS as u64 {
        let applies = round > RUNS as u64;
        for mut call in calls::of(sandbox, client, seed() * 100 + round) {
            if applies && call.1["preview"] != true {
                continue;
            } else if applies {
                call.1["preview"] = false.into();
            }
            let (time, reply) = timed(client, &call, file.as_deref());
            let own: &mut Vec<_> =
                rows[usize::from(applies)].entry(calls::label(&call)).or_default();
            own.extend((reply["status"] != "error").then_some(time));
            if reply["data"]["applied"] == true {
                client.data("undo", json!({}));
                client.data("mod_health", json!({}));
            }
        }
    }
    for (times, when) in rows.into_iter().zip(["other ids", "applied"]) {
        for (label, times) in &times {
            if times.iter().any(|&time| table.in_units(time) > SLOW) || shows_all() {
                table.note(&format!("{name}: {label}, {when}"), format!("{times:.0?}"));
            }
        }
        let medians = times
            .iter()
            .filter(|it| !it.1.is_empty())
            .map(|(label, own)| (median(own.clone()), label));
        if let Some((time, label)) = medians.max() {
            let target = (when == "other ids").then_some(SLOW);
            table.time(&format!("{name}: {when}, the slowest, {label}"), target, [time]);
        }
        summarize(table, name, when, times.into_values().flatten().collect());
    }
}

fn shows_all() -> bool {
    std::env::var_os("HOI4D_ALL").is_some()
}

/// `file` is saved if the call compares two revisions.
fn timed(client: &mut Client, (tool, arguments): &Call, file: Option<&Path>) -> (Duration, Value) {
    let (mut arguments, mut reply) = (arguments.clone(), Value::Null);
    if arguments["before"] == RECENT {
        arguments["before"] = client.call("mod_index", json!({}))["revision"].take();
        file.inspect(|file| save(file, "# saved"));
    }
    if arguments["analysisId"] == RECENT {
        let source = json!({"source": "option = { } option = { }"});
        arguments["analysisId"] = client.data("probability_inspect", source)["analysisId"].take();
    }
    (time(|| reply = client.call(tool, arguments)), reply)
}

fn summarize(table: &Table, name: &str, when: &str, times: Vec<Duration>) {
    let worst = table.in_units(times.iter().copied().max().unwrap_or_default());
    table.time(&format!("{name}: {} calls, {when}, worst {worst:.2} B", times.len()), None, times);
}

/// Every fourth call again, through the command line and over HTTP.
fn other_transports(table: &Table, name: &str, sandbox: &Sandbox, calls: &[Call]) {
    let token = "t".repeat(40);
    sandbox.write("home/token", &token);
    let config = std::fs::read(sandbox.path("home/config.json")).unwrap();
    let mut config: Value = serde_json::from_slice(&config).unwrap();
    let grant = json!({"principal": "bench", "tokenFile": "token", "workspaceIds": ["mod"]});
    config["http"] = json!({"enabled": true, "port": 0, "tokens": [grant]});
    sandbox.configure(config);
    let remote = Remote::of(sandbox, &token);
    // The others need an earlier call of their own client, or name a local folder.
    let stands_alone = |(_, it): &&Call| {
        it["before"] != RECENT
            && ["analysisId", "jobId", "other"].iter().all(|own| it[own].is_null())
    };
    let some = || calls.iter().step_by(4).filter(stands_alone);
    let by_command = some().map(|(tool, arguments)| {
        time(|| sandbox.stdout(&["call", "--mod-root", "mod", tool, &arguments.to_string()]))
    });
    table.time(&format!("{name}: a sample through the command line"), None, by_command);
    let by_http = some().map(|(tool, arguments)| {
        time(|| assert_eq!(remote.call(tool, arguments.clone())["status"], "ok"))
    });
    table.time(&format!("{name}: the same over HTTP"), None, by_http);
}

/// Gives the calls that succeeded.
fn measure(
    table: &Table,
    name: &str,
    sandbox: &Sandbox,
    root: &str,
    client: &mut Client,
    calls: &[Call],
) -> Vec<Call> {
    let file = largest_under(&sandbox.path(root).join("events"));
    let (mut rows, mut sound) = (Vec::new(), Vec::new());
    for call in calls {
        let mut run = || timed(client, call, file.as_deref());
        let (first, repeat) = (run().0, run().0);
        file.iter().for_each(|file| save(file, "# saved"));
        let (saved, reply) = run();
        let bytes = reply.to_string().len();
        if table.in_units(repeat.max(saved)) > SLOW
            || bytes > WORDY
            || reply["status"] != "ok"
            || shows_all()
        {
            let failure = if reply["status"] == "ok" {
                String::new()
            } else {
                format!(", {} {:.90}", text(&reply["code"]), text(&reply["message"]))
            };
            table.note(
                &format!("{name}: {}", calls::label(call)),
                format!("{first:.1?}, {repeat:.1?}, {saved:.1?}, {bytes} bytes{failure}"),
            );
        }
        rows.push([first, repeat, saved]);
        sound.extend((reply["status"] == "ok").then(|| call.clone()));
    }
    for (column, when) in ["first", "repeat", "after a save"].into_iter().enumerate() {
        summarize(table, name, when, rows.iter().map(|row| row[column]).collect());
    }
    sound
}

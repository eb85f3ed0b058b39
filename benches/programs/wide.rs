//! Every tool and mode on every mod: the first call, a repeat, and a call after a save.

use std::time::Duration;

use serde_json::{Value, json};

use crate::calls::{self, CHOICES, Call, RECENT};
use crate::corpus::{Corpus, LARGEST, MODS, largest_under, save, text};
use crate::harness::{Client, Sandbox, examples};
use crate::table::{Table, median, time};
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
        example.connect_to_example(),
        &Vec::from_iter(examples().into_iter().map(|(tool, arguments)| (tool.into(), arguments))),
    );
    let only = std::env::var("HOI4D_MOD").ok();
    for name in MODS.into_iter().filter(|name| only.as_ref().is_none_or(|only| only == name)) {
        let sandbox = corpus.copy(name);
        let mut client = sandbox.connect_in("mod");
        let calls = calls::of(&sandbox, &mut client);
        let others: Vec<_> = (1..16).map(|_| sandbox.connect_in("mod")).collect();
        let calls = measure(table, name, &sandbox, "mod", client, &calls);
        table.memory(
            &format!("{name}: daemon after every tool, {} clients", others.len() + 1),
            (name == LARGEST).then_some(400.0),
            daemon_bytes(&sandbox),
        );
        other_transports(table, name, &sandbox, &calls);
    }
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
    mut client: Client,
    calls: &[Call],
) -> Vec<Call> {
    let file = largest_under(&sandbox.path(root).join("events"));
    let (mut rows, mut sound) = (Vec::new(), Vec::new());
    for own @ (tool, arguments) in calls {
        let (mut arguments, mut reply) = (arguments.clone(), Value::Null);
        if arguments["before"] == RECENT {
            arguments["before"] = client.call("mod_index", json!({}))["revision"].take();
            file.iter().for_each(|file| save(file, "# saved"));
        }
        let mut call = || {
            let mut arguments = arguments.clone();
            if arguments["analysisId"] == RECENT {
                let source = json!({"source": "option = { } option = { }"});
                arguments["analysisId"] =
                    client.data("probability_inspect", source)["analysisId"].take();
            }
            time(|| reply = client.call(tool, arguments))
        };
        let (first, repeat) = (call(), call());
        file.iter().for_each(|file| save(file, "# saved"));
        let saved = call();
        let (bytes, choice) =
            (reply.to_string().len(), CHOICES.map(|field| text(&arguments[field])).concat());
        if table.in_units(repeat.max(saved)) > SLOW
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
        sound.extend((reply["status"] == "ok").then(|| own.clone()));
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
    sound
}

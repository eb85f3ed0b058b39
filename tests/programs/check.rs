//! `hoi4d check`, with and without the daemon.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::Sandbox;

const FILE: &str = "one/common/scripted_effects/checked.txt";

fn faulty() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.small_mod("one", "raise_morale");
    sandbox.write(FILE, "a = { add_stabilty = 1 }");
    sandbox
}

#[test]
fn the_exit_code_tells_errors_from_failure() {
    let sandbox = faulty();
    let alone = sandbox.run(&["check", "one", "--format", "json", "--no-daemon"]);
    assert!(alone.status.code() == Some(1) && !sandbox.path("home").exists());
    let report: Value = serde_json::from_slice(&alone.stdout).unwrap();
    assert_eq!(report["findings"][0]["code"], "REF_UNKNOWN_EFFECT");
    assert_eq!(sandbox.run(&["check", "one", "--format", "json"]).stdout, alone.stdout);
    let annotations = sandbox.run(&["check", "./one", "--format", "github"]).stdout;
    assert!(annotations.starts_with(format!("::error file={FILE},line=1,").as_bytes()));
    assert_eq!(sandbox.run(&["check", "absent"]).status.code(), Some(2));
    assert_eq!(sandbox.run(&["check", "one", "--baseline", "absent"]).status.code(), Some(2));
}

#[test]
fn a_baseline_or_the_config_silences_findings() {
    let sandbox = faulty();
    sandbox.stdout(&["check", "one", "--write-baseline", "known.json"]);
    sandbox.write(FILE, "\n\na = { add_stabilty = 1 }");
    assert_eq!(sandbox.run(&["check", "one", "--baseline", "known.json"]).status.code(), Some(0));
    sandbox.write(FILE, "a = { add_stabilty = 1 add_stabilty = 2 }");
    assert_eq!(sandbox.run(&["check", "one", "--baseline", "known.json"]).status.code(), Some(1));
    sandbox.configure(json!({"ignore": [{"code": "REF_UNKNOWN_*"}]}));
    assert_eq!(sandbox.run(&["check", "one"]).status.code(), Some(0));
}

#[test]
fn watching_reports_again_after_a_save() {
    let sandbox = faulty();
    let mut command = sandbox.command(env!("CARGO_BIN_EXE_hoi4d"));
    let mut watcher =
        command.args(["check", "one", "--watch"]).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(watcher.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut totals = lines.filter(|line| line.contains(" warnings, "));
    let first = totals.next();
    sandbox.write(FILE, "a = { add_stability = 1 }");
    let second = totals.next();
    watcher.kill().unwrap();
    watcher.wait().unwrap();
    assert!(first.unwrap().starts_with("1 error") && second.unwrap().starts_with("0 errors"));
}

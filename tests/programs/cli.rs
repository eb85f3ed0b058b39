//! The commands that a person runs.

use serde_json::{Value, json};

use crate::harness::Sandbox;

#[test]
fn status_never_starts_the_daemon_and_then_describes_it() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(&["status"]).status.code(), Some(3));
    assert_eq!(sandbox.status()["running"], false);
    assert!(sandbox.stdout(&["stop"]).contains("not running") && !sandbox.path("home").exists());

    sandbox.small_mod("one", "raise_morale");
    sandbox.stdout(&["call", "mod_index", "--mod-root", "one"]);
    let status = sandbox.status();
    assert!(status["rssBytes"].as_u64() > Some(0) && status["filesParsed"].as_u64() > Some(0));
    assert!(status["clients"] == 0 && status["version"] == env!("CARGO_PKG_VERSION"));
    let workspace = &status["workspaces"][0];
    assert!(
        workspace["id"] == "one" && workspace["state"] == "ready" && workspace["definitions"] == 1
    );
    assert!(
        workspace["root"].is_string()
            && workspace["revision"].is_string()
            && workspace["files"].is_u64()
    );
    let text = sandbox.stdout(&["status"]);
    assert!(text.contains("one: ready") && text.contains("from a flag"), "{text}");
}

#[test]
fn call_prints_the_envelope_and_exits_by_its_status() {
    let sandbox = Sandbox::new();
    sandbox.small_mod("one", "raise_morale");
    let cases = [
        (r#"{"symbol": "raise_morale"}"#, 0, "ok"),
        (r#"{"symbol": "raise_moral"}"#, 1, "error"),
        ("{symbol: x}", 1, "error"),
    ];
    for (arguments, exit, status) in cases {
        let output = sandbox.run(&["call", "source_lookup", arguments]);
        let envelope: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((output.status.code(), &envelope["status"]), (Some(exit), &json!(status)));
    }
}

#[test]
fn lookup_shows_definitions_usages_and_near_names() {
    let sandbox = Sandbox::new();
    sandbox.small_mod("one", "raise_morale");
    sandbox.write("one/common/scripted_effects/use.txt", "parade = {\n\traise_morale = yes\n}\n");
    let text = sandbox.stdout(&["lookup", "raise_morale"]);
    assert!(text.contains("common/scripted_effects/raise_morale.txt:1"), "{text}");
    assert!(text.contains("use.txt:2") && text.contains("raise_morale = yes"), "{text}");
    let missed = sandbox.run(&["lookup", "raise_moral"]);
    assert_eq!(missed.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&missed.stderr).contains("raise_morale"), "{missed:?}");
}

#[test]
fn the_debug_log_records_calls_without_their_text() {
    let sandbox = Sandbox::new();
    sandbox.small_mod("one", "secret_name");
    let mut client = sandbox.connect_in("one");
    client.defined_in("secret_name");
    assert!(!sandbox.stdout(&["logs"]).contains("source_lookup"));
    sandbox.configure(json!({"logLevel": "debug"}));
    sandbox.status();
    client.defined_in("secret_name");
    let log = sandbox.stdout(&["logs"]);
    assert!(log.contains("source_lookup") && !log.contains("secret_name"), "{log}");
    assert_eq!(sandbox.stdout(&["logs", "-n", "1"]).lines().count(), 1);
}

#[test]
fn completions_name_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(Sandbox::new().stdout(&["completions", shell]).contains("print-client-config"));
    }
}

#[test]
fn test_exits_by_its_cases_and_writes_junit() {
    let sandbox = Sandbox::new();
    sandbox.small_mod("one", "raise_morale");
    let exit = |flags: &[&str]| {
        sandbox.run(&[&["test", "one", "--junit", "out.xml"], flags].concat()).status.code()
    };
    assert_eq!(exit(&[]), Some(2), "a mod without suites has passed nothing");
    let case = |id: &str, state: Value| {
        json!({"id": id, "test": {
            "scenario": {"state": state},
            "steps": [{"source": {"kind": "scripted_effect", "id": "raise_morale"}}],
            "assertions": [{"path": "stability", "expected": 0.6}],
        }})
    };
    let cases = [case("known", json!({"stability": 0.5})), case("<open>", json!({}))];
    sandbox.write("one/tests/a.suite.json", json!({"cases": cases}).to_string());
    assert_eq!([exit(&["--allow-unresolved"]), exit(&["--no-daemon"])], [Some(0), Some(1)]);
    let report = std::fs::read_to_string(sandbox.path("out.xml")).unwrap();
    assert!(
        report.contains("tests=\"2\" failures=\"1\"") && report.contains("&lt;open&gt;"),
        "{report}"
    );
}

//! The protocol as clients meet it: revisions, the tool list, progress, budgets and resources.

use serde_json::{Value, json};

use crate::harness::{Client, SHIM, Sandbox, envelope};

fn tool_names(client: &mut Client) -> Vec<String> {
    let tools = client.request("tools/list", json!({}))["result"]["tools"].take();
    tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
}

#[test]
fn each_handshake_revision_is_answered_in_kind_before_any_indexing() {
    let sandbox = Sandbox::new();
    let root = sandbox.small_mod("one", "raise_morale");
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut client = Client::spawn(sandbox.command(SHIM).current_dir(&root));
        assert_eq!(client.initialize(revision)["result"]["protocolVersion"], revision);
        assert!(tool_names(&mut client).contains(&"hoi4_source_lookup".to_owned()));
    }
    assert_eq!(sandbox.status()["workspaces"], json!([]));
}

#[test]
fn the_stateless_revision_needs_no_handshake_even_across_a_restart() {
    let sandbox = Sandbox::new();
    let root = sandbox.small_mod("one", "raise_morale");
    let mut client = Client::spawn(sandbox.command(SHIM).current_dir(root));
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
    });
    let discovered = client.request("server/discover", json!({"_meta": meta}));
    assert!(discovered["result"]["supportedVersions"].to_string().contains("2026-07-28"));
    for _ in 0..2 {
        let response = client.request("tools/call", json!({"name": "mod_index", "_meta": meta}));
        assert_eq!(envelope(&response)["status"], "ok");
        sandbox.kill_daemon();
    }
}

#[test]
fn the_tool_list_keeps_the_rules_that_clients_impose() {
    let sandbox = Sandbox::new();
    let tools = sandbox.connect(&[]).request("tools/list", json!({}))["result"]["tools"].take();
    assert!(tools.to_string().len() <= 40_000, "{} bytes", tools.to_string().len());
    for tool in tools.as_array().unwrap() {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        assert!(
            name.len() <= 50
                && name.bytes().all(|it| it.is_ascii_lowercase() || b"4_".contains(&it))
        );
        assert_eq!(schema["type"], "object", "{name}");
        assert!(["oneOf", "anyOf", "allOf"].iter().all(|key| schema.get(key).is_none()), "{name}");
        let text = schema.to_string();
        assert!(
            text.len() < 4000 && !text.contains("\"$ref\"") && !text.contains("\"$schema\""),
            "{name}"
        );
        assert!(
            tool.get("outputSchema").is_none() && tool["annotations"]["readOnlyHint"].is_boolean()
        );
    }
}

#[test]
fn flags_shape_the_list_and_every_name_form_is_called() {
    let sandbox = Sandbox::new();
    sandbox.small_mod("one", "raise_morale");
    let mut client =
        sandbox.connect(&["--mod-root=one", "--tool-names", "dotted", "--tools", "job"]);
    assert_eq!(tool_names(&mut client), ["hoi4.job_inspect", "hoi4.job_cancel"]);
    for name in ["hoi4_mod_index", "hoi4.mod_index", "mod_index"] {
        assert_eq!(client.call(name, json!({}))["status"], "ok");
    }
    let refusal = sandbox.connect(&["--tools", "sorce"]).request("tools/list", json!({}));
    assert!(refusal["error"]["message"].to_string().contains("source"), "{refusal}");
    assert_eq!(sandbox.command(SHIM).arg("--mod").output().unwrap().status.code(), Some(2));
}

#[test]
fn a_reply_is_one_envelope_in_both_forms_and_a_failure_says_what_to_do() {
    let sandbox = Sandbox::new();
    sandbox.small_mod("one", "raise_morale");
    let mut client = sandbox.connect_in("one");
    let response = client.request("tools/call", json!({"name": "mod_index"}));
    let reply = envelope(&response);
    assert_eq!(response["result"]["structuredContent"], reply);
    assert!(reply["workspaceId"] == "one" && reply["revision"].is_string());
    assert!(reply.get("diagnostics").is_none() && reply.get("artifacts").is_none());

    let response =
        client.request("tools/call", json!({"name": "source_lookup", "arguments": {"symbl": "x"}}));
    let failure = envelope(&response);
    assert_eq!(response["result"]["isError"], true);
    assert!(failure["status"] == "error" && failure["code"] == "INVALID_ARGUMENTS");
    assert!(failure["message"].is_string() && failure["next"].is_string());
}

#[test]
fn a_cold_scan_reports_rising_progress_to_a_client_that_asks() {
    let sandbox = Sandbox::new();
    for number in 0..50 {
        sandbox.small_mod("one", &format!("effect_{number}"));
    }
    let mut client = sandbox.connect_in("one");
    client.request("tools/call", json!({"name": "mod_index", "_meta": {"progressToken": "scan"}}));
    let reports: Vec<&Value> = client.inbox.iter().map(|message| &message["params"]).collect();
    assert!(!reports.is_empty() && reports.iter().all(|report| report["progressToken"] == "scan"));
    assert!(reports.is_sorted_by(|a, b| a["progress"].as_f64() < b["progress"].as_f64()));
}

#[test]
fn bad_lines_are_refused_and_the_session_goes_on() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.connect(&[]);
    let huge = json!({"jsonrpc": "2.0", "id": "huge", "method": "x".repeat(17 << 20)}).to_string();
    let lines = [
        ("not json", -32700),
        (r#"{"id": 7, "method": "ping"}"#, -32600),
        (r#"[{"jsonrpc": "2.0", "id": 7, "method": "ping"}]"#, -32600),
        (r#"{"jsonrpc": "2.0", "id": 7, "method": "no/such"}"#, -32601),
        (&huge, -32600),
    ];
    for (line, code) in lines {
        client.send_line(line);
        assert_eq!(client.receive().unwrap()["error"]["code"], code, "{line:.60}");
    }
    client.send_line("\u{feff}{\"jsonrpc\": \"2.0\", \"id\": 9, \"method\": \"ping\"}\r");
    assert_eq!(client.answer(9)["result"], json!({}));
}

#[test]
fn a_missing_artifact_is_named_as_such() {
    let sandbox = Sandbox::new();
    let response = sandbox
        .connect(&[])
        .request("resources/read", json!({"uri": "hoi4d://artifact/a/b/c.png"}));
    assert_eq!(response["error"]["data"]["code"], "ARTIFACT_NOT_FOUND");
}

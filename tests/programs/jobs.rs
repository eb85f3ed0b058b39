//! Background calls, as clients and restarts see them.

use serde_json::{Value, json};

use crate::harness::{Client, Sandbox};

fn started() -> (Sandbox, Client) {
    let sandbox = Sandbox::new();
    sandbox.small_mod("one", "raise_morale");
    let client = sandbox.connect_in("one");
    (sandbox, client)
}

fn begin(client: &mut Client) -> Value {
    client.data("source_lookup", json!({"symbol": "raise_morale", "background": true}))["jobId"]
        .take()
}

fn outcome(client: &mut Client, id: &Value) -> Value {
    client.call("job_inspect", json!({"jobId": id, "waitSeconds": 50}))
}

#[test]
fn a_result_is_the_foregrounds_and_survives_a_crash_for_any_client() {
    let (sandbox, mut client) = started();
    let id = begin(&mut client);
    let expected = client.call("source_lookup", json!({"symbol": "raise_morale"}));
    assert_eq!(outcome(&mut client, &id)["data"]["result"], expected);
    sandbox.kill_daemon();
    let mut other = sandbox.connect_in("home");
    assert_eq!(outcome(&mut other, &id)["data"]["result"], expected);
    assert_eq!(other.data("job_cancel", json!({"jobId": id}))["state"], "completed");
}

#[test]
fn a_mistaken_call_is_refused_before_it_becomes_a_job() {
    let (_sandbox, mut client) = started();
    for arguments in
        [json!({"symbl": "x", "background": true}), json!({"symbol": "x", "background": 3})]
    {
        assert_eq!(client.call("source_lookup", arguments)["code"], "INVALID_ARGUMENTS");
    }
}

#[test]
fn a_job_that_a_crash_cut_short_says_so() {
    let (sandbox, mut client) = started();
    let id = begin(&mut client);
    outcome(&mut client, &id);
    sandbox.kill_daemon();
    let file = format!("home/jobs/{}.json", id.as_str().unwrap());
    let record = std::fs::read_to_string(sandbox.path(&file)).unwrap();
    sandbox.write(&file, record.replace("\"completed\"", "\"running\""));
    assert_eq!(outcome(&mut client, &id)["code"], "JOB_INTERRUPTED");
    let next = begin(&mut client);
    assert_eq!(outcome(&mut client, &next)["data"]["state"], "completed", "no lock is left");
}

#[test]
fn deadlines_and_expiry_have_their_codes() {
    let (sandbox, mut client) = started();
    sandbox.configure(json!({"jobDeadlineSeconds": 1e-9}));
    let id = begin(&mut client);
    assert_eq!(outcome(&mut client, &id)["code"], "JOB_DEADLINE_EXCEEDED");
    sandbox.configure(json!({"jobRetentionHours": 0}));
    for id in [id, json!("job_../../config")] {
        assert_eq!(outcome(&mut client, &id)["code"], "JOB_NOT_FOUND");
    }
}

#[test]
fn a_request_key_runs_one_call_once() {
    let (sandbox, mut client) = started();
    let call = json!({"symbol": "raise_morale", "requestKey": "mine"});
    let first = client.call("source_lookup", call.clone());
    sandbox.write("one/common/scripted_effects/raise_morale.txt", "");
    assert!(first["status"] == "ok" && client.call("source_lookup", call) == first);
    let other = client.call("source_lookup", json!({"symbol": "other", "requestKey": "mine"}));
    assert_eq!(other["code"], "JOB_KEY_CONFLICT");
}

//! Each rule of the HTTP listener, on loopback.

mod wire;

use std::io::Write;
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::harness::{Sandbox, wait_until};
use wire::{Remote, Response};

const ANN: &str = "ann-ann-ann-ann-ann-ann-ann-ann-ann";
const BOB: &str = "bob-bob-bob-bob-bob-bob-bob-bob-bob";

fn merged(mut base: Value, changes: &Value) -> Value {
    base.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    base.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    base
}

/// Ann has `one`; Bob has `two` and may read `one`.
fn configure(sandbox: &Sandbox, changes: Value) {
    let http = json!({"enabled": true, "port": 0, "tokens": [
        {"principal": "ann", "tokenEnv": "ANN_TOKEN", "workspaceIds": ["one"]},
        {"principal": "bob", "tokenFile": "bob", "workspaceIds": ["two"], "readOnlyWorkspaceIds": ["one"]},
    ]});
    sandbox.configure(json!({
        "gameRoot": "../game",
        "workspaces": [{"id": "one", "root": "../one"}, {"id": "two", "root": "../two"}],
        "http": merged(http, &changes),
    }));
}

fn serving(changes: Value) -> Sandbox {
    let sandbox = Sandbox::new().with_variable("ANN_TOKEN", ANN);
    for name in ["one", "two", "game"] {
        sandbox.small_mod(name, &format!("in_{name}"));
    }
    sandbox.write("home/bob", format!("{BOB}\r\n"));
    configure(&sandbox, changes);
    sandbox.stdout(&["start"]);
    sandbox
}

#[test]
fn it_is_off_until_enabled_and_then_shares_the_index() {
    let sandbox = serving(json!({"enabled": null}));
    sandbox.connect_in("one").defined_in("in_one");
    let before = sandbox.status();
    assert_eq!(before.get("http"), None);
    configure(&sandbox, json!({}));
    assert_eq!(
        Remote::of(&sandbox, ANN).call("source_lookup", json!({"symbol": "in_one"}))["status"],
        "ok"
    );
    assert_eq!(sandbox.status()["filesParsed"], before["filesParsed"]);
}

#[test]
fn a_daemon_with_http_on_is_never_idle() {
    let sandbox = Sandbox::new().with_variable("ANN_TOKEN", ANN);
    let http = json!({"enabled": true, "port": 0, "tokens": [{"principal": "a", "tokenEnv": "ANN_TOKEN"}]});
    sandbox.configure(json!({"daemonIdleExitMinutes": 1e-9, "http": http}));
    sandbox.stdout(&["call", "help"]);
    assert_eq!([&sandbox.status()["running"], &sandbox.status()["running"]], [true, true]);
}

#[test]
fn a_token_is_checked_before_the_body_and_can_be_withdrawn() {
    let sandbox = serving(json!({}));
    let ann = Remote::of(&sandbox, ANN);
    assert_eq!(ann.ping(&[]).status, 200);
    for wrong in ["", "Bearer wrong", &format!("Basic {ANN}")] {
        let refusal = Response::read(
            ann.open("POST /mcp", &[("authorization", wrong), ("content-length", "9")]),
        );
        assert_eq!((refusal.status, &refusal.json()["code"]), (401, &json!("AUTH_INVALID")));
        assert!(refusal.text.contains("www-authenticate: Bearer"));
    }
    sandbox.write("home/bob", "x".repeat(40));
    assert_eq!(Remote::of(&sandbox, BOB).ping(&[]).status, 401);
    sandbox.write("home/bob", "short");
    assert!(sandbox.status()["http"]["error"].to_string().contains("fewer than 32"));
}

#[test]
fn a_foreign_host_or_origin_is_refused() {
    let sandbox = serving(json!({}));
    let ann = Remote::of(&sandbox, ANN);
    assert_eq!(ann.ping(&[("host", "rebound.example")]).status, 403);
    assert_eq!(ann.ping(&[("origin", "https://page.example")]).status, 403);
    assert_eq!(ann.ping(&[("origin", "http://localhost:8080")]).status, 200);
    configure(&sandbox, json!({"allowedOrigins": ["https://page.example:443"]}));
    assert_eq!(Remote::of(&sandbox, ANN).ping(&[("origin", "https://page.example")]).status, 200);
}

#[test]
fn a_principal_reaches_only_its_workspaces_and_sees_no_local_path() {
    let sandbox = serving(json!({}));
    let ann = Remote::of(&sandbox, ANN);
    let local = sandbox.path("");
    let local = local.file_name().unwrap().to_str().unwrap();
    for id in ["two".into(), "absent".into(), sandbox.path("two").display().to_string()] {
        let refusal = ann.call("mod_index", json!({"workspaceId": id}));
        assert_eq!(
            (&refusal["code"], &refusal["workspaces"]),
            (&json!("WORKSPACE_NOT_REGISTERED"), &json!(["one"]))
        );
    }
    let mut replies = vec![
        ann.call("source_lookup", json!({"symbol": "in_game"})),
        ann.call("mod_index", json!({})),
    ];
    assert!(replies.iter().all(|reply| reply["status"] == "ok"));
    std::fs::rename(sandbox.path("two"), sandbox.path("moved")).unwrap();
    replies.push(Remote::of(&sandbox, BOB).call("mod_index", json!({"workspaceId": "two"})));
    sandbox.configure(json!({"mistake": 1}));
    replies.push(ann.call("mod_index", json!({})));
    assert_eq!(
        [&replies[2]["code"], &replies[3]["code"]],
        ["WORKSPACE_INACCESSIBLE", "CONFIG_INVALID"]
    );
    for reply in replies {
        assert!(!reply.to_string().contains(local), "{reply}");
    }
}

#[test]
fn a_job_belongs_to_its_principal_and_its_grant() {
    let sandbox = serving(json!({}));
    let (ann, bob) = (Remote::of(&sandbox, ANN), Remote::of(&sandbox, BOB));
    let id = ann.call("mod_index", json!({"background": true}))["data"]["jobId"].take();
    let asking = json!({"jobId": id, "waitSeconds": 50});
    assert_eq!(ann.call("job_inspect", asking.clone())["data"]["state"], "completed");
    assert_eq!(bob.call("job_inspect", asking.clone())["code"], "JOB_NOT_FOUND");
    assert_eq!(bob.call("job_cancel", json!({"jobId": id}))["code"], "JOB_NOT_FOUND");
    configure(
        &sandbox,
        json!({"tokens": [{"principal": "ann", "tokenEnv": "ANN_TOKEN", "workspaceIds": ["two"]}]}),
    );
    assert_eq!(Remote::of(&sandbox, ANN).call("job_inspect", asking)["code"], "JOB_NOT_FOUND");
}

#[test]
fn size_and_rate_are_limited() {
    let sandbox = serving(json!({"maxBodyBytes": 200, "requestsPerMinute": 3}));
    let ann = Remote::of(&sandbox, ANN);
    assert_eq!(Response::read(ann.open("POST /mcp", &[("content-length", "201")])).status, 413);
    let mut unannounced = ann.open("POST /mcp", &[("transfer-encoding", "chunked")]);
    unannounced.write_all(format!("100\r\n{}\r\n0\r\n\r\n", " ".repeat(256)).as_bytes()).unwrap();
    assert_eq!(Response::read(unannounced).status, 413);
    assert_eq!(ann.ping(&[]).status, 200);
    let slowed = ann.ping(&[]);
    assert!(
        slowed.status == 429
            && slowed.text.contains("retry-after")
            && slowed.json()["code"] == "HTTP_LIMIT"
    );
    assert_eq!(Remote::of(&sandbox, BOB).ping(&[]).status, 200);
}

#[test]
fn connections_and_requests_are_limited_in_number_and_time() {
    let sandbox = serving(json!({"maxConnections": 1}));
    let ann = Remote::of(&sandbox, ANN);
    let silent = TcpStream::connect(&ann.address).unwrap();
    assert_eq!(Response::read(TcpStream::connect(&ann.address).unwrap()).status, 503);
    drop(silent);
    wait_until("the connection is free", || ann.ping(&[]).status == 200);

    configure(&sandbox, json!({"maxConcurrentRequests": 1}));
    let ann = Remote::of(&sandbox, ANN);
    wait_until("a request without its body holds the one slot", || {
        let _unfinished = ann.open("POST /mcp", &[("content-length", "9")]);
        ann.ping(&[]).status == 503
    });

    configure(&sandbox, json!({"headersTimeoutMs": 1000, "requestTimeoutMs": 50}));
    let ann = Remote::of(&sandbox, ANN);
    assert_eq!(Response::read(ann.open("POST /mcp", &[("content-length", "9")])).status, 408);
    assert_eq!(Response::read(TcpStream::connect(&ann.address).unwrap()).status, 0);
}

#[test]
fn a_jwt_must_be_signed_current_ours_and_granted() {
    let (issuer, audience) = ("https://issuer.example", "https://mods.example/mcp");
    let sandbox = serving(json!({
        "tokens": null,
        "publicUrl": audience,
        "oauth": {"issuer": issuer, "jwksUri": wire::start_issuer(), "audience": audience, "algorithms": ["ES256"]},
        "principals": [{"principal": "ann", "workspaceIds": ["one"]}],
    }));
    let now = jsonwebtoken::get_current_timestamp();
    let good = json!({"iss": issuer, "aud": audience, "sub": "ann", "exp": now + 600, "scope": "hoi4:read"});
    let with = |token: String| Remote::of(&sandbox, &token);
    let ann = with(wire::sign(&good, 1));
    assert_eq!(ann.call("mod_index", json!({}))["workspaceId"], "one");
    assert_eq!(ann.ping(&[("host", "mods.example")]).status, 200);
    assert_eq!(ann.ping(&[("origin", "http://localhost:8080")]).status, 403);
    let flawed = [
        (json!({"exp": now - 30}), 401),
        (json!({"exp": null}), 401),
        (json!({"nbf": now + 300}), 401),
        (json!({"aud": "https://other.example/mcp"}), 401),
        (json!({"aud": null}), 401),
        (json!({"iss": "https://other.example"}), 401),
        (json!({"scope": "hoi4:readers"}), 403),
        (json!({"sub": "eve"}), 403),
    ];
    for (flaw, status) in flawed {
        assert_eq!(
            with(wire::sign(&merged(good.clone(), &flaw), 1)).ping(&[]).status,
            status,
            "{flaw}"
        );
    }
    let secret = jsonwebtoken::EncodingKey::from_secret(b"guess").unwrap();
    let symmetric = jsonwebtoken::encode(&Default::default(), &good, &secret).unwrap();
    for forged in [wire::sign(&good, 2), symmetric] {
        let refusal = with(forged).ping(&[]);
        assert_eq!(refusal.json()["code"], "AUTH_INVALID");
        assert!(
            refusal.text.contains("https://mods.example/.well-known/oauth-protected-resource/mcp")
        );
    }
    let metadata =
        ann.open("GET /.well-known/oauth-protected-resource/mcp", &[("authorization", "")]);
    assert_eq!(Response::read(metadata).json()["authorization_servers"], json!([issuer]));
}

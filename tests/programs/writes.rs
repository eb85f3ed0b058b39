//! Rewrites through the shim: undo, retries, rivals and crashes.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Sandbox, envelope, files_under, wait_until};

fn contents(sandbox: &Sandbox, folder: &str) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    files_under(&sandbox.path(folder))
        .into_iter()
        .map(|file| (file.clone(), fs::read(file).unwrap()))
        .collect()
}

fn rename(from: &str, to: &str) -> Value {
    json!({"kind": "scripted_effect", "from": from, "to": to, "apply": true})
}

#[test]
fn a_preview_writes_nothing_and_undo_survives_a_restart() {
    let sandbox = Sandbox::new();
    sandbox.small_mod("mod", "old");
    let user = sandbox.write(
        "mod/common/scripted_effects/user.txt",
        b"\xEF\xBB\xBFuser = { # caf\xE9\r\n  old = yes\r\n}",
    );
    let (mut client, original) = (sandbox.connect_in("mod"), contents(&sandbox, "mod"));
    let preview =
        client.call("rename", json!({"kind": "scripted_effect", "from": "old", "to": "new"}));
    assert!(preview["data"]["applied"] == false && contents(&sandbox, "mod") == original);

    let applied = client.call("rename", rename("old", "new"));
    assert_eq!(
        (&applied["data"]["diff"], applied["changedFiles"].as_array().unwrap().len()),
        (&preview["data"]["diff"], 2)
    );
    assert_eq!(fs::read(&user).unwrap(), b"\xEF\xBB\xBFuser = { # caf\xE9\r\n  new = yes\r\n}");
    assert_eq!(
        client.call("source_lookup", json!({"symbol": "new"}))["revision"],
        applied["revision"]
    );
    let mut late = rename("new", "newer");
    late["expectedRevision"] = preview["revision"].clone();
    assert_eq!(client.call("rename", late)["code"], "TRANSACTION_STALE");

    sandbox.kill_daemon();
    let renamed = fs::read(&user).unwrap();
    fs::write(&user, "user = { new = yes }").unwrap();
    assert_eq!(
        client.call("undo", json!({"list": true}))["data"]["transactions"][0]["transactionId"],
        applied["transactionId"]
    );
    assert_eq!(client.call("undo", json!({}))["code"], "TRANSACTION_ROLLBACK_STALE");
    fs::write(&user, renamed).unwrap();
    client.data("undo", json!({"transactionId": applied["transactionId"]}));
    assert_eq!(contents(&sandbox, "mod"), original);
    assert_eq!(client.call("undo", json!({}))["code"], "TRANSACTION_NOT_FOUND");
}

#[test]
fn rival_rewrites_of_one_file_all_take_effect() {
    let sandbox = Sandbox::new();
    sandbox.small_mod("mod", "effect");
    let mut clients: Vec<_> = (0..8).map(|_| sandbox.connect_in("mod")).collect();
    let add = |number| json!({"kind": "scripted_effect", "operation": "add", "id": format!("effect_{number}"), "apply": true});
    let calls = clients.iter_mut().enumerate().map(|(number, client)| {
        client.begin("tools/call", json!({"name": "definition_write", "arguments": add(number)}))
    });
    for (id, client) in calls.collect::<Vec<_>>().into_iter().zip(&mut clients) {
        assert_eq!(
            envelope(&client.answer(id))["changedFiles"],
            json!(["common/scripted_effects/effect.txt"])
        );
    }
    assert_eq!(clients[0].data("mod_index", json!({}))["kinds"]["scripted_effect"], 9);
}

#[test]
fn a_kill_during_a_write_leaves_one_state_and_a_keyed_retry_writes_once() {
    let sandbox = Sandbox::new();
    sandbox.small_mod("mod", "name_0");
    for number in 0..150 {
        sandbox.write(
            &format!("mod/common/scripted_effects/{number}.txt"),
            format!("user_{number} = {{ name_0 = yes }}"),
        );
    }
    let (mut client, count) = (sandbox.connect_in("mod"), contents(&sandbox, "mod").len());
    for round in 0..6 {
        let (from, to) = (format!("name_{round}"), format!("name_{}", round + 1));
        let mut arguments = rename(&from, &to);
        arguments["requestKey"] = to.clone().into();
        client.data("help", json!({}));
        let killer = sandbox.killer();
        let call = client.begin("tools/call", json!({"name": "rename", "arguments": arguments}));
        // While the first file is staged, or just after it has been replaced.
        let first = sandbox.path("mod/common/scripted_effects/0.txt");
        let is_staging = || fs::read_dir(first.parent().unwrap()).unwrap().count() >= count;
        wait_until_now(|| {
            round % 2 == 0 && is_staging()
                || fs::read_to_string(&first).is_ok_and(|text| text.contains(&to))
        });
        killer();
        client.answer(call);

        let users = [&from, &to].map(|id| {
            client.call("source_lookup", json!({"symbol": id}))["data"]["referenceCount"].take()
        });
        assert!(users.contains(&json!(150)) && users.contains(&Value::Null), "{users:?}");
        assert_eq!(contents(&sandbox, "mod").len(), count);
        assert_eq!(client.data("rename", arguments)["applied"], true);
        assert_eq!(client.data("undo", json!({"list": true}))["total"], round + 1);
    }
}

/// Without a pause between looks, since the moment is brief.
fn wait_until_now(mut holds: impl FnMut() -> bool) {
    wait_until("the write has begun", || (0..2_000).any(|_| holds()));
}

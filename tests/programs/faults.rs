//! The whole product under load, with odd input and in a hostile file system.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Sandbox, examples, files_under};
use crate::storm::Storm;

#[test]
fn a_short_storm_loses_no_edit_and_gives_no_stale_answer() {
    let sandbox = Sandbox::new();
    sandbox.connect_to_example();
    let reads = [
        ("source_lookup", json!({"symbol": "fen.1"})),
        ("mod_health", json!({})),
        ("event_render", json!({"selector": "fen.1"})),
    ];
    let flags = ["--mod-root", "example/mod", "--game-root", "example/game"];
    let storm = Storm {
        sandbox: &sandbox,
        root: "example/mod",
        flags: &flags,
        clients: 6,
        branch_files: 40,
        reads: &reads,
        calm_steps: 25,
        goes_on: &|steps| steps < 240,
    };
    let tally = storm.run();
    assert!(
        tally.kills > 0 && tally.switches > 0 && tally.rewrites > 0 && tally.steps >= 240,
        "{tally:?}"
    );
}

#[test]
fn no_damaged_file_makes_a_tool_fail() {
    assert_eq!(crate::damage::run(0..3), Vec::<String>::new());
}

/// Every answer of the reading tools, without what names bytes, files or time.
fn answers(sandbox: &Sandbox) -> Vec<String> {
    fn forget(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.retain(|name, _| {
                    ![
                        "revision",
                        "before",
                        "after",
                        "root",
                        "roots",
                        "diff",
                        "folders",
                        "builds",
                        "analysisId",
                        "sourceHash",
                        "span",
                    ]
                    .contains(&name.as_str())
                });
                fields.values_mut().for_each(forget);
            }
            Value::Array(items) => items.iter_mut().for_each(forget),
            _ => {}
        }
    }
    let mut client = sandbox.connect_to_example();
    let answer = |(tool, arguments): (&str, Value)| {
        let mut reply = client.call(tool, arguments);
        forget(&mut reply);
        format!("{tool} {} {}", reply["code"], reply["data"]).to_lowercase()
    };
    examples().into_iter().filter(|(tool, _)| !tool.ends_with("_render")).map(answer).collect()
}

#[test]
fn files_as_people_save_them_give_the_same_answers() {
    let (clean, resaved) = (Sandbox::new(), Sandbox::new());
    let expected = answers(&clean);
    resaved.connect_to_example();
    let is_text = |file: &std::path::PathBuf| {
        file.extension().is_some_and(|own| {
            ["txt", "yml", "gui", "gfx", "mod", "csv"].iter().any(|text| own == *text)
        })
    };
    for file in files_under(&resaved.path("example")).into_iter().filter(is_text) {
        let text = fs::read_to_string(&file).unwrap();
        // The game takes a mark in its events and text, but not everywhere.
        let mark = if file.parent().unwrap().ends_with("events") { "\u{feff}" } else { "" };
        fs::write(&file, format!("{mark}{}", text.trim_end().replace('\n', "\r\n"))).unwrap();
    }
    fs::rename(
        resaved.path("example/mod/common/national_focus"),
        resaved.path("example/mod/common/National_Focus"),
    )
    .unwrap();
    fs::rename(
        resaved.path("example/mod/events/fenland.txt"),
        resaved.path("example/mod/events/fenland.TXT"),
    )
    .unwrap();
    for (answer, expected) in answers(&resaved).into_iter().zip(expected) {
        assert_eq!(answer, expected);
    }
}

#[test]
fn a_file_past_a_limit_is_named_and_the_rest_still_answers() {
    let sandbox = Sandbox::new();
    sandbox.small_mod("мой mod", "sound");
    sandbox.write("мой mod/events/deep.txt", "a = {".repeat(100_000));
    fs::File::create(sandbox.path("мой mod/events/huge.txt")).unwrap().set_len(1 << 30).unwrap();
    let mut client = sandbox.connect_in("мой mod");
    let reply = client.call("source_lookup", json!({"symbol": "sound"}));
    assert_eq!(
        (&reply["status"], &reply["diagnostics"][0]["path"]),
        (&json!("ok"), &json!("events/huge.txt"))
    );
    let health = client.data("mod_health", json!({})).to_string();
    assert!(health.contains("events/deep.txt") && health.contains("FILE_UNREADABLE"), "{health}");
}

#[test]
fn a_root_may_vanish_and_return() {
    let sandbox = Sandbox::new();
    sandbox.small_mod("mod", "first");
    let mut client = sandbox.connect(&["--mod-root", "mod"]);
    assert_eq!(client.defined_in("first"), "mod");
    fs::remove_dir_all(sandbox.path("mod")).unwrap();
    assert_eq!(client.defined_in("first"), "WORKSPACE_INACCESSIBLE");
    for effect in ["second", "third"] {
        sandbox.small_mod("mod", effect);
        assert_eq!(
            (client.defined_in(effect), client.defined_in("first")),
            ("mod".into(), "SYMBOL_NOT_FOUND".into())
        );
    }
}

/// A limit on the size of files stands for a full disk.
#[cfg(unix)]
#[test]
fn a_store_that_cannot_be_written_is_given_up() {
    let sandbox = Sandbox::new();
    sandbox.small_mod("mod", "first");
    let many = (0..30_000).map(|number| format!("effect_{number} = {{ }}\n"));
    sandbox.write("mod/common/scripted_effects/many.txt", many.collect::<String>());
    let script = "trap '' XFSZ; ulimit -f 1200; exec \"$0\" call mod_index --mod-root mod";
    let mut limited = sandbox.command("sh");
    assert!(limited.args(["-c", script, crate::harness::HOI4D]).output().unwrap().status.success());
    assert!(sandbox.stdout(&["stop"]).contains("stopped"));
    let stored = files_under(&sandbox.path("home/index"));
    assert!(stored.iter().all(|file| !file.ends_with("db")), "{stored:?}");
    assert_eq!(sandbox.connect_in("mod").defined_in("effect_7"), "mod");
}

#[test]
fn a_client_that_stops_reading_delays_no_other() {
    let sandbox = Sandbox::new();
    let (mut deaf, mut other) = (sandbox.connect_to_example(), sandbox.connect_to_example());
    let unread: Vec<_> = (0..100).map(|_| deaf.begin("tools/list", json!({}))).collect();
    assert_eq!(other.defined_in("fen.1"), "mod");
    assert!(unread.into_iter().all(|id| deaf.answer(id)["result"].is_object()));
}

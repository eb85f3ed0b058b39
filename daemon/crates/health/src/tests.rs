//! The tools, called as a client would.

use std::collections::HashMap;
use std::sync::Mutex;

use expect_test::expect;
use hoi4d_index::Snapshot;
use hoi4d_layers::{GamePath, Roots};
use hoi4d_testkit::snapshot;
use hoi4d_tool::{Catalog, Context, Host, Ignore, ToolError};
use serde_json::{Value, json};

#[derive(Default)]
struct Memory {
    history: Vec<Snapshot>,
    records: Mutex<HashMap<String, Vec<u8>>>,
    ignores: Vec<Ignore>,
}

impl Host for Memory {
    fn earlier(&self, revision: &str) -> Option<Snapshot> {
        self.history.iter().find(|held| held.revision() == revision).cloned()
    }

    fn history(&self) -> Vec<Snapshot> {
        self.history.clone()
    }

    fn stored(&self, name: &str) -> std::io::Result<Option<Vec<u8>>> {
        Ok(self.records.lock().unwrap().get(name).cloned())
    }

    fn store(&self, name: &str, bytes: &[u8]) -> std::io::Result<()> {
        self.records.lock().unwrap().insert(name.into(), bytes.into());
        Ok(())
    }

    fn ignores(&self) -> &[Ignore] {
        &self.ignores
    }
}

fn try_call(
    host: &Memory,
    snapshot: &Snapshot,
    tool: &str,
    arguments: Value,
) -> Result<Value, ToolError> {
    let catalog = Catalog::new([crate::feature()]);
    Ok(catalog.find(tool)?.prepare(arguments)?.run(&Context::new(snapshot, &catalog, host))?.data)
}

fn call(snapshot: &Snapshot, tool: &str, arguments: Value) -> Value {
    try_call(&Memory::default(), snapshot, tool, arguments).unwrap()
}

/// One line for each item, of the values at these JSON pointers.
fn table(items: &Value, pointers: &[&str]) -> String {
    let cell = |item: &Value, pointer: &str| match item.pointer(pointer) {
        Some(Value::String(text)) => text.clone(),
        other => other.map_or("-".into(), Value::to_string),
    };
    let row = |item| {
        pointers.iter().map(|pointer| cell(item, pointer)).collect::<Vec<_>>().join(" ") + "\n"
    };
    items.as_array().unwrap().iter().map(row).collect()
}

const FAULTY: &str = "//- game/common/ideas/none.txt
//- mod/common/scripted_effects/a b.txt
a = { add_stabilty = 1 }
b = { }
//- mod/common/scripted_effects/c.txt
c = { b = yes }
";

#[test]
fn every_example_runs() {
    let example = hoi4d_testkit::example();
    for tool in crate::feature().tools {
        for arguments in &tool.examples {
            assert!(
                call(&example, tool.name, serde_json::from_str(arguments).unwrap()).is_object()
            );
        }
    }
}

#[test]
fn a_snippet_is_valid_invalid_or_undecided() {
    let alone = snapshot("//- mod/descriptor.mod\n");
    let cases = [
        json!({"source": "add_stability = 0.1"}),
        json!({"code": "has_war = yes"}),
        json!({"source": "has_war = yes", "kind": "effect"}),
        json!({"source": "add_ideas = maybe_the_games"}),
        json!({"source": "\nadd_manpower = 1 add_stability = 1", "scope": "state"}),
        json!({"source": "FROM = { add_stability = 1 }", "bindings": [{"name": "FROM", "scope": "state"}]}),
        json!({"source": "add_namespace = a\ncountry_event = { id = a.1 is_triggered_only = yes hiden = yes }"}),
        json!({"source": "focus = { id = f cots = 1 }"}),
        json!({"source": "l_english:\n a: \"b", "path": "localisation/a_l_english.yml"}),
        json!({"source": "x = y", "path": "notes/a.txt"}),
    ];
    let replies: Value =
        cases.into_iter().map(|case| call(&alone, "script_validate", case)).collect();
    expect![[r#"
        true 0 - -
        true 0 - -
        false 0 1 `has_war` is a trigger, but it stands among effects
        null 1 1 no loaded file defines the idea `maybe_the_games`
        false 0 2 `add_stability` needs country scope, but this is state scope
        false 0 1 `add_stability` needs country scope, but this is state scope
        false 0 2 `country_event` has no field `hiden`; did you mean `hidden`?
        false 1 1 `focus` has no field `cots`; did you mean `cost`?
        false 0 2 this value has no closing quote, so later keys in the file may be lost
        null 0 - -
    "#]]
    .assert_eq(&table(
        &replies,
        &["/valid", "/unresolvedCount", "/findings/0/line", "/findings/0/message"],
    ));
}

#[test]
fn an_edit_is_blamed_for_what_it_broke_elsewhere() {
    let before = snapshot(FAULTY);
    let path = "common/scripted_effects/a b.txt";
    let after =
        before.with([(GamePath::parse(path).unwrap(), Some("\na = { add_stabilty = 1 }".into()))]);
    let host = Memory { history: vec![before.clone()], ..Memory::default() };
    let listed = |arguments| {
        table(
            &try_call(&host, &after, "mod_health", arguments).unwrap()["findings"],
            &["/path", "/message"],
        )
    };
    expect![[r#"
        common/scripted_effects/c.txt unknown effect `b`; did you mean `a`?
    "#]]
    .assert_eq(&listed(json!({"since": before.revision()})));
    expect![[r#"
        common/scripted_effects/a b.txt unknown effect `add_stabilty`; did you mean `add_stability`?
        common/scripted_effects/c.txt unknown effect `b`; did you mean `a`?
    "#]]
    .assert_eq(&listed(json!({"paths": path})));
    let mistyped = try_call(&host, &after, "mod_health", json!({"paths": ["event"]}));
    assert_eq!(mistyped.unwrap_err().code, "FILE_NOT_FOUND");
}

#[test]
fn reports_in_each_format() {
    let faulty = snapshot(FAULTY);
    let report = |format: &str| {
        call(&faulty, "mod_health", json!({"format": format}))["report"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    expect![[r#"
        common/scripted_effects/a b.txt:1:7: error[REF_UNKNOWN_EFFECT]: unknown effect `add_stabilty`; did you mean `add_stability`?
              1 | a = { add_stabilty = 1 }
                |       ^^^^^^^^^^^^
        1 error, 0 warnings, 0 notes
        ::error file=common/scripted_effects/a b.txt,line=1,col=7,title=REF_UNKNOWN_EFFECT::unknown effect `add_stabilty`; did you mean `add_stability`?
        1 error, 0 warnings, 0 notes
    "#]].assert_eq(&(report("text") + &report("github")));
    let sarif: Value = serde_json::from_str(&report("sarif")).unwrap();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "common/scripted_effects/a%20b.txt");
    for known in [report("json"), report("baseline")] {
        let baseline = crate::baseline_keys(known.as_bytes()).unwrap();
        assert_eq!(
            call(&faulty, "mod_health", json!({"baseline": baseline}))["verdict"],
            "healthy"
        );
    }
    for path in ["common", "/common/", r".\Common\"] {
        let ignores = vec![Ignore { code: Some("REF_*".into()), path: Some(path.into()) }];
        let silenced =
            try_call(&Memory { ignores, ..Memory::default() }, &faulty, "mod_health", json!({}));
        assert_eq!(silenced.unwrap()["verdict"], "healthy");
    }
    assert_eq!(call(&faulty, "mod_health", json!({}))["problems"][0]["code"], "REF_UNKNOWN_EFFECT");
}

#[test]
fn the_log_is_merged_placed_and_explained() {
    let folder = tempfile::tempdir().unwrap();
    let user_root = folder.path().join("user");
    let roots =
        Roots { user_root: Some(user_root.clone()), ..hoi4d_testkit::write(FAULTY, folder.path()) };
    let (loaded, host) = (hoi4d_testkit::load(&roots), Memory::default());
    let read = |log: &str| {
        std::fs::create_dir_all(user_root.join("logs")).unwrap();
        std::fs::write(user_root.join("logs/error.log"), log).unwrap();
        try_call(&host, &loaded, "error_log", json!({})).unwrap()
    };
    assert_eq!(
        try_call(&host, &loaded, "error_log", json!({})).unwrap_err().code,
        "ERROR_LOG_NOT_FOUND"
    );
    let first = read(
        "[10:00:00][a.cpp:1]: Something odd\r
[10:00:01][no_game_date][b.h:2]: Something odd\r
[10:00:01][1936.01.01.12][a.cpp:1]: Something odd\r
[10:00:02][effect.cpp:3]: Error: \"Unknown effect-type: add_stabilty, near line: 1\r
\" in file: \"common/scripted_effects/a b.txt\" near line: 2\r
[10:00:03][trigger.cpp:4]: Invalid trigger 'x' in events/Old (copy).txt line : 25\r
[10:00:03][containerwindow.cpp:5]: interface/a.gui(line 14): Could not find \"b\"\r
[10:00:04][x.cpp:6]: Expected colon(:) at line 7 and column 3 in localisation/a_l_english.yml\r
[10:00:05][x.cpp:7]: Invalid Scope, supported: State, provided: Country\r
[10:00:05][x.cpp:8]: ^^^ common/scripted_effects/c.txt:1: b\r
[11:00:00][x.cpp:9]: add_stabilty does not exist\r
",
    );
    let columns =
        ["/count", "/pattern", "/source/relativePath", "/source/line", "/source/changedSinceLog"];
    expect![[r#"
        1 unknown_effect common/scripted_effects/a b.txt 1 true
        1 wrong_scope common/scripted_effects/c.txt 1 true
        1 - common/scripted_effects/c.txt 1 true
        1 missing_id common/scripted_effects/a b.txt 1 true
        1 unknown_trigger events/Old (copy).txt 25 -
        1 gui_element interface/a.gui 14 -
        1 bad_text_line localisation/a_l_english.yml 7 -
        2 - - - -
        1 - - - -
    "#]]
    .assert_eq(&table(&first["entries"], &columns));
    let second = read("[12:00:00][a.cpp:1]: Something odd\n[12:00:00][a.cpp:1]: New\n");
    assert_eq!(second["sinceLastLaunch"], json!({"new": 1, "persisting": 1, "fixed": 7}));
}

#[test]
fn texts_by_key_audit_and_coverage() {
    let texts = snapshot(
        "//- game/localisation/g_l_german.yml\nl_german:\n b: \"Spiel\"
//- mod/localisation/a_l_english.yml\nl_english:\n a: \"A\"\n b: \"B\"\n c: \"C\"\n c: \"again\"
//- mod/localisation/a_l_german.yml\nl_german:\n a: \"Ä\"
//- mod/common/scripted_effects/a.txt\ne = { custom_effect_tooltip = c custom_effect_tooltip = gone }",
    );
    let inspect = |arguments| call(&texts, "localisation_inspect", arguments);
    let counts =
        json!({"duplicate": 1, "file": 0, "undefined": 1, "unresolved": 0, "untranslated": 1});
    assert_eq!(inspect(json!({}))["audit"]["counts"], counts);
    let key = &inspect(json!({"key": "c"}))["key"];
    assert_eq!((&key["missingLanguages"], &key["mentionCount"]), (&json!(["german"]), &json!(1)));
    let coverage = inspect(json!({"mode": "coverage"}));
    assert_eq!(
        table(&coverage["coverage"]["languages"], &["/language", "/percent"]),
        "english 100.0\ngerman 66.6\n"
    );
}

#[test]
fn two_mods_conflict_differently_in_each_order() {
    let this = snapshot(
        "//- mod/common/scripted_effects/a.txt\nlost = { }\n//- mod/common/scripted_effects/b.txt\nboth = { lost = yes }",
    );
    let other = snapshot(
        "//- mod/common/scripted_effects/a.txt\n//- mod/common/scripted_effects/c.txt\nboth = { }",
    );
    let found = crate::compat::conflicts(&this, &other, 5);
    assert_eq!(found["lessLoss"], "this mod loads last");
    let columns = [
        "/loadsLast",
        "/sameFile/count",
        "/dropped/items/0/id",
        "/dropped/items/0/stillUsed",
        "/duplicateDefinitions/items/0/id",
    ];
    assert_eq!(table(&found["loadOrders"], &columns), "this 1 - - both\nother 1 lost true both\n");
}

#[test]
fn a_patch_is_compared_with_the_recorded_build() {
    let host = Memory::default();
    let compare = |text: &str| {
        let build = snapshot(&format!(
            "//- game/events/a.txt\n{text}\n//- game/events/b.txt\n{text}\n//- mod/events/a.txt\n"
        ));
        try_call(&host, &build, "compat_check", json!({"mode": "patch"})).unwrap()["comparison"]
            .take()
    };
    assert_eq!(compare("# old"), Value::Null);
    let files = table(&compare("# new")["files"], &["/path", "/status", "/hunk"]);
    assert_eq!(files, "events/a.txt changed @@ -1 +1 @@\n-# old\n+# new\n");
}

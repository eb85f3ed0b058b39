//! The three tools on small invented pages, and the vocabulary on the embedded rules.

use expect_test::{Expect, expect};
use hoi4d_index::Snapshot;
use hoi4d_testkit::snapshot;
use hoi4d_tool::ToolError;
use serde_json::{Value, json};

const PAGES: &str = "\
//- game/documentation/effects_documentation.md
# Effects
## add_timed_idea
* Supported Scopes: COUNTRY

Adds an idea for a while.
## country_event
* Supported Scopes: COUNTRY

Fires an event.
//- game/events/a.txt
country_event = { id = a.1 immediate = {
    add_timed_idea = {
        idea = harvest
        days = 30
    }
} }
//- mod/paradox_wiki/Effect - Wiki.md
## Ideas
- **add_timed_idea**
  - Description: Grants an idea that runs out.
//- mod/paradox_wiki/Event modding - Wiki.md
## Event creation
Events live in one folder.
## Options
Each has a name. The last may be a `fallback_choice`.
";

fn call(snapshot: &Snapshot, tool: &str, arguments: Value) -> Result<Value, ToolError> {
    let reply = hoi4d_testkit::call(crate::feature(), snapshot, tool, arguments)?;
    let mut data = reply.data;
    data["diagnostics"] = reply.diagnostics.iter().map(|diagnostic| diagnostic.code).collect();
    Ok(data)
}

fn search(snapshot: &Snapshot, query: &str) -> Value {
    call(snapshot, "reference_search", json!({"query": query})).unwrap()
}

fn check(value: &Value, expected: Expect) {
    expected.assert_eq(&value.to_string());
}

fn cited(hits: &Value) -> Value {
    let name = |hit: &Value| format!("{}:{}", hit["source"], hit["heading"]).replace('"', "");
    hits.as_array().unwrap().iter().map(name).collect()
}

#[test]
fn a_command_takes_one_slot_and_shows_how_it_is_used() {
    let data = search(&snapshot(PAGES), "temporary national spirit");
    let results = cited(&data["results"]);
    assert_eq!(results[0], "game_doc:add_timed_idea");
    assert_eq!(results.to_string().matches("add_timed_idea").count(), 1);
    let hit = &data["results"][0];
    check(
        &json!([hit["scopes"], hit["use"], hit["also"][0]["source"]]),
        expect![[
            r#"[["country"],{"path":"events/a.txt","rootKind":"game","line":2,"text":"add_timed_idea = { idea = harvest days = 30 }"},"wiki"]"#
        ]],
    );
    assert!(hit["arguments"].as_str().unwrap().contains("idea! = idea"));
}

#[test]
fn sources_choose_the_citation_and_absent_ones_are_reported() {
    let arguments =
        json!({"query": "add_timed_idea", "sources": ["wiki", "script_doc"], "limit": 1});
    let data = call(&snapshot(PAGES), "reference_search", arguments).unwrap();
    check(
        &json!([cited(&data["results"]), data["coverage"]["script_doc"], data["diagnostics"]]),
        expect![[
            r#"[["wiki:add_timed_idea"],{"available":false,"files":0,"sections":0,"skipped":0},["REFERENCE_SOURCE_UNAVAILABLE"]]"#
        ]],
    );
}

#[test]
fn a_word_in_the_body_finds_its_line() {
    let hit = &search(&snapshot(PAGES), "fallback_choice")["results"][0];
    check(
        &json!([hit["heading"], hit["matchLine"], hit["excerpt"]]),
        expect![[r#"["Options",4,"The last may be a fallback_choice."]"#]],
    );
}

#[test]
fn players_words_find_commands_with_no_documentation() {
    let snapshot = snapshot("//- mod/descriptor.mod\n");
    for (query, command) in [
        ("has_war_with", "has_war_with"),
        ("`add_politcal_power`", "add_political_power"),
        ("give a national spirit", "add_ideas"),
        ("get rid of a national spirit", "remove_ideas"),
        ("check whether we have a national spirit", "has_idea"),
        ("is there a way to kick someone out of my alliance", "remove_from_faction"),
        ("has the country surrendered", "has_capitulated"),
        ("make divisions move faster", "army_speed_factor"),
    ] {
        let results = cited(&search(&snapshot, query)["results"]);
        assert_eq!(results[0], format!("embedded_rules:{command}"), "{query}");
    }
    for query in ["how long to roast a turnip", "??", "the of"] {
        assert_eq!(search(&snapshot, query)["results"], json!([]), "{query}");
    }
}

#[test]
fn a_command_that_the_installed_game_lacks_answers_only_to_its_name() {
    let snapshot = snapshot(PAGES);
    assert_eq!(
        cited(&search(&snapshot, "white_peace")["results"])[0],
        "embedded_rules:white_peace"
    );
    assert!(!search(&snapshot, "make a white peace").to_string().contains("white_peace"));
}

#[test]
fn reading_in_pieces_loses_no_character() {
    let text = format!(
        "## Saga\n{}\n\n{}\n{}end",
        "é\u{1}".repeat(9_000),
        "x".repeat(7_999),
        "line\n".repeat(90)
    );
    let snapshot =
        snapshot(&format!("//- mod/paradox_wiki/Long.md\n{}", text.replace('\n', "\r\n")));
    let hit = &search(&snapshot, "saga")["results"][0];
    let (mut read, mut piece) = (String::new(), json!({"nextLine": 1}));
    while !piece["nextLine"].is_null() {
        let arguments = json!({
            "id": hit["id"], "revision": hit["revision"],
            "startLine": piece["nextLine"], "startColumn": piece["nextColumn"],
        });
        piece = call(&snapshot, "reference_read", arguments).unwrap();
        assert!(piece.to_string().len() < 9_000);
        read += piece["text"].as_str().unwrap();
    }
    assert_eq!(read, text);
}

#[test]
fn an_edit_keeps_the_id_and_ends_the_revision() {
    let hit = &search(&snapshot(PAGES), "country_event")["results"][0];
    let edited = snapshot(&PAGES.replace("# Effects\n", "# Effects\nA new line.\n"));
    let read = |arguments| call(&edited, "reference_read", arguments);
    assert_eq!(read(json!({"id": hit["id"]})).unwrap()["heading"], "country_event");
    let code = |arguments| read(arguments).unwrap_err().code;
    assert_eq!(
        code(json!({"id": hit["id"], "revision": hit["revision"]})),
        "REFERENCE_REVISION_STALE"
    );
    assert_eq!(code(json!({"id": "é"})), "REFERENCE_NOT_FOUND");
    assert_eq!(code(json!({"id": hit["id"], "startLine": 1})), "INVALID_ARGUMENTS");
}

#[test]
fn what_cannot_be_searched_or_shown_is_reported() {
    let snapshot = snapshot(&format!(
        "//- mod/script_docs/odd.log\nNo names here.\n//- mod/paradox_wiki/Huge.md\n{}\n\
         //- mod/paradox_wiki/Wide.md\n## Saga {}\n",
        " ".repeat(9 << 20),
        "-".repeat(30_000),
    ));
    let data = search(&snapshot, "add_ideas");
    check(
        &json!([data["skipped"], data["diagnostics"]]),
        expect![[
            r#"[[{"source":"wiki","path":"paradox_wiki/Huge.md","reason":"`paradox_wiki/Huge.md` has 9437185 bytes; the limit is 8388608"}],["REFERENCE_SOURCE_UNAVAILABLE","REFERENCE_DUMP_UNPARSED"]]"#
        ]],
    );
    let error = call(&snapshot, "reference_search", json!({"query": "saga"})).unwrap_err();
    assert_eq!(error.code, "REFERENCE_RESPONSE_TOO_LARGE");
}

#[test]
fn context_reserves_the_game_and_then_the_wiki() {
    let context = |arguments| {
        let data = call(&snapshot(PAGES), "reference_context", arguments).unwrap();
        json!([cited(&data["sections"]), data["omittedSources"], data["missing"]])
    };
    check(
        &context(json!({"surface": "event", "limit": 1})),
        expect![[
            r#"[["game_doc:country_event"],["wiki:event"],["game_doc:triggers","wiki:on actions","wiki:data structures"]]"#
        ]],
    );
    check(
        &context(json!({"surface": "event", "question": "event options", "limit": 2})),
        expect![[
            r#"[["game_doc:country_event","wiki:Options"],[],["game_doc:triggers","wiki:on actions","wiki:data structures"]]"#
        ]],
    );
}

#[test]
fn every_phrased_command_is_in_the_rule_table() {
    use hoi4d_rules::{CommandKind, rules};
    let files = [
        include_str!("../data/effects.txt"),
        include_str!("../data/triggers.txt"),
        include_str!("../data/modifiers.txt"),
    ];
    let mut unknown = Vec::new();
    for (kind, data) in CommandKind::ALL.into_iter().zip(files) {
        let names = data.lines().filter_map(|line| line.split([':', '!']).next());
        let plain = names.filter(|name| !name.is_empty() && !name.contains(['#', '*', '<']));
        unknown.extend(plain.filter(|name| rules().command(kind, name).is_none()));
    }
    // The game documents three families of triggers under names that script never writes.
    check(
        &json!(unknown),
        expect![[
            r#"["building_count_trigger","ideology_support_trigger","resource_count_trigger"]"#
        ]],
    );
}

//! Lookups on small workspaces.

use expect_test::{Expect, expect};
use serde_json::{Value, json};

fn call(fixture: &str, arguments: Value) -> Value {
    match hoi4d_testkit::call(
        crate::feature(),
        &hoi4d_testkit::snapshot(fixture),
        "source_lookup",
        arguments,
    ) {
        Ok(reply) => reply.data,
        Err(error) => {
            let mut failure = Value::Object(*error.details);
            failure["message"] = format!("{}: {}", error.code, error.message).into();
            failure
        }
    }
}

fn check(fixture: &str, arguments: Value, expected: Expect) {
    let data = call(fixture, arguments);
    let words = |item: &Value, fields: &[&str]| {
        let word = |field: &&str| match &item[field] {
            Value::Null | Value::Bool(false) => None,
            Value::Bool(true) => Some(field.to_string()),
            Value::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        };
        fields.iter().filter_map(word).collect::<Vec<_>>().join(" ")
    };
    let mut lines = vec![words(&data, &["resolution", "message", "keyPath"])];
    for list in ["definitions", "references", "impliedBy", "unresolvedReferences", "names"] {
        let fields = [
            "kind",
            "subkind",
            "id",
            "language",
            "rootKind",
            "path",
            "startLine",
            "line",
            "overridden",
            "sourceShadowed",
            "access",
            "from",
        ];
        lines.extend(
            data[list]
                .as_array()
                .into_iter()
                .flatten()
                .map(|item| format!("{list}: {}", words(item, &fields))),
        );
    }
    expected.assert_eq(&lines.join("\n"));
}

const EVENTS: &str = "
//- mod/events/a.txt
add_namespace = a
country_event = {
\tid = a.1 # not a.2
\toption = { name = a.2 add_ideas = a.2 }
\toption = {
\t\tcountry_event = A.02
\t\tset_country_flag = seen
\t}
}
country_event = { id = a.2 trigger = { has_country_flag = seen has_global_flag = seen } }
//- mod/common/scripted_effects/a.txt
b = { clr_country_flag = seen news_event = { id = a.2 } made_up = { a.2 } }
";

#[test]
fn usages_are_of_the_kind_and_never_in_comments() {
    check(
        EVENTS,
        json!({"symbol": "a.2", "kind": "event"}),
        expect![[r#"
        unique
        definitions: event a.2 mod events/a.txt 10
        references: mod common/scripted_effects/a.txt 1 b
        references: mod events/a.txt 6 a.1
        unresolvedReferences: mod common/scripted_effects/a.txt 1 b"#]],
    );
}

#[test]
fn writes_are_told_from_reads_and_each_flag_type_is_apart() {
    check(
        EVENTS,
        json!({"symbol": "seen", "kind": "flag"}),
        expect![[r#"
        unique
        definitions: flag country_flag seen mod events/a.txt 7
        references: mod common/scripted_effects/a.txt 1 clear b
        references: mod events/a.txt 7 write a.1
        references: mod events/a.txt 10 read a.2"#]],
    );
}

#[test]
fn an_unknown_id_gives_near_names_and_its_usages() {
    check(
        EVENTS,
        json!({"symbol": "a.11"}),
        expect!["SYMBOL_NOT_FOUND: there is no definition `a.11`; did you mean `a.1`?"],
    );
    check(
        EVENTS,
        json!({"symbol": "a.2", "kind": "idea"}),
        expect![[r#"
        SYMBOL_NOT_FOUND: there is no idea `a.2`
        references: mod events/a.txt 4 a.1
        unresolvedReferences: mod common/scripted_effects/a.txt 1 b"#]],
    );
}

#[test]
fn a_position_gives_what_holds_it_and_what_it_names() {
    check(
        EVENTS,
        json!({"path": "events\\a.txt", "line": 6}),
        expect![[r#"
        unique [{"key":"option","occurrence":1},{"key":"country_event"}]
        definitions: event a.1 mod events/a.txt 2
        names: event A.02 mod events/a.txt 10"#]],
    );
}

#[test]
fn the_structure_view_leads_into_a_definition() {
    let data = call(EVENTS, json!({"symbol": "a.1", "view": "structure"}));
    expect![[r#"{"children":[{"key":"id","line":3,"value":"a.1"},{"key":"option","line":4,"id":"a.2","endLine":4},{"key":"option","occurrence":1,"line":5,"endLine":8}],"childCount":3}"#]].assert_eq(&data["definitions"][0]["navigation"].to_string());
    let inner = call(
        EVENTS,
        json!({"symbol": "a.1", "keyPath": [{"key": "option", "occurrence": 1}, "country_event"]}),
    );
    assert_eq!(inner["definitions"][0]["text"], "country_event = A.02");
    assert_eq!(inner["definitions"][0]["startLine"], 6);
}

#[test]
fn source_continues_without_losing_a_character() {
    let body = format!(
        "b = {{ log = \"{}\"\r\n{}}}",
        "é".repeat(1_500),
        "\tadd_stability = 1\r\n".repeat(200)
    );
    let fixture =
        format!("//- mod/common/scripted_effects/a.txt\n\u{feff}a = {{ }} {body} c = {{ }}");
    let (mut text, mut arguments) = (String::new(), json!({"symbol": "b"}));
    loop {
        let shown = call(&fixture, arguments.clone())["definitions"][0].take();
        text += shown["text"].as_str().unwrap();
        if shown["nextLine"].is_null() {
            break;
        }
        (arguments["fromLine"], arguments["fromColumn"]) =
            (shown["nextLine"].clone(), shown["nextColumn"].clone());
    }
    assert_eq!(text, body.replace("\r\n", "\n"));
    check(
        &fixture,
        json!({"symbol": "b", "fromLine": 2, "expectedRevision": "0"}),
        expect![
            "SOURCE_REVISION_STALE: the source is at revision `b3b99c8f0b3e3b3f`, and was not at `0`"
        ],
    );
}

const LAYERS: &str = "
//- game/common/scripted_triggers/m.txt
t = { }
//- game/common/ideas/a.txt
ideas = { country = { same = { } twice = { } } }
//- game/common/decisions/a.txt
c = { dropped = { } }
//- game/history/states/1.txt
state = { id = 1 }
//- game/localisation/a_l_english.yml
l_english:
 twice:0 \"game\"
//- dependency/common/scripted_triggers/z.txt
t = { }
//- mod/descriptor.mod
replace_path = \"common/decisions\"
//- mod/Common/Ideas/a.txt
ideas = { country = { twice = { } twice = { } } }
//- mod/common/scripted_triggers/a.txt
t = { }
//- mod/history/states/2.txt
state = { id = 1 }
//- mod/localisation/replace/z_l_english.yml
l_english:
 twice:0 \"mod\"
//- mod/localisation/z_l_russian.yml
l_russian:
 twice:0 \"mod\"
";

#[test]
fn the_winner_depends_on_the_kind_and_not_on_the_layer() {
    check(
        LAYERS,
        json!({"symbol": "t"}),
        expect![[r#"
        winner
        definitions: scripted_trigger t dependency common/scripted_triggers/z.txt 1
        definitions: scripted_trigger t mod common/scripted_triggers/a.txt 1 overridden
        definitions: scripted_trigger t game common/scripted_triggers/m.txt 1 overridden"#]],
    );
    check(
        LAYERS,
        json!({"symbol": 1, "kind": "state"}),
        expect![[r#"
        winner
        definitions: state 1 game history/states/1.txt 1
        definitions: state 1 mod history/states/2.txt 1 overridden"#]],
    );
    check(
        LAYERS,
        json!({"symbol": "twice", "kind": "idea"}),
        expect![[r#"
        ambiguous
        definitions: idea twice mod Common/Ideas/a.txt 1
        definitions: idea twice mod Common/Ideas/a.txt 1
        definitions: idea twice game common/ideas/a.txt 1 sourceShadowed"#]],
    );
    check(
        LAYERS,
        json!({"symbol": "twice", "kind": "localisation"}),
        expect![[r#"
        winner
        definitions: localisation twice english mod localisation/replace/z_l_english.yml 2
        definitions: localisation twice russian mod localisation/z_l_russian.yml 2
        definitions: localisation twice english game localisation/a_l_english.yml 2 overridden
        impliedBy: idea twice mod Common/Ideas/a.txt 1"#]],
    );
}

#[test]
fn hidden_files_define_nothing_that_is_active() {
    check(
        LAYERS,
        json!({"symbol": "same"}),
        expect![[r#"

        definitions: idea same game common/ideas/a.txt 1 sourceShadowed"#]],
    );
    check(
        LAYERS,
        json!({"symbol": "dropped"}),
        expect![[r#"

        definitions: decision dropped game common/decisions/a.txt 1 sourceShadowed"#]],
    );
}

#[test]
fn a_texture_is_defined_by_its_file_and_a_slot_may_name_anything_that_fits() {
    let fixture = "
//- mod/gfx/A.dds
//- mod/interface/a.gfx
spriteTypes = { spriteType = { name = GFX_a texturefile = \"gfx//a.dds\" } }
//- mod/common/scripted_effects/a.txt
a = { set_country_flag = met_GER if = { limit = { has_country_flag = met_@FROM } } }
";
    check(
        fixture,
        json!({"symbol": "gfx/a.dds"}),
        expect![[r#"
        unique
        definitions: texture gfx/A.dds mod gfx/A.dds 1
        references: mod interface/a.gfx 1 GFX_a"#]],
    );
    check(
        fixture,
        json!({"symbol": "met_GER"}),
        expect![[r#"
        unique
        definitions: flag country_flag met_GER mod common/scripted_effects/a.txt 1
        references: mod common/scripted_effects/a.txt 1 write a
        unresolvedReferences: mod common/scripted_effects/a.txt 1 read a"#]],
    );
}

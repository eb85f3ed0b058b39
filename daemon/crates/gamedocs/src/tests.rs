//! Each format of documentation, as small invented pages.

use std::fmt::Write;

use expect_test::{Expect, expect};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{CommandKind, Commands, Document, plain_text};

fn outline(path: &str, bytes: &[u8]) -> String {
    let mut text = String::new();
    for section in Document::read(path, bytes).sections {
        let (start, end) = (section.lines.start + 1, section.lines.end);
        write!(text, "{start}-{end} {:?} {}", section.form, section.heading).unwrap();
        if let Some(command) = section.command {
            write!(text, " {:?} {:?} {:?}", command.kind, command.scopes, command.targets).unwrap();
        }
        writeln!(text, " ({})", section.summary).unwrap();
    }
    text
}

fn check(path: &str, text: &str, expected: Expect) {
    let clean = outline(path, text.as_bytes());
    expected.assert_eq(&clean);
    let saved_on_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(outline(path, saved_on_windows.as_bytes()), clean);
}

#[test]
fn generated_page_survives_a_stray_fence() {
    check(
        "documentation/effects_documentation.md",
        "# Effects\n\n## Effects for scope STATE\n\n* [paint](#paint)\n\n## paint\n\n\
         * Supported Scopes: STATE, COUNTRY\n* Supported Targets: none\n\nPaints it.\n\n\
         ### Example\n```\n# a comment\npaint = yes\n\n## wash\n\n* Supported Scopes: any\n\
         * Supported Targets: THIS, ROOT\n\n```\nWashes it. Example: wash = ROOT\n```\n",
        expect![[r#"
            1-1 Heading Effects ()
            3-5 Navigation Effects for scope STATE ()
            7-17 Heading paint Effect ["state", "country"] [] (Paints it.)
            19-26 Heading wash Effect ["any"] ["THIS", "ROOT"] (Washes it.)
        "#]],
    );
}

#[test]
fn modifiers_and_dynamic_variables() {
    check(
        "documentation/modifiers_documentation.md",
        "##  <a id=\"x\"/>speed_\\<Building\\>_factor\n\n* **Description**: Builds faster.\n\
         * Number with 2 decimal places\n* **Categories**: country\n\n\
         * **Modified types**: mill, dam\n",
        expect![[r#"
            1-7 Heading speed_<Building>_factor Modifier ["country"] [] (Builds faster.)
        "#]],
    );
    check(
        "documentation/dynamic_variables_documentation.md",
        "## Dynamic variables for scope state\n\n### goats\n* description: how many goats\n",
        expect![[r#"
            1-1 Heading Dynamic variables for scope state ()
            3-4 Heading goats DynamicVariable ["state"] [] (how many goats)
        "#]],
    );
}

#[test]
fn wiki_lists_and_tables() {
    check(
        "Triggers - Some Wiki.md",
        "# Table of contents\n\n- [War](#war)\n\n## War <a id=\"War\"></a>\n\n- **has_feud**\n  \
         - Example:\n    ```text\n    has_feud = yes\n    ```\n  - Description: Checks for a \
         [feud](<A b.md>).\n\n- **Not a name**\n\n| Name | Example | Description |\n\
         | --- | --- | --- |\n| has\\_truce | `has_truce = yes` | Checks for a truce. |\n\nAfter.\n",
        expect![[r#"
            1-3 Navigation Table of contents ()
            5-20 Heading War ()
            7-12 Entry has_feud Trigger [] [] (Checks for a feud.)
            18-18 Entry has_truce Trigger [] [] (Checks for a truce.)
        "#]],
    );
}

#[test]
fn dump_names_stand_alone_or_before_a_dash() {
    check(
        "script_docs/effects.log",
        "Effect Documentation:\n\n-----\npaint - Paints it.\nSupported Scopes: state\n\n\
         wash_all\nWashes everything.\nexample:\n# a comment\nSupported Scopes: country\n",
        expect![[r#"
            1-11 Heading effects ()
            4-5 Entry paint Effect ["state"] [] (Paints it.)
            7-11 Entry wash_all Effect ["country"] [] (Washes everything.)
        "#]],
    );
    check(
        "script_docs/odd.log",
        "Nothing here is a name.\nNor here.\n",
        expect![[r#"
        1-2 Heading odd ()
    "#]],
    );
}

#[test]
fn json_members_keep_their_lines() {
    let text = r#"{
        "triggers": { "is_wet": {
            "supported_scope": ["STATE"], "supported_target": ["none"],
            "description": "Checks for rain.\nExample: is_wet = yes" } },
        "modifiers": [ { "groupname": "<Crop>_yield", "categories": ["state"], "modifiers": ["rye"] } ],
        "dynamic_variables": { "global": { "goats": {} }, "state": { "goats": {} } }
    }"#;
    check(
        "documentation/script_documentation.json",
        text,
        expect![[r#"
        2-4 Entry is_wet Trigger ["state"] [] (Checks for rain.)
        5-5 Entry <Crop>_yield Modifier ["state"] [] ()
        6-6 Entry goats DynamicVariable ["global"] [] ()
        6-6 Entry goats DynamicVariable ["state"] [] ()
    "#]],
    );
    let commands = Commands::of([&Document::read("a.json", text.as_bytes())]);
    assert!(commands.get(CommandKind::Modifier, "Rye_yield").is_some());
    assert!(commands.get(CommandKind::Effect, "is_wet").is_none());
    assert!(!commands.covers(CommandKind::Effect));
    let goats = commands.get(CommandKind::DynamicVariable, "goats").unwrap();
    assert_eq!(goats.scopes, ["global", "state"]);
}

#[test]
fn plain_text_keeps_only_what_is_seen() {
    let line = "**Use** ![flag](a.png)[add\\_x](<B (c).md#d>) on `a[0]`, 2 * 3 <branch>";
    assert_eq!(plain_text(line), "Use add_x on a[0], 2 * 3 <branch>");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_gives_sections_inside_the_file(
        text in r"(\n|\n|## |- |\*\*|`|```|\||a_b|é|!|\[|\]\(|\)|<a |\\| - |---|\* Supported Scopes: x){0,60}",
    ) {
        for path in ["effects.md", "effects.log", "effects.json"] {
            let document = Document::read(path, text.as_bytes());
            for (index, section) in document.sections.iter().enumerate() {
                prop_assert!(section.lines.start < section.lines.end);
                prop_assert!(section.lines.end <= text.lines().count());
                prop_assert!(document.own_lines(index).all(|line| section.lines.contains(&line)));
            }
        }
    }
}

//! Writes to small workspaces, shown as the lines that they change.

use expect_test::{Expect, expect};
use hoi4d_testkit::{call, snapshot};
use serde_json::{Value, json};

fn check(fixture: &str, tool: &str, arguments: Value, expected: Expect) {
    let reply = match call(crate::feature(), &snapshot(fixture), tool, arguments) {
        Ok(reply) => reply,
        Err(error) => return expected.assert_eq(&format!("{}: {}", error.code, error.message)),
    };
    assert!(reply.commit.is_none() && reply.data["applied"] == false);
    let diff = reply.data["diff"].as_str().unwrap().replace('\u{feff}', "<BOM>");
    let changed = diff.lines().filter(|line| {
        line.starts_with('+')
            || line.starts_with('-') && tool != "rename" && !line.starts_with("---")
    });
    let mut lines: Vec<_> = [reply.code].into_iter().chain(changed).map(String::from).collect();
    for list in ["unsure", "stillUsedBy", "newErrors", "unfixable"] {
        let describe = |item: &Value| {
            format!(
                "{list}: {}:{} {}",
                item["path"],
                item["line"],
                item.get("reason").or(item.get("code")).unwrap_or(&item["from"])
            )
        };
        lines.extend(reply.data[list].as_array().into_iter().flatten().map(describe));
    }
    expected.assert_eq(&lines.join("\n"));
}

const MOD: &str = r#"
//- game/common/ideas/base.txt
ideas = { country = { base_idea = { } } }
//- game/events/base.txt
add_namespace = base
country_event = { id = base.1 hidden = yes is_triggered_only = yes trigger = { has_country_flag = my_flag } }
//- game/localisation/base_l_english.yml
l_english:
 my_idea_desc:0 "From the game"
//- mod/descriptor.mod
name = "My"
//- mod/common/country_tags/a.txt
AAA = "countries/A.txt"
//- mod/history/countries/AAA - Aland.txt
add_opinion_modifier = { target = AAA modifier = shared }
//- mod/gfx/flags/AAA_democratic.tga
picture
//- mod/gfx/a.dds
picture
//- mod/common/opinion_modifiers/a.txt
opinion_modifiers = { shared = { value = 1 } }
//- mod/common/ideas/a.txt
ideas = {
	country = {
		my_idea = { }
		shared = { picture = my_idea }
	}
}
//- mod/interface/a.gfx
spriteTypes = {
	spriteType = { name = "GFX_idea_my_idea" texturefile = "gfx\a.dds" }
}
//- mod/events/a.txt
add_namespace = a

country_event = {
	id = a.1 # my_idea
	hidden = yes
	is_triggered_only = yes
	immediate = {
		log = "my_idea"
		add_ideas = my_idea
		set_country_flag = my_flag
		set_variable = { my_var = token:my_idea }
		add_to_variable = { ROOT.my_var = my_var?1 }
		meta_effect = { text = { add_ideas = my_[X] } X = "idea" }
		country_event = A.02
	}
}

country_event = { id = a.2 hidden = yes is_triggered_only = yes immediate = { country_event = a.404 } }
//- mod/localisation/a_l_english.yml
l_english:
 my_idea:0 "Mine [?my_var|0]"
 shared:0 "Not $my_idea$"
 AAA_democratic_ADJ:0 "Alandic"
"#;

fn rename(kind: &str, from: &str, to: &str, expected: Expect) {
    check(MOD, "rename", json!({"kind": kind, "from": from, "to": to}), expected);
}

#[test]
fn a_rename_takes_texts_and_sprites_along() {
    rename(
        "idea",
        "my_idea",
        "new",
        expect![[r#"
        RENAMED
        +++ b/common/ideas/a.txt
        +		new = { }
        +		shared = { picture = new }
        +++ b/events/a.txt
        +		add_ideas = new
        +		set_variable = { my_var = token:new }
        +++ b/interface/a.gfx
        +	spriteType = { name = "GFX_idea_new" texturefile = "gfx\a.dds" }
        +++ b/localisation/a_l_english.yml
        + new:0 "Mine [?my_var|0]"
        + new_desc:0 "From the game"
        + shared:0 "Not $new$"
        unsure: "events/a.txt":13 "not changed: the game completes this name at run time"
        unsure: "events/a.txt":11 "changed: the place has no known kind, and nothing else has this name""#]],
    );
}

#[test]
fn a_text_that_another_definition_needs_is_copied() {
    rename(
        "idea",
        "shared",
        "own",
        expect![[r#"
        RENAMED
        +++ b/common/ideas/a.txt
        +		own = { picture = my_idea }
        +++ b/localisation/a_l_english.yml
        + own:0 "Not $my_idea$""#]],
    );
}

#[test]
fn flags_variables_namespaces_tags_and_textures_are_renamed() {
    rename(
        "flag",
        "my_flag",
        "new",
        expect![[r#"
        RENAMED
        +++ b/events/a.txt
        +		set_country_flag = new
        unsure: "events/base.txt":2 "not changed: the layer is read-only""#]],
    );
    rename(
        "variable",
        "my_var",
        "new",
        expect![[r#"
        RENAMED
        +++ b/events/a.txt
        +		set_variable = { new = token:my_idea }
        +		add_to_variable = { ROOT.new = new?1 }
        +++ b/localisation/a_l_english.yml
        + my_idea:0 "Mine [?new|0]""#]],
    );
    rename(
        "event_namespace",
        "a",
        "b",
        expect![[r#"
        RENAMED
        +++ b/events/a.txt
        +add_namespace = b
        +	id = b.1 # my_idea
        +		country_event = b.2
        +country_event = { id = b.2 hidden = yes is_triggered_only = yes immediate = { country_event = a.404 } }"#]],
    );
    rename(
        "country_tag",
        "AAA",
        "BBB",
        expect![[r#"
        RENAMED
        +++ b/common/country_tags/a.txt
        +BBB = "countries/A.txt"
        +++ /dev/null
        +++ b/gfx/flags/BBB_democratic.tga
        +picture
        +++ /dev/null
        +++ b/history/countries/BBB - Aland.txt
        +add_opinion_modifier = { target = BBB modifier = shared }
        +++ b/localisation/a_l_english.yml
        + BBB_democratic_ADJ:0 "Alandic""#]],
    );
    rename(
        "texture",
        "gfx/a.dds",
        "gfx/b c.dds",
        expect![[r#"
        RENAMED
        +++ /dev/null
        +++ b/gfx/b c.dds
        +picture
        +++ b/interface/a.gfx
        +	spriteType = { name = "GFX_idea_my_idea" texturefile = "gfx/b c.dds" }"#]],
    );
}

#[test]
fn a_rename_that_would_break_something_is_refused() {
    rename(
        "idea",
        "my_idea",
        "base_idea",
        expect![
            "RENAME_COLLISION: the idea `base_idea` already exists at game:common/ideas/base.txt:1"
        ],
    );
    rename(
        "idea",
        "base_idea",
        "new",
        expect!["SOURCE_READ_ONLY: `common/ideas/base.txt` belongs to game"],
    );
    rename(
        "idea",
        "my_ideas",
        "new",
        expect!["SYMBOL_NOT_FOUND: there is no idea `my_ideas`; did you mean `my_idea`?"],
    );
    rename("idea", "my_idea", "a = b", expect![[r#"ID_INVALID: the id "a = b" holds ' '"#]]);
    rename(
        "sprite",
        "GFX_idea_my_idea",
        "GFX_new",
        expect![
            "RENAME_UNSUPPORTED: `common/ideas/a.txt` writes only `my_idea`, so the new id must have the form `GFX_idea_…`"
        ],
    );
    check(
        MOD,
        "rename",
        json!({"kind": "idea", "from": "base_idea", "to": "new", "copyIntoMod": true}),
        expect![[r#"
            RENAMED
            +++ b/common/ideas/base.txt
            +ideas = { country = { new = { } } }"#]],
    );
}

fn add(mut arguments: Value, expected: Expect) {
    arguments["operation"] = "add".into();
    check(MOD, "definition_write", arguments, expected);
}

#[test]
fn a_new_definition_finds_its_file_and_block() {
    let hidden = "hidden = yes\nis_triggered_only = yes";
    add(
        json!({"kind": "news_event", "id": "a.3", "body": hidden}),
        expect![[r#"
        DEFINITION_WRITTEN
        +++ b/events/a.txt
        +
        +news_event = {
        +	id = a.3
        +	hidden = yes
        +	is_triggered_only = yes
        +}"#]],
    );
    add(
        json!({"kind": "event", "id": "b.1", "body": format!("country_event = {{ id = b.1\n{hidden} }}")}),
        expect![[r#"
            DEFINITION_WRITTEN
            +++ b/events/my_b.txt
            +add_namespace = b
            +
            +country_event = {
            +	id = b.1
            +	hidden = yes
            +	is_triggered_only = yes
            +}"#]],
    );
    add(
        json!({"kind": "idea", "id": "my_secret", "category": "hidden_ideas"}),
        expect![[r#"
        DEFINITION_WRITTEN
        +++ b/common/ideas/a.txt
        +	hidden_ideas = {
        +		my_secret = {
        +		}
        +	}"#]],
    );
    add(
        json!({"kind": "decision", "id": "d", "category": "c", "createCategory": true}),
        expect![[r#"
        DEFINITION_WRITTEN
        +++ b/common/decisions/categories/my_categories.txt
        +c = {
        +}
        +++ b/common/decisions/my_decisions.txt
        +c = {
        +	d = {
        +	}
        +}"#]],
    );
    add(
        json!({"kind": "sprite", "id": "GFX_b", "body": "texturefile = \"gfx/a.dds\""}),
        expect![[r#"
        DEFINITION_WRITTEN
        +++ b/interface/a.gfx
        +	spriteType = {
        +		name = GFX_b
        +		texturefile = "gfx/a.dds"
        +	}"#]],
    );
    add(
        json!({"kind": "idea", "id": "base_idea"}),
        expect![
            "DEFINITION_EXISTS: the idea `base_idea` is already defined at game:common/ideas/base.txt:1"
        ],
    );
    add(
        json!({"kind": "focus", "id": "f", "parent": "none"}),
        expect!["SYMBOL_NOT_FOUND: `none`, which is to hold `f`, is not in the mod"],
    );
    add(
        json!({"kind": "idea", "id": "i", "body": "} j = {"}),
        expect!["BODY_INVALID: `body`, line 1: a `}` closes nothing"],
    );
}

#[test]
fn every_kind_that_a_file_defines_has_a_route() {
    let empty = snapshot("");
    for kind in hoi4d_rules::Kind::all().filter(|kind| !kind.homes().is_empty()) {
        let arguments = json!({"kind": kind.name(), "operation": "add", "id": if kind.ids() == hoi4d_rules::Ids::Number { "7" } else { "ABC" }});
        if let Err(error) = call(crate::feature(), &empty, "definition_write", arguments) {
            let is_row = kind.homes().iter().all(|class| class.contents().is_none());
            assert!(
                is_row || error.message.contains("`parent`") || error.message.contains("`block`"),
                "{kind:?}: {error}"
            );
        }
    }
}

#[test]
fn a_replacement_keeps_the_id_and_a_removal_names_its_users() {
    let change = |arguments, expected| check(MOD, "definition_write", arguments, expected);
    change(
        json!({"kind": "event", "operation": "replace", "id": "a.2", "body": "hidden = yes\nis_triggered_only = yes"}),
        expect![[r#"
            DEFINITION_WRITTEN
            +++ b/events/a.txt
            -country_event = { id = a.2 hidden = yes is_triggered_only = yes immediate = { country_event = a.404 } }
            +country_event = {
            +	id = a.2
            +	hidden = yes
            +	is_triggered_only = yes
            +}"#]],
    );
    change(
        json!({"kind": "event", "operation": "remove", "id": "a.2"}),
        expect![[r#"
        REWRITE_BLOCKED
        +++ b/events/a.txt
        -
        -country_event = { id = a.2 hidden = yes is_triggered_only = yes immediate = { country_event = a.404 } }
        stillUsedBy: "events/a.txt":14 "a.1"
        newErrors: "events/a.txt":14 "REF_MISSING_EVENT""#]],
    );
    let broken = "//- mod/common/scripted_effects/a.txt\na = {\nb = { }\n";
    check(
        broken,
        "definition_write",
        json!({"kind": "scripted_effect", "operation": "remove", "id": "a"}),
        expect![
            "SOURCE_INVALID: a brace is missing in `common/scripted_effects/a.txt`, so where `a` ends is not certain"
        ],
    );
}

#[test]
fn marks_quotes_and_languages_are_mended() {
    let fixture = "
//- mod/localisation/a_l_english.yml no-bom
l_english:
 a:0 \"open
 b:0 1936 came\"
 c: bare
 no colon
//- mod/localisation/a_l_french.yml
l_french:
 a:0 \"ouvert\"
";
    check(
        fixture,
        "localisation_write",
        json!({"fixes": ["bom", "quotes", "missing_languages"]}),
        expect![[r#"
            LOCALISATION_WRITTEN
            +++ b/localisation/a_l_english.yml
            -l_english:
            - a:0 "open
            - b:0 1936 came"
            - c: bare
            +<BOM>l_english:
            + a:0 "open"
            + b:0 "1936 came"
            + c: "bare"
            +++ b/localisation/french/mod_untranslated_l_french.yml
            +<BOM>l_french:
            + b:0 "1936 came"
            + c:0 "bare"
            unfixable: "localisation/a_l_english.yml":5 "the line is not of the form `key:0 \"text\"`""#]],
    );
}

#[test]
fn impact_follows_users_and_tries_proposed_sources() {
    let inspect = |arguments| {
        call(crate::feature(), &snapshot(MOD), "impact_inspect", arguments).unwrap().data
    };
    let data = inspect(json!({"changedFiles": ["gfx/a.dds"]}));
    let users = ["direct", "transitive"].map(|list| {
        data[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|user| format!("{} {}", user["id"], user["depth"]))
            .collect::<Vec<_>>()
    });
    expect![[r#""GFX_idea_my_idea" 1, "shared" 2, "my_idea" 2, "a.1" 3"#]]
        .assert_eq(&users.concat().join(", "));
    let data = inspect(
        json!({"proposedSources": [{"relativePath": "common/ideas/a.txt", "content": "ideas = { country = { shared = { picture = my_idea } } }"}]}),
    );
    assert_eq!(
        data["changedDefinitions"],
        json!([{"kind": "idea", "id": "my_idea", "change": "removed"}])
    );
    assert_eq!(data["newErrors"][0]["path"], "events/a.txt");
}

//! What the walker reports for small files.

use expect_test::{Expect, expect};

use super::*;

#[derive(Default)]
struct Log(Vec<String>);

impl Visitor for Log {
    fn definition(&mut self, found: Definition<'_>) {
        self.0.push(format!("defines {:?} {}", found.kind, String::from_utf8_lossy(found.name)));
    }

    fn reference(&mut self, found: Reference<'_>) {
        let name = String::from_utf8_lossy(found.name);
        self.0.push(format!(
            "{:?} {:?} {name} in {}",
            found.role,
            found.target,
            found.scope.name()
        ));
    }

    fn fault(&mut self, fault: Fault) {
        self.0.push(format!("{:?}", fault.kind));
    }
}

fn check(path: &str, source: &'static str, expected: Expect) {
    let mut log = Log::default();
    walk_file(FileClass::of(path).unwrap(), "stem", &source.into(), &mut log);
    expected.assert_eq(&log.0.join("\n"));
}

#[test]
fn a_root_event_defines_and_a_nested_one_calls() {
    check(
        "events/a.txt",
        "add_namespace = a # country_event = a.9
        country_event = { id = a.1 immediate = { country_event = { id = a.2 } news_event = a.3 } }",
        expect![[r#"
            defines event_namespace a
            defines event a.1
            Use event a.2 in country
            Use event a.3 in country
            Mistake(FiresDaily)"#]],
    );
}

#[test]
fn scope_follows_tags_states_links_and_prev() {
    check(
        "common/scripted_effects/a.txt",
        "a = { b = yes GER = { c = yes 64 = { d = yes PREV = { e = yes PREV.PREV = { f = yes } }
            owner = { g = yes } add_political_power = 1 } } event_target:t = { h = yes } }",
        expect![[r#"
            defines scripted_effect a
            Use scripted_effect b in caller
            Use country_tag|country_tag_alias GER in caller
            Use scripted_effect c in country
            Use state 64 in country
            Use scripted_effect d in state
            Use scripted_effect e in country
            Use scripted_effect f in country
            Use scripted_effect g in country
            Use event_target t in caller
            Use scripted_effect h in unknown
            WrongScope { name: "add_political_power", kind: Some(Effect), scope: State }"#]],
    );
}

#[test]
fn expressions_name_each_of_their_parts() {
    check(
        "common/scripted_effects/a.txt",
        "a = { set_variable = { FROM.stock@ROOT = var:GER.barges^index?spare }
            add_political_power = constant:tolls.high clear_variable = global.tide
            set_country_flag = met_@FROM }",
        expect![[r#"
            defines scripted_effect a
            defines variable stock
            Write variable stock in unknown
            Use country_tag|country_tag_alias GER in caller
            Use variable barges in country
            Use variable index in caller
            Use variable spare in caller
            Use script_constant tolls.high in caller
            Clear variable tide in unknown
            defines country_flag met_@FROM
            Write country_flag met_@FROM in caller"#]],
    );
}

#[test]
fn text_names_keys_icons_variables_and_scripted_text() {
    check(
        "localisation/a_l_english.yml",
        "\u{feff}l_english:\n a:0 \"$b$ £c [?GER.d|0] [Root.GetTide] [!e_click]\"",
        expect![[r#"
            defines localisation a
            Maybe localisation b in unknown
            Maybe sprite GFX_c in unknown
            Use country_tag|country_tag_alias GER in unknown
            Use variable d in country
            Maybe scripted_localisation GetTide in unknown"#]],
    );
}

#[test]
fn defines_are_read_flat_or_nested() {
    check(
        "common/defines/a.lua",
        "NDefines.NGame.A = { 1, 2 } -- NDefines.NGame.B = 1
        NDefines = { NAir = { C = -1, D = \"}\" }, NNavy = { --[[ E = 1 ]] F = { x = 1 } } }",
        expect![[r#"
            defines define NDefines.NGame.A
            defines define NDefines.NAir.C
            defines define NDefines.NAir.D
            defines define NDefines.NNavy.F"#]],
    );
}

#[test]
fn map_tables_define_and_name_provinces() {
    check(
        "map/definition.csv",
        "0;0;0;0;land;false;unknown;0\r\n7;1;2;3;sea",
        expect![[r#"
        defines province 0
        defines province_color 0,0,0
        defines province 7
        defines province_color 1,2,3"#]],
    );
    check(
        "map/adjacencies.csv",
        "From;To;Type;Through\n1;2;sea;-1\n-1;;;\n3;4;sea;5",
        expect![[r#"
        defines adjacency 1-2
        Use province 1 in unknown
        Use province 2 in unknown"#]],
    );
}

#[test]
fn a_hook_and_a_guis_context_give_the_scope() {
    let hooks = "on_actions = { on_annex = { effect = { a = yes } } on_startup = { effect = { b = yes } } }";
    check(
        "common/on_actions/a.txt",
        hooks,
        expect![[r#"
        defines on_action on_annex
        Use scripted_effect a in country
        defines on_action on_startup
        Use scripted_effect b in unknown"#]],
    );
    let gui = "scripted_gui = { g = { context_type = selected_state_context visible = { a = yes } ai_check = { b = yes } } }";
    check(
        "common/scripted_guis/a.txt",
        gui,
        expect![[r#"
        defines scripted_gui g
        Use scripted_trigger a in state
        Use scripted_trigger b in country"#]],
    );
}

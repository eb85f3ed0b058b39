//! Small mods with their findings, and the property that rechecking equals checking afresh.

use expect_test::{Expect, expect};
use hoi4d_index::Snapshot;
use hoi4d_layers::GamePath;
use hoi4d_testkit::snapshot;
use hoi4d_tool::{Finding, Host, Severity};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{Changes, Checker, show_in_files};

const CHECKER: Checker<'static> = Checker { lints: &[], host: &() };

fn lines(snapshot: &Snapshot, findings: &[&Finding]) -> String {
    let shown = show_in_files(snapshot, findings).unwrap().into_iter();
    shown
        .map(|it| {
            format!("{}:{} {:?} {} {}\n", it.path.name(), it.line, it.severity, it.code, it.message)
        })
        .collect()
}

fn check(fixture: &str, expected: Expect) {
    let snapshot = snapshot(fixture);
    let report = CHECKER.report(&snapshot).unwrap();
    let texts = |finding: &&Finding| finding.near != Some(hoi4d_rules::Kind::LOCALISATION.into());
    expected.assert_eq(&lines(&snapshot, &report.findings().filter(texts).collect::<Vec<_>>()));
}

/// Effects in a country's event, over a game with one country and one state.
fn check_effects(effects: &str, expected: Expect) {
    let fixture = format!(
        "//- game/common/country_tags/a.txt\nAAA = a\n//- game/history/states/1.txt\nstate = {{ id = 1 }}\n\
         //- mod/common/scripted_effects/s.txt\nouter = {{ inner = yes }}\ninner = {{ add_core_of = AAA }}\n\
         //- mod/events/e.txt\nadd_namespace = e country_event = {{ id = e.1 is_triggered_only = yes immediate = {{{effects}}} }}"
    );
    check(&fixture, expected);
}

#[test]
fn the_example_mod_has_no_findings() {
    let example = hoi4d_testkit::example();
    let report = CHECKER.report(&example).unwrap();
    assert_eq!(lines(&example, &report.findings().collect::<Vec<_>>()), "");
}

#[test]
fn invented_and_misused_commands() {
    check_effects(
        "
        add_politcal_power = 5
        add_timed_ideas = { idea = x days = 3 }
        every_owned_province = { add_manpower = 1 }
        make_happy = yes
        has_war = yes
        if = { limit = { add_stability = 1 } }
        add_core_of = AAA
        outer = yes
        add_timed_idea = { day = 3 }
        set_major = maybe
        add_stability > 1
        a comment without its mark
        ",
        expect![[r#"
            e.txt:2 Error REF_UNKNOWN_EFFECT unknown effect `add_politcal_power`; did you mean `add_political_power`?
            e.txt:3 Error REF_UNKNOWN_EFFECT unknown effect `add_timed_ideas`; did you mean `add_timed_idea`?
            e.txt:4 Error REF_UNKNOWN_EFFECT unknown effect `every_owned_province`
            e.txt:5 Error REF_UNKNOWN_EFFECT unknown effect `make_happy`
            e.txt:6 Error SCRIPT_MISPLACED_COMMAND `has_war` is a trigger, but it stands among effects
            e.txt:7 Error SCRIPT_MISPLACED_COMMAND `add_stability` is an effect, but it stands among triggers
            e.txt:8 Error SCRIPT_WRONG_SCOPE `add_core_of` needs state scope, but this is country scope
            e.txt:9 Error SCRIPT_WRONG_SCOPE `outer` needs state scope, but this is country scope
            e.txt:10 Error SCRIPT_MISSING_ARGUMENT `add_timed_idea` needs `idea`
            e.txt:10 Error SCRIPT_UNKNOWN_ARGUMENT `add_timed_idea` has no field `day`; did you mean `days`?
            e.txt:11 Error SCRIPT_BAD_VALUE `set_major` takes `yes` or `no`, not `maybe`
            e.txt:12 Warning SYNTAX_DOUBTFUL only a trigger compares; an effect or modifier takes `=`
            e.txt:13 Error SCRIPT_UNKNOWN_ARGUMENT `a` stands alone, where only `key = value` is read
        "#]],
    );
}

#[test]
fn undefined_names() {
    check_effects(
        "
        country_event = e.2
        BBB = { transfer_state = 2 add_ideas = none }
        aaa = { }
        if = { limit = { has_country_flag = never has_completed_focus = f check_variable = { v2 > 1 } } }
        event_target:lost = { recruit_character = AAA_nobody set_technology = { t = 1 } }
        ",
        expect![[r#"
            e.txt:2 Error REF_MISSING_EVENT unknown event `e.2`; did you mean `e.1`?
            e.txt:3 Error REF_MISSING_TAG unknown country tag `BBB`
            e.txt:3 Error MAP_SCRIPT_REFERENCE_MISSING unknown state `2`
            e.txt:3 Error REF_MISSING_IDEA unknown idea `none`
            e.txt:5 Warning LINT_FLAG_NEVER_SET the country flag `never` is read but never set
            e.txt:5 Error REF_MISSING_FOCUS unknown focus `f`
            e.txt:5 Warning LINT_VARIABLE_NEVER_SET the variable `v2` is read but never set
            e.txt:6 Warning LINT_EVENT_TARGET_NEVER_SET the event target `lost` is read but never set
            e.txt:6 Error REF_MISSING_CHARACTER unknown character `AAA_nobody`
            e.txt:6 Error REF_MISSING_TECHNOLOGY unknown technology `t`
        "#]],
    );
}

#[test]
fn legal_style_is_no_finding() {
    check_effects(
        "
        effect_tooltip = { add_extra_state_shared_building_slots = 1 outer = yes }
        1 = { outer = yes OWNER = { ADD_STABILITY = .05 } }
        set_country_flag = met_@ROOT
        if = { limit = { has_country_flag = met_AAA check_variable = { date > 1940.01.01 } } }
        set_temp_variable = { roll = random }
        save_event_target_as = friend
        friend = { add_manpower = roll }
        generate_character = { token_base = aide advisor = { idea_token = chief } }
        activate_advisor = aide_chief
        AAA_aide = { retire = yes }
        add_equipment_bonus = { bonus = { armor = { instant = yes } } }
        country_event = e.01
        made_up = yes # hoi4d: ignore REF_UNKNOWN_EFFECT
        ",
        expect![[r#""#]],
    );
}

#[test]
fn without_the_game_only_a_replaced_folder_makes_errors() {
    check(
        r#"
//- mod/descriptor.mod
replace_path = "events"
dependencies = { "Absent" }
//- mod/common/scripted_effects/a.txt
a = { country_event = gone.1 add_ideas = maybe b = yes invented = 1 }
"#,
        expect![[r#"
            a.txt:1 Error REF_MISSING_EVENT unknown event `gone.1`
            a.txt:1 Info REF_UNRESOLVED no loaded file defines the idea `maybe`
            a.txt:1 Info SCRIPT_COMMAND_UNRESOLVED no loaded file defines the effect `b`; did you mean `a`?
            a.txt:1 Error REF_UNKNOWN_EFFECT unknown effect `invented`
        "#]],
    );
}

#[test]
fn definitions_and_overrides() {
    check(
        r#"
//- game/common/scripted_effects/a.txt
kept = { } dropped = { }
//- game/common/scripted_effects/b.txt
user = { dropped = yes }
//- mod/common/scripted_effects/a.txt
kept = { }
//- mod/common/decisions/d.txt
lone = { cost = 1 complete_effect = { } }
//- mod/common/national_focuses/f.txt
//- mod/events/e.txt
add_namespace = e
country_event = { id = e.1 is_triggered_only = yes mean_time_to_happen = { days = 2 } }
country_event = { id = e.01 }
news_event = { id = other.100000 is_triggered_only = yes }
"#,
        expect![[r#"
            d.txt:1 Error SCRIPT_UNKNOWN_ARGUMENT this decision stands outside any category; a brace above may close the category too soon
            a.txt:1 Warning OVERRIDE_DROPS_DEFINITION this file hides `common/scripted_effects/a.txt`, dropping the scripted effect `dropped`, which game:common/scripted_effects/b.txt:1 still uses
            e.txt:2 Warning KNOWN_MISTAKE_INERT_MTTH this timer does nothing, because the event is triggered only
            e.txt:3 Warning KNOWN_MISTAKE_FIRES_DAILY nothing stops this automatic event from firing every day
            e.txt:3 Error LINT_DUPLICATE_DEFINITION the event `e.01` is already defined at events/e.txt:2
            e.txt:4 Info KNOWN_MISTAKE_NEWS_NOT_MAJOR without `major = yes`, only the country that gets this news sees it
            e.txt:4 Error KNOWN_MISTAKE_UNDECLARED_NAMESPACE no loaded file declares `add_namespace = other`
            e.txt:4 Warning KNOWN_MISTAKE_EVENT_NUMBER the end of `other.100000` is 100000 or more, so it can collide with the next namespace
        "#]],
    );
}

#[test]
fn hooks_and_fields_of_open_blocks() {
    check(
        "//- game/common/on_actions/g.txt
on_actions = { on_newest = { } }
//- mod/common/on_actions/a.txt
on_actions = { on_newest = { } on_anex = { } on_annex = { } on_weekly_AAA = { effect = { add_core_of = ROOT } } }
//- mod/history/units/a.txt
units = { division = { locaton = 1 anything_else = 1 start_equipment_factor 1 } }
",
        expect![[r#"
            a.txt:1 Warning SCRIPT_UNKNOWN_HOOK the game is not known to have the on action `on_anex`; did you mean `on_annex`?
            a.txt:1 Error SCRIPT_WRONG_SCOPE `add_core_of` needs state scope, but this is country scope
            a.txt:1 Warning SCRIPT_UNKNOWN_ARGUMENT `locaton` is no known field; did you mean `location`?
            a.txt:1 Error SCRIPT_UNKNOWN_ARGUMENT `start_equipment_factor` stands alone, where only `key = value` is read
        "#]],
    );
}

#[test]
fn broken_files() {
    check(
        "//- mod/events/e.txt
add_namespace = e
country_event = {
\tid = e.1
\tis_triggered_only = yes
\timmediate = {
\t\tadd_stability = 1
}
country_event = {
\tid = e.2
}
//- mod/localisation/a_l_english.yml no-bom
l_english:
 a: \"open
//- mod/localisation/b_l_english.yml
\u{feff}l_english:
 b: \"text\"
",
        expect![[r#"
            e.txt:8 Error SYNTAX_MISSING_BRACE `country_event` starts inside `country_event`, so it and what follows are lost; `immediate`, opened at line 5, probably needs its `}` before line 7
            a_l_english.yml:1 Error LOCALISATION_MISSING_BOM the file does not start with a UTF-8 byte order mark, so the game skips it
            a_l_english.yml:2 Error LOCALISATION_BAD_LINE this value has no closing quote, so later keys in the file may be lost
            b_l_english.yml:1 Error LOCALISATION_BAD_LANGUAGE the file starts with two byte order marks, and the second spoils its header
        "#]],
    );
}

#[test]
fn the_way_a_file_was_saved_is_named() {
    check(
        "//- mod/events/e.txt\n# Notes\radd_namespace = e\r\
         //- mod/localisation/a_l_english.yml\nl_english:\n a:0\u{a0}\"text\"\n\
         //- mod/map/adjacencies.csv\nFrom;To\n\"1\";\"2\"\n\
         //- mod/map/definition.csv\n0,0,0,0,land,false,unknown,0\n1,1,1,1,land,false,plains,1\n",
        expect![[r#"
            e.txt:1 Warning SYNTAX_DOUBTFUL lines end in CR alone, so the file was read as one line; save it with CRLF
            a_l_english.yml:2 Error LOCALISATION_BAD_LINE a no-break space (U+00A0) stands before the quote, so later keys in the file may be lost
            adjacencies.csv:2 Error FILE_UNREADABLE the game needs unquoted cells with `;` between them; export the table that way
            definition.csv:1 Error FILE_UNREADABLE the game needs unquoted cells with `;` between them; export the table that way
        "#]],
    );
}

#[test]
fn a_rewrite_is_blamed_only_for_its_own_errors() {
    let before = snapshot(
        "//- game/common/ideas/none.txt\n//- mod/common/scripted_effects/a.txt\na = { old_fault = 1 }\nb = { }\n\
         //- mod/common/scripted_effects/c.txt\nc = { b = yes }",
    );
    let path = GamePath::parse("common/scripted_effects/a.txt").unwrap();
    let after = before.with([(path, Some("\n\na = { old_fault = 1 }".into()))]);
    let mut added = CHECKER.changes(&before, &after).unwrap().added;
    added.retain(|finding| finding.severity == hoi4d_tool::Severity::Error);
    expect![[r#"
        c.txt:1 Error REF_UNKNOWN_EFFECT unknown effect `b`; did you mean `a`?
    "#]]
    .assert_eq(&lines(&after, &added.iter().collect::<Vec<_>>()));
}

const BASE: &str = "//- game/common/scripted_effects/g.txt\nlow = { }\n//- game/events/g.txt\n\
    add_namespace = g country_event = { id = g.1 is_triggered_only = yes immediate = { low = yes } }\n\
    //- mod/descriptor.mod\n";

/// Paths, each with contents that depend on the others in one way each.
const FILES: &[(&str, &[&str])] = &[
    (
        "common/scripted_effects/a.txt",
        &["a = { b = yes }", "a = { set_country_flag = f }", "low = { }", "\nb = { }"],
    ),
    (
        "common/scripted_effects/b.txt",
        &["b = { add_core_of = ROOT }", "b = { set_country_flag = met_@ROOT }"],
    ),
    ("common/scripted_effects/g.txt", &["", "low = { }"]),
    ("events/n.txt", &["add_namespace = e", "add_namespace = x"]),
    (
        "events/e.txt",
        &[
            "country_event = { id = e.1 immediate = { a = yes low = yes } }",
            "country_event = { id = e.1 picture = GFX_p trigger = { has_country_flag = f has_country_flag = met_AAA } }",
        ],
    ),
    (
        "common/ideas/i.txt",
        &["ideas = { country = { i = { picture = p modifier = { red_drift = 1 } } } }"],
    ),
    ("common/ideologies/i.txt", &["ideologies = { red = { } }", "ideologies = { Red = { } }"]),
    (
        "interface/s.gfx",
        &[
            "spriteTypes = { spriteType = { name = p texturefile = gfx/p.dds } }",
            "spriteTypes = { spriteType = { name = GFX_p } }",
        ],
    ),
    ("gfx/p.png", &[""]),
    ("localisation/t_l_english.yml", &["l_english:\n i: \"\"", "l_english:\n j: \"\""]),
];

struct Earlier(Snapshot);

impl Host for Earlier {
    fn earlier(&self, revision: &str) -> Option<Snapshot> {
        (self.0.revision() == revision).then(|| self.0.clone())
    }
}

fn all(snapshot: &Snapshot, host: &dyn Host) -> Vec<Finding> {
    Checker { lints: &[], host }.report(snapshot).unwrap().findings().cloned().collect()
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn rechecking_equals_checking_afresh(edits in prop::collection::vec((0..FILES.len(), 0..5usize), 25)) {
        // Twins with caches of their own: one is rechecked, one checked whole, and one only compared.
        let mut twins = [(); 3].map(|()| snapshot(BASE));
        let mut earlier = all(&twins[0], &());
        for (file, choice) in edits {
            let (path, contents) = FILES[file];
            let content = (choice < 4).then(|| contents[choice % contents.len()].into());
            let edit = (GamePath::parse(path).unwrap(), content);
            let next = twins.each_ref().map(|twin| twin.with([edit.clone()]));
            let fresh = all(&next[1], &());
            prop_assert_eq!(&all(&next[0], &Earlier(twins[0].clone())), &fresh);
            let kinds = |findings: &[Finding]| -> Vec<(&str, Severity, String)> {
                let mut kinds: Vec<_> = findings.iter().map(|it| (it.code(), it.severity, it.subject.to_string())).collect();
                kinds.sort();
                kinds
            };
            let whole = Changes::between(std::mem::replace(&mut earlier, fresh.clone()), fresh);
            let partial = CHECKER.changes(&twins[2], &next[2]).unwrap();
            prop_assert_eq!(kinds(&partial.added), kinds(&whole.added));
            prop_assert_eq!(kinds(&partial.removed), kinds(&whole.removed));
            twins = next;
        }
    }
}

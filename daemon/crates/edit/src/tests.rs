//! Edits keep every other byte, and the review refuses only what a change adds.

use expect_test::{Expect, expect};
use hoi4d_rules::Language;
use hoi4d_syntax::{Node, parse};
use hoi4d_tool::{Catalog, Context, Reply, Status, ToolError};

use crate::*;

fn edited(source: &str, change: impl Fn(&mut FileEdit, Node<'_>)) -> String {
    let script = parse(source.as_bytes().to_vec());
    let mut edit = FileEdit::new(script.source().clone());
    change(&mut edit, script.root());
    String::from_utf8(edit.finish().unwrap().into()).unwrap()
}

#[test]
fn inserted_script_takes_the_files_layout() {
    let append = |source| {
        edited(source, |edit, root| {
            edit.append(root.get("a").unwrap(), "b = {\n      c = \"{\" # }\n}")
        })
    };
    assert_eq!(
        append("\u{feff}a = {\r\n  x = 1 # é\r\n}"),
        "\u{feff}a = {\r\n  x = 1 # é\r\n  b = {\r\n    c = \"{\" # }\r\n  }\r\n}"
    );
    assert_eq!(append("a = { }\n"), "a = {\n\tb = {\n\t\tc = \"{\" # }\n\t}\n}\n");
    assert_eq!(append("a = {\n\tx = 1"), "a = {\n\tx = 1\n\tb = {\n\t\tc = \"{\" # }\n\t}");
}

#[test]
fn several_fields_are_set_at_once() {
    let set = |source| {
        edited(source, |edit, root| {
            ["x", "y", "z"].iter().for_each(|key| edit.set(root.get("a").unwrap(), key, "2"))
        })
    };
    assert_eq!(set("a = { X=1 } # c"), "a = { X=2 y = 2 z = 2 } # c");
    assert_eq!(set("a = {}"), "a = {\n\tx = 2\n\ty = 2\n\tz = 2\n}");
}

#[test]
fn nothing_is_appended_inside_a_block_that_never_closes_or_a_comment() {
    let append = |source| edited(source, |edit, root| edit.append(root, "b = 1"));
    assert_eq!(append("a = { x = 1\n"), "b = 1\na = { x = 1\n");
    assert_eq!(append("a = 1 # c"), "a = 1 # c\nb = 1");
}

#[test]
fn a_removal_takes_its_lines_and_leaves_comments() {
    let remove = |source| {
        edited(source, |edit, root| root.all("b").for_each(|node| edit.remove(node.span())))
    };
    assert_eq!(
        remove("a = 1\r\n\r\nb = {\r\n}\r\n\r\nb = 2\r\n\r\nc = 1\r\n"),
        "a = 1\r\n\r\nc = 1\r\n"
    );
    assert_eq!(
        remove("\u{feff}b = 1 # why\na = 1 b = 2 c = 3 b = 4\n"),
        "\u{feff}# why\na = 1 c = 3\n"
    );
}

#[test]
fn an_empty_edit_changes_no_byte_and_overlapping_ones_are_refused() {
    let source = b"\xEF\xBB\xBFa = \xE9\r\n}";
    assert_eq!(FileEdit::new(source[..].into()).finish().unwrap(), source[..]);
    let mut edit = FileEdit::new(source[..].into());
    edit.replace(hoi4d_syntax::Span::new(3, 6), "x");
    edit.replace(hoi4d_syntax::Span::new(4, 8), "y");
    assert!(edit.finish().is_none());
}

#[test]
fn a_callers_text_stays_text() {
    assert_eq!(check_script("body", "a = 1 } b = {").unwrap_err().code, "BODY_INVALID");
    assert_eq!(check_id("a = { }").unwrap_err().code, "ID_INVALID");
    let script = parse(format!("a = {}", script_value("x\\\" } #\n")));
    assert!(script.errors().is_empty() && script.root().children().count() == 1);
}

const FIXTURE: &str = "
//- game/events/Base.txt
//- game/localisation/base_l_english.yml
l_english:
 base:0 \"Base\"
//- mod/descriptor.mod
name = \"My Mod!\"
//- mod/Events/a.txt
add_namespace = a
country_event = { id = a.1 hidden = yes is_triggered_only = yes immediate = { country_event = a.9 } }
//- mod/localisation/a_l_english.yml
l_english:
  a.1.t: \"Old\" # c
  other:0 \"x\"
";

fn rewrite(change: impl Fn(&mut Draft) -> Result<(), ToolError>) -> Result<Reply, ToolError> {
    let (snapshot, catalog) = (hoi4d_testkit::snapshot(FIXTURE), Catalog::new([]));
    let mut draft = Draft::new(&snapshot);
    change(&mut draft)?;
    draft.review(&Context::new(&snapshot, &catalog, &()))?.reply("DONE", String::new(), ())
}

fn check_diff(reply: Reply, expected: Expect) {
    expected.assert_eq(&reply.data["diff"].as_str().unwrap().replace('\u{feff}', "<BOM>"));
}

#[test]
fn only_the_mod_is_writable() {
    let write = |path: &str| rewrite(|draft| draft.write(path, "").map(drop));
    for (path, code) in [
        ("../a.txt", "PATH_TRAVERSAL"),
        ("/events/b.txt", "PATH_ABSOLUTE_REJECTED"),
        ("C:\\events\\b.txt", "PATH_ABSOLUTE_REJECTED"),
        ("events/nul.txt", "PATH_WINDOWS_DEVICE"),
        ("events/COM1/b.txt", "PATH_WINDOWS_DEVICE"),
        ("events/b.txt.", "PATH_WINDOWS_DEVICE"),
        ("events/b.txt:s", "PATH_ALTERNATE_STREAM"),
        ("events/A.txt", "PATH_CASE_COLLISION"),
        ("events/base.txt", "PATH_CASE_COLLISION"),
        ("events/Base.txt", "SOURCE_READ_ONLY"),
        ("game:events/b.txt", "PATH_NOT_WRITABLE"),
        (".git/hooks/pre-commit", "PATH_NOT_WRITABLE"),
        ("events/a.txt/b.txt", "PATH_NOT_WRITABLE"),
    ] {
        assert_eq!(write(path).unwrap_err().code, code, "{path}");
    }
    assert_eq!(
        write("events/b.txt").unwrap().commit.unwrap().files[0].path.as_str(),
        "Events/b.txt"
    );
}

#[test]
fn a_new_error_blocks_and_an_old_one_does_not() {
    let add = |effect: &str| {
        rewrite(|draft| {
            let (snapshot, path) = draft.open("events/a.txt", "")?;
            let file = snapshot.file(path.as_str()).unwrap();
            let script = file.script()?;
            let immediate = script.root().get("country_event").unwrap().get("immediate").unwrap();
            draft.edit(file)?.insert_before(immediate.children().next().unwrap(), effect);
            Ok(())
        })
        .unwrap()
    };
    assert!(add("add_stability = 0.1").commit.is_some());
    let blocked = add("country_event = a.8");
    assert!(blocked.status == Status::Blocked && blocked.commit.is_none());
    assert_eq!(blocked.data["newErrorCount"], 1);
}

#[test]
fn each_text_goes_where_the_game_reads_it() {
    let texts = [("a.1.t", "New"), ("a.1.d", "Two\n\"lines\""), ("base", "Mine"), ("zzz", "Far")]
        .map(|(key, text)| Text { key, text });
    check_diff(
        rewrite(|draft| draft.set_texts(&texts, Language::ENGLISH, None).map(drop)).unwrap(),
        expect![[r#"
            --- a/localisation/a_l_english.yml
            +++ b/localisation/a_l_english.yml
            @@ -1,3 +1,4 @@
             <BOM>l_english:
            -  a.1.t: "Old" # c
            +  a.1.t: "New" # c
            +  a.1.d:0 "Two\n"lines""
               other:0 "x"
            --- /dev/null
            +++ b/localisation/english/my_mod_l_english.yml
            @@ -0,0 +1,2 @@
            +<BOM>l_english:
            + zzz:0 "Far"
            --- /dev/null
            +++ b/localisation/english/replace/my_mod_l_english.yml
            @@ -0,0 +1,2 @@
            +<BOM>l_english:
            + base:0 "Mine"
        "#]],
    );
}

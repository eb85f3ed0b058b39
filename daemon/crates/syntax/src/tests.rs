//! The readers on the forms that real files hold, and on arbitrary bytes.

use expect_test::{Expect, expect};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::localisation::{self, Markup};
use crate::*;

fn outline(node: Node<'_>) -> String {
    let entries = node.children().map(|child| {
        let key = child.key().map_or(String::new(), |key| match child.operator() {
            Some(Operator::Equal) => format!("{}=", key.text()),
            other => format!("{} {:?} ", key.text(), other.unwrap()),
        });
        match child.scalar() {
            Some(value) => format!("{key}‹{}›", value.text()),
            None if child.is_block() => format!("{key}[{}]", outline(child)),
            None => key,
        }
    });
    entries.collect::<Vec<_>>().join(" ")
}

fn errors(source: &[u8], errors: &[SyntaxError]) -> String {
    let lines = Lines::new(source);
    errors.iter().map(|e| format!(" !{:?}:{}", e.kind, lines.line_of(e.span.start))).collect()
}

fn check(source: impl AsRef<[u8]>, expected: Expect) {
    let source = source.as_ref();
    let script = parse(source.to_vec());
    expected.assert_eq(&(outline(script.root()) + &errors(source, script.errors())));
}

#[test]
fn words_end_only_at_delimiters() {
    check(
        "a={b>1}c=.05 v?5=arr^num f=x@ROOT t=a|b s=100%% p=gfx//é.dds k=l@[SLOT] m=@[ a + b ]",
        expect![
            "a=[b Greater ‹1›] c=‹.05› v?5=‹arr^num› f=‹x@ROOT› t=‹a|b› s=‹100%%› p=‹gfx//é.dds› k=‹l@[SLOT]› m=‹@[ a + b ]›"
        ],
    );
}

#[test]
fn separators_marks_and_comments_are_not_text() {
    check(
        b"\xEF\xBB\xBFa = \"x\"; b = { 1, 2 }\r\n# caf\xE9 { \"\r\nc = 5;#",
        expect!["a=‹x› b=[‹1› ‹2›] c=‹5›"],
    );
}

#[test]
fn strings_hold_syntax_as_text() {
    check(
        r##"a = "x = \"#{\" \\" "b c" = "" d = "e\f""##,
        expect![[r##"a=‹x = \"#{\" \\› b c=‹› d=‹e\f›"##]],
    );
}

#[test]
fn a_colour_model_counts_only_before_a_brace() {
    check(
        "c = RGB { 1 2 } tag = RGB d = { hsv { 3 } }",
        expect!["c=[‹1› ‹2›] tag=‹RGB› d=[[‹3›]]"],
    );
}

#[test]
fn an_open_quote_never_swallows_the_file() {
    check("a = \"x\r\nb = \"y\"\nc = 1", expect!["a=‹x› b=‹y› c=‹1› !UnclosedString:1"]);
    check("a = \"x\ny\"\nc = 1", expect!["a=‹x\ny› c=‹1› !MultilineString:1"]);
}

#[test]
fn errors_do_not_stop_the_parser() {
    check(
        "}\na = { icon =\nx = 1 y = }\nb { c>=2 d!=3",
        expect![
            "a=[icon=‹x› ‹1› y=] b=[c GreaterOrEqual ‹2› d NotEqual ‹3›] !UnmatchedBrace:1 !StrayOperator:3 !MissingValue:3 !MissingOperator:4 !UnclosedBlock:4 !UndocumentedOperator:4 !UndocumentedOperator:4"
        ],
    );
    check(b"\xFF\xFEa\0=\x001\0", expect![" !Utf16:1"]);
}

#[test]
fn nesting_is_bounded() {
    let script = parse("a = { ".repeat(100_000));
    assert_eq!(script.root().descendants().count(), MAX_DEPTH + 1);
    assert_eq!(
        script.errors().iter().map(|e| e.kind).collect::<Vec<_>>(),
        [SyntaxErrorKind::TooDeep]
    );
}

#[test]
fn a_constant_has_the_value_given_above() {
    let script = parse("@x = 1 @y = @x a = { p = @y } @x = 2 b = { p = @x q = @z }");
    let number = |block, key| script.root().get(block).unwrap().number_of(key);
    assert_eq!([number("a", "p"), number("b", "p"), number("b", "q")], [Some(1.), Some(2.), None]);
}

#[test]
fn localisation_values_run_to_the_last_quote() {
    let source = "\u{feff}# c\n l_english: # c\r\n a:0 \"say \"x\": #1\" \r\nb: \"\"\n c:0 \"cut\n d e:0 \"x\"\n f \"x:\"\n g:-1 \"x\"\n h:0 x\"";
    let file = localisation::parse(source.as_bytes());
    let entries = file.entries.iter().map(|e| format!("{}=‹{}› ", e.key.text(), e.value.text()));
    expect![[r#"a=‹say "x": #1› b=‹› c=‹cut› g=‹x› h=‹›  !MissingClosingQuote:5 !BadKey:6 !MissingColon:7 !BadVersion:8 !MissingOpeningQuote:9"#]]
        .assert_eq(&(entries.collect::<String>() + &errors(source.as_bytes(), &file.errors)));
    assert!(file.entries.iter().all(|entry| entry.header.is_some_and(|h| h.is("l_english"))));
}

#[test]
fn markup_is_found_between_plain_text() {
    let text = "5$ or $$ $key|Y$ £icon|2 уУ§Y[ROOT.GetName] [ [?v|0]£a£";
    let value = Token::new(text.as_bytes(), Span::new(0, text.len()));
    let found = localisation::markup(value).map(|(markup, span)| {
        let (Markup::Nested(name) | Markup::Icon(name) | Markup::Command(name)) = markup;
        format!("{}→{} ", &text[span.range()], name.text())
    });
    expect!["$$→ $key|Y$→key £icon|2→icon [ROOT.GetName]→ROOT.GetName [?v|0]→?v|0 £a£→a "]
        .assert_eq(&found.collect::<String>());
}

/// Prints a block from its tree, taking from the source only what lies between entries, and
/// asserts that those gaps hold nothing that the tree lost.
fn print(node: Node<'_>, out: &mut Vec<u8>) {
    let script = node.script();
    let source = script.source();
    let gap = |out: &mut Vec<u8>, end: u32| {
        let start = out.len();
        out.extend(&source[start..end as usize]);
        let mut in_comment = false;
        for at in start.max(text_start(source))..end as usize {
            in_comment = source[at] == b'#' || in_comment && source[at] != b'\n';
            let reported = script.errors().iter().any(|error| error.span.contains(at as u32));
            let punctuation = source[at] <= b' ' || b",;=<>".contains(&source[at]);
            assert!(in_comment || reported || punctuation, "byte {at} is in no entry");
        }
    };
    let token = |out: &mut Vec<u8>, token: Token<'_>| {
        gap(out, token.span.start - u32::from(token.quoted));
        out.extend(token.quoted.then_some(b'"'));
        out.extend(token.bytes);
        out.extend((token.quoted && source.get(out.len()) == Some(&b'"')).then_some(b'"'));
    };
    for child in node.children() {
        child.key().into_iter().chain(child.scalar()).for_each(|found| token(out, found));
        if let Some(body) = child.body_span() {
            gap(out, child.value_span().start);
            out.extend(&source[out.len()..body.start as usize]);
            print(child, out);
            out.extend((body.end < child.span().end).then_some(b'}'));
        }
        assert_eq!(script.node_at(child.span()).map(Node::index), Some(child.index()));
    }
    gap(out, node.body_span().unwrap().end);
}

fn script_like() -> impl Strategy<Value = Vec<u8>> {
    let pieces = [
        "{",
        "}",
        "=",
        "<",
        ">=",
        "!",
        "?",
        "\"",
        "\\",
        "#",
        "\n",
        "\r\n",
        " ",
        "rgb",
        "a",
        "1.5",
        "@[",
        "]",
        ",",
        ";",
        ":",
        "$",
        "£",
        "[",
        "l_english:",
        "\u{feff}",
    ];
    let piece = prop_oneof![
        9 => proptest::sample::select(pieces.to_vec()).prop_map(|piece| piece.as_bytes().to_vec()),
        1 => (0..0xFEu8).prop_map(|byte| vec![byte]),
    ];
    proptest::collection::vec(piece, 0..60).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn printing_a_parse_gives_the_same_bytes(source in script_like()) {
        let mut printed = Vec::new();
        print(parse(source.clone()).root(), &mut printed);
        prop_assert_eq!(printed, source);
    }

    #[test]
    fn localisation_spans_lie_within_their_entries(source in script_like()) {
        for entry in localisation::parse(&source).entries {
            prop_assert_eq!(&source[entry.value.span.range()], entry.value.bytes);
            prop_assert!(entry.span.covers(entry.key.span) && entry.span.covers(entry.value.span));
            for (_, span) in localisation::markup(entry.value) {
                prop_assert!(entry.value.span.covers(span));
            }
        }
    }
}

#[test]
fn an_offset_leads_to_the_entries_that_hold_it() {
    let source = "a = { b = 1 { c } }  # d\ne = {\n f = { g = 2 } h";
    let script = parse(source);
    let path = |word| {
        let offset = source.find(word).unwrap() as u32;
        Vec::from_iter(script.path_to(offset).map(|node| (node.index(), node.line())))
    };
    assert_eq!(path("c"), [(1, 1), (3, 1), (4, 1)]);
    assert_eq!(path("}  #"), [(1, 1)]);
    assert_eq!(path("d"), []);
    assert_eq!(path("2"), [(5, 2), (6, 3), (7, 3)]);
    assert_eq!(path(" h"), [(5, 2)]);
}

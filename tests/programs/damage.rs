//! Damages the example's files and every tool's example calls at random, and runs them. Whatever a
//! file or message holds, no call may hit a bug. The benchmark includes this file too, and runs it for longer.

use std::fs;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::{Client, Sandbox, examples, files_under};

const SCRAPS: [&[u8]; 20] = [
    b"{",
    b"}",
    b"=",
    b"\"",
    b"#",
    b"\n",
    b"\r",
    b"[",
    b"]",
    b"@x",
    b"$",
    b";",
    b"-1",
    b"0",
    b"99999999999999999999",
    b"1e99",
    b"\xE9",
    b"\xC2\xA7",
    b"\xEF\xBB\xBF",
    b"\0",
];

const LOG: &str = "\
[10:00:01][effect.cpp:403]: Invalid effect 'add_idea' in events/fenland.txt line : 12
[10:00:02][1936.01.01.12][persistent.cpp:48]: Error: \"Unexpected token: a, near line: 3
\" in file: \"common/ideas/fenland.txt\" near line: 9
";

/// The example, with the kinds of file that it lacks: a bitmap font and the game's log.
fn connect(sandbox: &Sandbox) -> Client {
    sandbox.connect_to_example();
    let glyph = |id| {
        format!("char id={id} x={} y=0 width=6 height=9 xoffset=0 yoffset=1 xadvance=7\n", id % 9)
    };
    let glyphs: String = (97..123).map(glyph).collect();
    let font =
        format!("common lineHeight=18 base=14\n{glyphs}kerning first=97 second=105 amount=-1\n");
    sandbox.write("example/game/gfx/fonts/hoi_18mbs.fnt", font);
    let page = fs::read(sandbox.path("example/mod/gfx/interface/fenland/button.png")).unwrap();
    sandbox.write("example/game/gfx/fonts/hoi_18mbs.dds", page);
    sandbox.write("example/user/logs/error.log", LOG);
    sandbox.connect(&[
        "--mod-root",
        "example/mod",
        "--game-root",
        "example/game",
        "--game-user-root",
        "example/user",
    ])
}

/// Gives each call that hit a bug, with the seed that shows it.
pub(crate) fn run(seeds: std::ops::Range<u64>) -> Vec<String> {
    let sandbox = Sandbox::new();
    let mut client = connect(&sandbox);
    let originals: Vec<_> = files_under(&sandbox.path("example"))
        .into_iter()
        .map(|file| (fs::read(&file).unwrap(), file))
        .collect();
    let (mut calls, mut bugs) = (examples(), Vec::new());
    calls.push(("error_log", json!({})));
    for seed in seeds {
        let mut dice = Rng::with_seed(seed);
        for (original, file) in &originals {
            let mut content = original.clone();
            (0..dice.usize(..8).saturating_sub(4)).for_each(|_| damage(&mut content, &mut dice));
            fs::write(file, content).unwrap();
        }
        let mut line = br#"{ "jsonrpc": "2.0", "id": "a", "method": "tools/call", "params": { "name": "help", "arguments": { } } }"#.to_vec();
        damage(&mut line, &mut dice);
        client.send_line(&String::from_utf8_lossy(&line));
        let replies = calls.iter().cloned().map(|(tool, mut arguments)| {
            if seed % 2 == 1 {
                damage_values(&mut arguments, &mut dice);
            }
            let reply = client.call(tool, arguments.clone());
            (tool, arguments, reply)
        });
        let is_bug = |(.., reply): &(_, _, Value)| {
            reply["code"] == "INTERNAL_ERROR"
                || reply["code"] == "DAEMON_LOST"
                || reply["diagnostics"].to_string().contains("bug in hoi4d")
        };
        bugs.extend(replies.filter(is_bug).map(|(tool, arguments, reply)| {
            format!("seed {seed}: {tool} {arguments}: {}", reply["message"])
        }));
    }
    bugs.extend((!bugs.is_empty()).then(|| sandbox.stdout(&["logs"])));
    bugs
}

/// Booleans stay, so a preview stays one.
fn damage_values(value: &mut Value, dice: &mut Rng) {
    match value {
        Value::Object(fields) => fields.values_mut().for_each(|it| damage_values(it, dice)),
        Value::Array(items) => items.iter_mut().for_each(|it| damage_values(it, dice)),
        Value::Number(_) if dice.usize(..2) == 0 => {
            let numbers = json!([0, -1, 0.5, 1e300, i32::MAX, i32::MIN, u32::MAX, u64::MAX]);
            *value = numbers[dice.usize(..8)].clone();
        }
        Value::String(text) if dice.usize(..4) == 0 => {
            let mut bytes = text.clone().into_bytes();
            damage(&mut bytes, dice);
            *text = String::from_utf8_lossy(&bytes).into();
        }
        _ => {}
    }
}

fn damage(content: &mut Vec<u8>, dice: &mut Rng) {
    let start = dice.usize(..content.len() + 1);
    let end = (start + dice.usize(..60)).min(content.len());
    // Mostly whole words, which keep the file readable enough to reach the tools.
    let word_end = |at: usize| {
        at + content[at..].iter().take_while(|byte| !byte.is_ascii_whitespace()).count()
    };
    let word_start = |at: usize| {
        at - content[..at].iter().rev().take_while(|byte| !byte.is_ascii_whitespace()).count()
    };
    let (word, other) = (word_start(start)..word_end(start), dice.usize(..content.len() + 1));
    let (place, new) = match dice.usize(..7) {
        0 => (start..end, Vec::new()),
        1 => (start..start, content[start..end].to_vec()),
        2 => (start..(start + 1).min(end), vec![dice.usize(..256) as u8]),
        3 => (start..start, SCRAPS[dice.usize(..SCRAPS.len())].to_vec()),
        4 => (word, SCRAPS[dice.usize(..SCRAPS.len())].to_vec()),
        _ => (word, content[word_start(other)..word_end(other)].to_vec()),
    };
    content.splice(place, new);
}

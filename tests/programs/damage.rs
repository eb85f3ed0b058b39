//! Damages the example's files at random, and runs every tool's examples on the result. Whatever a
//! file holds, no call may hit a bug. The benchmark includes this file too, and runs it for longer.

use std::fs;

use serde_json::Value;

use crate::harness::{Dice, Sandbox, examples, files_under};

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

/// Gives each call that hit a bug, with the seed that shows it.
pub(crate) fn run(seeds: std::ops::Range<u64>) -> Vec<String> {
    let sandbox = Sandbox::new();
    let mut client = sandbox.connect_to_example();
    let originals: Vec<_> = files_under(&sandbox.path("example"))
        .into_iter()
        .map(|file| (fs::read(&file).unwrap(), file))
        .collect();
    let (calls, mut bugs) = (examples(), Vec::new());
    for seed in seeds {
        let mut dice = Dice(seed);
        for (original, file) in &originals {
            let mut content = original.clone();
            (0..dice.below(8).saturating_sub(4)).for_each(|_| damage(&mut content, &mut dice));
            fs::write(file, content).unwrap();
        }
        let replies = calls
            .iter()
            .map(|(tool, arguments)| (tool, arguments, client.call(tool, arguments.clone())));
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

fn damage(content: &mut Vec<u8>, dice: &mut Dice) {
    let start = dice.below(content.len() + 1);
    let end = (start + dice.below(60)).min(content.len());
    // Mostly whole words, which keep the file readable enough to reach the tools.
    let word_end = |at: usize| {
        at + content[at..].iter().take_while(|byte| !byte.is_ascii_whitespace()).count()
    };
    let word_start = |at: usize| {
        at - content[..at].iter().rev().take_while(|byte| !byte.is_ascii_whitespace()).count()
    };
    let (word, other) = (word_start(start)..word_end(start), dice.below(content.len() + 1));
    let (place, new) = match dice.below(7) {
        0 => (start..end, Vec::new()),
        1 => (start..start, content[start..end].to_vec()),
        2 => (start..(start + 1).min(end), vec![dice.below(256) as u8]),
        3 => (start..start, SCRAPS[dice.below(SCRAPS.len())].to_vec()),
        4 => (word, SCRAPS[dice.below(SCRAPS.len())].to_vec()),
        _ => (word, content[word_start(other)..word_end(other)].to_vec()),
    };
    content.splice(place, new);
}

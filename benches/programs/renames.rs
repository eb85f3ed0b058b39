//! On each mod, renames ids of mixed kinds and undoes them: no finding may come, and no byte be lost.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::corpus::{Corpus, MODS, contents, sample, seed, text};
use crate::harness::Sandbox;
use crate::table::{Table, time};

const KINDS: [&str; 14] = [
    "event",
    "focus",
    "idea",
    "decision",
    "scripted_effect",
    "scripted_trigger",
    "country_flag",
    "variable",
    "technology",
    "character",
    "sprite",
    "localisation",
    "country_tag",
    "decision_category",
];

pub(crate) fn run(corpus: &Corpus, table: &Table) {
    let seed = seed();
    for name in MODS {
        let sandbox = corpus.copy(name);

        let (original, before, mut client) =
            (contents(&sandbox), finding_counts(&sandbox), sandbox.connect_in("mod"));
        let ids: Vec<_> = KINDS
            .iter()
            .flat_map(|&kind| {
                sample(&mut client, kind, 2, seed).into_iter().map(move |id| (kind, id))
            })
            .collect();
        let mut times = Vec::new();
        for (number, (kind, id)) in ids.iter().enumerate() {
            let to = match *kind {
                "event" => format!(
                    "{}.{}",
                    id.rsplit_once('.').map_or("", |(namespace, _)| namespace),
                    77_000 + number
                ),
                "country_tag" => format!("Q{number:02}"),
                _ => format!("{id}_renamed"),
            };
            let mut reply = Value::Null;
            let took = time(|| {
                reply = client
                    .call("rename", json!({"kind": kind, "from": id, "to": to, "apply": true}))
            });
            match reply["status"].as_str() {
                Some("ok") => times.push(took),
                _ => table.note(
                    &format!("{name}: {kind} `{id}`"),
                    format!(
                        "{} {}{}",
                        reply["code"],
                        text(&reply["message"]),
                        reply["data"]["newErrors"][0]
                    ),
                ),
            }
        }
        table.time(
            &format!("{name}: {} of {} renames applied", times.len(), ids.len()),
            1.0,
            times.iter().copied(),
        );
        for (code, count) in finding_counts(&sandbox) {
            let added = count.saturating_sub(before.get(&code).copied().unwrap_or(0));
            (added > 0).then(|| table.note(&format!("{name}: ADDED {code}"), added));
        }
        times.iter().for_each(|_| _ = client.data("undo", json!({})));
        assert!(contents(&sandbox) == original, "{name}: undo did not restore every byte");
    }
}

fn finding_counts(sandbox: &Sandbox) -> BTreeMap<String, usize> {
    let report: Value =
        serde_json::from_slice(&sandbox.run(&["check", "mod", "--format", "json"]).stdout).unwrap();
    let mut counts = BTreeMap::new();
    for finding in report["findings"].as_array().unwrap() {
        *counts
            .entry(format!("{} {}", text(&finding["severity"]), text(&finding["code"])))
            .or_default() += 1;
    }
    counts
}

//! The daemon under load, over time, and at ten times the size of the largest mod.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::corpus::{Corpus, LARGEST, largest_under, sample, save};
use crate::harness::{Sandbox, copy_tree, files_under};
use crate::storm::Storm;
use crate::table::{Table, time};
use crate::targets::daemon_bytes;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |number| number.parse().unwrap())
}

pub(crate) fn storm(corpus: &Corpus, table: &Table) {
    let sandbox = corpus.copy(LARGEST);
    let mut client = sandbox.connect_in("mod");
    let (events, trees) =
        (sample(&mut client, "event", 30, 3), sample(&mut client, "focus_tree", 6, 3));
    let renders: Vec<_> = trees.iter().map(|id| ("focus_render", json!({"treeId": id}))).collect();
    let lookups = events.iter().map(|id| ("source_lookup", json!({"symbol": id})));
    let traces = events.iter().take(6).map(|id| ("event_inspect", json!({"selector": id})));
    let reads: Vec<_> = lookups
        .chain(traces)
        .chain(renders.clone())
        .chain([("mod_health", json!({})), ("tech_inspect", json!({}))])
        .collect();

    let is_done = AtomicBool::new(false);
    let mut waits: Vec<_> = std::thread::scope(|threads| {
        for _ in 0..4 {
            let (mut painter, is_done, renders) = (sandbox.connect_in("mod"), &is_done, &renders);
            threads.spawn(move || {
                renders
                    .iter()
                    .cycle()
                    .take_while(|_| !is_done.load(Relaxed))
                    .for_each(|(tool, arguments)| _ = painter.data(tool, arguments.clone()))
            });
        }
        let waits = events
            .iter()
            .cycle()
            .take(5_000)
            .map(|id| time(|| client.data("source_lookup", json!({"symbol": id}))))
            .collect();
        is_done.store(true, Relaxed);
        waits
    });
    waits.sort();
    table.time("Lookup while four clients render, p99", 0.1, [waits[waits.len() * 99 / 100]]);
    drop(client);

    let (began, length) =
        (Instant::now(), Duration::from_secs(setting("HOI4D_STORM_SECONDS", 600)));
    let store_bytes = || {
        files_under(&sandbox.path("home/index"))
            .iter()
            .filter_map(|file| Some(file.metadata().ok()?.len()))
            .sum()
    };
    for half in 1..=2 {
        let goes_on = |_| began.elapsed() < length * half / 2;
        let storm = Storm {
            sandbox: &sandbox,
            root: "mod",
            flags: &["--mod-root", "mod"],
            clients: 32,
            branch_files: 2_000,
            reads: &reads,
            calm_steps: 400,
            goes_on: &goes_on,
        };
        table.note(&format!("32 clients, half {half} of {length:?}"), storm.run());
        table.memory("Daemon then", None, daemon_bytes(&sandbox));
        table.memory("Store then", None, store_bytes());
    }
    sandbox.connect_in("mod").data("mod_index", json!({}));
    // Past the delay after which edits are stored.
    std::thread::sleep(Duration::from_secs(22));
    let ticks = ticks_in(&sandbox, Duration::from_secs(10));
    table.note("Clock ticks of CPU in 10 idle seconds", ticks);
}

/// The CPU time that the daemon takes in a while. On Linux; elsewhere 0.
fn ticks_in(sandbox: &Sandbox, time: Duration) -> u64 {
    let stat = format!("/proc/{}/stat", sandbox.status()["pid"]);
    let ticks = || -> u64 {
        let fields = fs::read_to_string(&stat).unwrap_or_default();
        fields.split(' ').skip(13).take(2).filter_map(|ticks| ticks.parse::<u64>().ok()).sum()
    };
    let before = ticks();
    std::thread::sleep(time);
    ticks() - before
}

/// Waits for the store, which is written a second after a layer is loaded.
fn settle(sandbox: &Sandbox) {
    while ticks_in(sandbox, Duration::from_millis(1_500)) > 1 {}
}

pub(crate) fn damage(_: &Corpus, table: &Table) {
    let rounds = setting("HOI4D_DAMAGE_ROUNDS", 500);
    let bugs = crate::damage::run(100..100 + rounds);
    table.note(&format!("Bugs in {rounds} rounds of damaged files"), bugs.len());
    bugs.iter().rev().take(30).for_each(|bug| println!("{bug}"));
}

pub(crate) fn scale(corpus: &Corpus, table: &Table) {
    let sandbox = corpus.copy(LARGEST);
    let ids = measure(table, &sandbox, "1×", &[]);
    let one = daemon_bytes(&sandbox);
    for copy in 1..10 {
        let root = format!("worktree_{copy}");
        copy_tree(&corpus.path(LARGEST), &sandbox.path(&root));
        sandbox.connect_in(&root).data("source_lookup", json!({"symbol": ids[0]}));
    }
    settle(&sandbox);
    table.memory(
        "Daemon with ten worktrees",
        2.0 * one as f64 / f64::from(1 << 20),
        daemon_bytes(&sandbox),
    );

    sandbox.run(&["stop"]);
    let files = ["common", "events", "history", "interface", "localisation"]
        .into_iter()
        .flat_map(|folder| files_under(&sandbox.path("mod").join(folder)));
    for file in files.collect::<Vec<_>>() {
        let content = fs::read(&file).unwrap();
        for copy in 1..10 {
            fs::write(
                file.with_file_name(format!("{copy}_{}", file.file_name().unwrap().display())),
                with_own_ids(&content, copy),
            )
            .unwrap();
        }
    }
    let _ = std::process::Command::new("sync").status();
    measure(table, &sandbox, "10×", &ids);
}

/// Gives the ids that it looked up.
fn measure(table: &Table, sandbox: &Sandbox, size: &str, ids: &[String]) -> Vec<String> {
    let _ = fs::remove_dir_all(sandbox.path("home/index"));
    let mut client = sandbox.connect_in("mod");
    let look = |client: &mut crate::harness::Client, id: &str| -> Duration {
        time::<Value>(|| client.data("source_lookup", json!({"symbol": id})))
    };
    table.time(
        &format!("{size}: empty index to first lookup"),
        None,
        [look(&mut client, "pact.1")],
    );
    sandbox.run(&["stop"]);
    table.time(&format!("{size}: restart to first lookup"), None, [look(&mut client, "pact.1")]);
    settle(sandbox);
    table.memory(&format!("{size}: daemon"), None, daemon_bytes(sandbox));
    let ids = if ids.is_empty() { sample(&mut client, "event", 101, 4) } else { ids.into() };
    table.time(&format!("{size}: lookup"), 0.01, ids.iter().map(|id| look(&mut client, id)));
    let large = largest_under(&sandbox.path("mod/events")).unwrap();
    let save_and_look = |number| {
        save(&large, &format!("country_event = {{ id = pact.{number} }}"));
        look(&mut client, &format!("pact.{number}"))
    };
    table.time(&format!("{size}: save, then lookup"), 0.07, (92_000..92_041).map(save_and_look));
    ids
}

/// Marks the words that look like a mod's own ids: those of events, and those with a tag in them.
fn with_own_ids(content: &[u8], copy: u8) -> Vec<u8> {
    let mut out = Vec::with_capacity(content.len() + content.len() / 16);
    for word in
        content.split_inclusive(|byte| !byte.is_ascii_alphanumeric() && !b"_.".contains(byte))
    {
        let is_event = word[0].is_ascii_alphabetic()
            && word.windows(2).any(|pair| pair[0] == b'.' && pair[1].is_ascii_digit());
        let has_tag = word.windows(2).any(|pair| pair[0].is_ascii_uppercase() && pair[1] == b'_');
        out.extend([b'c', b'0' + copy].iter().filter(|_| is_event || has_tag).chain(word));
    }
    out
}

//! Many clients read and rewrite one mod while files are saved, branches are switched and the daemon
//! is killed. The benchmark includes this file too, and runs it for much longer.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::{Client, Sandbox, files_under, wait_until};

const FOLDER: &str = "common/scripted_effects";

static NEXT_ID: AtomicUsize = AtomicUsize::new(0);

pub(crate) struct Storm<'a> {
    pub(crate) sandbox: &'a Sandbox,
    /// The mod's folder in the sandbox, and the flags of each client.
    pub(crate) root: &'a str,
    pub(crate) flags: &'a [&'a str],
    pub(crate) clients: u64,
    pub(crate) branch_files: usize,
    /// Calls that must succeed whenever they are made.
    pub(crate) reads: &'a [(&'a str, Value)],
    /// The steps, of all clients together, between one upset and the next.
    pub(crate) calm_steps: usize,
    /// Given the steps so far.
    pub(crate) goes_on: &'a (dyn Fn(usize) -> bool + Sync),
}

#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) steps: usize,
    pub(crate) rewrites: usize,
    pub(crate) kills: usize,
    pub(crate) switches: usize,
}

impl std::fmt::Display for Tally {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Tally { steps, rewrites, kills, switches } = self;
        write!(
            formatter,
            "{steps} steps, {rewrites} rewrites, {kills} kills, {switches} branch switches"
        )
    }
}

impl Storm<'_> {
    /// Panics at a stale answer or a lost edit.
    pub(crate) fn run(&self) -> Tally {
        let (steps, running) = (&AtomicUsize::new(0), &AtomicUsize::new(self.clients as usize));
        self.sandbox.write(&format!("{}/{FOLDER}/storm_shared.txt", self.root), "");
        let connect = || self.sandbox.connect(self.flags);
        let (mut tally, clients) =
            (Tally::default(), Vec::from_iter((0..self.clients).map(|_| connect())));
        let written: Vec<String> = std::thread::scope(|threads| {
            let work = |(number, client)| {
                threads.spawn(move || {
                    let written = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                        self.work(number, client, steps)
                    }));
                    running.fetch_sub(1, Relaxed);
                    written.unwrap()
                })
            };
            let workers: Vec<_> = (0..).zip(clients).map(work).collect();
            let (mut own, mut dice) = (connect(), Rng::with_seed(0));
            while running.load(Relaxed) > 0 {
                let next = steps.load(Relaxed) + 1 + dice.usize(..self.calm_steps * 2);
                wait_until("the clients have gone on", || {
                    steps.load(Relaxed) >= next || running.load(Relaxed) == 0
                });
                if tally.kills < tally.switches {
                    self.sandbox.kill_daemon();
                    tally.kills += 1;
                } else {
                    tally.switches += 1;
                    self.switch_branch(&mut own, tally.switches);
                }
            }
            workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
        });
        let mut client = connect();
        for id in &written {
            assert_eq!(
                client.data("source_lookup", json!({"symbol": id}))["definitionCount"],
                1,
                "{id}"
            );
        }
        let leftovers = files_under(&self.sandbox.path(self.root))
            .into_iter()
            .filter(|file| file.extension().is_some_and(|own| own == "hoi4d-staged"));
        assert_eq!(leftovers.count(), 0);
        wait_until("only one client is left", || self.sandbox.status()["clients"] == 1);
        Tally { steps: steps.load(Relaxed), rewrites: written.len(), ..tally }
    }

    /// Gives the ids that it added.
    fn work(&self, number: u64, mut client: Client, steps: &AtomicUsize) -> Vec<String> {
        let (mut dice, mut written, mut saved) =
            (Rng::with_seed(number + 1), Vec::new(), String::from("nothing"));
        while (self.goes_on)(steps.load(Relaxed)) {
            let id = format!("storm_{number}_{}", NEXT_ID.fetch_add(1, Relaxed));
            steps.fetch_add(1, Relaxed);
            match dice.usize(..10) {
                0 => {
                    let file = format!("{FOLDER}/storm_shared.txt");
                    let add = json!({"kind": "scripted_effect", "operation": "add", "id": id, "file": file, "apply": true, "requestKey": id});
                    let reply = insist(&mut client, "definition_write", add);
                    assert_eq!(reply["data"]["applied"], true, "{reply}");
                    written.push(id);
                }
                1..4 => {
                    let file =
                        self.sandbox.path(&format!("{}/{FOLDER}/storm_{number}.txt", self.root));
                    let draft = self
                        .sandbox
                        .write(&format!("storm_{number}.draft"), format!("{id} = {{ }}"));
                    fs::rename(draft, file).unwrap();
                    assert!(
                        is_defined(&mut client, &id) && !is_defined(&mut client, &saved),
                        "{id} after {saved}"
                    );
                    saved = id;
                }
                _ => {
                    let (tool, arguments) = &self.reads[dice.usize(..self.reads.len())];
                    let reply = insist(&mut client, tool, arguments.clone());
                    assert_eq!(reply["status"], "ok", "{tool}: {reply}");
                }
            }
        }
        written
    }

    /// As git does it: each file is removed and then written.
    fn switch_branch(&self, client: &mut Client, branch: usize) {
        for number in 0..self.branch_files {
            let file = format!("{}/{FOLDER}/branch_{number}.txt", self.root);
            let _ = fs::remove_file(self.sandbox.path(&file));
            self.sandbox.write(&file, format!("branch_{branch}_{number} = {{ }}"));
        }
        let listed = insist(
            client,
            "mod_index",
            json!({"kind": "scripted_effect", "prefix": format!("branch_{branch}_")}),
        );
        assert_eq!(listed["data"]["total"], self.branch_files, "{listed}");
    }
}

/// Repeats a call whose answer says to.
fn insist(client: &mut Client, tool: &str, arguments: Value) -> Value {
    let replies = std::iter::repeat_with(|| client.call(tool, arguments.clone()));
    replies
        .take(20)
        .find(|reply| reply["code"] != "DAEMON_LOST")
        .unwrap_or_else(|| panic!("{tool} was never answered"))
}

fn is_defined(client: &mut Client, id: &str) -> bool {
    let reply = insist(client, "source_lookup", json!({"symbol": id, "kind": "scripted_effect"}));
    assert!(reply["status"] == "ok" || reply["code"] == "SYMBOL_NOT_FOUND", "{reply}");
    reply["status"] == "ok"
}

//! Guards against new false errors and lost findings on real mods. `HOI4D_CORPUS` names their folder,
//! and `docs/checks.md` lists them.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;

use hoi4d_index::Snapshot;
use hoi4d_layers::{Dependency, Roots};

use crate::Checker;

const MODS: [&str; 7] =
    ["bakasekai", "gein-smallmap", "kaiserreich", "krams", "nadivided", "new-aor", "woa"];
const CHECKER: Checker<'static> = Checker { lints: &[], host: &() };

fn corpus() -> PathBuf {
    std::env::var_os("HOI4D_CORPUS").expect("HOI4D_CORPUS is set").into()
}

fn load(name: &str) -> Snapshot {
    let under = (name == "krams")
        .then(|| Dependency { root: corpus().join("kaiserreich"), replace_paths: Vec::new() });
    hoi4d_testkit::load(&Roots {
        dependencies: Vec::from_iter(under),
        ..Roots::of_mod(corpus().join(name))
    })
}

#[test]
#[ignore = "needs HOI4D_CORPUS"]
fn the_counts_by_code_are_as_recorded() {
    let mut table = String::new();
    for name in MODS {
        let mut counts: BTreeMap<_, usize> = BTreeMap::new();
        for finding in CHECKER.report(&load(name)).unwrap().findings() {
            *counts.entry((finding.severity, finding.code())).or_default() += 1;
        }
        for ((severity, code), count) in counts {
            writeln!(table, "{name} {severity:?} {code} {count}").unwrap();
        }
    }
    expect_test::expect_file!["../corpus-counts.txt"].assert_eq(&table);
}

#[test]
#[ignore = "needs HOI4D_CORPUS"]
fn every_command_that_the_game_rejected_is_reported() {
    let log = std::fs::read(corpus().join("reference/user-dirs/1.6-woa/logs/error.log")).unwrap();
    let (log, snapshot) = (String::from_utf8_lossy(&log), load("woa"));
    let rejected = log.lines().filter_map(|line| {
        let (_, rest) =
            line.split_once("Invalid trigger '").or(line.split_once("Invalid effect '"))?;
        let (name, place) = rest.split_once("' in ")?;
        let (path, line) = place.split_once(" line : ")?;
        Some((name, snapshot.file(path)?, line.trim().parse::<u32>().ok()?))
    });
    let rejected: Vec<_> = rejected.collect();
    assert!(!rejected.is_empty());
    for (name, file, line) in rejected {
        let findings = CHECKER.file(&snapshot, file).unwrap();
        assert!(
            findings.iter().any(|it| it.line == line && *it.subject == *name),
            "{file:?}:{line}"
        );
    }
}

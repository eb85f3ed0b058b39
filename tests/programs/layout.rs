//! The rules of `docs/architecture.md` that a test can hold.

use std::fs;
use std::path::Path;

use crate::harness::{PROJECT, files_under};

/// Lowest first. Each may use only those before it, and every other crate is a leaf.
const TRUNK: [&str; 11] = [
    "syntax", "layers", "rules", "index", "tool", "gamedocs", "check", "edit", "eval", "raster",
    "scene",
];
const ONLY_IN_THE_DAEMON: [&str; 4] = ["sled", "notify", "tokio", "rmcp"];
const LONGEST_FILE: usize = 800;

fn dependencies(manifest: &Path) -> Vec<String> {
    let text = fs::read_to_string(manifest).unwrap();
    let lines = text
        .lines()
        .skip_while(|line| *line != "[dependencies]")
        .skip(1)
        .take_while(|line| !line.starts_with('['));
    lines.filter_map(|line| Some(line.split([' ', '.']).next()?.to_owned())).collect()
}

#[test]
fn dependencies_point_down() {
    for folder in
        fs::read_dir(Path::new(PROJECT).join("daemon/crates")).unwrap().map(|entry| entry.unwrap())
    {
        let name = folder.file_name().into_string().unwrap();
        let below = &TRUNK[..TRUNK.iter().position(|own| *own == name).unwrap_or(TRUNK.len())];
        for used in dependencies(&folder.path().join("Cargo.toml")) {
            let is_allowed = used
                .strip_prefix("hoi4d-")
                .map_or(!ONLY_IN_THE_DAEMON.contains(&&*used), |own| below.contains(&own));
            assert!(is_allowed, "{name} may not use {used}");
        }
    }
    for small in ["shim", "protocol"] {
        let used = dependencies(&Path::new(PROJECT).join(small).join("Cargo.toml"));
        assert!(
            ONLY_IN_THE_DAEMON.iter().all(|heavy| !used.iter().any(|own| own == heavy)),
            "{small}"
        );
    }
}

#[test]
fn every_file_is_short_and_says_what_it_is_for() {
    let files = ["daemon", "shim", "protocol", "tests", "benches"]
        .into_iter()
        .flat_map(|folder| files_under(&Path::new(PROJECT).join(folder)));
    for file in files.filter(|file| file.extension().is_some_and(|own| own == "rs")) {
        let text = fs::read_to_string(&file).unwrap();
        assert!(
            text.starts_with("//!") && text.lines().count() <= LONGEST_FILE,
            "{}",
            file.display()
        );
    }
}

//! Benchmarks of the real programs on real mods. `docs/performance.md` says how to run them.

mod calls;
mod corpus;
#[path = "../../tests/programs/damage.rs"]
mod damage;
#[path = "../../tests/programs/harness.rs"]
mod harness;
mod load;
mod maps;
mod renames;
#[path = "../../tests/programs/storm.rs"]
mod storm;
mod table;
mod targets;
mod wide;
#[allow(dead_code)]
#[path = "../../tests/programs/http/wire.rs"]
mod wire;

use corpus::Corpus;
use table::Table;

type Suite = fn(&Corpus, &Table);

const SUITES: &[(&str, Suite)] = &[
    ("index", targets::index),
    ("wide", wide::run),
    ("scale", load::scale),
    ("storm", load::storm),
    ("damage", load::damage),
    ("check", targets::check),
    ("tools", targets::tools),
    ("pictures", targets::pictures),
    ("renames", renames::run),
    ("maps", maps::run),
];

fn main() {
    let Some(corpus) = Corpus::from_environment() else {
        return println!("Set HOI4D_CORPUS to a folder of real mods to run the benchmarks.");
    };
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let table = Table::new(&corpus);
    for (name, run) in SUITES {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            table.heading(name);
            run(&corpus, &table);
        }
    }
}

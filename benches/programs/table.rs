//! Prints measurements as Markdown rows, with time in the unit B of the same run.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::corpus::{Corpus, LARGEST};
use crate::harness::files_under;

/// How many times a measurement is repeated for its median.
pub(crate) const RUNS: usize = 5;

pub(crate) struct Table {
    /// The time that `sha256sum` takes over the largest mod's script.
    unit: Duration,
}

pub(crate) fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let began = Instant::now();
    let _result = work();
    began.elapsed()
}

pub(crate) fn median(samples: impl IntoIterator<Item = Duration>) -> Duration {
    let mut samples = Vec::from_iter(samples);
    samples.sort();
    samples[samples.len() / 2]
}

impl Table {
    pub(crate) fn new(corpus: &Corpus) -> Table {
        let mut files = files_under(&corpus.path(LARGEST));
        files.retain(|file| {
            file.extension()
                .is_some_and(|own| ["txt", "yml", "gui", "gfx"].iter().any(|script| own == *script))
        });
        let hash = |chunk| {
            assert!(
                Command::new("sha256sum")
                    .args(chunk)
                    .stdout(Stdio::null())
                    .status()
                    .unwrap()
                    .success()
            )
        };
        let unit = median((0..RUNS).map(|_| time(|| files.chunks(1_500).for_each(hash))));
        println!("B = {unit:.0?}, over {} files", files.len());
        Table { unit }
    }

    pub(crate) fn heading(&self, name: &str) {
        println!("\n| {name} | Measured | In B | Target |\n|---|---|---|---|");
    }

    pub(crate) fn in_units(&self, time: Duration) -> f64 {
        time.div_duration_f64(self.unit)
    }

    /// Prints and gives the median.
    pub(crate) fn time(
        &self,
        work: &str,
        target: impl Into<Option<f64>>,
        samples: impl IntoIterator<Item = Duration>,
    ) -> Duration {
        let time = median(samples);
        let units = self.in_units(time);
        let target = target
            .into()
            .map(|target| format!("{target} B{}", missed(units > target)))
            .unwrap_or_default();
        println!("| {work} | {:.1} ms | {units:.3} | {target} |", time.as_secs_f64() * 1e3);
        time
    }

    pub(crate) fn memory(&self, what: &str, target: impl Into<Option<f64>>, bytes: u64) {
        let mebibytes = bytes as f64 / f64::from(1 << 20);
        let target = target
            .into()
            .map(|target| format!("{target} MiB{}", missed(mebibytes > target)))
            .unwrap_or_default();
        println!("| {what} | {mebibytes:.1} MiB | | {target} |");
    }

    pub(crate) fn note(&self, what: &str, value: impl std::fmt::Display) {
        println!("| {what} | {value} | | |");
    }
}

fn missed(is_over: bool) -> &'static str {
    if is_over { " MISSED" } else { "" }
}

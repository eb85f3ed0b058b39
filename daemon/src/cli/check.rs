//! `hoi4d check`: every finding in a mod, from the daemon or from this process alone.

use std::io::{IsTerminal, Write};
use std::path::{Component, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context as _, anyhow};
use hoi4d_protocol::Home;
use serde_json::{Value, json};

use super::request::{self, ModFlags};

/// How often `--watch` asks the daemon whether anything changed.
const WATCH_INTERVAL: Duration = Duration::from_millis(400);

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[arg(long, default_value = "text", value_parser = ["text", "json", "sarif", "github"])]
    format: String,
    /// Leave out the findings that this file lists: a baseline, or a report in JSON
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write the present findings to a baseline file, and print none
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "watch", "format"])]
    write_baseline: Option<PathBuf>,
    /// Check again after every change
    #[arg(long, conflicts_with = "no_daemon")]
    watch: bool,
    #[command(flatten)]
    target: ModFlags,
}

pub(super) fn run(home: &Home, arguments: Arguments) -> ExitCode {
    check(home, &arguments).unwrap_or_else(request::could_not_run)
}

fn check(home: &Home, arguments: &Arguments) -> anyhow::Result<ExitCode> {
    if let Some(file) = &arguments.write_baseline {
        let envelope = call(home, arguments, json!({"format": "baseline"}))?;
        std::fs::write(file, report_in(&envelope))
            .context(format!("cannot write {}", file.display()))?;
        return Ok(ExitCode::SUCCESS);
    }
    let read = |file: &PathBuf| {
        let keys = std::fs::read(file).map_err(|error| error.to_string());
        keys.and_then(|bytes| hoi4d_health::baseline_keys(&bytes)).map_err(|problem| {
            anyhow!(
                "cannot use the baseline {}: {problem}\n--write-baseline writes one",
                file.display()
            )
        })
    };
    let baseline = arguments.baseline.as_ref().map(read).transpose()?.unwrap_or_default();
    let query = json!({"format": arguments.format, "baseline": baseline});
    loop {
        let envelope = call(home, arguments, query.clone())?;
        let is_read = print(&envelope, arguments)?;
        if !arguments.watch || !is_read {
            return Ok(ExitCode::from(u8::from(envelope["data"]["totals"]["errors"] != 0)));
        }
        // No finding has this code, so the reply is little more than the revision.
        let probe = json!({"code": "CANCELLED"});
        while call(home, arguments, probe.clone())?["revision"] == envelope["revision"] {
            std::thread::sleep(WATCH_INTERVAL);
        }
    }
}

fn call(home: &Home, arguments: &Arguments, query: Value) -> anyhow::Result<Value> {
    arguments.target.call(home, "mod_health", query)
}

fn report_in(envelope: &Value) -> &str {
    envelope["data"]["report"].as_str().unwrap_or_default()
}

/// GitHub finds a file from the repository's top, so a mod that is named from there stays in the path.
fn from_working_directory(annotations: &str, arguments: &Arguments) -> String {
    let folder = arguments.target.root().into_iter().filter(|root| root.is_relative());
    let names = folder.flat_map(|root| root.components()).filter(|part| *part != Component::CurDir);
    let folder: String = names.map(|name| format!("{}/", name.as_os_str().display())).collect();
    let start = format!(" file={}", hoi4d_health::github_property(&folder));
    let lines = annotations.split_inclusive('\n').map(|line| line.replacen(" file=", &start, 1));
    request::printable(&lines.collect::<String>())
}

/// False once no one reads the output, as after `| head`.
fn print(envelope: &Value, arguments: &Arguments) -> std::io::Result<bool> {
    let mut output = std::io::stdout().lock();
    if arguments.watch && output.is_terminal() {
        write!(output, "\x1b[2J\x1b[H")?;
    }
    for note in envelope["diagnostics"].as_array().into_iter().flatten() {
        let parts: Vec<_> =
            ["path", "message"].iter().filter_map(|field| note[field].as_str()).collect();
        eprintln!("hoi4d: {}", request::printable(&parts.join(": ")));
    }
    let written = match arguments.format.as_str() {
        "github" => {
            output.write_all(from_working_directory(report_in(envelope), arguments).as_bytes())
        }
        "text" => output.write_all(request::printable(report_in(envelope)).as_bytes()),
        _ => output.write_all(report_in(envelope).as_bytes()),
    };
    match written {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(false),
        other => other.map(|()| true),
    }
}

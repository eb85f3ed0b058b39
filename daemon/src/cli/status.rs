//! `hoi4d status`: what the daemon holds. It never starts one.

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use hoi4d_protocol::{ClientOptions, Connection, Hello, Home, Purpose};
use indicatif::{HumanBytes, HumanCount, HumanDuration};
use serde_json::json;

use super::request::printable;
use crate::http::HttpStatus;
use crate::server::status::{Status, WorkspaceStatus};

const NOT_RUNNING: u8 = 3;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(home: &Home, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let status = fetch(home)?;
    let text = match (&status, arguments.json) {
        (Some(status), true) => format!("{:#}\n", json!(status)),
        (Some(status), false) => printable(&describe(status)?),
        (None, true) => {
            format!("{:#}\n", json!({"running": false, "clients": 0, "workspaces": []}))
        }
        (None, false) => "hoi4d is not running. The next client or call starts it.\n".to_owned(),
    };
    std::io::stdout().write_all(text.as_bytes())?;
    Ok(if status.is_some() { ExitCode::SUCCESS } else { ExitCode::from(NOT_RUNNING) })
}

pub(super) fn fetch(home: &Home) -> anyhow::Result<Option<Status>> {
    let connection =
        Connection::open(home, &Hello::new(Purpose::Status, ClientOptions::default()))?;
    let line = connection.and_then(|mut connection| connection.receive_line());
    line.map(|line| serde_json::from_slice(&line))
        .transpose()
        .context("cannot read the daemon's status")
}

/// The daemon in one line.
pub(super) fn summary(status: &Status) -> String {
    let memory =
        status.rss_bytes.map_or("unknown".to_owned(), |bytes| HumanBytes(bytes).to_string());
    let uptime = HumanDuration(Duration::from_secs(status.uptime_seconds));
    format!("hoi4d {}, process {}, up for {uptime}, memory {memory}", status.version, status.pid)
}

fn describe(status: &Status) -> Result<String, std::fmt::Error> {
    let mut text = summary(status);
    let Status { clients, running_jobs, files_parsed, .. } = status;
    let parsed = HumanCount(*files_parsed);
    writeln!(
        text,
        "\nClients: {clients}. Running jobs: {running_jobs}. Files parsed since the start: {parsed}."
    )?;
    match &status.config_error {
        Some(error) => writeln!(text, "Config error: {error}")?,
        None => writeln!(text, "Config: {}", status.config_file)?,
    }
    match &status.http {
        Some(HttpStatus::Url(url)) => writeln!(text, "HTTP: {url}")?,
        Some(HttpStatus::Error(error)) => writeln!(text, "HTTP error: {error}")?,
        None => {}
    }
    if status.workspaces.is_empty() {
        writeln!(text, "\nNo workspace is loaded. The first call on a mod loads it.")?;
    }
    for workspace in &status.workspaces {
        describe_workspace(workspace, &mut text)?;
    }
    Ok(text)
}

fn describe_workspace(workspace: &WorkspaceStatus, text: &mut String) -> std::fmt::Result {
    let count = |count: usize| HumanCount(count as u64);
    write!(text, "\n{}: {}", workspace.id, workspace.state)?;
    if let Some(revision) = &workspace.revision {
        let (files, definitions) = (count(workspace.files), count(workspace.definitions));
        write!(text, ", {files} files, {definitions} definitions, revision {revision}")?;
    }
    writeln!(text)?;
    for source in &workspace.roots {
        let layer = workspace.layers.iter().find(|layer| layer.root == source.path);
        let files =
            layer.map(|layer| format!("{} files, ", count(layer.files))).unwrap_or_default();
        let swept = if layer.is_some_and(|it| it.swept) { "swept at each call, " } else { "" };
        writeln!(
            text,
            "  {:11} {} ({files}{swept}from {})",
            source.role, source.path, source.origin
        )?;
    }
    let dlc: Vec<_> = workspace.layers.iter().filter(|layer| layer.root_kind == "dlc").collect();
    if !dlc.is_empty() {
        let files = count(dlc.iter().map(|layer| layer.files).sum());
        writeln!(text, "  {:11} {} of them ({files} files)", "dlc", dlc.len())?;
    }
    if workspace.roots.iter().all(|source| source.role != "game") {
        writeln!(
            text,
            "  {:11} none, so its ids stay unresolved; see `hoi4d setup --discover`",
            "game"
        )?;
    }
    workspace.notes.iter().try_for_each(|note| writeln!(text, "  {:11} {note}", "note"))
}

//! `setup --diagnose`: tests each link between a client and the index, and prints a report that
//! can be pasted in public.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use hoi4d_protocol::{ClientOptions, Home, PROTOCOL, VERSION, to_line};
use serde_json::{Value, json};

use super::clients::ShimCommand;
use crate::cli::request::{describe_failure, printable};
use crate::cli::status;
use crate::client::Client;
use crate::codes::{WORKSPACE_CONTEXT_AMBIGUOUS, WORKSPACE_CONTEXT_NOT_FOUND};
use crate::config::ConfigFile;
use crate::dispatch::Outcome;
use crate::http::HttpStatus;
use crate::redact::Redactor;
use crate::workspace;

/// Enough to index the largest mod and the game from a slow disk.
const ROUND_TRIP_PATIENCE: Duration = Duration::from_secs(300);

struct Report {
    redactor: Redactor,
    failed: bool,
}

#[derive(PartialEq)]
enum Verdict {
    Ok,
    Note,
    Fail,
}

pub(super) fn run(home: &Home, options: ClientOptions) -> anyhow::Result<ExitCode> {
    let shim = super::shim_command(home, &options)?;
    let (config_file, client) = (ConfigFile::of_daemon(home.config_file()), Client::local(options));
    let workspace = workspace::resolve(&client, &config_file, None);
    let mut redactor =
        crate::redact::local_folders(home, &client, &config_file, workspace.as_deref().ok());
    redactor.hide(Path::new(&shim.program).parent().unwrap_or(Path::new("")), "programs");
    let mut report = Report { redactor, failed: false };

    let (system, processor) = (std::env::consts::OS, std::env::consts::ARCH);
    report.line(
        Verdict::Ok,
        "hoi4d",
        format!("{VERSION}, protocol {PROTOCOL}, {system} {processor}"),
    );
    report.check("shim", shim_version(&shim));
    report.check("store", store(home));
    let path = client.options.config.as_ref().map_or(config_file.path(), |given| &given.path);
    match config_file.current().and_then(|_| client.config(&config_file)) {
        Ok(config) => {
            let state =
                if path.exists() { "is valid" } else { "does not exist, so defaults apply" };
            report.line(Verdict::Ok, "config", format!("{} {state}", path.display()));
            config.notes.iter().for_each(|note| report.line(Verdict::Note, "config", note));
        }
        Err(error) => report.line(Verdict::Fail, "config", failure_text(error)),
    }
    let has_workspace = workspace.is_ok();
    match workspace {
        Ok(workspace) => {
            for source in &workspace.sources {
                report.line(
                    Verdict::Ok,
                    &source.role,
                    format!("{}, from {}", source.path, source.origin),
                );
            }
            match &workspace.roots.game_root {
                Some(root) => {
                    let version = crate::discovery::game_version(root);
                    report.line(
                        Verdict::Ok,
                        "game",
                        format!("version {}", version.as_deref().unwrap_or("unknown")),
                    );
                }
                None => {
                    report.line(Verdict::Note, "game", "none is set, so its ids stay unresolved")
                }
            }
            let notes =
                workspace.notes.iter().filter(|note| !note.starts_with(workspace::CONFIG_NOTE));
            notes.for_each(|note| report.line(Verdict::Note, "roots", note));
        }
        Err(error) => {
            let no_mod_here =
                error.is(WORKSPACE_CONTEXT_NOT_FOUND) || error.is(WORKSPACE_CONTEXT_AMBIGUOUS);
            report.line(
                if no_mod_here { Verdict::Note } else { Verdict::Fail },
                "mod",
                failure_text(error),
            );
        }
    }
    report.check("round trip", round_trip(&shim, has_workspace));
    report.daemon(home);
    report.watcher();
    Ok(if report.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

impl Report {
    fn line(&mut self, verdict: Verdict, subject: &str, text: impl Display) {
        self.failed |= verdict == Verdict::Fail;
        let verdict = match verdict {
            Verdict::Ok => "ok",
            Verdict::Note => "note",
            Verdict::Fail => "FAIL",
        };
        let text = printable(&self.redactor.text(&text.to_string()))
            .replace('\n', &format!("\n{:17}", ""));
        println!("{verdict:5}{subject:11} {text}");
    }

    fn check(&mut self, subject: &str, outcome: anyhow::Result<String>) {
        match outcome {
            Ok(text) => self.line(Verdict::Ok, subject, text),
            Err(error) => self.line(Verdict::Fail, subject, format!("{error:#}")),
        }
    }

    fn daemon(&mut self, home: &Home) {
        match status::fetch(home) {
            Ok(Some(status)) => {
                self.line(Verdict::Ok, "daemon", status::summary(&status));
                if let Some(HttpStatus::Error(error)) = status.http {
                    self.line(Verdict::Fail, "http", error);
                }
            }
            Ok(None) => self.line(Verdict::Fail, "daemon", "not running; see `hoi4d logs`"),
            Err(error) => self.line(Verdict::Fail, "daemon", format!("{error:#}")),
        }
    }

    /// Only Linux rations watches. It needs one for each folder of the game and the mods.
    fn watcher(&mut self) {
        const AMPLE_WATCHES: u64 = 16_384;
        let limit = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches");
        match limit.ok().and_then(|limit| limit.trim().parse::<u64>().ok()) {
            Some(limit) if limit < AMPLE_WATCHES => {
                let advice = "a large mod may need more; raise fs.inotify.max_user_watches";
                self.line(
                    Verdict::Note,
                    "watcher",
                    format!("{limit} folders may be watched, and {advice}"),
                );
            }
            Some(limit) => {
                self.line(Verdict::Ok, "watcher", format!("{limit} folders may be watched"))
            }
            None => self.line(Verdict::Ok, "watcher", "no limit on watched folders is known here"),
        }
    }
}

fn failure_text(error: hoi4d_tool::ToolError) -> String {
    describe_failure(&Outcome::failure(error).envelope)
}

fn shim_version(shim: &ShimCommand) -> anyhow::Result<String> {
    let output = Command::new(&shim.program).arg("--version").output();
    let output = output.with_context(|| format!("cannot run {}", shim.program))?;
    let version = String::from_utf8_lossy(&output.stdout);
    let version = version.split_whitespace().last().unwrap_or("unknown");
    ensure!(
        version == VERSION,
        "{} is version {version}; install both programs again",
        shim.program
    );
    Ok(format!("{}, {version}", shim.program))
}

fn store(home: &Home) -> anyhow::Result<String> {
    fn size(path: &Path) -> u64 {
        let entries = std::fs::read_dir(path).into_iter().flatten().flatten();
        let size_of = |entry: std::fs::DirEntry| {
            entry
                .metadata()
                .map_or(0, |it| if it.is_dir() { size(&entry.path()) } else { it.len() })
        };
        entries.map(size_of).sum()
    }
    let folder = home.folder();
    let probe = home.create().and_then(|()| tempfile::tempfile_in(folder)?.write_all(b"probe"));
    probe.with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(format!(
        "{} is writable and holds {}",
        folder.display(),
        indicatif::HumanBytes(size(folder))
    ))
}

/// Does what a client does: spawns the shim, shakes hands, lists the tools and calls one.
fn round_trip(shim: &ShimCommand, has_workspace: bool) -> anyhow::Result<String> {
    let began = Instant::now();
    let mut command = Command::new(&shim.program);
    command.args(&shim.arguments).envs(shim.home.iter().map(|home| ("HOI4D_HOME", home)));
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let client = json!({"name": "hoi4d setup", "version": VERSION});
    let requests = [
        (
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        ),
        ("tools/list", json!({})),
        ("tools/call", json!({"name": if has_workspace { "mod_index" } else { "help" }})),
    ];
    let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    for (id, (method, params)) in requests.iter().enumerate() {
        input.write_all(&to_line(
            &json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}),
        ))?;
    }
    drop(input);
    let (finished, transcript) = mpsc::channel();
    std::thread::spawn(move || finished.send(std::io::read_to_string(output)));
    let transcript = transcript.recv_timeout(ROUND_TRIP_PATIENCE);
    let _ = child.kill().and_then(|()| child.wait());
    let transcript = transcript.context("the shim did not answer in time")??;
    let replies: Vec<Value> = transcript.lines().filter_map(|line| line.parse().ok()).collect();
    let result = |id: usize| match replies.iter().find(|reply| reply["id"] == id) {
        Some(reply) if reply["error"].is_null() => Ok(&reply["result"]),
        Some(reply) => bail!("{}", reply["error"]["message"].as_str().unwrap_or_default()),
        None => bail!("the shim gave no answer to {}", requests[id].0),
    };
    let tools = result(0).and_then(|_| result(1))?["tools"].as_array().map_or(0, Vec::len);
    let envelope = &result(2)?["structuredContent"];
    ensure!(envelope["status"] == "ok", "{}", describe_failure(envelope));
    Ok(format!("listed {tools} tools and called one in {} ms", began.elapsed().as_millis()))
}

//! `hoi4d call`: any tool, with JSON in and the envelope out.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use hoi4d_protocol::Home;
use hoi4d_tool::{INVALID_ARGUMENTS, ToolError};
use serde_json::Value;

use super::request::{self, RootFlags};
use crate::dispatch::{Delivery, Outcome, Request};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The tool, such as source_lookup; `hoi4d call help` lists them
    tool: String,
    /// Its arguments as a JSON object, or - to read them from standard input
    #[arg(default_value = "{}")]
    json: String,
    /// Save the reply's artifacts in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    roots: RootFlags,
}

pub(super) fn run(home: &Home, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { tool, json, out, roots } = arguments;
    let json = if json == "-" { std::io::read_to_string(std::io::stdin())? } else { json };
    let envelope = match serde_json::from_str(json.trim_start_matches('\u{feff}')) {
        Ok(arguments) => {
            let request =
                Request { tool, arguments: Value::Object(arguments), delivery: Delivery::Files };
            request::send(home, roots.options(), &request)
        }
        Err(error) => {
            let error = ToolError::new(
                INVALID_ARGUMENTS,
                format!("the arguments are not a JSON object: {error}"),
            );
            let next =
                "If the shell removes the quotes, pipe the JSON in and pass `-` in its place.";
            Outcome::failure(error.next(next)).envelope
        }
    };
    let mut output = std::io::stdout();
    match output.is_terminal() {
        true => writeln!(output, "{envelope:#}")?,
        false => writeln!(output, "{envelope}")?,
    }
    if let Some(folder) = out {
        save_artifacts(&envelope, &folder)
            .context(format!("cannot save to {}", folder.display()))?;
    }
    Ok(if envelope["status"] == "ok" { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn save_artifacts(envelope: &Value, folder: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    for artifact in envelope["artifacts"].as_array().into_iter().flatten() {
        if let (Some(name), Some(path)) = (artifact["name"].as_str(), artifact["path"].as_str()) {
            // Not `fs::copy`, which would bring along the store's private permissions.
            std::fs::write(folder.join(name), std::fs::read(path)?)?;
        }
    }
    Ok(())
}

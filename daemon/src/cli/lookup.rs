//! `hoi4d lookup`: `source_lookup`, printed for a person.

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::ExitCode;

use hoi4d_protocol::Home;
use serde_json::{Value, json};

use super::request::{self, RootFlags, describe_failure, printable};
use crate::dispatch::{Delivery, Request};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The id of an event, focus, idea, localisation key or anything else
    symbol: String,
    /// Only this kind, such as event or focus
    #[arg(long)]
    kind: Option<String>,
    /// How many usages to show
    #[arg(long, default_value_t = 20, value_name = "COUNT")]
    usages: u32,
    /// How many usages to skip first
    #[arg(long, default_value_t = 0, value_name = "COUNT")]
    skip: u32,
    #[command(flatten)]
    roots: RootFlags,
}

pub(super) fn run(home: &Home, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { symbol, kind, usages, skip, roots } = arguments;
    let arguments =
        json!({"symbol": symbol, "kind": kind, "maxReferences": usages, "referenceOffset": skip});
    let request = Request { tool: "source_lookup".into(), arguments, delivery: Delivery::Whole };
    let envelope = request::send(home, roots.options(), &request);
    for diagnostic in items(&envelope["diagnostics"]) {
        let path = diagnostic["path"].as_str().map(|path| format!("{path}: ")).unwrap_or_default();
        eprintln!("{}", printable(&format!("warning: {path}{}", text(&diagnostic["message"]))));
    }
    if envelope["status"] != "ok" {
        eprintln!("{}", printable(&describe_failure(&envelope)));
        return Ok(ExitCode::FAILURE);
    }
    std::io::stdout()
        .write_all(printable(&describe(&envelope["data"], skip.into())?).as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn describe(data: &Value, skipped: u64) -> Result<String, std::fmt::Error> {
    let mut out = String::new();
    for definition in items(&data["definitions"]) {
        let (kind, id) = (text(&definition["kind"]), text(&definition["id"]));
        let standing =
            match (definition["sourceShadowed"] == true, definition["overridden"] == true) {
                (true, _) => "  (in a hidden file)",
                (_, true) => "  (overridden)",
                _ => "",
            };
        writeln!(out, "{kind} {id}  {}{standing}", place(definition, "startLine"))?;
        for line in text(&definition["text"]).lines().filter(|_| standing.is_empty()) {
            writeln!(out, "    {}", line.replace('\t', "    "))?;
        }
        if standing.is_empty() && !definition["nextLine"].is_null() {
            writeln!(out, "    … to line {}", definition["endLine"])?;
        }
        writeln!(out)?;
    }
    if data["resolution"] == "ambiguous" {
        writeln!(out, "Which of these the game uses is not known.\n")?;
    }
    let total = data["referenceCount"].as_u64().unwrap_or(0);
    writeln!(out, "{total} usage{}", if total == 1 { "" } else { "s" })?;
    for usage in items(&data["references"]) {
        let within = usage["from"].as_str().map(|id| format!("  in {id}")).unwrap_or_default();
        writeln!(out, "  {}{within}\n      {}", place(usage, "line"), text(&usage["text"]).trim())?;
    }
    let seen = skipped + items(&data["references"]).count() as u64;
    if seen < total {
        writeln!(out, "  … and {} more; continue with --skip {seen}", total - seen)?;
    }
    Ok(out)
}

/// `path:line`, which terminals make a link of, and the layer if it is not the mod.
fn place(item: &Value, line: &str) -> String {
    let layer = item["layer"].as_str().or(item["rootKind"].as_str()).filter(|&it| it != "mod");
    let layer = layer.map(|layer| format!(" [{layer}]")).unwrap_or_default();
    format!("{}:{}{layer}", text(&item["path"]), item[line])
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

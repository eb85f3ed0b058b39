//! `hoi4d test`: runs a mod's suites, for a person or for CI.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use hoi4d_protocol::Home;
use serde_json::{Value, json};

use super::request::{self, ModFlags};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// One suite, by its path in the mod [default: every tests/*.suite.json]
    #[arg(long, value_name = "PATH")]
    suite: Option<String>,
    /// Also write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Count an unresolved case as skipped, not as failed
    #[arg(long)]
    allow_unresolved: bool,
    #[command(flatten)]
    target: ModFlags,
}

pub(super) fn run(home: &Home, arguments: Arguments) -> ExitCode {
    test(home, &arguments).unwrap_or_else(request::could_not_run)
}

fn test(home: &Home, arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let (mut cases, mut query) =
        (Vec::new(), json!({"suitePath": arguments.suite, "maxCases": 256}));
    loop {
        let envelope = arguments.target.call(home, "scenario_test", query.clone())?;
        cases.extend(envelope["data"]["cases"].as_array().into_iter().flatten().cloned());
        query["continuation"] = envelope["data"]["continuation"].clone();
        if query["continuation"].is_null() {
            break;
        }
    }
    if let Some(file) = &arguments.junit {
        std::fs::write(file, junit(&cases, arguments))
            .context(format!("cannot write {}", file.display()))?;
    }
    let mut report = String::new();
    for case in cases.iter().filter(|case| case["status"] != "completed") {
        report +=
            &format!("{}: {}: {}\n", text(case, "status"), text(case, "suite"), text(case, "id"));
        problems(case).for_each(|problem| report += &format!("  {problem}\n"));
    }
    let [passed, failed, unresolved] = ["completed", "failed", "unresolved"]
        .map(|status| cases.iter().filter(|it| it["status"] == status).count());
    // The exit code matters even if no one reads the output.
    let _ = writeln!(
        std::io::stdout(),
        "{}{passed} passed, {failed} failed, {unresolved} unresolved",
        request::printable(&report)
    );
    Ok(ExitCode::from(u8::from(
        cases.iter().any(|case| element(case, arguments) == Some("failure")),
    )))
}

fn text<'a>(case: &'a Value, field: &str) -> &'a str {
    case[field].as_str().unwrap_or_default()
}

fn problems(case: &Value) -> impl Iterator<Item = &str> {
    case["problems"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// What JUnit calls a case that did not pass.
fn element(case: &Value, arguments: &Arguments) -> Option<&'static str> {
    match text(case, "status") {
        "completed" => None,
        "unresolved" if arguments.allow_unresolved => Some("skipped"),
        _ => Some("failure"),
    }
}

fn junit(cases: &[Value], arguments: &Arguments) -> String {
    let quoted = |text: &str| {
        html_escape::encode_double_quoted_attribute(&request::printable(text)).into_owned()
    };
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    for suite in cases.chunk_by(|a, b| a["suite"] == b["suite"]) {
        let [failures, skipped] = ["failure", "skipped"]
            .map(|name| suite.iter().filter(|it| element(it, arguments) == Some(name)).count());
        let (name, tests) = (quoted(text(&suite[0], "suite")), suite.len());
        xml += &format!(
            "  <testsuite name=\"{name}\" tests=\"{tests}\" failures=\"{failures}\" skipped=\"{skipped}\">\n"
        );
        for case in suite {
            xml += &format!(
                "    <testcase classname=\"{name}\" name=\"{}\">",
                quoted(text(case, "id"))
            );
            if let Some(element) = element(case, arguments) {
                let details = quoted(&problems(case).collect::<Vec<_>>().join("\n"));
                xml += &format!(
                    "<{element} message=\"{}\">{details}</{element}>",
                    text(case, "status")
                );
            }
            xml += "</testcase>\n";
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

//! Every finding as one text: for a person, as JSON, SARIF or GitHub annotations, or as a baseline.

use std::collections::BTreeMap;
use std::fmt::Write;

use hashbrown::HashMap;
use hoi4d_check::{Shown, is_unresolved, show_in_files};
use hoi4d_index::{Snapshot, SourceError};
use hoi4d_tool::{Finding, Severity};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const BASELINE_VERSION: u32 = 1;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    Text,
    Json,
    Sarif,
    Github,
    Baseline,
}

/// Unresolved references are not among `info`.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Totals {
    pub(crate) errors: usize,
    pub(crate) warnings: usize,
    pub(crate) info: usize,
    pub(crate) unresolved: usize,
}

impl Totals {
    pub(crate) fn of<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Totals {
        let mut totals = Totals::default();
        for finding in findings {
            *match finding.severity {
                Severity::Error => &mut totals.errors,
                Severity::Warning => &mut totals.warnings,
                Severity::Info if is_unresolved(finding) => &mut totals.unresolved,
                Severity::Info => &mut totals.info,
            } += 1;
        }
        totals
    }

    fn sentence(self) -> String {
        let count = |count: usize, noun: &str| {
            format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
        };
        let counted = [(self.errors, "error"), (self.warnings, "warning"), (self.info, "note")];
        let mut sentence = counted.map(|(number, noun)| count(number, noun)).join(", ");
        if self.unresolved > 0 {
            let unresolved = count(self.unresolved, "unresolved reference");
            sentence += &format!("; {unresolved}, which --game-root would settle");
        }
        sentence
    }
}

/// A default for an argument.
pub(crate) fn number<const VALUE: usize>() -> usize {
    VALUE
}

pub(crate) fn render(
    snapshot: &Snapshot,
    mut findings: Vec<&Finding>,
    format: Format,
) -> Result<String, SourceError> {
    let totals = Totals::of(findings.iter().copied());
    findings.retain(|finding| format == Format::Json || !is_unresolved(finding));
    findings.sort_by(|a, b| match a.path == b.path {
        true => (a.line, a.span.start).cmp(&(b.line, b.span.start)),
        false => a.path.cmp(&b.path),
    });
    let shown = || show_in_files(snapshot, &findings);
    Ok(match format {
        Format::Text => text(&shown()?, totals),
        Format::Json => json_report(&shown()?, totals),
        Format::Sarif => sarif(&findings, &shown()?, totals),
        Format::Github => github(&shown()?, totals),
        Format::Baseline => baseline(&findings),
    })
}

fn label(severity: Severity) -> &'static str {
    ["error", "warning", "note"][severity as usize]
}

fn text(findings: &[Shown], totals: Totals) -> String {
    let mut text = String::new();
    for Shown { code, severity, path, line, column, message, excerpt, .. } in findings {
        _ = writeln!(text, "{path}:{line}:{column}: {}[{code}]: {message}", label(*severity));
        if let Some([before, place, after]) = excerpt {
            let (indent, width) = (before.chars().count(), place.chars().count().max(1));
            _ = writeln!(text, "{line:>7} | {before}{place}{after}");
            _ = writeln!(text, "{:>7} | {:indent$}{:^<width$}", "", "", "");
        }
    }
    text + &totals.sentence() + "\n"
}

fn json_report(findings: &[Shown], totals: Totals) -> String {
    #[derive(Serialize)]
    struct Report<'a> {
        findings: &'a [Shown],
        counts: Value,
    }
    let mut codes: BTreeMap<&str, usize> = BTreeMap::new();
    findings.iter().for_each(|finding| *codes.entry(finding.code).or_default() += 1);
    let counts = json!({
        "error": totals.errors, "warning": totals.warnings, "info": totals.info + totals.unresolved,
        "unresolved": totals.unresolved, "codes": codes,
    });
    serde_json::to_string(&Report { findings, counts }).expect("a report serialises") + "\n"
}

fn sarif(findings: &[&Finding], shown: &[Shown], totals: Totals) -> String {
    let codes: BTreeMap<_, _> = findings.iter().map(|found| (found.code(), found.rule)).collect();
    let rules = codes.values().map(|rule| {
        json!({
            "id": rule.code.name,
            "shortDescription": {"text": rule.code.meaning},
            "help": {"text": rule.code.next},
            "defaultConfiguration": {"level": label(rule.severity)},
        })
    });
    let results = shown.iter().map(|found| {
        // SARIF reads braces as placeholders, unless they are doubled.
        let message = found.message.replace('{', "{{").replace('}', "}}");
        let place = json!({
            "artifactLocation": {"uri": uri(found.path.as_str()), "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": found.line, "startColumn": found.column},
        });
        json!({
            "ruleId": found.code, "level": label(found.severity), "message": {"text": message},
            "locations": [{"physicalLocation": place}],
        })
    });
    let driver = json!({
        "name": "hoi4d", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Value>(),
    });
    let mut log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": driver}, "columnKind": "unicodeCodePoints",
            "properties": {"unresolved": totals.unresolved},
        }],
    });
    log["runs"][0]["results"] = results.collect();
    log.to_string() + "\n"
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    path.bytes().map(encode).collect()
}

fn github_data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

/// Text as the value of an annotation's property.
pub fn github_property(text: &str) -> String {
    github_data(text).replace(':', "%3A").replace(',', "%2C")
}

fn github(findings: &[Shown], totals: Totals) -> String {
    let mut text = String::new();
    for Shown { code, severity, path, line, column, message, .. } in findings {
        let command = ["error", "warning", "notice"][*severity as usize];
        let file = github_property(path.as_str());
        let message = github_data(message);
        _ = writeln!(
            text,
            "::{command} file={file},line={line},col={column},title={code}::{message}"
        );
    }
    text + &totals.sentence() + "\n"
}

/// Identifies a finding across edits, so it holds no line.
fn key(code: &str, path: &str, subject: &str) -> String {
    [code, path, subject].join(" ")
}

fn key_of(finding: &Finding) -> String {
    key(finding.code(), finding.path.as_str(), &finding.subject)
}

fn baseline(findings: &[&Finding]) -> String {
    let mut keys: Vec<String> = findings.iter().copied().map(key_of).collect();
    keys.sort_unstable();
    format!("{:#}\n", json!({"version": BASELINE_VERSION, "findings": keys}))
}

/// The `baseline` argument for a file that holds a baseline or a JSON report.
pub fn baseline_keys(file: &[u8]) -> Result<Vec<String>, String> {
    #[derive(Deserialize)]
    struct File {
        version: Option<u32>,
        findings: Vec<Known>,
    }
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Known {
        Key(String),
        Reported { code: String, path: String, subject: String },
    }
    let file = &file[hoi4d_syntax::text_start(file)..];
    let file: File = serde_json::from_slice(file).map_err(|error| error.to_string())?;
    if let Some(version) = file.version.filter(|&version| version != BASELINE_VERSION) {
        return Err(format!("it has version {version}, and this hoi4d reads {BASELINE_VERSION}"));
    }
    let keys = file.findings.into_iter().filter_map(|known| match known {
        Known::Key(key) => Some(key),
        Known::Reported { code, path, subject } => {
            (!code.ends_with("_UNRESOLVED")).then(|| key(&code, &path, &subject))
        }
    });
    Ok(keys.collect())
}

/// Each key excuses one finding, so a second fault of the same kind in that file is still new.
pub(crate) fn drop_known(findings: &mut Vec<&Finding>, baseline: &[String]) {
    let mut known: HashMap<&str, usize> = HashMap::new();
    baseline.iter().for_each(|key| *known.entry(key).or_default() += 1);
    if !known.is_empty() {
        findings.retain(|finding| {
            let left = known.get_mut(key_of(finding).as_str()).filter(|left| **left > 0);
            left.map(|left| *left -= 1).is_none()
        });
    }
}

//! `scenario_test`: suites of mechanic tests, package checks and assertions on any reading tool.

use hoi4d_eval::{Reason, Truth};
use hoi4d_index::{Digest, SourceFile};
use hoi4d_layers::SUITE_FOLDER;
use hoi4d_tool::{
    Access, Artifact, CANCELLED, Context, FILE_NOT_FOUND, Object, Reply, SCAN_SOURCE_CHANGED, Tool,
    ToolError,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::inputs::{Pinned, common_shorthands, invalid, merged, tidy};
use crate::mechanic::{self, Test};
use crate::package::Manifest;
use crate::{FAMILY, SCENARIO_REVISION_STALE, SUITE_INVALID};

const NAME: &str = "scenario_test";
const PROBLEMS_SHOWN: usize = 6;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    /// {id, cases}. See the `suites` topic.
    suite: Option<Suite>,
    /// With neither, every tests/*.suite.json runs.
    suite_path: Option<String>,
    #[schemars(range(min = 1, max = 256))]
    max_cases: Option<usize>,
    continuation: Option<String>,
    #[serde(flatten)]
    pinned: Pinned,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Suite {
    id: Option<String>,
    #[serde(rename = "schemaVersion")]
    _schema_version: Option<String>,
    #[serde(rename = "description")]
    _description: Option<String>,
    #[schemars(length(min = 1, max = 4096))]
    cases: Vec<Case>,
}

#[derive(Deserialize, JsonSchema)]
struct Case {
    id: String,
    #[serde(flatten)]
    subject: Subject,
    #[serde(default)]
    assertions: Vec<Assertion>,
    /// Calls whose pictures go with the result.
    #[serde(default)]
    #[schemars(length(max = 8))]
    views: Vec<Call>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "domain", rename_all = "lowercase")]
enum Subject {
    Mechanic {
        test: Box<Test>,
    },
    Package {
        manifest: Manifest,
    },
    Tool {
        tool: String,
        #[serde(default)]
        arguments: Object,
    },
}

#[derive(Deserialize, JsonSchema)]
struct Call {
    #[serde(rename = "id")]
    _id: Option<String>,
    tool: String,
    #[serde(default)]
    arguments: Object,
}

#[derive(Deserialize, JsonSchema)]
struct Assertion {
    id: Option<String>,
    /// Into the reply: `data.a.0.b`, `/data/a/0/b` or a list of keys.
    path: Value,
    #[serde(default)]
    expected: Value,
    tolerance: Option<f64>,
}

pub(crate) fn tool() -> Tool {
    Tool::new(
        FAMILY,
        NAME,
        "Run a regression suite, given inline or kept in the mod's tests folder: mechanic tests, package checks, and assertions on any read-only tool's reply.",
        run,
    )
    .shorthands(shorthands)
    .example(r#"{"suitePath": "tests/fenland.suite.json"}"#)
    .topic("suites", include_str!("help/suites.md"))
}

fn shorthands(arguments: &mut Object) {
    common_shorthands(arguments);
    let cases =
        arguments.get_mut("suite").and_then(|it| it.get_mut("cases")).and_then(Value::as_array_mut);
    for case in cases.into_iter().flatten().filter_map(Value::as_object_mut) {
        case.get_mut("test").into_iter().for_each(mechanic::shorthands);
        let implied = [("test", "mechanic"), ("manifest", "package"), ("tool", "tool")]
            .into_iter()
            .find(|it| case.contains_key(it.0));
        implied
            .into_iter()
            .for_each(|(_, domain)| _ = case.entry("domain").or_insert(domain.into()));
    }
}

pub(crate) fn json_of(file: SourceFile<'_>) -> Result<Value, ToolError> {
    let bytes = file.read()?;
    serde_json::from_slice(&bytes[hoi4d_syntax::text_start(&bytes)..])
        .map_err(|error| ToolError::new(SUITE_INVALID, format!("`{}`: {error}", file.path())))
}

/// A file is held to the same schema as an inline suite.
fn load(context: &Context<'_>, file: SourceFile<'_>) -> Result<(String, Suite), ToolError> {
    let bad = |why: String| ToolError::new(SUITE_INVALID, format!("`{}`: {why}", file.path()));
    let call = context
        .catalog
        .find(NAME)?
        .prepare(json!({"suite": json_of(file)?}))
        .map_err(|error| bad(error.message))?;
    Ok((
        file.path().to_string(),
        Suite::deserialize(&call.arguments()["suite"]).map_err(|error| bad(error.to_string()))?,
    ))
}

fn run(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    arguments.pinned.check(context)?;
    let suites = match (arguments.suite, &arguments.suite_path) {
        (Some(_), Some(_)) => return Err(invalid("give `suite` or `suitePath`, not both")),
        (Some(suite), None) => vec![(suite.id.clone().unwrap_or_else(|| "inline".into()), suite)],
        (None, Some(path)) => {
            let advised = |error: ToolError| {
                if error.is(FILE_NOT_FOUND) { error.next(SUITE_INVALID.next) } else { error }
            };
            vec![load(context, context.file(path).map_err(advised)?)?]
        }
        (None, None) => {
            let is_suite = |it: &SourceFile<'_>| {
                it.path().is_under(SUITE_FOLDER)
                    && it.path().name().to_ascii_lowercase().ends_with(".suite.json")
            };
            context
                .snapshot
                .mod_files()
                .filter(is_suite)
                .map(|it| load(context, it))
                .collect::<Result<_, _>>()?
        }
    };
    let cases: Vec<_> = suites
        .iter()
        .flat_map(|(name, suite)| suite.cases.iter().map(move |case| (name, case)))
        .collect();
    if cases.is_empty() {
        return Err(ToolError::new(SUITE_INVALID, "the mod has no suites"));
    }
    let names: Vec<_> = cases.iter().map(|(suite, case)| (suite, &case.id)).collect();
    let seal = format!("{:.16}", Digest::of_value(&(context.snapshot.revision(), names)));
    let first = match arguments
        .continuation
        .as_ref()
        .map(|it| it.split_once(':').filter(|it| it.1 == seal)?.0.parse::<usize>().ok())
    {
        Some(None) => {
            return Err(ToolError::new(
                SCENARIO_REVISION_STALE,
                "the continuation is for another suite or revision",
            ));
        }
        given => given.flatten().unwrap_or(0).min(cases.len()),
    };
    let end = cases.len().min(first + arguments.max_cases.unwrap_or(32));
    let (mut rows, mut artifacts) = (Vec::new(), Vec::new());
    for (number, (suite, case)) in cases.iter().enumerate().take(end).skip(first) {
        context.check_cancelled()?;
        context.host.progress(number as u64, cases.len() as u64);
        rows.push(merged(
            json!({"suite": suite, "id": case.id}),
            case.run(context, number, &mut artifacts)?,
        ));
    }
    let count = |wanted: &str| rows.iter().filter(|it| it["status"] == wanted).count();
    let counts = [
        ("failed", count("failed")),
        ("unresolved", count("unresolved")),
        ("pending", cases.len() - end),
        ("completed", count("completed")),
    ];
    let data = json!({
        "status": counts.iter().find(|it| it.1 > 0).map_or("completed", |it| it.0),
        "counts": Object::from_iter(counts.map(|(name, count)| (name.into(), count.into()))),
        "caseCount": cases.len(),
        "cases": rows,
        "continuation": (end < cases.len()).then(|| format!("{end}:{seal}")),
    });
    Ok(Reply { artifacts, ..Reply::ok("SCENARIO_TESTED", tidy(data)) })
}

fn call(context: &Context<'_>, tool: &str, arguments: &Object) -> Result<Reply, ToolError> {
    let tool = context.catalog.find(tool)?;
    if tool.access != Access::Read || tool.name == NAME || tool.family == "job" {
        return Err(invalid(format!("a case cannot call `{}`", tool.name)));
    }
    tool.prepare(arguments.clone().into())?.run(&Context::new(
        context.snapshot,
        context.catalog,
        context.host,
    ))
}

impl Case {
    fn run(
        &self,
        context: &Context<'_>,
        number: usize,
        artifacts: &mut Vec<Artifact>,
    ) -> Result<Value, ToolError> {
        let mut answer = match &self.subject {
            Subject::Mechanic { test } => {
                test.run(context).map(|data| Reply::ok("MECHANIC_TESTED", data))
            }
            Subject::Package { manifest } => {
                manifest.check(context).map(|data| Reply::ok("PACKAGE_CHECKED", data))
            }
            Subject::Tool { tool, arguments } => call(context, tool, arguments),
        };
        for (place, view) in self.views.iter().enumerate() {
            match call(context, &view.tool, &view.arguments) {
                Ok(reply) => artifacts.extend(reply.image.map(|bytes| Artifact {
                    name: format!("case-{number}-view-{place}.png"),
                    mime_type: "image/png",
                    bytes,
                })),
                Err(error) => answer = Err(error),
            }
        }
        let mut problems: Vec<(Truth, String)> = Vec::new();
        let envelope = match answer {
            Ok(reply) => {
                json!({"status": reply.status, "code": reply.code, "data": reply.data, "diagnostics": reply.diagnostics})
            }
            Err(error) if error.is(CANCELLED) || error.is(SCAN_SOURCE_CHANGED) => {
                return Err(error);
            }
            Err(error) => {
                // An error is a result only for a case that expects its code.
                if !self.assertions.iter().any(|it| it.expected == error.code) {
                    problems.push((Truth::No, format!("{}: {}", error.code, error.message)));
                }
                json!({"status": "error", "code": error.code, "message": error.message})
            }
        };
        // A case that asserts the status of its own test, such as `failed`, has said what it wants.
        let is_overruled = self.assertions.iter().any(|it| {
            it.keys().last().is_some_and(|key| key == "status")
                && it.keys().len() <= 2
                && it.expected != "ok"
        });
        let data = &envelope["data"];
        let own = ["assertions", "notPresent", "acceptanceBands"]
            .into_iter()
            .filter_map(|key| data[key].as_array())
            .flatten();
        for item in own.filter(|it| {
            !is_overruled && it["status"].as_str().is_some_and(|status| status != "passed")
        }) {
            problems.push((
                if item["status"] == "unresolved" { unsure() } else { Truth::No },
                item.to_string(),
            ));
        }
        if data["status"] == "failed"
            && !is_overruled
            && problems.iter().all(|it| it.0 != Truth::No)
        {
            problems.push((Truth::No, data["counts"].to_string()));
        }
        problems.extend(
            self.assertions.iter().map(|it| it.judge(&envelope)).filter(|it| it.0 != Truth::Yes),
        );
        let all = problems.iter().fold(Truth::Yes, |all, it| all.and(it.0.clone()));
        problems.sort_by_key(|it| it.0 != Truth::No);
        let shown: Vec<_> =
            problems.iter().take(PROBLEMS_SHOWN).map(|it| format!("{:.400}", it.1)).collect();
        Ok(
            json!({"status": if all == Truth::Yes { "completed" } else { mechanic::status(&all) }, "problems": shown}),
        )
    }
}

fn unsure() -> Truth {
    Truth::Unknown(Reason::other("the scenario does not settle it"))
}

impl Assertion {
    fn keys(&self) -> Vec<String> {
        match &self.path {
            Value::Array(keys) => keys
                .iter()
                .map(|it| it.as_str().map_or_else(|| it.to_string(), String::from))
                .collect(),
            other => other
                .as_str()
                .unwrap_or_default()
                .split(['.', '/', '[', ']'])
                .filter(|it| !it.is_empty())
                .map(String::from)
                .collect(),
        }
    }

    fn judge(&self, envelope: &Value) -> (Truth, String) {
        fn find<'v>(root: &'v Value, keys: &[String]) -> Option<&'v Value> {
            keys.iter().try_fold(root, |value, key| match value {
                Value::Array(items) => key
                    .parse()
                    .ok()
                    .and_then(|place: usize| items.get(place))
                    .or_else(|| items.iter().find(|it| it["id"] == *key)),
                _ => value.get(key),
            })
        }
        let find = |keys: &[String]| find(envelope, keys).or_else(|| find(&envelope["data"], keys));
        let mut keys = self.keys();
        let name = self.id.clone().unwrap_or_else(|| keys.join("."));
        let actual = find(&keys);
        keys.last_mut().into_iter().for_each(|key| key.push_str("Bounds"));
        let (expected, tolerance) = (&self.expected, self.tolerance.unwrap_or(1e-9));
        let truth = match (actual, find(&keys)) {
            (Some(actual), _) if actual == expected => Truth::Yes,
            (Some(actual), _) if actual == "unknown" || actual.get("unknown").is_some() => unsure(),
            (Some(actual), _) => actual
                .as_f64()
                .zip(expected.as_f64())
                .is_some_and(|(a, b)| (a - b).abs() <= tolerance)
                .into(),
            (None, Some(bounds)) => {
                let (low, high) = (
                    bounds[0].as_f64().unwrap_or(f64::MIN),
                    bounds[1].as_f64().unwrap_or(f64::MAX),
                );
                unsure().and(
                    expected
                        .as_f64()
                        .is_some_and(|it| low - tolerance <= it && it <= high + tolerance)
                        .into(),
                )
            }
            (None, None) => expected.is_null().into(),
        };
        let found = actual.or(find(&keys)).map_or_else(|| "nothing".into(), Value::to_string);
        (truth, format!("{name}: expected {expected}, found {found}"))
    }
}

//! `mechanic_test`: runs effects on a copy of a scenario and checks assertions about the result.

mod claims;

use hoi4d_eval::{Change, Evaluator, Key, Located, SCENARIO_HELP, Scenario, Truth, Value};
use hoi4d_rules::Kind;
use hoi4d_tool::{Context, Object, Reply, Tool, ToolError, rename_field};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use self::claims::Assertion;
use crate::inputs::{Caveats, Pinned, common_shorthands, invalid, merged};
use crate::{FAMILY, MECHANIC_SOURCE_NOT_FOUND};

const CHANGES_SHOWN: usize = 30;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// {scenario, steps, assertions}. See the `tests` topic.
    test: Test,
    #[serde(flatten)]
    pinned: Pinned,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Test {
    id: Option<String>,
    #[serde(rename = "schemaVersion")]
    _schema_version: Option<String>,
    #[serde(default)]
    scenario: Scenario,
    #[schemars(length(min = 1, max = 128))]
    steps: Vec<Step>,
    #[schemars(length(min = 1, max = 256))]
    assertions: Vec<Assertion>,
}

#[derive(Clone, Deserialize, JsonSchema)]
struct Step {
    id: Option<String>,
    #[serde(flatten)]
    action: Action,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Action {
    Effect {
        source: Option<Source>,
        /// Effects as script, in place of a source.
        script: Option<String>,
        #[schemars(range(min = 1, max = 8))]
        repeat: Option<u8>,
    },
    AdvanceDays {
        #[schemars(range(max = 36_500))]
        days: u32,
    },
}

#[derive(Clone, Deserialize, JsonSchema)]
struct Source {
    /// The default is the first kind that has the id.
    kind: Option<SourceKind>,
    id: String,
    /// An option's name, or its place from 0.
    option: Option<Json>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum SourceKind {
    ScriptedEffect,
    EventOption,
    Decision,
    FocusReward,
}

const SOURCES: [(SourceKind, Kind); 4] = [
    (SourceKind::ScriptedEffect, Kind::SCRIPTED_EFFECT),
    (SourceKind::EventOption, Kind::EVENT),
    (SourceKind::Decision, Kind::DECISION),
    (SourceKind::FocusReward, Kind::FOCUS),
];

pub(crate) fn tool() -> Tool {
    Tool::new(
        FAMILY,
        "mechanic_test",
        "Test a mechanic without the game: run scripted effects, options, decisions or focus rewards on a scenario and check assertions. What is not modelled is unresolved, never passed.",
        |context, Arguments { test, pinned }| {
            pinned.check(context)?;
            Ok(Reply::ok("MECHANIC_TESTED", test.run(context)?))
        },
    )
    .shorthands(|arguments| {
        common_shorthands(arguments);
        arguments.get_mut("test").into_iter().for_each(shorthands);
    })
    .example(r#"{"test": {"scenario": {"actor": "FEN", "start": "1936.1.1"}, "steps": [{"source": "fen_drain_polder", "repeat": 2}], "assertions": [{"path": "variable.fen_polders", "expected": 2}]}}"#)
    .topic("tests", include_str!("../help/tests.md"))
    .topic("scenario", SCENARIO_HELP)
}

/// A step or an assertion may give its kind as `type`, as the key around its fields, or not at all.
pub(crate) fn shorthands(test: &mut Json) {
    let lists = test
        .as_object_mut()
        .into_iter()
        .flatten()
        .filter(|(key, _)| ["steps", "assertions"].contains(&key.as_str()));
    for (list, items) in lists {
        for item in items.as_array_mut().into_iter().flatten().filter_map(Json::as_object_mut) {
            rename_field(item, &["type"], "kind");
            let wrapper = item
                .iter()
                .find(|(key, value)| item.len() == 1 && *key != "source" && value.is_object());
            if let Some((kind, Json::Object(fields))) =
                wrapper.map(|(key, value)| (key.clone(), value.clone()))
            {
                *item = Object::from_iter(fields.into_iter().chain([("kind".into(), kind.into())]));
            }
            if let Some(id) = item.get_mut("source").filter(|it| it.is_string()) {
                *id = json!({"id": id});
            }
            let script = if list == "steps" { "effect" } else { "trigger" };
            let implied = [
                ("source", "effect"),
                ("script", script),
                ("days", "advance_days"),
                ("expected", "equals"),
            ]
            .into_iter()
            .find(|it| item.contains_key(it.0));
            implied.into_iter().for_each(|(_, kind)| _ = item.entry("kind").or_insert(kind.into()));
        }
    }
}

/// The world before the first step and after each, with what each step wrote.
struct Played<'t, 'a> {
    test: &'t Test,
    worlds: Vec<Evaluator<'a>>,
    changes: Vec<Vec<Change>>,
}

pub(crate) fn status(truth: &Truth) -> &'static str {
    truth.known().map_or("unresolved", |holds| if holds { "passed" } else { "failed" })
}

impl Test {
    pub(crate) fn run(&self, context: &Context<'_>) -> Result<Json, ToolError> {
        let mut evaluator = Evaluator::new(context.snapshot, &self.scenario)?;
        evaluator.take_changes();
        let mut played =
            Played { test: self, worlds: vec![evaluator.clone()], changes: Vec::new() };
        for step in &self.steps {
            context.check_cancelled()?;
            step.action.play(context, &mut evaluator)?;
            evaluator.check()?;
            evaluator.clear_temporaries();
            played.changes.push(evaluator.take_changes());
            played.worlds.push(evaluator.clone());
        }
        let (mut all, mut rows, mut caveats) = (Truth::Yes, Vec::new(), Caveats::default());
        for (number, assertion) in self.assertions.iter().enumerate() {
            let last = assertion
                .after_step
                .as_ref()
                .map_or(Ok(self.steps.len()), |it| played.world_after(it))?;
            let (truth, details) = played.judge(&assertion.claim, last)?;
            caveats.lack(truth.reason());
            let id = assertion.id.clone().unwrap_or_else(|| number.to_string());
            let row = json!({"id": id, "status": status(&truth), "reason": truth.reason()});
            rows.push(merged(row, json!((truth != Truth::Yes).then_some(details))));
            all = all.and(truth);
        }
        played.worlds.iter().try_for_each(|it| caveats.collect(it))?;
        let count = |wanted: &str| rows.iter().filter(|it| it["status"] == wanted).count();
        let changed = played.net_changes(0, self.steps.len());
        let shown = changed.iter().take(CHANGES_SHOWN).map(|it| json!({"key": evaluator.spell(&it.key), "before": it.before.to_json(), "after": it.after.to_json()}));
        Ok(merged(
            json!({
                "id": self.id, "status": status(&all),
                "counts": {"passed": count("passed"), "failed": count("failed"), "unresolved": count("unresolved")},
                "assertions": rows, "changes": shown.collect::<Vec<_>>(), "changeCount": changed.len(),
                "unmodelled": evaluator.unmodelled().take(CHANGES_SHOWN).collect::<Vec<_>>(),
            }),
            caveats.to_json(),
        ))
    }
}

impl Action {
    fn play<'a>(
        &self,
        context: &Context<'a>,
        evaluator: &mut Evaluator<'a>,
    ) -> Result<(), ToolError> {
        let (source, script, repeat) = match self {
            Action::AdvanceDays { days } => {
                evaluator.advance_days(*days);
                return Ok(());
            }
            Action::Effect { source, script, repeat } => (source, script, repeat.unwrap_or(1)),
        };
        for _ in 0..repeat {
            evaluator.clear_temporaries();
            match (source, script) {
                (Some(source), None) => source.play(context, evaluator)?,
                (None, Some(script)) => evaluator.run(parsed(script)?.root(), &evaluator.scopes()),
                _ => return Err(invalid("an effect step needs either `source` or `script`")),
            }
        }
        Ok(())
    }
}

fn parsed(text: &str) -> Result<hoi4d_syntax::Script, ToolError> {
    let script = hoi4d_syntax::parse(text.to_owned());
    if script.errors().is_empty() {
        Ok(script)
    } else {
        Err(invalid(format!("the script `{text:.80}` has a syntax error")))
    }
}

impl Source {
    fn play<'a>(
        &self,
        context: &Context<'a>,
        evaluator: &mut Evaluator<'a>,
    ) -> Result<(), ToolError> {
        let missing =
            |what: String| ToolError::new(MECHANIC_SOURCE_NOT_FOUND, format!("there is no {what}"));
        let meant = || SOURCES.into_iter().filter(|it| self.kind.is_none_or(|kind| kind == it.0));
        let found =
            meant().find_map(|it| Some((it.0, context.snapshot.definition(it.1, &self.id)?)));
        let (kind, definition) = found.ok_or_else(|| {
            let (kinds, names): (Vec<_>, Vec<_>) = meant().map(|it| (it.1, it.1.name())).unzip();
            missing(format!("{} `{}`", names.join(" or "), self.id))
                .suggest(context.snapshot.near_names(&kinds, &self.id, 3))
        })?;
        let (block, scopes) = (Located::of(definition)?, evaluator.scopes());
        let node = block.node();
        let blocks: Vec<_> = match kind {
            SourceKind::ScriptedEffect => vec![node],
            SourceKind::FocusReward => {
                evaluator
                    .declare(&Key::new(&scopes.root, "has_completed_focus", &self.id), Value::YES);
                node.all("completion_reward").collect()
            }
            SourceKind::Decision => {
                if let Some(cost) = node.get("cost").map(|it| evaluator.value_of(it, &scopes)) {
                    evaluator.pay(&Key::new(&scopes.root, "political_power", ""), &cost);
                }
                node.all("complete_effect").collect()
            }
            SourceKind::EventOption => {
                let wanted = self.option.clone().unwrap_or(json!(0));
                let is_meant = |(place, it): &(usize, hoi4d_syntax::Node<'_>)| {
                    wanted == *place || it.text_of("name").is_some_and(|name| wanted == *name)
                };
                let option = node.all("option").enumerate().find(is_meant);
                let names = || node.all("option").filter_map(|it| it.text_of("name"));
                let (_, option) = option.ok_or_else(|| {
                    missing(format!("option {wanted} in `{}`", self.id)).suggest(names())
                })?;
                node.all("immediate").chain([option]).chain(node.all("after")).collect()
            }
        };
        blocks.into_iter().for_each(|block| evaluator.run(block, &scopes));
        Ok(())
    }
}

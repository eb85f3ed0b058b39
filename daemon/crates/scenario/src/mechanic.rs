//! `mechanic_test`: runs effects on a copy of a scenario and checks assertions about the result.

use hoi4d_eval::{Change, Evaluator, Fixed, Key, Located, SCENARIO_HELP, Scenario, Truth, Value};
use hoi4d_rules::Kind;
use hoi4d_syntax::Operator;
use hoi4d_tool::{Context, Object, Reply, Tool, ToolError, rename_field};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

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
    kind: SourceKind,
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

/// A key of a scenario's `state`.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Path {
    Key(String),
    Scoped { scope: Option<String>, key: String },
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Assertion {
    id: Option<String>,
    /// A step's id, or its place from 0. The default is the last.
    after_step: Option<Json>,
    #[serde(flatten)]
    claim: Claim,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", rename_all_fields = "camelCase")]
enum Claim {
    Equals {
        path: Path,
        #[serde(default)]
        expected: Json,
    },
    EndState {
        path: Path,
        #[serde(default)]
        expected: Json,
    },
    /// Triggers, as script, that must hold.
    Trigger {
        script: String,
    },
    Conservation {
        paths: Vec<Path>,
        #[serde(default)]
        tolerance: f64,
    },
    ArrayAlignment {
        paths: Vec<Path>,
    },
    Affordability {
        balance: Path,
        cost: Json,
    },
    SinglePayment {
        balance: Path,
        cost: Json,
    },
    RepeatedSetup {
        first_step: Json,
        second_step: Json,
        #[serde(default)]
        paths: Vec<Path>,
    },
    ExclusiveFlags {
        scope: Option<String>,
        flags: Vec<String>,
    },
    Cleanup {
        scope: Option<String>,
        #[serde(default)]
        flags: Vec<String>,
        #[serde(default)]
        paths: Vec<Path>,
    },
}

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
    .example(r#"{"test": {"scenario": {"actor": "FEN", "start": "1936.1.1"}, "steps": [{"kind": "effect", "source": {"kind": "scripted_effect", "id": "fen_drain_polder"}, "repeat": 2}], "assertions": [{"kind": "equals", "path": "variable.fen_polders", "expected": 2}]}}"#)
    .topic("tests", include_str!("help/tests.md"))
    .topic("scenario", SCENARIO_HELP)
}

/// A step or an assertion may give its kind as `type`, as the key around its fields, or not at all.
pub(crate) fn shorthands(test: &mut Json) {
    let lists = test
        .as_object_mut()
        .into_iter()
        .flatten()
        .filter(|(key, _)| ["steps", "assertions"].contains(&key.as_str()));
    for item in lists.filter_map(|it| it.1.as_array_mut()).flatten().filter_map(Json::as_object_mut)
    {
        rename_field(item, &["type"], "kind");
        let wrapper = item
            .iter()
            .find(|(key, value)| item.len() == 1 && *key != "source" && value.is_object());
        if let Some((kind, Json::Object(fields))) =
            wrapper.map(|(key, value)| (key.clone(), value.clone()))
        {
            *item = Object::from_iter(fields.into_iter().chain([("kind".into(), kind.into())]));
        }
        let implied = [("source", "effect"), ("days", "advance_days"), ("expected", "equals")]
            .into_iter()
            .find(|it| item.contains_key(it.0));
        implied.into_iter().for_each(|(_, kind)| _ = item.entry("kind").or_insert(kind.into()));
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
        let kind =
            [Kind::SCRIPTED_EFFECT, Kind::EVENT, Kind::DECISION, Kind::FOCUS][self.kind as usize];
        let missing =
            |what: String| ToolError::new(MECHANIC_SOURCE_NOT_FOUND, format!("there is no {what}"));
        let definition = context.snapshot.definition(kind, &self.id);
        let definition =
            definition.ok_or_else(|| {
                missing(format!("{} `{}`", kind.name(), self.id))
                    .suggest(context.snapshot.near_names(&[kind], &self.id, 3))
            })?;
        let (block, scopes) = (Located::of(definition)?, evaluator.scopes());
        let node = block.node();
        let blocks: Vec<_> = match self.kind {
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

impl Played<'_, '_> {
    fn world_after(&self, step: &Json) -> Result<usize, ToolError> {
        let is_meant = |(place, it): (usize, &Step)| {
            *step == place || it.id.as_ref().is_some_and(|id| step == id)
        };
        let place = self.test.steps.iter().enumerate().position(is_meant);
        place
            .map(|it| it + 1)
            .ok_or_else(|| invalid(format!("there is no step {step}; places count from 0")))
    }

    fn key(&mut self, path: &Path) -> Key {
        self.worlds[0].key(&match path {
            Path::Scoped { scope: Some(scope), key } if scope.eq_ignore_ascii_case("global") => {
                format!("global.{key}")
            }
            Path::Scoped { scope: Some(scope), key } => format!("{scope}.{key}"),
            Path::Key(key) | Path::Scoped { key, .. } => key.clone(),
        })
    }

    fn values(&mut self, paths: &[Path], world: usize) -> Vec<Value> {
        let read = |path| {
            let key = self.key(path);
            self.worlds[world].read(&key)
        };
        paths.iter().map(read).collect()
    }

    fn value(&mut self, path: &Path, world: usize) -> Value {
        self.values(std::slice::from_ref(path), world).remove(0)
    }

    /// The facts that are not known to be the same in two worlds.
    fn net_changes(&mut self, from: usize, to: usize) -> Vec<Change> {
        let (mut net, mut seen) = (Vec::new(), hashbrown::HashSet::new());
        for Change { key, .. } in self.changes[from..to].iter().flatten() {
            if seen.insert(self.worlds[0].spell(key)) {
                let (before, after) = (self.worlds[from].read(key), self.worlds[to].read(key));
                net.extend((before.equals(&after) != Truth::Yes).then(|| Change {
                    key: key.clone(),
                    before,
                    after,
                }));
            }
        }
        net
    }

    fn judge(&mut self, claim: &Claim, last: usize) -> Result<(Truth, Json), ToolError> {
        let all = |truths: &mut dyn Iterator<Item = Truth>| truths.fold(Truth::Yes, Truth::and);
        let shown = |values: &[Value]| values.iter().map(Value::to_json).collect::<Vec<_>>();
        let sum = |values: &[Value]| {
            Value::from(
                values.iter().try_fold(Fixed::ZERO, |sum, it| Ok(Fixed(sum.0 + it.number()?.0))),
            )
        };
        let flag_paths = |scope: &Option<String>, flags: &[String]| {
            flags
                .iter()
                .map(|flag| Path::Scoped { scope: scope.clone(), key: format!("flag.{flag}") })
                .collect::<Vec<_>>()
        };
        Ok(match claim {
            Claim::Equals { path, expected } | Claim::EndState { path, expected } => {
                let actual = self.value(path, last);
                let holds = match expected {
                    Json::Null => !actual.is_set(),
                    Json::Bool(wanted) => (!actual.equals(&Value::Unset)).is(*wanted),
                    _ => actual.equals(&Value::from_json(expected)),
                };
                (holds, json!({"expected": expected, "actual": shown_value(&actual)}))
            }
            Claim::Trigger { script } => {
                let (script, scopes) = (parsed(script)?, self.worlds[last].scopes());
                let (truth, steps) = self.worlds[last].traced(|it| it.test(script.root(), &scopes));
                let failing = hoi4d_eval::Step::cause(&steps, &truth).map(|it| it.text.clone());
                (truth, json!({"failing": failing}))
            }
            Claim::Conservation { paths, tolerance } => {
                let (before, after) = (sum(&self.values(paths, 0)), sum(&self.values(paths, last)));
                let drift = before
                    .number()
                    .and_then(|before| Ok(Fixed((after.number()?.0 - before.0).abs())));
                let holds = Value::from(drift)
                    .compare(Operator::LessOrEqual, &Value::Number(Fixed::of(*tolerance)));
                (holds, json!({"before": before.to_json(), "after": after.to_json()}))
            }
            Claim::ArrayAlignment { paths } => self.throughout(last, |played, world| {
                let length = |it: &Value| {
                    it.items().map_or_else(Value::Unknown, |items| Value::whole(items.len()))
                };
                let lengths: Vec<_> = played.values(paths, world).iter().map(length).collect();
                (
                    all(&mut lengths.windows(2).map(|it| it[0].equals(&it[1]))),
                    json!({"lengths": shown(&lengths)}),
                )
            }),
            Claim::Affordability { balance, cost } => {
                let (cost, start) = (self.cost(cost)?, self.value(balance, 0));
                let (is_covered, details) = self.throughout(last, |played, world| {
                    let left = played.value(balance, world);
                    (
                        left.compare(Operator::GreaterOrEqual, &Value::Unset),
                        json!({"left": left.to_json()}),
                    )
                });
                (
                    start.compare(Operator::GreaterOrEqual, &cost).and(is_covered),
                    merged(
                        json!({"balance": shown_value(&start), "cost": cost.to_json()}),
                        details,
                    ),
                )
            }
            Claim::SinglePayment { balance, cost } => {
                let (cost, key) = (self.cost(cost)?, self.key(balance));
                let writes = self.changes[..last].iter().flatten().filter(|it| it.key == key);
                let fall = |it: &Change| {
                    Value::from(
                        it.before
                            .number()
                            .and_then(|before| Ok(Fixed(before.0 - it.after.number()?.0))),
                    )
                };
                let payments: Vec<Value> = writes
                    .map(fall)
                    .filter(|it| it.compare(Operator::Greater, &Value::Unset) != Truth::No)
                    .collect();
                let end = self.value(balance, last);
                let doubt = payments.iter().chain([&end]).find_map(Value::reason).cloned();
                let holds = match (&payments[..], doubt) {
                    (_, Some(reason)) => Truth::Unknown(reason),
                    ([only], None) => only.equals(&cost),
                    (others, None) => {
                        Truth::from(others.is_empty()).and(cost.equals(&Value::Unset))
                    }
                };
                (
                    holds,
                    json!({"cost": cost.to_json(), "payments": shown(&payments), "paymentCount": payments.len()}),
                )
            }
            Claim::RepeatedSetup { first_step, second_step, paths } => {
                let (first, second) =
                    (self.world_after(first_step)?, self.world_after(second_step)?);
                let (first, second) = (first.min(second), first.max(second));
                let mut pairs: Vec<_> =
                    self.values(paths, first).into_iter().zip(self.values(paths, second)).collect();
                let changed =
                    if paths.is_empty() { self.net_changes(first, second) } else { Vec::new() };
                pairs.extend(changed.iter().map(|it| (it.before.clone(), it.after.clone())));
                let skipped = self.worlds[second].unmodelled().next().filter(|_| paths.is_empty());
                let is_seen = skipped.map_or(Truth::Yes, |name| {
                    Truth::Unknown(hoi4d_eval::Reason::other(format!(
                        "`{name}` is not modelled; name the `paths` to compare"
                    )))
                });
                let keys: Vec<_> = changed
                    .iter()
                    .take(CHANGES_SHOWN)
                    .map(|it| self.worlds[0].spell(&it.key))
                    .collect();
                let (before, after): (Vec<_>, Vec<_>) =
                    pairs.iter().take(CHANGES_SHOWN).cloned().unzip();
                (
                    all(&mut pairs.iter().map(|(a, b)| a.equals(b))).and(is_seen),
                    json!({"changed": keys, "first": shown(&before), "second": shown(&after)}),
                )
            }
            Claim::ExclusiveFlags { scope, flags } => self.throughout(last, |played, world| {
                let held: Vec<Truth> = played
                    .values(&flag_paths(scope, flags), world)
                    .iter()
                    .map(Value::is_set)
                    .collect();
                let mut pairs = held.iter().enumerate().flat_map(|(place, a)| {
                    held[..place].iter().map(move |b| !a.clone().and(b.clone()))
                });
                let set: Vec<_> = flags
                    .iter()
                    .zip(&held)
                    .filter(|it| *it.1 == Truth::Yes)
                    .map(|it| it.0)
                    .collect();
                (all(&mut pairs), json!({"set": set}))
            }),
            Claim::Cleanup { scope, flags, paths } => {
                let paths = [flag_paths(scope, flags), paths.clone()].concat();
                if paths.is_empty() {
                    return Err(invalid("a cleanup assertion needs `flags` or `paths`"));
                }
                let values = self.values(&paths, last);
                let is_gone = |it: &Value| {
                    if let Value::Array(items) = it {
                        items.is_empty().into()
                    } else {
                        !it.is_set()
                    }
                };
                (all(&mut values.iter().map(is_gone)), json!({"actual": shown(&values)}))
            }
        })
    }

    /// A claim that must hold after every step, with the details of the step that decides it.
    fn throughout(
        &mut self,
        last: usize,
        claim: impl Fn(&mut Self, usize) -> (Truth, Json),
    ) -> (Truth, Json) {
        let results = (1..=last).map(|world| {
            let (truth, details) = claim(self, world);
            (truth, merged(details, json!({"step": world - 1})))
        });
        let worst =
            results.min_by_key(|it| it.0.known().map_or(1, |holds| if holds { 2 } else { 0 }));
        worst.unwrap_or((Truth::Yes, Json::Null))
    }

    /// A number, or the fact that holds it at the start.
    fn cost(&mut self, cost: &Json) -> Result<Value, ToolError> {
        if cost.is_number() {
            return Ok(Value::from_json(cost));
        }
        let path = serde_json::from_value(cost.clone())
            .map_err(|_| invalid("`cost` is a number or a path"))?;
        Ok(self.value(&path, 0))
    }
}

/// What is unset is shown, since a null field would be left out.
fn shown_value(value: &Value) -> Json {
    if *value == Value::Unset { json!("unset") } else { value.to_json() }
}

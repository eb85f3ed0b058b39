//! The assertions of a mechanic test, judged on the worlds that its steps left.

use hoi4d_eval::{Change, Fixed, Key, Truth, Value};
use hoi4d_syntax::Operator;
use hoi4d_tool::ToolError;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{CHANGES_SHOWN, Played, Step, parsed};
use crate::inputs::{invalid, merged};

/// A key of a scenario's `state`.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum Path {
    Key(String),
    Scoped { scope: Option<String>, key: String },
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Assertion {
    pub(super) id: Option<String>,
    /// A step's id, or its place from 0. The default is the last.
    pub(super) after_step: Option<Json>,
    #[serde(flatten)]
    pub(super) claim: Claim,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub(super) enum Claim {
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
        #[schemars(length(min = 1, max = 256))]
        paths: Vec<Path>,
        #[serde(default)]
        tolerance: f64,
    },
    ArrayAlignment {
        #[schemars(length(min = 2, max = 256))]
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
        #[schemars(length(min = 2, max = 256))]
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

impl Played<'_, '_> {
    pub(super) fn world_after(&self, step: &Json) -> Result<usize, ToolError> {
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
    pub(super) fn net_changes(&mut self, from: usize, to: usize) -> Vec<Change> {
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

    pub(super) fn judge(&mut self, claim: &Claim, last: usize) -> Result<(Truth, Json), ToolError> {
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
                let key = self.key(path);
                if expected.is_array() && key.member.is_empty() {
                    let family = &key.family;
                    return Err(invalid(format!("assert one member at a time, as `{family}.ID`")));
                }
                let actual = self.worlds[last].read(&key);
                let holds = match expected {
                    Json::Null => !actual.is_set(),
                    Json::Bool(wanted) => (!actual.equals(&Value::Unset)).is(*wanted),
                    _ => actual.equals(&Value::from_json(expected)),
                };
                (holds, json!({"expected": expected, "actual": shown_value(&actual)}))
            }
            Claim::Trigger { script } => {
                let (script, scopes) = (parsed(script)?, self.worlds[last].scopes());
                self.worlds[last].clear_temporaries();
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

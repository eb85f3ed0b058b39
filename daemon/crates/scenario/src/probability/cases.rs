//! The scenarios of a question about odds, each made into the facts to rank with.

use std::collections::BTreeMap;

use hoi4d_eval::{DeclaredScope, Evaluator, Reason, Scenario, Truth, Value};
use hoi4d_index::Snapshot;
use hoi4d_tool::{Object, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::distribution::Uncertain;
use super::surface::{Adapter, Surface};
use crate::PROBABILITY_SWEEP_LIMIT;
use crate::actor::{evaluator_for, with_actor};
use crate::inputs::scenario_name;

const MAX_CASES: usize = 256;

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Declared {
    #[serde(flatten)]
    pub(crate) facts: Scenario,
    /// How common the scenario is, beside the others.
    pub(crate) prevalence: Option<f64>,
    /// Whether a candidate is on offer, whatever its triggers say.
    pub(crate) candidate_overrides: BTreeMap<String, bool>,
    #[schemars(length(max = 32))]
    pub(crate) uncertain_inputs: Vec<Uncertain>,
    pub(crate) correlations: Vec<Correlation>,
    #[schemars(length(max = 256))]
    pub(crate) schedule: Vec<Scheduled>,
    scope_pools: Vec<ScopePool>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub(crate) struct Correlation {
    pub(crate) left: String,
    pub(crate) right: String,
    #[schemars(range(min = -1, max = 1))]
    pub(crate) coefficient: f64,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Scheduled {
    pub(crate) at_day: f64,
    set: BTreeMap<String, Json>,
    add_flags: Vec<String>,
    clear_flags: Vec<String>,
}

/// The scenario is ranked once for each candidate, bound as `bindAs`.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct ScopePool {
    id: Option<String>,
    bind_as: Option<String>,
    selection: Option<String>,
    complete: Option<bool>,
    /// Triggers that a candidate must meet, as script.
    filter: Option<String>,
    candidates: Vec<DeclaredScope>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct ScenarioSet {
    id: Option<String>,
    schema_version: Option<String>,
    description: Option<String>,
    workspace_id: Option<String>,
    pub(crate) surface_hint: Option<Adapter>,
    #[schemars(length(max = 64))]
    pub(crate) scenarios: Vec<Declared>,
}

/// One scenario, with one choice of each scope pool and, if asked, of each set of alternatives.
pub(crate) struct Case<'a> {
    pub(crate) name: String,
    pub(crate) declared: Declared,
    pub(crate) evaluator: Evaluator<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Alternatives {
    /// Each is a case of its own.
    Branch,
    /// They stay uncertain, for a sweep or a simulation to vary.
    Keep,
}

/// `scenarios` stands for the list inside `scenarioSet`.
pub(crate) fn shorthands(arguments: &mut Object) {
    let set = arguments.shift_remove("scenarios").or_else(|| arguments.shift_remove("scenarioSet"));
    if let Some(set) = set {
        arguments.insert(
            "scenarioSet".into(),
            if set.is_array() { json!({"scenarios": set}) } else { set },
        );
    }
}

impl Scheduled {
    pub(crate) fn apply(&self, evaluator: &mut Evaluator<'_>) -> Result<(), ToolError> {
        let flags = |names: &[String], held: bool| {
            names.iter().map(|it| (format!("flag.{it}"), json!(held))).collect::<Vec<_>>()
        };
        for (key, value) in self
            .set
            .clone()
            .into_iter()
            .chain(flags(&self.add_flags, true))
            .chain(flags(&self.clear_flags, false))
        {
            let key = evaluator.key(&key);
            evaluator.declare_json(&key, &value)?;
        }
        Ok(())
    }
}

pub(crate) fn cases<'a>(
    snapshot: &'a Snapshot,
    surface: &Surface<'a>,
    mut scenarios: Vec<Declared>,
    alternatives: Alternatives,
) -> Result<Vec<Case<'a>>, ToolError> {
    if scenarios.is_empty() {
        let is_race = surface.adapter == Adapter::NationalFocusAiWillDo;
        let facts = if is_race { Scenario::at_start(snapshot, None)? } else { Scenario::default() };
        let id = Some(if is_race { "start" } else { "unspecified" }.into());
        scenarios.push(Declared { facts: Scenario { id, ..facts }, ..Declared::default() });
    }
    let mut cases = Vec::new();
    for (number, mut declared) in scenarios.into_iter().enumerate() {
        let guess;
        (declared.facts, guess) =
            with_actor(snapshot, declared.facts, &surface.id, &surface.owner)?;
        let name = scenario_name(&declared.facts, number);
        for (name, declared, filters) in branches(name, declared, alternatives)? {
            let mut evaluator = evaluator_for(snapshot, &declared.facts, &guess)?;
            for input in &declared.uncertain_inputs {
                let unknown = || Value::Unknown(Reason::fact(input.path.as_str()));
                let value = input
                    .axis()?
                    .map_or_else(unknown, |axis| axis.between(axis.ends().0, axis.ends().1));
                let key = evaluator.key(&input.path);
                evaluator.declare(&key, value);
            }
            let fits = filters.iter().fold(Truth::Yes, |all, (scope, filter)| {
                let scopes = evaluator.scopes();
                let inside = scopes.enter(evaluator.entity(scope, &scopes));
                all.and(evaluator.test(hoi4d_syntax::parse(filter.clone()).root(), &inside))
            });
            fits.reason()
                .iter()
                .for_each(|why| evaluator.assume(&format!("the pool's filter holds, which {why}")));
            if fits != Truth::No {
                cases.push(Case { name, declared, evaluator });
            }
            too_many(cases.len())?;
        }
    }
    Ok(cases)
}

fn too_many(cases: usize) -> Result<(), ToolError> {
    match cases > MAX_CASES {
        true => Err(ToolError::new(
            PROBABILITY_SWEEP_LIMIT,
            format!("the scenarios branch into more than {MAX_CASES} cases"),
        )),
        false => Ok(()),
    }
}

/// A case's name, its scenario, and the filter of each scope that a pool bound.
type Branch = (String, Declared, Vec<(String, String)>);

fn branches(
    name: String,
    mut declared: Declared,
    alternatives: Alternatives,
) -> Result<Vec<Branch>, ToolError> {
    let pools = std::mem::take(&mut declared.scope_pools);
    let is_split =
        |it: &mut Uncertain| alternatives == Alternatives::Branch && it.alternatives.is_some();
    let splits: Vec<_> = declared.uncertain_inputs.extract_if(.., is_split).collect();
    let mut all = vec![(name, declared, Vec::new())];
    let mut fork = |count: usize, change: &dyn Fn(usize, &mut Branch) -> String| {
        too_many(all.len() * count)?;
        let forked =
            all.iter().flat_map(|branch| (0..count).map(move |choice| (choice, branch.clone())));
        let changed = forked.map(|(choice, mut branch)| {
            let label = change(choice, &mut branch);
            branch.1.prevalence = branch.1.prevalence.map(|it| it / count as f64);
            (format!("{} [{label}]", branch.0), branch.1, branch.2)
        });
        all = changed.collect();
        Ok::<_, ToolError>(())
    };
    for input in splits {
        input.axis()?;
        let values = input.alternatives.unwrap_or_default();
        fork(values.len(), &|choice, branch| {
            branch.1.facts.state.insert(input.path.clone(), values[choice].clone());
            format!("{}={}", input.path, values[choice])
        })?;
    }
    for pool in pools {
        let scope = pool.bind_as.unwrap_or_else(|| "FROM".into());
        fork(pool.candidates.len(), &|choice, branch| {
            let candidate = &pool.candidates[choice];
            branch.1.facts.scopes.insert(scope.clone(), candidate.clone());
            branch.2.extend(pool.filter.clone().map(|filter| (scope.clone(), filter)));
            format!(
                "{scope}={}",
                candidate.id.as_ref().map_or(Value::whole(choice + 1), Value::from_json)
            )
        })?;
    }
    Ok(all)
}

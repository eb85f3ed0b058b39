//! What the scenario tools share: their common arguments, and how they show what is unknown.

use std::collections::BTreeSet;

use hoi4d_eval::{Evaluator, Gap, Located, Reason, Scenario, Step, Truth};
use hoi4d_index::SourceFile;
use hoi4d_tool::{Context, INVALID_ARGUMENTS, Object, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::SCENARIO_REVISION_STALE;

const LISTED: usize = 24;

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Pinned {
    expected_revision: Option<String>,
}

impl Pinned {
    pub(crate) fn check(&self, context: &Context<'_>) -> Result<(), ToolError> {
        let revision = context.snapshot.revision();
        match self.expected_revision.as_deref().filter(|&expected| expected != revision) {
            Some(old) => Err(ToolError::new(
                SCENARIO_REVISION_STALE,
                format!("the revision is `{revision}`, not `{old}`"),
            )),
            None => Ok(()),
        }
    }
}

/// Every call sees the files as they are, so `refresh` has nothing to do.
pub(crate) fn common_shorthands(arguments: &mut Object) {
    arguments.shift_remove("refresh");
}

/// What a reply calls the scenario at this place in its list.
pub(crate) fn scenario_name(scenario: &Scenario, place: usize) -> String {
    let given = scenario.id.as_ref().or(scenario.actor.as_ref());
    given.cloned().unwrap_or_else(|| format!("scenario {}", place + 1))
}

pub(crate) fn invalid(message: impl Into<String>) -> ToolError {
    ToolError::new(INVALID_ARGUMENTS, message)
}

/// An object without the fields that are null or empty.
pub(crate) fn tidy(mut value: Value) -> Value {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|_, field| !field.is_null() && *field != json!([]));
    }
    value
}

/// Adds the fields of one object to another.
pub(crate) fn merged(mut value: Value, more: Value) -> Value {
    if let (Some(fields), Value::Object(more)) = (value.as_object_mut(), more) {
        fields.extend(more);
    }
    tidy(value)
}

pub(crate) fn line_of(block: &Located<'_>, offset: u32) -> u32 {
    block.node().script().lines().line_of(offset)
}

/// The path, layer and line of a block.
pub(crate) fn place(context: &Context<'_>, block: &Located<'_>) -> Value {
    merged(json!(context.cite(block.file)), json!({"line": block.node().line()}))
}

/// The trigger that keeps a block from holding. `file` holds the block.
pub(crate) fn cause(file: SourceFile<'_>, steps: &[Step<'_>], truth: &Truth) -> Option<Value> {
    let step = Step::cause(steps, truth).filter(|_| *truth != Truth::Yes)?;
    let file = step.file.unwrap_or(file);
    let line = file.script().ok().map(|script| script.lines().line_of(step.offset));
    Some(json!({"trigger": step.text, "path": file.path(), "line": line}))
}

/// What an answer lacked and what it assumed.
#[derive(Clone, Default)]
pub(crate) struct Caveats {
    pub(crate) gaps: BTreeSet<Gap>,
    assumptions: BTreeSet<String>,
}

impl Caveats {
    pub(crate) fn lack(&mut self, reason: Option<&Reason>) {
        self.gaps.extend(reason.into_iter().flat_map(Reason::gaps).cloned());
    }

    /// Ends an evaluation.
    pub(crate) fn collect(&mut self, evaluator: &Evaluator<'_>) -> Result<(), ToolError> {
        self.assumptions.extend(evaluator.assumptions().map(String::from));
        evaluator.check()
    }

    pub(crate) fn to_json(&self) -> Value {
        let (mut facts, mut others) = (Vec::new(), Vec::new());
        for gap in &self.gaps {
            match gap {
                Gap::Fact(key) => facts.push(&**key),
                Gap::Other(why) => others.push(&**why),
            }
        }
        let lists = [
            ("missingFacts", facts),
            ("unresolved", others),
            ("assumptions", self.assumptions.iter().map(String::as_str).collect()),
        ];
        let mut fields = json!({});
        for (name, list) in lists {
            fields[name] = json!(list[..list.len().min(LISTED)]);
            fields[format!("{name}Count")] = json!((list.len() > LISTED).then_some(list.len()));
        }
        tidy(fields)
    }
}

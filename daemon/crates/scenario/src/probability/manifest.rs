//! The manifest of a declared pool, as the caller writes it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Manifest {
    #[serde(rename = "schemaVersion")]
    _schema_version: Option<String>,
    #[serde(rename = "id")]
    _id: Option<String>,
    #[serde(rename = "description")]
    _description: Option<String>,
    pub(crate) selection: Selection,
    #[serde(default)]
    pub(crate) state: BTreeMap<String, Value>,
    #[schemars(length(min = 1, max = 1000))]
    pub(crate) candidates: Vec<Declaration>,
    #[serde(default)]
    pub(crate) recovery: Vec<Recovery>,
    #[serde(default)]
    pub(crate) transitions: Vec<Transition>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Selection {
    pub(crate) mode: Mode,
    pub(crate) cadence: Cadence,
    pub(crate) timer_min_days: Option<f64>,
    pub(crate) timer_max_days: Option<f64>,
    pub(crate) rounding: Option<Rounding>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mode {
    CategoricalWeighted,
    IndependentChances,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Cadence {
    Daily,
    Weekly,
    Monthly,
    Timer,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Rounding {
    Exact,
    Floor,
    Ceil,
    Nearest,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Declaration {
    pub(crate) id: String,
    pub(crate) category: Option<String>,
    pub(crate) weight: Value,
    pub(crate) cap: Option<Value>,
    pub(crate) eligible_when: Option<String>,
    #[serde(default)]
    pub(crate) one_time: bool,
    #[serde(default)]
    pub(crate) cooldown_days: f64,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub(crate) struct Recovery {
    pub(crate) cadence: Cadence,
    pub(crate) target: String,
    pub(crate) amount: Value,
    pub(crate) cap: Option<Value>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub(crate) struct Transition {
    pub(crate) when: String,
    pub(crate) actions: Vec<Action>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub(crate) struct Action {
    pub(crate) operation: Operation,
    pub(crate) target: String,
    pub(crate) value: Option<Value>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Operation {
    Set,
    Add,
    Multiply,
    Cap,
    Remove,
    Cooldown,
    ResetCategory,
    CompressTimer,
    ResetTimer,
    Terminate,
}

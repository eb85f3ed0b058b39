//! Reads an operation's `distribution`. One that is given for a state must be complete.

use hoi4d_tool::{Object, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::MAP_STATE_DISTRIBUTION_REQUIRED;
use super::editor::Done;

/// A field, and its methods.
type Field = (&'static str, &'static [&'static str]);

pub(super) const PROPORTIONAL: &str = "proportional-by-land-pixels";
const MOVES_REGION: &str = "move-to-target-region";
const REGION: Field = ("strategicRegion", &["require-same", MOVES_REGION]);
const AMOUNT: &[&str] = &[PROPORTIONAL, "retain-in-source", "exact"];
const TAGS: &[&str] = &["copy-source", "exact"];
const FOLLOWERS: [&str; 6] =
    ["victoryPoints", "provinceBuildings", "ports", "supplyNodes", "railways", "positions"];

/// What an operation's policy may hold. The first method of each field is its default.
pub(super) struct Shape {
    required: &'static [Field],
    optional: &'static [Field],
    /// Whether it is a state's, which must also say that each of the followers follows.
    has_followers: bool,
}

pub(super) const SPLIT: Shape = Shape {
    required: &[
        ("manpower", AMOUNT),
        ("resources", AMOUNT),
        ("stateBuildings", AMOUNT),
        ("owner", TAGS),
        ("controller", TAGS),
        ("cores", TAGS),
        ("claims", TAGS),
    ],
    optional: &[REGION],
    has_followers: true,
};
pub(super) const MOVE: Shape = Shape {
    required: &[
        ("stateValues", &[PROPORTIONAL, "retain-in-current-states"]),
        ("ownership", &["retain-in-current-states"]),
        REGION,
    ],
    optional: &[],
    has_followers: true,
};
pub(super) const MERGE: Shape = Shape {
    required: &[("stateValues", &["sum-into-target"]), ("ownership", &["retain-target"]), REGION],
    optional: &[("controller", &["retain-target"]), ("cores", &["union"]), ("claims", &["union"])],
    has_followers: true,
};
const INHERITED: &[&str] = &["inherit-source"];
const RETAINED: &[&str] = &["retain-source", "retain-in-source"];
pub(super) const PROVINCE_SPLIT: Shape = Shape {
    required: &[],
    optional: &[
        ("state", INHERITED),
        ("strategicRegion", INHERITED),
        ("victoryPoints", RETAINED),
        ("provinceBuildings", RETAINED),
        ("ports", RETAINED),
        ("supplyNodes", RETAINED),
        ("railways", RETAINED),
        ("adjacencies", RETAINED),
        ("positions", RETAINED),
        ("entityLocators", RETAINED),
    ],
    has_followers: false,
};
const SUMMED: &[&str] = &["sum-into-target"];
pub(super) const PROVINCE_MERGE: Shape = Shape {
    required: &[],
    optional: &[
        ("membership", &["require-same"]),
        ("victoryPoints", SUMMED),
        ("provinceBuildings", SUMMED),
        ("references", &["remap-to-target-and-deduplicate"]),
    ],
    has_followers: false,
};
const RECORDS: &[&str] = &["retain-if-valid", "remove"];
pub(super) const TYPE_CHANGE: Shape = Shape {
    required: &[("stateMembership", &["retain", "remove", "assign"])],
    optional: &[
        ("stateValues", &["retain-in-current-states"]),
        ("strategicRegion", &["retain-membership"]),
        ("victoryPoints", RECORDS),
        ("provinceBuildings", RECORDS),
        ("ports", RECORDS),
        ("supplyNodes", RECORDS),
        ("railways", RECORDS),
        ("adjacencies", RECORDS),
        ("buildingPositions", RECORDS),
        ("unitPositions", RECORDS),
        ("entityLocators", &["retain-at-coordinate"]),
    ],
    has_followers: false,
};

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum Distribution {
    Named(String),
    Explicit(Object),
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum RegionRule {
    RequireSame,
    MoveToTargetRegion,
}

pub(super) struct Policy {
    shape: &'static Shape,
    fields: Object,
}

pub(super) fn incomplete(message: String) -> ToolError {
    ToolError::new(MAP_STATE_DISTRIBUTION_REQUIRED, message)
}

fn method_of(value: &Value) -> Option<&str> {
    value.get("method").unwrap_or(value).as_str()
}

impl Policy {
    pub(super) fn read(given: Option<Distribution>, shape: &'static Shape) -> Done<Policy> {
        let fields = match given {
            Some(Distribution::Explicit(fields)) => fields,
            Some(Distribution::Named(name))
                if !["proportional", PROPORTIONAL].contains(&&*name) =>
            {
                return Err(incomplete(format!(
                    "`distribution` is `{name}` (expected `proportional` or an object)"
                )));
            }
            _ => return Ok(Policy { shape, fields: Object::new() }),
        };
        let followers = FOLLOWERS.map(|name| (name, &["follow-province"][..]));
        let required =
            || shape.required.iter().chain(followers.iter().filter(|_| shape.has_followers));
        let expected = |&(name, methods): &Field| format!("`{name}` ({})", methods.join(" or "));
        // The rule for regions says nothing of how values are shared, so it may stand alone.
        let is_region_alone =
            shape.has_followers && fields.len() == 1 && fields.contains_key(REGION.0);
        let missing: Vec<_> = required()
            .filter(|it| !is_region_alone && !fields.contains_key(it.0))
            .map(expected)
            .collect();
        if !missing.is_empty() {
            return Err(incomplete(format!("`distribution` lacks {}", missing.join(", "))));
        }
        for (name, value) in &fields {
            let Some(field) = required().chain(shape.optional).find(|it| it.0 == name) else {
                return Err(incomplete(format!(
                    "`distribution` has no field `{name}` for this operation"
                )));
            };
            let fits = |method: &str| {
                field
                    .1
                    .iter()
                    .any(|own| method == *own || *own == "remove" && method.starts_with(own))
            };
            if !method_of(value).is_some_and(fits) {
                return Err(incomplete(format!(
                    "`distribution` has {value} for {}",
                    expected(field)
                )));
            }
        }
        Ok(Policy { shape, fields })
    }

    pub(super) fn is_given(&self) -> bool {
        !self.fields.is_empty()
    }

    pub(super) fn method(&self, name: &str) -> &str {
        let usual = self.shape.required.iter().chain(self.shape.optional).find(|it| it.0 == name);
        self.fields.get(name).and_then(method_of).or(usual.map(|it| it.1[0])).unwrap_or_default()
    }

    /// What a field's object has under the first of these keys.
    pub(super) fn detail<T: DeserializeOwned>(&self, name: &str, keys: &[&str]) -> Done<T> {
        let value = keys.iter().find_map(|key| self.fields.get(name)?.get(key));
        let value = value
            .ok_or_else(|| incomplete(format!("`distribution.{name}` lacks `{}`", keys[0])))?;
        T::deserialize(value)
            .map_err(|error| incomplete(format!("`distribution.{name}.{}`: {error}", keys[0])))
    }

    pub(super) fn moves_region(&self, own: Option<RegionRule>) -> bool {
        own.map_or(self.method(REGION.0) == MOVES_REGION, |rule| {
            rule == RegionRule::MoveToTargetRegion
        })
    }
}

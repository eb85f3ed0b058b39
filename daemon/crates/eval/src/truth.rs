//! Three-valued logic, in which an unknown says what is missing.

use std::fmt;
use std::ops::Not;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use crate::Name;

#[derive(Clone, Debug, PartialEq)]
pub enum Truth {
    Yes,
    No,
    Unknown(Reason),
}

/// One thing that is not known.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// The key of a scenario's `state` that would settle it.
    Fact(Name),
    /// Something that no single fact settles, such as an effect that is not modelled.
    Other(Name),
}

/// Why something is unknown: one gap or a few. It is one word, so a truth fits in registers.
#[derive(Clone, Debug, PartialEq)]
pub struct Reason(Arc<Vec<Gap>>);

const MAX_GAPS: usize = 6;

impl Reason {
    pub fn fact(key: impl Into<Name>) -> Reason {
        Reason(Arc::new(vec![Gap::Fact(key.into())]))
    }

    pub fn other(why: impl Into<Name>) -> Reason {
        Reason(Arc::new(vec![Gap::Other(why.into())]))
    }

    pub fn gaps(&self) -> &[Gap] {
        &self.0
    }

    pub fn with(self, other: &Reason) -> Reason {
        let mut new = other.0.iter().filter(|gap| !self.0.contains(gap)).peekable();
        if self.0.len() == MAX_GAPS || new.peek().is_none() {
            return self.clone();
        }
        Reason(Arc::new(self.0.iter().chain(new).take(MAX_GAPS).cloned().collect()))
    }

    /// Adds `more` to a reason that may not exist yet.
    pub fn gather(slot: &mut Option<Reason>, more: &Reason) {
        *slot = Some(slot.take().map_or_else(|| more.clone(), |reason| reason.with(more)));
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Gap::Fact(key) => write!(formatter, "needs `{key}`"),
            Gap::Other(why) => formatter.write_str(why),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gaps: Vec<String> = self.0.iter().map(Gap::to_string).collect();
        formatter.write_str(&gaps.join("; "))
    }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Truth {
    pub fn known(&self) -> Option<bool> {
        match self {
            Truth::Yes => Some(true),
            Truth::No => Some(false),
            Truth::Unknown(_) => None,
        }
    }

    pub fn reason(&self) -> Option<&Reason> {
        if let Truth::Unknown(reason) = self { Some(reason) } else { None }
    }

    pub fn and(self, other: Truth) -> Truth {
        match (self, other) {
            (Truth::No, _) | (_, Truth::No) => Truth::No,
            (Truth::Yes, rest) | (rest, Truth::Yes) => rest,
            (Truth::Unknown(a), Truth::Unknown(b)) => Truth::Unknown(a.with(&b)),
        }
    }

    pub fn or(self, other: Truth) -> Truth {
        match (self, other) {
            (Truth::Yes, _) | (_, Truth::Yes) => Truth::Yes,
            (Truth::No, rest) | (rest, Truth::No) => rest,
            (Truth::Unknown(a), Truth::Unknown(b)) => Truth::Unknown(a.with(&b)),
        }
    }

    /// Whether it has the value that `trigger = yes` or `trigger = no` asks for.
    pub fn is(self, wanted: bool) -> Truth {
        if wanted { self } else { !self }
    }
}

impl Not for Truth {
    type Output = Truth;

    fn not(self) -> Truth {
        self.known().map_or(self, |known| Truth::from(!known))
    }
}

impl From<bool> for Truth {
    fn from(known: bool) -> Truth {
        if known { Truth::Yes } else { Truth::No }
    }
}

/// `true`, `false` or `"unknown"`.
impl Serialize for Truth {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.known() {
            Some(known) => serializer.serialize_bool(known),
            None => serializer.serialize_str("unknown"),
        }
    }
}

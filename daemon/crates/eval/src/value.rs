//! What a variable or a fact can hold.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use hoi4d_rules::is_tag;
use hoi4d_syntax::Operator;
use serde_json::json;
use smol_str::ToSmolStr;

use crate::{Reason, Truth};

pub type Name = smol_str::SmolStr;

/// The game's number: a whole count of thousandths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fixed(pub i64);

impl Fixed {
    pub const ZERO: Fixed = Fixed(0);
    pub const ONE: Fixed = Fixed(1000);

    pub fn whole(number: i64) -> Fixed {
        Fixed(number.saturating_mul(1000))
    }

    /// Drops digits past the third. The bound keeps sums of two from overflowing.
    pub fn of(number: f64) -> Fixed {
        Fixed(((number.clamp(-1e12, 1e12) * 1e6).round() / 1e3) as i64)
    }

    pub fn to_f64(self) -> f64 {
        self.0 as f64 / 1000.0
    }

    /// Rounded towards zero.
    pub fn to_whole(self) -> i64 {
        self.0 / 1000
    }
}

/// What a scope points at.
#[derive(Clone, Debug, PartialEq)]
pub enum Entity {
    Global,
    Country(Name),
    State(Name),
    Character(Name),
    /// `ROOT` or `FROM` in a scenario that gives its facts but not which country it is.
    Unnamed(Name),
    /// A link that leads nowhere, such as a free country's overlord.
    Nobody,
    Unknown(Reason),
}

pub(crate) fn is_state(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

impl Entity {
    /// Goes by the form of the name: a number is a state and three capitals are a country.
    pub fn named(name: impl Into<Name>) -> Entity {
        let name = name.into();
        match &*name {
            _ if is_state(&name) && name.starts_with('0') => {
                Entity::State(name.parse::<u32>().map_or(name, |id| id.to_smolstr()))
            }
            _ if is_state(&name) => Entity::State(name),
            _ if is_tag(&*name) => Entity::Country(name),
            "global" => Entity::Global,
            "ROOT" | "FROM" | "FROM.FROM" | "PREV" => Entity::Unnamed(name),
            _ if name.starts_with("event_target:") => Entity::Unnamed(name),
            _ => Entity::Character(name),
        }
    }

    /// Nothing for nobody and for the unknown.
    pub fn name(&self) -> Option<&str> {
        match self {
            Entity::Global => Some("global"),
            Entity::Country(name)
            | Entity::State(name)
            | Entity::Character(name)
            | Entity::Unnamed(name) => Some(name),
            Entity::Nobody | Entity::Unknown(_) => None,
        }
    }

    /// Why it cannot be told from other entities, if it cannot.
    pub fn anonymity(&self) -> Option<Reason> {
        match self {
            Entity::Unknown(reason) => Some(reason.clone()),
            Entity::Unnamed(name) if &**name == "ROOT" => Some(Reason::fact("actor")),
            Entity::Unnamed(name) => Some(Reason::fact(name.clone())),
            _ => None,
        }
    }

    pub fn same(&self, other: &Entity) -> Truth {
        match (self, other) {
            (Entity::Nobody, _) | (_, Entity::Nobody) => Truth::No,
            (Entity::State(a), Entity::State(b)) | (Entity::Country(a), Entity::Country(b)) => {
                (a == b).into()
            }
            (a, b) if a.name().is_some() && a.name() == b.name() => Truth::Yes,
            (a, b) => a.anonymity().or_else(|| b.anonymity()).map_or(Truth::No, Truth::Unknown),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Known not to be set. It counts as zero, false and an empty array.
    Unset,
    Number(Fixed),
    Scope(Entity),
    /// A token or an id, such as an ideology.
    Word(Name),
    Array(Arc<Vec<Value>>),
    /// A number known only to lie between these two, both included.
    Between(Fixed, Fixed, Reason),
    Unknown(Reason),
}

impl Value {
    pub const YES: Value = Value::Number(Fixed::ONE);

    pub fn whole(number: usize) -> Value {
        Value::Number(Fixed::whole(number as i64))
    }

    pub fn reason(&self) -> Option<&Reason> {
        match self {
            Value::Between(.., reason)
            | Value::Unknown(reason)
            | Value::Scope(Entity::Unknown(reason)) => Some(reason),
            _ => None,
        }
    }

    pub fn number(&self) -> Result<Fixed, Reason> {
        match self {
            Value::Unset | Value::Scope(Entity::Nobody) => Ok(Fixed::ZERO),
            Value::Number(number) => Ok(*number),
            other => Err(other.reason().cloned().unwrap_or_else(|| {
                Reason::other(format!("`{other}` is used as a number, which only the game knows"))
            })),
        }
    }

    pub fn items(&self) -> Result<Arc<Vec<Value>>, Reason> {
        match self {
            Value::Unset => Ok(Arc::default()),
            Value::Array(items) => Ok(items.clone()),
            other => Err(other
                .reason()
                .cloned()
                .unwrap_or_else(|| Reason::other(format!("`{other}` is not an array")))),
        }
    }

    pub fn entity(&self) -> Entity {
        match self {
            Value::Scope(entity) => entity.clone(),
            Value::Word(name) => Entity::named(name.clone()),
            Value::Number(id) if id.0 > 0 => Entity::named(id.to_whole().to_smolstr()),
            other => other.reason().cloned().map_or(Entity::Nobody, Entity::Unknown),
        }
    }

    /// As a member of a family.
    pub(crate) fn name(&self) -> Name {
        match self {
            Value::Word(name) | Value::Scope(Entity::Country(name) | Entity::State(name)) => {
                name.clone()
            }
            other => other.to_smolstr(),
        }
    }

    pub fn is_set(&self) -> Truth {
        match self {
            Value::Unset | Value::Scope(Entity::Nobody) => Truth::No,
            Value::Unknown(reason) => Truth::Unknown(reason.clone()),
            _ => Truth::Yes,
        }
    }

    pub fn compare(&self, operator: Operator, other: &Value) -> Truth {
        let (low, high) = match (self.bounds(), other.bounds()) {
            (Some(a), Some(b)) => (a.0.cmp(&b.1), a.1.cmp(&b.0)),
            _ if operator == Operator::Equal => return self.is_same(other),
            _ if operator == Operator::NotEqual => return !self.is_same(other),
            _ => return self.undecided(other),
        };
        let holds = |order: Ordering| match operator {
            Operator::Equal => order.is_eq(),
            Operator::NotEqual => order.is_ne(),
            Operator::Less => order.is_lt(),
            Operator::Greater => order.is_gt(),
            Operator::LessOrEqual => order.is_le(),
            Operator::GreaterOrEqual => order.is_ge(),
        };
        if holds(low) == holds(high) && (low == high || holds(low) == holds(Ordering::Equal)) {
            holds(low).into()
        } else {
            self.undecided(other)
        }
    }

    pub fn equals(&self, other: &Value) -> Truth {
        self.compare(Operator::Equal, other)
    }

    fn bounds(&self) -> Option<(Fixed, Fixed)> {
        match *self {
            Value::Unset | Value::Scope(Entity::Nobody) => Some((Fixed::ZERO, Fixed::ZERO)),
            Value::Number(number) => Some((number, number)),
            Value::Between(low, high, _) => Some((low, high)),
            _ => None,
        }
    }

    fn is_same(&self, other: &Value) -> Truth {
        match (self, other) {
            _ if self.reason().or(other.reason()).is_some() => self.undecided(other),
            (Value::Word(a), Value::Word(b)) => (a == b).into(),
            (Value::Array(a), Value::Array(b)) => {
                let pairs = a.iter().zip(b.iter());
                pairs.fold((a.len() == b.len()).into(), |all: Truth, (a, b)| all.and(a.equals(b)))
            }
            (Value::Array(items), Value::Unset) | (Value::Unset, Value::Array(items)) => {
                items.is_empty().into()
            }
            _ => self.entity().same(&other.entity()),
        }
    }

    fn undecided(&self, other: &Value) -> Truth {
        let mut reason = None;
        for missing in [self.reason(), other.reason()].into_iter().flatten() {
            Reason::gather(&mut reason, missing);
        }
        let unordered = || Reason::other(format!("`{self}` and `{other}` have no known order"));
        Truth::Unknown(reason.unwrap_or_else(unordered))
    }

    /// As a scenario writes it. `false` and `null` are unset.
    pub fn from_json(value: &serde_json::Value) -> Value {
        use serde_json::Value as Json;
        match value {
            Json::Null | Json::Bool(false) => Value::Unset,
            Json::Bool(true) => Value::YES,
            Json::Number(number) => Value::Number(Fixed::of(number.as_f64().unwrap_or_default())),
            Json::String(text) if text == "yes" || text == "no" => {
                Value::from_json(&json!(text == "yes"))
            }
            Json::String(text) => match text.parse::<f64>() {
                Ok(number) if number.is_finite() => Value::Number(Fixed::of(number)),
                _ if is_tag(text) => Value::Scope(Entity::named(text.as_str())),
                _ => Value::Word(text.trim_start_matches("token:").into()),
            },
            Json::Array(items) => {
                Value::Array(Arc::new(items.iter().map(Value::from_json).collect()))
            }
            Json::Object(_) => Value::Unknown(Reason::other("an object is not a value")),
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Value::Unset | Value::Scope(Entity::Nobody) => json!(null),
            Value::Number(number) if number.0 % 1000 == 0 => json!(number.to_whole()),
            Value::Number(number) => json!(number.to_f64()),
            Value::Array(items) => items.iter().map(Value::to_json).collect(),
            other => match other.reason() {
                Some(reason) => json!({"unknown": reason}),
                None => json!(other.to_string()),
            },
        }
    }
}

impl From<Truth> for Value {
    fn from(truth: Truth) -> Value {
        match truth {
            Truth::Yes => Value::YES,
            Truth::No => Value::Unset,
            Truth::Unknown(reason) => Value::Unknown(reason),
        }
    }
}

impl From<Result<Fixed, Reason>> for Value {
    fn from(number: Result<Fixed, Reason>) -> Value {
        number.map_or_else(Value::Unknown, Value::Number)
    }
}

impl From<Entity> for Value {
    fn from(entity: Entity) -> Value {
        match entity {
            Entity::Nobody => Value::Unset,
            Entity::Unknown(reason) => Value::Unknown(reason),
            known => Value::Scope(known),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Unset | Value::Scope(Entity::Nobody) => formatter.write_str("0"),
            Value::Number(number) => write!(formatter, "{}", number.to_f64()),
            Value::Scope(entity) => formatter.write_str(entity.name().unwrap_or("?")),
            Value::Word(word) => formatter.write_str(word),
            Value::Array(_) => write!(formatter, "{}", self.to_json()),
            Value::Between(..) | Value::Unknown(_) => formatter.write_str("?"),
        }
    }
}

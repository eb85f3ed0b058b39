//! What a tool answers. The dispatcher wraps it in the envelope.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Commit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// The call was understood, and a rewrite refused to make its change.
    Blocked,
    Error,
}

#[derive(Debug)]
pub struct Reply {
    pub status: Status,
    pub code: &'static str,
    pub data: Value,
    pub diagnostics: Vec<Diagnostic>,
    pub artifacts: Vec<Artifact>,
    /// A PNG to show inline.
    pub image: Option<Vec<u8>>,
    /// What to write. A preview loses it before the dispatcher sees the reply.
    pub commit: Option<Commit>,
    /// Fields that played no part. Those that the caller gave are listed as `ignoredArguments`.
    pub unread: Vec<&'static str>,
}

impl Reply {
    /// For `unread`, from groups of fields and whether each is read.
    pub fn unread_of(fields: &[(&[&'static str], bool)]) -> Vec<&'static str> {
        fields
            .iter()
            .filter(|(_, is_read)| !is_read)
            .flat_map(|(names, _)| *names)
            .copied()
            .collect()
    }

    pub fn ok(code: &'static str, data: impl Serialize) -> Reply {
        let data = serde_json::json!(data);
        Reply {
            status: Status::Ok,
            code,
            data,
            diagnostics: Vec::new(),
            artifacts: Vec::new(),
            image: None,
            commit: None,
            unread: Vec::new(),
        }
    }
}

/// A file that goes with a reply.
#[derive(Debug)]
pub struct Artifact {
    pub name: String,
    pub mime_type: &'static str,
    pub bytes: Vec<u8>,
}

/// Worst first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

/// Something that the caller should know beside the answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    pub code: &'static str,
    pub severity: Severity,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

impl Diagnostic {
    pub fn new(code: &'static str, severity: Severity, message: impl Into<String>) -> Diagnostic {
        Diagnostic { code, severity, message: message.into(), path: None, line: None }
    }
}

/// Part of a list, with its total and where to continue.
pub struct Page<T> {
    pub items: Vec<T>,
    pub total: usize,
    /// The offset of the next part, if there is one.
    pub next: Option<usize>,
}

impl<T: Serialize> Page<T> {
    /// Writes the items under `name` in a reply's data, their total under `nameTotal`, and `nextOffset`.
    pub fn put(self, data: &mut Value, name: &str) {
        (data[name], data[format!("{name}Total")]) =
            (serde_json::json!(self.items), self.total.into());
        self.next.inspect(|&next| data["nextOffset"] = next.into());
    }
}

impl<T> Page<T> {
    /// Shows only the items of this part.
    pub fn map<U, E>(self, show: impl FnMut(T) -> Result<U, E>) -> Result<Page<U>, E> {
        let items = self.items.into_iter().map(show).collect::<Result<_, _>>()?;
        Ok(Page { items, total: self.total, next: self.next })
    }

    pub fn of(all: Vec<T>, offset: usize, limit: usize) -> Page<T> {
        let (total, end) = (all.len(), offset.saturating_add(limit));
        let items = all.into_iter().skip(offset).take(limit).collect();
        Page { items, total, next: (end < total).then_some(end) }
    }
}

/// An object without its null fields.
pub fn tidy(mut value: Value) -> Value {
    if let Value::Object(fields) = &mut value {
        fields.retain(|_, field| !field.is_null());
    }
    value
}

/// Adds one object's fields to another, except the null ones.
pub fn merge(into: &mut Value, more: Value) {
    if let (Value::Object(into), Value::Object(more)) = (into, tidy(more)) {
        into.extend(more);
    }
}

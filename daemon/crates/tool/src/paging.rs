//! The arguments that page through every list of a reply.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Page;

const USUAL_LIMIT: usize = 20;

/// Flatten it into a tool's own arguments.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct Paging {
    /// Of each list.
    #[schemars(range(min = 1, max = 25_000))]
    limit: Option<usize>,
    #[serde(default)]
    offset: usize,
}

impl Paging {
    /// With this limit, unless the caller gave one.
    pub fn or(self, limit: usize) -> Paging {
        Paging { limit: self.limit.or(Some(limit)), ..self }
    }

    pub fn page<T>(self, all: Vec<T>) -> Page<T> {
        Page::of(all, self.offset, self.limit.unwrap_or(USUAL_LIMIT))
    }

    /// Puts a page of a list into a reply's data, showing only that page.
    pub fn put<T, Shown: Serialize>(
        self,
        data: &mut Value,
        name: &str,
        all: impl IntoIterator<Item = T>,
        show: impl FnMut(T) -> Shown,
    ) {
        let Page { items, total, next } = self.page(all.into_iter().collect());
        Page { items: items.into_iter().map(show).collect(), total, next }.put(data, name);
    }
}

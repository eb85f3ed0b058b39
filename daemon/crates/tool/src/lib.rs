//! What a tool is: declared once, with typed arguments, as a synchronous function of a snapshot.
//!
//! The MCP listing, `help`, `docs/tools.md` and the example in `INVALID_ARGUMENTS` all come from
//! the declaration. A tool never opens a file, reads the clock or starts a thread.

mod arguments;
mod catalog;
mod context;
mod declaration;
mod error;
mod finding;
mod inputs;
mod items;
mod paging;
mod proposed;
mod reply;
mod schema;
mod sizes;
mod writing;

pub use catalog::{Catalog, Feature};
pub use context::{Context, Host, Place};
pub use declaration::{Access, Call, Tool, Topic};
pub use error::*;
pub use finding::{Category, Finding, Ignore, Lint, Rule};
pub use inputs::{game_path, kinds_meant_by, language_named, rename_field, symbol_not_found};
pub use items::{Defined, Named, Usage};
pub use paging::Paging;
pub use proposed::{Comparison, Proposed};
pub use reply::{Artifact, Diagnostic, Page, Reply, Severity, Status, merge, tidy};
pub use schema::{FieldDescription, describe_fields};
pub use sizes::{json_size, shortened};
pub use writing::{Commit, FileChange, Journal, JournalledFile, Transaction};

/// A JSON object.
pub type Object = serde_json::Map<String, serde_json::Value>;

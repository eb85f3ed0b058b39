//! The index: facts per file, immutable layers of files, and snapshots that stack layers as the
//! game does.
//!
//! Nothing here watches or stores anything. The daemon feeds layers with changes and publishes
//! snapshots; everything above reads only a [`Snapshot`].

mod archive;
mod cache;
mod digest;
mod extract;
mod facts;
mod file;
mod file_list;
mod handles;
mod layer;
mod loader;
mod names;
mod patches;
mod resolve;
mod snapshot;
mod stack;

pub use cache::Cache;
pub use digest::Digest;
pub use facts::Facts;
pub use file::{FactsKey, File};
pub use file_list::Files;
pub use handles::{Definition, Reference, SourceError, SourceFile};
pub use layer::Layer;
pub use loader::{Loaded, Loader, Memory, TooManyBytes};
pub use patches::Patches;
pub use resolve::{Resolution, Resolved};
pub use snapshot::Snapshot;
pub use stack::Mount;

/// Differs between any two builds that could extract different facts from one file.
pub const FACTS_VERSION: &str = env!("FACTS_VERSION");

//! What the game's files mean: the rule table, and the one walker that applies it.
//!
//! The table is data, in `data/`; `docs/rules.md` describes its language. Nothing here knows about
//! other files or the disk, so what the walker reports depends only on one file's bytes and class.

mod class;
mod kind;
mod language;
mod pattern;
mod scope;
mod table;
mod walk;

pub use class::FileClass;
pub use kind::{Duplicates, Gravity, Ids, Kind, Target, Template, is_tag, name_hash};
pub use language::Language;
pub use pattern::{anchor_of, anchors_in, is_pattern, is_telling, pattern_matches};
pub use scope::{Scope, ScopeSet, Scopes};
pub use table::{Block, Command, CommandKind, Field, Rules, Scalar, Type, rules};
pub use walk::{
    BraceHint, Definition, Fault, FaultKind, Mistake, PULSES, Reference, Role, Visitor,
    walk_commands, walk_file,
};

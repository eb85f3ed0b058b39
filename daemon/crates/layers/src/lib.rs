//! Layers on disk: which folders make up a workspace, and which files each holds.
//!
//! This is the one route by which game and mod folders are read. It knows nothing of what is in a
//! file, except for descriptors.

mod archive;
mod coverage;
mod descriptor;
mod disk;
mod path;
mod roots;
mod tree;

pub use archive::Archive;
pub use coverage::{Coverage, DocumentSource, STAGED_EXTENSION, SUITE_FOLDER};
pub use descriptor::Descriptor;
pub use disk::{GameLog, ReadError, Stamp, read_file, read_range};
pub use path::{GamePath, PathError, is_device_name};
pub use roots::{Dependency, RootKind, Roots, is_game_folder, is_mod_folder};
pub use tree::{Change, Notice, TooManyFiles, Tree};

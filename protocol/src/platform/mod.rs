//! Everything that differs between Unix and Windows, and so all of hoi4d's process-level
//! `unsafe`. Both sides export the same functions, and Windows adds the registry.

#![allow(unsafe_code)]

#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub use unix::*;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub use windows::*;

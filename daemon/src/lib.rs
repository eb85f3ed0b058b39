//! The `hoi4d` program: its command line, and the daemon that serves every client from one index.

mod artifacts;
mod catalog;
mod cli;
mod client;
mod codes;
mod config;
mod daemon;
mod discovery;
mod dispatch;
mod http;
mod jobs;
mod journal;
pub mod live;
mod log;
mod mcp;
mod redact;
mod server;
mod storage;
mod workspace;

pub use catalog::catalog;
pub use cli::main;

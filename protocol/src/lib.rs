//! How hoi4d's programs find, start and greet one another. Nothing here knows the game.
//!
//! A connection carries lines of JSON. The client sends a [`Hello`], the daemon answers with a
//! [`Welcome`], and the hello's [`Purpose`] says what follows.

mod connection;
mod failure;
mod hello;
mod home;
mod launch;
mod options;
pub mod platform;

pub use connection::{Connection, Sender};
pub use failure::{Failure, Fault};
pub use hello::{GOODBYE, Hello, Launch, PROTOCOL, Purpose, VERSION, Welcome, to_line};
pub use home::Home;
pub use launch::{connect_or_start, sibling_program};
pub use options::{ClientOptions, Given, Origin, ToolNames};

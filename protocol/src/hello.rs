//! The first line in each direction.
//!
//! `protocol`, `version`, and the `stop` and `retire` purposes keep their form in every release,
//! so that any two versions can at least name their difference and part cleanly.

use serde::{Deserialize, Serialize};

use crate::ClientOptions;

/// Raised whenever an older peer would misread a message.
pub const PROTOCOL: u32 = 1;
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The daemon's last line before an orderly exit. It promises that no unanswered request has
/// begun, so even a write may be sent again.
pub const GOODBYE: &[u8] = b"{\"hoi4d\":\"goodbye\"}\n";

#[derive(Debug, Serialize, Deserialize)]
pub struct Hello {
    pub protocol: u32,
    pub version: String,
    pub purpose: Purpose,
    #[serde(default)]
    pub options: ClientOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Purpose {
    /// MCP follows, one message a line.
    Mcp,
    /// One tool call from the command line follows.
    Call,
    /// The daemon sends its status.
    Status,
    /// The daemon exits, and the connection ends when it has.
    Stop,
    /// A newer client wants to start its own daemon. The answer is `true` if this one exits now,
    /// as for `Stop`, or `false` if it is busy and will exit once it is not.
    Retire,
}

/// How a daemon was started, which decides what may end it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Launch {
    /// By a client that needed it. It exits when idle.
    OnDemand,
    /// By `hoi4d start`. It stays until stopped or replaced.
    Detached,
    /// By `hoi4d serve`. Whoever runs it owns it, so no client replaces it.
    #[default]
    #[serde(other)]
    Foreground,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Welcome {
    pub protocol: u32,
    pub version: String,
    pub pid: u32,
    pub launch: Launch,
    /// The daemon's program file has been replaced since it started.
    pub outdated: bool,
    /// The tools that can change a mod, without their prefix.
    pub writing_tools: Vec<String>,
    /// From the client's config file. Zero is never.
    pub shim_idle_minutes: f64,
}

impl Hello {
    pub fn new(purpose: Purpose, options: ClientOptions) -> Hello {
        Hello { protocol: PROTOCOL, version: VERSION.to_owned(), purpose, options }
    }
}

/// One message as it travels.
pub fn to_line(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).expect("messages hold only text and numbers");
    line.push(b'\n');
    line
}

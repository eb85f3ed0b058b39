//! The ways in which a client can fail to reach the daemon.

use std::fmt;

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    StartFailed,
    Unreachable,
    Incompatible,
    Lost,
}

impl Fault {
    pub const fn code(self) -> &'static str {
        match self {
            Fault::StartFailed => "DAEMON_START_FAILED",
            Fault::Unreachable => "DAEMON_UNREACHABLE",
            Fault::Incompatible => "DAEMON_INCOMPATIBLE",
            Fault::Lost => "DAEMON_LOST",
        }
    }

    pub const fn meaning(self) -> &'static str {
        match self {
            Fault::StartFailed => "No daemon was running and one could not be started.",
            Fault::Unreachable => "The daemon's socket exists but gave no usable answer.",
            Fault::Incompatible => "The client and the running daemon speak different protocols.",
            Fault::Lost => "The daemon died during the call, which was not safe to send again.",
        }
    }

    pub const fn next(self) -> &'static str {
        match self {
            Fault::StartFailed => {
                "Keep `hoi4d` and `hoi4d-shim` in one folder, and run `hoi4d serve` to see the cause."
            }
            Fault::Unreachable => "End the `hoi4d` process if it hangs, then repeat the call.",
            Fault::Incompatible => {
                "Point every client at one installation, run `hoi4d stop`, and restart the client."
            }
            Fault::Lost => {
                "If the call was a write, check whether it took effect before repeating it. \
                 `hoi4d logs` may show the cause."
            }
        }
    }

    pub fn because(self, message: impl fmt::Display) -> Failure {
        Failure { fault: self, message: message.to_string() }
    }
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub fault: Fault,
    pub message: String,
}

impl Failure {
    /// The failure in the form of any other failed tool call.
    pub fn envelope(&self) -> Value {
        let Failure { fault, message } = self;
        json!({"status": "error", "code": fault.code(), "message": message, "next": fault.next()})
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}. {}", self.fault.code(), self.message, self.fault.next())
    }
}

impl std::error::Error for Failure {}

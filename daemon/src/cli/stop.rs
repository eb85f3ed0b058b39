//! `hoi4d stop`: ends the daemon, and returns once its index is on disk and its process is gone.

use std::process::ExitCode;

use hoi4d_protocol::{ClientOptions, Connection, Failure, Hello, Home, Purpose};

pub(super) fn run(home: &Home) -> anyhow::Result<ExitCode> {
    println!("{}", if stop(home)? { "hoi4d has stopped." } else { "hoi4d is not running." });
    Ok(ExitCode::SUCCESS)
}

/// Whether there was a daemon to stop.
pub(super) fn stop(home: &Home) -> Result<bool, Failure> {
    let hello = Hello::new(Purpose::Stop, ClientOptions::default());
    Ok(Connection::open(home, &hello)?.map(Connection::wait_for_close).is_some())
}

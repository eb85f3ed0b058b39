//! `hoi4d start`: starts a detached daemon that stays until it is stopped.

use std::process::ExitCode;

use hoi4d_protocol::{ClientOptions, Hello, Home, Launch, Purpose, connect_or_start};

pub(super) fn run(home: &Home) -> anyhow::Result<ExitCode> {
    let hello = Hello::new(Purpose::Status, ClientOptions::default());
    let daemon = connect_or_start(home, &hello, Launch::Detached)?.welcome;
    println!("hoi4d {} is running as process {}.", daemon.version, daemon.pid);
    if daemon.launch == Launch::OnDemand {
        println!(
            "A client started it, so it exits when idle. `hoi4d stop` and start again to keep it."
        );
    }
    Ok(ExitCode::SUCCESS)
}

//! The MCP stdio server that a client spawns. It relays whole lines to the shared daemon.
//!
//! There is one shim for every agent, so it links no async runtime, MCP library or argument
//! parser. Standard output carries MCP messages and nothing else.

mod flags;
mod message;
mod relay;

use std::io::BufRead;
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use hoi4d_protocol::platform::Parent;
use hoi4d_protocol::{Home, VERSION};

use flags::Command;
use relay::Relay;

/// How often the idle time and the parent are looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(500);

pub fn main() -> ExitCode {
    let outcome = flags::parse(std::env::args_os().skip(1)).and_then(|command| {
        match command {
            Command::Help => print!("{}", flags::USAGE),
            Command::Version => println!("hoi4d-shim {VERSION}"),
            Command::Relay(settings) => {
                relay_until_done(Home::from_environment().map_err(|e| e.to_string())?, *settings);
            }
        }
        Ok(())
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(problem) => {
            eprintln!("hoi4d-shim: {problem}");
            ExitCode::from(2)
        }
    }
}

fn relay_until_done(home: Home, settings: flags::Settings) {
    let (done, finished) = mpsc::channel();
    let relay = Relay::new(home, settings, done);
    let input = relay.clone();
    std::thread::spawn(move || {
        for mut line in std::io::stdin().lock().split(b'\n').map_while(Result::ok) {
            line.push(b'\n');
            input.client_sent(line);
        }
        input.client_closed();
    });
    // The end of input never comes if the client leaked the pipe to another of its children.
    let parent = Parent::find();
    while finished.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        if parent.as_ref().is_some_and(Parent::has_exited) || relay.has_idled_out() {
            return;
        }
    }
}

//! The `hoi4d` command line. Each command has a file, with its `Arguments` and its `run`.

mod call;
mod check;
mod logs;
mod lookup;
mod request;
mod serve;
mod service;
mod setup;
mod start;
mod status;
mod stop;
mod test;

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use hoi4d_protocol::Home;

/// A shared daemon that lets coding agents find, check, see and safely change Hearts of Iron IV
/// mods. MCP clients reach it through hoi4d-shim.
#[derive(Parser)]
#[command(name = "hoi4d", version)]
struct CommandLine {
    /// The folder of a separate daemon, as HOI4D_HOME names it
    #[arg(long, global = true, value_name = "DIR", display_order = 100)]
    home: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find the game and mods, write a config, test the installation or print a client's entry
    Setup(setup::Arguments),
    /// Show where an id is defined and used
    Lookup(lookup::Arguments),
    /// Print every finding in a mod; exit 1 if there are errors, and 2 if it could not run
    Check(check::Arguments),
    /// Run the mod's test suites; exit 1 unless every case passes, and 2 if they could not run
    Test(test::Arguments),
    /// Call any tool and print its reply as JSON
    Call(call::Arguments),
    /// Show the daemon's clients, memory and workspaces; exit 3 if it is not running
    Status(status::Arguments),
    /// Start the daemon in the background
    Start,
    /// Stop the daemon once its index is saved
    Stop,
    /// Run the daemon in the foreground
    Serve(serve::Arguments),
    /// Print the end of the daemon's log
    Logs(logs::Arguments),
    /// Start the daemon at login, or stop doing so
    Service(service::Arguments),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    run(CommandLine::parse()).unwrap_or_else(|error| {
        // `hoi4d logs | head` is no failure.
        if error
            .downcast_ref()
            .is_some_and(|it: &std::io::Error| it.kind() == ErrorKind::BrokenPipe)
        {
            return ExitCode::SUCCESS;
        }
        eprintln!("hoi4d: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(command_line: CommandLine) -> anyhow::Result<ExitCode> {
    let home =
        &command_line.home.map_or_else(Home::from_environment, |folder| Home::at(&folder))?;
    match command_line.command {
        Command::Setup(arguments) => setup::run(home, arguments),
        Command::Lookup(arguments) => lookup::run(home, arguments),
        Command::Check(arguments) => Ok(check::run(home, arguments)),
        Command::Test(arguments) => Ok(test::run(home, arguments)),
        Command::Call(arguments) => call::run(home, arguments),
        Command::Status(arguments) => status::run(home, arguments),
        Command::Start => start::run(home),
        Command::Stop => stop::run(home),
        Command::Serve(arguments) => serve::run(home, arguments),
        Command::Logs(arguments) => logs::run(home, arguments),
        Command::Service(arguments) => service::run(home, arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "hoi4d", &mut script);
            std::io::Write::write_all(&mut std::io::stdout(), &script)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

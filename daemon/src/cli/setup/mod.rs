//! `hoi4d setup`: from a fresh install to a working agent.

mod clients;
mod diagnose;
mod machine;

use std::path::Path;
use std::process::ExitCode;

use clap::ValueEnum;
use hoi4d_protocol::{ClientOptions, Home, sibling_program};

use super::request::RootFlags;
use crate::workspace::mod_holding;
use clients::{McpClient, ShimCommand};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    action: Action,
    /// With --init, replace a config file that exists
    #[arg(long, requires = "init")]
    force: bool,
    #[command(flatten)]
    roots: RootFlags,
}

#[derive(clap::Args)]
#[group(multiple = false)]
struct Action {
    /// List the installs, user folders and mods on this machine (the default)
    #[arg(long)]
    discover: bool,
    /// Write a config file with the folders found or given
    #[arg(long)]
    init: bool,
    /// Test the installation, and print a report without private paths
    #[arg(long)]
    diagnose: bool,
    /// Print the entry for an MCP client's settings, or for all of them
    #[arg(long, value_name = "CLIENT")]
    print_client_config: Option<Option<McpClient>>,
}

pub(super) fn run(home: &Home, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let options = arguments.roots.options();
    match arguments.action {
        Action { diagnose: true, .. } => return diagnose::run(home, options),
        Action { init: true, .. } => machine::init(home, &options, arguments.force)?,
        Action { print_client_config: Some(client), .. } => print_entries(home, &options, client)?,
        _ => machine::discover(&options),
    }
    Ok(ExitCode::SUCCESS)
}

/// For one client, standard output is the entry alone, so that it can be sent to a file.
fn print_entries(
    home: &Home,
    options: &ClientOptions,
    client: Option<McpClient>,
) -> anyhow::Result<()> {
    let shim = shim_command(home, options)?;
    match client {
        Some(client) => {
            eprintln!("{}", client.destination());
            println!("{}", client.entry(&shim));
        }
        None => {
            for client in McpClient::value_variants() {
                println!("# {}\n{}\n", client.destination(), client.entry(&shim));
            }
        }
    }
    Ok(())
}

/// The shim as a client must run it to see what this command sees. A client passes on no
/// variables, so roots from the environment become flags too.
fn shim_command(home: &Home, options: &ClientOptions) -> anyhow::Result<ShimCommand> {
    let text = |path: &Path| path.display().to_string();
    let flags = [
        ("--mod-root", &options.mod_root),
        ("--game-root", &options.game_root),
        ("--game-user-root", &options.game_user_root),
        ("--config", &options.config),
    ];
    let given = flags.into_iter().filter_map(|(flag, given)| Some((flag, given.as_ref()?)));
    Ok(ShimCommand {
        program: text(dunce::simplified(&sibling_program("hoi4d-shim")?)),
        arguments: given.flat_map(|(flag, given)| [flag.to_owned(), text(&given.path)]).collect(),
        home: home.chosen_folder().map(text),
        current_mod: options
            .working_directory
            .as_deref()
            .and_then(mod_holding)
            .as_deref()
            .map(text),
    })
}

//! `hoi4d serve`: the daemon itself. `start` and the shim run it too, with a hidden flag.

use std::process::ExitCode;

use hoi4d_protocol::{Home, Launch};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[arg(long, hide = true)]
    on_demand: bool,
    #[arg(long, hide = true)]
    detached: bool,
}

pub(super) fn run(home: &Home, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let launch = match arguments {
        Arguments { on_demand: true, .. } => Launch::OnDemand,
        Arguments { detached: true, .. } => Launch::Detached,
        _ => Launch::Foreground,
    };
    Ok(crate::server::run(home, launch))
}

//! `hoi4d logs`: prints the end of the daemon's log.

use std::io::Write;
use std::process::ExitCode;

use hoi4d_protocol::Home;

use crate::log::previous_file;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// How many lines to print
    #[arg(short = 'n', long, default_value_t = 100)]
    lines: usize,
    /// Print the log's path instead
    #[arg(long)]
    path: bool,
}

pub(super) fn run(home: &Home, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let path = home.log_file();
    if arguments.path {
        writeln!(std::io::stdout(), "{}", path.display())?;
        return Ok(ExitCode::SUCCESS);
    }
    let files = [previous_file(&path), path.clone()];
    let log = files.map(|file| std::fs::read(file).unwrap_or_default()).concat();
    if log.is_empty() {
        eprintln!("Nothing has been logged to {} yet.", path.display());
    }
    let lines: Vec<&[u8]> = log.split_inclusive(|&byte| byte == b'\n').collect();
    std::io::stdout().write_all(&lines[lines.len().saturating_sub(arguments.lines)..].concat())?;
    Ok(ExitCode::SUCCESS)
}

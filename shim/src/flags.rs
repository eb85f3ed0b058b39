//! The shim's command line.

use std::ffi::OsString;
use std::path::Path;

use hoi4d_protocol::{ClientOptions, Given, ToolNames};

pub(crate) const USAGE: &str = "\
The MCP stdio server of hoi4d. An MCP client runs it; it starts the daemon if none runs.

Usage: hoi4d-shim [OPTIONS]

Options:
  --mod-root DIR           The mod [default: the one that holds the working directory]
  --game-root DIR          The Hearts of Iron IV installation
  --game-user-root DIR     The game's user folder, which holds logs/ and mod/
  --config FILE            A config file for this client
  --tool-names FORM        underscored (hoi4_help, the default) or dotted (hoi4.help)
  --tools A,B              List only these tool families
  --idle-exit-minutes N    Exit after N minutes without a message [default: never]
  -h, --help               Print this help
  -V, --version            Print the version
";

const IDLE_VARIABLE: &str = "HOI4_AGENT_STDIO_IDLE_EXIT_MINUTES";

pub(crate) enum Command {
    Relay(Box<Settings>),
    Help,
    Version,
}

pub(crate) struct Settings {
    pub(crate) options: ClientOptions,
    /// `None` leaves it to the config file.
    pub(crate) idle_minutes: Option<f64>,
}

pub(crate) fn parse(mut words: impl Iterator<Item = OsString>) -> Result<Command, String> {
    let mut options = ClientOptions::from_environment();
    let mut idle_minutes = match std::env::var(IDLE_VARIABLE) {
        Ok(text) if !text.is_empty() => Some(minutes(IDLE_VARIABLE, &text)?),
        _ => None,
    };
    while let Some(word) = words.next() {
        let word = word.to_string_lossy();
        let (flag, attached) = word.split_once('=').map_or((&*word, None), |(f, v)| (f, Some(v)));
        let mut value = || {
            let following = || Some(words.next()?.to_string_lossy().into_owned());
            attached.map(str::to_owned).or_else(following).ok_or(format!("{flag} needs a value"))
        };
        let given = |path: String| Some(Given::flag(Path::new(&path)));
        match flag {
            "--mod-root" => options.mod_root = given(value()?),
            "--game-root" => options.game_root = given(value()?),
            "--game-user-root" => options.game_user_root = given(value()?),
            "--config" => options.config = given(value()?),
            "--tool-names" => {
                options.tool_names = match value()?.as_str() {
                    "underscored" => ToolNames::Underscored,
                    "dotted" => ToolNames::Dotted,
                    other => return Err(format!("{flag} is underscored or dotted, not `{other}`")),
                }
            }
            "--tools" => {
                let list = value()?;
                let families = list.split(',').map(str::trim).filter(|name| !name.is_empty());
                options.tools.extend(families.map(str::to_owned));
            }
            "--idle-exit-minutes" => idle_minutes = Some(minutes(flag, &value()?)?),
            "-h" | "--help" => return Ok(Command::Help),
            "-V" | "--version" => return Ok(Command::Version),
            _ => return Err(format!("unknown option `{flag}`\n\n{USAGE}")),
        }
    }
    Ok(Command::Relay(Box::new(Settings { options, idle_minutes })))
}

fn minutes(name: &str, text: &str) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|minutes: &f64| *minutes >= 0.0);
    number.ok_or_else(|| format!("{name} is a number of minutes, or 0 for never, not `{text}`"))
}

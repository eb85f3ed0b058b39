//! How a command calls a tool: the flags that name its roots, and one request to the daemon.

use std::path::PathBuf;
use std::process::ExitCode;

use hoi4d_protocol::{
    ClientOptions, Failure, Fault, Given, Hello, Home, Launch, Purpose, connect_or_start, to_line,
};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;

use crate::dispatch::{self, Delivery, Progress, Request};
use crate::server::CallMessage;

/// Bounds the tries of a command that meets one departing daemon after another.
const MOST_TRIES: usize = 3;

#[derive(Clone, Default, clap::Args)]
pub(super) struct RootFlags {
    /// The mod [default: the one that holds the working directory]
    #[arg(long, value_name = "DIR")]
    pub(super) mod_root: Option<PathBuf>,
    /// The Hearts of Iron IV installation
    #[arg(long, value_name = "DIR")]
    pub(super) game_root: Option<PathBuf>,
    /// The game's user folder, which holds logs/ and mod/
    #[arg(long, value_name = "DIR")]
    pub(super) game_user_root: Option<PathBuf>,
    /// A config file for this command
    #[arg(long, value_name = "FILE")]
    pub(super) config: Option<PathBuf>,
}

/// The arguments of a command that judges a whole mod.
#[derive(clap::Args)]
pub(super) struct ModFlags {
    /// The mod [default: the one that holds the working directory]
    #[arg(value_name = "MOD", conflicts_with = "mod_root")]
    folder: Option<PathBuf>,
    /// Run in this process, and leave nothing behind
    #[arg(long)]
    no_daemon: bool,
    #[command(flatten)]
    roots: RootFlags,
}

impl ModFlags {
    /// The mod's folder, as it was given.
    pub(super) fn root(&self) -> Option<&PathBuf> {
        self.folder.as_ref().or(self.roots.mod_root.as_ref())
    }

    /// The uncut envelope of a call that must succeed.
    pub(super) fn call(&self, home: &Home, tool: &str, arguments: Value) -> anyhow::Result<Value> {
        let request = Request { tool: tool.into(), arguments, delivery: Delivery::Whole };
        let options = RootFlags { mod_root: self.root().cloned(), ..self.roots.clone() }.options();
        let envelope = match self.no_daemon {
            true => dispatch::alone(home, options, request),
            false => send(home, options, &request),
        };
        anyhow::ensure!(envelope["status"] == "ok", describe_failure(&envelope));
        Ok(envelope)
    }
}

impl RootFlags {
    pub(super) fn options(&self) -> ClientOptions {
        let base = ClientOptions::from_environment();
        let flag = |path: &Option<PathBuf>| path.as_deref().map(Given::flag);
        ClientOptions {
            mod_root: flag(&self.mod_root).or(base.mod_root),
            game_root: flag(&self.game_root).or(base.game_root),
            game_user_root: flag(&self.game_user_root).or(base.game_user_root),
            config: flag(&self.config).or(base.config),
            ..base
        }
    }
}

/// The envelope of one call, with a progress bar meanwhile if standard error is a terminal.
/// A failure to reach the daemon is an envelope too.
pub(super) fn send(home: &Home, options: ClientOptions, request: &Request) -> Value {
    let mut bar = None;
    let envelope = exchange(home, &Hello::new(Purpose::Call, options), request, &mut |progress| {
        let bar = bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len}");
            ProgressBar::new(0).with_style(style.expect("the template is valid"))
        });
        bar.update(|state| {
            state.set_len(progress.total);
            state.set_pos(progress.done);
        });
        bar.set_message(progress.phase.label());
    });
    bar.inspect(ProgressBar::finish_and_clear);
    envelope.unwrap_or_else(|failure| failure.envelope())
}

/// For a command whose exit code 1 means that it ran and found faults.
pub(super) fn could_not_run(error: anyhow::Error) -> ExitCode {
    eprintln!("hoi4d: {}", printable(&format!("{error:#}")));
    ExitCode::from(2)
}

/// A failed envelope as a person reads it.
pub(super) fn describe_failure(envelope: &Value) -> String {
    let text = |field: &str| envelope[field].as_str().unwrap_or_default();
    let mut description = format!("{}: {}", text("code"), text("message"));
    for (field, value) in envelope.as_object().into_iter().flatten() {
        let names = value.as_array().into_iter().flatten();
        let names: Vec<_> = names.filter_map(|it| it.as_str().or(it["id"].as_str())).collect();
        if !names.is_empty() {
            description += &format!("\n{field}: {}", names.join(", "));
        }
    }
    format!("{description}\n{}", text("next"))
}

/// Text from a mod, without the control characters that a terminal would act on.
pub(super) fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && !"\n\t".contains(letter), "")
}

fn exchange(
    home: &Home,
    hello: &Hello,
    request: &Request,
    show: &mut dyn FnMut(Progress),
) -> Result<Value, Failure> {
    let lost = || Fault::Lost.because("the daemon stopped before it answered");
    for _ in 0..MOST_TRIES {
        let mut connection = connect_or_start(home, hello, Launch::OnDemand)?;
        if connection.sender().send_line(&to_line(request)).is_err() {
            continue;
        }
        loop {
            match connection.receive().ok_or_else(lost)? {
                CallMessage::Progress(progress) => show(progress),
                CallMessage::Envelope(envelope) => return Ok(envelope),
                CallMessage::Leaving => break,
            }
        }
    }
    Err(lost())
}

//! `hoi4d service`: starts the daemon at login, through systemd, launchd or the Windows registry.
//!
//! Each system's steps are plain data, built on every platform so that all are tested on any.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, ensure};
use hoi4d_protocol::{Home, sibling_program};
use html_escape::encode_text;

const RUN_KEY: &str = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Run";

#[derive(clap::Args)]
pub(super) struct Arguments {
    action: Action,
    /// Show the files and commands without changing anything
    #[arg(long)]
    dry_run: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Action {
    /// Start the daemon now and at every login
    Install,
    /// Stop the daemon and no longer start it at login
    Uninstall,
}

struct Service {
    name: String,
    program: String,
    /// `--home` and its folder, or nothing.
    home_flag: Vec<String>,
}

#[derive(Debug, PartialEq)]
enum Step {
    Write(PathBuf, String),
    Remove(PathBuf),
    Run(Vec<String>),
    /// A command that fails when there is nothing to undo.
    Try(Vec<String>),
}

pub(super) fn run(home: &Home, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { action, dry_run } = arguments;
    if !dry_run {
        // The name depends on the folder's real path, which it has only once it exists.
        home.create()?;
    }
    let chosen = home.chosen_folder().map(|folder| folder.display().to_string());
    let service = Service {
        name: chosen.as_ref().map_or("hoi4d".into(), |_| format!("hoi4d-{}", home.fingerprint())),
        program: sibling_program("hoi4d")?.display().to_string(),
        home_flag: chosen.into_iter().flat_map(|folder| ["--home".into(), folder]).collect(),
    };
    let no_home = "this user has no home folder";
    let steps = match std::env::consts::OS {
        "windows" => service.windows(action),
        "macos" => service.launchd(action, &dirs::home_dir().context(no_home)?),
        _ => service.systemd(action, &dirs::config_dir().context(no_home)?),
    };
    if !dry_run {
        // The service's daemon cannot start beside one that a client started.
        super::stop::stop(home)?;
    }
    for step in steps {
        match &step {
            Step::Write(path, text) if dry_run => println!("write {}\n\n{text}", path.display()),
            Step::Write(path, _) => println!("write {}", path.display()),
            Step::Remove(path) => println!("remove {}", path.display()),
            Step::Run(words) | Step::Try(words) => println!("run {}", words.join(" ")),
        }
        if !dry_run {
            step.perform()?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

impl Service {
    fn systemd(&self, action: Action, config_folder: &Path) -> Vec<Step> {
        let unit = format!("{}.service", self.name);
        let path = config_folder.join("systemd/user").join(&unit);
        let systemctl = |rest: &[&str]| words(&[&["systemctl", "--user"], rest].concat());
        if action == Action::Uninstall {
            let disable = Step::Try(systemctl(&["disable", "--now", &unit]));
            return vec![disable, Step::Remove(path), Step::Try(systemctl(&["daemon-reload"]))];
        }
        // A unit file has C escapes and `%` specifiers. The `:` prefix turns off `$` variables.
        let quoted = self.command("serve").into_iter().enumerate().map(|(position, word)| {
            let word = word.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
            format!("\"{}{}\"", if position == 0 { ":" } else { "" }, word.replace('%', "%%"))
        });
        let text = format!(
            "[Unit]\nDescription=hoi4d, the Hearts of Iron IV modding daemon\n\n\
             [Service]\nExecStart={}\nRestart=on-failure\n\n\
             [Install]\nWantedBy=default.target\n",
            quoted.collect::<Vec<_>>().join(" ")
        );
        vec![
            Step::Write(path, text),
            Step::Run(systemctl(&["daemon-reload"])),
            Step::Run(systemctl(&["enable", "--now", &unit])),
        ]
    }

    fn launchd(&self, action: Action, user_home: &Path) -> Vec<Step> {
        let label = &self.name;
        let path = user_home.join(format!("Library/LaunchAgents/{label}.plist"));
        let launchctl = |verb| words(&["launchctl", verb, &path.to_string_lossy()]);
        let (unload, load) = (Step::Try(launchctl("unload")), Step::Run(launchctl("load")));
        if action == Action::Uninstall {
            return vec![unload, Step::Remove(path)];
        }
        let serve = self.command("serve");
        let strings = serve.iter().map(|word| format!("<string>{}</string>", encode_text(word)));
        let text = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<plist version=\"1.0\">\n<dict>\n\
             <key>Label</key><string>{label}</string>\n\
             <key>ProgramArguments</key><array>{}</array>\n\
             <key>RunAtLoad</key><true/>\n</dict>\n</plist>\n",
            strings.collect::<String>()
        );
        vec![unload, Step::Write(path, text), load]
    }

    /// The `Run` key needs no administrator, unlike a service or a logon task.
    fn windows(&self, action: Action) -> Vec<Step> {
        let name = self.name.as_str();
        if action == Action::Uninstall {
            return vec![Step::Try(words(&["reg", "delete", RUN_KEY, "/v", name, "/f"]))];
        }
        let start = self.command("start");
        let quoted = start.iter().map(|word| format!("\"{}\"", word.trim_end_matches('\\')));
        let line = quoted.collect::<Vec<_>>().join(" ");
        let register = words(&["reg", "add", RUN_KEY, "/v", name, "/d", &line, "/f"]);
        vec![Step::Run(register), Step::Run(start)]
    }

    fn command(&self, verb: &str) -> Vec<String> {
        [words(&[&self.program, verb]), self.home_flag.clone()].concat()
    }
}

impl Step {
    fn perform(self) -> anyhow::Result<()> {
        let output = |words: &[String]| Command::new(&words[0]).args(&words[1..]).output();
        match self {
            Step::Write(path, text) => crate::storage::replace_file(&path, text.as_bytes())?,
            Step::Remove(path) if path.exists() => std::fs::remove_file(path)?,
            Step::Remove(_) => {}
            Step::Try(words) => drop(output(&words)),
            Step::Run(words) => {
                let advice = "hoi4d works without a service, since clients start it when needed";
                let output = output(&words)
                    .with_context(|| format!("cannot run `{}` ({advice})", words[0]))?;
                let complaint = String::from_utf8_lossy(&output.stderr);
                ensure!(output.status.success(), "`{}` failed ({advice}): {complaint}", words[0]);
            }
        }
        Ok(())
    }
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn service(program: &str) -> Service {
        Service { name: "hoi4d".into(), program: program.into(), home_flag: Vec::new() }
    }

    fn written(steps: Vec<Step>) -> String {
        let text = |step| if let Step::Write(_, text) = step { Some(text) } else { None };
        steps.into_iter().find_map(text).unwrap()
    }

    #[test]
    fn an_odd_program_path_stays_one_word() {
        let odd = service("/my apps/100% <a&b>/hoi4d");
        let unit = written(odd.systemd(Action::Install, Path::new("config")));
        assert!(unit.contains("ExecStart=\":/my apps/100%% <a&b>/hoi4d\" \"serve\"\n"));
        let list = written(odd.launchd(Action::Install, Path::new("home")));
        assert!(list.contains("<string>/my apps/100% &lt;a&amp;b&gt;/hoi4d</string>"));
        let line = r#""C:\My Apps\hoi4d.exe" "start""#;
        assert_eq!(
            service(r"C:\My Apps\hoi4d.exe").windows(Action::Install)[0],
            Step::Run(words(&["reg", "add", RUN_KEY, "/v", "hoi4d", "/d", line, "/f"]))
        );
    }
}

//! Reaching a daemon of the right version, starting or replacing one if need be.
//!
//! Starting and replacing happen under the launch lock, so any number of clients give one
//! daemon. A daemon is replaced only by a program that is really newer, which rules out a loop.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use crate::{
    ClientOptions, Connection, Failure, Fault, Hello, Home, Launch, PROTOCOL, Purpose, VERSION,
    Welcome, platform,
};

/// Covers a previous daemon that is still finishing its calls and writing its index.
const LAUNCH_PATIENCE: Duration = Duration::from_secs(60);

/// Connects to the daemon of `home`. If there is none, one is started in the manner of `launch`.
pub fn connect_or_start(home: &Home, hello: &Hello, launch: Launch) -> Result<Connection, Failure> {
    if let Some(connection) = Connection::open(home, hello)?
        && !wants_replacing(&connection.welcome)
    {
        return compatible(connection);
    }
    let (finished, outcome) = mpsc::channel();
    let (home, hello) = (home.clone(), Hello::new(hello.purpose, hello.options.clone()));
    std::thread::spawn(move || finished.send(launch_and_connect(&home, &hello, launch)));
    let timed_out = |_| Fault::StartFailed.because("the daemon did not start in time");
    compatible(outcome.recv_timeout(LAUNCH_PATIENCE).map_err(timed_out)??)
}

/// The program of that name in the folder of the running one.
pub fn sibling_program(name: &str) -> io::Result<PathBuf> {
    let mut program = std::env::current_exe()?;
    // macOS reports the link that was run, which may stand alone in a folder on the PATH.
    if program.is_symlink() {
        program = program.canonicalize()?;
    }
    Ok(program.with_file_name(format!("{name}{}", std::env::consts::EXE_SUFFIX)))
}

fn launch_and_connect(
    home: &Home,
    hello: &Hello,
    mut launch: Launch,
) -> Result<Connection, Failure> {
    let failed = |path: &Path, error: io::Error| {
        Fault::StartFailed.because(format!("{}: {error}", path.display()))
    };
    let program = sibling_program("hoi4d").map_err(|error| failed(Path::new("hoi4d"), error))?;
    let _lock: File = home
        .launch_lock()
        .and_then(|file| file.lock().map(|()| file))
        .map_err(|error| failed(home.folder(), error))?;
    if let Some(connection) = Connection::open(home, hello)? {
        let running = &connection.welcome;
        if !(wants_replacing(running) && is_improvement(&program, running) && retire(home)?) {
            return Ok(connection);
        }
        if running.launch == Launch::Detached {
            launch = Launch::Detached;
        }
    }
    let manner = if launch == Launch::OnDemand { "--on-demand" } else { "--detached" };
    let mut arguments: Vec<OsString> = vec!["serve".into(), manner.into()];
    if let Some(folder) = home.chosen_folder() {
        arguments.extend(["--home".into(), folder.into()]);
    }
    platform::start_detached(home, &program, &arguments).map_err(|e| failed(&program, e))?;
    Connection::open(home, hello)?.ok_or_else(|| {
        let log = home.log_file();
        Fault::StartFailed.because(format!("the daemon exited at once; see {}", log.display()))
    })
}

fn compatible(connection: Connection) -> Result<Connection, Failure> {
    let Welcome { protocol, version, pid, .. } = &connection.welcome;
    if *protocol == PROTOCOL {
        return Ok(connection);
    }
    Err(Fault::Incompatible.because(format!(
        "this client is version {VERSION} (protocol {PROTOCOL}) and the daemon, process {pid}, \
         is version {version} (protocol {protocol})"
    )))
}

fn wants_replacing(running: &Welcome) -> bool {
    running.launch != Launch::Foreground
        && (running.outdated || is_newer(VERSION, &running.version))
}

/// Asks the program itself, since a half-finished upgrade can leave an old daemon beside a new
/// shim.
fn is_improvement(program: &Path, running: &Welcome) -> bool {
    let output = Command::new(program).arg("--version").stdin(Stdio::null()).output();
    output.is_ok_and(|output| {
        String::from_utf8_lossy(&output.stdout).split_whitespace().last().is_some_and(|version| {
            is_newer(version, &running.version) || (running.outdated && version == running.version)
        })
    })
}

/// Whether the daemon has gone. A busy one stays, and leaves when its calls are done.
fn retire(home: &Home) -> Result<bool, Failure> {
    let hello = Hello::new(Purpose::Retire, ClientOptions::default());
    let Some(mut connection) = Connection::open(home, &hello)? else { return Ok(true) };
    let leaving = connection.receive().unwrap_or(true);
    if leaving {
        connection.wait_for_close();
    }
    Ok(leaving)
}

fn is_newer(version: &str, than: &str) -> bool {
    let rank = |version: &str| {
        let version = version.split('+').next().unwrap_or_default();
        let (release, preview) = version.split_once('-').unwrap_or((version, ""));
        let numbers: Vec<u64> = release.split('.').map(|part| part.parse().unwrap_or(0)).collect();
        (numbers, preview.is_empty())
    };
    rank(version) > rank(than)
}

#[cfg(test)]
mod tests {
    use super::is_newer;

    #[test]
    fn versions_compare_by_number() {
        assert!(is_newer("0.10.0", "0.9.9"));
        assert!(is_newer("1.0.0", "1.0.0-rc.1"));
        assert!(!is_newer("1.0.0", "1.0.0"));
        assert!(!is_newer("0.1.0", "0.1.1"));
    }
}

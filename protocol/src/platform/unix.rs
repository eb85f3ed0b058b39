//! Unix: a socket file in a folder that only its user can enter, and a double fork.

use std::ffi::OsString;
use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, parent_id};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use interprocess::local_socket::prelude::*;
use interprocess::local_socket::{GenericFilePath, ListenerOptions, Stream};

use crate::Home;

/// `sun_path` holds 104 bytes on macOS and 108 on Linux.
const LONGEST_SOCKET_PATH: usize = 100;

/// The socket's path, for people to read.
pub fn endpoint(home: &Home) -> io::Result<String> {
    Ok(socket_path(home)?.display().to_string())
}

/// Call this only while holding the daemon lock: it removes a socket left by a crash.
pub fn listener_options(home: &Home) -> io::Result<ListenerOptions<'static>> {
    let path = socket_path(home)?;
    create_private_folder(path.parent().expect("a socket path has a folder"))?;
    Ok(ListenerOptions::new().name(path.to_fs_name::<GenericFilePath>()?).try_overwrite(true))
}

/// Tells the socket from a later one at its path. Nothing if it has been deleted.
pub fn endpoint_identity(home: &Home) -> io::Result<Option<u64>> {
    match socket_path(home).and_then(fs::metadata) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        found => Ok(Some(found?.ino())),
    }
}

pub(crate) fn connect(home: &Home) -> io::Result<Stream> {
    let stream = Stream::connect(socket_path(home)?.to_fs_name::<GenericFilePath>()?)?;
    match stream.peer_creds()?.euid() {
        Some(owner) if owner != user() => Err(io::Error::other("another user owns the socket")),
        _ => Ok(stream),
    }
}

/// Creates `folder` if it is missing, and makes sure that it is this user's alone.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let metadata = fs::symlink_metadata(folder)?;
    if metadata.uid() != user() {
        return Err(io::Error::other(format!("another user owns {}", folder.display())));
    }
    if metadata.mode() & 0o077 != 0 {
        fs::set_permissions(folder, Permissions::from_mode(0o700))?;
    }
    Ok(())
}

/// Starts the daemon with none of this process's pipes, and returns when it listens or has died.
pub(crate) fn start_detached(home: &Home, program: &Path, words: &[OsString]) -> io::Result<()> {
    keep_descriptors_from_children();
    let (mut ready, ready_writer) = io::pipe()?;
    // The runtime reports a stack overflow or a failed allocation only on standard error.
    let log: File = OpenOptions::new().create(true).append(true).open(home.log_file())?;
    let mut command = Command::new(program);
    command.args(words).current_dir("/").stdin(Stdio::null()).stdout(ready_writer).stderr(log);
    // The second fork takes the daemon out of the client's process tree and leaves no zombie.
    // SAFETY: the closure runs between fork and exec, and calls only async-signal-safe functions.
    unsafe {
        command.pre_exec(|| match libc::fork() {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                libc::setsid();
                Ok(())
            }
            _ => libc::_exit(0),
        });
    }
    command.spawn()?.wait()?;
    // The command holds our copy of the writing end, without which a death reads as the end.
    drop(command);
    ready.read(&mut [0]).map(drop)
}

/// Tells the client waiting in `start_detached` that the socket is open.
pub fn announce_ready(_home: &Home) {
    // That client may have gone, and then nobody needs telling.
    let _ = io::stdout().write_all(b"\n");
}

/// The process that started this one.
pub struct Parent(u32);

impl Parent {
    pub fn find() -> Option<Parent> {
        Some(Parent(parent_id()))
    }

    pub fn has_exited(&self) -> bool {
        parent_id() != self.0
    }
}

/// The memory that this process holds in RAM.
pub fn resident_bytes() -> Option<u64> {
    let kibibytes = if cfg!(target_os = "linux") {
        let status = fs::read_to_string("/proc/self/status").ok()?;
        status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.to_owned()
    } else {
        let pid = std::process::id().to_string();
        let output = Command::new("/bin/ps").args(["-o", "rss=", "-p", &pid]).output().ok()?;
        String::from_utf8(output.stdout).ok()?
    };
    Some(kibibytes.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

fn socket_path(home: &Home) -> io::Result<PathBuf> {
    let path = home.run_folder().canonicalize()?.join("socket");
    if path.as_os_str().len() <= LONGEST_SOCKET_PATH {
        return Ok(path);
    }
    // Not `TMPDIR`, which a terminal has and a client's stripped environment lacks.
    Ok(format!("/tmp/hoi4d-{}/{}", user(), home.fingerprint()).into())
}

/// A client may have left more pipes open than the standard three, and waits for each to close.
fn keep_descriptors_from_children() {
    let open = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let numbers = open.filter_map(|entry| entry.file_name().to_str()?.parse::<i32>().ok());
    for descriptor in numbers.filter(|&descriptor| descriptor > 2) {
        // SAFETY: this sets a flag and touches no memory; a closed descriptor gives an error.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}

fn user() -> libc::uid_t {
    // SAFETY: `geteuid` takes nothing and cannot fail.
    unsafe { libc::geteuid() }
}

//! The daemon's log: one line for each `tracing` event of hoi4d's own crates, in a file that
//! rotates. Libraries' events are left out, because the MCP library logs whole messages and those
//! hold source text.

use std::fmt::{self, Write as _};
use std::fs::{self, File, OpenOptions};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use parking_lot::Mutex;
use tracing::field::Field;
use tracing::subscriber::Interest;
use tracing::{Event, Level, Metadata, Subscriber, span};

use crate::config::LogLevel;

/// The log and the one before it each hold this much.
const ROTATE_AT_BYTES: u64 = 4 << 20;

pub(crate) struct Log {
    path: PathBuf,
    file: Mutex<Option<File>>,
    debug: AtomicBool,
    echo_to_stderr: bool,
}

impl Log {
    /// Makes this the destination of the process's events and panics.
    pub(crate) fn install(path: PathBuf, echo_to_stderr: bool) -> Arc<Log> {
        let log = Arc::new(Log::new(path, echo_to_stderr));
        tracing::subscriber::set_global_default(log.clone()).expect("one daemon runs per process");
        std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
        log
    }

    pub(crate) fn set_level(&self, level: LogLevel) {
        self.debug.store(level == LogLevel::Debug, Ordering::Relaxed);
    }

    fn new(path: PathBuf, echo_to_stderr: bool) -> Log {
        Log { path, file: Mutex::new(None), debug: AtomicBool::new(false), echo_to_stderr }
    }

    /// A log that cannot be written has nowhere to say so, and must not stop the daemon.
    fn append(&self, line: &str) {
        if self.echo_to_stderr {
            let _ = std::io::stderr().write_all(line.as_bytes());
        }
        let open = || OpenOptions::new().create(true).append(true).open(&self.path).ok();
        let mut file = self.file.lock();
        *file = file.take().or_else(open);
        let size = file.as_ref().and_then(|file| file.metadata().ok()).map_or(0, |m| m.len());
        if size >= ROTATE_AT_BYTES {
            *file = None;
            let _ = fs::rename(&self.path, previous_file(&self.path));
            *file = open();
        }
        if let Some(file) = file.as_mut() {
            let _ = file.write_all(line.as_bytes());
        }
    }
}

/// Where the log goes when it is rotated.
pub(crate) fn previous_file(log: &Path) -> PathBuf {
    log.with_extension("log.1")
}

impl Subscriber for Log {
    fn register_callsite(&self, callsite: &'static Metadata<'static>) -> Interest {
        let ours = callsite.is_event() && callsite.target().starts_with("hoi4d");
        if ours { Interest::sometimes() } else { Interest::never() }
    }

    fn enabled(&self, callsite: &Metadata<'_>) -> bool {
        let most = if self.debug.load(Ordering::Relaxed) { Level::DEBUG } else { Level::INFO };
        *callsite.level() <= most
    }

    fn event(&self, event: &Event<'_>) {
        let time = humantime::format_rfc3339_millis(SystemTime::now());
        let mut line = format!("{time} {:5}", event.metadata().level());
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            let _ = match field.name() {
                "message" => write!(line, " {value:?}"),
                name => write!(line, " {name}={value:?}"),
            };
        });
        // Names from users and clients must not be able to forge a line or steer a terminal.
        self.append(&(line.replace(char::is_control, " ") + "\n"));
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_log_is_set_aside() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("daemon.log");
        File::create(&path).unwrap().set_len(ROTATE_AT_BYTES - 1).unwrap();
        let log = Log::new(path.clone(), false);
        log.append("last\n");
        log.append("first\n");
        assert_eq!(fs::read_to_string(&path).unwrap(), "first\n");
        assert!(fs::read(previous_file(&path)).unwrap().ends_with(b"last\n"));
    }
}

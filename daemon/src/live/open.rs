//! Opens and closes sled, so that neither can hold up the daemon.
//!
//! sled 0.34.7 writes even while it is only read. After a failed write it can wait for ever when it
//! is dropped, so it is not opened on a disk that is nearly full, and is closed on another thread.

use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

/// The rest of a disk is left to the mod and its journal.
const LEAST_FREE_BYTES: u64 = 64 << 20;

/// For the lock when opening, and for closing.
const PATIENCE: Duration = Duration::from_secs(2);

pub(super) struct Open(Option<sled::Db>);

/// A reason for not opening the store that is no fault of its content.
#[derive(Debug)]
pub(super) struct Unavailable(&'static str);

impl Open {
    pub(super) fn at(folder: &Path) -> Result<Open> {
        let free = folder.ancestors().find_map(|folder| fs4::available_space(folder).ok());
        if free.is_some_and(|free| free < LEAST_FREE_BYTES) {
            return Err(anyhow!(Unavailable("the disk is nearly full")));
        }
        let config = sled::Config::new().path(folder).cache_capacity(8 << 20).flush_every_ms(None);
        let deadline = Instant::now() + PATIENCE;
        while Instant::now() < deadline {
            match catch_unwind(AssertUnwindSafe(|| config.open())) {
                // sled's own threads hold the lock for a moment after it is dropped.
                Ok(Err(error)) if is_locked(&error) => thread::sleep(Duration::from_millis(2)),
                Ok(opened) => return Ok(Open(Some(opened?))),
                Err(_) => anyhow::bail!("sled panicked while opening"),
            }
        }
        Err(anyhow!(Unavailable("it is locked")))
    }
}

impl std::ops::Deref for Open {
    type Target = sled::Db;

    fn deref(&self) -> &sled::Db {
        self.0.as_ref().expect("only dropping takes it")
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        let (database, (release, released)) = (self.0.take(), crossbeam_channel::bounded::<()>(0));
        thread::spawn(move || drop((database, release)));
        let _ = released.recv_timeout(PATIENCE);
    }
}

impl std::fmt::Display for Unavailable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.0)
    }
}

/// sled gives this case no kind of its own.
fn is_locked(error: &sled::Error) -> bool {
    matches!(error, sled::Error::Io(error) if error.kind() == ErrorKind::Other && error.to_string().contains("could not acquire lock"))
}

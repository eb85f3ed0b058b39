//! Giving freed memory back to the system.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// For after a call that may have held much. It delays no one, and does nothing while it already runs.
pub(crate) fn release_soon() {
    static IS_RUNNING: AtomicBool = AtomicBool::new(false);
    if !IS_RUNNING.swap(true, Relaxed) {
        let spawned = std::thread::Builder::new().spawn(|| {
            release();
            IS_RUNNING.store(false, Relaxed);
        });
        IS_RUNNING.fetch_and(spawned.is_ok(), Relaxed);
    }
}

/// glibc keeps what a scan or the store has freed, tens of megabytes of it, until it is asked.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
pub(super) fn release() {
    // SAFETY: `malloc_trim` takes no pointer and may be called from any thread at any time.
    unsafe { libc::malloc_trim(0) };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub(super) fn release() {}

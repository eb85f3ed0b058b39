//! Every step by which a transaction changes the disk, so that tests can make each one fail.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use bytes::Bytes;

/// On Windows, a virus scanner or an indexer holds a fresh file for a moment.
const RETRIES: u32 = if cfg!(windows) { 8 } else { 0 };

#[derive(Default)]
pub(super) struct Disk {
    #[cfg(test)]
    pub(super) fault: Option<Box<dyn Fn() -> io::Result<()> + Send + Sync>>,
}

impl Disk {
    /// Makes a file that is new, with the permissions of `like` if that exists, and syncs it.
    pub(super) fn create(
        &self,
        file: &Path,
        parts: &[Bytes],
        like: Option<&Path>,
    ) -> io::Result<()> {
        let mut open = self.step(|| File::create_new(file))?;
        if let Some(model) = like.and_then(|like| like.metadata().ok()) {
            // A file system without permissions has none to lose.
            let _ = open.set_permissions(model.permissions());
        }
        for part in parts {
            self.step(|| open.write_all(part))?;
        }
        self.step(|| open.sync_all())
    }

    pub(super) fn make_folder(&self, folder: &Path) -> io::Result<()> {
        self.step(|| fs::create_dir_all(folder))
    }

    pub(super) fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.step(|| fs::rename(from, to))
    }

    /// A file that is not there is no failure.
    pub(super) fn remove(&self, file: &Path) -> io::Result<()> {
        if file.symlink_metadata().is_ok() { self.step(|| fs::remove_file(file)) } else { Ok(()) }
    }

    /// Makes renames in a folder last. Windows cannot open a folder as a file, and NTFS journals them.
    pub(super) fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        self.step(|| match File::open(folder) {
            // Some network file systems have no such operation.
            Ok(open) => open.sync_all().or_else(|error| {
                if error.kind() == io::ErrorKind::InvalidInput { Ok(()) } else { Err(error) }
            }),
            Err(_) => Ok(()),
        })
    }

    fn step<T>(&self, mut work: impl FnMut() -> io::Result<T>) -> io::Result<T> {
        #[cfg(test)]
        self.fault.as_ref().map_or(Ok(()), |fault| fault())?;
        const SHARING_VIOLATION: i32 = 32;
        let is_held = |error: &io::Error| {
            error.kind() == io::ErrorKind::PermissionDenied
                || error.raw_os_error() == Some(SHARING_VIOLATION)
        };
        let mut pauses =
            (0..u32::MAX).take(RETRIES as usize).map(|attempt| Duration::from_millis(4 << attempt));
        loop {
            match (work(), pauses.next()) {
                (Err(error), Some(pause)) if is_held(&error) => std::thread::sleep(pause),
                (result, _) => return result,
            }
        }
    }
}

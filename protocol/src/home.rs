//! The folder that holds one daemon's socket, index, logs and artifacts.
//!
//! The socket lives beside the index and not in the session's runtime folder. MCP clients strip
//! the environment of what they spawn, and a socket placed by a variable that only a terminal
//! has would give two daemons on one index.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use crate::platform;

#[derive(Clone, Debug)]
pub struct Home {
    folder: PathBuf,
    /// Set when the platform's folders are used, which keep configuration apart from data.
    platform_config_folder: Option<PathBuf>,
}

impl Home {
    /// `HOI4D_HOME`, or else the platform's folders.
    pub fn from_environment() -> io::Result<Home> {
        if let Some(folder) = std::env::var_os("HOI4D_HOME").filter(|folder| !folder.is_empty()) {
            return Home::at(Path::new(&folder));
        }
        let (data, config) = dirs::data_local_dir()
            .zip(dirs::config_dir())
            .ok_or_else(|| io::Error::other("this user has no home folder; set HOI4D_HOME"))?;
        Ok(Home { folder: data.join("hoi4d"), platform_config_folder: Some(config.join("hoi4d")) })
    }

    pub fn at(folder: &Path) -> io::Result<Home> {
        Ok(Home { folder: std::path::absolute(folder)?, platform_config_folder: None })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The folder, if the user chose it and another program must therefore be told of it.
    pub fn chosen_folder(&self) -> Option<&Path> {
        self.platform_config_folder.is_none().then_some(&self.folder)
    }

    pub fn config_file(&self) -> PathBuf {
        self.platform_config_folder.as_ref().unwrap_or(&self.folder).join("config.json")
    }

    pub fn log_file(&self) -> PathBuf {
        self.folder.join("daemon.log")
    }

    /// Creates the folders that a daemon needs, closed to other users.
    pub fn create(&self) -> io::Result<()> {
        platform::create_private_folder(&self.run_folder())
    }

    /// Locked by the daemon for as long as it lives. The system releases it after a crash.
    pub fn daemon_lock(&self) -> io::Result<File> {
        self.lock_file("daemon.lock")
    }

    /// Locked by the one client that is starting or replacing the daemon.
    pub(crate) fn launch_lock(&self) -> io::Result<File> {
        self.lock_file("launch.lock")
    }

    pub(crate) fn run_folder(&self) -> PathBuf {
        self.folder.join("run")
    }

    /// A short name that is the same for every spelling of the folder and in every release,
    /// which rules out the standard hasher. It is 64-bit FNV-1a.
    pub fn fingerprint(&self) -> String {
        let folder = self.folder.canonicalize().unwrap_or_else(|_| self.folder.clone());
        let bytes = folder.as_os_str().as_encoded_bytes().iter();
        let hash = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, &byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
        });
        format!("{hash:016x}")
    }

    fn lock_file(&self, name: &str) -> io::Result<File> {
        self.create()?;
        let path = self.run_folder().join(name);
        OpenOptions::new().create(true).truncate(false).write(true).open(path)
    }
}

//! What every call shares, whichever way it arrived.

use std::sync::atomic::AtomicBool;

use hoi4d_protocol::Home;
use hoi4d_tool::{Access, Catalog};

use crate::artifacts::Artifacts;
use crate::config::{Config, ConfigFile};
use crate::jobs::Jobs;
use crate::journal::Journals;
use crate::live::{self, Freshness, Limits, LiveIndex};
use crate::server::Activity;
use crate::workspace::RecentWorkspaces;

pub(crate) struct Daemon {
    pub(crate) home: Home,
    pub(crate) catalog: Catalog,
    pub(crate) config: ConfigFile,
    pub(crate) live: LiveIndex,
    pub(crate) recent_workspaces: RecentWorkspaces,
    pub(crate) artifacts: Artifacts,
    pub(crate) jobs: Jobs,
    pub(crate) journals: Journals,
    pub(crate) activity: Activity,
    /// Set when a stopping daemon will wait no longer for its calls, which then count as cancelled.
    pub(crate) abandoning: AtomicBool,
}

impl Daemon {
    pub(crate) fn open(home: &Home, catalog: Catalog) -> Daemon {
        crate::dispatch::start_pool();
        let config = ConfigFile::of_daemon(home.config_file());
        let sweeps = std::env::var_os("HOI4D_FRESHNESS").is_some_and(|value| value == "sweep");
        let live = LiveIndex::start(live::Options {
            folder: home.folder().join("index"),
            freshness: if sweeps { Freshness::Sweep } else { Freshness::Events },
            limits: scan_limits(&config.last_good()),
        });
        Daemon {
            home: home.clone(),
            catalog,
            config,
            live,
            recent_workspaces: RecentWorkspaces::default(),
            artifacts: Artifacts::new(home.folder().join("artifacts")),
            jobs: Jobs::new(home.folder().join("jobs")),
            journals: Journals::new(home.folder().join("journal")),
            activity: Activity::new(),
            abandoning: AtomicBool::new(false),
        }
    }

    pub(crate) fn writing_tools(&self) -> Vec<String> {
        let writing = self.catalog.tools.iter().filter(|tool| tool.access == Access::Write);
        writing.map(|tool| tool.name.to_owned()).collect()
    }
}

pub(crate) fn scan_limits(config: &Config) -> Limits {
    Limits {
        max_files: config.scan_max_files as usize,
        max_bytes: config.scan_max_bytes,
        max_file_bytes: config.scan_max_file_bytes,
    }
}

//! The daemon's process: one lock, one socket, and an orderly exit.

mod activity;
mod connection;
pub(crate) mod status;

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, bail};
use hoi4d_protocol::{ClientOptions, Connection, Hello, Home, Launch, Purpose, VERSION, platform};
use interprocess::local_socket::tokio::Listener;
use interprocess::local_socket::tokio::prelude::*;
use tokio::task::JoinSet;
use tokio::time::timeout;

pub(crate) use activity::{Activity, Work};
pub(crate) use connection::CallMessage;

use crate::daemon::Daemon;
use crate::http::HttpServer;
use crate::log::Log;

/// How often the config file and the idle time are looked at.
const UPKEEP_INTERVAL: Duration = Duration::from_millis(500);
/// After a stop, running calls get this long before they are cancelled.
const FINISHING_TIME: Duration = Duration::from_secs(3);
/// And then this long to notice. A write that is committing needs it.
const CANCELLING_TIME: Duration = Duration::from_secs(20);
const GOODBYE_TIME: Duration = Duration::from_secs(3);
/// Covers all of a previous daemon's exit.
const LOCK_PATIENCE: Duration = Duration::from_secs(45);

struct Server {
    daemon: Arc<Daemon>,
    http: HttpServer,
    log: Arc<Log>,
    launch: Launch,
    started: Instant,
    mcp_clients: AtomicUsize,
    /// The program's file, and when it had been written as the daemon started.
    program: Option<(PathBuf, SystemTime)>,
}

/// Runs the daemon until it is stopped, replaced or idle.
pub(crate) fn run(home: &Home, launch: Launch) -> ExitCode {
    let log = Log::install(home.log_file(), launch == Launch::Foreground);
    match lock_and_serve(home, launch, log) {
        // The process ends here with its lock and sockets open, so that whoever waits for them to
        // close knows that it is gone, and so that no time goes into freeing the index.
        Ok(_held) => std::process::exit(0),
        Err(error) => {
            tracing::error!("{error:#}");
            ExitCode::FAILURE
        }
    }
}

fn lock_and_serve(home: &Home, launch: Launch, log: Arc<Log>) -> anyhow::Result<impl Sized> {
    let lock = become_only_daemon(home)?;
    // This thread only moves messages. Every call runs on a thread of the blocking pool.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_stack_size(crate::dispatch::STACK_BYTES)
        .build()?;
    runtime.block_on(async {
        let listener = platform::listener_options(home).and_then(|options| options.create_tokio());
        let listener = listener.context("cannot open the socket")?;
        if launch != Launch::Foreground {
            platform::announce_ready(home);
        }
        let program = std::env::current_exe().ok();
        let server = Arc::new(Server {
            daemon: Arc::new(Daemon::open(home, crate::catalog())),
            http: HttpServer::default(),
            log,
            launch,
            started: Instant::now(),
            mcp_clients: AtomicUsize::new(0),
            program: program
                .and_then(|path| Some((path.clone(), path.metadata().ok()?.modified().ok()?))),
        });
        tracing::info!("hoi4d {VERSION} started as process {}", std::process::id());
        let (daemon, work) = (server.daemon.clone(), server.daemon.activity.admit());
        std::thread::spawn(move || work.inspect(|_| daemon.journals.recover_all()));
        server.serve(listener).await;
        anyhow::Ok(())
    })?;
    Ok((lock, runtime))
}

fn become_only_daemon(home: &Home) -> anyhow::Result<File> {
    let folder = || format!("cannot use {}", home.folder().display());
    let lock = home.daemon_lock().with_context(folder)?;
    let (hello, began) = (Hello::new(Purpose::Status, ClientOptions::default()), Instant::now());
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::Error(error)) => return Err(error).with_context(folder),
            Err(TryLockError::WouldBlock) => {}
        }
        if let Some(other) = Connection::open(home, &hello)? {
            bail!("hoi4d already runs as process {}; `hoi4d stop` ends it", other.welcome.pid);
        }
        if began.elapsed() > LOCK_PATIENCE {
            bail!(
                "another hoi4d holds the lock in {} and does not answer",
                home.folder().display()
            );
        }
        // The holder is between its lock and its socket, on the way in or out.
        std::thread::sleep(Duration::from_millis(5));
    }
}

impl Server {
    async fn serve(self: &Arc<Self>, mut listener: Listener) {
        let (activity, home) = (&self.daemon.activity, &self.daemon.home);
        let own = platform::endpoint_identity(home).ok();
        let is_displaced = || platform::endpoint_identity(home).is_ok_and(|now| Some(now) != own);
        let mut connections = JoinSet::new();
        let mut upkeep = tokio::time::interval(UPKEEP_INTERVAL);
        upkeep.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let mut signal = std::pin::pin!(termination_signal());
        self.apply_config().await;
        loop {
            tokio::select! {
                accepted = listener.accept() => match accepted {
                    Ok(stream) => drop(connections.spawn(connection::serve(self.clone(), stream))),
                    Err(error) => {
                        // Most likely out of descriptors, which trying again at once will not mend.
                        tracing::warn!("cannot accept a connection: {error}");
                        upkeep.tick().await;
                    }
                },
                Some(_) = connections.join_next() => {}
                _ = upkeep.tick() => {
                    // No new client could reach or stop this daemon, and the next would start a rival.
                    if is_displaced() {
                        tracing::warn!("the socket was deleted");
                        break activity.leave();
                    }
                    self.apply_config().await;
                }
                () = &mut signal => break activity.leave(),
                () = activity.leaving() => break,
            }
        }
        if is_displaced() {
            listener.do_not_reclaim_name_on_drop();
        }
        drop(listener);
        if timeout(FINISHING_TIME, activity.drained()).await.is_err() {
            self.daemon.abandoning.store(true, Ordering::Relaxed);
            let _ = timeout(CANCELLING_TIME, activity.drained()).await;
        }
        let _ =
            timeout(GOODBYE_TIME, async { while connections.join_next().await.is_some() {} }).await;
        self.daemon.live.flush();
        tracing::info!("stopped");
    }

    /// Brings the log, HTTP and the idle exit into line with the daemon's config file.
    async fn apply_config(&self) {
        // A broken file fails every call with its reason, and changes nothing else.
        let config = self.daemon.config.last_good();
        self.log.set_level(config.log_level);
        self.http.configure(&self.daemon, &config.http).await;
        let minutes = config.daemon_idle_exit_minutes;
        if self.launch == Launch::OnDemand && !config.http.enabled && minutes > 0.0 {
            self.daemon.activity.leave_if_idle_for(Duration::from_secs_f64(minutes * 60.0));
        }
    }

    fn is_outdated(&self) -> bool {
        self.program.as_ref().is_some_and(|(path, written)| {
            path.metadata().and_then(|file| file.modified()).is_ok_and(|now| now != *written)
        })
    }
}

/// Ctrl+C, or what a service manager sends.
async fn termination_signal() {
    #[cfg(unix)]
    let asked = async {
        use tokio::signal::unix::{SignalKind, signal};
        signal(SignalKind::terminate()).ok()?.recv().await
    };
    #[cfg(windows)]
    let asked = async { tokio::signal::windows::ctrl_close().ok()?.recv().await };
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        Some(()) = asked => {}
        else => std::future::pending().await,
    }
}

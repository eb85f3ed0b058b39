//! MCP over Streamable HTTP, on the same index as the local socket. It is off unless configured.
//!
//! There are no sessions: every request carries its token and stands alone, so there is none to
//! steal, leak or run out of.

mod auth;
mod gate;
mod keys;

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;
use tokio::task::{JoinHandle, JoinSet};

use crate::config::Http;
use crate::daemon::Daemon;
use gate::Gate;

#[derive(Default)]
pub(crate) struct HttpServer {
    listening: tokio::sync::Mutex<Option<Listening>>,
    status: Mutex<Option<HttpStatus>>,
}

/// The settings and the hashes of the secrets that a listener was started with.
struct Listening {
    settings: Http,
    secrets: Vec<String>,
    task: JoinHandle<()>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum HttpStatus {
    Url(String),
    Error(String),
}

impl HttpServer {
    /// Starts, restarts or stops the listener so that it matches `settings`. A change closes every
    /// connection, so a grant or token that was withdrawn is not used again.
    pub(crate) async fn configure(&self, daemon: &Arc<Daemon>, settings: &Http) {
        let mut listening = self.listening.lock().await;
        let authenticator = settings.enabled.then(|| auth::Authenticator::new(settings));
        let secrets = match &authenticator {
            Some(Ok(authenticator)) => Some(authenticator.secret_hashes()),
            _ => None,
        };
        if listening
            .as_ref()
            .is_some_and(|it| it.settings == *settings && Some(&it.secrets) == secrets.as_ref())
        {
            return;
        }
        if let Some(Listening { task, .. }) = listening.take() {
            task.abort();
            let _ = task.await;
        }
        let Some(authenticator) = authenticator else {
            *self.status.lock() = None;
            return;
        };
        let started = async {
            let authenticator = authenticator?;
            let address = SocketAddr::new(settings.address().context("no address")?, settings.port);
            let listener =
                TcpListener::bind(address).await.context(format!("cannot listen on {address}"))?;
            let url = format!("http://{}/mcp", listener.local_addr()?);
            let gate = Gate::new(daemon.clone(), settings.clone(), authenticator, &url);
            let task = tokio::spawn(accept(listener, Arc::new(gate)));
            let secrets = secrets.unwrap_or_default();
            *listening = Some(Listening { settings: settings.clone(), secrets, task });
            anyhow::Ok(url)
        };
        let status =
            started.await.map_or_else(|it| HttpStatus::Error(format!("{it:#}")), HttpStatus::Url);
        // A failure is tried again at every upkeep, and logged once.
        if self.status.lock().replace(status.clone()).as_ref() != Some(&status) {
            match status {
                HttpStatus::Url(url) => tracing::info!("serving HTTP at {url}"),
                HttpStatus::Error(error) => tracing::error!("HTTP is off: {error}"),
            }
        }
    }

    pub(crate) fn status(&self) -> Option<HttpStatus> {
        self.status.lock().clone()
    }
}

async fn accept(listener: TcpListener, gate: Arc<Gate>) {
    let mut connections = JoinSet::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Most likely out of descriptors, which trying again at once will not mend.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        while connections.try_join_next().is_some() {}
        if connections.len() >= gate.settings.max_connections {
            let refusal =
                "HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\ncontent-length: 0\r\n\r\n";
            let _ = stream
                .into_std()
                .and_then(|mut it| std::io::Write::write(&mut it, refusal.as_bytes()));
            continue;
        }
        let _ = stream.set_nodelay(true);
        let mut http = http1::Builder::new();
        // This also closes a kept-alive connection that sends nothing more.
        http.timer(TokioTimer::new())
            .header_read_timeout(Duration::from_millis(gate.settings.headers_timeout_ms));
        let gate = gate.clone();
        let service = hyper::service::service_fn(move |request| {
            let gate = gate.clone();
            async move { Ok::<_, Infallible>(gate.answer(request).await) }
        });
        connections.spawn(http.serve_connection(TokioIo::new(stream), service));
    }
}

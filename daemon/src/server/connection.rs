//! One connection to the local socket, from its hello to its end.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::{Context, Poll};
use std::time::Duration;

use hoi4d_protocol::{GOODBYE, Hello, PROTOCOL, Purpose, VERSION, Welcome, to_line};
use interprocess::local_socket::tokio::Stream;
use rmcp::ServiceExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::{
    AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, ReadBuf,
};

use super::{Server, status};
use crate::client::Client;
use crate::dispatch::{Event, Progress, Request, RunningCall};
use crate::mcp::McpServer;

const HELLO_PATIENCE: Duration = Duration::from_secs(10);
/// The same as for an MCP message.
const LONGEST_LINE: u64 = 16 << 20;

/// What the daemon sends for a call from the command line.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum CallMessage {
    Progress(Progress),
    Envelope(Value),
    /// The daemon is leaving and the call has not begun.
    Leaving,
}

/// A handle on the stream, so that the daemon can say goodbye after the MCP library lets go.
#[derive(Clone)]
struct Socket(Arc<Stream>);

pub(super) async fn serve(server: Arc<Server>, stream: Stream) {
    if let Err(error) = converse(&server, Socket(Arc::new(stream))).await {
        tracing::debug!("a connection ended early: {error}");
    }
}

async fn converse(server: &Server, mut socket: Socket) -> io::Result<()> {
    let (daemon, mut reader) = (&server.daemon, BufReader::new(socket.clone()));
    // A hello from another protocol may not parse, and is still owed this daemon's version.
    let hello: Value = tokio::time::timeout(HELLO_PATIENCE, receive(&mut reader)).await??;
    let hello = Hello::deserialize(hello).ok();
    let client = Client::local(hello.as_ref().map(|it| it.options.clone()).unwrap_or_default());
    let welcome = Welcome {
        protocol: PROTOCOL,
        version: VERSION.to_owned(),
        pid: std::process::id(),
        launch: server.launch,
        outdated: server.is_outdated(),
        writing_tools: daemon.writing_tools(),
        shim_idle_minutes: client
            .config(&daemon.config)
            .map_or(0.0, |it| it.stdio_idle_exit_minutes),
    };
    socket.send(&welcome).await?;
    let Some(Hello { protocol, version, purpose, .. }) = hello else { return Ok(()) };
    match purpose {
        Purpose::Stop => {
            daemon.activity.leave();
            socket.keep_until_exit();
        }
        Purpose::Retire => {
            tracing::info!("making way for version {version}");
            let leaving = daemon.activity.retire();
            socket.send(&leaving).await?;
            if leaving {
                socket.keep_until_exit();
            }
        }
        Purpose::Status => {
            server.apply_config().await;
            socket.send(&status::of(server)).await?;
        }
        _ if protocol != PROTOCOL => {}
        Purpose::Call => call(server, Arc::new(client), reader, socket).await?,
        Purpose::Mcp => {
            server.mcp_clients.fetch_add(1, Ordering::Relaxed);
            let ended = mcp(server, client, reader, socket).await;
            server.mcp_clients.fetch_sub(1, Ordering::Relaxed);
            ended?;
        }
    }
    Ok(())
}

async fn mcp(
    server: &Server,
    client: Client,
    reader: BufReader<Socket>,
    mut socket: Socket,
) -> io::Result<()> {
    let activity = &server.daemon.activity;
    let starting = McpServer::local(server.daemon.clone(), client).serve((reader, socket.clone()));
    let service = tokio::select! {
        started = starting => started.map_err(|_| io::Error::other("no MCP session began"))?,
        () = activity.drained() => return socket.write_all(GOODBYE).await,
    };
    let cancellation = service.cancellation_token();
    let mut ended = std::pin::pin!(service.waiting());
    tokio::select! {
        _ = &mut ended => Ok(()),
        () = activity.drained() => {
            // The library writes the answers that it holds before it ends.
            cancellation.cancel();
            let _ = ended.await;
            socket.write_all(GOODBYE).await
        }
    }
}

async fn call(
    server: &Server,
    client: Arc<Client>,
    mut reader: BufReader<Socket>,
    mut socket: Socket,
) -> io::Result<()> {
    let request: Request = receive(&mut reader).await?;
    let Some(mut call) = RunningCall::start(&server.daemon, &client, request) else {
        return socket.send(&CallMessage::Leaving).await;
    };
    loop {
        tokio::select! {
            event = call.next() => match event {
                Event::Progress(progress) => socket.send(&CallMessage::Progress(progress)).await?,
                Event::Finished(done) => return socket.send(&CallMessage::Envelope(done.envelope)).await,
            },
            // The command was interrupted, and dropping its call cancels it.
            _ = reader.fill_buf() => return Ok(()),
        }
    }
}

async fn receive<T: DeserializeOwned>(reader: &mut BufReader<Socket>) -> io::Result<T> {
    let mut line = Vec::new();
    reader.take(LONGEST_LINE).read_until(b'\n', &mut line).await?;
    Ok(serde_json::from_slice(&line)?)
}

impl Socket {
    async fn send(&mut self, message: &(impl Serialize + Sync)) -> io::Result<()> {
        self.write_all(&to_line(message)).await
    }

    /// The other side takes the closing of this connection as the end of the process.
    fn keep_until_exit(self) {
        tokio::spawn(async move {
            let _open = self;
            std::future::pending::<()>().await;
        });
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut &*self.0).poll_read(context, buffer)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut &*self.0).poll_write(context, bytes)
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

//! A client's blocking connection to a daemon that has welcomed it.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use interprocess::local_socket::Stream;
use serde::de::DeserializeOwned;

use crate::{Failure, Fault, Hello, Home, Welcome, platform, to_line};

/// A daemon greets before it does any work, so only one that is stuck takes this long.
const WELCOME_PATIENCE: Duration = Duration::from_secs(10);

pub struct Connection {
    reader: BufReader<Sender>,
    pub welcome: Welcome,
}

/// The writing side of a connection, for use while another thread reads.
#[derive(Clone)]
pub struct Sender(Arc<Stream>);

impl Connection {
    /// Greets the running daemon. `None` means that there is none.
    pub fn open(home: &Home, hello: &Hello) -> Result<Option<Connection>, Failure> {
        // Named pipes have no timeouts, so the wait is bounded by leaving it to a thread.
        let (finished, outcome) = mpsc::channel();
        let (home, hello) = (home.clone(), to_line(hello));
        std::thread::spawn(move || finished.send(greet(&home, &hello)));
        match outcome.recv_timeout(WELCOME_PATIENCE) {
            Ok(Ok(connection)) => Ok(connection),
            Ok(Err(error)) if means_no_daemon(&error) => Ok(None),
            Ok(Err(error)) => Err(Fault::Unreachable.because(format!("cannot connect: {error}"))),
            Err(_) => Err(Fault::Unreachable.because("the daemon did not answer in time")),
        }
    }

    pub fn sender(&self) -> Sender {
        self.reader.get_ref().clone()
    }

    /// The next whole line with its newline, or `None` once the daemon has gone.
    pub fn receive_line(&mut self) -> Option<Vec<u8>> {
        let mut line = Vec::new();
        self.reader.read_until(b'\n', &mut line).ok()?;
        line.ends_with(b"\n").then_some(line)
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Option<T> {
        serde_json::from_slice(&self.receive_line()?).ok()
    }

    /// After `Stop` or `Retire`, returns when the daemon's process has ended.
    pub fn wait_for_close(mut self) {
        while self.receive_line().is_some() {}
    }
}

impl Sender {
    pub fn send_line(&self, line: &[u8]) -> io::Result<()> {
        (&*self.0).write_all(line)
    }
}

impl Read for Sender {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self.0).read(buffer)
    }
}

fn greet(home: &Home, hello: &[u8]) -> io::Result<Option<Connection>> {
    let sender = Sender(Arc::new(platform::connect(home)?));
    sender.send_line(hello)?;
    let reader = BufReader::with_capacity(64 << 10, sender);
    let mut connection = Connection { reader, welcome: Welcome::default() };
    // A daemon on its way out drops the connections that it had not yet greeted.
    let Some(line) = connection.receive_line() else { return Ok(None) };
    connection.welcome = serde_json::from_slice(&line).map_err(io::Error::other)?;
    Ok(Some(connection))
}

fn means_no_daemon(error: &io::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionRefused, ConnectionReset, NotADirectory, NotFound};
    matches!(
        error.kind(),
        NotFound | NotADirectory | ConnectionRefused | ConnectionReset | BrokenPipe
    )
}

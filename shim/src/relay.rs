//! Keeps one MCP session alive across any number of daemons.
//!
//! The link is made when a request needs it, so an idle shim never revives a daemon that has
//! left. On a new link the client's `initialize` is replayed and its answer swallowed. Every
//! request gets exactly one answer. A write that may have begun is never sent again.

use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, mpsc};
use std::time::Instant;

use hoi4d_protocol::{
    Connection, Failure, Fault, GOODBYE, Hello, Home, Launch, Purpose, Sender, connect_or_start,
};
use serde_json::Value;

use crate::flags::Settings;
use crate::message::{self, Header};

const INITIALIZED: &[u8] = b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n";

/// A request that takes two daemons down with it is probably the cause.
const MOST_CRASHES: u8 = 2;
/// Bounds the tries of a request that meets one departing daemon after another.
const MOST_SENDS: u8 = 5;

#[derive(Clone)]
pub(crate) struct Relay(Arc<Mutex<State>>);

struct State {
    home: Home,
    hello: Hello,
    idle_minutes: Option<f64>,
    link: Option<Link>,
    /// The client's `initialize` line, once a daemon has answered it.
    handshake: Option<Vec<u8>>,
    open: Vec<Request>,
    input_closed: bool,
    /// Answers that have left `open` but are not yet on standard output.
    unwritten: usize,
    last_message: Instant,
    done: mpsc::Sender<()>,
}

struct Link {
    sender: Sender,
    writing_tools: Vec<String>,
}

struct Request {
    id: Value,
    line: Vec<u8>,
    kind: Kind,
    /// Whether the current link took the whole line.
    delivered: bool,
    sends: u8,
    crashes: u8,
}

#[derive(PartialEq)]
enum Kind {
    Initialize,
    ToolCall(String),
    Other,
}

/// Lines for the client. They are written with the state unlocked, or a client that writes
/// before it reads would block both directions.
type Output = Vec<Vec<u8>>;

impl Relay {
    pub(crate) fn new(home: Home, settings: Settings, done: mpsc::Sender<()>) -> Relay {
        Relay(Arc::new(Mutex::new(State {
            home,
            hello: Hello::new(Purpose::Mcp, settings.options),
            idle_minutes: settings.idle_minutes,
            link: None,
            handshake: None,
            open: Vec::new(),
            input_closed: false,
            unwritten: 0,
            last_message: Instant::now(),
            done,
        })))
    }

    pub(crate) fn client_sent(&self, line: Vec<u8>) {
        // PowerShell puts a byte order mark before what it pipes.
        let line = line.strip_prefix("\u{feff}".as_bytes()).map(<[u8]>::to_vec).unwrap_or(line);
        if line.trim_ascii().is_empty() {
            return;
        }
        self.step(|state| match Header::of_client_line(&line) {
            Ok(Header { id: Some(id), method: Some(method), params }) => {
                let name = params.and_then(|params| params.name).unwrap_or_default();
                let kind = match method.as_str() {
                    "initialize" => Kind::Initialize,
                    "tools/call" => Kind::ToolCall(name.as_str().unwrap_or_default().to_owned()),
                    _ => Kind::Other,
                };
                state.open.push(Request { id, line, kind, delivered: false, sends: 0, crashes: 0 });
                self.deliver(state)
            }
            Ok(header) => {
                if header.method.as_deref() == Some("notifications/cancelled") {
                    let cancelled = header.params.and_then(|params| params.request_id);
                    state.open.retain(|request| Some(&request.id) != cancelled.as_ref());
                }
                // With no link there is no daemon that this could concern.
                if let Some(link) = &state.link {
                    let _ = link.sender.send_line(&line);
                }
                Output::new()
            }
            Err(refusal) => vec![refusal],
        });
    }

    pub(crate) fn client_closed(&self) {
        self.step(|state| {
            state.input_closed = true;
            Output::new()
        });
    }

    pub(crate) fn has_idled_out(&self) -> bool {
        self.0.try_lock().is_ok_and(|state| {
            let idle_minutes = state.last_message.elapsed().as_secs_f64() / 60.0;
            state.open.is_empty()
                && state.unwritten == 0
                && state.idle_minutes.is_some_and(|limit| limit > 0.0 && idle_minutes >= limit)
        })
    }

    /// Changes the state, writes what that produced, and ends the shim if nothing is left to do.
    fn step(&self, change: impl FnOnce(&mut State) -> Output) {
        let mut state = self.state();
        let output = change(&mut state);
        state.last_message = Instant::now();
        let mut client_gone = false;
        if !output.is_empty() {
            state.unwritten += 1;
            drop(state);
            client_gone = output.iter().any(|line| std::io::stdout().write_all(line).is_err());
            state = self.state();
            state.unwritten -= 1;
        }
        if client_gone || (state.input_closed && state.open.is_empty() && state.unwritten == 0) {
            let _ = state.done.send(());
        }
    }

    /// Sends the requests that the current daemon has not had, linking to one first if need be.
    fn deliver(&self, state: &mut State) -> Output {
        if state.link.is_none()
            && !state.open.is_empty()
            && let Err(failure) = self.link(state)
        {
            eprintln!("hoi4d-shim: {failure}");
            return state.open.drain(..).map(|request| request.failed(&failure)).collect();
        }
        if let Some(link) = &state.link {
            for request in state.open.iter_mut().filter(|request| !request.delivered) {
                request.sends = request.sends.saturating_add(1);
                // On failure the reading thread is about to see the link end, and will retry.
                request.delivered = link.sender.send_line(&request.line).is_ok();
            }
        }
        Output::new()
    }

    fn link(&self, state: &mut State) -> Result<(), Failure> {
        let mut connection = connect_or_start(&state.home, &state.hello, Launch::OnDemand)?;
        let sender = connection.sender();
        // A failure here shows as the end of the link, which the reading thread deals with.
        if let Some(handshake) = &state.handshake
            && sender.send_line(handshake).is_ok()
            && connection.receive_line().is_some()
        {
            let _ = sender.send_line(INITIALIZED);
        }
        state.idle_minutes.get_or_insert(connection.welcome.shim_idle_minutes);
        let writing_tools = std::mem::take(&mut connection.welcome.writing_tools);
        state.link = Some(Link { sender, writing_tools });
        let relay = self.clone();
        std::thread::spawn(move || relay.read_link(connection));
        Ok(())
    }

    fn read_link(&self, mut connection: Connection) {
        let orderly = loop {
            match connection.receive_line() {
                Some(line) if line == GOODBYE => break true,
                Some(line) => self.daemon_sent(line),
                None => break false,
            }
        };
        drop(connection);
        self.step(|state| {
            let mut output = state.unlink(orderly);
            output.extend(self.deliver(state));
            output
        });
    }

    fn daemon_sent(&self, line: Vec<u8>) {
        let header: Header = serde_json::from_slice(&line).unwrap_or_default();
        self.step(|state| {
            if let (Some(id), None) = (header.id, header.method)
                && let Some(position) = state.open.iter().position(|request| request.id == id)
            {
                let request = state.open.remove(position);
                if request.kind == Kind::Initialize {
                    state.handshake = Some(request.line);
                }
            }
            vec![line]
        });
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("no step panics")
    }
}

impl State {
    /// Forgets the link, and fails the requests that must not go to the next daemon.
    fn unlink(&mut self, orderly: bool) -> Output {
        let writing_tools = self.link.take().map(|link| link.writing_tools).unwrap_or_default();
        let hopeless = self.open.extract_if(.., |request| {
            let may_have_begun = std::mem::take(&mut request.delivered) && !orderly;
            request.crashes += u8::from(may_have_begun);
            let writes = matches!(&request.kind, Kind::ToolCall(name)
                if writing_tools.iter().any(|tool| name.ends_with(tool)));
            (may_have_begun && writes)
                || request.crashes >= MOST_CRASHES
                || request.sends >= MOST_SENDS
        });
        let lost = Fault::Lost.because("the daemon stopped before it answered");
        hopeless.map(|request| request.failed(&lost)).collect()
    }
}

impl Request {
    fn failed(&self, failure: &Failure) -> Vec<u8> {
        message::failed(&self.id, matches!(self.kind, Kind::ToolCall(_)), failure)
    }
}

//! What the shim does when a daemon misbehaves or is of another version. The tests play the daemon.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use hoi4d_protocol::{GOODBYE, Home, Launch, PROTOCOL, VERSION, Welcome, platform, to_line};
use interprocess::local_socket::prelude::*;
use interprocess::local_socket::{Listener, Stream};
use serde_json::{Value, json};

use crate::harness::{Client, SHIM, Sandbox, envelope, initialize_parameters};

struct MockDaemon {
    listener: Listener,
    welcome: Welcome,
}

struct Link(BufReader<Stream>);

impl MockDaemon {
    fn new(sandbox: &Sandbox, version: &str, protocol: u32) -> MockDaemon {
        let home = Home::at(&sandbox.path("home")).unwrap();
        home.create().unwrap();
        let welcome = Welcome {
            protocol,
            version: version.to_owned(),
            launch: Launch::OnDemand,
            writing_tools: vec!["rename".to_owned()],
            ..Welcome::default()
        };
        MockDaemon {
            listener: platform::listener_options(&home).unwrap().create_sync().unwrap(),
            welcome,
        }
    }

    fn accept(&self, purpose: &str) -> Link {
        let mut link = Link(BufReader::new(self.listener.accept().unwrap()));
        assert_eq!(link.receive()["purpose"], purpose);
        link.send(&to_line(&self.welcome));
        link
    }

    /// The next link, after the handshake that a shim must begin with.
    fn session(&self) -> Link {
        let mut link = self.accept("mcp");
        link.answer("initialize");
        link
    }
}

impl Link {
    fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        let message: Value = serde_json::from_str(&line).unwrap();
        if message["method"] == "notifications/initialized" { self.receive() } else { message }
    }

    fn send(&mut self, line: &[u8]) {
        self.0.get_mut().write_all(line).unwrap();
    }

    fn answer(&mut self, method: &str) {
        let request = self.receive();
        assert_eq!(request["method"], method);
        self.send(&to_line(&json!({"jsonrpc": "2.0", "id": request["id"], "result": "answered"})));
    }
}

/// A shim that has sent `initialize` and awaits the answer to request 1.
fn shim(sandbox: &Sandbox) -> Client {
    let mut client = Client::spawn(sandbox.command(SHIM).stderr(Stdio::null()));
    client.begin("initialize", initialize_parameters("2025-06-18"));
    client
}

#[test]
fn after_a_crash_a_read_is_sent_once_more_and_a_write_never() {
    let sandbox = Sandbox::new();
    let (daemon, mut client) = (MockDaemon::new(&sandbox, VERSION, PROTOCOL), shim(&sandbox));
    let mut first = daemon.session();
    let write = client.begin("tools/call", json!({"name": "hoi4.rename"}));
    let read = client.begin("tools/call", json!({"name": "hoi4_help"}));
    assert_eq!([&first.receive()["id"], &first.receive()["id"]], [write, read]);
    first.send(b"{\"half a line");
    drop(first);
    let mut second = daemon.session();
    assert_eq!(second.receive()["id"], read);
    drop(second);
    for id in [write, read] {
        assert_eq!(envelope(&client.answer(id))["code"], "DAEMON_LOST");
    }
}

#[test]
fn after_a_goodbye_even_a_write_is_sent_again_but_a_cancelled_call_is_not() {
    let sandbox = Sandbox::new();
    let (daemon, mut client) = (MockDaemon::new(&sandbox, VERSION, PROTOCOL), shim(&sandbox));
    let mut first = daemon.session();
    let cancelled = client.begin("tools/call", json!({"name": "help"}));
    client.send(json!({"method": "notifications/cancelled", "params": {"requestId": cancelled}}));
    let write = client.begin("tools/call", json!({"name": "rename"}));
    while first.receive()["id"] != write {}
    first.send(GOODBYE);
    daemon.session().answer("tools/call");
    assert_eq!(client.answer(write)["result"], "answered");
}

#[test]
fn a_newer_shim_replaces_an_older_daemon() {
    let sandbox = Sandbox::new();
    let (daemon, mut client) = (MockDaemon::new(&sandbox, "0.0.1", 0), shim(&sandbox));
    let _greetings = [daemon.accept("mcp"), daemon.accept("mcp")];
    let mut asked = daemon.accept("retire");
    asked.send(b"true\n");
    drop((daemon, asked));
    assert_eq!(client.answer(1)["result"]["serverInfo"]["version"], VERSION);
}

#[test]
fn a_busy_older_daemon_keeps_serving_until_its_calls_finish() {
    let sandbox = Sandbox::new();
    let (daemon, mut client) = (MockDaemon::new(&sandbox, "0.0.1", PROTOCOL), shim(&sandbox));
    let [_, mut kept] = [daemon.accept("mcp"), daemon.accept("mcp")];
    daemon.accept("retire").send(b"false\n");
    kept.answer("initialize");
    assert_eq!(client.answer(1)["result"], "answered");
}

#[test]
fn an_older_shim_leaves_a_newer_daemon_alone_and_names_the_difference() {
    let sandbox = Sandbox::new();
    let (daemon, mut client) = (MockDaemon::new(&sandbox, "999.0.0", 999), shim(&sandbox));
    let _greeting = daemon.accept("mcp");
    let message = client.answer(1)["error"]["message"].to_string();
    assert!(message.contains("DAEMON_INCOMPATIBLE") && message.contains("999.0.0"), "{message}");
}

#[test]
fn something_else_on_the_socket_is_unreachable() {
    let sandbox = Sandbox::new();
    let (daemon, mut client) = (MockDaemon::new(&sandbox, VERSION, PROTOCOL), shim(&sandbox));
    let mut stream = daemon.listener.accept().unwrap();
    stream.write_all(b"hello there\n").unwrap();
    assert!(client.answer(1)["error"]["message"].to_string().contains("DAEMON_UNREACHABLE"));
}

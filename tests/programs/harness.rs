//! Drives the real programs from outside: a private daemon, and an MCP client over the shim.
//! The benchmark includes this file too.

#![allow(dead_code)]

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const HOI4D: &str = env!("CARGO_BIN_EXE_hoi4d");
pub(crate) const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
pub(crate) const SHIM: &str = env!("CARGO_BIN_EXE_hoi4d-shim");

/// A scratch folder with its own `HOI4D_HOME`, and so its own daemon, which stops on drop.
pub(crate) struct Sandbox {
    folder: TempDir,
    /// Set for every program that the sandbox runs.
    variables: Vec<(String, String)>,
}

/// One MCP connection through a shim.
pub(crate) struct Client {
    pub(crate) shim: Child,
    input: Option<ChildStdin>,
    output: BufReader<ChildStdout>,
    last_id: u64,
    /// What arrived while an answer was awaited: notifications, and answers to other requests.
    pub(crate) inbox: Vec<Value>,
}

impl Sandbox {
    pub(crate) fn new() -> Sandbox {
        Sandbox { folder: tempfile::tempdir().unwrap(), variables: Vec::new() }
    }

    pub(crate) fn with_variable(mut self, name: &str, value: impl AsRef<OsStr>) -> Sandbox {
        self.variables.push((name.to_owned(), value.as_ref().to_string_lossy().into_owned()));
        self
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    /// Writes a file, and the folders above it.
    pub(crate) fn write(&self, relative: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    /// A mod in the folder `relative` that defines the one scripted effect `effect`.
    pub(crate) fn small_mod(&self, relative: &str, effect: &str) -> PathBuf {
        self.write(&format!("{relative}/descriptor.mod"), format!("name = \"{relative}\"\n"));
        let script = format!("{effect} = {{ add_stability = 0.1 }}\n");
        self.write(&format!("{relative}/common/scripted_effects/{effect}.txt"), script);
        self.path(relative)
    }

    /// A client of a copy of the example mod, in `example/mod`, over the example game.
    pub(crate) fn connect_to_example(&self) -> Client {
        if !self.path("example").exists() {
            copy_tree(&Path::new(PROJECT).join("docs/example"), &self.path("example"));
        }
        self.connect(&["--mod-root", "example/mod", "--game-root", "example/game"])
    }

    /// Replaces the daemon's own config file in one step. Its paths start from `home`.
    pub(crate) fn configure(&self, config: Value) {
        let draft = self.write("home/config.draft", config.to_string());
        std::fs::rename(draft, self.path("home/config.json")).unwrap();
    }

    /// A program that sees this sandbox and nothing of the machine's own hoi4d or game.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os() {
            if name.to_string_lossy().starts_with("HOI4") {
                command.env_remove(name);
            }
        }
        command.env("HOI4D_HOME", self.path("home")).env("HOI4D_DISCOVERY", "off");
        command.envs(self.variables.iter().cloned()).current_dir(self.folder.path());
        command
    }

    /// Runs `hoi4d` in the sandbox's folder, so paths in `words` may be relative to it.
    pub(crate) fn run(&self, words: &[&str]) -> Output {
        self.command(HOI4D).args(words).output().unwrap()
    }

    /// What `hoi4d` prints, for a command that must succeed.
    pub(crate) fn stdout(&self, words: &[&str]) -> String {
        let output = self.run(words);
        assert!(output.status.success(), "hoi4d {words:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub(crate) fn status(&self) -> Value {
        serde_json::from_slice(&self.run(&["status", "--json"]).stdout).unwrap()
    }

    /// A client that has shaken hands, with these flags for its shim.
    pub(crate) fn connect(&self, flags: &[&str]) -> Client {
        Client::spawn(self.command(SHIM).args(flags)).initialized()
    }

    /// A client whose working directory is `folder`.
    pub(crate) fn connect_in(&self, folder: impl AsRef<Path>) -> Client {
        Client::spawn(self.command(SHIM).current_dir(self.folder.path().join(folder))).initialized()
    }

    /// Ends the daemon as a crash would, and returns when it is gone.
    pub(crate) fn kill_daemon(&self) {
        self.killer()();
    }

    /// The same in two steps, so that the second is quick.
    pub(crate) fn killer(&self) -> impl FnOnce() {
        let pid = self.status()["pid"].take();
        move || {
            let id = pid.to_string();
            let killer = match cfg!(windows) {
                true => Command::new("taskkill").args(["/F", "/PID", &id]).output(),
                false => Command::new("sh").args(["-c", "kill -9 \"$0\"", &id]).output(),
            };
            assert!(killer.unwrap().status.success());
            wait_until("the daemon is gone", || self.status()["pid"] != pid);
        }
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.run(&["stop"]);
    }
}

impl Client {
    /// Starts a shim and sends it nothing.
    pub(crate) fn spawn(shim: &mut Command) -> Client {
        let mut shim = shim.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, output) = (shim.stdin.take(), BufReader::new(shim.stdout.take().unwrap()));
        Client { shim, input, output, last_id: 0, inbox: Vec::new() }
    }

    pub(crate) fn initialized(mut self) -> Client {
        let reply = self.initialize("2025-06-18");
        assert!(reply["result"].is_object(), "{reply}");
        self
    }

    pub(crate) fn initialize(&mut self, revision: &str) -> Value {
        let reply = self.request("initialize", initialize_parameters(revision));
        self.send(json!({"method": "notifications/initialized"}));
        reply
    }

    pub(crate) fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.send_line(&message.to_string());
    }

    pub(crate) fn send_line(&mut self, line: &str) {
        self.input.as_ref().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// Sends a request without waiting, and gives its id for `answer`.
    pub(crate) fn begin(&mut self, method: &str, parameters: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": parameters}));
        self.last_id
    }

    /// The next message, or `None` once the shim has closed its output.
    pub(crate) fn receive(&mut self) -> Option<Value> {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        (!line.is_empty()).then(|| serde_json::from_str(&line).unwrap())
    }

    pub(crate) fn answer(&mut self, id: u64) -> Value {
        loop {
            if let Some(position) = self.inbox.iter().position(|message| message["id"] == id) {
                return self.inbox.remove(position);
            }
            let message = self.receive().expect("the shim closed its output");
            self.inbox.push(message);
        }
    }

    /// The whole JSON-RPC response.
    pub(crate) fn request(&mut self, method: &str, parameters: Value) -> Value {
        let id = self.begin(method, parameters);
        self.answer(id)
    }

    /// The envelope of a tool call.
    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> Value {
        envelope(&self.request("tools/call", json!({"name": tool, "arguments": arguments})))
    }

    /// The `data` of a tool call that must succeed.
    pub(crate) fn data(&mut self, tool: &str, arguments: Value) -> Value {
        let mut envelope = self.call(tool, arguments);
        assert_eq!(envelope["status"], "ok", "{envelope}");
        envelope["data"].take()
    }

    /// The layer kind that holds the active definition of `symbol`, or else the error's code.
    pub(crate) fn defined_in(&mut self, symbol: &str) -> String {
        let envelope = self.call("source_lookup", json!({"symbol": symbol}));
        let layer = envelope["data"]["definitions"][0]["rootKind"].as_str();
        layer.or(envelope["code"].as_str()).unwrap().to_owned()
    }

    pub(crate) fn close_input(&mut self) {
        self.input = None;
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.shim.kill().and_then(|()| self.shim.wait());
    }
}

/// Each tool's examples. Those that would write are made previews, and the job tools have none that run.
pub(crate) fn examples() -> Vec<(&'static str, Value)> {
    let mut calls = Vec::new();
    for tool in hoi4d_daemon::catalog().tools.iter().filter(|tool| tool.family != "job") {
        assert!(!tool.examples.is_empty(), "{} has no example", tool.name);
        for example in &tool.examples {
            let mut arguments: Value = serde_json::from_str(example).unwrap();
            if tool.access == hoi4d_tool::Access::Write {
                (arguments["apply"], arguments["preview"]) = (false.into(), true.into());
            }
            calls.push((tool.name, arguments));
        }
    }
    calls
}

/// Sorted.
pub(crate) fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect();
    entries.sort();
    entries
        .into_iter()
        .flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] })
        .collect()
}

/// Times are kept, since the index does not trust those of files that were written a moment ago.
pub(crate) fn copy_tree(from: &Path, to: &Path) {
    for file in files_under(from) {
        let copy = to.join(file.strip_prefix(from).unwrap());
        std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
        let mut copy = std::fs::File::create(copy).unwrap();
        copy.write_all(&std::fs::read(&file).unwrap()).unwrap();
        copy.set_modified(file.metadata().unwrap().modified().unwrap()).unwrap();
    }
}

pub(crate) fn initialize_parameters(revision: &str) -> Value {
    let client = json!({"name": "test", "version": "1"});
    json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": client})
}

/// The envelope in the text of a response to `tools/call`.
pub(crate) fn envelope(response: &Value) -> Value {
    let text = response["result"]["content"][0]["text"].as_str();
    serde_json::from_str(text.unwrap_or_else(|| panic!("no tool result: {response}"))).unwrap()
}

pub(crate) fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

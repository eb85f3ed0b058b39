//! Starting, sharing, stopping and outliving the daemon.

use std::process::Stdio;

use hoi4d_protocol::{ClientOptions, Connection, Hello, Home, PROTOCOL, Purpose};
use serde_json::json;

use crate::harness::{Client, HOI4D, SHIM, Sandbox, wait_until};

fn sandbox_with_mod() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.small_mod("one", "raise_morale");
    sandbox
}

#[test]
fn twenty_shims_at_once_give_one_daemon_even_over_a_stale_socket() {
    let sandbox = sandbox_with_mod();
    sandbox.stdout(&["start"]);
    sandbox.kill_daemon();
    let mut clients: Vec<Client> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..20).map(|_| scope.spawn(|| sandbox.connect_in("one"))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert!(clients.iter_mut().all(|client| client.defined_in("raise_morale") == "mod"));
    assert_eq!(sandbox.status()["clients"], 20);
    assert_eq!(sandbox.stdout(&["logs"]).matches("started as process").count(), 2);
    clients.clear();
    wait_until("the clients are forgotten", || sandbox.status()["clients"] == 0);
}

#[test]
fn the_same_shim_works_after_a_crash_and_after_a_stop() {
    let sandbox = sandbox_with_mod();
    let mut client = sandbox.connect_in("one");
    assert_eq!(client.defined_in("raise_morale"), "mod");
    sandbox.kill_daemon();
    assert_eq!(client.defined_in("raise_morale"), "mod");
    sandbox.stdout(&["stop"]);
    assert_eq!(sandbox.run(&["status"]).status.code(), Some(3));
    assert_eq!(client.defined_in("raise_morale"), "mod");
    assert_eq!(sandbox.status()["filesParsed"], 0, "a stop saves the index");
    assert_eq!(client.inbox, [] as [serde_json::Value; 0], "a replayed handshake is not shown");
}

#[test]
fn an_idle_daemon_leaves_its_attached_shim_and_comes_back() {
    let sandbox = sandbox_with_mod();
    let mut client = sandbox.connect_in("one");
    sandbox.configure(json!({"daemonIdleExitMinutes": 0.001}));
    wait_until("the daemon has left", || sandbox.status()["running"] == false);
    sandbox.configure(json!({}));
    assert_eq!(client.defined_in("raise_morale"), "mod");
}

#[cfg(unix)]
#[test]
fn a_daemon_whose_folder_is_deleted_makes_way_for_the_next() {
    let sandbox = sandbox_with_mod();
    let mut first = sandbox.connect_in("one");
    std::fs::remove_dir_all(sandbox.path("home/run")).unwrap();
    let _second = sandbox.connect_in("one");
    let next = sandbox.status()["pid"].take();
    wait_until("both clients share a daemon", || {
        assert_eq!(first.defined_in("raise_morale"), "mod");
        sandbox.status()["clients"] == 2
    });
    assert_eq!(sandbox.status()["pid"], next);
}

#[test]
fn a_foreground_daemon_is_never_idle_and_has_no_rival() {
    let sandbox = sandbox_with_mod();
    sandbox.configure(json!({"daemonIdleExitMinutes": 1e-9}));
    let mut daemon = sandbox.command(HOI4D).arg("serve").stderr(Stdio::null()).spawn().unwrap();
    // Each status applies the config, and so would set off an idle exit.
    wait_until("it serves", || sandbox.status()["running"] == true);
    let rival = sandbox.run(&["serve"]);
    assert!(String::from_utf8_lossy(&rival.stderr).contains("already runs"), "{rival:?}");
    assert_eq!(sandbox.status()["pid"], daemon.id());
    sandbox.stdout(&["stop"]);
    assert!(daemon.wait().unwrap().success());
}

#[test]
fn a_shim_answers_what_it_was_sent_and_then_ends_with_its_input() {
    let sandbox = sandbox_with_mod();
    let mut client = sandbox.connect_in("one");
    let id = client.begin("tools/call", json!({"name": "mod_index"}));
    client.close_input();
    assert_eq!(client.answer(id)["result"]["isError"], false);
    assert_eq!(client.receive(), None, "the daemon holds none of the client's pipes");
    assert!(client.shim.wait().unwrap().success());
    assert_eq!(sandbox.status()["running"], true);
}

#[test]
fn a_shim_leaves_when_idle_if_asked_to() {
    let by_variable = Sandbox::new().with_variable("HOI4_AGENT_STDIO_IDLE_EXIT_MINUTES", "0.02");
    let by_config = Sandbox::new();
    by_config.configure(json!({"stdioIdleExitMinutes": 0.02}));
    for mut client in [by_variable.connect(&[]), by_config.connect(&[])] {
        assert_eq!(client.receive(), None);
    }
}

#[cfg(unix)]
#[test]
fn the_daemon_keeps_no_extra_pipe_of_its_client() {
    let sandbox = Sandbox::new();
    let mut shell = sandbox.command("sh");
    let output = shell.args(["-c", "\"$0\" start 7>&1", HOI4D]).output().unwrap();
    assert!(output.status.success());
    assert_eq!(sandbox.status()["running"], true);
}

#[cfg(unix)]
#[test]
fn a_shim_follows_its_parent_when_its_input_was_leaked() {
    let sandbox = Sandbox::new();
    let script = "exec 3<&0; \"$0\" <&3 & wait";
    let mut client = Client::spawn(sandbox.command("sh").args(["-c", script, SHIM])).initialized();
    client.shim.kill().unwrap();
    assert_eq!(client.receive(), None);
}

#[cfg(unix)]
#[test]
fn the_socket_is_private_however_long_the_home_is() {
    use std::os::unix::fs::PermissionsExt;
    for name in ["home".to_owned(), "h".repeat(150)] {
        let sandbox = Sandbox::new();
        let home = sandbox.path(&name);
        let sandbox = sandbox.with_variable("HOI4D_HOME", home);
        sandbox.stdout(&["start"]);
        let socket = std::path::PathBuf::from(sandbox.status()["endpoint"].as_str().unwrap());
        assert_eq!(socket.parent().unwrap().metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn a_daemon_tells_a_stranger_its_version_and_makes_way_when_asked() {
    let sandbox = sandbox_with_mod();
    let mut client = sandbox.connect_in("one");
    let (home, first) = (Home::at(&sandbox.path("home")).unwrap(), sandbox.status()["pid"].clone());
    let newer = |purpose| Hello { protocol: 999, ..Hello::new(purpose, ClientOptions::default()) };
    let mut refused = Connection::open(&home, &newer(Purpose::Mcp)).unwrap().unwrap();
    assert_eq!((refused.welcome.protocol, refused.receive_line()), (PROTOCOL, None));
    let mut asked = Connection::open(&home, &newer(Purpose::Retire)).unwrap().unwrap();
    assert_eq!(asked.receive(), Some(true));
    asked.wait_for_close();
    assert_eq!(client.defined_in("raise_morale"), "mod");
    assert_ne!(sandbox.status()["pid"], first);
}

#[test]
fn a_daemon_that_cannot_start_gives_a_code_and_no_hang() {
    let sandbox = Sandbox::new();
    sandbox.write("home", "a file where a folder must be");
    let mut client = Client::spawn(sandbox.command(SHIM).stderr(Stdio::null()));
    let message = client.initialize("2025-06-18")["error"]["message"].to_string();
    assert!(message.contains("DAEMON_START_FAILED"), "{message}");
    assert_eq!(client.call("help", json!({}))["code"], "DAEMON_START_FAILED");
}

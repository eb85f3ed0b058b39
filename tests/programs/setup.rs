//! Set-up: discovery on an invented machine, the config and entries it writes, and the service.

use serde_json::{Value, json};

use crate::harness::{Client, SHIM, Sandbox};

#[test]
fn each_client_gets_an_entry_that_runs() {
    let sandbox = Sandbox::new();
    sandbox.small_mod("one", "raise_morale");
    let entry =
        |client| sandbox.stdout(&["setup", "--print-client-config", client, "--mod-root", "one"]);
    for client in ["claude-code", "claude-desktop", "cursor", "vscode", "gemini"] {
        let settings: Value = serde_json::from_str(&entry(client)).unwrap();
        let server = &settings[if client == "vscode" { "servers" } else { "mcpServers" }]["hoi4d"];
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        assert!(std::path::Path::new(&text(&server["command"])).is_absolute());
        let mut shim = sandbox.command(text(&server["command"]));
        shim.args(server["args"].as_array().unwrap().iter().map(text));
        shim.env("HOI4D_HOME", text(&server["env"]["HOI4D_HOME"]))
            .current_dir(std::env::temp_dir());
        assert_eq!(Client::spawn(&mut shim).initialized().defined_in("raise_morale"), "mod");
    }
    assert!(
        entry("codex").starts_with(&format!("[mcp_servers.hoi4d]\ncommand = {}\n", json!(SHIM)))
    );
}

#[test]
fn a_diagnosis_makes_a_round_trip_and_shows_no_private_path() {
    let sandbox = Sandbox::new();
    sandbox.small_mod("private name/one", "raise_morale");
    let private = sandbox.path("");
    let private = private.file_name().unwrap().to_str().unwrap();
    let report = sandbox.stdout(&["setup", "--diagnose", "--mod-root", "private name/one"]);
    assert!(
        report.contains("tools and called one") && report.contains("<mod>, from a flag"),
        "{report}"
    );
    let broken = sandbox.run(&["setup", "--diagnose", "--mod-root", "private name/gone"]);
    let broken_report = String::from_utf8(broken.stdout).unwrap();
    assert!(broken.status.code() == Some(1) && broken_report.contains("WORKSPACE_INACCESSIBLE"));
    for report in [report, broken_report] {
        assert!(!report.contains(private) && !report.contains("private name"), "{report}");
    }
}

/// Windows finds these folders through the registry, which a test must not change.
#[cfg(unix)]
mod on_an_invented_machine {
    use super::*;

    const GAME: &str = "steamapps/common/Hearts of Iron IV";
    const USER: &str = "user/OneDrive/Documents/Paradox Interactive/Hearts of Iron IV";

    fn machine() -> Sandbox {
        let sandbox = Sandbox::new();
        let user = sandbox.path("user");
        let sandbox = sandbox.with_variable("HOME", user).with_variable("HOI4D_DISCOVERY", "on");
        let sandbox =
            sandbox.with_variable("XDG_DATA_HOME", "").with_variable("XDG_CONFIG_HOME", "");
        let libraries =
            format!("\"libraryfolders\" {{ \"1\" {{ \"path\" {:?} }} }}", sandbox.path("disk"));
        sandbox.write("user/.steam/steam/steamapps/libraryfolders.vdf", libraries);
        install(&sandbox, "disk");
        sandbox.write(&format!("{USER}/logs/error.log"), "");
        sandbox.small_mod("one", "raise_morale");
        sandbox
    }

    fn install(sandbox: &Sandbox, library: &str) {
        sandbox.write(
            &format!("{library}/{GAME}/launcher-settings.json"),
            r#"{"version": "Test v9"}"#,
        );
        sandbox
            .write(&format!("{library}/{GAME}/common/scripted_effects/a.txt"), "from_game = { }");
    }

    #[test]
    fn the_game_user_folder_and_dependencies_are_found_with_no_configuration() {
        let sandbox = machine();
        sandbox.small_mod(&format!("{USER}/mod/base"), "from_base");
        sandbox
            .write(&format!("{USER}/mod/base.mod"), "\u{feff}name=\"Base\"\r\npath=\"mod/base/\"");
        sandbox.write(
            &format!("{USER}/mod/base/descriptor.mod"),
            "dependencies = { \"Art\" \"Base\" }",
        );
        sandbox.small_mod("disk/steamapps/workshop/content/394360/77", "from_workshop");
        sandbox.write(&format!("{USER}/mod/ugc_77.mod"), "name=\"Art\"\npath=\"C:/Moved/77\"");
        let mut client = sandbox.connect_in("one");
        assert_eq!(
            [client.defined_in("from_game"), client.defined_in("from_base")],
            ["game", "SYMBOL_NOT_FOUND"]
        );
        sandbox.write("one/descriptor.mod", "dependencies = { \"Base\" \"Absent\" }");
        assert_eq!(
            [client.defined_in("from_base"), client.defined_in("from_workshop")],
            ["dependency"; 2]
        );
        let status = sandbox.stdout(&["status"]);
        for expected in [
            "from a Steam library",
            "OneDrive",
            "the launcher's .mod files",
            "`Absent` is not loaded",
        ] {
            assert!(status.contains(expected), "{expected} is not in {status}");
        }
        let found = sandbox.stdout(&["setup", "--discover"]);
        assert!(found.contains("(used), Test v9") && found.contains("Art: "), "{found}");
    }

    #[test]
    fn two_installs_are_reported_and_only_steams_own_is_preferred() {
        let sandbox = machine();
        install(&sandbox, "user/.steam/steam");
        let lookup =
            || sandbox.connect_in("one").call("source_lookup", json!({"symbol": "from_game"}));
        let undecided = lookup();
        assert!(
            undecided["status"] == "error"
                && undecided["diagnostics"].to_string().contains("none is used")
        );
        sandbox
            .write("disk/steamapps/appmanifest_394360.acf", r#""AppState" { "appid" "394360" }"#);
        let decided = lookup();
        assert!(
            decided["status"] == "ok"
                && decided["diagnostics"].to_string().contains("keeps up to date")
        );
    }

    #[test]
    fn init_writes_a_config_that_works_and_keeps_one_that_exists() {
        let sandbox = machine();
        sandbox.stdout(&["setup", "--init", "--mod-root", "one"]);
        assert!(!sandbox.run(&["setup", "--init"]).status.success());
        let sandbox = sandbox.with_variable("HOI4D_DISCOVERY", "off");
        let mut client = sandbox.connect_in("user");
        assert_eq!(
            [client.defined_in("raise_morale"), client.defined_in("from_game")],
            ["mod", "game"]
        );
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn the_service_is_installed_and_removed() {
        let sandbox = machine();
        let systemctl = sandbox.path("bin/systemctl");
        sandbox.write("bin/.keep", "");
        // A stand-in that accepts every command.
        std::os::unix::fs::symlink("/bin/true", &systemctl).unwrap();
        let sandbox = sandbox.with_variable("PATH", systemctl.parent().unwrap());
        let units = || {
            std::fs::read_dir(sandbox.path("user/.config/systemd/user")).map_or(0, Iterator::count)
        };
        assert!(
            sandbox.stdout(&["service", "install", "--dry-run"]).contains("\"serve\" \"--home\"")
        );
        assert_eq!(units(), 0);
        assert!(sandbox.stdout(&["service", "install"]).contains("systemctl --user enable --now"));
        assert_eq!(units(), 1);
        sandbox.stdout(&["service", "uninstall"]);
        assert_eq!(units(), 0);
    }
}

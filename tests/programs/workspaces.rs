//! Which mod and game a call gets: flags, environment, config file and working directory.

use serde_json::json;

use crate::harness::{Client, SHIM, Sandbox};

fn two_mods() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.small_mod("mods/First Mod", "first");
    sandbox.small_mod("mods/second", "second");
    sandbox.write("elsewhere/notes.txt", "");
    sandbox
}

/// The id of the workspace that answers, or else the error's code.
fn chosen(client: &mut Client, requested: &str) -> String {
    let reply = client.call("mod_index", json!({"workspaceId": requested}));
    reply[if reply["status"] == "ok" { "workspaceId" } else { "code" }].as_str().unwrap().into()
}

#[test]
fn the_working_directory_picks_the_mod() {
    let sandbox = two_mods();
    sandbox.write("bare/common/scripted_effects/a.txt", "a = { }");
    sandbox.write("bare/gfx/interface/a.gfx", "");
    sandbox.small_mod("repository/content", "inner");
    let cases = [
        ("mods/First Mod/common/scripted_effects", "first_mod"),
        ("bare/gfx", "bare"),
        ("repository", "content"),
        ("mods", "WORKSPACE_CONTEXT_AMBIGUOUS"),
        ("elsewhere", "WORKSPACE_CONTEXT_NOT_FOUND"),
    ];
    for (folder, expected) in cases {
        assert_eq!(chosen(&mut sandbox.connect_in(folder), "current"), expected, "in {folder}");
    }
    assert_eq!(chosen(&mut sandbox.connect_in("mods"), "SECOND"), "second");
    assert_eq!(sandbox.connect_in("elsewhere").call("help", json!({}))["status"], "ok");
}

#[test]
fn the_config_names_workspaces_and_applies_without_a_restart() {
    let sandbox = two_mods();
    let mut client = sandbox.connect_in("elsewhere");
    let named = json!([{"id": "main", "root": "../mods/second"}]);
    sandbox.configure(json!({"workspaces": named}));
    assert_eq!(chosen(&mut client, "current"), "main");
    sandbox.configure(json!({"workspaces": named, "modRoots": ["../mods"]}));
    assert_eq!(chosen(&mut client, "current"), "WORKSPACE_CONTEXT_AMBIGUOUS");
    assert_eq!(chosen(&mut client, "mod_First Mod"), "first_mod");
    let unknown = client.call("mod_index", json!({"workspaceId": "third"}));
    assert_eq!(unknown["code"], "WORKSPACE_NOT_REGISTERED");
    assert_eq!(unknown["workspaces"], json!(["first_mod", "main"]));
    sandbox.configure(
        json!({"workspaces": named, "modRoots": ["../mods"], "defaultWorkspace": "main"}),
    );
    assert_eq!(chosen(&mut client, "current"), "main");
    assert_eq!(chosen(&mut sandbox.connect_in("mods/First Mod"), "current"), "first_mod");
}

#[test]
fn a_folder_in_two_configured_mods_is_ambiguous_but_a_worktree_is_its_own() {
    let sandbox = two_mods();
    sandbox.small_mod("mods/second/inner", "inner");
    sandbox.small_mod("mods/second/worktree", "other");
    sandbox.configure(json!({"workspaces": [
        {"id": "outer", "root": "../mods/second"}, {"id": "inner", "root": "../mods/second/inner"},
    ]}));
    assert_eq!(
        chosen(&mut sandbox.connect_in("mods/second/inner"), "current"),
        "WORKSPACE_CONTEXT_AMBIGUOUS"
    );
    assert_eq!(chosen(&mut sandbox.connect_in("mods/second/worktree"), "current"), "worktree");
}

#[test]
fn a_flag_beats_the_environment_which_beats_the_config_for_that_client_alone() {
    let sandbox = two_mods();
    for game in ["by_flag", "by_variable", "by_config"] {
        sandbox.write(&format!("{game}/common/scripted_effects/a.txt"), format!("{game} = {{ }}"));
    }
    sandbox.configure(json!({"gameRoot": "../by_config"}));
    let connect = |flags: &[&str]| {
        let mut shim = sandbox.command(SHIM);
        shim.env("HOI4_GAME_ROOT", "by_variable").env("HOI4D_MOD_ROOT", "mods/second");
        Client::spawn(shim.args(flags)).initialized()
    };
    // The first of these starts the daemon, which so inherits the variables.
    assert_eq!(connect(&[]).defined_in("by_variable"), "game");
    assert_eq!(connect(&["--game-root", "by_flag"]).defined_in("by_flag"), "game");
    let mut plain = sandbox.connect_in("mods/First Mod");
    assert_eq!([plain.defined_in("by_config"), plain.defined_in("first")], ["game", "mod"]);
    assert_eq!(plain.defined_in("by_variable"), "SYMBOL_NOT_FOUND");
}

#[test]
fn mistakes_in_paths_and_configs_are_named() {
    let sandbox = two_mods();
    let failure = |flags: &[&str]| sandbox.connect(flags).call("mod_index", json!({})).to_string();
    let missing = failure(&["--mod-root", "mods/second", "--game-root", "gone"]);
    assert!(
        missing.contains("WORKSPACE_INACCESSIBLE") && missing.contains("from a flag"),
        "{missing}"
    );
    assert!(failure(&["--config", "gone.json"]).contains("CONFIG_READ_FAILED"));
    sandbox.configure(json!({"gameRot": "x"}));
    let misspelt = failure(&["--mod-root", "mods/second"]);
    assert!(misspelt.contains("CONFIG_INVALID") && misspelt.contains("`gameRoot`"), "{misspelt}");
}

#[test]
fn a_clients_own_config_sets_its_roots_and_nothing_daemon_wide() {
    let sandbox = two_mods();
    let config = json!({"scanMaxFiles": 1, "plugins": [], "workspaces": [{"id": "mine", "root": "mods/second"}]});
    sandbox.write("own.json", config.to_string());
    let mut client = sandbox.connect(&["--config", "own.json"]);
    let first = client.call("mod_index", json!({}));
    let notes = first["diagnostics"].to_string();
    assert!(
        first["workspaceId"] == "mine"
            && notes.contains("plugins")
            && notes.contains("scanMaxFiles")
    );
    assert_eq!(client.call("mod_index", json!({})).get("diagnostics"), None, "notes come once");
}

#[test]
fn scan_limits_apply_without_a_restart() {
    let sandbox = two_mods();
    let mut client = sandbox.connect_in("mods/second");
    for (key, code) in [("scanMaxFiles", "SCAN_PATTERN_LIMIT"), ("scanMaxBytes", "SCAN_BYTE_LIMIT")]
    {
        sandbox.configure(json!({key: 1}));
        assert_eq!(chosen(&mut client, "current"), code);
    }
    sandbox.configure(json!({}));
    assert_eq!(chosen(&mut client, "current"), "second");
}

#[cfg(unix)]
#[test]
fn a_mod_reached_through_a_link_is_the_same_workspace() {
    let sandbox = two_mods();
    std::os::unix::fs::symlink(sandbox.path("mods/second"), sandbox.path("link")).unwrap();
    assert_eq!(sandbox.connect(&["--mod-root", "link"]).defined_in("second"), "mod");
    assert_eq!(sandbox.connect_in("link/common").defined_in("second"), "mod");
    assert_eq!(sandbox.status()["workspaces"].as_array().unwrap().len(), 1);
}

#[test]
fn zipped_dlc_is_read_and_a_damaged_archive_is_named() {
    let sandbox = Sandbox::new();
    sandbox.small_mod("mod", "own");
    sandbox.write("game/dlc/dlc001_a/dlc001.dlc", "archive = \"dlc/dlc001_a/dlc001.zip\"");
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let picture = include_bytes!("../../docs/example/game/gfx/interface/goals/works.png");
    let sprite =
        b"spriteTypes = { spriteType = { name = GFX_zipped texturefile = \"gfx/a.png\" } }";
    for (name, content) in
        [("interface/a.gfx", &sprite[..]), ("gfx/a.png", picture), ("../out.gfx", sprite)]
    {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut zip, content).unwrap();
    }
    sandbox.write("game/dlc/dlc001_a/dlc001.zip", zip.finish().unwrap().into_inner());
    sandbox.write(
        "mod/common/national_focus/a.txt",
        "focus_tree = { id = t focus = { id = f icon = GFX_zipped } }",
    );
    let mut client = sandbox.connect(&["--mod-root", "mod", "--game-root", "game"]);
    assert_eq!(client.defined_in("GFX_zipped"), "dlc");
    let picture = client.data("focus_render", json!({"treeId": "t"}))["picture"].to_string();
    assert!(!picture.contains("gfx/a.png") && !picture.contains("GFX_zipped"), "{picture}");

    sandbox.write("game/dlc/dlc001_a/dlc001.zip", "damaged");
    let reply = client.call("source_lookup", json!({"symbol": "GFX_zipped"}));
    assert_eq!(
        (&reply["code"], &reply["diagnostics"][0]["path"]),
        (&json!("SYMBOL_NOT_FOUND"), &json!("dlc001.zip"))
    );
}

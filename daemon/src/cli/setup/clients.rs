//! The entry that each MCP client needs in its own settings.

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub(super) enum McpClient {
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    #[value(alias = "vs-code")]
    Vscode,
    #[value(alias = "gemini-cli")]
    Gemini,
}

/// How to run the shim. The program's path is absolute, since clients often have no `PATH`.
pub(super) struct ShimCommand {
    pub(super) program: String,
    pub(super) arguments: Vec<String>,
    pub(super) home: Option<String>,
    /// The mod here, for a client that has no working directory of its own.
    pub(super) current_mod: Option<String>,
}

impl McpClient {
    /// Where the entry goes.
    pub(super) fn destination(self) -> &'static str {
        match self {
            McpClient::ClaudeCode => "Claude Code: .mcp.json in the mod's folder",
            McpClient::ClaudeDesktop => {
                "Claude Desktop: claude_desktop_config.json (Settings, Developer, Edit Config)"
            }
            McpClient::Codex => "Codex: ~/.codex/config.toml",
            McpClient::Cursor => "Cursor: ~/.cursor/mcp.json",
            McpClient::Vscode => "VS Code: .vscode/mcp.json in the mod's folder",
            McpClient::Gemini => "Gemini CLI: ~/.gemini/settings.json",
        }
    }

    pub(super) fn entry(self, shim: &ShimCommand) -> String {
        let mut arguments = shim.arguments.clone();
        let mod_root = match self {
            McpClient::ClaudeDesktop => shim.current_mod.as_deref(),
            McpClient::Cursor | McpClient::Vscode => Some("${workspaceFolder}"),
            _ => None,
        };
        if let Some(root) = mod_root.filter(|_| !arguments.iter().any(|word| word == "--mod-root"))
        {
            arguments.extend(["--mod-root".to_owned(), root.to_owned()]);
        }
        let mut server = json!({"command": shim.program, "args": arguments});
        if let Some(home) = &shim.home {
            server["env"] = json!({"HOI4D_HOME": home});
        }
        match self {
            McpClient::Codex => toml(&server),
            McpClient::Vscode => {
                server["type"] = "stdio".into();
                format!("{:#}", json!({"servers": {"hoi4d": server}}))
            }
            _ => format!("{:#}", json!({"mcpServers": {"hoi4d": server}})),
        }
    }
}

/// A JSON string or list of strings is also valid TOML.
fn toml(server: &Value) -> String {
    let (command, arguments) = (&server["command"], &server["args"]);
    let mut text = format!("[mcp_servers.hoi4d]\ncommand = {command}\nargs = {arguments}");
    if let Some(home) = server["env"].get("HOI4D_HOME") {
        text += &format!("\nenv = {{ HOI4D_HOME = {home} }}");
    }
    text
}

//! The dispatcher and the MCP server with tools made for the purpose: one that never ends, one
//! that panics, one that says too much, one that draws and one that writes.

use std::sync::Arc;

use hoi4d_protocol::{ClientOptions, Home};
use hoi4d_tool::{Artifact, Catalog, Context, Feature, Reply, Tool, ToolError};
use rmcp::ServiceExt;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

use super::McpServer;
use crate::client::{Client, Remote};
use crate::config::Grant;
use crate::daemon::Daemon;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Nothing {}

fn endless(context: &Context<'_>, _: Nothing) -> Result<Reply, ToolError> {
    context.host.progress(1, 77);
    loop {
        context.check_cancelled()?;
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}

fn picture(context: &Context<'_>, _: Nothing) -> Result<Reply, ToolError> {
    let root = context.snapshot.roots().mod_root.display().to_string();
    let legend =
        Artifact { name: "legend.txt".into(), mime_type: "text/plain", bytes: root.clone().into() };
    Ok(Reply {
        image: Some(vec![1, 2, 3]),
        artifacts: vec![legend],
        ..Reply::ok("DRAWN", json!({"root": root}))
    })
}

fn catalog() -> Catalog {
    let tool = |name, run: fn(&Context<'_>, Nothing) -> _| Tool::new("test", name, "", run);
    let mut tools = vec![
        tool("endless", endless),
        tool("picture", picture),
        tool("buggy", |_, _| panic!("on purpose")),
        tool("wordy", |_, _| {
            Ok(Reply::ok("LISTED", json!({"rows": vec!["é row"; 20_000], "total": 20_000})))
        }),
        tool("writer", |_, _| Ok(Reply::ok("WRITTEN", ()))).writes(),
    ];
    tools.extend(crate::jobs::tools::declarations());
    Catalog::new([Feature { tools, ..Feature::default() }])
}

struct Fixture {
    daemon: Arc<Daemon>,
    _folder: tempfile::TempDir,
}

struct Session {
    stream: BufReader<DuplexStream>,
    last_id: u64,
}

impl Fixture {
    fn new() -> Fixture {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("one")).unwrap();
        std::fs::write(folder.path().join("one/descriptor.mod"), "").unwrap();
        let config = json!({"discovery": false, "workspaces": [{"id": "one", "root": "one"}]});
        std::fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
        let daemon = Daemon::open(&Home::at(folder.path()).unwrap(), catalog());
        Fixture { daemon: Arc::new(daemon), _folder: folder }
    }

    async fn session(&self, client: Client, capabilities: Value) -> Session {
        let (ours, theirs) = tokio::io::duplex(1 << 16);
        let server = McpServer::local(self.daemon.clone(), client);
        tokio::spawn(async { server.serve(theirs).await.unwrap().waiting().await });
        let mut session = Session { stream: BufReader::new(ours), last_id: 0 };
        let info = json!({"name": "test", "version": "1"});
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": info});
        session.request("initialize", hello).await;
        session
    }

    async fn local(&self) -> Session {
        self.session(Client::local(ClientOptions::default()), json!({})).await
    }

    async fn remote(&self, grant: Value, has_write_scope: bool) -> Session {
        let grant: Grant = serde_json::from_value(grant).unwrap();
        self.session(Client::remote(Remote { grant, has_write_scope }), json!({})).await
    }

    /// Returns once no call and no job is left running.
    async fn all_work_ended(&self) {
        self.daemon.activity.retire();
        self.daemon.activity.drained().await;
    }
}

impl Drop for Fixture {
    /// A failed test must not leave the runtime waiting for `endless`.
    fn drop(&mut self) {
        self.daemon.abandoning.store(true, std::sync::atomic::Ordering::Relaxed);
    }
}

impl Session {
    async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.stream.write_all(format!("{message}\n").as_bytes()).await.unwrap();
    }

    async fn receive(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut line = String::new();
            self.stream.read_line(&mut line).await.unwrap();
            let message = serde_json::from_str(&line).unwrap();
            if wanted(&message) {
                return message;
            }
        }
    }

    async fn request(&mut self, method: &str, parameters: Value) -> Value {
        self.last_id += 1;
        let id = self.last_id;
        self.send(json!({"id": id, "method": method, "params": parameters})).await;
        self.receive(|message| message["id"] == id).await
    }

    async fn result(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": tool, "arguments": arguments})).await["result"]
            .take()
    }

    async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.result(tool, arguments).await;
        let text = result["content"][0]["text"].as_str().unwrap();
        assert!(text.len() <= 32_000);
        serde_json::from_str(text).unwrap()
    }

    /// The artifact's text, or the error's code.
    async fn read(&mut self, link: &Value) -> String {
        let response = self.request("resources/read", json!({"uri": link["uri"]})).await;
        let text = response["result"]["contents"][0]["text"].as_str();
        text.or(response["error"]["data"]["code"].as_str()).unwrap().to_owned()
    }
}

#[tokio::test]
async fn a_long_call_delays_no_other_and_stops_when_cancelled() {
    let fixture = Fixture::new();
    let mut session = fixture.local().await;
    let parameters = json!({"name": "endless", "_meta": {"progressToken": 1}});
    session.send(json!({"id": "long", "method": "tools/call", "params": parameters})).await;
    session.receive(|message| message["params"]["message"] == "Working").await;
    assert_eq!(session.call("picture", json!({})).await["status"], "ok");
    session
        .send(json!({"method": "notifications/cancelled", "params": {"requestId": "long"}}))
        .await;
    fixture.all_work_ended().await;
}

#[tokio::test]
async fn a_panic_fails_its_call_alone() {
    let fixture = Fixture::new();
    let mut session = fixture.local().await;
    assert_eq!(session.call("buggy", json!({})).await["code"], "INTERNAL_ERROR");
    assert_eq!(session.call("buggy", json!({"requestKey": "k"})).await["code"], "INTERNAL_ERROR");
    assert_eq!(session.call("picture", json!({})).await["status"], "ok");
}

#[tokio::test]
async fn an_overflowing_reply_is_cut_and_kept_whole_in_an_artifact() {
    let fixture = Fixture::new();
    let mut session = fixture.local().await;
    let reply = session.call("wordy", json!({})).await;
    assert_eq!(
        [&reply["status"], &reply["code"], &reply["originalCode"]],
        ["ok", "MCP_RESPONSE_TRUNCATED", "LISTED"]
    );
    let shown = reply["data"]["rows"].as_array().unwrap().len();
    assert_eq!(
        reply["truncated"],
        json!([{"field": "data.rows", "shown": shown, "total": 20_000}])
    );
    let whole = session.read(&reply["artifacts"][0]).await;
    assert_eq!(
        whole,
        std::fs::read_to_string(reply["artifacts"][0]["path"].as_str().unwrap()).unwrap()
    );
    assert_eq!(whole.parse::<Value>().unwrap()["data"]["rows"].as_array().unwrap().len(), 20_000);

    let id = session.call("wordy", json!({"background": true})).await["data"]["jobId"].take();
    let job = session.call("job_inspect", json!({"jobId": id, "waitSeconds": 50})).await;
    assert_eq!(job["data"]["result"], reply, "a job's result is not cut twice");
    let refusal = session.call(&"x".repeat(100_000), json!({})).await;
    assert_eq!(refusal["code"], "TOOL_NOT_FOUND");
}

#[tokio::test]
async fn an_image_comes_without_structured_content_also_from_a_job() {
    let fixture = Fixture::new();
    let mut session = fixture.local().await;
    let id = session.call("picture", json!({"background": true})).await["data"]["jobId"].take();
    for (tool, arguments) in
        [("picture", json!({})), ("job_inspect", json!({"jobId": id, "waitSeconds": 50}))]
    {
        let result = session.result(tool, arguments).await;
        assert_eq!(
            result["content"][1],
            json!({"type": "image", "data": "AQID", "mimeType": "image/png"})
        );
        assert_eq!(result.get("structuredContent"), None);
    }
}

#[tokio::test]
async fn a_job_outlives_its_client_and_stops_for_another() {
    let fixture = Fixture::new();
    let started = fixture.local().await.call("endless", json!({"background": true})).await;
    let (mut other, job) = (fixture.local().await, json!({"jobId": started["data"]["jobId"]}));
    while other.call("job_inspect", job.clone()).await["data"]["progress"]["total"] != 77 {}
    assert!(!fixture.daemon.activity.retire(), "a running job keeps the daemon");
    other.call("job_cancel", job.clone()).await;
    fixture.all_work_ended().await;
    let (id, local) = (job["jobId"].as_str().unwrap(), Client::local(ClientOptions::default()));
    let stored = crate::jobs::find(&fixture.daemon, &local, id, Default::default()).unwrap();
    assert_eq!(stored.state, crate::jobs::State::Cancelled);
}

#[tokio::test]
async fn a_stopping_daemon_leaves_its_jobs_interrupted() {
    let fixture = Fixture::new();
    let mut session = fixture.local().await;
    let id = session.call("endless", json!({"background": true})).await["data"]["jobId"].take();
    fixture.daemon.abandoning.store(true, std::sync::atomic::Ordering::Relaxed);
    let job = session.call("job_inspect", json!({"jobId": id, "waitSeconds": 50})).await;
    assert_eq!(job["code"], "JOB_INTERRUPTED");
}

#[tokio::test]
async fn a_client_that_declares_tasks_gets_one_for_a_slow_or_background_call() {
    let fixture = Fixture::new();
    let capabilities = json!({"extensions": {"io.modelcontextprotocol/tasks": {}}});
    let mut session = fixture.session(Client::local(ClientOptions::default()), capabilities).await;
    for (tool, arguments, ending) in
        [("picture", json!({"background": true}), "completed"), ("endless", json!({}), "cancelled")]
    {
        let task = json!({"taskId": session.result(tool, arguments).await["taskId"]});
        if ending == "cancelled" {
            session.request("tasks/cancel", task.clone()).await;
        }
        session.call("job_inspect", json!({"jobId": task["taskId"], "waitSeconds": 50})).await;
        let ended = session.request("tasks/get", task).await["result"].take();
        assert_eq!(ended["status"], ending);
        assert_eq!(ended["result"]["content"].is_array(), ending == "completed");
    }
    fixture.all_work_ended().await;
}

#[tokio::test]
async fn a_write_needs_both_the_grant_and_the_scope() {
    let fixture = Fixture::new();
    for (list, has_scope, code) in [
        ("workspaceIds", true, "WRITTEN"),
        ("workspaceIds", false, "AUTH_FORBIDDEN"),
        ("readOnlyWorkspaceIds", true, "AUTH_FORBIDDEN"),
    ] {
        let mut session =
            fixture.remote(json!({"principal": "ann", list: ["one"]}), has_scope).await;
        assert_eq!(session.call("writer", json!({})).await["code"], code);
        assert_eq!(session.call("writer", json!({"requestKey": "k"})).await["code"], code);
    }
}

#[tokio::test]
async fn a_remote_artifact_shows_no_path_and_needs_its_principal_and_grant() {
    let fixture = Fixture::new();
    let grant = |principal, ids: &[&str]| json!({"principal": principal, "workspaceIds": ids});
    let mut ann = fixture.remote(grant("ann", &["one"]), true).await;
    let reply = ann.call("picture", json!({})).await;
    let link = &reply["artifacts"][0];
    assert!(reply["data"]["root"] == "<mod>" && link.get("path").is_none());
    assert_eq!(ann.read(link).await, "<mod>");
    for other in [grant("bob", &["one"]), grant("ann", &[])] {
        assert_eq!(fixture.remote(other, true).await.read(link).await, "ARTIFACT_NOT_FOUND");
    }
}

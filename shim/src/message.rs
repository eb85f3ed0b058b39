//! The little that the shim must understand of JSON-RPC: who awaits an answer, and how to fail.

use hoi4d_protocol::{Failure, to_line};
use serde::Deserialize;
use serde_json::{Value, json};

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const INTERNAL_ERROR: i32 = -32603;

/// The daemon's MCP library refuses a longer line without saying which request it was.
pub(crate) const LONGEST_LINE: usize = 16 << 20;

/// The routing fields of a message. The rest is skipped without being built.
#[derive(Default, Deserialize)]
pub(crate) struct Header {
    pub(crate) id: Option<Value>,
    pub(crate) method: Option<String>,
    #[serde(default)]
    pub(crate) params: Option<Params>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Params {
    pub(crate) name: Option<Value>,
    pub(crate) request_id: Option<Value>,
}

impl Header {
    /// The header of a client's line, or the error to answer it with.
    pub(crate) fn of_client_line(line: &[u8]) -> Result<Header, Vec<u8>> {
        // The daemon drops what it cannot parse, so all of the line is checked here.
        let message: Value = serde_json::from_slice(line)
            .map_err(|cause| error(&Value::Null, PARSE_ERROR, &cause.to_string()))?;
        let invalid = |text: &str| error(&message["id"], INVALID_REQUEST, text);
        if line.len() > LONGEST_LINE {
            return Err(invalid("a message may hold 16 MiB at most"));
        }
        let id = &message["id"];
        if message["jsonrpc"] != "2.0" || !(id.is_null() || id.is_string() || id.is_i64()) {
            return Err(invalid("expected one JSON-RPC 2.0 message with a text or integer id"));
        }
        Header::deserialize(&message).map_err(|cause| invalid(&cause.to_string()))
    }
}

/// The answer to a request that could not be served. A tool call fails as a tool error, which
/// the agent gets to read.
pub(crate) fn failed(id: &Value, is_tool_call: bool, failure: &Failure) -> Vec<u8> {
    if !is_tool_call {
        return error(id, INTERNAL_ERROR, &failure.to_string());
    }
    let envelope = failure.envelope();
    let result = json!({
        "resultType": "complete",
        "content": [{"type": "text", "text": envelope.to_string()}],
        "structuredContent": envelope,
        "isError": true,
    });
    to_line(&json!({"jsonrpc": "2.0", "id": id, "result": result}))
}

fn error(id: &Value, code: i32, message: &str) -> Vec<u8> {
    to_line(&json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}))
}

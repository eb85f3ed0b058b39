//! Artifacts, read as MCP resources.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hoi4d_tool::ToolError;
use rmcp::ErrorData;
use rmcp::model::{MetaObject, ReadResourceResult, ResourceContents};
use serde_json::json;

use crate::artifacts::{Address, Page};
use crate::client::Client;
use crate::codes::ARTIFACT_NOT_FOUND;
use crate::daemon::Daemon;
use crate::dispatch::Outcome;
use crate::workspace;

pub(super) fn read(
    daemon: &Daemon,
    client: &Client,
    uri: &str,
) -> Result<ReadResourceResult, ErrorData> {
    let Page { bytes, mime_type, total_size, continuation_uri } =
        page(daemon, client, uri).map_err(protocol_error)?;
    let is_text =
        mime_type.starts_with("text/") || mime_type.ends_with("json") || mime_type.ends_with("xml");
    // A page of text that ends inside a character goes as bytes, so that pages always join up.
    let contents = match std::str::from_utf8(&bytes) {
        Ok(text) if is_text => ResourceContents::text(text, uri),
        _ => ResourceContents::blob(BASE64_STANDARD.encode(&bytes), uri),
    };
    let paging = json!({
        "totalSize": total_size,
        "complete": bytes.len() as u64 == total_size,
        "continuationUri": continuation_uri,
    });
    let paging = MetaObject(rmcp::model::object(paging));
    Ok(ReadResourceResult::new(vec![contents.with_mime_type(mime_type).with_meta(paging)]))
}

fn page(daemon: &Daemon, client: &Client, uri: &str) -> Result<Page, ToolError> {
    let address = Address::parse(uri)?;
    if !workspace::may_read(client, &daemon.config, address.workspace_key) {
        return Err(address.not_found());
    }
    daemon.artifacts.read(&client.owner(), &address)
}

/// Resources and tasks have no tool errors, so the envelope travels as a protocol error's data.
pub(super) fn protocol_error(error: ToolError) -> ErrorData {
    let message = format!("{}: {}", error.code, error.message);
    let is_missing_resource = error.is(ARTIFACT_NOT_FOUND);
    let envelope = Some(Outcome::failure(error).envelope);
    match is_missing_resource {
        true => ErrorData::resource_not_found(message, envelope),
        false => ErrorData::invalid_params(message, envelope),
    }
}

//! What a request must pass before the MCP library sees it: token, rate, load and size.
//!
//! The token is checked before any of the body is read. The library checks `Host` and `Origin`.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use hoi4d_tool::{Code, ToolError};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Incoming};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue, RETRY_AFTER, WWW_AUTHENTICATE};
use hyper::{Request, StatusCode, Uri};
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::auth::{Authenticator, Refusal};
use crate::client::{Client, Remote};
use crate::codes::{AUTH_FORBIDDEN, AUTH_INVALID, HTTP_LIMIT};
use crate::config::Http;
use crate::daemon::Daemon;
use crate::dispatch::Outcome;
use crate::mcp::McpServer;

const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";
const RATE_WINDOW: Duration = Duration::from_secs(60);

type Response = hyper::Response<BoxBody<Bytes, Infallible>>;

pub(super) struct Gate {
    pub(super) settings: Http,
    authenticator: Authenticator,
    mcp: StreamableHttpService<McpServer, NeverSessionManager>,
    /// This server as its clients name it.
    url: Uri,
    free_slots: Arc<Semaphore>,
    /// Only configured principals get this far, so the map is no larger than the config file.
    principals: Mutex<HashMap<String, Principal>>,
}

struct Principal {
    client: Arc<Client>,
    window_start: Instant,
    requests: u32,
}

impl Gate {
    pub(super) fn new(
        daemon: Arc<Daemon>,
        settings: Http,
        authenticator: Authenticator,
        local_url: &str,
    ) -> Gate {
        let url: Uri =
            settings.public_url.as_deref().unwrap_or(local_url).parse().unwrap_or_default();
        let loopback = ["localhost", "127.0.0.1", "[::1]"];
        let mut origins = settings.allowed_origins.clone();
        if origins.is_empty() && settings.public_url.is_none() {
            origins.extend(loopback.map(|host| format!("http://{host}:*")));
        }
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_allowed_hosts(loopback.into_iter().chain(url.host()))
            .with_allowed_origins(origins)
            .enforce_origin_validation()
            .with_max_request_body_bytes(settings.max_body_bytes);
        let server = move || Ok(McpServer::remote(daemon.clone()));
        Gate {
            mcp: StreamableHttpService::new(server, Arc::default(), config),
            free_slots: Arc::new(Semaphore::new(
                settings.max_concurrent_requests.min(Semaphore::MAX_PERMITS),
            )),
            principals: Mutex::default(),
            settings,
            authenticator,
            url,
        }
    }

    pub(super) async fn answer(&self, request: Request<Incoming>) -> Response {
        let path = request.uri().path();
        match (path.strip_prefix(METADATA_PATH), &self.settings.oauth) {
            (Some("" | "/mcp"), Some(oauth)) => {
                let mut servers = oauth.authorization_servers.clone();
                if servers.is_empty() {
                    servers.push(oauth.issuer.clone());
                }
                let metadata = json!({
                    "resource": self.url.to_string(),
                    "authorization_servers": servers,
                    "scopes_supported": ["hoi4:read", "hoi4:write"],
                    "bearer_methods_supported": ["header"],
                });
                json_response(StatusCode::OK, &metadata)
            }
            _ if path == "/mcp" => match self.admit(request).await {
                Ok(request) => self.mcp.handle(request).await,
                Err(refusal) => *refusal,
            },
            _ => json_response(StatusCode::NOT_FOUND, &json!({"message": "MCP is served at /mcp"})),
        }
    }

    async fn admit(
        &self,
        request: Request<Incoming>,
    ) -> Result<Request<Full<Bytes>>, Box<Response>> {
        let (mut parts, body) = request.into_parts();
        let header = parts.headers.remove(AUTHORIZATION);
        let credentials = header.as_ref().and_then(|it| it.to_str().ok()?.split_once(' '));
        let authenticated = match credentials {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => {
                self.authenticator.authenticate(token.trim()).await
            }
            _ => Err(Refusal::Invalid("the request has no bearer token")),
        };
        let client = self.count(authenticated.map_err(|refusal| self.challenge(refusal))?)?;
        let busy = |_| limit(StatusCode::SERVICE_UNAVAILABLE, "maxConcurrentRequests", Some(1));
        let slot = self.free_slots.clone().try_acquire_owned().map_err(busy)?;
        // The library hands these to the handler, which so holds the slot until it has answered.
        parts.extensions.insert(client);
        parts.extensions.insert(Arc::new(slot));

        let too_large = || limit(StatusCode::PAYLOAD_TOO_LARGE, "maxBodyBytes", None);
        if body.size_hint().lower() > self.settings.max_body_bytes as u64 {
            return Err(too_large());
        }
        let patience = Duration::from_millis(self.settings.request_timeout_ms);
        let reading = Limited::new(body, self.settings.max_body_bytes).collect();
        match tokio::time::timeout(patience, reading).await {
            Ok(Ok(body)) => Ok(Request::from_parts(parts, Full::new(body.to_bytes()))),
            Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
            _ => Err(limit(StatusCode::REQUEST_TIMEOUT, "requestTimeoutMs", None)),
        }
    }

    /// Counts a request against its principal's rate.
    fn count(&self, remote: Remote) -> Result<Arc<Client>, Box<Response>> {
        let new_client = || Arc::new(Client::remote(remote.clone()));
        let mut principals = self.principals.lock();
        let principal = principals.entry(remote.grant.principal.clone()).or_insert_with(|| {
            Principal { client: new_client(), window_start: Instant::now(), requests: 0 }
        });
        // Two tokens of one principal can reach differently far.
        if principal.client.remote.as_ref() != Some(&remote) {
            principal.client = new_client();
        }
        if principal.window_start.elapsed() >= RATE_WINDOW {
            (principal.window_start, principal.requests) = (Instant::now(), 0);
        }
        if principal.requests >= self.settings.requests_per_minute {
            let wait = RATE_WINDOW.saturating_sub(principal.window_start.elapsed()).as_secs() + 1;
            return Err(limit(StatusCode::TOO_MANY_REQUESTS, "requestsPerMinute", Some(wait)));
        }
        principal.requests += 1;
        Ok(principal.client.clone())
    }

    fn challenge(&self, refusal: Refusal) -> Box<Response> {
        let (mut response, error) = match refusal {
            Refusal::Invalid(why) => {
                (refuse(StatusCode::UNAUTHORIZED, AUTH_INVALID, why), "invalid_token")
            }
            Refusal::Forbidden(why) => {
                (refuse(StatusCode::FORBIDDEN, AUTH_FORBIDDEN, why), "insufficient_scope")
            }
        };
        let mut challenge = format!("Bearer error=\"{error}\"");
        if let (Some(_), Some(scheme), Some(host)) =
            (&self.settings.oauth, self.url.scheme(), self.url.authority())
        {
            challenge += &format!(", resource_metadata=\"{scheme}://{host}{METADATA_PATH}/mcp\"");
        }
        response
            .headers_mut()
            .extend(challenge.parse().map(|value: HeaderValue| (WWW_AUTHENTICATE, value)));
        response
    }
}

fn limit(status: StatusCode, key: &str, retry_after_seconds: Option<u64>) -> Box<Response> {
    let mut response = refuse(status, HTTP_LIMIT, &format!("the request passed `http.{key}`"));
    response
        .headers_mut()
        .extend(retry_after_seconds.map(|seconds| (RETRY_AFTER, HeaderValue::from(seconds))));
    response
}

fn refuse(status: StatusCode, code: Code, message: &str) -> Box<Response> {
    tracing::debug!("refused an HTTP request: {message}");
    Box::new(json_response(status, &Outcome::failure(ToolError::new(code, message)).envelope))
}

fn json_response(status: StatusCode, body: &Value) -> Response {
    let mut response = Response::new(Full::from(body.to_string()).boxed());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

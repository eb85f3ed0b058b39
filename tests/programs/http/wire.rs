//! Just enough HTTP for the tests: a client, and an issuer that serves its keys on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::{Value, json};

use crate::harness::{Sandbox, envelope};

/// A daemon's HTTP listener as one principal sees it.
pub(super) struct Remote {
    pub(super) address: String,
    pub(super) token: String,
}

pub(super) struct Response {
    pub(super) status: u16,
    pub(super) text: String,
}

impl Remote {
    pub(super) fn of(sandbox: &Sandbox, token: &str) -> Remote {
        let status = sandbox.status();
        let url = status["http"]["url"].as_str().unwrap_or_else(|| panic!("no HTTP: {status}"));
        let address = url.trim_start_matches("http://").trim_end_matches("/mcp").to_owned();
        Remote { address, token: token.to_owned() }
    }

    /// Sends a request's head, with `headers` in place of the usual ones. An empty value omits one.
    pub(super) fn open(&self, line: &str, headers: &[(&str, &str)]) -> TcpStream {
        let bearer = format!("Bearer {}", self.token);
        let usual = [
            ("host", self.address.as_str()),
            ("authorization", &bearer),
            ("accept", "application/json, text/event-stream"),
            ("content-type", "application/json"),
            ("mcp-protocol-version", "2025-06-18"),
            ("connection", "close"),
        ];
        let kept = usual.iter().filter(|(name, _)| headers.iter().all(|(own, _)| own != name));
        let sent = kept.chain(headers).filter(|(_, value)| !value.is_empty());
        let head: String = sent.map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let _ = stream.write_all(format!("{line} HTTP/1.1\r\n{head}\r\n").as_bytes());
        stream
    }

    pub(super) fn post(
        &self,
        method: &str,
        parameters: Value,
        headers: &[(&str, &str)],
    ) -> Response {
        let body =
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}).to_string();
        let length = body.len().to_string();
        let mut stream =
            self.open("POST /mcp", &[&[("content-length", length.as_str())], headers].concat());
        let _ = stream.write_all(body.as_bytes());
        Response::read(stream)
    }

    pub(super) fn ping(&self, headers: &[(&str, &str)]) -> Response {
        self.post("ping", json!({}), headers)
    }

    pub(super) fn call(&self, tool: &str, arguments: Value) -> Value {
        envelope(
            &self.post("tools/call", json!({"name": tool, "arguments": arguments}), &[]).json(),
        )
    }
}

impl Response {
    /// The status is 0 if the connection closed without one.
    pub(super) fn read(mut stream: TcpStream) -> Response {
        // A refusal that leaves the body unread ends in a reset, after the response.
        let mut bytes = Vec::new();
        let _ = stream.read_to_end(&mut bytes);
        let text = String::from_utf8(bytes).unwrap();
        Response { status: text.get(9..12).map_or(0, |status| status.parse().unwrap()), text }
    }

    pub(super) fn json(&self) -> Value {
        let body = self.text.split_once("\r\n\r\n").unwrap().1;
        serde_json::from_str(body).unwrap_or_else(|_| panic!("not JSON: {}", self.text))
    }
}

/// Serves the public half of key number 1, and gives its URL.
pub(super) fn start_issuer() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/keys", listener.local_addr().unwrap());
    let mut key = json!(Jwk::from_encoding_key(&signing_key(1), Algorithm::ES256).unwrap());
    key["kid"] = "one".into();
    let body = json!({"keys": [{"kty": "unheard of"}, key]}).to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let _ =
                write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        }
    });
    url
}

pub(super) fn sign(claims: &Value, key_number: u8) -> String {
    let mut header = Header::new(Algorithm::ES256);
    header.kid = Some("one".into());
    jsonwebtoken::encode(&header, claims, &signing_key(key_number)).unwrap()
}

/// A P-256 key in PKCS #8 whose secret is one byte repeated.
fn signing_key(number: u8) -> EncodingKey {
    let framing = "3041020100301306072a8648ce3d020106082a8648ce3d030107042730250201010420";
    EncodingKey::from_ec_der(&[hex::decode(framing).unwrap(), vec![number; 32]].concat())
}

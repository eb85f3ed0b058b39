//! The `http` section of the config file, and the combinations of it that are refused as unsafe.

use std::net::{IpAddr, Ipv4Addr};

use hyper::Uri;
use jsonwebtoken::Algorithm;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Http {
    pub(crate) enabled: bool,
    pub(crate) host: String,
    pub(crate) port: u16,
    pub(crate) public_url: Option<String>,
    pub(crate) allowed_origins: Vec<String>,
    pub(crate) tokens: Vec<Grant>,
    pub(crate) oauth: Option<OAuth>,
    pub(crate) principals: Vec<Grant>,
    pub(crate) max_body_bytes: usize,
    pub(crate) max_connections: usize,
    pub(crate) max_concurrent_requests: usize,
    pub(crate) requests_per_minute: u32,
    pub(crate) headers_timeout_ms: u64,
    pub(crate) request_timeout_ms: u64,
}

/// What one principal may use. An entry of `tokens` also says where its secret is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Grant {
    pub(crate) principal: String,
    pub(crate) token_env: Option<String>,
    pub(crate) token_file: Option<std::path::PathBuf>,
    /// Workspaces to read and write.
    pub(crate) workspace_ids: Vec<String>,
    pub(crate) read_only_workspace_ids: Vec<String>,
    /// Read and write every mod under `modRoots`.
    pub(crate) allow_discovered_mods: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct OAuth {
    pub(crate) issuer: String,
    pub(crate) jwks_uri: String,
    pub(crate) audience: String,
    pub(crate) authorization_servers: Vec<String>,
    pub(crate) required_scopes: Vec<String>,
    pub(crate) algorithms: Vec<Algorithm>,
}

impl Default for Http {
    fn default() -> Http {
        Http {
            enabled: false,
            host: "127.0.0.1".to_owned(),
            port: 3210,
            public_url: None,
            allowed_origins: Vec::new(),
            tokens: Vec::new(),
            oauth: None,
            principals: Vec::new(),
            max_body_bytes: 16 << 20,
            max_connections: 512,
            max_concurrent_requests: 128,
            requests_per_minute: 6000,
            headers_timeout_ms: 10_000,
            request_timeout_ms: 30_000,
        }
    }
}

impl Default for OAuth {
    fn default() -> OAuth {
        OAuth {
            issuer: String::new(),
            jwks_uri: String::new(),
            audience: String::new(),
            authorization_servers: Vec::new(),
            required_scopes: vec!["hoi4:read".to_owned()],
            algorithms: vec![Algorithm::RS256],
        }
    }
}

impl Http {
    pub(crate) fn address(&self) -> Option<IpAddr> {
        address_of(&self.host)
    }

    pub(super) fn check(&self) -> Result<(), String> {
        if !self.enabled {
            return Ok(());
        }
        let address = self.address().ok_or("`http.host` must be an IP address or `localhost`")?;
        // A public URL on a loopback address means a proxy, whose clients are anywhere.
        let public = !address.is_loopback() || self.public_url.is_some();
        let one_secret = |grant: &Grant| grant.token_env.is_some() != grant.token_file.is_some();
        let rules = [
            (
                self.tokens.is_empty() != self.oauth.is_none(),
                "`http` needs `tokens` or `oauth`, and not both",
            ),
            (
                self.tokens.iter().all(one_secret),
                "each of `http.tokens` needs `tokenEnv` or `tokenFile`",
            ),
            (
                self.tokens.iter().chain(&self.principals).all(|grant| !grant.principal.is_empty()),
                "each of `http.tokens` and `http.principals` needs a `principal`",
            ),
            (
                !public || self.oauth.is_some(),
                "beyond loopback, `http` needs `oauth`, not `tokens`",
            ),
            (
                !public || self.public_url.as_deref().is_some_and(is_https),
                "beyond loopback, `http.publicUrl` must be an https URL",
            ),
        ];
        if let Some((_, broken)) = rules.iter().find(|(holds, _)| !holds) {
            return Err((*broken).to_owned());
        }
        self.oauth.as_ref().map_or(Ok(()), OAuth::check)
    }
}

impl OAuth {
    fn check(&self) -> Result<(), String> {
        let symmetric = [Algorithm::HS256, Algorithm::HS384, Algorithm::HS512];
        let problem = if self.issuer.is_empty() || self.audience.is_empty() {
            "`http.oauth` needs an `issuer` and an `audience`"
        } else if !is_https(&self.jwks_uri) && !is_loopback_http(&self.jwks_uri) {
            "`http.oauth.jwksUri` must be an https URL, or an http URL on loopback"
        } else if self.algorithms.iter().any(|algorithm| symmetric.contains(algorithm)) {
            "`http.oauth.algorithms` may hold only public-key algorithms"
        } else {
            return Ok(());
        };
        Err(problem.to_owned())
    }
}

fn address_of(host: &str) -> Option<IpAddr> {
    match host {
        "localhost" => Some(Ipv4Addr::LOCALHOST.into()),
        address => address.trim_matches(['[', ']']).parse().ok(),
    }
}

fn is_https(url: &str) -> bool {
    url.parse::<Uri>().is_ok_and(|url| url.scheme_str() == Some("https"))
}

fn is_loopback_http(url: &str) -> bool {
    url.parse::<Uri>().is_ok_and(|url| {
        url.scheme_str() == Some("http")
            && url.host().and_then(address_of).is_some_and(|address| address.is_loopback())
    })
}

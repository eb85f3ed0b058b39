//! Turns a bearer token into a principal: a configured secret, or a JWT that the issuer signed.

use std::sync::Arc;

use anyhow::{Context, ensure};
use jsonwebtoken::{DecodingKey, Validation};
use serde::Deserialize;
use serde_json::Value;

use super::keys::IssuerKeys;
use crate::client::Remote;
use crate::config::{Grant, Http, OAuth};
use crate::storage::digest;

const SHORTEST_SECRET: usize = 32;
const WRITE_SCOPE: &str = "hoi4:write";
const CLOCK_SKEW_SECONDS: u64 = 5;

pub(super) enum Authenticator {
    /// Secrets are compared by hash, so the time taken says nothing about them.
    Secrets(Vec<(String, Grant)>),
    Issuer {
        settings: OAuth,
        keys: Arc<IssuerKeys>,
        principals: Vec<Grant>,
    },
}

pub(super) enum Refusal {
    Invalid(&'static str),
    /// The token is good but does not reach far enough.
    Forbidden(&'static str),
}

#[derive(Deserialize)]
struct Claims {
    sub: String,
    /// Issuers write scopes as one text or as a list, under either name.
    #[serde(default)]
    scope: Value,
    #[serde(default)]
    scp: Value,
}

impl Authenticator {
    pub(super) fn new(http: &Http) -> anyhow::Result<Authenticator> {
        if let Some(settings) = http.oauth.clone() {
            let keys = IssuerKeys::new(settings.jwks_uri.clone());
            return Ok(Authenticator::Issuer {
                settings,
                keys,
                principals: http.principals.clone(),
            });
        }
        let mut secrets: Vec<(String, Grant)> = Vec::new();
        for grant in &http.tokens {
            let name = &grant.principal;
            let secret = secret(grant).with_context(|| format!("no token for `{name}`"))?;
            let secret = secret.trim_start_matches('\u{feff}').trim();
            ensure!(
                secret.len() >= SHORTEST_SECRET,
                "the token of `{name}` has fewer than {SHORTEST_SECRET} characters"
            );
            let hash = digest(&[secret.as_bytes()]);
            ensure!(secrets.iter().all(|other| other.0 != hash), "`{name}` shares another's token");
            secrets.push((hash, grant.clone()));
        }
        Ok(Authenticator::Secrets(secrets))
    }

    pub(super) fn secret_hashes(&self) -> Vec<String> {
        match self {
            Authenticator::Secrets(secrets) => secrets.iter().map(|it| it.0.clone()).collect(),
            Authenticator::Issuer { .. } => Vec::new(),
        }
    }

    pub(super) async fn authenticate(&self, token: &str) -> Result<Remote, Refusal> {
        match self {
            Authenticator::Secrets(secrets) => {
                let hash = digest(&[token.as_bytes()]);
                let found = secrets.iter().find(|(known, _)| *known == hash);
                let (_, grant) = found.ok_or(Refusal::Invalid("the token is not known here"))?;
                Ok(Remote { grant: grant.clone(), has_write_scope: true })
            }
            Authenticator::Issuer { settings, keys, principals } => {
                let claims = verify(token, settings, keys).await?;
                if !settings.required_scopes.iter().all(|scope| claims.has(scope)) {
                    return Err(Refusal::Forbidden("the token lacks a required scope"));
                }
                let grant = principals.iter().find(|grant| grant.principal == claims.sub);
                let grant = grant.ok_or(Refusal::Forbidden("the token's subject has no grant"))?;
                Ok(Remote { grant: grant.clone(), has_write_scope: claims.has(WRITE_SCOPE) })
            }
        }
    }
}

fn secret(grant: &Grant) -> anyhow::Result<String> {
    match (&grant.token_file, &grant.token_env) {
        (Some(file), _) => std::fs::read_to_string(file).context(file.display().to_string()),
        (None, name) => {
            let name = name.clone().unwrap_or_default();
            std::env::var(&name).with_context(|| format!("{name} in the daemon's environment"))
        }
    }
}

async fn verify(token: &str, settings: &OAuth, keys: &Arc<IssuerKeys>) -> Result<Claims, Refusal> {
    use jsonwebtoken::errors::ErrorKind;
    let header =
        jsonwebtoken::decode_header(token).map_err(|_| Refusal::Invalid("the token is no JWT"))?;
    if !settings.algorithms.contains(&header.alg) {
        return Err(Refusal::Invalid("the token's algorithm is not accepted here"));
    }
    let mut validation = Validation::new(header.alg);
    validation.set_issuer(&[&settings.issuer]);
    validation.set_audience(&[&settings.audience]);
    validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
    validation.validate_nbf = true;
    validation.leeway = CLOCK_SKEW_SECONDS;
    let mut reason = "the token does not verify against the issuer's keys";
    for key in keys.matching(header.kid.as_deref()).await {
        let key = DecodingKey::from_jwk(&key);
        match key.and_then(|key| jsonwebtoken::decode::<Claims>(token, &key, &validation)) {
            Ok(verified) => return Ok(verified.claims),
            Err(error) => match error.kind() {
                ErrorKind::ExpiredSignature => reason = "the token has expired",
                ErrorKind::InvalidAudience => reason = "the token is meant for another server",
                ErrorKind::InvalidIssuer => reason = "the token comes from another issuer",
                _ => {}
            },
        }
    }
    Err(Refusal::Invalid(reason))
}

impl Claims {
    fn has(&self, wanted: &str) -> bool {
        [&self.scope, &self.scp].into_iter().any(|scopes| match scopes {
            Value::String(text) => text.split(' ').any(|scope| scope == wanted),
            Value::Array(list) => list.iter().any(|scope| scope == wanted),
            _ => false,
        })
    }
}

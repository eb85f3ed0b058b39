//! The issuer's public keys, fetched when needed and kept for a while.
//!
//! The system's `curl` does the fetching. It brings the system's certificate store and proxy
//! settings, and spares hoi4d a TLS stack, each of which needs a C compiler.

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use tokio::sync::Mutex;

/// A key that the issuer withdraws is honoured for this long at most.
const LIFETIME: Duration = Duration::from_secs(600);
/// Tokens that name unknown keys cannot make hoi4d ask the issuer more often than this.
const REFETCH_PAUSE: Duration = Duration::from_secs(10);

pub(super) struct IssuerKeys {
    url: String,
    fetched: parking_lot::Mutex<Option<(Instant, Vec<Jwk>)>>,
    /// Held during a fetch, which tokens with a known key therefore never wait for.
    last_attempt: Mutex<Option<Instant>>,
}

impl IssuerKeys {
    pub(super) fn new(url: String) -> Arc<IssuerKeys> {
        Arc::new(IssuerKeys { url, fetched: Default::default(), last_attempt: Mutex::new(None) })
    }

    /// The keys that could have signed a token with this key id.
    pub(super) async fn matching(self: &Arc<Self>, id: Option<&str>) -> Vec<Jwk> {
        let known = self.known(id);
        if !known.is_empty() {
            return known;
        }
        let mut last_attempt = self.last_attempt.lock().await;
        if last_attempt.is_none_or(|time| time.elapsed() >= REFETCH_PAUSE) {
            *last_attempt = Some(Instant::now());
            let keys = self.clone();
            let _ = tokio::task::spawn_blocking(move || match fetch(&keys.url) {
                Ok(fetched) => *keys.fetched.lock() = Some((Instant::now(), fetched)),
                Err(error) => tracing::warn!("cannot fetch the keys at {}: {error:#}", keys.url),
            })
            .await;
        }
        self.known(id)
    }

    fn known(&self, id: Option<&str>) -> Vec<Jwk> {
        let fetched = self.fetched.lock();
        let fresh = fetched.iter().filter(|(time, _)| time.elapsed() < LIFETIME);
        let keys = fresh.flat_map(|(_, keys)| keys);
        keys.filter(|key| id.is_none() || key.common.key_id.as_deref() == id).cloned().collect()
    }
}

fn fetch(url: &str) -> anyhow::Result<Vec<Jwk>> {
    let mut curl = Command::new("curl");
    // `-q` leaves out the user's `.curlrc`, which could turn off certificate checks.
    curl.args(["-q", "--silent", "--show-error", "--fail", "--globoff", "--max-time", "10"]);
    curl.args(["--max-filesize", "1048576", "--url", url]).stdin(Stdio::null());
    if url.starts_with("http://") {
        curl.args(["--noproxy", "*"]);
    }
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut curl, CREATE_NO_WINDOW);
    }
    let output = curl.output().map_err(|error| anyhow::anyhow!("cannot run curl: {error}"))?;
    anyhow::ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let set: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    // One key of a kind that is not understood must not spoil the others.
    let keys = set["keys"].as_array().into_iter().flatten();
    let keys = keys.filter_map(|key| serde_json::from_value::<Jwk>(key.clone()).ok());
    Ok(keys.filter(|key| key.common.public_key_use != Some(PublicKeyUse::Encryption)).collect())
}

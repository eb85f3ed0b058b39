//! Sorts the keys of a config file into known, known to mean nothing here, and mistaken.

use serde_json::Value;

use super::{Config, DependencyConfig, Grant, Http, OAuth, WorkspaceConfig};

/// Keys of hoi4-agent-tools that hoi4d has no use for, by the section that holds them.
const WITHOUT_EFFECT: &[(&str, &str)] = &[
    (
        "",
        "$schema serverStateRoot workspaceStorageRoot storageRoots plugins profiles docsRoot \
         maxConcurrentTools maxSharedTools jobCancelGraceSeconds jobWorkerIdleSeconds \
         jobWorkerMaxHeapMiB idleCacheReleaseSeconds",
    ),
    ("workspaces", "artifactRoot cacheRoot fixtureRoot roots"),
    (
        "http",
        "trustedProxyAddresses keepAliveTimeoutMs maxRequestsPerSocket maxSessions \
         maxSessionsPerPrincipal maxEventStreams maxEventStreamsPerPrincipal \
         maxSessionEventBytes maxEventStoreBytes sessionTtlSeconds",
    ),
];

/// Keys that a client's own config file cannot set.
pub(super) const DAEMON_WIDE: &[&str] = &[
    "daemonIdleExitMinutes",
    "logLevel",
    "scanMaxFiles",
    "scanMaxBytes",
    "scanMaxFileBytes",
    "artifactMaxBytes",
    "artifactMaxEntries",
    "artifactMaxSingleBytes",
    "jobDeadlineSeconds",
    "jobRetentionHours",
    "http",
];

/// The keys that have no effect, or a sentence on the first key that is a mistake.
pub(super) fn review(file: &Value) -> Result<Vec<String>, String> {
    let mut without_effect = Vec::new();
    walk(file, &every_key(), "", &mut without_effect)?;
    without_effect.sort();
    without_effect.dedup();
    Ok(without_effect)
}

/// A config with every section present, whose JSON therefore shows every key.
fn every_key() -> Value {
    let dependencies = vec![DependencyConfig::default()];
    let config = Config {
        workspaces: vec![WorkspaceConfig { dependencies, ..WorkspaceConfig::default() }],
        http: Http {
            tokens: vec![Grant::default()],
            principals: vec![Grant::default()],
            oauth: Some(OAuth::default()),
            ..Http::default()
        },
        ..Config::default()
    };
    serde_json::to_value(config).expect("a config serialises")
}

fn walk(
    given: &Value,
    known: &Value,
    section: &str,
    without_effect: &mut Vec<String>,
) -> Result<(), String> {
    match (given, known) {
        (Value::Array(items), Value::Array(_)) => {
            items.iter().try_for_each(|item| walk(item, &known[0], section, without_effect))
        }
        (Value::Object(given), Value::Object(known)) => {
            given.iter().try_for_each(|(key, value)| {
                let path =
                    if section.is_empty() { key.clone() } else { format!("{section}.{key}") };
                let listed = |(within, keys): &(&str, &str)| {
                    *within == section && keys.split_whitespace().any(|listed| listed == key)
                };
                if let Some(known) = known.get(key) {
                    return walk(value, known, &path, without_effect);
                }
                if WITHOUT_EFFECT.iter().any(listed) {
                    without_effect.push(path);
                    return Ok(());
                }
                let folded = key.to_lowercase();
                let distance = |name: &&String| strsim::levenshtein(&folded, &name.to_lowercase());
                let nearest = known.keys().min_by_key(distance).expect("every section has keys");
                Err(format!("unknown key `{path}`; the nearest known key is `{nearest}`"))
            })
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_names_every_key() {
        fn check(section: &Value, manual: &str) {
            let section = if section.is_array() { &section[0] } else { section };
            for (key, value) in section.as_object().into_iter().flatten() {
                assert!(manual.contains(&format!("{key}`")), "`{key}` is not documented");
                check(value, manual);
            }
        }
        let manual = concat!(
            include_str!("../../../docs/configuration.md"),
            include_str!("../../../docs/http.md")
        );
        check(&every_key(), manual);
    }
}

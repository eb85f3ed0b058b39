//! The bounded store of files that tools produce: pictures, graphs and overflowing replies.
//!
//! An artifact is a plain file in a folder named by a hash of its owner, workspace and content.
//! Its URI carries the workspace and content but not the owner, so the same URI leads another
//! principal to a folder that does not exist.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use hoi4d_tool::{Artifact, ToolError};
use parking_lot::Mutex;
use serde::Serialize;

use crate::codes::{
    ARTIFACT_NOT_FOUND, ARTIFACT_RANGE_INVALID, ARTIFACT_STORAGE_LIMIT, ARTIFACT_URI_INVALID,
};
use crate::config::Config;
use crate::storage::{digest, replace_file};

pub(crate) const URI_TEMPLATE: &str = "hoi4d://artifact/{workspace}/{hash}/{name}{?offset,length}";
const URI_PREFIX: &str = "hoi4d://artifact/";

/// In base64 this stays under the 10 MiB at which the TypeScript clients disconnect.
const LONGEST_READ: u64 = 4 << 20;

pub(crate) struct Artifacts {
    folder: PathBuf,
    /// Counted from the disk on first use, so that starting the daemon does not pay for it.
    usage: Mutex<Option<Usage>>,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    entries: u64,
    bytes: u64,
}

/// An artifact as a reply cites it.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Link {
    pub(crate) name: String,
    pub(crate) mime_type: String,
    pub(crate) size: u64,
    pub(crate) uri: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) path: Option<String>,
}

/// A parsed URI.
pub(crate) struct Address<'a> {
    pub(crate) workspace_key: &'a str,
    hash: &'a str,
    name: &'a str,
    offset: u64,
    length: u64,
}

pub(crate) struct Page {
    pub(crate) bytes: Vec<u8>,
    pub(crate) mime_type: &'static str,
    pub(crate) total_size: u64,
    pub(crate) continuation_uri: Option<String>,
}

impl Artifacts {
    pub(crate) fn new(folder: PathBuf) -> Artifacts {
        Artifacts { folder, usage: Mutex::new(None) }
    }

    pub(crate) fn put(
        &self,
        limits: &Config,
        (owner, workspace_key): (&str, &str),
        artifact: &Artifact,
    ) -> Result<Link, ToolError> {
        let (name, size) = (portable_name(&artifact.name), artifact.bytes.len() as u64);
        let refused = |reason: String| {
            ToolError::new(ARTIFACT_STORAGE_LIMIT, format!("cannot store {name}: {reason}"))
        };
        let most = limits.artifact_max_single_bytes.min(limits.artifact_max_bytes);
        if size > most {
            return Err(refused(format!("it has {size} bytes and the limit is {most}")));
        }
        let hash = digest(&[name.as_bytes(), &artifact.bytes]);
        let path = self.entry(owner, workspace_key, &hash).join(&name);
        self.write(limits, &path, &artifact.bytes).map_err(|error| refused(error.to_string()))?;
        Ok(Link {
            uri: format!("{URI_PREFIX}{workspace_key}/{hash}/{name}"),
            name,
            mime_type: artifact.mime_type.to_string(),
            size,
            path: Some(path.to_string_lossy().into_owned()),
        })
    }

    pub(crate) fn read(&self, owner: &str, address: &Address<'_>) -> Result<Page, ToolError> {
        let Address { workspace_key, hash, name, offset, length } = *address;
        let missing = |_| address.not_found();
        let path = self.entry(owner, workspace_key, hash).join(name);
        let mut file = File::open(&path).map_err(missing)?;
        let total_size = file.metadata().map_err(missing)?.len();
        if offset > total_size || length == 0 {
            let message = format!("{name} has {total_size} bytes, and that range holds none");
            return Err(ToolError::new(ARTIFACT_RANGE_INVALID, message));
        }
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(offset)).map_err(missing)?;
        file.take(length).read_to_end(&mut bytes).map_err(missing)?;
        let end = offset + bytes.len() as u64;
        let continuation_uri = (end < total_size).then(|| {
            format!("{URI_PREFIX}{workspace_key}/{hash}/{name}?offset={end}&length={length}")
        });
        Ok(Page { bytes, mime_type: mime_type_of(&path), total_size, continuation_uri })
    }

    fn entry(&self, owner: &str, workspace_key: &str, hash: &str) -> PathBuf {
        self.folder.join(digest(&[owner, workspace_key, hash].map(str::as_bytes)))
    }

    fn write(&self, limits: &Config, path: &Path, bytes: &[u8]) -> io::Result<()> {
        // An agent may have edited or moved the file that it was given, so it is always rewritten.
        let is_new = !path.exists();
        if is_new {
            self.make_room(limits, bytes.len() as u64);
        }
        replace_file(path, bytes)
    }

    /// Counts one more artifact. A full store is first pruned to three quarters, oldest first.
    fn make_room(&self, limits: &Config, bytes: u64) {
        let mut known = self.usage.lock();
        let mut usage = known.unwrap_or_else(|| total(&self.list()));
        let fits = |usage: Usage, quarters: u64| {
            usage.entries < limits.artifact_max_entries / 4 * quarters
                && usage.bytes + bytes <= limits.artifact_max_bytes / 4 * quarters
        };
        if !fits(usage, 4) {
            let mut stored = self.list();
            stored.sort();
            usage = total(&stored);
            for (_, size, folder) in stored {
                if !fits(usage, 3) && fs::remove_dir_all(folder).is_ok() {
                    usage = Usage { entries: usage.entries - 1, bytes: usage.bytes - size };
                }
            }
        }
        *known = Some(Usage { entries: usage.entries + 1, bytes: usage.bytes + bytes });
    }

    /// The time, size and folder of every stored artifact.
    fn list(&self) -> Vec<(SystemTime, u64, PathBuf)> {
        let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
        let described = entries(&self.folder).filter_map(|entry| {
            let files = entries(&entry.path()).filter_map(|file| file.metadata().ok());
            let size = files.map(|file| file.len()).sum();
            Some((fs::metadata(entry.path()).ok()?.modified().ok()?, size, entry.path()))
        });
        described.collect()
    }
}

impl<'a> Address<'a> {
    pub(crate) fn parse(uri: &'a str) -> Result<Address<'a>, ToolError> {
        let parsed = || {
            let rest = uri.strip_prefix(URI_PREFIX)?;
            let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
            let [workspace_key, hash, name] = path.split('/').collect::<Vec<_>>()[..] else {
                return None;
            };
            let mut address =
                Address { workspace_key, hash, name, offset: 0, length: LONGEST_READ };
            for pair in query.split_terminator('&') {
                match pair.split_once('=')? {
                    ("offset", value) => address.offset = value.parse().ok()?,
                    ("length", value) => address.length = LONGEST_READ.min(value.parse().ok()?),
                    _ => return None,
                }
            }
            (name == portable_name(name)).then_some(address)
        };
        let invalid = || ToolError::new(ARTIFACT_URI_INVALID, format!("expected {URI_TEMPLATE}"));
        parsed().ok_or_else(invalid)
    }

    pub(crate) fn not_found(&self) -> ToolError {
        ToolError::new(ARTIFACT_NOT_FOUND, format!("{} is not in the store", self.name))
    }
}

fn total(stored: &[(SystemTime, u64, PathBuf)]) -> Usage {
    Usage { entries: stored.len() as u64, bytes: stored.iter().map(|entry| entry.1).sum() }
}

/// Names come from ids in mods. The result is one file name on every platform and plain in a URI.
fn portable_name(name: &str) -> String {
    let plain = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
    let name = name.replace(|letter| !plain(letter), "_");
    let name = name[name.len().saturating_sub(100)..].trim_matches('.');
    match name.is_empty() || hoi4d_layers::is_device_name(name) {
        true => format!("_{}", &name[..name.len().min(99)]).trim_end_matches('.').to_owned(),
        false => name.to_owned(),
    }
}

fn mime_type_of(path: &Path) -> &'static str {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("png") => "image/png",
        Some("svg") => "image/svg+xml",
        Some("bmp") => "image/bmp",
        Some("html") => "text/html",
        Some("json") => "application/json",
        Some("csv") => "text/csv",
        Some("md") => "text/markdown",
        Some("txt" | "diff" | "patch" | "dot" | "mmd" | "yml") => "text/plain",
        _ => "application/octet-stream",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn put(store: &Artifacts, limits: &Config, name: &str, text: &str) -> Result<Link, ToolError> {
        store.put(
            limits,
            ("me", "w"),
            &Artifact { name: name.into(), mime_type: "text/plain", bytes: text.into() },
        )
    }

    #[test]
    fn an_artifact_is_read_in_pages_and_only_by_its_owner() {
        let folder = tempfile::tempdir().unwrap();
        let store = Artifacts::new(folder.path().to_owned());
        let link = put(&store, &Config::default(), "a.txt", "0123456789").unwrap();
        let read = |owner, uri: &str| store.read(owner, &Address::parse(uri)?);
        let first = read("me", &format!("{}?length=6", link.uri)).unwrap();
        let second = read("me", &first.continuation_uri.unwrap()).unwrap();
        assert_eq!([first.bytes, second.bytes].concat(), b"0123456789");
        assert_eq!(second.continuation_uri, None);
        let code = |owner, uri: &str| read(owner, uri).err().unwrap().code;
        assert_eq!(code("you", &link.uri), ARTIFACT_NOT_FOUND.name);
        assert_eq!(code("me", &format!("{}?offset=11", link.uri)), ARTIFACT_RANGE_INVALID.name);
        assert_eq!(code("me", &link.uri.replace("a.txt", "..")), ARTIFACT_URI_INVALID.name);
    }

    #[test]
    fn the_store_stays_within_its_limits() {
        let folder = tempfile::tempdir().unwrap();
        let store = Artifacts::new(folder.path().to_owned());
        let limits =
            Config { artifact_max_entries: 8, artifact_max_bytes: 100, ..Config::default() };
        for number in 0..40 {
            let link = put(&store, &limits, "a.txt", &"x".repeat(number)).unwrap();
            let usage = total(&store.list());
            assert!(Path::new(&link.path.unwrap()).exists());
            assert!(usage.entries <= 8 && usage.bytes <= 100);
        }
        let refusal = put(&store, &limits, "a.txt", &"x".repeat(101)).unwrap_err();
        assert_eq!(refusal.code, ARTIFACT_STORAGE_LIMIT.name);
    }

    #[test]
    fn names_from_mods_stay_file_names() {
        for (name, expected) in
            [("../a b.png", "_a_b.png"), ("CON.png", "_CON.png"), ("..", "_"), ("c:é", "c__")]
        {
            assert_eq!(portable_name(name), expected);
            assert_eq!(portable_name(expected), expected);
        }
    }
}

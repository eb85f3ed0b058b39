//! Paths within a layer.

use std::cmp::Ordering;
use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A path relative to its layer, with `/`, spelled as on disk. It never leads out of the layer.
///
/// Paths sort without regard to ASCII case first, so that all spellings of one path are adjacent.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct GamePath {
    text: Arc<str>,
    /// The real path, where a name is not Unicode and the text only approximates it.
    raw: Option<Arc<Path>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathError {
    Absolute,
    Traversal,
    Empty,
}

impl GamePath {
    /// Reads a path that a user or a script wrote. Either slash separates.
    pub fn parse(text: &str) -> Result<GamePath, PathError> {
        if text.starts_with(['/', '\\']) || text.as_bytes().get(1) == Some(&b':') {
            return Err(PathError::Absolute);
        }
        let parts: Vec<_> =
            text.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
        if parts.contains(&"..") {
            return Err(PathError::Traversal);
        }
        if parts.is_empty() {
            return Err(PathError::Empty);
        }
        Ok(GamePath { text: parts.join("/").into(), raw: None })
    }

    pub(crate) fn join(&self, name: &OsStr) -> GamePath {
        let slash = if self.text.is_empty() { "" } else { "/" };
        let exact = self.raw.is_none() && name.to_str().is_some();
        GamePath {
            text: [&self.text, slash, &name.to_string_lossy()].concat().into(),
            raw: (!exact).then(|| self.on_disk(Path::new("")).join(name).into()),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn on_disk(&self, root: &Path) -> PathBuf {
        match &self.raw {
            Some(raw) => root.join(raw),
            None => self.text.split('/').fold(root.to_owned(), |path, part| path.join(part)),
        }
    }

    /// Empty for a file at the top of its layer.
    pub fn folder(&self) -> &str {
        self.text.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    pub fn name(&self) -> &str {
        self.text.rsplit_once('/').map_or(&self.text, |(_, name)| name)
    }

    pub fn stem(&self) -> &str {
        self.name().rsplit_once('.').map_or(self.name(), |(stem, _)| stem)
    }

    pub fn has_extension(&self, extension: &str) -> bool {
        self.name().rsplit_once('.').is_some_and(|(_, own)| own.eq_ignore_ascii_case(extension))
    }

    /// Whether the file lies in this folder, at any depth, in any letter case.
    pub fn is_under(&self, folder: &str) -> bool {
        let (text, length) = (self.text.as_bytes(), folder.len());
        text.get(length) == Some(&b'/') && text[..length].eq_ignore_ascii_case(folder.as_bytes())
    }

    /// Whether this is the file at `path`, or lies under the folder there.
    pub fn is_within(&self, path: &str) -> bool {
        self.text.eq_ignore_ascii_case(path) || self.is_under(path)
    }

    /// Whether it lies in a `replace` folder, whose texts beat those of any other.
    pub fn replaces_texts(&self) -> bool {
        self.folder().split('/').any(|folder| folder.eq_ignore_ascii_case("replace"))
    }

    /// Whether a file here hides a lower layer's file at `other`. The game finds folders in any
    /// letter case, but loads both of two files whose names differ in it.
    pub fn hides(&self, other: &GamePath) -> bool {
        self.name() == other.name() && self.text.eq_ignore_ascii_case(&other.text)
    }

    /// The order of paths with letter case set aside.
    pub fn compare_folded(&self, other: &str) -> Ordering {
        let (a, b) = (self.text.as_bytes(), other.as_bytes());
        let mut pairs = a.iter().zip(b);
        match pairs.find(|(a, b)| a != b && !a.eq_ignore_ascii_case(b)) {
            Some((a, b)) => a.to_ascii_lowercase().cmp(&b.to_ascii_lowercase()),
            None => a.len().cmp(&b.len()),
        }
    }
}

/// Whether Windows takes a file of this name for a device, whatever its extension.
pub fn is_device_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&stem.as_str())
        || port.is_some_and(|digit| digit.chars().count() == 1 && "0123456789¹²³".contains(digit))
}

impl Ord for GamePath {
    fn cmp(&self, other: &GamePath) -> Ordering {
        let exact = || (&self.text, &self.raw).cmp(&(&other.text, &other.raw));
        self.compare_folded(&other.text).then_with(exact)
    }
}

impl PartialOrd for GamePath {
    fn partial_cmp(&self, other: &GamePath) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for GamePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.text)
    }
}

impl fmt::Debug for GamePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.text, formatter)
    }
}

impl serde::Serialize for GamePath {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parsed_path_stays_inside_its_layer() {
        assert_eq!(GamePath::parse(r".\gfx//a b.dds").unwrap().as_str(), "gfx/a b.dds");
        assert_eq!(GamePath::parse("a/../../b"), Err(PathError::Traversal));
        assert_eq!(GamePath::parse("/etc/a"), Err(PathError::Absolute));
        assert_eq!(GamePath::parse("C:a"), Err(PathError::Absolute));
    }

    #[test]
    fn only_the_file_name_must_match_in_case() {
        let path = |text| GamePath::parse(text).unwrap();
        assert!(path("Events/a.txt").hides(&path("events/a.txt")));
        assert!(!path("events/A.txt").hides(&path("events/a.txt")));
    }
}

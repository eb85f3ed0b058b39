//! Which files the game reads, and as what.

use crate::{Type, rules};

/// How a file is read. Equal bytes of one class give equal facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileClass(pub u16);

/// The formats that are not script. They take the first class numbers, in this order.
pub(crate) const OTHER_FORMATS: [&str; 6] = [
    "localisation/**.yml",
    "common/defines/*.lua",
    "map/definition.csv",
    "map/adjacencies.csv",
    "map/supply_nodes.txt",
    "map/railways.txt",
];

pub(crate) struct FileRule {
    pub(crate) pattern: String,
    /// Absent for the formats that are not script.
    pub(crate) contents: Option<Type>,
}

impl FileClass {
    pub const LOCALISATION: FileClass = FileClass(0);
    pub const DEFINES: FileClass = FileClass(1);
    pub const PROVINCES: FileClass = FileClass(2);
    pub const ADJACENCIES: FileClass = FileClass(3);
    pub const SUPPLY_NODES: FileClass = FileClass(4);
    pub const RAILWAYS: FileClass = FileClass(5);

    /// The class of the file at a path within a layer, if the game reads it as text.
    pub fn of(path: &str) -> Option<FileClass> {
        let matching = FileClass::all().filter(|class| matches(class.pattern(), path));
        matching.max_by_key(|class| class.pattern().len() - class.pattern().matches('*').count())
    }

    pub fn all() -> impl Iterator<Item = FileClass> {
        (0..rules().files.len() as u16).map(FileClass)
    }

    /// Such as `events/*.txt`.
    pub fn pattern(self) -> &'static str {
        &rules().files[usize::from(self.0)].pattern
    }

    /// The shape of the whole file, if it is script.
    pub fn contents(self) -> Option<&'static Type> {
        rules().files[usize::from(self.0)].contents.as_ref()
    }

    /// Whether the file's name is part of its facts.
    pub fn reads_stem(self) -> bool {
        self.contents().and_then(Type::block).is_some_and(|block| block.stem.is_some())
    }
}

fn matches(pattern: &str, path: &str) -> bool {
    let (pattern, path) = (pattern.as_bytes(), path.as_bytes());
    let same = pattern.iter().zip(path).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count();
    let (pattern, rest) = (&pattern[same..], &path[same..]);
    let (suffix, deep) = match pattern {
        [b'*', b'*', suffix @ ..] => (suffix, true),
        [b'*', suffix @ ..] => (suffix, false),
        _ => return pattern.is_empty() && rest.is_empty(),
    };
    rest.len().checked_sub(suffix.len()).is_some_and(|length| {
        rest[length..].eq_ignore_ascii_case(suffix) && (deep || !rest[..length].contains(&b'/'))
    })
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn one_star_stays_in_its_folder() {
        assert!(matches("events/*.txt", "Events/My File.TXT"));
        assert!(!matches("events/*.txt", "events/old/a.txt"));
        assert!(!matches("events/*.txt", "events/a.txt.bak"));
        assert!(matches("interface/**.gfx", "interface/a/b/c.gfx"));
        assert!(!matches("map/railways.txt", "map/railways.txt~"));
    }
}

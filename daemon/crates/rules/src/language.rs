//! The languages of localisation files.

/// The language that a localisation header names. English sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Language(u8);

/// The base game's `localisation/languages.yml`, as of 1.17.
const NAMES: [&str; 10] = [
    "english",
    "braz_por",
    "french",
    "german",
    "japanese",
    "korean",
    "polish",
    "russian",
    "simp_chinese",
    "spanish",
];

impl Language {
    pub const ENGLISH: Language = Language(0);

    pub fn all() -> impl Iterator<Item = Language> {
        (0..NAMES.len() as u8).map(Language)
    }

    /// Accepts `english` and `l_english`, in any letter case.
    pub fn named(name: &[u8]) -> Option<Language> {
        let name = name.strip_prefix(b"l_").or(name.strip_prefix(b"L_")).unwrap_or(name);
        Language::all().find(|language| name.eq_ignore_ascii_case(language.name().as_bytes()))
    }

    /// Without `l_`.
    pub fn name(self) -> &'static str {
        NAMES[usize::from(self.0)]
    }

    /// Whether a file's name says that it holds this language. The game skips one that names none.
    pub fn is_named_in(self, file_name: &str) -> bool {
        let mut places = file_name.as_bytes().windows(2 + self.name().len());
        places.any(|it| {
            it[..2].eq_ignore_ascii_case(b"l_")
                && it[2..].eq_ignore_ascii_case(self.name().as_bytes())
        })
    }

    pub fn index(self) -> u8 {
        self.0
    }

    pub fn from_index(index: u8) -> Option<Language> {
        (usize::from(index) < NAMES.len()).then_some(Language(index))
    }
}

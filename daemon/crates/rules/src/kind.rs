//! Kinds of named things, and when two spellings name the same one.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use hoi4d_syntax::fold_hash;

use crate::table::NameMap;
use crate::{FileClass, Scope, is_pattern, rules};

/// A kind of definition, such as `event`. The table declares them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kind(pub u16);

/// Kinds that code names. They take the first numbers, and the table must declare each.
macro_rules! named_kinds {
    ($($constant:ident)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Number { $($constant,)* }

        impl Kind {
            $(pub const $constant: Kind = Kind(Number::$constant as u16);)*
        }

        pub(crate) const NAMED_KINDS: &[&str] = &[$(stringify!($constant),)*];
    };
}

named_kinds! {
    ADJACENCY CHARACTER COUNTRY_FLAG COUNTRY_TAG COUNTRY_TAG_ALIAS DECISION DECISION_CATEGORY DEFINE
    EFFECT EVENT EVENT_NAMESPACE EVENT_TARGET FOCUS FOCUS_TREE GLOBAL_FLAG GUI IDEA INDUSTRIAL_ORG
    LOCALISATION MODIFIER MODIFIER_DEFINITION MTTH_VARIABLE NESTED_GUI PROVINCE PROVINCE_COLOR RAILWAY
    SCRIPT_CONSTANT SCRIPTED_EFFECT SCRIPTED_GUI SCRIPTED_LOCALISATION SCRIPTED_TRIGGER
    SPECIAL_PROJECT SPRITE STATE STATE_FLAG STRATEGIC_REGION SUPPLY_NODE TECHNOLOGY TEXTURE TRIGGER
    UNKNOWN VARIABLE DIVISION_TEMPLATE BUILDING RESOURCE ON_ACTION
    FONT CONTINUOUS_FOCUS CONTINUOUS_FOCUS_PALETTE
}

/// What the game does with two definitions of one id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Duplicates {
    First,
    Last,
    Merged,
    #[default]
    Ambiguous,
}

/// Which spellings are the same id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ids {
    #[default]
    Exact,
    AnyCase,
    Number,
    Event,
    /// The id is the path of a file, which is its only definition.
    Path,
}

/// How bad it is that an id is missing or repeated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Gravity {
    #[default]
    Error,
    Warning,
    Legal,
}

#[derive(Default)]
pub(crate) struct KindRule {
    pub(crate) name: String,
    pub(crate) duplicates: Duplicates,
    pub(crate) ids: Ids,
    pub(crate) group: Option<String>,
    pub(crate) aliases: Vec<String>,
    pub(crate) derives: Vec<(Kind, Template)>,
    pub(crate) scope: Option<Scope>,
    pub(crate) hidden: bool,
    pub(crate) written: bool,
    pub(crate) missing: Gravity,
    pub(crate) repeated: Gravity,
    pub(crate) modifiers: Vec<Template>,
    pub(crate) homes: Vec<FileClass>,
    /// True for an id that the engine supplies, and false for one that the base game defines.
    pub(crate) known_ids: NameMap<bool>,
}

impl Kind {
    fn rule(self) -> &'static KindRule {
        &rules().kinds[usize::from(self.0)]
    }

    /// Those that a caller can name.
    pub fn listed() -> impl Iterator<Item = Kind> {
        Kind::all().filter(|kind| !kind.is_hidden())
    }

    pub fn all() -> impl Iterator<Item = Kind> {
        (0..rules().kinds.len() as u16).map(Kind)
    }

    /// The kind with exactly this name.
    pub fn named(name: &str) -> Option<Kind> {
        Kind::all().find(|kind| kind.name() == name)
    }

    /// Every kind that a user means by this word: a name, a group or an alias.
    pub fn meant_by(word: &str) -> Vec<Kind> {
        Kind::all().filter(|kind| kind.words().any(|own| own == word)).collect()
    }

    /// The words that [`Kind::meant_by`] accepts for this kind.
    pub fn words(self) -> impl Iterator<Item = &'static str> {
        let rule = self.rule();
        [&rule.name].into_iter().chain(&rule.group).chain(&rule.aliases).map(String::as_str)
    }

    pub fn name(self) -> &'static str {
        &self.rule().name
    }

    /// The name that replies show: the group's, if the kind is in one.
    pub fn shown_name(self) -> &'static str {
        self.rule().group.as_deref().unwrap_or(self.name())
    }

    /// What a message calls it.
    pub fn noun(self) -> String {
        if self == Kind::LOCALISATION { "text key".into() } else { self.name().replace('_', " ") }
    }

    pub fn duplicates(self) -> Duplicates {
        self.rule().duplicates
    }

    pub fn ids(self) -> Ids {
        self.rule().ids
    }

    /// The names that the game builds from an id of this kind.
    pub fn derives(self) -> &'static [(Kind, Template)] {
        &self.rule().derives
    }

    pub fn scope(self) -> Option<Scope> {
        self.rule().scope
    }

    pub fn is_hidden(self) -> bool {
        self.rule().hidden
    }

    /// Whether effects bring ids of this kind into being, as with flags and variables. Each write
    /// is then a definition.
    pub fn is_written(self) -> bool {
        self.rule().written
    }

    pub fn when_missing(self) -> Gravity {
        self.rule().missing
    }

    pub fn when_repeated(self) -> Gravity {
        self.rule().repeated
    }

    /// The modifiers that the game generates from each id of this kind.
    pub fn modifiers(self) -> &'static [Template] {
        &self.rule().modifiers
    }

    /// The classes of file whose shape defines this kind. Effects may define it elsewhere too.
    pub fn homes(self) -> &'static [FileClass] {
        &self.rule().homes
    }

    /// Whether the engine supplies this id, so that no file need define it.
    pub fn is_built_in(self, id: &str) -> bool {
        self.rule().known_ids.get(id.as_bytes()) == Some(&true)
    }

    /// Whether the table lists this id among the base game's. It lists them for only a few kinds.
    pub fn is_in_base_game(self, id: &str) -> bool {
        self.rule().known_ids.get(id.as_bytes()) == Some(&false)
    }

    /// Stands for this kind and id in a table: equal where [`Kind::same_id`] holds, and otherwise
    /// only by a chance of one in 2^64.
    pub fn id_key(self, id: &str) -> u64 {
        let (stem, number) = match self.ids() {
            Ids::Number | Ids::Event => without_zeros(id.as_bytes()),
            _ => (id.as_bytes(), &[][..]),
        };
        let stem = if self.ids() == Ids::Exact { stem.into() } else { stem.to_ascii_lowercase() };
        let mut hasher = DefaultHasher::new();
        (self, stem, number).hash(&mut hasher);
        hasher.finish()
    }

    /// Whether the game is known to take two spellings for one id.
    pub fn same_id(self, a: &str, b: &str) -> bool {
        a == b
            || match self.ids() {
                Ids::Exact => false,
                Ids::AnyCase | Ids::Path => a.eq_ignore_ascii_case(b),
                Ids::Number | Ids::Event => {
                    let (a, b) = (without_zeros(a.as_bytes()), without_zeros(b.as_bytes()));
                    a.0.eq_ignore_ascii_case(b.0) && a.1 == b.1
                }
            }
    }
}

impl fmt::Debug for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// Whether a word has the form of a country's tag: three capitals or digits, the first a letter.
#[inline]
pub fn is_tag(word: impl AsRef<[u8]>) -> bool {
    let later = |byte: &u8| byte.is_ascii_uppercase() || byte.is_ascii_digit();
    matches!(word.as_ref(), [a, b, c] if a.is_ascii_uppercase() && later(b) && later(c))
}

/// A hash on which every spelling of an id agrees, whatever its kind and letter case.
///
/// Names that are completed at run time all share the hash of `[`, so that they can be listed.
#[inline]
pub fn name_hash(name: &[u8]) -> u32 {
    if is_pattern(name) {
        return fold_hash(b"[");
    }
    match without_zeros(name) {
        (stem, digits) if stem.len() + digits.len() == name.len() => fold_hash(name),
        (stem, digits) => fold_hash(&[stem, digits].concat()),
    }
}

/// Splits `x.007` or `007` around the zeros that mean nothing. Other names come back whole.
#[inline]
fn without_zeros(name: &[u8]) -> (&[u8], &[u8]) {
    let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let (stem, number) = name.split_at(name.len() - digits);
    if digits == 0 || !(stem.is_empty() || stem.ends_with(b".")) {
        return (name, &[]);
    }
    let zeros = number[..digits - 1].iter().take_while(|&&byte| byte == b'0').count();
    (stem, &number[zeros..])
}

/// The kinds of which any one satisfies a reference. Most targets are a single kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target(pub u16);

/// Unions are numbered from here, and single kinds below.
pub(crate) const FIRST_UNION: u16 = 1 << 12;

/// Unions that the walker names, in the order of their numbers.
pub(crate) const NAMED_UNIONS: [&[Kind]; 2] = [
    &[Kind::COUNTRY_TAG, Kind::COUNTRY_TAG_ALIAS],
    &[Kind::CHARACTER, Kind::EVENT_TARGET, Kind::VARIABLE],
];

impl Target {
    pub const COUNTRY: Target = Target(FIRST_UNION);
    /// A word that stands where a scope does, with no prefix to say what it is.
    pub const SCOPE_NAME: Target = Target(FIRST_UNION + 1);

    pub fn kinds(self) -> &'static [Kind] {
        let rules = rules();
        match self.0.checked_sub(FIRST_UNION) {
            Some(union) => &rules.unions[usize::from(union)],
            None => std::slice::from_ref(&rules.singles[usize::from(self.0)]),
        }
    }

    #[inline]
    pub fn accepts(self, kind: Kind) -> bool {
        self.0 == kind.0 || self.0 >= FIRST_UNION && self.kinds().contains(&kind)
    }
}

impl From<Kind> for Target {
    fn from(kind: Kind) -> Target {
        Target(kind.0)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.kinds().iter().map(|kind| kind.name()).collect();
        formatter.write_str(&names.join("|"))
    }
}

/// Text around an id, as in `GFX_idea_*`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template {
    pub prefix: String,
    pub suffix: String,
}

impl Template {
    pub fn apply(&self, id: &str) -> String {
        [&self.prefix, id, &self.suffix].concat()
    }

    /// The id from which this template builds `name`.
    pub fn id_in<'a>(&self, name: &'a str) -> Option<&'a str> {
        name.strip_prefix(&self.prefix)?.strip_suffix(&self.suffix).filter(|id| !id.is_empty())
    }
}

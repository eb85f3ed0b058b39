//! Scalar types: the union of everything that one word may be.

use std::fmt;

use crate::{Kind, Target, Template};

#[derive(Clone, Default)]
pub struct Scalar {
    /// The alternatives as the table writes them.
    pub(crate) written: Vec<String>,
    pub(crate) words: Vec<String>,
    pub(crate) boolean: bool,
    /// Numeric literals.
    pub(crate) numeric: bool,
    pub(crate) date: bool,
    /// Anything that names nothing.
    pub(crate) text: bool,
    /// Anything, kept as an untyped mention.
    pub(crate) unknown: bool,
    /// Scope words such as `ROOT`, and chains that start with one.
    pub(crate) scope_words: bool,
    pub(crate) tags: bool,
    /// What an integer names, such as a state.
    pub(crate) numbered: Option<Naming>,
    /// What any other word names.
    pub(crate) namings: Vec<Naming>,
    /// Whether a word that is nothing else is a variable.
    pub(crate) variables: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Use,
    Maybe,
    Define,
    Set,
    Clear,
}

/// One thing that a word does with a name.
#[derive(Clone)]
pub(crate) struct Naming {
    pub(crate) action: Action,
    /// A single kind, unless the action is a reference.
    pub(crate) target: Target,
    pub(crate) template: Option<Template>,
}

impl Naming {
    pub(crate) fn kind(&self) -> Kind {
        Kind(self.target.0)
    }
}

impl Scalar {
    /// The kinds that a word of this type defines.
    pub fn defines(&self) -> impl Iterator<Item = Kind> {
        let namings = self.namings.iter().chain(&self.numbered);
        namings.filter(|naming| naming.action == Action::Define).map(Naming::kind)
    }

    /// The literal words that are accepted.
    pub fn words(&self) -> &[String] {
        &self.words
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.written.join("|"))
    }
}

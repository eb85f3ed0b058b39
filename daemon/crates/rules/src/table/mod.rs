//! The compiled rule table. It is built once, on first use, and never changes.

mod compile;
mod homes;
mod kinds;
mod name_map;
mod scalar;

use std::sync::LazyLock;

pub(crate) use name_map::NameMap;
pub use scalar::Scalar;
pub(crate) use scalar::{Action, Naming};

use crate::class::FileRule;
use crate::kind::KindRule;
use crate::{Kind, Scope, ScopeSet};

/// Each data file's name and text.
const DATA: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/data.rs"));

#[inline]
pub fn rules() -> &'static Rules {
    static RULES: LazyLock<Rules> = LazyLock::new(|| match compile::compile(DATA) {
        Ok(rules) => rules,
        Err(mistakes) => panic!("the embedded rule table is wrong:\n{}", mistakes.join("\n")),
    });
    &RULES
}

#[derive(Default)]
pub struct Rules {
    pub(crate) kinds: Vec<KindRule>,
    /// Every kind, so that a single-kind target is a slice too.
    pub(crate) singles: Vec<Kind>,
    pub(crate) unions: Vec<Vec<Kind>>,
    pub(crate) files: Vec<FileRule>,
    pub(crate) blocks: Vec<Block>,
    /// By [`CommandKind`].
    pub(crate) commands: [Commands; 3],
    pub(crate) links: NameMap<Link>,
}

impl Rules {
    pub fn command(&self, kind: CommandKind, name: &str) -> Option<&Command> {
        self.commands[kind as usize].named.get(name.as_bytes())
    }

    /// The scopes from which a word such as `controller` leads on.
    pub fn link_scopes(&self, name: &str) -> Option<ScopeSet> {
        self.links.get(name.as_bytes()).map(|link| link.from)
    }

    /// In the table's order.
    pub fn commands(&self, kind: CommandKind) -> impl Iterator<Item = &Command> {
        self.commands[kind as usize].named.values()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum CommandKind {
    Effect,
    Trigger,
    Modifier,
}

impl CommandKind {
    pub const ALL: [CommandKind; 3] =
        [CommandKind::Effect, CommandKind::Trigger, CommandKind::Modifier];

    /// The hidden kind under which uses of the built-in commands are indexed.
    pub fn built_in(self) -> Kind {
        [Kind::EFFECT, Kind::TRIGGER, Kind::MODIFIER][self as usize]
    }

    /// The kind by which a mod adds commands of its own.
    pub fn scripted(self) -> Kind {
        [Kind::SCRIPTED_EFFECT, Kind::SCRIPTED_TRIGGER, Kind::MODIFIER_DEFINITION][self as usize]
    }
}

#[derive(Default)]
pub(crate) struct Commands {
    pub(crate) named: NameMap<Command>,
    pub(crate) patterns: Vec<Pattern>,
}

pub struct Command {
    pub name: String,
    pub kind: CommandKind,
    /// Its place among the commands of its kind.
    pub index: u16,
    pub scopes: ScopeSet,
    pub value: Type,
}

/// A word that changes scope, such as `owner`.
pub(crate) struct Link {
    pub(crate) from: ScopeSet,
    pub(crate) to: Scope,
}

/// What a value may be: a scalar, a block, or either.
#[derive(Clone, Default)]
pub struct Type {
    pub scalar: Option<Scalar>,
    pub(crate) block: Option<u32>,
}

impl Type {
    #[inline]
    pub fn block(&self) -> Option<&'static Block> {
        self.block.map(|index| &rules().blocks[index as usize])
    }
}

#[derive(Clone, Default)]
pub struct Block {
    pub(crate) fields: NameMap<Field>,
    pub(crate) patterns: Vec<Pattern>,
    /// The type of bare values.
    pub items: Option<Type>,
    pub commands: Option<CommandKind>,
    /// Whether keys that the table does not know are legal.
    pub open: bool,
    pub(crate) has_required: bool,
    pub this: Option<Scope>,
    pub root: Option<Scope>,
    pub from: Option<Scope>,
    pub stem: Option<Kind>,
    pub(crate) review: Option<Review>,
}

/// Code that looks at a whole block once it has been walked.
#[derive(Clone, Copy)]
pub(crate) enum Review {
    Event,
    Title,
    Untitled,
    Temporary,
    VictoryPoints,
    Division,
    Hook,
    Shown,
    /// A scripted GUI, whose `context_type` gives its scope.
    Context,
    Category,
    Generated,
}

impl Review {
    fn named(name: &str) -> Option<Review> {
        Some(match name {
            "event" => Review::Event,
            "title" => Review::Title,
            "untitled" => Review::Untitled,
            "temporary" => Review::Temporary,
            "victory_points" => Review::VictoryPoints,
            "division" => Review::Division,
            "hook" => Review::Hook,
            "context" => Review::Context,
            "shown" => Review::Shown,
            "category" => Review::Category,
            "generated" => Review::Generated,
            _ => return None,
        })
    }
}

impl Block {
    /// In the table's order.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.fields.values()
    }

    /// The key and value types of each `$` entry.
    pub fn patterns(&self) -> impl Iterator<Item = (&Scalar, &Type)> {
        self.patterns.iter().map(|pattern| (&pattern.key, &pattern.value))
    }
}

#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub required: bool,
    pub value: Type,
}

#[derive(Clone)]
pub(crate) struct Pattern {
    pub(crate) key: Scalar,
    pub(crate) value: Type,
}

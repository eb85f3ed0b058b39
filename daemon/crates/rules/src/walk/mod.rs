//! The one walker. It reads a file against the table, tracking scope, and tells a [`Visitor`] what
//! the file defines, what it refers to, and where it does not fit.

mod braces;
mod commands;
mod defines;
mod expression;
mod fault;
mod localisation;
mod map_tables;
mod reviews;
mod script;
#[cfg(test)]
mod tests;
mod value;

use std::borrow::Cow;

use hoi4d_syntax::{Bytes, Node, Script, Span, SyntaxError, Token};

pub use fault::{BraceHint, Fault, FaultKind, Mistake};
pub use reviews::PULSES;

use crate::{
    Block, Command, CommandKind, FileClass, Kind, Language, Rules, Scope, Scopes, Target, rules,
};

/// Calls come nearly in source order. Faults come last, in exactly that order.
pub trait Visitor {
    fn definition(&mut self, _definition: Definition<'_>) {}
    fn reference(&mut self, _reference: Reference<'_>) {}
    /// A built-in effect, trigger or modifier is used at `key`.
    fn command(&mut self, _command: &'static Command, _key: Token<'_>, _scope: Scope) {}
    /// The key of this entry is a word that the table does not know, and its block was read as a
    /// character's scope. What was reported inside holds only if that guess is right.
    fn guess(&mut self, _entry: Span) {}
    fn fault(&mut self, _fault: Fault) {}
}

#[derive(Clone, Copy, Debug)]
pub struct Definition<'a> {
    pub kind: Kind,
    pub name: &'a [u8],
    /// Where the name, or the part of it that the file gives, is written.
    pub name_span: Span,
    pub span: Span,
    pub language: Option<Language>,
}

#[derive(Clone, Copy, Debug)]
pub struct Reference<'a> {
    pub target: Target,
    pub name: &'a [u8],
    /// Where the name, or the part of it that the file gives, is written.
    pub span: Span,
    pub role: Role,
    pub scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// The name must resolve. For a flag or variable, a read.
    Use,
    /// The word may be plain text or the engine's own, so it need not resolve.
    Maybe,
    /// Sets a flag, variable or event target. The same place is also a definition.
    Write,
    Clear,
}

impl Role {
    /// In the order of their discriminants.
    pub const ALL: [Role; 4] = [Role::Use, Role::Maybe, Role::Write, Role::Clear];
}

/// Walks one file. `stem` is its name without folder or extension.
pub fn walk_file(class: FileClass, stem: &str, source: &Bytes, visitor: &mut dyn Visitor) {
    let mut walker = Walker::new(visitor);
    match class {
        FileClass::LOCALISATION => walker.localisation(source),
        FileClass::DEFINES => walker.defines(source),
        _ => match class.contents().and_then(|contents| contents.block()) {
            Some(block) => walker.file(&hoi4d_syntax::parse(source.clone()), block, stem),
            None => walker.map_table(class, source),
        },
    }
    walker.report_faults(source);
}

/// Walks a script that is a list of commands, such as a snippet. `bindings` has the scope types that
/// some event targets and variables are known to hold.
pub fn walk_commands(
    script: &Script,
    kind: CommandKind,
    scopes: Scopes,
    bindings: &[(String, Scope)],
    visitor: &mut dyn Visitor,
) {
    let mut walker = Walker { bindings, ..Walker::new(visitor) };
    walker.commands(script.root(), kind, scopes);
    walker.script_errors(script);
    walker.report_faults(script.source());
}

struct Walker<'v> {
    rules: &'static Rules,
    visitor: &'v mut dyn Visitor,
    /// Blocks that hold only commands, by [`CommandKind`].
    plain: &'static [Block; 3],
    /// The name and end of the last definition of a template that others may build on.
    enclosing: Vec<(Vec<u8>, u32)>,
    bindings: &'v [(String, Scope)],
    faults: Vec<Fault>,
    /// Where each entry starts that was taken for a character's scope.
    guesses: Vec<u32>,
}

impl<'v> Walker<'v> {
    fn new(visitor: &'v mut dyn Visitor) -> Walker<'v> {
        static PLAIN: std::sync::LazyLock<[Block; 3]> = std::sync::LazyLock::new(|| {
            CommandKind::ALL.map(|kind| Block { commands: Some(kind), ..Block::default() })
        });
        Walker {
            rules: rules(),
            visitor,
            plain: &PLAIN,
            enclosing: Vec::new(),
            bindings: &[],
            faults: Vec::new(),
            guesses: Vec::new(),
        }
    }

    fn file(&mut self, script: &Script, block: &'static Block, stem: &str) {
        let root = script.root();
        if let Some(kind) = block.stem {
            self.define(kind, stem.as_bytes(), Span::default(), root.span());
        }
        self.block(root, block, Scopes::start(Scope::Unknown));
        self.script_errors(script);
    }

    fn syntax_errors(&mut self, errors: &[SyntaxError]) {
        errors.iter().for_each(|error| self.fault(error.span, FaultKind::Syntax(error.kind)));
    }

    fn define(&mut self, kind: Kind, name: &[u8], name_span: Span, span: Span) {
        self.visitor.definition(Definition { kind, name, name_span, span, language: None });
    }

    #[inline]
    fn refer(&mut self, target: impl Into<Target>, name: Token<'_>, role: Role, scope: Scope) {
        let (target, span) = (target.into(), name.span);
        self.visitor.reference(Reference { target, name: name.bytes, span, role, scope });
    }
}

/// A token as a fault quotes it: short, whatever the file holds.
fn quote(token: Option<Token<'_>>) -> String {
    let shorten = |token: Token<'_>| token.slice(0, token.bytes.len().min(120)).text().into_owned();
    token.map(shorten).unwrap_or_default()
}

/// The value of an entry as a fault quotes it.
fn quote_value(node: Node<'_>) -> Cow<'static, str> {
    if node.is_block() { "{ }".into() } else { quote(node.scalar()).into() }
}

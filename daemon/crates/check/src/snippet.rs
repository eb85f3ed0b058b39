//! Checks a list of effects or triggers that is in no file.

use hashbrown::{HashMap, HashSet};
use hoi4d_index::{Snapshot, SourceError};
use hoi4d_layers::GamePath;
use hoi4d_rules::{
    Command, CommandKind, Definition, Fault, Kind, Reference, Role, Scope, Scopes, Target, Visitor,
    walk_commands,
};
use hoi4d_syntax::{Script, Span, Token};
use hoi4d_tool::Finding;

use crate::knowledge::Knowledge;
use crate::pass::Pass;
use crate::references::Use;

pub struct Snippet {
    pub findings: Vec<Finding>,
    /// How many built-in commands it uses.
    pub commands: usize,
}

/// `bindings` gives the scope types of `ROOT`, `FROM`, `PREV`, event targets and variables, which
/// then also count as set.
pub fn check_snippet(
    snapshot: &Snapshot,
    script: &Script,
    kind: CommandKind,
    scope: Scope,
    bindings: &[(String, Scope)],
) -> Result<Snippet, SourceError> {
    let bound = |word: &str| {
        bindings.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|&(_, scope)| scope)
    };
    let mut scopes = Scopes::start(scope);
    scopes.root = bound("root").unwrap_or(scopes.root);
    scopes.from = bound("from").unwrap_or(scopes.from);
    scopes.previous[0] = bound("prev").unwrap_or(Scope::Unknown);
    let is_fixed = |name: &str| {
        ["root", "from", "prev", "this"].iter().any(|word| name.eq_ignore_ascii_case(word))
    };
    let named: Vec<_> = bindings.iter().filter(|(name, _)| !is_fixed(name)).cloned().collect();

    let mut walked = Walked::default();
    for (name, _) in &named {
        let bare = name.rsplit(':').next().unwrap_or(name);
        walked
            .defined
            .extend([Kind::VARIABLE, Kind::EVENT_TARGET].map(|kind| (kind, bare.to_owned())));
    }
    walk_commands(script, kind, scopes, &named, &mut walked);
    let (knowledge, lines) = (Knowledge::of(snapshot)?, script.lines());
    let mut pass =
        Pass::new(snapshot, &knowledge, GamePath::default(), &walked.faults, walked.guesses);
    pass.check_faults();
    let mut numbers = HashMap::new();
    let is_own = |target: Target, name: &String| {
        target.kinds().iter().any(|&kind| walked.defined.contains(&(kind, name.clone())))
    };
    let uses = walked.uses.iter().filter(|(target, name, ..)| !is_own(*target, name));
    pass.check_uses(uses.map(|&(target, ref name, span, role, scope)| {
        let next = numbers.len();
        let number = *numbers.entry(name).or_insert(next);
        Use { target, name, number, span, line: lines.line_of(span.start), role, scope }
    }));
    Ok(Snippet { findings: pass.finish(), commands: walked.commands })
}

#[derive(Default)]
struct Walked {
    defined: HashSet<(Kind, String)>,
    uses: Vec<(Target, String, Span, Role, Scope)>,
    guesses: Vec<Span>,
    faults: Vec<Fault>,
    commands: usize,
}

impl Visitor for Walked {
    fn definition(&mut self, found: Definition<'_>) {
        self.defined.insert((found.kind, String::from_utf8_lossy(found.name).into()));
    }

    fn reference(&mut self, found: Reference<'_>) {
        self.uses.push((
            found.target,
            String::from_utf8_lossy(found.name).into(),
            found.span,
            found.role,
            found.scope,
        ));
    }

    fn command(&mut self, command: &'static Command, key: Token<'_>, scope: Scope) {
        self.commands += 1;
        self.uses.push((
            command.kind.built_in().into(),
            command.name.clone(),
            key.span,
            Role::Use,
            scope,
        ));
    }

    fn guess(&mut self, entry: Span) {
        self.guesses.push(entry);
    }

    fn fault(&mut self, fault: Fault) {
        self.faults.push(fault);
    }
}

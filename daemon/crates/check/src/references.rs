//! Resolves each name that a file uses, and says how sure it is about one that is not found.

use hashbrown::HashMap;
use hoi4d_index::{Definition, Reference};
use hoi4d_layers::{Coverage, GamePath};
use hoi4d_rules::{CommandKind, FileClass, Gravity, Kind, Role, Scope, Target, is_pattern};
use hoi4d_syntax::Span;
use hoi4d_tool::{Finding, Rule, Severity};

use crate::codes::*;
use crate::faults::unknown_command_rule;
use crate::pass::Pass;

/// A reference in a file or snippet.
#[derive(Clone, Copy)]
pub(crate) struct Use<'a> {
    pub(crate) target: Target,
    pub(crate) name: &'a str,
    /// Equal numbers mean equal names.
    pub(crate) number: usize,
    pub(crate) span: Span,
    pub(crate) line: u32,
    pub(crate) role: Role,
    pub(crate) scope: Scope,
}

impl<'a> From<Reference<'a>> for Use<'a> {
    #[inline]
    fn from(found: Reference<'a>) -> Use<'a> {
        let (target, name, number) = (found.target(), found.name(), found.name_index());
        Use {
            target,
            name,
            number,
            span: found.span(),
            line: found.line(),
            role: found.role(),
            scope: found.scope(),
        }
    }
}

/// The game tries each of these for a picture.
pub(crate) const TEXTURE_EXTENSIONS: [&str; 3] = ["dds", "tga", "png"];

impl<'a> Use<'a> {
    /// The name without what the game puts before it.
    pub(crate) fn written(self) -> &'a str {
        self.name.get(self.name.len().saturating_sub(self.span.len())..).unwrap_or(self.name)
    }

    fn at(&self) -> (Span, u32) {
        (self.span, self.line)
    }
}

impl Pass<'_> {
    pub(crate) fn check_uses<'a>(&mut self, uses: impl Iterator<Item = Use<'a>>) {
        // Each name is judged once: this holds the index of its first finding, if it has one.
        let mut judged: HashMap<(usize, Target), Option<usize>> = HashMap::new();
        for used in uses.filter(|used| used.role == Role::Use) {
            if self.explained.binary_search(&used.span).is_ok() {
                continue;
            }
            if used.target == Target::SCOPE_NAME
                && let Some(entry) = self.guess_at(used.span)
            {
                self.check_guess(used, entry);
                continue;
            }
            if let Some(kind) =
                CommandKind::ALL.into_iter().find(|kind| used.target == kind.scripted().into())
            {
                let documented = || {
                    self.knowledge
                        .documented_scopes(kind, used.name)
                        .filter(|_| kind != CommandKind::Modifier)
                };
                if let Some(allowed) = self.knowledge.needs.get(kind, used.name).or_else(documented)
                {
                    self.check_scope(used.at(), used.name, used.scope, allowed);
                }
            }
            match judged.get(&(used.number, used.target)) {
                Some(None) => {}
                Some(&Some(first)) => {
                    let finding = Finding {
                        span: used.span,
                        line: used.line,
                        ..self.findings[first].clone()
                    };
                    self.findings.push(finding);
                }
                None => {
                    let count = self.findings.len();
                    self.judge(used);
                    judged.insert(
                        (used.number, used.target),
                        (self.findings.len() > count).then_some(count),
                    );
                }
            }
        }
    }

    /// A word with a block that the walker read as a character's scope.
    fn check_guess(&mut self, used: Use<'_>, entry: Span) {
        if self.snapshot.is_defined(Kind::CHARACTER, used.name) {
            return;
        }
        self.unscoped.push(entry);
        // A word without capitals is more likely a command, and has a fault of its own.
        let is_other_scope = |found: Definition<'_>| {
            found.kind() != Kind::CHARACTER
                && (found.kind().scope().is_some() || Target::SCOPE_NAME.accepts(found.kind()))
        };
        if used.name.bytes().any(|byte| byte.is_ascii_uppercase())
            && !self.loaded(used.name).any(is_other_scope)
        {
            self.judge(Use { target: Kind::CHARACTER.into(), ..used });
        }
    }

    fn loaded<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Definition<'a>> {
        self.snapshot.definitions_like(name).filter(|found| !found.file.is_hidden())
    }

    /// Reports at most one finding, which holds for every use of the name in the file.
    fn judge(&mut self, used: Use<'_>) {
        let Use { target, name, .. } = used;
        if let Some(kind) =
            CommandKind::ALL.into_iter().find(|kind| target == kind.built_in().into())
        {
            if kind != CommandKind::Modifier && self.knowledge.is_of_other_version(kind, name) {
                let message = format!(
                    "the installed game's documentation has no {} `{name}`",
                    kind.built_in().name()
                );
                self.report(SCRIPT_OTHER_VERSION, used.at(), name, message);
            }
            return;
        }
        if is_pattern(name.as_bytes())
            || self.snapshot.is_defined(target, name)
            || self.is_excused(used)
        {
            return;
        }
        let spelled =
            self.loaded(name).filter(|found| target.accepts(found.kind())).map(Definition::id);
        if let Some(spelled) = spelled.filter(|id| id.eq_ignore_ascii_case(name)).min() {
            let message = format!("`{name}` is defined only as `{spelled}`");
            self.report(REF_CASE_MISMATCH, used.at(), name, message);
        } else if let Some(kind) = command_kind(target) {
            self.missing_command(used, kind);
        } else {
            self.missing(used);
        }
    }

    /// Whether the game finds the name in some other way than as a definition of the target's kinds.
    fn is_excused(&self, used: Use<'_>) -> bool {
        let Use { target, name, .. } = used;
        let kinds = target.kinds();
        if kinds.iter().any(|kind| kind.is_built_in(name))
            || self.knowledge.patterns.could_build(target, name)
        {
            return true;
        }
        if target.accepts(Kind::TEXTURE) && name.contains('.') {
            return self.has_other_texture(name);
        }
        if target == Kind::SPRITE.into() {
            // The part that is written may be a sprite's whole name.
            return self.snapshot.is_defined(target, used.written());
        }
        let is_flag = |kind: Kind| kind.shown_name() == "flag";
        let is_mentioned = || {
            self.snapshot.references_like(name).any(|found| found.target() == Kind::UNKNOWN.into())
        };
        if target.accepts(Kind::VARIABLE) {
            // Any id is also a value, and text has scope words of its own.
            let is_value = |kind: Kind| !is_flag(kind) && kind != Kind::LOCALISATION;
            // The engine keeps these for each resource.
            let per_resource =
                ["sabotaged_", "ai_desire_"].iter().any(|start| name.starts_with(start));
            return per_resource
                || self.knowledge.is_game_variable(name)
                || target == Target::SCOPE_NAME && self.class == Some(FileClass::LOCALISATION)
                || self.loaded(name).any(|found| is_value(found.kind()))
                || is_mentioned();
        }
        if kinds[0].is_written() {
            return is_mentioned();
        }
        // The `var:` of a target is optional.
        let holds_value =
            |found: Definition<'_>| [Kind::VARIABLE, Kind::EVENT_TARGET].contains(&found.kind());
        command_kind(target).is_none()
            && target != Kind::LOCALISATION.into()
            && self.loaded(name).any(holds_value)
    }

    /// The game tries other picture formats, and opens paths in folders that are not indexed.
    fn has_other_texture(&self, path: &str) -> bool {
        if GamePath::parse(path).is_ok_and(|path| !Coverage::Content.lists(path.folder())) {
            return true;
        }
        let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
        TEXTURE_EXTENSIONS
            .iter()
            .any(|other| self.snapshot.file(&format!("{stem}.{other}")).is_some())
    }

    fn missing_command(&mut self, used: Use<'_>, kind: CommandKind) {
        let Use { target, name, .. } = used;
        let is_scripted_call = target == kind.scripted().into();
        if self.knowledge.documented_scopes(kind, name).is_some() {
            return;
        }
        let is_games = |own: &Kind| own.is_in_base_game(name) && !self.knowledge.is_complete(*own);
        let could_be_games = target.kinds().iter().any(is_games);
        if !is_scripted_call && !could_be_games && self.snapshot.is_defined(kind.scripted(), name) {
            return self.scripted_with_argument(used.at(), name);
        }
        let mut is_open = match kind {
            CommandKind::Modifier => match self.generates_modifier(name) {
                Some(true) => return,
                answer => answer.is_none(),
            },
            _ if is_scripted_call => !self.knowledge.is_complete(target),
            _ => could_be_games,
        };
        let misplaced = self.misplaced(name, kind);
        // The game may have a scripted trigger named like one of the mod's scripted effects, but none
        // of its scripts is named like a built-in command.
        is_open &= CommandKind::ALL
            .iter()
            .all(|&other| hoi4d_rules::rules().command(other, name).is_none());
        let noun = kind.built_in().name();
        let (rule, message) = match misplaced {
            Some(message) => (SCRIPT_MISPLACED_COMMAND, message),
            None if is_open => {
                (SCRIPT_COMMAND_UNRESOLVED, format!("no loaded file defines the {noun} `{name}`"))
            }
            None => (
                unknown_command_rule(kind),
                format!("unknown {noun} `{name}`{}", self.hidden_note(used)),
            ),
        };
        let is_sure = match kind {
            CommandKind::Modifier => self.snapshot.has_game(),
            _ => !is_open && (!is_scripted_call || self.knowledge.dependency_for(target).is_none()),
        };
        let finding = self.report(rule, used.at(), name, message);
        finding.near = (rule != SCRIPT_MISPLACED_COMMAND).then(|| kind.scripted().into());
        finding.severity =
            if is_sure { finding.severity } else { finding.severity.max(Severity::Warning) };
    }

    /// Whether a definition generates this modifier. Nothing if one in the absent game could.
    fn generates_modifier(&self, name: &str) -> Option<bool> {
        let (name, mut answer) = (name.to_ascii_lowercase(), Some(false));
        for kind in Kind::all() {
            for id in kind.modifiers().iter().filter_map(|template| template.id_in(&name)) {
                if self.loaded(id).any(|found| found.kind() == kind) || kind.is_built_in(id) {
                    return Some(true);
                }
                answer = answer.filter(|_| self.knowledge.is_complete(kind));
            }
        }
        answer
    }

    pub(crate) fn missing(&mut self, used: Use<'_>) {
        let Use { target, name, .. } = used;
        let kind = match target.kinds() {
            _ if target == Target::SCOPE_NAME => Kind::VARIABLE,
            _ if target.accepts(Kind::TEXTURE) && name.contains('/') => Kind::TEXTURE,
            kinds => kinds[0],
        };
        let noun = kind.noun();
        let (rule, mut message) = if !self.knowledge.is_complete(target) {
            let verb = if kind.is_written() { "sets" } else { "defines" };
            (REF_UNRESOLVED, format!("no loaded file {verb} the {noun} `{name}`"))
        } else if kind.is_written() {
            (missing_rule(kind), format!("the {noun} `{name}` is read but never set"))
        } else {
            (missing_rule(kind), format!("unknown {noun} `{name}`"))
        };
        message += &self.hidden_note(used);
        let dependency = self.knowledge.dependency_for(target).filter(|_| rule != REF_UNRESOLVED);
        if let Some(dependency) = dependency {
            message += &format!(", unless it comes from `{dependency}`, which is not loaded");
        }
        let is_mild = kind.when_missing() != Gravity::Error
            || dependency.is_some()
            || self.class == Some(FileClass::LOCALISATION);
        let finding = self.report(rule, used.at(), name, message);
        finding.near =
            (kind != Kind::TEXTURE && kind.ids() != hoi4d_rules::Ids::Number).then_some(target);
        finding.severity =
            if is_mild { finding.severity.max(Severity::Warning) } else { finding.severity };
    }

    fn hidden_note(&self, used: Use<'_>) -> String {
        let hidden = self.snapshot.definitions_like(used.name).filter(|found| {
            used.target.accepts(found.kind()) && found.id() == used.name && found.file.is_hidden()
        });
        let first = hidden.map(|found| (found.file.path(), &found.file.mount().name)).min();
        first
            .map(|(path, layer)| format!("; `{layer}:{path}` has it, but that file is hidden"))
            .unwrap_or_default()
    }
}

/// The kind of command that a reference stands for: a scripted call, or a trigger named after an id.
fn command_kind(target: Target) -> Option<CommandKind> {
    let is_named_trigger = target.accepts(Kind::BUILDING) && target.accepts(Kind::RESOURCE);
    let scripted = CommandKind::ALL.into_iter().find(|kind| target == kind.scripted().into());
    scripted.or(is_named_trigger.then_some(CommandKind::Trigger))
}

fn missing_rule(kind: Kind) -> &'static Rule {
    match kind {
        Kind::EVENT => REF_MISSING_EVENT,
        Kind::FOCUS => REF_MISSING_FOCUS,
        Kind::IDEA => REF_MISSING_IDEA,
        Kind::TECHNOLOGY => REF_MISSING_TECHNOLOGY,
        Kind::CHARACTER => REF_MISSING_CHARACTER,
        Kind::DECISION => REF_MISSING_DECISION,
        Kind::COUNTRY_TAG => REF_MISSING_TAG,
        Kind::STATE | Kind::PROVINCE | Kind::STRATEGIC_REGION => MAP_SCRIPT_REFERENCE_MISSING,
        Kind::SPRITE => REF_MISSING_SPRITE,
        Kind::TEXTURE => REF_MISSING_TEXTURE,
        Kind::LOCALISATION => REF_MISSING_LOCALISATION_KEY,
        Kind::VARIABLE => LINT_VARIABLE_NEVER_SET,
        Kind::EVENT_TARGET => LINT_EVENT_TARGET_NEVER_SET,
        _ if kind.is_written() => LINT_FLAG_NEVER_SET,
        _ => REF_MISSING_DEFINITION,
    }
}

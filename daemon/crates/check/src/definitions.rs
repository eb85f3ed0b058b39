//! Checks what a file defines: duplicates, event ids, titles and the language of texts.

use hoi4d_index::{Definition, SourceFile};
use hoi4d_layers::RootKind;
use hoi4d_rules::{
    Duplicates, FaultKind, FileClass, Gravity, Kind, Language, PULSES, Role, Scope, is_pattern,
};
use hoi4d_syntax::Span;
use hoi4d_tool::Severity;

use crate::codes::*;
use crate::pass::Pass;
use crate::references::Use;

/// Each namespace has this many internal ids.
const EVENTS_PER_NAMESPACE: u32 = 100_000;

/// A file that repeats one id more often than this is compared with only so many of the copies.
const MAX_RIVALS: usize = 64;

impl Pass<'_> {
    pub(crate) fn check_definitions(&mut self, file: SourceFile<'_>) {
        let Some(class) = self.class else { return };
        if class == FileClass::LOCALISATION {
            self.check_language(file);
        }
        let marks = self.faults.iter().filter(|fault| fault.kind == FaultKind::OwnTitle);
        let mut untitled = marks.map(|fault| fault.span()).peekable();
        let mut untitled_end = 0;
        for found in file.definitions() {
            let kind = found.kind();
            if kind == Kind::ON_ACTION {
                self.check_hook(found);
            }
            if kind.duplicates() == Duplicates::Merged
                || !kind.homes().contains(&class)
                || is_pattern(found.id().as_bytes())
            {
                continue;
            }
            // One character may hold the same advisor token in several instances.
            // Operations share the modifiers that they declare.
            let is_token = kind == Kind::IDEA && !self.path.is_under("common/ideas")
                || kind == Kind::MODIFIER_DEFINITION && self.path.is_under("common/operations");
            if !is_token && kind.when_repeated() != Gravity::Legal {
                self.check_rivals(found);
            }
            while let Some(span) = untitled.next_if(|span| span.start <= found.span().start) {
                untitled_end = untitled_end.max(span.end);
            }
            let has_own_title = found.span().start < untitled_end;
            match kind {
                Kind::EVENT => self.check_event_id(found),
                Kind::FOCUS | Kind::DECISION | Kind::DECISION_CATEGORY | Kind::IDEA
                    if !is_token && !has_own_title =>
                {
                    self.check_title(found);
                }
                _ => {}
            }
        }
    }

    fn check_language(&mut self, file: SourceFile<'_>) {
        let Some(first) = file.definitions().next().filter(|_| self.path.name() != "languages.yml")
        else {
            return;
        };
        if !Language::all().any(|language| language.is_named_in(self.path.name())) {
            let message =
                "the file's name holds no language such as `l_english`, so the game skips it";
            self.report(LOCALISATION_BAD_LANGUAGE, (Span::default(), 1), "name", message);
        }
        let has_no_header = self.faults.iter().any(|fault| {
            fault.kind == FaultKind::Syntax(hoi4d_syntax::SyntaxErrorKind::MissingHeader)
        });
        if first.language().is_none() && !has_no_header {
            // A mod may add a language in its own `languages.yml`.
            let message = "the header above this key names no language of the base game";
            self.report(
                LOCALISATION_BAD_LANGUAGE,
                (first.name_span(), first.line()),
                "header",
                message,
            )
            .severity = Severity::Warning;
        }
    }

    fn check_hook(&mut self, hook: Definition<'_>) {
        let id = hook.id();
        let is_for_tag = |pulse: &&str| {
            id.strip_prefix(pulse).is_some_and(|tag| tag.len() == 4 && tag.starts_with('_'))
        };
        // A newer game shows its new hooks by using them.
        let mut same = self.snapshot.definitions_like(id);
        let is_games = same.any(|other| {
            other.kind() == Kind::ON_ACTION && other.file.root_kind() <= RootKind::Dlc
        });
        if !is_games && !Kind::ON_ACTION.is_built_in(id) && !PULSES.iter().any(is_for_tag) {
            let message = format!("the game is not known to have the on action `{id}`");
            self.report(SCRIPT_UNKNOWN_HOOK, head(hook), id, message).near =
                Some(Kind::ON_ACTION.into());
        }
    }

    fn check_event_id(&mut self, event: Definition<'_>) {
        let (id, at) = (event.id(), head(event));
        let Some((namespace, number)) = id.rsplit_once('.') else {
            if id.parse::<u32>().is_err() {
                self.report(
                    KNOWN_MISTAKE_UNDECLARED_NAMESPACE,
                    at,
                    id,
                    format!("the id `{id}` is not `namespace.number`"),
                );
            }
            return;
        };
        if !self.snapshot.is_defined(Kind::EVENT_NAMESPACE, namespace) {
            // The base game's namespaces are few, and a mod that uses one should still declare it.
            let is_sure = self.knowledge.is_complete(Kind::EVENT_NAMESPACE)
                && self.knowledge.dependency_for(Kind::EVENT_NAMESPACE).is_none();
            let message = format!("no loaded file declares `add_namespace = {namespace}`");
            let finding = self.report(KNOWN_MISTAKE_UNDECLARED_NAMESPACE, at, namespace, message);
            finding.severity = if is_sure { Severity::Error } else { Severity::Warning };
            finding.near = Some(Kind::EVENT_NAMESPACE.into());
        }
        let problem = match number.parse::<u32>() {
            Ok(..EVENTS_PER_NAMESPACE) => return,
            Err(_) if !number.bytes().all(|byte| byte.is_ascii_digit()) => {
                "is not a number, so it may be taken for another event's"
            }
            _ => "is 100000 or more, so it can collide with the next namespace",
        };
        self.report(KNOWN_MISTAKE_EVENT_NUMBER, at, id, format!("the end of `{id}` {problem}"));
    }

    fn check_title(&mut self, found: Definition<'_>) {
        let (name, target) = (found.id(), Kind::LOCALISATION.into());
        let mut texts = self.snapshot.definitions_like(name);
        if !texts.any(|text| text.kind() == Kind::LOCALISATION && !text.file.is_hidden()) {
            let (span, line) = head(found);
            self.missing(Use {
                target,
                name,
                number: 0,
                span,
                line,
                role: Role::Use,
                scope: Scope::Unknown,
            });
        }
    }

    /// Reports a definition that repeats one which loads before it.
    fn check_rivals(&mut self, found: Definition<'_>) {
        let (kind, id) = (found.kind(), found.id());
        let order =
            |own: &Definition<'_>| (own.file.load_order(), own.file.path().clone(), own.span());
        let is_rival = |other: &Definition<'_>| {
            other.kind() == kind
                && other.language() == found.language()
                && *other != found
                && kind.same_id(other.id(), id)
                && (kind != Kind::IDEA || other.file.class() == self.class)
                && other.file.class().is_some_and(|class| kind.homes().contains(&class))
                && !other.file.is_hidden()
        };
        let rivals = self.snapshot.definitions_like(id).filter(is_rival).take(MAX_RIVALS);
        let Some(earlier) = rivals.filter(|other| order(other) < order(&found)).max_by_key(order)
        else {
            return;
        };
        let is_same_layer = earlier.file.load_order() == found.file.load_order();
        let wins = || {
            let active = self.snapshot.resolve(kind, id).active;
            active.iter().filter(|other| other.language() == found.language()).eq([&found])
        };
        let is_meant = match kind {
            Kind::LOCALISATION => {
                let [own, other] = [found, earlier].map(|text| text.file.path().replaces_texts());
                if is_same_layer { own != other } else { own }
            }
            _ => !is_same_layer && kind.duplicates() == Duplicates::Last && wins(),
        };
        if is_meant {
            return;
        }
        let (noun, path, line) = (kind.noun(), earlier.file.path(), earlier.line());
        let (rule, message) = match is_same_layer {
            true => (
                LINT_DUPLICATE_DEFINITION,
                format!("the {noun} `{id}` is already defined at {path}:{line}"),
            ),
            false => {
                let layer = &earlier.file.mount().name;
                (
                    LINT_DUPLICATE_ACROSS_LAYERS,
                    format!(
                        "the {noun} `{id}` is also defined at {layer}:{path}:{line}, which may win"
                    ),
                )
            }
        };
        let is_twin = *path != self.path && path.as_str().eq_ignore_ascii_case(self.path.as_str());
        let finding = self.report(rule, head(found), id, message);
        // Windows keeps only one of two files whose names differ in letter case.
        if kind.when_repeated() == Gravity::Warning || is_twin {
            finding.severity = Severity::Warning;
        }
    }
}

/// The start of a definition: its id where that comes first, and otherwise its first byte.
fn head(found: Definition<'_>) -> (Span, u32) {
    let (whole, name) = (found.span(), found.name_span());
    let span = if name.start == whole.start {
        name
    } else {
        Span { end: whole.end.min(whole.start + 1), ..whole }
    };
    (span, found.line())
}

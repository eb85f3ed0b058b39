//! Weighs and words the faults that the walker stored with a file's facts.

use hoi4d_rules::{
    BraceHint, CommandKind, Fault, FaultKind, Kind, Mistake, Scope, ScopeSet, rules,
};
use hoi4d_syntax::{MAX_DEPTH, Span, SyntaxErrorKind, nearest};
use hoi4d_tool::{Rule, Severity};

use crate::codes::*;
use crate::pass::Pass;

impl Pass<'_> {
    pub(crate) fn check_faults(&mut self) {
        for (index, fault) in self.faults.iter().enumerate() {
            self.check_fault(fault, &self.faults[index + 1..]);
        }
    }

    fn check_fault(&mut self, fault: &Fault, later: &[Fault]) {
        let at = (fault.span(), fault.line);
        match &fault.kind {
            FaultKind::Syntax(_) if self.path.name() == "languages.yml" => {}
            FaultKind::Syntax(kind) => {
                let (rule, message) = syntax(*kind);
                self.report(rule, at, format!("{kind:?}"), message);
            }
            FaultKind::Swallowed { name, holder, hint } => {
                let message = format!(
                    "`{name}` starts inside `{holder}`, so it and what follows are lost; {}",
                    brace_advice(hint)
                );
                self.report(SYNTAX_MISSING_BRACE, at, &**name, message);
                self.misread.push(Span { start: fault.start, end: u32::MAX });
            }
            FaultKind::Unclosed { hint } => {
                let advice =
                    hint.as_ref().map(|_| format!("; {}", brace_advice(hint))).unwrap_or_default();
                self.report(
                    SYNTAX_UNCLOSED_AT_END,
                    at,
                    "",
                    format!("this block is still open at the end of the file{advice}"),
                );
            }
            FaultKind::ExtraBrace { followed, early } => self.extra_brace(at, *followed, *early),
            FaultKind::UnknownField { name, owner, .. } if name == owner => {
                let message = format!(
                    "`{name}` starts inside another `{name}`; a closing brace is probably missing above"
                );
                self.report(SYNTAX_MISSING_BRACE, at, &**name, message);
            }
            FaultKind::UnknownField { name, owner, near } => {
                let mut message = match &**owner {
                    "" => format!("`{name}` cannot stand at the top of this file"),
                    _ => format!("`{owner}` has no field `{name}`"),
                };
                message += &did_you_mean(near.as_deref());
                self.report(SCRIPT_UNKNOWN_ARGUMENT, at, &**name, message);
            }
            FaultKind::NearField { name, near } => {
                let message = format!("`{name}` is no known field{}", did_you_mean(Some(near)));
                self.report(SCRIPT_UNKNOWN_ARGUMENT, at, &**name, message).severity =
                    Severity::Warning;
            }
            FaultKind::StrayValue { found } => {
                let message = format!("`{found}` stands alone, where only `key = value` is read");
                self.report(SCRIPT_UNKNOWN_ARGUMENT, at, &**found, message);
            }
            FaultKind::MissingField { name, owner } => {
                self.report(
                    SCRIPT_MISSING_ARGUMENT,
                    at,
                    format!("{owner} {name}"),
                    format!("`{owner}` needs `{name}`"),
                );
            }
            FaultKind::BadValue { key, found, expected } => {
                let subject =
                    if key.is_empty() { "an item of this list".into() } else { format!("`{key}`") };
                let found = if found == "{ }" { "a block".into() } else { format!("`{found}`") };
                let message = format!("{subject} takes {}, not {found}", describe(expected));
                self.report(SCRIPT_BAD_VALUE, at, format!("{key} {found}"), message);
            }
            FaultKind::UnknownCommand { name, kind, near_field } => {
                self.unknown_command(at, name, *kind, near_field.as_deref(), later);
            }
            FaultKind::WrongScope { name, kind, scope } => {
                let allowed = match *kind {
                    Some(kind) => {
                        let own = rules().command(kind, name).map(|command| command.scopes);
                        let documented = self.knowledge.documented_scopes(kind, name);
                        own.into_iter().chain(documented).reduce(ScopeSet::union)
                    }
                    None => rules().link_scopes(name),
                };
                self.check_scope(at, name, *scope, allowed.unwrap_or(ScopeSet::ANY));
            }
            FaultKind::Mistake(mistake) => {
                let (rule, message) = known_mistake(*mistake);
                self.report(rule, at, "", message);
                self.explained.extend((*mistake == Mistake::LoneDecision).then_some(at.0));
            }
            FaultKind::TooMany => {
                self.report(
                    FILE_UNREADABLE,
                    at,
                    "",
                    "the file has too many faults; those after this place are not listed",
                );
            }
            FaultKind::OwnTitle | FaultKind::Silence { .. } => {}
        }
    }

    fn extra_brace(&mut self, at: (Span, u32), followed: bool, early: Option<u32>) {
        let mut message = String::from("this closing brace closes nothing");
        if followed && self.path.is_under("history/countries") {
            message += ", and the game ignores the rest of the file";
        }
        if let Some(line) = early {
            message += &format!("; the one at line {line} probably closes its block too soon");
        }
        let finding = self.report(SYNTAX_EXTRA_BRACE, at, "", message);
        if !followed {
            finding.severity = Severity::Warning;
        }
    }

    pub(crate) fn check_scope(
        &mut self,
        at: (Span, u32),
        name: &str,
        scope: Scope,
        allowed: ScopeSet,
    ) {
        if !allowed.allows(scope) {
            let allowed: Vec<_> = allowed.iter().map(Scope::name).collect();
            let message = format!(
                "`{name}` needs {} scope, but this is {} scope",
                allowed.join(" or "),
                scope.name()
            );
            self.report(SCRIPT_WRONG_SCOPE, at, name, message);
        }
    }

    /// A key that is no command of the table and is not written as a scripted call.
    fn unknown_command(
        &mut self,
        at: (Span, u32),
        name: &str,
        kind: CommandKind,
        near_field: Option<&str>,
        later: &[Fault],
    ) {
        let guess = self.guess_at(at.0);
        let inside = guess.map(|entry| Span { start: at.0.end, ..entry });
        if self.knowledge.documented_scopes(kind, name).is_some() {
            return self.misread.extend(inside);
        }
        if let Some(entry) = guess {
            let names_scope = |found: hoi4d_index::Definition<'_>| {
                !found.file.is_hidden()
                    && (found.kind().scope().is_some()
                        || [Kind::VARIABLE, Kind::EVENT_TARGET, Kind::COUNTRY_TAG_ALIAS]
                            .contains(&found.kind()))
            };
            if self.snapshot.definitions_like(name).any(names_scope)
                || self.knowledge.patterns.could_build(Kind::CHARACTER.into(), name)
            {
                return;
            }
            let mut inner = later.iter().take_while(|fault| fault.start < entry.end);
            let holds_arguments = inner.any(|fault| {
                matches!(
                    fault.kind,
                    FaultKind::UnknownCommand { .. } | FaultKind::StrayValue { .. }
                )
            });
            let commands = || rules().commands(kind).map(|command| command.name.as_str());
            let is_command_like = || {
                let word = name.split_inclusive('_').next().unwrap_or(name);
                commands().any(|own| own.starts_with(word))
                    || !nearest(name, commands(), 1).is_empty()
            };
            let could_be_character =
                !holds_arguments && !self.knowledge.is_complete(Kind::CHARACTER);
            if could_be_character && name.contains('_') && !is_command_like() {
                let message = format!(
                    "`{name}` is no {}; it would have to be a character of the base game",
                    kind.built_in().name()
                );
                self.report(SCRIPT_COMMAND_UNRESOLVED, at, name, message);
                return self.unscoped.push(entry);
            }
        }
        self.misread.extend(inside);
        if self.snapshot.is_defined(kind.scripted(), name) {
            self.scripted_with_argument(at, name);
        } else if let Some(message) = self.misplaced(name, kind) {
            self.report(SCRIPT_MISPLACED_COMMAND, at, name, message);
        } else {
            let message =
                format!("unknown {} `{name}`{}", kind.built_in().name(), did_you_mean(near_field));
            let finding = self.report(unknown_command_rule(kind), at, name, message);
            finding.near = near_field.is_none().then(|| kind.scripted().into());
        }
    }

    pub(crate) fn scripted_with_argument(&mut self, at: (Span, u32), name: &str) {
        let message = format!("`{name}` is scripted, so it takes `yes` or `no` and no arguments");
        self.report(SCRIPT_BAD_VALUE, at, name, message).severity = Severity::Warning;
    }

    /// Says so if a name that stands among commands of one kind is a command of another.
    pub(crate) fn misplaced(&self, name: &str, among: CommandKind) -> Option<String> {
        let is_command = |&kind: &CommandKind| {
            kind != among
                && (rules().command(kind, name).is_some()
                    || self.snapshot.is_defined(kind.scripted(), name))
        };
        let own = CommandKind::ALL.into_iter().find(is_command)?.built_in().name();
        Some(format!(
            "`{name}` is {}, but it stands among {}s",
            with_article(own),
            among.built_in().name()
        ))
    }
}

pub(crate) fn unknown_command_rule(kind: CommandKind) -> &'static Rule {
    [REF_UNKNOWN_EFFECT, REF_UNKNOWN_TRIGGER, REF_UNKNOWN_MODIFIER][kind as usize]
}

pub(crate) fn did_you_mean(near: Option<&str>) -> String {
    near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}

fn with_article(noun: &str) -> String {
    let article = if noun.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" };
    format!("{article} {}", noun.replace('_', " "))
}

fn brace_advice(hint: &Option<BraceHint>) -> String {
    match hint {
        Some(BraceHint { block, opened, before }) => {
            format!(
                "`{block}`, opened at line {opened}, probably needs its `}}` before line {before}"
            )
        }
        None => "a closing brace is missing above".into(),
    }
}

/// A type in the table's notation, in words.
fn describe(notation: &str) -> String {
    let alternative = |word: &str| match word {
        "{ }" => "a block".into(),
        "bool" => "`yes` or `no`".into(),
        "int" | "float" => "a number".into(),
        "number" => "a number or variable".into(),
        "text" | "any" | "unknown" => "a word".into(),
        _ => match word.strip_prefix('\'') {
            Some(literal) => format!("`{literal}`"),
            None => {
                let mut parts = word.trim_start_matches('?').split(':');
                with_article(
                    parts.find(|part| !["def", "set", "clear"].contains(part)).unwrap_or(word),
                )
            }
        },
    };
    notation.split('|').map(alternative).collect::<Vec<String>>().join(" or ")
}

fn syntax(kind: SyntaxErrorKind) -> (&'static Rule, String) {
    use SyntaxErrorKind::*;
    let line = |problem: &str| {
        (LOCALISATION_BAD_LINE, format!("{problem}, so later keys in the file may be lost"))
    };
    let (rule, message) = match kind {
        Utf16 => (FILE_UNREADABLE, "the file is UTF-16, and the game reads only UTF-8"),
        BareCarriageReturns => (
            SYNTAX_DOUBTFUL,
            "lines end in CR alone, so the file was read as one line; save it with CRLF",
        ),
        SpreadsheetCells => (
            FILE_UNREADABLE,
            "the game needs unquoted cells with `;` between them; export the table that way",
        ),
        NoBreakSpace => return line("a no-break space (U+00A0) stands before the quote"),
        TooDeep => {
            return (
                FILE_UNREADABLE,
                format!("blocks nest more than {MAX_DEPTH} deep, and the rest was not read"),
            );
        }
        UnclosedBlock => {
            (SYNTAX_UNCLOSED_AT_END, "this block is still open at the end of the file")
        }
        UnmatchedBrace => (SYNTAX_EXTRA_BRACE, "this closing brace closes nothing"),
        UnclosedString => (SYNTAX_ERROR, "this quote is never closed"),
        MultilineString => (SYNTAX_DOUBTFUL, "this string runs past the end of its line"),
        MissingValue => (SYNTAX_ERROR, "this key has no value"),
        MissingOperator => (SYNTAX_DOUBTFUL, "there is no `=` between this key and its value"),
        StrayOperator => (
            SYNTAX_ERROR,
            "this operator has no key; a key above it may lack its value and have taken this one's",
        ),
        UndocumentedOperator => (SYNTAX_DOUBTFUL, "the game documents only `=`, `<` and `>`"),
        MissingBom => (
            LOCALISATION_MISSING_BOM,
            "the file does not start with a UTF-8 byte order mark, so the game skips it",
        ),
        SecondBom => (
            LOCALISATION_BAD_LANGUAGE,
            "the file starts with two byte order marks, and the second spoils its header",
        ),
        MissingHeader => {
            (LOCALISATION_BAD_LANGUAGE, "no header such as `l_english:` stands above the first key")
        }
        MissingColon => return line("this line has no colon after a key"),
        BadKey => return line("this key is empty or holds a space"),
        BadVersion => return line("only digits may stand between the colon and the quote"),
        MissingOpeningQuote => return line("this value has no opening quote"),
        MissingClosingQuote => return line("this value has no closing quote"),
    };
    (rule, message.into())
}

fn known_mistake(mistake: Mistake) -> (&'static Rule, &'static str) {
    match mistake {
        Mistake::InertTimer => (
            KNOWN_MISTAKE_INERT_MTTH,
            "this timer does nothing, because the event is triggered only",
        ),
        Mistake::FiresDaily => {
            (KNOWN_MISTAKE_FIRES_DAILY, "nothing stops this automatic event from firing every day")
        }
        Mistake::NewsNotMajor => (
            KNOWN_MISTAKE_NEWS_NOT_MAJOR,
            "without `major = yes`, only the country that gets this news sees it",
        ),
        Mistake::NewsFiresOnce => (
            KNOWN_MISTAKE_NEWS_FIRES_ONCE,
            "major news that fires only once reaches only one country",
        ),
        Mistake::ShortDateWindow => (
            KNOWN_MISTAKE_SHORT_DATE_WINDOW,
            "the game polls this trigger every 20 days, so it can miss these dates",
        ),
        Mistake::Comparison => {
            (SYNTAX_DOUBTFUL, "only a trigger compares; an effect or modifier takes `=`")
        }
        Mistake::LoneDecision => (
            SCRIPT_UNKNOWN_ARGUMENT,
            "this decision stands outside any category; a brace above may close the category too soon",
        ),
        Mistake::ScopedTemporary => (
            KNOWN_MISTAKE_SCOPED_TEMPORARY,
            "a temporary variable belongs to no scope, so this prefix does not select one",
        ),
    }
}

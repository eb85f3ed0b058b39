//! What a check finds in a mod, and how a feature adds checks of its own.

use std::sync::Arc;

use hoi4d_index::{Definition, Snapshot, SourceError, SourceFile};
use hoi4d_layers::GamePath;
use hoi4d_rules::Target;
use hoi4d_syntax::{Span, fold_hash};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Code, Severity};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    /// Of script and localisation files.
    Syntax,
    /// Commands, scopes and arguments.
    Validation,
    Reference,
    Design,
    Layout,
    Rendering,
    Map,
    Configuration,
}

/// A kind of finding.
#[derive(Debug, PartialEq, Eq)]
pub struct Rule {
    pub code: Code,
    /// The usual one. A finding that is less certain may be milder.
    pub severity: Severity,
    pub category: Category,
}

/// Declares a constant for each rule, and `RULES` to list them all.
#[macro_export]
macro_rules! rules {
    ($visibility:vis, $($name:ident: $severity:ident, $category:ident, $meaning:literal, $next:literal;)*) => {
        $(#[doc = $meaning]
        $visibility const $name: &$crate::Rule = &$crate::Rule {
            code: $crate::Code { name: stringify!($name), meaning: $meaning, next: $next },
            severity: $crate::Severity::$severity,
            category: $crate::Category::$category,
        };)*
        $visibility const RULES: &[&$crate::Rule] = &[$($name,)*];
    };
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub path: GamePath,
    pub span: Span,
    pub line: u32,
    /// What it is about, such as an id. With the code, it identifies the finding across edits, so it
    /// holds no line number.
    pub subject: Arc<str>,
    pub message: Arc<str>,
    /// The hash of the id of the definition that holds it, which tells equal findings apart.
    pub owner: u32,
    /// The kinds among which a name near the subject may be what was meant.
    pub near: Option<Target>,
}

impl Finding {
    pub fn new(
        rule: &'static Rule,
        file: SourceFile<'_>,
        place: (Span, u32),
        subject: impl Into<Arc<str>>,
        message: impl Into<Arc<str>>,
    ) -> Finding {
        let owner = Finding::owner_at(file, place.0);
        Finding { owner, ..Finding::at(rule, file.path().clone(), place, subject, message) }
    }

    /// The same without an owner, for text that may be in no file.
    pub fn at(
        rule: &'static Rule,
        path: GamePath,
        (span, line): (Span, u32),
        subject: impl Into<Arc<str>>,
        message: impl Into<Arc<str>>,
    ) -> Finding {
        let (severity, subject, message) = (rule.severity, subject.into(), message.into());
        Finding { rule, severity, path, span, line, subject, message, owner: 0, near: None }
    }

    /// A finding about a whole definition, placed at its start.
    pub fn on(
        rule: &'static Rule,
        definition: Definition<'_>,
        message: impl Into<Arc<str>>,
    ) -> Finding {
        Finding::new(
            rule,
            definition.file,
            (definition.span(), definition.line()),
            definition.id(),
            message,
        )
    }

    pub fn owner_at(file: SourceFile<'_>, span: Span) -> u32 {
        file.enclosing(span.start).next().map_or(0, |owner| fold_hash(owner.id().as_bytes()))
    }

    /// Whether it would be an error, but for what an absent layer might define.
    pub fn is_softened(&self) -> bool {
        self.rule.severity == Severity::Error
            && self.severity != Severity::Error
            && self.near.is_some()
    }

    pub fn code(&self) -> &'static str {
        self.rule.code.name
    }
}

/// A check that a feature contributes. `hoi4d check`, `mod_health` and every rewrite run it.
#[derive(Clone, Copy)]
pub struct Lint {
    pub name: &'static str,
    pub rules: &'static [&'static Rule],
    /// The folders that it reads. Its findings are kept until a file under one of them changes.
    pub inputs: &'static [&'static str],
    /// Gives findings in the mod's own files. It runs after each save to an input, so it should
    /// keep what it derives from one file in the snapshot's cache.
    pub run: fn(&Snapshot) -> Result<Vec<Finding>, SourceError>,
}

/// Findings that the configuration silences: those with a code, under a path, or both.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ignore {
    /// A code, or the start of one followed by `*`.
    pub code: Option<String>,
    /// A file or folder of the mod.
    pub path: Option<String>,
}

impl Ignore {
    pub fn covers(&self, finding: &Finding) -> bool {
        let has_path = |path: &str| {
            let path = GamePath::parse(path.trim_start_matches(['/', '\\']));
            path.is_ok_and(|path| finding.path.is_within(path.as_str()))
        };
        self.covers_code(finding.code()) && self.path.as_deref().is_none_or(has_path)
    }

    pub fn covers_code(&self, code: &str) -> bool {
        let is_it =
            |own: &str| own.strip_suffix('*').map_or(own == code, |start| code.starts_with(start));
        self.code.as_deref().is_none_or(is_it)
    }
}

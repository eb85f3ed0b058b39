//! One pass over one file or snippet, which gathers its findings.

use std::sync::Arc;

use hashbrown::HashMap;
use hoi4d_index::{Snapshot, SourceFile};
use hoi4d_layers::GamePath;
use hoi4d_rules::{Fault, FaultKind, FileClass};
use hoi4d_syntax::Span;
use hoi4d_tool::{Finding, Rule};

use crate::codes::SCRIPT_WRONG_SCOPE;
use crate::knowledge::Knowledge;
use crate::references::Use;

pub(crate) struct Pass<'a> {
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) knowledge: &'a Knowledge,
    pub(crate) path: GamePath,
    pub(crate) class: Option<FileClass>,
    pub(crate) faults: &'a [Fault],
    /// The entries that the walker took for a character's scope, in source order.
    pub(crate) guesses: Vec<Span>,
    /// Entries that were read as something that they are not, so findings inside mean nothing.
    pub(crate) misread: Vec<Span>,
    /// Entries whose scope is not the one that the walker assumed.
    pub(crate) unscoped: Vec<Span>,
    /// Names that another finding already accounts for.
    pub(crate) explained: Vec<Span>,
    pub(crate) findings: Vec<Finding>,
}

pub(crate) fn check_file(
    snapshot: &Snapshot,
    knowledge: &Knowledge,
    file: SourceFile<'_>,
) -> Vec<Finding> {
    let mut pass = Pass::new(
        snapshot,
        knowledge,
        file.path().clone(),
        file.faults(),
        file.guesses().collect(),
    );
    pass.class = file.class();
    pass.check_faults();
    pass.check_uses(file.references().map(Use::from));
    pass.check_definitions(file);
    pass.check_place(file);
    let mut findings = pass.finish();
    findings.iter_mut().for_each(|finding| finding.owner = Finding::owner_at(file, finding.span));
    findings
}

impl<'a> Pass<'a> {
    pub(crate) fn new(
        snapshot: &'a Snapshot,
        knowledge: &'a Knowledge,
        path: GamePath,
        faults: &'a [Fault],
        guesses: Vec<Span>,
    ) -> Pass<'a> {
        let (misread, unscoped, explained, findings) = Default::default();
        Pass {
            snapshot,
            knowledge,
            path,
            class: None,
            faults,
            guesses,
            misread,
            unscoped,
            explained,
            findings,
        }
    }

    /// Adds a finding, and lends it out so that its severity or near names can be set.
    pub(crate) fn report(
        &mut self,
        rule: &'static Rule,
        place: (Span, u32),
        subject: impl Into<Arc<str>>,
        message: impl Into<Arc<str>>,
    ) -> &mut Finding {
        self.findings.push_mut(Finding::at(rule, self.path.clone(), place, subject, message))
    }

    /// The entry with a guessed scope whose key is at `key`.
    pub(crate) fn guess_at(&self, key: Span) -> Option<Span> {
        // The key's span leaves out a quote.
        let first = self.guesses.partition_point(|guess| guess.start + 1 < key.start);
        self.guesses.get(first).copied().filter(|guess| guess.start <= key.start)
    }

    pub(crate) fn finish(self) -> Vec<Finding> {
        let Pass { mut findings, faults, misread, unscoped, .. } = self;
        let (silences, misread, unscoped) =
            (Silences::of(faults), Regions::of(misread), Regions::of(unscoped));
        findings.retain(|finding| {
            let is_syntax = finding.rule.category == hoi4d_tool::Category::Syntax;
            let is_doubtful = !is_syntax && misread.hold(finding.span)
                || finding.code() == SCRIPT_WRONG_SCOPE.code.name && unscoped.hold(finding.span);
            !is_doubtful && !silences.cover(finding)
        });
        findings.sort_by_key(|finding| finding.span.start);
        findings.shrink_to_fit();
        findings
    }
}

/// Spans that do not overlap, in order.
struct Regions(Vec<Span>);

impl Regions {
    fn of(mut spans: Vec<Span>) -> Regions {
        spans.sort_unstable();
        spans.dedup_by(|inner, outer| {
            let overlaps = inner.start < outer.end;
            outer.end = if overlaps { outer.end.max(inner.end) } else { outer.end };
            overlaps
        });
        Regions(spans)
    }

    fn hold(&self, span: Span) -> bool {
        let after = self.0.partition_point(|region| region.start <= span.start);
        self.0[..after].last().is_some_and(|region| region.contains(span.start))
    }
}

/// The codes that a file's comments silence, by line. No line is the whole file, and no code is all.
pub(crate) struct Silences<'a>(HashMap<Option<u32>, Vec<&'a [String]>>);

impl<'a> Silences<'a> {
    pub(crate) fn of(faults: &'a [Fault]) -> Silences<'a> {
        let mut by_line: HashMap<_, Vec<_>> = HashMap::new();
        for fault in faults {
            if let FaultKind::Silence { codes, line } = &fault.kind {
                by_line.entry(*line).or_default().push(&codes[..]);
            }
        }
        Silences(by_line)
    }

    pub(crate) fn cover(&self, finding: &Finding) -> bool {
        let mut comments =
            [None, Some(finding.line)].into_iter().filter_map(|line| self.0.get(&line)).flatten();
        comments.any(|codes| codes.is_empty() || codes.iter().any(|code| code == finding.code()))
    }
}

//! Whether a block of triggers can ever hold. It cannot if the evaluator finds it false while
//! knowing only which flags nothing sets.

use hashbrown::HashSet;
use hoi4d_check::has_every_layer;
use hoi4d_eval::{Evaluator, Scenario, Step, Truth};
use hoi4d_index::{Reference, Snapshot, SourceFile};
use hoi4d_rules::{Kind, Role, pattern_matches};
use hoi4d_syntax::{Node, Span};
use hoi4d_tool::ToolError;

use super::Reason;
use crate::graph::{Graph, Id};
use crate::show::one_line;

pub(super) struct Conditions<'a> {
    snapshot: &'a Snapshot,
    graph: &'a Graph,
    /// The event that is asked about. What it sets comes too late.
    subject: Id,
    reachable: Vec<bool>,
}

impl<'a> Conditions<'a> {
    pub(super) fn new(snapshot: &'a Snapshot, graph: &'a Graph, subject: Id) -> Conditions<'a> {
        Conditions { snapshot, graph, subject, reachable: graph.reachable(snapshot, &[]) }
    }

    /// Why a block never holds, if it does not. Its script starts at the offset `base` of the file,
    /// and `lead` starts the message.
    pub(super) fn obstacle(
        &self,
        (file, base): (SourceFile<'a>, u32),
        block: Node<'_>,
        lead: &str,
    ) -> Result<Option<Reason>, ToolError> {
        let mut evaluator = Evaluator::new(self.snapshot, &Scenario::default())?;
        let span = Span { start: block.span().start + base, end: block.span().end + base };
        let mut reads = self.flag_reads(file, span);
        reads.sort_by_key(|read| (read.name(), read.target()));
        reads.dedup_by_key(|read| (read.name(), read.target()));
        let flags = reads.chunk_by(|a, b| a.name() == b.name());
        let dead = flags.filter(|reads| !reads.iter().any(|&read| self.is_ever_set(read)));
        let dead: Vec<_> = dead.map(|reads| reads[0].name()).collect();
        dead.iter().for_each(|flag| evaluator.know_unset(flag));
        let scopes = evaluator.scopes();
        let (truth, steps) = evaluator.traced(|evaluator| evaluator.test(block, &scopes));
        if truth != Truth::No {
            return Ok(None);
        }
        let cause =
            Step::cause(&steps, &truth).map_or_else(|| one_line(block), |step| step.text.clone());
        let fails = |flag: &&&str| {
            steps.iter().any(|step| {
                step.truth == Truth::No
                    && step.text.split([' ', '=', '"']).any(|word| word == **flag)
            })
        };
        Ok(Some(match dead.iter().find(fails) {
            Some(flag) => {
                let message =
                    format!("{lead}: `{cause}`, and nothing that can run first sets `{flag}`");
                Reason::new("flag_never_set", message).certain_if(has_every_layer(self.snapshot))
            }
            None => Reason::new("condition_never_true", format!("{lead}: `{cause}`")),
        }))
    }

    /// In a span, and in the scripted triggers that it calls.
    fn flag_reads(&self, file: SourceFile<'a>, span: Span) -> Vec<Reference<'a>> {
        let (mut unread, mut seen, mut reads) =
            (Vec::from_iter(file.references_in(span)), HashSet::new(), Vec::new());
        while let Some(found) = unread.pop() {
            if found.target() == Kind::SCRIPTED_TRIGGER.into() && seen.insert(found.name()) {
                unread.extend(
                    self.snapshot
                        .definition(Kind::SCRIPTED_TRIGGER, found.name())
                        .into_iter()
                        .flat_map(|inner| inner.references()),
                );
            } else if found.target().kinds().iter().all(|kind| kind.shown_name() == "flag")
                && !hoi4d_rules::is_pattern(found.name().as_bytes())
            {
                reads.push(found);
            }
        }
        reads
    }

    /// By anything that can run, other than the subject itself.
    fn is_ever_set(&self, read: Reference<'_>) -> bool {
        let kinds = read.target().kinds();
        let can_run = |id: Id| {
            id != self.subject && (self.reachable[id as usize] || !self.graph[id].is_event())
        };
        let mut writes = self
            .snapshot
            .usages_of_any(kinds, read.name())
            .into_iter()
            .filter(|found| found.role() == Role::Write);
        writes.any(|found| self.graph.holder(found.file, found.span().start).is_none_or(can_run))
            || self.snapshot.pattern_definitions().any(|found| {
                kinds.contains(&found.kind()) && pattern_matches(found.id(), read.name())
            })
    }
}

//! `why_not`: each thing that keeps one event from firing.
//!
//! An event can fire if the game loads it, its trigger can hold, and some chain of calls whose
//! conditions can hold leads to it from a root. A condition cannot hold if the evaluator finds it
//! false while knowing only which flags nothing sets.

use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};
use hoi4d_check::{Checker, show_in_files};
use hoi4d_eval::{Evaluator, Scenario, Step, Truth};
use hoi4d_index::{Reference, Snapshot, SourceFile};
use hoi4d_rules::{Kind, Role, pattern_matches};
use hoi4d_syntax::{Node, Span};
use hoi4d_tool::{INVALID_ARGUMENTS, Place, Severity, ToolError};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Arguments, chains};
use crate::graph::{Graph, Id};
use crate::selector::{Selector, required};
use crate::show::{Shower, one_line};
use crate::site::Gate;

/// The fields of a focus, decision or event that must hold before its effects run.
const GATES: [&str; 4] = ["trigger", "allowed", "visible", "available"];
const MOST_CALLS_EXAMINED: usize = 2_000;
const SHOWN_REASONS: usize = 12;

#[derive(Serialize)]
struct Reason {
    reason: &'static str,
    message: String,
    #[serde(flatten)]
    place: Option<Place>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    /// False if it may fire all the same.
    certain: bool,
}

struct Inquiry<'s, 'a> {
    shower: &'s mut Shower<'a>,
    snapshot: &'a Snapshot,
    graph: &'a Graph,
    subject: Id,
    reachable: Vec<bool>,
    reasons: Vec<Reason>,
}

pub(super) fn explain(shower: &mut Shower<'_>, arguments: &Arguments) -> Result<Value, ToolError> {
    let (context, graph) = (shower.context, shower.graph);
    let selector = required(&arguments.selector, "selector")?;
    let selected = selector.nodes(context, graph);
    if let (Err(_), Selector::Text(id)) = (&selected, selector)
        && let Some(reason) = not_loaded(shower, id.trim())?
    {
        return Ok(json!({"event": {"id": id}, "canFire": false, "reasons": [reason]}));
    }
    let subject = match selected?[..] {
        [id] if graph[id].is_event() => id,
        _ => {
            return Err(ToolError::new(
                INVALID_ARGUMENTS,
                "`why_not` needs one event as its `selector`",
            ));
        }
    };
    let mut inquiry = Inquiry {
        shower,
        snapshot: context.snapshot,
        graph,
        subject,
        reachable: graph.reachable(&[]),
        reasons: Vec::new(),
    };
    inquiry.findings()?;
    inquiry.is_open(subject)?;
    let way = inquiry.way_there()?;
    let Inquiry { mut reasons, shower, .. } = inquiry;
    reasons.sort_by_key(|reason| !reason.certain);
    let can_fire = match reasons.first() {
        None => Some(true),
        Some(reason) => reason.certain.then_some(false),
    };
    let mut data = json!({"event": shower.node(subject), "canFire": can_fire, "reasons": reasons[..reasons.len().min(SHOWN_REASONS)], "reasonsTotal": reasons.len()});
    if let Some((script, base)) =
        graph.definition(context.snapshot, subject).map(|found| found.script()).transpose()?
    {
        let event =
            graph[subject].home.and_then(|(.., span)| script.path_to(span.start - base).next());
        for (field, name) in [("trigger", "trigger"), ("mean_time_to_happen", "meanTimeToHappen")] {
            event
                .and_then(|event| event.get(field))
                .inspect(|&block| data[name] = one_line(block).into());
        }
    }
    if let Some(way) = way.filter(|way| !way.is_empty()) {
        data["shortestWay"] = chains::steps(shower, &way)?;
    }
    if can_fire == Some(true) {
        data["note"] = "Nothing rules it out. It fires once its trigger and the conditions on the way hold in a game.".into();
    }
    Ok(data)
}

/// Why an event that some file spells out is not among the loaded ones.
fn not_loaded(shower: &Shower<'_>, id: &str) -> Result<Option<Reason>, ToolError> {
    let snapshot = shower.context.snapshot;
    let reason = |reason, message, file, line| {
        Some(Reason {
            reason,
            message,
            place: Some(shower.context.cite(file)),
            line: Some(line),
            certain: true,
        })
    };
    if let Some(found) = snapshot.resolve(Kind::EVENT, id).shadowed.first() {
        let hider = snapshot.file(found.file.path().as_str()).filter(|&top| top != found.file);
        let cause = hider.map_or("`replace_path` drops its folder".into(), |top| {
            format!("{} has a file at the same path", top.mount().name)
        });
        return Ok(reason(
            "hidden_file",
            format!("`{id}` is in a file that is hidden, because {cause}"),
            found.file,
            found.line(),
        ));
    }
    let is_near = |file: &SourceFile<'_>| {
        file.path().as_str().to_ascii_lowercase().contains("event")
            && !file.path().is_under("gfx")
            && !file.path().is_under("localisation")
    };
    for file in snapshot
        .mod_files()
        .filter(is_near)
        .filter(|file| file.class().is_none() || !file.faults().is_empty())
    {
        let script = hoi4d_syntax::parse(file.read()?);
        let is_definition = |node: &Node<'_>| {
            node.text_of("id").is_some_and(|own| Kind::EVENT.same_id(&own, id))
                && ["option", "title", "immediate", "is_triggered_only"]
                    .iter()
                    .any(|key| node.get(key).is_some())
        };
        if let Some(node) = script.root().descendants().find(is_definition) {
            let line = hoi4d_syntax::Lines::new(script.source()).line_of(node.span().start);
            return Ok(match file.class() {
                None => reason(
                    "file_not_loaded",
                    format!(
                        "`{id}` is in a file that the game does not read: events must be `.txt` files directly in `events`"
                    ),
                    file,
                    line,
                ),
                Some(_) => reason(
                    "not_at_top_level",
                    format!(
                        "`{id}` stands inside another block; a brace is probably missing above it"
                    ),
                    file,
                    line,
                ),
            });
        }
    }
    Ok(None)
}

impl<'a> Inquiry<'_, 'a> {
    fn add(
        &mut self,
        reason: &'static str,
        message: String,
        at: Option<(SourceFile<'_>, u32)>,
        certain: bool,
    ) {
        let place = at.map(|(file, _)| self.shower.context.cite(file));
        self.reasons.push(Reason {
            reason,
            message,
            place,
            line: at.map(|(_, line)| line),
            certain,
        });
    }

    fn home(&self, id: Id) -> Option<(SourceFile<'a>, u32)> {
        self.graph.home(self.snapshot, id).map(|(file, line, _)| (file, line))
    }

    /// What the check of its file says about it.
    fn findings(&mut self) -> Result<(), ToolError> {
        let Some((file, _, span)) = self.graph.home(self.snapshot, self.subject) else {
            return Ok(());
        };
        let name = &self.graph[self.subject].id;
        for other in self
            .snapshot
            .resolve(Kind::EVENT, name)
            .active
            .iter()
            .filter(|other| (other.file, other.span()) != (file, span))
        {
            self.add(
                "duplicate_id",
                format!("`{name}` is defined here too, and the game keeps only one"),
                Some((other.file, other.line())),
                false,
            );
        }
        let namespace = self.graph[self.subject].namespace();
        if !namespace.is_empty() && !self.snapshot.is_defined(Kind::EVENT_NAMESPACE, namespace) {
            let is_certain = self.snapshot.has_game() || self.snapshot.is_replaced("events");
            self.add(
                "undeclared_namespace",
                format!("no file has `add_namespace = {namespace}`, so the game rejects the id"),
                self.home(self.subject),
                is_certain,
            );
        }
        let findings = Checker::of(self.shower.context).file(self.snapshot, file)?;
        let reason_of = |finding: &hoi4d_tool::Finding| match finding.code() {
            "KNOWN_MISTAKE_SHORT_DATE_WINDOW" => Some("short_date_window"),
            "KNOWN_MISTAKE_INERT_MTTH" => Some("inert_mean_time"),
            "KNOWN_MISTAKE_EVENT_NUMBER" => Some("malformed_id"),
            code if code.starts_with("SYNTAX") && finding.severity == Severity::Error => {
                Some("syntax")
            }
            _ => None,
        };
        let own: Vec<_> = findings
            .iter()
            .filter(|finding| span.contains(finding.span.start) && reason_of(finding).is_some())
            .collect();
        for (finding, shown) in own.iter().zip(show_in_files(self.snapshot, &own)?) {
            self.add(
                reason_of(finding).unwrap_or_default(),
                shown.message.to_string(),
                Some((file, shown.line)),
                false,
            );
        }
        Ok(())
    }

    /// Whether the node's own conditions can hold. Notes the reason if they cannot.
    fn is_open(&mut self, id: Id) -> Result<bool, ToolError> {
        let Some(found) = self
            .graph
            .definition(self.snapshot, id)
            .filter(|found| found.kind() != Kind::SCRIPTED_EFFECT)
        else {
            return Ok(true);
        };
        let (script, base) = found.script()?;
        let span = Span { start: found.span().start - base, end: found.span().end - base };
        let Some(node) = script.node_at(span) else { return Ok(true) };
        // Effects start a mission or complete a focus whatever its conditions say.
        let may_be_forced = found.kind() != Kind::EVENT
            && !self.snapshot.usages(found.kind(), found.id()).is_empty();
        for block in GATES.iter().filter(|_| !may_be_forced).flat_map(|key| node.all(key)) {
            if let Some((reason, cause, certain)) = self.obstacle(found.file, block, base)? {
                let message = format!(
                    "the `{}` of `{}` never holds: {cause}",
                    block.key().map(|key| key.text()).unwrap_or_default(),
                    found.id()
                );
                self.add(reason, message, Some((found.file, found.line())), certain);
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The calls from a root to the subject whose conditions can all hold. If there are none, the
    /// reasons that were met on the way stay noted.
    fn way_there(&mut self) -> Result<Option<Vec<u32>>, ToolError> {
        let (graph, own_reasons) = (self.graph, self.reasons.len());
        let mut onward: HashMap<Id, Option<u32>> = HashMap::from([(self.subject, None)]);
        let (mut unread, mut examined, mut is_open_ended) =
            (VecDeque::from([self.subject]), 0, false);
        while let Some(id) = unread.pop_front() {
            let (node, subject) = (&graph[id], &graph[self.subject].id);
            if node.is_entry() {
                self.reasons.truncate(own_reasons);
                return Ok(Some(
                    std::iter::successors(onward[&id], |&edge| onward[&graph.edge(edge).to])
                        .collect(),
                ));
            }
            if node.incoming.is_empty() || node.may_be_called {
                let (reason, lead) = if id == self.subject {
                    ("no_caller", format!("`{subject}` is triggered-only, and"))
                } else {
                    ("caller_unreachable", format!("`{}` leads to `{subject}`, but", node.id))
                };
                let rest = if node.may_be_called {
                    "only a name that is completed at run time may call it"
                } else {
                    "nothing calls it"
                };
                is_open_ended |= node.may_be_called;
                self.add(reason, format!("{lead} {rest}"), self.home(id), true);
            }
            for &index in &node.incoming {
                examined += 1;
                let caller = graph.edge(index).from;
                let is_taken_on_trust = examined > MOST_CALLS_EXAMINED;
                if !onward.contains_key(&caller)
                    && (is_taken_on_trust || self.is_made(index)? && self.is_open(caller)?)
                {
                    onward.insert(caller, Some(index));
                    unread.push_back(caller);
                }
            }
        }
        if self.reasons.len() == own_reasons {
            self.add(
                "caller_unreachable",
                "its callers only call one another, and no root leads to them".into(),
                None,
                true,
            );
        }
        if is_open_ended || self.reasons[own_reasons..].iter().any(|reason| !reason.certain) {
            self.reasons[own_reasons..].iter_mut().for_each(|reason| reason.certain = false);
        }
        Ok(None)
    }

    /// Whether a call's conditions can hold. Notes the reason if they cannot.
    fn is_made(&mut self, index: u32) -> Result<bool, ToolError> {
        let (edge, graph) = (self.graph.edge(index), self.graph);
        let Some(call) = graph.reference(self.snapshot, edge) else { return Ok(true) };
        let (what, at) = (
            format!("the call from `{}` to `{}`", graph[edge.from].id, graph[edge.to].id),
            Some((call.file, call.line())),
        );
        if edge.manner.is_tooltip {
            self.add(
                "tooltip_only",
                format!("{what} is in a tooltip, which runs nothing"),
                at,
                true,
            );
            return Ok(false);
        }
        let limits = self.shower.at_site(call, |site, base| {
            site.gates
                .iter()
                .filter(|(gate, ..)| *gate == Gate::Limit)
                .map(|(_, limit, _)| limit.span())
                .map(|span| Span { start: span.start + base, end: span.end + base })
                .collect::<Vec<_>>()
        })?;
        for span in limits.unwrap_or_default() {
            let script = hoi4d_syntax::parse(call.file.read_span(span)?);
            let obstacle = script
                .root()
                .children()
                .next()
                .map(|block| self.obstacle(call.file, block, span.start))
                .transpose()?;
            if let Some((reason, cause, certain)) = obstacle.flatten() {
                self.add(
                    reason,
                    format!("{what} is under a condition that never holds: {cause}"),
                    at,
                    certain,
                );
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Why a block of triggers never holds, if it does not, and whether that is certain.
    fn obstacle(
        &self,
        file: SourceFile<'a>,
        block: Node<'_>,
        base: u32,
    ) -> Result<Option<(&'static str, String, bool)>, ToolError> {
        let mut evaluator = Evaluator::new(self.snapshot, &Scenario::default())?;
        let reads = self.flag_reads(
            file,
            Span { start: block.span().start + base, end: block.span().end + base },
        );
        let is_dead = |name: &&str| {
            reads.iter().filter(|read| read.name() == *name).all(|&read| !self.is_ever_set(read))
        };
        let dead: Vec<_> = reads.iter().map(|read| read.name()).filter(is_dead).collect();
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
            Some(flag) => (
                "flag_never_set",
                format!("`{cause}`, and nothing that can run first sets `{flag}`"),
                self.snapshot.has_game(),
            ),
            None => ("condition_never_true", format!("`{cause}`"), true),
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
        writes.any(|found| self.graph.holder(found).is_none_or(can_run))
            || self.snapshot.pattern_definitions().any(|found| {
                kinds.contains(&found.kind()) && pattern_matches(found.id(), read.name())
            })
    }
}

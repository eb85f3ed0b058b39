//! Weighs a surface's candidates in one scenario.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use hoi4d_eval::{Evaluator, Interval, Key, Located, Reason, Scopes, Truth, Weight, brief};
use hoi4d_index::Snapshot;
use hoi4d_rules::Kind;
use hoi4d_syntax::Node;
use hoi4d_tool::ToolError;
use serde_json::{Value, json};

use super::odds::{Entry, Rule};
use super::surface::{Adapter, Member, Surface};
use crate::decisions::gates::{GATES, decision_score, gate};
use crate::inputs::{Caveats, cause, line_of};

/// Levels of `random_list` inside `random_list` that are ranked.
const MAX_NESTING: usize = 16;
/// Lists in all, since each runs the effects before it afresh.
const MAX_LISTS: usize = 256;

#[derive(Clone)]
pub(crate) struct Candidate {
    pub(crate) id: String,
    /// The start of an entry that has no name of its own.
    pub(crate) text: Option<String>,
    pub(crate) line: Option<u32>,
    pub(crate) weight: Weight,
    /// The line of each of the weight's steps.
    pub(crate) step_lines: Vec<u32>,
    pub(crate) offered: Truth,
    /// The trigger that keeps it from being offered.
    pub(crate) cause: Option<Value>,
    /// The chance that it happens, where the adapter gives one.
    pub(crate) chance: Option<Interval>,
}

/// Candidates among which the game makes one pick.
#[derive(Clone)]
pub(crate) struct Pick {
    pub(crate) rule: Rule,
    pub(crate) candidates: Range<usize>,
    pub(crate) entries: Vec<Entry>,
    /// The candidate inside which this pick is made, and whether it then is.
    pub(crate) inside: Option<(usize, Truth)>,
}

#[derive(Clone, Default)]
pub(crate) struct Ranking {
    pub(crate) candidates: Vec<Candidate>,
    pub(crate) picks: Vec<Pick>,
    /// Focuses that are not open, with why.
    pub(crate) excluded: Vec<Candidate>,
    pub(crate) caveats: Caveats,
}

/// All that a ranking needs besides the facts.
#[derive(Clone, Copy)]
pub(crate) struct Question<'q, 'a> {
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) surface: &'q Surface<'a>,
    /// Whether the caller named the candidates.
    pub(crate) is_pooled: bool,
    pub(crate) overrides: &'q BTreeMap<String, bool>,
    /// Whether to keep lines, causes and modifiers, which repeated rankings have no use for.
    pub(crate) explains: bool,
}

pub(crate) struct Ranker<'q, 'a> {
    pub(crate) question: Question<'q, 'a>,
    pub(crate) evaluator: Evaluator<'a>,
    pub(crate) ranking: Ranking,
}

impl<'a> Question<'_, 'a> {
    pub(crate) fn rank(self, evaluator: Evaluator<'a>) -> Result<Ranking, ToolError> {
        let scopes = evaluator.scopes();
        let mut ranker = Ranker { question: self, evaluator, ranking: Ranking::default() };
        let surface = self.surface;
        match surface.adapter {
            Adapter::EventOptionAiChance => ranker.options(&scopes),
            Adapter::NationalFocusAiWillDo => ranker.focuses(&scopes)?,
            Adapter::RandomEvents => ranker.random_events(&scopes),
            Adapter::RandomList | Adapter::DirectRandom => {
                let (owner, list) = (surface.owner.node(), surface.anchor.node());
                let is_effect = surface.owner.file.path().is_under("common/scripted_effects");
                let holder =
                    owner.children().find(|it| !is_effect && it.span().covers(list.span()));
                let (scopes, _) = ranker.evaluator.reach(holder.unwrap_or(owner), list, &scopes);
                ranker.list(list, &scopes, None, 0)?;
            }
            Adapter::AiStrategyFactor => {
                surface.members.iter().for_each(|it| ranker.strategies(it, &scopes))
            }
            _ => surface.members.iter().for_each(|it| ranker.member(it, &scopes)),
        }
        let Ranker { evaluator, mut ranking, .. } = ranker;
        for candidate in ranking.candidates.iter().filter(|it| it.offered != Truth::No) {
            ranking.caveats.lack(candidate.offered.reason());
            ranking.caveats.lack(candidate.weight.reason.as_ref());
        }
        if self.explains {
            ranking.caveats.collect(&evaluator)?
        } else {
            evaluator.check()?
        }
        Ok(ranking)
    }
}

/// The weight under a key, which is 1 without it.
pub(crate) fn weight_under<'s>(
    key: &'s str,
    scopes: &'s Scopes,
) -> impl FnOnce(&mut Evaluator<'_>, Node<'_>) -> Weight + 's {
    move |evaluator, node| node.get(key).map_or(Weight::of(1.0), |it| evaluator.weigh(it, scopes))
}

impl<'a> Ranker<'_, 'a> {
    /// A candidate that is offered if the blocks under `gates` hold.
    pub(crate) fn candidate(
        &mut self,
        id: String,
        block: &Located<'a>,
        gates: &[&str],
        scopes: &Scopes,
        weigh: impl FnOnce(&mut Evaluator<'a>, Node<'_>) -> Weight,
    ) -> Candidate {
        let node = block.node();
        let evaluate = |it: &mut Evaluator<'a>| {
            let offered = gates.iter().fold(Truth::Yes, |all, key| match all {
                Truth::No => all,
                _ => all.and(it.test_field(node, key, scopes)),
            });
            (offered, weigh(it, node))
        };
        let explains = self.question.explains;
        let ((offered, weight), steps) = match explains {
            true => self.evaluator.traced(evaluate),
            false => (evaluate(&mut self.evaluator), Vec::new()),
        };
        let declared = self.question.overrides.get(&id).map(|&it| Truth::from(it));
        Candidate {
            cause: cause(block.file, &steps, &offered).filter(|_| declared.is_none()),
            offered: declared.unwrap_or(offered),
            line: explains.then(|| node.line()),
            step_lines: weight.steps.iter().map(|it| line_of(block, it.offset)).collect(),
            id,
            weight,
            text: None,
            chance: None,
        }
    }

    /// Adds one pick among the candidates from `first` on, and works out their chances.
    pub(crate) fn pick(&mut self, rule: Rule, first: usize, inside: Option<(usize, Truth)>) {
        let all = &mut self.ranking.candidates;
        let entry =
            |it: &Candidate| Entry { weight: it.weight.interval, is_offered: it.offered.known() };
        let entries: Vec<Entry> = all[first..].iter().map(entry).collect();
        let outer = inside.as_ref().map_or(Interval::point(1.0), |(parent, reached)| {
            all[*parent].chance.unwrap_or(Interval::point(1.0)).times(share(reached))
        });
        for (candidate, chance) in all[first..].iter_mut().zip(rule.odds(&entries)) {
            candidate.chance = Some(chance.times(outer));
        }
        self.ranking.picks.push(Pick { rule, candidates: first..all.len(), entries, inside });
    }

    fn options(&mut self, scopes: &Scopes) {
        let Surface { id, owner, .. } = self.question.surface;
        // The game runs `immediate` before it shows the options.
        owner.node().all("immediate").for_each(|block| self.evaluator.run(block, scopes));
        let mut names = BTreeSet::new();
        for (number, option) in owner.node().all("option").enumerate() {
            let name = option.text_of("name").filter(|name| names.insert(name.clone()));
            let id = name.map_or_else(|| format!("{id}#{}", number + 1), String::from);
            self.evaluator.clear_temporaries();
            let weigh = weight_under("ai_chance", scopes);
            let candidate = self.candidate(id, &owner.at(option), &["trigger"], scopes, weigh);
            self.ranking.candidates.push(candidate);
        }
        self.pick(Rule::Options, 0, None);
    }

    /// A `random_list` or a `random`, and those inside its entries.
    fn list(
        &mut self,
        list: Node<'_>,
        scopes: &Scopes,
        inside: Option<(usize, Truth)>,
        depth: usize,
    ) -> Result<(), ToolError> {
        let (owner, first) = (&self.question.surface.owner, self.ranking.candidates.len());
        let is_single = list.key_is("random");
        let entries: Vec<_> = if is_single {
            vec![list]
        } else {
            list.children().filter(|it| it.is_block()).collect()
        };
        let prefix = inside
            .as_ref()
            .map(|(parent, _)| format!("{}/", self.ranking.candidates[*parent].id))
            .unwrap_or_default();
        let earlier = self
            .ranking
            .picks
            .iter()
            .filter(|it| it.inside.as_ref().map(|it| it.0) == inside.as_ref().map(|it| it.0));
        let skipped: usize = earlier.map(|it| it.entries.len()).sum();
        for (number, &entry) in entries.iter().enumerate() {
            let id = format!("{prefix}{}", skipped + number + 1);
            let mut candidate =
                self.candidate(id, &owner.at(entry), &["trigger"], scopes, |it, node| {
                    match is_single {
                        true => it.weigh(node, scopes),
                        false => it.weigh_entry(node, scopes),
                    }
                });
            candidate.text = self.question.explains.then(|| brief(entry));
            self.ranking.candidates.push(candidate);
        }
        self.pick(if is_single { Rule::Percent } else { Rule::Shares }, first, inside);
        for (number, &entry) in entries.iter().enumerate() {
            let mut covered = 0;
            for inner in entry
                .descendants()
                .filter(|it| it.is_block() && (it.key_is("random_list") || it.key_is("random")))
            {
                if inner.span().start < covered {
                    continue;
                }
                if depth >= MAX_NESTING || self.ranking.picks.len() >= MAX_LISTS {
                    let cut =
                        Reason::other("too many lists are nested, so the last are not ranked");
                    self.ranking.caveats.lack(Some(&cut));
                    return Ok(());
                }
                covered = inner.span().end;
                let outer = self.evaluator.clone();
                let (scopes, reached) = self.evaluator.reach(entry, inner, scopes);
                self.ranking.caveats.lack(reached.reason());
                self.list(inner, &scopes, Some((first + number, reached)), depth + 1)?;
                self.ranking.caveats.collect(&std::mem::replace(&mut self.evaluator, outer))?;
            }
        }
        Ok(())
    }

    /// An event whose trigger fails cannot fire. Whether its weight stays in the pool is not known.
    fn random_events(&mut self, scopes: &Scopes) {
        let list = &self.question.surface.anchor;
        for entry in list.node().children() {
            let id = entry.resolved().map(|it| it.text().into_owned()).unwrap_or_default();
            let event = self.evaluator.find(Kind::EVENT, &id).unwrap_or_else(|| list.at(entry));
            let mut candidate = self
                .candidate(id, &event, &["trigger"], scopes, |it, _| it.weigh_entry(entry, scopes));
            candidate.line = candidate.line.map(|_| entry.line());
            self.ranking.candidates.push(candidate);
        }
        let barred: Vec<usize> = (0..self.ranking.candidates.len())
            .filter(|&it| self.ranking.candidates[it].offered == Truth::No)
            .collect();
        let doubt = Reason::other("whether an event that cannot fire keeps its share is not known");
        barred
            .iter()
            .for_each(|&it| self.ranking.candidates[it].offered = Truth::Unknown(doubt.clone()));
        self.pick(Rule::Shares, 0, None);
        for index in barred {
            let candidate = &mut self.ranking.candidates[index];
            (candidate.offered, candidate.chance) = (Truth::No, Some(Interval::point(0.0)));
            self.ranking.caveats.lack(Some(&doubt));
        }
    }

    fn strategies(&mut self, group: &Member<'a>, scopes: &Scopes) {
        let aborted =
            group.block.node().get("abort").map_or(Truth::No, |it| self.evaluator.test(it, scopes));
        for strategy in group.block.node().all("ai_strategy") {
            let words =
                ["type", "id", "target", "tag"].into_iter().filter_map(|key| strategy.text_of(key));
            let id =
                [group.id.as_str().into()].into_iter().chain(words).collect::<Vec<_>>().join(":");
            let mut candidate =
                self.candidate(id, &group.block, &["allowed", "enable"], scopes, |it, _| {
                    strategy.get("value").map_or(Weight::of(0.0), |value| it.weigh(value, scopes))
                });
            candidate.offered = candidate.offered.and(!aborted.clone());
            self.ranking.candidates.push(candidate);
        }
    }

    /// A definition that has a weight of its own.
    fn member(&mut self, member: &Member<'a>, scopes: &Scopes) {
        let (id, block) = (member.id.clone(), &member.block);
        self.evaluator.clear_temporaries();
        let candidate = match self.question.surface.adapter {
            Adapter::EventMeanTimeToHappen => {
                let mut event = self.candidate(
                    id,
                    block,
                    &["trigger"],
                    scopes,
                    weight_under("mean_time_to_happen", scopes),
                );
                if block.node().boolean_of("is_triggered_only") == Some(true) {
                    event.bar("is_triggered_only = yes");
                }
                event
            }
            Adapter::MtthVariable => {
                self.candidate(id, block, &[], scopes, |it, node| it.weigh(node, scopes))
            }
            Adapter::DecisionAiWillDo | Adapter::MissionAiWillDo => {
                let mut decision = self
                    .candidate(id, block, &[], scopes, |it, node| decision_score(it, node, scopes));
                let is_declared = self.question.overrides.contains_key(&decision.id);
                for key in GATES {
                    if decision.offered != Truth::No && !is_declared {
                        let (truth, why) = gate(&mut self.evaluator, block, key, scopes);
                        decision.cause =
                            if truth == Truth::No { why } else { decision.cause.or(why) };
                        decision.offered = decision.offered.and(truth);
                    }
                }
                decision
            }
            _ => {
                self.evaluator
                    .assume("prerequisites, cost, date, bonuses and AI strategies are left out");
                let gates = ["allow_branch", "allow", "visible", "available"];
                let weigh = weight_under("ai_will_do", scopes);
                let mut research = self.candidate(id, block, &gates, scopes, weigh);
                let known = self.evaluator.read(&Key::new(&scopes.root, "has_tech", &member.id));
                if known.is_set() == Truth::Yes && !self.question.overrides.contains_key(&member.id)
                {
                    research.bar("it is researched");
                }
                research
            }
        };
        self.ranking.candidates.push(candidate);
    }
}

/// A truth as a factor.
fn share(truth: &Truth) -> Interval {
    truth
        .known()
        .map_or(Interval { low: 0.0, high: 1.0 }, |it| Interval::point(f64::from(u8::from(it))))
}

impl Ranking {
    pub(crate) fn index_of(&self, id: &str) -> Option<usize> {
        self.candidates.iter().position(|it| it.id == id)
    }

    /// Whether the facts settle every number that matters.
    pub(crate) fn is_exact(&self) -> bool {
        self.candidates.iter().all(|it| match it.chance {
            Some(chance) => chance.exact().is_some(),
            None => {
                it.offered == Truth::No
                    || it.offered == Truth::Yes && it.weight.interval.exact().is_some()
            }
        })
    }
}

impl Candidate {
    /// Takes it off offer.
    pub(crate) fn bar(&mut self, why: &str) {
        (self.offered, self.cause) = (Truth::No, Some(json!({"trigger": why})));
    }

    /// What orders it: its chance, or else its score.
    pub(crate) fn measure(&self) -> Interval {
        self.chance.unwrap_or(self.weight.interval)
    }
}

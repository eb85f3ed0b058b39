//! The focus race: which focuses of a tree are open, and what strategy plans do to their scores.

use std::borrow::Cow;

use hoi4d_eval::{Interval, Key, Located, Reason, Scopes, Truth, Value};
use hoi4d_index::Definition;
use hoi4d_rules::Kind;
use hoi4d_syntax::Node;
use hoi4d_tool::ToolError;

use super::odds::Rule;
use super::rank::{Candidate, Ranker, weight_under};
use super::surface::Member;

/// The game's bonus for a focus that the last one unlocked.
const FOLLOW_UP: f64 = 1.5;

fn named(block: Node<'_>) -> impl Iterator<Item = Cow<'_, str>> {
    block.all("focus").filter_map(Node::resolved).map(|id| id.text())
}

impl<'a> Ranker<'_, 'a> {
    pub(crate) fn focuses(&mut self, scopes: &Scopes) -> Result<(), ToolError> {
        let question = self.question;
        for focus in self.pool(scopes)? {
            let node = focus.block.node();
            let is_named = question.surface.members.iter().any(|it| it.id == focus.id);
            let barrier = self
                .barrier(&focus, scopes)
                .filter(|_| !question.overrides.contains_key(&focus.id));
            if barrier.is_some() && !is_named {
                continue;
            }
            self.evaluator.clear_temporaries();
            let mut candidate = self.candidate(
                focus.id.clone(),
                &focus.block,
                &["allow_branch", "available"],
                scopes,
                weight_under("ai_will_do", scopes),
            );
            let bypass = node.get("bypass").filter(|it| {
                it.children().next().is_some() && !question.overrides.contains_key(&focus.id)
            });
            let bypassed = bypass.map_or(Truth::No, |it| self.evaluator.test(it, scopes));
            candidate.offered = candidate.offered.and(!bypassed.clone());
            if let Some(why) = barrier.or((bypassed == Truth::Yes).then_some("it is bypassed")) {
                candidate.bar(why);
            }
            let last = self.fact(scopes, "focus", "last_completed");
            if node.all("prerequisite").flat_map(named).any(|it| last == Value::Word(it.into())) {
                candidate.weight.interval =
                    candidate.weight.interval.times(Interval::point(FOLLOW_UP));
            }
            match candidate.offered == Truth::No && !is_named {
                true => self.ranking.excluded.push(candidate),
                false => self.ranking.candidates.push(candidate),
            }
        }
        if self.fact(scopes, "focus", "external_factors_complete") != Value::YES {
            self.follow_plans(scopes)?;
        }
        if self.ranking.picks.is_empty() {
            self.pick(Rule::Race, 0, None);
        }
        Ok(())
    }

    fn fact(&mut self, scopes: &Scopes, family: &str, member: &str) -> Value {
        self.evaluator.read(&Key::new(&scopes.root, family, member))
    }

    fn is_completed(&mut self, id: &str, scopes: &Scopes) -> bool {
        let completed = self.fact(scopes, "has_completed_focus", id).is_set().known();
        if completed.is_none() {
            self.evaluator.assume("only the focuses that the scenario lists are completed");
        }
        completed == Some(true)
    }

    /// Why the tree's own structure keeps a focus shut.
    fn barrier(&mut self, focus: &Member<'a>, scopes: &Scopes) -> Option<&'static str> {
        let node = focus.block.node();
        let mut any_completed =
            |block: Node<'_>| named(block).any(|id| self.is_completed(&id, scopes));
        if node.all("mutually_exclusive").any(&mut any_completed) {
            return Some("a focus that excludes it is completed");
        }
        let is_unlocked =
            node.all("prerequisite").filter(|it| it.get("focus").is_some()).all(any_completed);
        if !is_unlocked && !self.question.is_pooled {
            return Some("a prerequisite is not completed");
        }
        self.is_completed(&focus.id, scopes).then_some("it is completed")
    }

    /// The named focuses, or the tree's own and the shared ones that completed focuses lead to.
    fn pool(&mut self, scopes: &Scopes) -> Result<Vec<Member<'a>>, ToolError> {
        let (snapshot, surface) = (self.question.snapshot, self.question.surface);
        let tree = Some(surface.owner.clone())
            .filter(|it| it.node().key_is("focus_tree"))
            .or(surface.owner.parent());
        let Some(tree) = tree.filter(|_| !self.question.is_pooled) else {
            if !self.question.is_pooled {
                self.evaluator.assume(
                    "a shared focus races only the others named; give a tree for its real rivals",
                );
            }
            return Ok(surface.members.clone());
        };
        let own = tree
            .node()
            .all("focus")
            .filter_map(|it| Some(Member { id: it.text_of("id")?.into(), block: tree.at(it) }));
        let mut pool: Vec<_> = own.collect();
        let roots = tree
            .node()
            .children()
            .filter(|it| it.key_is("shared_focus") || it.key_is("joint_focus"));
        let mut pending: Vec<String> =
            roots.filter_map(Node::resolved).map(|it| it.text().into()).collect();
        pending.reverse();
        while let Some(id) = pending.pop() {
            if pool.iter().any(|it| it.id == id) {
                continue;
            }
            let Some(block) = self.evaluator.find(Kind::FOCUS, &id) else {
                self.evaluator
                    .assume(&format!("the shared focus `{id}`, which is not defined, is not open"));
                continue;
            };
            if self.is_completed(&id, scopes) {
                let users =
                    snapshot.usages(Kind::FOCUS, &id).into_iter().filter_map(|it| it.owner());
                for user in users.filter(|it| it.kind() == Kind::FOCUS && it.parent().is_none()) {
                    if Located::of(user)?
                        .node()
                        .all("prerequisite")
                        .flat_map(named)
                        .any(|it| it == id)
                    {
                        pending.push(user.id().into());
                    }
                }
            }
            pool.push(Member { id, block });
        }
        Ok(pool)
    }

    /// A plan's `focus_factors` multiply scores, and its `ai_national_focuses` go before any score.
    fn follow_plans(&mut self, scopes: &Scopes) -> Result<(), ToolError> {
        let mut plans: Vec<Definition<'a>> = Vec::new();
        for candidate in &self.ranking.candidates {
            let users = self
                .question
                .snapshot
                .usages(Kind::FOCUS, &candidate.id)
                .into_iter()
                .filter_map(|it| it.owner());
            for plan in users.filter(|it| it.kind().name() == "ai_strategy_plan") {
                if !plans.contains(&plan) {
                    plans.push(plan);
                }
            }
        }
        // The focuses that a list may force, and whether that list surely does.
        let mut forced: Vec<(usize, Truth)> = Vec::new();
        for definition in plans {
            let block = Located::of(definition)?;
            let plan = block.node();
            let mut holds = |key: &str| plan.get(key).map(|it| self.evaluator.test(it, scopes));
            let allowed = holds("allowed").unwrap_or(Truth::Yes);
            if allowed == Truth::No {
                continue;
            }
            let is_aborted = if plan.get("abort").is_some_and(|it| it.children().next().is_some()) {
                holds("abort")
            } else {
                None
            };
            let active = allowed
                .and(holds("enable").unwrap_or(Truth::Yes))
                .and(!is_aborted.unwrap_or(Truth::No));
            if active == Truth::No {
                continue;
            }
            self.ranking.caveats.lack(active.reason());
            let mood = if active == Truth::Yes { "is" } else { "may be" };
            self.evaluator
                .assume(&format!("the strategy plan `{}` {mood} active", definition.id()));
            let candidates = &mut self.ranking.candidates;
            for entry in plan.all("focus_factors").flat_map(Node::children) {
                let Some(candidate) = candidates.iter_mut().find(|it| entry.key_is(&it.id)) else {
                    continue;
                };
                let before = candidate.weight.interval;
                let after = before.times(self.evaluator.weigh(entry, scopes).interval);
                candidate.weight.interval =
                    if active == Truth::Yes { after } else { after.hull(before) };
            }
            let mut is_next = active;
            for id in plan.all("ai_national_focuses").flat_map(Node::items) {
                let Some(index) = candidates.iter().position(|it| it.id == id.text()) else {
                    continue;
                };
                let offered = candidates[index].offered.clone();
                forced.push((index, is_next.clone().and(offered.clone())));
                is_next = is_next.and(!offered);
            }
        }
        forced.retain(|it| it.1 != Truth::No);
        if !forced.is_empty() {
            self.force(&forced);
        }
        Ok(())
    }

    fn force(&mut self, forced: &[(usize, Truth)]) {
        self.evaluator.assume("a plan's `ai_national_focuses` goes before every score");
        let is_certain = forced.iter().any(|it| it.1 == Truth::Yes);
        let is_only = forced.iter().all(|it| it.0 == forced[0].0);
        if !is_only {
            self.ranking
                .caveats
                .lack(Some(&Reason::other("several plans' lists name different focuses")));
        }
        self.pick(Rule::Race, 0, None);
        let chance = |index: usize, it: &Candidate| {
            let raced = it.chance.unwrap_or(Interval::point(0.0));
            match (forced.iter().any(|it| it.0 == index), is_certain) {
                (true, true) if is_only => Interval::point(1.0),
                (true, _) => Interval { low: if is_only { raced.low } else { 0.0 }, high: 1.0 },
                (false, true) => Interval::point(0.0),
                (false, false) => Interval { low: 0.0, ..raced },
            }
        };
        for (index, candidate) in self.ranking.candidates.iter_mut().enumerate() {
            let chance = chance(index, candidate);
            candidate.chance = Some(chance);
            self.ranking.picks[0].entries[index].weight = chance;
        }
        self.ranking.picks[0].rule = Rule::Shares;
    }
}

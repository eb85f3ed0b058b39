//! The flow of effects: branches, chance, scope changes and scripted effects.

use hoi4d_rules::{CommandKind, Kind, rules};
use hoi4d_syntax::Node;

use crate::families::Class;
use crate::populations::population_name;
use crate::triggers::{branches, is_parameter, keyword};
use crate::{Date, Entity, Evaluator, Reason, Scopes, Truth};

impl Evaluator<'_> {
    /// Runs the effects in a block. Fields such as an option's `name` and `trigger` are skipped.
    pub fn run(&mut self, block: Node<'_>, scopes: &Scopes) {
        self.run_each(block.children(), scopes);
    }

    /// Runs what comes before `target` inside `block`. Gives the scopes that `target` runs in, and
    /// whether it is reached exactly once.
    pub fn reach(&mut self, block: Node<'_>, target: Node<'_>, scopes: &Scopes) -> (Scopes, Truth) {
        let (mut block, mut scopes, mut reached) = (block, scopes.clone(), Truth::Yes);
        while let Some(next) = block.children().find(|it| it.span().covers(target.span())) {
            let (name, is_list) = (keyword(next), block.key_is("random_list"));
            let mut before: Vec<_> =
                block.children().take_while(|it| !is_list && it.index() != next.index()).collect();
            if name.starts_with("else") {
                let first = before.iter().rposition(|it| it.key_is("if")).unwrap_or(before.len());
                for rival in before.split_off(first) {
                    reached = reached.and(!self.test_field(rival, "limit", &scopes));
                }
            }
            self.run_each(before.into_iter(), &scopes);
            if next.index() == target.index() {
                break;
            }
            let unsure = || Reason::other(format!("it is inside `{name}`"));
            match &*name {
                "if" | "else_if" | "else" => {
                    reached = reached.and(self.test_field(next, "limit", &scopes))
                }
                "hidden_effect" | "custom_override_tooltip" => {}
                "effect_tooltip" => reached = Truth::No,
                _ if is_list => reached = reached.and(Truth::Unknown(unsure())),
                _ => match rules().command(CommandKind::Effect, &name) {
                    Some(command) => {
                        reached = reached.and(Truth::Unknown(unsure()));
                        if command.value.block().is_some_and(|it| it.this.is_some()) {
                            scopes = scopes.enter(Entity::Unknown(unsure()));
                        }
                    }
                    None => {
                        scopes =
                            scopes.enter(self.entity(
                                &next.key().map(|it| it.text()).unwrap_or_default(),
                                &scopes,
                            ))
                    }
                },
            }
            block = next;
        }
        (scopes, reached)
    }

    fn run_each<'n>(&mut self, effects: impl Iterator<Item = Node<'n>>, scopes: &Scopes) {
        let mut effects = effects.peekable();
        while let Some(node) = effects.next() {
            let name = keyword(node);
            if name == "if" {
                let chain = branches(node, &mut effects);
                _ = self.step(&name, |this| this.branch(&chain, scopes));
            } else if !is_parameter(&name) {
                _ = self.step(&name, |this| this.effect(&name, node, scopes));
            }
        }
    }

    /// Runs a block that really runs only if `condition` holds.
    pub fn run_if(&mut self, condition: &Truth, block: Node<'_>, scopes: &Scopes) {
        if *condition != Truth::No {
            self.perhaps(condition.reason(), |this| this.run(block, scopes));
        }
    }

    fn branch(&mut self, branches: &[Node<'_>], scopes: &Scopes) {
        let mut is_open = Truth::Yes;
        for &branch in branches {
            let holds = self.perhaps(is_open.reason(), |it| it.test_field(branch, "limit", scopes));
            self.run_if(&is_open.clone().and(holds.clone()), branch, scopes);
            is_open = is_open.and(!holds);
            if is_open == Truth::No {
                break;
            }
        }
    }

    pub(crate) fn effect(&mut self, name: &str, node: Node<'_>, scopes: &Scopes) {
        let Some(command) = rules().command(CommandKind::Effect, name) else {
            return self.unlisted_effect(node, scopes);
        };
        let changes_scope = command.value.block().is_some_and(|block| block.this.is_some());
        match name {
            "hidden_effect" | "custom_override_tooltip" => self.run(node, scopes),
            "random" => self.run_by_chance(node, scopes),
            "random_list" => self.run_one_of(node, scopes),
            "while_loop_effect" | "for_loop_effect" | "for_each_loop" => {
                self.repeat(name, node, scopes)
            }
            "meta_effect" => match self.expand(node, scopes) {
                Ok(script) => self.run(script.root(), scopes),
                Err(_) => self.skip(name, Class::Script),
            },
            "for_each_scope_loop" => self.visit("scopes", false, node, scopes),
            _ if self.change_variable(name, node, scopes) => {}
            _ => match population_name(name).filter(|_| changes_scope) {
                Some("faction_member") => self.visit("faction_members", false, node, scopes),
                Some(population) => {
                    self.visit(population, name.starts_with("random_"), node, scopes)
                }
                None => self.change(name, node, scopes),
            },
        }
    }

    fn unlisted_effect(&mut self, node: Node<'_>, scopes: &Scopes) {
        let key = node.key().map(|key| key.text()).unwrap_or_default();
        if self.starting
            && (Date::parse(&key).is_some() || matches!(&*key, "buildings" | "victory_points"))
        {
            // Part of a history file's own shape.
        } else if node.is_block() {
            match self.scope_of(&key, scopes) {
                None => self.skip(&key, Class::Script),
                Some(Entity::Nobody) => {}
                Some(entity) => self.run(node, &scopes.enter(entity)),
            }
        } else if let Some(body) = self.find(Kind::SCRIPTED_EFFECT, &key) {
            // What would end a recursion under doubt is not known either.
            if self.doubt.is_some() && self.calling.iter().any(|it| *it == *key) {
                return self.skip(&key, Class::Script);
            }
            self.calling.push(key.into());
            self.run(body.node(), scopes);
            self.calling.pop();
        } else if !self.starting || node.resolved().is_some_and(|it| it.is("yes")) {
            self.skip(&key, Class::Script);
        }
    }

    /// Passes over an effect that is not modelled, and may change facts of this class and later ones.
    pub(crate) fn skip(&mut self, name: &str, class: Class) {
        if self.starting && class == Class::Other {
            return;
        }
        self.unmodelled.insert(name.into());
        if !self.starting {
            self.world.doubt_from(class, &Reason::other(format!("`{name}` is not modelled")));
        }
    }

    fn run_by_chance(&mut self, node: Node<'_>, scopes: &Scopes) {
        let percent = self.weigh(node, scopes).interval;
        let happens = match (percent.low >= 100.0, percent.high <= 0.0) {
            (false, false) => Truth::Unknown(Reason::other("a `random` decides it")),
            (always, _) => always.into(),
        };
        self.run_if(&happens, node, scopes);
    }

    fn run_one_of(&mut self, list: Node<'_>, scopes: &Scopes) {
        let mut possible = Vec::new();
        for entry in list.children().filter(|entry| entry.is_block()) {
            let (weight, offered) =
                (self.weigh_entry(entry, scopes), self.test_field(entry, "trigger", scopes));
            if weight.interval.high > 0.0 && offered != Truth::No {
                possible.push((entry, weight.interval.low > 0.0 && offered == Truth::Yes));
            }
        }
        let is_certain = matches!(possible[..], [(_, true)]);
        let luck = (!is_certain).then(|| Reason::other("a `random_list` decides it"));
        for (entry, _) in possible {
            self.perhaps(luck.as_ref(), |this| this.run(entry, scopes));
        }
    }
}

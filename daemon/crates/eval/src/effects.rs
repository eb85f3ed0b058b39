//! The flow of effects: branches, loops, chance, scope changes, scripted effects and time.

use hoi4d_rules::{CommandKind, Kind, rules};
use hoi4d_syntax::{Node, Operator};

use crate::expression::comparison;
use crate::families::Class;
use crate::populations::{Population, population_name};
use crate::triggers::{branches, is_parameter, keyword};
use crate::variables::Arithmetic;
use crate::{Date, Entity, Evaluator, Fixed, Key, Name, Reason, Scopes, Truth, Value};

/// The game's own `MAX_EFFECT_ITERATION`.
const MAX_ITERATIONS: usize = 1_000;

/// Something that happens once enough days have passed.
#[derive(Clone)]
pub(crate) struct Timer {
    day: Value,
    doubt: Option<Reason>,
    action: Action,
}

#[derive(Clone)]
enum Action {
    Expire(Key),
    Fire(Name, Scopes),
}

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
            match self.entity(&key, scopes) {
                Entity::Nobody => {}
                entity => self.run(node, &scopes.enter(entity)),
            }
        } else if let Some(body) = self.find(Kind::SCRIPTED_EFFECT, &key) {
            self.run(body.node(), scopes);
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

    fn visit(&mut self, population: &str, picks_one: bool, node: Node<'_>, scopes: &Scopes) {
        if self.starting && self.is_idle(node) {
            return;
        }
        let members = self.population(population, node, scopes);
        let is_sampled = picks_one || node.get("random_select_amount").is_some();
        let mut chosen = Population::new();
        let mut is_running = self.unbreak(node);
        for (member, belongs) in members {
            let inside = scopes.enter(member.clone());
            let fits = belongs.and(self.test_field(node, "limit", &inside)).and(is_running.clone());
            match (&member, &fits) {
                (_, Truth::No) => {}
                _ if is_sampled => chosen.push((member, fits)),
                (Entity::Unknown(reason), _) => {
                    self.repeat_unknown_times(reason, |it| it.run(node, &inside))
                }
                _ => self.run_if(&fits, node, &inside),
            }
            is_running = is_running.and(self.is_unbroken(node));
        }
        let luck = (chosen.len() > 1)
            .then(|| Reason::other(format!("the {population} is picked at random")));
        for (member, fits) in chosen {
            self.perhaps(luck.as_ref(), |it| it.run_if(&fits, node, &scopes.enter(member)));
        }
    }

    fn unbreak(&mut self, node: Node<'_>) -> Truth {
        self.temporaries.remove(node.text_of("break").as_deref().unwrap_or("break"));
        Truth::Yes
    }

    fn is_unbroken(&self, node: Node<'_>) -> Truth {
        let flag = self.temporaries.get(node.text_of("break").as_deref().unwrap_or("break"));
        flag.map_or(Truth::Yes, |flag| flag.equals(&Value::Unset))
    }

    fn repeat(&mut self, name: &str, node: Node<'_>, scopes: &Scopes) {
        let items = node.text_of("array").map(|array| self.array(&array, scopes));
        let mut counter = self.field(node, "start", scopes).unwrap_or(Value::Number(Fixed::ZERO));
        let end = self.field(node, "end", scopes).unwrap_or(Value::Unset);
        let stride = self.field(node, "add", scopes).unwrap_or(Value::YES);
        let operator =
            node.text_of("compare").and_then(|word| comparison(&word)).unwrap_or(Operator::Less);
        self.unbreak(node);
        for round in 0.. {
            let (goes_on, value) = match (name, &items) {
                ("for_loop_effect", _) => (counter.compare(operator, &end), counter.clone()),
                ("while_loop_effect", _) => (self.test_field(node, "limit", scopes), Value::Unset),
                (_, Some(Err(reason))) => (Truth::Unknown(reason.clone()), Value::Unset),
                (_, items) => {
                    let item = items.iter().flatten().find_map(|items| items.get(round));
                    (item.is_some().into(), item.cloned().unwrap_or(Value::Unset))
                }
            };
            let goes_on = goes_on.and(self.is_unbroken(node));
            let unknown = goes_on.reason().cloned().map(Value::Unknown);
            if goes_on != Truth::No && name != "while_loop_effect" {
                self.bind(
                    node,
                    unknown.clone().unwrap_or(Value::whole(round)),
                    unknown.unwrap_or(value),
                );
            }
            match goes_on {
                Truth::No => break,
                Truth::Unknown(reason) => {
                    self.repeat_unknown_times(&reason, |it| it.run(node, scopes));
                    break;
                }
                Truth::Yes if round == MAX_ITERATIONS && items.is_none() => {
                    return self.stop(format!("a `{name}` runs more than {MAX_ITERATIONS} times"));
                }
                Truth::Yes => self.run(node, scopes),
            }
            counter = Arithmetic::Add.apply(&counter, &stride);
        }
        self.unbreak(node);
    }

    /// Runs a body under doubt until all that it can change is unknown.
    pub(crate) fn repeat_unknown_times(
        &mut self,
        reason: &Reason,
        mut body: impl FnMut(&mut Self),
    ) {
        for _ in 0..MAX_ITERATIONS {
            let writes = self.writes;
            self.perhaps(Some(reason), &mut body);
            if self.writes == writes {
                break;
            }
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

    /// Has a flag or an idea end after some days or, given none, never.
    pub(crate) fn expire_after(
        &mut self,
        days: Option<Value>,
        owner: &Entity,
        family: &str,
        member: &str,
    ) {
        if days.is_none() && self.timers.is_empty() {
            return;
        }
        let key = Key::new(owner, family, member);
        let (doubt, is_same) =
            (&self.doubt, |it: &Timer| matches!(&it.action, Action::Expire(own) if *own == key));
        self.timers.retain_mut(|timer| {
            if is_same(timer) {
                timer.doubt.clone_from(doubt);
            }
            !is_same(timer) || doubt.is_some()
        });
        days.into_iter().for_each(|days| self.schedule(&days, Action::Expire(key.clone())));
    }

    fn schedule(&mut self, days: &Value, action: Action) {
        self.spend(self.timers.len());
        let day = Arithmetic::Add.apply(&Value::whole(self.days_passed as usize), days);
        self.timers.push(Timer { day, doubt: self.doubt.clone(), action });
    }

    /// An event is not played out: once it is due, whatever it could write becomes unknown.
    pub(crate) fn fire(&mut self, call: Node<'_>, scopes: &Scopes) {
        let id = call.resolved().map(|id| id.text()).or(call.text_of("id")).unwrap_or_default();
        let inside = Scopes::of(scopes.this.clone()).with_from(scopes.root.clone());
        let has_delay = call.children().any(|it| !it.key_is("id") && it.number() != Some(0.0));
        if self.starting {
            return;
        }
        if has_delay && self.firing.is_empty() {
            let days = self.duration(call, scopes);
            self.schedule(&days, Action::Fire((&*id).into(), inside));
        } else if !has_delay || self.days_passed > 0 {
            self.unsettle(&id, &inside);
        }
    }

    /// The `days`, `months` and `years` of a block together, in days.
    pub(crate) fn duration(&mut self, block: Node<'_>, scopes: &Scopes) -> Value {
        [("days", 1), ("months", 30), ("years", 365)].into_iter().fold(
            Value::Unset,
            |total, (key, days)| {
                let part = self.field(block, key, scopes).unwrap_or(Value::Unset);
                Arithmetic::Add
                    .apply(&total, &Arithmetic::Multiply.apply(&part, &Value::whole(days)))
            },
        )
    }

    fn unsettle(&mut self, id: &str, scopes: &Scopes) {
        if self.firing.iter().any(|running| &**running == id) {
            return;
        }
        let is_outermost = self.firing.is_empty();
        let event = self.find(Kind::EVENT, id).filter(|_| self.firing.len() < 64);
        let Some(event) = event else { return self.skip(&format!("event {id}"), Class::Script) };
        self.firing.push(id.into());
        let (temporaries, event) = (std::mem::take(&mut self.temporaries), event.node());
        let reason = Reason::other(format!("the event `{id}` may change it"));
        let parts = event
            .children()
            .filter(|it| ["immediate", "option", "after"].iter().any(|key| it.key_is(key)));
        self.perhaps(Some(&reason), |this| parts.for_each(|part| this.run(part, scopes)));
        self.temporaries = temporaries;
        if is_outermost {
            self.firing.clear();
        }
    }

    /// Moves the date on. Timed flags and ideas end, and events come due; nothing else happens.
    pub fn advance_days(&mut self, days: u32) {
        self.days_passed += i64::from(days);
        if let Some(today) = self.stated(&Entity::Global, "date", "") {
            let later = Arithmetic::Add.apply(&today, &Value::whole(days as usize));
            self.world.set("global", "date", "", later);
        }
        let now = Value::whole(self.days_passed as usize);
        for timer in std::mem::take(&mut self.timers) {
            let is_due = timer.day.compare(Operator::LessOrEqual, &now);
            if is_due == Truth::No {
                self.timers.push(timer);
                continue;
            }
            self.perhaps(is_due.reason().or(timer.doubt.as_ref()), |this| match &timer.action {
                Action::Expire(key) if key.is_flag() => {
                    this.write(&key.entity, &key.family, &key.member, Value::Unset)
                }
                Action::Expire(key) => this.change_idea(&key.entity, &key.member, false),
                Action::Fire(id, scopes) => this.unsettle(id, scopes),
            });
        }
    }
}

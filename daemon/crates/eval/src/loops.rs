//! The effects that repeat: over scopes, over an array, by a count, or while a condition holds.

use hoi4d_syntax::{Node, Operator};

use crate::changes::is_cosmetic;
use crate::expression::comparison;
use crate::populations::Population;
use crate::triggers::keyword;
use crate::variables::Arithmetic;
use crate::{Entity, Evaluator, Fixed, Reason, Scopes, Truth, Value};

/// The game's own `MAX_EFFECT_ITERATION`.
const MAX_ITERATIONS: usize = 1_000;

impl Evaluator<'_> {
    pub(crate) fn visit(
        &mut self,
        population: &str,
        picks_one: bool,
        node: Node<'_>,
        scopes: &Scopes,
    ) {
        if self.starting && is_idle(node) {
            return;
        }
        let members = self.population(population, node, scopes);
        let is_sampled = picks_one || node.get("random_select_amount").is_some();
        let mut chosen = Population::new();
        // Only a loop over an array heeds `break`, which may belong to a loop around this one.
        let can_break = node.get("array").is_some();
        if can_break {
            self.unbreak(node);
        }
        let mut is_running = Truth::Yes;
        for (member, belongs) in members {
            let inside = scopes.enter(member.clone());
            let fits = belongs.and(self.test_field(node, "limit", &inside)).and(is_running.clone());
            match (&member, &fits) {
                (_, Truth::No) => {}
                _ if is_sampled => chosen.push((member, fits)),
                (Entity::Unknown(reason), _) => self.run_unknown_times(reason, node, &inside),
                _ => self.run_if(&fits, node, &inside),
            }
            if can_break {
                is_running = is_running.and(self.is_unbroken(node));
            }
        }
        let luck = (chosen.len() > 1)
            .then(|| Reason::other(format!("the {population} is picked at random")));
        for (member, fits) in chosen {
            self.perhaps(luck.as_ref(), |it| it.run_if(&fits, node, &scopes.enter(member)));
        }
    }

    fn unbreak(&mut self, node: Node<'_>) {
        self.temporaries.remove(node.text_of("break").as_deref().unwrap_or("break"));
    }

    fn is_unbroken(&self, node: Node<'_>) -> Truth {
        let flag = self.temporaries.get(node.text_of("break").as_deref().unwrap_or("break"));
        flag.map_or(Truth::Yes, |flag| flag.equals(&Value::Unset))
    }

    pub(crate) fn repeat(&mut self, name: &str, node: Node<'_>, scopes: &Scopes) {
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
                    self.run_unknown_times(&reason, node, scopes);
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

    fn run_unknown_times(&mut self, reason: &Reason, node: Node<'_>, scopes: &Scopes) {
        self.explore(&keyword(node), |it| {
            it.repeat_unknown_times(reason, |it| it.run(node, scopes))
        });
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
}

/// Whether a block of history changes nothing that is followed. A mod's loops over every pair
/// of countries are mostly of this kind.
fn is_idle(block: Node<'_>) -> bool {
    block.children().all(|node| {
        let name = keyword(node);
        match &*name {
            "if" | "else" | "else_if" | "hidden_effect" => is_idle(node),
            _ if name.starts_with("every_") => is_idle(node),
            _ => name == "limit" || name.ends_with("_opinion_modifier") || is_cosmetic(&name),
        }
    })
}

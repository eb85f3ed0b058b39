//! The logic of triggers: blocks, branches, loops, scope changes and scripted triggers.

use std::borrow::Cow;
use std::iter::Peekable;

use hoi4d_rules::{Command, CommandKind, Kind, rules};
use hoi4d_syntax::{Node, Operator, Span};

use crate::populations::population_name;
use crate::{Entity, Evaluator, Fixed, Reason, Scopes, Step, Truth, Value};

const MAX_STEPS: usize = 2_000;

pub(crate) fn built_in(name: &str) -> Option<&'static Command> {
    rules().command(CommandKind::Trigger, name)
}

/// An entry's key in lower case.
pub fn keyword(node: Node<'_>) -> Cow<'_, str> {
    let Some(key) = node.key() else { return Cow::default() };
    match key.bytes {
        // The commonest keys in capitals need no copy.
        b"OR" => "or".into(),
        b"NOT" => "not".into(),
        bytes if bytes.iter().any(u8::is_ascii_uppercase) => key.text().to_ascii_lowercase().into(),
        _ => key.text(),
    }
}

/// Whether a key is a field of the block that holds it, as opposed to a command.
pub(crate) fn is_parameter(key: &str) -> bool {
    key.starts_with('@')
        || matches!(
            key,
            "" | "limit"
                | "tooltip"
                | "not_tooltip"
                | "localization_key"
                | "amount"
                | "count"
                | "array"
                | "value"
                | "index"
                | "base"
                | "add"
                | "factor"
                | "days"
                | "months"
                | "years"
                | "target"
                | "original_tag_to_check"
                | "include_invisible"
                | "name"
                | "trigger"
                | "ai_chance"
                | "ai_will_do"
                | "original_recipient_only"
                | "chance"
                | "modifier"
                | "break"
                | "start"
                | "end"
                | "compare"
                | "prioritize"
                | "random_select_amount"
                | "log"
                | "display_individual_scopes"
                | "else"
                | "else_if"
        )
}

/// An `if` with its `else_if`s and `else`, whether they stand inside it or after it.
pub(crate) fn branches<'n>(
    first: Node<'n>,
    following: &mut Peekable<impl Iterator<Item = Node<'n>>>,
) -> Vec<Node<'n>> {
    let mut chain = Vec::new();
    for branch in [first].into_iter().chain(std::iter::from_fn(|| following.next_if(is_else))) {
        add_branch(&mut chain, branch);
    }
    chain
}

fn is_else(node: &Node<'_>) -> bool {
    node.key_is("else") || node.key_is("else_if")
}

fn add_branch<'n>(chain: &mut Vec<Node<'n>>, branch: Node<'n>) {
    chain.push(branch);
    // An `else` that follows an inner `if` is that one's.
    let mut follows_if = false;
    for child in branch.children() {
        match is_else(&child) {
            true if !follows_if => add_branch(chain, child),
            true => {}
            false => follows_if = child.key_is("if"),
        }
    }
}

/// An entry on one line, without comments, cut if it is long.
pub fn brief(node: Node<'_>) -> String {
    one_line(node, node.span())
}

/// The same for what a block holds.
pub(crate) fn brief_body(node: Node<'_>) -> String {
    one_line(node, node.body_span().unwrap_or(node.value_span()))
}

fn one_line(node: Node<'_>, Span { start, end }: Span) -> String {
    let text = String::from_utf8_lossy(
        &node.script().source()[start as usize..end.min(start + 600) as usize],
    );
    let words =
        text.lines().flat_map(|line| line.split('#').next().unwrap_or(line).split_whitespace());
    hoi4d_tool::shortened(&words.collect::<Vec<_>>().join(" "), 100).into()
}

impl<'a> Evaluator<'a> {
    /// Whether every trigger in the block holds.
    pub fn test(&mut self, block: Node<'_>, scopes: &Scopes) -> Truth {
        self.all(block.children(), scopes)
    }

    /// The same for each of a definition's blocks with this key. With none, it holds.
    pub fn test_field(&mut self, definition: Node<'_>, key: &str, scopes: &Scopes) -> Truth {
        self.all(definition.all(key).flat_map(Node::children), scopes)
    }

    /// Runs `evaluate`, and also gives the triggers that it evaluated.
    pub fn traced<T>(&mut self, evaluate: impl FnOnce(&mut Self) -> T) -> (T, Vec<Step<'a>>) {
        let outer = self.trace.replace(Vec::new());
        let result = evaluate(self);
        (result, std::mem::replace(&mut self.trace, outer).unwrap_or_default())
    }

    pub(crate) fn all<'n>(
        &mut self,
        triggers: impl Iterator<Item = Node<'n>>,
        scopes: &Scopes,
    ) -> Truth {
        let (mut all, mut triggers) = (Truth::Yes, triggers.peekable());
        while let Some(truth) = self.next_trigger(&mut triggers, scopes) {
            all = all.and(truth);
            if all == Truth::No {
                break;
            }
        }
        all
    }

    fn any(&mut self, block: Node<'_>, scopes: &Scopes) -> Truth {
        let (mut any, mut triggers) = (Truth::No, block.children().peekable());
        while let Some(truth) =
            self.perhaps(any.reason(), |it| it.next_trigger(&mut triggers, scopes))
        {
            any = any.or(truth);
            if any == Truth::Yes {
                break;
            }
        }
        any
    }

    fn next_trigger<'n>(
        &mut self,
        triggers: &mut Peekable<impl Iterator<Item = Node<'n>>>,
        scopes: &Scopes,
    ) -> Option<Truth> {
        let (node, name) = loop {
            let node = triggers.next()?;
            if let Some(truth) = self.shortcut(node, scopes) {
                return Some(truth);
            }
            let name = keyword(node);
            if !is_parameter(&name) {
                break (node, name);
            }
        };
        let (depth, file) = (self.depth, self.file);
        let position = self.trace.as_mut().filter(|trace| trace.len() < MAX_STEPS).map(|trace| {
            trace.push(Step {
                depth,
                text: brief(node),
                truth: Truth::Yes,
                file,
                offset: node.span().start,
            });
            trace.len() - 1
        });
        let truth = self.step(&name, |this| match &*name {
            "if" => this.choose(&branches(node, triggers), scopes),
            _ => this.trigger(&name, node, scopes),
        });
        let truth = truth.unwrap_or_else(Truth::Unknown);
        if let Some((trace, position)) = self.trace.as_mut().zip(position) {
            trace[position].truth = truth.clone();
        }
        Some(truth)
    }

    fn choose(&mut self, branches: &[Node<'_>], scopes: &Scopes) -> Truth {
        let (mut doubt, mut outcomes) = (None, Vec::new());
        let mut is_covered = false;
        for &branch in branches {
            let taken = self.untraced(|it| it.test_field(branch, "limit", scopes));
            taken.reason().into_iter().for_each(|reason| Reason::gather(&mut doubt, reason));
            if taken != Truth::No {
                outcomes.push(self.perhaps(doubt.as_ref(), |it| it.test(branch, scopes)));
            }
            is_covered = taken == Truth::Yes;
            if is_covered {
                break;
            }
        }
        outcomes.extend((!is_covered).then_some(Truth::Yes));
        match doubt {
            Some(doubt) if outcomes.iter().any(|it| *it != outcomes[0]) => {
                Truth::Unknown(outcomes.iter().filter_map(Truth::reason).fold(doubt, Reason::with))
            }
            _ => outcomes.swap_remove(0),
        }
    }

    fn trigger(&mut self, name: &str, node: Node<'_>, scopes: &Scopes) -> Truth {
        match name {
            "and" | "hidden_trigger" | "custom_trigger_tooltip" | "custom_override_tooltip" => {
                self.test(node, scopes)
            }
            "or" if node.children().next().is_none() => Truth::Yes,
            "or" => self.any(node, scopes),
            "not" => !self.any(node, scopes),
            "count_triggers" => {
                let mut triggers = node.children().peekable();
                let truths: Vec<_> =
                    std::iter::from_fn(|| self.next_trigger(&mut triggers, scopes)).collect();
                at_least(&self.field(node, "amount", scopes).unwrap_or(Value::YES), &truths, false)
            }
            "any_of" | "all_of" => self.over_elements(name == "all_of", node, scopes),
            "meta_trigger" => match self.expand(node, scopes) {
                Ok(script) => self.untraced(|it| it.test(script.root(), scopes)),
                Err(reason) => Truth::Unknown(reason),
            },
            "check_variable" => self.check_variable(node, scopes),
            "is_in_array" => self.is_in_array(node, scopes),
            "print_variables" => Truth::Yes,
            _ if built_in(name).is_none() => self.unlisted(node, scopes),
            _ if self.change_variable(name, node, scopes) => Truth::Yes,
            _ => match population_name(name).filter(|_| is_loop(name, node)) {
                Some(population) => self.quantify(name, population, node, scopes),
                None => self.ask(name, node, scopes),
            },
        }
    }

    pub(crate) fn untraced<T>(&mut self, evaluate: impl FnOnce(&mut Self) -> T) -> T {
        let trace = self.trace.take();
        let result = evaluate(self);
        self.trace = trace;
        result
    }

    /// A scope change, a scripted trigger, or a trigger named after an id, such as an ideology.
    fn unlisted(&mut self, node: Node<'_>, scopes: &Scopes) -> Truth {
        let key = node.key().map(|key| key.text()).unwrap_or_default();
        if node.is_block() {
            return match self.scope_of(&key, scopes) {
                None => self.ask(&key, node, scopes),
                Some(Entity::Nobody) => Truth::No,
                Some(entity) => self.test(node, &scopes.enter(entity)),
            };
        }
        let wanted = node.resolved().and_then(|value| value.boolean());
        let is_declared = || self.stated(&scopes.this, &key, "").is_some();
        let called = wanted.filter(|_| !is_declared());
        match called.zip(called.and_then(|_| self.find(Kind::SCRIPTED_TRIGGER, &key))) {
            Some((wanted, body)) => {
                let outer = self.file.replace(body.file);
                let truth = self.test(body.node(), scopes);
                self.file = outer;
                truth.is(wanted)
            }
            None => self.ask(&key, node, scopes),
        }
    }

    /// `all_x = { t }` is `NOT = { any_x = { NOT = { t } } }`.
    fn quantify(&mut self, name: &str, population: &str, node: Node<'_>, scopes: &Scopes) -> Truth {
        let (is_all, amount) = (name.starts_with("all_"), self.field(node, "count", scopes));
        let amount = amount.filter(|_| !is_all);
        let members = self.population(
            if name.ends_with("_scopes") { "scopes" } else { population },
            node,
            scopes,
        );
        let is_open = members.iter().any(|(member, _)| matches!(member, Entity::Unknown(_)));
        let (mut any, mut truths) = (Truth::No, Vec::new());
        for (member, belongs) in members {
            let doubt = belongs.reason().or(any.reason());
            let holds =
                self.untraced(|it| it.perhaps(doubt, |it| it.test(node, &scopes.enter(member))));
            let found = belongs.and(holds.is(!is_all));
            if amount.is_some() {
                truths.push(found);
                continue;
            }
            any = any.or(found);
            if any == Truth::Yes {
                break;
            }
        }
        amount.map_or(any.is(!is_all), |amount| at_least(&amount, &truths, is_open))
    }

    fn over_elements(&mut self, is_all: bool, node: Node<'_>, scopes: &Scopes) -> Truth {
        let items = match self.array(&node.text_of("array").unwrap_or_default(), scopes) {
            Ok(items) => items,
            Err(reason) => {
                let unknown = Value::Unknown(reason.clone());
                self.bind(node, unknown.clone(), unknown);
                self.repeat_unknown_times(&reason, |it| {
                    _ = it.untraced(|it| it.test(node, scopes))
                });
                return Truth::Unknown(reason);
            }
        };
        let mut any = Truth::No;
        for (index, item) in items.iter().enumerate() {
            self.bind(node, Value::whole(index), item.clone());
            let holds = self.untraced(|it| it.perhaps(any.reason(), |it| it.test(node, scopes)));
            any = any.or(holds.is(!is_all));
            if any == Truth::Yes {
                break;
            }
        }
        any.is(!is_all)
    }
}

/// Whether the command visits scopes, and names them in a way that is modelled.
fn is_loop(name: &str, node: Node<'_>) -> bool {
    let changes_scope =
        built_in(name).and_then(|it| it.value.block()).is_some_and(|it| it.this.is_some());
    let is_by_area = name == "any_state_in" && node.get("array").is_none();
    node.is_block() && changes_scope && !is_by_area && !name.contains("collection")
}

/// With `is_open`, one unknown may stand for any number of members.
fn at_least(amount: &Value, truths: &[Truth], is_open: bool) -> Truth {
    let certain = truths.iter().filter(|truth| **truth == Truth::Yes).count();
    let mut reasons = truths.iter().filter_map(Truth::reason);
    let possible = if is_open { 1 << 30 } else { certain + reasons.clone().count() };
    let count = match reasons.next() {
        Some(first) => {
            let [low, high] = [certain, possible].map(|it| Fixed::whole(it as i64));
            Value::Between(low, high, reasons.fold(first.clone(), Reason::with))
        }
        None => Value::whole(certain),
    };
    count.compare(Operator::GreaterOrEqual, amount)
}

impl<'a> Step<'a> {
    /// The trigger that decided a block which does not hold, followed down through the blocks and
    /// scripted triggers that merely pass its result on.
    pub fn cause<'s>(mut steps: &'s [Step<'a>], truth: &Truth) -> Option<&'s Step<'a>> {
        let mut cause = None;
        while let Some(depth) = steps.first().map(|step| step.depth) {
            let fits = |step: &Step<'_>| step.depth == depth && step.truth.known() == truth.known();
            let Some(position) = steps.iter().position(fits) else { break };
            let (step, after) = (&steps[position], &steps[position + 1..]);
            cause = Some(step);
            let key = step.text.split([' ', '=']).next().unwrap_or_default().to_ascii_lowercase();
            if matches!(&*key, "or" | "not" | "count_triggers") || step.text.ends_with("no") {
                break;
            }
            steps = &after[..after.iter().take_while(|inner| inner.depth > depth).count()];
        }
        cause
    }
}

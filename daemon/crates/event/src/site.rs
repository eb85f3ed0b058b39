//! What surrounds one call: its option, conditions, scopes, delay and odds.

use hoi4d_rules::{CommandKind, Kind, rules};
use hoi4d_syntax::Node;

/// Hours to a day, and the game's days to a month and a year.
const DELAYS: [(&str, f64); 4] =
    [("hours", 1.0 / 24.0), ("days", 1.0), ("months", 30.0), ("years", 365.0)];
const RANDOM_DELAYS: [(&str, f64); 3] =
    [("random", 1.0 / 24.0), ("random_hours", 1.0 / 24.0), ("random_days", 1.0)];

pub(crate) struct Site<'a> {
    /// The owner's field that holds the call, such as `immediate` or an option, and the owner.
    pub(crate) part: Option<(Node<'a>, Node<'a>)>,
    /// Outermost first, each with the block that holds it.
    pub(crate) gates: Vec<(Gate, Node<'a>, Node<'a>)>,
    pub(crate) scopes: Vec<Node<'a>>,
    /// `country_event = …`, or the entry that names a scripted effect.
    pub(crate) call: Node<'a>,
    /// In `effect_tooltip` or the like, which shows effects and runs none.
    pub(crate) is_tooltip: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Gate {
    /// The block's triggers must hold.
    Limit,
    /// The `if`s before this `else` or `else_if` must not.
    Otherwise,
    /// A dated block of a history file.
    Date,
    /// `random = { chance = … }`.
    Chance,
    /// One weighted entry of a list.
    Weight,
}

/// Gives each offset the entries that hold it, outermost first. The offsets rise.
pub(crate) fn chains<'a>(
    block: Node<'a>,
    mut offsets: &[u32],
    chain: &mut Vec<Node<'a>>,
    visit: &mut dyn FnMut(u32, &[Node<'a>]),
) {
    for child in block.children() {
        let (before, rest) =
            offsets.split_at(offsets.partition_point(|&offset| offset < child.span().start));
        let inside;
        (inside, offsets) =
            rest.split_at(rest.partition_point(|&offset| offset < child.span().end));
        before.iter().for_each(|&offset| visit(offset, chain));
        if !inside.is_empty() {
            chain.push(child);
            chains(child, inside, chain, visit);
            chain.pop();
        }
        if offsets.is_empty() {
            return;
        }
    }
    offsets.iter().for_each(|&offset| visit(offset, chain));
}

fn is_branch(node: Node<'_>) -> bool {
    node.key_is("else") || node.key_is("else_if")
}

impl<'a> Site<'a> {
    /// `chain` runs from the owner, or from the top of a file that has none, to the name.
    pub(crate) fn of(owner: Option<Kind>, chain: &[Node<'a>]) -> Option<Site<'a>> {
        let (&name, outer) = chain.split_last()?;
        let is_argument = name.key_is("id") && !outer.is_empty();
        let last = chain.len() - 1 - usize::from(is_argument);
        // How many entries lead to the effects, the owner among them.
        let lead = match owner {
            None => 0,
            Some(Kind::SCRIPTED_EFFECT) => 1,
            Some(Kind::SCRIPTED_GUI) => 3,
            Some(_) => 2,
        };
        let part = (2..=last).contains(&lead).then(|| (chain[lead - 1], chain[0]));
        let mut site = Site {
            part,
            gates: Vec::new(),
            scopes: Vec::new(),
            call: chain[last],
            is_tooltip: false,
        };
        for (index, &node) in chain[..=last].iter().enumerate().skip(usize::from(owner.is_some())) {
            let holder = index.checked_sub(1).map_or(node.script().root(), |above| chain[above]);
            let mut gate = |gate, node| site.gates.push((gate, node, holder));
            if holder.key_is("random_list") || holder.key_is("random_events") {
                gate(Gate::Weight, node);
                continue;
            }
            let Some(key) = node.key().filter(|_| index < last) else { continue };
            if is_branch(node) {
                gate(Gate::Otherwise, node);
            }
            // In the older form an `else` stands inside its `if`, whose limit then does not hold.
            let is_bypassed =
                is_branch(chain[index + 1]) && !node.children().any(|child| child.key_is("if"));
            node.all(if key.is("option") { "trigger" } else { "limit" })
                .filter(|_| !is_bypassed)
                .for_each(|limit| gate(Gate::Limit, limit));
            if key.is("random") {
                gate(Gate::Chance, node);
            } else if key.bytes.first().is_some_and(u8::is_ascii_digit) && key.bytes.contains(&b'.')
            {
                gate(Gate::Date, node);
            } else if index >= lead && !holder.key_is("meta_effect") {
                let command = rules().command(CommandKind::Effect, &key.text());
                let changes_scope = command.is_none_or(|command| {
                    command.value.block().is_some_and(|block| block.this.is_some())
                });
                site.scopes.extend(changes_scope.then_some(node));
            }
            site.is_tooltip |= key.is("effect_tooltip") || key.is("complete_tooltip");
        }
        Some(site)
    }

    /// The least and the most days, or nothing if a variable decides.
    pub(crate) fn delay(&self) -> Option<[f64; 2]> {
        let sum = |units: &[(&str, f64)]| -> Option<f64> {
            units
                .iter()
                .flat_map(|&(key, days)| {
                    self.call.all(key).map(move |entry| Some(entry.number()? * days))
                })
                .sum()
        };
        let least = sum(&DELAYS)?;
        Some([least, least + sum(&RANDOM_DELAYS)?])
    }

    /// Whether the call is made at once, in the same scope, whenever its owner runs.
    pub(crate) fn is_certain(&self) -> bool {
        let is_direct = self.part.is_none_or(|(part, _)| part.key_is("immediate"));
        let keeps_scope = self.scopes.is_empty();
        is_direct
            && keeps_scope
            && !self.is_tooltip
            && self.gates.is_empty()
            && self.delay().is_some_and(|[_, most]| most == 0.0)
    }
}

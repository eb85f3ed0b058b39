//! What surrounds one call: its option, conditions, scopes, delay and odds.

use hoi4d_index::Reference;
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

/// Visits, for each offset, the entries that hold it, outermost first. The offsets rise.
pub(crate) fn chains<'a>(
    block: Node<'a>,
    mut offsets: &[u32],
    chain: &mut Vec<Node<'a>>,
    visit: &mut dyn FnMut(&[Node<'a>]),
) {
    for child in block.children() {
        let (before, rest) =
            offsets.split_at(offsets.partition_point(|&offset| offset < child.span().start));
        let inside;
        (inside, offsets) =
            rest.split_at(rest.partition_point(|&offset| offset < child.span().end));
        before.iter().for_each(|_| visit(chain));
        if !inside.is_empty() {
            chain.push(child);
            chains(child, inside, chain, visit);
            chain.pop();
        }
        if offsets.is_empty() {
            return;
        }
    }
    offsets.iter().for_each(|_| visit(chain));
}

/// The kind of a call's owner, and the part of its chain that starts there. The chain's script
/// starts at the offset `base` of the file.
pub(crate) fn from_owner<'c, 'a>(
    chain: &'c [Node<'a>],
    call: Reference<'_>,
    base: u32,
) -> (Option<Kind>, &'c [Node<'a>]) {
    let owner = call.owner();
    let start = owner.map(|owner| owner.span().start);
    match chain.iter().position(|node| Some(node.span().start + base) == start) {
        Some(at) => (owner.map(|owner| owner.kind()), &chain[at..]),
        None => (None, chain),
    }
}

/// A chain that ends at a name, cut so that it ends at the command.
pub(crate) fn to_call<'c, 'a>(chain: &'c [Node<'a>]) -> &'c [Node<'a>] {
    match chain {
        [outer @ .., name] if name.key_is("id") && !outer.is_empty() => outer,
        _ => chain,
    }
}

/// The least and the most days before a call takes effect, or nothing if a variable decides.
pub(crate) fn delay(call: Node<'_>) -> Option<[f64; 2]> {
    let sum = |units: &[(&str, f64)]| -> Option<f64> {
        let each = units.iter().flat_map(|&(key, days)| call.all(key).map(move |it| (it, days)));
        each.map(|(entry, days)| Some(entry.number()? * days)).sum()
    };
    let least = sum(&DELAYS)?;
    Some([least, least + sum(&RANDOM_DELAYS)?])
}

fn is_branch(node: Node<'_>) -> bool {
    node.key_is("else") || node.key_is("else_if")
}

impl<'a> Site<'a> {
    /// `chain` runs from the owner, or from the top of a file that has none, to the name.
    pub(crate) fn of(owner: Option<Kind>, chain: &[Node<'a>]) -> Option<Site<'a>> {
        let last = to_call(chain).len().checked_sub(1)?;
        // How many entries lead to the effects, the owner among them.
        let lead = match owner {
            None => 0,
            Some(Kind::SCRIPTED_EFFECT) => 1,
            Some(Kind::SCRIPTED_GUI) => 3,
            Some(_) => 2,
        };
        let part = (2..=last).contains(&lead).then(|| (chain[lead - 1], chain[0]));
        let mut site = Site { part, gates: Vec::new(), scopes: Vec::new(), call: chain[last] };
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
        }
        Some(site)
    }
}

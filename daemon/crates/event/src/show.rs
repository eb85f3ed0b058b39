//! Nodes and calls as replies show them. Only what is shown is parsed.

use std::sync::Arc;

use hashbrown::HashMap;
use hoi4d_index::{Definition, Reference, SourceError};
use hoi4d_rules::{is_telling, pattern_matches};
use hoi4d_syntax::{Node, Script, Span};
use hoi4d_tool::{Context, Place, ToolError, merge};
use serde::Serialize;
use serde_json::{Value, json};

use crate::graph::{Graph, Id};
use crate::outline::Receiver;
use crate::site::{Gate, Site, delay, from_owner};
use crate::trace::{Link, Trace};

const CONDITION_CHARACTERS: usize = 120;
const SHOWN_MATCHES: usize = 5;

pub(crate) struct Shower<'a> {
    pub(crate) context: &'a Context<'a>,
    pub(crate) graph: &'a Graph,
    /// By layer, path and offset of the owner.
    scripts: HashMap<(usize, &'a str, u32), (Arc<Script>, u32)>,
}

fn is_false(value: &bool) -> bool {
    !value
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ShownNode<'a> {
    pub(crate) kind: &'static str,
    pub(crate) id: &'a str,
    #[serde(flatten)]
    pub(crate) place: Option<Place>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) line: Option<u32>,
    /// Absent for a country event.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    receiver: Option<Receiver>,
    /// The game fires it by itself.
    #[serde(skip_serializing_if = "is_false")]
    automatic: bool,
    #[serde(skip_serializing_if = "is_false")]
    hidden: bool,
    #[serde(skip_serializing_if = "is_false")]
    fires_once: bool,
    /// It may have callers that are not among the edges.
    #[serde(skip_serializing_if = "is_false")]
    may_be_called: bool,
    /// Why it has no place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) unresolved: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    may_be: Vec<&'a str>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ShownCall<'a> {
    from: &'a str,
    from_kind: &'static str,
    to: &'a str,
    #[serde(flatten)]
    place: Option<Place>,
    line: u32,
    /// The scripted effects on the way.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) via: Vec<&'a str>,
    /// The option's text key, or its number from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) option: Option<String>,
    /// The caller's field, if it is no option.
    #[serde(rename = "in", skip_serializing_if = "Option::is_none")]
    pub(crate) part: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) conditions: Vec<String>,
    /// The scope changes on the way, outermost first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) scope: Option<String>,
    /// `{days}`, `{minDays, maxDays}`, or the call's text if a variable decides.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) delay: Option<Value>,
    /// `{chance}` in percent or `{weight, of}`, before any modifiers, for each draw on the way.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) random: Vec<Value>,
    /// Shown to the player, and never run.
    #[serde(skip_serializing_if = "is_false")]
    pub(crate) tooltip_only: bool,
}

impl<'a> Shower<'a> {
    pub(crate) fn new(context: &'a Context<'a>, graph: &'a Graph) -> Shower<'a> {
        Shower { context, graph, scripts: HashMap::new() }
    }

    pub(crate) fn node(&self, id: Id) -> ShownNode<'a> {
        let (graph, snapshot) = (self.graph, self.context.snapshot);
        let (node, home) = (&graph[id], graph.home(snapshot, id));
        let unresolved = match home {
            Some(_) => None,
            None if node.is_dynamic() => Some("the id is completed at run time"),
            None if crate::has_every_event(snapshot) => Some("no file defines it"),
            None => Some("the absent base game may define it"),
        };
        let candidates = (node.is_dynamic() && is_telling(&node.id)).then(|| graph.events());
        let names = candidates.into_iter().flatten().map(|other| &*graph[other].id);
        ShownNode {
            kind: graph.kind_name(id),
            id: &node.id,
            place: home.map(|(file, ..)| self.context.cite(file)),
            line: home.map(|(_, line, _)| line),
            receiver: Some(node.traits.receiver).filter(|&receiver| receiver != Receiver::Country),
            automatic: node.is_event() && node.is_entry(),
            hidden: node.traits.is_hidden,
            fires_once: node.traits.fires_once,
            may_be_called: graph.may_be_called(snapshot, id),
            unresolved,
            may_be: names.filter(|it| pattern_matches(&node.id, it)).take(SHOWN_MATCHES).collect(),
        }
    }

    /// Runs `read` on a call's site, with the offset in the file at which the site's script starts.
    pub(crate) fn at_site<T>(
        &mut self,
        call: Reference<'a>,
        read: impl FnOnce(Site<'_>, u32) -> T,
    ) -> Result<Option<T>, SourceError> {
        let owner = call.owner();
        let key = (
            call.file.load_order(),
            call.file.path().as_str(),
            owner.map_or(u32::MAX, |owner| owner.span().start),
        );
        if !self.scripts.contains_key(&key) {
            self.scripts.insert(
                key,
                owner.map_or_else(|| Ok((call.file.script()?, 0)), |owner| owner.script())?,
            );
        }
        let (script, base) = &self.scripts[&key];
        let chain: Vec<_> = script.path_to(call.span().start - base).collect();
        let (owner, chain) = from_owner(&chain, call, *base);
        Ok(Site::of(owner, chain).map(|site| read(site, *base)))
    }

    /// One call, or several that lead through scripted effects.
    pub(crate) fn call(&mut self, edges: &[u32]) -> Result<ShownCall<'a>, ToolError> {
        let (graph, mut shown) = (self.graph, ShownCall::default());
        for (step, edge) in edges.iter().map(|&index| graph.edge(index)).enumerate() {
            let call = graph
                .reference(self.context.snapshot, edge)
                .expect("the graph was made from this snapshot");
            if step == 0 {
                (shown.from, shown.from_kind) = (&graph[edge.from].id, graph.kind_name(edge.from));
                (shown.place, shown.line) = (Some(self.context.cite(call.file)), call.line());
            } else {
                shown.via.push(&graph[edge.from].id);
            }
            shown.to = &graph[edge.to].id;
            shown.tooltip_only |= edge.manner.is_tooltip;
            self.at_site(call, |site, _| describe(&site, &mut shown))?;
        }
        Ok(shown)
    }

    /// The nodes and edges, and what was left out.
    pub(crate) fn trace(&mut self, trace: &Trace) -> Result<Value, ToolError> {
        let nodes: Vec<_> = trace.nodes.iter().map(|&id| self.node(id)).collect();
        let edges = trace
            .links
            .iter()
            .map(|Link { edges }| self.call(edges))
            .collect::<Result<Vec<_>, _>>()?;
        let is_cut = trace.edges_left_out + trace.nodes_left_out > 0;
        let has_every_caller = !nodes.iter().any(|node| node.may_be_called);
        let is_complete = !is_cut && !trace.goes_on && (has_every_caller || !trace.looks_up);
        let mut data = json!({"edges": edges, "nodes": nodes, "complete": is_complete});
        let left_out = json!({
            "nodes": trace.nodes_left_out,
            "edges": trace.edges_left_out,
            "next": "Raise maxNodes and maxEdges, or give one direction.",
        });
        let more = json!({
            "leftOut": is_cut.then_some(left_out),
            "continuesPastMaxDepth": trace.goes_on.then_some(true),
        });
        merge(&mut data, more);
        Ok(data)
    }
}

/// Runs `read` on a definition's block, with the offset in the file at which its script starts.
pub(crate) fn read_definition<T>(
    found: Definition<'_>,
    read: impl FnOnce(Node<'_>, u32) -> T,
) -> Result<Option<T>, SourceError> {
    let (script, base) = found.script()?;
    let span = Span { start: found.span().start - base, end: found.span().end - base };
    Ok(script.node_at(span).map(|node| read(node, base)))
}

fn describe(site: &Site<'_>, shown: &mut ShownCall<'_>) {
    let key = |node: Node<'_>| node.key().map(|key| key.text().into_owned()).unwrap_or_default();
    match site.part {
        Some((option, event)) if option.key_is("option") => {
            let number = || {
                (event.all("option").take_while(|other| other.index() != option.index()).count()
                    + 1)
                .to_string()
            };
            shown.option = Some(option.text_of("name").map_or_else(number, Into::into));
        }
        Some((part, _)) => shown.part = Some(key(part)),
        None => {}
    }
    for &(gate, node, holder) in &site.gates {
        match gate {
            Gate::Limit => shown.conditions.push(one_line(node)),
            Gate::Otherwise => shown.conditions.extend(
                branches_before(node, holder).map(|limit| format!("NOT {{ {} }}", one_line(limit))),
            ),
            Gate::Date => {
                shown.conditions.push(format!("the game starts on or after {}", key(node)))
            }
            Gate::Chance => shown.random.push(
                json!({"chance": number_or_text(node.number_of("chance"), node.text_of("chance"))}),
            ),
            Gate::Weight => {
                let entries =
                    holder.children().filter(|entry| !entry.key_is("seed") && !entry.key_is("log"));
                let total: Option<f64> = entries.map(|entry| entry.key()?.number()).sum();
                let weight = number_or_text(node.key().and_then(|it| it.number()), Some(key(node)));
                shown.random.push(json!({"weight": weight, "of": total.map(number)}));
            }
        }
    }
    let scopes: Vec<_> =
        shown.scope.take().into_iter().chain(site.scopes.iter().map(|&node| key(node))).collect();
    shown.scope = Some(scopes.join(" > ")).filter(|text| !text.is_empty());
    shown.delay = match delay(site.call) {
        Some([_, 0.0]) => None,
        Some([least, most]) if least == most => Some(json!({"days": number(least)})),
        Some([least, most]) => Some(json!({"minDays": number(least), "maxDays": number(most)})),
        None => Some(one_line(site.call).into()),
    };
}

/// The limits of the `if` and `else_if`s that an `else` follows, or in the older form stands inside.
fn branches_before<'a>(node: Node<'a>, holder: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    let before: Vec<_> =
        holder.children().take_while(|other| other.index() != node.index()).collect();
    let first = before
        .iter()
        .rposition(|other| !other.key_is("else_if"))
        .filter(|&at| before[at].key_is("if"));
    let branches = first.map_or(vec![holder], |first| before[first..].to_vec());
    branches.into_iter().filter_map(|branch| branch.get("limit"))
}

fn number(value: f64) -> Value {
    let rounded = (value * 100.0).round() / 100.0;
    if rounded.fract() == 0.0 { json!(rounded as i64) } else { json!(rounded) }
}

fn number_or_text(value: Option<f64>, text: Option<impl Serialize>) -> Value {
    value.map_or(json!(text), number)
}

/// What a block holds, without comments and on one line.
pub(crate) fn one_line(block: Node<'_>) -> String {
    let body = block.body_span().unwrap_or(block.span());
    let text = String::from_utf8_lossy(&block.script().source()[body.range()]);
    let words =
        text.lines().flat_map(|line| line.split('#').next().unwrap_or(line).split_whitespace());
    let mut line = String::new();
    for word in words {
        if line.len() + word.len() > CONDITION_CHARACTERS {
            return line + "…";
        }
        line += word;
        line.push(' ');
    }
    line.trim_end().into()
}

//! Nodes and calls as replies show them. Only what is shown is parsed.

use std::sync::Arc;

use hashbrown::HashMap;
use hoi4d_index::{Reference, SourceError};
use hoi4d_rules::Kind;
use hoi4d_syntax::{Node, Script};
use hoi4d_tool::{Context, Place, ToolError};
use serde::Serialize;
use serde_json::{Value, json};

use crate::graph::{Graph, Id};
use crate::outline::{Receiver, from_owner};
use crate::site::{Gate, Site};
use crate::trace::{Link, Trace};

const CONDITION_CHARACTERS: usize = 120;
const SHOWN_MATCHES: usize = 5;

pub(crate) struct Shower<'a> {
    pub(crate) context: &'a Context<'a>,
    pub(crate) graph: &'a Graph,
    scripts: HashMap<(usize, &'a str, u32), (Arc<Script>, u32)>,
}

fn is_false(value: &bool) -> bool {
    !value
}

#[derive(Default, Serialize)]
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
    /// Why it has no place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) unresolved: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    may_be: Vec<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ShownCall<'a> {
    from: &'a str,
    from_kind: &'static str,
    to: &'a str,
    #[serde(flatten)]
    place: Place,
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
        let unresolved = match () {
            () if home.is_some() => None,
            () if node.is_dynamic() => Some("the id is completed at run time"),
            () if snapshot.has_game() || snapshot.is_replaced("events") => {
                Some("no file defines it")
            }
            () => Some("the absent base game may define it"),
        };
        let fitting = graph
            .nodes
            .iter()
            .take_while(|_| node.is_dynamic() && hoi4d_rules::is_telling(&node.id));
        let fitting = fitting.filter(|other| {
            other.is_defined_event() && hoi4d_rules::pattern_matches(&node.id, &other.id)
        });
        ShownNode {
            kind: self.kind(id),
            id: &node.id,
            place: home.map(|(file, ..)| self.context.cite(file)),
            line: home.map(|(_, line, _)| line),
            receiver: Some(node.traits.receiver).filter(|&receiver| receiver != Receiver::Country),
            automatic: node.is_event() && node.is_entry(),
            hidden: node.traits.is_hidden,
            fires_once: node.traits.fires_once,
            unresolved,
            may_be: fitting.take(SHOWN_MATCHES).map(|other| &*other.id).collect(),
        }
    }

    pub(crate) fn kind(&self, id: Id) -> &'static str {
        let is_history = || {
            self.graph
                .home(self.context.snapshot, id)
                .is_some_and(|(file, ..)| file.path().is_under("history"))
        };
        self.graph[id]
            .kind
            .map_or_else(|| if is_history() { "history" } else { "file" }, Kind::shown_name)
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

    pub(crate) fn call(&mut self, edges: &[u32]) -> Result<ShownCall<'a>, ToolError> {
        let graph = self.graph;
        let mut shown = None;
        for edge in edges.iter().map(|&index| graph.edge(index)) {
            let call = graph
                .reference(self.context.snapshot, edge)
                .expect("the graph was made from this snapshot");
            let is_first = shown.is_none();
            let shown = shown.get_or_insert_with(|| {
                let (via, option, part, conditions, scope, delay, random, tooltip_only) =
                    Default::default();
                let (from, from_kind, place) =
                    (&*graph[edge.from].id, self.kind(edge.from), self.context.cite(call.file));
                ShownCall {
                    from,
                    from_kind,
                    to: "",
                    place,
                    line: call.line(),
                    via,
                    option,
                    part,
                    conditions,
                    scope,
                    delay,
                    random,
                    tooltip_only,
                }
            });
            shown.via.extend((!is_first).then_some(&*graph[edge.from].id));
            shown.to = &graph[edge.to].id;
            self.at_site(call, |site, _| describe(&site, shown))?;
        }
        Ok(shown.expect("a link has an edge"))
    }

    /// The nodes and edges, and what was left out.
    pub(crate) fn trace(&mut self, trace: &Trace) -> Result<Value, ToolError> {
        let nodes: Vec<_> = trace.nodes.iter().map(|&id| self.node(id)).collect();
        let edges = trace
            .links
            .iter()
            .map(|Link { edges }| self.call(edges))
            .collect::<Result<Vec<_>, _>>()?;
        let mut data = json!({"edges": edges, "nodes": nodes, "complete": trace.edges_left_out + trace.nodes_left_out == 0 && !trace.goes_on});
        if trace.edges_left_out + trace.nodes_left_out > 0 {
            data["leftOut"] = json!({"nodes": trace.nodes_left_out, "edges": trace.edges_left_out, "next": "Raise maxNodes and maxEdges, or give one direction."});
        }
        if trace.goes_on {
            data["continuesPastMaxDepth"] = true.into();
        }
        Ok(data)
    }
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
                shown.random.push(json!({"weight": number_or_text(node.key().and_then(|key| key.number()), Some(key(node))), "of": total.map(number)}));
            }
        }
    }
    let scopes: Vec<_> =
        shown.scope.take().into_iter().chain(site.scopes.iter().map(|&node| key(node))).collect();
    shown.scope = Some(scopes.join(" > ")).filter(|text| !text.is_empty());
    shown.delay = match site.delay() {
        Some([_, 0.0]) => None,
        Some([least, most]) if least == most => Some(json!({"days": number(least)})),
        Some([least, most]) => Some(json!({"minDays": number(least), "maxDays": number(most)})),
        None => Some(one_line(site.call).into()),
    };
    shown.tooltip_only |= site.is_tooltip;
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

//! `event_render`: a part of the graph as cards and arrows. A view chooses the part and the labels.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use hoi4d_rules::Kind;
use hoi4d_scene::{Arrow, Art, Card, Colour, Diagram, Flow, Mark, Output, theme};
use hoi4d_tool::{Context, Object, Reply, Tool, ToolError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::graph::{Graph, Id, Way};
use crate::inspect::state::touched;
use crate::selector::{self, Selector};
use crate::show::{Shower, ShownCall};
use crate::trace::{Direction, Reach, Trace};

/// With no selector, the views that need one take this many events.
const MOST_SEEDS: usize = 12;

pub(crate) fn tool() -> Tool {
    Tool::new("event", "event_render", "Draw an event chain with its callers, or the mod's namespaces. A large graph is cut to what can be read.", render)
        .example(r#"{"selector": "fen.1"}"#)
        .example(r#"{"selector": "fen", "view": "timing", "outputs": ["html"]}"#)
        .shorthands(shorthands)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    /// The default is neighborhood with a selector, and otherwise overview.
    view: Option<View>,
    /// Event, namespace, file, or a focus or other caller.
    selector: Option<Selector>,
    direction: Option<Direction>,
    #[schemars(range(min = 1, max = 64))]
    max_depth: Option<u32>,
    /// The default is 60.
    #[schemars(range(min = 1, max = 500))]
    max_nodes: Option<usize>,
    /// Draw scripted effects as cards of their own.
    #[serde(default)]
    expand_helpers: bool,
    language: Option<String>,
    #[serde(default)]
    outputs: Vec<Output>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum View {
    /// Namespaces and the calls between them; with a selector, just its events.
    Overview,
    /// Callers and callees.
    Neighborhood,
    /// What each option leads to.
    Options,
    /// The ways in, back to their roots.
    Entries,
    /// Green can fire, and red cannot.
    Reachability,
    /// Delays and odds.
    Timing,
    /// The flags and variables that are written and read.
    State,
    /// The event targets that are saved and read.
    Targets,
    /// Who receives each event.
    Scope,
    /// The events at which chains end.
    Terminals,
    /// Calls to events that are undefined, or completed at run time.
    Unresolved,
}

fn shorthands(arguments: &mut Object) {
    selector::shorthands(arguments);
    Output::shorthands(arguments);
}

fn render(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let graph = Graph::of(context.snapshot)?;
    let art = Art::in_language(context.snapshot, arguments.language.as_deref())?;
    let view = arguments.view.unwrap_or(if arguments.selector.is_some() {
        View::Neighborhood
    } else {
        View::Overview
    });
    let mut diagram = Diagram {
        title: "Events".into(),
        flow: Flow::Right,
        cards: Vec::new(),
        arrows: Vec::new(),
        peers: Vec::new(),
    };
    let mut reply = Reply::ok("EVENT_RENDERED", json!({"view": view}));
    let (shower, limit) = (&mut Shower::new(context, &graph), arguments.max_nodes.unwrap_or(60));
    let left_out = if view == View::Overview && arguments.selector.is_none() {
        namespaces(shower, limit, &mut diagram)
    } else {
        chains(shower, &art, view, &arguments, limit, &mut diagram)?
    };
    if left_out > 0 {
        reply.data["pastMaxNodes"] = left_out.into();
    }
    diagram.attach(&mut reply, &art, "events", &arguments.outputs)?;
    Ok(reply)
}

/// Gives how many nodes were left out.
fn chains(
    shower: &mut Shower<'_>,
    art: &Art<'_>,
    view: View,
    arguments: &Arguments,
    limit: usize,
    diagram: &mut Diagram,
) -> Result<usize, ToolError> {
    let (graph, snapshot) = (shower.graph, shower.context.snapshot);
    let reachable = graph.reachable(&[]);
    let mut selected = selector::or_all(&arguments.selector, shower.context, graph)?;
    if view == View::Unresolved {
        let downstream = graph.reach(selected, Way::Down, &[]);
        selected = graph
            .ids()
            .filter(|&id| {
                graph[id].home.is_none()
                    && (arguments.selector.is_none() || downstream[id as usize])
            })
            .collect();
    } else if arguments.selector.is_none() {
        selected.sort_by_key(|&id| {
            (
                view == View::Reachability && reachable[id as usize],
                std::cmp::Reverse(graph[id].outgoing.len().min(4)),
            )
        });
    }
    let seeds = if arguments.selector.is_none() || view == View::Unresolved {
        MOST_SEEDS
    } else {
        limit * 3 / 4 + 1
    };
    let unseeded = selected.len().saturating_sub(seeds);
    selected.truncate(seeds);
    let (direction, depth) = match view {
        View::Overview | View::State | View::Targets => (Direction::Both, 1),
        View::Neighborhood | View::Scope => (Direction::Both, 2),
        View::Options | View::Timing => (Direction::Downstream, 3),
        View::Entries | View::Reachability => (Direction::Upstream, 8),
        View::Terminals => (Direction::Downstream, 8),
        View::Unresolved => (Direction::Upstream, 1),
    };
    let reach = Reach {
        direction: arguments.direction.unwrap_or(direction),
        depth: arguments.max_depth.unwrap_or(depth),
        nodes: limit,
        edges: limit * 4,
    };
    let mut trace = Trace::around(graph, &selected, &reach);
    if !arguments.expand_helpers {
        trace.fold_helpers(graph, &selected, reach.edges);
    }
    // Each selected node is followed by its neighbours, so that a cut picture keeps whole chains.
    let mut order = Vec::new();
    let ends = trace.links.iter().map(|link| link.ends(graph)).flat_map(|(from, to)| [from, to]);
    for id in selected.first().copied().into_iter().chain(ends).chain(trace.nodes.iter().copied()) {
        order.extend((!order.contains(&id)).then_some(id));
    }

    let (mut places, mut state) = (HashMap::new(), HashMap::new());
    for id in order {
        let (shown, node) = (shower.node(id), &graph[id]);
        let colour = match view {
            _ if shown.unresolved.is_some() => theme::BAD,
            View::Reachability => {
                if reachable[id as usize] {
                    theme::GOOD
                } else {
                    theme::BAD
                }
            }
            _ if node.is_helper() => theme::FAINT_TEXT,
            _ if node.is_entry() => theme::series(2),
            _ => theme::series(if node.traits.is_hidden { 7 } else { 0 }),
        };
        let source = shown
            .place
            .as_ref()
            .zip(shown.line)
            .map(|(place, line)| format!("{}:{line}", place.path))
            .unwrap_or_default();
        let name = if node.is_event() {
            node.id.to_string()
        } else {
            format!("{} {}", shown.kind, node.id)
        };
        let label = shown.unresolved.map_or_else(|| title(art, graph, id), |why| Ok(why.into()))?;
        let is_end = node.is_event() && graph.live_edges(id, Way::Down).next().is_none();
        let is_highlighted =
            if view == View::Terminals { is_end } else { selected.len() == 1 && selected[0] == id };
        let own = diagram.cards.len();
        places.insert(id, own);
        diagram.cards.push(Card {
            mark: Mark { id: name, label, source, ..Mark::default() },
            colour,
            icon: None,
            is_highlighted,
        });
        let is_wanted = |kind| {
            (view == View::Targets && kind == Kind::EVENT_TARGET)
                || (view == View::State && kind != Kind::EVENT_TARGET && selected.contains(&id))
        };
        for (kind, name, writes) in
            touched(snapshot, graph, id).into_iter().filter(|&(kind, ..)| is_wanted(kind))
        {
            let colour =
                if snapshot.is_defined(kind, name) { theme::series(1) } else { theme::BAD };
            let other = *state.entry((kind, name)).or_insert_with(|| {
                diagram.cards.push(plain_card(kind.name().into(), name.into(), colour));
                diagram.cards.len() - 1
            });
            let (from, to, label) =
                if writes { (own, other, "writes") } else { (other, own, "read") };
            diagram.arrows.push(Arrow {
                from,
                to,
                label: label.into(),
                colour,
                is_dashed: !writes,
            });
        }
    }
    let mut arrows: BTreeMap<_, (Vec<String>, bool)> = BTreeMap::new();
    for link in &trace.links {
        let (call, (from, to)) = (shower.call(&link.edges)?, link.ends(graph));
        let (labels, is_sure) = arrows.entry((places[&from], places[&to])).or_default();
        let label = label(art, view, &call);
        labels.extend((!label.is_empty() && !labels.contains(&label)).then_some(label));
        *is_sure |= call.conditions.is_empty() && call.random.is_empty() && !call.tooltip_only;
    }
    let arrow = |((from, to), (labels, is_sure)): (_, (Vec<String>, bool))| Arrow {
        from,
        to,
        label: labels.join(" / "),
        colour: theme::LINE,
        is_dashed: !is_sure,
    };
    diagram.arrows.extend(arrows.into_iter().map(arrow));
    Ok(trace.nodes_left_out + unseeded)
}

fn title(art: &Art<'_>, graph: &Graph, id: Id) -> Result<String, ToolError> {
    let node = &graph[id];
    let Some(found) = graph.definition(art.snapshot, id).filter(|_| node.is_event()) else {
        return Ok(if art.snapshot.is_defined(Kind::LOCALISATION, &node.id) {
            art.title(&node.id)
        } else {
            node.id.to_string()
        });
    };
    let (script, base) = found.script()?;
    let titles = script
        .path_to(found.span().start - base)
        .next()
        .into_iter()
        .flat_map(|event| event.all("title"));
    let key = titles
        .filter_map(|title| {
            title.resolved().map(|key| key.text()).or_else(|| title.text_of("text"))
        })
        .last();
    Ok(key.map_or_else(
        || if node.traits.is_hidden { "(hidden)" } else { "(no title)" }.into(),
        |key| art.title(&key),
    ))
}

fn label(art: &Art<'_>, view: View, call: &ShownCall<'_>) -> String {
    let days = |delay: &Value| match (&delay["days"], &delay["minDays"], &delay["maxDays"]) {
        (Value::Null, Value::Null, _) => "variable delay".into(),
        (Value::Null, least, most) => format!("{least}–{most} d"),
        (days, ..) => format!("{days} d"),
    };
    let odds = |draw: &Value| {
        draw.get("chance").map_or_else(
            || format!("{}/{}", draw["weight"], draw["of"]),
            |chance| format!("{chance}%"),
        )
    };
    let timing = call
        .delay
        .iter()
        .map(days)
        .chain(call.random.iter().map(odds))
        .collect::<Vec<_>>()
        .join(", ");
    match view {
        _ if call.tooltip_only => "tooltip only".into(),
        View::Timing if timing.is_empty() => "at once".into(),
        View::Timing => timing,
        View::Scope => call.scope.clone().unwrap_or_else(|| "same".into()),
        View::Options => {
            call.option.as_ref().map(|key| art.title(key)).or(call.part.clone()).unwrap_or_default()
        }
        View::Neighborhood => call
            .scope
            .iter()
            .cloned()
            .chain(Some(timing).filter(|text| !text.is_empty()))
            .collect::<Vec<_>>()
            .join(", "),
        _ => String::new(),
    }
}

fn plain_card(id: String, label: String, colour: Colour) -> Card {
    Card { mark: Mark { id, label, ..Mark::default() }, colour, icon: None, is_highlighted: false }
}

/// The namespaces with the most events, and for each the namespace that calls it most.
fn namespaces(shower: &Shower<'_>, limit: usize, diagram: &mut Diagram) -> usize {
    let graph = shower.graph;
    let mut sizes: BTreeMap<&str, usize> = BTreeMap::new();
    let own = graph
        .ids()
        .filter(|&id| graph[id].is_defined_event() && graph.is_in_mod(shower.context.snapshot, id));
    own.for_each(|id| *sizes.entry(graph[id].namespace()).or_default() += 1);
    let mut sizes = Vec::from_iter(sizes);
    sizes.sort_by_key(|&(_, size)| std::cmp::Reverse(size));
    let places: HashMap<_, _> =
        sizes.iter().take(limit).enumerate().map(|(place, &(name, _))| (name, place)).collect();
    diagram.cards.extend(sizes.iter().take(limit).map(|&(name, size)| {
        plain_card(format!("{name}.*"), format!("{size} events"), theme::series(0))
    }));
    let mut calls: BTreeMap<usize, BTreeMap<usize, usize>> = BTreeMap::new();
    let place =
        |id: Id| places.get(graph[id].namespace()).filter(|_| graph[id].is_event()).copied();
    for (from, to) in graph
        .edges
        .iter()
        .filter_map(|edge| place(edge.from).zip(place(edge.to)))
        .filter(|(from, to)| from != to)
    {
        *calls.entry(to).or_default().entry(from).or_default() += 1;
    }
    let strongest = calls.into_iter().filter_map(|(to, callers)| {
        callers.into_iter().max_by_key(|&(_, count)| count).map(|(from, count)| (from, to, count))
    });
    diagram.arrows.extend(strongest.map(|(from, to, count)| Arrow {
        from,
        to,
        label: format!("{count} calls"),
        colour: theme::LINE,
        is_dashed: false,
    }));
    sizes.len().saturating_sub(limit)
}

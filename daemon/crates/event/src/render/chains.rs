//! The views of events with their callers and callees.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use hoi4d_rules::Kind;
use hoi4d_scene::{Arrow, Art, Card, Diagram, theme};
use hoi4d_tool::ToolError;
use serde_json::Value;

use super::{Arguments, View};
use crate::graph::{Graph, Id, Way};
use crate::inspect::state::{is_written, touched};
use crate::show::{Shower, ShownCall, read_definition};
use crate::trace::{Direction, Link, Reach, Trace};

/// With no selector, the views that need one take this many events.
const MOST_SEEDS: usize = 12;

struct Chart<'s, 'a> {
    shower: &'s mut Shower<'a>,
    art: &'s Art<'a>,
    view: View,
    selected: Vec<Id>,
    /// Empty unless the view shows it.
    reachable: Vec<bool>,
    diagram: Diagram,
    cards: HashMap<Id, usize>,
    state_cards: HashMap<(Kind, &'a str), usize>,
}

pub(super) fn diagram<'a>(
    shower: &mut Shower<'a>,
    art: &Art<'a>,
    view: View,
    arguments: &Arguments,
) -> Result<Diagram, ToolError> {
    let (graph, snapshot, limit) = (shower.graph, shower.context.snapshot, arguments.limit());
    let has_selector = arguments.selector.is_some();
    let reachable =
        if view == View::Reachability { graph.reachable(snapshot, &[]) } else { vec![] };
    let mut selected = shower.select_or_all(&arguments.selector)?;
    if view == View::Unresolved {
        let downstream = graph.reach(selected, Way::Down);
        selected =
            graph.undefined().filter(|&id| !has_selector || downstream[id as usize]).collect();
    } else if !has_selector {
        let forks = |id| std::cmp::Reverse(graph.edges_of(id, Way::Down).len().min(4));
        selected.sort_by_key(|&id| (reachable.get(id as usize), forks(id)));
    }
    let seeds =
        if has_selector && view != View::Unresolved { limit * 3 / 4 + 1 } else { MOST_SEEDS };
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
    let ends = trace.links.iter().map(|link| link.ends(graph)).flat_map(|(from, to)| [from, to]);
    let mut order: Vec<_> = selected.first().copied().into_iter().chain(ends).collect();
    order.extend(&trace.nodes);
    let mut seen = HashSet::new();
    order.retain(|&id| seen.insert(id));

    let diagram = Diagram { past_limit: trace.nodes_left_out + unseeded, ..Diagram::new("Events") };
    let (cards, state_cards) = Default::default();
    let mut chart = Chart { shower, art, view, selected, reachable, diagram, cards, state_cards };
    for id in order {
        chart.add_node(id)?;
        chart.add_state(id, limit);
    }
    chart.add_calls(&trace.links)?;
    Ok(chart.diagram)
}

impl Chart<'_, '_> {
    fn add_node(&mut self, id: Id) -> Result<(), ToolError> {
        let graph = self.shower.graph;
        let (shown, node) = (self.shower.node(id), &graph[id]);
        let colour = match self.reachable.get(id as usize) {
            _ if shown.unresolved.is_some() => theme::BAD,
            Some(true) => theme::GOOD,
            Some(false) => theme::BAD,
            None if node.is_helper() => theme::FAINT_TEXT,
            None if node.is_entry() => theme::series(2),
            None => theme::series(if node.traits.is_hidden { 7 } else { 0 }),
        };
        let name = if node.is_event() {
            node.id.to_string()
        } else {
            format!("{} {}", shown.kind, node.id)
        };
        let label =
            shown.unresolved.map_or_else(|| title(self.art, graph, id), |why| Ok(why.into()))?;
        let mut card = Card::new(name, label, colour);
        if let Some((place, line)) = shown.place.zip(shown.line) {
            card.mark.source = format!("{}:{line}", place.path);
        }
        card.is_highlighted = match self.view {
            View::Terminals => node.is_event() && graph.live_edges(id, Way::Down).next().is_none(),
            _ => self.selected == [id],
        };
        self.cards.insert(id, self.diagram.add(card));
        Ok(())
    }

    /// The flags, variables or event targets of a node, up to `limit` of them in all.
    fn add_state(&mut self, id: Id, limit: usize) {
        let wants_targets = match self.view {
            View::Targets => true,
            View::State if self.selected.contains(&id) => false,
            _ => return,
        };
        let (snapshot, own) = (self.shower.context.snapshot, self.cards[&id]);
        let all = touched(snapshot, self.shower.graph, id).into_iter();
        for (kind, name, writes) in all.filter(|it| (it.0 == Kind::EVENT_TARGET) == wants_targets) {
            if self.state_cards.len() == limit && !self.state_cards.contains_key(&(kind, name)) {
                self.diagram.past_limit += 1;
                continue;
            }
            let other = *self.state_cards.entry((kind, name)).or_insert_with(|| {
                let is_unset = is_written(snapshot, &[kind], name) == Some(false);
                let colour = if is_unset { theme::BAD } else { theme::series(1) };
                self.diagram.add(Card::new(kind.name().into(), name.into(), colour))
            });
            let (from, to, label) =
                if writes { (own, other, "writes") } else { (other, own, "read") };
            let colour = self.diagram.cards[other].colour;
            self.diagram.arrows.push(Arrow {
                from,
                to,
                label: label.into(),
                colour,
                is_dashed: !writes,
            });
        }
    }

    /// One arrow for all the calls between two cards, dashed unless one of them is sure.
    fn add_calls(&mut self, links: &[Link]) -> Result<(), ToolError> {
        let mut arrows: BTreeMap<_, (Vec<String>, bool)> = BTreeMap::new();
        for link in links {
            let (call, (from, to)) = (self.shower.call(&link.edges)?, link.ends(self.shower.graph));
            let (labels, is_sure) = arrows.entry((self.cards[&from], self.cards[&to])).or_default();
            let label = label(self.art, self.view, &call);
            labels.extend((!label.is_empty() && !labels.contains(&label)).then_some(label));
            *is_sure |= call.conditions.is_empty() && call.random.is_empty() && !call.tooltip_only;
        }
        for ((from, to), (labels, is_sure)) in arrows {
            let label = labels.join(" / ");
            self.diagram.arrows.push(Arrow { label, is_dashed: !is_sure, ..Arrow::new(from, to) });
        }
        Ok(())
    }
}

fn title(art: &Art<'_>, graph: &Graph, id: Id) -> Result<String, ToolError> {
    let node = &graph[id];
    let Some(found) = graph.definition(art.snapshot, id).filter(|_| node.is_event()) else {
        let has_text = art.snapshot.is_defined(Kind::LOCALISATION, &node.id);
        return Ok(if has_text { art.title(&node.id) } else { node.id.to_string() });
    };
    let title = read_definition(found, |event, _| {
        let keys = event.all("title").filter_map(|title| {
            title.resolved().map(|key| key.text()).or_else(|| title.text_of("text"))
        });
        keys.last().map(|key| art.title(&key))
    })?;
    let untitled = if node.traits.is_hidden { "(hidden)" } else { "(no title)" };
    Ok(title.flatten().unwrap_or(untitled.into()))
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

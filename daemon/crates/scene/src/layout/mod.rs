//! Places the nodes of a directed graph in layers, on a grid of whole numbers.
//!
//! Nodes never overlap, and an edge runs to a later layer unless it closes a cycle. The steps are
//! the usual ones: layers, an order within each that has few crossings, then positions that keep
//! chains straight and parents centred. Equal graphs give equal layouts, and work is bounded.

mod layers;
mod order;
mod positions;
mod solver;
#[cfg(test)]
mod tests;

use hashbrown::HashMap;

/// The least distance between the centres of two nodes in a layer. Lines pass at 1.
pub const NODE_SPACING: i32 = 2;

/// Nodes are numbered from 0. Where nothing else decides, they keep that order.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub nodes: usize,
    pub edges: Vec<(usize, usize)>,
    /// Pairs that belong side by side, such as choices that exclude each other.
    pub peers: Vec<(usize, usize)>,
    /// Nodes with the layer that each should be in, as far as the edges allow.
    pub pins: Vec<(usize, i32)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    pub layer: i32,
    /// Of the centre, along the layer.
    pub x: i32,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Layout {
    /// For each node.
    pub cells: Vec<Cell>,
    /// For each edge, the free cells that it passes between its ends. Edges to one node share them.
    pub routes: Vec<Vec<Cell>>,
}

/// Connected nodes and the lanes of their long edges, numbered together, nodes first.
struct Part {
    nodes: usize,
    /// From 0 for the part's first.
    layer: Vec<usize>,
    /// Each vertex's neighbours in the layer before, and in the layer after.
    above: Vec<Vec<usize>>,
    below: Vec<Vec<usize>>,
    peers: Vec<(usize, usize)>,
}

impl Graph {
    /// The sets of nodes that edges and peers connect, each sorted, by their first node.
    pub fn components(&self) -> Vec<Vec<usize>> {
        connected(self.nodes, self.edges.iter().chain(&self.peers).copied())
    }

    pub fn layout(&self) -> Layout {
        let components = self.components();
        // For each node, its component and its number there.
        let mut homes = vec![(0, 0); self.nodes];
        for (component, nodes) in components.iter().enumerate() {
            nodes.iter().enumerate().for_each(|(number, &node)| homes[node] = (component, number));
        }
        let empty = |nodes: &Vec<usize>| (Graph { nodes: nodes.len(), ..Graph::default() }, vec![]);
        let mut graphs: Vec<(Graph, Vec<usize>)> = components.iter().map(empty).collect();
        for (edge, &(from, to)) in self.edges.iter().enumerate() {
            let (graph, edges) = &mut graphs[homes[from].0];
            graph.edges.push((homes[from].1, homes[to].1));
            edges.push(edge);
        }
        for &(a, b) in &self.peers {
            graphs[homes[a].0].0.peers.push((homes[a].1, homes[b].1));
        }
        for &(node, layer) in &self.pins {
            graphs[homes[node].0].0.pins.push((homes[node].1, layer));
        }
        let mut layout = Layout {
            cells: vec![Cell::default(); self.nodes],
            routes: vec![Vec::new(); self.edges.len()],
        };
        let (mut left, mut loose) = (0, Vec::new());
        for (nodes, (graph, edges)) in components.iter().zip(graphs) {
            if graph.nodes == 1 && graph.pins.is_empty() {
                loose.push(nodes[0]);
                continue;
            }
            let (Layout { cells, routes }, width) = graph.connected_layout(left);
            nodes.iter().zip(cells).for_each(|(&node, cell)| layout.cells[node] = cell);
            edges.iter().zip(routes).for_each(|(&edge, route)| layout.routes[edge] = route);
            left += width + NODE_SPACING + 1;
        }
        // Nodes without edges fill a block at the end, no deeper than it need be.
        let deepest = layout.cells.iter().map(|cell| cell.layer).max().unwrap_or(0);
        let depth = loose.len().isqrt().min(deepest as usize + 1).max(loose.len().isqrt() / 2);
        let columns = loose.len().div_ceil(depth.max(1));
        for (place, node) in loose.into_iter().enumerate() {
            let x = left + (place % columns) as i32 * NODE_SPACING;
            layout.cells[node] = Cell { layer: (place / columns) as i32, x };
        }
        layout
    }

    /// The layout from `left` on, and its width.
    fn connected_layout(&self, left: i32) -> (Layout, i32) {
        let layers = layers::assign(self);
        let top = layers.iter().copied().min().unwrap_or(0);
        let (part, lanes) = Part::new(self, layers.iter().map(|it| (it - top) as usize).collect());
        let xs = positions::assign(&part, &order::arrange(&part));
        let [least, most] = [xs.iter().min(), xs.iter().max()].map(|x| x.copied().unwrap_or(0));
        let cell =
            |at: usize| Cell { layer: top + part.layer[at] as i32, x: left + xs[at] - least };
        let cells = (0..self.nodes).map(cell).collect();
        let routes = lanes.into_iter().map(|lane| lane.into_iter().map(cell).collect()).collect();
        (Layout { cells, routes }, most - least)
    }
}

impl Part {
    /// Also gives the lane of each edge. Once lanes far outnumber nodes, longer edges get none.
    fn new(graph: &Graph, layer: Vec<usize>) -> (Part, Vec<Vec<usize>>) {
        let mut peers = graph.peers.clone();
        peers.retain(|&(a, b)| a != b && layer[a] == layer[b]);
        let mut part = Part { nodes: graph.nodes, layer, above: vec![], below: vec![], peers };
        let span =
            |part: &Part, (from, to): (usize, usize)| part.layer[from].abs_diff(part.layer[to]);
        let mut shortest_first: Vec<_> = (0..graph.edges.len()).collect();
        shortest_first.sort_by_key(|&edge| span(&part, graph.edges[edge]));
        let (mut lanes, mut steps) = (vec![Vec::new(); graph.edges.len()], Vec::new());
        let (mut shared, mut room) = (HashMap::new(), 8 * graph.nodes + 1_000);
        for edge in shortest_first {
            let (from, to) = graph.edges[edge];
            let Some(rest) =
                span(&part, (from, to)).checked_sub(1).and_then(|it| room.checked_sub(it))
            else {
                continue;
            };
            room = rest;
            let is_backward = part.layer[from] > part.layer[to];
            let (mut upper, lower) = if is_backward { (to, from) } else { (from, to) };
            for layer in part.layer[upper] + 1..part.layer[lower] {
                let vertex = *shared.entry((to, layer)).or_insert_with(|| {
                    part.layer.push(layer);
                    part.layer.len() - 1
                });
                steps.push((std::mem::replace(&mut upper, vertex), vertex));
                lanes[edge].push(vertex);
            }
            steps.push((upper, lower));
            if is_backward {
                lanes[edge].reverse();
            }
        }
        steps.sort_unstable();
        steps.dedup();
        part.above = vec![Vec::new(); part.layer.len()];
        part.below = part.above.clone();
        for (upper, lower) in steps {
            part.below[upper].push(lower);
            part.above[lower].push(upper);
        }
        (part, lanes)
    }
}

fn connected(count: usize, pairs: impl Iterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
    let mut leaders: Vec<usize> = (0..count).collect();
    let find = |leaders: &mut [usize], mut node: usize| {
        while leaders[node] != node {
            leaders[node] = leaders[leaders[node]];
            node = leaders[node];
        }
        node
    };
    for (a, b) in pairs {
        let (a, b) = (find(&mut leaders, a), find(&mut leaders, b));
        leaders[a.max(b)] = a.min(b);
    }
    let mut sets = vec![Vec::new(); count];
    (0..count).for_each(|node| sets[find(&mut leaders, node)].push(node));
    sets.retain(|set| !set.is_empty());
    sets
}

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
use rayon::prelude::*;

/// The least distance between the centres of two nodes in a layer. Lines pass at 1.
pub const NODE_SPACING: i32 = 2;

/// Unconnected parts stand side by side up to at least this width.
const ROW_WIDTH: i32 = 64;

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
        let is_loose = |graph: &Graph| graph.nodes == 1 && graph.pins.is_empty();
        let (loose, joined): (Vec<_>, Vec<_>) =
            components.into_iter().zip(graphs).partition(|(_, (graph, _))| is_loose(graph));
        let laid = joined
            .into_par_iter()
            .map(|(nodes, (graph, edges))| (nodes, edges, graph.connected_layout()));
        let mut pieces: Vec<_> = laid.collect();
        // Nodes without edges fill one block, about twice as wide as it is deep.
        let columns = (2 * loose.len()).isqrt().max(4);
        let cell = |at: usize| Cell {
            layer: (at / columns) as i32,
            x: (at % columns) as i32 * NODE_SPACING,
        };
        let block = Layout { cells: (0..loose.len()).map(cell).collect(), routes: Vec::new() };
        pieces.push((loose.iter().map(|(nodes, _)| nodes[0]).collect(), Vec::new(), block));
        let sizes: Vec<_> = pieces.iter().map(|(.., piece)| piece.size()).collect();
        for ((nodes, edges, piece), corner) in
            pieces.into_iter().zip(pack(&sizes, self.pins.is_empty()))
        {
            let moved =
                |cell: Cell| Cell { layer: cell.layer + corner.layer, x: cell.x + corner.x };
            nodes
                .iter()
                .zip(piece.cells)
                .for_each(|(&node, cell)| layout.cells[node] = moved(cell));
            for (&edge, route) in edges.iter().zip(piece.routes) {
                layout.routes[edge] = route.into_iter().map(moved).collect();
            }
        }
        layout
    }

    /// From column 0 on.
    fn connected_layout(&self) -> Layout {
        let layers = layers::assign(self);
        let top = layers.iter().copied().min().unwrap_or(0);
        let (part, lanes) = Part::new(self, layers.iter().map(|it| (it - top) as usize).collect());
        let xs = positions::assign(&part, &order::arrange(&part));
        let least = xs.iter().copied().min().unwrap_or(0);
        let cell = |at: usize| Cell { layer: top + part.layer[at] as i32, x: xs[at] - least };
        let routes = lanes.into_iter().map(|lane| lane.into_iter().map(cell).collect()).collect();
        Layout { cells: (0..self.nodes).map(cell).collect(), routes }
    }
}

impl Layout {
    /// The room that it needs, with a gap after it and below it.
    fn size(&self) -> Cell {
        let cells = self.cells.iter().chain(self.routes.iter().flatten());
        cells.fold(Cell::default(), |size, cell| Cell {
            layer: size.layer.max(cell.layer + 2),
            x: size.x.max(cell.x + NODE_SPACING + 1),
        })
    }
}

/// The corner of each piece: side by side in order and, if they may stack, under the shallowest
/// stretch once the row is full.
fn pack(sizes: &[Cell], may_stack: bool) -> Vec<Cell> {
    let area: u64 = sizes.iter().map(|size| size.x as u64 * size.layer as u64).sum();
    let widest = sizes.iter().map(|size| size.x).fold(ROW_WIDTH, i32::max);
    let (mut left, mut depths) = (0, vec![0; widest.max((3 * area).isqrt() as i32) as usize]);
    let mut place = |size: Cell| {
        if !may_stack || size.x == 0 {
            left += size.x;
            return Cell { layer: 0, x: left - size.x };
        }
        let width = size.x as usize;
        let starts = (0..=depths.len() - width).filter(|&x| x == 0 || depths[x - 1] != depths[x]);
        let each = starts.map(|x| (depths[x..x + width].iter().copied().max().unwrap_or(0), x));
        let (layer, x) = each.min().unwrap_or_default();
        depths[x..x + width].fill(layer + size.layer);
        Cell { layer, x: x as i32 }
    };
    sizes.iter().map(|&size| place(size)).collect()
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

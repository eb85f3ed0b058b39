//! Shapes with one right layout, and the promises on seeded random graphs.

use super::{Cell, Graph, NODE_SPACING};

fn graph(nodes: usize, edges: &[(usize, usize)]) -> Graph {
    Graph { nodes, edges: edges.into(), ..Graph::default() }
}

fn places(graph: &Graph) -> Vec<(i32, i32)> {
    graph.layout().cells.iter().map(|cell| (cell.x, cell.layer)).collect()
}

#[test]
fn a_diamond_is_symmetric_and_its_tail_is_straight() {
    let diamond = graph(5, &[(0, 1), (0, 2), (1, 3), (2, 3), (3, 4)]);
    assert_eq!(places(&diamond), [(1, 0), (0, 1), (2, 1), (1, 2), (1, 3)]);
}

#[test]
fn a_tree_centres_each_parent() {
    let tree = graph(7, &[(0, 1), (0, 2), (1, 3), (1, 4), (2, 5), (2, 6)]);
    assert_eq!(places(&tree), [(3, 0), (1, 1), (5, 1), (0, 2), (2, 2), (4, 2), (6, 2)]);
}

#[test]
fn peers_stand_side_by_side_and_pins_hold_their_layer() {
    let fork = graph(4, &[(0, 1), (0, 2), (0, 3)]);
    let places = places(&Graph { peers: vec![(1, 3)], pins: vec![(2, 5)], ..fork });
    assert_eq!((places[1].0 - places[3].0).abs(), NODE_SPACING);
    assert!(places[0].1 == 4 && places[1..].iter().all(|place| place.1 == 5));
}

#[test]
fn a_cycle_keeps_its_entry_first_and_returns_by_a_lane() {
    let layout = graph(4, &[(1, 2), (2, 3), (3, 1), (0, 1), (2, 2)]).layout();
    assert_eq!(layout.cells.iter().map(|cell| cell.layer).collect::<Vec<_>>(), [0, 1, 2, 3]);
    assert_eq!(layout.routes.iter().map(Vec::len).collect::<Vec<_>>(), [0, 0, 1, 0, 0]);
}

#[test]
fn many_parts_stack_instead_of_making_a_strip() {
    let edges: Vec<_> = (0..100).map(|pair| (2 * pair, 2 * pair + 1)).collect();
    let mut places = places(&graph(200, &edges));
    assert!(places.iter().all(|&(x, layer)| x < 64 && layer < 15));
    places.sort_unstable();
    places.dedup();
    assert_eq!(places.len(), 200);
}

#[test]
fn random_graphs_never_overlap_and_point_down() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..150 {
        let nodes = random.usize(1..40);
        let mut pairs = |most: usize| -> Vec<_> {
            let count = random.usize(..most);
            (0..count).map(|_| (random.usize(..nodes), random.usize(..nodes))).collect()
        };
        let edges = pairs(2 * nodes).into_iter().filter(|(from, to)| from < to).collect();
        let graph = Graph { nodes, edges, peers: pairs(5), pins: Vec::new() };
        let layout = graph.layout();
        assert_eq!(layout, graph.layout());
        assert!(
            graph.edges.iter().all(|&(from, to)| layout.cells[from].layer < layout.cells[to].layer)
        );
        let mut cells: Vec<Cell> = layout.cells.clone();
        cells.sort();
        let is_apart =
            |pair: &[Cell]| pair[0].layer < pair[1].layer || pair[1].x - pair[0].x >= NODE_SPACING;
        assert!(cells.windows(2).all(is_apart));
        assert!(layout.routes.iter().flatten().all(|cell| !cells.contains(cell)));
    }
}

//! The graph of everything that fires an event, directly or through scripted effects.
//!
//! Its nodes stay in the outlines of their files, which graphs of different revisions share.

mod build;
mod reach;

use std::sync::Arc;

use hashbrown::HashMap;
use hoi4d_index::{Definition, Reference, Snapshot, SourceFile};
use hoi4d_layers::GamePath;
use hoi4d_rules::{Kind, Target};
use hoi4d_syntax::Span;

use crate::outline::{Manner, Node, Outline, WHOLE_FILE};
pub(crate) use build::FOLDERS;

pub(crate) type Id = u32;
/// The number of a file, and of a node in its outline.
type Home = (u32, u32);

#[derive(Default)]
pub(crate) struct Graph {
    /// For each node that is defined.
    homes: Vec<Home>,
    /// By layer and path.
    files: Vec<File>,
    /// The events that are called and not defined. Their ids follow those in `homes`.
    undefined: Vec<Node>,
    /// Events and scripted effects, by key.
    named: HashMap<u64, Id>,
    /// By layer, path and place. Only calls that lead to an event are here.
    pub(crate) edges: Vec<Edge>,
    incoming: Adjacency,
    outgoing: Adjacency,
    /// The names of events and scripted effects that are completed at run time.
    patterns: Vec<(Target, Box<str>)>,
    revision: String,
    /// False if a file of an earlier revision is gone, so that its events' traits are unknown.
    pub(crate) is_whole: bool,
}

struct File {
    load_order: usize,
    path: GamePath,
    outline: Arc<Outline>,
    /// For each node of the outline. Absent if another definition beats it, so that it never runs.
    ids: Vec<Option<Id>>,
}

pub(crate) struct Edge {
    pub(crate) from: Id,
    pub(crate) to: Id,
    file: u32,
    offset: u32,
    pub(crate) manner: Manner,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Way {
    Up,
    Down,
}

/// The numbers of the edges on one side of each node, node after node.
#[derive(Default)]
struct Adjacency {
    starts: Vec<u32>,
    edges: Vec<u32>,
}

impl Edge {
    pub(crate) fn end(&self, way: Way) -> Id {
        if way == Way::Up { self.from } else { self.to }
    }
}

impl Adjacency {
    fn new(nodes: usize, edges: &[Edge], node_of: fn(&Edge) -> Id) -> Adjacency {
        let mut starts = vec![0; nodes + 1];
        edges.iter().for_each(|edge| starts[node_of(edge) as usize] += 1);
        (1..=nodes).for_each(|node| starts[node] += starts[node - 1]);
        let mut numbers = vec![0; edges.len()];
        for (number, edge) in edges.iter().enumerate().rev() {
            let start = &mut starts[node_of(edge) as usize];
            *start -= 1;
            numbers[*start as usize] = number as u32;
        }
        Adjacency { starts, edges: numbers }
    }

    fn of(&self, id: Id) -> &[u32] {
        &self.edges[self.starts[id as usize] as usize..self.starts[id as usize + 1] as usize]
    }
}

impl File {
    fn in_snapshot<'a>(&self, snapshot: &'a Snapshot) -> Option<SourceFile<'a>> {
        let is_it =
            |it: &SourceFile<'_>| it.load_order() == self.load_order && *it.path() == self.path;
        snapshot.files_at(self.path.as_str()).find(is_it)
    }
}

impl Graph {
    pub(crate) fn len(&self) -> usize {
        self.homes.len() + self.undefined.len()
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = Id> + Clone + use<> {
        0..self.len() as Id
    }

    pub(crate) fn events(&self) -> impl Iterator<Item = Id> + Clone {
        self.ids().filter(|&id| self[id].is_defined_event())
    }

    /// The events that are called and not defined, or whose ids are completed at run time.
    pub(crate) fn undefined(&self) -> impl Iterator<Item = Id> + use<> {
        self.homes.len() as Id..self.len() as Id
    }

    /// An event or a scripted effect.
    pub(crate) fn find(&self, kind: Kind, name: &str) -> Option<Id> {
        self.named.get(&kind.id_key(name)).copied()
    }

    /// The node that stands here for a defined event or scripted effect of another graph.
    pub(crate) fn twin(&self, node: &Node) -> Option<Id> {
        self.named.get(&node.key?).copied().filter(|&id| self[id].is_defined())
    }

    pub(crate) fn edge(&self, index: u32) -> &Edge {
        &self.edges[index as usize]
    }

    /// The numbers of the edges on one side of a node.
    pub(crate) fn edges_of(&self, id: Id, way: Way) -> &[u32] {
        if way == Way::Up { self.incoming.of(id) } else { self.outgoing.of(id) }
    }

    /// The calls that are really made, on one side of a node.
    pub(crate) fn live_edges(&self, id: Id, way: Way) -> impl Iterator<Item = &Edge> {
        let all = self.edges_of(id, way).iter().map(|&index| self.edge(index));
        all.filter(|edge| !edge.manner.is_tooltip)
    }

    /// As replies name it.
    pub(crate) fn kind_name(&self, id: Id) -> &'static str {
        match self[id].kind {
            Some(kind) => kind.shown_name(),
            None if self.file_of(id).is_some_and(|it| it.path.is_under("history")) => "history",
            None => "file",
        }
    }

    /// The nodes of a file, with their spans there.
    pub(crate) fn nodes_in(&self, file: SourceFile<'_>) -> impl Iterator<Item = (Id, Span)> {
        let each = self.file(file).into_iter().flat_map(|it| it.ids.iter().zip(&it.outline.nodes));
        each.filter_map(|(id, node)| Some(((*id)?, node.place?.1)))
    }

    /// The node that holds an offset of a file, if that has anything to do with events.
    pub(crate) fn holder(&self, file: SourceFile<'_>, offset: u32) -> Option<Id> {
        let span = file.owner_at(offset).map_or(WHOLE_FILE, Definition::span);
        let File { outline, ids, .. } = self.file(file)?;
        ids[outline.nodes.binary_search_by_key(&Some(span), |it| Some(it.place?.1)).ok()?]
    }

    pub(crate) fn home<'a>(
        &self,
        snapshot: &'a Snapshot,
        id: Id,
    ) -> Option<(SourceFile<'a>, u32, Span)> {
        let (line, span) = self[id].place?;
        Some((self.file_of(id)?.in_snapshot(snapshot)?, line, span))
    }

    pub(crate) fn is_in_mod(&self, snapshot: &Snapshot, id: Id) -> bool {
        self.file_of(id).is_some_and(|file| file.load_order + 1 == snapshot.mounts().len())
    }

    pub(crate) fn definition<'a>(&self, snapshot: &'a Snapshot, id: Id) -> Option<Definition<'a>> {
        let (file, _, span) = self.home(snapshot, id)?;
        file.enclosing(span.start).find(|found| found.span() == span)
    }

    pub(crate) fn reference<'a>(
        &self,
        snapshot: &'a Snapshot,
        edge: &Edge,
    ) -> Option<Reference<'a>> {
        reference_at(self.files[edge.file as usize].in_snapshot(snapshot)?, edge.offset)
    }

    fn file_of(&self, id: Id) -> Option<&File> {
        self.homes.get(id as usize).map(|&(file, _)| &self.files[file as usize])
    }

    fn file(&self, file: SourceFile<'_>) -> Option<&File> {
        let key = (file.load_order(), file.path());
        let number = self.files.binary_search_by(|it| (it.load_order, &it.path).cmp(&key));
        number.ok().map(|number| &self.files[number])
    }
}

fn reference_at(file: SourceFile<'_>, offset: u32) -> Option<Reference<'_>> {
    file.references_in(Span { start: offset, end: offset + 1 }).next()
}

impl std::ops::Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        match self.homes.get(id as usize) {
            Some(&(file, node)) => &self.files[file as usize].outline.nodes[node as usize],
            None => &self.undefined[id as usize - self.homes.len()],
        }
    }
}

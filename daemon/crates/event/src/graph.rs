//! The graph of everything that fires an event, directly or through scripted effects.

use std::sync::Arc;

use hashbrown::{HashMap, HashTable};
use hoi4d_index::{Definition, Digest, Reference, Snapshot, SourceError, SourceFile};
use hoi4d_layers::GamePath;
use hoi4d_rules::{Kind, Target, is_pattern, name_hash, pattern_matches};
use hoi4d_syntax::Span;
use rayon::prelude::*;

use crate::outline::{Manner, Outline, Traits, calls};

pub(crate) type Id = u32;

#[derive(Default)]
pub(crate) struct Graph {
    pub(crate) nodes: Vec<Node>,
    /// By layer, path and place. Only calls that lead to an event are here.
    pub(crate) edges: Vec<Edge>,
    revision: String,
    files: Vec<(usize, GamePath)>,
    /// Events and scripted effects, by name.
    named: HashTable<Id>,
    /// False if a file of an earlier revision is gone, so that its events' traits are unknown.
    pub(crate) is_whole: bool,
}

pub(crate) struct Node {
    /// Absent for the top of a file, such as a country's history.
    pub(crate) kind: Option<Kind>,
    pub(crate) id: Box<str>,
    /// The file's number, and the line and span. Absent for a name that nothing defines.
    pub(crate) home: Option<(u32, u32, Span)>,
    pub(crate) traits: Traits,
    /// Whether a name that is completed at run time, or a word of unknown meaning, may call it.
    pub(crate) may_be_called: bool,
    pub(crate) incoming: Vec<u32>,
    pub(crate) outgoing: Vec<u32>,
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

impl Node {
    pub(crate) fn is_event(&self) -> bool {
        self.kind == Some(Kind::EVENT)
    }

    pub(crate) fn is_defined_event(&self) -> bool {
        self.is_event() && self.home.is_some()
    }

    pub(crate) fn is_helper(&self) -> bool {
        self.kind == Some(Kind::SCRIPTED_EFFECT)
    }

    pub(crate) fn is_dynamic(&self) -> bool {
        is_pattern(self.id.as_bytes())
    }

    /// Whether the game runs it with no call from script.
    pub(crate) fn is_entry(&self) -> bool {
        self.home.is_some()
            && !self.is_helper()
            && !(self.is_event() && self.traits.is_triggered_only)
    }

    pub(crate) fn namespace(&self) -> &str {
        self.id.rsplit_once('.').map_or("", |(namespace, _)| namespace)
    }

    pub(crate) fn edges(&self, way: Way) -> &[u32] {
        if way == Way::Up { &self.incoming } else { &self.outgoing }
    }
}

impl Edge {
    pub(crate) fn end(&self, way: Way) -> Id {
        if way == Way::Up { self.from } else { self.to }
    }
}

fn spread(name: &str) -> u64 {
    u64::from(name_hash(name.as_bytes())).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

impl Graph {
    pub(crate) fn of(snapshot: &Snapshot) -> Result<Arc<Graph>, SourceError> {
        // One for each workspace, since the graphs of past revisions would only fill the cache.
        let key = Digest::of_value(snapshot.roots());
        if let Some(same) =
            snapshot.cache().get::<Graph>(key).filter(|graph| graph.revision == snapshot.revision())
        {
            return Ok(same);
        }
        let graph = Arc::new(Graph::build(snapshot, Outline::of)?);
        let size = (size_of::<Node>() + 96) * graph.nodes.len() + size_of_val(&graph.edges[..]);
        snapshot.cache().put(key, graph.clone(), size);
        Ok(graph)
    }

    /// The same for a revision whose files may have changed on disk since.
    pub(crate) fn of_earlier(snapshot: &Snapshot) -> Result<Arc<Graph>, SourceError> {
        Graph::of(snapshot).or_else(|_| {
            let graph = Graph::build(snapshot, |file| Ok(Outline::of(file).unwrap_or_default()))?;
            Ok(Arc::new(Graph { is_whole: false, ..graph }))
        })
    }

    fn build(
        snapshot: &Snapshot,
        outline: fn(SourceFile<'_>) -> Result<Arc<Outline>, SourceError>,
    ) -> Result<Graph, SourceError> {
        let is_called = |kind: Kind| kind == Kind::EVENT || kind == Kind::SCRIPTED_EFFECT;
        let files: Vec<_> = ["common", "events", "history"]
            .into_iter()
            .flat_map(|folder| snapshot.files_under(folder))
            .collect();
        let read = |file| {
            let calls: Vec<_> = calls(file).map(|call| (call, call.owner())).collect();
            let matters =
                !calls.is_empty() || file.definitions().any(|found| is_called(found.kind()));
            matters.then(|| Ok((file, calls, outline(file)?)))
        };
        let files: Vec<_> =
            files.into_par_iter().filter_map(read).collect::<Result<_, SourceError>>()?;

        let mut graph =
            Graph { revision: snapshot.revision().into(), is_whole: true, ..Graph::default() };
        for (number, (file, _, outline)) in (0..).zip(&files) {
            graph.files.push((file.load_order(), file.path().clone()));
            let mut traits = outline.events.iter().copied();
            for found in file.definitions().filter(|found| is_called(found.kind())) {
                let traits = if found.kind() == Kind::EVENT { traits.next() } else { None };
                let id = graph.named_node(found.kind(), found.id());
                let node = &mut graph.nodes[id as usize];
                if node.home.is_none()
                    || snapshot.definition(found.kind(), found.id()) == Some(found)
                {
                    (node.home, node.traits) =
                        (Some((number, found.line(), found.span())), traits.unwrap_or_default());
                }
            }
        }
        let mut is_repeated = HashMap::new();
        for (number, (file, calls, outline)) in (0..).zip(&files) {
            let mut sources = HashMap::new();
            let mut last = None;
            for (index, &(call, owner)) in calls.iter().enumerate() {
                let from = match last.filter(|&(known, _)| known == owner) {
                    Some((_, from)) => from,
                    None => match owner.filter(|owner| is_called(owner.kind())) {
                        Some(owner) => graph.owner_node(snapshot, owner, number, &mut is_repeated),
                        None => Some(
                            *sources
                                .entry(owner.map(Definition::span))
                                .or_insert_with(|| graph.source_node(*file, number, owner)),
                        ),
                    },
                };
                last = Some((owner, from));
                let to = match call.target() == Kind::EVENT.into() {
                    true => Some(graph.named_node(Kind::EVENT, call.name())),
                    false => graph.find(Kind::SCRIPTED_EFFECT, call.name()),
                };
                let manner = outline.calls.get(index).copied().unwrap_or_default();
                graph.edges.extend(from.zip(to).map(|(from, to)| Edge {
                    from,
                    to,
                    file: number,
                    offset: call.span().start,
                    manner,
                }));
            }
        }
        graph.drop_idle_helpers();
        graph.find_possible_callers(snapshot);
        Ok(graph)
    }

    fn named_node(&mut self, kind: Kind, name: &str) -> Id {
        self.find(kind, name).unwrap_or_else(|| {
            let id = self.push(Some(kind), name, None);
            self.named.insert_unique(spread(name), id, |&id| spread(&self.nodes[id as usize].id));
            id
        })
    }

    /// Nothing for a definition that another of its id beats, since it never runs.
    fn owner_node(
        &self,
        snapshot: &Snapshot,
        owner: Definition<'_>,
        file: u32,
        known: &mut HashMap<(u32, Span), bool>,
    ) -> Option<Id> {
        let id = self.find(owner.kind(), owner.id())?;
        let is_home =
            self[id].home.is_some_and(|(own, _, span)| (own, span) == (file, owner.span()));
        let is_active = || snapshot.resolve(owner.kind(), owner.id()).active.contains(&owner);
        (is_home || *known.entry((file, owner.span())).or_insert_with(is_active)).then_some(id)
    }

    fn source_node(
        &mut self,
        file: SourceFile<'_>,
        number: u32,
        owner: Option<Definition<'_>>,
    ) -> Id {
        match owner {
            Some(owner) => self.push(
                Some(owner.kind()),
                owner.id(),
                Some((number, owner.line(), owner.span())),
            ),
            None => self.push(
                None,
                file.path().stem(),
                Some((number, 1, Span { start: 0, end: u32::MAX })),
            ),
        }
    }

    fn push(&mut self, kind: Option<Kind>, id: &str, home: Option<(u32, u32, Span)>) -> Id {
        let (traits, may_be_called, incoming, outgoing) = Default::default();
        self.nodes.push(Node {
            kind,
            id: id.into(),
            home,
            traits,
            may_be_called,
            incoming,
            outgoing,
        });
        self.nodes.len() as Id - 1
    }

    /// Most scripted effects lead to no event, and calls to those are dropped.
    fn drop_idle_helpers(&mut self) {
        let mut leads: Vec<_> = self.nodes.iter().map(|node| !node.is_helper()).collect();
        let mut callers = vec![Vec::new(); leads.len()];
        self.edges
            .iter()
            .filter(|edge| !leads[edge.from as usize])
            .for_each(|edge| callers[edge.to as usize].push(edge.from as usize));
        let mut unread: Vec<_> = (0..leads.len()).filter(|&id| leads[id]).collect();
        while let Some(id) = unread.pop() {
            unread.extend(
                callers[id].iter().filter(|&&caller| !std::mem::replace(&mut leads[caller], true)),
            );
        }
        self.edges.retain(|edge| leads[edge.to as usize]);
        for (index, edge) in (0..).zip(&self.edges) {
            self.nodes[edge.from as usize].outgoing.push(index);
            self.nodes[edge.to as usize].incoming.push(index);
        }
    }

    fn find_possible_callers(&mut self, snapshot: &Snapshot) {
        let unknown = Target::from(Kind::UNKNOWN);
        let mut patterns: Vec<_> =
            snapshot.pattern_references().map(|found| (found.target(), found.name())).collect();
        patterns.retain(|&(target, name)| {
            [Kind::EVENT.into(), Kind::SCRIPTED_EFFECT.into()].contains(&target)
                && hoi4d_rules::is_telling(name)
        });
        patterns.sort_unstable();
        patterns.dedup();
        let is_orphan = |node: &Node| {
            node.home.is_some()
                && !node.is_entry()
                && node.incoming.iter().all(|&edge| self.edges[edge as usize].manner.is_tooltip)
        };
        let is_possible = |node: &Node| {
            patterns.iter().any(|&(target, pattern)| {
                node.kind.map(Target::from) == Some(target) && pattern_matches(pattern, &node.id)
            }) || snapshot.references_like(&node.id).any(|found| found.target() == unknown)
        };
        let possible: Vec<_> = self
            .nodes
            .iter()
            .map(|node| {
                (node.is_event() || !node.outgoing.is_empty())
                    && is_orphan(node)
                    && is_possible(node)
            })
            .collect();
        self.nodes
            .iter_mut()
            .zip(possible)
            .for_each(|(node, possible)| node.may_be_called = possible);
    }

    /// An event or a scripted effect.
    pub(crate) fn find(&self, kind: Kind, name: &str) -> Option<Id> {
        self.named
            .find(spread(name), |&id| {
                self[id].kind == Some(kind) && kind.same_id(&self[id].id, name)
            })
            .copied()
    }

    /// The node that holds a reference, if that has anything to do with events.
    pub(crate) fn holder(&self, found: Reference<'_>) -> Option<Id> {
        found.owner().and_then(|owner| self.find(owner.kind(), owner.id())).or_else(|| {
            let number = self.files.iter().position(|(order, path)| {
                *order == found.file.load_order() && path == found.file.path()
            })? as u32;
            let first = self.edges.partition_point(|edge| edge.file < number);
            let callers = self.edges[first..]
                .iter()
                .take_while(|edge| edge.file == number)
                .map(|edge| edge.from);
            let span = found.owner().map_or(Span { start: 0, end: u32::MAX }, Definition::span);
            callers.into_iter().find(|&id| self[id].home.is_some_and(|(_, _, own)| own == span))
        })
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = Id> + Clone + use<> {
        0..self.nodes.len() as Id
    }

    pub(crate) fn edge(&self, index: u32) -> &Edge {
        &self.edges[index as usize]
    }

    /// The calls that are really made, on one side of a node.
    pub(crate) fn live_edges(&self, id: Id, way: Way) -> impl Iterator<Item = &Edge> {
        self[id]
            .edges(way)
            .iter()
            .map(|&index| self.edge(index))
            .filter(|edge| !edge.manner.is_tooltip)
    }

    /// Which nodes these lead to, or come from, without passing through `without`.
    pub(crate) fn reach(
        &self,
        from: impl IntoIterator<Item = Id>,
        way: Way,
        without: &[Id],
    ) -> Vec<bool> {
        let mut reached = vec![false; self.nodes.len()];
        without.iter().for_each(|&id| reached[id as usize] = true);
        let mut unread = Vec::from_iter(from);
        while let Some(id) = unread.pop() {
            if !std::mem::replace(&mut reached[id as usize], true) {
                unread.extend(self.live_edges(id, way).map(|edge| edge.end(way)));
            }
        }
        without.iter().for_each(|&id| reached[id as usize] = false);
        reached
    }

    /// Which nodes the game can come to.
    pub(crate) fn reachable(&self, without: &[Id]) -> Vec<bool> {
        self.reach(
            self.ids().filter(|&id| self[id].is_entry() || self[id].may_be_called),
            Way::Down,
            without,
        )
    }

    fn file<'a>(&self, snapshot: &'a Snapshot, number: u32) -> Option<SourceFile<'a>> {
        let (order, path) = &self.files[number as usize];
        snapshot
            .files_at(path.as_str())
            .find(|file| file.load_order() == *order && file.path() == path)
    }

    pub(crate) fn home<'a>(
        &self,
        snapshot: &'a Snapshot,
        id: Id,
    ) -> Option<(SourceFile<'a>, u32, Span)> {
        self[id].home.and_then(|(file, line, span)| Some((self.file(snapshot, file)?, line, span)))
    }

    pub(crate) fn is_in_mod(&self, snapshot: &Snapshot, id: Id) -> bool {
        self[id]
            .home
            .is_some_and(|(file, ..)| self.files[file as usize].0 + 1 == snapshot.mounts().len())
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
        self.file(snapshot, edge.file)?
            .references_in(Span { start: edge.offset, end: edge.offset + 1 })
            .next()
    }
}

impl std::ops::Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }
}

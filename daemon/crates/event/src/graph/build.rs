//! Joins the outlines of a workspace's files into its graph.

use std::sync::Arc;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use hoi4d_index::{Digest, Snapshot, SourceError, SourceFile};
use hoi4d_rules::{Kind, is_telling};
use rayon::prelude::*;

use super::{Adjacency, Edge, File, Graph, Home, Id, reference_at};
use crate::outline::{Node, Outline};

pub(crate) const FOLDERS: &[&str] = &["common", "events", "history"];

impl Graph {
    pub(crate) fn of(snapshot: &Snapshot) -> Result<Arc<Graph>, SourceError> {
        // One for each workspace, since the graphs of past revisions would only fill the cache.
        let key = Digest::of_value(snapshot.roots());
        let kept = snapshot.cache().get::<Graph>(key);
        if let Some(same) = kept.filter(|graph| graph.revision == snapshot.revision()) {
            return Ok(same);
        }
        let graph = Arc::new(Graph::build(snapshot, Outline::of)?);
        let size = 48 * graph.len() + (size_of::<Edge>() + 8) * graph.edges.len();
        snapshot.cache().put(key, graph.clone(), size);
        Ok(graph)
    }

    /// The same for a revision whose files may have changed on disk since.
    pub(crate) fn of_earlier(snapshot: &Snapshot) -> Result<Arc<Graph>, SourceError> {
        Graph::of(snapshot).or_else(|_| {
            let graph = Graph::build(snapshot, |snapshot, file| {
                Ok(Outline::of(snapshot, file)
                    .unwrap_or_else(|_| Arc::new(Outline::of_facts(file))))
            })?;
            Ok(Arc::new(Graph { is_whole: false, ..graph }))
        })
    }

    fn build(
        snapshot: &Snapshot,
        outline: fn(&Snapshot, SourceFile<'_>) -> Result<Arc<Outline>, SourceError>,
    ) -> Result<Graph, SourceError> {
        let mut files: Vec<_> = FOLDERS.iter().flat_map(|it| snapshot.files_under(it)).collect();
        files.sort_by_key(|file| file.load_order());
        let read =
            files.into_par_iter().with_min_len(64).map(|file| Ok((file, outline(snapshot, file)?)));
        let mut files: Vec<_> = read.collect::<Result<_, SourceError>>()?;
        files.retain(|(_, outline)| !outline.nodes.is_empty());

        let nodes = files.iter().map(|(_, outline)| outline.nodes.len()).sum();
        let mut graph = Graph {
            homes: Vec::with_capacity(nodes),
            named: HashMap::with_capacity(nodes),
            revision: snapshot.revision().into(),
            is_whole: true,
            ..Graph::default()
        };
        let mut repeats = HashMap::new();
        files.iter().for_each(|(file, outline)| graph.add_nodes(*file, outline, &mut repeats));
        repeats.into_iter().for_each(|(id, homes)| graph.choose_home(snapshot, id, homes));
        let mut is_helper: Vec<_> = graph.ids().map(|id| graph[id].is_helper()).collect();
        (0..)
            .zip(&files)
            .for_each(|(number, (file, outline))| graph.add_calls(number, *file, outline));
        is_helper.resize(graph.len(), false);
        graph.drop_idle_calls(is_helper);
        graph.incoming = Adjacency::new(graph.len(), &graph.edges, |edge| edge.to);
        graph.outgoing = Adjacency::new(graph.len(), &graph.edges, |edge| edge.from);

        let called = [Kind::EVENT.into(), Kind::SCRIPTED_EFFECT.into()];
        let patterns = snapshot.pattern_references();
        let patterns = patterns.filter(|it| called.contains(&it.target()) && is_telling(it.name()));
        graph.patterns = patterns.map(|it| (it.target(), it.name().into())).collect();
        graph.patterns.sort_unstable();
        graph.patterns.dedup();
        Ok(graph)
    }

    /// All definitions of one event or scripted effect make one node. Later ones go to `repeats`.
    fn add_nodes(
        &mut self,
        file: SourceFile<'_>,
        outline: &Arc<Outline>,
        repeats: &mut HashMap<Id, Vec<Home>>,
    ) {
        let mut ids = Vec::with_capacity(outline.nodes.len());
        for (at, node) in (0..).zip(&outline.nodes) {
            let new = self.homes.len() as Id;
            let id = node.key.map_or(new, |key| *self.named.entry(key).or_insert(new));
            let homes = if id == new { &mut self.homes } else { repeats.entry(id).or_default() };
            homes.push((self.files.len() as u32, at));
            ids.push(Some(id));
        }
        let (load_order, path) = (file.load_order(), file.path().clone());
        self.files.push(File { load_order, path, outline: outline.clone(), ids });
    }

    /// A node lives at the definition that the game uses, and one that is beaten makes no calls.
    fn choose_home(&mut self, snapshot: &Snapshot, id: Id, mut homes: Vec<Home>) {
        let Some(kind) = self[id].kind else { return };
        let active = snapshot.resolve(kind, &self[id].id).active;
        let places = active.iter().map(|it| (it.file.load_order(), it.file.path(), it.span()));
        let ranks: HashMap<_, _> = places.zip(0..).collect();
        homes.push(self.homes[id as usize]);
        for (number, at) in homes {
            let File { load_order, path, outline, ids } = &mut self.files[number as usize];
            let place = outline.nodes[at as usize].place;
            match place.and_then(|(_, span)| ranks.get(&(*load_order, &*path, span)).copied()) {
                Some(0) => self.homes[id as usize] = (number, at),
                Some(_) => {}
                None => ids[at as usize] = None,
            }
        }
    }

    fn add_calls(&mut self, number: u32, file: SourceFile<'_>, outline: &Outline) {
        for call in &outline.calls {
            let Some(from) = self.files[number as usize].ids[call.from as usize] else { continue };
            let new = self.len() as Id;
            let to = match self.named.entry(call.key) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(absent) if call.is_event => {
                    let name = reference_at(file, call.offset).map_or("", |it| it.name());
                    self.undefined.push(Node::new(Some(Kind::EVENT), name, None));
                    *absent.insert(new)
                }
                Entry::Vacant(_) => continue,
            };
            let (offset, manner) = (call.offset, call.manner);
            self.edges.push(Edge { from, to, file: number, offset, manner });
        }
    }

    /// Most scripted effects lead to no event, and calls to those are dropped.
    fn drop_idle_calls(&mut self, mut is_idle: Vec<bool>) {
        let callers = Adjacency::new(self.len(), &self.edges, |edge| edge.to);
        let mut unread: Vec<_> = self.ids().filter(|&id| !is_idle[id as usize]).collect();
        while let Some(id) = unread.pop() {
            let each = callers.of(id).iter().map(|&index| self.edge(index).from);
            unread.extend(each.filter(|&it| std::mem::replace(&mut is_idle[it as usize], false)));
        }
        self.edges.retain(|edge| !is_idle[edge.to as usize]);
        self.edges.shrink_to_fit();
    }
}

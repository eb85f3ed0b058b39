//! A tree with the shared focuses that it imports, and its links as numbers.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use hoi4d_index::{Definition, Digest, Snapshot, SourceError, SourceFile};
use hoi4d_rules::Kind;
use hoi4d_scene::layout::Cell;
use hoi4d_syntax::nearest;
use hoi4d_tool::ToolError;

use crate::FOCUS_NOT_FOUND;
use crate::source::{Focus, FocusFile, Header, Link, MAX_COORDINATE, Origin};

pub(crate) const NATIONAL: &str = "common/national_focus";
pub(crate) const CONTINUOUS: &str = "common/continuous_focus";

#[derive(Clone)]
pub(crate) struct Member<'a> {
    pub(crate) focus: Arc<Focus>,
    pub(crate) file: SourceFile<'a>,
}

impl std::ops::Deref for Member<'_> {
    type Target = Focus;

    fn deref(&self) -> &Focus {
        &self.focus
    }
}

/// The shared and joint focuses of the workspace.
pub(crate) struct Shared<'a> {
    files: Vec<SourceFile<'a>>,
    /// Changes with any of those files.
    pub(crate) key: Digest,
    table: Arc<SharedTable>,
}

#[derive(Default)]
struct SharedTable {
    /// Each with the number of its file.
    members: HashMap<Arc<str>, (Arc<Focus>, usize)>,
    /// By id, the shared focuses that name it as a prerequisite.
    dependants: HashMap<Box<str>, Vec<Arc<str>>>,
}

/// Whether a file defines a focus outside any tree.
struct HasShared(bool);

/// Focuses are numbered: the tree's own in source order, and then those that it imports.
pub(crate) struct Tree<'a> {
    pub(crate) header: Arc<Header>,
    pub(crate) file: SourceFile<'a>,
    pub(crate) focuses: Vec<Member<'a>>,
    numbers: HashMap<Arc<str>, usize>,
    /// Whether it imports a focus that no loaded file defines, so that it may have any other too.
    pub(crate) is_partial: bool,
    /// The groups of prerequisites, each cut to those in the tree, which may leave it empty.
    pub(crate) groups: Vec<Vec<Vec<usize>>>,
    pub(crate) children: Vec<Vec<usize>>,
    /// Each focus's own list, which need not be returned.
    pub(crate) exclusions: Vec<Vec<usize>>,
    /// None for a focus on a cycle of anchors.
    pub(crate) anchors: Vec<Option<usize>>,
    pub(crate) anchor_cycles: Vec<Vec<usize>>,
    /// Where the anchor is, if that is a shared focus outside the tree.
    pub(crate) outer_anchors: Vec<Option<Cell>>,
    /// Prerequisites first, as far as cycles allow.
    pub(crate) order: Vec<usize>,
}

pub(crate) fn files_in<'a>(
    snapshot: &'a Snapshot,
    folder: &'static str,
) -> impl Iterator<Item = SourceFile<'a>> {
    snapshot.files_under(folder).filter(|file| file.class().is_some())
}

impl<'a> Shared<'a> {
    pub(crate) fn of(snapshot: &'a Snapshot) -> Result<Shared<'a>, SourceError> {
        let mut files = Vec::new();
        for file in files_in(snapshot, NATIONAL) {
            let is_shared = |it: Definition<'_>| it.kind() == Kind::FOCUS && it.parent().is_none();
            let has_shared =
                file.cached(|| Ok((HasShared(file.definitions().any(is_shared)), 1)))?;
            files.extend(has_shared.0.then_some(file));
        }
        let key = Snapshot::fingerprint(files.iter().copied());
        let table = snapshot.cache().get_or_make(key, || {
            let mut table = SharedTable::default();
            for (number, &file) in files.iter().enumerate() {
                for focus in &FocusFile::of(snapshot, file)?.shared {
                    table.members.insert(focus.id.clone(), (focus.clone(), number));
                    for link in focus.prerequisites.iter().flatten() {
                        table.dependants.entry(link.id.clone()).or_default().push(focus.id.clone());
                    }
                }
            }
            let size = table.members.len() * 200;
            Ok::<_, SourceError>((table, size))
        })?;
        Ok(Shared { files, key, table })
    }

    fn member(&self, id: &str) -> Option<Member<'a>> {
        let (focus, file) = self.table.members.get(id)?;
        Some(Member { focus: focus.clone(), file: self.files[*file] })
    }

    /// Where a shared focus stands by its shared anchors alone.
    fn cell(&self, id: &str) -> Option<Cell> {
        let chain =
            std::iter::successors(self.member(id), |it| self.member(&it.anchor.as_ref()?.id));
        chain.take(256).map(|member| member.cell).reduce(sum)
    }
}

pub(crate) fn sum(a: Cell, b: Cell) -> Cell {
    let [x, layer] =
        [a.x + b.x, a.layer + b.layer].map(|it| it.clamp(-4 * MAX_COORDINATE, 4 * MAX_COORDINATE));
    Cell { x, layer }
}

impl<'a> Tree<'a> {
    /// A file's trees, and then one more that is named by its path and holds its shared focuses.
    pub(crate) fn headers(
        snapshot: &Snapshot,
        file: SourceFile<'_>,
    ) -> Result<Vec<Arc<Header>>, SourceError> {
        let read = FocusFile::of(snapshot, file)?;
        let shared = read.shared.first().map(|first| Header {
            id: file.path().as_str().into(),
            line: first.line,
            focuses: read.shared.clone(),
            ..Header::default()
        });
        Ok(read.trees.iter().cloned().chain(shared.map(Arc::new)).collect())
    }

    pub(crate) fn new(header: Arc<Header>, file: SourceFile<'a>, shared: &Shared<'a>) -> Tree<'a> {
        let mut focuses: Vec<_> =
            header.focuses.iter().map(|it| Member { focus: it.clone(), file }).collect();
        let mut pending: Vec<&str> = header.imports.iter().rev().map(|link| &*link.id).collect();
        let (mut seen, own) = (HashSet::new(), focuses.len());
        while let Some(id) = pending.pop() {
            if let Some(member) = shared.member(id).filter(|_| seen.insert(id)) {
                focuses.push(member);
                let dependants = shared.table.dependants.get(id).into_iter().flatten();
                pending.extend(dependants.map(|id| &**id));
            }
        }
        focuses[own..].sort_by_key(|member| (member.file.path(), member.span));
        let numbers: HashMap<_, _> =
            focuses.iter().enumerate().rev().map(|(at, it)| (it.id.clone(), at)).collect();
        let number = |link: &Link| numbers.get(&*link.id).copied();
        let known = |links: &Vec<Link>| {
            let mut known: Vec<_> = links.iter().filter_map(number).collect();
            known.sort_unstable();
            known.dedup();
            known
        };
        let groups: Vec<Vec<_>> =
            focuses.iter().map(|it| it.prerequisites.iter().map(known).collect()).collect();
        let mut children = vec![Vec::new(); focuses.len()];
        for (child, groups) in groups.iter().enumerate() {
            groups.iter().flatten().for_each(|&parent| children[parent].push(child));
        }
        children.iter_mut().for_each(Vec::dedup);
        let mut anchors: Vec<_> =
            focuses.iter().map(|it| it.anchor.as_ref().and_then(number)).collect();
        let outer = |(member, anchor): (&Member<'_>, &Option<usize>)| {
            shared.cell(&member.anchor.as_ref().filter(|_| anchor.is_none())?.id)
        };
        let outer_anchors = focuses.iter().zip(&anchors).map(outer).collect();
        let anchor_cycles = cycles(&anchors);
        anchor_cycles.iter().flatten().for_each(|&focus| anchors[focus] = None);
        Tree {
            is_partial: header.imports.iter().any(|link| shared.member(&link.id).is_none()),
            exclusions: focuses.iter().map(|it| known(&it.exclusions)).collect(),
            order: parents_first(&children),
            header: header.clone(),
            file,
            focuses,
            numbers,
            groups,
            children,
            anchors,
            anchor_cycles,
            outer_anchors,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.focuses.len()
    }

    pub(crate) fn is_palette(&self) -> bool {
        self.file.path().is_under(CONTINUOUS)
    }

    /// Whether it only stands for the shared focuses of a file.
    pub(crate) fn is_stand_in(&self) -> bool {
        self.header.span.is_empty()
    }

    /// Whether the focus is written in the tree, so that changing it changes no other tree.
    pub(crate) fn owns(&self, focus: usize) -> bool {
        focus < self.header.focuses.len()
    }

    pub(crate) fn number(&self, id: &str) -> Option<usize> {
        self.numbers.get(id).copied()
    }

    pub(crate) fn find(&self, id: &str) -> Result<usize, ToolError> {
        self.number(id).ok_or_else(|| {
            ToolError::new(FOCUS_NOT_FOUND, format!("`{}` has no focus `{id}`", self.header.id))
                .suggest(nearest(id, self.focuses.iter().map(|it| &*it.id), 3))
        })
    }

    pub(crate) fn find_all(&self, ids: &[String]) -> Result<Vec<usize>, ToolError> {
        ids.iter().map(|id| self.find(id)).collect()
    }

    pub(crate) fn ids(&self, focuses: impl IntoIterator<Item = usize>) -> Vec<&str> {
        focuses.into_iter().map(|focus| &*self.focuses[focus].id).collect()
    }

    pub(crate) fn parents(&self, focus: usize) -> impl Iterator<Item = usize> + Clone {
        self.groups[focus].iter().flatten().copied()
    }

    /// The prerequisites in those groups of which the tree has no member.
    pub(crate) fn unmet_links(&self, focus: usize) -> impl Iterator<Item = &Link> {
        let groups = self.focuses[focus].prerequisites.iter().zip(&self.groups[focus]);
        groups.filter(|(_, known)| known.is_empty()).flat_map(|(links, _)| links)
    }

    /// From prerequisite to dependant, each pair once.
    pub(crate) fn links(&self) -> impl Iterator<Item = (usize, usize)> {
        let each = self.children.iter().enumerate();
        each.flat_map(|(parent, children)| children.iter().map(move |&child| (parent, child)))
    }

    /// The game does not show a tree's own focus when none of its prerequisites is in the tree.
    pub(crate) fn is_orphan(&self, focus: usize) -> bool {
        let (groups, is_own) = (&self.groups[focus], self.focuses[focus].origin == Origin::Own);
        is_own && !self.is_partial && !groups.is_empty() && groups.iter().all(Vec::is_empty)
    }

    /// These focuses and all that `next` leads to, in the tree's order.
    pub(crate) fn reach<Next: IntoIterator<Item = usize>>(
        &self,
        from: &[usize],
        next: impl Fn(usize) -> Next,
    ) -> Vec<usize> {
        let (mut is_reached, mut pending) = (vec![false; self.len()], from.to_vec());
        while let Some(focus) = pending.pop() {
            if !std::mem::replace(&mut is_reached[focus], true) {
                pending.extend(next(focus));
            }
        }
        self.order.iter().copied().filter(|&focus| is_reached[focus]).collect()
    }

    /// For each focus, a value made from its anchor's, or from nothing if it has none.
    pub(crate) fn along_anchors<T: Copy>(&self, make: impl Fn(usize, Option<T>) -> T) -> Vec<T> {
        let mut values: Vec<Option<T>> = vec![None; self.len()];
        for start in 0..self.len() {
            let chain = std::iter::successors(Some(start), |&focus| self.anchors[focus]);
            let open: Vec<_> = chain.take_while(|&focus| values[focus].is_none()).collect();
            for &focus in open.iter().rev() {
                values[focus] =
                    Some(make(focus, self.anchors[focus].and_then(|anchor| values[anchor])));
            }
        }
        values.into_iter().flatten().collect()
    }
}

/// The cycles of a graph in which each node leads to at most one other.
pub(crate) fn cycles(next: &[Option<usize>]) -> Vec<Vec<usize>> {
    let (mut is_seen, mut cycles) = (vec![false; next.len()], Vec::new());
    for start in 0..next.len() {
        let walk = std::iter::successors(Some(start), |&node| next[node]);
        let path: Vec<_> =
            walk.take_while(|&node| !std::mem::replace(&mut is_seen[node], true)).collect();
        let end = path.last().and_then(|&last| next[last]);
        cycles
            .extend(path.iter().position(|&node| Some(node) == end).map(|at| path[at..].to_vec()));
    }
    cycles
}

fn parents_first(children: &[Vec<usize>]) -> Vec<usize> {
    let mut waiting = vec![0; children.len()];
    children.iter().flatten().for_each(|&child| waiting[child] += 1);
    let mut ready: Vec<_> =
        (0..children.len()).rev().filter(|&focus| waiting[focus] == 0).collect();
    let mut order = Vec::new();
    while let Some(focus) = ready.pop() {
        order.push(focus);
        for &child in children[focus].iter().rev() {
            waiting[child] -= 1;
            ready.extend((waiting[child] == 0).then_some(child));
        }
    }
    order.extend((0..children.len()).filter(|&focus| waiting[focus] > 0));
    order
}

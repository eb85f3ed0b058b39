//! What one file says about focuses, kept by content without the script itself.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use hoi4d_index::{Snapshot, SourceError, SourceFile};
use hoi4d_scene::Point;
use hoi4d_scene::layout::Cell;
use hoi4d_syntax::{Node, Span, Token};

/// Coordinates are cut to this, so that no sum of them overflows.
pub(crate) const MAX_COORDINATE: i32 = 10_000;

pub(crate) struct FocusFile {
    /// Trees or palettes.
    pub(crate) trees: Vec<Arc<Header>>,
    /// Shared and joint focuses.
    pub(crate) shared: Vec<Arc<Focus>>,
}

/// A tree or palette as it is written.
#[derive(Default)]
pub(crate) struct Header {
    pub(crate) id: Arc<str>,
    /// Empty for the stand-in that holds a file's shared focuses.
    pub(crate) span: Span,
    pub(crate) line: u32,
    pub(crate) is_default: bool,
    /// Those that its `country` block favours.
    pub(crate) tags: Vec<String>,
    /// In pixels.
    pub(crate) palette_position: Option<Point>,
    pub(crate) imports: Vec<Link>,
    pub(crate) focuses: Vec<Arc<Focus>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Own,
    Shared,
    Joint,
}

pub(crate) struct Focus {
    pub(crate) id: Arc<str>,
    pub(crate) origin: Origin,
    pub(crate) span: Span,
    pub(crate) line: u32,
    /// From its anchor. A cell's layer is the row.
    pub(crate) cell: Cell,
    pub(crate) anchor: Option<Link>,
    pub(crate) offsets: Vec<(Cell, Option<Condition>)>,
    /// One of each group is needed.
    pub(crate) prerequisites: Vec<Vec<Link>>,
    pub(crate) exclusions: Vec<Link>,
    pub(crate) allow_branch: Option<Condition>,
    /// The first whose condition holds is shown.
    pub(crate) icons: Vec<(Link, Option<Condition>)>,
    /// The key of its title, if that is not its id.
    text: Option<Box<str>>,
    pub(crate) cost: Option<f64>,
    /// The truth of its `available`, if `always` alone decides it.
    pub(crate) is_available: Option<bool>,
    /// Whether its `bypass` can hold.
    pub(crate) may_bypass: bool,
}

/// A name where it is written.
pub(crate) struct Link {
    pub(crate) id: Box<str>,
    pub(crate) span: Span,
    pub(crate) line: u32,
}

/// A block of triggers.
#[derive(Clone, Copy)]
pub(crate) struct Condition {
    pub(crate) span: Span,
    /// Equal for blocks with the same words.
    pub(crate) key: u64,
    /// For a block that holds nothing but `always`.
    pub(crate) constant: Option<bool>,
}

impl Focus {
    pub(crate) fn may_wait(&self) -> bool {
        self.is_available != Some(true)
    }

    pub(crate) fn title_key(&self) -> &str {
        self.text.as_deref().unwrap_or(&self.id)
    }
}

impl FocusFile {
    pub(crate) fn of(
        snapshot: &Snapshot,
        file: SourceFile<'_>,
    ) -> Result<Arc<FocusFile>, SourceError> {
        snapshot.cache().get_or_make(file.content_key(), || {
            let script = hoi4d_syntax::parse(file.read()?);
            let mut read = FocusFile { trees: Vec::new(), shared: Vec::new() };
            for node in script.root().children().filter(|node| node.is_block()) {
                if node.key_is("focus_tree") || node.key_is("continuous_focus_palette") {
                    read.trees.push(Arc::new(header(node)));
                } else if node.key_is("shared_focus") {
                    read.shared.extend(focus(node, Origin::Shared));
                } else if node.key_is("joint_focus") {
                    read.shared.extend(focus(node, Origin::Joint));
                }
            }
            let count = read.trees.iter().map(|tree| tree.focuses.len()).sum::<usize>();
            let size = (count + read.shared.len()) * (size_of::<Focus>() + 400);
            Ok((read, size))
        })
    }
}

fn header(node: Node<'_>) -> Header {
    let blocks = node.all("focus").filter(|focus| focus.is_block());
    let imports =
        node.children().filter(|it| it.key_is("shared_focus") || it.key_is("joint_focus"));
    let position = node.get("continuous_focus_position").or(node.get("position"));
    let mut tags = Vec::new();
    node.all("country").for_each(|block| favoured_tags(block, &mut tags));
    Header {
        id: node.text_of("id").unwrap_or_default().into(),
        span: node.span(),
        line: node.line(),
        is_default: node.boolean_of("default") == Some(true),
        tags,
        palette_position: position
            .map(|it| Point::new(number(it, "x") as f32, number(it, "y") as f32)),
        imports: imports.filter_map(link).collect(),
        focuses: blocks.filter_map(|block| focus(block, Origin::Own)).collect(),
    }
}

fn focus(node: Node<'_>, origin: Origin) -> Option<Arc<Focus>> {
    let links = |block: Node<'_>| -> Vec<Link> { block.all("focus").filter_map(link).collect() };
    let groups = node.all("prerequisite").map(links).filter(|group| !group.is_empty());
    let offset = |block: Node<'_>| (cell(block), block.get("trigger").map(condition));
    Some(Arc::new(Focus {
        id: node.text_of("id")?.into(),
        origin,
        span: node.span(),
        line: node.line(),
        cell: cell(node),
        anchor: node.all("relative_position_id").last().and_then(link),
        offsets: node.all("offset").map(offset).collect(),
        prerequisites: groups.collect(),
        exclusions: node.all("mutually_exclusive").flat_map(links).collect(),
        allow_branch: node.all("allow_branch").last().map(condition),
        icons: node.all("icon").flat_map(icons).collect(),
        text: node.text_of("text").map(Into::into),
        cost: node.all("cost").last().and_then(Node::number),
        is_available: node.all("available").last().map_or(Some(true), constant),
        may_bypass: node
            .all("bypass")
            .any(|block| block.children().next().is_some() && constant(block) != Some(false)),
    }))
}

fn icons(icon: Node<'_>) -> Vec<(Link, Option<Condition>)> {
    if let Some(plain) = link(icon.get("value").unwrap_or(icon)) {
        return vec![(plain, icon.get("trigger").map(condition))];
    }
    let keyed = icon.children().filter(|it| it.scalar().is_none_or(|value| !value.is("no")));
    keyed
        .filter_map(|it| Some((name(it, it.key()?), it.is_block().then(|| condition(it)))))
        .collect()
}

fn link(node: Node<'_>) -> Option<Link> {
    Some(Link { id: node.resolved()?.text().into(), ..name(node, node.scalar()?) })
}

fn name(entry: Node<'_>, token: Token<'_>) -> Link {
    Link {
        id: token.text().into(),
        span: token.span,
        line: entry.script().lines().line_of(token.span.start),
    }
}

/// A field that is written twice is assumed to keep its last value.
fn number(block: Node<'_>, key: &str) -> f64 {
    block.all(key).filter_map(Node::number).last().unwrap_or(0.0)
}

fn cell(block: Node<'_>) -> Cell {
    let [x, layer] =
        ["x", "y"].map(|key| (number(block, key) as i32).clamp(-MAX_COORDINATE, MAX_COORDINATE));
    Cell { x, layer }
}

fn condition(block: Node<'_>) -> Condition {
    let mut hasher = DefaultHasher::new();
    for node in block.descendants() {
        let key = node.key().map(|key| key.bytes.to_ascii_lowercase());
        let (operator, value) =
            (node.operator().map(|it| it as u8), node.resolved().map(|it| it.bytes));
        (key, operator, value, node.children().count()).hash(&mut hasher);
    }
    Condition { span: block.span(), key: hasher.finish(), constant: constant(block) }
}

/// The truth of a block of triggers, if `always` alone decides it.
fn constant(block: Node<'_>) -> Option<bool> {
    let always = |node: Node<'_>| node.scalar().filter(|_| node.key_is("always"))?.boolean();
    if block.children().any(|node| always(node) == Some(false)) {
        return Some(false);
    }
    block.children().all(|node| always(node) == Some(true)).then_some(true)
}

fn favoured_tags(block: Node<'_>, tags: &mut Vec<String>) {
    for node in block.children() {
        let lowers = || {
            node.number_of("factor").is_some_and(|factor| factor < 1.0)
                || node.number_of("add").is_some_and(|add| add <= 0.0)
        };
        if node.key_is("modifier") && !lowers() || node.key_is("OR") || node.key_is("AND") {
            favoured_tags(node, tags);
        } else if node.key_is("tag") || node.key_is("original_tag") {
            let tag = node.scalar().map(|tag| tag.text().into_owned());
            tags.extend(tag.filter(|tag| !tags.contains(tag)));
        }
    }
}

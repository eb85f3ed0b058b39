//! Where the game draws each technology of a folder, which takes the `.gui` as well as the script.
//!
//! A root needs a grid box named `<root>_tree` in the folder's container. The others inherit their
//! box along paths, from the parent that is defined first.

use hashbrown::HashMap;
use hoi4d_index::{Definition, Snapshot, SourceError};
use hoi4d_rules::Kind;
use hoi4d_scene::{Point, Rect};
use hoi4d_syntax::Node;

use crate::tree::Tree;

const VIEWS: [&str; 2] = ["countrytechtreeview", "countrydoctrineview"];
const SCREEN: Point = Point { x: 1920.0, y: 1080.0 };
/// The base game's items, relative to their slot, for a folder whose own are absent.
const LARGE_ITEM: Rect = Rect { x: -56.0, y: -7.0, width: 183.0, height: 84.0 };
const SMALL_ITEM: Rect = Rect { x: 0.0, y: 0.0, width: 72.0, height: 72.0 };

pub(crate) struct Folder<'a> {
    pub(crate) container: Definition<'a>,
    pub(crate) items: Vec<Slot>,
    /// Roots without a grid box. The game draws neither them nor what follows them.
    pub(crate) boxless: Vec<usize>,
    /// Each text in the container, as written, and its top left corner.
    pub(crate) captions: Vec<(String, Point)>,
}

pub(crate) struct Slot {
    pub(crate) tech: usize,
    pub(crate) rect: Rect,
    /// Whether the tree grows sideways.
    pub(crate) is_sideways: bool,
    /// Whether an `allow_branch` on it or above it may hide it.
    pub(crate) is_conditional: bool,
}

struct Grid {
    origin: Point,
    slot: Point,
    format: String,
}

/// A position or size, whose percentages are of `room`.
fn pair(block: Option<Node<'_>>, room: Point) -> Option<Point> {
    let length = |keys: [&str; 2], whole: f32| {
        let text = keys.into_iter().find_map(|key| block?.text_of(key))?;
        let number: f32 =
            text.trim_end_matches('%').parse().ok().filter(|number: &f32| number.is_finite())?;
        Some(if text.ends_with('%') { number * whole / 100.0 } else { number })
    };
    block.map(|_| {
        Point::new(
            length(["x", "width"], room.x).unwrap_or(0.0),
            length(["y", "height"], room.y).unwrap_or(0.0),
        )
    })
}

impl<'a> Folder<'a> {
    /// Nothing if no loaded `.gui` has the folder.
    pub(crate) fn of(
        snapshot: &'a Snapshot,
        tree: &Tree<'_>,
        name: &str,
    ) -> Result<Option<Folder<'a>>, SourceError> {
        let is_in_view = |found: &Definition<'_>| {
            std::iter::successors(found.parent(), |outer| outer.parent())
                .any(|outer| VIEWS.contains(&outer.id()))
        };
        let Some(container) =
            snapshot.resolve(Kind::NESTED_GUI, name).active.into_iter().find(is_in_view)
        else {
            return Ok(None);
        };
        let script = container.file.script()?;
        let mut folder =
            Folder { container, items: Vec::new(), boxless: Vec::new(), captions: Vec::new() };
        let mut grids = HashMap::new();
        script
            .node_at(container.span())
            .inspect(|&node| folder.gather(node, Point::default(), SCREEN, &mut grids));

        let large = item(snapshot, &format!("techtree_{name}_item"))?;
        let small =
            item(snapshot, &format!("techtree_{name}_small_item"))?.or(large).unwrap_or(SMALL_ITEM);
        let parent = |index: usize| {
            let links = tree.techs[index].incoming.iter().map(|&link| tree.links[link]);
            links
                .filter(|link| link.lays_out && tree.techs[link.from].is_in(name))
                .map(|link| link.from)
                .min()
        };
        for (index, tech) in tree.techs.iter().enumerate() {
            let Some(position) = tech.position(name) else { continue };
            // The bound ends a circle of paths.
            let line = || {
                std::iter::successors(Some(index), |&child| parent(child))
                    .take(tree.techs.len().min(500))
            };
            let Some(grid) = line().filter_map(|above| grids.get(tree.techs[above].id())).last()
            else {
                folder.boxless.extend(parent(index).is_none().then_some(index));
                continue;
            };
            let (across, down) = match &*grid.format {
                "LEFT" => (position.y, position.x),
                "RIGHT" => (-position.y, position.x),
                "DOWN" => (position.x, -position.y),
                _ => (position.x, position.y),
            };
            let corner = grid.origin.moved(across * grid.slot.x, down * grid.slot.y);
            let rect = if tech.is_small { small } else { large.unwrap_or(LARGE_ITEM) }
                .moved(corner.x, corner.y);
            let (is_sideways, is_conditional) = (
                ["LEFT", "RIGHT"].contains(&&*grid.format),
                line().any(|above| tree.techs[above].is_conditional),
            );
            folder.items.push(Slot { tech: index, rect, is_sideways, is_conditional });
        }
        Ok(Some(folder))
    }

    /// Finds the captions, and the grid boxes by their roots.
    fn gather(
        &mut self,
        container: Node<'_>,
        origin: Point,
        outer: Point,
        grids: &mut HashMap<String, Grid>,
    ) {
        let room = pair(container.get("size"), outer).filter(|size| size.x > 0.0).unwrap_or(outer);
        for element in container.children().filter(|element| element.is_block()) {
            let at =
                pair(element.get("position"), room).unwrap_or_default().moved(origin.x, origin.y);
            if element.key_is("gridboxtype") {
                let slot = pair(element.get("slotsize"), room).unwrap_or(Point::new(70.0, 70.0));
                let format = element.text_of("format").unwrap_or_default().to_ascii_uppercase();
                // The first slot is at the middle of the side that the format names. The base game's
                // armour trees line up with their labels only so.
                let size = pair(element.get("size"), room).unwrap_or(slot);
                let origin = match &*format {
                    "UP" | "DOWN" => at.moved((size.x - slot.x) / 2.0, 0.0),
                    "LEFT" | "RIGHT" => at.moved(0.0, (size.y - slot.y) / 2.0),
                    _ => at,
                };
                if let Some(root) =
                    element.text_of("name").unwrap_or_default().strip_suffix("_tree")
                {
                    grids.insert(root.into(), Grid { origin, slot, format });
                }
            } else if element.key_is("instanttextboxtype") {
                self.captions.extend(
                    element
                        .text_of("text")
                        .filter(|text| !text.is_empty())
                        .map(|text| (text.into_owned(), at)),
                );
            } else if element.key_is("containerwindowtype") {
                self.gather(element, at, room, grids);
            }
        }
    }
}

/// An item's rectangle, relative to its slot.
fn item(snapshot: &Snapshot, name: &str) -> Result<Option<Rect>, SourceError> {
    let Some(found) = snapshot
        .definition(Kind::GUI, name)
        .or_else(|| snapshot.definition(Kind::NESTED_GUI, name))
    else {
        return Ok(None);
    };
    let script = found.file.script()?;
    let rect = script.node_at(found.span()).and_then(|node| {
        let (corner, size) = (
            pair(node.get("position"), SCREEN).unwrap_or_default(),
            pair(node.get("size"), SCREEN)?,
        );
        (size.x > 0.0 && size.y > 0.0).then(|| Rect::new(corner.x, corner.y, size.x, size.y))
    });
    Ok(rect)
}

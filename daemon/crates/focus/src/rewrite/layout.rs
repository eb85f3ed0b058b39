//! Everything that moves focuses. It writes `x` and `y`, and an anchor only where one is given.

use hoi4d_edit::{FileEdit, script_value};
use hoi4d_scene::layout::Cell;
use hoi4d_syntax::Node;
use hoi4d_tool::ToolError;
use schemars::JsonSchema;
use serde::Deserialize;

use super::editor::{Editor, set_entries};
use super::fields::{Fields, Place};
use crate::arrange::Beside;
use crate::board::{Board, Measures};
use crate::lint::collisions;
use crate::tree::{Tree, sum};
use crate::view::{Known, View};
use crate::{FOCUS_COMPACT_QUALITY_BLOCKED, FOCUS_PLACEMENT_INVALID};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Layout {
    layout_mode: Option<LayoutMode>,
    #[serde(default)]
    compact_focus_ids: Vec<String>,
    #[serde(default)]
    compact_branch_ids: Vec<String>,
    #[serde(default)]
    pub(super) pinned_focus_ids: Vec<String>,
    #[serde(default)]
    symmetry_groups: Vec<Symmetry>,
    placement: Option<Placement>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum LayoutMode {
    Authored,
    Compact,
    Engine,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Symmetry {
    center_focus_id: String,
    pairs: Vec<Pair>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Pair {
    left_focus_id: String,
    right_focus_id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Placement {
    focus_ids: Vec<String>,
    anchor_id: String,
    prefer_side: Option<Side>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Side {
    Left = -1,
    Either,
    Right,
}

impl Layout {
    /// Naming what to lay out is asking for it.
    pub(super) fn mode(&self) -> LayoutMode {
        let unstated = match self.known_focus() {
            _ if self.placement.is_some() || !self.symmetry_groups.is_empty() => LayoutMode::Engine,
            Some(_) => LayoutMode::Compact,
            None => LayoutMode::Authored,
        };
        self.layout_mode.unwrap_or(unstated)
    }

    /// The fields that play no part for this tree.
    pub(super) fn unread(&self, tree: &Tree<'_>) -> &'static [&'static str] {
        const FIELDS: &[&str] = &[
            "layoutMode",
            "compactFocusIds",
            "compactBranchIds",
            "pinnedFocusIds",
            "symmetryGroups",
            "placement",
        ];
        match self.mode() {
            LayoutMode::Authored => &FIELDS[1..],
            _ if tree.is_palette() => FIELDS,
            _ => &[],
        }
    }

    pub(super) fn known_focus(&self) -> Option<&str> {
        let placed = self.placement.iter().flat_map(|placement| &placement.focus_ids);
        self.compact_focus_ids
            .iter()
            .chain(&self.compact_branch_ids)
            .chain(placed)
            .next()
            .map(String::as_str)
    }

    /// A shared focus stays, since other trees have it too, and so does what it is anchored to.
    fn movable(&self, tree: &Tree<'_>) -> Result<Vec<usize>, ToolError> {
        let mut chosen = tree.reach(&tree.find_all(&self.compact_branch_ids)?, |it| {
            tree.children[it].iter().copied()
        });
        chosen.extend(tree.find_all(&self.compact_focus_ids)?);
        chosen.extend(tree.find_all(self.placement.as_ref().map_or(&[], |it| &it.focus_ids))?);
        let mut is_movable = vec![self.known_focus().is_none(); tree.len()];
        chosen.into_iter().for_each(|focus| is_movable[focus] = true);
        let shared = (0..tree.len()).filter(|&focus| !tree.owns(focus));
        let fixed = shared.flat_map(|focus| [Some(focus), tree.anchors[focus]]).flatten();
        fixed
            .chain(tree.find_all(&self.pinned_focus_ids)?)
            .for_each(|focus| is_movable[focus] = false);
        Ok((0..tree.len()).filter(|&focus| is_movable[focus]).collect())
    }
}

impl Editor {
    pub(super) fn measures(&mut self) -> Result<Measures, ToolError> {
        let snapshot = self.draft.settle()?;
        let tree = self.tree(&snapshot)?;
        let view = View::new(&tree, &Known::default());
        Ok(board_without(&tree, &view, &[]).measures())
    }

    /// Gives whether anything moved.
    pub(super) fn lay_out(&mut self, layout: &Layout) -> Result<bool, ToolError> {
        let snapshot = self.draft.settle()?;
        let tree = self.tree(&snapshot)?;
        if layout.mode() == LayoutMode::Authored || tree.is_palette() {
            return Ok(false);
        }
        let (view, movable) = (View::new(&tree, &Known::default()), layout.movable(&tree)?);
        let beside = match &layout.placement {
            Some(Placement { anchor_id, prefer_side, .. }) => Some(Beside {
                x: view.cells[tree.find(anchor_id)?].x,
                side: prefer_side.map_or(0, |side| side as i32),
            }),
            None => None,
        };
        let fresh = || {
            let mut board = board_without(&tree, &view, &movable);
            board.arrange(beside);
            board
        };
        let board = if !layout.symmetry_groups.is_empty() {
            let others = board_without(&tree, &view, &movable);
            let mut board = mirrored(&fresh(), others, &layout.symmetry_groups)?;
            board.arrange(beside);
            board
        } else if layout.mode() == LayoutMode::Compact && beside.is_none() {
            let authored = board_without(&tree, &view, &[]);
            let mut mended = authored.clone();
            let (fresh, ()) = rayon::join(fresh, || mended.mend(&movable));
            let boards = [authored, mended, fresh].into_iter();
            boards.min_by_key(|it| it.measures().cost()).expect("there are three")
        } else {
            fresh()
        };
        let has_moved = self.write_board(&tree, &view, &board)?;
        if tree.is_stand_in() && collisions(&self.draft.settle()?)? > collisions(&snapshot)? {
            let message = "the shared focuses would cover others in a tree that imports them";
            return Err(ToolError::new(FOCUS_COMPACT_QUALITY_BLOCKED, message));
        }
        Ok(has_moved)
    }

    /// Finds cells for the new focuses that have none, after moving the old ones that were given one.
    pub(super) fn place(
        &mut self,
        added: &[&Fields],
        updated: &[&Fields],
    ) -> Result<(), ToolError> {
        let snapshot = self.draft.settle()?;
        let tree = self.tree(&snapshot)?;
        let moves = updated
            .iter()
            .filter(|it| it.place.has_coordinates() || it.place.relative_to.is_some());
        let moves: Result<Vec<_>, ToolError> =
            moves.map(|it| Ok((tree.find(&it.id)?, &it.place))).collect();
        self.put(&tree, &moves?)?;
        let snapshot = self.draft.settle()?;
        let tree = self.tree(&snapshot)?;
        let (mut is_new, mut is_free) = (vec![false; tree.len()], vec![false; tree.len()]);
        for fields in added {
            let focus = tree.find(&fields.id)?;
            (is_new[focus], is_free[focus]) = (true, !fields.place.has_coordinates());
        }
        // For each, the free focus that it is, or that it hangs on by stated distances.
        let leaders = tree.along_anchors(|focus, anchor: Option<Option<usize>>| {
            if is_free[focus] { Some(focus) } else { anchor.flatten().filter(|_| is_new[focus]) }
        });
        let loose: Vec<_> = (0..tree.len()).filter(|&focus| leaders[focus].is_some()).collect();
        if loose.is_empty() {
            return Ok(());
        }
        let view = View::new(&tree, &Known::default());
        let mut board = board_without(&tree, &view, &loose);
        board.arrange(None);
        let followers = loose
            .iter()
            .filter_map(|&focus| Some((focus, leaders[focus].filter(|&it| it != focus)?)));
        if followers.clone().next().is_some() {
            let first = std::mem::replace(&mut board, board_without(&tree, &view, &loose));
            for (focus, leader) in followers {
                let distance = difference(view.cells[focus], view.cells[leader]);
                board.put(leader, first.cell(leader));
                board.put(focus, first.cell(leader).map(|cell| sum(cell, distance)));
            }
            board.arrange(None);
        }
        self.write_board(&tree, &view, &board).map(drop)
    }

    pub(super) fn move_focus(
        &mut self,
        tree: &Tree<'_>,
        focus: usize,
        place: &Place,
        alone: bool,
    ) -> Result<(), ToolError> {
        let before = View::new(tree, &Known::default());
        self.put(tree, &[(focus, place)])?;
        let is_free = !place.has_coordinates() && place.relative_to.is_none();
        if !is_free && !alone {
            return Ok(());
        }
        let snapshot = self.draft.settle()?;
        let tree = self.tree(&snapshot)?;
        let view = View::new(&tree, &Known::default());
        let mut board = Board::new(&tree, &view, before.cells.iter().copied().map(Some));
        board.put(focus, (!is_free).then(|| view.cells[focus]));
        board.arrange(None);
        self.write_board(&tree, &view, &board).map(drop)
    }

    /// Gives focuses the places that were stated. Those anchored to them follow, as in the game.
    fn put(&mut self, tree: &Tree<'_>, places: &[(usize, &Place)]) -> Result<(), ToolError> {
        let view = View::new(tree, &Known::default());
        let mut stated = vec![None; tree.len()];
        places.iter().for_each(|&(focus, place)| stated[focus] = Some(place));
        let shifts = tree.along_anchors(|focus, anchor: Option<Cell>| {
            let (carried, now) = (anchor.unwrap_or_default(), view.cells[focus]);
            let Some(place) = stated[focus].filter(|it| it.relative_to.is_none()) else {
                return carried;
            };
            Cell {
                x: place.x.map_or(carried.x, |x| x - now.x),
                layer: place.y.map_or(carried.layer, |y| y - now.layer),
            }
        });
        for &(focus, place) in places {
            let member = &tree.focuses[focus];
            let carried = tree.anchors[focus].map_or(Cell::default(), |anchor| shifts[anchor]);
            let mut cell = sum(member.cell, difference(shifts[focus], carried));
            if let Some(anchor) = &place.relative_to {
                let now = difference(view.cells[focus], view.cells[tree.find(anchor)?]);
                cell = Cell { x: place.x.unwrap_or(now.x), layer: place.y.unwrap_or(now.layer) };
            }
            self.change(member, |edit, block| {
                if let Some(anchor) = &place.relative_to {
                    let entry = format!("relative_position_id = {}", script_value(anchor));
                    set_entries(edit, block, "relative_position_id", &[entry]);
                }
                write_place(edit, block, member.cell, cell);
            })?;
        }
        Ok(())
    }

    /// Gives whether anything moved.
    fn write_board(
        &mut self,
        tree: &Tree<'_>,
        view: &View,
        board: &Board<'_>,
    ) -> Result<bool, ToolError> {
        let shift = |focus: usize| {
            board.cell(focus).map_or(Cell::default(), |it| difference(it, view.cells[focus]))
        };
        let has_moved = (0..tree.len()).any(|focus| shift(focus) != Cell::default());
        if let Some(cycle) = tree.anchor_cycles.first().filter(|_| has_moved) {
            let message =
                format!("`{}` is on a cycle of `relative_position_id`", tree.focuses[cycle[0]].id);
            return Err(ToolError::new(FOCUS_PLACEMENT_INVALID, message)
                .next("Break the cycle first: `move` the focus with another `relativeTo`."));
        }
        for (focus, member) in tree.focuses.iter().enumerate() {
            let own = difference(shift(focus), tree.anchors[focus].map_or(Cell::default(), shift));
            if own != Cell::default() {
                self.change(member, |edit, block| {
                    write_place(edit, block, member.cell, sum(member.cell, own))
                })?;
            }
        }
        Ok(has_moved)
    }
}

/// Leaves a coordinate that stays the same as it is written, which may be as a constant.
pub(super) fn write_place(edit: &mut FileEdit, block: Node<'_>, old: Cell, new: Cell) {
    for (key, old, new) in [("x", old.x, new.x), ("y", old.layer, new.layer)] {
        match block.all(key).last() {
            _ if old == new => {}
            Some(entry) => edit.replace(entry.value_span(), new.to_string()),
            None => edit.append(block, &format!("{key} = {new}")),
        }
    }
}

fn difference(a: Cell, b: Cell) -> Cell {
    Cell { x: a.x - b.x, layer: a.layer - b.layer }
}

fn board_without<'a>(tree: &'a Tree<'a>, view: &'a View, loose: &[usize]) -> Board<'a> {
    let mut board = Board::new(tree, view, view.cells.iter().copied().map(Some));
    loose.iter().for_each(|&focus| board.put(focus, None));
    board
}

/// Adds each group to `board`: its centre where `draft` has it, and its pairs at equal distances.
fn mirrored<'a>(
    draft: &Board<'a>,
    mut board: Board<'a>,
    groups: &[Symmetry],
) -> Result<Board<'a>, ToolError> {
    let tree = board.tree;
    for Symmetry { center_focus_id, pairs } in groups {
        let centre = tree.find(center_focus_id)?;
        let drafted = |focus: usize| draft.cell(focus).unwrap_or_default();
        let is_free = |board: &Board<'_>, cell: Cell| board.near(cell).next().is_none();
        let mut nearby = (drafted(centre).x..).map(|x| Cell { x, ..drafted(centre) });
        let middle = board
            .cell(centre)
            .or_else(|| nearby.find(|&cell| is_free(&board, cell)))
            .unwrap_or_default();
        board.put(centre, Some(middle));
        for Pair { left_focus_id, right_focus_id } in pairs {
            let (left, right) = (tree.find(left_focus_id)?, tree.find(right_focus_id)?);
            if left == right || board.cell(left).or(board.cell(right)).is_some() {
                let message = format!(
                    "`{left_focus_id}` and `{right_focus_id}` must be two focuses that are free to move, in one pair"
                );
                return Err(ToolError::new(FOCUS_PLACEMENT_INVALID, message));
            }
            let (a, b) = (drafted(left), drafted(right));
            let ends = |reach: i32| {
                [-reach, reach].map(|by| Cell { x: middle.x + by, layer: a.layer.max(b.layer) })
            };
            let mut wider = (((a.x - b.x).abs() + 1) / 2).max(1)..;
            let cells = ends(
                wider.find(|&reach| ends(reach).iter().all(|&it| is_free(&board, it))).unwrap_or(1),
            );
            board.put(left, Some(cells[0]));
            board.put(right, Some(cells[1]));
        }
    }
    Ok(board)
}

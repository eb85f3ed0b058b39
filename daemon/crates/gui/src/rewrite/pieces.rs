//! The parts of a helper once they are measured, and the ways of placing them.

use hoi4d_scene::Point;
use hoi4d_tool::{Object, ToolError};
use serde_json::{Value, json};

use super::fields;

/// A part whose size is known, and whose place is not yet.
pub(super) struct Piece {
    pub(super) name: String,
    pub(super) key: &'static str,
    pub(super) size: Point,
    pub(super) offset: Point,
    pub(super) fields: Object,
    pub(super) children: Vec<String>,
    pub(super) raw: Option<String>,
}

impl Piece {
    pub(super) fn script(self, at: Point) -> Result<String, ToolError> {
        if let Some(raw) = self.raw {
            return Ok(raw);
        }
        let position =
            json!({"x": (at.x + self.offset.x).round(), "y": (at.y + self.offset.y).round()});
        let mut all =
            Object::from_iter([("name".into(), self.name.into()), ("position".into(), position)]);
        for (key, value) in self.fields {
            match (all.get_mut(&key), value) {
                (Some(own @ Value::Object(_)), more @ Value::Object(_)) => {
                    hoi4d_tool::merge(own, more)
                }
                (_, value) => _ = all.insert(key, value),
            }
        }
        Ok(fields::block(self.key, fields::entries(&all)?.into_iter().chain(self.children)))
    }
}

/// Pieces with their corners, and the size of all.
pub(super) type Placed = (Vec<(Piece, Point)>, Point);

pub(super) fn scripts(placed: Vec<(Piece, Point)>) -> Result<Vec<String>, ToolError> {
    placed.into_iter().map(|(piece, at)| piece.script(at)).collect()
}

/// Each column is as wide, and each row as high, as its largest piece. Pieces are centred in height.
pub(super) fn table(pieces: Vec<Piece>, columns: usize, gap: f32, corner: Point) -> Placed {
    let columns = columns.clamp(1, pieces.len().max(1));
    let widest = |column| {
        pieces.iter().skip(column).step_by(columns).map(|it| it.size.x).fold(0.0, f32::max)
    };
    let widths: Vec<_> = (0..columns).map(widest).collect();
    let heights: Vec<_> = pieces
        .chunks(columns)
        .map(|row| row.iter().map(|it| it.size.y).fold(0.0, f32::max))
        .collect();
    let before =
        |sides: &[f32], count: usize| sides[..count].iter().map(|it| it + gap).sum::<f32>();
    let place = |(number, piece): (usize, Piece)| {
        let (column, row) = (number % columns, number / columns);
        let at = corner.moved(
            before(&widths, column),
            before(&heights, row) + (heights[row] - piece.size.y) / 2.0,
        );
        (piece, at)
    };
    let whole = |sides: &[f32]| (before(sides, sides.len()) - gap).max(0.0);
    (
        pieces.into_iter().enumerate().map(place).collect(),
        Point::new(whole(&widths), whole(&heights)),
    )
}

/// All at one corner.
pub(super) fn pile(pieces: Vec<Piece>, corner: Point) -> Placed {
    let grown = |all: Point, it: &Piece| {
        Point::new(all.x.max(it.offset.x + it.size.x), all.y.max(it.offset.y + it.size.y))
    };
    let size = pieces.iter().fold(Point::default(), grown);
    (pieces.into_iter().map(|piece| (piece, corner)).collect(), size)
}

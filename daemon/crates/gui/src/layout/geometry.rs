//! The rules that turn written positions and sizes into rectangles.

use hoi4d_scene::{Point, Rect};

use crate::element::{Element, Length, anchor};

/// The element's written position in pixels.
pub(crate) fn position(element: &Element, parent: Rect) -> Point {
    let along = |axis: usize, whole| element.position[axis].map_or(0.0, |it| it.within(whole));
    Point::new(along(0, parent.width), along(1, parent.height))
}

/// The written size, across and down. A negative one is a margin from the parent's far edge.
pub(crate) fn size(element: &Element, parent: Rect, position: Point) -> [Option<f32>; 2] {
    let axes = [
        (parent.width, element.orientation.x, element.origo.x, position.x),
        (parent.height, element.orientation.y, element.origo.y, position.y),
    ];
    [0, 1].map(|axis| {
        let (whole, orientation, origo, offset) = axes[axis];
        let start = whole * orientation + offset;
        // What is held by its far edge grows towards the near one, and what is centred grows both ways.
        let used = match origo {
            0.0 => start,
            1.0 => whole - start,
            _ => 0.0,
        };
        let resolve = |length: Length| match (length, length.within(whole)) {
            (_, pixels) if pixels < 0.0 => whole + pixels - used,
            (Length::Reach(_), pixels) => pixels - used,
            (_, pixels) => pixels,
        };
        let [written, least, most] =
            [element.size, element.least, element.most].map(|pair| pair[axis].map(resolve));
        let size = written.or(least)?.max(least.unwrap_or(0.0));
        Some(size.min(most.unwrap_or(f32::INFINITY)).max(0.0))
    })
}

/// The corner is the parent's point, plus the position, less the element's own point.
pub(crate) fn place(element: &Element, parent: Rect, position: Point, size: Point) -> Rect {
    let x = parent.x + parent.width * element.orientation.x + position.x - size.x * element.origo.x;
    let y =
        parent.y + parent.height * element.orientation.y + position.y - size.y * element.origo.y;
    Rect::new(x, y, size.x, size.y)
}

/// A container, grid box or list.
pub(crate) fn boxed(element: &Element, parent: Rect, position: Point, screen: Rect) -> Rect {
    let whole = if element.is_full_screen { [screen.width, screen.height] } else { [0.0; 2] };
    let [width, height] = size(element, parent, position);
    place(
        element,
        parent,
        position,
        Point::new(width.unwrap_or(whole[0]), height.unwrap_or(whole[1])),
    )
}

/// What a container's margin leaves to its elements.
pub(crate) fn inner(element: &Element, rect: Rect) -> Rect {
    let [left, top, right, bottom] = element.margin;
    let (width, height) = (rect.width - left - right, rect.height - top - bottom);
    Rect::new(rect.x + left, rect.y + top, width.max(0.0), height.max(0.0))
}

pub(crate) fn slot_size(grid: &Element, rect: Rect) -> Point {
    let side = |axis: usize, whole| grid.slot[axis].map_or(0.0, |it| it.within(whole));
    Point::new(side(0, rect.width), side(1, rect.height))
}

/// The slot of one of a grid box's rows. `format` names the point of the box at which the first
/// one lies. Without it that is the top's middle, which is what Kaiserreich's windows rely on.
pub(crate) fn slot(grid: &Element, rect: Rect, size: Point, number: usize) -> Rect {
    let (column, row) = match (grid.is_horizontal, grid.max_slots) {
        (Some(false), [_, rows]) | (None, [None, rows @ Some(_)]) => {
            let rows = rows.unwrap_or(usize::MAX);
            (number / rows, number % rows)
        }
        (_, [columns, rows]) => {
            let fitting = if rows == Some(1) { usize::MAX } else { (rect.width / size.x) as usize };
            let columns = columns.unwrap_or(fitting).max(1);
            (number % columns, number / columns)
        }
    };
    let from = match &*grid.format {
        "" | "up" => Point::new(0.5, 0.0),
        "down" => Point::new(0.5, 1.0),
        "left" => Point::new(0.0, 0.5),
        "right" => Point::new(1.0, 0.5),
        corner => anchor(corner).unwrap_or_default(),
    };
    let along = |share: f32, whole: f32, side: f32, at: usize| {
        (whole - side) * share + at as f32 * if share == 1.0 { -side } else { side }
    };
    let x = rect.x + along(from.x, rect.width, size.x, column);
    Rect::new(x, rect.y + along(from.y, rect.height, size.y, row), size.x, size.y)
}

/// Whether one rectangle holds another, give or take `slack` pixels.
pub(crate) fn holds(outer: Rect, inner: Rect, slack: f32) -> bool {
    let outer = outer.grown(slack);
    inner.x >= outer.x
        && inner.y >= outer.y
        && inner.right() <= outer.right()
        && inner.bottom() <= outer.bottom()
}

/// The share of `rect` that `other` covers.
pub(crate) fn covered(rect: Rect, other: Rect) -> f32 {
    rect.intersection(other)
        .map_or(0.0, |both| both.width * both.height / (rect.width * rect.height))
}

//! Prerequisite lines and exclusion marks.

use std::collections::{BTreeMap, BTreeSet};

use hoi4d_scene::{Colour, Figure, Point, Scene, theme};

use super::Drawing;
use super::plaque::PLAQUE_BOTTOM;

/// From the middle of an icon: where a line runs across, and where one ends behind the icon.
const BUS: f32 = PLAQUE_BOTTOM + 11.0;
const END: f32 = -30.0;
/// From the middle of an icon to where an exclusion's line starts.
const ICON_REACH: f32 = 54.0;
const EXCLUSION: Colour = Colour::hex(0xd8433b);

impl Drawing<'_> {
    /// Lines that share a stretch are merged, or the dots of one would fill the gaps of another.
    pub(super) fn draw_prerequisites(&self, scene: &mut Scene, scale: f32) {
        let showing = &self.situation.showing;
        // By solidity, direction and the coordinate that stays: the stretches along the other.
        let mut stretches: BTreeMap<(bool, bool, i64), Vec<(i64, i64)>> = BTreeMap::new();
        for child in showing.shown() {
            for (written, group) in
                self.tree.focuses[child].prerequisites.iter().zip(&self.tree.groups[child])
            {
                for &parent in group.iter().filter(|&&parent| showing.is_shown[parent]) {
                    let (from, to) = (self.centre(parent), self.centre(child));
                    let bus = from.y + BUS + (self.spacing.y - super::SPACING.y) / 2.0;
                    let parts = [
                        (false, from.x, from.y + PLAQUE_BOTTOM, bus),
                        (true, bus, from.x, to.x),
                        (false, to.x, bus, to.y + END),
                    ];
                    for (is_across, at, a, b) in parts.into_iter().filter(|part| part.2 != part.3) {
                        let key = (written.len() == 1, is_across, at as i64);
                        stretches.entry(key).or_default().push((a.min(b) as i64, a.max(b) as i64));
                    }
                }
            }
        }
        let width = (1.2 / scale).max(2.0);
        for ((is_solid, is_across, at), mut all) in stretches {
            all.sort_unstable();
            all.dedup_by(|next, kept| {
                let joins = next.0 <= kept.1;
                kept.1 = if joins { kept.1.max(next.1) } else { kept.1 };
                joins
            });
            for (start, end) in all {
                let point = |along: f32| {
                    if is_across {
                        Point::new(along, at as f32)
                    } else {
                        Point::new(at as f32, along)
                    }
                };
                let ends = vec![point(start as f32 - width / 2.0), point(end as f32 + width / 2.0)];
                let line = Figure::line(ends).stroked(theme::LINE, width);
                scene.add(if is_solid { line } else { line.dashed(2.0 * width, 2.0 * width) });
            }
        }
    }

    /// An arrow points at each focus that the other one rules out.
    pub(super) fn draw_exclusions(&self, scene: &mut Scene, scale: f32) {
        let (tree, showing) = (self.tree, &self.situation.showing);
        let shown = |focus: usize| {
            tree.exclusions[focus].iter().copied().filter(|&it| showing.is_shown[it])
        };
        let place = |focus: usize| (showing.cells[focus].x, showing.cells[focus].layer, focus);
        let pairs = showing
            .shown()
            .flat_map(|a| shown(a).map(move |b| if place(a) < place(b) { (a, b) } else { (b, a) }));
        let width = (1.2 / scale).max(2.5);
        for (left, right) in pairs.collect::<BTreeSet<_>>() {
            let (from, to) = (self.centre(left), self.centre(right));
            let is_between = |it: usize| {
                self.centre(it).y == from.y
                    && from.x < self.centre(it).x
                    && self.centre(it).x < to.x
            };
            // In a row of three, the marks between neighbours say it all.
            if from == to || from.y == to.y && shown(left).chain(shown(right)).any(is_between) {
                continue;
            }
            let length = (to.x - from.x).hypot(to.y - from.y);
            let (x, y) =
                ((to.x - from.x) / length * ICON_REACH, (to.y - from.y) / length * ICON_REACH);
            let (start, end) = (from.moved(x, y), to.moved(-x, -y));
            let line = Figure::line(vec![start, end]);
            scene.add(if from.y == to.y {
                line.stroked(EXCLUSION, width)
            } else {
                line.stroked(EXCLUSION.faded(0.5), width / 1.5).dashed(4.0 * width, 3.0 * width)
            });
            for (tail, tip, focus, other) in [(end, start, left, right), (start, end, right, left)]
            {
                if tree.exclusions[focus].contains(&other) {
                    scene.add(Figure::arrowhead(tail, tip, 4.5 * width).filled(EXCLUSION));
                }
            }
            let middle = Point::new((from.x + to.x) / 2.0, (from.y + to.y) / 2.0);
            scene.items.extend(self.badge("!", middle, 22.0, EXCLUSION));
        }
    }
}

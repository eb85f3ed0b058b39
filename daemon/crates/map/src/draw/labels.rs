//! The text on a map: names that do not cover each other, largest first, and the legend.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hashbrown::HashSet;
use hoi4d_scene::{
    Align, Colour, Figure, Font, Item, Label, Point, Rect, Scene, Wrap, plain, theme,
};

use super::{Drawing, Layer, View};
use crate::Id;
use crate::bitmap::Bounds;
use crate::map::Entity;

/// The side of the squares in which taken room is kept.
const CELL: f32 = 4.0;
const HALO: Colour = Colour::hex(0x101418).faded(0.85);
/// Less than this many pixels of the picture get no label.
const LEAST_ROOM: u32 = 330;

pub(super) struct Labels<'a> {
    drawing: &'a Drawing<'a>,
    view: View,
    taken: HashSet<(i32, i32)>,
    pub(super) items: Vec<Item>,
}

impl<'a> Labels<'a> {
    pub(super) fn new(drawing: &'a Drawing<'a>, view: View) -> Labels<'a> {
        Labels { drawing, view, taken: HashSet::new(), items: Vec::new() }
    }

    /// Keeps text off a marker.
    pub(super) fn reserve(&mut self, marker: Rect) {
        self.taken.extend(cells(marker));
    }

    /// Sets text at a point, or a line above or below, if it fits there and in `width`.
    pub(super) fn put(&mut self, text: &str, font: &Font, at: Point, width: f32) -> bool {
        let paragraph = self.drawing.art.paragraph(text, font, Wrap::NONE);
        let (frame, size) = (self.view.rect(), Point::new(paragraph.width(), paragraph.height()));

        let inside = |at: f32, size: f32, room: f32| at.min(room - size / 2.0).max(size / 2.0);
        let place = |lines: f32| {
            let y = inside(at.y + lines * font.line_height(), size.y, frame.height);
            Rect::around(Point::new(inside(at.x, size.x, frame.width), y), size.x, size.y)
        };
        let shifts = if self.view.zoom > 1.0 { &[0.0, -1.0, 1.0][..] } else { &[0.0] };
        let is_free =
            |rect: &Rect| size.x <= width && cells(*rect).all(|cell| !self.taken.contains(&cell));
        let Some(rect) = shifts.iter().map(|&lines| place(lines)).find(is_free) else {
            return false;
        };
        self.taken.extend(cells(rect));
        self.items.push(Label::centred(paragraph, rect.centre()).with_halo(HALO).into());
        true
    }

    /// Names what the layer shows, and then smaller things where there is room.
    pub(super) fn name_layer(&mut self, visible: &[u32]) {
        let (layer, zoom) = (self.drawing.layer, self.view.zoom);
        if layer.is_political() {
            self.name_countries(visible);
        }
        match layer {
            Layer::StrategicRegion => self.name_areas(Entity::StrategicRegion, visible),
            Layer::Province => {}
            _ if layer == Layer::State || zoom > 1.9 => self.name_areas(Entity::State, visible),
            _ => {}
        }
        if layer == Layer::Province || zoom > 3.9 {
            let colour = if layer == Layer::Province { theme::TEXT } else { Colour::hex(0xc9d2d8) };
            let font = Font::new(if zoom > 3.9 { 12.0 } else { 10.0 }, colour);
            let fills =
                self.drawing.colouring.fills.iter().zip(&self.drawing.ground.shapes.patches);
            for ((fill, patch), &room) in fills.zip(visible) {
                if room > LEAST_ROOM
                    && fill.province != 0
                    && let Some(at) = self.view.shown(patch.anchor)
                {
                    self.put(&fill.province.to_string(), &font, at, f32::INFINITY);
                }
            }
        }
    }

    /// The visible provinces of each group with their room, largest group first.
    fn groups<K: Ord>(
        &self,
        visible: &[u32],
        key: impl Fn(&super::layers::Fill) -> Option<K>,
    ) -> Vec<(K, (u32, Vec<Id>))> {
        let mut groups: BTreeMap<K, (u32, Vec<Id>)> = BTreeMap::new();
        let fills = self.drawing.colouring.fills.iter().zip(&self.drawing.ground.shapes.patches);
        for ((fill, patch), &room) in fills.zip(visible) {
            if let Some(key) = self.view.shown(patch.anchor).and_then(|_| key(fill)) {
                let group = groups.entry(key).or_default();
                group.0 += room;
                group.1.push(fill.province);
            }
        }
        let is_lit =
            |provinces: &[Id]| self.drawing.highlighted.binary_search(&provinces[0]).is_ok();
        let mut groups: Vec<_> =
            groups.into_iter().filter(|(_, group)| group.0 > LEAST_ROOM).collect();
        groups.sort_by_key(|(_, (room, provinces))| Reverse((is_lit(provinces), *room)));
        groups
    }

    /// Tries a long text and then a short one, sized for the room.
    fn name(
        &mut self,
        (room, provinces): &(u32, Vec<Id>),
        long: impl FnOnce() -> Option<String>,
        short: &str,
    ) {
        let Some(at) = self.drawing.ground.anchor(provinces).map(|it| self.view.point(it)) else {
            return;
        };
        let side = (*room as f32).sqrt();
        let font = Font::new((side / 7.0).clamp(10.0, 17.0).round(), theme::TEXT).bold();
        let long = (side > 34.0).then(long).flatten();
        if !long.is_some_and(|text| self.put(&text, &font, at, side * 1.7)) {
            self.put(short, &font, at, f32::INFINITY);
        }
    }

    fn name_areas(&mut self, entity: Entity, visible: &[u32]) {
        let (art, map) = (self.drawing.art, &self.drawing.ground.map);
        for (id, group) in self.groups(visible, |fill| map.areas(entity).holding(fill.province)) {
            let number = format!(" {id}");
            let long = || {
                Some(map.name_of(art, entity, id)?.trim_end_matches(&number).to_owned() + &number)
            };
            self.name(&group, long, &number[1..]);
        }
    }

    fn name_countries(&mut self, visible: &[u32]) {
        let (art, keys) = (self.drawing.art, &self.drawing.colouring.keys);
        let tagged = |fill: &super::layers::Fill| (fill.major != 0).then(|| fill.keys.clone());
        for (numbers, group) in self.groups(visible, tagged) {
            let tags = numbers
                .iter()
                .map(|&number| keys[number].name.as_str())
                .collect::<Vec<_>>()
                .join(" ");
            let long = || art.text(&tags).map(|name| format!("{} {tags}", plain(&name)));
            self.name(&group, || (numbers.len() == 1).then(long).flatten(), &tags);
        }
    }
}

fn cells(rect: Rect) -> impl Iterator<Item = (i32, i32)> {
    let along = |from: f32, to: f32| (from / CELL) as i32..=(to / CELL) as i32;
    along(rect.y + 2.0, rect.bottom() - 2.0)
        .flat_map(move |y| along(rect.x, rect.right()).map(move |x| (x, y)))
}

/// The layer's name and place, then the overlays and as many keys as fit, commonest first.
pub(super) fn legend(
    drawing: &Drawing<'_>,
    view: View,
    visible: &[u32],
    strip: Rect,
    scene: &mut Scene,
) {
    let mut rooms = vec![0u64; drawing.colouring.keys.len()];
    for (fill, &room) in drawing.colouring.fills.iter().zip(visible) {
        fill.keys.iter().for_each(|&key| rooms[key] += u64::from(room));
    }
    let mut keys: Vec<_> = drawing.colouring.keys.iter().zip(rooms).filter(|it| it.1 > 0).collect();
    keys.sort_by_key(|&(_, room)| Reverse(room));
    let entries = drawing.overlays.iter().map(|overlay| overlay.key());
    let selected = (!drawing.highlighted.is_empty()).then_some(("selected", theme::HIGHLIGHT));
    let entries: Vec<_> = entries
        .chain(selected)
        .chain(keys.iter().map(|(key, _)| (&*key.name, Colour::hex(key.colour))))
        .collect();

    let (font, line) = (Font::new(12.0, theme::TEXT), 19.0);
    let mut write = |text: &str, font: &Font, at: Point, swatch: Option<Colour>| {
        let paragraph = drawing.art.paragraph(text, font, Wrap::NONE);
        let width = paragraph.width();
        if let Some(colour) = swatch {
            scene.add(
                Figure::rect(Rect::around(at.moved(-10.0, 0.0), 12.0, 12.0))
                    .filled(colour)
                    .stroked(theme::BORDER, 1.0),
            );
        }
        scene.add(Label::new(paragraph, at, Align::Start, Align::Centre));
        width
    };
    let Bounds { x, y, .. } = view.window;
    let (right, bottom) = (view.window.right() - 1, view.window.bottom() - 1);
    let title = format!("{}   x {x} to {right}, y {y} to {bottom}", drawing.layer.title());
    let mut at = Point::new(8.0, strip.y + 13.0);
    at.x += write(&title, &font.clone().bold(), at, None) + 16.0;
    for (number, &(name, colour)) in entries.iter().enumerate() {
        let is_last_line = at.y + line > strip.bottom() - 8.0;
        let width = drawing.art.paragraph(name, &font, Wrap::NONE).width() + 30.0;
        if is_last_line && at.x + width + 70.0 > strip.right() {
            write(&format!("and {} more", entries.len() - number), &font, at, None);
            break;
        } else if at.x + width > strip.right() {
            at = Point::new(8.0, at.y + line);
        }
        write(name, &font, at.moved(16.0, 0.0), Some(colour));
        at.x += width;
    }
}

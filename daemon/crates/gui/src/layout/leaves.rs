//! The elements that hold no others: sprites, buttons and text.

use std::sync::Arc;

use hoi4d_eval::Entity;
use hoi4d_rules::Kind;
use hoi4d_scene::{Align, Colour, Figure, Font, Label, Point, Rect, Wrap, theme};

use super::{Around, Builder, Laid, Written, geometry};
use crate::binding::Role;
use crate::element::{Element, Type, align};
use crate::live::Site;
use crate::look::{Look, Pose, Tone};
use crate::scenario::State;
use crate::wording::Wording;

const USUAL_FONT: &str = "hoi_16mbs";

impl<'a> Builder<'a, '_> {
    pub(super) fn look(
        &mut self,
        name: &str,
        frame: Option<f32>,
        tone: Tone,
        site: &Site<'a>,
    ) -> Arc<Look> {
        let country =
            if let Entity::Country(tag) = &site.scopes.this { Some(&**tag) } else { None };
        let key =
            (format!("{name} {}", country.unwrap_or("")), frame.map(f32::to_bits), tone as u8);
        let seconds = self.live.scenario.animation_time_seconds.unwrap_or(0.0);
        let make = || Arc::new(Look::of(self.art, name, &Pose { frame, seconds, tone, country }));
        self.looks.entry(key).or_insert_with(make).clone()
    }

    fn state_of(&self, element: &Element) -> State {
        let own = self.live.scenario.element_states.get(&*element.name);
        own.copied().unwrap_or(self.live.scenario.state())
    }

    fn sprite_name(&mut self, element: &Element, site: &Site<'a>) -> Option<String> {
        if let Some(given) = self.live.given(site, &format!("{}.image", element.name)) {
            return given.as_str().map(Into::into);
        }
        let property = site.binding.as_ref().and_then(|it| it.block(&element.name, Role::Property));
        let Some(image) = property.and_then(|it| it.text_of("image")) else {
            return element.sprite.clone();
        };
        let Wording { text, is_exact } = self.live.word(self.art, &image, site);
        let is_usable =
            !text.is_empty() && (is_exact || self.art.snapshot.is_defined(Kind::SPRITE, &text));
        if is_usable { Some(text) } else { element.sprite.clone().or(Some(image.into())) }
    }

    pub(super) fn picture(&mut self, laid: &mut Laid<'a>, around: &Around<'a>, position: Point) {
        let (element, site) = (laid.element.clone(), &around.site);
        let mut tone = Tone::Normal;
        let frame = self.property(&element, "frame", site);
        laid.frame = frame.map_or(element.frame, |it| it.ok().or(element.frame));
        if element.kind.is_clickable() {
            let enabled = self.condition(&element, Role::Enabled, site);
            laid.enabled = enabled.known;
            tone = match self.state_of(&element) {
                State::Disabled | State::Locked => Tone::Grey,
                _ if !enabled.holds => Tone::Grey,
                State::Hover => Tone::Bright,
                State::Selected | State::Active | State::Completed => {
                    laid.frame = Some(2.0);
                    Tone::Normal
                }
                _ => Tone::Normal,
            };
        }
        let name = self.sprite_name(&element, site);
        let look = name.as_ref().map(|name| self.look(name, laid.frame, tone, site));
        let written = geometry::size(&element, around.room, position);
        let mut size = look.as_ref().map_or(Point::default(), |it| it.size);
        let is_background = element.kind == Type::Background;
        let mut is_measured = look.as_ref().is_none_or(|it| it.is_measured);
        if look.as_ref().is_none_or(|it| it.stretches()) {
            let whole = [around.room.width, around.room.height]
                .map(|it| Some(it).filter(|it| is_background && *it > 0.0));
            let [width, height] = [0, 1].map(|axis| written[axis].or(whole[axis]));
            size = Point::new(width.unwrap_or(size.x), height.unwrap_or(size.y));
            is_measured |= width.and(height).is_some() && !is_background;
        }
        size = Point::new(size.x * element.scale, size.y * element.scale);
        laid.rect = geometry::place(&element, around.room, position, size);
        laid.is_measured &= is_measured;
        laid.sprite = name.zip(look);
        if element.kind.is_clickable() {
            let mut room = laid.rect;
            self.write(laid, site, Wrap::NONE, |text| {
                // A button whose sprite is missing is at least as wide as its caption.
                if !is_measured && size.x < text.x {
                    size.x = (text.x + size.y).ceil();
                    room = geometry::place(&element, around.room, position, size);
                }
                (room, Align::Centre, Align::Centre)
            });
            laid.rect = room;
        }
        if let Some((_, look)) = laid.sprite.as_ref().filter(|_| laid.is_shown) {
            self.approximated.extend(look.note.map(String::from));
            if !is_measured {
                self.approximated.insert("missing sprites are boxes of a guessed size".into());
            }
            laid.items.splice(..0, look.item(element.kind, laid.rect));
        }
    }

    pub(super) fn text_box(&mut self, laid: &mut Laid<'a>, around: &Around<'a>, position: Point) {
        let element = laid.element.clone();
        let [width, height] =
            geometry::size(&element, around.room, position).map(|it| it.filter(|it| *it > 0.0));
        let border = element.border;
        let inner = |side: f32, border: f32| (side - 2.0 * border).max(1.0);
        // What the game does without a `maxWidth` is not known.
        let limit = width.or(Some(around.room.width).filter(|it| *it > 0.0));
        laid.is_measured &= width.is_some();
        let mut wrap = Wrap::at(limit.map_or(f32::INFINITY, |it| inner(it, border.x)));
        if element.kind == Type::EditBox {
            wrap.lines = 1;
            if laid.is_shown {
                laid.items.push(Figure::rect(laid.rect).stroked(theme::BORDER, 1.0).into());
            }
        } else if let Some(height) =
            height.filter(|_| element.is_fixed || element.scrollbars[1].is_some())
        {
            let line = self.font(&element).line_height();
            wrap.lines = ((inner(height, border.y) / line).round() as usize).max(1);
        }
        let mut rect = laid.rect;
        self.write(laid, &around.site, wrap, |text| {
            let size = Point::new(width.unwrap_or(text.x), height.unwrap_or(text.y));
            rect = geometry::place(&element, around.room, position, size);
            let (width, height) = (inner(size.x, border.x), inner(size.y, border.y));
            (
                Rect::new(rect.x + border.x, rect.y + border.y, width, height),
                align(&element.format),
                element.down,
            )
        });
        laid.rect = rect;
    }

    fn font(&mut self, element: &Element) -> Font {
        let name = element.font.as_deref().unwrap_or(USUAL_FONT);
        let make = || {
            let mut font = self.art.font(name);
            // These of the game's fonts are black, for paper.
            let is_dark = ["typewriter", "black", "newsfeed"].iter().any(|it| name.contains(it));
            if is_dark
                && !name.contains("inverted")
                && !self.art.snapshot.is_defined(Kind::FONT, name)
            {
                font.colour = Colour::BLACK;
            }
            font
        };
        self.fonts.entry_ref(name).or_insert_with(make).clone()
    }

    /// Sets an element's text. `room` gets its size, and gives its box and its alignments in that.
    fn write(
        &mut self,
        laid: &mut Laid<'a>,
        site: &Site<'a>,
        wrap: Wrap,
        room: impl FnOnce(Point) -> (Rect, Align, Align),
    ) {
        let element = laid.element.clone();
        let given = self.live.given(site, &format!("{}.text", element.name));
        let given = given.map(|it| it.as_str().map_or_else(|| it.to_string(), Into::into));
        let Some(key) = given.as_ref().or(element.text.as_ref()) else { return };
        let state = self.state_of(&element);
        let found =
            self.live.localised(self.art, key).filter(|_| state != State::MissingLocalisation);
        let lacks_key = found.is_none()
            && given.is_none()
            && is_key(key)
            && state != State::MissingLocalisation;
        if lacks_key {
            self.art.report_missing("localisation", key, None);
        }
        let Wording { mut text, is_exact } =
            self.live.word(self.art, found.as_ref().unwrap_or(key), site);
        if state == State::LongText {
            text = format!("{text} {text}");
        }
        let font = self.font(&element);
        let colour = element.text_colour.as_ref().map(|it| format!("§{it}")).unwrap_or_default();
        let set = |wrap| self.art.paragraph(&format!("{colour}{text}"), &font, wrap);
        let mut paragraph = set(Wrap::at(wrap.width));
        let (size, line_count) =
            (Point::new(paragraph.width(), paragraph.height()), paragraph.lines.len());
        if line_count > wrap.lines {
            paragraph = set(wrap);
        }
        let (room, across, down) = room(size);
        let anchor = room.corner().moved(room.width * across.share(), room.height * down.share());
        let mut label = Label::new(paragraph, anchor, across, down);
        let rect = Rect { height: size.y, ..label.rect() };
        let has_font = font.bitmap.is_some();
        if laid.is_shown && size.x > 0.0 {
            if !has_font {
                self.approximated.insert("text in an absent font has estimated widths".into());
                let is_dark = font.colour.0[..3].iter().all(|&part| part < 96);
                label.halo = Some(if is_dark {
                    Colour::hex(0xe8dfc8).faded(0.8)
                } else {
                    Colour::BLACK.faded(0.6)
                });
            }
            laid.items.push(label.into());
        }
        let (line_height, is_exact) = (font.line_height(), is_exact && !lacks_key);
        laid.text =
            Some(Written { text, rect, line_count, line_height, is_exact, has_font, lacks_key });
    }
}

/// Whether a text looks like a key, and not like words that are written in place.
fn is_key(text: &str) -> bool {
    text.contains(['_', '.'])
        && text.contains(|it: char| it.is_ascii_alphabetic())
        && text.chars().all(|it| it.is_ascii_alphanumeric() || "_.-".contains(it))
}

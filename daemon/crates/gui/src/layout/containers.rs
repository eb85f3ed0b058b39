//! Containers with their clipping and scrollbars, and the lists that fill grid boxes.

use std::sync::Arc;

use hoi4d_eval::{Entity, Reason, Truth};
use hoi4d_rules::Kind;
use hoi4d_scene::{Figure, Item, Point, Rect, theme};
use hoi4d_tool::ToolError;

use super::{Around, Builder, geometry};
use crate::binding::Role;
use crate::element::{Element, Type};
use crate::live::{MAX_ROWS, Site, Verdict};
use crate::look::Tone;
use crate::window::Found;

/// Of a scrollbar that is not defined.
const BAR_WIDTH: f32 = 12.0;

impl<'a> Builder<'a, '_> {
    pub(super) fn container(
        &mut self,
        element: &Arc<Element>,
        around: Around<'a>,
    ) -> Result<(), ToolError> {
        let (at, rect) = (self.elements.len() - 1, around.room);
        let (backgrounds, rest): (Vec<_>, Vec<_>) =
            element.children.iter().partition(|it| it.kind == Type::Background);
        for background in &backgrounds {
            self.lay(background, &around, true.into())?;
        }
        let view = geometry::inner(element, rect);
        let clips =
            element.clips && !backgrounds.is_empty() && view.width > 0.0 && view.height > 0.0;
        let scrolls = element.scrollbars.each_ref().map(|bar| clips && bar.is_some());
        let axis = usize::from(scrolls[1]);
        let offset = self.live.scenario.scroll_offsets.get(&*element.name);
        let offset = offset.filter(|_| scrolls[axis]).map_or(0.0, |it| it.max(0.0));
        let mut inside = Around {
            room: if axis == 1 { view.moved(0.0, -offset) } else { view.moved(-offset, 0.0) },
            scrolls: around.scrolls || scrolls[axis],
            ..around.clone()
        };
        if clips {
            let outer = around.clip.unwrap_or(view);
            inside.clip = Some(outer.intersection(view).unwrap_or(Rect { width: 0.0, ..view }));
        }
        let first = self.elements.len();
        for child in rest {
            self.lay(child, &inside, true.into())?;
        }
        self.attach(element, &inside)?;

        let content =
            self.elements[first..].iter().filter(|it| it.is_shown && it.element.kind != Type::Grid);
        let content = Rect::enclosing(content.map(|it| it.ink())).unwrap_or_default();
        let spare = [content.right() - view.right(), content.bottom() - view.bottom()];
        for (along, name) in element.scrollbars.iter().enumerate() {
            let done = if along == axis { offset } else { 0.0 };
            let Some(name) = name.as_ref().filter(|_| scrolls[along]) else { continue };
            if spare[along] + done > 0.5 || element.keeps_scrollbars {
                let own = Found::named(self.window.snapshot, Kind::NESTED_GUI, name)?
                    .map(|it| it.element);
                let size = own.as_ref().map(|it| crate::element::pixels(it.size));
                let width =
                    size.map(|it| if along == 1 { it.x } else { it.y }).filter(|it| *it > 0.0);
                let width = width.unwrap_or(BAR_WIDTH);
                let bar = match along {
                    1 => Rect::new(rect.right() - width, view.y, width, view.height),
                    _ => Rect::new(view.x, rect.bottom() - width, view.width, width),
                };
                let share = (done / (spare[along] + done).max(1.0)).min(1.0);
                let items = self.scrollbar(own.as_deref(), bar, share, &around.site);
                self.elements[at].overlay.extend(items);
            }
        }
        Ok(())
    }

    /// The windows of the scripted GUIs that have this container as their parent.
    fn attach(&mut self, element: &Element, inside: &Around<'a>) -> Result<(), ToolError> {
        let name = element.name.to_ascii_lowercase();
        // Taking them out ends a ring of parents.
        let names = [format!("{name}_instance"), name];
        let bindings: Vec<_> =
            names.iter().filter_map(|it| self.attached.remove(it)).flatten().collect();
        for binding in bindings {
            let Some(found) = Found::named(self.window.snapshot, Kind::GUI, &binding.window)?
            else {
                continue;
            };
            let site = self.live.site(Some(binding));
            let is_open = self.open(&site);
            if is_open.holds {
                self.prepare(&found.element, &site);
            }
            self.lay(
                &found.element,
                &Around { site, file: found.file, ..inside.clone() },
                is_open,
            )?;
        }
        Ok(())
    }

    /// A track with its slider `share` of the way along.
    pub(super) fn scrollbar(
        &mut self,
        own: Option<&Element>,
        rect: Rect,
        share: f32,
        site: &Site<'a>,
    ) -> Vec<Item> {
        self.approximated.insert("scrollbars are drawn as a track and a slider".into());
        let side = rect.width.min(rect.height);
        let slider = Rect::new(
            rect.x + (rect.width - side) * share,
            rect.y + (rect.height - side) * share,
            side,
            side,
        );
        let part = |(key, rect, colour): (&str, Rect, _)| {
            let part = own.and_then(|it| it.children.iter().find(|it| &*it.key == key));
            let look =
                part.and_then(|it| Some(self.look(it.sprite.as_ref()?, None, Tone::Normal, site)));
            let drawn = look.filter(|it| it.is_measured).and_then(|it| it.item(Type::Icon, rect));
            drawn.unwrap_or_else(|| {
                Figure::rounded(rect.grown(-side / 6.0), side / 3.0).filled(colour).into()
            })
        };
        [("track", rect, theme::BACKGROUND), ("slider", slider, theme::LINE)].map(part).into()
    }

    /// Kaiserreich's windows show two special cases: a slot's side of 1 stands for the entry's own,
    /// and in a slot of no size an entry is anchored to the screen.
    fn slot(&self, grid: &Element, rect: Rect, entry: &Element, number: usize) -> Rect {
        let written = geometry::slot_size(grid, rect);
        let [width, height] = geometry::size(entry, rect, Point::default());
        let side = |slot: f32, own: Option<f32>| own.filter(|_| slot == 1.0).unwrap_or(slot);
        let slot = geometry::slot(
            grid,
            rect,
            Point::new(side(written.x, width), side(written.y, height)),
            number,
        );
        if written == Point::default() { self.screen.moved(slot.x, slot.y) } else { slot }
    }

    pub(super) fn list(
        &mut self,
        element: &Arc<Element>,
        around: Around<'a>,
    ) -> Result<(), ToolError> {
        let (site, name, rect) = (&around.site, &*element.name, around.room);
        let list = site.binding.as_ref().and_then(|it| it.block(name, Role::List));
        let capacity =
            element.max_slots[0].zip(element.max_slots[1]).map(|(a, b)| a.saturating_mul(b));
        let (mut rows, are_samples) = self.live.rows(name, list, capacity, site);
        rows.truncate(capacity.unwrap_or(usize::MAX));
        if rows.len() > MAX_ROWS {
            rows.truncate(MAX_ROWS);
            self.approximated.insert(format!("`{name}` is cut to {MAX_ROWS} rows"));
        } else if are_samples && self.live.is_assuming {
            self.approximated.insert(format!("`{name}` has {} sample rows", rows.len()));
        }
        let exists = || match are_samples {
            true => Verdict {
                known: Truth::Unknown(Reason::other(format!("the rows of `{name}` are samples"))),
                ..true.into()
            },
            false => true.into(),
        };
        let mut next = rect.moved(element.border.x, element.border.y);
        for (number, row) in rows.iter().enumerate() {
            let site = self.live.enter_row(list, (number, row), site);
            let given = row.values.and_then(|it| it.get("entryContainer")?.as_str());
            let is_country = matches!(site.scopes.this, Entity::Country(_));
            let mut keys = ["entry_container", "country_scope_entry_container"];
            keys.rotate_left(usize::from(is_country));
            let written = keys.iter().find_map(|key| list?.text_of(key));
            let entry = self
                .live
                .word(self.art, given.or(written.as_deref()).unwrap_or_default(), &site)
                .text;
            let Some(found) = Found::named(self.window.snapshot, Kind::GUI, &entry)? else {
                self.live.unresolved.insert(format!("`{name}` has no entry container `{entry}`"));
                continue;
            };
            let mut holders = std::iter::successors(around.parent, |&at| self.elements[at].parent);
            if holders.any(|at| Arc::ptr_eq(&self.elements[at].element, &found.element)) {
                self.approximated.insert(format!("`{entry}` is not repeated inside itself"));
                break;
            }
            let room = match element.kind {
                Type::Grid => self.slot(element, rect, &found.element, number),
                _ => next,
            };
            let at = self.elements.len();
            self.lay(
                &found.element,
                &Around { site, file: found.file, room, ..around.clone() },
                exists(),
            )?;
            let taken = self.elements[at].rect;
            next = match element
                .is_horizontal
                .unwrap_or(&*element.key == "overlappingelementsboxtype")
            {
                true => next.moved(taken.width + element.spacing, 0.0),
                false => next.moved(0.0, taken.height + element.spacing),
            };
        }
        Ok(())
    }
}

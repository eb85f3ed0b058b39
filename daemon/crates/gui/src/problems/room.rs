//! What does not fit: text in its box, an element in its container, or the window on the screen.

use hoi4d_scene::Rect;

use super::{GUI_ACCIDENTAL_CLIPPING, GUI_RESOLUTION_DRIFT, GUI_TEXT_OVERFLOW, Problems, SLACK};
use crate::binding::Role;
use crate::element::Type;
use crate::layout::Laid;
use crate::layout::geometry::{covered, holds};

impl<'a> Problems<'a, '_> {
    /// Without its font, a text is too large for certain only if it is far too large.
    pub(super) fn overflow(&mut self, laid: &Laid<'a>) {
        let Some(text) = laid.text.as_ref().filter(|it| it.is_exact) else { return };
        let (element, rect) = (&laid.element, laid.rect);
        let (width, height) = (text.rect.width.round(), text.rect.height.round());
        let is_wrapped =
            element.kind == Type::Text && text.line_count > 1 && element.scrollbars[1].is_none();
        if element.kind.is_clickable() && laid.is_measured && width > rect.width && rect.width > 0.0
        {
            let is_sure = text.has_font || width > 1.3 * rect.width;
            let message = format!("the text is {width} wide on a button of {}", rect.width.round());
            self.report(GUI_TEXT_OVERFLOW, laid, is_sure, message);
        } else if is_wrapped && height > rect.height + text.line_height / 2.0 {
            let is_far = height > 2.0 * (rect.height + text.line_height);
            let is_sure = text.has_font || is_far && element.is_fixed;
            let (lines, room) = (text.line_count, rect.height.round());
            let fate = if element.is_fixed { "the rest is cut" } else { "it runs over" };
            let message =
                format!("{lines} lines need a height of {height} and have {room}; {fate}");
            self.report(GUI_TEXT_OVERFLOW, laid, is_sure, message);
        }
    }

    pub(super) fn clipping(&mut self, laid: &Laid<'a>) {
        let Some(clip) = laid.clip.filter(|&clip| !holds(clip, laid.ink(), SLACK)) else { return };
        // A sprite that script moves is usually a bar that slides under its frame.
        let property =
            laid.binding.as_ref().and_then(|it| it.block(&laid.element.name, Role::Property));
        let is_moved = property.is_some_and(|it| it.get("x").or(it.get("y")).is_some());
        let is_known = laid.is_measured && laid.text.as_ref().is_none_or(|it| it.is_exact);
        if laid.scrolls || laid.items.is_empty() || is_moved || !is_known {
            return;
        }
        let lost = 1.0 - covered(laid.ink(), clip);
        let is_decoration = laid.text.is_none() && !laid.element.kind.is_clickable();
        if !is_decoration || lost > 0.25 {
            let has_font = laid.text.as_ref().is_none_or(|it| it.has_font);
            let message = format!("{:.0}% of it is outside a container that clips", lost * 100.0);
            self.report(
                GUI_ACCIDENTAL_CLIPPING,
                laid,
                has_font && !is_decoration || lost == 1.0,
                message,
            );
        }
    }

    pub(super) fn off_screen(&mut self) {
        let layout = self.layout;
        // Buttons are parked off the screen for the sake of their keys.
        let is_parked = layout.elements[1..].iter().all(|it| it.element.has_shortcut);
        if is_parked || !layout.is_on_screen || self.window.own_binding().is_none() {
            return;
        }
        let is_content = |it: &&Laid<'_>| {
            it.is_shown && it.is_measured && (it.text.is_some() || it.has_effect())
        };
        let content = layout.elements.iter().filter(is_content).filter_map(Laid::seen);
        let (extent, screen) = (Rect::enclosing(content).or(layout.extent()), layout.screen.rect());
        if let Some(extent) = extent.filter(|&it| !holds(screen, it, SLACK)) {
            let lost = (1.0 - covered(extent, screen)) * 100.0;
            // Many windows are knowingly made too large for a small screen.
            let is_sure = lost > if screen.width >= 1920.0 { 5.0 } else { 50.0 };
            let message =
                format!("{lost:.0}% of its content is off the screen at {}", layout.screen.label());
            self.report(GUI_RESOLUTION_DRIFT, &layout.elements[0], is_sure, message);
        }
    }
}

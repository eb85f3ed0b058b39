//! Faults between two elements, where one lies over the other.

use hoi4d_eval::Truth;
use hoi4d_scene::{Align, Rect};
use hoi4d_tool::Rule;

use super::{
    GUI_CONFLICTING_CLICK_REGIONS, GUI_INVISIBLE_CLICK_BLOCKER, GUI_TEXT_OFF_CENTRE,
    GUI_UNRESOLVED_VISIBILITY_OVERLAP, GUI_VISIBLE_OVERLAP, Problems, SLACK,
};
use crate::element::{Type, align};
use crate::layout::Laid;
use crate::layout::geometry::{covered, holds};

/// Elements that are compared with each other. Rows past the second repeat the first two.
const MAX_COMPARED: usize = 2000;

/// Two elements whose rectangles meet.
struct Pair<'a, 'b> {
    below: &'b Laid<'a>,
    above: &'b Laid<'a>,
    /// What clipping leaves of the lower one.
    region: Rect,
    both: Rect,
}

impl Pair<'_, '_> {
    fn is_visible(&self) -> bool {
        self.below.visible == Truth::Yes && self.above.visible == Truth::Yes
    }
}

impl<'a> Problems<'a, '_> {
    pub(super) fn overlaps(&mut self) {
        let is_compared = |it: &&Laid<'_>| {
            let has_content = it.sprite.is_some() || it.text.is_some();
            it.is_shown && it.is_measured && has_content && it.row.is_none_or(|row| row < 2)
        };
        let all: Vec<_> =
            self.layout.elements.iter().filter(is_compared).take(MAX_COMPARED).collect();
        for (at, &below) in all.iter().enumerate() {
            self.centring(below, &all[..at]);
            let Some(region) = below.region() else { continue };
            let is_button =
                below.element.kind.is_clickable() && below.takes_clicks() && below.has_effect();
            for &above in &all[at + 1..] {
                let Some(both) = above.region().and_then(|it| it.intersection(region)) else {
                    continue;
                };
                let pair = Pair { below, above, region, both };
                if !is_button || !above.takes_clicks() {
                    self.texts(&pair);
                } else if above.element.kind.is_clickable() {
                    self.buttons(&pair);
                } else {
                    self.blocker(&pair);
                }
            }
        }
    }

    fn overlap(
        &mut self,
        rule: &'static Rule,
        pair: &Pair<'a, '_>,
        is_sure: bool,
        message: String,
    ) {
        match pair.is_visible() {
            true => self.report(rule, pair.above, is_sure, message),
            false => self.report(GUI_UNRESOLVED_VISIBILITY_OVERLAP, pair.above, false, message),
        }
    }

    fn buttons(&mut self, pair @ &Pair { below, above, region, both }: &Pair<'a, '_>) {
        let share = covered(region, both);
        // A small button on a large one, such as a card's, is meant.
        let is_meant = share <= 0.5 && holds(region, above.rect, SLACK);
        if both.width.min(both.height) > SLACK && !is_meant {
            let message = format!("it covers {:.0}% of `{}`", share * 100.0, below.element.name);
            self.overlap(GUI_CONFLICTING_CLICK_REGIONS, pair, share > 0.2, message);
        }
    }

    fn blocker(&mut self, pair @ &Pair { below, above, region, both }: &Pair<'a, '_>) {
        if covered(region, both) <= 0.5 || above.element.kind == Type::Background {
            return;
        }
        let is_unseen = match (&above.sprite, &above.text) {
            (Some((_, look)), _) => look.is_clear_at(above.rect, both.centre()),
            (_, text) => text.as_ref().is_some_and(|it| covered(it.rect, region) == 0.0),
        };
        if is_unseen {
            let is_blank = above.sprite.as_ref().is_some_and(|it| it.1.is_blank());
            let message =
                format!("it lies over `{}` and is not `alwaystransparent`", below.element.name);
            self.report(GUI_INVISIBLE_CLICK_BLOCKER, above, pair.is_visible() && is_blank, message);
        }
    }

    fn texts(&mut self, pair @ &Pair { below, above, .. }: &Pair<'a, '_>) {
        let [Some(first), Some(second)] = [below, above]
            .map(|laid| laid.text.as_ref().filter(|it| it.is_exact && laid.sprite.is_none()))
        else {
            return;
        };
        let Some(both) = below.ink().intersection(above.ink()) else { return };
        let is_large = both.width > 2.0 * SLACK
            && both.height > first.line_height.min(second.line_height) / 2.0;
        // The same text twice is a shadow.
        if is_large && first.text != second.text {
            let is_level = (first.rect.y - second.rect.y).abs() < first.line_height / 2.0;
            let is_sure = first.has_font && second.has_font || both.width > 40.0 && is_level;
            let message = format!("its text is drawn over that of `{}`", below.element.name);
            self.overlap(GUI_VISIBLE_OVERLAP, pair, is_sure, message);
        }
    }

    /// Compares a centred line with the last small plate that is drawn behind it.
    fn centring(&mut self, laid: &Laid<'a>, earlier: &[&Laid<'a>]) {
        let Some(text) =
            laid.text.as_ref().filter(|it| it.line_count == 1 && laid.sprite.is_none())
        else {
            return;
        };
        let plate =
            earlier.iter().rfind(|it| it.sprite.is_some() && holds(it.rect, text.rect, SLACK));
        let Some(plate) = plate.filter(|it| it.rect.height < 3.0 * text.line_height) else {
            return;
        };
        let off = (text.rect.centre().x - plate.rect.centre().x).round();
        if align(&laid.element.format) == Align::Centre
            && off.abs() > SLACK
            && off.abs() < plate.rect.width / 8.0
        {
            let side = if off > 0.0 { "right" } else { "left" };
            let message = format!(
                "it is {} pixels {side} of the middle of `{}`",
                off.abs(),
                plate.element.name
            );
            self.report(GUI_TEXT_OFF_CENTRE, laid, false, message);
        }
    }
}

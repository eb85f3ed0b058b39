//! What is wrong with a window as it is laid out. A finding that rests on a guess is only a note.

use hoi4d_eval::Truth;
use hoi4d_rules::Kind;
use hoi4d_scene::{Align, Art, Rect};
use hoi4d_tool::{Finding, Rule, Severity, ToolError};

use crate::element::{Type, align, anchor, last};
use crate::layout::geometry::{covered, holds};
use crate::layout::{Laid, Layout};
use crate::lint::{self, GUI_VALUE_MALFORMED};
use crate::scenario::{Scenario, Screen};
use crate::window::Window;

hoi4d_tool::rules! { pub(crate),
    GUI_MISSING_SPRITE: Warning, Reference, "An element's sprite, or that sprite's texture, is in no loaded layer.",
        "Correct the name, or define the sprite. Without the base game, it may be one of the game's.";
    GUI_TEXTURE_UNSUPPORTED: Warning, Rendering, "A texture file cannot be decoded.",
        "Save it again as DDS, PNG or TGA.";
    GUI_MISSING_FONT: Warning, Reference, "An element's font is in no loaded layer.",
        "Correct the name. Without the base game, it may be one of the game's.";
    GUI_MISSING_LOCALISATION: Warning, Reference, "A text or tooltip key has no text, so the game shows the key.",
        "Add it with `localisation_write`, or with `texts` in `gui_rewrite`.";
    GUI_BUTTON_EFFECT_MISSING: Warning, Design, "A button has no effect in its scripted GUI.",
        "Add `NAME_click` to the effects, or make it an `iconType`.";
    GUI_TEXT_OVERFLOW: Warning, Layout, "A text needs more room than its box or button has.",
        "Raise `maxWidth` or `maxHeight`, choose a smaller font, or shorten the text.";
    GUI_TEXT_OFF_CENTRE: Info, Layout, "A centred text is a little off the middle of the plate behind it.",
        "Move it by the distance that the message gives.";
    GUI_ACCIDENTAL_CLIPPING: Warning, Layout, "A container cuts off an element, and cannot be scrolled to it.",
        "Move the element, enlarge the container, or set `clipping = no`.";
    GUI_VISIBLE_OVERLAP: Warning, Layout, "Two texts are drawn over each other.",
        "Move one, or give them triggers that exclude each other.";
    GUI_UNRESOLVED_VISIBILITY_OVERLAP: Info, Layout, "Two texts or buttons overlap if both are visible, which the scenario leaves open.",
        "Give the facts that their triggers test.";
    GUI_CONFLICTING_CLICK_REGIONS: Warning, Layout, "Two buttons overlap, and the later one takes the clicks.",
        "Move one, or give them triggers that exclude each other.";
    GUI_INVISIBLE_CLICK_BLOCKER: Warning, Layout, "Something that cannot be seen there lies over a button and takes its clicks.",
        "Give it `alwaystransparent = yes`, or write it before the button.";
    GUI_RESOLUTION_DRIFT: Warning, Layout, "Part of the window is off the screen at a common resolution.",
        "Anchor it with `orientation` and `origo`, or make it smaller.";
    GUI_KEY_REFUSED_BY_ENGINE: Warning, Validation, "An element has a key that looks like a slip for one that the game reads.",
        "Use the key that the message names.";
    GUI_CONTEXT_MISMATCH: Warning, Design, "A decision category shows a scripted GUI whose context is another.",
        "Write `context_type = decision_category`.";
    GUI_COST_MISMATCH: Warning, Design, "A scenario's `guiCosts` and `scriptCosts` disagree.",
        "Make the text show what the effect takes.";
    GUI_EXPECTATION_FAILED: Error, Layout, "One of a scenario's `expectations` does not hold, or cannot be decided.",
        "Mend the window, or give the facts that the message asks for.";
}

const COMMON_SCREENS: [Screen; 3] =
    [Screen::new(1920, 1080), Screen::new(2560, 1440), Screen::new(1366, 768)];
/// Pixels by which things may touch or stick out.
const SLACK: f32 = 4.0;
/// Elements that are compared with each other. Rows past the second repeat the first two.
const MAX_COMPARED: usize = 2000;

const KEYS: &str = "name position size orientation origo spriteType quadTextureSprite frame scale font \
    text buttonText buttonFont maxWidth maxHeight format fixedsize borderSize alwaystransparent \
    allwaystransparent pdx_tooltip pdx_tooltip_delayed centerposition clicksound oversound shortcut \
    clipping moveable slotsize max_slots_horizontal max_slots_vertical verticalScrollbar margin \
    horizontalScrollbar vertical_alignment background containerWindowType iconType buttonType \
    instantTextBoxType gridBoxType show_position hide_position no_clicksound";

pub(crate) struct Problems<'a, 'b> {
    window: &'b Window<'a>,
    layout: &'b Layout<'a>,
    findings: Vec<Finding>,
}

impl<'a, 'b> Problems<'a, 'b> {
    pub(crate) fn of(
        window: &'b Window<'a>,
        layout: &'b Layout<'a>,
        scenario: &Scenario,
        art: &Art<'_>,
    ) -> Result<Vec<Finding>, ToolError> {
        let findings = crate::expect::failures(layout, scenario);
        let mut problems = Problems { window, layout, findings };
        problems.script()?;
        let missing = art.missing();
        for laid in layout.elements.iter().filter(|it| it.row.is_none_or(|row| row < MAX_COMPARED))
        {
            problems.assets(laid, &missing);
            if laid.row.is_none_or(|row| row == 0) {
                problems.keys(laid)?;
            }
            if laid.is_shown {
                problems.fit(laid);
            }
        }
        problems.overlaps();
        problems.off_screen(layout);
        Ok(problems.findings)
    }

    /// The window at the other common resolutions.
    pub(crate) fn on_other_screens(
        window: &Window<'_>,
        scenario: &Scenario,
        art: &Art<'_>,
    ) -> Result<Vec<Finding>, ToolError> {
        let mut findings = Vec::new();
        for screen in
            COMMON_SCREENS.into_iter().filter(|it| it.label() != scenario.screen().label())
        {
            let scenario =
                Scenario { resolution: Some(screen), ui_scale: None, ..scenario.clone() };
            let layout = Layout::of(window, &scenario, art)?;
            let mut problems = Problems { window, layout: &layout, findings: Vec::new() };
            problems.off_screen(&layout);
            findings.extend(problems.findings);
        }
        Ok(findings)
    }

    fn report(&mut self, rule: &'static Rule, laid: &Laid<'_>, is_sure: bool, message: String) {
        let mut finding =
            Finding::new(rule, laid.file, laid.element.place(), laid.element.name.clone(), message);
        if !is_sure {
            finding.severity = Severity::Info;
        }
        self.findings.push(finding);
    }

    fn script(&mut self) -> Result<(), ToolError> {
        let (window, root) = (self.window, &self.layout.elements[0]);
        let malformed = lint::malformed(root.file)?.into_iter();
        self.findings.extend(malformed.filter(|it| root.element.span.covers(it.span)));
        let Some(binding) = window.own_binding() else { return Ok(()) };
        self.findings.extend(lint::handlers(window.snapshot, binding)?);
        if let Some(category) =
            window.categories().first().filter(|_| binding.context != "decision_category")
        {
            let message = format!(
                "`{}` shows `{}`, whose context is `{}`",
                category.id(),
                binding.id,
                binding.context
            );
            self.findings.push(Finding::new(
                GUI_CONTEXT_MISMATCH,
                binding.file,
                (binding.node().span(), binding.line),
                &*binding.id,
                message,
            ));
        }
        Ok(())
    }

    fn assets(&mut self, laid: &Laid<'a>, missing: &[hoi4d_scene::Missing]) {
        let (snapshot, element) = (self.window.snapshot, &laid.element);
        let is_sure = snapshot.has_game();
        let lacking =
            |kind, name: &str| missing.iter().find(|it| it.kind == kind && it.name == name);
        if let Some((name, look)) = &laid.sprite {
            if lacking("sprite", name).is_some() {
                self.report(
                    GUI_MISSING_SPRITE,
                    laid,
                    is_sure,
                    format!("no loaded file defines `{name}`"),
                );
            }
            for texture in look.textures.iter().filter_map(|path| lacking("texture", path)) {
                let path = &texture.name;
                match &texture.problem {
                    Some(why) => {
                        self.report(GUI_TEXTURE_UNSUPPORTED, laid, true, format!("`{path}`: {why}"))
                    }
                    None => self.report(
                        GUI_MISSING_SPRITE,
                        laid,
                        is_sure,
                        format!("`{name}` lacks its texture `{path}`"),
                    ),
                }
            }
        }
        if let Some(font) = element
            .font
            .as_ref()
            .filter(|it| laid.text.is_some() && !snapshot.is_defined(Kind::FONT, it))
        {
            self.report(
                GUI_MISSING_FONT,
                laid,
                is_sure,
                format!("no loaded file defines `{font}`"),
            );
        }
        let text =
            element.text.as_ref().filter(|_| laid.text.as_ref().is_some_and(|it| it.lacks_key));
        let tooltip = element
            .tooltip
            .as_ref()
            .filter(|it| !it.contains(['[', ' ']) && !snapshot.is_defined(Kind::LOCALISATION, it));
        for key in text.into_iter().chain(tooltip) {
            self.report(
                GUI_MISSING_LOCALISATION,
                laid,
                is_sure,
                format!("no loaded file defines `{key}`"),
            );
        }
        let is_driven = laid.binding.is_some() && element.kind == Type::Button;
        if is_driven && !laid.has_effect() && !element.acts_alone && !element.lets_clicks_through {
            // Without a caption, a button is often just an icon with a tooltip.
            let message = format!("no effect is named `{}_click`", element.name);
            self.report(
                GUI_BUTTON_EFFECT_MISSING,
                laid,
                element.text.is_some() && element.tooltip.is_none(),
                message,
            );
        }
    }

    fn keys(&mut self, laid: &Laid<'a>) -> Result<(), ToolError> {
        let script = laid.file.script()?;
        let Some(node) = script.node_at(laid.element.span) else { return Ok(()) };
        for key in ["orientation", "origo"] {
            if let Some(word) = last(node, key)
                .and_then(|it| it.resolved())
                .filter(|it| anchor(&it.text()).is_none())
            {
                let message = format!("`{key} = {}` is drawn as `upper_left`", word.text());
                self.report(GUI_VALUE_MALFORMED, laid, false, message);
            }
        }
        let keys = node.children().filter(|it| Type::of(*it).is_none()).filter_map(|it| it.key());
        for key in keys.filter(|key| key.bytes.len() > 4 && !KEYS.split(' ').any(|it| key.is(it))) {
            let key = key.text();
            if let Some(meant) =
                KEYS.split(' ').find(|it| hoi4d_syntax::edits_between(it, &key) == 1)
            {
                self.report(
                    GUI_KEY_REFUSED_BY_ENGINE,
                    laid,
                    true,
                    format!("`{key}` should be `{meant}`"),
                );
            }
        }
        Ok(())
    }

    fn fit(&mut self, laid: &Laid<'a>) {
        let (element, rect) = (&laid.element, laid.rect);
        let mut is_sure = laid.is_measured;
        if let Some(text) = &laid.text {
            if !text.is_exact {
                return;
            }
            is_sure &= text.has_font;
            let (width, height) = (text.rect.width.round(), text.rect.height.round());
            if element.kind.is_clickable()
                && laid.is_measured
                && width > rect.width
                && rect.width > 0.0
            {
                let message =
                    format!("the text is {width} wide on a button of {}", rect.width.round());
                self.report(
                    GUI_TEXT_OVERFLOW,
                    laid,
                    text.has_font || width > 1.3 * rect.width,
                    message,
                );
            } else if element.kind == Type::Text
                && text.line_count > 1
                && element.scrollbars[1].is_none()
                && height > rect.height + text.line_height / 2.0
            {
                let fate = if element.is_fixed { "the rest is cut" } else { "it runs over" };
                let message = format!(
                    "{} lines need a height of {height} and have {}; {fate}",
                    text.line_count,
                    rect.height.round()
                );
                let is_far = height > 2.0 * (rect.height + text.line_height);
                self.report(
                    GUI_TEXT_OVERFLOW,
                    laid,
                    text.has_font || is_far && element.is_fixed,
                    message,
                );
            }
        }
        // A sprite that script moves is usually a bar that slides under its frame.
        let is_moved = laid
            .binding
            .as_ref()
            .and_then(|it| it.block(&element.name, crate::binding::Role::Property));
        let is_moved = is_moved.is_some_and(|it| it.get("x").or(it.get("y")).is_some());
        if let Some(clip) =
            laid.clip.filter(|_| !laid.scrolls && !laid.items.is_empty() && !is_moved)
            && laid.is_measured
            && !holds(clip, laid.ink(), SLACK)
        {
            let lost = 1.0 - covered(laid.ink(), clip);
            let is_decoration = laid.text.is_none() && !element.kind.is_clickable();
            if !is_decoration || lost > 0.25 {
                let message =
                    format!("{:.0}% of it is outside a container that clips", lost * 100.0);
                self.report(
                    GUI_ACCIDENTAL_CLIPPING,
                    laid,
                    is_sure && !is_decoration || lost == 1.0,
                    message,
                );
            }
        }
    }

    fn overlaps(&mut self) {
        let all = self
            .layout
            .elements
            .iter()
            .filter(|it| it.is_shown && it.is_measured && it.row.is_none_or(|row| row < 2));
        let all: Vec<_> =
            all.filter(|it| it.sprite.is_some() || it.text.is_some()).take(MAX_COMPARED).collect();
        let area = |it: &Laid<'_>| it.rect.intersection(it.clip.unwrap_or(it.rect));
        let is_button =
            |it: &Laid<'_>| it.element.kind.is_clickable() && it.takes_clicks() && it.has_effect();
        for (at, &below) in all.iter().enumerate() {
            self.centring(below, &all[..at]);
            let (Some(region), name) = (area(below), &below.element.name) else { continue };
            for &above in &all[at + 1..] {
                let Some(both) = area(above).and_then(|it| it.intersection(region)) else {
                    continue;
                };
                let is_sure = [below, above].iter().all(|it| it.visible == Truth::Yes);
                let mut overlap = |rule, is_exact: bool, message| match is_sure {
                    true => self.report(rule, above, is_exact, message),
                    false => self.report(GUI_UNRESOLVED_VISIBILITY_OVERLAP, above, false, message),
                };
                if is_button(below) && above.element.kind.is_clickable() && above.takes_clicks() {
                    // A small button on a large one, such as a card's, is meant.
                    let share = covered(region, both);
                    if both.width.min(both.height) > SLACK
                        && (share > 0.5 || !holds(region, above.rect, SLACK))
                    {
                        overlap(
                            GUI_CONFLICTING_CLICK_REGIONS,
                            share > 0.2,
                            format!("it covers {:.0}% of `{name}`", share * 100.0),
                        );
                    }
                } else if is_button(below) && above.takes_clicks() && covered(region, both) > 0.5 {
                    let is_unseen = match (&above.sprite, &above.text) {
                        (Some((_, look)), _) => look.is_clear_at(above.rect, both.centre()),
                        (_, Some(text)) => covered(text.rect, region) == 0.0,
                        _ => false,
                    };
                    if is_unseen && above.element.kind != Type::Background {
                        let is_sure =
                            is_sure && above.sprite.as_ref().is_some_and(|it| it.1.is_blank());
                        let message =
                            format!("it lies over `{name}` and is not `alwaystransparent`");
                        self.report(GUI_INVISIBLE_CLICK_BLOCKER, above, is_sure, message);
                    }
                } else if let (Some(first), Some(second)) = (&below.text, &above.text)
                    && first.is_exact
                    && second.is_exact
                    && first.text != second.text
                    && let Some(both) = below.ink().intersection(above.ink())
                    && below.sprite.is_none()
                    && above.sprite.is_none()
                    && both.width > 2.0 * SLACK
                    && both.height > first.line_height.min(second.line_height) / 2.0
                {
                    overlap(
                        GUI_VISIBLE_OVERLAP,
                        first.has_font && second.has_font
                            || both.width > 40.0
                                && (first.rect.y - second.rect.y).abs() < first.line_height / 2.0,
                        format!("its text is drawn over that of `{name}`"),
                    );
                }
            }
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

    fn off_screen(&mut self, layout: &Layout<'_>) {
        let is_content = |it: &&Laid<'_>| {
            it.is_shown && it.is_measured && (it.text.is_some() || it.has_effect())
        };
        // Buttons are parked off the screen for the sake of their keys.
        if layout.elements[1..].iter().all(|it| it.element.has_shortcut) {
            return;
        }
        let content =
            Rect::enclosing(layout.elements.iter().filter(is_content).filter_map(Laid::seen));
        let screen = layout.screen.rect();
        if let Some(extent) = content
            .or(layout.extent())
            .filter(|_| layout.is_on_screen && self.window.own_binding().is_some())
            && !holds(screen, extent, SLACK)
        {
            let lost = (1.0 - covered(extent, screen)) * 100.0;
            let message =
                format!("{lost:.0}% of its content is off the screen at {}", layout.screen.label());
            self.report(
                GUI_RESOLUTION_DRIFT,
                &layout.elements[0],
                lost > if screen.width >= 1920.0 { 5.0 } else { 50.0 },
                message,
            );
        }
    }
}

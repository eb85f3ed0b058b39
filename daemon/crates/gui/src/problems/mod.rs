//! What is wrong with a window as it is laid out. A finding that rests on a guess is only a note.

mod overlaps;
mod room;
mod written;

use hoi4d_scene::Art;
use hoi4d_tool::{Finding, Rule, Severity, ToolError};

use crate::layout::{Laid, Layout};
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
        for laid in &layout.elements {
            problems.assets(laid, &missing);
            if !laid.repeats() {
                problems.keys(laid)?;
            }
            if laid.is_shown {
                problems.overflow(laid);
                problems.clipping(laid);
            }
        }
        problems.overlaps();
        problems.off_screen();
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
            problems.off_screen();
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
}

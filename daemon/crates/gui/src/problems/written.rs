//! Faults in what a window's files say: its script, the assets that it names, and its keys.

use hoi4d_rules::Kind;
use hoi4d_scene::Missing;
use hoi4d_tool::{Finding, ToolError};

use super::{
    GUI_BUTTON_EFFECT_MISSING, GUI_CONTEXT_MISMATCH, GUI_KEY_REFUSED_BY_ENGINE, GUI_MISSING_FONT,
    GUI_MISSING_LOCALISATION, GUI_MISSING_SPRITE, GUI_TEXTURE_UNSUPPORTED, Problems,
};
use crate::element::{Type, anchor, last};
use crate::layout::Laid;
use crate::lint::{self, GUI_VALUE_MALFORMED};

const KEYS: &str = "name position size orientation origo spriteType quadTextureSprite frame scale font \
    text buttonText buttonFont maxWidth maxHeight format fixedsize borderSize alwaystransparent \
    allwaystransparent pdx_tooltip pdx_tooltip_delayed centerposition clicksound oversound shortcut \
    clipping moveable slotsize max_slots_horizontal max_slots_vertical verticalScrollbar margin \
    horizontalScrollbar vertical_alignment background containerWindowType iconType buttonType \
    instantTextBoxType gridBoxType show_position hide_position no_clicksound";

impl<'a> Problems<'a, '_> {
    pub(super) fn script(&mut self) -> Result<(), ToolError> {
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

    pub(super) fn assets(&mut self, laid: &Laid<'a>, missing: &[Missing]) {
        let (snapshot, element) = (self.window.snapshot, &laid.element);
        let lacking =
            |kind, name: &str| missing.iter().find(|it| it.kind == kind && it.name == name);
        let undefined = |rule, name: &str| (rule, format!("no loaded file defines `{name}`"));
        let mut absent = Vec::new();
        if let Some((name, look)) = &laid.sprite {
            absent.extend(lacking("sprite", name).map(|_| undefined(GUI_MISSING_SPRITE, name)));
            for Missing { name: path, problem, .. } in
                look.textures.iter().filter_map(|path| lacking("texture", path))
            {
                match problem {
                    Some(why) => {
                        self.report(GUI_TEXTURE_UNSUPPORTED, laid, true, format!("`{path}`: {why}"))
                    }
                    None => absent
                        .push((GUI_MISSING_SPRITE, format!("`{name}` lacks its texture `{path}`"))),
                }
            }
        }
        if let Some(text) = &laid.text {
            let font = element.font.as_ref().filter(|it| !snapshot.is_defined(Kind::FONT, it));
            absent.extend(font.map(|it| undefined(GUI_MISSING_FONT, it)));
            let key = element.text.as_ref().filter(|_| text.lacks_key);
            absent.extend(key.map(|it| undefined(GUI_MISSING_LOCALISATION, it)));
        }
        let tooltip = element.tooltip.as_ref().filter(|it| !it.contains(['[', ' ']));
        let tooltip = tooltip.filter(|it| !snapshot.is_defined(Kind::LOCALISATION, it));
        absent.extend(tooltip.map(|it| undefined(GUI_MISSING_LOCALISATION, it)));
        for (rule, message) in absent {
            self.report(rule, laid, hoi4d_check::has_every_layer(snapshot), message);
        }

        let is_driven = laid.binding.is_some() && element.kind == Type::Button;
        if is_driven && !laid.has_effect() && !element.acts_alone && !element.lets_clicks_through {
            // Without a caption, a button is often just an icon with a tooltip.
            let is_sure = element.text.is_some() && element.tooltip.is_none();
            let message = format!("no effect is named `{}_click`", element.name);
            self.report(GUI_BUTTON_EFFECT_MISSING, laid, is_sure, message);
        }
    }

    pub(super) fn keys(&mut self, laid: &Laid<'a>) -> Result<(), ToolError> {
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
}

//! The checks that join `hoi4d check`: what is wrong in any scenario. Missing sprites, textures,
//! fonts and windows are found by the check of references.

use std::sync::Arc;

use hashbrown::HashSet;
use hoi4d_index::{Snapshot, SourceError, SourceFile};
use hoi4d_rules::Kind;
use hoi4d_syntax::{Node, Span, nearest};
use hoi4d_tool::{Finding, Lint};

use crate::binding::{Binding, FOLDER, Role};
use crate::element::{Length, Type};
use crate::window::Found;

hoi4d_tool::rules! { pub(crate),
    GUI_REFERENCE_UNRESOLVED: Warning, Reference, "A scripted GUI's effect, trigger, property or list is for an element that its window lacks, so it never runs.",
        "Correct the name, add the element, or remove the entry. Effects end in `_click`, and triggers in `_visible` or `_click_enabled`.";
    GUI_BUTTON_UNREACHABLE: Warning, Layout, "A button has an effect, but lets every click through.",
        "Remove its `alwaystransparent`.";
    GUI_VALUE_MALFORMED: Warning, Layout, "A position or size is not a number, or an orientation is no word that the game is known to take.",
        "Write a number, a percentage or a constant; for an orientation, a word such as `upper_left` or `center`.";
}

pub(crate) const WINDOWS: Lint = Lint {
    name: "scripted GUIs",
    rules: RULES,
    inputs: &[FOLDER, "interface", "common/scripted_localisation"],
    run,
};

fn run(snapshot: &Snapshot) -> Result<Vec<Finding>, SourceError> {
    let mut findings = Vec::new();
    for binding in Binding::all(snapshot)?.iter().filter(|it| it.file.is_in_mod()) {
        findings.extend(handlers(snapshot, binding)?);
    }
    let files = snapshot.files_under("interface");
    for file in files.filter(|it| it.is_in_mod() && it.path().has_extension("gui")) {
        findings.extend(malformed(file)?);
    }
    Ok(findings)
}

pub(crate) fn handlers(
    snapshot: &Snapshot,
    binding: &Binding<'_>,
) -> Result<Vec<Finding>, SourceError> {
    let mut findings = Vec::new();
    let Some(window) = Found::named(snapshot, Kind::GUI, &binding.window)? else {
        return Ok(findings);
    };
    let mut report = |rule, place, subject: &str, message: String| {
        findings.push(Finding::new(rule, binding.file, place, subject, message));
    };
    let (mut roots, is_complete) = Found::entries(snapshot, binding)?;
    roots.push(window);
    // Of two windows with one name, the game may keep either.
    let is_certain = is_complete
        && roots.iter().all(|it| snapshot.resolve(Kind::GUI, &it.element.name).active.len() == 1);
    let elements: Vec<_> = roots.iter().flat_map(|it| it.element.all()).collect();
    let mut attached = HashSet::new();
    for element in &elements {
        for handler in binding.handlers_of(&element.name).filter(|it| it.role != Role::Unattached) {
            attached.insert(handler.place.0);
            let is_dead =
                |it: &&Arc<crate::element::Element>| it.lets_clicks_through && !it.has_shortcut;
            if handler.role == Role::Click
                && element.kind == Type::Button
                && is_dead(element)
                && elements.iter().filter(|it| it.is_named(&element.name)).all(is_dead)
                && !is_for_ai(binding, &handler.key)
                && binding.body(handler).children().next().is_some()
            {
                let message =
                    format!("`{}` is `alwaystransparent`, so no click reaches it", element.name);
                report(GUI_BUTTON_UNREACHABLE, handler.place, &handler.key, message);
            }
        }
    }
    for handler in binding.handlers.iter().filter(|it| !attached.contains(&it.place.0)) {
        let (key, window) = (&handler.key, &binding.window);
        // A trigger may be there only to set temporary variables.
        let is_trigger = matches!(handler.role, Role::Enabled | Role::Visible);
        if is_trigger && binding.sets_temporaries(handler) || is_for_ai(binding, key) {
            continue;
        }
        let message = match handler.role {
            Role::Unattached => format!(
                "`{key}` has no ending that attaches it to an element: `_click` for an effect, \
                `_visible` or `_click_enabled` for a trigger"
            ),
            // The check of references reports a grid box that is nowhere.
            Role::List if !snapshot.is_defined(Kind::NESTED_GUI, key) => continue,
            _ if !is_certain => continue,
            _ => {
                let near = nearest(&handler.element, elements.iter().map(|it| &*it.name), 1);
                let hint = near.first().map(|it| format!("; it has `{it}`")).unwrap_or_default();
                format!("`{window}` has no element `{}`{hint}", handler.element)
            }
        };
        report(GUI_REFERENCE_UNRESOLVED, handler.place, key, message);
    }
    for (list, entry) in
        binding.entry_containers().filter(|_| hoi4d_check::has_every_layer(snapshot))
    {
        if !entry.contains('[') && !snapshot.is_defined(Kind::GUI, &entry) {
            let message = format!("no window `{entry}` is defined for the rows of `{}`", list.key);
            report(GUI_REFERENCE_UNRESOLVED, list.place, &entry, message);
        }
    }
    Ok(findings)
}

/// Whether the AI uses an effect, for which it needs no button.
fn is_for_ai(binding: &Binding<'_>, key: &str) -> bool {
    let key = key.trim_end_matches("_enabled");
    binding.node().all("ai_weights").any(|weights| weights.get(key).is_some())
}

struct Malformed(Vec<(Span, u32, String)>);

pub(crate) fn malformed(file: SourceFile<'_>) -> Result<Vec<Finding>, SourceError> {
    let found = file.cached(|| {
        let script = hoi4d_syntax::parse(file.read()?);
        let is_pair = |it: &Node<'_>| {
            ["position", "show_position", "size", "slotsize"].iter().any(|key| it.key_is(key))
        };
        let parts = script.root().descendants().filter(is_pair).flat_map(Node::children);
        let is_bad = |it: &Node<'_>| {
            ["x", "y", "width", "height"].iter().any(|key| it.key_is(key))
                && it.resolved().is_some_and(|it| !it.bytes.starts_with(b"@"))
                && Length::of(*it).is_none()
        };
        let describe = |it: Node<'_>| (it.span(), it.line(), hoi4d_eval::brief(it));
        let found: Vec<_> = parts.filter(is_bad).map(describe).collect();
        let size = found.len() * 100;
        Ok((Malformed(found), size))
    })?;
    let finding = |(span, line, text): &(Span, u32, String)| {
        Finding::new(
            GUI_VALUE_MALFORMED,
            file,
            (*span, *line),
            &**text,
            format!("`{text}` is not a number"),
        )
    };
    Ok(found.0.iter().map(finding).collect())
}

//! `gui_rewrite`: files, sprites, a window and its script and texts, as one change with pictures.

mod editor;
mod fields;
mod helpers;
mod operations;
mod parts;
mod patches;
mod pieces;

use std::collections::BTreeMap;

use hoi4d_edit::{Draft, Text};
use hoi4d_index::Snapshot;
use hoi4d_rules::Kind;
use hoi4d_scene::{Art, Scene};
use hoi4d_tool::{
    Context, Diagnostic, Finding, INVALID_ARGUMENTS, Proposed, Reply, Severity, Status, Tool,
    ToolError, merge, rename_field,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::draw::{self, View};
use crate::element::GuiFile;
use crate::layout::Layout;
use crate::problems::{GUI_EXPECTATION_FAILED, Problems};
use crate::scenario::{self, Scenario};
use crate::window::Window;
use crate::{FAMILY, GUI_NOTHING_VISIBLE, GUI_WINDOW_NOT_FOUND, report};
use editor::{Editor, Sprite};
use operations::Operation;
use parts::Helper;
use patches::Patch;

const FINDINGS_SHOWN: usize = 6;
const ELEMENTS_SHOWN: usize = 8;

pub(crate) fn tool() -> Tool {
    let description = "Change or make a window, with its script, sprites and texts, and see it before \
        and after. Give operations (set, move, add, remove), a helper layout, patches or the whole \
        source. See help topics operations, helper.";
    Tool::new(FAMILY, "gui_rewrite", description, rewrite)
        .writes()
        .example(
            r#"{"windowName": "fen_pumps_window", "operations": [{"op": "move", "element": "fen_pumps_drain", "dx": -74}, {"op": "add", "type": "button", "name": "fen_pumps_rest", "fields": {"x": 164, "y": 120, "sprite": "GFX_fen_button", "font": "hoi_18mbs", "text": "fen_pumps_rest"}, "onClick": "add_stability = 0.01"}], "texts": {"fen_pumps_rest": "Rest"}, "apply": false}"#,
        )
        .example(
            r#"{"helper": {"root": {"kind": "modal", "name": "fen_tide_window", "sprite": "GFX_fen_panel", "font": "hoi_18mbs", "children": [{"name": "fen_tide_title", "text": "fen.2.t"}, {"name": "fen_tide_flee", "sprite": "GFX_fen_button", "text": "fen.2.a", "onClick": "add_stability = -0.01"}]}}, "apply": false}"#,
        )
        .topic("operations", include_str!("operations.md"))
        .topic("helper", include_str!("helpers.md"))
        .topic("scenario", scenario::HELP)
        .topic("facts", hoi4d_eval::SCENARIO_HELP)
        .shorthands(|arguments| {
            scenario::shorthands(arguments);
            rename_field(arguments, &["ops", "operation"], "operations");
            rename_field(arguments, &["path", "file"], "relativePath");
            rename_field(arguments, &["helpers"], "helper");
            // What is given says the mode.
            arguments.shift_remove("mode");
            arguments.get_mut("helper").into_iter().for_each(parts::shorthands);
            let operations = arguments.get_mut("operations").and_then(Value::as_array_mut);
            operations.into_iter().flatten().filter_map(Value::as_object_mut).for_each(operations::shorthands);
        })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    window_name: Option<String>,
    /// The .gui file.
    relative_path: Option<String>,
    #[serde(default)]
    #[schemars(length(max = 200))]
    operations: Vec<Operation>,
    helper: Option<Helper>,
    /// The whole file.
    source: Option<String>,
    /// Each is {start, end, expectedText, text}.
    #[serde(default)]
    #[schemars(length(max = 1000))]
    patches: Vec<Patch>,
    expected_source_hash: Option<String>,
    /// Each is {relativePath, source}.
    #[serde(default)]
    #[schemars(length(max = 32))]
    additional_files: Vec<Proposed>,
    /// Each is {name, texture, frames, border}.
    #[serde(default)]
    #[schemars(length(max = 200))]
    sprites: Vec<Sprite>,
    /// Text by key.
    #[serde(default)]
    texts: BTreeMap<String, String>,
    scenario: Option<Scenario>,
    copy_into_mod: Option<bool>,
}

pub(crate) fn invalid(message: impl Into<String>) -> ToolError {
    ToolError::new(INVALID_ARGUMENTS, message)
}

fn rewrite(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let Arguments { operations, helper, source, patches, additional_files, sprites, texts, .. } =
        &arguments;
    let (before, scenario) = (context.snapshot, arguments.scenario.clone().unwrap_or_default());
    let counts =
        [operations.len(), patches.len(), additional_files.len(), sprites.len(), texts.len()];
    if counts == [0; 5] && helper.is_none() && source.is_none() {
        return Err(invalid("give `operations`, a `helper`, `patches` or a `source`"));
    } else if source.is_some() && (!patches.is_empty() || arguments.relative_path.is_none()) {
        return Err(invalid(
            "`source` replaces a whole file, so it needs `relativePath` and no `patches`",
        ));
    }
    let mut name =
        helper.as_ref().and_then(|it| it.root.name.clone()).or(arguments.window_name.clone());
    let known = name.as_ref().and_then(|name| Window::find(before, name).ok());
    let path = arguments.relative_path.clone().or(known.map(|it| it.root.file.path().to_string()));
    let mut draft = Draft::new(before).copying(arguments.copy_into_mod == Some(true));
    if let Some(path) = &path {
        patches::check_hash(before, path, arguments.expected_source_hash.as_deref())?;
    }
    match (&path, source) {
        (Some(path), Some(source)) => _ = draft.write(path, source.clone())?,
        (Some(path), None) if !patches.is_empty() => {
            patches::apply(&mut draft, context.file(path)?, patches)?
        }
        (None, _) if !patches.is_empty() => {
            return Err(invalid("`patches` need a `relativePath` or an existing `windowName`"));
        }
        _ => {}
    }
    for Proposed { relative_path, source, expected_source_hash } in additional_files {
        let own = |path| hoi4d_tool::game_path(before, path).map(|it| it.1);
        if path.as_deref().map(own).transpose()? == Some(own(relative_path)?) {
            return Err(invalid(format!("`{relative_path}` is also the main file")));
        }
        patches::check_hash(before, relative_path, expected_source_hash.as_deref())?;
        match source {
            // The game ignores a localisation file that has no byte order mark.
            Some(text) if own(relative_path)?.has_extension("yml") => {
                _ = draft.write(
                    relative_path,
                    format!("\u{feff}{}", text.trim_start_matches('\u{feff}')),
                )?
            }
            Some(text) => _ = draft.write(relative_path, text.clone())?,
            None => return Err(invalid(format!("`{relative_path}` has no `source`"))),
        }
    }
    if name.is_none()
        && let Some(path) = &path
    {
        name = changed_window(before, &draft.settle()?, path)?;
    }
    if name.is_none() && (helper.is_some() || !operations.is_empty()) {
        return Err(invalid("give `windowName`"));
    }
    let mut editor =
        Editor { draft, window: name.clone().unwrap_or_default(), touched: Vec::new() };
    editor.define_sprites(sprites)?;
    let language = Art::in_language(before, scenario.language.as_deref())?.language;
    let texts: Vec<_> = texts.iter().map(|(key, text)| Text { key, text }).collect();
    editor.draft.set_texts(&texts, language, None)?;
    if let Some(helper) = helper {
        editor.build(helper, path.as_deref())?;
    }
    for (number, operation) in operations.iter().enumerate() {
        context.check_cancelled()?;
        editor.operate(operation).map_err(|error| error.with("operation", number))?;
    }

    let Editor { mut draft, touched, .. } = editor;
    let after = draft.settle()?;
    let code = if after.revision() == before.revision() {
        "GUI_CHANGES_UNCHANGED"
    } else {
        "GUI_CHANGES_APPLIED"
    };
    let what = name
        .as_ref()
        .map_or("change interface files".into(), |it| format!("change the window {it}"));
    let mut reply = draft.review(context)?.reply(code, what, json!({}))?;
    if let Some(name) = name.filter(|_| reply.status == Status::Ok) {
        show(context, &after, (&name, &touched), &scenario, &mut reply)?;
    }
    Ok(reply)
}

/// The first window of a file that differs from what it was, or else its only one.
fn changed_window(
    before: &Snapshot,
    after: &Snapshot,
    path: &str,
) -> Result<Option<String>, ToolError> {
    let (_, path) = hoi4d_tool::game_path(after, path)?;
    let Some(file) = after.file(path.as_str()) else { return Ok(None) };
    let roots = &GuiFile::of(file)?.roots;
    for root in roots {
        let old = before
            .definition(Kind::GUI, &root.name)
            .map(|it| it.file.read_span(it.span()))
            .transpose()?;
        if roots.len() == 1 || old != Some(file.read_span(root.span)?) {
            return Ok(Some(root.name.to_string()).filter(|it| after.is_defined(Kind::GUI, it)));
        }
    }
    Ok(None)
}

/// Adds the two pictures, the findings of layout that are new, and the elements that were changed.
fn show(
    context: &Context<'_>,
    after: &Snapshot,
    (name, touched): (&str, &[String]),
    scenario: &Scenario,
    reply: &mut Reply,
) -> Result<(), ToolError> {
    let (mut scenes, mut old) = (Vec::<Scene>::new(), Vec::<Finding>::new());
    if let Ok(window) = Window::find(context.snapshot, name) {
        let art = Art::in_language(context.snapshot, scenario.language.as_deref())?;
        // A window that cannot be laid out may still be mended.
        if let Ok(layout) = Layout::of(&window, scenario, &art) {
            old = Problems::of(&window, &layout, scenario, &art)?;
            scenes.push(draw::scene(&art, &layout, "before", View::default()));
        }
    }
    let art = Art::in_language(after, scenario.language.as_deref())?;
    match Window::find(after, name) {
        Err(error) if error.is(GUI_WINDOW_NOT_FOUND) && !scenes.is_empty() => {}
        window => {
            let window = window?;
            let layout = Layout::of(&window, scenario, &art)?;
            let mut findings = report::ranked(Problems::of(&window, &layout, scenario, &art)?);
            merge(&mut reply.data, report::expectations(std::slice::from_ref(scenario), &findings));
            let is_old = |new: &Finding| {
                old.iter().any(|it| {
                    it.rule == new.rule && it.subject == new.subject && it.message == new.message
                })
            };
            findings.retain(|it| it.rule == GUI_EXPECTATION_FAILED || !is_old(it));
            if findings.iter().any(|it| it.rule == GUI_EXPECTATION_FAILED) {
                (reply.status, reply.code, reply.commit) =
                    (Status::Blocked, GUI_EXPECTATION_FAILED.code.name, None);
            }
            let elements = layout
                .elements
                .iter()
                .filter(|it| !it.repeats() && touched.iter().any(|name| it.element.is_named(name)));
            let elements: Vec<_> = elements.take(ELEMENTS_SHOWN).map(crate::inspect::row).collect();
            let hash = window.root.file.file().hash.map(|it| it.to_string());
            merge(
                &mut reply.data,
                json!({"window": window.name(), "sourceHash": hash, "elements": (!elements.is_empty()).then_some(elements)}),
            );
            merge(&mut reply.data, report::summary(&findings, FINDINGS_SHOWN));
            let empty = draw::why_empty(&layout);
            reply.diagnostics.extend(
                empty.map(|why| Diagnostic::new(GUI_NOTHING_VISIBLE.name, Severity::Warning, why)),
            );
            scenes.push(draw::scene(&art, &layout, "after", View::default()));
        }
    }
    crate::render::attach(reply, &art, name, scenes, &[])
}

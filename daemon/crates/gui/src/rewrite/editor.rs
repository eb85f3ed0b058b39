//! A draft with the window that it is about. Each step reads the window as the step before left it.

use hoi4d_edit::{Draft, FileEdit, check_id, check_script, script_value};
use hoi4d_index::SourceFile;
use hoi4d_rules::Kind;
use hoi4d_scene::Art;
use hoi4d_syntax::{Node, Span};
use hoi4d_tool::{Object, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::fields::{self, block};
use super::helpers::{Compiler, Helper, Windows};
use super::invalid;
use crate::binding::FOLDER;
use crate::window::Window;

pub(super) struct Editor {
    pub(super) draft: Draft,
    pub(super) window: String,
    /// The names of the elements that were changed.
    pub(super) touched: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Sprite {
    name: String,
    texture: String,
    frames: Option<u32>,
    /// Makes it a tile that stretches inside a border this wide.
    border: Option<u32>,
}

/// What an element does. An empty text removes an entry.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Behaviour {
    pub(super) on_click: Option<String>,
    on_right_click: Option<String>,
    pub(super) visible: Option<String>,
    pub(super) enabled: Option<String>,
    pub(super) properties: Option<String>,
    pub(super) dynamic_list: Option<String>,
}

/// An entry of a scripted GUI: its section, its key and what is in its braces.
pub(super) type Entry = (&'static str, String, String);

impl Behaviour {
    pub(super) fn entries(&self, element: &str) -> Vec<Entry> {
        let all = [
            ("effects", "_click", &self.on_click),
            ("effects", "_right_click", &self.on_right_click),
            ("triggers", "_visible", &self.visible),
            ("triggers", "_click_enabled", &self.enabled),
            ("properties", "", &self.properties),
            ("dynamic_lists", "", &self.dynamic_list),
        ];
        let entry = |(section, ending, body): (_, _, &Option<String>)| {
            Some((section, format!("{element}{ending}"), body.clone()?))
        };
        all.into_iter().filter_map(entry).collect()
    }
}

impl Editor {
    /// Edits the entry with this span.
    pub(super) fn change(
        &mut self,
        (file, span): (SourceFile<'_>, Span),
        change: impl FnOnce(&mut FileEdit, Node<'_>) -> Result<(), ToolError>,
    ) -> Result<(), ToolError> {
        let script = file.script()?;
        let is_open = |it: &Node<'_>| it.body_span().is_some_and(|body| body.end == span.end);
        let Some(node) = script.node_at(span).filter(|it| !is_open(it)) else {
            return Err(ToolError::new(
                hoi4d_edit::SOURCE_INVALID,
                format!("a block of `{}` is never closed", file.path()),
            ));
        };
        change(self.draft.edit(file)?, node)
    }

    /// Adds script to the block that holds all of a file, making either if need be.
    fn append_to(&mut self, path: &str, outer: &str, script: &str) -> Result<(), ToolError> {
        let (snapshot, path) = self.draft.open(path, format!("{outer} = {{\n}}\n"))?;
        let file = snapshot
            .file(path.as_str())
            .ok_or_else(|| invalid(format!("`{path}` is not loaded")))?;
        let (read, edit) = (file.script()?, self.draft.edit(file)?);
        match read.root().all(outer).filter(|it| it.is_block()).last() {
            Some(node) => edit.append(node, script),
            None => edit.append(read.root(), &block(outer, [script.into()])),
        }
        Ok(())
    }

    pub(super) fn define_sprites(&mut self, sprites: &[Sprite]) -> Result<(), ToolError> {
        for Sprite { name, texture, frames, border } in sprites {
            check_id(name)?;
            let border = border.map(|it| json!({"x": it, "y": it}));
            let key = if border.is_some() { "corneredTileSpriteType" } else { "spriteType" };
            let fields = json!({"name": name, "textureFile": texture.replace('\\', "/"), "noOfFrames": frames, "borderSize": border});
            let fields: Object =
                serde_json::from_value(hoi4d_tool::tidy(fields)).unwrap_or_default();
            let snapshot = self.draft.settle()?;
            match snapshot.definition(Kind::SPRITE, name) {
                Some(old) => self.change((old.file, old.span()), |edit, node| {
                    if let Some(old) = node.key().filter(|it| it.is("spriteType")) {
                        edit.replace(old.span, key);
                    }
                    fields::set(edit, node, &fields)
                })?,
                None => {
                    let path = self.draft.own_path("interface", "_sprites.gfx");
                    self.append_to(&path, "spriteTypes", &block(key, fields::entries(&fields)?))?
                }
            }
        }
        Ok(())
    }

    /// Writes a helper's windows in place of those with their names, or else at the end of the file.
    pub(super) fn build(&mut self, helper: &Helper, path: Option<&str>) -> Result<(), ToolError> {
        let snapshot = self.draft.settle()?;
        let (windows, entries) = Compiler::windows(&Art::new(&snapshot), helper, &self.window)?;
        let path =
            path.map_or_else(|| self.draft.own_path("interface", "_windows.gui"), Into::into);
        self.write_windows(windows, &path)?;
        self.attach(&entries)
    }

    pub(super) fn write_windows(&mut self, windows: Windows, path: &str) -> Result<(), ToolError> {
        for (name, script) in windows {
            let snapshot = self.draft.settle()?;
            match snapshot.definition(Kind::GUI, &name) {
                Some(old) => self.change((old.file, old.span()), |edit, node| {
                    edit.replace_entry(node, &script);
                    Ok(())
                })?,
                None => self.append_to(path, "guiTypes", &script)?,
            }
        }
        Ok(())
    }

    /// Sets entries of the window's scripted GUI, which is made if there is none.
    pub(super) fn attach(&mut self, entries: &[Entry]) -> Result<(), ToolError> {
        for (section, key, body) in entries {
            check_id(key)?;
            check_script(key, body)?;
            let (body, mut snapshot) = (body.trim(), self.draft.settle()?);
            let window = Window::find(&snapshot, &self.window)?;
            if window.binding.is_none() && !body.is_empty() {
                let top = window.root.holders.first().unwrap_or(&window.root.element);
                let (id, name) = (format!("{}_gui", top.name), script_value(&top.name));
                check_id(&id)?;
                let lines =
                    ["context_type = player_context".into(), format!("window_name = {name}")];
                self.append_to(
                    &self.draft.own_path(FOLDER, "_guis.txt"),
                    "scripted_gui",
                    &block(&id, lines),
                )?;
                snapshot = self.draft.settle()?;
            }
            let Some(binding) = Window::find(&snapshot, &self.window)?.binding else { continue };
            let entry = block(key, [body.into()]);
            self.change((binding.file, binding.node().span()), |edit, node| {
                match (node.all(section).find_map(|it| it.get(key)), node.get(section)) {
                    (Some(old), _) if body.is_empty() => edit.remove(old.span()),
                    (Some(old), _) => edit.replace_entry(old, &entry),
                    _ if body.is_empty() => {}
                    (None, Some(section)) => edit.append(section, &entry),
                    (None, None) => edit.append(node, &block(section, [entry])),
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}

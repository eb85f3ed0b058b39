//! A draft with the window that it is about. Each step reads the window as the step before left it.

use std::collections::BTreeMap;
use std::hash::Hash;

use hashbrown::HashSet;
use hoi4d_edit::{Draft, FileEdit, check_id, check_script};
use hoi4d_index::SourceFile;
use hoi4d_rules::Kind;
use hoi4d_scene::Art;
use hoi4d_syntax::{Node, Span};
use hoi4d_tool::ToolError;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::fields::{self, block};
use super::helpers::{Compiler, Windows};
use super::invalid;
use super::parts::{Entry, Helper};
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
        let (snapshot, mut new) = (self.draft.settle()?, Vec::new());
        for Sprite { name, texture, frames, border } in last_of_each(sprites, |it| &it.name) {
            check_id(name)?;
            let key = if border.is_some() { "corneredTileSpriteType" } else { "spriteType" };
            let fields = fields::object(json!({
                "name": name,
                "textureFile": texture.replace('\\', "/"),
                "noOfFrames": frames,
                "borderSize": border.map(|it| json!({"x": it, "y": it})),
            }));
            match snapshot.definition(Kind::SPRITE, name) {
                Some(old) => self.change((old.file, old.span()), |edit, node| {
                    if let Some(old) = node.key().filter(|it| it.is("spriteType")) {
                        edit.replace(old.span, key);
                    }
                    fields::set(edit, node, &fields)
                })?,
                None => new.push(block(key, fields::entries(&fields)?)),
            }
        }
        if new.is_empty() {
            return Ok(());
        }
        let path = self.draft.own_path("interface", "_sprites.gfx");
        self.append_to(&path, "spriteTypes", &new.join("\n"))
    }

    /// Writes a helper's windows in place of those with their names, or else at the end of the file.
    pub(super) fn build(&mut self, helper: &Helper, path: Option<&str>) -> Result<(), ToolError> {
        let snapshot = self.draft.settle()?;
        let known = Window::find(&snapshot, &self.window).ok();
        let name = known.as_ref().map_or(&*self.window, Window::name);
        let (windows, entries) = Compiler::windows(&Art::new(&snapshot), helper, name)?;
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
        for (_, key, body) in entries {
            check_id(key)?;
            check_script(key, body)?;
        }
        let entries = last_of_each(entries, |(section, key, _)| (section, key));
        let (removed, written): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|(.., body)| body.trim().is_empty());
        if !removed.is_empty() {
            self.change_binding(|edit, node| {
                let old = removed
                    .iter()
                    .flat_map(|(section, key, _)| node.all(section).flat_map(|it| it.all(key)));
                old.for_each(|entry| edit.remove(entry.span()));
            })?;
        }
        if written.is_empty() {
            return Ok(());
        }
        self.bind()?;
        self.change_binding(|edit, node| {
            let mut new = BTreeMap::<_, Vec<_>>::new();
            for (section, key, body) in written {
                let entry = block(key, [body.trim().into()]);
                match node.all(section).flat_map(|it| it.all(key)).last() {
                    Some(old) => edit.replace_entry(old, &entry),
                    None => new.entry(section).or_default().push(entry),
                }
            }
            for (section, entries) in new {
                match node.all(section).find(|it| it.is_block()) {
                    Some(section) => edit.append(section, &entries.join("\n")),
                    None => edit.append(node, &block(section, entries)),
                }
            }
        })
    }

    /// Edits the window's scripted GUI, if it has one.
    fn change_binding(
        &mut self,
        change: impl FnOnce(&mut FileEdit, Node<'_>),
    ) -> Result<(), ToolError> {
        let snapshot = self.draft.settle()?;
        let Some(binding) = Window::find(&snapshot, &self.window)?.binding else { return Ok(()) };
        self.change((binding.file, binding.node().span()), |edit, node| {
            change(edit, node);
            Ok(())
        })
    }

    /// Gives the window a scripted GUI, unless it has one.
    fn bind(&mut self) -> Result<(), ToolError> {
        let snapshot = self.draft.settle()?;
        let window = Window::find(&snapshot, &self.window)?;
        if window.binding.is_some() {
            return Ok(());
        }
        let name = &window.root.top().name;
        let id = format!("{name}_gui");
        check_id(&id)?;
        let lines = ["context_type = player_context".into(), format!("window_name = {name}")];
        self.append_to(
            &self.draft.own_path(FOLDER, "_guis.txt"),
            "scripted_gui",
            &block(&id, lines),
        )
    }
}

/// Of items with one key, a later one replaces an earlier.
fn last_of_each<'a, T, K: Eq + Hash>(items: &'a [T], key: impl Fn(&'a T) -> K) -> Vec<&'a T> {
    let mut seen = HashSet::new();
    let mut kept: Vec<_> = items.iter().rev().filter(|&it| seen.insert(key(it))).collect();
    kept.reverse();
    kept
}

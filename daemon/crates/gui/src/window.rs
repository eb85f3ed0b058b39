//! A window: its container, the scripted GUI that drives it, and what it is attached to.

use std::sync::Arc;

use hoi4d_eval::Located;
use hoi4d_index::{Definition, Snapshot, SourceError, SourceFile};
use hoi4d_rules::Kind;
use hoi4d_syntax::{Node, nearest};
use hoi4d_tool::ToolError;

use crate::GUI_WINDOW_NOT_FOUND;
use crate::binding::Binding;
use crate::element::{Element, GuiFile};

/// An element that was found by its name.
#[derive(Clone)]
pub(crate) struct Found<'a> {
    pub(crate) file: SourceFile<'a>,
    pub(crate) element: Arc<Element>,
    /// The containers that hold it, outermost first.
    pub(crate) holders: Vec<Arc<Element>>,
}

impl<'a> Found<'a> {
    pub(crate) fn named(
        snapshot: &'a Snapshot,
        kind: Kind,
        name: &str,
    ) -> Result<Option<Found<'a>>, SourceError> {
        let Some(definition) = snapshot.definition(kind, name) else { return Ok(None) };
        let mut holders = GuiFile::of(definition.file)?.path_to(definition.span());
        let element = holders.pop().filter(|it| it.is_named(name));
        Ok(element.map(|element| Found { file: definition.file, element, holders }))
    }

    /// The outermost container that holds it, or itself.
    pub(crate) fn top(&self) -> &Element {
        self.holders.first().unwrap_or(&self.element)
    }

    /// The containers of a scripted GUI's rows, and whether they are all known.
    pub(crate) fn entries(
        snapshot: &'a Snapshot,
        binding: &Binding<'_>,
    ) -> Result<(Vec<Found<'a>>, bool), SourceError> {
        let (mut entries, mut is_complete) = (Vec::<Found<'a>>::new(), true);
        for (_, written) in binding.entry_containers() {
            for name in possible_names(snapshot, written)? {
                match Found::named(snapshot, Kind::GUI, &name)? {
                    _ if entries.iter().any(|it| it.element.is_named(&name)) => {}
                    Some(entry) => entries.push(entry),
                    None => is_complete = false,
                }
            }
        }
        Ok((entries, is_complete))
    }
}

/// A name, or each that the scripted text in its place may give.
fn possible_names(snapshot: &Snapshot, written: String) -> Result<Vec<String>, SourceError> {
    let command = written.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
    let name = command.and_then(|it| it.rsplit('.').next());
    let Some(text) = name.and_then(|it| snapshot.definition(Kind::SCRIPTED_LOCALISATION, it))
    else {
        return Ok(vec![written]);
    };
    let text = Located::of(text)?;
    let keys = text.node().all("text").filter_map(|it| it.text_of("localization_key"));
    Ok(keys.map(String::from).collect())
}

pub(crate) struct Window<'a> {
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) root: Found<'a>,
    /// The scripted GUI that drives it, or whose list has it for its rows.
    pub(crate) binding: Option<Binding<'a>>,
    /// Every scripted GUI.
    pub(crate) bindings: Vec<Binding<'a>>,
}

impl<'a> Window<'a> {
    /// `name` is a container's or a scripted GUI's.
    pub(crate) fn find(snapshot: &'a Snapshot, name: &str) -> Result<Window<'a>, ToolError> {
        let bindings = Binding::all(snapshot)?;
        let by_id = bindings.iter().find(|it| it.id == name);
        let by_id = by_id.filter(|it| it.window == name || !snapshot.is_defined(Kind::GUI, name));
        let wanted = by_id.map_or(name, |binding| &binding.window);
        let root = match Found::named(snapshot, Kind::GUI, wanted)? {
            Some(root) => Some(root),
            None => Found::named(snapshot, Kind::NESTED_GUI, wanted)?,
        };
        let Some(root) = root else { return Err(not_found(snapshot, &bindings, wanted)) };
        let top = root.top();
        let lists_it = |it: &&Binding<'_>| it.entry_containers().any(|it| top.is_named(&it.1));
        let binding = by_id
            .or_else(|| bindings.iter().find(|it| top.is_named(&it.window)))
            .or_else(|| bindings.iter().find(lists_it))
            .cloned();
        Ok(Window { snapshot, root, binding, bindings })
    }

    pub(crate) fn name(&self) -> &str {
        &self.root.element.name
    }

    /// Its scripted GUI, unless it is only a part or a row of that one's window.
    pub(crate) fn own_binding(&self) -> Option<&Binding<'a>> {
        self.binding.as_ref().filter(|it| self.root.element.is_named(&it.window))
    }

    /// The name of the container that a scripted GUI is attached to, as it is written.
    pub(crate) fn parent_name<'b>(&'b self, binding: &'b Binding<'_>) -> Option<&'b str> {
        let of_gui = |id: &'b String| {
            &self.bindings.iter().find(|it| it.id == *id).map_or(id, |it| &it.window)[..]
        };
        binding.parent_window.as_deref().or_else(|| binding.parent_gui.as_ref().map(of_gui))
    }

    pub(crate) fn parent(&self, binding: &Binding<'_>) -> Result<Option<Found<'a>>, SourceError> {
        let Some(name) = self.parent_name(binding) else { return Ok(None) };
        match (Found::named(self.snapshot, Kind::GUI, name)?, name.strip_suffix("_instance")) {
            (None, Some(nested)) => Found::named(self.snapshot, Kind::NESTED_GUI, nested),
            (found, _) => Ok(found),
        }
    }

    /// The decision categories that show it.
    pub(crate) fn categories(&self) -> Vec<Definition<'a>> {
        let uses =
            self.binding.iter().flat_map(|it| self.snapshot.usages(Kind::SCRIPTED_GUI, &it.id));
        uses.filter_map(|it| it.owner()).filter(|it| it.kind() == Kind::DECISION_CATEGORY).collect()
    }

    /// The first country that its conditions ask for.
    pub(crate) fn likely_actor(&self) -> Result<Option<String>, SourceError> {
        let mut tag = self.binding.iter().flat_map(|it| it.node().all("visible")).find_map(tag_in);
        for category in self.categories() {
            let category = Located::of(category)?;
            let mut blocks =
                ["allowed", "visible"].into_iter().flat_map(|it| category.node().all(it));
            tag = tag.or_else(|| blocks.find_map(tag_in));
        }
        Ok(tag)
    }
}

fn tag_in(block: Node<'_>) -> Option<String> {
    block.children().find_map(|node| match &*hoi4d_eval::keyword(node) {
        "tag" | "original_tag" => {
            Some(node.scalar()?.text().into_owned()).filter(|tag| tag.len() == 3)
        }
        "or" | "and" | "root" => tag_in(node),
        _ => None,
    })
}

fn not_found(snapshot: &Snapshot, bindings: &[Binding<'_>], name: &str) -> ToolError {
    let mut message = format!("no loaded file has a window `{name}`");
    if let Some(user) = bindings.iter().find(|it| it.window == name) {
        message += &format!(", which `{}` names in {}:{}", user.id, user.file.path(), user.line);
    }
    if !snapshot.has_game() {
        message += "; the base game is not loaded";
    }
    let mut near = snapshot.near_names(&[Kind::GUI], name, 4);
    near.extend(nearest(
        name,
        bindings.iter().filter(|it| snapshot.is_defined(Kind::GUI, &it.window)).map(|it| &*it.id),
        2,
    ));
    ToolError::new(GUI_WINDOW_NOT_FOUND, message).suggest(near)
}

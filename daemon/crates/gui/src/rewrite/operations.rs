//! Small changes to one named element.

use std::sync::Arc;

use hashbrown::HashSet;
use hoi4d_edit::{FileEdit, SOURCE_INVALID, check_id, check_script};
use hoi4d_index::Snapshot;
use hoi4d_scene::Art;
use hoi4d_syntax::{Node, Span, nearest};
use hoi4d_tool::{Object, ToolError, rename_field};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::editor::Editor;
use super::helpers::Compiler;
use super::parts::{self, Behaviour, Part};
use super::{fields, invalid};
use crate::element::{Element, Length, Type};
use crate::window::{Found, Window};
use crate::{GUI_ELEMENT_EXISTS, GUI_ELEMENT_NOT_FOUND};

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "lowercase")]
pub(super) enum Operation {
    Set {
        element: String,
        #[serde(default)]
        fields: Object,
        #[serde(flatten)]
        behaviour: Behaviour,
    },
    Move {
        element: String,
        x: Option<f32>,
        y: Option<f32>,
        dx: Option<f32>,
        dy: Option<f32>,
        #[serde(flatten)]
        to: Destination,
    },
    Add {
        #[serde(flatten)]
        to: Destination,
        #[serde(flatten)]
        part: Box<Part>,
    },
    Remove {
        element: String,
    },
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Destination {
    parent: Option<String>,
    before: Option<String>,
    after: Option<String>,
}

pub(super) fn shorthands(operation: &mut Object) {
    rename_field(operation, &["operation", "action"], "op");
    if operation.get("op").is_some_and(|it| it == "add") {
        rename_field(operation, &["element"], "name");
        parts::spell_out(operation);
    } else {
        rename_field(operation, &["name", "id"], "element");
    }
}

impl Editor {
    pub(super) fn operate(&mut self, operation: &Operation) -> Result<(), ToolError> {
        let snapshot = self.draft.settle()?;
        match operation {
            Operation::Set { element, fields, behaviour } => {
                let found = self.find(&snapshot, element)?;
                self.set(&found, fields)?;
                let old = &found.element.name;
                let Some(new) = fields.get("name").and_then(Value::as_str) else {
                    return self.attach(&behaviour.entries(old));
                };
                check_id(new)?;
                self.touched.push(new.into());
                self.change_orphans(&snapshot, &[&found.element], |edit, entry| {
                    if let Some(key) = entry.key() {
                        edit.replace(key.slice(0, old.len()).span, new);
                    }
                })?;
                self.attach(&behaviour.entries(new))
            }
            Operation::Move { element, x, y, dx, dy, to } => {
                let (found, mut fields) = (self.find(&snapshot, element)?, Object::new());
                for (axis, (key, at, by)) in [("x", x, dx), ("y", y, dy)].into_iter().enumerate() {
                    let from = match (at, found.element.position[axis]) {
                        (None, _) if by.is_none() => continue,
                        (Some(at), _) => *at,
                        (None, Some(Length::Pixels(old))) => old,
                        (None, None) => 0.0,
                        _ => {
                            return Err(invalid(format!(
                                "the `{key}` of `{element}` is a percentage; give `{key}`"
                            )));
                        }
                    };
                    fields.insert(key.into(), json!((from + by.unwrap_or(0.0)).to_string()));
                }
                self.set(&found, &fields)?;
                if to.parent.is_some() || to.before.is_some() || to.after.is_some() {
                    self.carry(element, to)?;
                }
                Ok(())
            }
            Operation::Add { to, part } => {
                let (script, windows, entries) = Compiler::element(&Art::new(&snapshot), part)?;
                self.insert(&script, to)?;
                let home = Window::find(&snapshot, &self.window)?.root.file.path().to_string();
                self.write_windows(windows, &home)?;
                self.attach(&entries)
            }
            Operation::Remove { element } => self.remove(&snapshot, element),
        }
    }

    /// The window and the containers of its rows.
    fn roots<'a>(&self, snapshot: &'a Snapshot) -> Result<Vec<Found<'a>>, ToolError> {
        let window = Window::find(snapshot, &self.window)?;
        let mut roots = vec![window.root.clone()];
        if let Some(binding) = window.own_binding() {
            let entries = Found::entries(snapshot, binding)?.0.into_iter();
            roots.extend(entries.filter(|it| !Arc::ptr_eq(&it.element, &window.root.element)));
        }
        Ok(roots)
    }

    /// `path` is a name, perhaps after those of the containers just above it, with `/` between.
    fn find<'a>(&self, snapshot: &'a Snapshot, path: &str) -> Result<Found<'a>, ToolError> {
        let (mut all, mut open) = (Vec::new(), self.roots(snapshot)?);
        while let Some(found) = open.pop() {
            let holders = [&found.holders[..], std::slice::from_ref(&found.element)].concat();
            let inner = |it: &Arc<Element>| Found {
                file: found.file,
                element: it.clone(),
                holders: holders.clone(),
            };
            open.extend(found.element.children.iter().map(inner));
            all.push(found);
        }
        let chain = |it: &Found<'_>| -> Vec<_> {
            it.holders.iter().chain([&it.element]).map(|it| it.name.to_string()).collect()
        };
        let wanted: Vec<_> = path.split('/').map(String::from).collect();
        let mut fitting: Vec<_> = all.iter().filter(|it| chain(it).ends_with(&wanted)).collect();
        // A whole path wins, or a window with an element of its own name could not be named.
        if fitting.iter().any(|it| chain(it) == wanted) {
            fitting.retain(|it| chain(it) == wanted);
        }
        let error = |why| {
            ToolError::new(GUI_ELEMENT_NOT_FOUND, format!("`{}` has {why} `{path}`", self.window))
        };
        match fitting[..] {
            [only] => Ok(only.clone()),
            [] => Err(error("no element").suggest(nearest(
                path,
                all.iter().map(|it| &*it.element.name),
                4,
            ))),
            _ => Err(error("several elements")
                .suggest(fitting.iter().take(5).map(|it| chain(it).join("/")))),
        }
    }

    fn set(&mut self, found: &Found<'_>, fields: &Object) -> Result<(), ToolError> {
        self.touched.push(found.element.name.to_string());
        if fields.is_empty() {
            return Ok(());
        }
        self.change((found.file, found.element.span), |edit, node| {
            let position =
                if node.get("show_position").is_some() { "show_position" } else { "position" };
            let mut fields = fields::spelled(found.element.kind, fields, position);
            if let (Some(Value::Object(background)), Some(_)) =
                (fields.get_mut("background"), node.get("background"))
            {
                background.retain(|key, it| key != "name" || it != "Background");
            }
            fields::set(edit, node, &fields)
        })
    }

    /// Takes an element out and puts it in elsewhere, as it is written.
    fn carry(&mut self, element: &str, to: &Destination) -> Result<(), ToolError> {
        let snapshot = self.draft.settle()?;
        let found = self.find(&snapshot, element)?;
        if found.holders.is_empty() {
            return Err(invalid(format!("`{element}` is a window, which no container holds")));
        }
        let script = String::from_utf8(found.file.read_span(found.element.span)?.to_vec())
            .map_err(|_| {
                ToolError::new(
                    SOURCE_INVALID,
                    format!("`{element}` holds bytes that are not UTF-8"),
                )
            })?;
        self.cut(&found)?;
        self.insert(&script, to)
    }

    fn cut(&mut self, found: &Found<'_>) -> Result<(), ToolError> {
        self.change((found.file, found.element.span), |edit, node| {
            edit.remove(node.span());
            Ok(())
        })
    }

    fn insert(&mut self, script: &str, to: &Destination) -> Result<(), ToolError> {
        check_script("source", script)?;
        let snapshot = self.draft.settle()?;
        let neighbour = to.before.as_ref().or(to.after.as_ref());
        let target = match neighbour.or(to.parent.as_ref()) {
            Some(name) => self.find(&snapshot, name)?,
            None => Window::find(&snapshot, &self.window)?.root,
        };
        let parent =
            if neighbour.is_some() { target.holders.last() } else { Some(&target.element) };
        let Some(parent) = parent.filter(|it| it.kind == Type::Container) else {
            return Err(invalid(format!(
                "only a container holds elements; see `{}`",
                target.element.name
            )));
        };
        for name in hoi4d_syntax::parse(script.to_owned())
            .root()
            .children()
            .filter_map(|it| it.text_of("name"))
        {
            check_id(&name)?;
            if parent.children.iter().any(|it| it.is_named(&name)) {
                return Err(ToolError::new(
                    GUI_ELEMENT_EXISTS,
                    format!("`{}` already has `{name}`", parent.name),
                ));
            }
            self.touched.push(name.into());
        }
        self.change((target.file, target.element.span), |edit, node| {
            match (&to.before, &to.after) {
                (Some(_), _) => edit.insert_before(node, script),
                (_, Some(_)) => edit.insert_after(node, script),
                _ => edit.append(node, script),
            }
            Ok(())
        })
    }

    /// Its effects, triggers, properties and AI weights go too, unless another element has its name.
    fn remove(&mut self, snapshot: &Snapshot, element: &str) -> Result<(), ToolError> {
        let found = self.find(snapshot, element)?;
        if found.holders.is_empty() {
            return Err(invalid(format!("`{element}` is a window"))
                .next("Remove it with `definition_write`."));
        }
        self.cut(&found)?;
        self.change_orphans(snapshot, &found.element.all(), |edit, entry| edit.remove(entry.span()))
    }

    /// Changes the script and AI weights that these elements had `before`, and that none has now.
    fn change_orphans(
        &mut self,
        before: &Snapshot,
        gone: &[&Arc<Element>],
        change: impl Fn(&mut FileEdit, Node<'_>),
    ) -> Result<(), ToolError> {
        let Some(binding) = Window::find(before, &self.window)?.binding else { return Ok(()) };
        let after = self.draft.settle()?;
        let mut roots = Found::entries(&after, &binding)?.0;
        roots.extend(Found::named(&after, hoi4d_rules::Kind::GUI, &binding.window)?);
        let staying = roots.iter().flat_map(|it| it.element.all());
        let mut kept: HashSet<Span> =
            staying.flat_map(|it| binding.handlers_of(&it.name)).map(|it| it.place.0).collect();
        for handler in gone.iter().flat_map(|it| binding.handlers_of(&it.name)) {
            if kept.insert(handler.place.0) {
                let weights = binding.node().all("ai_weights").flat_map(|it| it.all(&handler.key));
                let edit = self.draft.edit(binding.file)?;
                weights.chain([binding.body(handler)]).for_each(|entry| change(edit, entry));
            }
        }
        Ok(())
    }
}

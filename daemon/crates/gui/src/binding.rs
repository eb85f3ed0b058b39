//! Scripted GUIs: which window each drives, and what it attaches to which element.

use std::sync::Arc;

use hashbrown::HashMap;
use hoi4d_index::{Snapshot, SourceError, SourceFile};
use hoi4d_syntax::{Node, Script, Span};

pub(crate) const FOLDER: &str = "common/scripted_guis";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Click,
    Enabled,
    Visible,
    Property,
    List,
    /// An effect or trigger whose name has no ending that the game knows.
    Unattached,
}

pub(crate) struct Handler {
    pub(crate) role: Role,
    pub(crate) key: String,
    /// The name of the element.
    pub(crate) element: String,
    pub(crate) place: (Span, u32),
    index: u32,
}

pub(crate) struct Logic {
    pub(crate) id: String,
    pub(crate) line: u32,
    pub(crate) window: String,
    pub(crate) context: String,
    pub(crate) parent_window: Option<String>,
    pub(crate) parent_token: Option<String>,
    pub(crate) parent_gui: Option<String>,
    pub(crate) handlers: Vec<Handler>,
    /// By each name in lower case that a handler's key may stand for.
    by_element: HashMap<String, Vec<usize>>,
    script: Arc<Script>,
    index: u32,
}

#[derive(Clone)]
pub(crate) struct Binding<'a> {
    pub(crate) file: SourceFile<'a>,
    pub(crate) logic: Arc<Logic>,
}

impl std::ops::Deref for Binding<'_> {
    type Target = Logic;

    fn deref(&self) -> &Logic {
        &self.logic
    }
}

impl<'a> Binding<'a> {
    /// Every scripted GUI that is loaded, the mod's first.
    pub(crate) fn all(snapshot: &'a Snapshot) -> Result<Vec<Binding<'a>>, SourceError> {
        let mut all = Vec::new();
        for file in snapshot.files_under(FOLDER).filter(|it| it.class().is_some()) {
            let read = file.cached(|| {
                let script = file.script()?;
                let nodes = script.root().all("scripted_gui").flat_map(Node::children);
                let read = |node| Arc::new(Logic::read(&script, node));
                let logics: Vec<_> = nodes.filter(|it| it.is_block()).map(read).collect();
                Ok((logics, script.size() * 2))
            })?;
            all.extend(read.iter().map(|logic| Binding { file, logic: logic.clone() }));
        }
        all.sort_by_key(|binding| std::cmp::Reverse(binding.file.load_order()));
        Ok(all)
    }
}

impl Logic {
    fn read(script: &Arc<Script>, node: Node<'_>) -> Logic {
        let text = |key| node.text_of(key).map(String::from);
        let name = |node: Node<'_>| node.key().map(|it| it.text().into_owned()).unwrap_or_default();
        let sections: [(_, &[_]); 4] = [
            ("effects", &[("_click", Role::Click)]),
            ("triggers", &[("_click_enabled", Role::Enabled), ("_visible", Role::Visible)]),
            ("properties", &[("", Role::Property)]),
            ("dynamic_lists", &[("", Role::List)]),
        ];
        let (mut handlers, mut by_element) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for (section, endings) in sections {
            for entry in node.all(section).flat_map(Node::children).filter(|it| it.is_block()) {
                let key = name(entry);
                let folded = key.to_ascii_lowercase();
                let known = |&(ending, role)| Some((folded.strip_suffix(ending)?, role));
                let (mut stem, role) =
                    endings.iter().find_map(known).unwrap_or((&folded, Role::Unattached));
                // `a_right_click` is a right click on `a`, or a click on `a_right`.
                loop {
                    by_element.entry(stem.into()).or_default().push(handlers.len());
                    let keys = ["_right", "_left", "_alt", "_control", "_shift"];
                    match keys.iter().find_map(|key| stem.strip_suffix(key)) {
                        Some(rest) if matches!(role, Role::Click | Role::Enabled) => stem = rest,
                        _ => break,
                    }
                }
                let place = (entry.span(), entry.line());
                let element = key[..stem.len()].into();
                handlers.push(Handler { role, key, element, place, index: entry.index() });
            }
        }
        Logic {
            id: name(node),
            line: node.line(),
            window: text("window_name").unwrap_or_default(),
            context: text("context_type").unwrap_or_default().to_ascii_lowercase(),
            parent_window: text("parent_window_name").or_else(|| text("parent_window_window")),
            parent_token: text("parent_window_token"),
            parent_gui: text("parent_scripted_gui"),
            handlers,
            by_element,
            script: script.clone(),
            index: node.index(),
        }
    }

    pub(crate) fn node(&self) -> Node<'_> {
        self.script.node(self.index)
    }

    pub(crate) fn body(&self, handler: &Handler) -> Node<'_> {
        self.script.node(handler.index)
    }

    pub(crate) fn sets_temporaries(&self, handler: &Handler) -> bool {
        self.body(handler).descendants().any(|it| hoi4d_eval::keyword(it).contains("temp_"))
    }

    pub(crate) fn handlers_of(&self, element: &str) -> impl Iterator<Item = &Handler> {
        let numbers = self.by_element.get(&element.to_ascii_lowercase());
        numbers.into_iter().flatten().map(|&number| &self.handlers[number])
    }

    /// The block that applies to an element. Triggers of clicks with a key held are left out.
    pub(crate) fn block(&self, element: &str, role: Role) -> Option<Node<'_>> {
        let plain = element.len() + "_click_enabled".len();
        let fits =
            |it: &&Handler| it.role == role && (role != Role::Enabled || it.key.len() == plain);
        self.handlers_of(element).filter(fits).last().map(|handler| self.body(handler))
    }

    /// The containers that its lists name for their rows, as they are written.
    pub(crate) fn entry_containers(&self) -> impl Iterator<Item = (&Handler, String)> {
        let lists = self.handlers.iter().filter(|it| it.role == Role::List);
        lists.flat_map(|list| self.entries_of(list).map(move |name| (list, name)))
    }

    fn entries_of(&self, list: &Handler) -> impl Iterator<Item = String> {
        let is_entry = |it: &Node<'_>| {
            it.key().is_some_and(|key| key.bytes.to_ascii_lowercase().ends_with(b"entry_container"))
        };
        let entries = self.body(list).children().filter(is_entry);
        entries.filter_map(|it| Some(it.resolved()?.text().into_owned()))
    }
}

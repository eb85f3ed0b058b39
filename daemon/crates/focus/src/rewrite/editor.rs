//! A draft with the tree that it is about. Each step reads the tree as the step before left it.

use std::sync::Arc;

use hoi4d_edit::{Draft, FileEdit, Text};
use hoi4d_index::Snapshot;
use hoi4d_layers::GamePath;
use hoi4d_rules::Language;
use hoi4d_syntax::Node;
use hoi4d_tool::ToolError;

use crate::FOCUS_TREE_NOT_FOUND;
use crate::tree::{Member, Shared, Tree};

pub(super) struct Editor {
    pub(super) draft: Draft,
    pub(super) path: GamePath,
    pub(super) id: Arc<str>,
    pub(super) language: Language,
    /// The focuses that were changed.
    pub(super) touched: Vec<Arc<str>>,
    /// Keys with their texts, which are written last.
    pub(super) texts: Vec<(String, String)>,
}

impl Editor {
    pub(super) fn tree<'a>(&self, snapshot: &'a Snapshot) -> Result<Tree<'a>, ToolError> {
        let gone = || {
            ToolError::new(FOCUS_TREE_NOT_FOUND, format!("the change would leave no `{}`", self.id))
        };
        let file = snapshot.file(self.path.as_str()).ok_or_else(gone)?;
        let header = Tree::headers(snapshot, file)?.into_iter().find(|it| it.id == self.id);
        Ok(Tree::new(header.ok_or_else(gone)?, file, &Shared::of(snapshot)?))
    }

    /// Edits the block of one focus.
    pub(super) fn change(
        &mut self,
        member: &Member<'_>,
        change: impl FnOnce(&mut FileEdit, Node<'_>),
    ) -> Result<(), ToolError> {
        let script = member.file.script()?;
        change(self.draft.edit(member.file)?, script.node_at(member.span).unwrap_or(script.root()));
        self.touched.push(member.id.clone());
        Ok(())
    }

    /// Edits the tree's own block or, for shared focuses, their file.
    pub(super) fn change_tree(
        &mut self,
        tree: &Tree<'_>,
        change: impl FnOnce(&mut FileEdit, Node<'_>),
    ) -> Result<(), ToolError> {
        let script = tree.file.script()?;
        let block = script.node_at(tree.header.span).filter(|_| !tree.is_stand_in());
        change(self.draft.edit(tree.file)?, block.unwrap_or(script.root()));
        Ok(())
    }

    pub(super) fn write_texts(&mut self) -> Result<usize, ToolError> {
        let texts: Vec<_> = self.texts.iter().map(|(key, text)| Text { key, text }).collect();
        Ok(self.draft.set_texts(&texts, self.language, None)?.len())
    }
}

/// Makes `entries` the block's only ones with this key, in the places of those that it has.
pub(super) fn set_entries(edit: &mut FileEdit, block: Node<'_>, key: &str, entries: &[String]) {
    let old: Vec<_> = block.all(key).collect();
    for (at, &node) in old.iter().enumerate() {
        match entries.get(at) {
            Some(entry) if !entry.split_whitespace().eq(node.text().split_whitespace()) => {
                edit.replace_entry(node, entry)
            }
            Some(_) => {}
            None => edit.remove(node.span()),
        }
    }
    for entry in entries.iter().skip(old.len()) {
        match old.last() {
            Some(&last) => edit.insert_after(last, entry),
            None => edit.append(block, entry),
        }
    }
}

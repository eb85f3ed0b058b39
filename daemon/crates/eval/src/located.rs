//! A block of script that keeps its file parsed.

use std::sync::Arc;

use hoi4d_index::{Definition, SourceError, SourceFile};
use hoi4d_syntax::{Node, Script};

/// A block, with the script that holds it.
#[derive(Clone)]
pub struct Located<'a> {
    pub file: SourceFile<'a>,
    script: Arc<Script>,
    index: u32,
}

impl<'a> Located<'a> {
    pub fn of(definition: Definition<'a>) -> Result<Located<'a>, SourceError> {
        let script = definition.file.script()?;
        let index = script.node_at(definition.span()).map_or(0, Node::index);
        Ok(Located { file: definition.file, script, index })
    }

    pub fn node(&self) -> Node<'_> {
        self.script.node(self.index)
    }

    /// Another entry of the same file.
    pub fn at(&self, node: Node<'_>) -> Located<'a> {
        Located { index: node.index(), ..self.clone() }
    }

    /// The entry that holds it, unless it stands at the top of its file.
    pub fn parent(&self) -> Option<Located<'a>> {
        self.node().parent().map(|parent| self.at(parent))
    }
}

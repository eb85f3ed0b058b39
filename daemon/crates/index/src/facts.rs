//! Everything that one file defines and refers to, packed in flat arrays.
//!
//! Facts depend only on a file's bytes and class, so equal files share them. Rows are plain
//! memory, which makes storing and loading them a copy.

use bytemuck::{Pod, Zeroable};
use hoi4d_rules::Fault;
use hoi4d_syntax::Span;
use serde::{Deserialize, Serialize};

/// In place of the index of a row.
pub(crate) const NONE: u32 = u32::MAX;

#[derive(Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Facts {
    /// Every distinct name, one after another.
    pub(crate) text: String,
    #[serde(with = "rows")]
    pub(crate) names: Vec<NameRow>,
    /// By where they start; one that holds another comes first.
    #[serde(with = "rows")]
    pub(crate) definitions: Vec<DefinitionRow>,
    /// By where they start.
    #[serde(with = "rows")]
    pub(crate) references: Vec<ReferenceRow>,
    /// Start and end of each entry whose scope the walker guessed.
    #[serde(with = "rows")]
    pub(crate) guesses: Vec<[u32; 2]>,
    pub(crate) faults: Vec<Fault>,
}

#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct NameRow {
    /// Where the name ends in the text. It starts where the one before ends.
    pub(crate) end: u32,
    pub(crate) hash: u32,
    pub(crate) first_definition: u32,
    pub(crate) first_reference: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct DefinitionRow {
    pub(crate) name: u32,
    /// The next definition with this name.
    pub(crate) next: u32,
    /// The nearest definition that holds this one.
    pub(crate) parent: u32,
    pub(crate) start: u32,
    pub(crate) end: u32,
    pub(crate) line: u32,
    pub(crate) name_start: u32,
    pub(crate) kind: u16,
    pub(crate) name_length: u8,
    /// [`u8::MAX`] for none.
    pub(crate) language: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ReferenceRow {
    pub(crate) name: u32,
    pub(crate) start: u32,
    pub(crate) line: u32,
    pub(crate) target: u16,
    pub(crate) length: u8,
    /// The scope, then two bits of role.
    pub(crate) scope_and_role: u8,
}

impl DefinitionRow {
    pub(crate) fn span(&self) -> Span {
        Span { start: self.start, end: self.end }
    }
}

impl Facts {
    #[inline]
    pub(crate) fn name(&self, index: u32) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.names[before as usize].end);
        &self.text[start as usize..self.names[index as usize].end as usize]
    }

    /// Bytes held.
    pub fn size(&self) -> usize {
        self.text.len()
            + size_of_val(&self.names[..])
            + size_of_val(&self.definitions[..])
            + size_of_val(&self.references[..])
            + size_of_val(&self.faults[..])
    }
}

/// Stores an array of rows as its bytes.
mod rows {
    use bytemuck::Pod;
    use serde::{Deserializer, Serializer};

    pub(super) fn serialize<T: Pod, S: Serializer>(rows: &[T], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(bytemuck::cast_slice(rows))
    }

    pub(super) fn deserialize<'a, T: Pod, D: Deserializer<'a>>(
        from: D,
    ) -> Result<Vec<T>, D::Error> {
        let bytes: std::borrow::Cow<'a, [u8]> = serde_bytes::deserialize(from)?;
        Ok(bytemuck::pod_collect_to_vec(&bytes))
    }
}

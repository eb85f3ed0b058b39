//! A few changed bytes in a large asset, which stand for the changed file until someone reads it.

use std::sync::Arc;

use hoi4d_layers::ReadError;
use hoi4d_syntax::Bytes;

/// New bytes, and the offset at which each run of them replaces as many old ones.
#[derive(Clone, Debug, Hash, PartialEq)]
pub struct Patches(pub Arc<[(usize, Vec<u8>)]>);

impl Patches {
    /// Fails if the content is shorter than what the patches were made for.
    pub(crate) fn apply(&self, content: Bytes) -> Result<Bytes, ReadError> {
        let mut content = Vec::from(content);
        for (start, bytes) in self.0.iter() {
            let place = content.get_mut(*start..start + bytes.len()).ok_or(ReadError::Changed)?;
            place.copy_from_slice(bytes);
        }
        Ok(content.into())
    }
}

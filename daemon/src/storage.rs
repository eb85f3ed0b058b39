//! Naming and writing the daemon's own plain files.

use std::io::{self, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

/// 128 bits of a hash of the parts, in hexadecimal. Moving a byte between parts changes it.
pub(crate) fn digest(parts: &[&[u8]]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(&hasher.finalize()[..16])
}

/// Writes a file that only this user can read, so that a reader sees all of it or none.
pub(crate) fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

//! A DLC's zip file as a layer of its own, below the DLC's folder.

use std::collections::BTreeMap;
use std::sync::Arc;

use hoi4d_layers::{Archive, Coverage, Notice, ReadError};
use hoi4d_rules::FileClass;

use crate::{Digest, File, Layer};

/// The zip file's identity, and what it holds.
pub(crate) type Archived = (Digest, Arc<Layer>);

/// Script is held in memory, within `limit` bytes in all. Assets are read when they are needed.
pub(crate) fn of(folder: &Layer, limit: u64) -> Option<Archived> {
    let at_top = |extension| folder.files.at_top().find(|file| file.path.has_extension(extension));
    let zip = at_top("dlc").and(at_top("zip"))?;
    if let Some(known) = folder.archive.as_ref().filter(|(identity, _)| *identity == zip.identity())
    {
        return Some(known.clone());
    }
    let empty = Layer::empty(zip.path.on_disk(folder.root()), Coverage::Content);
    let mut layer = read(&empty, zip, limit).unwrap_or_else(|error| {
        let reason = match error {
            ReadError::Io(error) => format!("the archive cannot be read: {error}"),
            _ => "the archive cannot be read: it holds too much script".into(),
        };
        let mut layer = empty;
        layer.unlisted.push(Notice { path: zip.path.clone(), reason });
        layer
    });
    layer.is_archive = true;
    Some((zip.identity(), Arc::new(layer)))
}

fn read(empty: &Layer, zip: &File, mut room: u64) -> Result<Layer, ReadError> {
    let (mut archive, mut files) = (Archive::open(empty.root())?, BTreeMap::new());
    for member in archive.members() {
        let file = if FileClass::of(member.path.as_str()).is_some() {
            let content = archive.read(&member, room)?;
            room -= member.size;
            File::held(member.path, content)
        } else {
            let mut stamp = zip.stamp;
            stamp.size = member.size;
            File::unread(member.path, stamp, None)
        };
        files.insert(file.path.clone(), Some(Arc::new(file)));
    }
    Ok(empty.with(files))
}

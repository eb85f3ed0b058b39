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
    let at_top = |extension| files_at_top(folder).find(|file| file.path.has_extension(extension));
    let zip = at_top("dlc").and(at_top("zip"))?;
    if let Some(known) = folder.archive.as_ref().filter(|(identity, _)| *identity == zip.identity())
    {
        return Some(known.clone());
    }
    let empty = Layer::empty(zip.path.on_disk(folder.root()), Coverage::Content);
    let mut layer = empty.clone();
    match read(&empty, zip, limit) {
        Ok(whole) => layer = whole,
        Err(error) => {
            let cause = if let ReadError::Io(error) = error {
                error.to_string()
            } else {
                "it holds too much script".into()
            };
            layer.unlisted.push(Notice {
                path: zip.path.clone(),
                reason: format!("the archive cannot be read: {cause}"),
            });
        }
    }
    layer.is_archive = true;
    Some((zip.identity(), Arc::new(layer)))
}

/// It steps over each folder at once, because it runs after every save.
fn files_at_top(layer: &Layer) -> impl Iterator<Item = &Arc<File>> {
    let mut rest = layer.files();
    std::iter::from_fn(move || {
        loop {
            let (file, later) = rest.split_first()?;
            rest = later;
            let Some((folder, _)) = file.path.as_str().split_once('/') else { return Some(file) };
            rest = &later[later.partition_point(|next| next.path.is_under(folder))..];
        }
    })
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

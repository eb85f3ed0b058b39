//! Which paths a rewrite may write. Links are the journal's concern, since they need the disk.

use hoi4d_index::Snapshot;
use hoi4d_layers::GamePath;
use hoi4d_tool::{ToolError, game_path};

use crate::{PATH_ALTERNATE_STREAM, PATH_CASE_COLLISION, PATH_NOT_WRITABLE, PATH_WINDOWS_DEVICE};

/// The most that common file systems allow a name.
const LONGEST_NAME: usize = 255;

/// The path in the mod that an argument names. Folders take the spelling that they already have.
pub(crate) fn writable(snapshot: &Snapshot, argument: &str) -> Result<GamePath, ToolError> {
    let (layer, path) = game_path(snapshot, argument)?;
    let refuse = |why: &str| Err(ToolError::new(PATH_NOT_WRITABLE, format!("`{argument}` {why}")));
    if layer.is_some_and(|layer| layer + 1 != snapshot.mounts().len()) {
        return refuse("is not in the mod");
    }
    let (own, others): (Vec<_>, Vec<_>) =
        snapshot.files_at(path.as_str()).partition(|file| file.is_in_mod());
    if let Some(file) = own.iter().find(|file| path.hides(file.path())) {
        return Ok(file.path().clone());
    }
    path.as_str().split('/').try_for_each(check_name)?;
    if let Some(rival) = own.first().or(others.first().filter(|file| !path.hides(file.path()))) {
        let message = format!(
            "`{path}` differs only in case from `{}` in {}",
            rival.path(),
            rival.mount().name
        );
        return Err(ToolError::new(PATH_CASE_COLLISION, message));
    }
    let layer = snapshot.mod_layer();
    if path.folder().is_empty() || !layer.coverage().lists(path.folder()) {
        return refuse("is not in a folder that the game reads");
    }
    let mut folders = path.as_str().rmatch_indices('/').map(|(end, _)| &path.as_str()[..end]);
    if !layer.files_under(path.as_str()).is_empty()
        || folders.clone().any(|folder| !layer.files_at(folder).is_empty())
    {
        return refuse("takes a file for a folder, or a folder for a file");
    }
    let respelled = folders.find_map(|folder| {
        let present = layer.files_under(folder);
        let exact = present.iter().find(|file| file.path.as_str().starts_with(folder));
        let spelling = exact.or(present.iter().next())?.path.as_str().get(..folder.len())?;
        GamePath::parse(&[spelling, &path.as_str()[folder.len()..]].concat()).ok()
    });
    Ok(respelled.unwrap_or(path))
}

/// The rules are Windows's on every system, since that is where most mods are played.
fn check_name(name: &str) -> Result<(), ToolError> {
    if name.contains(':') {
        return Err(ToolError::new(PATH_ALTERNATE_STREAM, format!("`{name}` holds `:`")));
    }
    let is_illegal = |letter: char| letter.is_control() || "<>\"|?*".contains(letter);
    if hoi4d_layers::is_device_name(name)
        || name.ends_with(['.', ' '])
        || name.contains(is_illegal)
        || name.len() > LONGEST_NAME
    {
        return Err(ToolError::new(
            PATH_WINDOWS_DEVICE,
            format!("Windows cannot hold a file named {name:?}"),
        ));
    }
    Ok(())
}

//! The documentation of a workspace, read once for each content.

use std::sync::Arc;

use hoi4d_index::{Digest, Snapshot, SourceError, SourceFile};
use hoi4d_layers::{DocumentSource, ReadError};

use crate::{Commands, Document};

/// Ten times the game's largest page.
const MAX_DOCUMENT_BYTES: u64 = 8 << 20;

/// One of [`Snapshot::documents`], cut into sections.
pub fn document(snapshot: &Snapshot, file: SourceFile<'_>) -> Result<Arc<Document>, SourceError> {
    let size = file.file().stamp.size;
    if size > MAX_DOCUMENT_BYTES {
        let cause = ReadError::TooLarge { size, limit: MAX_DOCUMENT_BYTES };
        return Err(SourceError { path: file.path().clone(), cause });
    }
    let path = file.path().as_str();
    snapshot.cache().get_or_make(Digest::of_value(&(path, file.content_key())), || {
        let document = Document::read(path, &file.read()?);
        let weight = document.weight();
        Ok((document, weight))
    })
}

/// The commands that the installed game or a `script_docs` dump documents. The wiki has no say,
/// since it describes no one version of the game.
///
/// A file that cannot be read documents nothing. The only error is a file that changed after the
/// snapshot was taken, which a newer snapshot cures.
pub fn documented_commands(snapshot: &Snapshot) -> Result<Arc<Commands>, SourceError> {
    // The game's pages under `common` are guides, which name a few commands in passing.
    let files: Vec<_> = (snapshot.documents())
        .filter(|(source, file)| *source != DocumentSource::Wiki && !file.path().is_under("common"))
        .map(|(_, file)| file)
        .collect();
    snapshot.cache().get_or_make(Snapshot::fingerprint(files.iter().copied()), || {
        let mut documents = Vec::new();
        for &file in &files {
            match document(snapshot, file) {
                Ok(document) => documents.push(document),
                Err(error) if matches!(error.cause, ReadError::Changed) => return Err(error),
                Err(_) => {}
            }
        }
        let commands = Commands::of(documents.iter().map(Arc::as_ref));
        let weight = commands.weight();
        Ok((commands, weight))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::CommandKind;

    #[test]
    fn the_game_and_dumps_count_and_the_wiki_does_not() {
        let snapshot = hoi4d_testkit::snapshot(
            "//- game/documentation/effects_documentation.md\n## paint\n* Supported Scopes: STATE\n\
             //- mod/script_docs/effects.log\npaint\nSupported Scopes: country\n\
             //- mod/paradox_wiki/Effects.md\n- **wash**\n",
        );
        let commands = documented_commands(&snapshot).unwrap();
        let effects = commands.all(CommandKind::Effect).map(|it| (&it.name, &it.scopes));
        assert_eq!(
            format!("{:?}", Vec::from_iter(effects)),
            r#"[("paint", ["country", "state"])]"#
        );
    }
}

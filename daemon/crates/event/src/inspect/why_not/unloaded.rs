//! Why an event that some file spells out is not among the loaded ones.

use hoi4d_index::SourceFile;
use hoi4d_rules::Kind;
use hoi4d_syntax::Node;
use hoi4d_tool::{Context, ToolError};

use super::Reason;

/// What tells the definition of an event from a call to it.
const FIELDS: [&str; 4] = ["option", "title", "immediate", "is_triggered_only"];

pub(super) fn reason(context: &Context<'_>, id: &str) -> Result<Option<Reason>, ToolError> {
    let snapshot = context.snapshot;
    if let Some(found) = snapshot.resolve(Kind::EVENT, id).shadowed.first() {
        let hider = snapshot.file(found.file.path().as_str()).filter(|&top| top != found.file);
        let cause = hider.map_or("`replace_path` drops its folder".into(), |top| {
            format!("{} has a file at the same path", top.mount().name)
        });
        let message = format!("`{id}` is in a file that is hidden, because {cause}");
        return Ok(Some(Reason::new("hidden_file", message).at(context, found.file, found.line())));
    }
    let is_definition = |node: &Node<'_>| {
        node.text_of("id").is_some_and(|own| Kind::EVENT.same_id(&own, id))
            && FIELDS.iter().any(|key| node.get(key).is_some())
    };
    for file in snapshot.mod_files().filter(|&file| may_hold_lost_events(file)) {
        let script = hoi4d_syntax::parse(file.read()?);
        let Some(node) = script.root().descendants().find(is_definition) else { continue };
        let (reason, cause) = match file.class() {
            None => (
                "file_not_loaded",
                "is in a file that the game does not read: events must be `.txt` files directly in `events`",
            ),
            Some(_) => (
                "not_at_top_level",
                "stands inside another block; a brace is probably missing above it",
            ),
        };
        let line = node.line();
        return Ok(Some(Reason::new(reason, format!("`{id}` {cause}")).at(context, file, line)));
    }
    Ok(None)
}

fn may_hold_lost_events(file: SourceFile<'_>) -> bool {
    let path = file.path().as_str().to_ascii_lowercase();
    (path.starts_with("event") || path.contains("event") && path.contains(".txt"))
        && (file.class().is_none() || !file.faults().is_empty())
}

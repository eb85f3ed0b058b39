//! `rename`: an id, everything that uses it, and the names that the game builds from it.

mod mentions;
mod names;
mod plan;
mod sieve;

use hoi4d_edit::{Draft, check_id};
use hoi4d_rules::{Ids, Kind};
use hoi4d_tool::{
    Context, INVALID_ARGUMENTS, Object, Reply, Tool, ToolError, game_path, kinds_meant_by,
    rename_field, symbol_not_found,
};
use schemars::JsonSchema;
use serde::Deserialize;

use plan::Plan;

pub(crate) fn tool() -> Tool {
    Tool::new(
        "write",
        "rename",
        "Rename any id (event, focus, idea, flag, variable, text key, sprite, tag…): its definition, every \
         usage, and the text keys and sprites that the game derives from it. Lists what it was unsure of.",
        rename,
    )
    .previews()
    .example(r#"{"kind": "flag", "from": "fen_dikes_raised", "to": "fen_dikes_built"}"#)
    .shorthands(shorthands)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    kind: String,
    from: String,
    to: String,
    /// Copy game or dependency files into the mod to change them.
    #[serde(default)]
    copy_into_mod: bool,
}

fn shorthands(arguments: &mut Object) {
    rename_field(arguments, &["id", "symbol", "old", "oldId", "oldName"], "from");
    rename_field(arguments, &["new", "newId", "newName"], "to");
}

fn rename(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let (snapshot, from, to) = (context.snapshot, arguments.from.trim(), arguments.to.trim());
    if from == to {
        return Err(ToolError::new(INVALID_ARGUMENTS, "`from` and `to` are the same"));
    }
    let meant = kinds_meant_by(&arguments.kind)?;
    let exists = |&kind: &Kind| {
        snapshot.is_defined(kind, from)
            || kind.is_written() && !snapshot.usages(kind, from).is_empty()
    };
    let kinds: Vec<_> = meant.iter().copied().filter(exists).collect();
    let to = match kinds.first().ok_or_else(|| symbol_not_found(snapshot, &meant, from))?.ids() {
        Ids::Path => game_path(snapshot, to)?.1.to_string(),
        _ => check_id(to).map(|()| to.to_owned())?,
    };
    let names = names::of(snapshot, &kinds, from, &to)?;
    let mut plan =
        Plan::new(context, &names, Draft::new(snapshot).copying(arguments.copy_into_mod));
    plan.make()?;
    let (draft, report) = plan.finish()?;
    let mut review = draft.review(context)?;
    // An old fault that concerns the id now concerns the new one.
    review.excuse(|new, old| new.path == old.path && new.line == old.line);
    review.excuse(|new, old| new.subject.replace(&to, from) == *old.subject);
    review.reply("RENAMED", format!("rename {} {from} to {to}", kinds[0].shown_name()), report)
}

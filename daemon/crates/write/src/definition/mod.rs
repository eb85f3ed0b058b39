//! `definition_write`: adds, replaces or removes one definition of any kind in the rule table.

mod add;
mod body;
mod route;

use hoi4d_edit::{BODY_INVALID, Draft, SOURCE_INVALID, Text, check_id};
use hoi4d_index::{Definition, Snapshot};
use hoi4d_rules::{Duplicates, Kind, Language};
use hoi4d_syntax::SyntaxErrorKind;
use hoi4d_tool::{
    Context, INVALID_ARGUMENTS, Named, Object, Reply, Tool, ToolError, Usage, kinds_meant_by,
    rename_field, symbol_not_found,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use add::add_copy;

use crate::{DEFINITION_AMBIGUOUS, DEFINITION_EXISTS, DEFINITION_UNSUPPORTED};
use add::New;
use route::Form;

const SHOWN_USAGES: usize = 10;

pub(crate) fn tool() -> Tool {
    Tool::new(
        "write",
        "definition_write",
        "Add, replace or remove one definition of any kind (event, idea, decision, technology, sprite…). \
         Finds the file and parent block, keeps all other bytes, and refuses a change that adds an error.",
        write,
    )
    .previews()
    .example(r#"{"kind": "idea", "operation": "add", "id": "fen_peat_trade", "body": "modifier = { stability_factor = 0.05 }"}"#)
    .example(r#"{"kind": "news_event", "operation": "add", "id": "fen.9", "body": "hidden = yes\nis_triggered_only = yes"}"#)
    .shorthands(shorthands)
    // Files and namespaces are made as needed, and every reply lists new findings.
    .ignores(&["createFile", "createNamespace", "chain", "placement"])
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    kind: String,
    operation: Operation,
    id: String,
    /// The script inside the braces. The id's own line may be left out.
    #[schemars(length(max = 1_000_000))]
    body: Option<String>,
    /// Category, tree or other block that holds it. An idea's default is `country`.
    parent: Option<String>,
    /// Its key, such as news_event or shared_focus.
    block: Option<String>,
    /// The file to add to, which is made if need be, or the one to look in. The default is the file with the most similar ids.
    file: Option<String>,
    /// Which of several definitions of the id is meant, counting from 0 in the order of `candidates`.
    block_index: Option<usize>,
    /// Also define the decision category that `parent` names, if no layer does.
    #[serde(default)]
    create_category: bool,
    /// Copy a game or dependency file into the mod to change it.
    #[serde(default)]
    copy_into_mod: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Operation {
    Add,
    Replace,
    Remove,
}

fn shorthands(arguments: &mut Object) {
    rename_field(arguments, &["category", "treeId"], "parent");
    rename_field(arguments, &["path", "relativePath"], "file");
    let word = arguments.get("kind").and_then(Value::as_str).unwrap_or_default().to_owned();
    let (kind, is_key) = match &*word {
        "bop" => ("power_balance", false),
        "track" => ("doctrine_track", false),
        "tech" => ("technology", false),
        "shared_focus" | "joint_focus" => ("focus", true),
        _ if word.ends_with("_event") => ("event", true),
        _ => return,
    };
    arguments.insert("kind".into(), kind.into());
    if is_key {
        arguments.entry("block").or_insert(word.into());
    }
}

fn write(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let (snapshot, id, operation) = (context.snapshot, arguments.id.trim(), arguments.operation);
    let kinds = kinds_meant_by(&arguments.kind)?;
    let kind =
        kinds.iter().copied().find(|&kind| snapshot.is_defined(kind, id)).unwrap_or(kinds[0]);
    if kind.homes().is_empty() {
        return Err(ToolError::new(
            DEFINITION_UNSUPPORTED,
            format!("no file defines a {}", kind.name()),
        ));
    }
    if operation == Operation::Replace && arguments.body.is_none()
        || operation == Operation::Remove && arguments.body.is_some()
    {
        return Err(ToolError::new(
            INVALID_ARGUMENTS,
            "`replace` needs `body`, and `remove` takes none",
        ));
    }
    let (file, parent, block) =
        (arguments.file.as_deref(), arguments.parent.as_deref(), arguments.block.as_deref());
    let new =
        New { kind, id, body: arguments.body.as_deref().unwrap_or_default(), file, parent, block };
    let mut draft = Draft::new(snapshot).copying(arguments.copy_into_mod);
    let mut data = json!(Named::new(kind, id));
    let path = match operation {
        Operation::Add | Operation::Replace if kind == Kind::LOCALISATION => {
            draft
                .set_texts(&[Text { key: id, text: new.body }], Language::ENGLISH, file)?
                .remove(0)
                .path
        }
        Operation::Add => {
            check_new(snapshot, new)?;
            let category = parent.filter(|&name| {
                arguments.create_category
                    && kind == Kind::DECISION
                    && !snapshot.is_defined(Kind::DECISION_CATEGORY, name)
            });
            if let Some(id) = category {
                check_id(id)?;
                add::add(
                    &mut draft,
                    New {
                        kind: Kind::DECISION_CATEGORY,
                        id,
                        body: "",
                        file: None,
                        parent: None,
                        block: None,
                    },
                )?;
            }
            add::add(&mut draft, new)?
        }
        Operation::Replace | Operation::Remove => {
            let found = choose(context, new, arguments.block_index)?;
            check_bounds(found)?;
            if operation == Operation::Replace {
                replace(&mut draft, found, new)?;
            } else if found.name_span().is_empty() {
                draft.remove(found.file)?;
            } else {
                draft.edit(found.file)?.remove(found.span());
            }
            found.file.path().clone()
        }
    };
    let review = draft.review(context)?;
    data["path"] = json!(path);
    let written = review.after.resolve(kind, id);
    if operation == Operation::Remove {
        let users =
            if written.active.is_empty() { review.after.usages(kind, id) } else { Vec::new() };
        let shown = users.iter().take(SHOWN_USAGES).map(|&found| Usage::of(context, found));
        data["stillUsedBy"] = json!(shown.collect::<Result<Vec<_>, _>>()?);
        (data["stillUsedByCount"], data["stillDefined"]) =
            (users.len().into(), (!written.active.is_empty()).into());
    } else {
        let found = written
            .active
            .iter()
            .chain(&written.overridden)
            .rfind(|found| *found.file.path() == path);
        let found = found.ok_or_else(|| {
            ToolError::new(
                BODY_INVALID,
                format!("what would be written does not define the {} `{id}`", kind.name()),
            )
        })?;
        data["line"] = found.line().into();
        if written.overridden.contains(found) {
            data["overriddenBy"] = json!(context.cite(written.active[0].file));
        }
    }
    let verb = json!(operation);
    review.reply(
        "DEFINITION_WRITTEN",
        format!("{} {} {id}", verb.as_str().unwrap_or_default(), kind.name()),
        data,
    )
}

/// A lower layer's id may be defined again only where the game has a rule for which one it keeps.
fn check_new(snapshot: &Snapshot, New { kind, id, .. }: New<'_>) -> Result<(), ToolError> {
    check_id(id)?;
    let resolved = snapshot.resolve(kind, id);
    let clashes = |found: &&Definition<'_>| match kind.duplicates() {
        Duplicates::Merged => false,
        Duplicates::Last => found.file.is_in_mod(),
        Duplicates::First | Duplicates::Ambiguous => true,
    };
    resolved.active.iter().chain(&resolved.overridden).find(clashes).map_or(Ok(()), |found| {
        let message = format!(
            "the {} `{id}` is already defined at {:?}:{}",
            kind.name(),
            found.file,
            found.line()
        );
        Err(ToolError::new(DEFINITION_EXISTS, message))
    })
}

/// The mod's definition or, if it has none, the one that the game uses.
fn choose<'a>(
    context: &Context<'a>,
    new: New<'_>,
    index: Option<usize>,
) -> Result<Definition<'a>, ToolError> {
    let resolved = context.snapshot.resolve(new.kind, new.id);
    let file = new.file.map(|file| context.file(file)).transpose()?;
    let mut found: Vec<_> = resolved.active.into_iter().chain(resolved.overridden).collect();
    found.retain(|found| file.is_none_or(|file| found.file == file));
    if found.iter().any(|found| found.file.is_in_mod()) {
        found.retain(|found| found.file.is_in_mod());
    }
    match (found.get(index.unwrap_or(0)), found.len()) {
        (_, 0) => Err(symbol_not_found(context.snapshot, &[new.kind], new.id)),
        (Some(&only), count) if count == 1 || index.is_some() => Ok(only),
        (_, count) => {
            let describe = |(index, found): (usize, &Definition<'_>)| json!({"blockIndex": index, "path": found.file.path(), "line": found.line()});
            let candidates: Vec<_> = found.iter().enumerate().take(50).map(describe).collect();
            Err(ToolError::new(
                DEFINITION_AMBIGUOUS,
                format!("`{}` is defined {count} times", new.id),
            )
            .with("candidates", candidates))
        }
    }
}

/// After a lost brace, a definition's span may hold its neighbours too.
fn check_bounds(found: Definition<'_>) -> Result<(), ToolError> {
    if found.file.class().and_then(|class| class.contents()).is_none() {
        return Ok(());
    }
    let (script, span) = (found.file.script()?, found.span());
    let open = script
        .errors()
        .iter()
        .find(|error| error.kind == SyntaxErrorKind::UnclosedBlock && error.span.start < span.end);
    let has_fault = || found.file.faults().iter().any(|fault| span.contains(fault.start));
    if open.is_some_and(|error| span.contains(error.span.start) || has_fault()) {
        let message = format!(
            "a brace is missing in `{}`, so where `{}` ends is not certain",
            found.file.path(),
            found.id()
        );
        return Err(ToolError::new(SOURCE_INVALID, message));
    }
    Ok(())
}

fn replace(draft: &mut Draft, found: Definition<'_>, new: New<'_>) -> Result<(), ToolError> {
    if found.file.class().and_then(|class| class.contents()).is_none() {
        draft.edit(found.file)?.replace(found.span(), body::whole(Form::Row, new)?);
        return Ok(());
    }
    let (script, name) = (found.file.script()?, found.name_span());
    let node = script
        .node_at(found.span())
        .filter(|node| node.is_block() || node.key().is_some_and(|key| key.span == name));
    let node = node.ok_or_else(|| {
        ToolError::new(BODY_INVALID, format!("`{}` has no body to replace", new.id))
            .next("Use `rename` or `remove`.")
    })?;
    let edit = draft.edit(found.file)?;
    let Some(key) = node.key() else {
        edit.replace_entry(node, &body::whole(Form::File, new)?);
        return Ok(());
    };
    let id_entry = node
        .children()
        .find(|child| child.span().covers(name))
        .and_then(|child| Some((child.key()?.text(), child.text())));
    let value = match id_entry {
        Some((field, entry)) => body::block(new, Some(&key.text()), Some((&field, &entry)))?,
        None if node.is_block() => body::block(new, None, None)?,
        None => body::word(new.body),
    };
    if let Some(block) = new.block.filter(|block| key.span != name && !key.is(block)) {
        check_id(block)?;
        edit.replace(key.span, block);
    }
    edit.replace_value(node, &value);
    Ok(())
}

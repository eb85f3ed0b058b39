//! `undo`: reverses a transaction with a new one, which can be undone in turn.

use std::collections::HashSet;

use hoi4d_edit::Review;
use hoi4d_index::{Digest, SourceFile};
use hoi4d_tool::{
    Context, FileChange, JournalledFile, Object, Page, Reply, Tool, ToolError, Transaction,
    rename_field,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{TRANSACTION_NOT_FOUND, TRANSACTION_ROLLBACK_STALE};

const LISTED: usize = 25;

pub(crate) fn tool() -> Tool {
    Tool::new(
        "write",
        "undo",
        "Restore every byte that a rewrite changed: the latest, or a named one. Also lists them.",
        undo,
    )
    .writes()
    .example(r#"{"list": true}"#)
    .shorthands(shorthands)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct Arguments {
    /// Without it, the latest that stands, whichever client made it. Naming an undo redoes.
    transaction_id: Option<String>,
    /// Only list the transactions, newest first.
    list: bool,
    offset: usize,
    /// After TRANSACTION_RECOVERY_REQUIRED: keep the files that were edited since, and put the others back.
    abandon: bool,
}

fn shorthands(arguments: &mut Object) {
    rename_field(arguments, &["id", "transaction"], "transactionId");
    let is = |field, value: bool| arguments.get(field).is_some_and(|own| own == value);
    // Abandoning makes no commit that a preview could drop, so its preview is the list.
    let only_looks = is("abandon", true) && (is("apply", false) || is("preview", true));
    if only_looks || arguments.get("mode").is_some_and(|mode| mode == "list") {
        arguments.shift_remove("mode");
        arguments.insert("list".into(), true.into());
    }
}

fn undo(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let journal = context.host.journal();
    let transactions = journal.map(|journal| journal.transactions()).unwrap_or_default();
    let undone = undone(&transactions);
    let is_undone = |transaction: &Transaction| undone.contains(&*transaction.transaction_id);
    if arguments.list {
        let page = Page::of(transactions.iter().collect(), arguments.offset, LISTED);
        let item = |transaction: &Transaction| {
            let mut item = json!(transaction);
            item["undone"] = is_undone(transaction).into();
            item
        };
        let mut data = json!({"transactions": page.items.into_iter().map(item).collect::<Vec<_>>(), "total": page.total});
        page.next.inspect(|&next| data["nextOffset"] = next.into());
        return Ok(Reply::ok("TRANSACTIONS_LISTED", data));
    }
    if let Some(journal) = journal.filter(|_| arguments.abandon) {
        return Ok(Reply::ok("TRANSACTION_ABANDONED", json!({"keptAsEdited": journal.abandon()?})));
    }
    let is_meant = |transaction: &&Transaction| match &arguments.transaction_id {
        Some(id) => transaction.transaction_id == *id,
        None => transaction.undoes.is_none() && !is_undone(transaction),
    };
    let Some((transaction, journal)) = transactions.iter().find(is_meant).zip(journal) else {
        let message = arguments.transaction_id.map_or("there is nothing to undo".into(), |id| {
            format!("there is no transaction `{id}`")
        });
        return Err(ToolError::new(TRANSACTION_NOT_FOUND, message));
    };
    let id = &transaction.transaction_id;
    let reverse = |JournalledFile { path, old, new }| {
        let own = context.snapshot.mod_file(path.as_str());
        let present = own.map(SourceFile::read).transpose()?;
        if present.as_ref().map(|content| Digest::of(content).to_string()) != new {
            let why = if is_undone(transaction) {
                "was already undone".into()
            } else {
                format!("left `{path}` other than it is now")
            };
            return Err(ToolError::new(TRANSACTION_ROLLBACK_STALE, format!("`{id}` {why}")));
        }
        Ok(FileChange {
            path: own.map_or(path.clone(), |file| file.path().clone()),
            old: present,
            new: old,
        })
    };
    let files = journal.files(id)?.into_iter().map(reverse).collect::<Result<_, ToolError>>()?;
    let summary = format!("undo: {}", transaction.summary);
    let mut reply = Review::restoring(context.snapshot, files).reply(
        "TRANSACTION_UNDONE",
        summary,
        json!({"undid": transaction}),
    )?;
    reply.commit.iter_mut().for_each(|commit| commit.undoes = Some(id.clone()));
    Ok(reply)
}

/// The transactions that a later one, itself standing, reverses. The list is newest first.
fn undone(transactions: &[Transaction]) -> HashSet<&str> {
    let mut undone = HashSet::new();
    for transaction in transactions {
        if !undone.contains(&*transaction.transaction_id) {
            undone.extend(transaction.undoes.as_deref());
        }
    }
    undone
}

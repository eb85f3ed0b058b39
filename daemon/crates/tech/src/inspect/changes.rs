//! The modes about a change: impact and compare.

use std::collections::{BTreeSet, HashSet};

use hoi4d_check::Checker;
use hoi4d_index::{Definition, Snapshot};
use hoi4d_rules::Kind;
use hoi4d_tool::{INVALID_ARGUMENTS, Object, ToolError, Usage, kinds_meant_by, symbol_not_found};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Inquiry, one};
use crate::tree::{self, Tree};

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Impact {
    /// technology, category, folder or a kind of doctrine. The default is the technology or doctrine of that id.
    kind: Option<String>,
    id: String,
    operation: Option<Operation>,
    replacement_id: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Operation {
    Remove,
    Rename,
}

impl Inquiry<'_> {
    pub(super) fn impact(&self) -> Result<Value, ToolError> {
        let (snapshot, tree) = (self.context.snapshot, &self.tree);
        let plain = self.arguments.filter.technology_id.clone().map(|id| Impact {
            kind: None,
            id,
            operation: None,
            replacement_id: None,
        });
        let impact = self.arguments.impact.clone().or(plain).ok_or_else(|| {
            ToolError::new(INVALID_ARGUMENTS, "this mode needs `impact` or `technologyId`")
        })?;
        let kinds = match impact.kind.as_deref() {
            None => vec![tree.techs[tree.named(&impact.id)?].found.kind()],
            Some(word @ ("category" | "folder")) => kinds_meant_by(&format!("technology_{word}"))?,
            Some(word) => kinds_meant_by(word)?,
        };
        let usages = snapshot.usages_of_any(&kinds, &impact.id);
        if usages.is_empty() && !kinds.iter().any(|&kind| snapshot.is_defined(kind, &impact.id)) {
            return Err(symbol_not_found(snapshot, &kinds, &impact.id));
        }
        let files: HashSet<_> = usages.iter().map(|found| found.file.path()).collect();
        let mut data = json!({"affectedFileCount": files.len()});
        self.paging.page(usages).map(|it| Usage::of(self.context, it))?.put(&mut data, "usages");
        if impact.operation == Some(Operation::Rename) {
            let is_taken = |id: String| kinds.iter().any(|&kind| snapshot.is_defined(kind, &id));
            data["replacementIsTaken"] = json!(impact.replacement_id.map(is_taken));
            data["next"] = "The `rename` tool changes all of these.".into();
        } else if let Some(index) = kinds.iter().find_map(|&kind| tree.find(kind, &impact.id)) {
            let (with, without) = (tree.researchable(&[]), tree.researchable(&[index]));
            let lost = (0..with.len()).filter(|&other| with[other] && !without[other]);
            let unlocks = |other: usize| &tree.techs[other].unlocks;
            let kept: HashSet<_> =
                (0..with.len()).filter(|&it| without[it]).flat_map(unlocks).collect();
            let gone: BTreeSet<_> =
                lost.clone().flat_map(unlocks).filter(|it| !kept.contains(it)).collect();
            let cut_off = lost.filter(|&other| other != index);
            self.paging.put(&mut data, "cutOff", cut_off, |other| tree.techs[other].id());
            let show = |(kind, id): &(_, _)| json!({"kind": kind, "id": id});
            self.paging.put(&mut data, "unlocksLost", gone, show);
        }
        Ok(data)
    }

    pub(super) fn compare(&self) -> Result<Value, ToolError> {
        let (before, after) = self.arguments.comparison.snapshots(self.context)?;
        let mut data = json!({"before": before.revision(), "after": after.revision()});
        let (had, has) = (ids(&before), ids(&after));
        for (name, these, others) in [("added", &has, &had), ("removed", &had, &has)] {
            let show = |(kind, id): &(Kind, _)| json!({"kind": kind.name(), "id": id});
            self.paging.put(&mut data, name, these.difference(others), show);
        }
        if let (Ok(old), Ok(new)) = (Tree::of(&before), Tree::of(&after)) {
            let changed = (0..new.techs.len()).filter_map(|index| change(&old, &new, index));
            self.paging.page(changed.collect()).put(&mut data, "changed");
        } else {
            data["unknown"] = "Which technologies changed, because an earlier file is gone. \
                Inspect before you edit, and it is kept."
                .into();
        }
        Checker::of(self.context).list_added(&before, &after, self.paging, &mut data)?;
        Ok(data)
    }
}

/// How one of the new tree's technologies differs from its old self, if it does.
fn change(old: &Tree<'_>, new: &Tree<'_>, index: usize) -> Option<Value> {
    let found = new.techs[index].found;
    let twin = old.find(found.kind(), found.id())?;
    let (then, now) = (one::facts(old, twin), one::facts(new, index));
    let names: BTreeSet<_> = then.keys().chain(now.keys()).collect();
    let differing = names.into_iter().filter(|name| then.get(*name) != now.get(*name));
    let both =
        |name: &String| (name.clone(), json!({"before": then.get(name), "after": now.get(name)}));
    let fields: Object = differing.map(both).collect();
    let text = |it: Definition<'_>| Some(it.file.script().ok()?.source().slice(it.span().range()));
    (!fields.is_empty() || text(old.techs[twin].found) != text(found)).then(|| {
        json!({"id": found.id(), "path": found.file.path(), "line": found.line(), "fields": fields})
    })
}

fn ids(snapshot: &Snapshot) -> BTreeSet<(Kind, &str)> {
    tree::definitions(snapshot).into_iter().map(|found| (found.kind(), found.id())).collect()
}

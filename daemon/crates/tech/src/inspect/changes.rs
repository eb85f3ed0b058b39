//! The modes about a change: impact and compare.

use std::collections::{BTreeSet, HashSet};

use hoi4d_check::{Checker, show_in_files};
use hoi4d_index::Snapshot;
use hoi4d_rules::Kind;
use hoi4d_tool::{
    INVALID_ARGUMENTS, Page, Severity, ToolError, Usage, kinds_meant_by, symbol_not_found,
};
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
        let mut data = json!({"affectedFileCount": usages.iter().map(|found| found.file.path()).collect::<HashSet<_>>().len()});
        self.page(usages).map(|found| Usage::of(self.context, found))?.put(&mut data, "usages");
        if impact.operation == Some(Operation::Rename) {
            data["replacementIsTaken"] = json!(
                impact
                    .replacement_id
                    .map(|id| kinds.iter().any(|&kind| snapshot.is_defined(kind, &id)))
            );
            data["next"] = "The `rename` tool changes all of these.".into();
        } else if let Some(index) =
            tree.find(&impact.id).filter(|&index| kinds.contains(&tree.techs[index].found.kind()))
        {
            let (with, without) = (tree.researchable(&[]), tree.researchable(&[index]));
            let lost: Vec<_> =
                (0..with.len()).filter(|&other| with[other] && !without[other]).collect();
            let remaining: HashSet<_> = (0..with.len())
                .filter(|&other| without[other])
                .flat_map(|other| &tree.techs[other].unlocks)
                .collect();
            let unlocks: BTreeSet<_> = lost
                .iter()
                .flat_map(|&other| &tree.techs[other].unlocks)
                .filter(|unlock| !remaining.contains(unlock))
                .collect();
            self.list(
                &mut data,
                "cutOff",
                lost.into_iter().filter(|&other| other != index).collect(),
                |other| tree.techs[other].id(),
            );
            self.list(
                &mut data,
                "unlocksLost",
                Vec::from_iter(unlocks),
                |(kind, id)| json!({"kind": kind, "id": id}),
            );
        }
        Ok(data)
    }

    pub(super) fn compare(&self) -> Result<Value, ToolError> {
        let (before, after) = self.arguments.comparison.snapshots(self.context)?;
        let mut data = json!({"before": before.revision(), "after": after.revision()});
        let (had, has) = (ids(&before), ids(&after));
        for (name, these, others) in [("added", &has, &had), ("removed", &had, &has)] {
            self.list(
                &mut data,
                name,
                these.difference(others).collect(),
                |(kind, id)| json!({"kind": kind.name(), "id": id}),
            );
        }
        if let (Ok(old), Ok(new)) = (Tree::of(&before), Tree::of(&after)) {
            let changed = |(index, tech): (usize, &tree::Tech<'_>)| {
                let twin = old.find(tech.id())?;
                let (then, now) = (one::facts(&old, twin), one::facts(&new, index));
                let names: BTreeSet<_> = then
                    .keys()
                    .chain(now.keys())
                    .filter(|name| then.get(*name) != now.get(*name))
                    .collect();
                let fields: hoi4d_tool::Object = names
                    .into_iter()
                    .map(|name| {
                        (name.clone(), json!({"before": then.get(name), "after": now.get(name)}))
                    })
                    .collect();
                let text = |found: hoi4d_index::Definition<'_>| {
                    found
                        .file
                        .script()
                        .ok()
                        .map(|script| script.source().slice(found.span().range()))
                };
                let differs = !fields.is_empty() || text(old.techs[twin].found) != text(tech.found);
                differs.then(|| json!({"id": tech.id(), "path": tech.found.file.path(), "line": tech.found.line(), "fields": fields}))
            };
            self.page(new.techs.iter().enumerate().filter_map(changed).collect())
                .put(&mut data, "changed");
        } else {
            data["unknown"] = "Which technologies changed, because an earlier file is gone. Inspect before you edit, and it is kept.".into();
        }
        let added = Checker::of(self.context).changes(&before, &after)?.added;
        let Page { items, total, next } =
            self.page(added.iter().filter(|finding| finding.severity != Severity::Info).collect());
        Page { items: show_in_files(&after, &items)?, total, next }.put(&mut data, "newFindings");
        Ok(data)
    }
}

fn ids(snapshot: &Snapshot) -> BTreeSet<(Kind, &str)> {
    tree::definitions(snapshot).into_iter().map(|found| (found.kind(), found.id())).collect()
}

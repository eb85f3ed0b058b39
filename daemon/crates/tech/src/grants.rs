//! The script that gives a country a technology, or a bonus towards one.

use std::sync::Arc;

use hashbrown::HashSet;
use hoi4d_index::{Definition, Snapshot, SourceError, SourceFile};
use hoi4d_syntax::{LineCounter, Node, parse};
use hoi4d_tool::Context;
use serde::Serialize;
use serde_json::{Value, json};

use crate::tree::{Tech, words};

const GIVING: [&str; 3] = ["set_technology", "set_grand_doctrine", "set_sub_doctrine"];
const BOOSTING: [&str; 3] = ["add_tech_bonus", "add_doctrine_cost_reduction", "research_bonus"];
const AMOUNTS: [&str; 4] = ["bonus", "uses", "ahead_reduction", "cost_reduction"];

/// One command's effect on one technology or category.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Grant {
    pub(crate) command: &'static str,
    pub(crate) target: String,
    /// A category may have the name of a technology.
    pub(crate) is_category: bool,
    line: u32,
    #[serde(flatten)]
    amounts: hoi4d_tool::Object,
    #[serde(skip)]
    offset: u32,
}

#[derive(Clone)]
pub(crate) struct Granted<'a> {
    pub(crate) file: SourceFile<'a>,
    pub(crate) grant: Grant,
}

impl<'a> Granted<'a> {
    pub(crate) fn is_bonus(&self) -> bool {
        BOOSTING.contains(&self.grant.command)
    }

    pub(crate) fn is_for(&self, tech: &Tech<'_>) -> bool {
        let Grant { target, is_category, .. } = &self.grant;
        if *is_category { tech.categories.contains(target) } else { target == tech.id() }
    }

    pub(crate) fn owner(&self) -> Option<Definition<'a>> {
        self.file.owner_at(self.grant.offset)
    }

    pub(crate) fn show(&self, context: &Context<'_>) -> Value {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Shown<'a> {
            from: &'a str,
            from_kind: &'static str,
            #[serde(flatten)]
            place: hoi4d_tool::Place,
            #[serde(flatten)]
            grant: &'a Grant,
        }
        let (from_kind, from) = self.source();
        json!(Shown { from, from_kind, place: context.cite(self.file), grant: &self.grant })
    }

    /// The kind and id of what holds it.
    pub(crate) fn source(&self) -> (&'static str, &'a str) {
        self.owner().map_or(("history", self.file.path().stem()), |owner| {
            (owner.kind().shown_name(), owner.id())
        })
    }
}

/// Every grant for one of these technologies or their categories, history last.
pub(crate) fn of<'a, 't>(
    snapshot: &'a Snapshot,
    techs: impl Iterator<Item = &'t Tech<'t>>,
) -> Result<Vec<Granted<'a>>, SourceError> {
    let named = |tech: &'t Tech<'t>| {
        tech.categories.iter().map(|name| (name.as_str(), true)).chain([(tech.id(), false)])
    };
    let targets: HashSet<_> = techs.flat_map(named).collect();
    let users = targets.iter().flat_map(|(name, _)| snapshot.references_like(name));
    let mut files: Vec<_> = users
        .map(|found| found.file)
        .filter(|file| file.class().is_some_and(|class| class.contents().is_some()))
        .collect();
    files.dedup();
    files.sort_by_key(|file| (file.path().is_under("history"), file.path(), file.load_order()));
    files.dedup();
    let mut all = Vec::new();
    for file in files {
        let grants = in_file(file)?;
        all.extend(
            grants
                .iter()
                .filter(|grant| targets.contains(&(&*grant.target, grant.is_category)))
                .map(|grant| Granted { file, grant: grant.clone() }),
        );
    }
    Ok(all)
}

fn in_file(file: SourceFile<'_>) -> Result<Arc<Vec<Grant>>, SourceError> {
    file.cached(|| {
        let script = parse(file.read()?);
        let (mut grants, mut lines, mut tooltip_end) =
            (Vec::new(), LineCounter::new(script.source()), 0);
        for node in script.root().descendants() {
            if node.key_is("effect_tooltip") || node.key_is("complete_tooltip") {
                tooltip_end = tooltip_end.max(node.span().end);
            }
            let Some(command) = GIVING
                .into_iter()
                .chain(BOOSTING)
                .find(|key| node.key_is(key))
                .filter(|_| node.span().start >= tooltip_end)
            else {
                continue;
            };
            let mut add = |at: Node<'_>, target, is_category, amounts| {
                let offset = at.span().start;
                grants.push(Grant {
                    command,
                    target,
                    is_category,
                    line: lines.line_of(offset),
                    amounts,
                    offset,
                });
            };
            let amount = |name: &str, entry: Node<'_>| {
                (
                    name.to_owned(),
                    entry
                        .number()
                        .map_or(json!(entry.scalar().map(|word| word.text())), Value::from),
                )
            };
            let keyed =
                node.children().filter_map(|entry| Some((entry, entry.key()?.text().into_owned())));
            match command {
                "set_technology" => keyed
                    .filter(|(entry, _)| entry.number() != Some(0.0))
                    .for_each(|(entry, name)| add(entry, name, false, Default::default())),
                "research_bonus" => keyed.for_each(|(entry, name)| {
                    add(entry, name, true, [amount("bonus", entry)].into_iter().collect())
                }),
                _ => {
                    let amounts: hoi4d_tool::Object = AMOUNTS
                        .iter()
                        .filter_map(|name| Some(amount(name, node.get(name)?)))
                        .collect();
                    for entry in ["category", "technology", "sub_doctrine"]
                        .into_iter()
                        .flat_map(|key| node.all(key))
                        .chain([node])
                    {
                        words(entry).for_each(|name| {
                            add(node, name, entry.key_is("category"), amounts.clone())
                        });
                    }
                }
            }
        }
        let size = grants.len() * 2 * size_of::<Grant>();
        Ok((grants, size))
    })
}

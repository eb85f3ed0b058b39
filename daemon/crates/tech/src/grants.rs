//! The script that gives a country a technology, or a bonus towards one.

use std::sync::Arc;

use hashbrown::HashSet;
use hoi4d_index::{Definition, Snapshot, SourceError, SourceFile};
use hoi4d_syntax::{LineCounter, Node, parse};
use hoi4d_tool::{Context, Object, merge};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

use crate::tech::{Tech, words};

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
    amounts: Object,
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

    pub(crate) fn owner(&self) -> Option<Definition<'a>> {
        self.file.owner_at(self.grant.offset)
    }

    pub(crate) fn show(&self, context: &Context<'_>) -> Value {
        let (kind, id) = self.source();
        let mut shown = json!({"from": id, "fromKind": kind});
        merge(&mut shown, json!(context.cite(self.file)));
        merge(&mut shown, json!(self.grant));
        shown
    }

    /// The kind and id of what holds it.
    pub(crate) fn source(&self) -> (&'static str, &'a str) {
        self.owner().map_or(("history", self.file.path().stem()), |owner| {
            (owner.kind().shown_name(), owner.id())
        })
    }
}

/// What a grant for it may name, and whether that is a category.
pub(crate) fn targets<'t>(tech: &'t Tech<'_>) -> impl Iterator<Item = (&'t str, bool)> {
    [(tech.id(), false)].into_iter().chain(tech.categories.iter().map(|name| (name.as_str(), true)))
}

/// Every grant for one of these technologies or their categories, history last.
pub(crate) fn of<'a, 't>(
    snapshot: &'a Snapshot,
    techs: impl Iterator<Item = &'t Tech<'t>>,
) -> Result<Vec<Granted<'a>>, SourceError> {
    let targets: HashSet<_> = techs.flat_map(targets).collect();
    let users = targets.iter().flat_map(|(name, _)| snapshot.references_like(name));
    let mut seen = HashSet::new();
    let mut files: Vec<_> = users.map(|found| found.file).collect();
    files.retain(|file| {
        seen.insert(Arc::as_ptr(file.file()))
            && file.class().is_some_and(|it| it.contents().is_some())
    });
    files.sort_by_cached_key(|file| {
        (file.path().is_under("history"), file.path(), file.load_order())
    });
    let read: Vec<_> = files.par_iter().map(|&file| in_file(file)).collect::<Result<_, _>>()?;
    let mut all = Vec::new();
    for (&file, grants) in files.iter().zip(read) {
        let wanted = grants.iter().filter(|it| targets.contains(&(&*it.target, it.is_category)));
        all.extend(wanted.map(|grant| Granted { file, grant: grant.clone() }));
    }
    Ok(all)
}

fn in_file(file: SourceFile<'_>) -> Result<Arc<Vec<Grant>>, SourceError> {
    file.cached(|| {
        let script = parse(file.read()?);
        let (mut grants, mut lines, mut tooltip_end) =
            (Vec::new(), LineCounter::new(script.source()), 0);
        for node in script.root().descendants() {
            let Some(key) = node.key().filter(|_| node.span().start >= tooltip_end) else {
                continue;
            };
            if key.is("effect_tooltip") || key.is("complete_tooltip") {
                tooltip_end = node.span().end;
            } else if let Some(command) = GIVING.iter().chain(&BOOSTING).find(|it| key.is(it)) {
                read_command(command, node, &mut |at, target, is_category, amounts| {
                    let offset = at.span().start;
                    let line = lines.line_of(offset);
                    grants.push(Grant { command, target, is_category, line, amounts, offset });
                });
            }
        }
        let size = grants.len() * 2 * size_of::<Grant>();
        Ok((grants, size))
    })
}

/// Gives `add` each target's place and name, whether it is a category, and its amounts.
fn read_command(
    command: &str,
    node: Node<'_>,
    add: &mut dyn FnMut(Node<'_>, String, bool, Object),
) {
    let amount = |name: &str, entry: Node<'_>| {
        let word = || json!(entry.scalar().map(|word| word.text()));
        (name.to_owned(), entry.number().map_or_else(word, Value::from))
    };
    let keyed = node.children().filter_map(|entry| Some((entry, entry.key()?.text().into_owned())));
    match command {
        "set_technology" => keyed
            .filter(|(entry, _)| entry.number() != Some(0.0))
            .for_each(|(entry, name)| add(entry, name, false, Object::new())),
        "research_bonus" => keyed.for_each(|(entry, name)| {
            add(entry, name, true, Object::from_iter([amount("bonus", entry)]))
        }),
        _ => {
            let amounts: Object =
                AMOUNTS.iter().filter_map(|name| Some(amount(name, node.get(name)?))).collect();
            let named = ["category", "technology", "sub_doctrine"]
                .into_iter()
                .flat_map(|key| node.all(key));
            for entry in named.chain([node]) {
                words(entry)
                    .for_each(|name| add(node, name, entry.key_is("category"), amounts.clone()));
            }
        }
    }
}

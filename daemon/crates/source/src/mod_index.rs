//! `mod_index`: what a mod holds, the ids of one kind, and the next id that is free.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;

use hashbrown::HashSet;
use hoi4d_index::{Definition, Digest, Snapshot, SourceFile};
use hoi4d_rules::{Ids, Kind};
use hoi4d_tool::{
    Context, INVALID_ARGUMENTS, Named, Object, Page, Reply, Tool, ToolError, kinds_meant_by,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const MAX_FOLDERS: usize = 25;
const MAX_NAMESPACES: usize = 50;

pub(crate) fn tool() -> Tool {
    Tool::new(
        "source",
        "mod_index",
        "Start here: what the mod holds (layers, counts by kind, folders, event namespaces). Also lists \
         the ids of a kind by prefix, and gives the next free id before you add one.",
        mod_index,
    )
    .example("{}")
    .example(r#"{"mode": "next_id", "namespace": "fen"}"#)
    .example(r#"{"mode": "list", "kind": "focus", "prefix": "fen_court"}"#)
    .shorthands(shorthands)
}

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[serde(default)]
    mode: Mode,
    #[serde(default)]
    layer: Layers,
    /// For next_id and list. The default is event.
    kind: Option<String>,
    /// An event namespace.
    namespace: Option<String>,
    /// What the ids start with. In `list`, letter case is ignored.
    prefix: Option<String>,
    #[serde(default = "default_limit")]
    #[schemars(range(min = 1, max = 200))]
    limit: usize,
    #[serde(default)]
    offset: usize,
}

fn default_limit() -> usize {
    50
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    /// Counts of distinct ids, folders and namespaces.
    #[default]
    Overview,
    /// The next number after `namespace` or `prefix` that no layer uses.
    NextId,
    /// Ids in order, each with its place.
    List,
}

#[derive(Clone, Copy, Default, PartialEq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Layers {
    #[default]
    Mod,
    All,
}

/// The overview takes no filter, so a filter without a mode asks for a list.
fn shorthands(arguments: &mut Object) {
    if ["kind", "prefix", "namespace"].iter().any(|field| arguments.contains_key(*field)) {
        arguments.entry("mode").or_insert("list".into());
    }
}

fn mod_index(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let snapshot = context.snapshot;
    let kinds = kinds_meant_by(arguments.kind.as_deref().unwrap_or("event"))?;
    let namespace = arguments
        .namespace
        .as_ref()
        .map(|namespace| format!("{}.", namespace.trim_end_matches('.')));
    let prefix = namespace.or(arguments.prefix.clone());
    let data = match arguments.mode {
        Mode::Overview => {
            let key = Digest::of_value(&("overview", snapshot.revision(), arguments.layer));
            let Ok(counts) = snapshot.cache().get_or_make::<_, Infallible>(key, || {
                Ok((counts(snapshot, arguments.layer), 16 << 10))
            });
            overview(context, Object::clone(&counts))
        }
        Mode::NextId => json!({"next": next_id(snapshot, &kinds, prefix)?}),
        Mode::List => list(context, &kinds, &prefix.unwrap_or_default(), &arguments),
    };
    Ok(Reply::ok("MOD_INDEXED", data))
}

fn files(snapshot: &Snapshot, layers: Layers) -> impl Iterator<Item = SourceFile<'_>> {
    snapshot.files().filter(move |file| layers == Layers::All || file.is_in_mod())
}

fn overview(context: &Context<'_>, counts: Object) -> Value {
    let layers = context.snapshot.mounts().iter().map(|mount| {
        let mut layer =
            json!({"name": mount.name, "rootKind": mount.kind, "files": mount.layer.files().len()});
        if context.host.shows_local_paths() && mount.kind != hoi4d_layers::RootKind::Dlc {
            layer["root"] = mount.layer.root().display().to_string().into();
        }
        layer
    });
    let mut data = Object::from_iter([(
        "descriptor".into(),
        json!(context.snapshot.mod_layer().descriptor()),
    )]);
    data.insert("layers".into(), layers.collect());
    let replaced: BTreeSet<_> =
        context.snapshot.mounts().iter().flat_map(|mount| mount.replace_paths()).collect();
    data.extend((!replaced.is_empty()).then(|| ("replacePaths".into(), json!(replaced))));
    data.extend(counts);
    data.into()
}

#[derive(Default, Serialize)]
struct Namespace<'a> {
    namespace: &'a str,
    events: usize,
    lowest: Option<u64>,
    highest: Option<u64>,
    files: usize,
    #[serde(skip)]
    last_file: Option<SourceFile<'a>>,
}

fn counts(snapshot: &Snapshot, layers: Layers) -> Object {
    let mut folders: BTreeMap<&str, usize> = BTreeMap::new();
    let mut namespaces: BTreeMap<String, Namespace<'_>> = BTreeMap::new();
    let mut ids: Vec<HashSet<&str>> = Kind::all().map(|_| HashSet::new()).collect();
    for file in files(snapshot, layers).filter(|file| file.class().is_some()) {
        *folders.entry(file.path().folder()).or_default() += 1;
        for found in file.definitions() {
            let is_new = ids[usize::from(found.kind().0)].insert(found.id());
            if let Some((name, suffix)) =
                found.id().rsplit_once('.').filter(|_| is_new && found.kind() == Kind::EVENT)
            {
                let entry = namespaces.entry(name.to_ascii_lowercase()).or_default();
                let numbers =
                    || [suffix.parse().ok(), entry.lowest, entry.highest].into_iter().flatten();
                (entry.lowest, entry.highest) = (numbers().min(), numbers().max());
                (entry.namespace, entry.events) = (name, entry.events + 1);
                entry.files += usize::from(entry.last_file.replace(file) != Some(file));
            }
        }
    }
    let mut kinds: BTreeMap<&str, usize> = BTreeMap::new();
    for (kind, ids) in
        Kind::all().zip(ids).filter(|(kind, ids)| !kind.is_hidden() && !ids.is_empty())
    {
        kinds.insert(kind.name(), ids.len());
        if Kind::named(kind.shown_name()).is_none() {
            *kinds.entry(kind.shown_name()).or_default() += ids.len();
        }
    }
    let (folder_count, namespace_count) = (folders.len(), namespaces.len());
    let mut folders: Vec<_> = folders.into_iter().collect();
    let files: usize = folders.iter().map(|(_, files)| files).sum();
    folders.sort_by_key(|&(_, files)| std::cmp::Reverse(files));
    let folders: Object = folders
        .into_iter()
        .take(MAX_FOLDERS)
        .map(|(name, files)| (name.into(), files.into()))
        .collect();
    let mut namespaces: Vec<_> = namespaces.into_values().collect();
    namespaces.sort_by_key(|namespace| std::cmp::Reverse(namespace.events));
    namespaces.truncate(MAX_NAMESPACES);
    let mut counts = json!({
        "files": files, "kinds": kinds, "folders": folders, "folderCount": folder_count,
        "namespaces": namespaces, "namespaceCount": namespace_count,
    });
    if namespace_count > MAX_NAMESPACES {
        counts["more"] =
            r#"For every namespace: {"mode": "list", "kind": "event_namespace"}"#.into();
    }
    counts.as_object().cloned().unwrap_or_default()
}

fn strip_any_case<'a>(id: &'a str, prefix: &str) -> Option<&'a str> {
    id.split_at_checked(prefix.len())
        .filter(|(start, _)| start.eq_ignore_ascii_case(prefix))
        .map(|(_, rest)| rest)
}

/// Hidden files count too: an id that one of them has would collide as soon as it is loaded again.
fn next_id(
    snapshot: &Snapshot,
    kinds: &[Kind],
    prefix: Option<String>,
) -> Result<Value, ToolError> {
    let numbered = kinds.iter().all(|kind| kind.ids() == Ids::Number);
    let mut prefix = prefix.or(numbered.then(String::new)).ok_or_else(|| {
        ToolError::new(
            INVALID_ARGUMENTS,
            "`next_id` needs `namespace` for an event, or else `prefix`",
        )
    })?;
    if kinds == [Kind::EVENT] && !prefix.ends_with('.') {
        prefix.push('.');
    }
    let definitions = snapshot
        .all_files_under("")
        .flat_map(SourceFile::definitions)
        .filter(|found| kinds.contains(&found.kind()));
    let digits = definitions.filter_map(|found| strip_any_case(found.id(), &prefix));
    let used: BTreeMap<u32, usize> =
        digits.filter_map(|digits| Some((digits.parse().ok()?, digits.len()))).collect();
    let (highest, width) = used.last_key_value().map(|(&highest, &width)| (highest, width)).unzip();
    let gap = (1..).find(|number| !used.contains_key(number)).filter(|&gap| Some(gap) < highest);
    // Zeros are kept where the highest id is written with them.
    let width = width.filter(|&width| width > highest.unwrap_or(0).to_string().len()).unwrap_or(0);
    let id = |number: u64| format!("{prefix}{number:0width$}");
    let mut next = json!({"used": used.len(), "highest": highest, "nextId": id(u64::from(highest.unwrap_or(0)) + 1)});
    if let Some(gap) = gap {
        next["firstGapId"] = id(gap.into()).into();
    }
    if kinds == [Kind::EVENT] {
        next["namespaceDeclared"] =
            snapshot.is_defined(Kind::EVENT_NAMESPACE, prefix.trim_end_matches('.')).into();
    }
    Ok(next)
}

fn list(context: &Context<'_>, kinds: &[Kind], prefix: &str, arguments: &Arguments) -> Value {
    let definitions = files(context.snapshot, arguments.layer).flat_map(SourceFile::definitions);
    let mut found: Vec<_> = definitions
        .filter(|found| {
            kinds.contains(&found.kind()) && strip_any_case(found.id(), prefix).is_some()
        })
        .collect();
    // `x.2` before `x.10`.
    let order = |found: &Definition<'_>| {
        let stem = found.id().trim_end_matches(|letter: char| letter.is_ascii_digit());
        (stem.to_owned(), found.id().len(), found.id().to_owned(), found.kind())
    };
    found.sort_by_cached_key(order);
    found.dedup_by_key(|found| (found.id(), found.kind()));
    let page = Page::of(found, arguments.offset, arguments.limit);
    let item = |listed: Definition<'_>| {
        let found = context.snapshot.definition(listed.kind(), listed.id()).unwrap_or(listed);
        let mut item =
            if kinds.len() > 1 { json!(Named::of(found)) } else { json!({"id": found.id()}) };
        item.as_object_mut().into_iter().for_each(|fields| {
            fields.extend(json!(context.cite(found.file)).as_object().cloned().unwrap_or_default())
        });
        item["line"] = found.line().into();
        item
    };
    let mut data =
        json!({"ids": page.items.into_iter().map(item).collect::<Vec<_>>(), "total": page.total});
    if let Some(next) = page.next {
        data["nextOffset"] = next.into();
    }
    data
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;

    const FIXTURE: &str = "
//- game/events/a.txt
country_event = { id = a.7 }
//- mod/events/a.txt
add_namespace = a
country_event = { id = a.10 immediate = { set_country_flag = f set_country_flag = f } }
country_event = { id = A.2 }
//- mod/common/ideas/a.txt
ideas = { country = { toll_01 = { } toll_03 = { } } }
";

    fn check(arguments: Value, field: &str, expected: Expect) {
        let reply = hoi4d_testkit::call(
            crate::feature(),
            &hoi4d_testkit::snapshot(FIXTURE),
            "mod_index",
            arguments,
        );
        expected.assert_eq(&reply.unwrap().data[field].to_string());
    }

    #[test]
    fn the_overview_counts_distinct_ids() {
        check(
            json!({}),
            "kinds",
            expect![[r#"{"country_flag":1,"event":2,"event_namespace":1,"flag":1,"idea":2}"#]],
        );
        check(
            json!({}),
            "namespaces",
            expect![[r#"[{"namespace":"A","events":2,"lowest":2,"highest":10,"files":1}]"#]],
        );
    }

    #[test]
    fn the_next_id_is_free_in_every_layer_and_keeps_zeros() {
        check(
            json!({"mode": "next_id", "namespace": "a"}),
            "next",
            expect![[
                r#"{"used":3,"highest":10,"nextId":"a.11","firstGapId":"a.1","namespaceDeclared":true}"#
            ]],
        );
        check(
            json!({"mode": "next_id", "kind": "idea", "prefix": "toll_"}),
            "next",
            expect![[r#"{"used":2,"highest":3,"nextId":"toll_04","firstGapId":"toll_02"}"#]],
        );
    }

    #[test]
    fn a_filter_lists_ids() {
        check(
            json!({"kind": "idea", "prefix": "TOLL", "offset": 1}),
            "ids",
            expect![[
                r#"[{"id":"toll_03","path":"common/ideas/a.txt","rootKind":"mod","line":1}]"#
            ]],
        );
    }
}

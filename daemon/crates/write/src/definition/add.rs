//! Puts a new definition in the right file and the right block.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use hoi4d_edit::{Draft, PATH_NOT_WRITABLE, check_id};
use hoi4d_index::{Definition, Snapshot, SourceFile};
use hoi4d_layers::GamePath;
use hoi4d_rules::{Ids, Kind};
use hoi4d_syntax::{nearest, shared_prefix};
use hoi4d_tool::{INVALID_ARGUMENTS, SYMBOL_NOT_FOUND, ToolError};

use super::body;
use super::route::{Form, Route, routes};
use crate::{DEFINITION_AMBIGUOUS, DEFINITION_UNSUPPORTED};

/// Ids that share less than this have nothing to do with each other.
const SHORTEST_PREFIX: usize = 3;
const SHOWN_PARENTS: usize = 30;

#[derive(Clone, Copy)]
pub(super) struct New<'a> {
    pub(super) kind: Kind,
    pub(super) id: &'a str,
    pub(super) body: &'a str,
    pub(super) file: Option<&'a str>,
    pub(super) parent: Option<&'a str>,
    /// The key of its block, such as `news_event`.
    pub(super) block: Option<&'a str>,
}

/// Gives the file that the definition went to.
pub(super) fn add(draft: &mut Draft, new: New<'_>) -> Result<GamePath, ToolError> {
    let snapshot = draft.settle()?;
    let route = route_for(new)?;
    let parent = parent_for(&snapshot, &route, new)?;
    let path = match new.file {
        Some(file) => file.into(),
        None => file_for(draft, &snapshot, &route, new, &parent)?,
    };
    let (snapshot, path) = draft.open(&path, "")?;
    let file = snapshot
        .file(path.as_str())
        .filter(|file| file.class() == Some(route.class))
        .ok_or_else(|| {
            ToolError::new(
                PATH_NOT_WRITABLE,
                format!("the game reads no {} from `{path}`", new.kind.name()),
            )
            .next(format!("Give a path like `{}`, or leave `file` out.", route.class.pattern()))
        })?;
    let text = body::whole(route.form, new)?;
    if matches!(route.form, Form::Row) {
        draft.edit(file)?.append_lines(&text);
        return Ok(path);
    }
    let script = file.script()?;
    let (block, taken) = route.follow(script.root(), 0, &parent);
    let missing = &route.steps[taken..];
    if missing.iter().any(|step| step.is_definition) {
        let known = parents(&snapshot, &route, None)?;
        let error = ToolError::new(
            SYMBOL_NOT_FOUND,
            format!(
                "`{parent}`, which is to hold `{}`, is not in {}",
                new.id,
                new.file.unwrap_or("the mod")
            ),
        );
        return Err(error.suggest(nearest(&parent, known.iter().map(String::as_str), 3)));
    }
    let text = missing
        .iter()
        .rev()
        .fold(text, |inner, step| format!("{} = {{\n{inner}\n}}", step.key.unwrap_or(&parent)));
    let edit = draft.edit(file)?;
    let is_declared = |name: &&str| {
        file.definitions().any(|found| {
            found.kind() == Kind::EVENT_NAMESPACE && found.id().eq_ignore_ascii_case(name)
        })
    };
    if let Some(name) = namespace(new).filter(|name| !is_declared(name)) {
        let line = format!("add_namespace = {name}");
        match script.root().children().next() {
            Some(first) => edit.insert_before(first, &line),
            None => edit.append_lines(&[&line, edit.newline()].concat()),
        }
    }
    edit.append(block, &text);
    Ok(path)
}

/// Adds another layer's block to the mod under a new id.
pub(crate) fn add_copy(
    draft: &mut Draft,
    found: Definition<'_>,
    id: &str,
) -> Result<(), ToolError> {
    let script = found.file.script()?;
    let Some(node) = script.node_at(found.span()) else { return Ok(()) };
    let entries = node.children().filter(|child| !child.span().covers(found.name_span()));
    let body = entries.map(|child| child.text()).collect::<Vec<_>>().join("\n");
    let key = node.key().map(|key| key.text());
    add(
        draft,
        New {
            kind: found.kind(),
            id,
            body: &body,
            file: None,
            parent: None,
            block: key.as_deref(),
        },
    )
    .map(drop)
}

pub(super) fn namespace(new: New<'_>) -> Option<&str> {
    new.id.rsplit_once('.').filter(|_| new.kind == Kind::EVENT).map(|(name, _)| name)
}

fn route_for(new: New<'_>) -> Result<Route, ToolError> {
    let (all, kind) = (routes(new.kind), new.kind.name());
    if all.is_empty() {
        return Err(ToolError::new(DEFINITION_UNSUPPORTED, format!("no file defines a {kind}")));
    }
    let key_of =
        |route: &Route| if let Form::Inner { key, .. } = route.form { Some(key) } else { None };
    let has_key = |route: &&Route| {
        new.block.is_none_or(|block| {
            key_of(route).is_some_and(|key| key.is_none_or(|key| key.eq_ignore_ascii_case(block)))
        })
    };
    let takes_parent = |route: &&Route| {
        route.parent_step().is_some() || new.parent.is_none() && new.kind != Kind::IDEA
    };
    if let Some(route) = all.iter().filter(has_key).find(takes_parent) {
        return Ok(route.clone());
    }
    let keys: BTreeSet<_> = all.iter().filter_map(|route| key_of(route)?).collect();
    let message = match new.block.filter(|_| !all.iter().any(|route| has_key(&route))) {
        Some(block) => {
            format!("`block`: a {kind} is not written as `{block}` (expected one of {keys:?})")
        }
        None => format!("`parent`: a {} has none", new.block.unwrap_or(kind)),
    };
    Err(ToolError::new(INVALID_ARGUMENTS, message))
}

fn parent_for(snapshot: &Snapshot, route: &Route, new: New<'_>) -> Result<String, ToolError> {
    if let Some(parent) = new.parent.or((new.kind == Kind::IDEA).then_some("country")) {
        return check_id(parent).map(|()| parent.into());
    }
    let known = if route.parent_step().is_some() {
        parents(snapshot, route, new.file)?
    } else {
        return Ok(String::new());
    };
    if let Some(only) = known.first().filter(|_| known.len() == 1) {
        return Ok(only.clone());
    }
    let message = format!(
        "`parent` must name the block that is to hold the {}; the mod has {}",
        new.kind.name(),
        known.len()
    );
    Err(ToolError::new(DEFINITION_AMBIGUOUS, message)
        .with("candidates", known.iter().take(SHOWN_PARENTS).collect::<Vec<_>>()))
}

fn parents(
    snapshot: &Snapshot,
    route: &Route,
    only_in: Option<&str>,
) -> Result<BTreeSet<String>, ToolError> {
    let is_meant = |file: &SourceFile<'_>| {
        file.is_in_mod()
            && only_in.is_none_or(|path| file.path().as_str().eq_ignore_ascii_case(path))
    };
    let mut names = BTreeSet::new();
    for file in files_of(snapshot, route).filter(is_meant) {
        names.extend(route.parents_in(file.script()?.root()));
    }
    Ok(names)
}

fn files_of<'a>(snapshot: &'a Snapshot, route: &Route) -> impl Iterator<Item = SourceFile<'a>> {
    let class = route.class;
    snapshot
        .files_under(class.pattern().split('/').next().unwrap_or_default())
        .filter(move |file| file.class() == Some(class))
}

/// The file that has the parent or the most similar ids, or else a new one.
fn file_for(
    draft: &Draft,
    snapshot: &Snapshot,
    route: &Route,
    new: New<'_>,
    parent: &str,
) -> Result<String, ToolError> {
    let pattern = route.class.pattern();
    let Some((start, ending)) = pattern.split_once('*') else { return Ok(pattern.into()) };
    let ending = ending.trim_start_matches('*');
    // The game expects a file for each state or region.
    if matches!(route.form, Form::File) || new.kind.ids() == Ids::Number {
        return Ok([start, new.id, ending].concat());
    }
    let likeness = |file: SourceFile<'_>| {
        let own = file.definitions().filter(|found| found.kind() == new.kind);
        own.map(|found| shared_prefix(found.id(), new.id)).max().unwrap_or(0)
    };
    let mut ranked: Vec<_> = files_of(snapshot, route).map(|file| (file, likeness(file))).collect();
    ranked.sort_by_key(|&(file, likeness)| (!file.is_in_mod(), Reverse(likeness)));
    let shortest = namespace(new).map_or(SHORTEST_PREFIX, |name| name.len() + 1);
    if let Some(step) =
        route.parent_step().filter(|step| step.is_definition || new.kind != Kind::IDEA)
    {
        for (file, _) in ranked.iter().filter(|(file, _)| file.is_in_mod() || step.is_definition) {
            if route.parents_in(file.script()?.root()).iter().any(|name| name == parent) {
                return Ok(file.path().to_string());
            }
        }
    }
    if let Some((file, _)) =
        ranked.first().filter(|&&(file, likeness)| file.is_in_mod() && likeness >= shortest)
    {
        return Ok(file.path().to_string());
    }
    Ok(match start.strip_suffix('/') {
        Some(folder) => draft.own_path(
            folder,
            &format!(
                "_{}{ending}",
                namespace(new).or(folder.rsplit('/').next()).unwrap_or_default()
            ),
        ),
        None => format!("{start}_mod{ending}"),
    })
}

//! The `source` argument: an id, a place in a file, or script that is not saved.

use hoi4d_index::{Definition, Snapshot, SourceFile};
use hoi4d_rules::Kind;
use hoi4d_syntax::Node;
use hoi4d_tool::{Context, Proposed, ToolError, game_path, rename_field};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::surface::{Adapter, Surface, surfaces_of};
use crate::decisions::gates::decisions_in;
use crate::inputs::invalid;
use crate::{
    PROBABILITY_IDENTIFIER_NOT_FOUND, PROBABILITY_SOURCE_STALE, PROBABILITY_SURFACE_EMPTY,
};

/// What an id may name, in the order in which they are tried.
const KINDS: [&str; 13] = [
    "event",
    "focus_tree",
    "focus",
    "decision",
    "decision_category",
    "technology",
    "technology_folder",
    "grand_doctrine",
    "subdoctrine",
    "ai_strategy",
    "on_action",
    "scripted_effect",
    "mtth_variable",
];

fn kinds() -> Vec<Kind> {
    KINDS.into_iter().filter_map(Kind::named).collect()
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Source {
    identifier: Option<String>,
    path: Option<String>,
    line: Option<u32>,
    /// Script that is not in any file.
    inline_clausewitz: Option<String>,
    /// The whole new text of the file at `path`.
    virtual_patch: Option<String>,
    /// A file of the workspace whose text stands in for the one at `path`.
    snapshot_path: Option<String>,
    expected_source_hash: Option<String>,
}

/// A bare string is an id, a path or script, by its look.
pub(crate) fn shorthands(source: &mut Value) {
    if let Some(text) = source.as_str() {
        let field = match () {
            _ if text.contains('=') => "inlineClausewitz",
            _ if text.contains(['/', '\\']) => "path",
            _ => "identifier",
        };
        *source = json!({field: text});
    }
    if let Some(fields) = source.as_object_mut() {
        rename_field(fields, &["id", "eventId", "treeId", "focusId"], "identifier");
        rename_field(fields, &["relativePath"], "path");
        rename_field(fields, &["inline", "script"], "inlineClausewitz");
    }
}

/// A source, with the workspace as it would be if its script were saved.
pub(crate) struct Opened {
    pub(crate) snapshot: Snapshot,
    source: Source,
    pub(crate) is_inline: bool,
}

impl Source {
    pub(crate) fn open(mut self, context: &Context<'_>) -> Result<Opened, ToolError> {
        if let Some((path, expected)) = self.path.as_ref().zip(self.expected_source_hash.as_ref())
            && context.file(path)?.file().hash.is_none_or(|hash| hash.to_string() != *expected)
        {
            return Err(ToolError::new(PROBABILITY_SOURCE_STALE, format!("`{path}` has changed")));
        }
        let frozen =
            self.snapshot_path.as_ref().map(|path| Ok::<_, ToolError>(context.file(path)?.read()?));
        let frozen = frozen.transpose()?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let text = self.virtual_patch.take().or(frozen).or(self.inline_clausewitz.take());
        let is_inline = text.is_some() && self.path.is_none();
        let file = text.map(|text| {
            let (relative_path, text) = match &self.path {
                Some(path) => (path.clone(), text),
                None => as_file(text),
            };
            self.path = Some(relative_path.clone());
            Proposed { relative_path, source: Some(text), expected_source_hash: None }
        });
        let snapshot = match file {
            Some(file) => Proposed::overlay(context.snapshot, &[file])?,
            None => context.snapshot.clone(),
        };
        Ok(Opened { snapshot, source: self, is_inline })
    }

    /// For the second of two sources, which names only what differs.
    pub(crate) fn or(self, other: &Source) -> Source {
        let is_patch = self.virtual_patch.is_some() || self.snapshot_path.is_some();
        let inherited = |own: Option<String>, other: &Option<String>| {
            own.or(other.clone().filter(|_| is_patch))
        };
        Source {
            identifier: inherited(self.identifier, &other.identifier),
            path: inherited(self.path, &other.path),
            ..self
        }
    }
}

/// Puts a snippet where the game would read it, inside what it lacks, without moving its lines.
fn as_file(text: String) -> (String, String) {
    let script = hoi4d_syntax::parse(text.clone());
    let root = script.root();
    let has = |node: Node<'_>, keys: &[&str]| keys.iter().any(|key| node.get(key).is_some());
    let below = |keys: &[&str]| root.children().any(|it| has(it, keys));
    let event = "country_event = { id = inline.1 ";
    let (folder, opening) = match () {
        _ if below(&["option", "mean_time_to_happen"]) => ("events", String::new()),
        _ if has(root, &["option", "mean_time_to_happen"]) => ("events", event.into()),
        _ if has(root, &["ai_chance"]) => ("events", format!("{event}option = {{ ")),
        _ if has(root, &["focus_tree"]) => ("common/national_focus", String::new()),
        _ if has(root, &["focus"]) => {
            ("common/national_focus", "focus_tree = { id = inline ".into())
        }
        _ if has(root, &["shared_focus"]) => ("common/national_focus", String::new()),
        _ if has(root, &["technologies"]) => ("common/technologies", String::new()),
        _ if has(root, &["on_actions"]) => ("common/on_actions", String::new()),
        _ if has(root, &["random_events"]) => {
            ("common/on_actions", "on_actions = { inline = { ".into())
        }
        _ if has(root, &["ai_strategy"]) => ("common/ai_strategy", "inline = { ".into()),
        _ if below(&["ai_strategy"]) => ("common/ai_strategy", String::new()),
        _ if has(root, &["base", "factor", "modifier"]) => {
            ("common/decisions", "inline = { inline = { ai_will_do = { ".into())
        }
        _ if has(root, &["ai_will_do"]) => ("common/decisions", "inline = { inline = { ".into()),
        _ if below(&["ai_will_do"]) => ("common/decisions", "inline = { ".into()),
        _ if root.descendants().any(|it| it.key_is("ai_will_do")) => {
            ("common/decisions", String::new())
        }
        _ => ("events", format!("{event}immediate = {{ ")),
    };
    let closing = "}".repeat(opening.matches('{').count());
    (
        format!("{folder}/inline.txt"),
        format!("{opening}{}\n{closing}", text.trim_start_matches('\u{feff}')),
    )
}

impl Opened {
    /// Whether the source is a whole file, as opposed to one thing in it.
    pub(crate) fn is_file(&self) -> bool {
        self.source.identifier.is_none() && self.source.line.is_none()
    }

    fn file(&self, context: &Context<'_>) -> Result<Option<SourceFile<'_>>, ToolError> {
        let find = |path: &String| {
            game_path(&self.snapshot, path)?;
            Context::new(&self.snapshot, context.catalog, context.host)
                .file(path)
                .map(|it| (it.load_order(), it.path().clone()))
        };
        let found = self.source.path.as_ref().map(find).transpose()?;
        Ok(found.and_then(|(order, path)| {
            self.snapshot.files_at(path.as_str()).find(|it| it.load_order() == order)
        }))
    }

    /// All that the source could mean, the likeliest first. It is never empty.
    pub(crate) fn surfaces(
        &self,
        context: &Context<'_>,
        adapter: Option<Adapter>,
    ) -> Result<Vec<Surface<'_>>, ToolError> {
        let file = self.file(context)?;
        let mut surfaces = Vec::new();
        for definition in self.definitions(file)? {
            surfaces.extend(surfaces_of(&self.snapshot, definition)?);
        }
        if let Some((file, line)) = file.zip(self.source.line) {
            let span = file.script()?.lines().span(line).unwrap_or_default();
            let holds = |it: &Surface<'_>| {
                let own = it.anchor.node().span();
                own.start <= span.end && span.start < own.end
            };
            surfaces
                .sort_by_key(|it| (!holds(it), holds(it).then(|| it.anchor.node().span().len())));
        } else if let Some(file) = file.filter(|_| self.is_file()) {
            surfaces = Surface::pooled(surfaces, file.path().as_str());
        } else if let Some(id) =
            self.source.identifier.as_ref().filter(|&id| surfaces.iter().all(|it| it.id != *id))
        {
            surfaces = Surface::pooled(surfaces, id);
        }
        let mut adapters: Vec<_> = surfaces.iter().map(|it| it.adapter).collect();
        adapters.sort();
        adapters.dedup();
        if let Some(adapter) = adapter {
            surfaces = surfaces.into_iter().filter_map(|it| it.only(adapter)).collect();
        }
        if surfaces.is_empty() {
            let message = if adapters.is_empty() {
                "the source holds no weights"
            } else {
                "the source has no weights for that adapter"
            };
            return Err(
                ToolError::new(PROBABILITY_SURFACE_EMPTY, message).with("adapters", adapters)
            );
        }
        Ok(surfaces)
    }

    fn definitions<'a>(
        &'a self,
        file: Option<SourceFile<'a>>,
    ) -> Result<Vec<Definition<'a>>, ToolError> {
        let kinds = kinds();
        let in_file = || {
            file.into_iter()
                .flat_map(SourceFile::definitions)
                .filter(|it| kinds.contains(&it.kind()))
        };
        match (&self.source.identifier, file, self.source.line) {
            (Some(id), ..) => {
                let of_kind = |&kind: &Kind| match file {
                    Some(_) => in_file()
                        .filter(|it| it.kind() == kind && kind.same_id(it.id(), id))
                        .collect(),
                    None => self.snapshot.resolve(kind, id).active,
                };
                let mut found = kinds.iter().map(of_kind).find(|found: &Vec<_>| !found.is_empty());
                // A category may be used without being declared.
                found = found
                    .or_else(|| Some(decisions_in(&self.snapshot, id)).filter(|it| !it.is_empty()));
                found.ok_or_else(|| {
                    ToolError::new(
                        PROBABILITY_IDENTIFIER_NOT_FOUND,
                        format!("nothing with weights has the id `{id}`"),
                    )
                    .suggest(self.snapshot.near_names(&kinds, id, 3))
                })
            }
            (None, Some(file), Some(line)) => {
                let start = file.script()?.lines().span(line).map(|it| it.start);
                let holds = |it: &Definition<'_>| {
                    it.line() <= line && start.is_some_and(|start| start < it.span().end)
                };
                Ok(in_file().filter(holds).last().into_iter().collect())
            }
            (None, Some(_), None) => Ok(in_file().collect()),
            (None, None, _) => {
                Err(invalid("`source` needs an `identifier`, a `path` or `inlineClausewitz`"))
            }
        }
    }
}

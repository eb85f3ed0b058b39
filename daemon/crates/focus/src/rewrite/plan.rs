//! A whole tree in one argument. A plan adds and updates, and never removes.

use std::sync::Arc;

use hashbrown::HashSet;
use hoi4d_edit::{Draft, check_id, script_value};
use hoi4d_layers::GamePath;
use hoi4d_tool::{Context, INVALID_ARGUMENTS, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;

use super::editor::{Editor, set_entries};
use super::fields::{Entries, Fields};
use crate::FOCUS_TREE_NOT_FOUND;
use crate::select::{Mode, Selector};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Plan {
    /// Of the tree; `treeId` by default.
    id: Option<String>,
    /// The countries that get the tree.
    country_tags: Option<Vec<String>>,
    /// The `country` block as script, in place of `countryTags`.
    country: Option<String>,
    default: Option<bool>,
    shared_focus_ids: Option<Vec<String>>,
    continuous_focus_position: Option<Pixels>,
    /// Any other entries of the tree.
    script: Option<String>,
    #[serde(default)]
    #[schemars(length(max = 10000))]
    pub(super) focuses: Vec<Fields>,
}

#[derive(Deserialize, JsonSchema)]
struct Pixels {
    x: f64,
    y: f64,
}

impl Plan {
    /// The file and id of its tree, which is made if it is missing.
    pub(super) fn home(
        &self,
        context: &Context<'_>,
        draft: &mut Draft,
        selector: &Selector,
        creates: bool,
    ) -> Result<(GamePath, Arc<str>), ToolError> {
        let id = match (&self.id, &selector.tree_id) {
            (Some(own), Some(given)) if own != given => Err("`plan.id` and `treeId` differ"),
            (own, given) => own.as_ref().or(given.as_ref()).ok_or("`plan.id` is missing"),
        };
        let id = id.map_err(|message| ToolError::new(INVALID_ARGUMENTS, message))?;
        let by_id = Selector { tree_id: Some(id.clone()), relative_path: None, ..selector.clone() };
        match by_id.tree(context, None) {
            Ok(_) => {
                let tree = Selector { tree_id: Some(id.clone()), ..selector.clone() }
                    .tree(context, None)?;
                return Ok((tree.file.path().clone(), tree.header.id.clone()));
            }
            Err(error) if !creates || !error.is(FOCUS_TREE_NOT_FOUND) => return Err(error),
            Err(_) => check_id(id)?,
        }
        let folder = selector.folder();
        let path = selector.relative_path.clone().unwrap_or(format!("{folder}/{id}.txt"));
        let (snapshot, path) = draft.open(&path, "")?;
        let file = snapshot
            .file(path.as_str())
            .filter(|_| path.folder().eq_ignore_ascii_case(folder) && path.has_extension("txt"));
        let outside = || {
            ToolError::new(
                INVALID_ARGUMENTS,
                format!("`relativePath` must be a `.txt` file in `{folder}`"),
            )
        };
        let file = file.ok_or_else(outside)?;
        let key = if selector.mode == Some(Mode::Continuous) {
            "continuous_focus_palette"
        } else {
            "focus_tree"
        };
        // A tree without a score would compete for every country.
        let country = "country = { factor = 0 }";
        draft
            .edit(file)?
            .append(file.script()?.root(), &format!("{key} = {{\nid = {id}\n{country}\n}}"));
        Ok((path, id.as_str().into()))
    }

    fn entries(&self) -> Result<Entries, ToolError> {
        let mut entries = Entries::default();
        let by_tags = self.country_tags.as_ref().map(|tags| {
            let each = tags
                .iter()
                .map(|tag| format!("\nmodifier = {{ add = 10 tag = {} }}", script_value(tag)));
            format!("{{\nfactor = 0{}\n}}", each.collect::<String>())
        });
        entries.block("country", self.country.as_deref().or(by_tags.as_deref()))?;
        entries.value("default", self.default.map(|it| if it { "yes" } else { "no" }.into()));
        let position = self.continuous_focus_position.as_ref();
        entries.value(
            "continuous_focus_position",
            position.map(|Pixels { x, y }| format!("{{ x = {x} y = {y} }}")),
        );
        if let Some(ids) = &self.shared_focus_ids {
            let imports = ids.iter().map(|id| format!("shared_focus = {}", script_value(id)));
            entries.0.push(("shared_focus".into(), imports.collect()));
        }
        entries.script(self.script.as_deref())?;
        if entries.has("id") || entries.has("focus") {
            return Err(ToolError::new(
                INVALID_ARGUMENTS,
                "`plan.script` cannot hold `id` or `focus`",
            ));
        }
        Ok(entries)
    }
}

impl Editor {
    /// Gives how many of the tree's own focuses the plan does not name.
    pub(super) fn follow(&mut self, plan: &Plan) -> Result<usize, ToolError> {
        let mut ids = HashSet::new();
        if let Some(again) = plan.focuses.iter().find(|it| !ids.insert(&it.id)) {
            let message = format!("`plan.focuses` has `{}` twice", again.id);
            return Err(ToolError::new(INVALID_ARGUMENTS, message));
        }
        let snapshot = self.draft.settle()?;
        let (tree, entries) = (self.tree(&snapshot)?, plan.entries()?);
        self.change_tree(&tree, |edit, block| {
            entries.0.iter().for_each(|(key, entries)| set_entries(edit, block, key, entries));
        })?;
        let (updated, added): (Vec<_>, Vec<_>) =
            plan.focuses.iter().partition(|it| tree.number(&it.id).is_some());
        self.write(&added, &updated)?;
        let named =
            updated.iter().filter_map(|it| tree.number(&it.id)).filter(|&focus| tree.owns(focus));
        Ok(tree.header.focuses.len().saturating_sub(named.count()))
    }
}

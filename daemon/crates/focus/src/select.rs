//! The arguments that the three tools share: which tree, and what is known about the country.

use std::collections::BTreeSet;

use hoi4d_eval::{Evaluator, Gap, Scenario};
use hoi4d_index::{Snapshot, SourceFile};
use hoi4d_rules::Kind;
use hoi4d_syntax::nearest;
use hoi4d_tool::{Context, INVALID_ARGUMENTS, Object, ToolError, rename_field};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::tree::{CONTINUOUS, NATIONAL, Shared, Tree, files_in};
use crate::view::{Known, Showing, View};
use crate::{FOCUS_NOT_FOUND, FOCUS_TREE_NOT_FOUND};

const NAMES_SHOWN: usize = 12;

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    #[default]
    National,
    Continuous,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Selector {
    pub(crate) tree_id: Option<String>,
    /// The tree's file, in place of its id.
    pub(crate) relative_path: Option<String>,
    pub(crate) mode: Option<Mode>,
}

pub(crate) fn shorthands(arguments: &mut Object) {
    if arguments.contains_key("paletteId") {
        arguments.entry("mode").or_insert("continuous".into());
    }
    rename_field(arguments, &["paletteId", "tree", "id"], "treeId");
    rename_field(arguments, &["path", "file"], "relativePath");
    if let Some(Value::Object(scenario)) = arguments.get_mut("scenario")
        && let Some(completed) = scenario.shift_remove("completedFocusIds")
        && let Value::Object(state) = scenario.entry("state").or_insert(json!({}))
    {
        state.insert("has_completed_focus".into(), completed);
    }
}

impl Selector {
    pub(crate) fn is_empty(&self) -> bool {
        self.tree_id.is_none() && self.relative_path.is_none()
    }

    pub(crate) fn folder(&self) -> &'static str {
        if self.mode == Some(Mode::Continuous) { CONTINUOUS } else { NATIONAL }
    }

    /// Every tree that fits. With nothing else to go by, those that hold `focus`, or else all.
    pub(crate) fn trees<'a>(
        &self,
        context: &Context<'a>,
        focus: Option<&str>,
    ) -> Result<Vec<Tree<'a>>, ToolError> {
        let snapshot = context.snapshot;
        let focus = focus.filter(|_| self.is_empty());
        let files = match (&self.relative_path, &self.tree_id, focus) {
            (Some(path), ..) => vec![context.file(path)?],
            (_, Some(id), _) => {
                let own = snapshot.file(id).into_iter();
                let kinds = [Kind::FOCUS_TREE, Kind::CONTINUOUS_FOCUS_PALETTE];
                self.defining_files(snapshot, kinds, id).into_iter().chain(own).collect()
            }
            (.., Some(id)) => {
                self.defining_files(snapshot, [Kind::FOCUS, Kind::CONTINUOUS_FOCUS], id)
            }
            _ => files_in(snapshot, self.folder()).collect(),
        };
        let (shared, mut trees) = (Shared::of(snapshot)?, Vec::new());
        for file in files {
            for header in Tree::headers(snapshot, file)? {
                let holds = |id: &str| header.focuses.iter().any(|it| *it.id == *id);
                if self.tree_id.as_ref().is_none_or(|id| *header.id == **id)
                    && focus.is_none_or(holds)
                {
                    trees.push(Tree::new(header, file, &shared));
                }
            }
        }
        match (trees.is_empty(), focus) {
            (true, Some(id)) => {
                Err(ToolError::new(FOCUS_NOT_FOUND, format!("there is no focus `{id}`"))
                    .suggest(snapshot.near_names(&[Kind::FOCUS], id, 3)))
            }
            (true, None) if !self.is_empty() => Err(self.not_found(snapshot)),
            _ => Ok(trees),
        }
    }

    /// The one tree that is meant. A file's shared focuses give way to its only tree.
    pub(crate) fn tree<'a>(
        &self,
        context: &Context<'a>,
        focus: Option<&str>,
    ) -> Result<Tree<'a>, ToolError> {
        let mut trees = self.trees(context, focus)?;
        if let Some(id) = focus.filter(|id| trees.iter().any(|tree| tree.number(id).is_some())) {
            trees.retain(|tree| tree.number(id).is_some());
        }
        if self.is_empty() && trees.iter().any(|tree| tree.file.is_in_mod()) {
            trees.retain(|tree| tree.file.is_in_mod());
        }
        if trees.iter().any(|tree| !tree.is_stand_in()) {
            trees.retain(|tree| !tree.is_stand_in());
        }
        if trees.iter().any(|tree| tree.header.id != trees[0].header.id) {
            let ids: Vec<_> = trees.iter().map(|tree| &*tree.header.id).take(NAMES_SHOWN).collect();
            let message = format!("{} trees fit, so `treeId` is needed", trees.len());
            return Err(ToolError::new(INVALID_ARGUMENTS, message)
                .with("treeIds", ids)
                .next("Give `treeId`."));
        }
        trees.into_iter().next().ok_or_else(|| self.not_found(context.snapshot))
    }

    /// Without a mode, a national definition comes before a continuous one.
    fn defining_files<'a>(
        &self,
        snapshot: &'a Snapshot,
        kinds: [Kind; 2],
        id: &str,
    ) -> Vec<SourceFile<'a>> {
        let allowed = self.mode.map_or(&kinds[..], |mode| &kinds[mode as usize..][..1]);
        let found = allowed
            .iter()
            .map(|&kind| snapshot.resolve(kind, id).active)
            .find(|all| !all.is_empty());
        let mut files: Vec<_> = found.into_iter().flatten().map(|it| it.file).collect();
        files.dedup();
        files
    }

    fn not_found(&self, snapshot: &Snapshot) -> ToolError {
        let noun = if self.mode == Some(Mode::Continuous) { "palette" } else { "focus tree" };
        let named = self.tree_id.as_ref().map_or(String::new(), |id| format!(" `{id}`"));
        let place =
            self.relative_path.as_ref().map_or(String::new(), |path| format!(" in `{path}`"));
        let definitions = files_in(snapshot, self.folder()).flat_map(SourceFile::definitions);
        let is_tree =
            |kind: Kind| matches!(kind, Kind::FOCUS_TREE | Kind::CONTINUOUS_FOCUS_PALETTE);
        let ids: Vec<_> = definitions.filter(|it| is_tree(it.kind())).map(|it| it.id()).collect();
        let wanted = self.tree_id.as_deref().unwrap_or_default().to_ascii_lowercase();
        let mut near = nearest(&wanted, ids.iter().copied(), 3);
        if near.is_empty() && !wanted.is_empty() {
            near.extend(ids.iter().filter(|id| id.to_ascii_lowercase().contains(&wanted)).take(5));
        }
        ToolError::new(FOCUS_TREE_NOT_FOUND, format!("there is no {noun}{named}{place}"))
            .suggest(near)
    }
}

/// A tree under a scenario.
pub(crate) struct Situation {
    pub(crate) known: Known,
    pub(crate) view: View,
    pub(crate) showing: Showing,
    actor: Option<String>,
    /// The scenario keys that would settle a branch or an offset.
    missing: BTreeSet<String>,
}

impl Situation {
    /// Without an actor, it is the tree's country if it has just one. It is taken to have the tree.
    pub(crate) fn new(
        snapshot: &Snapshot,
        tree: &Tree<'_>,
        scenario: Option<&Scenario>,
        wanted: &[usize],
    ) -> Result<Situation, ToolError> {
        let mut scenario = scenario.cloned().unwrap_or_default();
        if let (None, [only]) = (&scenario.actor, &tree.header.tags[..]) {
            scenario.actor = Some(only.clone());
        }
        if !tree.is_palette() && !tree.is_stand_in() {
            scenario.state.entry("has_focus_tree".into()).or_insert(json!([tree.header.id]));
        }
        let mut evaluator = Evaluator::new(snapshot, &scenario)?;
        let (mut known, mut missing) = (Known::default(), BTreeSet::new());
        for member in &tree.focuses {
            let layout = member.offsets.iter().filter_map(|it| it.1).chain(member.allow_branch);
            let icons = member.icons.iter().filter_map(|it| it.1).map(|it| (it, false));
            for (condition, shapes) in layout.map(|it| (it, true)).chain(icons) {
                if known.truth(Some(condition)).is_some() {
                    continue;
                }
                let script = member.file.script()?;
                let Some(block) = script.node_at(condition.span) else { continue };
                evaluator.refuel();
                evaluator.clear_temporaries();
                let truth = evaluator.test(block, &evaluator.scopes());
                known.0.extend(truth.known().map(|truth| (condition.key, truth)));
                let gaps =
                    truth.reason().filter(|_| shapes).into_iter().flat_map(|reason| reason.gaps());
                missing.extend(gaps.filter_map(|gap| match gap {
                    Gap::Fact(key) => Some(key.to_string()),
                    Gap::Other(_) => None,
                }));
            }
        }
        let view = View::new(tree, &known);
        let showing = Showing::new(tree, &view, &known, wanted);
        Ok(Situation { known, view, showing, actor: scenario.actor, missing })
    }

    /// What a reply says about visibility, if anything depends on a condition.
    pub(crate) fn report(&self, tree: &Tree<'_>) -> Option<Value> {
        let (view, all) = (&self.view, || 0..tree.len());
        let hidden = all().filter(|&focus| view.is_hidden(focus)).count();
        let conditional = all().filter(|&focus| view.is_conditional(focus)).count();
        let is_left_out =
            |&focus: &usize| view.is_conditional(focus) && !self.showing.is_shown[focus];
        let mut tops: Vec<_> = all()
            .filter(is_left_out)
            .filter(|&it| tree.focuses[it].allow_branch.is_some())
            .collect();
        tops.sort_by_cached_key(|&top| {
            let follows = |focus: usize| tree.children[focus].iter().copied().filter(is_left_out);
            std::cmp::Reverse(tree.reach(&[top], follows).len())
        });
        (hidden + conditional + self.missing.len() > 0).then(|| {
            json!({
                "actor": self.actor,
                "visible": tree.len() - hidden - conditional,
                "hidden": hidden,
                "conditional": conditional,
                "shown": self.showing.shown().count(),
                "alternativeCount": tops.len(),
                "alternatives": tree.ids(tops.into_iter().take(NAMES_SHOWN)),
                "missingFactCount": self.missing.len(),
                "missingFacts": self.missing.iter().take(NAMES_SHOWN).collect::<Vec<_>>(),
            })
        })
    }
}

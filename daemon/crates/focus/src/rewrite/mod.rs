//! `focus_rewrite`: a plan, small operations and automatic layout, in that order, as one change.

mod editor;
mod fields;
mod layout;
mod operations;
mod peer_plan;
mod plan;

use hoi4d_edit::Draft;
use hoi4d_scene::{Art, Picture};
use hoi4d_tool::{
    Context, INVALID_ARGUMENTS, Reply, Status, Tool, ToolError, merge, rename_field, tidy,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::FAMILY;
use crate::draw::{Drawing, is_legible};
use crate::inspect::summary;
use crate::select::{self, Selector, Situation};
use editor::Editor;
use layout::{Layout, LayoutMode};
use operations::Operation;
use plan::Plan;

const FOCUSES_SHOWN: usize = 30;

pub(crate) fn tool() -> Tool {
    let description = "Change a focus tree. operations: add, update, move, remove, link, unlink; a new \
        focus finds a free cell and can get its texts. plan: a whole tree, with no coordinates \
        needed. layoutMode compact: tidy positions. See help topics operations, plan, layout.";
    Tool::new(FAMILY, "focus_rewrite", description, rewrite)
        .writes()
        .example(
            r#"{"treeId": "fen_focus", "operations": [{"op": "add", "id": "fen_windmills", "title": "Windmills", "description": "Let the wind pump.", "icon": "GFX_goal_works", "prerequisites": ["fen_dry_land"], "completionReward": "add_stability = 0.05"}], "apply": false}"#,
        )
        .example(r#"{"treeId": "fen_focus", "layoutMode": "compact", "apply": false}"#)
        .example(
            r#"{"plan": {"id": "ors_focus", "countryTags": ["ORS"], "focuses": [{"id": "ors_quarries", "title": "Quarries"}, {"id": "ors_roads", "title": "Roads", "prerequisites": ["ors_quarries"]}]}, "apply": false}"#,
        )
        .topic("operations", include_str!("operations.md"))
        .topic("plan", include_str!("plan.md"))
        .topic("layout", include_str!("layout.md"))
        .shorthands(|arguments| {
            select::shorthands(arguments);
            rename_field(arguments, &["ops", "operation"], "operations");
            peer_plan::shorthands(arguments);
        })
        .ignores(peer_plan::IGNORED)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    #[serde(flatten)]
    selector: Selector,
    #[serde(default)]
    #[schemars(length(max = 200))]
    operations: Vec<Operation>,
    plan: Option<Plan>,
    create_if_missing: Option<bool>,
    #[serde(flatten)]
    layout: Layout,
    language: Option<String>,
    copy_into_mod: Option<bool>,
}

fn rewrite(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let Arguments { selector, operations, plan, mut layout, .. } = arguments;
    let is_edit = plan.is_some() || !operations.is_empty();
    if !is_edit && layout.mode() == LayoutMode::Authored {
        return Err(ToolError::new(
            INVALID_ARGUMENTS,
            "give `operations`, a `plan` or a `layoutMode`",
        ));
    }
    let language = Art::in_language(context.snapshot, arguments.language.as_deref())?.language;
    let mut draft = Draft::new(context.snapshot).copying(arguments.copy_into_mod == Some(true));
    let (path, id) = match &plan {
        Some(plan) => {
            plan.home(context, &mut draft, &selector, arguments.create_if_missing != Some(false))?
        }
        None => {
            let known = operations.iter().find_map(Operation::known_focus);
            let tree = selector.tree(context, known.or(layout.known_focus()))?;
            (tree.file.path().clone(), tree.header.id.clone())
        }
    };
    let mut editor = Editor { draft, path, id, language, touched: Vec::new(), texts: Vec::new() };
    let before = editor.measures()?;
    let mut data = json!({});
    if let Some(plan) = &plan {
        data["keptFocusCount"] = editor.follow(plan)?.into();
    }
    let planned = plan.iter().flat_map(|plan| &plan.focuses);
    let fields = planned.chain(operations.iter().filter_map(Operation::fields));
    layout.pinned_focus_ids.extend(fields.filter(|it| it.pinned).map(|it| it.id.clone()));
    editor.operate(context, &operations)?;
    let has_moved = editor.lay_out(&layout)?;
    let after = editor.measures()?;
    let texts = editor.write_texts()?;
    let snapshot = editor.draft.settle()?;
    let tree = editor.tree(&snapshot)?;

    let mut touched: Vec<_> = editor.touched.iter().filter_map(|id| tree.number(id)).collect();
    touched.sort_unstable();
    touched.dedup();
    let situation = Situation::new(&snapshot, &tree, None, &touched[..touched.len().min(1)])?;
    let place = |&focus: &usize| {
        let cell = (!tree.is_palette()).then(|| situation.view.cells[focus]);
        tidy(
            json!({"id": tree.focuses[focus].id, "x": cell.map(|it| it.x), "y": cell.map(|it| it.layer)}),
        )
    };
    let more = json!({
        "trees": [summary(context, &tree)],
        "changedFocusCount": touched.len(),
        "focuses": touched.iter().take(FOCUSES_SHOWN).map(place).collect::<Value>(),
        "textCount": (texts > 0).then_some(texts),
        "layout": (!tree.is_palette()).then(|| json!({"before": before, "after": after})),
    });
    merge(&mut data, more);
    let code = match snapshot.revision() == context.snapshot.revision() {
        true if !is_edit && !has_moved => "FOCUS_COMPACT_NOTHING_TO_IMPROVE",
        true => "FOCUS_CHANGES_UNCHANGED",
        false => "FOCUS_CHANGES_APPLIED",
    };
    let what = format!("change the focus tree {}", tree.header.id);
    let mut reply = editor.draft.review(context)?.reply(code, what, data)?;
    reply.unread.extend(layout.unread(&tree));
    reply.unread.extend(plan.is_none().then_some("createIfMissing"));
    if reply.status == Status::Ok && !touched.is_empty() && !tree.is_palette() {
        let art = Art::in_language(&snapshot, Some(language.name()))?;
        let highlighted = if touched.len() * 2 > tree.len() { &[] } else { &touched[..] };
        let drawing = Drawing::new(&art, &tree, &situation, highlighted)?;
        let window = drawing.surroundings(&touched);
        let scene = if is_legible(window) {
            drawing.legible(window)
        } else {
            drawing.overview(window, None).0
        };
        Picture::of(&scene).attach(&mut reply, &art, &tree.header.id, &[])?;
    }
    Ok(reply)
}

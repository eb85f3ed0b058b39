//! `focus_render`: a tree as the game shows it, in a picture that can be read.

use hoi4d_eval::{SCENARIO_HELP, Scenario};
use hoi4d_scene::{Output, Picture, Point, Rect, Rendering, Scene};
use hoi4d_tool::{Context, Diagnostic, Reply, Severity, Tool, ToolError, merge, rename_field};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::branches::Forest;
use crate::draw::{Drawing, is_legible};
use crate::inspect::{listed_branches, summary};
use crate::select::{self, Selector, Situation};
use crate::{FAMILY, FOCUS_HIDDEN};

pub(crate) fn tool() -> Tool {
    let description = "Draw a focus tree as the game does. A large tree gives an overview with named \
        branches; crop to a branch or focus to read it. Cropping to a hidden alternative shows it.";
    Tool::new(FAMILY, "focus_render", description, render)
        .example(r#"{"treeId": "fen_focus"}"#)
        .example(r#"{"cropFocusIds": ["fen_dry_land"], "outputs": ["svg", "html"]}"#)
        .topic("scenario", SCENARIO_HELP)
        .shorthands(|arguments| {
            select::shorthands(arguments);
            rename_field(arguments, &["focusId", "focusIds", "focus"], "cropFocusIds");
            rename_field(arguments, &["branchId", "branchIds", "branch"], "cropBranchIds");
            if arguments.shift_remove("png") == Some(true.into()) {
                arguments.entry("outputs").or_insert(json!(["png"]));
            }
            Output::shorthands(arguments);
            // The picture is always inline, and always the game's view.
            arguments.retain(|key, value| {
                !(key == "inline" && *value == true || key == "view" && *value == "game")
            });
        })
        .ignores(&["inline", "view"])
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    #[serde(flatten)]
    selector: Selector,
    #[serde(default)]
    #[schemars(length(max = 16))]
    crop_focus_ids: Vec<String>,
    /// Focuses to show with all below them.
    #[serde(default)]
    #[schemars(length(max = 8))]
    crop_branch_ids: Vec<String>,
    scenario: Option<Scenario>,
    #[serde(flatten)]
    rendering: Rendering,
    #[schemars(range(min = 80, max = 1000))]
    horizontal_spacing: Option<f32>,
    #[schemars(range(min = 60, max = 1000))]
    vertical_spacing: Option<f32>,
    #[schemars(range(min = 0, max = 1000))]
    padding: Option<f32>,
    #[schemars(range(min = 0.25, max = 1.0))]
    review_scale: Option<f32>,
    #[schemars(range(min = 1, max = 12))]
    columns: Option<usize>,
}

fn render(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let Arguments { selector, crop_focus_ids, crop_branch_ids, scenario, rendering, .. } =
        &arguments;
    let first = crop_focus_ids.iter().chain(crop_branch_ids).next();
    let tree = selector.tree(context, first.map(String::as_str))?;
    let (focuses, tops) = (tree.find_all(crop_focus_ids)?, tree.find_all(crop_branch_ids)?);
    let wanted = [&focuses[..], &tops].concat();
    let mut situation = Situation::new(context.snapshot, &tree, scenario.as_ref(), &wanted)?;
    if tree.is_palette() {
        situation.showing.cells =
            crate::draw::palette_cells(tree.len(), arguments.columns.unwrap_or(4));
    }
    let (art, outputs) = (rendering.art(context)?, &rendering.outputs);
    let mut drawing = Drawing::new(&art, &tree, &situation, &focuses)?;
    drawing.spacing = Point::new(
        arguments.horizontal_spacing.unwrap_or(drawing.spacing.x),
        arguments.vertical_spacing.unwrap_or(drawing.spacing.y),
    );
    drawing.padding = arguments.padding.unwrap_or(drawing.padding);

    let mut reply = Reply::ok("FOCUS_RENDERED", json!({"trees": [summary(context, &tree)]}));
    reply.unread.extend((!tree.is_palette()).then_some("columns"));
    reply.unread.extend((!outputs.contains(&Output::Png)).then_some("reviewScale"));
    let showing = &situation.showing;
    for &focus in wanted.iter().filter(|&&focus| !showing.is_shown[focus]) {
        let message = format!(
            "`{}` is hidden in this scenario, so only its place is shown",
            tree.focuses[focus].id
        );
        reply.diagnostics.push(Diagnostic::new(FOCUS_HIDDEN.name, Severity::Warning, message));
    }
    let forest = Forest::new(&tree, showing);
    let of_branch = |&top: &usize| (top, drawing.window(forest.branch(top).focuses));
    let crops: Vec<_> = focuses
        .iter()
        .map(|&it| (it, drawing.surroundings(&[it])))
        .chain(tops.iter().map(of_branch))
        .collect();
    let window = Rect::enclosing(crops.iter().map(|&(_, window)| window))
        .unwrap_or(drawing.window(showing.shown()));
    let (view, inline) = if is_legible(window) {
        (if crops.is_empty() { "whole" } else { "crop" }, drawing.legible(window))
    } else if crops.len() > 1 {
        ("panels", drawing.panels(&crops))
    } else {
        let (scene, branches) = drawing.overview(window, (!tops.is_empty()).then_some(&tops));
        merge(&mut reply.data, listed_branches(&art, &tree, &branches));
        reply.data["next"] = "Give a branch's id in `cropBranchIds` to read it.".into();
        ("overview", scene)
    };
    merge(&mut reply.data, json!({"view": view, "visibility": situation.report(&tree)}));
    context.check_cancelled()?;
    let full: Option<Scene> = (!outputs.is_empty()).then(|| drawing.full());
    let full_scale = arguments.review_scale.unwrap_or(1.0);
    let picture = Picture {
        full_scale,
        ..Picture::of(full.as_ref().unwrap_or(&inline)).with_inline(&inline)
    };
    let is_named = !tree.is_stand_in() && !tree.header.id.is_empty();
    let name = if is_named { &tree.header.id } else { tree.file.path().stem() };
    picture.attach(&mut reply, &art, name, outputs)?;
    Ok(reply)
}

//! `map_rewrite`: operations in order, each on the map that the last one left, as one change.

mod editor;
mod geometry;
mod models;
mod names;
mod network;
mod operations;
mod pieces;
mod placing;
mod policy;
mod positions;
mod provinces;
mod references;
mod renumber;
mod reshape;
mod shares;
mod states;
mod supply;
mod update;

use std::cell::LazyCell;
use std::sync::Arc;

use hashbrown::HashSet;
use hoi4d_check::Checker;
use hoi4d_edit::{Draft, Review};
use hoi4d_index::SourceError;
use hoi4d_scene::{Art, Picture, Scene};
use hoi4d_tool::{Context, Finding, Reply, Status, Tool, ToolError, rename_field};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::FAMILY;
use crate::draw::Drawing;
use crate::ground::Ground;
use crate::map::{Entity, Map, sorted};
use editor::{Editor, Trail};
use operations::Step;

hoi4d_tool::codes! { pub(crate),
    MAP_OPERATION_INVALID: "The operation does not fit the map as the earlier operations left it.",
        "Correct what the message names. `map_inspect` shows the entities.";
    MAP_INCOMPLETE: "The operation needs states or files that only an absent layer has.",
        "Give the game's folder with `--game-root`, and the folders of the mod's dependencies.";
    MAP_STATE_DISTRIBUTION_REQUIRED: "An explicit `distribution` is incomplete, or does not conserve the totals.",
        "Leave `distribution` out to share by land pixels, or send every field. See the help topic `distribution`.";
    MAP_STATE_REGION_DISTRIBUTION_CONFLICT: "The provinces that would be joined lie in different strategic regions.",
        "Give `strategicRegion: \"move-to-target-region\"`, or move the provinces between regions first.";
    MAP_EXTERNAL_REFERENCE_READ_ONLY: "Scripts of the game or of a dependency name an id that would change.",
        "Repeat with `remapReferences` or `readOnlySources` set to `override`, to copy them into the mod with the numbers changed.";
    MAP_DATED_STATE_HISTORY_CONFLICT: "A dated block overrides the value that would change.",
        "Change that block first with `date`, or give `keepDated: true` to leave it as it is.";
    MAP_DATED_STATE_DISTRIBUTION_UNSUPPORTED: "A dated or conditional value cannot be shared or summed as asked.",
        "Leave `distribution` out, or take the entry out of its block first.";
    MAP_REFERENCE_NEEDS_REVIEW: "A place that names a changed id has no single right answer, and was left as it was.",
        "Look at the place, and choose its target.";
    MAP_STATE_IDS_COMPACTED: "The highest ids moved into the holes that a merge left, with their references.",
        "Use the new ids from here on. `renumbered` lists them.";
}

const IDS_SHOWN: usize = 40;
const NOTES_SHOWN: usize = 12;
/// Of each of the two pictures.
const PANEL_SIDE: f32 = 740.0;

pub(crate) fn tool() -> Tool {
    let description = "Change the map in one checked step: split, merge, move, update or renumber states, \
        provinces and regions; edit adjacencies, supply and positions. Whatever hangs on them follows, \
        scripts too. See help topics operations, distribution.";
    Tool::new(FAMILY, "map_rewrite", description, rewrite)
        .writes()
        .example(r#"{"operations": [{"kind": "split_state", "sourceStateId": 3, "provinceIds": [6], "displayName": "The Outer Fens"}], "apply": false}"#)
        .example(r#"{"operations": [{"kind": "update_state", "stateId": 3, "changes": {"manpower": 180000, "cores": ["FEN", "VAL"]}}, {"kind": "add_railway", "level": 1, "provinces": [5, 6]}], "apply": false}"#)
        .topic("operations", include_str!("operations.md"))
        .topic("distribution", include_str!("distribution.md"))
        // Old faults never block, so no baseline is needed.
        .ignores(&["baselineFingerprint"])
        .shorthands(|arguments| {
            rename_field(arguments, &["ops", "operation"], "operations");
            let steps = arguments.get_mut("operations").and_then(Value::as_array_mut);
            for step in steps.into_iter().flatten().filter_map(Value::as_object_mut) {
                rename_field(step, &["op"], "kind");
            }
        })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    #[schemars(length(min = 1, max = 100))]
    operations: Vec<Step>,
    #[schemars(range(min = 1, max = 16))]
    diff_scale: Option<u32>,
    language: Option<String>,
}

fn rewrite(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let before = Map::required(context.snapshot)?;
    let language = Art::in_language(context.snapshot, arguments.language.as_deref())?.language;
    let kinds = sorted(arguments.operations.iter().map(|step| step.operation.noun()));
    let editor = edit(context, Editor::new(before.clone(), language), arguments.operations);
    let Editor { draft, map: after, mut trail, .. } = editor?;
    let (review, picture) = rayon::join(
        || review(context, draft, &after, &trail),
        || compare(&trail, [&before, &after], language.name(), arguments.diff_scale),
    );
    let is_same = after.snapshot.revision() == context.snapshot.revision();
    let code = if is_same { "MAP_CHANGES_UNCHANGED" } else { "MAP_CHANGES_APPLIED" };
    let summary = format!("change the map: {}", kinds.join(", "));
    let mut reply = review?.reply(code, summary, data(&trail, &after))?;
    if trail.notes.len() > NOTES_SHOWN {
        let bytes = json!(trail.notes).to_string().into();
        reply.artifacts.push(hoi4d_tool::Artifact {
            name: "notes.json".into(),
            mime_type: "application/json",
            bytes,
        });
        reply.data["diagnosticCount"] = trail.notes.len().into();
    }
    trail.notes.sort_by_key(|note| (note.severity, note.path.is_some()));
    reply.diagnostics.extend(trail.notes.iter().take(NOTES_SHOWN).cloned());
    if reply.status == Status::Ok
        && let Some(mut picture) = picture?
    {
        (reply.image, reply.data["picture"]) = (picture.image, picture.data["picture"].take());
    }
    Ok(reply)
}

fn edit(context: &Context<'_>, mut editor: Editor, steps: Vec<Step>) -> Result<Editor, ToolError> {
    for (index, Step { id, operation, .. }) in steps.into_iter().enumerate() {
        context.check_cancelled()?;
        let name = id.map_or(format!("operations[{index}]"), |id| format!("operation `{id}`"));
        let done = operation.apply(&mut editor).and_then(|()| editor.settle());
        done.map_err(|error| {
            ToolError { message: format!("{name}: {}", error.message), ..error }
                .with("operationIndex", index)
        })?;
    }
    Ok(editor)
}

fn review(
    context: &Context<'_>,
    draft: Draft,
    after: &Map,
    trail: &Trail,
) -> Result<Review, ToolError> {
    let mut review = draft.review(context)?;
    // A split copies a fault, and copying a file into the mod brings its faults along.
    let of_map =
        LazyCell::new(|| faults(&crate::lint::everywhere(context.snapshot).unwrap_or_default()));
    let of_files = LazyCell::new(|| faults(&old_findings(context, after).unwrap_or_default()));
    review.forgive(|new| {
        let origin = trail.origins.get(&*new.subject).map_or(&*new.subject, String::as_str);
        let is_of_map = crate::lint::ALL.iter().any(|lint| lint.rules.contains(&new.rule));
        if is_of_map { &*of_map } else { &*of_files }.contains(&(new.code(), origin.into()))
    });
    Ok(review)
}

/// The code and subject of each finding.
fn faults(findings: &[Finding]) -> HashSet<(&'static str, Arc<str>)> {
    findings.iter().map(|finding| (finding.code(), finding.subject.clone())).collect()
}

/// What the base checks found in the changed files before, in whatever layer.
fn old_findings(context: &Context<'_>, after: &Map) -> Result<Vec<Finding>, SourceError> {
    let (before, checker) = (context.snapshot, Checker { lints: &[], ..Checker::of(context) });
    let changed = after.snapshot.changed_since(before).unwrap_or_default();
    let files = changed.par_iter().filter_map(|path| before.file(path.as_str()));
    Ok(files.map(|file| checker.file(before, file)).collect::<Result<Vec<_>, _>>()?.concat())
}

fn data(trail: &Trail, after: &Map) -> Value {
    let mut data = json!({"changedSummary": {"referencesChanged": trail.references}});
    for entity in [Entity::State, Entity::Province, Entity::StrategicRegion] {
        let name = entity.word();
        let ids: Vec<_> = trail
            .changed
            .iter()
            .filter(|it| it.0 == entity && after.has(entity, it.1))
            .map(|it| it.1)
            .collect();
        if !ids.is_empty() {
            data["changedSummary"][format!("{name}s")] = ids.len().into();
            data["changed"][format!("{name}Ids")] = ids.into_iter().take(IDS_SHOWN).collect();
        }
    }
    if !trail.created.is_empty() {
        data["created"] =
            trail.created.iter().map(|(kind, id)| json!({"kind": kind, "id": id})).collect();
    }
    if !trail.renumbered.is_empty() {
        data["renumbered"] = trail
            .renumbered
            .iter()
            .map(|(kind, from, to)| json!({"kind": kind, "from": from, "to": to}))
            .collect();
    }
    data
}

/// A reply with only a picture, which shows the changed area before and after.
fn compare(
    trail: &Trail,
    maps: [&Map; 2],
    language: &str,
    scale: Option<u32>,
) -> Result<Option<Reply>, ToolError> {
    let Some(bounds) = trail.area else { return Ok(None) };
    let (mut panels, overlays) = (Vec::new(), sorted(trail.overlays.iter().copied()));
    for (map, title) in maps.into_iter().zip(["Before", "After"]) {
        let Ok(ground) = Ground::of(map)? else { return Ok(None) };
        let art = Art::in_language(&map.snapshot, Some(language))?;
        let (date, window) = (map.date(None)?.0, ground.surroundings(bounds, None));
        let mut drawing = Drawing::new(&ground, &art, date, trail.layer, &overlays, window)?;
        let created = trail.created.iter().filter(|_| !panels.is_empty());
        drawing.highlighted =
            sorted(created.flat_map(|&(entity, id)| map.members(entity, id).unwrap_or_default()));
        let scene = drawing.inline(PANEL_SIDE, scale.filter(|&it| it > 1))?;
        panels.push(Scene { title: title.into(), ..scene });
    }
    let (art, mut reply) = (Art::new(&maps[1].snapshot), Reply::ok("", json!({})));
    let scene = Scene::panels(&art, "Map change", panels);
    Picture::of(&scene).attach(&mut reply, &art, "map-change", &[])?;
    Ok(Some(reply))
}

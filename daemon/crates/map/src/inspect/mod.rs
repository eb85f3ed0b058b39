//! `map_inspect`: look entities up, check the map, and draw it.

mod allocate;
mod describe;
mod find;
mod overview;

use std::collections::BTreeMap;

use hoi4d_eval::Moment;
use hoi4d_scene::{Art, Output, Picture};
use hoi4d_tool::{
    Artifact, Context, Diagnostic, INVALID_ARGUMENTS, Page, Reply, Severity, Tool, ToolError,
    rename_field,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::bitmap::{Bounds, Pixel};
use crate::draw::{Drawing, Layer, Overlay};
use crate::ground::Ground;
use crate::map::{Entity, Map};
use crate::{FAMILY, Id, MAP_BITMAP_REQUIRED};
use allocate::{Allocation, allocate};
use describe::Describer;
use find::{Coordinate, search};

const RUNS_SHOWN: usize = 60;
/// A query with at most this many matches gets them described too.
const MATCHES_DESCRIBED: usize = 3;

pub(crate) fn tool() -> Tool {
    let description = "Look up provinces, states and regions by id, name or coordinate; check the map \
        for crashes; draw a layer of it. lookupOnly skips the check and picture.";
    Tool::new(FAMILY, "map_inspect", description, inspect)
        .example(r#"{"stateIds": [3], "lookupOnly": true}"#)
        .example(r#"{"query": "fens", "coordinates": [{"x": 120, "y": 130}]}"#)
        .example(r#"{"layer": "owner", "overlays": ["railways", "victory-points"], "outputs": ["html"]}"#)
        .shorthands(|arguments| {
            rename_field(arguments, &["stateId", "states", "state"], "stateIds");
            rename_field(arguments, &["provinceId", "provinces", "province"], "provinceIds");
            rename_field(arguments, &["regionId", "regions", "region"], "regionIds");
            Output::shorthands(arguments);
            if let Some(wanted) = arguments.get("references").and_then(Value::as_bool) {
                arguments["references"] = json!(if wanted { 100 } else { 0 });
            }
        })
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct Selection {
    #[schemars(length(max = 1000))]
    province_ids: Vec<Id>,
    #[schemars(length(max = 1000))]
    state_ids: Vec<Id>,
    #[schemars(length(max = 1000))]
    region_ids: Vec<Id>,
}

impl Selection {
    fn entities(&self) -> Vec<(Entity, Id)> {
        let lists = [
            (Entity::Province, &self.province_ids),
            (Entity::State, &self.state_ids),
            (Entity::StrategicRegion, &self.region_ids),
        ];
        lists
            .into_iter()
            .flat_map(|(entity, ids)| ids.iter().map(move |&id| (entity, id)))
            .collect()
    }
}

#[derive(Deserialize, JsonSchema)]
struct Surroundings {
    #[serde(flatten)]
    selection: Selection,
    padding: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    #[serde(flatten)]
    selection: Selection,
    /// Part of a name, or an id.
    query: Option<String>,
    #[schemars(range(min = 1, max = 1000))]
    query_limit: Option<usize>,
    offset: Option<usize>,
    #[serde(default)]
    #[schemars(length(max = 100))]
    coordinates: Vec<Coordinate>,
    lookup_only: Option<bool>,
    include_overview: Option<bool>,
    #[serde(default)]
    #[schemars(length(max = 100))]
    allocation_requests: Vec<Allocation>,
    #[schemars(range(max = 1000))]
    references: Option<usize>,
    date: Option<String>,
    layer: Option<Layer>,
    #[serde(default)]
    overlays: Vec<Overlay>,
    #[schemars(range(min = 1, max = 16))]
    scale: Option<u32>,
    tile: Option<Bounds>,
    area: Option<Surroundings>,
    #[serde(default)]
    outputs: Vec<Output>,
    language: Option<String>,
}

impl Arguments {
    /// Whether it asks for a picture, and so for no check.
    fn is_render(&self) -> bool {
        self.layer.is_some()
            || self.tile.is_some()
            || self.area.is_some()
            || self.scale.is_some()
            || !self.overlays.is_empty()
            || !self.outputs.is_empty()
    }
}

fn inspect(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let map = Map::required(context.snapshot)?;
    let (date, written) = map.date(arguments.date.as_deref())?;
    let art = Art::in_language(context.snapshot, arguments.language.as_deref())?;
    let (is_render, is_lookup) = (arguments.is_render(), arguments.lookup_only == Some(true));
    let code = if is_render { "MAP_RENDERED" } else { "MAP_INSPECTED" };
    let mut reply = Reply::ok(code, json!({"date": written}));
    let ground = Ground::of(&map)?;
    if let Err(problem) = &ground {
        if is_render || !arguments.coordinates.is_empty() {
            return Err(ToolError::new(MAP_BITMAP_REQUIRED, problem.clone()));
        }
        let message = format!("{problem}, so neighbours, sizes and pictures are left out");
        reply.diagnostics.push(Diagnostic::new(MAP_BITMAP_REQUIRED.name, Severity::Info, message));
    }
    let ground = ground.as_ref().ok();
    let shown = look_up(
        &Describer { context, map: &map, ground, art: &art, date },
        &arguments,
        &mut reply.data,
    )?;
    if !arguments.allocation_requests.is_empty() {
        reply.data["allocations"] = allocate(&map, ground, &arguments.allocation_requests);
    }
    let is_check = !is_render && !is_lookup;
    if is_check || !is_render && shown.is_empty() && arguments.query.is_none() {
        reply.data["summary"] = overview::summary(&map, ground)?;
    }
    if is_check {
        reply.data["validation"] = overview::validation(context)?;
    }
    if let Some(ground) = ground {
        if is_check {
            add_runs(ground, &arguments.selection.province_ids, &mut reply);
        }
        if is_render || is_check && arguments.include_overview != Some(false) {
            let shown = arguments.area.as_ref().map_or(shown, |area| area.selection.entities());
            draw(ground, &art, date, &shown, &arguments, &mut reply)?;
        }
    }
    Ok(reply)
}

/// Answers the ids, the query and the coordinates, and gives the entities that they name.
fn look_up(
    describer: &Describer<'_>,
    arguments: &Arguments,
    data: &mut Value,
) -> Result<Vec<(Entity, Id)>, ToolError> {
    let (Describer { map, art, .. }, mut named) = (describer, arguments.selection.entities());
    if let Some(query) = &arguments.query {
        let matches = search(map, art, query)?;
        if matches.len() <= MATCHES_DESCRIBED {
            named.extend(Vec::from_iter(matches.iter().filter(|it| !named.contains(it))));
        }
        let show = |(entity, id)| {
            Ok::<_, ToolError>(
                json!({"kind": entity, "id": id, "name": map.name_of(art, entity, id)}),
            )
        };
        let page =
            Page::of(matches, arguments.offset.unwrap_or(0), arguments.query_limit.unwrap_or(20));
        page.map(show)?.put(data, "matches");
    }
    let references = arguments.references.unwrap_or(if named.len() > 5 { 0 } else { 5 });
    for entity in Entity::ALL {
        let ids = named.iter().filter(|it| it.0 == entity);
        let described: Vec<_> = ids
            .map(|&(_, id)| describer.describe(entity, id, references))
            .collect::<Result<_, _>>()?;
        if !described.is_empty() {
            data[format!("{}s", entity.word())] = described.into();
        }
    }
    if let Some(ground) = describer.ground.filter(|_| !arguments.coordinates.is_empty()) {
        let mut matches = Vec::new();
        for coordinate in &arguments.coordinates {
            let pixel @ Pixel { x, y } = coordinate.pixel(ground.shapes.header)?;
            let id = ground.at(pixel).map(|province| province.id);
            let [state, region] = [&map.states, &map.regions].map(|areas| areas.holding(id?));
            named.extend(id.map(|id| (Entity::Province, id)));
            matches.push(json!({
                "x": x,
                "y": y,
                "provinceId": id,
                "stateId": state,
                "stateName": state.and_then(|id| map.name_of(art, Entity::State, id)),
                "regionId": region,
            }));
        }
        data["coordinateMatches"] = matches.into();
    }
    Ok(named)
}

fn draw(
    ground: &Ground,
    art: &Art<'_>,
    date: Moment,
    shown: &[(Entity, Id)],
    arguments: &Arguments,
    reply: &mut Reply,
) -> Result<(), ToolError> {
    let has_province = shown.iter().any(|it| it.0 == Entity::Province);
    let layer =
        arguments.layer.unwrap_or(if has_province { Layer::Province } else { Layer::State });
    let highlighted = ground.map.members_of_all(shown)?;
    let (header, outputs) = (ground.shapes.header, &arguments.outputs);
    let padding = arguments.area.as_ref().and_then(|area| area.padding);
    let window = match (arguments.tile, ground.bounds(&highlighted)) {
        (Some(tile), _) => tile.padded(0, header),
        (None, Some(bounds)) => ground.surroundings(bounds, padding),
        (None, None) => header.bounds(),
    };
    if window.width == 0 || window.height == 0 {
        let message = format!("`tile` covers nothing of the map, which is {}", header.size());
        return Err(ToolError::new(INVALID_ARGUMENTS, message));
    }
    let mut drawing = Drawing::new(ground, art, date, layer, &arguments.overlays, window)?;
    drawing.highlighted = highlighted;
    let inline = drawing.inline(hoi4d_scene::INLINE_SIDE, arguments.scale)?;
    let full = (!outputs.is_empty()).then(|| drawing.full(arguments.scale, outputs));
    let full = full.transpose()?;
    reply.data["layer"] = json!(layer);
    reply.data["window"] = json!(window);
    let picture = Picture::of(full.as_ref().unwrap_or(&inline)).with_inline(&inline);
    picture.attach(reply, art, "map", outputs)
}

/// Adds each province's pixels, as row, first column and length. What does not fit is an artifact.
fn add_runs(ground: &Ground, provinces: &[Id], reply: &mut Reply) {
    let runs_of = |id: Id| -> Vec<[u32; 3]> {
        let runs = ground.patch(id).into_iter().flat_map(|patch| ground.shapes.runs(patch));
        runs.map(|(y, columns)| [y, columns.start, columns.len() as u32]).collect()
    };
    let all: BTreeMap<_, _> = provinces.iter().map(|&id| (id, runs_of(id))).collect();
    if all.values().map(Vec::len).sum::<usize>() > RUNS_SHOWN {
        let bytes = json!(all).to_string().into();
        reply.artifacts.push(Artifact {
            name: "pixel-runs.json".into(),
            mime_type: "application/json",
            bytes,
        });
    } else if !all.is_empty() {
        reply.data["pixelRuns"] = json!(all);
    }
}

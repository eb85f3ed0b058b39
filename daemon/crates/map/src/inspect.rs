//! `map_inspect`: look entities up, check the map, and draw it.

use std::collections::BTreeMap;

use hoi4d_check::{Checker, show_in_files};
use hoi4d_rules::Kind;
use hoi4d_scene::{Art, Output, Picture};
use hoi4d_tool::{
    Artifact, Category, Context, Diagnostic, INVALID_ARGUMENTS, Page, Reply, Severity, Tool,
    ToolError, rename_field,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::bitmap::{Bounds, Pixel};
use crate::describe::{Describer, name_of};
use crate::draw::{Drawing, Layer, Overlay};
use crate::ground::{Ground, free_colour, is_colour_free};
use crate::map::{Entity, Map, STATES, sorted};
use crate::shapes::Rgb;
use crate::tables::{Adjacency, Railway, SupplyNode};
use crate::{FAMILY, Id, MAP_BITMAP_REQUIRED, MAP_ENTITY_ID_NOT_FOUND};

const FINDINGS_SHOWN: usize = 12;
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

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Frame {
    Pixel,
    Map,
}

/// A pixel's `x` and `y` from the top left, or the game's `x` and `z` from the bottom left.
#[derive(Deserialize, JsonSchema)]
struct Coordinate {
    kind: Option<Frame>,
    x: f32,
    y: Option<f32>,
    z: Option<f32>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum Colour {
    Named { r: u8, g: u8, b: u8 },
    Listed([u8; 3]),
}

impl Colour {
    pub(crate) fn rgb(self) -> Rgb {
        let (Colour::Named { r, g, b } | Colour::Listed([r, g, b])) = self;
        u32::from_be_bytes([0, r, g, b])
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Allocation {
    kind: Entity,
    requested_id: Option<Id>,
    requested_color: Option<Colour>,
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

fn inspect(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let map = Map::required(context.snapshot)?;
    let (date, written) = map.date(arguments.date.as_deref())?;
    let art = Art::in_language(context.snapshot, arguments.language.as_deref())?;
    let is_lookup = arguments.lookup_only == Some(true);
    let is_render = arguments.layer.is_some()
        || arguments.tile.is_some()
        || arguments.area.is_some()
        || arguments.scale.is_some()
        || !arguments.overlays.is_empty()
        || !arguments.outputs.is_empty();
    let mut reply = Reply::ok(
        if is_render { "MAP_RENDERED" } else { "MAP_INSPECTED" },
        json!({"date": written}),
    );
    let ground = match Ground::of(&map)? {
        Ok(ground) => Some(ground),
        Err(problem) if is_render || !arguments.coordinates.is_empty() => {
            return Err(ToolError::new(MAP_BITMAP_REQUIRED, problem));
        }
        Err(problem) => {
            let message = format!("{problem}, so neighbours, sizes and pictures are left out");
            reply.diagnostics.push(Diagnostic::new(
                MAP_BITMAP_REQUIRED.name,
                Severity::Info,
                message,
            ));
            None
        }
    };
    let (ground, mut wanted) = (ground.as_ref(), arguments.selection.entities());
    if let Some(query) = &arguments.query {
        let matches = search(&map, &art, query)?;
        if matches.len() <= MATCHES_DESCRIBED {
            wanted.extend(matches.iter().filter(|it| !arguments.selection.entities().contains(it)));
        }
        let page =
            Page::of(matches, arguments.offset.unwrap_or(0), arguments.query_limit.unwrap_or(20));
        let show = |(entity, id)| {
            Ok::<_, ToolError>(
                json!({"kind": entity, "id": id, "name": name_of(&art, &map, entity, id)}),
            )
        };
        page.map(show)?.put(&mut reply.data, "matches");
    }
    let mut shown = wanted.clone();
    if let Some(ground) = ground.filter(|_| !arguments.coordinates.is_empty()) {
        let found = arguments
            .coordinates
            .iter()
            .map(|it| locate(ground, it))
            .collect::<Result<Vec<_>, _>>()?;
        shown.extend(found.iter().filter_map(|&(_, id)| Some((Entity::Province, id?))));
        let show = |&(Pixel { x, y }, id): &(Pixel, Option<Id>)| {
            let [state, region] = [&map.states, &map.regions].map(|areas| areas.holding(id?));
            let name = state.and_then(|id| name_of(&art, &map, Entity::State, id));
            json!({"x": x, "y": y, "provinceId": id, "stateId": state, "stateName": name, "regionId": region})
        };
        reply.data["coordinateMatches"] = found.iter().map(show).collect();
    }
    let references = arguments.references.unwrap_or(if wanted.len() > 5 { 0 } else { 5 });
    let describer = Describer { context, map: &map, ground, art: &art, date, references };
    for (entity, list) in [
        (Entity::Province, "provinces"),
        (Entity::State, "states"),
        (Entity::StrategicRegion, "regions"),
    ] {
        let of_kind = wanted.iter().filter(|it| it.0 == entity);
        let described = of_kind
            .map(|&(_, id)| describer.describe(entity, id))
            .collect::<Result<Vec<_>, _>>()?;
        if !described.is_empty() {
            reply.data[list] = described.into();
        }
    }
    if !arguments.allocation_requests.is_empty() {
        reply.data["allocations"] = allocate(&map, ground, &arguments.allocation_requests);
    }
    if !is_render && (!is_lookup || shown.is_empty() && arguments.query.is_none()) {
        reply.data["summary"] = summary(&map, ground)?;
    }
    if !is_render && !is_lookup {
        ground.inspect(|ground| add_runs(ground, &arguments.selection.province_ids, &mut reply));
        reply.data["validation"] = validation(context)?;
    }
    if let Some(ground) =
        ground.filter(|_| is_render || !is_lookup && arguments.include_overview != Some(false))
    {
        if let Some(area) = &arguments.area {
            shown = area.selection.entities();
        }
        let has_province = shown.iter().any(|it| it.0 == Entity::Province);
        let layer =
            arguments.layer.unwrap_or(if has_province { Layer::Province } else { Layer::State });
        let mut drawing = Drawing::new(ground, &art, date, layer, &arguments.overlays)?;
        let members = shown
            .iter()
            .map(|&(entity, id)| map.members(entity, id))
            .collect::<Result<Vec<_>, _>>()?;
        drawing.highlighted = sorted(members.concat());
        draw(&drawing, &arguments, &mut reply)?;
    }
    Ok(reply)
}

fn draw(drawing: &Drawing<'_>, arguments: &Arguments, reply: &mut Reply) -> Result<(), ToolError> {
    let (ground, header) = (drawing.ground, drawing.ground.shapes.header);
    let padding = arguments.area.as_ref().and_then(|area| area.padding);
    let window = match (arguments.tile, ground.bounds(&drawing.highlighted)) {
        (Some(tile), _) => tile.padded(0, header),
        (None, Some(bounds)) => drawing.surroundings(bounds, padding),
        (None, None) => header.bounds(),
    };
    if window.width == 0 || window.height == 0 {
        let message = format!(
            "`tile` covers nothing of the map, which is {} by {}",
            header.width, header.height
        );
        return Err(ToolError::new(INVALID_ARGUMENTS, message));
    }
    let inline = drawing.inline(window, hoi4d_scene::INLINE_SIDE, arguments.scale)?;
    let outputs = &arguments.outputs;
    let full = (!outputs.is_empty())
        .then(|| drawing.full(window, arguments.scale, outputs))
        .transpose()?;
    reply.data["layer"] = json!(drawing.layer);
    reply.data["window"] = json!(window);
    Picture::of(full.as_ref().unwrap_or(&inline)).with_inline(&inline).attach(
        reply,
        drawing.art,
        "map",
        outputs,
    )
}

/// The entities whose id is the query or whose name holds it, whole names first.
fn search(map: &Map, art: &Art<'_>, query: &str) -> Result<Vec<(Entity, Id)>, ToolError> {
    let wanted = query.trim().to_lowercase();
    let (mut found, mut names) = (Vec::new(), Vec::new());
    for entity in [Entity::State, Entity::Province, Entity::StrategicRegion] {
        for id in map.ids(entity) {
            let key = match map.areas(entity).get(id).filter(|_| entity != Entity::Province) {
                Some(area) => area.name.clone(),
                None => entity.text_key(id),
            };
            let has_text = map.snapshot.is_defined(Kind::LOCALISATION, &key);
            // Without a text, a state is best known by its file.
            let stem = || {
                map.file_of(entity, id)
                    .filter(|_| entity != Entity::Province)
                    .map(|file| file.path().stem().into())
            };
            let name = has_text
                .then(|| name_of(art, map, entity, id))
                .flatten()
                .or_else(stem)
                .unwrap_or_default();
            let folded = name.to_lowercase();
            if wanted.parse() == Ok(id) || folded == wanted || key.eq_ignore_ascii_case(&wanted) {
                found.push((0, entity, id));
            } else if wanted.parse::<Id>().is_err() && folded.contains(&wanted) {
                found.push((1 + u8::from(!folded.starts_with(&wanted)), entity, id));
            }
            names.extend((!name.is_empty()).then_some(name));
        }
    }
    if found.is_empty() {
        let near = hoi4d_syntax::nearest(query, names.iter().map(String::as_str), 5);
        return Err(ToolError::new(
            MAP_ENTITY_ID_NOT_FOUND,
            format!("nothing on the map is named like `{query}`"),
        )
        .suggest(near)
        .next("Try part of the name, or give `language`."));
    }
    found.sort_by_key(|&(rank, ..)| rank);
    Ok(found.into_iter().map(|(_, entity, id)| (entity, id)).collect())
}

fn locate(
    ground: &Ground,
    &Coordinate { kind, x, y, z }: &Coordinate,
) -> Result<(Pixel, Option<Id>), ToolError> {
    let header = ground.shapes.header;
    let pixel = match (kind, y, z) {
        (None | Some(Frame::Map), _, Some(z)) => header.pixel_under(x, z),
        (None | Some(Frame::Pixel), Some(y), _) => {
            header.pixel_under(x, header.height as f32 - 1.0 - y.floor())
        }
        _ => {
            return Err(ToolError::new(
                INVALID_ARGUMENTS,
                "a coordinate needs `y` for a pixel, or `z` for the map",
            ));
        }
    };
    let outside = || {
        ToolError::new(
            INVALID_ARGUMENTS,
            format!(
                "a coordinate is outside the map, which is {} by {}",
                header.width, header.height
            ),
        )
    };
    let pixel = pixel.ok_or_else(outside)?;
    Ok((pixel, ground.at(pixel).map(|province| province.id)))
}

/// Ids and colours that are free. Nothing is reserved.
fn allocate(map: &Map, ground: Option<&Ground>, requests: &[Allocation]) -> Value {
    let (mut ids, mut colours) = (Vec::new(), Vec::new());
    let answer = |&Allocation { kind, requested_id, requested_color }: &Allocation| {
        let is_free = |id: &Id| *id != 0 && !map.has(kind, *id) && !ids.contains(&(kind, *id));
        let next = (1..Id::MAX).find(is_free);
        let id = requested_id.filter(is_free).or(next);
        ids.extend(id.map(|id| (kind, id)));
        let mut answer = json!({"kind": kind, "id": id, "leavesGap": id != next});
        if kind == Entity::Province {
            let wanted = requested_color
                .map(Colour::rgb)
                .filter(|it| is_colour_free(map, ground, *it) && !colours.contains(it));
            let colour = wanted.unwrap_or_else(|| free_colour(map, ground, &colours));
            let [_, r, g, b] = colours.push_mut(colour).to_be_bytes();
            answer["color"] = json!({"r": r, "g": g, "b": b});
        } else if !map.areas(kind).is_complete {
            answer["mayBeTakenByGame"] = true.into();
        }
        answer
    };
    requests.iter().map(answer).collect()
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

fn summary(map: &Map, ground: Option<&Ground>) -> Result<Value, ToolError> {
    let mut summary = json!({
        "provinces": map.provinces.all().count(),
        "states": map.states.all().len(),
        "regions": map.regions.all().len(),
        "complete": map.states.is_complete && map.regions.is_complete,
        "adjacencies": map.table::<Adjacency>()?.live().len(),
        "railways": map.table::<Railway>()?.rows.len(),
        "supplyNodes": map.table::<SupplyNode>()?.rows.len(),
    });
    if let Some(header) = ground.map(|ground| ground.shapes.header) {
        (summary["width"], summary["height"]) = (header.width.into(), header.height.into());
    }
    Ok(summary)
}

/// The map's findings, and any other error in its files: counts, and the first of each code.
fn validation(context: &Context<'_>) -> Result<Value, ToolError> {
    let report = Checker::of(context).report(context.snapshot)?;
    let is_in_map = |path: &hoi4d_layers::GamePath| path.is_under("map") || path.is_under(STATES);
    let of_map = report.findings().filter(|it| {
        it.rule.category == Category::Map || it.severity == Severity::Error && is_in_map(&it.path)
    });
    let (mut counts, mut ranked) = (BTreeMap::<_, usize>::new(), Vec::new());
    for finding in of_map {
        let count = counts.entry(finding.code()).or_default();
        ranked.push((*count, finding));
        *count += 1;
    }
    let count = |severity| ranked.iter().filter(|it| it.1.severity == severity).count();
    let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
    ranked.sort_by_key(|&(rank, finding)| (rank, finding.severity));
    let first: Vec<_> = ranked.iter().take(FINDINGS_SHOWN).map(|it| it.1).collect();
    let brief = |it: hoi4d_check::Shown| json!({"code": it.code, "severity": it.severity, "path": it.path, "line": it.line, "message": it.message});
    let findings: Value = show_in_files(context.snapshot, &first)?.into_iter().map(brief).collect();
    let mut validation =
        json!({"errors": errors, "warnings": warnings, "counts": counts, "findings": findings});
    if ranked.len() > first.len() {
        validation["next"] = "`mod_health` with a `code` lists the rest.".into();
    }
    Ok(validation)
}

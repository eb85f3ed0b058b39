//! Finds entities by name and by coordinate.

use std::sync::Arc;

use hoi4d_index::{Digest, Snapshot};
use hoi4d_rules::Kind;
use hoi4d_scene::Art;
use hoi4d_tool::{INVALID_ARGUMENTS, ToolError};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::bitmap::{Header, Pixel};
use crate::map::{Entity, Map, STATES};
use crate::{Id, MAP_ENTITY_ID_NOT_FOUND};

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Frame {
    Pixel,
    Map,
}

/// A pixel's `x` and `y` from the top left, or the game's `x` and `z` from the bottom left.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Coordinate {
    kind: Option<Frame>,
    x: f32,
    y: Option<f32>,
    z: Option<f32>,
}

impl Coordinate {
    pub(super) fn pixel(&self, map: Header) -> Result<Pixel, ToolError> {
        let invalid = |message: String| ToolError::new(INVALID_ARGUMENTS, message);
        let z = match (self.kind, self.y, self.z) {
            (None | Some(Frame::Map), _, Some(z)) => z,
            (None | Some(Frame::Pixel), Some(y), _) => map.height as f32 - 1.0 - y.floor(),
            _ => {
                return Err(invalid(
                    "a coordinate needs `y` for a pixel, or `z` for the map".into(),
                ));
            }
        };
        let outside = || format!("a coordinate is outside the map, which is {}", map.size());
        map.pixel_under(self.x, z).ok_or_else(|| invalid(outside()))
    }
}

/// Every entity, with its name.
struct Names(Vec<((Entity, Id), String)>);

impl Names {
    /// Each name is a read of a file, so they are kept until something that they can rest on changes.
    fn of(map: &Map, art: &Art<'_>) -> Result<Arc<Names>, ToolError> {
        let snapshot = &map.snapshot;
        let folders =
            ["localisation", "map", STATES, "common/country_tags", "common/scripted_localisation"];
        let files = Snapshot::fingerprint(folders.iter().flat_map(|it| snapshot.files_under(it)));
        let named = |(entity, id): (Entity, Id)| {
            let has_text = snapshot.is_defined(Kind::LOCALISATION, &map.name_key(entity, id));
            let text = has_text.then(|| map.name_of(art, entity, id)).flatten();
            // Without a text, a state or region is best known by its file.
            let stem = || {
                map.area_of(entity, id)
                    .and_then(|_| Some(map.file_of(entity, id)?.path().stem().into()))
            };
            ((entity, id), text.or_else(stem).unwrap_or_default())
        };
        snapshot.cache().get_or_make(Digest::of_value(&(files, art.language.index())), || {
            let entities =
                [Entity::State, Entity::Province, Entity::StrategicRegion].into_par_iter();
            let all = entities
                .flat_map(|entity| map.ids(entity).into_par_iter().map(move |id| (entity, id)));
            let names: Vec<_> = all.map(named).collect();
            let size = names.len() * 64;
            Ok((Names(names), size))
        })
    }
}

/// The entities whose id is the query or whose name holds it, whole names first.
pub(super) fn search(
    map: &Map,
    art: &Art<'_>,
    query: &str,
) -> Result<Vec<(Entity, Id)>, ToolError> {
    let wanted = query.trim().to_lowercase();
    let wanted_id = wanted.parse::<Id>().ok();
    let names = Names::of(map, art)?;
    let rank = |(entity, id): (Entity, Id), name: &str| {
        let name = name.to_lowercase();
        if wanted_id == Some(id)
            || name == wanted
            || map.name_key(entity, id).eq_ignore_ascii_case(&wanted)
        {
            return Some(0);
        }
        name.find(&wanted).filter(|_| wanted_id.is_none()).map(|at| if at == 0 { 1 } else { 2 })
    };
    let mut found: Vec<_> =
        names.0.iter().filter_map(|(it, name)| Some((rank(*it, name)?, *it))).collect();
    if found.is_empty() {
        let names = names.0.iter().map(|(_, name)| &**name).filter(|name| !name.is_empty());
        let near = hoi4d_syntax::nearest(query, names, 5);
        let message = format!("nothing on the map is named like `{query}`");
        let error = ToolError::new(MAP_ENTITY_ID_NOT_FOUND, message).suggest(near);
        return Err(error.next("Try part of the name, or give `language`."));
    }
    found.sort_by_key(|&(rank, _)| rank);
    Ok(found.into_iter().map(|(_, it)| it).collect())
}

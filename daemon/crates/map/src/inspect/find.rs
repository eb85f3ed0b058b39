//! Finds entities by name and by coordinate.

use hoi4d_rules::Kind;
use hoi4d_scene::Art;
use hoi4d_tool::{INVALID_ARGUMENTS, ToolError};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::bitmap::{Header, Pixel};
use crate::map::{Entity, Map};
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

/// The entities whose id is the query or whose name holds it, whole names first.
pub(super) fn search(
    map: &Map,
    art: &Art<'_>,
    query: &str,
) -> Result<Vec<(Entity, Id)>, ToolError> {
    let wanted = query.trim().to_lowercase();
    let wanted_id = wanted.parse::<Id>().ok();
    let entities = [Entity::State, Entity::Province, Entity::StrategicRegion];
    let all = entities
        .map(|entity| Vec::from_iter(map.ids(entity).into_iter().map(|id| (entity, id))))
        .concat();
    let name = |&(entity, id): &(Entity, Id)| {
        // Without a text, a state or region is best known by its file.
        let file = || map.area_of(entity, id).and(map.file_of(entity, id));
        let has_text = map.snapshot.is_defined(Kind::LOCALISATION, &map.name_key(entity, id));
        let text = has_text.then(|| map.name_of(art, entity, id)).flatten();
        text.or_else(|| Some(file()?.path().stem().into()))
    };
    let names: Vec<_> = all.par_iter().map(name).collect();
    let rank = |(entity, id): (Entity, Id), name: &Option<String>| {
        let name = name.as_deref().unwrap_or_default().to_lowercase();
        if wanted_id == Some(id)
            || name == wanted
            || map.name_key(entity, id).eq_ignore_ascii_case(&wanted)
        {
            return Some(0);
        }
        name.find(&wanted).filter(|_| wanted_id.is_none()).map(|at| if at == 0 { 1 } else { 2 })
    };
    let mut found: Vec<_> =
        all.into_iter().zip(&names).filter_map(|(it, name)| Some((rank(it, name)?, it))).collect();
    if found.is_empty() {
        let near = hoi4d_syntax::nearest(query, names.iter().flatten().map(String::as_str), 5);
        let message = format!("nothing on the map is named like `{query}`");
        let error = ToolError::new(MAP_ENTITY_ID_NOT_FOUND, message).suggest(near);
        return Err(error.next("Try part of the name, or give `language`."));
    }
    found.sort_by_key(|&(rank, _)| rank);
    Ok(found.into_iter().map(|(_, it)| it).collect())
}

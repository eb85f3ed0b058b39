//! Ids and colours that are free. Nothing is reserved.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Id;
use crate::bitmap::Colour;
use crate::ground::{Ground, free_colour, is_colour_free};
use crate::map::{Entity, Map};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Allocation {
    kind: Entity,
    requested_id: Option<Id>,
    requested_color: Option<Colour>,
}

pub(super) fn allocate(map: &Map, ground: Option<&Ground>, requests: &[Allocation]) -> Value {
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
            colours.push(colour);
            answer["color"] = json!(Colour::of(colour));
        } else if !map.areas(kind).is_complete {
            answer["mayBeTakenByGame"] = true.into();
        }
        answer
    };
    requests.iter().map(answer).collect()
}

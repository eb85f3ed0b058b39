//! Makes, merges and redefines provinces, and moves pixels between them.

use hoi4d_edit::check_id;
use hoi4d_rules::Kind;
use hoi4d_tool::ToolError;
use schemars::JsonSchema;
use serde::Deserialize;

use super::MAP_STATE_REGION_DISTRIBUTION_CONFLICT;
use super::editor::{Done, Editor, REMOVE, RowEdit, ensure, invalid};
use super::geometry::Geometry;
use super::network::railway_rows;
use super::pieces::{carried, province_of};
use super::policy::{self, Distribution, Policy, incomplete};
use super::references::{ReadOnly, Remap};
use crate::Id;
use crate::bitmap::{Colour, Pixel};
use crate::draw::Layer;
use crate::ground::{Ground, free_colour, is_colour_free};
use crate::map::Entity::{self, State, StrategicRegion};
use crate::map::sorted;
use crate::state::Slot;
use crate::tables::{Adjacency, Province, Railway, SupplyNode, Surface, Unit};

#[derive(Default, Deserialize, JsonSchema)]
struct Fields {
    color: Option<Colour>,
    #[serde(rename = "type")]
    surface: Option<Surface>,
    coastal: Option<bool>,
    terrain: Option<String>,
    continent: Option<u32>,
}

/// Whatever is not given is the source's, and a free colour is chosen.
#[derive(Deserialize, JsonSchema)]
struct Definition {
    #[expect(dead_code, reason = "what is given says which of the two it is")]
    method: Option<String>,
    overrides: Option<Fields>,
    value: Option<Fields>,
    #[serde(flatten)]
    fields: Fields,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Split {
    source_province_id: Id,
    geometry: Geometry,
    /// Leaves out the pixels that are not the source's.
    clip: Option<bool>,
    province_id: Option<Id>,
    definition: Option<Definition>,
    distribution: Option<Distribution>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Redefine {
    province_id: Id,
    #[serde(default)]
    changes: Fields,
    distribution: Option<Distribution>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Border {
    from: Id,
    to: Id,
    #[schemars(length(min = 1))]
    pixel_transfers: Vec<Transfer>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Transfer {
    x: u32,
    y: u32,
    source_province_id: Option<Id>,
    target_province_id: Id,
}

impl Fields {
    /// A change of type brings the usual terrain and continent of that type.
    fn over(&self, old: &Province, ground: Option<&Ground>, editor: &Editor) -> Done<Province> {
        let surface = self.surface.unwrap_or(old.surface);
        let usual = ["plains", "ocean", "lakes"][surface as usize];
        let terrain = self.terrain.as_deref().unwrap_or(if surface == old.surface {
            &old.terrain
        } else {
            usual
        });
        check_id(terrain)?;
        let nearby = || ground?.neighbours(old.id).map(|it| it.continent).find(|&it| it != 0);
        let continent = self.continent.unwrap_or(match surface {
            Surface::Land if old.continent == 0 => nearby().unwrap_or(1),
            Surface::Sea if old.surface != surface => 0,
            _ => old.continent,
        });
        let colour = self.color.map_or(old.colour, Colour::rgb);
        ensure(colour == old.colour || is_colour_free(&editor.map, ground, colour), || {
            "that colour is taken".into()
        })?;
        Ok(Province {
            colour,
            surface,
            terrain: terrain.into(),
            continent,
            is_coastal: self.coastal.unwrap_or(old.is_coastal),
            ..*old
        })
    }
}

fn row_of(province: &Province) -> String {
    let (Province { id, surface, is_coastal, terrain, continent, .. }, [_, red, green, blue]) =
        (province, province.colour.to_be_bytes());
    format!("{id};{red};{green};{blue};{};{is_coastal};{terrain};{continent}", surface.name())
}

impl Editor {
    fn begin_with_provinces(&mut self, provinces: &[Id]) -> Done<Ground> {
        self.trail.layer = Layer::Province;
        self.touch(Entity::Province, provinces)?;
        Ground::required(&self.map)
    }

    pub(super) fn split_province(&mut self, split: Split) -> Done {
        Policy::read(split.distribution, &policy::PROVINCE_SPLIT)?;
        let before = self.begin_with_provinces(&[split.source_province_id])?;
        let (map, source) = (&before.map, before.map.province(split.source_province_id)?);
        let mut pixels = split.geometry.pixels(before.shapes.header)?;
        let is_own = |pixel: &Pixel| before.at(*pixel).is_some_and(|it| it.id == source.id);
        if let Some(Pixel { x, y }) =
            pixels.iter().find(|pixel| split.clip != Some(true) && !is_own(pixel))
        {
            return Err(invalid(format!(
                "the pixel {x}, {y} is not in province {}; `clip: true` leaves such pixels out",
                source.id
            )));
        }
        pixels.retain(is_own);
        let size = before.patch(source.id).map_or(0, |patch| patch.pixels as usize);
        ensure((1..size).contains(&pixels.len()), || {
            format!(
                "the geometry takes {} of the source's {size} pixels, and both need some",
                pixels.len()
            )
        })?;
        let id = split.province_id.unwrap_or_else(|| map.free_id(Entity::Province));
        ensure(id != 0 && !map.has(Entity::Province, id), || {
            format!("the province id {id} is not free")
        })?;
        let fields = split
            .definition
            .map(|it| it.overrides.or(it.value).unwrap_or(it.fields))
            .unwrap_or_default();
        let mut new = Province { id, ..fields.over(source, Some(&before), self)? };
        if new.colour == source.colour {
            new.colour = free_colour(map, Some(&before), &[]);
        }
        // A row that fills a gap goes below the one before it.
        let last = map.provinces.table.values().map(|it| it.id).filter(|&own| own < id).max();
        let is_gap = map.provinces.all().any(|it| it.id > id);
        if is_gap {
            self.edit_rows(|_, it: &Province| {
                (Some(it.id) == last).then(|| RowEdit::Rows(vec![row_of(it), row_of(&new)]))
            })?;
        } else {
            self.add_rows::<Province>(&[row_of(&new)])?;
        }
        let state = map.states.holding(source.id).filter(|_| new.surface != Surface::Sea);
        self.relist(State, &[id], state)?;
        let peers = state
            .and_then(|id| map.states.get(id))
            .into_iter()
            .flat_map(|it| it.provinces.iter().copied());
        let region = [source.id].into_iter().chain(peers).find_map(|id| map.regions.holding(id));
        self.relist(StrategicRegion, &[id], region)?;
        self.paint(pixels.into_iter().map(|pixel| (pixel, new.colour)))?;
        self.trail.created.push((Entity::Province, id));
        self.trail.changed.insert((Entity::Province, id));
        self.trail
            .origins
            .insert(Entity::Province.named(id), self.trail.origin(Entity::Province, source.id));
        self.reshape(&before, &[source.id, id])
    }

    pub(super) fn merge_provinces(
        &mut self,
        sources: Vec<Id>,
        target: Id,
        distribution: Option<Distribution>,
        read_only: Option<ReadOnly>,
    ) -> Done {
        Policy::read(distribution, &policy::PROVINCE_MERGE)?;
        let (sources, read_only) = (sorted(sources), read_only.unwrap_or_default());
        ensure(!sources.contains(&target), || {
            format!("province {target} is both a source and the target")
        })?;
        let all = [&sources[..], &[target]].concat();
        let before = self.begin_with_provinces(&all)?;
        let (map, kept) = (&before.map, before.map.province(target)?);
        let state = map.states.holding(target);
        for &source in &sources {
            // What is in no state, such as a lake, has nothing that the target could not take.
            let own = map.states.holding(source);
            ensure(own.is_none() || own == state, || {
                format!("provinces {source} and {target} are in different states; move one first")
            })?;
            let is_land = |id| map.provinces.is(id, Surface::Land);
            ensure(own.is_none() || !is_land(source) || is_land(target), || {
                format!("province {source} is land and {target} is not; change its type first")
            })?;
            let regions = map.regions.holding_any([source, target]);
            if regions.len() > 1 && map.province(source)?.surface == kept.surface {
                let message = format!(
                    "provinces {source} and {target} are in the regions {} and {}",
                    regions[0], regions[1]
                );
                return Err(ToolError::new(MAP_STATE_REGION_DISTRIBUTION_CONFLICT, message)
                    .next("Use `move_region_provinces` first."));
            }
            if let Some(state) = state {
                let has_same = |slot: &Slot, map: &crate::map::Map| {
                    let mut own = map.states.get(state).into_iter().flat_map(|it| it.levels());
                    own.any(|(_, own)| {
                        own.province() == Some(target)
                            && std::mem::discriminant(own) == std::mem::discriminant(slot)
                    })
                };
                // The rest keeps its entries, which take the target's id below.
                let now = self.map.clone();
                self.move_levels(state, [source, target], &|slot| has_same(slot, &now))?;
            }
            let name = |id| Entity::Province.text_key(id);
            if !self.map.snapshot.is_defined(Kind::LOCALISATION, &name(target)) {
                self.swap_names(Entity::Province, &[(source, target)].into())?;
            }
            self.drop_name(&name(source))?;
        }
        self.relist(State, &sources, None)?;
        self.relist(StrategicRegion, &sources, None)?;
        self.edit_rows(|_, it: &Unit| REMOVE.filter(|_| sources.contains(&it.0.owner)))?;
        self.remap(&Remap::whole(
            Entity::Province,
            &sources.iter().map(|&id| (id, vec![target])).collect(),
            read_only,
        ))?;
        self.remap_tables(Entity::Province, &sources.iter().map(|&id| (id, target)).collect())?;
        self.paint(
            sources.iter().flat_map(|&id| before.pixels(id)).map(|pixel| (pixel, kept.colour)),
        )?;
        self.reshape(&before, &all)?;
        self.compact(Entity::Province, &sources, read_only)
    }

    pub(super) fn redefine_province(
        &mut self,
        Redefine { province_id: id, changes, distribution }: Redefine,
    ) -> Done {
        let (map, policy) = (self.map.clone(), Policy::read(distribution, &policy::TYPE_CHANGE)?);
        let (old, ground) = (map.province(id)?, Ground::of(&map)?.ok());
        let new = changes.over(old, ground.as_ref(), self)?;
        self.touch(Entity::Province, &[id])?;
        self.trail.layer =
            if new.terrain == old.terrain { Layer::Province } else { Layer::Terrain };
        if new.surface != old.surface && !policy.is_given() {
            return Err(incomplete(
                "a change of `type` needs a `distribution` with `stateMembership`".into(),
            )
            .next("See the help topic `distribution`."));
        }
        self.edit_rows(|_, it: &Province| {
            (it.id == id && new != *old).then(|| RowEdit::Rows(vec![row_of(&new)]))
        })?;
        if new.colour != old.colour {
            self.paint(Ground::required(&map)?.pixels(id).map(|pixel| (pixel, new.colour)))?;
        }
        if policy.is_given() {
            let before = Ground::required(&map)?;
            self.change_membership(&new, &policy)?;
            self.reshape(&before, &[id])?;
        }
        Ok(())
    }

    /// Puts a province of a new type in a state or in none, and removes what it can no longer have.
    fn change_membership(&mut self, province: &Province, policy: &Policy) -> Done {
        let (id, old) = (province.id, self.map.states.holding(province.id));
        let new = match policy.method("stateMembership") {
            "assign" => Some(policy.detail("stateMembership", &["stateId"])?),
            "remove" => None,
            _ => old,
        };
        ensure(province.surface != Surface::Sea || new.is_none(), || {
            "a sea province cannot be in a state".into()
        })?;
        ensure(old.is_none() || new.is_none() || old == new, || {
            "use `move_state_provinces` to move it between states".into()
        })?;
        let is_valid = province.surface == Surface::Land && new.is_some();
        let goes = |field: &str, has_any: bool| match policy.method(field).starts_with("remove") {
            false if has_any && !is_valid => Err(incomplete(format!(
                "province {id} has {field}, so `distribution.{field}` must be `remove`"
            ))),
            is_removed => Ok(is_removed),
        };
        if let Some(state) = old {
            for (field, is_building) in [("victoryPoints", false), ("provinceBuildings", true)] {
                let is_own = |node: hoi4d_syntax::Node<'_>, inside: bool| {
                    inside == is_building && province_of(node, inside) == Some(id)
                };
                let spans = self.read_state(state, |node| carried(node, &is_own).1)?;
                if goes(field, !spans.is_empty())? {
                    self.edit_area(State, state, |edit, _| {
                        spans.into_iter().for_each(|span| edit.remove(span))
                    })?;
                }
            }
        }
        if goes(
            "supplyNodes",
            self.map.table::<SupplyNode>()?.values().any(|it| it.province == id),
        )? {
            self.edit_rows(|_, it: &SupplyNode| REMOVE.filter(|_| it.province == id))?;
        }
        if goes(
            "railways",
            self.map.table::<Railway>()?.values().any(|it| it.provinces.contains(&id)),
        )? {
            self.edit_rows(|_, it: &Railway| {
                it.provinces
                    .contains(&id)
                    .then(|| railway_rows(it.level, it.provinces.split(|&own| own == id)))
            })?;
        }
        let is_end = |it: &Adjacency| it.from == id || it.to == id;
        let was_land = old.is_some() && !is_valid;
        if goes("adjacencies", was_land && self.map.table::<Adjacency>()?.values().any(is_end))? {
            self.edit_rows(|_, it: &Adjacency| REMOVE.filter(|_| is_end(it)))?;
        }
        self.settle()?;
        if let Some(state) = new.filter(|_| old.is_none()) {
            let region =
                self.map.regions.holding_any(self.map.members(State, state)?).first().copied();
            region.map(|region| self.relist(StrategicRegion, &[id], Some(region))).transpose()?;
        }
        self.relist(State, &[id], new)?;
        self.mend_sites(&sorted(old.into_iter().chain(new)))
    }

    /// Moves pixels so that two provinces touch, or no longer do.
    pub(super) fn move_border(
        &mut self,
        Border { from, to, pixel_transfers }: Border,
        should_touch: bool,
    ) -> Done {
        let before = self.begin_with_provinces(&[from, to])?;
        let (mut touched, mut pixels) = (vec![from, to], Vec::new());
        for Transfer { x, y, source_province_id, target_province_id } in pixel_transfers {
            let source = before
                .at(Pixel { x, y })
                .ok_or_else(|| invalid(format!("no province has the pixel {x}, {y}")))?
                .id;
            ensure(source_province_id.is_none_or(|id| id == source), || {
                format!("the pixel {x}, {y} is in province {source}")
            })?;
            pixels.push((Pixel { x, y }, before.map.province(target_province_id)?.colour));
            touched.extend([source, target_province_id]);
        }
        let touched = sorted(touched);
        self.touch(Entity::Province, &touched)?;
        self.paint(pixels.into_iter())?;
        let touches = Ground::required(&self.map)?.neighbours(from).any(|it| it.id == to);
        let verb = if touches { "still touch" } else { "do not touch" };
        ensure(touches == should_touch, || {
            format!("after the transfers, provinces {from} and {to} {verb}")
        })?;
        self.reshape(&before, &touched)
    }
}

//! The map of one snapshot, without its pixels: provinces, states, regions and the tables.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashMap;
use hoi4d_eval::{Moment, default_date, start_on};
use hoi4d_index::{Digest, Snapshot, SourceError, SourceFile};
use hoi4d_layers::GamePath;
use hoi4d_rules::Kind;
use hoi4d_scene::{Art, plain};
use hoi4d_tool::{INVALID_ARGUMENTS, ToolError};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::state::Area;
use crate::tables::{Province, Provinces, Record, Table};
use crate::{Id, MAP_ENTITY_ID_NOT_FOUND, MAP_NOT_FOUND};

pub(crate) const STATES: &str = "history/states";
pub(crate) const REGIONS: &str = "map/strategicregions";

/// The keys of `default.map`, with the usual name of each file.
const NAMED_FILES: [(&str, &str); 8] = [
    ("definitions", "definition.csv"),
    ("provinces", "provinces.bmp"),
    ("terrain", "terrain.bmp"),
    ("rivers", "rivers.bmp"),
    ("heightmap", "heightmap.bmp"),
    ("tree_definition", "trees.bmp"),
    ("continent", "continent.txt"),
    ("adjacencies", "adjacencies.csv"),
];

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Entity {
    Province,
    State,
    StrategicRegion,
}

impl Entity {
    pub(crate) const ALL: [Entity; 3] = [Entity::Province, Entity::State, Entity::StrategicRegion];

    pub(crate) fn kind(self) -> Kind {
        [Kind::PROVINCE, Kind::STATE, Kind::STRATEGIC_REGION][self as usize]
    }

    pub(crate) fn word(self) -> &'static str {
        ["province", "state", "region"][self as usize]
    }

    /// Such as `state 12`.
    pub(crate) fn named(self, id: Id) -> String {
        format!("{} {id}", self.word())
    }

    /// The key of its name: for a province by the game's rule, and otherwise by custom.
    pub(crate) fn text_key(self, id: Id) -> String {
        format!("{}_{id}", ["VICTORY_POINTS", "STATE", "STRATEGICREGION"][self as usize])
    }
}

/// All states, or all regions.
#[derive(Default)]
pub(crate) struct Areas {
    by_id: BTreeMap<Id, (GamePath, Arc<Area>)>,
    by_province: HashMap<Id, Id>,
    /// Whether no absent layer could hold more.
    pub(crate) is_complete: bool,
}

impl Areas {
    fn of(snapshot: &Snapshot, folder: &str, has_provinces: bool) -> Result<Areas, SourceError> {
        let mut files: Vec<_> =
            snapshot.files_under(folder).filter(|it| it.class().is_some()).collect();
        // Of two with one id, the game keeps the first by file name.
        files.sort_by_cached_key(|file| file.path().name());
        let read: Vec<_> = files
            .par_iter()
            .with_min_len(64)
            .map(|&file| Area::all_in(file))
            .collect::<Result<_, _>>()?;
        let mut areas = Areas::default();
        for (file, area) in
            files.iter().zip(&read).flat_map(|(file, all)| all.iter().map(move |it| (file, it)))
        {
            areas.by_id.entry(area.id).or_insert_with(|| (file.path().clone(), area.clone()));
        }
        let members =
            areas.all().rev().flat_map(|area| area.provinces.iter().map(|&id| (id, area.id)));
        areas.by_province = members.collect::<Vec<_>>().into_iter().collect();
        let has_all_layers = has_provinces && hoi4d_check::has_every_layer(snapshot);
        areas.is_complete = !files.is_empty() && (snapshot.is_replaced(folder) || has_all_layers);
        Ok(areas)
    }

    pub(crate) fn get(&self, id: Id) -> Option<&Area> {
        self.by_id.get(&id).map(|(_, area)| &**area)
    }

    /// By id.
    pub(crate) fn all(&self) -> impl DoubleEndedIterator<Item = &Area> + ExactSizeIterator {
        self.by_id.values().map(|(_, area)| &**area)
    }

    /// The lowest one that lists a province.
    pub(crate) fn holding(&self, province: Id) -> Option<Id> {
        self.by_province.get(&province).copied()
    }

    /// Those that hold any of these provinces, by id.
    pub(crate) fn holding_any(&self, provinces: impl IntoIterator<Item = Id>) -> Vec<Id> {
        sorted(provinces.into_iter().filter_map(|id| self.holding(id)))
    }
}

pub(crate) fn is_map_path(path: &GamePath) -> bool {
    path.is_under("map") || path.is_under(STATES)
}

/// Whether it is one of the map's files that are rows, and not script.
pub(crate) fn is_table(file: SourceFile<'_>) -> bool {
    file.path().is_under("map") && file.class().is_some_and(|class| class.contents().is_none())
}

/// Without repeats.
pub(crate) fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort_unstable();
    items.dedup();
    items
}

pub(crate) struct Parts {
    pub(crate) provinces: Arc<Provinces>,
    pub(crate) states: Arc<Areas>,
    pub(crate) regions: Arc<Areas>,
    /// From a file's usual name to the one that `default.map` gives.
    renamed: HashMap<&'static str, String>,
}

/// Cheap to clone.
#[derive(Clone)]
pub(crate) struct Map {
    pub(crate) snapshot: Snapshot,
    parts: Arc<Parts>,
}

impl std::ops::Deref for Map {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.parts
    }
}

impl Map {
    pub(crate) fn of(snapshot: &Snapshot) -> Result<Map, SourceError> {
        Map::sharing(snapshot, &|_| None)
    }

    /// The map after a rewrite's edits, which neither add nor remove `definition.csv`.
    pub(crate) fn edited(&self, snapshot: &Snapshot) -> Result<Map, SourceError> {
        let changed = snapshot.changed_since(&self.snapshot);
        Map::sharing(snapshot, &|folder| {
            let is_same = changed.as_ref()?.iter().all(|path| !path.is_under(folder));
            is_same.then(|| if folder == STATES { &self.states } else { &self.regions }.clone())
        })
    }

    /// `known` gives the areas of a folder, if they need not be read.
    fn sharing(
        snapshot: &Snapshot,
        known: &dyn Fn(&str) -> Option<Arc<Areas>>,
    ) -> Result<Map, SourceError> {
        let parts = snapshot.cache().get_or_make(key_of(snapshot), || {
            let mut renamed = HashMap::new();
            if let Some(script) =
                snapshot.file("map/default.map").map(SourceFile::script).transpose()?
            {
                let name = |&(key, usual)| Some((usual, script.root().text_of(key)?.into_owned()));
                renamed.extend(NAMED_FILES.iter().filter_map(name));
            }
            let definitions = snapshot.file(&path_of(&renamed, Province::FILE));
            let provinces = definitions.map(Provinces::of).transpose()?.unwrap_or_default();
            let mut size = 0;
            let mut areas = |folder| {
                let mut read = || {
                    let areas = Areas::of(snapshot, folder, definitions.is_some())?;
                    size += areas.by_province.len() * 24 + areas.by_id.len() * 80;
                    Ok::<_, SourceError>(Arc::new(areas))
                };
                known(folder).map_or_else(&mut read, Ok)
            };
            let (states, regions) = (areas(STATES)?, areas(REGIONS)?);
            Ok::<_, SourceError>((Parts { provinces, states, regions, renamed }, size))
        })?;
        Ok(Map { snapshot: snapshot.clone(), parts })
    }

    /// For a tool, which has nothing to say about an empty map.
    pub(crate) fn required(snapshot: &Snapshot) -> Result<Map, ToolError> {
        let map = Map::of(snapshot)?;
        if map.provinces.table.rows.is_empty()
            && map.states.all().len() + map.regions.all().len() == 0
        {
            return Err(ToolError::new(MAP_NOT_FOUND, "no loaded layer has any part of a map"));
        }
        Ok(map)
    }

    /// The path of the file with this usual name under `map/`.
    pub(crate) fn path(&self, usual: &str) -> String {
        path_of(&self.renamed, usual)
    }

    pub(crate) fn file(&self, usual: &str) -> Option<SourceFile<'_>> {
        self.snapshot.file(&self.path(usual))
    }

    /// Empty if no layer has the file.
    pub(crate) fn table<T: Record>(&self) -> Result<Arc<Table<T>>, SourceError> {
        Ok(self.file(T::FILE).map(Table::of).transpose()?.unwrap_or_default())
    }

    /// The states, or else the regions.
    pub(crate) fn areas(&self, entity: Entity) -> &Areas {
        if entity == Entity::State { &self.states } else { &self.regions }
    }

    /// Nothing for a province.
    pub(crate) fn area_of(&self, entity: Entity, id: Id) -> Option<&Area> {
        self.areas(entity).get(id).filter(|_| entity != Entity::Province)
    }

    pub(crate) fn name_key(&self, entity: Entity, id: Id) -> String {
        self.area_of(entity, id).map_or_else(|| entity.text_key(id), |area| area.name.clone())
    }

    /// The name that the game shows, if a loaded file has it.
    pub(crate) fn name_of(&self, art: &Art<'_>, entity: Entity, id: Id) -> Option<String> {
        let key = self.name_key(entity, id);
        // Few provinces have a name, so none is reported as missing.
        if entity == Entity::Province && !self.snapshot.is_defined(Kind::LOCALISATION, &key) {
            return None;
        }
        art.text(&key).map(|text| plain(&text))
    }

    pub(crate) fn file_of(&self, entity: Entity, id: Id) -> Option<SourceFile<'_>> {
        match entity {
            Entity::Province => self.provinces.get(id).and_then(|_| self.file(Province::FILE)),
            _ => self.snapshot.file(self.areas(entity).by_id.get(&id)?.0.as_str()),
        }
    }

    pub(crate) fn has(&self, entity: Entity, id: Id) -> bool {
        match entity {
            Entity::Province => self.provinces.get(id).is_some(),
            _ => self.areas(entity).get(id).is_some(),
        }
    }

    pub(crate) fn ids(&self, entity: Entity) -> Vec<Id> {
        match entity {
            Entity::Province => sorted(self.provinces.all().map(|province| province.id)),
            _ => self.areas(entity).by_id.keys().copied().collect(),
        }
    }

    /// The lowest id that is free, since ids may have no gap.
    pub(crate) fn free_id(&self, entity: Entity) -> Id {
        (1..Id::MAX).find(|&id| !self.has(entity, id)).unwrap_or(Id::MAX)
    }

    pub(crate) fn not_found(&self, entity: Entity, id: Id) -> ToolError {
        let mut ids = self.ids(entity);
        let mut message = format!("there is no {}", entity.named(id));
        if let (Some(first), Some(last)) = (ids.first(), ids.last()) {
            message += &format!(" among the {} loaded, from {first} to {last}", ids.len());
        }
        if let Some(problem) = self.provinces.table.problem.filter(|_| entity == Entity::Province) {
            message += &format!(", since `{}` {problem}", self.path(Province::FILE));
        }
        ids.sort_by_key(|own| own.abs_diff(id));
        ids.truncate(3);
        ToolError::new(MAP_ENTITY_ID_NOT_FOUND, message).with("suggestions", ids)
    }

    pub(crate) fn area(&self, entity: Entity, id: Id) -> Result<&Area, ToolError> {
        self.areas(entity).get(id).ok_or_else(|| self.not_found(entity, id))
    }

    pub(crate) fn province(&self, id: Id) -> Result<&Province, ToolError> {
        self.provinces.get(id).ok_or_else(|| self.not_found(Entity::Province, id))
    }

    /// The provinces of an entity.
    pub(crate) fn members(&self, entity: Entity, id: Id) -> Result<Vec<Id>, ToolError> {
        match entity {
            Entity::Province => self.province(id).map(|_| vec![id]),
            _ => Ok(self.area(entity, id)?.provinces.clone()),
        }
    }

    /// The provinces of any of these, by id.
    pub(crate) fn members_of_all(&self, entities: &[(Entity, Id)]) -> Result<Vec<Id>, ToolError> {
        let members = entities.iter().map(|&(entity, id)| self.members(entity, id));
        Ok(sorted(members.collect::<Result<Vec<_>, _>>()?.concat()))
    }

    /// The names in `continent.txt`, which number from 1.
    pub(crate) fn continents(&self) -> Result<Option<Vec<String>>, SourceError> {
        let script = self.file("continent.txt").map(SourceFile::script).transpose()?;
        Ok(script.and_then(|it| {
            Some(it.root().get("continents")?.items().map(|name| name.text().into()).collect())
        }))
    }

    /// A `date` argument, or else the date on which the game starts.
    pub(crate) fn date(&self, given: Option<&str>) -> Result<(Moment, String), ToolError> {
        let text = given.map_or_else(|| default_date(&self.snapshot), |it| Ok(it.into()))?;
        let invalid = || {
            ToolError::new(
                INVALID_ARGUMENTS,
                format!("`date` is `{text}` (expected a date such as 1936.1.1)"),
            )
        };
        Ok((start_on(&self.snapshot, Moment::parse(&text).ok_or_else(invalid)?)?, text))
    }
}

fn key_of(snapshot: &Snapshot) -> Digest {
    Digest::of_value(&(snapshot.revision(), snapshot.mod_layer().root()))
}

fn path_of(renamed: &HashMap<&'static str, String>, usual: &str) -> String {
    format!("map/{}", renamed.get(usual).map_or(usual, String::as_str))
}

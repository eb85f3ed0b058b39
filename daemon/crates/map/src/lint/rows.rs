//! Checks of the map's tables: provinces, adjacencies, supply and the positions of buildings.

use std::sync::Arc;

use hashbrown::HashSet;
use hoi4d_index::SourceError;
use hoi4d_rules::Kind;

use super::sites::Sites;
use super::{Report, Spot, TERRAINS};
use crate::Id;
use crate::ground::{BITMAP, Ground};
use crate::map::{Entity, sorted};
use crate::tables::{Adjacency, Building, Province, Railway, Record, SupplyNode, Surface, Table};

hoi4d_tool::rules! { pub(crate),
    MAP_ROW_INVALID: Warning, Map, "A row of a map table lacks a column, has one that cannot be read, or stands where the game expects another.",
        "Compare it with the rows around it.";
    MAP_PROVINCE_ID_GAP: Error, Map, "Province ids have a gap, so every later province gets the data of another.",
        "Give the highest province the missing id with the operation `renumber_map_entity`.";
    MAP_PROVINCE_COLOR_REPEATED: Error, Map, "Two provinces have one colour.", "Give one of them a colour of its own.";
    MAP_CONTINENT_UNKNOWN: Error, Map, "A land province has continent 0, or one that `continent.txt` lacks.",
        "Give it the number of a continent, counted from 1.";
    MAP_TERRAIN_UNKNOWN: Error, Map, "A province has a terrain that `common/terrain` lacks.", "Correct the name, or define the terrain.";
    MAP_DEFINITION_LINE_ENDINGS: Warning, Map, "`definition.csv` has LF line endings. The game is said to need CRLF.",
        "Save it with CRLF. Git may convert it on checkout, in which case nothing is wrong.";
    MAP_ADJACENCY_TERMINATOR_MISSING: Warning, Map, "`adjacencies.csv` has no row that starts with `-1`, without which loading can hang.",
        "End it with `-1;-1;;-1;-1;-1;-1;-1;-1`.";
    MAP_ADJACENCY_AFTER_TERMINATOR: Warning, Map, "The game does not read an adjacency below the row that starts with `-1`.",
        "Move it above that row.";
    MAP_SUPPLY_PROVINCE_STATELESS: Error, Map, "A railway or supply node is on a province that no state holds, which crashes the game.",
        "Remove it or route it elsewhere, or add the province to a state.";
    MAP_RAILWAY_BROKEN: Warning, Map, "A railway joins provinces that do not touch, or miscounts its provinces.",
        "Remove it and add it again, with each province along the way.";
    MAP_BUILDINGS_EMPTY: Error, Map, "`buildings.txt` has no rows, which crashes the game.",
        "Fill it with the operation `regenerate_map_positions`.";
    MAP_PORT_POSITION_MISSING: Error, Map, "A coastal province has no naval base row in `buildings.txt`, which crashes the game.",
        "Add it with the operation `regenerate_map_positions`.";
    MAP_POSITION_WRONG_STATE: Warning, Map, "Rows of `buildings.txt` name one state and stand in another.",
        "Run the operation `regenerate_map_positions` for that state.";
}

/// A table that is saved wrongly has thousands, all for one reason.
const MOST_ROWS: usize = 5;

pub(super) fn check(report: &mut Report<'_>) -> Result<(), SourceError> {
    provinces(report)?;
    adjacencies(report)?;
    supply(report)?;
    buildings(report)
}

/// A table, once its unreadable rows are reported.
fn read<T: Record>(report: &mut Report<'_>) -> Result<Arc<Table<T>>, SourceError> {
    let table = report.map.table::<T>()?;
    let Some(file) = report.map.file(T::FILE) else { return Ok(table) };
    // The base checks say this of the tables that are indexed.
    if let Some(problem) = table.problem.filter(|_| file.class().is_none()) {
        let message = format!("`{}` {problem}", file.path());
        report.add(MAP_ROW_INVALID, &[report.top_of(T::FILE)], T::FILE.into(), message);
    }
    if table.malformed.is_empty() {
        return Ok(table);
    }
    let source = file.read()?;
    report.first_of(&Vec::from_iter(table.malformed.iter()), MOST_ROWS, |report, &row| {
        let has_comma = source.get(row.span.range()).is_some_and(|row| row.contains(&b','));
        let cause = if has_comma { ", perhaps for a decimal comma" } else { "" };
        let message = format!("this row of `{}` cannot be read{cause}", T::FILE);
        report.add(MAP_ROW_INVALID, &[report.row::<T, _>(row)], T::FILE.into(), message);
    });
    Ok(table)
}

fn provinces(report: &mut Report<'_>) -> Result<(), SourceError> {
    let (map, table) = (report.map, read::<Province>(report)?);
    if map.provinces.has_bare_line_feeds {
        let message = "its lines end in LF, and the game is said to need CRLF".into();
        report.add(
            MAP_DEFINITION_LINE_ENDINGS,
            &[report.top_of(Province::FILE)],
            Province::FILE.into(),
            message,
        );
    }
    // The game goes by a row's place, so a heading or another order gives provinces the wrong data.
    let mut misplaced = |spot, message: String| {
        report.add(MAP_ROW_INVALID, &[spot], Province::FILE.into(), message)
    };
    let at = |span, line| Some((map.file(Province::FILE)?, (span, line)));
    if let Some(row) = &table.heading {
        misplaced(
            at(row.span, row.line),
            "this row is no province, and the file takes no heading".into(),
        );
    }
    let mut pairs = table.values().zip(table.rows.iter().skip(1));
    if let Some((above, row)) = pairs.find(|(above, row)| above.id > row.value.id) {
        let (above, id) = (above.id, row.value.id);
        misplaced(
            at(row.span, row.line),
            format!(
                "province {id} stands below {above}, and rows must be in the order of their ids"
            ),
        );
    }
    let ids = sorted(
        table.malformed.iter().filter_map(|row| *row.value).chain(map.ids(Entity::Province)),
    );
    report.gaps(MAP_PROVINCE_ID_GAP, Entity::Province, &ids, &[report.top_of(Province::FILE)]);
    let continents = map.continents()?.map_or(u32::MAX, |names| names.len() as u32);
    let (snapshot, listing) = (&map.snapshot, [report.top_of("continent.txt")]);
    let has_terrains = snapshot.files_under(TERRAINS).next().is_some()
        && (snapshot.is_replaced(TERRAINS) || hoi4d_check::has_every_layer(snapshot));
    let terrain_kind = Kind::named("terrain").filter(|_| has_terrains);
    let mut terrains = HashSet::new();
    for &Province { id, colour, surface, continent, ref terrain, .. } in map.provinces.all() {
        let about = (Entity::Province, id);
        if let Some(first) = map.provinces.with_colour(colour).filter(|first| first.id != id) {
            report.about(
                MAP_PROVINCE_COLOR_REPEATED,
                about,
                &[],
                &format!("has the colour of province {}", first.id),
            );
        }
        if surface == Surface::Land && !(1..=continents).contains(&continent) {
            let others = if continent == 0 { &[] } else { &listing[..] };
            report.about(
                MAP_CONTINENT_UNKNOWN,
                about,
                others,
                &format!("is land, and there is no continent {continent}"),
            );
        }
        if terrain_kind
            .is_some_and(|kind| terrains.insert(terrain) && !snapshot.is_defined(kind, terrain))
        {
            let message =
                format!("province {id} is the first with the unknown terrain `{terrain}`");
            report.add(
                MAP_TERRAIN_UNKNOWN,
                &[report.entity(Entity::Province, id)],
                terrain.to_string(),
                message,
            );
        }
    }
    Ok(())
}

fn adjacencies(report: &mut Report<'_>) -> Result<(), SourceError> {
    let table = read::<Adjacency>(report)?;
    if table.terminator.is_none() && table.problem.is_none() {
        let message = "no row starts with `-1` to end the adjacencies".into();
        report.add(
            MAP_ADJACENCY_TERMINATOR_MISSING,
            &[report.top_of(Adjacency::FILE)],
            Adjacency::FILE.into(),
            message,
        );
    }
    for row in table.rows.iter().skip(table.live().count()) {
        let Adjacency { from, to, .. } = *row.value;
        let message =
            format!("the adjacency of {from} and {to} stands below the row that ends the file");
        report.add(
            MAP_ADJACENCY_AFTER_TERMINATOR,
            &[report.row::<Adjacency, _>(row)],
            Entity::Province.named(from),
            message,
        );
    }
    Ok(())
}

fn supply<'a>(report: &mut Report<'a>) -> Result<(), SourceError> {
    let map = report.map;
    let is_stateless = |id: &Id| {
        map.states.is_complete
            && map.states.holding(*id).is_none()
            && map.has(Entity::Province, *id)
    };
    // The game's own railway may have been stranded by the mod's provinces or states.
    let own_state = report.any_own(Entity::State);
    let stateless = |report: &mut Report<'a>, spot: Spot<'a>, id: Id, what: &str| {
        let spots = [spot, report.entity(Entity::Province, id), own_state];
        let message = format!("{what} is on province {id}, which is in no state");
        report.add(MAP_SUPPLY_PROVINCE_STATELESS, &spots, Entity::Province.named(id), message);
    };
    for row in
        read::<SupplyNode>(report)?.rows.iter().filter(|row| is_stateless(&row.value.province))
    {
        stateless(report, report.row::<SupplyNode, _>(row), row.value.province, "a supply node");
    }
    let routes = report.ground.map(Ground::routes).transpose()?;
    for row in read::<Railway>(report)?.rows.iter() {
        let (spot, Railway { count, provinces, .. }) = (report.row::<Railway, _>(row), row.value);
        provinces
            .iter()
            .copied()
            .filter(is_stateless)
            .for_each(|id| stateless(report, spot, id, "a railway"));
        let is_apart = |&&[from, to]: &&[Id; 2]| {
            let exist = from != to && [from, to].iter().all(|&id| map.has(Entity::Province, id));
            exist && routes.as_ref().is_some_and(|routes| !routes.touches(from, to))
        };
        if *count != provinces.len() {
            let message =
                format!("the railway counts {count} provinces and lists {}", provinces.len());
            report.add(MAP_RAILWAY_BROKEN, &[spot], Railway::FILE.into(), message);
        }
        for [from, to] in provinces.array_windows().filter(is_apart) {
            let message =
                format!("the railway goes from province {from} to {to}, which do not touch");
            report.add(
                MAP_RAILWAY_BROKEN,
                &[spot, report.top_of(BITMAP)],
                Entity::Province.named(*from),
                message,
            );
        }
    }
    Ok(())
}

fn buildings(report: &mut Report<'_>) -> Result<(), SourceError> {
    let (map, table, top) = (report.map, read::<Building>(report)?, report.top_of(Building::FILE));
    if table.rows.is_empty() && table.is_read() {
        report.add(
            MAP_BUILDINGS_EMPTY,
            &[top],
            Building::FILE.into(),
            "`buildings.txt` has no rows".into(),
        );
        return Ok(());
    }
    let Some(ground) = report.ground else { return Ok(()) };
    let sites = Sites::of(ground, &table)?;
    // A row that cannot be read may be the port.
    for &id in sites.portless.iter().filter(|_| table.is_read()) {
        let others = [top, report.top_of(BITMAP)];
        report.about(
            MAP_PORT_POSITION_MISSING,
            (Entity::Province, id),
            &others,
            "is coastal, and `buildings.txt` has no naval base in it",
        );
    }
    let mut seen = HashSet::new();
    for &(key, province) in &sites.homes {
        let row = sites.table.rows.at(key);
        let at = &row.value.at;
        let is_at_border = || {
            ground.land_near(at.x, at.z).take(9).any(|id| map.states.holding(id) == Some(at.owner))
        };
        if let Some(state) = map.states.holding(province).filter(|&state| state != at.owner)
            && !seen.contains(&state)
            && !is_at_border()
        {
            seen.insert(state);
            let message = format!(
                "a `{}` of state {} stands in province {province} of state {state}",
                at.kind, at.owner
            );
            let spots = [report.row::<Building, _>(row), report.entity(Entity::State, state)];
            report.add(MAP_POSITION_WRONG_STATE, &spots, Entity::State.named(state), message);
        }
    }
    Ok(())
}

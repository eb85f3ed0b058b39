//! What the positions of buildings come to on the bitmap. No state is read for it.

use std::sync::Arc;

use hashbrown::HashSet;
use hoi4d_index::{Snapshot, SourceError};

use crate::Id;
use crate::ground::{BITMAP, Ground};
use crate::map::sorted;
use crate::tables::{Building, Province, Record, RowKey, Surface, Table};

pub(super) struct Sites {
    /// The coastal provinces without a port.
    pub(super) portless: Vec<Id>,
    /// The first row of each state that stands in each province: its key, and the province.
    pub(super) homes: Vec<(RowKey, Id)>,
    /// The one that the keys are of.
    pub(super) table: Arc<Table<Building>>,
}

impl Sites {
    pub(super) fn of(
        ground: &Ground,
        table: &Arc<Table<Building>>,
    ) -> Result<Arc<Sites>, SourceError> {
        let map = &ground.map;
        let files =
            [BITMAP, Province::FILE, Building::FILE].into_iter().filter_map(|name| map.file(name));
        map.snapshot.cache().get_or_make(Snapshot::fingerprint(files), || {
            let (portless, homes) =
                rayon::join(|| portless(ground, table), || homes(ground, table));
            let size = size_of_val(&homes[..]);
            Ok((Sites { portless, homes, table: table.clone() }, size))
        })
    }
}

/// How the game rounds a position is not known, so a port counts for all the land near it.
fn portless(ground: &Ground, table: &Table<Building>) -> Vec<Id> {
    let placed = |port: &Building| ground.shapes.header.pixel_under(port.at.x, port.at.z);
    let ports = table.values().filter(|building| building.is_port());
    let mut ports: Vec<_> = ports.filter_map(|port| Some((placed(port)?, port))).collect();
    ports.sort_unstable_by_key(|(pixel, _)| pixel.y);
    let exact: HashSet<_> = ports.iter().filter_map(|(_, port)| ground.home_of(port)).collect();
    let seas = ground.map.provinces.all().filter(|it| it.surface == Surface::Sea);
    let shores = seas.flat_map(|sea| ground.neighbours(sea.id));
    let bare = shores.filter(|it| it.surface == Surface::Land && !exact.contains(&it.id));
    let mut portless = sorted(bare.map(|it| it.id));
    portless.retain(|&id| {
        let Some(shore) = ground.within_reach(id) else { return true };
        let from_top = &ports[ports.partition_point(|(pixel, _)| pixel.y < shore.y)..];
        let level = from_top.iter().take_while(|(pixel, _)| pixel.y < shore.bottom());
        let mut close = level.filter(|(pixel, _)| (shore.x..shore.right()).contains(&pixel.x));
        !close.any(|(_, it)| ground.land_near(it.at.x, it.at.z).take(9).any(|near| near == id))
    });
    portless
}

fn homes(ground: &Ground, table: &Table<Building>) -> Vec<(RowKey, Id)> {
    let shapes = &ground.shapes;
    // By patch: the state of the last row in it. Most patches see only one.
    let (mut owners, mut seen) = (vec![None; shapes.patches.len()], HashSet::new());
    let home = |(key, it): (RowKey, &Building)| {
        let pixel = shapes.header.pixel_under(it.at.x, it.at.z);
        let patch = shapes.index_at(pixel.filter(|_| it.at.kind != "floating_harbor")?)?;
        let is_new = owners[patch].replace(it.at.owner) != Some(it.at.owner)
            && seen.insert((it.at.owner, patch));
        let colour = is_new.then(|| shapes.patches[patch].colour)?;
        Some((key, ground.map.provinces.with_colour(colour)?.id))
    };
    table.rows.keyed().filter_map(home).collect()
}

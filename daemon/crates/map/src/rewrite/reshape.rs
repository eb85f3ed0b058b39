//! Paints pixels, and brings what depends on the shapes of provinces back in line with them.

use super::editor::{Done, Editor, RowEdit, invalid};
use super::network::{is_railable, path_between, railway_rows};
use super::pieces::Piece;
use super::shares::{BuildingKind, dates, level_at, retimed};
use crate::Id;
use crate::bitmap::{Pixel, Rgb};
use crate::ground::{BITMAP, Ground};
use crate::map::Entity::State;
use crate::map::sorted;
use crate::shapes::Shapes;
use crate::state::Slot;
use crate::tables::{Province, Railway};

/// The most provinces that a railway goes through to get around a new border.
const LONGEST_DETOUR: usize = 6;

impl Editor {
    /// Changes pixels of `provinces.bmp` and no other byte, and settles.
    pub(super) fn paint(&mut self, pixels: impl Iterator<Item = (Pixel, Rgb)>) -> Done {
        let map = self.settle()?;
        let (original, now) = (Ground::required(&self.original)?, Ground::required(&map)?);
        let shapes = now.shapes.repainted(pixels).map_err(|problem| {
            invalid(format!("with these pixels, `{}` {problem}", map.path(BITMAP)))
        })?;
        let Some(file) = map.file(BITMAP) else { return Ok(()) };
        self.draft.patch(file, shapes.patches_over(&original.shapes))?;
        let map = self.settle()?;
        map.file(BITMAP).map(|file| Shapes::known_as(file, || Ok(Ok(shapes)))).transpose()?;
        Ok(())
    }

    /// After provinces have changed in shape or type: coasts, ports, railways and positions.
    pub(super) fn reshape(&mut self, before: &Ground, changed: &[Id]) -> Done {
        let now = Ground::required(&self.settle()?)?;
        let near = sorted([changed, &before.around(changed), &now.around(changed)].concat());
        let is_near = |id: &Id| near.binary_search(id).is_ok();
        let was_coastal = |id| before.map.provinces.get(id).map(|it| before.is_coastal(it));
        self.edit_rows(|_, it: &Province| {
            let is_coastal = is_near(&it.id)
                .then(|| now.is_coastal(it))
                .filter(|&is| Some(is) != was_coastal(it.id))?;
            (is_coastal != it.is_coastal).then(|| RowEdit::Cells(vec![(5, is_coastal.to_string())]))
        })?;
        let is_coastal = |id: &Id| now.map.provinces.get(*id).is_some_and(|it| now.is_coastal(it));
        for &id in near.iter().filter(|&id| was_coastal(*id) == Some(true) && !is_coastal(id)) {
            let Some(state) = now.map.states.holding(id) else { continue };
            let heir = changed
                .iter()
                .copied()
                .find(|other| is_coastal(other) && now.map.states.holding(*other) == Some(state));
            self.leave_coast(state, id, heir)?;
        }

        let (old_routes, routes) = (before.routes()?, now.routes()?);
        self.edit_rows(|_, railway: &Railway| {
            let is_cut = |from: Id, to: Id| {
                is_near(&from)
                    && is_near(&to)
                    && old_routes.touches(from, to)
                    && !routes.touches(from, to)
            };
            railway.provinces.array_windows().find(|&&[from, to]| is_cut(from, to))?;
            let mut paths = vec![railway.provinces[..1].to_vec()];
            for &[from, to] in railway.provinces.array_windows() {
                let detour = || {
                    path_between(&routes, from, |id| id == to, |id| is_railable(&now.map, id))
                        .filter(|it| it.len() <= LONGEST_DETOUR)
                };
                match (
                    if is_cut(from, to) { detour() } else { Some(vec![from, to]) },
                    paths.last_mut(),
                ) {
                    (Some(steps), Some(path)) => path.extend(&steps[1..]),
                    _ => paths.push(vec![to]),
                }
            }
            Some(railway_rows(railway.level, paths.iter().map(Vec::as_slice)))
        })?;
        self.reshape_positions(before, &near)
    }

    /// Hands the buildings that need a coast to the province that now has it.
    fn leave_coast(&mut self, state: Id, province: Id, heir: Option<Id>) -> Done {
        let map = self.settle()?;
        let (area, mut stranded) = (map.area(State, state)?, Vec::new());
        for (_, slot) in area.levels() {
            if matches!(slot, Slot::ProvinceBuilding(id, name) if *id == province && BuildingKind::named(&map.snapshot, name)?.needs_coast)
            {
                stranded.push(slot);
            }
        }
        match (stranded.first(), heir, map.file_of(State, state)) {
            (Some(_), Some(heir), _) => {
                self.move_levels(state, [province, heir], &|slot| stranded.contains(&slot))?
            }
            (Some(slot), None, Some(file)) => {
                self.trail.review(file, area.line, format!("{slot} is no longer on the coast"))
            }
            _ => {}
        }
        Ok(())
    }

    /// Adds the victory points and buildings that `select` takes of one province to another's, at
    /// every date, and settles.
    pub(super) fn move_levels(
        &mut self,
        state: Id,
        [from, to]: [Id; 2],
        select: &dyn Fn(&Slot) -> bool,
    ) -> Done {
        let map = self.settle()?;
        let area = map.area(State, state)?;
        let own = sorted(area.levels().map(|it| it.1).filter(|slot| slot.province() == Some(from)));
        let (mut sums, mut removals) = (Vec::new(), Vec::new());
        let takes_all =
            own.iter().all(|slot| select(slot) || matches!(slot, Slot::VictoryPoints(_)));
        for slot in own.into_iter().filter(|slot| select(slot)) {
            let (other, most) = match slot {
                Slot::ProvinceBuilding(_, name) => (
                    Slot::ProvinceBuilding(to, name.clone()),
                    BuildingKind::named(&map.snapshot, name)?.max_level,
                ),
                _ => (Slot::VictoryPoints(to), None),
            };
            let sum = |when: &_| {
                (level_at(area, when, slot) + level_at(area, when, &other))
                    .min(most.unwrap_or(f64::MAX))
            };
            sums.extend(retimed(area, &other, &dates(&[(area, slot), (area, &other)]), sum));
            removals.extend(dates(&[(area, slot)]).iter().map(|when| match slot {
                Slot::ProvinceBuilding(..) if takes_all => Piece::at(
                    when,
                    vec![Piece::block("buildings", vec![Piece::Set(from.to_string(), None)])],
                ),
                _ => Piece::level(when, slot, None),
            }));
        }
        for pieces in [sums, removals] {
            self.patch_state(state, pieces)?;
            self.settle()?;
        }
        Ok(())
    }
}

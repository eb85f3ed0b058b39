//! Each state's strategic region and continent, from those of its provinces.

use hashbrown::HashMap;
use hoi4d_index::{Snapshot, SourceError, SourceFile};
use hoi4d_rules::Kind;
use hoi4d_syntax::{Node, table_rows};

use crate::Name;

const REGIONS: &str = "map/strategicregions";

/// By province. Either is empty if its files are not in view.
pub(crate) struct Geography {
    regions: HashMap<u32, Name>,
    continents: HashMap<u32, Name>,
}

/// The list of continents and the table of provinces, under the names that `default.map` gives.
fn tables(snapshot: &Snapshot) -> Result<Option<[SourceFile<'_>; 2]>, SourceError> {
    let names = snapshot.file("map/default.map").map(SourceFile::script).transpose()?;
    let file = |key, usual: &'static str| {
        let name = names.as_ref().and_then(|it| it.root().text_of(key));
        snapshot.file(&format!("map/{}", name.unwrap_or(usual.into())))
    };
    Ok(file("continent", "continent.txt")
        .zip(file("definitions", "definition.csv"))
        .map(Into::into))
}

impl Geography {
    /// All that [`Geography::read`] depends on.
    pub(crate) fn files(snapshot: &Snapshot) -> Result<Vec<SourceFile<'_>>, SourceError> {
        Ok(snapshot.files_under(REGIONS).chain(tables(snapshot)?.into_iter().flatten()).collect())
    }

    pub(crate) fn read(snapshot: &Snapshot) -> Result<Geography, SourceError> {
        let (mut regions, mut continents) = (HashMap::new(), HashMap::new());
        for region in snapshot.files_under(REGIONS).flat_map(SourceFile::definitions) {
            let provinces = region.references().filter(|it| it.target().accepts(Kind::PROVINCE));
            let id = Name::new(region.id().trim_start_matches('0'));
            regions.extend(provinces.filter_map(|it| Some((it.name().parse().ok()?, id.clone()))));
        }
        if let Some([list, provinces]) = tables(snapshot)? {
            let list = list.script()?;
            let names: Vec<_> = list.root().all("continents").flat_map(Node::items).collect();
            // Continents count from 1, and are the eighth cell.
            continents.extend(table_rows(&provinces.read()?).filter_map(|row| {
                let cells = row.cells();
                let name = names.get((cells.get(7)?.number()? as usize).checked_sub(1)?)?;
                Some((cells[0].number()? as u32, name.text().into()))
            }));
        }
        Ok(Geography { regions, continents })
    }

    /// The families and members on which all of a state's provinces agree.
    pub(crate) fn of(&self, state: Node<'_>) -> impl Iterator<Item = (&'static str, &Name)> {
        let tables = [("region", &self.regions), ("is_on_continent", &self.continents)];
        tables.into_iter().filter_map(move |(family, table)| {
            let provinces = state.all("provinces").flat_map(Node::items);
            let mut places = provinces.filter_map(|it| table.get(&(it.number()? as u32)));
            let first = places.next()?;
            places.all(|other| other == first).then_some((family, first))
        })
    }
}

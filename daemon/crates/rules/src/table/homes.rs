//! Which classes of file define each kind, as the shapes imply.

use super::{Rules, Type};
use crate::{FileClass, Kind};

/// What the readers of the formats that are not script define.
const OTHER_HOMES: [(Kind, FileClass); 7] = [
    (Kind::LOCALISATION, FileClass::LOCALISATION),
    (Kind::DEFINE, FileClass::DEFINES),
    (Kind::PROVINCE, FileClass::PROVINCES),
    (Kind::PROVINCE_COLOR, FileClass::PROVINCES),
    (Kind::ADJACENCY, FileClass::ADJACENCIES),
    (Kind::SUPPLY_NODE, FileClass::SUPPLY_NODES),
    (Kind::RAILWAY, FileClass::RAILWAYS),
];

impl Rules {
    pub(super) fn find_homes(&mut self) {
        let mut homes = OTHER_HOMES.to_vec();
        for (class, file) in (0..).map(FileClass).zip(&self.files) {
            let mut seen = vec![false; self.blocks.len()];
            let mut unread: Vec<&Type> = file.contents.iter().collect();
            while let Some(next) = unread.pop() {
                let mut scalars = Vec::from_iter(&next.scalar);
                let first_visit =
                    |&index: &u32| !std::mem::replace(&mut seen[index as usize], true);
                if let Some(block) =
                    next.block.filter(first_visit).map(|index| &self.blocks[index as usize])
                {
                    homes.extend(block.stem.map(|kind| (kind, class)));
                    scalars.extend(block.patterns().map(|(key, _)| key));
                    unread.extend(block.fields().map(|field| &field.value));
                    unread.extend(block.patterns().map(|(_, value)| value).chain(&block.items));
                }
                homes.extend(
                    scalars
                        .into_iter()
                        .flat_map(|scalar| scalar.defines())
                        .map(|kind| (kind, class)),
                );
            }
        }
        homes.dedup();
        for (kind, class) in homes {
            let known = &mut self.kinds[usize::from(kind.0)].homes;
            known.extend((!known.contains(&class)).then_some(class));
        }
    }
}

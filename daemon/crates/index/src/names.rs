//! The table from a name to the files that define or use it.

use std::sync::Arc;

use crate::facts::{NONE, NameRow};
use crate::{Facts, File};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Defined,
    Used,
}

/// The names of a fixed set of files.
#[derive(Default)]
pub(crate) struct NameTable {
    /// Sorted by path. Each has facts.
    pub(crate) files: Vec<Arc<File>>,
    sides: [Buckets; 2],
}

/// Rows grouped by the top bits of their hash, and within that in the order of the files.
#[derive(Default)]
struct Buckets {
    starts: Vec<u32>,
    rows: Vec<Row>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Row {
    hash: u32,
    pub(crate) file: u32,
    pub(crate) name: u32,
}

pub(crate) fn facts_of(file: &File) -> Option<&Facts> {
    file.facts.as_ref().map(|(_, facts)| &**facts)
}

/// What a file adds to a table.
pub(crate) fn name_count(file: &File) -> usize {
    facts_of(file).map_or(0, |facts| facts.names.len())
}

impl NameTable {
    pub(crate) fn new(files: Vec<Arc<File>>) -> NameTable {
        let names: usize = files.iter().map(|file| name_count(file)).sum();
        let defined = || Buckets::new(&files, names, |name| name.first_definition != NONE);
        let used = || Buckets::new(&files, names, |name| name.first_reference != NONE);
        // A small table must not wait for a pool that may be busy with someone else's scan.
        let sides = if names > 100_000 { rayon::join(defined, used) } else { (defined(), used()) };
        NameTable { files, sides: sides.into() }
    }

    #[inline]
    pub(crate) fn find(&self, side: Side, hash: u32) -> impl Iterator<Item = &Row> {
        let Buckets { starts, rows } = &self.sides[side as usize];
        let bucket = bucket(hash, starts.len().saturating_sub(1));
        let range =
            starts.get(bucket..bucket + 2).map_or(0..0, |at| at[0] as usize..at[1] as usize);
        rows[range].iter().filter(move |row| row.hash == hash)
    }
}

#[inline]
fn bucket(hash: u32, buckets: usize) -> usize {
    ((u64::from(hash) * buckets as u64) >> 32) as usize
}

impl Buckets {
    /// A counting sort.
    fn new(files: &[Arc<File>], names: usize, wanted: impl Fn(&NameRow) -> bool) -> Buckets {
        let each = |visit: &mut dyn FnMut(Row)| {
            for (file, facts) in files.iter().map(|file| facts_of(file)).enumerate() {
                for (name, row) in facts.iter().flat_map(|facts| &facts.names).enumerate() {
                    if wanted(row) {
                        visit(Row { hash: row.hash, file: file as u32, name: name as u32 });
                    }
                }
            }
        };
        let buckets = names / 16 + 1;
        // Counted two places on and placed one place on, each start ends up where it belongs.
        let mut starts = vec![0u32; buckets + 2];
        each(&mut |row| starts[bucket(row.hash, buckets) + 2] += 1);
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut rows = vec![Row::default(); starts[buckets + 1] as usize];
        each(&mut |row| {
            let next = &mut starts[bucket(row.hash, buckets) + 1];
            rows[*next as usize] = row;
            *next += 1;
        });
        starts.pop();
        Buckets { starts, rows }
    }
}

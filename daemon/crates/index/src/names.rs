//! The table from a name to the files that define or use it.

use std::sync::Arc;

use hoi4d_rules::{anchor_of, is_telling, name_hash};

use crate::facts::{NONE, NameRow};
use crate::{Facts, File};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Defined,
    Used,
    /// Telling patterns that are used, by [`anchor_of`] in place of their hash.
    Anchored,
}

/// The names of a fixed set of files.
#[derive(Default)]
pub(crate) struct NameTable {
    /// Sorted by path. Each has facts.
    pub(crate) files: Vec<Arc<File>>,
    /// Shared by the tables of worktrees.
    sides: Arc<[Buckets; 3]>,
}

/// A table for a layer, which may be made of another layer's rows.
pub(crate) struct Loan {
    pub(crate) table: NameTable,
    /// Which of the table's files the borrower does not have.
    pub(crate) unused: Vec<bool>,
    /// The borrower's files that the table does not have.
    pub(crate) uncovered: Vec<Arc<File>>,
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

pub(crate) fn names_in<'a>(files: impl IntoIterator<Item = &'a Arc<File>>) -> usize {
    files.into_iter().map(|file| name_count(file)).sum()
}

impl Loan {
    pub(crate) fn whole(table: NameTable) -> Loan {
        Loan { unused: vec![false; table.files.len()], table, uncovered: Vec::new() }
    }

    pub(crate) fn unused_names(&self) -> usize {
        names_in(self.table.files.iter().zip(&self.unused).filter(|it| *it.1).map(|it| it.0))
    }
}

impl NameTable {
    pub(crate) fn new(files: Vec<Arc<File>>) -> NameTable {
        let names = names_in(&files);
        let side = |wanted: fn(&NameRow) -> bool| {
            Buckets::new(names, |visit| {
                for (file, facts) in (0..).zip(files.iter().map(|file| facts_of(file))) {
                    let rows = (0..).zip(facts.iter().flat_map(|facts| &facts.names));
                    rows.filter(|(_, row)| wanted(row))
                        .for_each(|(name, row)| visit(Row { hash: row.hash, file, name }));
                }
            })
        };
        let defined = || side(|name| name.first_definition != NONE);
        let used = || side(|name| name.first_reference != NONE);
        // A small table must not wait for a pool that may be busy with someone else's scan.
        let (defined, used) =
            if names > 100_000 { rayon::join(defined, used) } else { (defined(), used()) };
        let anchor = |&row: &Row| {
            let pattern = facts_of(&files[row.file as usize])?.name(row.name);
            is_telling(pattern).then(|| Row { hash: anchor_of(pattern), ..row })
        };
        let patterns: Vec<_> = used.find(name_hash(b"[")).filter_map(anchor).collect();
        let anchored =
            Buckets::new(patterns.len(), |visit| patterns.iter().copied().for_each(visit));
        NameTable { files, sides: Arc::new([defined, used, anchored]) }
    }

    /// This table's rows for another layer's files, if most of them are alike.
    pub(crate) fn lend(&self, files: &[Arc<File>]) -> Option<Loan> {
        if files.len().abs_diff(self.files.len()) > files.len() / 4 {
            return None;
        }
        let mut table = NameTable { files: self.files.clone(), sides: self.sides.clone() };
        let (mut unused, mut uncovered) = (vec![true; self.files.len()], Vec::new());
        for file in files {
            let facts = |file: &File| facts_of(file).map(std::ptr::from_ref);
            let twin = self.files.binary_search_by(|own| own.path.cmp(&file.path)).ok();
            match twin.filter(|&index| facts(&self.files[index]) == facts(file)) {
                Some(index) => (table.files[index], unused[index]) = (file.clone(), false),
                None => uncovered.push(file.clone()),
            }
        }
        (uncovered.len() < files.len() / 2).then_some(Loan { table, unused, uncovered })
    }

    #[inline]
    pub(crate) fn find(&self, side: Side, hash: u32) -> impl Iterator<Item = &Row> {
        self.sides[side as usize].find(hash)
    }
}

#[inline]
fn bucket(hash: u32, buckets: usize) -> usize {
    ((u64::from(hash) * buckets as u64) >> 32) as usize
}

impl Buckets {
    #[inline]
    fn find(&self, hash: u32) -> impl Iterator<Item = &Row> {
        let Buckets { starts, rows } = self;
        let bucket = bucket(hash, starts.len().saturating_sub(1));
        let range =
            starts.get(bucket..bucket + 2).map_or(0..0, |at| at[0] as usize..at[1] as usize);
        rows[range].iter().filter(move |row| row.hash == hash)
    }

    /// A counting sort of the rows that `each` visits, which are about `names` in number.
    fn new(names: usize, each: impl Fn(&mut dyn FnMut(Row))) -> Buckets {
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

//! The rows of a table, in blocks that the table of an edited file shares with the one before it.

use std::ops::Range;
use std::sync::Arc;

use hoi4d_syntax::Span;

const BLOCK_ROWS: usize = 512;

#[derive(Clone, Copy)]
pub(crate) struct Row<T> {
    pub(crate) span: Span,
    pub(crate) line: u32,
    pub(crate) value: T,
}

/// How far rows have moved. Each part wraps if it is negative.
#[derive(Clone, Copy, Default)]
pub(super) struct Shift {
    pub(super) bytes: u32,
    pub(super) lines: u32,
}

/// Finds a row again without a search. Another table of the same file may have other keys.
#[derive(Clone, Copy)]
pub(crate) struct RowKey {
    block: u32,
    row: u32,
}

pub(crate) struct Rows<T> {
    blocks: Vec<Block<T>>,
}

struct Block<T> {
    /// Never empty.
    rows: Arc<Vec<Row<T>>>,
    shift: Shift,
}

impl<T> Row<T> {
    fn shifted(&self, Shift { bytes, lines }: Shift) -> Row<&T> {
        let [start, end] = [self.span.start, self.span.end].map(|at| at.wrapping_add(bytes));
        Row { span: Span { start, end }, line: self.line.wrapping_add(lines), value: &self.value }
    }
}

impl<T> Default for Rows<T> {
    fn default() -> Rows<T> {
        Rows { blocks: Vec::new() }
    }
}

impl<T> Rows<T> {
    pub(crate) fn len(&self) -> usize {
        self.blocks.iter().map(|block| block.rows.len()).sum()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub(crate) fn at(&self, RowKey { block, row }: RowKey) -> Row<&T> {
        let block = &self.blocks[block as usize];
        block.rows[row as usize].shifted(block.shift)
    }

    pub(crate) fn keyed(&self) -> impl Iterator<Item = (RowKey, &T)> {
        (0..).zip(&self.blocks).flat_map(|(block, own)| {
            (0..).zip(own.rows.iter()).map(move |(row, it)| (RowKey { block, row }, &it.value))
        })
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Row<&T>> {
        self.blocks.iter().flat_map(|block| block.rows.iter().map(|row| row.shifted(block.shift)))
    }

    /// The bytes that no other table holds too.
    pub(super) fn own_size(&self) -> usize {
        let own = self.blocks.iter().filter(|block| Arc::strong_count(&block.rows) == 1);
        size_of_val(&self.blocks[..])
            + own.map(|block| block.rows.capacity() * size_of::<Row<T>>()).sum::<usize>()
    }

    pub(super) fn push(&mut self, row: Row<T>) {
        // A shared block cannot be had for writing, and only those are shifted.
        let open = self.blocks.last_mut().and_then(|last| Arc::get_mut(&mut last.rows));
        match open.filter(|rows| rows.len() < BLOCK_ROWS) {
            Some(rows) => rows.push(row),
            None => self.blocks.push(Block { rows: Arc::new(vec![row]), shift: Shift::default() }),
        }
    }

    /// Adds the rows of another table that start in a part of its file.
    pub(super) fn carry(&mut self, from: &Rows<T>, part: Range<u32>, by: Shift)
    where
        T: Clone,
    {
        let start_of = |block: &Block<T>, at: usize| block.rows[at].shifted(block.shift).span.start;
        let first = from.blocks.partition_point(|it| start_of(it, it.rows.len() - 1) < part.start);
        for block in from.blocks[first..].iter().take_while(|it| start_of(it, 0) < part.end) {
            let shift = Shift {
                bytes: block.shift.bytes.wrapping_add(by.bytes),
                lines: block.shift.lines.wrapping_add(by.lines),
            };
            let is_inside = |&at: &usize| part.contains(&start_of(block, at));
            if is_inside(&0) && is_inside(&(block.rows.len() - 1)) {
                self.blocks.push(Block { rows: block.rows.clone(), shift });
                continue;
            }
            for at in (0..block.rows.len()).filter(is_inside) {
                let Row { span, line, value } = block.rows[at].shifted(shift);
                self.push(Row { span, line, value: value.clone() });
            }
        }
    }
}

//! Works out what a missing or extra brace did, and where it probably belongs.
//!
//! Every closing brace after a lost one closes the block that its author meant the one before to
//! close. So the entries that follow become children of a block that ends late: one that is never
//! closed, or the last child of such a block. Indentation shows what was meant, but only an entry
//! that also fails the table is proof, since files that lack just their last brace do load.

use hoi4d_syntax::{Lines, Node, Script, Span, SyntaxErrorKind};

use super::{BraceHint, FaultKind, Walker, quote};

impl Walker<'_> {
    /// Reports a script's syntax errors. It runs after the walk, whose faults are its evidence.
    pub(super) fn script_errors(&mut self, script: &Script) {
        if script.errors().is_empty() {
            return;
        }
        let layout = Layout { source: script.source(), lines: Lines::new(script.source()) };
        let last_start = script.root().children().last().map_or(0, |last| last.span().start);
        let (mut unclosed, mut first_extra) = (false, true);
        for error in script.errors() {
            match error.kind {
                SyntaxErrorKind::UnclosedBlock if unclosed => {}
                SyntaxErrorKind::UnclosedBlock => {
                    unclosed = true;
                    self.unclosed(script, &layout, error.span);
                }
                SyntaxErrorKind::UnmatchedBrace => {
                    let search = std::mem::take(&mut first_extra);
                    let early =
                        search.then(|| layout.early_brace(script.root(), error.span)).flatten();
                    let followed = last_start > error.span.start;
                    self.fault(error.span, FaultKind::ExtraBrace { followed, early });
                }
                kind => self.fault(error.span, FaultKind::Syntax(kind)),
            }
        }
    }

    fn unclosed(&mut self, script: &Script, layout: &Layout<'_>, brace: Span) {
        let misfits = self.faults.iter().filter(|fault| is_misfit(&fault.kind));
        let mut misfits: Vec<u32> =
            misfits.map(|fault| fault.start).chain(self.guesses.iter().copied()).collect();
        misfits.sort_unstable();
        let holds_misfit = |span: Span| {
            let first = misfits.partition_point(|&start| start < span.start);
            misfits.get(first).is_some_and(|&start| start < span.end)
        };
        let mut holders = Vec::new();
        let mut parent = script.root();
        while let Some(last) = parent.children().last().filter(|last| last.is_block()) {
            holders.push(last);
            if is_closed(last) {
                break;
            }
            parent = last;
        }
        let swallowed = holders.iter().find_map(|&holder| {
            let misplaced = |entry: &Node<'_>| {
                layout.looks_like_sibling(holder, *entry) && holds_misfit(entry.span())
            };
            Some((holder, holder.children().find(misplaced)?))
        });
        let Some((holder, entry)) = swallowed else {
            let hint = holders.first().and_then(|&outer| layout.hint(outer, u32::MAX));
            return self.fault(brace, FaultKind::Unclosed { hint });
        };
        let hint = layout.hint(holder, entry.span().start);
        // What follows the lost brace was read in the wrong place, so its faults mean nothing.
        let lost_at = hint.as_ref().and_then(|hint| layout.lines.span(hint.before));
        let from = lost_at.map_or(entry.span(), |line| line).start;
        self.faults.retain(|fault| fault.start < from);
        let (name, holder) = (quote(entry.key()), quote(holder.key()));
        let key = entry.key().map_or(entry.span(), |key| key.span);
        self.fault(key, FaultKind::Swallowed { name, holder, hint });
    }
}

fn is_misfit(kind: &FaultKind) -> bool {
    matches!(
        kind,
        FaultKind::UnknownField { .. }
            | FaultKind::UnknownCommand { .. }
            | FaultKind::BadValue { .. }
    )
}

fn is_closed(block: Node<'_>) -> bool {
    block.body_span().is_some_and(|body| body.end < block.span().end)
}

struct Layout<'a> {
    source: &'a [u8],
    lines: Lines<'a>,
}

impl Layout<'_> {
    /// The width of the whitespace before an offset, if nothing else precedes it on its line.
    fn indent(&self, offset: u32) -> Option<usize> {
        let start = self.lines.span(self.lines.line_of(offset))?.start;
        let before = self.source.get(start as usize..offset as usize)?;
        before.iter().rev().try_fold(0, |width, byte| match byte {
            b'\t' => Some(width + 4),
            b' ' => Some(width + 1),
            _ => None,
        })
    }

    fn entry_indent(&self, entry: Node<'_>) -> Option<usize> {
        self.indent(entry.span().start)
    }

    fn closer_indent(&self, block: Node<'_>) -> Option<usize> {
        is_closed(block).then(|| self.indent(block.span().end - 1)).flatten()
    }

    fn looks_like_sibling(&self, holder: Node<'_>, entry: Node<'_>) -> bool {
        let same_key = entry.key().zip(holder.key()).is_some_and(|(a, b)| a.bytes == b.bytes);
        entry.is_block() && (same_key || self.is_outdented(holder, entry))
    }

    /// Whether an entry stands no further right than its block, whose first entry does.
    fn is_outdented(&self, block: Node<'_>, entry: Node<'_>) -> bool {
        let Some((outer, own)) = self.entry_indent(block).zip(self.entry_indent(entry)) else {
            return false;
        };
        let first = block.children().next().and_then(|first| self.entry_indent(first));
        own <= outer && first.is_none_or(|first| first > outer)
    }

    /// The first block in `holder`, or `holder` itself, whose layout ends before its brace does.
    fn hint(&self, holder: Node<'_>, limit: u32) -> Option<BraceHint> {
        let blocks = std::iter::once(holder).chain(holder.descendants());
        let blocks = blocks.filter(|block| block.is_block() && block.span().start < limit);
        let ends = blocks.filter_map(|block| {
            let outdented = block.children().find(|&entry| self.is_outdented(block, entry));
            let late_closer = self.closer_indent(block)? < self.entry_indent(block)?;
            let end = outdented.map(|entry| entry.span().start).unwrap_or(block.span().end - 1);
            late_closer.then_some((end, block))
        });
        let own = holder.children().find(|&entry| self.is_outdented(holder, entry));
        let ends = ends.chain(own.map(|entry| (entry.span().start, holder)));
        let innermost_first =
            |&(end, block): &(u32, Node<'_>)| (end, std::cmp::Reverse(block.index()));
        let (end, block) = ends.filter(|&(end, _)| end <= limit).min_by_key(innermost_first)?;
        let (opened, before) = (self.lines.line_of(block.span().start), self.lines.line_of(end));
        Some(BraceHint { block: quote(block.key()), opened, before })
    }

    /// The line of the first closing brace above `extra` that stands further right than its block.
    fn early_brace(&self, root: Node<'_>, extra: Span) -> Option<u32> {
        let is_early = |block: &Node<'_>| {
            let indents = self.closer_indent(*block).zip(self.entry_indent(*block));
            indents.is_some_and(|(closer, opener)| closer > opener)
        };
        let outer = root
            .children()
            .take_while(|entry| entry.span().start < extra.start)
            .filter(is_early)
            .last()?;
        let blocks = outer.descendants().filter(is_early).chain([outer]);
        blocks.map(|block| self.lines.line_of(block.span().end - 1)).min()
    }
}

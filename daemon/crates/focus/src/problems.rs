//! What is wrong with a tree by its own files alone.

use std::sync::Arc;

use hoi4d_syntax::Span;
use hoi4d_tool::{Finding, Rule};

use crate::board::Board;
use crate::needs::Needs;
use crate::source::{Link, Origin};
use crate::tree::{Member, Tree, cycles};
use crate::view::View;

pub(crate) use checked::{RULES as CHECKED, *};
pub(crate) use inspected::{RULES as INSPECTED, *};

mod checked {
    hoi4d_tool::rules! { pub(crate),
        FOCUS_PREREQUISITE_CYCLE: Error, Design, "Focuses need each other, so none of them can be taken.",
            "Remove one of the prerequisites.";
        FOCUS_RELATIVE_POSITION_CYCLE: Error, Layout, "Focuses are placed relative to each other, which can crash the game.",
            "Give one of them a position of its own.";
        FOCUS_ANCHOR_DEFINED_LATER: Warning, Layout, "A focus is placed relative to one that stands later in the file, which the game logs as missing.",
            "Move the anchor's block above it, or choose an earlier anchor.";
        FOCUS_ANCHOR_MISSING: Warning, Layout, "A focus is placed relative to one that is not in its tree.",
            "Name a focus of the same tree in `relative_position_id`.";
        FOCUS_PREREQUISITE_MISSING: Warning, Design, "A focus needs one that is not in its tree.",
            "Correct the id, import the shared focus, or test it in `available` instead.";
        FOCUS_EXCLUSION_ONE_SIDED: Warning, Design, "One focus excludes another that does not exclude it, so both can be taken.",
            "Add `mutually_exclusive` to the other focus too.";
        FOCUS_MUTUAL_EXCLUSION_CONTRADICTS_PATH: Warning, Design, "Every route to a focus takes two that exclude each other.",
            "Put the two in one `prerequisite` block, so that either will do, or remove the exclusion.";
        FOCUS_DUPLICATE_COORDINATE: Warning, Layout, "Two focuses that are visible together share a cell.",
            "Move one. The `focus_rewrite` operation `move` finds a free cell.";
        FOCUS_TOO_CLOSE: Info, Layout, "Two focuses are one column apart, so their plaques overlap.",
            "Keep two columns between focuses in a row.";
        FOCUS_PARENT_NOT_ABOVE: Warning, Layout, "A prerequisite is not above its dependant, so the game draws a broken line.",
            "Move the dependant to a lower row.";
    }
}

/// The whole-mod check reports these under general codes, or not at all.
mod inspected {
    hoi4d_tool::rules! { pub(crate),
        FOCUS_DUPLICATE_ID: Error, Reference, "Two focuses have one id, which breaks their lines.",
            "Rename one, or make it a shared focus.";
        FOCUS_UNREACHABLE: Warning, Design, "No route leads to a focus, because of a fault above it.",
            "Mend the cycle, exclusion or missing prerequisite that is reported with it.";
        FOCUS_CONDITIONAL_OVERLAP: Info, Layout, "A focus covers another whenever its `allow_branch` holds.",
            "Give a `scenario` that settles the condition, or move one of them.";
        FOCUS_ICON_MISSING: Warning, Rendering, "A focus has no icon, or names a sprite that is not defined.",
            "Set `icon` to a sprite that a `.gfx` file defines.";
        FOCUS_LOCALISATION_KEY_MISSING: Warning, Reference, "A focus has no title or no description.",
            "Write them with the `focus_rewrite` operation `update`.";
    }
}

pub(crate) struct Problems<'a> {
    tree: &'a Tree<'a>,
    pub(crate) findings: Vec<Finding>,
    /// Findings that a name is not in the tree, with that name. It may not exist at all.
    pub(crate) absent: Vec<(Finding, Box<str>)>,
}

impl<'a> Problems<'a> {
    pub(crate) fn of(tree: &'a Tree<'a>, view: &'a View) -> Problems<'a> {
        let mut problems = Problems { tree, findings: Vec::new(), absent: Vec::new() };
        if tree.is_palette() {
            return problems;
        }
        for cycle in &tree.anchor_cycles {
            problems.cycle(FOCUS_RELATIVE_POSITION_CYCLE, cycle, "is placed relative to");
        }
        let needs = Needs::of(tree);
        for focus in 0..tree.len() {
            problems.links(focus);
            problems.exclusions(focus, view, &needs);
        }
        problems.routes(&needs);
        // Shared focuses have a place only in the trees that import them.
        if !tree.is_stand_in() {
            problems.places(view);
        }
        problems
    }

    pub(crate) fn on(&mut self, rule: &'static Rule, focus: usize, message: String) {
        self.findings.push(self.tree.focuses[focus].finding(rule, message));
    }

    fn at(&self, rule: &'static Rule, focus: usize, link: &Link, message: String) -> Finding {
        Finding::new(
            rule,
            self.tree.focuses[focus].file,
            (link.span, link.line),
            &*link.id,
            message,
        )
    }

    fn id(&self, focus: usize) -> Arc<str> {
        self.tree.focuses[focus].id.clone()
    }

    fn cycle(&mut self, rule: &'static Rule, cycle: &[usize], verb: &str) {
        // From the least id, so that the finding is the same wherever the walk came in.
        let first = (0..cycle.len()).min_by_key(|&at| self.id(cycle[at])).unwrap_or(0);
        let ring = cycle.iter().cycle().skip(first).take((cycle.len() + 1).min(6));
        let names: Vec<_> = ring.map(|&focus| format!("`{}`", self.id(focus))).collect();
        let rest = if cycle.len() > 5 { ", and so on back to the first" } else { "" };
        let message =
            format!("{} {verb} {}{rest}", names[0], names[1..].join(&format!(", which {verb} ")));
        self.on(rule, cycle[first], message);
    }

    fn links(&mut self, focus: usize) {
        let (tree, id) = (self.tree, self.id(focus));
        let member = &tree.focuses[focus];
        if member.origin == Origin::Own && !tree.is_partial {
            let anchor = member
                .anchor
                .iter()
                .map(|link| (FOCUS_ANCHOR_MISSING, link, "is placed relative to"));
            let unmet = tree.unmet_links(focus);
            for (rule, link, verb) in
                anchor.chain(unmet.map(|link| (FOCUS_PREREQUISITE_MISSING, link, "needs")))
            {
                if tree.number(&link.id).is_none() {
                    let message = format!(
                        "`{id}` {verb} `{}`, which is not in `{}`",
                        link.id, tree.header.id
                    );
                    self.absent.push((self.at(rule, focus, link, message), link.id.clone()));
                }
            }
        }
        // Game 1.6 logs "Relative focus must be scripted before this".
        if let Some((link, anchor)) = member.anchor.as_ref().zip(tree.anchors[focus])
            && tree.owns(anchor)
            && anchor > focus
        {
            let message =
                format!("`{id}` is placed relative to `{}`, which is defined after it", link.id);
            self.findings.push(self.at(FOCUS_ANCHOR_DEFINED_LATER, focus, link, message));
        }
    }

    fn exclusions(&mut self, focus: usize, view: &View, needs: &Needs) {
        let (tree, id) = (self.tree, self.id(focus));
        for link in &tree.focuses[focus].exclusions {
            let Some(other) = tree.number(&link.id) else { continue };
            let is_returned = tree.focuses[other].exclusions.iter().any(|back| *back.id == *id);
            // Returning it would change nothing for a focus that cannot be chosen, and would close
            // the way to one that needs the other.
            let is_choice = tree.focuses[other].is_available != Some(false)
                && !needs.always(other, focus)
                && !needs.always(focus, other);
            if !is_returned && is_choice && view.can_meet(focus, other) {
                let message = format!("`{id}` excludes `{}`, which does not exclude it", link.id);
                self.findings.push(self.at(FOCUS_EXCLUSION_ONE_SIDED, focus, link, message));
            }
        }
    }

    /// Finds the focuses that no route reaches, and why.
    fn routes(&mut self, needs: &Needs) {
        let tree = self.tree;
        let is_open = reachable(tree, |_| true);
        let waits_for = |focus: usize| {
            let is_unmet =
                |group: &&Vec<usize>| !group.is_empty() && group.iter().all(|&it| !is_open[it]);
            tree.groups[focus].iter().find(is_unmet).map(|group| group[0])
        };
        let mut is_cause: Vec<_> = (0..tree.len()).map(|focus| tree.is_orphan(focus)).collect();
        for cycle in cycles(&(0..tree.len()).map(waits_for).collect::<Vec<_>>()) {
            self.cycle(FOCUS_PREREQUISITE_CYCLE, &cycle, "needs");
            cycle.iter().for_each(|&focus| is_cause[focus] = true);
        }
        for &(focus, [a, b]) in &needs.contradictions {
            let (id, a, b) = (self.id(focus), self.id(a), self.id(b));
            let message =
                format!("every route to `{id}` takes `{a}` after `{b}`, which it excludes");
            self.on(FOCUS_MUTUAL_EXCLUSION_CONTRADICTS_PATH, focus, message);
            is_cause[focus] = true;
        }
        let is_open = reachable(tree, |focus| !is_cause[focus]);
        for focus in (0..tree.len()).filter(|&focus| !is_open[focus] && !is_cause[focus]) {
            self.on(FOCUS_UNREACHABLE, focus, format!("no route leads to `{}`", self.id(focus)));
        }
    }

    fn places(&mut self, view: &'a View) {
        let tree = self.tree;
        // A focus whose anchor is lost has no known place.
        let is_lost = tree.along_anchors(|focus, anchor| {
            anchor.unwrap_or(
                tree.focuses[focus].anchor.is_some() && tree.outer_anchors[focus].is_none(),
            )
        });
        let is_placed = |focus: usize| !is_lost[focus] && !view.is_hidden(focus);
        let board =
            Board::new(tree, view, (0..tree.len()).map(|it| is_placed(it).then(|| view.cells[it])));
        let is_conditional = |a, b| {
            view.can_meet(a, b) && !view.always_together(a, b) && view.cells[a] == view.cells[b]
        };
        for (a, b) in board
            .touching(|a, b| view.always_together(a, b))
            .into_iter()
            .chain(board.touching(is_conditional))
        {
            let (rule, relation) = match view.cells[a] == view.cells[b] {
                true if view.always_together(a, b) => {
                    (FOCUS_DUPLICATE_COORDINATE, "is in the same cell as")
                }
                true => (FOCUS_CONDITIONAL_OVERLAP, "can be in the same cell as"),
                false => (FOCUS_TOO_CLOSE, "is one column from"),
            };
            // Where a tree's own focus meets a shared one, the tree's is the one to move.
            let (focus, other) = if tree.owns(b) || !tree.owns(a) { (b, a) } else { (a, b) };
            let (cell, id) = (view.cells[focus], self.id(focus));
            self.on(
                rule,
                focus,
                format!("`{id}` at ({}, {}) {relation} `{}`", cell.x, cell.layer, self.id(other)),
            );
        }
        for child in (0..tree.len()).filter(|&child| is_placed(child)) {
            let is_low = |&parent: &usize| {
                is_placed(parent)
                    && view.cells[parent].layer >= view.cells[child].layer
                    && view.can_meet(parent, child)
            };
            let id = self.id(child);
            let message = match tree.parents(child).filter(is_low).max_by_key(|&it| view.cells[it])
            {
                Some(parent) if parent == child => format!("`{id}` is among its own prerequisites"),
                Some(parent) => {
                    format!("`{id}` is not below its prerequisite `{}`", self.id(parent))
                }
                None => continue,
            };
            self.on(FOCUS_PARENT_NOT_ABOVE, child, message);
        }
    }
}

impl Member<'_> {
    /// At the start of its block, so that the finding does not cover all of it.
    pub(crate) fn finding(&self, rule: &'static Rule, message: String) -> Finding {
        let head = Span { end: self.span.end.min(self.span.start + 5), ..self.span };
        Finding::new(rule, self.file, (head, self.line), self.id.clone(), message)
    }
}

/// A group with no member in the tree counts as met: the focus may come from an earlier tree.
fn reachable(tree: &Tree<'_>, is_allowed: impl Fn(usize) -> bool) -> Vec<bool> {
    let (mut is_open, mut pending) = (vec![false; tree.len()], tree.order.clone());
    pending.reverse();
    while let Some(focus) = pending.pop() {
        let is_met = |group: &Vec<usize>| group.is_empty() || group.iter().any(|&it| is_open[it]);
        if !is_open[focus] && is_allowed(focus) && tree.groups[focus].iter().all(is_met) {
            is_open[focus] = true;
            pending.extend(&tree.children[focus]);
        }
    }
    is_open
}

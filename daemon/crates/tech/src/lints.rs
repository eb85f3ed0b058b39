//! Faults in the shape of the technology trees.

use hashbrown::{HashMap, HashSet};
use hoi4d_check::{cycles, has_every_layer};
use hoi4d_index::{Snapshot, SourceError};
use hoi4d_tool::{Finding, Lint, Severity};

use crate::folder::Folder;
use crate::tech::{Relation, Tech};
use crate::tree::Tree;

hoi4d_tool::rules! { pub(crate),
    TECH_PREREQUISITE_CYCLE: Error, Design, "Technologies need one another, so none can be researched.",
        "Remove one of the paths or dependencies.";
    TECH_GRIDBOX_MISSING: Warning, Layout, "A technology starts a branch, but its folder has no grid box for it, so the branch is invisible.",
        "Add a `gridboxtype` named `<id>_tree` to the folder's container, or a path to the technology.";
    TECH_FOLDER_COORDINATE_OVERLAP: Warning, Layout, "Two technologies that are always shown are drawn in one place.", "Move one of them.";
    TECH_EXCLUSION_ONE_SIDED: Warning, Design, "A technology excludes another that does not exclude it.", "Add the `XOR` to the other one too.";
    TECH_CHILD_EARLIER_THAN_PARENTS: Info, Design, "A technology's year is before that of everything that leads to it.", "Correct one `start_year`.";
}

pub(crate) const LINT: Lint = Lint {
    name: "tech",
    rules: &[
        TECH_PREREQUISITE_CYCLE,
        TECH_GRIDBOX_MISSING,
        TECH_FOLDER_COORDINATE_OVERLAP,
        TECH_EXCLUSION_ONE_SIDED,
    ],
    inputs: &["common/technologies", "common/doctrines", "interface"],
    run: |snapshot| certain(snapshot, &Tree::of(snapshot)?),
};

fn certain(snapshot: &Snapshot, tree: &Tree<'_>) -> Result<Vec<Finding>, SourceError> {
    // The absent game's files may lead into the mod's branches.
    let is_whole = has_every_layer(snapshot) || snapshot.is_replaced("common/technologies");
    let mut findings = circles(tree, is_whole);
    for link in tree.links.iter().filter(|link| link.relation == Relation::Exclusive) {
        if !tree.after(link.to, Relation::Exclusive).any(|other| other == link.from) {
            let (own, other) = (&tree.techs[link.from], &tree.techs[link.to]);
            let message = format!("`{}` excludes `{}`, but not the reverse", own.id(), other.id());
            findings.push(Finding::on(TECH_EXCLUSION_ONE_SIDED, own.found, message));
        }
    }
    for name in tree.folders() {
        if let Some(folder) = Folder::of(snapshot, tree, name)? {
            findings.extend(misplaced(tree, name, &folder, is_whole));
        }
    }
    findings.retain(|it| snapshot.file(it.path.as_str()).is_some_and(|file| file.is_in_mod()));
    Ok(findings)
}

fn is_in_mod(tech: &Tech<'_>) -> bool {
    tech.found.file.is_in_mod()
}

fn circles(tree: &Tree<'_>, is_whole: bool) -> Vec<Finding> {
    let researchable = tree.researchable(&[]);
    let ends = |relations: &'static [Relation]| {
        let links = tree.links.iter().filter(|link| relations.contains(&link.relation));
        links.map(|link| (link.from as u32, link.to as u32))
    };
    // No other way in can open a circle of dependencies.
    let closed: HashSet<_> = cycles(ends(&[Relation::Dependency])).into_iter().flatten().collect();
    let mut circles = cycles(ends(&[Relation::Path, Relation::Dependency]));
    // The base game has paths both ways between technologies, each with another way in.
    circles.retain(|circle| !circle.iter().any(|&index| researchable[index as usize]));
    let finding = |circle: Vec<u32>| {
        let mut members = circle.iter().map(|&index| &tree.techs[index as usize]);
        let names: Vec<_> = members.clone().take(6).map(|it| format!("`{}`", it.id())).collect();
        let own = members.find(|tech| is_in_mod(tech))?;
        let message = format!("{} need one another, so none can be researched", names.join(", "));
        if is_whole || circle.iter().any(|index| closed.contains(index)) {
            return Some(Finding::on(TECH_PREREQUISITE_CYCLE, own.found, message));
        }
        let message = message + " unless the absent game leads to one";
        let finding = Finding::on(TECH_PREREQUISITE_CYCLE, own.found, message);
        Some(Finding { severity: Severity::Warning, ..finding })
    };
    circles.into_iter().filter_map(finding).collect()
}

fn misplaced(tree: &Tree<'_>, name: &str, folder: &Folder<'_>, is_whole: bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    for &index in &folder.boxless {
        let root = &tree.techs[index];
        // The base game gives some technologies a second folder that has no box for them.
        if tree.before(index, Relation::SubTechnology).next().is_none() && root.places.len() == 1 {
            let gui = folder.container.file.path();
            let message = format!("`{name}` in {gui} has no grid box `{}_tree`", root.id());
            let severity = if is_whole { Severity::Warning } else { Severity::Info };
            findings.push(Finding {
                severity,
                ..Finding::on(TECH_GRIDBOX_MISSING, root.found, message)
            });
        }
    }
    let mut taken = HashMap::new();
    for slot in folder.items.iter().filter(|slot| !slot.is_conditional) {
        let (tech, centre) = (&tree.techs[slot.tech], slot.rect.centre());
        let place = [centre.x, centre.y].map(|at| (at / 8.0).round() as i64);
        if let Some(other) = taken.insert(place, tech) {
            let (own, other) = if is_in_mod(tech) { (tech, other) } else { (other, tech) };
            let message = format!("`{}` is drawn over `{}` in `{name}`", own.id(), other.id());
            findings.push(Finding::on(TECH_FOLDER_COORDINATE_OVERLAP, own.found, message));
        }
    }
    findings
}

/// What may well be meant, and so stays out of the check of the mod.
pub(crate) fn doubtful(tree: &Tree<'_>) -> impl Iterator<Item = Finding> {
    let early = |(index, tech): (usize, &Tech<'_>)| {
        let years = tree.before(index, Relation::Path).map(|parent| tree.techs[parent].year);
        let (year, earliest) = (tech.year?, years.min()??);
        let message =
            format!("`{}` is of {year}, and nothing before {earliest} leads to it", tech.id());
        (year < earliest).then(|| Finding::on(TECH_CHILD_EARLIER_THAN_PARENTS, tech.found, message))
    };
    tree.techs.iter().enumerate().filter(|(_, tech)| is_in_mod(tech)).filter_map(early)
}

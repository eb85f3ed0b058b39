//! Faults in the shape of the technology trees.

use hashbrown::HashMap;
use hoi4d_check::cycles;
use hoi4d_index::{Snapshot, SourceError};
use hoi4d_tool::{Finding, Lint, Rule, Severity};

use crate::folder::Folder;
use crate::tree::{Relation, Tree};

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

pub(crate) fn certain(snapshot: &Snapshot, tree: &Tree<'_>) -> Result<Vec<Finding>, SourceError> {
    let (techs, mut findings) = (&tree.techs, Vec::new());
    let mut report = |rule: &'static Rule, severity, index: usize, message: String| {
        let found = techs[index].found;
        findings.extend(
            found
                .file
                .is_in_mod()
                .then(|| Finding { severity, ..Finding::on(rule, found, message) }),
        );
    };
    // The absent game's files may lead into the mod's branches.
    let is_whole = snapshot.has_game() || snapshot.is_replaced("common/technologies");
    let researchable = tree.researchable(&[]);
    let needs = tree
        .links
        .iter()
        .filter(|link| matches!(link.relation, Relation::Path | Relation::Dependency));
    for circle in cycles(needs.map(|link| (link.from as u32, link.to as u32))) {
        let members = || circle.iter().map(|&index| index as usize);
        let names: Vec<_> =
            members().take(6).map(|index| format!("`{}`", techs[index].id())).collect();
        // The base game has paths both ways between technologies, each with another way in.
        if !members().any(|index| researchable[index]) {
            let own = members()
                .find(|&index| techs[index].found.file.is_in_mod())
                .unwrap_or(circle[0] as usize);
            let message =
                format!("{} need one another, so none can be researched", names.join(", "));
            report(TECH_PREREQUISITE_CYCLE, Severity::Error, own, message);
        }
    }
    for link in tree.links.iter().filter(|link| link.relation == Relation::Exclusive) {
        if !tree.after(link.to, Relation::Exclusive).any(|other| other == link.from) {
            let message = format!(
                "`{}` excludes `{}`, but not the reverse",
                techs[link.from].id(),
                techs[link.to].id()
            );
            report(TECH_EXCLUSION_ONE_SIDED, Severity::Warning, link.from, message);
        }
    }
    // The base game gives some technologies a second folder that has no box for them.
    let is_plain = |root: usize| {
        tree.before(root, Relation::SubTechnology).next().is_none() && techs[root].places.len() == 1
    };
    for name in tree.folders() {
        let Some(folder) = Folder::of(snapshot, tree, name)? else { continue };
        for &root in folder.boxless.iter().filter(|&&root| is_plain(root)) {
            let message = format!(
                "`{name}` in {} has no grid box `{}_tree`",
                folder.container.file.path(),
                techs[root].id()
            );
            report(
                TECH_GRIDBOX_MISSING,
                if is_whole { Severity::Warning } else { Severity::Info },
                root,
                message,
            );
        }
        let mut taken = HashMap::new();
        for slot in folder.items.iter().filter(|slot| !slot.is_conditional) {
            if let Some(other) = taken.insert(
                [slot.centre.x, slot.centre.y].map(|at| (at / 8.0).round() as i64),
                slot.tech,
            ) {
                let (own, other) = if techs[slot.tech].found.file.is_in_mod() {
                    (slot.tech, other)
                } else {
                    (other, slot.tech)
                };
                report(
                    TECH_FOLDER_COORDINATE_OVERLAP,
                    Severity::Warning,
                    own,
                    format!(
                        "`{}` is drawn over `{}` in `{name}`",
                        techs[own].id(),
                        techs[other].id()
                    ),
                );
            }
        }
    }
    Ok(findings)
}

/// What may well be meant, and so stays out of the check of the mod.
pub(crate) fn doubtful(tree: &Tree<'_>) -> impl Iterator<Item = Finding> {
    tree.techs.iter().enumerate().filter(|(_, tech)| tech.found.file.is_in_mod()).filter_map(
        |(index, tech)| {
            let (year, earliest) = (
                tech.year?,
                tree.before(index, Relation::Path)
                    .map(|parent| tree.techs[parent].year)
                    .min()??,
            );
            let message =
                format!("`{}` is of {year}, and nothing before {earliest} leads to it", tech.id());
            (year < earliest)
                .then(|| Finding::on(TECH_CHILD_EARLIER_THAN_PARENTS, tech.found, message))
        },
    )
}

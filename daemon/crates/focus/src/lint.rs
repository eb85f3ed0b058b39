//! The checks that join `hoi4d check`. They evaluate nothing, so a save elsewhere costs nothing.

use hashbrown::HashSet;
use hoi4d_check::has_every_layer;
use hoi4d_index::{Digest, Snapshot, SourceError, SourceFile};
use hoi4d_rules::Kind;
use hoi4d_tool::{Finding, Lint};
use rayon::prelude::*;

use crate::problems::{CHECKED, FOCUS_DUPLICATE_COORDINATE, FOCUS_TOO_CLOSE, Problems};
use crate::source::{Focus, FocusFile};
use crate::tree::{CONTINUOUS, NATIONAL, Shared, Tree, files_in};
use crate::view::{Known, View};

hoi4d_tool::rules! { pub(crate),
    FOCUS_ICON_SHINE_MISSING: Warning, Rendering, "An icon has no `_shine` sprite, so the game shows its unknown-focus icon while the focus is available.",
        "Define a sprite with the icon's name and `_shine`.";
}

pub(crate) const STRUCTURE: Lint =
    Lint { name: "focus trees", rules: CHECKED, inputs: &[NATIONAL], run: structure };
pub(crate) const SHINES: Lint = Lint {
    name: "focus icons",
    rules: RULES,
    inputs: &[NATIONAL, CONTINUOUS, "interface"],
    run: shines,
};

/// The findings in the trees of one file. One that has a name counts only if that is defined.
struct Checked(Vec<(Finding, Option<Box<str>>)>);

fn structure(snapshot: &Snapshot) -> Result<Vec<Finding>, SourceError> {
    let shared = Shared::of(snapshot)?;
    let files: Vec<_> = files_in(snapshot, NATIONAL).filter(|file| file.is_in_mod()).collect();
    let check = |&file: &SourceFile<'_>| {
        let key = Digest::of_value(&(file.content_key(), file.path(), shared.key));
        snapshot.cache().get_or_make(key, || {
            let mut all = Vec::new();
            for header in Tree::headers(snapshot, file)? {
                let tree = Tree::new(header, file, &shared);
                let view = View::new(&tree, &Known::default());
                let Problems { findings, absent, .. } = Problems::of(&tree, &view);
                let checked = findings.into_iter().filter(|it| CHECKED.contains(&it.rule));
                all.extend(checked.map(|finding| (finding, None)));
                all.extend(absent.into_iter().map(|(finding, name)| (finding, Some(name))));
            }
            let size = all.len() * 400;
            Ok((Checked(all), size))
        })
    };
    let checked: Vec<_> = files.par_iter().map(check).collect::<Result<_, SourceError>>()?;
    // A name that is defined nowhere is already reported, and a shared focus comes up in many trees.
    let mut seen = HashSet::new();
    let wanted = checked.iter().flat_map(|file| &file.0).filter(|(finding, name)| {
        name.as_ref().is_none_or(|name| snapshot.is_defined(Kind::FOCUS, name))
            && snapshot.file(finding.path.as_str()).is_some_and(SourceFile::is_in_mod)
            && seen.insert((&finding.path, finding.span, finding.code()))
    });
    Ok(wanted.map(|(finding, _)| finding.clone()).collect())
}

/// How many focuses of the mod touch another.
pub(crate) fn collisions(snapshot: &Snapshot) -> Result<usize, SourceError> {
    let is_one = |it: &&Finding| [FOCUS_DUPLICATE_COORDINATE, FOCUS_TOO_CLOSE].contains(&it.rule);
    Ok(structure(snapshot)?.iter().filter(is_one).count())
}

fn shines(snapshot: &Snapshot) -> Result<Vec<Finding>, SourceError> {
    if !has_every_layer(snapshot) {
        return Ok(Vec::new());
    }
    let files = files_in(snapshot, NATIONAL).chain(files_in(snapshot, CONTINUOUS));
    let files: Vec<_> = files.filter(|file| file.is_in_mod()).collect();
    let check = |&file: &SourceFile<'_>| {
        let read = FocusFile::of(snapshot, file)?;
        let focuses = read.trees.iter().flat_map(|tree| &tree.focuses).chain(&read.shared);
        Ok(focuses.flat_map(|focus| missing_shines(snapshot, file, focus)).collect::<Vec<_>>())
    };
    let mut findings =
        files.par_iter().map(check).collect::<Result<Vec<_>, SourceError>>()?.concat();
    // One sprite mends every use of its icon.
    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert(finding.subject.clone()));
    Ok(findings)
}

pub(crate) fn missing_shines(
    snapshot: &Snapshot,
    file: SourceFile<'_>,
    focus: &Focus,
) -> Vec<Finding> {
    let lacking = focus.icons.iter().filter_map(|(icon, _)| {
        let shine = format!("{}_shine", icon.id);
        if snapshot.is_defined(Kind::SPRITE, &shine) || !snapshot.is_defined(Kind::SPRITE, &icon.id)
        {
            return None;
        }
        let message = format!("no loaded file defines `{shine}`");
        Some(Finding::new(FOCUS_ICON_SHINE_MISSING, file, (icon.span, icon.line), shine, message))
    });
    lacking.collect()
}

//! The findings of `focus_inspect`: a tree's own problems, and those that take the whole workspace.

use std::collections::BTreeMap;

use hashbrown::HashSet;
use hoi4d_check::has_every_layer;
use hoi4d_index::Snapshot;
use hoi4d_rules::Kind;
use hoi4d_tool::{Finding, Severity};

use crate::lint::missing_shines;
use crate::problems::{
    FOCUS_DUPLICATE_ID, FOCUS_ICON_MISSING, FOCUS_LOCALISATION_KEY_MISSING, Problems,
};
use crate::select::Situation;
use crate::tree::{NATIONAL, Tree};

const NAMES_SHOWN: usize = 5;

/// Worst first, and within that one of each code in turn, so that a flood hides nothing.
pub(crate) fn findings(
    snapshot: &Snapshot,
    tree: &Tree<'_>,
    situation: &Situation,
    only: Option<usize>,
) -> Vec<Finding> {
    let mut problems = Problems::of(tree, &situation.view);
    let can_be_absent = !has_every_layer(snapshot) && !snapshot.is_replaced(NATIONAL);
    for (mut finding, name) in std::mem::take(&mut problems.absent) {
        if !can_be_absent && !snapshot.is_defined(Kind::FOCUS, &name) {
            finding.severity = Severity::Error;
        }
        problems.findings.push(finding);
    }
    let focuses = only.map_or(0..tree.len(), |focus| focus..focus + 1);
    duplicates(snapshot, tree, focuses.clone(), &mut problems);
    let mut findings = lacking(snapshot, tree, focuses);
    findings.extend(problems.findings);
    findings.sort_by(|a, b| (&a.path, a.span).cmp(&(&b.path, b.span)));
    let mut turns = BTreeMap::new();
    findings.sort_by_cached_key(|finding| {
        let turn = turns.entry((finding.severity, finding.code())).or_insert(0);
        *turn += 1;
        (finding.severity, *turn)
    });
    findings
}

fn duplicates(
    snapshot: &Snapshot,
    tree: &Tree<'_>,
    focuses: impl Iterator<Item = usize>,
    problems: &mut Problems<'_>,
) {
    let mut twins = HashSet::new();
    for focus in focuses {
        let (member, id) = (&tree.focuses[focus], &tree.focuses[focus].id);
        let mut rivals = snapshot.resolve(Kind::FOCUS, id).active.into_iter();
        let Some(rival) =
            rivals.find(|it| it.file != member.file || !member.span.covers(it.span()))
        else {
            continue;
        };
        let (own, path) = (member.file.path(), rival.file.path());
        let mut message = format!("`{id}` is also at {path}:{}", rival.line());
        if own != path && own.as_str().eq_ignore_ascii_case(path.as_str()) {
            if !twins.insert(path) {
                continue;
            }
            message +=
                ", a file whose name differs only in letter case; its other focuses are not listed";
        }
        problems.on(FOCUS_DUPLICATE_ID, focus, message);
    }
}

/// Icons, shines and texts that no loaded file has, each name once.
fn lacking(
    snapshot: &Snapshot,
    tree: &Tree<'_>,
    focuses: impl Iterator<Item = usize>,
) -> Vec<Finding> {
    let (mut findings, mut icons, mut shines, mut texts) = (vec![], vec![], vec![], vec![]);
    for member in focuses.map(|focus| &tree.focuses[focus]) {
        let undefined = |rule, kind, name: &str| {
            (!snapshot.is_defined(kind, name)).then(|| {
                let message = format!("no loaded file defines `{name}`");
                Finding { subject: name.into(), ..member.finding(rule, message) }
            })
        };
        if member.icons.is_empty() {
            findings
                .push(member.finding(FOCUS_ICON_MISSING, format!("`{}` has no icon", member.id)));
        }
        for (icon, _) in &member.icons {
            icons.extend(undefined(FOCUS_ICON_MISSING, Kind::SPRITE, &icon.id));
        }
        shines.extend(missing_shines(snapshot, member.file, member));
        for key in [member.title_key(), &format!("{}_desc", member.title_key())] {
            texts.extend(undefined(FOCUS_LOCALISATION_KEY_MISSING, Kind::LOCALISATION, key));
        }
    }
    for all in [&mut icons, &mut shines, &mut texts] {
        let mut seen = HashSet::new();
        all.retain(|finding| seen.insert(finding.subject.clone()));
    }
    if has_every_layer(snapshot) {
        return [findings, icons, shines, texts].concat();
    }
    // Most trees use the game's art, so each sort of it is one note. Texts are the modder's own.
    let notes = [&icons[..], &shines].into_iter().chain(texts.chunks(1));
    findings.extend(notes.filter_map(note));
    findings
}

/// One note for names that an absent layer may define.
fn note(findings: &[Finding]) -> Option<Finding> {
    let names = findings.iter().take(NAMES_SHOWN).map(|it| format!("`{}`", it.subject));
    let mut names = names.collect::<Vec<_>>().join(", ");
    if findings.len() > NAMES_SHOWN {
        names += &format!(" and {} more", findings.len() - NAMES_SHOWN);
    }
    let message = format!("no loaded file defines {names}, though the absent game may").into();
    Some(Finding { severity: Severity::Info, message, ..findings.first()?.clone() })
}

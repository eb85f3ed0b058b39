//! The findings of a window as a reply gives them.

use std::collections::BTreeMap;

use hashbrown::HashSet;
use hoi4d_tool::Finding;
use serde_json::{Value, json};

use crate::lint::GUI_VALUE_MALFORMED;
use crate::problems::{
    GUI_EXPECTATION_FAILED, GUI_MISSING_FONT, GUI_MISSING_LOCALISATION, GUI_MISSING_SPRITE,
};
use crate::scenario::Scenario;

/// Each once, worst first, and within that one of each code in turn, so that a flood hides nothing.
pub(crate) fn ranked(mut findings: Vec<Finding>) -> Vec<Finding> {
    let (mut seen, mut turns) = (HashSet::new(), BTreeMap::new());
    findings.retain(|it| {
        // One of these stands for all that have its message.
        let is_general =
            [GUI_MISSING_SPRITE, GUI_MISSING_FONT, GUI_MISSING_LOCALISATION, GUI_VALUE_MALFORMED]
                .contains(&it.rule);
        seen.insert((it.code(), it.message.clone(), (!is_general).then_some(it.span)))
    });
    findings.sort_by_cached_key(|finding| {
        let turn = turns.entry((finding.severity, finding.code())).or_insert(0);
        *turn += 1;
        (finding.severity, *turn)
    });
    findings
}

/// The first few, and the count of each code.
pub(crate) fn summary(findings: &[Finding], limit: usize) -> Value {
    let mut counts = BTreeMap::<_, usize>::new();
    findings.iter().for_each(|it| *counts.entry(it.code()).or_default() += 1);
    json!({"findingCounts": counts, "findings": findings.iter().take(limit).map(shown).collect::<Value>()})
}

pub(crate) fn shown(it: &Finding) -> Value {
    json!({"code": it.code(), "severity": it.severity, "element": it.subject, "message": it.message, "path": it.path, "line": it.line})
}

/// Adds what another scenario found, with its name.
pub(crate) fn add_from(findings: &mut Vec<Finding>, more: Vec<Finding>, title: &str) {
    let known: HashSet<_> = findings.iter().map(|it| (it.span, it.message.clone())).collect();
    let is_new = |it: &Finding| {
        it.rule == GUI_EXPECTATION_FAILED || !known.contains(&(it.span, it.message.clone()))
    };
    let is_asset = |it: &Finding| it.rule.category == hoi4d_tool::Category::Reference;
    findings.extend(more.into_iter().filter(is_new).map(|it| match is_asset(&it) {
        true => it,
        false => Finding { message: format!("{} (in {title})", it.message).into(), ..it },
    }));
}

pub(crate) fn expectations(scenarios: &[Scenario], findings: &[Finding]) -> Value {
    let total: usize = scenarios.iter().map(crate::expect::count).sum();
    let failed = findings.iter().filter(|it| it.rule == GUI_EXPECTATION_FAILED).count();
    json!({"expectations": (total > 0).then(|| json!({"passed": failed == 0, "total": total, "failed": failed}))})
}

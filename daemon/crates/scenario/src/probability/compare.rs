//! What differs between two rankings of one scenario.

use hashbrown::HashMap;
use hoi4d_eval::Truth;
use serde_json::{Value, json};

use super::report::{Report, short};
use crate::inputs::{merged, tidy};

/// A candidate on one side.
#[derive(PartialEq)]
struct Standing<'r> {
    fields: Value,
    measure: Option<f64>,
    /// The modifiers that apply, or may.
    modifiers: Vec<&'r str>,
}

fn standings(report: &Report) -> HashMap<&str, Standing<'_>> {
    let standing = |(place, index): (usize, usize)| {
        let candidate = &report.ranking.candidates[index];
        let steps = candidate.weight.steps.iter().filter(|it| it.applies != Truth::No);
        let fields = json!({"rank": place + 1, "eligible": candidate.offered});
        let standing = Standing {
            fields: merged(fields, report.numbers(index)),
            measure: report.measure(index).exact(),
            modifiers: steps.map(|it| it.text.as_str()).collect(),
        };
        (candidate.id.as_str(), standing)
    };
    report.order().into_iter().enumerate().map(standing).collect()
}

fn modifiers_only_in<'r>(own: Option<&Standing<'r>>, other: Option<&Standing<'r>>) -> Vec<&'r str> {
    let modifiers = own.into_iter().flat_map(|it| it.modifiers.iter().copied());
    modifiers.filter(|text| other.is_none_or(|it| !it.modifiers.contains(text))).collect()
}

pub(super) fn difference(before: &Report, after: &Report, limit: usize) -> Value {
    let (olds, news) = (standings(before), standings(after));
    let gone = before.ranking.candidates.iter().filter(|it| !news.contains_key(it.id.as_str()));
    let ids: Vec<&str> =
        after.ranking.candidates.iter().chain(gone).map(|it| it.id.as_str()).collect();
    let changed: Vec<_> = ids.iter().filter(|&id| olds.get(id) != news.get(id)).collect();
    let change = |id: &&&str| {
        let (old, new) = (olds.get(*id), news.get(*id));
        let delta = old.zip(new).and_then(|(old, new)| Some(short(new.measure? - old.measure?)));
        tidy(json!({
            "id": id,
            "before": old.map(|it| &it.fields),
            "after": new.map(|it| &it.fields),
            "delta": delta,
            "modifiersGained": modifiers_only_in(new, old),
            "modifiersLost": modifiers_only_in(old, new),
        }))
    };
    let mut caveats = after.ranking.caveats.clone();
    caveats.gaps.extend(before.ranking.caveats.gaps.clone());
    let unchanged = ids.len() - changed.len();
    let counts =
        json!({"scenario": after.scenario, "changed": changed.len(), "unchanged": unchanged});
    let mut fields = merged(counts, caveats.to_json());
    fields["changes"] = changed.iter().take(limit).map(change).collect();
    fields
}

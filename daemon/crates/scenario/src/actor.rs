//! The country that a source is evidently for, when a scenario with a start names none.

use hoi4d_eval::{Entity, Evaluator, Located, Scenario, Scopes};
use hoi4d_index::Snapshot;
use hoi4d_rules::Kind;
use hoi4d_tool::ToolError;
use serde_json::{Value, json};

/// Also gives the tag, if it was guessed.
pub(crate) fn with_actor(
    snapshot: &Snapshot,
    mut scenario: Scenario,
    id: &str,
    source: &Located<'_>,
) -> Result<(Scenario, Option<String>), ToolError> {
    let is_named = scenario.actor.is_some()
        || scenario.state.contains_key("actor")
        || scenario.scopes.contains_key("ROOT");
    if is_named || scenario.start.is_none() {
        return Ok((scenario, None));
    }
    let guess = own_country(snapshot, &scenario, id, source)?;
    scenario.actor.clone_from(&guess);
    Ok((scenario, guess))
}

pub(crate) fn evaluator_for<'a>(
    snapshot: &'a Snapshot,
    scenario: &Scenario,
    guess: &Option<String>,
) -> Result<Evaluator<'a>, ToolError> {
    let mut evaluator = Evaluator::new(snapshot, scenario)?;
    guess.iter().for_each(|tag| evaluator.assume(&format!("the country is {tag}")));
    Ok(evaluator)
}

/// For a caller who gave no scenario.
pub(crate) fn suggested_scenario(
    snapshot: &Snapshot,
    id: &str,
    source: &Located<'_>,
) -> Result<Value, ToolError> {
    let start = Scenario::at_start(snapshot, None)?;
    let actor = own_country(snapshot, &start, id, source)?;
    Ok(json!({"actor": actor.as_deref().unwrap_or("TAG"), "start": start.start}))
}

/// The one that a focus tree favours, whose tag starts the id or the file's name, or that the
/// source's gate names.
fn own_country(
    snapshot: &Snapshot,
    scenario: &Scenario,
    id: &str,
    source: &Located<'_>,
) -> Result<Option<String>, ToolError> {
    let parent = source.parent().filter(|it| it.node().key_is("focus_tree"));
    let outer = parent.as_ref().unwrap_or(source).node();
    let is_tag = |word: &String| snapshot.is_defined(Kind::COUNTRY_TAG, word);
    let prefixes = [id, source.file.path().stem()]
        .map(|it| it.split(['_', '.', ' ', '-']).next().unwrap_or(it).to_ascii_uppercase());
    let mut prefixes = prefixes.into_iter().filter(is_tag);
    let mut mentioned: Vec<String> = ["country", "allowed", "trigger"]
        .into_iter()
        .filter_map(|key| outer.get(key))
        .flat_map(|gate| gate.descendants())
        .filter(|it| it.key_is("tag") || it.key_is("original_tag"))
        .filter_map(|it| Some(it.resolved()?.text().into()))
        .collect();
    mentioned.dedup();
    let Some(score) = outer.get("country").filter(|_| outer.key_is("focus_tree")) else {
        let only = mentioned.pop().filter(|it| mentioned.is_empty() && is_tag(it));
        return Ok(prefixes.next().or(only));
    };
    let mut evaluator = Evaluator::new(snapshot, scenario)?;
    let scored = mentioned
        .into_iter()
        .chain(prefixes)
        .map(|tag| (evaluator.weigh(score, &Scopes::of(Entity::named(&tag))).interval.low, tag));
    Ok(scored.min_by(|a, b| b.0.total_cmp(&a.0)).map(|it| it.1))
}

//! What a scenario makes of a window's script: conditions, numbers and the rows of lists.
//!
//! Two evaluators run side by side. `known` holds only what the caller said, and gives the answers
//! that are reported. `pictured` also holds what was assumed or generated so that one coherent
//! state can be drawn: having assumed that the first tab is open, it knows that the others are not.

use std::collections::{BTreeMap, BTreeSet};

use hoi4d_eval::{Entity, Evaluator, Fixed, Gap, Reason, Scopes, Truth, Value};
use hoi4d_index::Digest;
use hoi4d_rules::Kind;
use hoi4d_syntax::Node;
use hoi4d_tool::{Object, ToolError};
use serde_json::{Value as Json, json};

use crate::binding::Binding;
use crate::scenario::{Generator, Scenario, State, Unknown};
use crate::window::Window;

const SAMPLE_ROWS: usize = 3;
const FULL_ROWS: usize = 30;
pub(crate) const MAX_ROWS: usize = 1000;
/// Evaluations that the search for facts may spend: on one condition, and on a whole window.
const TRIES_EACH: usize = 48;
const TRIES: usize = 4000;

pub(crate) struct Live<'a> {
    pub(crate) scenario: &'a Scenario,
    known: Evaluator<'a>,
    pub(crate) pictured: Evaluator<'a>,
    /// The facts that only `pictured` has, by their keys in a scenario's `state`.
    pub(crate) assumed: BTreeMap<String, Json>,
    /// What stayed unknown.
    pub(crate) unresolved: BTreeSet<String>,
    /// Off inside what is hidden, which should neither narrow the picture nor be reported.
    pub(crate) is_assuming: bool,
    random: Option<(&'a Generator, fastrand::Rng)>,
    tries: usize,
}

/// Where script is evaluated: in a scripted GUI, and perhaps in a row of its list.
#[derive(Clone)]
pub(crate) struct Site<'a> {
    pub(crate) binding: Option<Binding<'a>>,
    pub(crate) scopes: Scopes,
    pub(crate) row: Option<usize>,
    pub(crate) values: Option<&'a Object>,
}

/// A condition as far as it is known, and as it is drawn.
pub(crate) struct Verdict {
    pub(crate) known: Truth,
    pub(crate) holds: bool,
    /// Whether even the assumed facts leave it open.
    pub(crate) is_open: bool,
}

impl From<bool> for Verdict {
    fn from(holds: bool) -> Verdict {
        Verdict { known: holds.into(), holds, is_open: false }
    }
}

pub(crate) struct Row<'a> {
    value: Value,
    pub(crate) values: Option<&'a Object>,
}

impl<'a> Live<'a> {
    pub(crate) fn new(window: &Window<'a>, scenario: &'a Scenario) -> Result<Live<'a>, ToolError> {
        let (snapshot, mut facts) = (window.snapshot, scenario.facts.clone());
        let mut assumed = BTreeMap::new();
        if facts.actor.is_none() && !facts.state.contains_key("actor") {
            facts.actor = window.likely_actor()?;
            assumed.extend(facts.actor.iter().map(|tag| ("actor".into(), json!(tag))));
        }
        let mut known = Evaluator::new(snapshot, &facts)?;
        for (name, value) in scenario.values.iter().filter(|(name, _)| !is_override(name)) {
            let name = name.trim_start_matches('?');
            let (scope, last) = name.split_at(name.rfind('.').map_or(0, |dot| dot + 1));
            if !value.is_object() && !snapshot.is_defined(Kind::SCRIPTED_LOCALISATION, last) {
                let key = known.key(&format!("{scope}variable.{last}"));
                known.declare_json(&key, value)?;
            }
        }
        let random = scenario.generator.as_ref().map(|(generator, number)| {
            let seed = Digest::of_value(&(generator.seed.to_string(), number)).to_string();
            let seed = u64::from_str_radix(&seed[..16], 16).unwrap_or_default();
            (generator, fastrand::Rng::with_seed(seed))
        });
        let (pictured, unresolved) = (known.clone(), BTreeSet::new());
        Ok(Live {
            scenario,
            known,
            pictured,
            assumed,
            unresolved,
            is_assuming: true,
            random,
            tries: TRIES,
        })
    }

    pub(crate) fn check(&self) -> Result<(), ToolError> {
        self.known.check()
    }

    /// Where a scripted GUI's own script runs. A selected country or state is the scenario's `THIS`.
    pub(crate) fn site(&self, binding: Option<Binding<'a>>) -> Site<'a> {
        let mut scopes = self.known.scopes();
        let context = binding.as_ref().map_or("", |it| &it.context);
        let has_target = ["selected_", "_mapicon", "_target"].iter().any(|it| context.contains(it));
        if has_target && !self.scenario.facts.scopes.contains_key("THIS") {
            scopes = scopes.enter(Entity::Unknown(Reason::other("give `scopes.THIS`")));
        }
        Site { binding, scopes, row: None, values: None }
    }

    /// What the caller gave for a key, in this row or else for the whole window.
    pub(crate) fn given(&self, site: &Site<'a>, key: &str) -> Option<&'a Json> {
        site.values.and_then(|values| values.get(key)).or_else(|| self.scenario.values.get(key))
    }

    pub(crate) fn decide(&mut self, block: Node<'_>, scopes: &Scopes) -> Verdict {
        let known = self.known.test(block, scopes);
        let mut pictured = self.pictured.test(block, scopes);
        let policy = self.scenario.unknown.unwrap_or_default();
        let is_open = pictured.known().is_none() && self.is_assuming;
        if is_open && self.random.is_some() {
            pictured = self.generate(block, scopes);
        } else if is_open && policy == Unknown::Assume {
            let allowed = TRIES_EACH.min(self.tries);
            let (mut left, mut facts) = (allowed, Vec::new());
            if let Some(found) =
                satisfy(self.pictured.clone(), block, scopes, &mut facts, &mut left)
            {
                (self.pictured, pictured) = (found, Truth::Yes);
                self.assumed.extend(facts);
            }
            self.tries -= allowed - left;
        }
        self.unresolved.extend(pictured.reason().filter(|_| is_open).map(Reason::to_string));
        let holds = pictured.known().unwrap_or(policy != Unknown::Hide);
        Verdict { known, holds, is_open: pictured.known().is_none() }
    }

    fn generate(&mut self, block: Node<'_>, scopes: &Scopes) -> Truth {
        let mut tried = BTreeSet::new();
        loop {
            let truth = self.pictured.test(block, scopes);
            let open =
                truth.reason().into_iter().flat_map(facts_in).find(|&it| !tried.contains(it));
            let Some(key) = open.filter(|_| tried.len() < TRIES_EACH) else { return truth };
            let value = if key.contains("variable.") { self.filler() } else { None };
            let chance =
                self.random.as_mut().map(|(it, random)| random.f64() < it.true_probability);
            self.assume(key, value.unwrap_or(json!(chance)));
            tried.insert(key.to_string());
        }
    }

    /// A number for a variable that is not known, if the scenario asks for one.
    fn filler(&mut self) -> Option<Json> {
        let range = self.random.as_ref().map(|(it, _)| (it.numeric_minimum, it.numeric_maximum));
        let (low, high) = range.unwrap_or((0.0, 100.0));
        let number = match self.scenario.state() {
            State::MinimumValue => low,
            State::MaximumValue => high,
            _ => {
                let number = low + self.random.as_mut()?.1.f64() * (high - low);
                if high - low > 2.0 { number.round() } else { number }
            }
        };
        Some(Value::Number(Fixed::of(number)).to_json())
    }

    fn assume(&mut self, key: &str, value: Json) {
        let fact = self.pictured.key(key);
        self.pictured.declare(&fact, Value::from_json(&value));
        self.assumed.insert(key.into(), value);
    }

    pub(crate) fn value(&mut self, text: &str, site: &Site<'a>) -> Value {
        if let Some(given) = site.values.and_then(|values| values.get(text)) {
            return Value::from_json(given);
        }
        let mut value = self.pictured.value(text, &site.scopes);
        if let Some(reason) = value.reason().filter(|_| self.is_assuming).cloned() {
            let Some(filler) = self.filler() else {
                self.unresolved.insert(reason.to_string());
                return value;
            };
            value = Value::from_json(&filler);
            if let Some(key) = facts_in(&reason).find(|key| key.contains("variable.")) {
                self.assume(key, filler);
            }
        }
        value
    }

    pub(crate) fn number(&mut self, text: &str, site: &Site<'a>) -> Option<f64> {
        self.value(text, site).number().ok().map(Fixed::to_f64)
    }

    pub(crate) fn text_sample(&mut self) -> Option<String> {
        let (generator, random) = self.random.as_mut()?;
        random.choice(&generator.text_samples).cloned()
    }

    /// The rows of a list, and whether they are only samples. `room` is how many fit, if it is known.
    pub(crate) fn rows(
        &mut self,
        name: &str,
        list: Option<Node<'_>>,
        room: Option<usize>,
        site: &Site<'a>,
    ) -> (Vec<Row<'a>>, bool) {
        let sample = || Value::Unknown(Reason::other(format!("the rows of `{name}` are samples")));
        let samples = |count| (0..count).map(|_| Row { value: sample(), values: None }).collect();
        let state = self.scenario.state();
        let row = |given: &'a Json| Row {
            value: Some(given)
                .filter(|it| !it.is_object())
                .or(given.get("value"))
                .map_or_else(sample, Value::from_json),
            values: given.as_object(),
        };
        let array = list.and_then(|it| it.text_of("array"));
        let given =
            [Some(name), array.as_deref()].into_iter().find_map(|it| self.scenario.lists.get(it?));
        match (given, array) {
            _ if state == State::EmptyList => (Vec::new(), false),
            (Some(Json::Array(rows)), _) => {
                (rows.iter().take(MAX_ROWS + 1).map(row).collect(), false)
            }
            (Some(count), _) => {
                (samples(count.as_u64().map_or(0, |it| it as usize).min(MAX_ROWS + 1)), false)
            }
            (None, None) => (Vec::new(), false),
            (None, Some(array)) => match self.pictured.array(&array, &site.scopes) {
                Ok(values) => {
                    let values = values.iter().take(MAX_ROWS + 1).cloned();
                    (values.map(|value| Row { value, values: None }).collect(), false)
                }
                Err(reason) => {
                    self.unresolved.insert(reason.to_string());
                    let count = match &mut self.random {
                        _ if state == State::FullList => room.unwrap_or(FULL_ROWS).min(MAX_ROWS),
                        Some((it, random)) => random.usize(
                            it.list_rows_minimum..=it.list_rows_maximum.max(it.list_rows_minimum),
                        ),
                        None => SAMPLE_ROWS,
                    };
                    (samples(count), true)
                }
            },
        }
    }

    /// Sets a row's temporary variables, and gives the site of its elements.
    pub(crate) fn enter_row(
        &mut self,
        list: Option<Node<'_>>,
        (number, row): (usize, &Row<'a>),
        site: &Site<'a>,
    ) -> Site<'a> {
        let name =
            |key, usual: &'static str| list.and_then(|it| it.text_of(key)).unwrap_or(usual.into());
        for evaluator in [&mut self.known, &mut self.pictured] {
            evaluator.set_temporary(&name("value", "v"), row.value.clone());
            evaluator.set_temporary(&name("index", "i"), Value::whole(number));
            for (key, value) in row.values.into_iter().flatten() {
                evaluator.set_temporary(key, Value::from_json(value));
            }
        }
        let changes = list.and_then(|it| it.boolean_of("change_scope")) == Some(true);
        let scopes =
            if changes { site.scopes.enter(row.value.entity()) } else { site.scopes.clone() };
        Site { binding: site.binding.clone(), scopes, row: Some(number), values: row.values }
    }
}

fn is_override(key: &str) -> bool {
    [".visible", ".enabled", ".image", ".frame", ".x", ".y", ".text"]
        .iter()
        .any(|ending| key.strip_suffix(ending).is_some_and(|owner| owner != "global"))
}

fn facts_in(reason: &Reason) -> impl Iterator<Item = &str> {
    reason.gaps().iter().filter_map(|gap| match gap {
        Gap::Fact(key) if !matches!(&**key, "actor" | "FROM" | "FROM.FROM" | "PREV") => {
            Some(&**key)
        }
        _ => None,
    })
}

/// Looks for facts under which a block holds, one missing fact at a time.
fn satisfy<'a>(
    mut evaluator: Evaluator<'a>,
    block: Node<'_>,
    scopes: &Scopes,
    facts: &mut Vec<(String, Json)>,
    tries: &mut usize,
) -> Option<Evaluator<'a>> {
    *tries = tries.checked_sub(1)?;
    let (truth, steps) = evaluator.traced(|it| it.test(block, scopes));
    let Truth::Unknown(reason) = truth else { return (truth == Truth::Yes).then_some(evaluator) };
    let key = facts_in(&reason).find(|key| facts.iter().all(|(tried, _)| tried != key))?;
    // The innermost trigger that lacks the fact names the values that matter.
    let lacks = |it: &&hoi4d_eval::Step<'_>| {
        it.truth.reason().into_iter().flat_map(facts_in).any(|it| it == key)
    };
    let step = steps.iter().filter(lacks).min_by_key(|it| std::cmp::Reverse(it.depth));
    let fact = evaluator.key(key);
    for value in candidates(step.map_or("", |it| &it.text), &fact) {
        let mut next = evaluator.clone();
        next.declare(&fact, Value::from_json(&value));
        facts.push((key.into(), value));
        if let Some(found) = satisfy(next, block, scopes, facts, tries) {
            return Some(found);
        }
        facts.pop();
    }
    None
}

fn candidates(trigger: &str, fact: &hoi4d_eval::Key) -> Vec<Json> {
    let words: Vec<_> =
        trigger.split([' ', '=', '<', '>', '{', '}', '"']).filter(|it| !it.is_empty()).collect();
    let number = words.iter().find_map(|it| it.parse::<f64>().ok().filter(|it| it.is_finite()));
    match (number, &words[..]) {
        _ if &*fact.family == "array" => Vec::new(),
        (Some(number), _) if !fact.is_flag() => {
            let step = if number.fract() == 0.0 { 1.0 } else { 0.01 };
            [number, number + step, number - step]
                .map(|it| Value::Number(Fixed::of(it)).to_json())
                .into()
        }
        (_, [_, word]) if fact.member.is_empty() && !matches!(*word, "yes" | "no") => {
            vec![json!(word)]
        }
        _ => vec![json!(true), json!(false)],
    }
}

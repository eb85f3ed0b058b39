//! The scenario that a caller gives, and the keys by which it names facts.

use std::collections::BTreeMap;

use hoi4d_index::Snapshot;
use hoi4d_rules::{Kind, Target, is_tag};
use hoi4d_tool::ToolError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::date::Moment;
use crate::families::{
    ARRAY, Class, EVENT_TARGET, FLAG, VARIABLE, canonical, class, is_global, is_single,
};
use crate::triggers::built_in;
use crate::value::is_state;
use crate::world::REST;
use crate::{Date, Entity, Evaluator, Name, Reason, SCENARIO_INVALID, Scopes, Truth, Value};

/// For the `scenario` topic of any tool that takes one.
pub const SCENARIO_HELP: &str = include_str!("scenario_help.md");

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Scenario {
    pub id: Option<String>,
    pub label: Option<String>,
    pub schema_version: Option<String>,
    /// The country that `ROOT` is.
    pub actor: Option<String>,
    /// Fills the facts from the history files at this date.
    pub start: Option<String>,
    pub date: Option<String>,
    /// Facts, by the keys that replies list as missing.
    pub state: BTreeMap<String, Json>,
    pub flags: Vec<String>,
    pub global_flags: Vec<String>,
    /// Whether a flag that is not listed is known to be unset.
    pub closed_flags: bool,
    pub event_targets: BTreeMap<String, Json>,
    /// `FROM`, `PREV`, `event_target:x`, a tag or a state id.
    pub scopes: BTreeMap<String, DeclaredScope>,
    /// The whole of what a loop such as `every_owned_state` visits.
    pub scope_catalogs: BTreeMap<String, Vec<Json>>,
    pub game_rules: BTreeMap<String, String>,
    /// The DLC that is active. A start assumes all of it.
    pub dlc: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct DeclaredScope {
    pub id: Option<Json>,
    pub r#type: Option<String>,
    pub actor: Option<String>,
    pub state: BTreeMap<String, Json>,
    pub flags: Vec<String>,
}

/// Names one fact.
#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    pub entity: Entity,
    pub family: Name,
    pub member: Name,
}

impl Key {
    pub fn new(entity: &Entity, family: &str, member: &str) -> Key {
        Key { entity: entity.clone(), family: family.into(), member: member.into() }
    }

    /// Whether its value is an id, such as an ideology or a game rule's option.
    pub fn holds_an_id(&self) -> bool {
        matches!(&*self.family, "has_game_rule" | EVENT_TARGET)
            || is_single(&self.family) && self.member.is_empty()
    }

    fn with(&self, member: &Value) -> Key {
        Key { member: member.name(), ..self.clone() }
    }

    /// Whether its value is yes or no, as opposed to a number or an id.
    pub fn is_flag(&self) -> bool {
        &*self.family == FLAG
    }
}

impl Scenario {
    /// One country at the mod's default start date.
    pub fn at_start(snapshot: &Snapshot, actor: Option<&str>) -> Result<Scenario, ToolError> {
        let start = Some(crate::start::default_date(snapshot)?);
        Ok(Scenario { actor: actor.map(Into::into), start, ..Scenario::default() })
    }
}

fn moment_of(text: &str) -> Result<Moment, ToolError> {
    let message = || format!("`{text}` is not a date such as 1936.1.1");
    Moment::parse(text).ok_or_else(|| ToolError::new(SCENARIO_INVALID, message()))
}

fn entity_of(id: &Json) -> Entity {
    Value::from_json(id).entity()
}

impl<'a> Evaluator<'a> {
    pub fn new(snapshot: &'a Snapshot, scenario: &Scenario) -> Result<Evaluator<'a>, ToolError> {
        let mut evaluator = Evaluator::empty(snapshot);
        if let Some(start) = &scenario.start {
            evaluator.begin_at(moment_of(start)?, scenario)?;
        }
        evaluator.declare_settings(scenario);
        evaluator.world.flags_are_closed = scenario.closed_flags;
        evaluator.declare_scopes(scenario)?;
        if let Some(date) = &scenario.date {
            evaluator.write(&Entity::Global, "date", "", moment_of(date)?.date.value());
        }
        let root = evaluator.scopes.root.clone();
        let mut facts = vec![(root, &scenario.state, &scenario.flags)];
        let none = BTreeMap::new();
        facts.push((Entity::Global, &none, &scenario.global_flags));
        for (name, scope) in &scenario.scopes {
            facts.push((evaluator.entity(name, &evaluator.scopes()), &scope.state, &scope.flags));
        }
        let mut declared = Vec::new();
        for (entity, state, flags) in facts {
            flags.iter().for_each(|flag| evaluator.write(&entity, FLAG, flag, Value::YES));
            for (key, value) in state {
                declared.push((evaluator.key_of(&entity, key), value));
            }
        }
        // A summary such as `has_war` goes last, since writing its parts would put it in doubt.
        declared.sort_by_key(|(key, _)| class(&key.family));
        for (key, value) in declared {
            if !evaluator.could_be_read(&key.family) {
                let key = evaluator.spell(&key);
                evaluator.assume(&format!("`{key}` in `state` is no trigger, and changes nothing"));
            }
            evaluator.declare_json(&key, value)?;
        }
        for (name, members) in &scenario.scope_catalogs {
            let key = evaluator.key(crate::populations::population_name(name).unwrap_or(name));
            evaluator.declare_json(&key, &Json::from(members.clone()))?;
        }
        evaluator.check()?;
        Ok(evaluator)
    }

    pub(crate) fn declare_settings(&mut self, scenario: &Scenario) {
        for (rule, option) in &scenario.game_rules {
            self.write(&Entity::Global, "has_game_rule", rule, Value::Word(option.as_str().into()));
        }
        if let Some(active) = &scenario.dlc {
            self.write(&Entity::Global, "has_dlc", REST, Value::Unset);
            active.iter().for_each(|name| self.write(&Entity::Global, "has_dlc", name, Value::YES));
        }
    }

    fn declare_scopes(&mut self, scenario: &Scenario) -> Result<(), ToolError> {
        let identity = |name: &str| {
            let scope = scenario.scopes.get(name)?;
            let id = scope.id.as_ref().map(entity_of);
            match (id, scope.actor.as_deref()) {
                (None | Some(Entity::Character(_)), Some(actor)) => Some(Entity::named(actor)),
                (Some(Entity::Character(_)), _) if scope.r#type.as_deref() != Some("character") => {
                    None
                }
                (id, _) => id,
            }
        };
        let bound = |name: &str| {
            let in_state = scenario.state.get(name).map(entity_of);
            let has_facts = scenario.scopes.contains_key(name)
                || scenario
                    .state
                    .keys()
                    .any(|key| key.strip_prefix(name).is_some_and(|rest| rest.starts_with('.')));
            identity(name).or(in_state).or_else(|| has_facts.then(|| Entity::named(name)))
        };
        let actor = scenario.actor.as_deref().or_else(|| scenario.state.get("actor")?.as_str());
        let root = match actor {
            Some(actor) => self.actor(actor)?,
            None => identity("ROOT").unwrap_or_else(|| Entity::named("ROOT")),
        };
        self.scopes = Scopes::of(root);
        for (slot, name) in self.scopes.from.iter_mut().zip(["FROM", "FROM.FROM"]) {
            *slot = bound(name).unwrap_or_else(|| slot.clone());
        }
        if let Some(previous) = bound("PREV") {
            self.scopes = self.scopes.with_this(previous).enter(self.scopes.root.clone());
        }
        if let Some(this) = identity("THIS") {
            self.scopes = self.scopes.with_this(this);
        }
        for (name, id) in &scenario.event_targets {
            self.write(&Entity::Global, EVENT_TARGET, name, entity_of(id).into());
        }
        for name in scenario.scopes.keys() {
            if let Some((target, entity)) = name.strip_prefix("event_target:").zip(bound(name)) {
                self.write(&Entity::Global, EVENT_TARGET, target, entity.into());
            }
        }
        Ok(())
    }

    fn actor(&mut self, given: &str) -> Result<Entity, ToolError> {
        let tag = given.to_ascii_uppercase();
        let is_other = is_state(given) || self.snapshot.is_defined(Kind::CHARACTER, given);
        if !is_tag(&tag) {
            if self.world.is_start && !is_other {
                let message =
                    format!("the actor `{given}` is not a tag, a state id or a character");
                return Err(ToolError::new(SCENARIO_INVALID, message));
            }
            return Ok(Entity::named(given));
        }
        let is_complete =
            self.snapshot.has_game() || self.snapshot.is_replaced("common/country_tags");
        if self.world.is_start && is_complete && !self.snapshot.is_defined(Target::COUNTRY, &tag) {
            return Err(ToolError::new(SCENARIO_INVALID, format!("there is no country `{given}`"))
                .suggest(self.snapshot.near_names(&[Kind::COUNTRY_TAG], &tag, 3)));
        }
        Ok(match self.country(&tag, &self.scopes()) {
            Entity::Nobody | Entity::Unknown(_) => {
                if self.world.is_start {
                    self.assume(&format!(
                        "the alias {tag} names no country yet, so it has no history"
                    ));
                }
                Entity::named(tag)
            }
            known => known,
        })
    }

    /// Reads a key such as `variable.x`, `GER.has_war` or `global.flag.x`.
    pub fn key(&mut self, text: &str) -> Key {
        self.key_of(&self.scopes.root.clone(), text)
    }

    fn key_of(&mut self, owner: &Entity, text: &str) -> Key {
        let (mut entity, mut rest) = (owner.clone(), text);
        let is_scope = |word: &str| {
            matches!(word, "ROOT" | "FROM" | "PREV" | "THIS" | "global")
                || is_tag(word)
                || word.parse::<u32>().is_ok()
                || word.starts_with("event_target:")
                || self.snapshot.is_defined(Kind::CHARACTER, word)
        };
        let mut prefix = 0;
        while let Some((word, after)) = rest.split_once('.').filter(|(word, _)| is_scope(word)) {
            (prefix, rest) = (prefix + word.len() + 1, after);
        }
        if prefix > 0 {
            entity = self.entity(&text[..prefix - 1], &self.scopes());
        }
        let (family, member) = rest.split_once(['.', ':']).unwrap_or((rest, ""));
        let family = match family {
            "global_flag" | "has_global_flag" => {
                entity = Entity::Global;
                FLAG
            }
            "has_event_target" => EVENT_TARGET,
            _ if member.is_empty() && self.is_ideology(family) => {
                return Key { entity, family: "popularity".into(), member: family.into() };
            }
            _ if member.is_empty() && self.is_script_variable(family) => {
                return Key { entity, family: VARIABLE.into(), member: family.into() };
            }
            _ => canonical(family),
        };
        let entity = if is_global(family) { Entity::Global } else { entity };
        Key { entity, family: family.into(), member: member.into() }
    }

    /// Whether the game or the mod knows the word, so that some script could ask about it.
    fn could_be_read(&self, family: &str) -> bool {
        matches!(family, "FROM" | "PREV" | "actor" | "focus")
            || class(family) != Class::Other
            || built_in(family).or_else(|| built_in(&format!("any_{family}"))).is_some()
            || Kind::VARIABLE.is_built_in(family)
            || self.snapshot.definitions_like(family).next().is_some()
            || self.snapshot.references_like(family).next().is_some()
    }

    /// A bare word that only a script's variable could be.
    fn is_script_variable(&self, word: &str) -> bool {
        canonical(word) == word
            && class(word) == Class::Other
            && built_in(word).is_none()
            && !Kind::VARIABLE.is_built_in(word)
            && self.snapshot.is_defined(Kind::VARIABLE, word)
    }

    /// The shortest key for a fact.
    pub fn spell(&self, key: &Key) -> String {
        let is_plain = key.entity == self.scopes.root || is_global(&key.family);
        let owner = key.entity.name().filter(|_| !is_plain).unwrap_or_default();
        let parts = [owner, &key.family, &key.member].into_iter().filter(|part| !part.is_empty());
        parts.collect::<Vec<_>>().join(".")
    }

    pub fn read(&mut self, key: &Key) -> Value {
        let Key { entity, family, member } = key;
        let as_array =
            self.stated(entity, ARRAY, member).filter(|it| matches!(it, Value::Array(_)));
        match as_array {
            Some(array) if &**family == VARIABLE => array,
            _ if &**family == "has_idea" && !member.is_empty() => {
                self.has_idea(entity, member).into()
            }
            _ => match self.derived(entity, family, &Entity::named(member.clone())) {
                Some(truth) => truth.into(),
                None => self.fact(entity, family, member),
            },
        }
    }

    pub fn declare_json(&mut self, key: &Key, value: &Json) -> Result<(), ToolError> {
        match (&*key.family, value) {
            ("FROM" | "PREV" | "actor", _) => {}
            ("date" | "has_start_date", Json::String(date)) => {
                self.declare(key, moment_of(date)?.date.value())
            }
            (_, Json::Object(_)) if !key.member.is_empty() => {
                let message = format!("`{}` cannot hold an object", self.spell(key));
                return Err(ToolError::new(SCENARIO_INVALID, message));
            }
            (_, Json::Object(members)) => {
                for (member, value) in members {
                    self.declare_json(
                        &Key { member: member.as_str().into(), ..key.clone() },
                        value,
                    )?;
                }
            }
            ("has_game_rule", Json::String(option)) => {
                self.declare(key, Value::Word(option.as_str().into()))
            }
            _ => self.declare(key, Value::from_json(value)),
        }
        Ok(())
    }

    /// States a fact. A list gives the whole of a set, and a set that is unset is empty.
    pub fn declare(&mut self, key: &Key, value: Value) {
        let Key { entity, family, member } = key;
        match &value {
            Value::Word(text)
                if family == "date"
                    && let Some(date) = Date::parse(text) =>
            {
                self.write(entity, family, member, date.value())
            }
            Value::Array(_) if &**family == VARIABLE => self.write(entity, ARRAY, member, value),
            Value::Unset if member.is_empty() && !is_single(family) => {
                self.reconcile(entity, family, Truth::No);
                self.declare(key, Value::Array(Default::default()));
            }
            Value::Array(items) if member.is_empty() => {
                for old in
                    entity.name().map(|name| self.world.members(name, family)).unwrap_or_default()
                {
                    self.write(entity, family, &old, Value::Unset);
                }
                self.write(entity, family, REST, Value::Unset);
                items.iter().for_each(|item| self.declare(&key.with(item), Value::YES));
            }
            Value::Word(_) | Value::Scope(_)
                if member.is_empty() && !is_single(family) && class(family) < Class::Other =>
            {
                self.declare(&key.with(&value), Value::YES);
            }
            _ if &**family == "has_idea" => self.hold_idea(entity, member, value),
            _ => {
                self.reconcile(entity, family, value.is_set());
                self.write(entity, family, member, value);
            }
        }
    }

    /// Brings the parts of a declared summary, such as `has_war`, into line with it.
    fn reconcile(&mut self, entity: &Entity, summary: &str, holds: Truth) {
        let part = match summary {
            "has_war" => "has_war_with",
            "is_subject" => "overlord",
            "is_in_faction" => "faction_leader",
            _ => return,
        };
        if holds.known().is_some()
            && self.derived(entity, summary, &Entity::Nobody) == Some(holds.clone())
        {
            return;
        }
        let unknown: Reason = self.missing(entity, part, "");
        let Some(name) = entity.name() else { return };
        let value = if holds == Truth::No { Value::Unset } else { Value::Unknown(unknown) };
        self.world.set(name, part, REST, value);
    }
}

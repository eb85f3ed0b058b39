//! The state of one evaluation: its world, its temporary variables and its limits. Every read and
//! write of a fact goes through here.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;
use hoi4d_index::{Definition, Snapshot, SourceError, SourceFile};
use hoi4d_rules::Kind;
use hoi4d_syntax::{Node, Script};
use hoi4d_tool::ToolError;

use crate::effects::Timer;
use crate::families::{dependants, inverse, is_global, is_single};
use crate::shortcuts::Shortcuts;
use crate::world::{REST, World};
use crate::{EVALUATION_LIMIT, Entity, Key, Name, Reason, Scopes, Truth, Value};

/// Commands that one evaluator may run: some seconds of work.
pub(crate) const FUEL: u64 = 20_000_000;
/// Blocks and calls inside one another.
const MAX_DEPTH: u32 = 200;

/// Clone it to try something and keep the original.
#[derive(Clone)]
pub struct Evaluator<'a> {
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) world: World,
    pub(crate) scopes: Scopes,
    /// Variables under their name, and arrays under their name and `^`.
    pub(crate) temporaries: HashMap<Name, Value>,
    /// Why the script that is running may not really run.
    pub(crate) doubt: Option<Reason>,
    /// Counts writes that changed something, so that a loop of unknown length can settle.
    pub(crate) writes: u64,
    pub(crate) timers: Vec<Timer>,
    pub(crate) days_passed: i64,
    /// Events that were fired under doubt and are still running.
    pub(crate) firing: Vec<Name>,
    /// Whether history is being read. What is not modelled is then passed over.
    pub(crate) starting: bool,
    pub(crate) assumptions: BTreeSet<Name>,
    pub(crate) unmodelled: BTreeSet<Name>,
    pub(crate) journal: Option<Vec<Change>>,
    pub(crate) trace: Option<Vec<Step<'a>>>,
    /// The scripted trigger's file, while one runs.
    pub(crate) file: Option<SourceFile<'a>>,
    pub(crate) depth: u32,
    pub(crate) fuel: u64,
    pub(crate) failure: Option<ToolError>,
    /// Shared with clones, which repeat an evaluation with other facts.
    pub(crate) found: Rc<RefCell<Found<'a>>>,
    pub(crate) shortcuts: Rc<RefCell<Shortcuts>>,
}

/// The definitions that were looked for, by kind and id.
type Found<'a> = HashMap<Kind, HashMap<Name, Option<Located<'a>>>>;

/// A block, with the script that holds it.
#[derive(Clone)]
pub struct Located<'a> {
    pub file: SourceFile<'a>,
    script: Arc<Script>,
    index: u32,
}

impl<'a> Located<'a> {
    pub fn of(definition: Definition<'a>) -> Result<Located<'a>, SourceError> {
        let script = definition.file.script()?;
        let index = script.node_at(definition.span()).map_or(0, Node::index);
        Ok(Located { file: definition.file, script, index })
    }

    pub fn node(&self) -> Node<'_> {
        self.script.node(self.index)
    }

    /// Another entry of the same file.
    pub fn at(&self, node: Node<'_>) -> Located<'a> {
        Located { index: node.index(), ..self.clone() }
    }

    /// The entry that holds it, unless it stands at the top of its file.
    pub fn parent(&self) -> Option<Located<'a>> {
        let path = self.script.path_to(self.node().span().start);
        let index = path.map(Node::index).take_while(|&index| index != self.index).last()?;
        Some(Located { index, ..self.clone() })
    }
}

/// One trigger that was evaluated. A block comes before its children.
#[derive(Clone, Debug)]
pub struct Step<'a> {
    pub depth: u32,
    /// The trigger on one line, cut if it is long.
    pub text: String,
    pub truth: Truth,
    /// The scripted trigger's file. Nothing for the block that the caller gave.
    pub file: Option<SourceFile<'a>>,
    pub offset: u32,
}

/// One write to a fact.
#[derive(Clone, Debug)]
pub struct Change {
    pub key: Key,
    pub before: Value,
    pub after: Value,
}

impl<'a> Evaluator<'a> {
    pub(crate) fn empty(snapshot: &'a Snapshot) -> Evaluator<'a> {
        Evaluator {
            snapshot,
            world: World::default(),
            scopes: Scopes::of(Entity::named("ROOT")),
            temporaries: HashMap::new(),
            doubt: None,
            writes: 0,
            timers: Vec::new(),
            days_passed: 0,
            firing: Vec::new(),
            starting: false,
            assumptions: BTreeSet::new(),
            unmodelled: BTreeSet::new(),
            journal: None,
            trace: None,
            file: None,
            depth: 0,
            fuel: FUEL,
            failure: None,
            found: Rc::default(),
            shortcuts: Rc::default(),
        }
    }

    /// `ROOT` and `THIS` are the scenario's actor, and `FROM` is what it declares.
    pub fn scopes(&self) -> Scopes {
        self.scopes.clone()
    }

    /// Whether the facts came from history.
    pub fn is_start(&self) -> bool {
        self.world.is_start
    }

    /// Fails if evaluation was cut short. Every answer since then has been unknown.
    pub fn check(&self) -> Result<(), ToolError> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Takes it that no country, state or other scope has this flag.
    pub fn know_unset(&mut self, flag: &str) {
        self.world.unset_flags.push(flag.into());
    }

    /// Restores the allowance of work, for a caller that repeats a bounded evaluation.
    pub fn refuel(&mut self) {
        self.fuel = FUEL;
    }

    /// What the answers so far took for granted.
    pub fn assumptions(&self) -> impl Iterator<Item = &str> {
        self.assumptions.iter().map(|text| &**text)
    }

    /// The effects that ran without being modelled.
    pub fn unmodelled(&self) -> impl Iterator<Item = &str> {
        self.unmodelled.iter().map(|text| &**text)
    }

    /// Gives the writes since the last call. None are kept before the first.
    pub fn take_changes(&mut self) -> Vec<Change> {
        self.journal.replace(Vec::new()).unwrap_or_default()
    }

    /// Temporary variables last until this is called, as they do to the end of a game's block.
    pub fn clear_temporaries(&mut self) {
        self.temporaries.clear();
    }

    pub fn set_temporary(&mut self, name: &str, value: Value) {
        let value = self.under_doubt(self.temporaries.get(name), value);
        self.writes += u64::from(differs(self.temporaries.get(name), &value));
        self.temporaries.insert(name.into(), value);
    }

    /// The definition that the game uses.
    pub fn find(&mut self, kind: Kind, id: &str) -> Option<Located<'a>> {
        if let Some(found) = self.found.borrow().get(&kind).and_then(|ids| ids.get(id)) {
            return found.clone();
        }
        let found = self.loaded(self.snapshot.definition(kind, id).map(Located::of).transpose())?;
        self.found.borrow_mut().entry(kind).or_default().insert(id.into(), found.clone());
        found
    }

    /// The same for a kind that has no constant.
    pub(crate) fn find_named(&mut self, kind: &str, id: &str) -> Option<Located<'a>> {
        self.find(Kind::named(kind)?, id)
    }

    pub(crate) fn loaded<T>(&mut self, read: Result<T, SourceError>) -> Option<T> {
        read.map_err(|error| self.failure.get_or_insert(error.into())).ok()
    }

    pub fn assume(&mut self, text: &str) {
        if !self.starting && !self.assumptions.contains(text) {
            self.assumptions.insert(text.into());
        }
    }

    pub(crate) fn stop(&mut self, message: String) {
        self.failure.get_or_insert_with(|| ToolError::new(EVALUATION_LIMIT, message));
    }

    /// Runs one command, if the limits allow.
    pub(crate) fn step<T>(
        &mut self,
        name: &str,
        run: impl FnOnce(&mut Self) -> T,
    ) -> Result<T, Reason> {
        if self.depth >= MAX_DEPTH {
            self.stop(format!("script nests or recurses more than {MAX_DEPTH} deep, at `{name}`"));
        } else if self.fuel == 0 {
            self.stop(format!("script ran more than {FUEL} commands, the last being `{name}`"));
        }
        if self.failure.is_some() {
            return Err(Reason::other("evaluation was cut short"));
        }
        (self.fuel, self.depth) = (self.fuel - 1, self.depth + 1);
        let result = run(self);
        self.depth -= 1;
        Ok(result)
    }

    /// Charges for work that is not a command, such as listing a collection.
    pub(crate) fn spend(&mut self, work: usize) {
        self.fuel = self.fuel.saturating_sub(work as u64 / 4);
    }

    /// Runs script that, if there is a `doubt`, may not really run.
    pub(crate) fn perhaps<T>(
        &mut self,
        doubt: Option<&Reason>,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let Some(doubt) = doubt else { return run(self) };
        let outer = self.doubt.clone();
        Reason::gather(&mut self.doubt, doubt);
        let result = run(self);
        self.doubt = outer;
        result
    }

    fn under_doubt(&self, before: Option<&Value>, after: Value) -> Value {
        match &self.doubt {
            Some(doubt) if before != Some(&after) => Value::Unknown(doubt.clone()),
            _ => after,
        }
    }

    /// A fact, if anything was stated about it.
    pub(crate) fn stated(&self, entity: &Entity, family: &str, member: &str) -> Option<Value> {
        let entity = if is_global(family) { &Entity::Global } else { entity };
        match entity {
            Entity::Nobody => Some(Value::Unset),
            known => self.world.get(known.name()?, family, member),
        }
    }

    pub(crate) fn fact(&self, entity: &Entity, family: &str, member: &str) -> Value {
        let stated = self.stated(entity, family, member);
        stated.unwrap_or_else(|| Value::Unknown(self.missing(entity, family, member)))
    }

    /// Names a fact by the key that would declare it.
    pub(crate) fn missing(&self, entity: &Entity, family: &str, member: &str) -> Reason {
        let entity = if is_global(family) { &Entity::Global } else { entity };
        if let Entity::Unknown(reason) = entity {
            return reason.clone();
        }
        let member = if member == REST { "" } else { member };
        let key = Key::new(entity, family, member);
        Reason::fact(self.spell(&key))
    }

    /// Writes a fact, and the other end of a relation with it.
    pub(crate) fn write(&mut self, entity: &Entity, family: &str, member: &str, value: Value) {
        let Some(inverse) = inverse(family).filter(|_| member != REST) else {
            return self.write_one(entity, family, member, value);
        };
        for dependant in if self.starting { &[] } else { dependants(family) } {
            self.world.doubt(dependant, REST, &Reason::other(format!("`{family}` has changed")));
        }
        if is_single(family) {
            if let Some(before) = self.stated(entity, family, "") {
                self.relate(&before.entity(), inverse, entity, Truth::No);
            }
            self.relate(&value.entity(), inverse, entity, Truth::Yes);
        } else if is_single(inverse) {
            let other = Entity::named(member);
            let is_ours = || self.fact(&other, inverse, "").entity().same(entity) == Truth::Yes;
            match value.is_set() {
                Truth::Yes => self.write(&other, inverse, "", entity.clone().into()),
                _ if is_ours() => self.write_one(&other, inverse, "", value.clone()),
                _ => {}
            }
        } else {
            self.relate(&Entity::named(member), inverse, entity, value.is_set());
        }
        self.write_one(entity, family, member, value);
    }

    fn relate(&mut self, entity: &Entity, family: &str, other: &Entity, holds: Truth) {
        match other {
            Entity::Unknown(reason) => {
                self.write_one(entity, family, REST, Value::Unknown(reason.clone()))
            }
            _ => other.name().into_iter().for_each(|name| {
                self.write_one(entity, family, name, holds.clone().into());
            }),
        }
    }

    /// Puts `other` into, or takes it out of, one of an entity's sets.
    pub(crate) fn link(&mut self, entity: &Entity, family: &str, other: &Entity, holds: bool) {
        match (other.name(), inverse(family)) {
            (Some(name), _) => self.write(entity, family, name, Truth::from(holds).into()),
            (None, inverse) => {
                self.relate(entity, family, other, holds.into());
                if let (Some(inverse), Entity::Unknown(reason)) = (inverse, other) {
                    self.world.doubt(inverse, REST, reason);
                }
            }
        }
    }

    fn write_one(&mut self, entity: &Entity, family: &str, member: &str, value: Value) {
        let entity = if is_global(family) { &Entity::Global } else { entity };
        if let Entity::Unknown(reason) = entity {
            return self.world.doubt(family, member, reason);
        }
        let Some(name) = entity.name() else { return };
        let before = self.world.get(name, family, member);
        let after = self.under_doubt(before.as_ref().filter(|_| member != REST), value);
        self.writes += u64::from(differs(before.as_ref(), &after));
        if self.journal.is_some() {
            let before = self.fact(entity, family, member);
            let member = if member == REST { "" } else { member };
            let key = Key::new(entity, family, member);
            self.journal.get_or_insert_default().push(Change { key, before, after: after.clone() });
        }
        self.world.set(name, family, member, after);
    }
}

/// One unknown is as good as another.
fn differs(before: Option<&Value>, after: &Value) -> bool {
    !matches!((before, after), (Some(Value::Unknown(_)), Value::Unknown(_)))
        && before != Some(after)
}

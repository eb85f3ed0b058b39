//! The state of one evaluation: its world, its temporary variables and its limits.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use hashbrown::HashMap;
use hoi4d_index::{Snapshot, SourceFile};
use hoi4d_rules::Kind;
use hoi4d_tool::ToolError;

use crate::families::Class;
use crate::shortcuts::Shortcuts;
use crate::time::Timer;
use crate::world::World;
use crate::{Change, EVALUATION_LIMIT, Entity, Located, Name, Reason, Scopes, Truth, Value};

/// Commands that one evaluator may run: some seconds of work.
pub(crate) const FUEL: u64 = 20_000_000;
/// Those that may go to exploring: some tens of milliseconds.
const EXPLORING_FUEL: u64 = 150_000;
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
    /// The event that is running, with those before it in its chain and those that it has fired.
    pub(crate) firing: Vec<(Name, Scopes)>,
    /// The scripted effects that are running.
    pub(crate) calling: Vec<Name>,
    /// The part of `fuel` that is left for [`Evaluator::explore`]. Nothing while that runs.
    exploring_fuel: Option<u64>,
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
            calling: Vec::new(),
            exploring_fuel: Some(EXPLORING_FUEL),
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
        (self.fuel, self.exploring_fuel) = (FUEL, Some(EXPLORING_FUEL));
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

    /// The definition that the game uses.
    pub fn find(&mut self, kind: Kind, id: &str) -> Option<Located<'a>> {
        if let Some(found) = self.found.borrow().get(&kind).and_then(|ids| ids.get(id)) {
            return found.clone();
        }
        let read = self.snapshot.definition(kind, id).map(Located::of).transpose();
        let found = read.map_err(|error| self.failure.get_or_insert(error.into())).ok()?;
        self.found.borrow_mut().entry(kind).or_default().insert(id.into(), found.clone());
        found
    }

    pub fn assume(&mut self, text: &str) {
        if !self.starting && !self.assumptions.contains(text) {
            self.assumptions.insert(text.into());
        }
    }

    pub(crate) fn stop(&mut self, message: String) {
        self.failure.get_or_insert_with(|| ToolError::new(EVALUATION_LIMIT, message));
    }

    /// Takes back a stop at a limit, for a caller that can go on by doubting what was left undone.
    pub(crate) fn take_stop(&mut self) -> Option<ToolError> {
        self.failure.take_if(|failure| failure.is(EVALUATION_LIMIT))
    }

    /// Runs one command, if the limits allow.
    pub(crate) fn step<T>(
        &mut self,
        name: &str,
        run: impl FnOnce(&mut Self) -> T,
    ) -> Result<T, Reason> {
        if self.depth >= MAX_DEPTH {
            self.stop(format!(
                "script nests or recurses more than {MAX_DEPTH} deep, at `{name:.80}`"
            ));
        } else if self.fuel == 0 {
            self.stop(format!("script does more work than {FUEL} commands, at `{name:.80}`"));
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

    /// Charges for memory that is kept, so that the limit on work also bounds it, at 160 MB.
    pub(crate) fn allot(&mut self, bytes: usize) {
        self.spend(bytes / 2);
    }

    /// Runs script only to find what it could change, as an event's or an endless loop's. If that
    /// takes too long, it could change anything.
    pub(crate) fn explore(&mut self, what: &str, run: impl FnOnce(&mut Self)) {
        let can_give_up = !self.starting && self.failure.is_none();
        let Some(allowance) = self.exploring_fuel.take_if(|_| can_give_up) else {
            return run(self);
        };
        let reserve = self.fuel.saturating_sub(allowance);
        self.fuel -= reserve;
        run(self);
        self.exploring_fuel = Some(self.fuel);
        self.fuel += reserve;
        if self.take_stop().is_some() {
            self.skip(what, Class::Script);
            let unknown = Value::Unknown(Reason::other(format!("`{what}` is not modelled")));
            self.temporaries.values_mut().for_each(|value| value.clone_from(&unknown));
        }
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
}

//! Runs state and country history up to a start date, and then `on_startup`.

use std::sync::Arc;

use hoi4d_index::{Snapshot, SourceFile};
use hoi4d_rules::Kind;
use hoi4d_syntax::{Node, Script};
use hoi4d_tool::ToolError;

use crate::date::Moment;
use crate::evaluator::FUEL;
use crate::families::Class;
use crate::geography::Geography;
use crate::world::REST;
use crate::{Entity, Evaluator, Fixed, Reason, Scopes, Truth, Value};

/// What a country has if its history does not say (the wiki's "Country creation").
const RESEARCH_SLOTS: usize = 2;

/// Which history is all in view. The rest may be in a base game that is absent.
#[derive(Clone, Copy, Hash)]
pub(crate) struct InView {
    pub(crate) all_states: bool,
    pub(crate) all_countries: bool,
}

/// A state's or a country's history, or one dated block of it.
struct Chapter {
    date: Option<Moment>,
    subject: Entity,
    script: Arc<Script>,
    index: u32,
}

/// In the order in which the game reads them.
pub(crate) fn scripts_in<'a>(snapshot: &'a Snapshot, folder: &str) -> Vec<SourceFile<'a>> {
    let mut files: Vec<_> =
        snapshot.files_under(folder).filter(|it| it.class().is_some()).collect();
    files.sort_by_key(|file| file.path().name());
    files
}

fn chapters(
    subject: &str,
    script: &Arc<Script>,
    history: Node<'_>,
) -> impl Iterator<Item = Chapter> {
    let dated =
        history.children().filter_map(|it| Some((Some(Moment::parse(&it.key()?.text())?), it)));
    [(None, history)].into_iter().chain(dated).map(move |(date, block)| Chapter {
        date,
        subject: Entity::named(subject),
        script: script.clone(),
        index: block.index(),
    })
}

impl Evaluator<'_> {
    pub(crate) fn read_history(&mut self, start: Moment, view: InView) -> Result<(), ToolError> {
        self.world.close("global");
        for family in ["date", "has_start_date"] {
            self.world.set("global", family, "", start.date.value());
        }
        let mut chapters = self.add_states(view)?;
        chapters.extend(self.add_countries(view)?);
        // A dated block needs a strictly later start.
        chapters.retain(|it| it.date < Some(start));
        chapters.sort_by_key(|it| it.date);
        for Chapter { subject, script, index, .. } in chapters {
            self.history_block(script.node(index), &Scopes::of(subject));
            self.recover()?;
        }
        for file in scripts_in(self.snapshot, "common/on_actions") {
            let script = file.script()?;
            let hooks = script.root().children().flat_map(|list| list.all("on_startup"));
            for effect in hooks.flat_map(|hook| hook.all("effect")) {
                self.run(effect, &Scopes::of(Entity::Nobody));
                self.recover()?;
            }
        }
        self.blur_modified_numbers();
        Ok(())
    }

    fn add_states(&mut self, view: InView) -> Result<Vec<Chapter>, ToolError> {
        if view.all_states {
            self.world.set("global", "state", REST, Value::Unset);
        }
        let (geography, mut all) = (Geography::read(self.snapshot)?, Vec::new());
        for file in scripts_in(self.snapshot, "history/states") {
            let script = file.script()?;
            for state in script.root().all("state") {
                let Some(id) = state.number_of("id").map(|id| id.to_string()) else { continue };
                // Of two states with one id, the game keeps the first.
                if !self.world.lists("global", "state", &id) {
                    self.add_state(&id, state, &geography);
                    all.extend(state.all("history").flat_map(|it| chapters(&id, &script, it)));
                }
            }
        }
        Ok(all)
    }

    fn add_state(&mut self, id: &str, state: Node<'_>, geography: &Geography) {
        self.world.close(id);
        self.world.set("global", "state", id, Value::YES);
        let mut set = |family, member: &str, value| self.world.set(id, family, member, value);
        if let Some(category) = state.text_of("state_category") {
            set("has_state_category", "", Value::Word(category.into()));
        }
        set("impassable", "", Truth::from(state.boolean_of("impassable") == Some(true)).into());
        if let Some(people) = state.number_of("manpower") {
            set("state_population", "", Value::Number(Fixed::of(people)));
            set("state_population_k", "", Value::Number(Fixed::of(people / 1000.0)));
        }
        for (family, place) in geography.of(state) {
            set(family, REST, Value::Unset);
            set(family, place, Value::YES);
        }
    }

    fn add_countries(&mut self, view: InView) -> Result<Vec<Chapter>, ToolError> {
        if view.all_countries {
            self.world.set("global", "possible_country", REST, Value::Unset);
            for file in scripts_in(self.snapshot, "common/country_tags") {
                let reserve = file.script()?.root().get("dynamic_tags").map(Node::span);
                for tag in file.definitions().filter(|it| it.kind() == Kind::COUNTRY_TAG) {
                    self.add_country(tag.id(), view);
                    if reserve.is_some_and(|it| it < tag.span()) {
                        self.world.set(tag.id(), "is_dynamic_country", "", Value::YES);
                    }
                }
            }
        }
        let mut all = Vec::new();
        for file in scripts_in(self.snapshot, "history/countries") {
            if let Some(tag) = file.path().name().get(..3).map(str::to_ascii_uppercase) {
                self.add_country(&tag, view);
                let script = file.script()?;
                all.extend(chapters(&tag, &script, script.root()));
            }
        }
        Ok(all)
    }

    fn add_country(&mut self, tag: &str, view: InView) {
        self.world.close(tag);
        self.world.set("global", "possible_country", tag, Value::YES);
        self.world.set(tag, "amount_research_slots", "", Value::whole(RESEARCH_SLOTS));
        if !view.all_states {
            for family in ["owns_state", "controls_state", "core_state", "claim"] {
                let reason = Reason::fact(format!("{tag}.{family}"));
                self.world.set(tag, family, REST, Value::Unknown(reason));
            }
        }
    }

    /// The keys that only history has, and then its effects.
    fn history_block(&mut self, block: Node<'_>, scopes: &Scopes) {
        for key in ["owner", "controller", "capital"] {
            let Some(name) = block.all(key).filter_map(Node::resolved).last() else { continue };
            let other = Entity::named(&*name.text());
            match key {
                "owner" => self.transfer(&scopes.this, &other),
                _ => self.write(&scopes.this, key, "", other.into()),
            }
        }
        self.run(block, scopes);
    }

    /// Ends one block of history. If it hit a limit, what it would have gone on to do is unknown.
    fn recover(&mut self) -> Result<(), ToolError> {
        self.clear_temporaries();
        self.fuel = self.fuel.max(FUEL / 1000);
        if let Some(failure) = self.take_stop() {
            self.world.doubt_from(
                Class::Script,
                &Reason::other(format!("in history, {}", failure.message)),
            );
        }
        self.check()
    }

    /// History gives the base of these, and triggers see them after modifiers.
    fn blur_modified_numbers(&mut self) {
        for tag in self.world.members("global", "possible_country") {
            for family in ["stability", "war_support"] {
                let reason = Reason::fact(format!("{tag}.{family}"));
                self.world.set(&tag, family, "", Value::Between(Fixed::ZERO, Fixed::ONE, reason));
            }
        }
    }
}

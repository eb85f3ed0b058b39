//! The world at a start date: state and country history, then `on_startup`. It is cached by what
//! it read, so saving an event, or a focus that history does not complete, does not rebuild it.

use std::collections::BTreeSet;
use std::sync::Arc;

use hoi4d_index::{Digest, Snapshot, SourceFile};
use hoi4d_rules::Kind;
use hoi4d_syntax::{Node, Script};
use hoi4d_tool::ToolError;

use crate::effects::Timer;
use crate::evaluator::FUEL;
use crate::families::Class;
use crate::world::{REST, World};
use crate::{
    Date, EVALUATION_LIMIT, Entity, Evaluator, Fixed, Name, Reason, Scenario, Scopes, Truth, Value,
};

/// What a start reads other than by calling a definition.
const FOLDERS: [&str; 10] = [
    "history/countries",
    "history/states",
    "common/characters",
    "common/country_tag_aliases",
    "common/country_tags",
    "common/game_rules",
    "common/ideas",
    "common/ideologies",
    "common/on_actions",
    "common/script_constants",
];

struct Start {
    world: World,
    timers: Vec<Timer>,
    skipped: BTreeSet<Name>,
}

/// The definitions that the latest start over some files called, or looked for in vain.
#[derive(Default)]
struct Called(Vec<(Kind, Name)>);

impl Called {
    /// Changes when `base` or the text of one of them does.
    fn key(&self, snapshot: &Snapshot, base: Digest) -> Result<Digest, ToolError> {
        let text = |(kind, id): &(Kind, Name)| {
            let Some(found) = snapshot.definition(*kind, id) else { return Ok(None) };
            let text = found.file.script()?.source().slice(found.span().range());
            // It may use a constant from elsewhere in its file.
            Ok(Some(if text.contains(&b'@') {
                found.file.content_key()
            } else {
                Digest::of(&text)
            }))
        };
        Ok(Digest::of_value(&(
            base,
            &self.0,
            self.0.iter().map(text).collect::<Result<Vec<_>, ToolError>>()?,
        )))
    }
}

/// The date of the default bookmark, or else of the earliest.
pub fn default_date(snapshot: &Snapshot) -> Result<String, ToolError> {
    let mut dates = Vec::new();
    for file in scripts_in(snapshot, "common/bookmarks") {
        let script = file.script()?;
        for bookmark in script.root().children().flat_map(|list| list.all("bookmark")) {
            let text = bookmark.text_of("date").unwrap_or_default();
            let day = text.split('.').take(3).collect::<Vec<_>>().join(".");
            let is_other = bookmark.boolean_of("default") != Some(true);
            dates.extend(Date::parse(&text).map(|date| (is_other, date, day)));
        }
    }
    Ok(dates.into_iter().min().map_or("1936.1.1".into(), |(.., day)| day))
}

fn scripts_in<'a>(snapshot: &'a Snapshot, folder: &str) -> Vec<SourceFile<'a>> {
    let mut files: Vec<_> =
        snapshot.files_under(folder).filter(|it| it.class().is_some()).collect();
    files.sort_by_key(|file| file.path().name());
    files
}

impl Start {
    /// Runs history, and gives the key under which the result is now cached.
    fn make(
        snapshot: &Snapshot,
        scenario: &Scenario,
        date: Date,
        is_whole: [bool; 2],
        base: Digest,
    ) -> Result<(Digest, Arc<Start>), ToolError> {
        let mut history = Evaluator::empty(snapshot);
        (history.starting, history.world.is_start) = (true, true);
        history.declare_settings(scenario);
        history.read_history(date, is_whole)?;
        let size = history.world.freeze();
        let Evaluator { world, timers, unmodelled: skipped, found, .. } = history;
        let mut called = Called(
            found
                .take()
                .into_iter()
                .flat_map(|(kind, ids)| ids.into_keys().map(move |id| (kind, id)))
                .collect(),
        );
        called.0.sort();
        let (key, start) =
            (called.key(snapshot, base)?, Arc::new(Start { world, timers, skipped }));
        let called_size = called.0.len() * 64;
        snapshot.cache().put(base, Arc::new(called), called_size);
        snapshot.cache().put(key, start.clone(), size);
        Ok((key, start))
    }
}

impl Evaluator<'_> {
    pub(crate) fn begin_at(&mut self, date: Date, scenario: &Scenario) -> Result<(), ToolError> {
        let snapshot = self.snapshot;
        let is_whole = |folder| snapshot.has_game() || snapshot.is_replaced(folder);
        let is_whole = ["history/states", "history/countries"].map(is_whole);
        let settings = (date, &scenario.game_rules, &scenario.dlc, is_whole, snapshot.has_game());
        let by_revision = Digest::of_value(&(snapshot.revision(), settings));
        let cache = snapshot.cache();
        let start = match cache.get::<Digest>(by_revision).and_then(|key| cache.get::<Start>(*key))
        {
            Some(start) => start,
            None => {
                let files =
                    Snapshot::fingerprint(FOLDERS.iter().flat_map(|it| snapshot.files_under(it)));
                let base = Digest::of_value(&(files, settings));
                let key = cache.get::<Called>(base).unwrap_or_default().key(snapshot, base)?;
                let known = cache.get::<Start>(key).map(|start| Ok((key, start)));
                let (key, start) = known
                    .unwrap_or_else(|| Start::make(snapshot, scenario, date, is_whole, base))?;
                cache.put(by_revision, Arc::new(key), 0);
                start
            }
        };
        (self.world, self.timers) = (start.world.clone(), start.timers.clone());
        self.assume("history and `on_startup` have run, and no event has fired");
        if is_whole != [true; 2] {
            self.assume(
                "the base game is absent, and its history changes nothing that the mod's sets",
            );
        }
        if !start.skipped.is_empty() {
            let names: Vec<&str> = start.skipped.iter().take(5).map(|name| &**name).collect();
            let more = if start.skipped.len() > names.len() { " and others" } else { "" };
            self.assume(&format!("history's `{}`{more} changed nothing", names.join("`, `")));
        }
        Ok(())
    }

    fn read_history(
        &mut self,
        date: Date,
        [has_all_states, has_all_countries]: [bool; 2],
    ) -> Result<(), ToolError> {
        self.world.close("global");
        for family in ["date", "has_start_date"] {
            self.world.set("global", family, "", date.value());
        }
        let mut blocks: Vec<(Option<Date>, Entity, Arc<Script>, u32)> = Vec::new();
        let mut add = |entity: Entity, script: &Arc<Script>, block: Node<'_>| {
            let dated =
                block.children().filter_map(|it| Some((Some(Date::parse(&it.key()?.text())?), it)));
            for (day, block) in
                [(None, block)].into_iter().chain(dated).filter(|it| it.0 <= Some(date))
            {
                blocks.push((day, entity.clone(), script.clone(), block.index()));
            }
        };
        if has_all_states {
            self.world.set("global", "state", REST, Value::Unset);
        }
        for file in scripts_in(self.snapshot, "history/states") {
            let script = file.script()?;
            for state in script.root().all("state") {
                let Some(id) = state.number_of("id").map(|id| id.to_string()) else { continue };
                self.add_state(&id, state);
                state.all("history").for_each(|history| add(Entity::named(&*id), &script, history));
            }
        }
        if has_all_countries {
            self.world.set("global", "possible_country", REST, Value::Unset);
            let tags =
                self.snapshot.files_under("common/country_tags").flat_map(SourceFile::definitions);
            for tag in tags.filter(|it| it.kind() == Kind::COUNTRY_TAG) {
                self.add_country(tag.id(), has_all_states);
            }
        }
        let mut histories = Vec::new();
        for file in scripts_in(self.snapshot, "history/countries") {
            let Some(tag) = file.path().name().get(..3).map(str::to_ascii_uppercase) else {
                continue;
            };
            self.add_country(&tag, has_all_states);
            histories.push((tag, file.script()?));
        }
        for (tag, script) in histories {
            add(Entity::named(tag), &script, script.root());
        }
        blocks.sort_by_key(|block| block.0);
        for (_, entity, script, index) in blocks {
            self.history_block(script.node(index), &Scopes::of(entity));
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

    fn add_state(&mut self, id: &str, state: Node<'_>) {
        self.world.close(id);
        self.world.set("global", "state", id, Value::YES);
        if let Some(category) = state.text_of("state_category") {
            self.world.set(id, "has_state_category", "", Value::Word((&*category).into()));
        }
        self.world.set(
            id,
            "impassable",
            "",
            Truth::from(state.boolean_of("impassable") == Some(true)).into(),
        );
        if let Some(people) = state.number_of("manpower") {
            self.world.set(id, "state_population", "", Value::Number(Fixed::of(people)));
            self.world.set(id, "state_population_k", "", Value::Number(Fixed::of(people / 1000.0)));
        }
    }

    fn add_country(&mut self, tag: &str, has_all_states: bool) {
        self.world.close(tag);
        self.world.set("global", "possible_country", tag, Value::YES);
        for family in ["owns_state", "controls_state", "core_state", "claim"]
            .iter()
            .filter(|_| !has_all_states)
        {
            self.world.set(
                tag,
                family,
                REST,
                Value::Unknown(Reason::fact(format!("{tag}.{family}"))),
            );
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
        if let Some(failure) = self.failure.take_if(|failure| failure.is(EVALUATION_LIMIT)) {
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

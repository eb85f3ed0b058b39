//! The world at a start date. It is cached by what it read, so saving an event, or a focus that
//! history does not complete, does not rebuild it.

use std::collections::BTreeSet;
use std::sync::Arc;

use hoi4d_index::{Digest, Snapshot};
use hoi4d_rules::Kind;
use hoi4d_tool::ToolError;

use crate::date::Moment;
use crate::geography::Geography;
use crate::history::{InView, scripts_in};
use crate::time::Timer;
use crate::world::World;
use crate::{Evaluator, Name, Scenario};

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

/// Each bookmark's start and the text of its day, the default first and then the earliest.
fn bookmarks(snapshot: &Snapshot) -> Result<Vec<(Moment, String)>, ToolError> {
    let mut all = Vec::new();
    for file in scripts_in(snapshot, "common/bookmarks") {
        let script = file.script()?;
        for bookmark in script.root().children().flat_map(|list| list.all("bookmark")) {
            let text = bookmark.text_of("date").unwrap_or_default();
            let day = text.split('.').take(3).collect::<Vec<_>>().join(".");
            let is_other = bookmark.boolean_of("default") != Some(true);
            all.extend(Moment::parse(&text).map(|start| (is_other, start, day)));
        }
    }
    all.sort();
    if all.is_empty() {
        all.extend(Moment::parse("1936.1.1.12").map(|start| (false, start, "1936.1.1".into())));
    }
    Ok(all.into_iter().map(|(_, start, day)| (start, day)).collect())
}

/// The date of the default bookmark, or else of the earliest, or else the base game's.
pub fn default_date(snapshot: &Snapshot) -> Result<String, ToolError> {
    Ok(bookmarks(snapshot)?.swap_remove(0).1)
}

/// When a game begins that was asked for by this date. A bookmark begins at its hour, so a block
/// dated that same day has happened.
pub fn start_on(snapshot: &Snapshot, asked: Moment) -> Result<Moment, ToolError> {
    let mut starts = bookmarks(snapshot)?.into_iter().map(|(start, _)| start);
    Ok(starts.find(|start| asked == start.date.into()).unwrap_or(asked))
}

impl Start {
    /// The start and the key under which it is cached. History runs only if what it read changed.
    fn of(
        snapshot: &Snapshot,
        scenario: &Scenario,
        start: Moment,
        view: InView,
    ) -> Result<(Digest, Arc<Start>), ToolError> {
        let start = start_on(snapshot, start)?;
        let files = FOLDERS.iter().flat_map(|it| snapshot.files_under(it));
        let files = Snapshot::fingerprint(files.chain(Geography::files(snapshot)?));
        let settings = (start, &scenario.game_rules, &scenario.dlc, view, snapshot.has_game());
        let (cache, base) = (snapshot.cache(), Digest::of_value(&(files, settings)));
        let key = cache.get::<Called>(base).unwrap_or_default().key(snapshot, base)?;
        if let Some(known) = cache.get(key) {
            return Ok((key, known));
        }
        let mut history = Evaluator::empty(snapshot);
        (history.starting, history.world.is_start) = (true, true);
        history.declare_settings(scenario);
        history.read_history(start, view)?;
        let size = history.world.freeze();
        let Evaluator { world, timers, unmodelled: skipped, found, .. } = history;
        let mut called = Called::default();
        for (kind, ids) in found.take() {
            called.0.extend(ids.into_keys().map(|id| (kind, id)));
        }
        called.0.sort();
        let (key, made) = (called.key(snapshot, base)?, Arc::new(Start { world, timers, skipped }));
        let called_size = called.0.len() * 64;
        cache.put(base, Arc::new(called), called_size);
        cache.put(key, made.clone(), size);
        Ok((key, made))
    }
}

impl Evaluator<'_> {
    pub(crate) fn begin_at(&mut self, date: Moment, scenario: &Scenario) -> Result<(), ToolError> {
        let (snapshot, cache) = (self.snapshot, self.snapshot.cache());
        let is_whole = |folder| snapshot.has_game() || snapshot.is_replaced(folder);
        let view = InView {
            all_states: is_whole("history/states"),
            all_countries: is_whole("history/countries"),
        };
        let settings = (date, &scenario.game_rules, &scenario.dlc, view, snapshot.has_game());
        let by_revision = Digest::of_value(&(snapshot.revision(), settings));
        let known = cache.get::<Digest>(by_revision).and_then(|key| cache.get::<Start>(*key));
        let start = match known {
            Some(start) => start,
            None => {
                let (key, start) = Start::of(snapshot, scenario, date, view)?;
                cache.put(by_revision, Arc::new(key), 0);
                start
            }
        };
        (self.world, self.timers) = (start.world.clone(), start.timers.clone());
        self.assume("history and `on_startup` have run, and no event has fired");
        if !(view.all_states && view.all_countries) {
            self.assume(
                "the base game is absent, and its history changes nothing that the mod's sets",
            );
        }
        if !start.skipped.is_empty() {
            let names: Vec<&str> = start.skipped.iter().take(3).map(|name| &**name).collect();
            let more = if start.skipped.len() > names.len() { " and others" } else { "" };
            self.assume(&format!(
                "what history does with `{}`{more} changes nothing",
                names.join("`, `")
            ));
        }
        Ok(())
    }
}

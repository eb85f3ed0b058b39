//! `error_log`: what the game itself logged at its last launch, merged, placed and explained.

mod advice;
mod locate;
mod records;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashSet;
use hoi4d_index::{Digest, Snapshot, SourceError};
use hoi4d_layers::{GameLog, GamePath, ReadError, Stamp};
use hoi4d_tool::{
    Context, Object, Reply, Tool, ToolError, json_size, rename_field, shortened, tidy,
};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::ERROR_LOG_NOT_FOUND;
use advice::{Category, Pattern, pattern_of};
use locate::{Location, locate};
use records::{Entry, Log};

const SHOWN_MESSAGE: usize = 500;
/// A page ends early at this many bytes for each entry that was asked for, and at `LARGEST_PAGE`.
const ENTRY_BYTES: usize = 330;
const LARGEST_PAGE: usize = 20_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    /// Pasted log lines to explain instead. The time and source in brackets may be left out.
    #[serde(default)]
    lines: Vec<String>,
    scope: Option<Reach>,
    category: Option<Category>,
    /// Text that the message or its file's path must hold, in any letter case and anywhere.
    query: Option<String>,
    #[serde(default = "crate::formats::number::<20>")]
    #[schemars(range(min = 1, max = 200))]
    limit: usize,
    #[serde(default)]
    offset: usize,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Reach {
    All,
    Mod,
    Unlocated,
}

pub(crate) fn tool() -> Tool {
    let description = "Read the game's error.log after a launch: repeats merged, the mod's entries \
        first, each tied to a file and line and explained.";
    Tool::new(crate::FAMILY, "error_log", description, run)
        .shorthands(|arguments| {
            rename_field(arguments, &["line", "text", "message"], "lines");
            if let Some(one) = arguments.get_mut("lines").filter(|lines| lines.is_string()) {
                *one = json!([one.take()]);
            }
        })
        .example(r#"{"lines": ["Invalid effect 'add_idea' in events/fenland.txt line : 12"]}"#)
}

/// The log on disk.
struct Launch {
    log: Log,
    stamp: Stamp,
}

struct Placed<'a> {
    entry: &'a Entry,
    location: Option<Location<'a>>,
    pattern: Option<&'static Pattern>,
}

fn run(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let launch = arguments.lines.is_empty().then(|| Launch::of(context.snapshot)).transpose()?;
    let pasted = pasted(&arguments.lines);
    let log = launch.as_ref().map_or(&pasted, |launch| &launch.log);
    let mut placed = place(context.snapshot, log);
    let mut categories: BTreeMap<Category, usize> = BTreeMap::new();
    placed.iter().for_each(|one| *categories.entry(one.category()).or_default() += one.entry.count);
    let mut data = json!({
        "records": categories.values().sum::<usize>(),
        "distinct": placed.len(),
        "inMod": placed.iter().filter(|one| one.is_in_mod()).count(),
        "categories": categories,
    });
    if let Some(launch) = &launch {
        data["log"] = json!({"path": GameLog::PATH, "bytes": launch.stamp.size});
        data["sinceLastLaunch"] = since_last_launch(context, log)?;
    }
    let query = arguments.query.as_deref().map(str::to_lowercase);
    placed.retain(|one| one.is_wanted(&arguments, query.as_deref()));
    placed.sort_by_key(|one| (!one.is_in_mod(), one.location.is_none(), Reverse(one.entry.count)));

    let (mut entries, mut patterns) = (Vec::new(), Object::new());
    let mut room = LARGEST_PAGE.min(ENTRY_BYTES * arguments.limit.max(20));
    for one in placed.iter().skip(arguments.offset).take(arguments.limit) {
        let entry = one.describe(context, launch.as_deref());
        let Some(left) = room.checked_sub(json_size(&entry)) else { break };
        room = left;
        entries.push(entry);
        patterns.extend(one.pattern.map(|pattern| {
            (pattern.name.into(), json!({"explanation": pattern.explanation, "next": pattern.fix}))
        }));
    }
    let end = arguments.offset.saturating_add(entries.len());
    data["total"] = placed.len().into();
    data["entries"] = entries.into();
    data["patterns"] = patterns.into();
    if end < placed.len() {
        data["nextOffset"] = end.into();
    }
    Ok(Reply::ok("ERROR_LOG_READ", data))
}

/// How many distinct entries stand in files of the mod that have not changed since the launch.
pub(crate) fn current_in_mod(context: &Context<'_>) -> Result<usize, ToolError> {
    let launch = Launch::of(context.snapshot)?;
    let placed = place(context.snapshot, &launch.log);
    let files = placed.iter().filter_map(|one| one.location.as_ref()?.file);
    Ok(files.filter(|file| file.is_in_mod() && !launch.precedes(file.file().stamp)).count())
}

/// Lines that were copied without their brackets are each a record.
fn pasted(lines: &[String]) -> Log {
    let text = lines.iter().map(|text| text.trim()).collect::<Vec<_>>().join("\n");
    if text.starts_with('[') {
        return Log::parse(text.as_bytes());
    }
    Log {
        entries: lines.iter().flat_map(|line| Log::parse(line.as_bytes()).entries).collect(),
        duration: 0,
    }
}

fn place<'a>(snapshot: &'a Snapshot, log: &'a Log) -> Vec<Placed<'a>> {
    let place = |entry: &'a Entry| {
        let sequel = entry.sequel.and_then(|number| log.entries.get(number));
        let location =
            sequel.into_iter().chain([entry]).find_map(|own| locate(snapshot, &own.message));
        Placed { entry, location, pattern: pattern_of(&entry.module, &entry.message) }
    };
    log.entries.par_iter().with_min_len(256).map(place).collect()
}

impl Launch {
    fn of(snapshot: &Snapshot) -> Result<Arc<Launch>, ToolError> {
        let not_found = |message| ToolError::new(ERROR_LOG_NOT_FOUND, message);
        let failure = |error| match error {
            ReadError::Io(error) if error.kind() == std::io::ErrorKind::NotFound => {
                not_found("the game's user folder holds no `logs/error.log`")
            }
            cause => {
                let path = GamePath::parse(GameLog::PATH).expect("the path is relative");
                SourceError { path, cause }.into()
            }
        };
        let root = snapshot.roots().user_root.as_ref();
        let root = root.ok_or_else(|| not_found("the game's user folder is not known"))?;
        let file = GameLog::open(root).map_err(failure)?;
        let stamp = file.stamp;
        snapshot.cache().get_or_make(Digest::of_value(&(root, stamp)), || {
            let log = Log::parse(&file.read().map_err(failure)?);
            let size = log.size();
            Ok((Launch { log, stamp }, size))
        })
    }

    /// Whether the game was launched before a file was saved. The log was last written with its last
    /// record, so the launch was the log's duration before that.
    fn precedes(&self, file: Stamp) -> bool {
        file.modified
            > self.stamp.modified.saturating_sub(u64::from(self.log.duration) * 1_000_000_000)
    }
}

/// Compares with the last log of another launch that this tool read. Null if there is none.
fn since_last_launch(context: &Context<'_>, log: &Log) -> Result<Value, ToolError> {
    #[derive(PartialEq, Serialize, Deserialize)]
    struct Seen {
        /// The time of the first record.
        began: Option<u32>,
        messages: Vec<u32>,
    }
    const RECORD: &str = "launches";
    let hash = |entry: &Entry| hoi4d_syntax::fold_hash(entry.message.as_bytes());
    let began = log.entries.first().and_then(|first| first.time);
    let now = Seen { began, messages: log.entries.iter().map(hash).collect() };
    let mut launches: Vec<Seen> = context.recall(RECORD)?.unwrap_or_default();
    if launches.last() != Some(&now) {
        launches.pop_if(|last| last.began == began);
        launches.push(now);
        launches.drain(..launches.len().saturating_sub(2));
        context.remember(RECORD, &launches)?;
    }
    let [before, now] = &launches[..] else { return Ok(Value::Null) };
    let [before, now] = [before, now].map(|seen| seen.messages.iter().collect::<HashSet<_>>());
    let persisting = now.intersection(&before).count();
    Ok(
        json!({"new": now.len() - persisting, "persisting": persisting, "fixed": before.len() - persisting}),
    )
}

impl Placed<'_> {
    fn category(&self) -> Category {
        self.pattern.map_or(Category::Other, |pattern| pattern.category)
    }

    fn is_in_mod(&self) -> bool {
        self.location
            .as_ref()
            .and_then(|location| location.file)
            .is_some_and(|file| file.is_in_mod())
    }

    fn is_wanted(&self, arguments: &Arguments, query: Option<&str>) -> bool {
        let is_in_reach = match arguments.scope {
            Some(Reach::Mod) => self.is_in_mod(),
            Some(Reach::Unlocated) => self.location.is_none(),
            _ => true,
        };
        let texts =
            [&*self.entry.message, self.location.as_ref().map_or("", |location| location.path)];
        is_in_reach
            && arguments.category.is_none_or(|category| category == self.category())
            && query
                .is_none_or(|query| texts.iter().any(|text| text.to_lowercase().contains(query)))
    }

    fn describe(&self, context: &Context<'_>, launch: Option<&Launch>) -> Value {
        let Entry { module, message, count, first_line, time, .. } = self.entry;
        tidy(json!({
            "message": shortened(message, SHOWN_MESSAGE),
            "count": count,
            "category": self.category(),
            "pattern": self.pattern.map(|pattern| pattern.name),
            "module": Some(module).filter(|module| !module.is_empty()),
            "firstLogLine": launch.map(|_| first_line),
            "time": time.map(|time| format!("{:02}:{:02}:{:02}", time / 3600, time / 60 % 60, time % 60)),
            "source": self.location.as_ref().map(|location| source(context, location, launch)),
            "subject": launch.is_none().then(|| locate::subject(message)).flatten(),
        }))
    }
}

fn source(context: &Context<'_>, location: &Location<'_>, launch: Option<&Launch>) -> Value {
    let Location { path, file, line, symbol } = *location;
    let is_changed =
        file.zip(launch).is_some_and(|(file, launch)| launch.precedes(file.file().stamp));
    let excerpt = file.zip(line).filter(|_| launch.is_none()).and_then(|(file, line)| {
        let start = hoi4d_syntax::Lines::new(&file.read().ok()?).span(line)?.start;
        file.line_text(start).ok()
    });
    tidy(json!({
        "relativePath": path, "line": line, "symbol": symbol, "text": excerpt,
        "rootKind": file.map(|file| context.cite(file).root_kind),
        "changedSinceLog": is_changed.then_some(true),
    }))
}

//! `compat_check`: what two mods take from each other, in either load order.

use hashbrown::HashSet;
use hoi4d_index::{Definition, Snapshot, SourceFile};
use hoi4d_rules::{Duplicates, Gravity, Kind, Role};
use hoi4d_tool::{Context, INVALID_ARGUMENTS, Reply, Tool, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    /// The default is `mod` if `other` is given, and `patch` if it is not given at all.
    mode: Option<Mode>,
    /// The other mod: a workspace id or a folder. A relative one starts from this mod's parent.
    other: Option<String>,
    /// For `patch`, the recorded build to compare from; the default is the one before `to`.
    from: Option<String>,
    /// For `patch`, the recorded build to compare with; the default is the installed one.
    to: Option<String>,
    #[serde(default = "crate::formats::number::<10>")]
    #[schemars(range(min = 1, max = 50))]
    limit: usize,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Mod,
    Patch,
}

pub(crate) fn tool() -> Tool {
    let description = "Find this mod's conflicts with another in both load orders, or which \
        overridden game files a patch changed. Call `patch` once before the game updates.";
    Tool::new(crate::FAMILY, "compat_check", description, run).example(r#"{"mode": "patch"}"#)
}

fn run(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let Arguments { mode, other, from, to, limit } = arguments;
    let data = match (mode, other) {
        (Some(Mode::Mod) | None, Some(other)) => {
            let other = context.host.other_mod(&other)?;
            if other.roots().mod_root == context.snapshot.roots().mod_root {
                return Err(ToolError::new(INVALID_ARGUMENTS, "`other` is this mod itself"));
            }
            conflicts(context.snapshot, &other, limit)
        }
        (Some(Mode::Mod), None) => {
            return Err(ToolError::new(INVALID_ARGUMENTS, "mode `mod` needs `other`"));
        }
        _ => crate::patch::compare(context, from.as_deref(), to.as_deref(), limit)?,
    };
    Ok(Reply::ok("COMPAT_CHECKED", data))
}

pub(crate) fn conflicts(this: &Snapshot, other: &Snapshot, limit: usize) -> Value {
    let orders = [("this", Losses::of(other, this)), ("other", Losses::of(this, other))];
    let harm = orders.each_ref().map(|(_, losses)| losses.harm());
    let less_loss = (harm[0] != harm[1]).then(|| orders[usize::from(harm[1] < harm[0])].0);
    let described = orders.iter().map(|(last, losses)| losses.describe(last, limit));
    json!({
        "verdict": if harm == [[0; 4]; 2] { "no_conflicts" } else { "conflicts" },
        "lessLoss": less_loss.map(|last| format!("{last} mod loads last")),
        "loadOrders": described.collect::<Value>(),
    })
}

/// What becomes of the mod that loads first.
#[derive(Default)]
struct Losses<'a> {
    same_file: Vec<SourceFile<'a>>,
    replaced: Vec<SourceFile<'a>>,
    /// Each with whether a file that still loads uses it, those first.
    dropped: Vec<(Definition<'a>, bool)>,
    /// The first mod's and the last one's.
    duplicates: Vec<[Definition<'a>; 2]>,
}

impl<'a> Losses<'a> {
    fn of(first: &'a Snapshot, last: &'a Snapshot) -> Losses<'a> {
        let replaced: Vec<&str> =
            last.mounts().last().into_iter().flat_map(|own| own.replace_paths()).collect();
        let rival = |file: SourceFile<'_>| {
            last.files_at(file.path().as_str())
                .find(|own| own.is_in_mod() && own.path().hides(file.path()))
        };
        let is_replaced = |file: SourceFile<'_>| {
            file.class().is_some_and(|class| !class.reads_stem())
                && replaced.iter().any(|folder| folder.eq_ignore_ascii_case(file.path().folder()))
        };
        let survives =
            |file: SourceFile<'_>| file.is_in_mod() && rival(file).is_none() && !is_replaced(file);
        let same = |a: Definition<'_>, b: Definition<'_>| {
            (a.kind(), a.language()) == (b.kind(), b.language()) && a.kind().same_id(a.id(), b.id())
        };
        let mut losses = Losses::default();
        let mut seen = HashSet::new();
        for file in first.mod_files().filter(|file| !file.path().folder().is_empty()) {
            match rival(file) {
                Some(own) if is_same_content(own, file) => continue,
                Some(_) => losses.same_file.push(file),
                None if is_replaced(file) => losses.replaced.push(file),
                None => {}
            }
            let is_kept = survives(file);
            for found in file.definitions().filter(|found| is_exclusive(*found)) {
                let mut later = last.definitions_like(found.id());
                let later = later.find(|own| own.file.is_in_mod() && same(*own, found));
                let is_elsewhere = || {
                    first
                        .definitions_like(found.id())
                        .any(|own| same(own, found) && survives(own.file))
                };
                let is_used = || {
                    first.references_like(found.id()).any(|used| {
                        used.role() == Role::Use
                            && used.target().accepts(found.kind())
                            && survives(used.file)
                    })
                };
                let mut is_new = || seen.insert((found.kind(), found.id()));
                match later {
                    Some(later) if is_kept && is_new() => losses.duplicates.push([found, later]),
                    None if !is_kept && !is_elsewhere() && is_new() => {
                        losses.dropped.push((found, is_used()))
                    }
                    _ => {}
                }
            }
        }
        losses.dropped.sort_by_key(|&(found, is_used)| {
            (!is_used, found.kind().when_missing() != Gravity::Error)
        });
        losses.duplicates.sort_by_key(|[found, _]| found.kind().when_repeated() != Gravity::Error);
        losses.same_file.sort_by_key(|file| file.class().is_none());
        losses
    }

    /// Worst first, so that two orders compare.
    fn harm(&self) -> [usize; 4] {
        let in_use = self.dropped.iter().filter(|(_, is_used)| *is_used).count();
        [
            in_use,
            self.dropped.len(),
            self.same_file.len() + self.replaced.len(),
            self.duplicates.len(),
        ]
    }

    fn describe(&self, last: &str, limit: usize) -> Value {
        let path = |file: &SourceFile<'_>| json!(file.path());
        let place = |found: &Definition<'_>| format!("{}:{}", found.file.path(), found.line());
        let dropped = self.dropped.iter().map(|(found, is_used)| {
            json!({"kind": found.kind().shown_name(), "id": found.id(), "at": place(found), "stillUsed": is_used})
        });
        let duplicates = self.duplicates.iter().map(|[first, last]| {
            json!({"kind": first.kind().shown_name(), "id": first.id(), "first": place(first), "last": place(last)})
        });
        json!({
            "loadsLast": last,
            "sameFile": counted(self.same_file.iter().map(path), limit),
            "replacePathDrops": counted(self.replaced.iter().map(path), limit),
            "dropped": counted(dropped, limit),
            "duplicateDefinitions": counted(duplicates, limit),
        })
    }
}

fn counted(items: impl ExactSizeIterator<Item = Value>, limit: usize) -> Value {
    json!({"count": items.len(), "items": items.take(limit).collect::<Value>()})
}

/// Assets have no hash, so only those of equal size are read.
fn is_same_content(a: SourceFile<'_>, b: SourceFile<'_>) -> bool {
    match a.file().hash.zip(b.file().hash) {
        Some((a, b)) => a == b,
        None => {
            a.file().stamp.size == b.file().stamp.size
                && a.read().is_ok_and(|a| b.read().is_ok_and(|b| a == b))
        }
    }
}

/// Whether a second definition takes the place of this one.
fn is_exclusive(found: Definition<'_>) -> bool {
    let kind = found.kind();
    kind.duplicates() != Duplicates::Merged
        && (kind.when_repeated() != Gravity::Legal || kind == Kind::DEFINE)
        && found
            .file
            .class()
            .is_some_and(|class| kind.homes().contains(&class) || kind == Kind::DEFINE)
}

//! The map's checks, which join `hoi4d check`.
//!
//! A check that something is missing runs only where no absent layer could hold it. Undefined and
//! repeated ids are left to the base checks. A subject is an entity such as `state 12`, so that a
//! rewrite can follow a fault through a change of ids.

mod areas;
mod pixels;
mod rows;
mod sites;

use std::sync::Arc;

use hoi4d_index::{Digest, Snapshot, SourceError, SourceFile};
use hoi4d_syntax::Span;
use hoi4d_tool::{Finding, Lint, Rule, Severity};

pub(crate) use pixels::is_tiny;

use crate::Id;
use crate::ground::Ground;
use crate::map::{Entity, Map, REGIONS, STATES};
use crate::tables::{Province, Record, Row};

hoi4d_tool::rules! { pub(crate),
    MAP_DATABASE_EMPTY: Error, Map, "A `replace_path` leaves a folder empty that the game needs something in.",
        "Add a file to that folder of the mod, or remove the `replace_path`.";
}

/// The folders that may not be empty.
const REQUIRED: &[&str] =
    &["common/national_focus", "common/continuous_focus", "common/country_tags", STATES, REGIONS];

const TERRAINS: &str = "common/terrain";
/// All that the checks of the map read.
const INPUTS: &[&str] = &["map", STATES, TERRAINS];

/// One slip in an editor can make thousands of faults.
const MOST_OF_A_KIND: usize = 200;

pub(crate) const ALL: [Lint; 4] = [
    Lint {
        name: "map bitmaps",
        rules: pixels::RULES,
        inputs: &["map"],
        run: |it| in_mod(it, pixels::check),
    },
    Lint {
        name: "map tables",
        rules: rows::RULES,
        inputs: INPUTS,
        run: |it| in_mod(it, rows::check),
    },
    Lint {
        name: "states and regions",
        rules: areas::RULES,
        inputs: &["map", STATES],
        run: |it| in_mod(it, areas::check),
    },
    Lint { name: "required folders", rules: RULES, inputs: REQUIRED, run: empty_folders },
];

type Check = for<'a> fn(&mut Report<'a>) -> Result<(), SourceError>;

fn run(snapshot: &Snapshot, checks: &[Check]) -> Result<Vec<Finding>, SourceError> {
    let map = Map::of(snapshot)?;
    let ground = Ground::of(&map)?.ok();
    let mut report = Report { map: &map, ground: ground.as_ref(), findings: Vec::new() };
    checks.iter().try_for_each(|check| check(&mut report))?;
    Ok(report.findings)
}

fn in_mod(snapshot: &Snapshot, check: Check) -> Result<Vec<Finding>, SourceError> {
    if ["map", STATES].iter().all(|folder| snapshot.mod_layer().files_under(folder).is_empty()) {
        return Ok(Vec::new());
    }
    let mut findings = run(snapshot, &[check])?;
    findings.retain(|it| snapshot.file(it.path.as_str()).is_some_and(SourceFile::is_in_mod));
    Ok(findings)
}

/// The findings of every layer.
pub(crate) fn everywhere(snapshot: &Snapshot) -> Result<Arc<Vec<Finding>>, SourceError> {
    let files = Snapshot::fingerprint(INPUTS.iter().flat_map(|it| snapshot.files_under(it)));
    let replaced = ["map", REGIONS, STATES, TERRAINS].map(|folder| snapshot.is_replaced(folder));
    let layers = (snapshot.mounts().len(), hoi4d_check::has_every_layer(snapshot), replaced);
    let key = Digest::of_value(&("map findings", files, layers));
    snapshot.cache().get_or_make(key, || {
        let findings = run(snapshot, &[pixels::check, rows::check, areas::check])?;
        let size = findings.len() * 300;
        Ok((findings, size))
    })
}

/// A file, and the span and line of something in it.
type Spot<'a> = Option<(SourceFile<'a>, (Span, u32))>;

struct Report<'a> {
    map: &'a Map,
    ground: Option<&'a Ground>,
    findings: Vec<Finding>,
}

impl<'a> Report<'a> {
    /// A fault that lies between files goes to the first of `spots` that is in the mod.
    fn add(&mut self, rule: &'static Rule, spots: &[Spot<'a>], subject: String, message: String) {
        let mut spots = spots.iter().flatten();
        if let Some(&(file, at)) = spots.clone().find(|spot| spot.0.is_in_mod()).or(spots.next()) {
            self.findings.push(Finding::new(rule, file, at, subject, message));
        }
    }

    /// Gives the last finding a milder severity than its rule's.
    fn soften(&mut self, severity: Severity) {
        self.findings.last_mut().into_iter().for_each(|finding| finding.severity = severity);
    }

    /// Adds a finding with a message that completes a sentence about an entity.
    fn about(
        &mut self,
        rule: &'static Rule,
        (entity, id): (Entity, Id),
        others: &[Spot<'a>],
        rest: &str,
    ) {
        let (spots, subject) = ([&[self.entity(entity, id)], others].concat(), entity.named(id));
        self.add(rule, &spots, subject.clone(), format!("{subject} {rest}"));
    }

    fn entity(&self, entity: Entity, id: Id) -> Spot<'a> {
        if entity == Entity::Province {
            return self.row::<Province, _>(self.map.provinces.row(id)?);
        }
        let area = self.map.areas(entity).get(id)?;
        Some((self.map.file_of(entity, id)?, (area.span, area.line)))
    }

    /// Where a fault goes that is caused by what the mod's states, or regions, leave out.
    fn any_own(&self, entity: Entity) -> Spot<'a> {
        let mut spots =
            self.map.areas(entity).all().rev().filter_map(|it| self.entity(entity, it.id));
        spots.find(|(file, _)| file.is_in_mod())
    }

    /// Runs `add` for the first few of many faults, and says in the first finding how many there are.
    fn first_of<T>(&mut self, all: &[T], most: usize, mut add: impl FnMut(&mut Self, &T)) {
        let first = self.findings.len();
        all.iter().take(most).for_each(|it| add(self, it));
        if let Some(Finding { message, .. }) =
            self.findings.get_mut(first).filter(|_| all.len() > most)
        {
            *message =
                format!("{message}; only the first {most} of {} are listed", all.len()).into();
        }
    }

    fn row<T: Record, U>(&self, row: Row<U>) -> Spot<'a> {
        Some((self.map.file(T::FILE)?, (row.span, row.line)))
    }

    fn top_of(&self, usual: &str) -> Spot<'a> {
        Some((self.map.file(usual)?, (Span::default(), 1)))
    }

    /// Reports each run of ids that is missing below one that exists.
    fn gaps(&mut self, rule: &'static Rule, entity: Entity, ids: &[Id], others: &[Spot<'a>]) {
        for (before, &id) in
            std::iter::once(&0).chain(ids).zip(ids).filter(|&(before, id)| id - before > 1)
        {
            let missing = entity.named(before + 1);
            let message = format!(
                "ids must run from 1 without a gap, but {missing} is missing and the next is {id}"
            );
            self.add(rule, &[&[self.entity(entity, id)], others].concat(), missing, message);
        }
    }
}

fn empty_folders(snapshot: &Snapshot) -> Result<Vec<Finding>, SourceError> {
    let is_empty = |folder: &&&str| {
        snapshot.is_replaced(folder)
            && !snapshot.files_under(folder).any(|file| file.class().is_some())
    };
    let mut findings = Vec::new();
    let Some(descriptor) = snapshot.file("descriptor.mod").filter(|file| file.is_in_mod()) else {
        return Ok(findings);
    };
    for folder in REQUIRED.iter().filter(is_empty) {
        let script = descriptor.script()?;
        let names_it = |path: &hoi4d_syntax::Token<'_>| {
            path.text().trim_matches('/').eq_ignore_ascii_case(folder)
        };
        let Some(path) =
            script.root().all("replace_path").filter_map(|it| it.scalar()).find(names_it)
        else {
            continue;
        };
        let at = (path.span, script.lines().line_of(path.span.start));
        let message =
            format!("`{folder}` is replaced and the mod has nothing there, which crashes the game");
        findings.push(Finding::new(MAP_DATABASE_EMPTY, descriptor, at, *folder, message));
    }
    Ok(findings)
}

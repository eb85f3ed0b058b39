//! The edits of a rename.
//!
//! A name that something else still needs is copied and not moved, so that nothing loses its text
//! or its picture.

use std::collections::BTreeMap;

use hoi4d_edit::{Draft, Text};
use hoi4d_index::{Definition, Reference, SourceFile};
use hoi4d_rules::{Ids, Kind, Language};
use hoi4d_syntax::{Span, localisation};
use hoi4d_tool::{Context, Named, Place, ToolError, shortened};
use serde::Serialize;

use super::mentions::{self, Mention};
use super::names::{Name, Origin, country_variants, is_country};
use crate::{RENAME_COLLISION, RENAME_UNSUPPORTED, definition};

const SHOWN_NAMES: usize = 15;
const SHOWN_DOUBTS: usize = 12;
const SHOWN_LINE_BYTES: usize = 160;

pub(super) struct Plan<'a> {
    context: &'a Context<'a>,
    names: &'a [Name],
    draft: Draft,
    /// Lower layers' texts and sprites, to be added to the mod under a new name.
    texts: BTreeMap<Language, Vec<(&'a str, String)>>,
    blocks: Vec<(&'a Name, Definition<'a>)>,
    doubts: Vec<(Doubt, SourceFile<'a>, u32, u32)>,
    report: Report,
}

/// Worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
enum Doubt {
    #[serde(rename = "not changed: the layer is read-only")]
    ReadOnly,
    #[serde(rename = "not changed: another kind has this name too")]
    OtherKind,
    #[serde(rename = "not changed: the game completes this name at run time")]
    Pattern,
    #[serde(rename = "not changed: the same word, in a place that is not known to name anything")]
    Word,
    #[serde(rename = "changed: the place has no known kind, and nothing else has this name")]
    Assumed,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Report {
    renamed: Vec<Renamed>,
    renamed_count: usize,
    usage_count: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unsure: Vec<Unsure>,
    unsure_count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'static str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Renamed {
    #[serde(flatten)]
    named: Named,
    to: String,
    /// Why the old name stays beside the new one.
    #[serde(skip_serializing_if = "Option::is_none")]
    kept_for: Option<String>,
}

#[derive(Serialize)]
struct Unsure {
    #[serde(flatten)]
    place: Place,
    line: u32,
    text: String,
    reason: Doubt,
}

impl<'a> Plan<'a> {
    pub(super) fn new(context: &'a Context<'a>, names: &'a [Name], draft: Draft) -> Plan<'a> {
        let (texts, blocks, doubts, report) = Default::default();
        Plan { context, names, draft, texts, blocks, doubts, report }
    }

    pub(super) fn make(&mut self) -> Result<(), ToolError> {
        for name in self.names {
            self.context.check_cancelled()?;
            self.rename(name)?;
        }
        let asked = &self.names[0];
        if is_country(asked.kind) {
            self.move_country_files(asked)?;
        }
        if asked.kind.ids() != Ids::Number {
            self.uncertain_places(asked)?;
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<(Draft, Report), ToolError> {
        for (language, texts) in &self.texts {
            let texts: Vec<_> = texts.iter().map(|(key, text)| Text { key, text }).collect();
            self.draft.set_texts(&texts, *language, None)?;
        }
        for (name, found) in self.blocks {
            definition::add_copy(&mut self.draft, found, &name.to)?;
        }
        self.doubts.sort_by_key(|&(doubt, file, _, offset)| (doubt, file.path(), offset));
        self.report.unsure_count = self.doubts.len();
        for &(reason, file, line, offset) in self.doubts.iter().take(SHOWN_DOUBTS) {
            let text = shortened(&file.line_text(offset)?, SHOWN_LINE_BYTES).into();
            self.report.unsure.push(Unsure { place: self.context.cite(file), line, text, reason });
        }
        self.report.note = (!self.context.snapshot.has_game())
            .then_some("No game root is set, so the base game's uses of either id are not known.");
        self.report.renamed_count = self.report.renamed.len();
        self.report.renamed.truncate(SHOWN_NAMES);
        Ok((self.draft, self.report))
    }

    fn is_renamed(&self, kind: Kind, id: &str) -> bool {
        self.names.iter().any(|name| name.kind == kind && kind.same_id(&name.from, id))
    }

    fn rename(&mut self, name: &'a Name) -> Result<(), ToolError> {
        let snapshot = self.context.snapshot;
        let resolved = snapshot.resolve(name.kind, &name.from);
        let usages = snapshot.usages(name.kind, &name.from);
        let is_derived = name.origin == Origin::Derived;
        // A whole file of the game's text is never copied for the sake of one key.
        let is_writable = |draft: &Draft, file: SourceFile<'_>| {
            file.is_in_mod() || !is_derived && draft.can_edit(file)
        };
        let (own, lower): (Vec<Definition<'a>>, Vec<_>) = resolved
            .active
            .iter()
            .chain(&resolved.overridden)
            .partition(|found| is_writable(&self.draft, found.file));
        let deriver = snapshot
            .derivers(name.kind, &name.from)
            .into_iter()
            .find(|found| !self.is_renamed(found.kind(), found.id()));
        let lower_user = usages.iter().find(|found| {
            is_derived
                && lower.is_empty()
                && !own.is_empty()
                && !is_writable(&self.draft, found.file)
        });
        let kept_for = deriver.map(|found| format!("{} {}", found.kind().shown_name(), found.id()));
        let kept_for = kept_for.or(lower_user.map(|found| format!("{:?}", found.file)));
        let is_kept = kept_for.is_some();

        if let Some(file) = snapshot.file(&name.from).filter(|_| name.kind.ids() == Ids::Path) {
            self.move_file(file, &name.to)?;
        }
        if let Some(found) =
            lower.first().filter(|_| own.is_empty() && !is_derived && !name.kind.is_written())
        {
            self.draft.edit(found.file)?;
        }
        // The id is a lower layer's own, from a file that the mod hides, and that layer still uses it.
        let loses_id = !is_derived
            && !is_kept
            && lower.is_empty()
            && !resolved.shadowed.is_empty()
            && !name.kind.is_written();
        if let Some(found) =
            usages.iter().find(|found| loses_id && !self.draft.can_edit(found.file))
        {
            self.draft.edit(found.file)?;
        }
        for (index, &found) in own.iter().enumerate() {
            if !is_kept {
                self.rename_definition(found, name)?;
            } else if own[..index].iter().all(|earlier| earlier.language() != found.language()) {
                self.copy_beside(found, name)?;
            }
        }
        for &found in &lower {
            if !is_derived {
                self.doubts.push((Doubt::ReadOnly, found.file, found.line(), found.span().start));
            } else if resolved.active.contains(&found)
                && own.iter().all(|own| own.language() != found.language())
            {
                self.copy_into_mod(found, name)?;
            }
        }
        let old_name_stays = is_kept || own.is_empty() && !lower.is_empty();
        for found in usages
            .into_iter()
            .filter(|found| !(is_write_of(&lower, *found) || is_derived && old_name_stays))
        {
            let is_rival = |&other: &Kind| {
                !self.is_renamed(other, &name.from) && snapshot.is_defined(other, &name.from)
            };
            if found.target().kinds().iter().any(is_rival) {
                self.doubt(Doubt::OtherKind, found);
            } else if is_writable(&self.draft, found.file) {
                self.respell(found.file, found.span(), found.name(), name)?;
                self.report.usage_count += 1;
            } else if !is_derived {
                self.doubt(Doubt::ReadOnly, found);
            }
        }
        self.report.renamed.push(Renamed {
            named: Named::new(name.kind, &name.from),
            to: name.to.clone(),
            kept_for,
        });
        Ok(())
    }

    fn doubt(&mut self, doubt: Doubt, found: Reference<'a>) {
        self.doubts.push((doubt, found.file, found.line(), found.span().start));
    }

    fn rename_definition(&mut self, found: Definition<'_>, name: &Name) -> Result<(), ToolError> {
        let path = found.file.path();
        if found.name_span().is_empty() {
            self.move_file(
                found.file,
                &format!("{}/{}{}", path.folder(), name.to, &path.name()[path.stem().len()..]),
            )
        } else if name.kind == Kind::SCRIPT_CONSTANT && name.origin == Origin::Member {
            // Only the last part of its name is written there.
            Ok(())
        } else {
            self.respell(found.file, found.name_span(), found.id(), name)
        }
    }

    /// Writes the new name where `whole`, or the part that the game builds it around, is written.
    fn respell(
        &mut self,
        file: SourceFile<'_>,
        span: Span,
        whole: &str,
        name: &Name,
    ) -> Result<(), ToolError> {
        let edit = self.draft.edit(file)?;
        let source = edit.source().clone();
        let mut written = String::from_utf8_lossy(&source[span.range()]).into_owned();
        if name.kind.ids() == Ids::Path {
            written = written
                .split(['/', '\\'])
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join("/");
        }
        let (prefix, suffix) = whole.rsplit_once(&written).unwrap_or_default();
        let inner = name
            .to
            .strip_prefix(prefix)
            .and_then(|rest| rest.strip_suffix(suffix))
            .filter(|inner| !inner.is_empty());
        let inner = inner.ok_or_else(|| {
            let message = format!("`{}` writes only `{written}`, so the new id must have the form `{prefix}…{suffix}`", file.path());
            ToolError::new(RENAME_UNSUPPORTED, message)
        })?;
        let needs_quotes = inner.contains([' ', '#', '=', '{', '}'])
            && !source[..span.start as usize].ends_with(b"\"");
        edit.replace(span, if needs_quotes { format!("\"{inner}\"") } else { inner.into() });
        Ok(())
    }

    fn copy_beside(&mut self, found: Definition<'_>, name: &Name) -> Result<(), ToolError> {
        let (edit, span, id) = (self.draft.edit(found.file)?, found.span(), found.name_span());
        let source = edit.source().clone();
        let copy = [
            &source[Span { end: id.start, ..span }.range()],
            name.to.as_bytes(),
            &source[Span { start: id.end, ..span }.range()],
        ]
        .concat();
        if name.kind == Kind::LOCALISATION {
            edit.insert_line_below(span.start, &copy);
        } else if let Some(node) = found.file.script()?.node_at(span) {
            edit.insert_after(node, &String::from_utf8_lossy(&copy));
        }
        Ok(())
    }

    fn copy_into_mod(&mut self, found: Definition<'a>, name: &'a Name) -> Result<(), ToolError> {
        let Some(language) = found.language() else {
            self.blocks.extend((name.kind != Kind::LOCALISATION).then_some((name, found)));
            return Ok(());
        };
        let is_in_language = |file: SourceFile<'_>| {
            file.definitions().next().and_then(Definition::language) == Some(language)
        };
        if language == Language::ENGLISH || self.context.snapshot.mod_files().any(is_in_language) {
            let text = String::from_utf8_lossy(localisation::value_of(
                &found.file.read_span(found.span())?,
            ))
            .into_owned();
            self.texts.entry(language).or_default().push((&name.to, text));
        }
        Ok(())
    }

    fn move_file(&mut self, file: SourceFile<'_>, to: &str) -> Result<(), ToolError> {
        if self.context.snapshot.file(to).is_some() {
            return Err(ToolError::new(
                RENAME_COLLISION,
                format!("there is already a file `{to}`"),
            ));
        }
        self.draft.move_file(file, to)
    }

    /// A country's history and flags are found by their file names.
    fn move_country_files(&mut self, name: &Name) -> Result<(), ToolError> {
        let snapshot = self.context.snapshot;
        let variants = country_variants(snapshot);
        for file in
            snapshot.files_under("history/countries").chain(snapshot.files_under("gfx/flags"))
        {
            let path = file.path();
            let Some(rest) = path.stem().strip_prefix(&name.from) else { continue };
            let is_history =
                name.kind == Kind::COUNTRY_TAG && !rest.starts_with(char::is_alphanumeric);
            if !(if path.is_under("gfx") {
                variants.iter().any(|variant| variant == rest)
            } else {
                is_history
            }) {
                continue;
            }
            let to = format!("{}/{}{}", path.folder(), name.to, &path.name()[name.from.len()..]);
            if self.draft.can_edit(file) {
                self.move_file(file, &to)?
            } else {
                self.draft.write(&to, file.read()?).map(drop)?
            }
        }
        Ok(())
    }

    fn uncertain_places(&mut self, name: &Name) -> Result<(), ToolError> {
        let snapshot = self.context.snapshot;
        let kinds: Vec<_> = self
            .names
            .iter()
            .filter(|own| own.origin == Origin::Asked)
            .map(|own| own.kind)
            .collect();
        let is_other = |found: Definition<'_>| {
            found.id() == name.from && !self.is_renamed(found.kind(), found.id())
        };
        // A plain word could be anything, but an id with a mark in it is what it looks like.
        let is_distinct = name.from.contains(['_', '.'])
            && !snapshot.definitions_like(&name.from).any(is_other)
            && ![Kind::LOCALISATION, Kind::SPRITE].contains(&name.kind);
        for found in snapshot.possible_usages(&kinds, &name.from) {
            if hoi4d_rules::is_pattern(found.name().as_bytes()) {
                self.doubt(Doubt::Pattern, found);
            } else if !self.draft.can_edit(found.file) {
                self.doubt(Doubt::ReadOnly, found);
            } else if is_distinct && found.name() == name.from {
                self.respell(found.file, found.span(), found.name(), name)?;
                self.doubt(Doubt::Assumed, found);
            } else {
                self.doubt(Doubt::Word, found);
            }
        }
        for Mention { file, span, line, is_handler } in mentions::find(snapshot, &name.from)? {
            if !is_handler {
                self.doubts.push((Doubt::Word, file, line, span.start));
            } else if kinds.iter().any(|kind| kind.shown_name() == Kind::GUI.name()) {
                self.respell(file, span, &name.from, name)?;
                self.report.usage_count += 1;
            }
        }
        Ok(())
    }
}

/// A write of a flag is both a definition and a usage, and is reported once.
fn is_write_of(definitions: &[Definition<'_>], usage: Reference<'_>) -> bool {
    definitions.iter().any(|found| found.file == usage.file && found.name_span() == usage.span())
}

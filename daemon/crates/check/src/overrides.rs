//! Checks where a file of the mod stands: what it hides, and whether the game reads it.

use hoi4d_index::{Definition, SourceFile};
use hoi4d_rules::{Duplicates, FileClass, Gravity, Kind, Role};
use hoi4d_syntax::{Span, nearest};

use crate::codes::*;
use crate::pass::Pass;

const TOP: (Span, u32) = (Span { start: 0, end: 0 }, 1);

impl Pass<'_> {
    pub(crate) fn check_place(&mut self, file: SourceFile<'_>) {
        let (snapshot, path) = (self.snapshot, file.path());
        if !file.is_in_mod() {
            return;
        }
        if file.file().hash.is_none() {
            if let Some(notice) = snapshot.mod_layer().notices().find(|notice| notice.path == *path)
            {
                self.report(
                    FILE_UNREADABLE,
                    TOP,
                    "",
                    format!("the file was not checked: {}", notice.reason),
                );
            } else if path.has_extension("txt") {
                self.check_folder(path.folder());
            }
            return;
        }
        if path.as_str() == "descriptor.mod" {
            let is_replaced = |lower: &SourceFile<'_>| {
                lower.is_hidden()
                    && !snapshot
                        .files_at(lower.path().as_str())
                        .any(|own| own.load_order() > lower.load_order())
            };
            for folder in file.mount().replace_paths() {
                let inside = snapshot
                    .all_files_under(folder)
                    .filter(|lower| lower.path().folder().len() == folder.len());
                inside
                    .filter(is_replaced)
                    .for_each(|lower| self.check_dropped(lower, "a `replace_path`"));
            }
        }
        for lower in snapshot
            .files_at(path.as_str())
            .filter(|lower| !lower.is_in_mod() && lower.class().is_some())
        {
            if path.hides(lower.path()) {
                self.check_dropped(lower, "this file");
            } else if !lower.is_hidden() {
                let message =
                    format!("this file does not hide `{}:{}`", lower.mount().name, lower.path());
                self.report(OVERRIDE_CASE_DIFFERS, TOP, lower.path().as_str(), message);
            }
        }
    }

    fn check_folder(&mut self, folder: &str) {
        let read =
            || FileClass::all().filter_map(|class| Some(class.pattern().rsplit_once('/')?.0));
        let is_parked = |known: &str| {
            self.path.is_under(known)
                && known != "common"
                && folder.len() > known.len() + "/categories".len()
        };
        let is_script = self.path.is_under("common") || self.path.is_under("history");
        if !is_script || read().any(|known| known.eq_ignore_ascii_case(folder) || is_parked(known))
        {
            return;
        }
        if let Some(meant) =
            nearest(folder, read(), 1).first().filter(|meant| !self.path.is_under(meant))
        {
            self.report(
                FILE_NOT_LOADED,
                TOP,
                folder,
                format!("the game does not read `{folder}`; did you mean `{meant}`?"),
            );
        }
    }

    /// Uses in the mod's own files are reported where they stand, so only lower layers count here.
    fn check_dropped(&mut self, hidden: SourceFile<'_>, cause: &str) {
        let snapshot = self.snapshot;
        let matters = |found: &Definition<'_>| {
            let kind = found.kind();
            kind.when_missing() == Gravity::Error
                && kind.duplicates() != Duplicates::Merged
                && kind != Kind::PROVINCE_COLOR
        };
        let mut dropped = Vec::new();
        for found in hidden.definitions().filter(matters) {
            if snapshot.is_defined(found.kind(), found.id()) {
                continue;
            }
            let users = snapshot.references_like(found.id()).filter(|used| {
                !used.file.is_in_mod()
                    && used.role() == Role::Use
                    && used.target().accepts(found.kind())
            });
            let first =
                users.min_by_key(|used| (used.file.load_order(), used.file.path(), used.line()));
            dropped.extend(first.map(|used| (found, used)));
        }
        let Some(&(found, used)) = dropped.first() else { return };
        let (layer, noun) = (&used.file.mount().name, found.kind().noun());
        let others = match dropped.len() - 1 {
            0 => String::new(),
            more => format!(", and {more} more in use"),
        };
        let message = format!(
            "{cause} hides `{}`, dropping the {noun} `{}`, which {layer}:{}:{} still uses{others}",
            hidden.path(),
            found.id(),
            used.file.path(),
            used.line()
        );
        self.report(
            OVERRIDE_DROPS_DEFINITION,
            TOP,
            format!("{} {}", hidden.path(), dropped.len()),
            message,
        );
    }
}

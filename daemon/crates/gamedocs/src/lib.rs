//! The one reader of documentation: the game's Markdown and JSON pages, wiki pages and
//! `script_docs` dumps. From bytes it gives sections, and the commands that they document.
//!
//! Reading never fails. A file in no known format is one section, which callers report.

mod commands;
mod entries;
mod installed;
mod json;
mod lines;
mod markdown;
mod plain;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use commands::{Command, CommandKind, Commands};
pub use installed::{document, documented_commands};
pub use lines::Role;
pub use plain::plain_text;

use lines::Lines;

/// One documentation file, cut into sections.
#[derive(Debug)]
pub struct Document {
    /// The page's name, such as `Event modding` or `scripted guis`.
    pub title: String,
    /// In order of their first lines.
    pub sections: Vec<Section>,
    lines: Lines,
}

/// A heading with its text, or one named row or entry below a heading.
#[derive(Debug)]
pub struct Section {
    /// Plain text. For a command it is the command's name.
    pub heading: String,
    pub form: Form,
    /// The index of the heading above this one.
    pub parent: Option<usize>,
    /// Line indexes from 0, without trailing blank lines. A heading's lines hold its entries
    /// but stop at the next heading.
    pub lines: Range<usize>,
    /// The sentences that say what a command or entry does. Empty for other headings.
    pub summary: String,
    pub command: Option<Command>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Heading,
    /// A table row, a list entry, a name in a dump or a member of a JSON object.
    Entry,
    /// A table of contents or a list of footnotes, which explains nothing itself.
    Navigation,
}

impl Document {
    /// Reads the file at `path`, which is relative and uses `/`. Its extension gives the format.
    pub fn read(path: &str, bytes: &[u8]) -> Document {
        let (stem, extension) = path.rsplit_once('.').unwrap_or((path, ""));
        let title = title_of(stem);
        let mut lines = Lines::new(bytes);
        let mut sections = match extension.to_ascii_lowercase().as_str() {
            "json" => json::sections(&mut lines),
            "log" => markdown::sections(&title, &mut lines, markdown::Dialect::Dump),
            _ => markdown::sections(&title, &mut lines, markdown::Dialect::Page),
        };
        if sections.is_empty() && lines.count() > 0 {
            sections.push(Section::new(title.clone(), Form::Heading, None, 0..lines.count()));
        }
        Document { title, sections, lines }
    }

    /// The line at `index`, from 0, without its line ending.
    pub fn line(&self, index: usize) -> &str {
        self.lines.text(index)
    }

    pub fn role(&self, index: usize) -> Role {
        self.lines.roles[index]
    }

    /// The lines of section `index` that belong to none of its entries.
    pub fn own_lines(&self, index: usize) -> impl Iterator<Item = usize> {
        let mut entries = self.sections[index + 1..].iter().map(|next| &next.lines).peekable();
        self.sections[index].lines.clone().filter(move |line| {
            while entries.next_if(|entry| entry.end <= *line).is_some() {}
            !entries.peek().is_some_and(|entry| entry.contains(line))
        })
    }

    /// The headings above section `index`, nearest first.
    pub fn trail(&self, index: usize) -> impl Iterator<Item = &str> {
        std::iter::successors(self.sections[index].parent, |&above| self.sections[above].parent)
            .map(|above| self.sections[above].heading.as_str())
    }

    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.sections.iter().filter_map(|section| section.command.as_ref())
    }

    /// Roughly the bytes that this value holds, for cache budgets.
    pub fn weight(&self) -> usize {
        self.lines.weight() + self.sections.len() * 2 * size_of::<Section>()
    }
}

impl Section {
    fn new(heading: String, form: Form, parent: Option<usize>, lines: Range<usize>) -> Section {
        Section { heading, form, parent, lines, summary: String::new(), command: None }
    }
}

/// The game names many pages just `_documentation.md`, so those take their folders' names.
fn title_of(stem: &str) -> String {
    let (folder, name) = stem.rsplit_once('/').unwrap_or(("", stem));
    let name = name.split(" - ").next().unwrap_or(name);
    let name = name.strip_suffix("documentation").unwrap_or(name).trim_matches('_');
    let name = if name.is_empty() { folder.trim_start_matches("common/") } else { name };
    name.replace(['_', '/'], " ")
}

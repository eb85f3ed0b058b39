//! Cuts Markdown pages and text dumps into sections, line by line.
//!
//! The game's generator pastes free text between code fences, so its pages are not always valid
//! Markdown. A conforming parser would lose every command after one stray fence; here a name
//! that is followed by its scopes always starts a section.

use crate::entries::{self, field, is_name};
use crate::lines::{Lines, Role};
use crate::{Form, Section, plain_text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Page,
    /// A `.log` file, where a name alone on its line starts a section and `#` starts a comment.
    Dump,
}

const NAVIGATION: [&str; 8] = [
    "table of content",
    "table of contents",
    "contents",
    "references",
    "notes and references",
    "references and notes",
    "see also",
    "navigation",
];

pub(crate) fn sections(title: &str, lines: &mut Lines, dialect: Dialect) -> Vec<Section> {
    mark_code(lines);
    let mut outline = Outline::default();
    for index in 0..lines.count() {
        if lines.roles[index] == Role::Prose {
            outline.read_line(title, lines, index, dialect);
        }
        if !lines.text(index).trim().is_empty() {
            outline.extend_to(index);
        }
    }
    let mut sections = outline.sections;
    for index in 0..sections.len() {
        let range = sections[index].lines.clone();
        let mut body = range.skip(1).map(|line| lines.text(line).trim());
        if sections[index].form == Form::Heading
            && body.clone().any(|line| !line.is_empty())
            && body.all(|line| line.is_empty() || is_link_item(line))
        {
            sections[index].form = Form::Navigation;
        }
        entries::describe(title, &mut sections, index, lines);
    }
    sections
}

#[derive(Default)]
struct Outline {
    sections: Vec<Section>,
    /// The open headings with their levels, outermost first.
    headings: Vec<(usize, usize)>,
    /// The open entry, and what ends it.
    entry: Option<(usize, EntryEnd)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum EntryEnd {
    NextLine,
    UnindentedLine,
    NextSection,
}

impl Outline {
    fn read_line(&mut self, title: &str, lines: &mut Lines, index: usize, dialect: Dialect) {
        let line = lines.text(index);
        if line.trim().is_empty() {
            return;
        }
        self.entry.take_if(|(_, end)| match end {
            EntryEnd::NextLine => true,
            EntryEnd::UnindentedLine => !line.starts_with([' ', '\t']),
            EntryEnd::NextSection => false,
        });
        let heading = heading(line).filter(|(level, _)| dialect == Dialect::Page || *level > 1);
        if let Some((level, text)) = heading {
            if self.open_heading(level, text, index, lines) {
                lines.roles[index] = Role::Heading;
            }
        } else if is_rule(line) {
            lines.roles[index] = Role::Markup;
        } else if let Some((name, end)) = entry(lines, index, dialect) {
            let parent = self.headings.last().map(|&(_, section)| section);
            self.entry = Some((self.sections.len(), end));
            self.sections.push(Section::new(name, Form::Entry, parent, index..index));
        } else if self.sections.is_empty() {
            self.open_heading(usize::MAX, title, index, lines);
        }
    }

    /// Whether the heading starts a section. One below a command, such as `Example`, does not.
    fn open_heading(&mut self, level: usize, text: &str, index: usize, lines: &Lines) -> bool {
        if let Some(&(above, section)) = self.headings.last()
            && above < level
            && states_scopes(lines, self.sections[section].lines.start)
            && !states_scopes(lines, index)
        {
            return false;
        }
        while self.headings.pop_if(|(above, _)| *above >= level).is_some() {}
        let text = plain_text(text);
        let is_navigation = NAVIGATION.iter().any(|name| text.eq_ignore_ascii_case(name));
        let form = if is_navigation { Form::Navigation } else { Form::Heading };
        let parent = (self.headings.iter().rev().map(|&(_, section)| section))
            .find(|&section| self.sections[section].form == Form::Heading);
        self.entry = None;
        self.headings.push((level, self.sections.len()));
        self.sections.push(Section::new(text, form, parent, index..index));
        true
    }

    fn extend_to(&mut self, index: usize) {
        let heading = self.headings.last().map(|&(_, section)| section);
        for section in heading.into_iter().chain(self.entry.map(|(section, _)| section)) {
            self.sections[section].lines.end = index + 1;
        }
    }
}

fn mark_code(lines: &mut Lines) {
    let mut in_code = false;
    for index in 0..lines.count() {
        let line = lines.text(index).trim();
        if in_code && heading(line).is_some() && states_scopes(lines, index) {
            in_code = false;
        }
        let opens = line.strip_prefix("```").is_some_and(|language| !language.contains('`'));
        if opens || (in_code && line.ends_with("```")) {
            lines.roles[index] = if opens { Role::Markup } else { Role::Code };
            in_code = !in_code;
        } else if in_code {
            lines.roles[index] = Role::Code;
        }
    }
}

/// Whether the line at `index` is followed at once by a list of supported scopes.
fn states_scopes(lines: &Lines, index: usize) -> bool {
    (1..=2).any(|ahead| field(lines.text(index + ahead), "supported scopes").is_some())
        && heading(lines.text(index + 1)).is_none()
}

fn heading(line: &str) -> Option<(usize, &str)> {
    let text = line.trim_start_matches('#');
    let level = line.len() - text.len();
    ((1..=6).contains(&level) && text.starts_with([' ', '\t'])).then_some((level, text))
}

/// A horizontal rule, or the line under the head of a table.
fn is_rule(line: &str) -> bool {
    line.bytes().all(|byte| b"-=|: ".contains(&byte))
        && (line.contains("--") || line.contains("=="))
}

fn is_link_item(line: &str) -> bool {
    (line.starts_with("* [") || line.starts_with("- [")) && line.ends_with(')')
}

/// The name that the line at `index` starts to document.
fn entry(lines: &Lines, index: usize, dialect: Dialect) -> Option<(String, EntryEnd)> {
    let line = lines.text(index).trim_end();
    let next = lines.text(index + 1);
    let (name, end) = if dialect == Dialect::Dump {
        let after_break = index == 0 || {
            let above = lines.text(index - 1);
            above.trim().is_empty() || is_rule(above)
        };
        let name = line.split_once(" - ").filter(|_| after_break).map_or(line, |(name, _)| name);
        let name = name.strip_suffix(':').unwrap_or(name);
        let is_script = name.starts_with(|first: char| first.is_ascii_lowercase())
            && (name.contains('_') || after_break && !line.ends_with(':'));
        (is_script.then(|| name.to_owned())?, EntryEnd::NextSection)
    } else if let Some(cells) = line.strip_prefix('|') {
        let first = cells.split('|').next().filter(|_| !is_rule(next))?;
        (plain_text(first), EntryEnd::NextLine)
    } else if let Some(item) = line.strip_prefix("- ").or_else(|| line.strip_prefix("* ")) {
        let (name, rest) = match item.strip_prefix("**") {
            Some(bold) => bold.split_once("**").filter(|(_, rest)| rest.is_empty())?,
            None => item.strip_prefix('`')?.split_once('`')?,
        };
        let explains = rest.trim_start().starts_with(['-', ':', '–']);
        // A console command is followed by its arguments.
        let name = plain_text(name);
        let name = name.split(" [").next().filter(|_| rest.is_empty() || explains)?;
        (name.to_owned(), EntryEnd::UnindentedLine)
    } else {
        let name = plain_text(line.strip_prefix("**")?.strip_suffix("**")?);
        // Only a name in code style, such as `GetName`: plain bold words are mere emphasis.
        let is_code = name.chars().skip(1).any(|letter| letter == '_' || letter.is_uppercase())
            && name.chars().any(char::is_lowercase);
        (is_code.then_some(name)?, EntryEnd::NextSection)
    };
    is_name(&name).then_some((name, end))
}

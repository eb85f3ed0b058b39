//! What a Markdown or dump section says about the name at its head: whether it is a command,
//! its scopes and targets, and the sentences that sum it up.

use crate::lines::{Lines, Role};
use crate::{Command, CommandKind, Form, Section, plain_text};

/// The labels under which pages say what an entry does, best first.
const SUMMARY_LABELS: [&str; 6] =
    ["description", "description/notes", "effects", "effect", "developer comment", "usage"];
const SUMMARY_BYTES: usize = 400;

/// Fills in the summary and command of `sections[index]`, and marks its lists as markup.
pub(crate) fn describe(title: &str, sections: &mut [Section], index: usize, lines: &mut Lines) {
    let section = &sections[index];
    let is_preamble =
        section.form == Form::Heading && lines.roles[section.lines.start] != Role::Heading;
    if section.form == Form::Navigation || is_preamble || !is_name(&section.heading) {
        return;
    }
    let above = section.parent.map(|parent| &sections[parent]);
    let listed = listed_kind(title, above.map_or("", |above| &above.heading));
    let mut command = Command::new(&section.heading, listed.unwrap_or(CommandKind::Effect));
    for line in section.lines.clone().skip(1) {
        let text = lines.text(line);
        let list = |label| field(text, label).map(|list| list.split(',').map(str::trim));
        if let Some(scopes) = list("supported scopes").or_else(|| list("categories")) {
            command.set_scopes(scopes);
        } else if let Some(targets) = list("supported targets") {
            command.set_targets(targets);
        } else if let Some(members) = list("modified types") {
            command.members = members.map(str::to_owned).collect();
        } else if list("version added").is_none() && !text.starts_with("* Number with") {
            continue;
        }
        lines.roles[line] = Role::Markup;
    }
    let scope_above = above.and_then(|above| above.heading.split_once(" for scope "));
    if let Some((_, scope)) = scope_above.filter(|_| command.scopes.is_empty()) {
        command.set_scopes([scope].into_iter());
    }
    let is_script = section.heading.contains('_') || !section.heading.contains(char::is_uppercase);
    let is_command = !command.scopes.is_empty() || (is_script && section.form == Form::Entry);
    if is_script || is_command || section.form == Form::Entry {
        sections[index].summary = summary(section, lines);
    }
    sections[index].command = (listed.is_some() && is_command).then_some(command);
}

/// Whether `text` is one script name, perhaps with a placeholder such as `<Building>`.
pub(crate) fn is_name(text: &str) -> bool {
    (2..=100).contains(&text.len())
        && text.contains(|letter: char| letter.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.<>@".contains(&byte))
}

/// The value of a line such as `* **Label**: value`.
pub(crate) fn field<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    let (start, rest) =
        line.trim_start_matches([' ', '\t', '*', '-']).split_at_checked(label.len())?;
    let value = rest.trim_start_matches('*').strip_prefix(':')?;
    start.eq_ignore_ascii_case(label).then(|| value.trim_start_matches('*').trim())
}

/// The opening sentences of a description, up to its first example.
pub(crate) fn summary_of<'a>(description: impl Iterator<Item = &'a str>) -> String {
    let mut summary = String::new();
    for line in description.map(|line| line.trim().trim_matches('"')) {
        if line.is_empty() || line == "![MD]" {
            continue;
        }
        let line = &line[..line.floor_char_boundary(SUMMARY_BYTES)];
        let lower = line.to_ascii_lowercase();
        let marks = ["example:", "examples:", "example :", "ex:", "```"];
        let example = marks.iter().filter_map(|mark| lower.find(mark)).min();
        let is_script = line.starts_with('#') || line.ends_with('{') || lower == "example";
        let end = example.or(is_script.then_some(0));
        summary.push_str(&plain_text(&line[..end.unwrap_or(line.len())]));
        summary.push(' ');
        if end.is_some() || summary.len() > SUMMARY_BYTES {
            break;
        }
    }
    summary.trim_matches([' ', '#', '-', ':']).to_owned()
}

fn summary(section: &Section, lines: &Lines) -> String {
    let first = lines.text(section.lines.start);
    if first.starts_with('|') {
        return summary_of(description_cell(section.lines.start, lines).into_iter());
    }
    let body = section.lines.clone().skip(1).filter(|&line| lines.roles[line] != Role::Markup);
    let labelled = SUMMARY_LABELS.iter().find_map(|label| {
        let mut prose = body.clone().filter(|&line| lines.roles[line] == Role::Prose);
        prose.find_map(|line| field(lines.text(line), label).filter(|_| is_item(lines.text(line))))
    });
    match labelled {
        Some(text) => summary_of([text].into_iter()),
        None => {
            let beside = first.split_once(&section.heading).map(|(_, rest)| rest);
            let beside = beside.map(|rest| rest.trim_start_matches(['`', '*', ' ', '-', ':', '–']));
            summary_of(beside.into_iter().chain(body.map(|line| lines.text(line))))
        }
    }
}

fn is_item(line: &str) -> bool {
    line.trim_start().starts_with(['*', '-'])
}

/// The cell of the row at `index` that has the most words.
fn description_cell(index: usize, lines: &Lines) -> Option<&str> {
    let cells = lines.text(index).split('|').skip(2).map(str::trim);
    cells.max_by_key(|cell| (!cell.contains(['=', '<']), cell.matches(' ').count()))
}

/// The kind of command that a page with this title lists under this heading.
fn listed_kind(title: &str, heading: &str) -> Option<CommandKind> {
    let kind_named = |text: &str| {
        let text = text.to_ascii_lowercase();
        let text = text.trim_start_matches("list of ").trim_start_matches("all ");
        match text.split(" for scope ").next().unwrap_or(text).trim_end_matches('s') {
            "effect" | "effect scope" | "effects with scope" => Some(CommandKind::Effect),
            "trigger" | "condition" | "trigger scope" => Some(CommandKind::Trigger),
            "modifier" => Some(CommandKind::Modifier),
            "dynamic variable" | "game variable" | "game array" => {
                Some(CommandKind::DynamicVariable)
            }
            _ => None,
        }
    };
    // Wiki pages of commands also list the scope words, and the base game's scripted commands.
    let lower = heading.to_ascii_lowercase();
    if lower.contains("scripted") || lower == "dual scopes" {
        return None;
    }
    kind_named(heading).or_else(|| kind_named(title))
}

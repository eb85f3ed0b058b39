//! A topic as a reply shows it: where it is documented, what it says, and how it is used.

use hoi4d_gamedocs::{Role, plain_text};
use hoi4d_layers::ReadError;
use hoi4d_rules::{CommandKind, rules};
use hoi4d_syntax::Span;
use hoi4d_tool::{Context, Place, ToolError, json_size, shortened};
use serde::Serialize;

use crate::library::Library;
use crate::page::{Page, Source};
use crate::ranking::{Citation, Kind, Question, Topic};
use crate::{REFERENCE_RESPONSE_TOO_LARGE, embedded};

const EXCERPT_BYTES: usize = 300;
const ARGUMENTS_BYTES: usize = 500;
const USE_BYTES: usize = 240;
/// What the results of a call may take: by default, and when the caller sets a limit.
const DEFAULT_BUDGET: usize = 6_800;
pub(crate) const FULL_BUDGET: usize = 24_000;

/// Where a section is.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Location<'a> {
    id: String,
    revision: String,
    source: Source,
    #[serde(flatten)]
    file: File<'a>,
    title: &'a str,
    heading: &'a str,
    start_line: usize,
    end_line: usize,
}

#[derive(Serialize)]
#[serde(untagged)]
enum File<'a> {
    OnDisk(Place),
    Embedded { path: &'a str },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Hit<'a> {
    #[serde(flatten)]
    location: Location<'a>,
    kind: Kind,
    match_line: usize,
    excerpt: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    scopes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<String>,
    #[serde(rename = "use", skip_serializing_if = "Option::is_none")]
    real_use: Option<Use>,
    /// The same command in each other source.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    also: Vec<Also>,
}

#[derive(Serialize)]
struct Use {
    #[serde(flatten)]
    place: Place,
    line: u32,
    text: String,
}

#[derive(Serialize)]
struct Also {
    source: Source,
    id: String,
}

impl<'a> Location<'a> {
    pub(crate) fn new(context: &Context<'_>, page: &'a Page, section: usize) -> Location<'a> {
        let on_disk = page.file.and_then(|place| context.snapshot.documents().nth(place));
        let lines = page.extent(section);
        Location {
            id: page.id(section),
            revision: page.revision.to_string(),
            source: page.source,
            file: match on_disk {
                Some((_, file)) => File::OnDisk(context.cite(file)),
                None => File::Embedded { path: &page.path },
            },
            title: &page.document.title,
            heading: &page.document.sections[section].heading,
            start_line: lines.start + 1,
            end_line: lines.end,
        }
    }

    pub(crate) fn too_large(&self) -> ToolError {
        let message = format!("the section at line {} does not fit a reply", self.start_line);
        let path = match &self.file {
            File::OnDisk(place) => place.path.as_str(),
            File::Embedded { path } => path,
        };
        ToolError::new(REFERENCE_RESPONSE_TOO_LARGE, message).with("path", path)
    }
}

impl<'a> Hit<'a> {
    /// The citation and its excerpt alone.
    pub(crate) fn brief(
        context: &Context<'_>,
        library: &'a Library,
        question: &Question,
        topic: &Topic,
        citation: Citation,
    ) -> Hit<'a> {
        let page = &library.pages[citation.page];
        let mut summaries =
            [citation].into_iter().chain(topic.citations.iter().copied()).filter_map(|it| {
                let page = &library.pages[it.page];
                let summary = &page.document.sections[it.section].summary;
                (page.source != Source::EmbeddedRules && !summary.is_empty()).then_some(summary)
            });
        let start = page.extent(citation.section).start;
        let (line, excerpt) = match summaries.next() {
            Some(summary) if topic.kind != Kind::Guide => (start, summary.clone()),
            None if page.source == Source::EmbeddedRules => {
                (start, "From hoi4d's embedded rules: no installed page documents it.".into())
            }
            _ => best_passage(page, citation.section, question),
        };
        Hit {
            location: Location::new(context, page, citation.section),
            kind: topic.kind,
            match_line: line + 1,
            excerpt: shortened(&excerpt, EXCERPT_BYTES).into(),
            score: None,
            scopes: vec![],
            arguments: None,
            real_use: None,
            also: vec![],
        }
    }

    /// Adds the score and, for a command, its scopes, arguments, a real use and other citations.
    pub(crate) fn detailed(
        mut self,
        context: &Context<'_>,
        library: &Library,
        topic: &Topic,
        score: f32,
    ) -> Result<Hit<'a>, ToolError> {
        self.score = Some((f64::from(score) * 100.0).round() / 100.0);
        for &Citation { page, section } in &topic.citations {
            let page = &library.pages[page];
            let command = page.document.sections[section].command.as_ref();
            if let Some(command) = command.filter(|_| self.scopes.is_empty()) {
                self.scopes.extend(command.scopes.iter().take(16).cloned());
            }
            let mut known = self.also.iter().map(|also| also.source).chain([self.location.source]);
            if page.file.is_some() && !known.any(|source| source == page.source) {
                self.also.push(Also { source: page.source, id: page.id(section) });
            }
        }
        if let Some(kind) = topic.kind.in_rules() {
            let arguments = rules().command(kind, &topic.key).and_then(embedded::arguments);
            self.arguments =
                arguments.map(|arguments| shortened(&arguments, ARGUMENTS_BYTES).into());
            self.real_use = real_use(context, kind, &topic.key)?;
        }
        Ok(self)
    }
}

/// Drops the hits that pass the budget, and tells whether there were any.
pub(crate) fn fit(hits: &mut Vec<Hit<'_>>, limit: Option<usize>) -> Result<bool, ToolError> {
    let budget = if limit.is_some() { FULL_BUDGET } else { DEFAULT_BUDGET };
    let mut bytes = 0;
    let Some(first_over) = hits.iter().position(|hit| {
        bytes += json_size(hit);
        bytes > budget
    }) else {
        return Ok(false);
    };
    if first_over == 0 {
        return Err(hits[0].location.too_large());
    }
    hits.truncate(first_over);
    Ok(true)
}

/// The sentence of a section that says most of the question, with what follows it on its line.
fn best_passage(page: &Page, section: usize, question: &Question) -> (usize, String) {
    let (document, lines) = (&page.document, page.extent(section));
    let mut best = (-1.0, lines.start, document.line(lines.start));
    for line in
        lines.filter(|&line| matches!(document.role(line), Role::Prose | Role::Code)).take(2_000)
    {
        let text = document.line(line).trim();
        let mut start = 0;
        for sentence in text.split_inclusive(". ") {
            let emphasis = if document.role(line) == Role::Prose { 1.0 } else { 0.8 };
            let presence = question.presence_in(sentence) * emphasis;
            if presence > best.0 {
                best = (presence, line, &text[start..]);
            }
            start += sentence.len();
        }
    }
    let (_, line, text) = best;
    (line, if document.role(line) == Role::Code { text.to_owned() } else { plain_text(text) })
}

/// The command's first use in the game or, failing that, in a mod.
fn real_use(
    context: &Context<'_>,
    kind: CommandKind,
    name: &str,
) -> Result<Option<Use>, ToolError> {
    let Some(found) = context.snapshot.first_usage(kind.built_in(), name) else { return Ok(None) };
    let start = found.span().start as usize;
    let window = match found.file.read_span(Span::new(start, start + 4 * USE_BYTES)) {
        Ok(window) => window,
        Err(error) if matches!(error.cause, ReadError::Changed) => return Err(error.into()),
        Err(_) => return Ok(None),
    };
    let script = hoi4d_syntax::parse(window);
    Ok(script.root().children().next().map(|statement| {
        let text = statement.text();
        let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        // A comment runs to the end of its line, so its line break must stay.
        let text = lines.join(if text.contains('#') { "\n" } else { " " });
        Use {
            place: context.cite(found.file),
            line: found.line(),
            text: shortened(&text, USE_BYTES).into(),
        }
    }))
}

//! `reference_context`: a reading list for one part of a mod. Each page that the part needs gets
//! a citation before the question's other matches get any.

use hoi4d_tool::{Context, Reply, Tool, ToolError, rename_field};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::FAMILY;
use crate::hit::{Hit, fit};
use crate::library::{Account, Library};
use crate::page::Source;
use crate::ranking::{Citation, Question, Topic};
use crate::search::best_citation;
use crate::surfaces::{Required, Surface};

const DEFAULT_LIMIT: usize = 16;

pub(crate) fn tool() -> Tool {
    let description = "Get a reading list and the known mistakes for one part of a mod, such as \
        events or focus trees. Use before starting on that part, then read with reference_read.";
    Tool::new(FAMILY, "reference_context", description, context)
        .example(r#"{"surface": "idea", "question": "give a country a national spirit"}"#)
        .shorthands(|arguments| rename_field(arguments, &["query"], "question"))
}

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    surface: Surface,
    /// Picks the section of each page, and adds other matches.
    #[schemars(length(max = 500))]
    question: Option<String>,
    /// Sections to return; 16 by default.
    #[schemars(range(min = 1, max = 24))]
    limit: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer<'a> {
    surface: Surface,
    sections: Vec<Hit<'a>>,
    /// Needed pages that exist but did not fit.
    omitted_sources: Vec<String>,
    /// Needed pages that no root has.
    missing: Vec<String>,
    known_mistakes: &'static [&'static str],
    limited_by_bytes: bool,
    #[serde(flatten)]
    account: &'a Account,
}

fn context(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let Arguments { surface, question, limit } = arguments;
    let library = Library::of(context.snapshot)?;
    let question = library.ranking.question(question.as_deref().unwrap_or_default());
    let mut missing = Vec::new();
    let mut reserved = Vec::new();
    for pages in surface.required() {
        let found = pages.into_iter().filter_map(|required| {
            let name = format!("{}:{}", required.source.name(), required.page);
            let best = best_of_page(&library, required, &question);
            missing.extend(best.is_none().then(|| name.clone()));
            Some((name, best?))
        });
        reserved.extend(found.enumerate());
    }
    // The game's pages and the wiki's take turns, so that any limit from two up reaches both.
    reserved.sort_by_key(|(turn, _)| *turn);
    let (names, mut cited): (Vec<_>, Vec<_>) = reserved.into_iter().map(|(_, found)| found).unzip();
    for found in library.ranking.search(&question, &|topic| library.may_answer(&question, topic)) {
        if !cited.iter().any(|(topic, _)| std::ptr::eq(*topic, found.topic)) {
            cited.extend(best_citation(&library, found.topic, &[]).map(|best| (found.topic, best)));
        }
    }
    let mut sections = (cited.into_iter().take(limit.unwrap_or(DEFAULT_LIMIT)))
        .map(|(topic, citation)| Hit::brief(context, &library, &question, topic, citation))
        .collect();
    let limited_by_bytes = fit(&mut sections, limit)?;
    let account = library.account(context.snapshot, &[Source::GameDoc, Source::Wiki]);
    let answer = Answer {
        surface,
        omitted_sources: names.into_iter().skip(sections.len()).collect(),
        sections,
        missing,
        known_mistakes: surface.known_mistakes(),
        limited_by_bytes,
        account: &account,
    };
    let reply = Reply::ok("REFERENCE_CONTEXT", answer);
    Ok(Reply { diagnostics: account.diagnostics, ..reply })
}

/// The page's best section for the question, or else its usual one, or else its first.
fn best_of_page<'a>(
    library: &'a Library,
    required: Required,
    question: &Question,
) -> Option<(&'a Topic, Citation)> {
    // Copies of the wiki differ on "Effect" and "Effects".
    let page = library.pages.iter().position(|page| {
        page.source == required.source
            && page.subject().trim_end_matches('s') == required.page.trim_end_matches('s')
    })?;
    let cite =
        |topic: &Topic| topic.citations.iter().copied().find(|citation| citation.page == page);
    let ranking = &library.ranking;
    let best =
        |question| Some(ranking.search(question, &|topic| cite(topic).is_some()).first()?.topic);
    let usual = ranking.question(required.usual_question);
    let topic = (best(question).or_else(|| best(&usual)))
        .or_else(|| ranking.topics().iter().find(|topic| cite(topic).is_some()))?;
    Some((topic, cite(topic)?))
}

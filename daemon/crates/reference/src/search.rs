//! `reference_search`: the sections that answer a question or a name.

use hoi4d_tool::{Context, Reply, Tool, ToolError, rename_field};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::FAMILY;
use crate::hit::{Hit, fit};
use crate::library::{Account, Library};
use crate::page::Source;
use crate::ranking::{Citation, Kind, Topic};

const DEFAULT_LIMIT: usize = 6;

pub(crate) fn tool() -> Tool {
    let description = "Find the effect, trigger, modifier or guide section for a plain question or an \
        exact name, in the game's documentation and an offline wiki. Use before writing script you \
        are unsure of. A command comes with its scopes, arguments and a real use.";
    Tool::new(FAMILY, "reference_search", description, search)
        .example(r#"{"query": "give a country a national spirit"}"#)
        .example(r#"{"query": "add_stability", "sources": ["game_doc"], "limit": 1}"#)
        .shorthands(|arguments| {
            rename_field(arguments, &["question", "q"], "query");
            rename_field(arguments, &["source"], "sources");
        })
}

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// A question in plain words, or a script name.
    #[schemars(length(min = 2, max = 500))]
    query: String,
    /// Search only these. By default, all.
    #[serde(default)]
    sources: Vec<Source>,
    /// Results to return; 6 by default.
    #[schemars(range(min = 1, max = 12))]
    limit: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer<'a> {
    results: Vec<Hit<'a>>,
    total: usize,
    omitted: usize,
    limited_by_bytes: bool,
    #[serde(flatten)]
    account: &'a Account,
}

fn search(
    context: &Context<'_>,
    Arguments { query, sources, limit }: Arguments,
) -> Result<Reply, ToolError> {
    let library = Library::of(context.snapshot)?;
    let question = library.ranking.question(&query);
    let cite = |topic: &Topic| best_citation(&library, topic, &sources);
    let admits = |topic: &Topic| {
        if sources.is_empty() {
            library.may_answer(&question, topic)
        } else {
            cite(topic).is_some()
        }
    };
    let matches = library.ranking.search(&question, &admits);
    let mut results = Vec::new();
    for found in matches.iter().take(limit.unwrap_or(DEFAULT_LIMIT)) {
        if let Some(citation) = cite(found.topic) {
            let hit = Hit::brief(context, &library, &question, found.topic, citation);
            results.push(hit.detailed(context, &library, found.topic, found.score)?);
        }
    }
    let limited_by_bytes = fit(&mut results, limit)?;
    let wanted = if sources.is_empty() { &[Source::GameDoc, Source::Wiki] } else { &sources[..] };
    let account = library.account(context.snapshot, wanted);
    let (total, omitted) = (matches.len(), matches.len() - results.len());
    let answer = Answer { results, total, omitted, limited_by_bytes, account: &account };
    let reply = Reply::ok("REFERENCE_SEARCH", answer);
    Ok(Reply { diagnostics: account.diagnostics, ..reply })
}

/// The most authoritative citation among `sources`, or among all if that is empty.
pub(crate) fn best_citation(
    library: &Library,
    topic: &Topic,
    sources: &[Source],
) -> Option<Citation> {
    let mut admitted = (topic.citations.iter().copied()).filter(|citation| {
        sources.is_empty() || sources.contains(&library.pages[citation.page].source)
    });
    // The game lists its on actions by name alone, which leaves nothing to read.
    let explains = |citation: &Citation| {
        let section = &library.pages[citation.page].document.sections[citation.section];
        topic.kind != Kind::OnAction || !section.summary.is_empty()
    };
    admitted.clone().find(explains).or_else(|| admitted.next())
}

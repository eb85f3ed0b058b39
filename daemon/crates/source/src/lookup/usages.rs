//! The usages of an id: those that are certain, and apart from them those that may be.

use hoi4d_index::Reference;
use hoi4d_rules::Kind;
use hoi4d_tool::{Context, Defined, Page, ToolError, Usage};
use serde::Serialize;

use super::Arguments;

const MAX_POSSIBLE: usize = 5;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Usages {
    references: Vec<Usage>,
    reference_count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_reference_offset: Option<usize>,
    /// Definitions from whose id the game builds this name, as it does a focus's title.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    implied_by: Vec<Defined>,
    /// False if there are places that may or may not mean this id.
    references_complete: bool,
    #[serde(skip_serializing_if = "super::is_zero")]
    unresolved_reference_count: usize,
    /// The first few of them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unresolved_references: Vec<Usage>,
}

pub(super) fn find(
    context: &Context<'_>,
    id: &str,
    kinds: &[Kind],
    arguments: &Arguments,
) -> Result<Usages, ToolError> {
    let snapshot = context.snapshot;
    let page = Page::of(
        snapshot.usages_of_any(kinds, id),
        arguments.reference_offset,
        arguments.max_references,
    );
    let show = |reference: &Reference<'_>| {
        let kind = kinds
            .iter()
            .find(|&&kind| reference.target().accepts(kind))
            .filter(|_| kinds.len() > 1);
        Ok(Usage { to_kind: kind.map(|kind| kind.name()), ..Usage::of(context, *reference)? })
    };
    let possible = snapshot.possible_usages(kinds, id);
    let shown_possible = if arguments.reference_offset == 0 {
        MAX_POSSIBLE.min(arguments.max_references)
    } else {
        0
    };
    let implied = kinds
        .iter()
        .flat_map(|&kind| snapshot.derivers(kind, id))
        .filter(|found| !kinds.contains(&found.kind()));
    Ok(Usages {
        references: page.items.iter().map(show).collect::<Result<_, ToolError>>()?,
        reference_count: page.total,
        next_reference_offset: page.next,
        implied_by: implied.map(|found| Defined::of(context, found)).collect(),
        references_complete: possible.is_empty(),
        unresolved_reference_count: possible.len(),
        unresolved_references: possible
            .iter()
            .take(shown_possible)
            .map(|&found| Usage::of(context, found))
            .collect::<Result<_, _>>()?,
    })
}

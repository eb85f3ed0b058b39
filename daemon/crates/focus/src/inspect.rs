//! `focus_inspect`: the list of trees, one tree with its findings, or one focus.

use std::collections::BTreeMap;

use hoi4d_eval::{SCENARIO_HELP, Scenario};
use hoi4d_scene::Art;
use hoi4d_tool::{Context, Page, Reply, Severity, Tool, ToolError, merge, rename_field, tidy};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::FAMILY;
use crate::board::Board;
use crate::branches::{Branch, Forest};
use crate::detail::detail;
use crate::findings::findings;
use crate::select::{self, Selector, Situation};
use crate::source::Origin;
use crate::tree::Tree;

const BRANCHES_SHOWN: usize = 24;
/// What a page takes at most: by default, and when the caller sets a limit.
const PAGE_BYTES: usize = 3_500;
const FULL_PAGE_BYTES: usize = 24_000;
const NOTES_SHOWN: usize = 8;

pub(crate) fn tool() -> Tool {
    let description = "Inspect a focus tree: positions as the game resolves them, branches, faults and \
        layout quality. With focusId: its routes, days to reach, exclusions and what it fires. With \
        no arguments, lists the trees.";
    Tool::new(FAMILY, "focus_inspect", description, inspect)
        .example(r#"{"treeId": "fen_focus"}"#)
        .example(r#"{"focusId": "fen_open_canal"}"#)
        .example(r#"{"treeId": "fen_focus", "scenario": {"start": "1936.1.1"}, "list": "focuses"}"#)
        .topic("scenario", SCENARIO_HELP)
        .shorthands(|arguments| {
            select::shorthands(arguments);
            rename_field(arguments, &["focus"], "focusId");
        })
        // These shape the trial layout of hoi4-agent-tools. Here positions are the game's.
        .ignores(&["laneSpacing", "nodeSpacing", "previous"])
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum List {
    Findings,
    Focuses,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    #[serde(flatten)]
    selector: Selector,
    focus_id: Option<String>,
    /// Facts that settle allow_branch and offset.
    scenario: Option<Scenario>,
    /// What offset and limit page through. By default the findings, or the focuses if there are none.
    list: Option<List>,
    offset: Option<usize>,
    #[schemars(range(min = 1, max = 500))]
    limit: Option<usize>,
    language: Option<String>,
}

fn inspect(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let Arguments { selector, focus_id, scenario, .. } = &arguments;
    let (snapshot, mut data) = (context.snapshot, json!({}));
    let art = Art::in_language(snapshot, arguments.language.as_deref())?;
    let trees = if focus_id.is_some() || selector.tree_id.is_some() {
        vec![selector.tree(context, focus_id.as_deref())?]
    } else {
        selector.trees(context, None)?
    };
    let real: Vec<_> =
        trees.iter().filter(|tree| !tree.is_stand_in() || trees.len() == 1).collect();
    if selector.is_empty() && focus_id.is_none() || real.len() != 1 {
        let mut listed: Vec<_> = trees.iter().collect();
        listed.sort_by_key(|tree| std::cmp::Reverse(tree.file.load_order()));
        arguments.page(&mut data, "trees", listed, [usize::MAX, 2 * PAGE_BYTES], |tree| {
            summary(context, tree)
        });
        data["next"] = "Give a `treeId` for its findings and layout.".into();
        let unread = vec!["scenario", "list", "language"];
        return Ok(Reply { unread, ..Reply::ok("FOCUS_INSPECTED", data) });
    }
    let tree = real[0];
    let focus = focus_id.as_deref().map(|id| tree.find(id)).transpose()?;
    let situation = Situation::new(snapshot, tree, scenario.as_ref(), focus.as_slice())?;
    let mut findings = findings(snapshot, tree, &situation, focus);
    findings.retain(|finding| !context.host.ignores().iter().any(|ignore| ignore.covers(finding)));
    let mut about = summary(context, tree);
    if let Some(focus) = focus {
        let member = &tree.focuses[focus];
        findings.retain(|it| it.path == *member.file.path() && member.span.covers(it.span));
        data["focus"] = detail(context, &art, tree, &situation, focus)?;
    } else if !tree.is_palette() {
        merge(&mut about, shape(&art, tree, &situation));
    }
    let mut counts = BTreeMap::new();
    findings.iter().for_each(|finding| *counts.entry(finding.code()).or_insert(0) += 1);
    merge(&mut data, json!({"trees": [about], "findingCounts": counts}));
    let usual = if findings.is_empty() && focus.is_none() { List::Focuses } else { List::Findings };
    let serious = findings.iter().filter(|it| it.severity != Severity::Info).count();
    match arguments.list.unwrap_or(usual) {
        List::Findings => arguments.page(&mut data, "findings", findings, [serious + NOTES_SHOWN, PAGE_BYTES], |it| {
            let path = (it.path != *tree.file.path()).then_some(&it.path);
            tidy(json!({"code": it.code(), "severity": it.severity, "path": path, "line": it.line, "message": it.message}))
        }),
        List::Focuses => arguments.page(&mut data, "focuses", (0..tree.len()).collect(), [usize::MAX, PAGE_BYTES], |focus| {
            row(&art, tree, &situation, focus)
        }),
    }
    Ok(Reply::ok("FOCUS_INSPECTED", data))
}

impl Arguments {
    /// Adds as much of a list as fits: `usual` items and bytes, unless the caller sets a limit.
    fn page<T>(
        &self,
        data: &mut Value,
        name: &str,
        all: Vec<T>,
        usual: [usize; 2],
        show: impl Fn(T) -> Value,
    ) {
        let [limit, room] = self.limit.map_or(usual, |limit| [limit, FULL_PAGE_BYTES]);
        let (offset, mut used) = (self.offset.unwrap_or(0), 0);
        let Page { items, total, .. } = Page::of(all, offset, limit);
        let fits = |item: &Value| {
            used += hoi4d_tool::json_size(item) + 1;
            used <= room
        };
        let mut items = items.into_iter().map(show);
        let shown: Vec<_> = items.next().into_iter().chain(items.take_while(fits)).collect();
        let next = (offset + shown.len() < total).then_some(offset + shown.len());
        data[name] = shown.into();
        merge(data, json!({"total": total, "nextOffset": next}));
    }
}

pub(crate) fn summary(context: &Context<'_>, tree: &Tree<'_>) -> Value {
    let (header, imported) = (&tree.header, tree.len() - tree.header.focuses.len());
    let mut summary = json!({"id": header.id, "focusCount": tree.len()});
    merge(&mut summary, json!(context.cite(tree.file)));
    let more = json!({
        "line": header.line,
        "sharedFocusCount": if tree.is_stand_in() { Some(tree.len()) } else { (imported > 0).then_some(imported) },
        "default": header.is_default.then_some(true),
        "tags": (!header.tags.is_empty()).then(|| &header.tags[..header.tags.len().min(8)]),
        "unresolvedImports": tree.is_partial.then_some(true),
    });
    merge(&mut summary, more);
    summary
}

/// One focus in a list.
pub(crate) fn row(
    art: &Art<'_>,
    tree: &Tree<'_>,
    Situation { view, .. }: &Situation,
    focus: usize,
) -> Value {
    let (member, cell) = (&tree.focuses[focus], (!tree.is_palette()).then(|| view.cells[focus]));
    let ids =
        |links: &[crate::source::Link]| -> Value { links.iter().map(|link| &*link.id).collect() };
    tidy(json!({
        "id": member.id,
        "title": art.title(member.title_key()),
        "x": cell.map(|cell| cell.x),
        "y": cell.map(|cell| cell.layer),
        "line": member.line,
        "path": (member.file != tree.file).then(|| member.file.path()),
        "origin": match member.origin {
            Origin::Own => None,
            Origin::Shared => Some("shared"),
            Origin::Joint => Some("joint"),
        },
        "visibility": if view.is_hidden(focus) { Some("hidden") } else { view.is_conditional(focus).then_some("conditional") },
        "prerequisites": (!member.prerequisites.is_empty()).then(|| member.prerequisites.iter().map(|group| ids(group)).collect::<Value>()),
        "mutuallyExclusive": (!member.exclusions.is_empty()).then(|| ids(&member.exclusions)),
    }))
}

pub(crate) fn listed_branches(art: &Art<'_>, tree: &Tree<'_>, branches: &[Branch]) -> Value {
    let mut largest: Vec<_> = (0..branches.len()).collect();
    largest.sort_by_key(|&at| std::cmp::Reverse(branches[at].focuses.len()));
    largest.truncate(BRANCHES_SHOWN);
    largest.sort_unstable();
    let largest = largest.into_iter().map(|at| &branches[at]);
    let show = |branch: &Branch| {
        let top = &tree.focuses[branch.top];
        json!({"id": top.id, "title": art.title(top.title_key()), "focusCount": branch.focuses.len()})
    };
    json!({"branchCount": branches.len(), "branches": largest.map(show).collect::<Value>()})
}

fn shape(art: &Art<'_>, tree: &Tree<'_>, situation: &Situation) -> Value {
    let Situation { view, showing, .. } = situation;
    let cells = (0..tree.len()).map(|focus| (!view.is_hidden(focus)).then(|| view.cells[focus]));
    let measures = Board::new(tree, view, cells).measures();
    let mut quality = json!({"verdict": measures.verdict()});
    merge(&mut quality, json!(measures));
    // The shared focuses of one file may never meet in any tree.
    let quality = (!tree.is_stand_in()).then_some(quality);
    let palette = crate::draw::palette_of(art.snapshot, tree)
        .map(|(palette, _, at)| json!({"id": palette.id, "x": at.x, "y": at.y}));
    let mut shape =
        json!({"layoutQuality": quality, "visibility": situation.report(tree), "palette": palette});
    let forest = Forest::new(tree, showing);
    merge(&mut shape, listed_branches(art, tree, &forest.branches(&forest.roots, &showing.cells)));
    shape
}

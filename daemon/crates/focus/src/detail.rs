//! One focus in full: its place, its routes, what it rules out and what it sets off.

use std::collections::{BTreeSet, VecDeque};

use hoi4d_index::Snapshot;
use hoi4d_rules::{Kind, Role};
use hoi4d_scene::Art;
use hoi4d_syntax::Node;
use hoi4d_tool::{Context, ToolError, merge, tidy};
use serde_json::{Value, json};

use crate::inspect::row;
use crate::routes::{Routes, routes};
use crate::select::Situation;
use crate::source::Focus;
use crate::tree::{Member, Tree};

const ROUTES_SHOWN: usize = 3;
const NAMES_SHOWN: usize = 30;
/// The base game's `FOCUS_POINT_DAYS`.
const DAYS_A_POINT: f64 = 7.0;

pub(crate) fn detail(
    context: &Context<'_>,
    art: &Art<'_>,
    tree: &Tree<'_>,
    situation: &Situation,
    focus: usize,
) -> Result<Value, ToolError> {
    let (member, rate) = (&tree.focuses[focus], days_a_point(context.snapshot)?);
    let mut detail = row(art, tree, situation, focus);
    let more = json!({
        "source": context.cite(member.file),
        "description": art.text(&format!("{}_desc", member.title_key())).map(|text| {
            let text = hoi4d_scene::plain(&text);
            hoi4d_tool::shortened(&text, 400).into_owned()
        }),
        "icons": member.icons.iter().map(|(icon, _)| &*icon.id).take(NAMES_SHOWN).collect::<Vec<_>>(),
        "relativeTo": member.anchor.as_ref().map(|anchor| &*anchor.id),
        "days": days(tree, &[focus], rate),
    });
    merge(&mut detail, more);
    merge(&mut detail, shown_routes(tree, routes(tree, &situation.view, focus), rate));
    let excluders = (0..tree.len()).filter(|&other| tree.exclusions[other].contains(&focus));
    put_names(&mut detail, "locksOut", tree.ids(excluders));
    put_names(&mut detail, "unlocks", tree.ids(tree.children[focus].iter().copied()));
    detail["fires"] = fired(context.snapshot, member)?;
    Ok(detail)
}

/// The first few, and their total if there are more.
fn put_names<'a>(data: &mut Value, field: &str, names: impl IntoIterator<Item = &'a str>) {
    let mut names = names.into_iter();
    data[field] = names.by_ref().take(NAMES_SHOWN).collect();
    if let rest @ 1.. = names.count() {
        data[format!("{field}Total")] = (NAMES_SHOWN + rest).into();
    }
}

fn days(tree: &Tree<'_>, focuses: &[usize], rate: Option<f64>) -> Option<f64> {
    let points = focuses.iter().map(|&focus| tree.focuses[focus].cost).sum::<Option<f64>>()?;
    Some((points * rate? * 100.0).round() / 100.0)
}

fn shown_routes(tree: &Tree<'_>, found: Option<Routes>, rate: Option<f64>) -> Value {
    let Some(Routes { routes, is_complete }) = found else {
        return json!({"routesComplete": false, "routes": []});
    };
    let show = |route: &Vec<usize>| {
        let those = |holds: fn(&Focus) -> bool| {
            tree.ids(route.iter().copied().filter(|&focus| holds(&tree.focuses[focus])))
        };
        let outside: Vec<_> =
            route.iter().flat_map(|&focus| tree.unmet_links(focus)).map(|it| &*it.id).collect();
        let mut shown = tidy(json!({
            "days": days(tree, route, rate).filter(|_| outside.is_empty()),
            "length": route.len(),
            "focuses": tree.ids(route[route.len().saturating_sub(NAMES_SHOWN)..].iter().copied()),
        }));
        let doubts = [
            ("mayWaitAt", those(Focus::may_wait)),
            ("mayBypass", those(|focus| focus.may_bypass)),
            ("needsOutsideTree", outside),
        ];
        for (field, ids) in doubts.into_iter().filter(|(_, ids)| !ids.is_empty()) {
            put_names(&mut shown, field, ids);
        }
        shown
    };
    let shown: Value = routes.iter().take(ROUTES_SHOWN).map(show).collect();
    let is_doubtful =
        |&focus: &usize| tree.focuses[focus].may_wait() || tree.focuses[focus].may_bypass;
    let note = "`available` and `bypass` were not evaluated. A route may be closed or slower at \
        `mayWaitAt`, and quicker at `mayBypass`.";
    json!({
        "daysToReach": shown[0]["days"],
        "routeCount": routes.len(),
        "routesComplete": is_complete,
        "routes": shown,
        "routesNote": routes.iter().flatten().any(is_doubtful).then_some(note),
    })
}

/// Nothing if a define gives it as something other than a number.
fn days_a_point(snapshot: &Snapshot) -> Result<Option<f64>, ToolError> {
    let Some(define) = snapshot.definition(Kind::DEFINE, "NDefines.NFocus.FOCUS_POINT_DAYS") else {
        return Ok(Some(DAYS_A_POINT));
    };
    let text = String::from_utf8_lossy(&define.file.read_span(define.span())?).into_owned();
    let value = text.split_once('=').and_then(|(_, rest)| rest.split([',', ';', '-', '}']).next());
    Ok(value.and_then(|value| value.trim().parse().ok()))
}

/// What its effects name, through scripted effects too. Tooltips set nothing off.
fn fired(snapshot: &Snapshot, member: &Member<'_>) -> Result<Value, ToolError> {
    let script = member.file.script()?;
    let is_effect = |node: &Node<'_>| {
        let key = node.key().map(|key| key.text().to_ascii_lowercase()).unwrap_or_default();
        key.starts_with("completion_reward") || key == "select_effect"
    };
    let blocks = script.node_at(member.span).into_iter().flat_map(Node::children).filter(is_effect);
    let mut pending: VecDeque<_> = blocks.map(|block| (member.file, block.span())).collect();
    let [mut events, mut effects, mut flags] = [(); 3].map(|()| BTreeSet::new());
    while let Some((file, span)) = pending.pop_front() {
        // Only this block is parsed, since a file of scripted effects can be large.
        let block = hoi4d_syntax::parse(file.read_span(span)?);
        let tooltips = block.root().descendants().filter(|node| node.key_is("effect_tooltip"));
        let mut tooltips = tooltips.map(Node::span).peekable();
        for found in file.references_in(span) {
            let offset = found.span().start - span.start;
            while tooltips.next_if(|tooltip| tooltip.end <= offset).is_some() {}
            if tooltips.peek().is_some_and(|tooltip| tooltip.contains(offset)) {
                continue;
            }
            let (name, kinds) = (found.name(), found.target().kinds());
            if kinds.contains(&Kind::EVENT) {
                events.insert(name);
            } else if found.role() == Role::Write
                && kinds.iter().any(|kind| kind.shown_name() == "flag")
            {
                flags.insert(name);
            } else if kinds.contains(&Kind::SCRIPTED_EFFECT) && effects.insert(name) {
                pending.extend(
                    snapshot.definition(Kind::SCRIPTED_EFFECT, name).map(|it| (it.file, it.span())),
                );
            }
        }
    }
    let mut fired = json!({});
    for (field, names) in [("events", events), ("scriptedEffects", effects), ("flags", flags)] {
        put_names(&mut fired, field, names);
    }
    Ok(fired)
}

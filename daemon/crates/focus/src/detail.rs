//! One focus in full: its place, its routes, what it rules out and what it sets off.

use std::collections::{BTreeSet, VecDeque};

use hoi4d_index::Snapshot;
use hoi4d_rules::{Kind, Role};
use hoi4d_scene::Art;
use hoi4d_syntax::Node;
use hoi4d_tool::{Context, ToolError};
use serde_json::{Value, json};

use crate::inspect::row;
use crate::routes::routes;
use crate::select::Situation;
use crate::tree::{Member, Tree};

const ROUTES_SHOWN: usize = 3;
const NAMES_SHOWN: usize = 30;
const MAX_EFFECTS_FOLLOWED: usize = 500;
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
    let days = |focuses: &[usize]| -> Option<f64> {
        let each = focuses.iter().map(|&it| Some(tree.focuses[it].cost? * rate));
        each.sum::<Option<f64>>().map(|days| (days * 100.0).round() / 100.0)
    };
    let found = routes(tree, &situation.view, focus);
    let route = |route: &Vec<usize>| {
        let last = route[route.len().saturating_sub(NAMES_SHOWN)..].iter().copied();
        json!({"days": days(route), "length": route.len(), "focuses": tree.ids(last)})
    };
    let excluded_by = (0..tree.len()).filter(|&other| tree.exclusions[other].contains(&focus));
    let mut detail = row(art, tree, situation, focus);
    let more = json!({
        "source": context.cite(member.file),
        "description": art.text(&format!("{}_desc", member.title_key())).map(|text| {
            let text = hoi4d_scene::plain(&text);
            text[..text.floor_char_boundary(400)].to_string()
        }),
        "icons": member.icons.iter().map(|(icon, _)| &*icon.id).take(NAMES_SHOWN).collect::<Vec<_>>(),
        "relativeTo": member.anchor.as_ref().map(|anchor| &*anchor.id),
        "days": days(&[focus]),
        "daysToReach": found.routes.first().and_then(|first| days(first)),
        "routeCount": found.routes.len(),
        "routesComplete": found.is_complete,
        "routes": found.routes.iter().take(ROUTES_SHOWN).map(route).collect::<Vec<_>>(),
        "locksOut": tree.ids(excluded_by.take(NAMES_SHOWN)),
        "unlocks": tree.ids(tree.children[focus].iter().copied().take(NAMES_SHOWN)),
        "fires": fired(context.snapshot, member)?,
    });
    hoi4d_tool::merge(&mut detail, more);
    Ok(detail)
}

fn days_a_point(snapshot: &Snapshot) -> Result<f64, ToolError> {
    let Some(define) = snapshot.definition(Kind::DEFINE, "NDefines.NFocus.FOCUS_POINT_DAYS") else {
        return Ok(DAYS_A_POINT);
    };
    let text = String::from_utf8_lossy(&define.file.read_span(define.span())?).into_owned();
    let value = text
        .split_once('=')
        .and_then(|(_, value)| value.trim().split([',', ' ', '\t', '-']).next()?.parse().ok());
    Ok(value.unwrap_or(DAYS_A_POINT))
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
        let script = file.script()?;
        let inside = script.node_at(span).into_iter().flat_map(Node::descendants);
        let tooltips: Vec<_> =
            inside.filter(|node| node.key_is("effect_tooltip")).map(Node::span).collect();
        for found in
            file.references_in(span).filter(|it| !tooltips.iter().any(|tip| tip.covers(it.span())))
        {
            let (name, kinds) = (found.name(), found.target().kinds());
            if kinds.contains(&Kind::EVENT) {
                events.insert(name);
            } else if found.role() == Role::Write
                && kinds.iter().any(|kind| kind.shown_name() == "flag")
            {
                flags.insert(name);
            } else if kinds.contains(&Kind::SCRIPTED_EFFECT)
                && effects.len() < MAX_EFFECTS_FOLLOWED
                && effects.insert(name)
            {
                pending.extend(
                    snapshot.definition(Kind::SCRIPTED_EFFECT, name).map(|it| (it.file, it.span())),
                );
            }
        }
    }
    let mut fired = json!({});
    for (name, all) in [("events", events), ("scriptedEffects", effects), ("flags", flags)] {
        fired[name] = all.iter().copied().take(NAMES_SHOWN).collect();
        if all.len() > NAMES_SHOWN {
            fired[format!("{name}Total")] = all.len().into();
        }
    }
    Ok(fired)
}

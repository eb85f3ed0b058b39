//! A scenario's expectations, judged by what is known and never by what was assumed.

use hoi4d_eval::Truth;
use hoi4d_tool::Finding;

use crate::layout::geometry::holds;
use crate::layout::{Laid, Layout};
use crate::problems::{GUI_COST_MISMATCH, GUI_EXPECTATION_FAILED};
use crate::scenario::Scenario;

/// Pixels by which a centre or an edge may be out.
const TOLERANCE: f32 = 2.0;

pub(crate) fn count(scenario: &Scenario) -> usize {
    let all = &scenario.expectations;
    all.visible.len() + all.hidden.len() + all.contained_by.len() + all.centered_on.len()
}

pub(crate) fn failures(layout: &Layout<'_>, scenario: &Scenario) -> Vec<Finding> {
    let (expected, root) = (&scenario.expectations, &layout.elements[0]);
    let named = |name: &str| -> Result<Vec<&Laid<'_>>, String> {
        let all: Vec<_> = layout.elements.iter().filter(|it| it.element.is_named(name)).collect();
        if all.is_empty() { Err(format!("there is no element `{name}`")) } else { Ok(all) }
    };
    let visibility = |name: &str, wanted: bool| {
        let seen = |it: &&Laid<'_>| {
            let is_cut_off = it.clip.is_some() && !it.items.is_empty() && it.seen().is_none();
            it.visible.clone().and((!is_cut_off).into())
        };
        let mut truth = named(name)?.iter().map(seen).fold(Truth::No, Truth::or);
        if layout.is_open == Truth::No {
            truth = Truth::No;
        }
        match truth.is(wanted) {
            Truth::Yes => Ok(()),
            Truth::No => {
                Err(format!("`{name}` is {}", if wanted { "not visible" } else { "visible" }))
            }
            Truth::Unknown(reason) => {
                Err(format!("whether `{name}` is visible is unknown: {reason}"))
            }
        }
    };
    let geometry = |name: &str, other: &str, is_centred: bool| {
        let others = named(other)?;
        for laid in named(name)? {
            let target = others.iter().find(|it| it.row == laid.row).unwrap_or(&others[0]);
            if !laid.is_measured || !target.is_measured {
                return Err(format!(
                    "the size of `{name}` or `{other}` is unknown, for lack of a sprite or a value"
                ));
            }
            let (own, middle) = (laid.ink().centre(), target.rect.centre());
            let (x, y) = ((own.x - middle.x).round(), (own.y - middle.y).round());
            if is_centred && x.abs().max(y.abs()) > TOLERANCE {
                return Err(format!("`{name}` is off the centre of `{other}` by x {x}, y {y}"));
            } else if !is_centred && !holds(target.rect, laid.ink(), TOLERANCE) {
                return Err(format!("`{name}` is not inside `{other}`"));
            }
        }
        Ok(())
    };
    let results = (expected.visible.iter().map(|it| (it, visibility(it, true))))
        .chain(expected.hidden.iter().map(|it| (it, visibility(it, false))))
        .chain(expected.contained_by.iter().map(|(it, other)| (it, geometry(it, other, false))))
        .chain(expected.centered_on.iter().map(|(it, other)| (it, geometry(it, other, true))));
    let failed =
        results.filter_map(|(name, result)| Some((GUI_EXPECTATION_FAILED, name, result.err()?)));
    let costs = scenario.gui_costs.iter().filter_map(|(name, shown)| {
        let taken = scenario.script_costs.get(name).filter(|taken| *taken != shown)?;
        Some((
            GUI_COST_MISMATCH,
            name,
            format!("the window shows {shown} and script takes {taken}"),
        ))
    });
    let finding = |(rule, name, message): (_, &String, String)| {
        let laid = named(name).map_or(root, |all| all[0]);
        Finding::new(rule, laid.file, laid.element.place(), &**name, message)
    };
    failed.chain(costs).map(finding).collect()
}

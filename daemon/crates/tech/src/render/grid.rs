//! A folder with each technology where its grid box puts it.

use hashbrown::HashMap;
use hoi4d_rules::Kind;
use hoi4d_scene::{
    Align, Art, Figure, Font, INLINE_SIDE, Label, Mark, Output, Picture, Placed, Point, Rect,
    Scene, Wrap, theme,
};
use hoi4d_tool::{Reply, ToolError};
use serde_json::json;

use super::{icon, mark};
use crate::folder::{Folder, Slot};
use crate::tech::Relation;
use crate::tree::Tree;

/// Below this, names cannot be read.
const SMALLEST_SCALE: f32 = 0.7;
const SHOWN_IDS: usize = 15;

pub(super) fn draw(
    reply: &mut Reply,
    art: &Art<'_>,
    tree: &Tree<'_>,
    (name, folder): (&str, &Folder<'_>),
    subject: Option<usize>,
    outputs: &[Output],
) -> Result<(), ToolError> {
    // Of alternatives that share a place, the game shows one at a time.
    let mut order: Vec<_> = folder.items.iter().collect();
    order.sort_by_key(|slot| (Some(slot.tech) != subject, slot.is_conditional));
    let (mut shown, mut alternatives): (Vec<&Slot>, Vec<usize>) = Default::default();
    for slot in order {
        let is_covered = |other: &&Slot| {
            (slot.is_conditional || other.is_conditional)
                && other.rect.grown(-12.0).intersection(slot.rect).is_some()
        };
        if shown.iter().any(is_covered) { alternatives.push(slot.tech) } else { shown.push(slot) }
    }
    let slots: HashMap<_, _> = shown.iter().map(|slot| (slot.tech, *slot)).collect();
    let area = Rect::enclosing(shown.iter().map(|slot| slot.rect)).unwrap_or_default();

    let mut scene = Scene::new(name, Rect::default());
    captions(&mut scene, art, folder, area, shown[0].is_sideways);
    for link in &tree.links {
        let Some((from, to)) = slots.get(&link.from).zip(slots.get(&link.to)) else { continue };
        let (a, b) = (from.rect.centre(), to.rect.centre());
        match link.relation {
            Relation::Path => {
                let bend =
                    if from.is_sideways { Point::new(a.x, b.y) } else { Point::new(b.x, a.y) };
                scene.add(Figure::line(vec![a, bend, b]).stroked(theme::LINE, 3.0));
            }
            Relation::Exclusive => {
                scene.add(Figure::line(vec![a, b]).stroked(theme::BAD, 3.0).dashed(7.0, 6.0))
            }
            _ => {}
        }
    }
    for slot in &shown {
        item(&mut scene, art, tree, slot, Some(slot.tech) == subject);
    }
    scene.fit(16.0);

    let (side, bounds) = (INLINE_SIDE / SMALLEST_SCALE, scene.bounds);
    let centre = subject
        .and_then(|index| slots.get(&index))
        .map_or(bounds.corner(), |slot| slot.rect.centre());
    let start = |centre: f32, low: f32, length: f32| {
        (centre - side / 2.0).min(low + length - side).max(low)
    };
    let window = Rect::new(
        start(centre.x, bounds.x, bounds.width),
        start(centre.y, bounds.y, bounds.height),
        bounds.width.min(side),
        bounds.height.min(side),
    );
    let outside: Vec<_> = shown
        .iter()
        .filter(|slot| window.intersection(slot.rect).is_none())
        .map(|slot| slot.tech)
        .collect();
    let undrawn = (0..tree.techs.len()).filter(|index| {
        tree.techs[*index].position(name).is_some()
            && folder.items.iter().all(|slot| slot.tech != *index)
    });
    reply.data["drawn"] = (shown.len() - outside.len()).into();
    let lists = [
        ("leftOut", outside, "Give one as `technologyId` to see that part, or ask for `outputs`."),
        (
            "alternativesHidden",
            alternatives,
            "An `allow_branch` decides which has the place. Give one as `technologyId` to see it.",
        ),
        ("withoutGridBox", undrawn.collect(), "The game does not draw these either."),
    ];
    for (field, techs, note) in lists.into_iter().filter(|(_, techs, _)| !techs.is_empty()) {
        let first: Vec<_> =
            techs.iter().take(SHOWN_IDS).map(|&index| tree.techs[index].id()).collect();
        reply.data[field] = json!({"count": techs.len(), "first": first, "note": note});
    }
    Picture { window, ..Picture::of(&scene) }.attach(reply, art, name, outputs)
}

/// The container's texts. A year also gets a guide across the tree.
fn captions(scene: &mut Scene, art: &Art<'_>, folder: &Folder<'_>, area: Rect, is_sideways: bool) {
    for (key, at) in folder
        .captions
        .iter()
        .filter(|(_, at)| area.grown(400.0).intersection(Rect::new(at.x, at.y, 1.0, 1.0)).is_some())
    {
        let is_known = art.snapshot.is_defined(Kind::LOCALISATION, key);
        let text = if is_known { art.title(key) } else { key.clone() };
        let is_year = text.len() == 4 && text.parse::<u16>().is_ok();
        let font = if is_year {
            Font::new(26.0, theme::HIGHLIGHT)
        } else {
            Font::new(if is_known { 20.0 } else { 14.0 }, theme::FAINT_TEXT)
        };
        let label = Label::new(
            art.paragraph(&text, &font, Wrap { width: 600.0, lines: 1 }),
            *at,
            Align::Start,
            Align::Start,
        );
        if is_year {
            let rect = label.rect();
            let ends = match is_sideways {
                true => [
                    Point::new(rect.centre().x, rect.bottom()),
                    Point::new(rect.centre().x, area.bottom().max(rect.bottom())),
                ],
                false => [
                    Point::new(rect.right(), rect.centre().y),
                    Point::new(area.right().max(rect.right()), rect.centre().y),
                ],
            };
            scene.add(Figure::line(ends.into()).stroked(theme::PANEL, 2.0).dashed(4.0, 6.0));
        }
        scene.add(label);
    }
}

fn item(scene: &mut Scene, art: &Art<'_>, tree: &Tree<'_>, slot: &Slot, is_subject: bool) {
    // The game's art has a clear margin, so neighbours that touch there do not touch here.
    let (tech, rect) = (&tree.techs[slot.tech], slot.rect.grown(-2.0));
    let (border, width) = if is_subject { (theme::HIGHLIGHT, 3.0) } else { (theme::BORDER, 2.0) };
    scene.add(Figure::rounded(rect, 5.0).filled(theme::PANEL).stroked(border, width));
    let (mark, picture) = (mark(art, tech), icon(art, tech));
    let is_wide = rect.width > 110.0;
    let wrap = Wrap { width: rect.width - 4.0, lines: if picture.is_some() { 2 } else { 4 } };
    let name = art.paragraph(
        &mark.label,
        &Font::new(if is_wide { 16.0 } else { 12.0 }, theme::TEXT),
        wrap,
    );
    let label = match picture {
        Some(picture) => {
            scene.add(Placed::inside(picture, rect.grown(-2.0)));
            Label::new(
                name,
                Point::new(rect.centre().x, rect.bottom() - 1.0),
                Align::Centre,
                Align::End,
            )
        }
        None => Label::centred(name, rect.centre()),
    };
    scene.add(label.with_halo(theme::BACKGROUND));
    for (place, _) in tree.after(slot.tech, Relation::SubTechnology).enumerate() {
        scene.add(
            Figure::rounded(
                Rect::new(rect.right() - 13.0 - 12.0 * place as f32, rect.y + 3.0, 9.0, 9.0),
                2.0,
            )
            .filled(theme::series(1)),
        );
    }
    let subs = tree
        .after(slot.tech, Relation::SubTechnology)
        .map(|sub| format!("sub-technology {}", tree.techs[sub].id()));
    scene.marks.push(Mark {
        rect,
        details: mark.details.iter().cloned().chain(subs).collect(),
        ..mark
    });
}

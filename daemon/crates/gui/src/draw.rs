//! A layout as a scene, with an overlay of names and click regions if that is wanted.

use hoi4d_scene::{
    Align, Art, Colour, Figure, Font, Group, Item, Label, Mark, Rect, Scene, Wrap, theme,
};

use crate::element::Type;
use crate::layout::{Laid, Layout};

const MARGIN: f32 = 12.0;
/// Like the map behind a window, and unlike the dark panels that stand in for missing art.
const GROUND: Colour = Colour::hex(0x3d4a52);

#[derive(Clone, Copy, Default)]
pub(crate) struct View {
    pub(crate) has_overlay: bool,
    /// The whole screen, and not only the window.
    pub(crate) is_whole: bool,
    pub(crate) crop: Option<Rect>,
}

pub(crate) fn scene(art: &Art<'_>, layout: &Layout<'_>, title: &str, view: View) -> Scene {
    let (screen, scale) = (layout.screen.rect(), layout.screen.scale());
    let mut items = Vec::new();
    // The containers whose scrollbars wait for the end of what they hold.
    let mut open: Vec<&Laid<'_>> = Vec::new();
    let mut add = |laid: &Laid<'_>, own: &[Item]| match laid.clip {
        Some(clip) if !own.is_empty() => items.push(Group::clipped(own.into(), clip).into()),
        _ => items.extend_from_slice(own),
    };
    let shown = || layout.elements.iter().filter(|it| it.is_shown);
    for laid in shown() {
        while let Some(done) = open.pop_if(|it| it.depth >= laid.depth) {
            add(done, &done.overlay);
        }
        if laid.seen().is_some() {
            add(laid, &laid.items);
        }
        open.push(laid);
    }
    open.iter().rev().for_each(|done| add(done, &done.overlay));
    if view.has_overlay {
        items.extend(overlay(art, layout));
    }

    let root = layout.elements[0].rect;
    // An element that was parked far away to hide it must not shrink the rest to nothing.
    let near = Rect::enclosing([root, screen]).unwrap_or(screen).grown(screen.width / 2.0);
    let drawn =
        shown().filter(|it| !it.items.is_empty()).filter_map(|it| it.seen()?.intersection(near));
    let extent = Rect::enclosing(drawn).or(layout.extent()).or(root.intersection(root));
    let bounds = match view.crop.or(extent) {
        _ if view.is_whole => screen,
        Some(extent) => extent.grown(MARGIN),
        None => Rect::new(root.x, root.y, 320.0, 80.0),
    };
    let Rect { x, y, width, height } = bounds.scaled(scale);
    let mut scene = Scene::new(title, Rect::new(x.floor(), y.floor(), width.ceil(), height.ceil()));
    scene.background = GROUND;
    if scale == 1.0 {
        scene.items = items;
    } else {
        scene.add(Group { scale, ..Group::of(items) });
    }
    if let Some(why) = why_empty(layout) {
        let text = art.paragraph(
            &why,
            &Font::new(14.0, theme::TEXT),
            Wrap::at(scene.bounds.width.max(80.0)),
        );
        scene.add(Label::centred(text, scene.bounds.centre()));
    }
    let mark = |laid: &Laid<'_>| Mark {
        id: laid.element.name.to_string(),
        label: laid.element.kind.name().into(),
        rect: laid.rect.scaled(scale),
        source: format!("{}:{}", laid.file.path(), laid.element.line),
        details: laid
            .sprite
            .iter()
            .map(|it| it.0.clone())
            .chain(laid.element.text.clone())
            .collect(),
    };
    scene.marks = shown().map(mark).collect();
    scene
}

/// Why nothing of the window is drawn, if that is so.
pub(crate) fn why_empty(layout: &Layout<'_>) -> Option<String> {
    let is_blank =
        |it: &Laid<'_>| it.text.is_none() && it.sprite.as_ref().is_some_and(|it| it.1.is_blank());
    let all = || layout.elements.iter().skip(1);
    let drawn = || layout.elements.iter().filter(|it| !it.items.is_empty());
    if drawn().any(|it| it.seen().is_some() && !is_blank(it)) {
        return None;
    }
    let names = |among: &mut dyn Iterator<Item = &Laid<'_>>| {
        let names: Vec<_> = among.take(3).map(|it| format!("`{}`", it.element.name)).collect();
        Some(names.join(", ")).filter(|it| !it.is_empty())
    };
    let reasons = [
        ("hidden in this scenario", names(&mut all().filter(|it| !it.is_shown))),
        ("clipped away or of no size", names(&mut drawn().filter(|it| it.seen().is_none()))),
        (
            "a list without rows",
            names(&mut all().filter(|it| matches!(it.element.kind, Type::Grid | Type::List))),
        ),
        (
            "see-through or empty",
            names(&mut all().filter(|it| it.is_shown && (it.items.is_empty() || is_blank(it)))),
        ),
    ];
    let reason = reasons.into_iter().find_map(|(why, names)| Some(format!("{}: {why}", names?)));
    Some(format!("Nothing is visible. {}", reason.unwrap_or("The window has no elements".into())))
}

fn overlay(art: &Art<'_>, layout: &Layout<'_>) -> Vec<Item> {
    let (mut boxes, mut names, mut taken) = (Vec::new(), Vec::new(), Vec::<Rect>::new());
    for laid in
        layout.elements.iter().filter(|it| it.is_shown && it.element.kind != Type::Background)
    {
        let Some(rect) = laid.region() else { continue };
        let is_button = laid.element.kind.is_clickable() && laid.takes_clicks();
        let colour = match laid.element.kind {
            _ if is_button && laid.has_effect() => theme::GOOD,
            _ if is_button => theme::BAD,
            Type::Text | Type::EditBox => theme::HIGHLIGHT,
            Type::Icon | Type::Button | Type::Checkbox => theme::series(3),
            _ => theme::series(0),
        };
        let outline = Figure::rect(rect).stroked(colour, 1.0);
        boxes.push(if is_button { outline.filled(colour.faded(0.25)) } else { outline }.into());
        if laid.repeats() {
            continue;
        }
        let name = art.paragraph(&laid.element.name, &Font::new(10.0, colour), Wrap::NONE);
        let mut label = Label::new(name, rect.corner().moved(2.0, 0.0), Align::Start, Align::Start);
        for _ in 0..4 {
            if taken.iter().rev().take(200).any(|it| it.intersection(label.rect()).is_some()) {
                label.anchor.y += label.rect().height;
            }
        }
        taken.push(label.rect());
        names.extend([
            Figure::rect(label.rect()).filled(Colour::BLACK.faded(0.7)).into(),
            label.into(),
        ]);
    }
    boxes.extend(names);
    boxes
}

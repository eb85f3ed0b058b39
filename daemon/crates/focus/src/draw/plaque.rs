//! One focus: its icon, and the plaque with its title.

use hoi4d_scene::{Colour, Figure, Font, Item, Label, Mark, Placed, Rect, Wrap, theme};

use super::Drawing;
use crate::source::Origin;

pub(super) const TITLE_SIZE: f32 = 14.0;
/// From the middle of the icon to the lower edge of the plaque, which grows upwards.
pub(super) const PLAQUE_BOTTOM: f32 = 62.0;
const OWN: [Colour; 2] = [Colour::hex(0x3b3a32), Colour::hex(0xa39668)];
const SHARED: [Colour; 2] = [Colour::hex(0x2b3a4a), Colour::hex(0x7fa3c4)];

#[derive(Clone, Copy)]
pub(super) enum Look {
    /// With a title of this size.
    Title(f32),
    /// A bar of this colour in place of the plaque.
    Colour(Colour),
}

impl Drawing<'_> {
    /// The icon, what goes above all icons, and the mark.
    pub(super) fn focus(&self, focus: usize, look: Look) -> (Item, Vec<Item>, Option<Mark>) {
        let (member, centre) = (&self.tree.focuses[focus], self.centre(focus));
        let width = (2.0 * self.spacing.x - 16.0).clamp(120.0, 240.0);
        let size = match look {
            Look::Title(size) => size,
            Look::Colour(colour) => {
                let bar = Rect::new(centre.x - width / 2.4, centre.y + 36.0, width / 1.2, 26.0);
                let icon = self.icon(focus, Rect::around(centre, 104.0, 92.0));
                return (icon, vec![Figure::rect(bar).filled(colour).into()], None);
            }
        };
        let title = self.art.title(member.title_key());
        // A large title needs all the room that there is between two plaques.
        let width = if size > 16.0 { width + 10.0 } else { width };
        let set = |size: f32, lines| {
            let game_font = self.game_font.clone().filter(|_| size == TITLE_SIZE);
            let mut font = game_font.unwrap_or_else(|| Font::new(size, theme::TEXT));
            font.colour = theme::TEXT;
            self.art.paragraph(&title, &font, Wrap { width: width - 8.0, lines })
        };
        let longest_word = title
            .split([' ', '-', '_'])
            .filter(|word| word.is_ascii())
            .map(|word| word.len())
            .max();
        let is_tight =
            size > 16.0 && longest_word.is_some_and(|letters| letters as f32 * size * 0.52 > width);
        let text = Some(set(size, 2))
            .filter(|it| !it.is_cut && !is_tight)
            .unwrap_or_else(|| set(size * 0.84, 3));
        let height = text.height().max(22.0) + 4.0;
        let plaque =
            Rect::new(centre.x - width / 2.0, centre.y + PLAQUE_BOTTOM - height, width, height);
        let [fill, border] = if member.origin == Origin::Own { OWN } else { SHARED };
        let mut frame = Figure::rounded(plaque, 5.0).filled(fill).stroked(border, size / 10.0);
        if self.situation.view.is_conditional(focus) {
            frame = frame.dashed(size / 2.0, size / 3.0);
        }
        let mut above = vec![frame.into(), Label::centred(text, plaque.centre()).into()];
        let alternatives = self.alternatives.get(&self.situation.showing.cells[focus]);
        if let Some(others) = alternatives {
            let text = format!("+{}", others.len());
            above.extend(self.badge(
                &text,
                centre.moved(58.0, -26.0),
                size * 1.5,
                Colour::hex(0x7a6420),
            ));
        }
        let rect = Rect::new(plaque.x, centre.y - 46.0, width, 46.0 + PLAQUE_BOTTOM);
        if self.highlighted.contains(&focus) {
            above.push(
                Figure::rounded(rect.grown(4.0), 8.0).stroked(theme::HIGHLIGHT, size / 5.0).into(),
            );
        }
        // The plaque covers the foot of the icon, as in the game, but never much of it.
        let room = Rect::new(centre.x - 52.0, rect.y, 104.0, (plaque.y + 16.0 - rect.y).min(92.0));
        let mark = Mark {
            id: member.id.to_string(),
            label: title,
            rect,
            source: format!("{}:{}", member.file.path(), member.line),
            details: self.details(focus, alternatives),
        };
        (self.icon(focus, room), above, Some(mark))
    }

    /// The first icon that is known to apply, which is the default one when nothing is known.
    fn icon(&self, focus: usize, room: Rect) -> Item {
        let (icons, known) = (&self.tree.focuses[focus].icons, &self.situation.known);
        let with = |truth| icons.iter().find(|(_, condition)| known.truth(*condition) == truth);
        let chosen = with(Some(true)).or_else(|| with(None));
        match chosen.and_then(|(sprite, _)| self.art.icon(&sprite.id, 1)) {
            Some(cutout) => Placed::inside(cutout, room).into(),
            None => {
                Item::placeholder(Rect::around(room.centre(), 64.0, (room.height - 8.0).min(72.0)))
            }
        }
    }

    fn details(&self, focus: usize, alternatives: Option<&Vec<usize>>) -> Vec<String> {
        let (tree, cell) = (self.tree, self.situation.showing.cells[focus]);
        let cost = tree.focuses[focus].cost.map_or(String::new(), |cost| format!(", cost {cost}"));
        let line = |label: &str, focuses: &[usize], joiner: &str| {
            (!focuses.is_empty())
                .then(|| format!("{label} {}", tree.ids(focuses.iter().copied()).join(joiner)))
        };
        let mut details = vec![format!("x {}, y {}{cost}", cell.x, cell.layer)];
        details.extend(tree.groups[focus].iter().filter_map(|group| line("Needs", group, " or ")));
        details.extend(line("Excludes", &tree.exclusions[focus], ", "));
        details.extend(alternatives.and_then(|others| line("In its place may be", others, ", ")));
        details
    }
}

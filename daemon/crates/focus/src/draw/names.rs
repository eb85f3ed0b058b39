//! The names of branches on an overview.

use hoi4d_scene::{Figure, Font, Label, Point, Rect, Scene, Wrap, theme};

use super::Drawing;
use crate::branches::Branch;

/// In pixels of the inline picture.
const NAME_SIZE: f32 = 13.0;
const NAME_WIDTH: f32 = 130.0;
/// How many steps up and down a name may move to keep clear of the others.
const STEPS: i32 = 12;

impl Drawing<'_> {
    /// Each name stands above the top of its branch. Larger branches choose first.
    pub(super) fn name_branches(&self, scene: &mut Scene, branches: &[Branch], scale: f32) {
        let mut largest_first: Vec<_> = branches.iter().enumerate().collect();
        largest_first.sort_by_key(|(_, branch)| std::cmp::Reverse(branch.focuses.len()));
        let (mut taken, size) = (Vec::<Rect>::new(), NAME_SIZE / scale);
        let mut tags = Vec::new();
        for (number, branch) in largest_first {
            let (colour, top) = (theme::series(number), self.rect(branch.top));
            let title = self.art.title(self.tree.focuses[branch.top].title_key());
            let wrap = Wrap { width: NAME_WIDTH / scale, lines: 2 };
            let name = self.art.paragraph(&title, &Font::new(size, colour).bold(), wrap);
            let (width, height) = (name.width() + size * 0.7, name.height() + size * 0.3);
            let left = (top.centre().x - width / 2.0)
                .min(scene.bounds.right() - width)
                .max(scene.bounds.x);
            let ideal = Rect::new(left, top.y - height, width, height);
            let steps =
                (0..=2 * STEPS).map(|step| if step % 2 == 0 { step / 2 } else { -(step + 1) / 2 });
            let mut places = steps.map(|step| ideal.moved(0.0, step as f32 * size * 0.7));
            let Some(rect) =
                places.find(|place| taken.iter().all(|it| it.intersection(*place).is_none()))
            else {
                continue;
            };
            let foot = Point::new(top.centre().x, top.y + size / 2.0);
            scene.add(Figure::line(vec![rect.centre(), foot]).stroked(colour, 1.5 / scale));
            let tag = Figure::rounded(rect, size / 4.0).filled(theme::BACKGROUND.faded(0.92));
            tags.push(tag.stroked(colour, 1.0 / scale).into());
            tags.push(Label::centred(name, rect.centre()).into());
            taken.push(rect.grown(size / 8.0));
        }
        scene.items.extend(tags);
        scene.bounds =
            Rect::enclosing(taken.into_iter().chain([scene.bounds])).unwrap_or(scene.bounds);
    }
}

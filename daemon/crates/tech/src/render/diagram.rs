//! The views that are cards and arrows.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use hoi4d_check::has_every_layer;
use hoi4d_rules::Kind;
use hoi4d_scene::{Arrow, Art, Card, Colour, Diagram, theme};
use hoi4d_tool::ToolError;

use super::{View, icon, mark, title};
use crate::grants::{self, Granted};
use crate::tech::{Relation, Tech};
use crate::tree::{Direction, Filter, Tree};

struct Builder<'a> {
    art: &'a Art<'a>,
    tree: &'a Tree<'a>,
    view: View,
    subject: Option<usize>,
    limit: usize,
    diagram: Diagram,
    /// By the kind and id that each stands for. Absent for one that is past the limit.
    cards: HashMap<(&'a str, &'a str), Option<usize>>,
    joined: HashSet<(usize, usize)>,
}

pub(super) fn of(
    art: &Art<'_>,
    tree: &Tree<'_>,
    view: View,
    filter: &Filter,
    limit: usize,
) -> Result<Diagram, ToolError> {
    let subject = filter.technology_id.as_deref().map(|id| tree.named(id)).transpose()?;
    let (diagram, (cards, joined)) = (Diagram::new("Technologies"), Default::default());
    let mut builder = Builder { art, tree, view, subject, limit, diagram, cards, joined };
    match view {
        View::Summary => builder.folders()?,
        View::Bonuses | View::Grants => builder.grants(&builder.selected(filter)?)?,
        _ => builder.techs(&builder.selected(filter)?),
    }
    Ok(builder.diagram)
}

impl<'a> Builder<'a> {
    /// Most important first. One may come twice.
    fn selected(&self, filter: &Filter) -> Result<Vec<usize>, ToolError> {
        let (tree, view) = (self.tree, self.view);
        let centre = self.subject.filter(|_| view.shows_links());
        let depth = if view == View::Technology { 3 } else { usize::MAX };
        let mut selected = match centre {
            Some(index) => tree.around(index, Direction::Both, depth),
            None => tree.select(filter)?,
        };
        if self.subject.is_none() {
            // A grand doctrine is followed by what it offers, so that a cut picture keeps whole ones.
            let is_grand = |&&index: &&usize| {
                tree.before(index, Relation::Offers).next().is_none()
                    && tree.after(index, Relation::Offers).next().is_some()
            };
            let grand = selected.iter().filter(is_grand);
            let offered = grand.flat_map(|&index| tree.around(index, Direction::Descendants, 2));
            selected = offered.chain(selected.iter().copied()).collect();
        }
        selected.retain(|&index| match view {
            View::Doctrine => tree.techs[index].is_doctrine,
            View::Exclusive => tree.rivals(index).next().is_some(),
            View::Unlocks => !tree.techs[index].unlocks.is_empty(),
            View::Unresolved => !tree.techs[index].dangling.is_empty(),
            _ => true,
        });
        if view == View::Exclusive || centre.is_some() {
            let with_rivals = |index| [index].into_iter().chain(tree.rivals(index));
            selected = selected.into_iter().flat_map(with_rivals).collect();
        }
        Ok(selected)
    }

    fn folders(&mut self) -> Result<(), ToolError> {
        let tree = self.tree;
        for name in tree.folders() {
            if let Some(card) = self.other("folder", name, theme::series(0)) {
                self.diagram.cards[card].mark.label += &format!(" ({})", tree.folder(name)?.len());
            }
        }
        let card =
            |index: usize| *self.cards.get(&("folder", &*tree.techs[index].places.first()?.0))?;
        let mut counts: BTreeMap<_, usize> = BTreeMap::new();
        for ends in tree.links.iter().filter_map(|link| card(link.from).zip(card(link.to))) {
            *counts.entry(ends).or_default() += 1;
        }
        for (ends, count) in counts.into_iter().filter(|((from, to), _)| from != to) {
            self.arrow(Some(ends), &count.to_string(), theme::LINE, false);
        }
        Ok(())
    }

    fn techs(&mut self, selected: &[usize]) {
        let (tree, mut cards) = (self.tree, HashMap::new());
        for &index in selected {
            let (tech, own) = (&tree.techs[index], self.tech(index));
            cards.extend(own.map(|own| (index, own)));
            let (others, colour): (Vec<(_, &str)>, _) = match self.view {
                View::Memberships => (
                    tech.categories.iter().map(|id| ("category", &**id)).collect(),
                    theme::series(1),
                ),
                View::Unlocks => (
                    tech.unlocks.iter().map(|(kind, id)| (*kind, &**id)).collect(),
                    theme::series(2),
                ),
                View::Unresolved => {
                    (tech.dangling.iter().map(|(_, id)| ("undefined", &**id)).collect(), theme::BAD)
                }
                _ => continue,
            };
            for (kind, id) in others {
                let other = self.other(kind, id, colour);
                self.arrow(own.zip(other), "", theme::LINE, false);
            }
        }
        let links = if self.view.shows_links() { &tree.links[..] } else { &[] };
        for link in links {
            let ends = cards.get(&link.from).copied().zip(cards.get(&link.to).copied());
            match link.relation {
                Relation::Exclusive => self.arrow(
                    ends.map(|(a, b)| (a.min(b), a.max(b))),
                    "excludes",
                    theme::BAD,
                    true,
                ),
                Relation::Dependency => self.arrow(ends, "needed", theme::HIGHLIGHT, true),
                Relation::SubTechnology => self.arrow(ends, "", theme::series(1), true),
                Relation::Path | Relation::Offers => self.arrow(ends, "", theme::LINE, false),
            }
        }
    }

    /// Each source points at a technology, or at a category that points at it.
    fn grants(&mut self, selected: &[usize]) -> Result<(), ToolError> {
        let tree = self.tree;
        let all = grants::of(self.art.snapshot, selected.iter().map(|&index| &tree.techs[index]))?;
        let mut by_target: HashMap<_, Vec<&Granted<'_>>> = HashMap::new();
        for granted in all.iter().filter(|it| it.is_bonus() == (self.view == View::Bonuses)) {
            let target = (granted.grant.target.as_str(), granted.grant.is_category);
            by_target.entry(target).or_default().push(granted);
        }
        self.subject.map(|index| self.tech(index));
        for &index in selected {
            for (name, is_category) in grants::targets(&tree.techs[index]) {
                let Some(undrawn) = by_target.get_mut(&(name, is_category)) else { continue };
                let mut target = self.tech(index);
                if is_category {
                    let category = self.other("category", name, theme::series(1));
                    self.arrow(category.zip(target), "", theme::LINE, true);
                    target = category;
                }
                for (kind, id) in undrawn.drain(..).map(Granted::source) {
                    let source = self.other(kind, id, theme::series(2));
                    self.arrow(source.zip(target), "", theme::LINE, false);
                }
            }
        }
        Ok(())
    }

    fn card(&mut self, key: (&'a str, &'a str), make: impl FnOnce() -> Card) -> Option<usize> {
        *self.cards.entry(key).or_insert_with(|| {
            let has_room = self.diagram.cards.len() < self.limit;
            self.diagram.past_limit += usize::from(!has_room);
            has_room.then(|| self.diagram.add(make()))
        })
    }

    fn tech(&mut self, index: usize) -> Option<usize> {
        let (art, view, tech) = (self.art, self.view, &self.tree.techs[index]);
        let is_highlighted = self.subject == Some(index);
        self.card((tech.found.kind().name(), tech.id()), || {
            let (mut mark, icon) = (mark(art, tech), icon(art, tech));
            let colour = match view {
                View::Assets if icon.is_some() && title(art, tech).is_some() => theme::GOOD,
                View::Assets if has_every_layer(art.snapshot) => theme::BAD,
                View::Assets => theme::FAINT_TEXT,
                _ => colour_of(tech),
            };
            if view == View::Metadata {
                mark.label = mark.details.join(", ");
            }
            Card { mark, colour, icon, is_highlighted }
        })
    }

    /// A card for something that is no technology.
    fn other(&mut self, kind: &'a str, id: &'a str, colour: Colour) -> Option<usize> {
        let art = self.art;
        self.card((kind, id), || {
            let has_text = art.snapshot.is_defined(Kind::LOCALISATION, id);
            Card::new(
                format!("{kind} {id}"),
                if has_text { art.title(id) } else { id.into() },
                colour,
            )
        })
    }

    /// Only the first between two cards is drawn.
    fn arrow(
        &mut self,
        ends: Option<(usize, usize)>,
        label: &str,
        colour: Colour,
        is_dashed: bool,
    ) {
        if let Some((from, to)) = ends.filter(|&ends| self.joined.insert(ends)) {
            self.diagram.arrows.push(Arrow { from, to, label: label.into(), colour, is_dashed });
        }
    }
}

fn colour_of(tech: &Tech<'_>) -> Colour {
    theme::series(match tech.found.kind().name() {
        "technology" => 0,
        "grand_doctrine" => 1,
        "doctrine_track" => 2,
        _ => 5,
    })
}

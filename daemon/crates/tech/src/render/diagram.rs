//! The views that are cards and arrows.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;
use hoi4d_rules::Kind;
use hoi4d_scene::{Arrow, Art, Card, Colour, Diagram, Flow, Mark, theme};
use hoi4d_tool::ToolError;

use super::{View, icon, mark, title};
use crate::grants;
use crate::tree::{Direction, Filter, Relation, Tree};

/// Cards by what they stand for.
struct Builder<'a> {
    diagram: Diagram,
    places: HashMap<(&'a str, String), usize>,
    limit: usize,
    left_out: BTreeSet<(&'a str, String)>,
}

/// Also gives how many cards were past the limit.
pub(super) fn of(
    art: &Art<'_>,
    tree: &Tree<'_>,
    view: View,
    filter: &Filter,
    limit: usize,
) -> Result<(Diagram, usize), ToolError> {
    let diagram = Diagram {
        title: "Technologies".into(),
        flow: Flow::Right,
        cards: Vec::new(),
        arrows: Vec::new(),
        peers: Vec::new(),
    };
    let mut builder = Builder { diagram, places: HashMap::new(), limit, left_out: BTreeSet::new() };
    if view == View::Summary {
        builder.folders(art, tree)?;
    } else {
        builder.techs(art, tree, view, filter)?;
    }
    Ok((builder.diagram, builder.left_out.len()))
}

impl<'a> Builder<'a> {
    fn card(&mut self, kind: &'a str, id: &str, make: impl FnOnce() -> Card) -> Option<usize> {
        let key = (kind, id.to_owned());
        if !self.places.contains_key(&key) && self.places.len() == self.limit {
            self.left_out.insert(key);
            return None;
        }
        Some(*self.places.entry(key).or_insert_with(|| {
            self.diagram.cards.push(make());
            self.diagram.cards.len() - 1
        }))
    }

    /// A card for something that is no technology.
    fn other(&mut self, art: &Art<'_>, kind: &'a str, id: &str, colour: Colour) -> Option<usize> {
        self.card(kind, id, || {
            let label = if art.snapshot.is_defined(Kind::LOCALISATION, id) {
                art.title(id)
            } else {
                id.into()
            };
            Card {
                mark: Mark { id: format!("{kind} {id}"), label, ..Mark::default() },
                colour,
                icon: None,
                is_highlighted: false,
            }
        })
    }

    fn arrow(
        &mut self,
        ends: Option<(usize, usize)>,
        label: &str,
        colour: Colour,
        is_dashed: bool,
    ) {
        let is_new = |&(from, to): &(usize, usize)| {
            self.diagram.arrows.iter().all(|arrow| (arrow.from, arrow.to) != (from, to))
        };
        let arrow = ends.filter(is_new).map(|(from, to)| Arrow {
            from,
            to,
            label: label.into(),
            colour,
            is_dashed,
        });
        self.diagram.arrows.extend(arrow);
    }

    fn folders(&mut self, art: &Art<'_>, tree: &Tree<'_>) -> Result<(), ToolError> {
        for name in tree.folders() {
            let count = tree.folder(name)?.len();
            if let Some(card) = self.other(art, "folder", name, theme::series(0)) {
                self.diagram.cards[card].mark.label += &format!(" ({count})");
            }
        }
        let place = |index: usize| {
            self.places.get(&("folder", tree.techs[index].places.first()?.0.clone())).copied()
        };
        let mut links: BTreeMap<_, usize> = BTreeMap::new();
        tree.links
            .iter()
            .filter_map(|link| place(link.from).zip(place(link.to)))
            .filter(|(from, to)| from != to)
            .for_each(|ends| *links.entry(ends).or_default() += 1);
        links.into_iter().for_each(|(ends, count)| {
            self.arrow(Some(ends), &count.to_string(), theme::LINE, false)
        });
        Ok(())
    }

    fn techs(
        &mut self,
        art: &Art<'_>,
        tree: &Tree<'_>,
        view: View,
        filter: &Filter,
    ) -> Result<(), ToolError> {
        let subject = filter.technology_id.as_deref().and_then(|id| tree.find(id));
        let shows_links = matches!(
            view,
            View::Dependencies
                | View::Technology
                | View::Doctrine
                | View::Exclusive
                | View::Metadata
                | View::Assets
        );
        let mut selected = match subject.filter(|_| shows_links) {
            Some(index) => tree.around(
                index,
                Direction::Both,
                if view == View::Technology { 3 } else { usize::MAX },
            ),
            None => tree.select(filter)?,
        };
        // A grand doctrine is followed by what it offers, so that a cut picture keeps whole ones.
        let offered = |index| {
            tree.around(index, Direction::Descendants, 2)
                .into_iter()
                .filter(move |_| tree.after(index, Relation::Offers).next().is_some())
        };
        let is_root = |&index: &usize| {
            subject.is_none() && tree.before(index, Relation::Offers).next().is_none()
        };
        selected = selected
            .iter()
            .copied()
            .filter(is_root)
            .flat_map(offered)
            .chain(selected.iter().copied())
            .collect();
        let rivals = |index| {
            tree.after(index, Relation::Exclusive).chain(tree.before(index, Relation::Exclusive))
        };
        selected.retain(|&index| match view {
            View::Doctrine => tree.techs[index].is_doctrine,
            View::Exclusive => rivals(index).next().is_some(),
            View::Unlocks => !tree.techs[index].unlocks.is_empty(),
            View::Unresolved => tree.dangling.iter().any(|link| link.0 == index),
            _ => true,
        });
        if view == View::Exclusive || subject.is_some() && shows_links {
            let known = selected.clone();
            selected = known
                .into_iter()
                .flat_map(|index| [index].into_iter().chain(rivals(index)))
                .collect();
        }
        let techs = || selected.iter().map(|&index| &tree.techs[index]);
        let granted = if matches!(view, View::Bonuses | View::Grants) {
            grants::of(art.snapshot, techs())?
        } else {
            Vec::new()
        };

        let mut cards = HashMap::new();
        for &index in &selected {
            let tech = &tree.techs[index];
            let is_for = |granted: &&grants::Granted<'_>| {
                granted.is_bonus() == (view == View::Bonuses) && granted.is_for(tech)
            };
            if matches!(view, View::Bonuses | View::Grants)
                && subject.is_none()
                && !granted.iter().any(|granted| is_for(&granted))
            {
                continue;
            }
            let own = self.card(tech.found.kind().name(), tech.id(), || {
                let (mut mark, icon) = (mark(art, tech), icon(art, tech));
                let colour = match view {
                    View::Assets if icon.is_some() && title(art, tech).is_some() => theme::GOOD,
                    View::Assets => theme::BAD,
                    _ => theme::series(
                        ["technology", "grand_doctrine", "doctrine_track"]
                            .iter()
                            .position(|kind| *kind == tech.found.kind().name())
                            .unwrap_or(5),
                    ),
                };
                if view == View::Metadata {
                    mark.label = mark.details.join(", ");
                }
                Card { mark, colour, icon, is_highlighted: Some(index) == subject }
            });
            cards.extend(own.map(|own| (index, own)));
            let others: Vec<(&'static str, &str, Colour)> = match view {
                View::Memberships => tech
                    .categories
                    .iter()
                    .map(|id| ("category", id.as_str(), theme::series(1)))
                    .collect(),
                View::Unlocks => tech
                    .unlocks
                    .iter()
                    .map(|(kind, id)| (*kind, id.as_str(), theme::series(2)))
                    .collect(),
                View::Unresolved => tree
                    .dangling
                    .iter()
                    .filter(|link| link.0 == index)
                    .map(|(.., id)| ("undefined", id.as_str(), theme::BAD))
                    .collect(),
                _ => Vec::new(),
            };
            for (kind, id, colour) in others {
                let other = self.other(art, kind, id, colour);
                self.arrow(own.zip(other), "", theme::LINE, false);
            }
            for granted in granted.iter().filter(is_for) {
                let (kind, id) = granted.source();
                let via = if !granted.grant.is_category {
                    own
                } else {
                    self.other(art, "category", &granted.grant.target, theme::series(1))
                };
                self.arrow(via.zip(own).filter(|(via, own)| via != own), "", theme::LINE, true);
                let source = self.other(art, kind, id, theme::series(2));
                self.arrow(source.zip(via), "", theme::LINE, false);
            }
        }
        for link in tree.links.iter().filter(|_| shows_links) {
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
        Ok(())
    }
}

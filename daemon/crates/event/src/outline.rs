//! What the graph needs of one file beyond its facts. It is kept by content, so a save parses one file.

use std::sync::Arc;

use hoi4d_index::{Digest, Reference, SourceError, SourceFile};
use hoi4d_rules::Kind;
use hoi4d_syntax::{Node, parse};
use serde::Serialize;

use crate::site::{Site, chains};

#[derive(Default)]
pub(crate) struct Outline {
    /// In the order of the file's event definitions.
    pub(crate) events: Vec<Traits>,
    /// In the order of [`calls`].
    pub(crate) calls: Vec<Manner>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) enum Receiver {
    #[default]
    #[serde(rename = "country_event")]
    Country,
    #[serde(rename = "news_event")]
    News,
    #[serde(rename = "state_event")]
    State,
    #[serde(rename = "unit_leader_event")]
    UnitLeader,
    #[serde(rename = "operative_leader_event")]
    Operative,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Traits {
    pub(crate) receiver: Receiver,
    pub(crate) is_triggered_only: bool,
    pub(crate) is_hidden: bool,
    pub(crate) fires_once: bool,
    pub(crate) has_trigger: bool,
    pub(crate) options: u16,
    /// Of its text. Absent if the file could not be read.
    pub(crate) digest: Option<Digest>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Manner {
    /// The kind of event that the command names.
    pub(crate) receiver: Option<Receiver>,
    pub(crate) is_tooltip: bool,
    pub(crate) is_certain: bool,
}

impl Receiver {
    pub(crate) const KEYS: [&str; 5] = [
        "country_event",
        "news_event",
        "state_event",
        "unit_leader_event",
        "operative_leader_event",
    ];

    fn of(node: Node<'_>) -> Option<Receiver> {
        let all = [
            Receiver::Country,
            Receiver::News,
            Receiver::State,
            Receiver::UnitLeader,
            Receiver::Operative,
        ];
        all.into_iter().find(|&own| node.key_is(Receiver::KEYS[own as usize]))
    }
}

/// The references that fire an event or run a scripted effect.
pub(crate) fn calls(file: SourceFile<'_>) -> impl Iterator<Item = Reference<'_>> + Clone {
    file.references().filter(|found| {
        found.target() == Kind::EVENT.into() || found.target() == Kind::SCRIPTED_EFFECT.into()
    })
}

/// The part of a chain that starts at the reference's owner.
pub(crate) fn from_owner<'c, 'a>(
    chain: &'c [Node<'a>],
    call: Reference<'_>,
    base: u32,
) -> (Option<Kind>, &'c [Node<'a>]) {
    let owner = call.owner().and_then(|owner| {
        Some((
            owner.kind(),
            chain.iter().position(|node| node.span().start + base == owner.span().start)?,
        ))
    });
    owner.map_or((None, chain), |(kind, at)| (Some(kind), &chain[at..]))
}

impl Outline {
    pub(crate) fn of(file: SourceFile<'_>) -> Result<Arc<Outline>, SourceError> {
        if calls(file).next().is_none()
            && !file.definitions().any(|found| found.kind() == Kind::EVENT)
        {
            return Ok(Arc::default());
        }
        file.cached(|| {
            let outline = Outline::read(file)?;
            let size = size_of_val(&outline.events[..]) + size_of_val(&outline.calls[..]);
            Ok((outline, size))
        })
    }

    fn read(file: SourceFile<'_>) -> Result<Outline, SourceError> {
        // Parsed apart from the cache, which the whole mod's script would fill.
        let script = parse(file.read()?);
        let traits = |node: Node<'_>| Traits {
            receiver: Receiver::of(node).unwrap_or_default(),
            is_triggered_only: node.boolean_of("is_triggered_only") == Some(true),
            is_hidden: node.boolean_of("hidden") == Some(true),
            fires_once: node.boolean_of("fire_only_once") == Some(true),
            has_trigger: node.all("trigger").any(|trigger| trigger.children().next().is_some()),
            options: node.all("option").count() as u16,
            digest: Some(Digest::of(&script.source()[node.span().range()])),
        };
        let events = file.definitions().filter(|found| found.kind() == Kind::EVENT);
        let events = events
            .map(|found| script.node_at(found.span()).map(traits).unwrap_or_default())
            .collect();

        let offsets: Vec<_> = calls(file).map(|found| found.span().start).collect();
        let (mut references, mut manners) = (calls(file), Vec::with_capacity(offsets.len()));
        chains(script.root(), &offsets, &mut Vec::new(), &mut |_, chain| {
            let site = references.next().and_then(|call| {
                let (owner, chain) = from_owner(chain, call, 0);
                Site::of(owner, chain)
            });
            let manner = |site: Site<'_>| Manner {
                receiver: Receiver::of(site.call),
                is_tooltip: site.is_tooltip,
                is_certain: site.is_certain(),
            };
            manners.push(site.map(manner).unwrap_or_default());
        });
        Ok(Outline { events, calls: manners })
    }
}

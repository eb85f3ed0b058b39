//! One file's share of the graph. It is kept by content, so a save reads one file, and joining the
//! shares compares only numbers.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use hoi4d_index::{Definition, Digest, Reference, Snapshot, SourceError, SourceFile};
use hoi4d_rules::{Kind, is_pattern};
use hoi4d_syntax::{self as syntax, Script, Span};
use serde::Serialize;

use crate::site::{self, chains, from_owner};

/// The span of the node for a file's top level.
pub(crate) const WHOLE_FILE: Span = Span { start: 0, end: u32::MAX };

#[derive(Default)]
pub(crate) struct Outline {
    /// Its events and scripted effects, and whatever else holds a call, by span.
    pub(crate) nodes: Vec<Node>,
    /// In source order.
    pub(crate) calls: Vec<Call>,
}

pub(crate) struct Node {
    /// Absent for the top of a file, such as a country's history.
    pub(crate) kind: Option<Kind>,
    pub(crate) id: Box<str>,
    /// What calls know it by, if it is an event or a scripted effect. See [`Kind::id_key`].
    pub(crate) key: Option<u64>,
    /// The line and span. Absent for a name that nothing defines.
    pub(crate) place: Option<(u32, Span)>,
    pub(crate) traits: Traits,
}

/// A reference that fires an event or runs a scripted effect.
pub(crate) struct Call {
    /// The number of its holder in the outline.
    pub(crate) from: u32,
    pub(crate) key: u64,
    pub(crate) offset: u32,
    pub(crate) is_event: bool,
    pub(crate) manner: Manner,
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
    /// Of its text.
    pub(crate) hash: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Manner {
    /// The kind of event that the command names.
    pub(crate) receiver: Option<Receiver>,
    pub(crate) is_tooltip: bool,
    /// Whether the call is made at once, in the same scope, whenever its holder runs.
    pub(crate) is_certain: bool,
}

impl Outline {
    pub(crate) fn of(
        snapshot: &Snapshot,
        file: SourceFile<'_>,
    ) -> Result<Arc<Outline>, SourceError> {
        let key = Digest::of_value(&(file.content_key(), file.path()));
        snapshot.cache().get_or_make(key, || {
            let mut outline = Outline::of_facts(file);
            if !outline.calls.is_empty() || outline.nodes.iter().any(Node::is_event) {
                // Parsed apart from the cache, which the whole mod's script would fill.
                outline.read(file, &syntax::parse(file.read()?));
            }
            let size = (size_of::<Node>() + 32) * outline.nodes.len();
            let size = size + size_of_val(&outline.calls[..]);
            Ok((outline, size))
        })
    }

    /// Without traits and manners, which take the file's text.
    pub(crate) fn of_facts(file: SourceFile<'_>) -> Outline {
        let span_of = |owner: Option<Definition<'_>>| owner.map_or(WHOLE_FILE, Definition::span);
        let calls: Vec<_> = calls(file).map(|call| (call, call.owner())).collect();
        let called = file.definitions().filter(|found| is_called(found.kind())).map(Some);
        let owners: BTreeMap<_, _> =
            called.chain(calls.iter().map(|call| call.1)).map(|it| (span_of(it), it)).collect();
        let spans: Vec<_> = owners.keys().copied().collect();
        let call = |&(call, owner): &(Reference<'_>, _)| {
            let is_event = call.target() == Kind::EVENT.into();
            Call {
                from: spans.partition_point(|&span| span < span_of(owner)) as u32,
                key: if is_event { Kind::EVENT } else { Kind::SCRIPTED_EFFECT }.id_key(call.name()),
                offset: call.span().start,
                is_event,
                manner: Manner::default(),
            }
        };
        let node = |owner: Option<Definition<'_>>| match owner {
            Some(it) => Node::new(Some(it.kind()), it.id(), Some((it.line(), it.span()))),
            None => Node::new(None, file.path().stem(), Some((1, WHOLE_FILE))),
        };
        Outline {
            nodes: owners.into_values().map(node).collect(),
            calls: calls.iter().map(call).collect(),
        }
    }

    fn read(&mut self, file: SourceFile<'_>, script: &Script) {
        for node in self.nodes.iter_mut().filter(|node| node.is_event()) {
            let event = node.place.and_then(|(_, span)| script.node_at(span));
            node.traits = event.map(Traits::of).unwrap_or_default();
        }
        let offsets: Vec<_> = self.calls.iter().map(|call| call.offset).collect();
        let mut unread = calls(file).zip(&mut self.calls);
        chains(script.root(), &offsets, &mut Vec::new(), &mut |chain| {
            if let Some((reference, call)) = unread.next() {
                let (owner, chain) = from_owner(chain, reference, 0);
                call.manner = Manner::of(owner, chain).unwrap_or_default();
            }
        });
    }
}

fn is_called(kind: Kind) -> bool {
    kind == Kind::EVENT || kind == Kind::SCRIPTED_EFFECT
}

fn calls(file: SourceFile<'_>) -> impl Iterator<Item = Reference<'_>> {
    file.references().filter(|found| {
        found.target() == Kind::EVENT.into() || found.target() == Kind::SCRIPTED_EFFECT.into()
    })
}

impl Node {
    pub(crate) fn new(kind: Option<Kind>, id: &str, place: Option<(u32, Span)>) -> Node {
        let key = kind.filter(|&kind| is_called(kind)).map(|kind| kind.id_key(id));
        Node { kind, id: id.into(), key, place, traits: Traits::default() }
    }

    pub(crate) fn is_defined(&self) -> bool {
        self.place.is_some()
    }

    pub(crate) fn is_event(&self) -> bool {
        self.kind == Some(Kind::EVENT)
    }

    pub(crate) fn is_defined_event(&self) -> bool {
        self.is_event() && self.is_defined()
    }

    pub(crate) fn is_helper(&self) -> bool {
        self.kind == Some(Kind::SCRIPTED_EFFECT)
    }

    pub(crate) fn is_dynamic(&self) -> bool {
        is_pattern(self.id.as_bytes())
    }

    /// Whether the game runs it with no call from script.
    pub(crate) fn is_entry(&self) -> bool {
        self.is_defined() && !self.is_helper() && !self.traits.is_triggered_only
    }

    pub(crate) fn namespace(&self) -> &str {
        self.id.rsplit_once('.').map_or("", |(namespace, _)| namespace)
    }
}

impl Receiver {
    pub(crate) fn key(self) -> &'static str {
        match self {
            Receiver::Country => "country_event",
            Receiver::News => "news_event",
            Receiver::State => "state_event",
            Receiver::UnitLeader => "unit_leader_event",
            Receiver::Operative => "operative_leader_event",
        }
    }

    /// Country and news events are fired alike, and so are those of the two kinds of leader.
    pub(crate) fn family(self) -> Receiver {
        match self {
            Receiver::News => Receiver::Country,
            Receiver::Operative => Receiver::UnitLeader,
            own => own,
        }
    }

    fn of(node: syntax::Node<'_>) -> Option<Receiver> {
        use Receiver::*;
        [Country, News, State, UnitLeader, Operative].into_iter().find(|it| node.key_is(it.key()))
    }
}

impl Traits {
    fn of(event: syntax::Node<'_>) -> Traits {
        let text = &event.script().source()[event.span().range()];
        Traits {
            receiver: Receiver::of(event).unwrap_or_default(),
            is_triggered_only: event.boolean_of("is_triggered_only") == Some(true),
            is_hidden: event.boolean_of("hidden") == Some(true),
            fires_once: event.boolean_of("fire_only_once") == Some(true),
            has_trigger: event.all("trigger").any(|trigger| trigger.children().next().is_some()),
            options: event.all("option").count().try_into().unwrap_or(u16::MAX),
            hash: BuildHasherDefault::<DefaultHasher>::default().hash_one(text),
        }
    }
}

impl Manner {
    /// `chain` runs from the owner to the name.
    fn of(owner: Option<Kind>, chain: &[syntax::Node<'_>]) -> Option<Manner> {
        let (&call, around) = site::to_call(chain).split_last()?;
        let inside = match (owner, around) {
            (Some(Kind::SCRIPTED_EFFECT), [_, inside @ ..]) => Some(inside),
            (Some(Kind::EVENT), [_, part, inside @ ..]) if part.key_is("immediate") => Some(inside),
            _ => None,
        };
        let is_direct = inside.is_some_and(|all| all.iter().all(|it| it.key_is("hidden_effect")));
        Some(Manner {
            receiver: Receiver::of(call),
            is_tooltip: around
                .iter()
                .any(|it| it.key_is("effect_tooltip") || it.key_is("complete_tooltip")),
            is_certain: is_direct && site::delay(call).is_some_and(|[_, most]| most == 0.0),
        })
    }
}

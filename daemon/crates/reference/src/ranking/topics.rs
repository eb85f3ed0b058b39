//! Groups sections into topics, so that a command takes one slot however many pages have it.

use hashbrown::HashMap;
use hoi4d_gamedocs::{CommandKind, Document, Form};
use serde::Serialize;

use crate::page::Page;

/// The order decides between topics that have one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Effect,
    Trigger,
    Modifier,
    OnAction,
    DynamicVariable,
    /// A heading and the prose below it.
    Guide,
    /// Any other named row or list entry.
    Entry,
    ConsoleCommand,
    Define,
}

/// A section of a page, both by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Citation {
    pub(crate) page: usize,
    pub(crate) section: usize,
}

pub(crate) struct Topic {
    pub(crate) kind: Kind,
    /// A lower-case name, or `page > heading` for a guide.
    pub(crate) key: String,
    /// Never empty, and in order of authority.
    pub(crate) citations: Vec<Citation>,
}

impl Kind {
    /// The kind under which the rule table and the index know such a topic.
    pub(crate) fn in_rules(self) -> Option<hoi4d_rules::CommandKind> {
        match self {
            Kind::Effect => Some(hoi4d_rules::CommandKind::Effect),
            Kind::Trigger => Some(hoi4d_rules::CommandKind::Trigger),
            Kind::Modifier => Some(hoi4d_rules::CommandKind::Modifier),
            _ => None,
        }
    }
}

pub(super) struct Topics {
    pub(super) all: Vec<Topic>,
    /// Every topic but the guides.
    by_name: HashMap<String, Vec<usize>>,
    /// The topics with a placeholder in their names.
    families: Vec<usize>,
}

impl Topics {
    pub(super) fn of(pages: &[Page]) -> Topics {
        let mut sections = Vec::new();
        for (page, Page { document, .. }) in pages.iter().enumerate() {
            let title = document.title.to_lowercase();
            for section in 0..document.sections.len() {
                let kind = kind_of(document, &title, section);
                sections.extend(kind.map(|kind| (kind, Citation { page, section })));
            }
        }
        // Commands come first, so that the entries which repeat them can join them.
        sections.sort_by_key(|(kind, _)| *kind);
        let mut topics = Topics { all: vec![], by_name: HashMap::new(), families: vec![] };
        for (kind, citation) in sections {
            topics.add(kind, citation, &pages[citation.page]);
        }
        topics
    }

    /// The topics of this lower-case name, or else the families that it could belong to.
    pub(super) fn named(&self, name: &str) -> Vec<usize> {
        if let Some(topics) = self.by_name.get(name) {
            return topics.clone();
        }
        let fixed_length = |&topic: &usize| {
            let (before, rest) = self.all[topic].key.split_once('<')?;
            let after = rest.rsplit_once('>')?.1;
            let middle = name.strip_prefix(before)?.strip_suffix(after)?;
            Some(name.len() - middle.len()).filter(|length| *length > "_factor".len())
        };
        let best =
            self.families.iter().filter_map(|topic| Some((fixed_length(topic)?, *topic))).max();
        best.map(|(_, topic)| topic).into_iter().collect()
    }

    /// The topics whose names a slip of the finger would turn into this one.
    pub(super) fn nearly_named(&self, name: &str) -> Vec<usize> {
        let slips = if name.len() < 12 { 1 } else { 2 };
        let commands = self.all.iter().take_while(|topic| topic.kind < Kind::Guide).enumerate();
        let near = |key: &str| {
            key.len().abs_diff(name.len()) <= slips
                && key.bytes().next() == name.bytes().next()
                && strsim::osa_distance(key, name) <= slips
        };
        commands.filter(|(_, topic)| near(&topic.key)).map(|(index, _)| index).collect()
    }

    fn add(&mut self, kind: Kind, citation: Citation, page: &Page) {
        let name = page.document.sections[citation.section].heading.to_lowercase();
        let index = self.all.len();
        if kind == Kind::Guide {
            let key = format!("{} > {name}", page.subject());
            self.all.push(Topic { kind, key, citations: vec![citation] });
            return;
        }
        let namesakes = self.by_name.entry_ref(&name).or_default();
        let joins = |other: Kind| match kind {
            // The game makes a dynamic variable of most triggers that compare a number.
            Kind::DynamicVariable => other == kind || other == Kind::Trigger,
            Kind::Entry => other == kind || name.contains('_'),
            _ => other == kind,
        };
        if let Some(&topic) = namesakes.iter().find(|&&topic| joins(self.all[topic].kind)) {
            self.all[topic].citations.push(citation);
            return;
        }
        namesakes.push(index);
        self.families.extend(name.contains('<').then_some(index));
        self.all.push(Topic { kind, key: name, citations: vec![citation] });
    }
}

fn kind_of(document: &Document, title: &str, index: usize) -> Option<Kind> {
    let section = &document.sections[index];
    let is_entry = section.form == Form::Entry;
    Some(match section.command.as_ref().map(|command| command.kind) {
        Some(CommandKind::Effect) => Kind::Effect,
        Some(CommandKind::Trigger) => Kind::Trigger,
        Some(CommandKind::Modifier) => Kind::Modifier,
        Some(CommandKind::DynamicVariable) => Kind::DynamicVariable,
        None if section.form == Form::Navigation => return None,
        None if title.contains("on action") && section.heading.starts_with("on_") => Kind::OnAction,
        None if title.contains("console") && !section.heading.contains(' ') => Kind::ConsoleCommand,
        None if title.contains("defines") && is_entry => Kind::Define,
        None if is_entry => Kind::Entry,
        None => Kind::Guide,
    })
}

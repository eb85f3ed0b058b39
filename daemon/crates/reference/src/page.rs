//! One file of documentation, and the ids of its sections.

use std::ops::Range;
use std::sync::Arc;

use hoi4d_gamedocs::{Document, Form};
use hoi4d_index::Digest;
use hoi4d_layers::DocumentSource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

// In order of authority.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Source {
    GameDoc,
    ScriptDoc,
    Wiki,
    EmbeddedRules,
}

impl Source {
    pub(crate) const ON_DISK: [Source; 3] = [Source::GameDoc, Source::ScriptDoc, Source::Wiki];

    pub(crate) fn name(self) -> &'static str {
        ["game_doc", "script_doc", "wiki", "embedded_rules"][self as usize]
    }
}

impl From<DocumentSource> for Source {
    fn from(source: DocumentSource) -> Source {
        match source {
            DocumentSource::GameDoc => Source::GameDoc,
            DocumentSource::ScriptDoc => Source::ScriptDoc,
            DocumentSource::Wiki => Source::Wiki,
        }
    }
}

pub(crate) struct Page {
    pub(crate) source: Source,
    pub(crate) path: String,
    /// The SHA-256 of the file.
    pub(crate) revision: Digest,
    pub(crate) document: Arc<Document>,
    /// Its place among the snapshot's documents. An embedded page has none.
    pub(crate) file: Option<usize>,
}

impl Page {
    /// The title in lower case, without the wiki's word "modding".
    pub(crate) fn subject(&self) -> String {
        self.document.title.to_lowercase().trim_end_matches(" modding").to_owned()
    }

    /// The lines that a citation covers. A heading with no text of its own takes in those below it.
    pub(crate) fn extent(&self, section: usize) -> Range<usize> {
        let sections = &self.document.sections;
        let mut lines = sections[section].lines.clone();
        if lines.len() == 1 && sections[section].form == Form::Heading {
            let below =
                sections[section + 1..].iter().take_while(|next| next.parent >= Some(section));
            lines.end = below.map(|next| next.lines.end).fold(lines.end, usize::max);
        }
        lines
    }

    /// Names a section by its page, its heading and the heading above, never by its lines, so
    /// that the id outlives edits to the page. Sections alike in all three are numbered.
    pub(crate) fn id(&self, section: usize) -> String {
        let name = self.name_of(section);
        let alike = (0..section).filter(|&earlier| self.name_of(earlier) == name).count();
        format!("{}{}{alike:02x}", self.id_start(), name_digest(name))
    }

    /// Whether the id could be that of one of this page's sections, now or earlier.
    pub(crate) fn could_have(&self, id: &str) -> bool {
        id.starts_with(&self.id_start())
    }

    pub(crate) fn section_with(&self, id: &str) -> Option<usize> {
        let (digest, alike) = id.strip_prefix(&self.id_start())?.split_at_checked(8)?;
        let mut named = (0..self.document.sections.len())
            .filter(|&section| name_digest(self.name_of(section)) == digest);
        named.nth(usize::from_str_radix(alike, 16).ok()?)
    }

    fn id_start(&self) -> String {
        format!("{:.6}", Digest::of(format!("{}:{}", self.source.name(), self.path).as_bytes()))
    }

    fn name_of(&self, section: usize) -> (&str, &str) {
        let above = self.document.trail(section).next().unwrap_or_default();
        (&self.document.sections[section].heading, above)
    }
}

fn name_digest((heading, above): (&str, &str)) -> String {
    format!("{:.8}", Digest::of([above, heading].join("\n").as_bytes()))
}

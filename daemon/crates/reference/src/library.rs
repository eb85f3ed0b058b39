//! All the documentation of a workspace, searchable, and an account of what is not in it.

use std::collections::BTreeMap;
use std::sync::Arc;

use hoi4d_gamedocs::{Commands, document, documented_commands};
use hoi4d_index::{Snapshot, SourceError, SourceFile};
use hoi4d_layers::ReadError;
use hoi4d_tool::{Code, Diagnostic, Severity, ToolError};
use rayon::prelude::*;
use serde::Serialize;

use crate::page::{Page, Source};
use crate::ranking::{Question, Ranking, Topic};
use crate::{
    REFERENCE_DUMP_UNPARSED, REFERENCE_SOURCE_UNAVAILABLE, REFERENCE_WIKI_UNAVAILABLE, embedded,
};

/// The game's pages and the whole modding wiki come to about 4 MB and 12,000 sections.
const MAX_BYTES: u64 = 64 << 20;
const MAX_SECTIONS: usize = 150_000;
/// How many skipped files or unparsed dumps a reply names.
const NAMED_PROBLEMS: usize = 5;

pub(crate) struct Library {
    /// In order of authority.
    pub(crate) pages: Vec<Page>,
    pub(crate) ranking: Ranking,
    documented: Arc<Commands>,
    skipped: Vec<Skipped>,
}

#[derive(Clone, Serialize)]
struct Skipped {
    source: Source,
    path: String,
    reason: String,
}

/// What was searched, and what was not.
#[derive(Serialize)]
pub(crate) struct Account {
    coverage: BTreeMap<Source, Coverage>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    skipped: Vec<Skipped>,
    #[serde(skip)]
    pub(crate) diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize)]
struct Coverage {
    available: bool,
    files: usize,
    sections: usize,
    skipped: usize,
}

impl Library {
    pub(crate) fn of(snapshot: &Snapshot) -> Result<Arc<Library>, ToolError> {
        let key = Snapshot::fingerprint(snapshot.documents().map(|(_, file)| file));
        snapshot.cache().get_or_make(key, || {
            let (mut pages, skipped) = read_pages(snapshot)?;
            let documented = documented_commands(snapshot)?;
            pages.extend(embedded::pages(&documented));
            let ranking = Ranking::new(&pages);
            // The documents are weighed in their own cache entries.
            let weight = ranking.weight();
            Ok((Library { pages, ranking, documented, skipped }, weight))
        })
    }

    /// Where the game documents its commands, one that only our table knows is probably from
    /// another version. It then answers to its name, but is never suggested.
    pub(crate) fn may_answer(&self, question: &Question, topic: &Topic) -> bool {
        let is_covered = |kind| self.documented.covers(embedded::as_documented(kind));
        self.pages[topic.citations[0].page].source != Source::EmbeddedRules
            || !topic.kind.in_rules().is_some_and(is_covered)
            || question.has_name(&topic.key)
    }

    /// A source that is `wanted` and absent gets a diagnostic as well as its row.
    pub(crate) fn account(&self, snapshot: &Snapshot, wanted: &[Source]) -> Account {
        let mut skipped = self.skipped.clone();
        skipped.extend(snapshot.notices().filter_map(|(mount, notice)| {
            // A folder that could not be listed counts if a page inside it would.
            let inside = hoi4d_layers::GamePath::parse(&format!("{}/a.md", notice.path)).ok()?;
            let source = mount.layer.coverage().document_source(&inside)?.into();
            let path = notice.path.to_string();
            let is_new = !self.skipped.iter().any(|known| known.path == path);
            is_new.then(|| Skipped { source, path, reason: notice.reason.clone() })
        }));
        let mut coverage = BTreeMap::new();
        let mut diagnostics = Vec::new();
        for source in Source::ON_DISK {
            let pages = self.pages.iter().filter(|page| page.source == source);
            let files = pages.clone().count();
            let sections = pages.map(|page| page.document.sections.len()).sum();
            let skipped = skipped.iter().filter(|file| file.source == source).count();
            coverage.insert(source, Coverage { available: files > 0, files, sections, skipped });
            if files == 0 && wanted.contains(&source) {
                let is_wiki = source == Source::Wiki;
                let code =
                    if is_wiki { REFERENCE_WIKI_UNAVAILABLE } else { REFERENCE_SOURCE_UNAVAILABLE };
                let message = format!("`{}` has no pages and was not searched.", source.name());
                diagnostics.push(diagnostic(code, Severity::Info, &message));
            }
        }
        let is_unparsed =
            |page: &&Page| page.source == Source::ScriptDoc && page.document.sections.len() <= 1;
        for page in self.pages.iter().filter(is_unparsed).take(NAMED_PROBLEMS) {
            let unparsed = diagnostic(
                REFERENCE_DUMP_UNPARSED,
                Severity::Warning,
                REFERENCE_DUMP_UNPARSED.meaning,
            );
            diagnostics.push(Diagnostic { path: Some(page.path.clone()), ..unparsed });
        }
        skipped.truncate(NAMED_PROBLEMS);
        Account { coverage, skipped, diagnostics }
    }
}

fn diagnostic(code: Code, severity: Severity, message: &str) -> Diagnostic {
    Diagnostic::new(code.name, severity, format!("{message} {}", code.next))
}

/// The limits are spent in order of authority, so a huge wiki cannot push out the game's pages.
fn read_pages(snapshot: &Snapshot) -> Result<(Vec<Page>, Vec<Skipped>), SourceError> {
    let mut files: Vec<(usize, Source, SourceFile<'_>)> = (snapshot.documents().enumerate())
        .map(|(place, (source, file))| (place, source.into(), file))
        .collect();
    files.sort_by_key(|&(_, source, file)| {
        (source, file.path().has_extension("json"), file.path().is_under("common"))
    });
    let mut bytes = 0;
    let fitting: Vec<_> = (files.iter())
        .map(|&(_, _, file)| {
            let size = file.file().stamp.size;
            let fits = bytes + size <= MAX_BYTES;
            bytes += if fits { size } else { 0 };
            fits.then_some(file)
        })
        .collect();
    let documents: Vec<_> =
        fitting.par_iter().map(|file| Some(document(snapshot, (*file)?))).collect();
    let (mut pages, mut skipped, mut sections) = (Vec::new(), Vec::new(), 0);
    for ((place, source, file), document) in files.into_iter().zip(documents) {
        let path = file.path().to_string();
        let reason = match document {
            Some(Ok(document)) if sections + document.sections.len() <= MAX_SECTIONS => {
                sections += document.sections.len();
                pages.push(Page {
                    source,
                    path,
                    revision: file.content_key(),
                    document,
                    file: Some(place),
                });
                continue;
            }
            Some(Ok(_)) => format!("the documentation would pass {MAX_SECTIONS} sections"),
            Some(Err(error)) if matches!(error.cause, ReadError::Changed) => return Err(error),
            Some(Err(error)) => ToolError::from(error).message,
            None => format!("the documentation would pass {MAX_BYTES} bytes"),
        };
        skipped.push(Skipped { source, path, reason });
    }
    Ok((pages, skipped))
}

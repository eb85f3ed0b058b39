//! The art and text of one snapshot, and the record of what a picture had to do without.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use hoi4d_index::{Snapshot, SourceFile};
use hoi4d_layers::GamePath;
use hoi4d_rules::{Kind, Language};
use hoi4d_syntax::{Node, Script};
use hoi4d_tool::{ToolError, language_named};
use parking_lot::Mutex;
use serde::Serialize;

use crate::{Colour, Image};

/// Make one for each call. It may be shared between threads.
pub struct Art<'a> {
    pub snapshot: &'a Snapshot,
    pub language: Language,
    missing: Mutex<BTreeSet<Missing>>,
    pub(crate) text_colours: OnceLock<HashMap<char, Colour>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Missing {
    /// `sprite`, `texture`, `font`, `glyph` or `localisation`.
    pub kind: &'static str,
    pub name: String,
    /// Why something that exists could not be used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

/// A texture file after decoding. Failures are kept too.
struct Decoded(Result<Arc<Image>, String>);

impl<'a> Art<'a> {
    /// In English or, for a mod that has none, the language that most of its files are in.
    pub fn new(snapshot: &'a Snapshot) -> Art<'a> {
        let files = snapshot.mod_layer().files_under("localisation");
        let count = |language: &Language| {
            files.iter().filter(|file| language.is_named_in(file.path.name())).count()
        };
        let mut languages: Vec<_> = Language::all().map(|it| (count(&it), it)).collect();
        // A few English files beside many in another language are leftovers.
        languages[0].0 *= 4;
        languages.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
        let language = languages[0].1;
        Art { snapshot, language, missing: Mutex::default(), text_colours: OnceLock::new() }
    }

    /// For a tool's `language` argument, such as `l_german` or `german`.
    pub fn in_language(snapshot: &'a Snapshot, name: Option<&str>) -> Result<Art<'a>, ToolError> {
        let Some(name) = name else { return Ok(Art::new(snapshot)) };
        Ok(Art { language: language_named(name)?, ..Art::new(snapshot) })
    }

    /// Everything that was asked for and could not be had, sorted.
    pub fn missing(&self) -> Vec<Missing> {
        self.missing.lock().iter().cloned().collect()
    }

    pub fn report_missing(&self, kind: &'static str, name: &str, problem: Option<String>) {
        self.missing.lock().insert(Missing { kind, name: name.into(), problem });
    }

    /// The texture at a path as script writes it, with `\` or `//` perhaps.
    pub fn texture(&self, path: &str) -> Option<Arc<Image>> {
        let Some(file) = self.texture_file(path) else {
            self.report_missing("texture", path, None);
            return None;
        };
        let decoded = self.snapshot.cache().get_or_make(file.content_key(), || {
            let image = Image::decode(&file.read().map_err(ToolError::from)?).map(Arc::new);
            let size = image.as_ref().map_or(0, |image| size_of_val(image.pixels()));
            Ok::<_, ToolError>((Decoded(image), size))
        });
        let image = decoded.map_err(|error| error.message).and_then(|decoded| decoded.0.clone());
        image.map_err(|problem| self.report_missing("texture", path, Some(problem))).ok()
    }

    /// The base game names `.tga` files that it ships as `.dds`, so each stands in for the other.
    pub fn texture_file(&self, path: &str) -> Option<SourceFile<'a>> {
        let path = GamePath::parse(path.trim_start_matches(['/', '\\'])).ok()?;
        let stem = path.as_str().rsplit_once('.').map_or(path.as_str(), |(stem, _)| stem);
        let twin = |extension| self.snapshot.file(&format!("{stem}.{extension}"));
        let has_twin = path.has_extension("dds") || path.has_extension("tga");
        let twins = ["dds", "tga"].into_iter().filter(|_| has_twin);
        self.snapshot.file(path.as_str()).or_else(|| twins.filter_map(twin).next())
    }

    /// The block that defines an id. Only that block is read: a `.gfx` file can be megabytes.
    pub(crate) fn definition(&self, kind: Kind, id: &str) -> Option<Script> {
        let found = self.snapshot.definition(kind, id)?;
        let text = found.file.read_span(found.span()).ok()?;
        if !text.contains(&b'@') {
            return Some(hoi4d_syntax::parse(text));
        }
        let script = found.file.script().ok()?;
        let constants = script.root().descendants().filter(|node| {
            node.span().end <= found.span().start
                && node.key().is_some_and(|key| key.bytes.starts_with(b"@"))
        });
        let mut source: String = constants.map(|node| node.text() + "\n").collect();
        source += &String::from_utf8_lossy(&text);
        Some(hoi4d_syntax::parse(source))
    }

    /// A value made once for as long as the cache keeps it.
    pub(crate) fn cached<T: Send + Sync + 'static>(
        &self,
        key: hoi4d_index::Digest,
        make: impl FnOnce() -> (T, usize),
    ) -> Arc<T> {
        let Ok(value) = self.snapshot.cache().get_or_make(key, || Ok::<_, Infallible>(make()));
        value
    }
}

/// The block in what [`Art::definition`] gives.
pub(crate) fn defining_block(script: &Script) -> Node<'_> {
    script.root().children().last().unwrap_or(script.root())
}

//! Replaces local folders in text with labels, for remote clients and for bug reports.

use std::path::{Path, PathBuf};

use hoi4d_protocol::Home;
use serde_json::Value;

use crate::client::Client;
use crate::config::{Config, ConfigFile};
use crate::workspace::Workspace;

#[derive(Default)]
pub(crate) struct Redactor {
    /// Each spelling of a folder with its label, longest first so that the innermost folder wins.
    spellings: Vec<(String, String)>,
}

/// A redactor for every folder that a reply to this client could mention.
pub(crate) fn local_folders(
    home: &Home,
    client: &Client,
    daemons_config: &ConfigFile,
    workspace: Option<&Workspace>,
) -> Redactor {
    let mut redactor = Redactor::default();
    // The first label given for a folder stands, so the most telling come first.
    for source in workspace.iter().flat_map(|workspace| &workspace.sources) {
        redactor.hide(Path::new(&source.path), &source.role);
    }
    redactor.hide(home.folder(), "hoi4d home");
    dirs::home_dir().inspect(|folder| redactor.hide(folder, "home"));
    let options = &client.options;
    let given = [&options.mod_root, &options.game_root, &options.game_user_root, &options.config];
    let mut others: Vec<PathBuf> = given.into_iter().flatten().map(|it| it.path.clone()).collect();
    others.extend(options.working_directory.iter().chain(&options.mod_roots).cloned());
    others.push(daemons_config.path().to_owned());
    let config = client.config(daemons_config).unwrap_or_else(|_| daemons_config.last_good());
    others.extend(Config::clone(&config).paths_mut().into_iter().map(|path| path.clone()));
    others.extend(workspace.iter().flat_map(|workspace| workspace.passed_over.clone()));
    for path in others {
        redactor.hide(&path, "path");
    }
    redactor
}

impl Redactor {
    pub(crate) fn hide(&mut self, folder: &Path, label: &str) {
        let real = dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
        for folder in [folder, &real].into_iter().filter(|folder| folder.parent().is_some()) {
            let text = folder.to_string_lossy();
            // The game logs Windows paths with `/`, and JSON text doubles each `\`.
            for separator in ["/", "\\", "\\\\"] {
                let spelling = text.trim_end_matches(['/', '\\']).replace(['/', '\\'], separator);
                self.spellings.push((spelling.to_ascii_lowercase(), format!("<{label}>")));
            }
        }
        self.spellings.sort_by(|a, b| b.0.len().cmp(&a.0.len()).then_with(|| a.0.cmp(&b.0)));
        self.spellings.dedup_by(|a, b| a.0 == b.0);
    }

    pub(crate) fn text(&self, text: &str) -> String {
        let in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let mut text = text.to_owned();
        let mut folded = text.to_ascii_lowercase();
        for (spelling, label) in &self.spellings {
            let (mut redacted, mut copied) = (String::new(), 0);
            for (start, _) in folded.match_indices(spelling) {
                let end = start + spelling.len();
                // `/root` is not in `common/root_causes.txt`.
                if !text[..start].ends_with(in_word) && !text[end..].starts_with(in_word) {
                    redacted.extend([&text[copied..start], label]);
                    copied = end;
                }
            }
            if copied > 0 {
                text = redacted + &text[copied..];
                folded = text.to_ascii_lowercase();
            }
        }
        text
    }

    pub(crate) fn json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|field| self.json(field));
                let named = std::mem::take(fields).into_iter();
                *fields = named.map(|(key, field)| (self.text(&key), field)).collect();
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_are_hidden_in_every_spelling_and_only_whole() {
        let mut redactor = Redactor::default();
        redactor.hide(Path::new("/users/ann"), "home");
        redactor.hide(Path::new("/users/ann/mods/one"), "mod");
        assert_eq!(
            redactor.text(r"/users/ann/mods/one/a.txt \Users\Ann\x gfx/users/ann /users/anna"),
            r"<mod>/a.txt <home>\x gfx/users/ann /users/anna"
        );
    }
}

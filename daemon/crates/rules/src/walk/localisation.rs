//! Localisation keys, and the names inside their text.

use hoi4d_syntax::Token;
use hoi4d_syntax::localisation::{self, Markup};

use super::{Definition, Reference, Role, Walker};
use crate::{Kind, Language, Scope, Scopes, Target};

impl Walker<'_> {
    pub(super) fn localisation(&mut self, source: &[u8]) {
        let file = localisation::parse(source);
        self.syntax_errors(&file.errors);
        let mut current = (None, None);
        for entry in file.entries {
            if entry.header != current.0 {
                current = (entry.header, entry.header.and_then(|name| Language::named(name.bytes)));
            }
            self.visitor.definition(Definition {
                kind: Kind::LOCALISATION,
                name: entry.key.bytes,
                name_span: entry.key.span,
                span: entry.span,
                language: current.1,
            });
            self.markup(entry.value);
        }
    }

    /// The engine or the caller may supply any of these names, so none has to resolve.
    pub(super) fn markup(&mut self, text: Token<'_>) {
        for (markup, _) in localisation::markup(text) {
            match markup {
                Markup::Nested(key) if key.bytes.is_empty() => {}
                Markup::Nested(key) => {
                    self.refer(Kind::LOCALISATION, key, Role::Maybe, Scope::Unknown)
                }
                Markup::Icon(icon) => self.visitor.reference(Reference {
                    target: Kind::SPRITE.into(),
                    name: &[b"GFX_", icon.strip_prefix("GFX_").unwrap_or(icon).bytes].concat(),
                    span: icon.span,
                    role: Role::Maybe,
                    scope: Scope::Unknown,
                }),
                Markup::Command(command) => self.text_command(command),
            }
        }
    }

    /// What stands in brackets: `?variable|format`, `Scope.Scope.GetText`, or `!button_click`.
    fn text_command(&mut self, command: Token<'_>) {
        let scopes = Scopes::start(Scope::Unknown);
        if command.bytes.iter().any(|byte| matches!(byte, b' ' | b'!' | b'$' | b'(')) {
            return;
        }
        let command = command.split(b'|').next().unwrap_or(command);
        let variable = command.strip_prefix("?");
        let body = variable.unwrap_or(command);
        let (path, last) = match body.bytes.iter().rposition(|&byte| byte == b'.') {
            Some(dot) => (Some(body.slice(0, dot)), body.slice(dot + 1, body.bytes.len())),
            None => (None, body),
        };
        match (variable, path) {
            (Some(_), Some(path)) if last.strip_prefix("Get").is_some() => {
                self.expression(path, None, scopes);
            }
            (Some(variable), _) => {
                self.expression(variable, None, scopes);
                return;
            }
            (None, Some(path)) if path.bytes.contains(&b':') => {
                _ = self.expression(path, None, scopes)
            }
            (None, Some(path)) => {
                path.split(b'.').for_each(|word| _ = self.step(word, Target::SCOPE_NAME, scopes));
            }
            (None, None) => {}
        }
        if !last.bytes.is_empty() {
            self.refer(Kind::SCRIPTED_LOCALISATION, last, Role::Maybe, Scope::Unknown);
        }
    }
}

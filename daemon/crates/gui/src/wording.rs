//! The text of an element in a scenario: variables, names and scripted localisation.

use std::cell::{Cell, RefCell};

use hoi4d_eval::{Entity, Value};
use hoi4d_rules::Kind;
use hoi4d_scene::Art;
use hoi4d_syntax::Node;
use serde_json::Value as Json;

use crate::live::{Live, Site};

/// What stands for a number that is not known.
const UNKNOWN: &str = "?";

pub(crate) struct Wording {
    pub(crate) text: String,
    /// Whether nothing in it is a stand-in.
    pub(crate) is_exact: bool,
}

impl<'a> Live<'a> {
    /// The text of a key, if it has one.
    pub(crate) fn localised(&self, art: &Art<'_>, key: &str) -> Option<String> {
        let given = self.scenario.localisation.get(key).cloned();
        given.or_else(|| art.snapshot.text(key, art.language).ok().flatten())
    }

    /// Expands text that may hold nested keys and commands in brackets.
    pub(crate) fn word(&mut self, art: &Art<'_>, text: &str, site: &Site<'a>) -> Wording {
        let (live, is_exact) = (RefCell::new(self), Cell::new(true));
        let text = art.expand(text, &|it| live.borrow_mut().command(art, it, site, &is_exact));
        let is_open = text.contains('[') && text.contains(']');
        Wording { is_exact: is_exact.get() && !is_open, text }
    }

    fn command(
        &mut self,
        art: &Art<'_>,
        command: &str,
        site: &Site<'a>,
        is_exact: &Cell<bool>,
    ) -> Option<String> {
        let (body, format) = command.split_once('|').unwrap_or((command, ""));
        let variable = body.strip_prefix('?');
        let body = variable.unwrap_or(body);
        let (path, name) = body.rsplit_once('.').unwrap_or(("THIS", body));
        let is_variable = variable.is_some() && !name.starts_with("Get");
        let keys = [command, body, if is_variable { body } else { name }];
        match keys.into_iter().find_map(|key| self.given(site, key)) {
            Some(Json::String(text)) => return Some(text.clone()),
            Some(Json::Number(number)) => return Some(formatted(number.as_f64()?, format)),
            _ => {}
        }
        if is_variable {
            let number = self.number(body, site);
            is_exact.set(is_exact.get() && number.is_some());
            return Some(
                number.map_or_else(
                    || dressed(UNKNOWN.into(), 0.0, format),
                    |it| formatted(it, format),
                ),
            );
        }
        let entity = self.pictured.entity(path, &site.scopes);
        if let Some(scripted) = self.pictured.find(Kind::SCRIPTED_LOCALISATION, name) {
            let scopes =
                if path == "THIS" { site.scopes.clone() } else { site.scopes.enter(entity) };
            let mut holds = |text: &Node<'_>| {
                text.all("trigger").all(|trigger| {
                    let verdict = self.decide(trigger, &scopes);
                    is_exact.set(is_exact.get() && !verdict.is_open);
                    verdict.holds
                })
            };
            let chosen = scripted.node().all("text").find(|text| holds(text));
            let key = chosen.and_then(|it| it.text_of("localization_key")).unwrap_or_default();
            return Some(self.localised(art, &key).unwrap_or(key.into()));
        }
        let answer = match (&*name.to_ascii_lowercase(), &entity) {
            ("gettag" | "getid", Entity::Country(id) | Entity::State(id)) => Some(id.to_string()),
            ("getname", Entity::State(id)) => self.localised(art, &format!("STATE_{id}")),
            ("gettokenkey" | "gettokenlocalizedkey", _) => match self.value(path, site) {
                Value::Word(word) if name.eq_ignore_ascii_case("GetTokenKey") => {
                    Some(word.to_string())
                }
                Value::Word(word) => self.localised(art, &word).or(Some(word.to_string())),
                _ => None,
            },
            ("getflag", Entity::Country(tag)) => Some(format!("@{tag} ")),
            ("getflag", _) => Some(String::new()),
            // `Art` knows the names of a country that is given by its tag.
            (_, Entity::Country(tag))
                if is_name(name) && art.snapshot.is_defined(Kind::COUNTRY_TAG, tag) =>
            {
                return (**tag != *path).then(|| format!("[{tag}.{name}]"));
            }
            (_, Entity::Country(tag)) if is_name(name) => {
                self.localised(art, tag).or(Some(tag.to_string()))
            }
            _ => None,
        };
        answer.or_else(|| self.text_sample()).or_else(|| {
            self.unresolved.insert(format!("needs `{body}` in `values`"));
            None
        })
    }
}

fn is_name(command: &str) -> bool {
    ["getname", "getadjective"].iter().any(|it| command.to_ascii_lowercase().starts_with(it))
}

/// A number as `[?x|format]` shows it. Source: the wiki's Localisation page.
pub(crate) fn formatted(number: f64, format: &str) -> String {
    let is_share = format.contains('%') && !format.contains("%%");
    let mut shown = if is_share { number * 100.0 } else { number };
    let units = [(1e6, "M"), (1e3, "K")].into_iter().filter(|_| format.contains(['*', '^']));
    let (size, unit) =
        units.into_iter().find(|(size, _)| shown.abs() >= *size).unwrap_or((1.0, ""));
    shown /= size;
    let digits = match format.chars().find_map(|it| it.to_digit(10)).or(is_share.then_some(2)) {
        Some(decimals) => format!("{shown:.*}", decimals.min(3) as usize),
        None => format!("{shown:.3}").trim_end_matches('0').trim_end_matches('.').into(),
    };
    let sign = if format.contains('=') && number > 0.0 { "+" } else { "" };
    dressed(format!("{sign}{digits}{unit}"), number, format)
}

/// Adds the format's percent sign and colour.
fn dressed(mut text: String, number: f64, format: &str) -> String {
    text.extend(format.contains('%').then_some('%'));
    let good = format.contains('+').then_some(number).or(format.contains('-').then_some(-number));
    let by_sign = good.map(|it| match it {
        0.0 => 'Y',
        ..0.0 => 'R',
        _ => 'G',
    });
    match by_sign.or(format.chars().find(char::is_ascii_alphabetic)) {
        Some(colour) => format!("§{colour}{text}§!"),
        None => text,
    }
}

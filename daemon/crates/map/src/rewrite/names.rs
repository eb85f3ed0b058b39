//! The names of states, regions and victory points, as ids come, go and change.

use std::collections::BTreeMap;

use hoi4d_edit::{Text, check_id};
use hoi4d_index::Definition;
use hoi4d_rules::{Kind, Language};
use hoi4d_tool::language_named;
use schemars::JsonSchema;
use serde::Deserialize;

use super::editor::{Done, Editor};
use super::renumber::Mapping;
use crate::Id;
use crate::map::{Entity, is_map_path, sorted};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Naming {
    /// A text key, or else the name itself.
    name: Option<String>,
    display_name: Option<String>,
    localisation: Option<Localisation>,
}

#[derive(Default, Deserialize, JsonSchema)]
struct Localisation {
    /// `existing` writes no text.
    method: Option<String>,
    language: Option<String>,
    value: Option<String>,
    file: Option<String>,
}

impl Editor {
    /// Writes the name of a new state in each language that its source has, and gives its key and text.
    pub(super) fn name_state(
        &mut self,
        id: Id,
        source: Id,
        naming: Naming,
    ) -> Done<(String, Option<String>)> {
        let (map, wanted) = (self.map.clone(), naming.localisation.unwrap_or_default());
        let (snapshot, source_key) = (&map.snapshot, &map.area(Entity::State, source)?.name);
        let is_defined = |key: &str| snapshot.is_defined(Kind::LOCALISATION, key);
        let mut text = naming.display_name.or(wanted.value);
        let key = match naming.name {
            Some(name) if text.is_some() || name.contains('_') && check_id(&name).is_ok() => name,
            name => {
                text = text.or(name);
                let usual = Entity::State.text_key(id);
                let mut keys = std::iter::once(usual.clone())
                    .chain((2..).map(|count| format!("{usual}_{count}")));
                keys.find(|key| !is_defined(key)).unwrap_or(usual)
            }
        };
        check_id(&key)?;
        if text.is_none() && is_defined(&key) || wanted.method.as_deref() == Some("existing") {
            return Ok((key, None));
        }
        let chosen = wanted.language.as_deref().map(language_named).transpose()?;
        let mut languages = vec![chosen.unwrap_or(self.language)];
        for own in snapshot
            .resolve(Kind::LOCALISATION, source_key)
            .active
            .iter()
            .filter_map(|it| it.language())
        {
            languages.extend((chosen.is_none() && !languages.contains(&own)).then_some(own));
        }
        for (number, language) in languages.into_iter().enumerate() {
            let inherited = snapshot
                .text(source_key, language)?
                .map_or(format!("State {id}"), |name| format!("{name} {id}"));
            let text = Text { key: &key, text: text.as_ref().unwrap_or(&inherited) };
            self.draft.set_texts(
                &[text],
                language,
                wanted.file.as_deref().filter(|_| number == 0),
            )?;
        }
        self.settle()?;
        Ok((key, text))
    }

    /// Removes the mod's texts for a key, unless something still names it.
    pub(super) fn drop_name(&mut self, key: &str) -> Done {
        let snapshot = self.settle()?.snapshot;
        if snapshot.usages(Kind::LOCALISATION, key).is_empty() {
            let texts = snapshot.resolve(Kind::LOCALISATION, key);
            for text in
                texts.active.iter().chain(&texts.overridden).filter(|it| it.file.is_in_mod())
            {
                self.draft.edit(text.file)?.remove(text.span());
            }
        }
        self.settle().map(drop)
    }

    /// Exchanges the keys of each two ids, also those with a tag in front that a country has for them.
    ///
    /// The game finds a province's name by its id, so that always moves. A state or region names its
    /// key, which stays as it is unless all of its texts and uses are the mod's.
    pub(super) fn swap_names(&mut self, entity: Entity, mapping: &Mapping) -> Done {
        let snapshot = self.settle()?.snapshot;
        let pairs = mapping.iter().flat_map(|(&a, &b)| [(a, b), (b, a)]);
        let keys: BTreeMap<_, _> =
            pairs.map(|(from, to)| (entity.text_key(from), entity.text_key(to))).collect();
        let renamed = |key: &str| match key.split_at_checked(4) {
            _ if !key.ends_with(|last: char| last.is_ascii_digit()) => None,
            Some((tag, rest)) if tag.ends_with('_') && keys.contains_key(rest) => {
                Some(format!("{tag}{}", keys[rest]))
            }
            _ => keys.get(key).cloned(),
        };
        let texts = snapshot.files_under("localisation").flat_map(|file| file.definitions());
        let texts: Vec<(Definition<'_>, String)> =
            texts.filter_map(|it| Some((it, renamed(it.id())?))).collect();
        let all_keys =
            sorted(keys.keys().map(String::as_str).chain(texts.iter().map(|it| it.0.id())));
        let uses: Vec<_> =
            all_keys.iter().flat_map(|key| snapshot.usages(Kind::LOCALISATION, key)).collect();
        let uses = uses.into_iter().filter(|it| it.span().len() == it.name().len());
        let (own, foreign): (Vec<_>, Vec<_>) =
            uses.partition(|it| it.file.is_in_mod() || is_map_path(it.file.path()));
        let is_all_own = foreign.is_empty()
            && texts.iter().all(|it| it.0.file.is_in_mod())
            && own.iter().all(|used| snapshot.is_defined(Kind::LOCALISATION, used.name()));
        if entity != Entity::Province && !is_all_own {
            return Ok(());
        }
        for (used, new) in own.iter().filter_map(|it| Some((it, renamed(it.name())?))) {
            self.draft.edit(used.file)?.replace(used.span(), new);
        }
        let mut overrides: BTreeMap<u8, BTreeMap<&str, String>> = BTreeMap::new();
        for (text, new) in &texts {
            let is_lower = |key: &str| {
                texts.iter().any(|(other, _)| other.id() == key && !other.file.is_in_mod())
            };
            if text.file.is_in_mod() && !is_lower(new) {
                self.draft.edit(text.file)?.replace(text.name_span(), new.as_str());
                continue;
            } else if text.file.is_in_mod() {
                self.draft.edit(text.file)?.remove(text.span());
            }
            if let Some(language) = text.language() {
                overrides
                    .entry(language.index())
                    .or_default()
                    .extend(snapshot.text(text.id(), language)?.map(|it| (new.as_str(), it)));
            }
        }
        for (language, texts) in overrides
            .iter()
            .filter_map(|(&index, texts)| Some((Language::from_index(index)?, texts)))
        {
            let texts: Vec<_> = texts.iter().map(|(key, text)| Text { key, text }).collect();
            self.draft.set_texts(&texts, language, None)?;
        }
        self.settle().map(drop)
    }
}

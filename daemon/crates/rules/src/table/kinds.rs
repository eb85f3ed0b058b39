//! Reads the sections of the table that describe kinds.

use hoi4d_syntax::Node;

use super::compile::{Compiler, key_of, text_of, word_of};
use crate::kind::{KindRule, NAMED_KINDS, NAMED_UNIONS};
use crate::{Duplicates, Gravity, Ids, Kind};

impl<'a> Compiler<'a> {
    pub(super) fn read_kinds(&mut self) {
        let mut declared: Vec<_> = self.section("kinds").collect();
        let rank = |node: &Node<'_>| NAMED_KINDS.iter().position(|name| node.key_is(name));
        declared.sort_by_cached_key(|node| rank(node).unwrap_or(usize::MAX));
        for name in NAMED_KINDS.iter().filter(|name| !declared.iter().any(|node| node.key_is(name)))
        {
            self.mistakes.push(format!("the kind `{}` is not declared", name.to_lowercase()));
        }
        self.rules.singles = (0..declared.len() as u16).map(Kind).collect();
        self.rules.unions = NAMED_UNIONS.map(<[Kind]>::to_vec).into();
        for (number, &node) in declared.iter().enumerate() {
            if self.kinds.insert(key_of(node), Kind(number as u16)).is_some() {
                self.mistake(node, format!("the kind `{}` is declared twice", key_of(node)));
            }
        }
        self.rules.kinds = declared.into_iter().map(|node| self.read_kind(node)).collect();
        for (section, is_built_in) in [("built_in", true), ("base_game", false)] {
            for list in self.section(section) {
                let kind = self.kind(list, key_of(list));
                let ids = &mut self.rules.kinds[usize::from(kind.0)].known_ids;
                list.items().for_each(|id| _ = ids.get_or_insert(id.bytes, || is_built_in));
            }
        }
    }

    fn read_kind(&mut self, node: Node<'a>) -> KindRule {
        let mut rule = KindRule {
            name: key_of(node).into(),
            repeated: Gravity::Warning,
            ..KindRule::default()
        };
        for field in node.children() {
            let words = field.items().map(|item| text_of(Some(item)));
            match (key_of(field), word_of(field)) {
                ("duplicates", "first") => rule.duplicates = Duplicates::First,
                ("duplicates", "last") => rule.duplicates = Duplicates::Last,
                ("duplicates", "merged") => rule.duplicates = Duplicates::Merged,
                ("ids", "any_case") => rule.ids = Ids::AnyCase,
                ("ids", "number") => rule.ids = Ids::Number,
                ("ids", "event") => rule.ids = Ids::Event,
                ("ids", "path") => rule.ids = Ids::Path,
                ("duplicates", "ambiguous") | ("ids", "exact") => {}
                ("missing", "warning") => rule.missing = Gravity::Warning,
                ("repeated", "error") => rule.repeated = Gravity::Error,
                ("repeated", "legal") => rule.repeated = Gravity::Legal,
                ("modifiers", "") => {
                    rule.modifiers.extend(words.filter_map(|word| self.template(field, word)))
                }
                ("hidden", "yes") => rule.hidden = true,
                ("group", group) => rule.group = Some(group.into()),
                ("scope", scope) => rule.scope = Some(self.scope(field, scope)),
                ("aliases", "") => rule.aliases.extend(words.map(String::from)),
                ("derives", "") => rule.derives.extend(words.filter_map(|word| {
                    let (kind, template) = word.split_once(':').unwrap_or((word, "*"));
                    Some((self.kind(field, kind), self.template(field, template)?))
                })),
                _ => self.mistake(field, format!("`{}` says nothing about a kind", field.text())),
            }
        }
        rule
    }
}

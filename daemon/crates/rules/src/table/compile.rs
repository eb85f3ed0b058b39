//! Turns the data files into [`Rules`], reporting every mistake with its file and line.

use std::collections::HashMap;
use std::mem;

use hoi4d_syntax::{Node, Script};

use super::{
    Action, Block, Command, CommandKind, Field, Link, Naming, Pattern, Review, Rules, Scalar, Type,
};
use crate::class::{FileRule, OTHER_FORMATS};
use crate::kind::FIRST_UNION;
use crate::{Ids, Kind, Scope, ScopeSet, Target, Template};

const COMMAND_SECTIONS: [&str; 3] = ["effects", "triggers", "modifiers"];
const OTHER_SECTIONS: [&str; 6] = ["kinds", "built_in", "base_game", "shapes", "files", "links"];

/// The blocks that `unknown` and `any` stand for.
const UNKNOWN_BLOCK: u32 = 0;
const ANY_BLOCK: u32 = 1;

pub(super) fn compile(data: &[(&'static str, &'static str)]) -> Result<Rules, Vec<String>> {
    let files: Vec<_> =
        data.iter().map(|&(name, text)| (name, hoi4d_syntax::parse(text))).collect();
    let mut compiler = Compiler { files: &files, ..Compiler::default() };
    compiler.check_sections();
    compiler.read_kinds();
    for shape in compiler.section("shapes") {
        compiler.shapes.entry(key_of(shape)).or_default().push(shape);
    }
    compiler.add_loose_blocks();
    compiler.read_files();
    CommandKind::ALL.into_iter().for_each(|kind| compiler.read_commands(kind));
    compiler.read_links();
    while let Some((index, node)) = compiler.unread_blocks.pop() {
        compiler.rules.blocks[index as usize] = compiler.read_block(index, node);
    }
    (0..compiler.rules.blocks.len() as u32).for_each(|index| compiler.apply_mixins(index));
    compiler.rules.find_homes();
    if compiler.mistakes.is_empty() { Ok(compiler.rules) } else { Err(compiler.mistakes) }
}

#[derive(Default)]
pub(super) struct Compiler<'a> {
    files: &'a [(&'static str, Script)],
    pub(super) rules: Rules,
    pub(super) kinds: HashMap<&'a str, Kind>,
    shapes: HashMap<&'a str, Vec<Node<'a>>>,
    /// Blocks get their number at once and their contents later, so shapes may be recursive.
    block_numbers: HashMap<(*const Script, u32), u32>,
    unread_blocks: Vec<(u32, Node<'a>)>,
    mixins: HashMap<u32, Vec<u32>>,
    pub(super) mistakes: Vec<String>,
}

pub(super) fn text_of<'a>(token: Option<hoi4d_syntax::Token<'a>>) -> &'a str {
    token.and_then(|token| str::from_utf8(token.bytes).ok()).unwrap_or_default()
}

pub(super) fn key_of(node: Node<'_>) -> &str {
    text_of(node.key())
}

pub(super) fn word_of(node: Node<'_>) -> &str {
    text_of(node.scalar())
}

impl<'a> Compiler<'a> {
    pub(super) fn mistake(&mut self, node: Node<'_>, message: String) {
        let file = self.files.iter().find(|(_, script)| std::ptr::eq(script, node.script()));
        let line = node.line();
        self.mistakes.push(format!("{}:{line}: {message}", file.map_or("", |file| file.0)));
    }

    /// The entries of every section with this name.
    pub(super) fn section(&self, name: &'a str) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let roots = self.files.iter().map(|(_, script)| script.root());
        roots.flat_map(move |root| root.all(name)).flat_map(Node::children)
    }

    fn check_sections(&mut self) {
        for (name, script) in self.files {
            for error in script.errors() {
                let line = script.lines().line_of(error.span.start);
                self.mistakes.push(format!("{name}:{line}: {:?}", error.kind));
            }
            for section in script.root().children() {
                if !COMMAND_SECTIONS.iter().chain(&OTHER_SECTIONS).any(|name| section.key_is(name))
                {
                    self.mistake(section, format!("unknown section `{}`", key_of(section)));
                }
            }
        }
    }

    pub(super) fn kind(&mut self, node: Node<'_>, name: &str) -> Kind {
        self.kinds.get(name).copied().unwrap_or_else(|| {
            self.mistake(node, format!("unknown kind or type `{name}`"));
            Kind(0)
        })
    }

    pub(super) fn scope(&mut self, node: Node<'_>, name: &str) -> Scope {
        Scope::named(name).unwrap_or_else(|| {
            self.mistake(node, format!("unknown scope `{name}`"));
            Scope::Unknown
        })
    }

    fn scope_set(&mut self, group: Node<'_>) -> ScopeSet {
        key_of(group).split('|').fold(ScopeSet::default(), |set, name| match name {
            "any" => ScopeSet::ANY,
            _ => set.union(ScopeSet::of(self.scope(group, name))),
        })
    }

    pub(super) fn template(&mut self, node: Node<'_>, text: &str) -> Option<Template> {
        let Some((prefix, suffix)) = text.split_once('*') else {
            self.mistake(node, format!("the template `{text}` has no `*`"));
            return None;
        };
        Some(Template { prefix: prefix.into(), suffix: suffix.into() })
    }

    fn add_loose_blocks(&mut self) {
        let anything = Scalar { text: true, ..Scalar::default() };
        let any = Type { scalar: Some(anything.clone()), block: Some(ANY_BLOCK) };
        let patterns = vec![Pattern { key: anything, value: any.clone() }];
        self.rules.blocks.push(Block { open: true, ..Block::default() });
        self.rules.blocks.push(Block { patterns, items: Some(any), ..Block::default() });
    }

    fn read_files(&mut self) {
        let other =
            OTHER_FORMATS.map(|pattern| FileRule { pattern: pattern.into(), contents: None });
        self.rules.files.extend(other);
        for node in self.section("files") {
            let mut contents = Type::default();
            self.add_type(&mut contents, node);
            let pattern = key_of(node).to_owned();
            if contents.block.is_none() || self.rules.files.iter().any(|r| r.pattern == pattern) {
                self.mistake(node, format!("`{pattern}` needs exactly one block type"));
            }
            self.rules.files.push(FileRule { pattern, contents: Some(contents) });
        }
    }

    fn read_commands(&mut self, kind: CommandKind) {
        let mut commands = mem::take(&mut self.rules.commands[kind as usize]);
        for group in self.section(COMMAND_SECTIONS[kind as usize]) {
            let scopes = self.scope_set(group);
            for node in group.children() {
                if let Some(key) = key_of(node).strip_prefix('$') {
                    commands.patterns.push(self.read_pattern(key, node));
                    continue;
                }
                let name = node.key().map_or(word_of(node), |_| key_of(node));
                let index = commands.named.len() as u16;
                let command = commands.named.get_or_insert(name.as_bytes(), || Command {
                    name: name.into(),
                    kind,
                    index,
                    scopes,
                    value: Type::default(),
                });
                command.scopes = command.scopes.union(scopes);
                match node.key() {
                    Some(_) => self.add_type(&mut command.value, node),
                    None => self.add_word(&mut command.value, "number|bool", node),
                }
            }
        }
        self.rules.commands[kind as usize] = commands;
    }

    fn read_links(&mut self) {
        for group in self.section("links") {
            let from = self.scope_set(group);
            for node in group.children() {
                let to = self.scope(node, word_of(node));
                let name = key_of(node).as_bytes();
                let link = self.rules.links.get_or_insert(name, || Link { from, to });
                link.from = link.from.union(from);
                link.to = if link.to == to { to } else { Scope::Unknown };
            }
        }
    }

    fn read_block(&mut self, index: u32, node: Node<'a>) -> Block {
        let mut block = Block::default();
        for item in node.children() {
            let (key, word) = (key_of(item), word_of(item));
            if let Some(key) = key.strip_prefix('$') {
                block.patterns.push(self.read_pattern(key, item));
            } else if !key.is_empty() {
                let name = key.trim_end_matches('!');
                let field = block.fields.get_or_insert(name.as_bytes(), || Field {
                    name: name.into(),
                    required: false,
                    value: Type::default(),
                });
                field.required |= key.ends_with('!');
                self.add_type(&mut field.value, item);
            } else if let Some(mixin) = word.strip_prefix('+') {
                let mut mixed = Type::default();
                self.add_word(&mut mixed, mixin, item);
                match mixed.block {
                    Some(mixed) => self.mixins.entry(index).or_default().push(mixed),
                    None => self.mistake(item, format!("`{mixin}` is not a block")),
                }
            } else {
                match word.split_once(':').unwrap_or((word, "")) {
                    ("...", _) => block.open = true,
                    ("this", scope) => block.this = Some(self.scope(item, scope)),
                    ("root", scope) => block.root = Some(self.scope(item, scope)),
                    ("from", scope) => block.from = Some(self.scope(item, scope)),
                    ("review", name) if Review::named(name).is_some() => {
                        block.review = Review::named(name)
                    }
                    ("stem", kind) => block.stem = Some(self.kind(item, kind)),
                    _ => self.add_type(block.items.get_or_insert_default(), item),
                }
            }
        }
        block
    }

    fn read_pattern(&mut self, key: &str, node: Node<'a>) -> Pattern {
        let (mut key_type, mut value) = (Type::default(), Type::default());
        self.add_word(&mut key_type, key, node);
        self.add_type(&mut value, node);
        Pattern { key: key_type.scalar.unwrap_or_default(), value }
    }

    fn apply_mixins(&mut self, index: u32) {
        for mixed in self.mixins.remove(&index).unwrap_or_default() {
            self.apply_mixins(mixed);
            let mixed = self.rules.blocks[mixed as usize].clone();
            let block = &mut self.rules.blocks[index as usize];
            for field in mixed.fields() {
                block.fields.get_or_insert(field.name.as_bytes(), || field.clone());
            }
            block.patterns.extend(mixed.patterns);
            block.items = block.items.take().or(mixed.items);
            block.commands = block.commands.or(mixed.commands);
            block.open |= mixed.open;
            block.this = block.this.or(mixed.this);
            block.root = block.root.or(mixed.root);
            block.from = block.from.or(mixed.from);
            block.stem = block.stem.or(mixed.stem);
            block.review = block.review.or(mixed.review);
        }
        let block = &mut self.rules.blocks[index as usize];
        let has_required = block.fields().any(|field| field.required);
        block.has_required = has_required;
    }

    /// Adds the value of `node` to a type, as one more alternative.
    fn add_type(&mut self, to: &mut Type, node: Node<'a>) {
        if !node.is_block() {
            return self.add_word(to, word_of(node), node);
        }
        let next = self.rules.blocks.len() as u32;
        let index = *self.block_numbers.entry((node.script(), node.index())).or_insert(next);
        if index == next {
            self.rules.blocks.push(Block::default());
            self.unread_blocks.push((index, node));
        }
        self.add_block(to, index, node);
    }

    fn add_block(&mut self, to: &mut Type, index: u32, node: Node<'_>) {
        if to.block.replace(index).is_some_and(|old| old != index) {
            self.mistake(node, "a type can have only one block form".into());
        }
    }

    fn add_word(&mut self, to: &mut Type, word: &str, node: Node<'a>) {
        for part in word.split('|') {
            let (head, scope) = part.split_once(':').unwrap_or((part, ""));
            if let Some(kind) = COMMAND_SECTIONS.iter().position(|&section| section == head) {
                let this = (!scope.is_empty()).then(|| self.scope(node, scope));
                let commands = Some(CommandKind::ALL[kind]);
                self.rules.blocks.push(Block { commands, this, ..Block::default() });
                self.add_block(to, self.rules.blocks.len() as u32 - 1, node);
            } else if part.starts_with(|first: char| first.is_ascii_uppercase()) {
                // Taken out while it is read, so that a shape that is only itself is reported.
                let Some((name, forms)) = self.shapes.remove_entry(part) else {
                    return self.mistake(node, format!("unknown shape `{part}`"));
                };
                forms.iter().for_each(|&form| self.add_type(to, form));
                self.shapes.insert(name, forms);
            } else {
                self.add_scalar(to.scalar.get_or_insert_default(), part, node);
                match part {
                    "unknown" => to.block = to.block.or(Some(UNKNOWN_BLOCK)),
                    "any" => to.block = to.block.or(Some(ANY_BLOCK)),
                    _ => {}
                }
            }
        }
    }

    fn add_scalar(&mut self, to: &mut Scalar, word: &str, node: Node<'_>) {
        if to.written.iter().any(|written| written == word) {
            return;
        }
        to.written.push(word.into());
        match word {
            "bool" => to.boolean = true,
            "int" | "float" => to.numeric = true,
            "number" => (to.numeric, to.variables) = (true, true),
            "date" => to.date = true,
            "text" | "any" => to.text = true,
            "unknown" => to.unknown = true,
            "variable" => to.variables = true,
            "country" | "country_tag" => {
                (to.tags, to.scope_words, to.variables) = (true, true, true)
            }
            "scope" => {
                (to.tags, to.scope_words) = (true, true);
                to.numbered = Some(reference(Kind::STATE.into()));
                to.namings.push(reference(Target::SCOPE_NAME));
            }
            _ => match word.strip_prefix('\'') {
                Some(literal) => to.words.push(literal.into()),
                None => self.add_naming(to, word, node),
            },
        }
    }

    fn add_naming(&mut self, to: &mut Scalar, word: &str, node: Node<'_>) {
        let prefixes = [
            ("?", Action::Maybe),
            ("def:", Action::Define),
            ("set:", Action::Set),
            ("clear:", Action::Clear),
        ];
        let prefixed = |&(prefix, action)| Some((word.strip_prefix::<&str>(prefix)?, action));
        let (rest, action) = prefixes.iter().find_map(prefixed).unwrap_or((word, Action::Use));
        let (name, template) = rest.split_once(':').map_or((rest, None), |(a, b)| (a, Some(b)));
        let template = template.and_then(|text| self.template(node, text));
        let kind = self.kind(node, if name == "country" { "country_tag" } else { name });
        let rule = &mut self.rules.kinds[usize::from(kind.0)];
        rule.written |= action == Action::Set;
        let refers = matches!(action, Action::Use | Action::Maybe);
        let numbered = rule.ids == Ids::Number;
        to.scope_words |= refers && rule.scope.is_some();
        to.variables |= refers && numbered;
        let mut same =
            if numbered { to.numbered.as_mut_slice() } else { &mut to.namings }.iter_mut();
        let joins = |other: &&mut Naming| {
            refers
                && matches!(other.action, Action::Use | Action::Maybe)
                && other.template == template
        };
        if let Some(other) = same.find(joins) {
            other.target = self.union(other.target, kind);
            other.action = if action == Action::Maybe { action } else { other.action };
        } else if numbered {
            to.numbered = Some(Naming { action, target: kind.into(), template });
        } else {
            to.namings.push(Naming { action, target: kind.into(), template });
        }
    }

    fn union(&mut self, target: Target, kind: Kind) -> Target {
        let unions = &mut self.rules.unions;
        let mut kinds = match target.0.checked_sub(FIRST_UNION) {
            Some(union) => unions[usize::from(union)].clone(),
            None => vec![Kind(target.0)],
        };
        if kinds.contains(&kind) {
            return target;
        }
        kinds.push(kind);
        let index = unions.iter().position(|known| *known == kinds).unwrap_or_else(|| {
            unions.push(kinds);
            unions.len() - 1
        });
        Target(FIRST_UNION + index as u16)
    }
}

fn reference(target: Target) -> Naming {
    Naming { action: Action::Use, target, template: None }
}

#[cfg(test)]
mod tests {
    use super::compile;

    #[test]
    fn the_embedded_table_has_no_mistake() {
        let mistakes = compile(crate::table::DATA).err().unwrap_or_default();
        assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
    }

    #[test]
    fn a_mistake_is_reported_at_its_line() {
        let wrong = [("wrong.txt", "files = {\n a/*.txt = { x = ideaa }\n b/*.txt = Nothing }")];
        let mistakes = compile(&[crate::table::DATA, &wrong].concat()).err().unwrap();
        assert!(mistakes.contains(&"wrong.txt:2: unknown kind or type `ideaa`".into()));
        assert!(mistakes.contains(&"wrong.txt:3: unknown shape `Nothing`".into()));
    }
}

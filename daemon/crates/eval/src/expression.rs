//! Reads variable expressions such as `FROM.stock@PREV^2?0`, and blocks of arithmetic.

use std::sync::Arc;

use hoi4d_rules::{Kind, is_tag};
use hoi4d_syntax::{Node, Operator, Script, Span, Token};

use crate::families::{ARRAY, VARIABLE, canonical};
use crate::scopes::Cursor;
use crate::variables::Arithmetic;
use crate::{Entity, Evaluator, Fixed, Name, Reason, Scopes, Truth, Value};

/// Where a variable or an array lives.
pub(crate) struct Slot {
    pub(crate) owner: Entity,
    /// Whether a scope was named, which rules out a temporary.
    pub(crate) is_scoped: bool,
    /// With its `@` target, if it has one.
    pub(crate) name: Result<Name, Reason>,
    pub(crate) index: Option<Value>,
}

/// The name under which a temporary array is kept among the temporary variables.
pub(crate) fn temporary_array(name: &str) -> Name {
    Name::from_iter([name, "^"])
}

fn literal(text: &str) -> Option<Fixed> {
    Token::new(text.as_bytes(), Span::new(0, text.len())).number().map(Fixed::of)
}

impl Evaluator<'_> {
    /// A number, a scope word or a variable.
    pub fn value(&mut self, text: &str, scopes: &Scopes) -> Value {
        if let Some(number) = literal(text) {
            return Value::Number(number);
        }
        self.step(text, |this| this.expression(text.trim(), scopes)).unwrap_or_else(Value::Unknown)
    }

    /// The elements of an array.
    pub fn array(&mut self, text: &str, scopes: &Scopes) -> Result<Arc<Vec<Value>>, Reason> {
        match self.slot(text, scopes) {
            Ok(slot) => self.load_array(&slot).items(),
            Err(value) => value.items(),
        }
    }

    /// The value of an entry: a scalar, through constants, or a block of arithmetic.
    pub fn value_of(&mut self, node: Node<'_>, scopes: &Scopes) -> Value {
        match node.resolved() {
            Some(token) => self.value(&token.text(), scopes),
            None => self.calculate(node, Value::Unset, scopes),
        }
    }

    pub(crate) fn field(&mut self, block: Node<'_>, key: &str, scopes: &Scopes) -> Option<Value> {
        block.get(key).map(|node| self.value_of(node, scopes))
    }

    fn expression(&mut self, text: &str, scopes: &Scopes) -> Value {
        if let Some((main, default)) = text.split_once('?') {
            return match self.value(main, scopes) {
                Value::Unset => self.value(default, scopes),
                value => value,
            };
        }
        if let Some(positive) = text.strip_prefix('-') {
            return Arithmetic::Subtract.apply(&Value::Unset, &self.value(positive, scopes));
        }
        let slot = match self.slot(text, scopes) {
            Ok(slot) => slot,
            Err(value) => return value,
        };
        self.load(&slot)
    }

    /// The place that an expression ends in or, if it ends in none, its value.
    pub(crate) fn slot(&mut self, text: &str, scopes: &Scopes) -> Result<Slot, Value> {
        let (mut cursor, mut rest) = (Cursor::at(scopes.this.clone(), false), text);
        let (mut is_target, mut is_variable) = (false, false);
        loop {
            let end = rest.bytes().position(|it| b".:@^".contains(&it)).unwrap_or(rest.len());
            let (word, separator) = (&rest[..end], rest.as_bytes().get(end).copied());
            let after = rest.get(end + 1..).unwrap_or_default();
            if separator == Some(b':') {
                match word {
                    "token" => return Err(Value::Word(after.into())),
                    "constant" => return Err(self.constant(after, scopes)),
                    "mtth" => return Err(self.weighed(after, &scopes.with_this(cursor.entity))),
                    "mio" | "sp" => return Err(Value::Scope(Entity::Character(rest.into()))),
                    "var" | "temp_var" | "event_target" => {
                        (is_target, is_variable, rest) = (word == "event_target", true, after);
                        continue;
                    }
                    _ => {}
                }
            }
            let is_shadowed = !cursor.moved && self.temporaries.contains_key(word);
            if std::mem::take(&mut is_target) {
                cursor = Cursor::at(self.event_target(word), true);
            } else if is_shadowed
                || matches!(separator, Some(b'@' | b'^'))
                || !self.advance(&mut cursor, word, scopes)
            {
                // A target or an index runs to the next `:` that is not a prefix's.
                let length = match separator {
                    Some(b'@' | b'^') => chain_end(rest),
                    _ => end,
                };
                let slot = self.named_slot(&rest[..length], &cursor, scopes);
                let is_plain = !is_variable && length == end && !is_shadowed;
                if is_plain && let Some(entity) = self.bare_scope(word) {
                    cursor = Cursor::at(entity, true);
                } else if length == rest.len() {
                    return Ok(slot);
                } else {
                    cursor = Cursor::at(self.load(&slot).entity(), true);
                    rest = &rest[length + 1..];
                    continue;
                }
            }
            if separator.is_none() {
                return Err(cursor.entity.into());
            }
            rest = after;
        }
    }

    /// A character's id, which needs no prefix to be a scope.
    fn bare_scope(&self, word: &str) -> Option<Entity> {
        self.snapshot.is_defined(Kind::CHARACTER, word).then(|| Entity::Character(word.into()))
    }

    fn named_slot(&mut self, text: &str, cursor: &Cursor, scopes: &Scopes) -> Slot {
        let (name, index) = text.split_once('^').map_or((text, None), |(a, b)| (a, Some(b)));
        let index = index.map(|index| match index {
            "num" => Value::Word(index.into()),
            _ => self.value(index, scopes),
        });
        let name = match name.split_once('@') {
            Some((base, target)) => {
                self.target_name(target, scopes).map(|it| Name::from_iter([base, "@", &it]))
            }
            None => Ok(name.into()),
        };
        Slot { owner: cursor.entity.clone(), is_scoped: cursor.moved, name, index }
    }

    /// What a word stands for as a member of a family: a scope's name, a token, or itself.
    pub(crate) fn target_name(&mut self, text: &str, scopes: &Scopes) -> Result<Name, Reason> {
        let first = text.split('.').next().unwrap_or(text);
        let is_keyword = |word: &&str| first.eq_ignore_ascii_case(word);
        let is_expression = text.contains([':', '^'])
            || is_tag(first)
            || [
                "this",
                "root",
                "from",
                "prev",
                "global",
                "owner",
                "controller",
                "overlord",
                "capital",
            ]
            .iter()
            .any(is_keyword)
            || self.temporaries.contains_key(text);
        if !is_expression {
            return Ok(text.into());
        }
        let value = self.value(text, scopes);
        value.reason().cloned().map_or_else(|| Ok(value.name()), Err)
    }

    pub(crate) fn load(&mut self, slot: &Slot) -> Value {
        let name = match &slot.name {
            Ok(name) => name.as_str(),
            Err(reason) => return Value::Unknown(reason.clone()),
        };
        if let Some(index) = &slot.index {
            let element = self.load_array(slot).items().and_then(|items| match index {
                Value::Word(_) => Ok(Value::whole(items.len())),
                _ => Ok(usize::try_from(index.number()?.to_whole())
                    .ok()
                    .and_then(|index| items.get(index).cloned())
                    .unwrap_or(Value::Unset)),
            });
            return element.unwrap_or_else(Value::Unknown);
        }
        if let Some(value) = self.temporaries.get(name).filter(|_| !slot.is_scoped) {
            return value.clone();
        }
        let stated = self.stated(&slot.owner, VARIABLE, name);
        let (base, target) = name.split_once('@').unwrap_or((name, ""));
        match stated {
            Some(value) if value != Value::Unset => value,
            _ if self.is_game_variable(base) => self.game_variable(&slot.owner, base, target),
            Some(unset) => unset,
            None => Value::Unknown(self.missing(&slot.owner, VARIABLE, name)),
        }
    }

    /// The table's list of these may lag the game's, so a name that only looks like one counts too.
    fn is_game_variable(&self, name: &str) -> bool {
        let looks_so = name.starts_with("num_") || crate::triggers::built_in(name).is_some();
        Kind::VARIABLE.is_built_in(name) && !matches!(name, "v" | "i" | "break")
            || looks_so && !self.snapshot.is_defined(Kind::VARIABLE, name)
    }

    pub(crate) fn load_array(&mut self, slot: &Slot) -> Value {
        let name = match &slot.name {
            Ok(name) => name.as_str(),
            Err(reason) => return Value::Unknown(reason.clone()),
        };
        if let Some(value) =
            self.temporaries.get(&temporary_array(name)).filter(|_| !slot.is_scoped)
        {
            return value.clone();
        }
        match self.stated(&slot.owner, ARRAY, name) {
            Some(value) if value != Value::Unset => value,
            _ if Kind::VARIABLE.is_built_in(name) => self.game_array(&slot.owner, name),
            _ => self.fact(&slot.owner, ARRAY, name),
        }
    }

    fn game_variable(&mut self, owner: &Entity, name: &str, target: &str) -> Value {
        let today = || self.fact(&Entity::Global, "date", "").number();
        match name {
            "year" => today().map(|day| Fixed::whole(day.to_whole() / 365)).into(),
            "original_tag" => self.original_tag(owner).into(),
            "num_owned_states" => self.count(owner, "owns_state"),
            "num_controlled_states" => self.count(owner, "controls_state"),
            "num_core_states" => self.count(owner, "core_state"),
            "num_subjects" => self.count(owner, "has_subject"),
            "party_popularity" | "party_popularity_100" => {
                let party = match target {
                    "ruling_party" => self.fact(owner, "has_government", ""),
                    _ => Value::Word(target.into()),
                };
                if party.reason().is_some() {
                    return party;
                }
                let scale = Value::whole(if name.ends_with("100") { 100 } else { 1 });
                Arithmetic::Multiply
                    .apply(&self.fact(owner, "popularity", &party.to_string()), &scale)
            }
            // The game's `date` counts hours, so it is not the fact of that name.
            "date" => Value::Unknown(self.missing(owner, VARIABLE, name)),
            _ => self.fact(owner, canonical(name), target),
        }
    }

    fn constant(&mut self, path: &str, scopes: &Scopes) -> Value {
        let mut keys = path.split('.');
        let group = keys.next().and_then(|group| self.find(Kind::SCRIPT_CONSTANT, group));
        let entry = group.as_ref().and_then(|group| keys.try_fold(group.node(), Node::get));
        match entry {
            Some(list) if list.is_block() => Value::Array(Arc::new(
                list.items().map(|item| self.value(&item.text(), scopes)).collect(),
            )),
            Some(entry) => self.value_of(entry, scopes),
            None => Value::Unknown(Reason::other(format!("`constant:{path}` is not defined"))),
        }
    }

    fn weighed(&mut self, name: &str, scopes: &Scopes) -> Value {
        match self.find(Kind::MTTH_VARIABLE, name) {
            Some(block) => self.weigh(block.node(), scopes).value(),
            None => Value::Unknown(Reason::other(format!("`mtth:{name}` is not defined"))),
        }
    }

    /// A block such as `{ value = x  add = 2  round = yes }`.
    fn calculate(&mut self, block: Node<'_>, mut total: Value, scopes: &Scopes) -> Value {
        for statement in block.children() {
            let name = crate::triggers::keyword(statement);
            let next = self.step(&name, |this| match &*name {
                "limit" => total,
                "value" => this.value_of(statement, scopes),
                "round" => Arithmetic::Round.apply(&total, &Value::Unset),
                "clamp" => this.clamped(total, statement, scopes),
                "if" if statement.get("else").is_none() => {
                    let limit = this.field(statement, "limit", scopes).unwrap_or(Value::YES);
                    match limit.equals(&Value::Unset) {
                        Truth::Yes => total,
                        Truth::No => this.calculate(statement, total, scopes),
                        Truth::Unknown(reason) => Value::Unknown(reason),
                    }
                }
                _ => match (Arithmetic::named(&name), comparison(&name)) {
                    (Some(operation), _) => {
                        operation.apply(&total, &this.value_of(statement, scopes))
                    }
                    (_, Some(operator)) => {
                        total.compare(operator, &this.value_of(statement, scopes)).into()
                    }
                    _ => Value::Unknown(Reason::other(format!(
                        "`{name}` in arithmetic is not modelled"
                    ))),
                },
            });
            total = next.unwrap_or_else(Value::Unknown);
        }
        total
    }

    /// The script of a `meta_effect` or `meta_trigger`, with its slots filled.
    pub(crate) fn expand(&mut self, meta: Node<'_>, scopes: &Scopes) -> Result<Script, Reason> {
        let body = meta.get("text").and_then(Node::body_span).unwrap_or_default();
        let mut text = String::from_utf8_lossy(&meta.script().source()[body.range()]).into_owned();
        for (slot, filler) in meta.children().filter_map(|it| it.key().zip(it.resolved())) {
            let filler = filler.text();
            let filled = match filler.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                Some(inner) => self.slot_text(inner, scopes),
                None => Some(filler.to_string()).filter(|text| !text.contains('[')),
            };
            let unknown = || Reason::other(format!("the text of `{filler}` is not known"));
            let slot = format!("[{}]", slot.text());
            let filled = filled.ok_or_else(unknown)?;
            if text.len() + text.matches(&slot).count() * filled.len() > 1 << 20 {
                return Err(Reason::other("a meta command expands to more than a megabyte"));
            }
            text = text.replace(&slot, &filled);
        }
        self.spend(text.len());
        Ok(hoi4d_syntax::parse(text))
    }

    fn slot_text(&mut self, inner: &str, scopes: &Scopes) -> Option<String> {
        let expression = inner.split('|').next()?.trim_start_matches('?');
        let named =
            [".GetTag", ".GetTokenKey", ".GetID"].iter().find_map(|it| expression.strip_suffix(it));
        let is_number = inner.starts_with('?') && !expression.contains(".Get");
        let value = self.value(named.or(is_number.then_some(expression))?, scopes);
        value.reason().is_none().then(|| value.to_string())
    }
}

fn chain_end(text: &str) -> usize {
    let is_prefixed =
        |at: usize| ["var", "token", "event_target"].iter().any(|it| text[..at].ends_with(it));
    text.match_indices(':').map(|(at, _)| at).find(|&at| !is_prefixed(at)).unwrap_or(text.len())
}

/// The operator of a `compare = …` field.
pub(crate) fn comparison(word: &str) -> Option<Operator> {
    Some(match word {
        "equals" => Operator::Equal,
        "not_equals" => Operator::NotEqual,
        "less_than" => Operator::Less,
        "greater_than" => Operator::Greater,
        "less_than_or_equals" => Operator::LessOrEqual,
        "greater_than_or_equals" => Operator::GreaterOrEqual,
        _ => return None,
    })
}

//! The commands that change variables and flags. Those on temporaries are triggers too.

use std::borrow::Cow;

use hoi4d_syntax::{Node, Operator};

use crate::expression::{Slot, comparison, temporary_array};
use crate::families::{ARRAY, FLAG, FLAG_DAY, VARIABLE};
use crate::world::REST;
use crate::{Date, Entity, Evaluator, Fixed, Key, Name, Reason, Scopes, Truth, Value};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Min,
    Max,
    Round,
}

impl Arithmetic {
    pub(crate) fn named(word: &str) -> Option<Arithmetic> {
        Some(match word {
            "add" | "add_to" => Arithmetic::Add,
            "subtract" | "subtract_from" => Arithmetic::Subtract,
            "multiply" => Arithmetic::Multiply,
            "divide" => Arithmetic::Divide,
            "modulo" | "mod" => Arithmetic::Modulo,
            "min" => Arithmetic::Min,
            "max" => Arithmetic::Max,
            _ => return None,
        })
    }

    /// Products and quotients are cut to thousandths, towards zero. A remainder is never negative
    /// (the wiki's "Data structures").
    pub(crate) fn apply(self, left: &Value, right: &Value) -> Value {
        let (a, b) = match (left.number(), right.number()) {
            (Ok(a), Ok(b)) => (i128::from(a.0), i128::from(b.0)),
            (Err(a), Err(b)) => return Value::Unknown(a.with(&b)),
            (Err(reason), _) | (_, Err(reason)) => return Value::Unknown(reason),
        };
        let result = match self {
            Arithmetic::Divide | Arithmetic::Modulo if b == 0 => {
                return Value::Unknown(Reason::other("a variable is divided by zero"));
            }
            Arithmetic::Add => a + b,
            Arithmetic::Subtract => a - b,
            Arithmetic::Multiply => a * b / 1000,
            Arithmetic::Divide => a * 1000 / b,
            Arithmetic::Modulo => a.rem_euclid(b),
            Arithmetic::Min => a.min(b),
            Arithmetic::Max => a.max(b),
            Arithmetic::Round => (a + 500 * a.signum()) / 1000 * 1000,
        };
        match i32::try_from(result) {
            Ok(result) => Value::Number(Fixed(result.into())),
            Err(_) => Value::Unknown(Reason::other("a variable overflows at 2,147,483.647")),
        }
    }
}

/// Whether a command writes temporary variables or lasting ones.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Life {
    Temporary,
    Lasting,
}

/// The name and the operand of `{ var = x value = 1 }` or `{ x = 1 }`.
pub fn operands<'n>(node: Node<'n>, name_key: &str) -> Option<(Cow<'n, str>, Option<Node<'n>>)> {
    if let Some(name) = node.resolved() {
        return Some((name.text(), None));
    }
    if let Some(name) = node.text_of(name_key) {
        return Some((name, node.get("value")));
    }
    let is_option =
        |it: &Node<'_>| ["tooltip", "index", "if_zero"].iter().any(|key| it.key_is(key));
    let pair = node.children().find(|it| !is_option(it)).or(node.children().next())?;
    Some((pair.key()?.text(), Some(pair)))
}

impl Evaluator<'_> {
    /// Runs a command on a variable or an array. Gives false if `name` is not one.
    pub(crate) fn change_variable(&mut self, name: &str, node: Node<'_>, scopes: &Scopes) -> bool {
        if !(name.ends_with("_variable") || name.ends_with("_array") || name.ends_with("_random")) {
            return false;
        }
        let life = if name.contains("_temp_") { Life::Temporary } else { Life::Lasting };
        let plain = name.strip_suffix("_to_random").unwrap_or(name);
        let Some(verb) = plain.strip_suffix("_variable") else {
            return self.change_array(name, life, node, scopes);
        };
        let verb = if plain == name { verb.trim_end_matches("_temp") } else { "randomize" };
        let operation = Arithmetic::named(verb);
        if operation.is_none() && !matches!(verb, "set" | "clear" | "round" | "clamp" | "randomize")
        {
            return false;
        }
        let Some((target, operand)) = operands(node, "var") else { return true };
        let Ok(slot) = self.slot(target.split('?').next().unwrap_or_default(), scopes) else {
            return true;
        };
        let operand = operand.map_or(Value::Unset, |operand| self.value_of(operand, scopes));
        let current = if verb == "set" { Value::Unset } else { self.current(&slot, life) };
        let value = match (verb, operation) {
            ("set", _) if operand == Value::Unset => Value::Number(Fixed::ZERO),
            ("set", _) => operand,
            ("clear", _) => Value::Unset,
            ("round", _) => Arithmetic::Round.apply(&current, &operand),
            ("clamp", _) => self.clamped(current, node, scopes),
            (_, Some(Arithmetic::Divide)) if operand.number() == Ok(Fixed::ZERO) => {
                self.field(node, "if_zero", scopes).unwrap_or(Value::Number(Fixed::ZERO))
            }
            (_, Some(operation)) => operation.apply(&current, &operand),
            _ => {
                let low = self.field(node, "min", scopes).unwrap_or(Value::Unset).number();
                let high = self.field(node, "max", scopes).unwrap_or(Value::YES).number();
                let reason = Reason::other(format!("`{target}` is random"));
                match (low, high) {
                    (Ok(low), Ok(high)) => Value::Between(low, Fixed(high.0 - 1).max(low), reason),
                    _ => Value::Unknown(reason),
                }
            }
        };
        self.store(&slot, life, value);
        true
    }

    /// Takes an amount from a fact, as the game takes a decision's cost.
    pub fn pay(&mut self, balance: &Key, amount: &Value) {
        let left = Arithmetic::Subtract.apply(&self.read(balance), amount);
        self.write(&balance.entity, &balance.family, &balance.member, left);
    }

    /// A temporary that was never set starts from zero, unless a lasting variable has its name.
    fn current(&mut self, slot: &Slot, life: Life) -> Value {
        let is_new = slot.index.is_none()
            && slot.name.as_ref().is_ok_and(|name| {
                !self.temporaries.contains_key(name.as_str())
                    && self.stated(&slot.owner, VARIABLE, name).is_none()
            });
        if life == Life::Temporary && is_new { Value::Unset } else { self.load(slot) }
    }

    pub(crate) fn clamped(&mut self, mut value: Value, limits: Node<'_>, scopes: &Scopes) -> Value {
        for (key, operation) in [("min", Arithmetic::Max), ("max", Arithmetic::Min)] {
            if let Some(limit) = self.field(limits, key, scopes) {
                value = operation.apply(&value, &limit);
            }
        }
        value
    }

    pub(crate) fn store(&mut self, slot: &Slot, life: Life, value: Value) {
        let Some(index) = &slot.index else { return self.put(slot, life, VARIABLE, value) };
        let current = self.load_array(slot);
        self.edit_array(slot, life, current, |_, items| {
            let index = usize::try_from(index.number()?.to_whole()).unwrap_or(usize::MAX);
            if let Some(item) = items.get_mut(index) {
                *item = value;
            }
            Ok(())
        });
    }

    /// Writes a whole variable or array.
    pub(crate) fn put(&mut self, slot: &Slot, life: Life, family: &str, value: Value) {
        match (&slot.name, life) {
            (Ok(name), Life::Lasting) => self.write(&slot.owner, family, name, value),
            (Ok(name), _) if family == ARRAY => self.set_temporary(&temporary_array(name), value),
            (Ok(name), _) => self.set_temporary(name, value),
            (Err(reason), Life::Lasting) if !self.starting => {
                self.write(&slot.owner, family, REST, Value::Unknown(reason.clone()));
            }
            (Err(reason), _) => {
                let targeted = self.temporaries.iter_mut().filter(|(name, _)| name.contains('@'));
                targeted.for_each(|(_, value)| *value = Value::Unknown(reason.clone()));
            }
        }
    }

    pub(crate) fn check_variable(&mut self, node: Node<'_>, scopes: &Scopes) -> Truth {
        let Some((name, Some(operand))) = operands(node, "var") else {
            return Truth::Unknown(Reason::other("a `check_variable` has no value"));
        };
        let operator = match (node.get("var"), operand.operator()) {
            (Some(_), Some(Operator::Equal)) => node
                .text_of("compare")
                .and_then(|word| comparison(&word.to_ascii_lowercase()))
                .unwrap_or(Operator::GreaterOrEqual),
            (_, written) => written.unwrap_or(Operator::Equal),
        };
        self.value(&name, scopes).compare(operator, &self.value_of(operand, scopes))
    }

    /// A flag's name, with the tag that `@ROOT` and its like stand for.
    fn flag_name(&mut self, node: Node<'_>, scopes: &Scopes) -> Result<Name, Reason> {
        let name = node.resolved().map(|it| it.text()).or(node.text_of("flag")).unwrap_or_default();
        match name.split_once('@') {
            Some((base, target)) => Ok(Name::from_iter([base, &self.target_name(target, scopes)?])),
            None => Ok(name.into()),
        }
    }

    pub(crate) fn has_flag(&mut self, owner: &Entity, node: Node<'_>, scopes: &Scopes) -> Truth {
        let name = match self.flag_name(node, scopes) {
            Ok(name) => name,
            Err(reason) => return Truth::Unknown(reason),
        };
        let value = self.fact(owner, FLAG, &name);
        if !node.is_block() {
            return value.is_set();
        }
        let age = match self.stated(owner, FLAG_DAY, &name) {
            None | Some(Value::Unset) => Value::Unknown(self.missing(owner, FLAG_DAY, &name)),
            Some(day) => Arithmetic::Subtract.apply(&Value::whole(self.days_passed as usize), &day),
        };
        node.children().fold(value.is_set(), |holds, test| {
            let operator = test.operator().unwrap_or(Operator::Equal);
            holds.and(if test.key_is("value") {
                value.compare(operator, &self.value_of(test, scopes))
            } else if test.key_is("days") {
                age.compare(operator, &self.value_of(test, scopes))
            } else if let Some(date) = test.resolved().and_then(|it| Date::parse(&it.text())) {
                let set_on = Arithmetic::Subtract.apply(&self.fact(owner, "date", ""), &age);
                set_on.compare(operator, &date.value())
            } else {
                Truth::Yes
            })
        })
    }

    /// `verb` is `set`, `clr` or `modify`.
    pub(crate) fn change_flag(
        &mut self,
        verb: &str,
        owner: &Entity,
        node: Node<'_>,
        scopes: &Scopes,
    ) {
        let name = match self.flag_name(node, scopes) {
            Ok(name) => name,
            Err(_) if self.starting => return,
            Err(reason) => return self.write(owner, FLAG, REST, Value::Unknown(reason)),
        };
        let given = self.field(node, "value", scopes).unwrap_or(Value::YES);
        let value = match (verb, self.fact(owner, FLAG, &name)) {
            ("set", _) => given.number().into(),
            ("clr", _) | (_, Value::Unset) => Value::Unset,
            (_, current) => Arithmetic::Add.apply(&current, &given),
        };
        self.write(owner, FLAG, &name, value);
        if verb == "set" {
            let journal = self.journal.take();
            self.write(owner, FLAG_DAY, &name, Value::whole(self.days_passed as usize));
            self.journal = journal;
        }
        if verb != "modify" || node.get("days").is_some() {
            let days = self.field(node, "days", scopes);
            self.expire_after(days, owner, FLAG, &name);
        }
    }
}

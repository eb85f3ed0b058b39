//! The commands that change and search arrays.

use std::sync::Arc;

use hoi4d_syntax::Node;

use crate::expression::{Slot, temporary_array};
use crate::families::ARRAY;
use crate::variables::{Life, operands};
use crate::{Evaluator, Fixed, Name, Reason, Scopes, Truth, Value};

const MAX_ELEMENTS: usize = 100_000;

impl Evaluator<'_> {
    /// Gives false if `name` is not such a command.
    pub(crate) fn change_array(
        &mut self,
        name: &str,
        life: Life,
        node: Node<'_>,
        scopes: &Scopes,
    ) -> bool {
        let verb = name.strip_suffix("_array").unwrap_or_default().trim_end_matches("_temp");
        if let "find_highest_in" | "find_lowest_in" = verb {
            self.find_extreme(verb == "find_highest_in", node, scopes);
            return true;
        }
        if !matches!(verb, "add_to" | "remove_from" | "resize" | "clear") {
            return false;
        }
        let Some((target, operand)) = operands(node, "array") else { return true };
        let Ok(slot) = self.slot(&target, scopes) else { return true };
        let value = operand.map(|operand| self.value_of(operand, scopes));
        let index = self.field(node, "index", scopes);
        let size = self.field(node, "size", scopes);
        let is_known = |name: &Name| self.temporaries.contains_key(&temporary_array(name));
        let is_new = life == Life::Temporary && !slot.name.as_ref().is_ok_and(is_known);
        let current = if is_new || verb == "clear" { Value::Unset } else { self.load_array(&slot) };
        let position = |value: &Value| value.number().map(|it| it.to_whole().max(0) as usize);
        self.edit_array(&slot, life, current, |this, items| {
            let index = index.as_ref().map(position).transpose()?;
            if index.is_some() || verb == "remove_from" {
                this.spend(items.len());
            }
            match (verb, value) {
                ("add_to", value) => items.insert(
                    index.unwrap_or(usize::MAX).min(items.len()),
                    value.unwrap_or_else(|| scopes.this.clone().into()),
                ),
                ("remove_from", Some(value)) => {
                    let mut matches = items.iter().map(|item| item.equals(&value)).enumerate();
                    match matches.find(|(_, same)| *same != Truth::No) {
                        Some((_, Truth::Unknown(reason))) => return Err(reason),
                        Some((at, _)) => _ = items.remove(at),
                        None => {}
                    }
                }
                ("remove_from", None) => match index {
                    Some(at) if at < items.len() => _ = items.remove(at),
                    Some(_) => {}
                    None => _ = items.pop(),
                },
                ("resize", value) => {
                    let filler = value.clone().filter(|_| size.is_some());
                    let size = position(&size.or(value).unwrap_or(Value::Unset))?;
                    items.resize(
                        size.min(MAX_ELEMENTS + 1),
                        filler.unwrap_or(Value::Number(Fixed::ZERO)),
                    );
                }
                _ => {}
            }
            if items.len() > MAX_ELEMENTS {
                this.stop(format!("the array `{target}` passes {MAX_ELEMENTS} elements"));
            }
            Ok(())
        });
        true
    }

    /// Stores a change to the array `current`, without a copy if nothing else holds it.
    pub(crate) fn edit_array(
        &mut self,
        slot: &Slot,
        life: Life,
        current: Value,
        change: impl FnOnce(&mut Self, &mut Vec<Value>) -> Result<(), Reason>,
    ) {
        let items = current.items();
        drop(current);
        // Under doubt the stored one stays, to tell whether anything changes.
        if self.doubt.is_none() {
            self.put(slot, life, ARRAY, Value::Unset);
        }
        let changed = items.and_then(|mut items| {
            let kept = Arc::get_mut(&mut items).map_or(0, |it| it.len());
            change(self, Arc::make_mut(&mut items))?;
            self.allot(items.len().saturating_sub(kept) * size_of::<Value>());
            Ok(items)
        });
        self.put(slot, life, ARRAY, changed.map_or_else(Value::Unknown, Value::Array));
    }

    fn find_extreme(&mut self, highest: bool, node: Node<'_>, scopes: &Scopes) {
        let items = self.array(&node.text_of("array").unwrap_or_default(), scopes);
        let best = items.and_then(|items| {
            self.spend(items.len());
            let numbers = items.iter().map(Value::number).collect::<Result<Vec<_>, _>>()?;
            let ranked = numbers.into_iter().enumerate();
            let best = ranked.min_by_key(|(_, number)| if highest { -number.0 } else { number.0 });
            best.ok_or_else(|| Reason::other("an empty array has no extreme"))
        });
        let (index, value) = match best {
            Ok((index, number)) => (Value::whole(index), Value::Number(number)),
            Err(reason) => (Value::Unknown(reason.clone()), Value::Unknown(reason)),
        };
        self.bind(node, index, value);
    }

    /// Sets a loop's `index` and `value`, which are `i` and `v` unless it names them.
    pub(crate) fn bind(&mut self, node: Node<'_>, index: Value, value: Value) {
        // Inside the loop's body they are certain, even if the loop is not.
        let doubt = self.doubt.take();
        let writes = self.writes;
        self.set_temporary(node.text_of("index").as_deref().unwrap_or("i"), index);
        self.set_temporary(node.text_of("value").as_deref().unwrap_or("v"), value);
        (self.doubt, self.writes) = (doubt, writes);
    }

    pub(crate) fn is_in_array(&mut self, node: Node<'_>, scopes: &Scopes) -> Truth {
        let Some((name, operand)) = operands(node, "array") else { return Truth::No };
        let wanted =
            operand.map_or_else(|| scopes.this.clone().into(), |it| self.value_of(it, scopes));
        match self.array(&name, scopes) {
            Ok(items) => {
                self.spend(items.len());
                items.iter().fold(Truth::No, |any, item| any.or(item.equals(&wanted)))
            }
            Err(reason) => Truth::Unknown(reason),
        }
    }
}

//! Validates arguments against a schema, reporting every bad field, and forgives the slips that
//! have only one reading: a null, a number in quotes, one item for a list, `snake_case`.

use std::fmt;

use hoi4d_syntax::nearest;
use serde::Serialize;
use serde_json::Value;

use crate::schema::{alternatives, describe_type, words};
use crate::{Object, shortened};

/// How much of a field's name or value a problem quotes.
const QUOTED_BYTES: usize = 80;

#[derive(Debug, Serialize)]
pub(crate) struct Problem {
    field: String,
    problem: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    expected: Option<String>,
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "`{}` {}", self.field, self.problem)?;
        self.expected.iter().try_for_each(|expected| write!(formatter, " (expected {expected})"))
    }
}

/// Rewrites `arguments` to their exact form, as far as they have one.
pub(crate) fn conform(arguments: &mut Value, schema: &Object) -> Vec<Problem> {
    let mut validator = Validator { root: schema, problems: Vec::new() };
    validator.value(arguments, schema, "");
    validator.problems
}

struct Validator<'a> {
    root: &'a Object,
    problems: Vec<Problem>,
}

impl<'a> Validator<'a> {
    fn problem(&mut self, field: &str, problem: String, schema: Option<&Object>) {
        let field = if field.is_empty() {
            "arguments".into()
        } else {
            shortened(field, QUOTED_BYTES).into()
        };
        let expected = schema.map(|schema| describe_type(&schema.clone().into()));
        self.problems.push(Problem { field, problem, expected });
    }

    fn wrong(&mut self, value: &Value, schema: &Object, field: &str) {
        self.problem(
            field,
            format!("is {}", shortened(&value.to_string(), QUOTED_BYTES)),
            Some(schema),
        );
    }

    fn resolve(&self, schema: &'a Object) -> &'a Object {
        let Some(reference) = schema.get("$ref").and_then(Value::as_str) else { return schema };
        let named =
            reference.strip_prefix("#/$defs/").and_then(|name| self.root.get("$defs")?.get(name));
        named.and_then(Value::as_object).unwrap_or(self.root)
    }

    fn inner(&mut self, value: &mut Value, schema: Option<&'a Value>, field: &str) {
        if let Some(Value::Object(schema)) = schema {
            self.value(value, schema, field);
        }
    }

    fn value(&mut self, value: &mut Value, schema: &'a Object, field: &str) {
        let schema = self.resolve(schema);
        if let Some(words) = words(schema) {
            match words
                .iter()
                .find(|word| value.as_str().is_some_and(|given| same_word(word, given)))
            {
                Some(&word) => *value = word.into(),
                None => self.wrong(value, schema, field),
            }
            return;
        }
        let Some(expected) = schema.get("type").and_then(Value::as_str) else {
            return alternatives(schema)
                .into_iter()
                .for_each(|all| self.one_of(value, schema, all, field));
        };
        if !has_type(value, expected) {
            match converted(value, expected) {
                Some(exact) => *value = exact,
                None => return self.wrong(value, schema, field),
            }
        }
        let bound = |name: &str| schema.get(name).and_then(Value::as_f64);
        let within = |size: f64, low, high| {
            bound(low).is_none_or(|low| size >= low) && bound(high).is_none_or(|high| size <= high)
        };
        let fits = match value {
            Value::Object(fields) => {
                let variants =
                    alternatives(schema).into_iter().flatten().filter_map(Value::as_object);
                return self.object(fields, Some(schema), &variants.collect::<Vec<_>>(), field);
            }
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    let positional = schema.get("prefixItems").and_then(|each| each.get(index));
                    self.inner(
                        item,
                        positional.or(schema.get("items")),
                        &format!("{field}[{index}]"),
                    );
                }
                within(items.len() as f64, "minItems", "maxItems")
            }
            Value::String(text) => within(text.chars().count() as f64, "minLength", "maxLength"),
            Value::Number(number) => {
                let number = number.as_f64().unwrap_or_default();
                // Asking for too much of a list means asking for as much as there can be.
                let is_cap = field == "limit" || field.starts_with("max");
                if is_cap && bound("maximum").is_some_and(|most| number > most) {
                    *value = schema["maximum"].clone();
                    return;
                }
                within(number, "minimum", "maximum")
            }
            Value::Bool(_) | Value::Null => true,
        };
        if !fits {
            self.wrong(value, schema, field);
        }
    }

    /// Takes the alternative that a tag names or, with no tag, the one that fits best.
    fn one_of(&mut self, value: &mut Value, schema: &Object, options: &'a [Value], field: &str) {
        let options: Vec<_> =
            options.iter().filter_map(Value::as_object).map(|o| self.resolve(o)).collect();
        let same_type = |option: &&Object| {
            option.get("type").and_then(Value::as_str).is_none_or(|name| has_type(value, name))
        };
        let mut fitting: Vec<_> = options.iter().copied().filter(same_type).collect();
        if let Value::Object(fields) = value
            && fitting.iter().all(|option| tag_of(option).is_some())
            && !fitting.is_empty()
        {
            return self.object(fields, None, &fitting, field);
        }
        if fitting.is_empty() {
            fitting = options;
        }
        let attempts = fitting.into_iter().map(|option| {
            let (mut trial, mut copy) =
                (Validator { root: self.root, problems: Vec::new() }, value.clone());
            trial.value(&mut copy, option, field);
            (trial.problems, copy)
        });
        match attempts.min_by_key(|(problems, _)| problems.len()) {
            Some((problems, exact)) if problems.is_empty() => *value = exact,
            Some((problems, _)) if value.is_object() || value.is_array() => {
                self.problems.extend(problems)
            }
            _ => self.wrong(value, schema, field),
        }
    }

    /// An object has the `common` fields, and those of the variant that its tag names.
    fn object(
        &mut self,
        fields: &mut Object,
        common: Option<&'a Object>,
        variants: &[&'a Object],
        owner: &str,
    ) {
        let path =
            |name: &str| if owner.is_empty() { name.into() } else { format!("{owner}.{name}") };
        let mut parts = Vec::from_iter(common);
        if let Some((tag, _)) = variants.first().and_then(|first| tag_of(first)) {
            let given = fields.get(tag).and_then(Value::as_str).unwrap_or_default();
            let tags =
                || variants.iter().filter_map(|&variant| Some((tag_of(variant)?.1, variant)));
            let Some((_, variant)) = tags().find(|(word, _)| same_word(word, given)) else {
                let words =
                    Object::from_iter([("enum".into(), tags().map(|(word, _)| word).collect())]);
                let problem = if given.is_empty() {
                    "is missing".into()
                } else {
                    format!("is \"{}\"", shortened(given, QUOTED_BYTES))
                };
                return self.problem(&path(tag), problem, Some(&words));
            };
            parts.push(variant);
        }
        let known: Vec<_> =
            parts.iter().filter_map(|part| part.get("properties")?.as_object()).flatten().collect();
        let others = parts
            .iter()
            .find_map(|part| part.get("additionalProperties"))
            .filter(|others| **others != false);
        for (name, mut value) in std::mem::take(fields) {
            let exact = known.iter().find(|(own, _)| **own == name);
            match exact
                .or_else(|| known.iter().find(|(own, _)| others.is_none() && same_word(own, &name)))
            {
                Some(_) if value.is_null() => {}
                Some((own, _)) if fields.contains_key(*own) => {
                    self.problem(&path(own), "is given twice".into(), None)
                }
                Some((own, schema)) => {
                    self.inner(&mut value, Some(schema), &path(own));
                    fields.insert((*own).clone(), value);
                }
                None if others.is_some() || known.is_empty() => {
                    self.inner(&mut value, others, &path(&name));
                    fields.insert(name, value);
                }
                None => self.problem(&path(&name), unknown_field(&name, &known), None),
            }
        }
        let required = parts.iter().filter_map(|part| part.get("required")?.as_array()).flatten();
        for (name, schema) in required.filter_map(|name| known.iter().find(|(own, _)| name == *own))
        {
            if !fields.contains_key(*name) {
                self.problem(&path(name), "is missing".into(), schema.as_object());
            }
        }
    }
}

/// The field that tells a variant of an object from the others, and its value in this one.
fn tag_of(variant: &Object) -> Option<(&str, &str)> {
    let mut fields = variant.get("properties")?.as_object()?.iter();
    fields.find_map(|(name, field)| Some((name.as_str(), field.get("const")?.as_str()?)))
}

fn unknown_field(name: &str, known: &[(&String, &Value)]) -> String {
    let names = || known.iter().map(|(own, _)| own.as_str());
    let lower = name.to_ascii_lowercase();
    let overlaps = |own: &&str| {
        let own = own.to_ascii_lowercase();
        lower.len().min(own.len()) > 3 && (own.contains(&lower) || lower.contains(&own))
    };
    match nearest(name, names(), 1).first().copied().or_else(|| names().find(overlaps)) {
        Some(near) => format!("is not a field; did you mean `{near}`?"),
        None => {
            format!("is not a field; the fields are {}", names().collect::<Vec<_>>().join(", "))
        }
    }
}

/// `maxLines`, `max_lines` and `MAX-LINES` are one word.
fn same_word(a: &str, b: &str) -> bool {
    let letters = |word| {
        str::bytes(word)
            .filter(|byte| !matches!(byte, b'_' | b'-'))
            .map(|byte| byte.to_ascii_lowercase())
    };
    letters(a).eq(letters(b))
}

fn has_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || name == "integer" && !number.is_f64(),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

fn converted(value: &Value, name: &str) -> Option<Value> {
    // Some clients send every argument as text.
    let parsed = value.as_str().and_then(|text| serde_json::from_str(text).ok());
    match (value, name) {
        _ if parsed.as_ref().is_some_and(|parsed| has_type(parsed, name)) => parsed,
        (Value::Number(number), "string") => Some(number.to_string().into()),
        (Value::Number(number), "integer") => number
            .as_f64()
            .filter(|number| number.fract() == 0.0)
            .map(|number| (number as i64).into()),
        (_, "array") => Some(vec![value.clone()].into()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};
    use schemars::JsonSchema;
    use serde_json::json;

    use super::*;

    #[derive(JsonSchema)]
    #[serde(rename_all = "camelCase")]
    #[expect(dead_code)]
    struct Arguments {
        symbol: String,
        #[schemars(range(min = 1, max = 80))]
        max_lines: Option<u32>,
        #[serde(default)]
        steps: Vec<Step>,
    }

    #[derive(JsonSchema)]
    #[serde(tag = "kind", rename_all = "snake_case")]
    #[expect(dead_code)]
    enum Step {
        Move { x: i32 },
        Group { steps: Vec<Step> },
    }

    fn check(mut arguments: Value, expected: Expect) {
        let problems = conform(&mut arguments, &crate::schema::exact::<Arguments>());
        let lines: Vec<_> = problems.iter().map(ToString::to_string).collect();
        expected.assert_eq(&if lines.is_empty() {
            arguments.to_string()
        } else {
            lines.join("\n")
        });
    }

    #[test]
    fn slips_with_one_reading_are_forgiven() {
        check(
            json!({"symbol": 64, "max_lines": "500", "steps": {"kind": "Move", "x": 2.0}, "workspaceId": null}),
            expect![[r#"{"symbol":"64","maxLines":80,"steps":[{"kind":"move","x":2}]}"#]],
        );
    }

    #[test]
    fn every_bad_field_is_listed() {
        let steps =
            json!([{"kind": "jump"}, {"kind": "group", "steps": [{"kind": "move", "y": 1}]}]);
        check(
            json!({"symbl": "a", "maxLines": 0, "steps": steps}),
            expect![[r#"
            `symbl` is not a field; did you mean `symbol`?
            `maxLines` is 0 (expected integer, 1 to 80)
            `steps[0].kind` is "jump" (expected "move" or "group")
            `steps[1].steps[0].y` is not a field; did you mean `x`?
            `steps[1].steps[0].x` is missing (expected integer)
            `symbol` is missing (expected string)"#]],
        );
    }
}

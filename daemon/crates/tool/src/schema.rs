//! A tool's two schemas: the exact one that validates, and the small one that clients are shown.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::Object;

/// Every tool takes this field. The dispatcher reads it, and the tool never sees it.
pub(crate) const WORKSPACE_ID: &str = "workspaceId";

/// A field's description is listed only up to this length.
const LISTED_DESCRIPTION: usize = 60;

pub(crate) fn exact<Arguments: JsonSchema>() -> Object {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        (settings.inline_subschemas, settings.meta_schema) = (true, None);
    });
    let mut schema = settings.into_generator().into_root_schema_for::<Arguments>().to_value();
    tidy(&mut schema);
    schema["properties"][WORKSPACE_ID] = json!({"type": "string"});
    let Value::Object(mut schema) = schema else { return Object::new() };
    schema.shift_remove("description");
    schema
}

/// Drops what says nothing to a caller. A null is read as an absent field, so no type allows one.
fn tidy(schema: &mut Value) {
    let Value::Object(fields) = schema else { return };
    fields.retain(|key, value| match key.as_str() {
        "title" | "format" => false,
        "default" => !value.is_null() && value != &json!([]) && value != &json!({}),
        _ => true,
    });
    if let Some(Value::String(text)) = fields.get_mut("description") {
        *text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    }
    for (key, value) in fields.iter_mut() {
        match (key.as_str(), value) {
            ("properties" | "$defs", Value::Object(inner)) => inner.values_mut().for_each(tidy),
            ("items" | "additionalProperties", inner) => tidy(inner),
            ("oneOf" | "anyOf" | "prefixItems", Value::Array(options)) => {
                options.retain(|option| option["type"] != "null");
                options.iter_mut().for_each(tidy);
            }
            ("enum", Value::Array(words)) => words.retain(|word| !word.is_null()),
            ("type", types) => {
                if let Some([only, null]) = types.as_array().map(Vec::as_slice)
                    && null == "null"
                {
                    *types = only.clone();
                }
            }
            _ => {}
        }
    }
    if let Some([Value::Object(only)]) = alternatives(fields).map(<[Value]>::to_vec).as_deref() {
        fields.retain(|key, _| key != "oneOf" && key != "anyOf");
        for (key, value) in only {
            fields.entry(key).or_insert_with(|| value.clone());
        }
    }
}

pub(crate) fn alternatives(schema: &Object) -> Option<&[Value]> {
    schema.get("oneOf").or(schema.get("anyOf"))?.as_array().map(Vec::as_slice)
}

/// The strings that a schema allows, if it allows nothing else.
pub(crate) fn words(schema: &Object) -> Option<Vec<&str>> {
    match (schema.get("const"), schema.get("enum"), alternatives(schema)) {
        (Some(word), ..) => Some(vec![word.as_str()?]),
        (_, Some(words), _) => words.as_array()?.iter().map(Value::as_str).collect(),
        (.., Some(options)) => {
            let each: Option<Vec<_>> =
                options.iter().map(|option| words(option.as_object()?)).collect();
            Some(each?.concat())
        }
        _ => None,
    }
}

/// A schema in a few words, such as `integer, 1 to 80` or `list of string`.
pub(crate) fn describe_type(schema: &Value) -> String {
    let Value::Object(fields) = schema else { return "any value".into() };
    if let Some(words) = words(fields) {
        return words.iter().map(|word| format!("\"{word}\"")).collect::<Vec<_>>().join(" or ");
    }
    if let Some(options) = alternatives(fields) {
        let mut kinds: Vec<_> = options.iter().map(describe_type).collect();
        kinds.dedup();
        return kinds.join(" or ");
    }
    let bounds = |low: &str, high: &str, unit: &str| match (fields.get(low), fields.get(high)) {
        (Some(low), Some(high)) => format!(", {low} to {high}{unit}"),
        (Some(low), None) if low != 0 => format!(", at least {low}{unit}"),
        (None, Some(high)) => format!(", at most {high}{unit}"),
        _ => String::new(),
    };
    match schema["type"].as_str() {
        Some("array") => format!(
            "list of {}{}",
            describe_type(&schema["items"]),
            bounds("minItems", "maxItems", " items")
        ),
        Some("string") => format!("string{}", bounds("minLength", "maxLength", " characters")),
        Some(name) => format!("{name}{}", bounds("minimum", "maximum", "")),
        None if fields.contains_key("$ref") => "object".into(),
        None => "any value".into(),
    }
}

/// One row for each field of an object's schema: its name, type, default and description.
pub fn describe_fields(schema: &Object) -> Vec<FieldDescription> {
    let required = schema.get("required").and_then(Value::as_array);
    let fields = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    let describe = |(name, field): (&String, &Value)| {
        let choices = field.as_object().and_then(alternatives).into_iter().flatten();
        let choices = choices.filter_map(|choice| {
            Some(format!("`{}`: {}", choice["const"].as_str()?, choice["description"].as_str()?))
        });
        let sentences: Vec<_> =
            field["description"].as_str().map(String::from).into_iter().chain(choices).collect();
        FieldDescription {
            name: name.clone(),
            expected: describe_type(field),
            required: required.is_some_and(|names| names.iter().any(|own| own == name)),
            default: field.get("default").cloned(),
            description: sentences.join(" "),
        }
    };
    fields.filter(|(name, _)| *name != WORKSPACE_ID).map(describe).collect()
}

pub struct FieldDescription {
    pub name: String,
    pub expected: String,
    pub required: bool,
    pub default: Option<Value>,
    pub description: String,
}

/// A plain object of plain fields. Several clients refuse anything richer, and every agent pays
/// for each byte, so deep shapes are only named here.
pub(crate) fn listed(exact: &Object) -> Object {
    let fields = exact["properties"].as_object().into_iter().flatten();
    let properties: Object =
        fields.map(|(name, field)| (name.clone(), listed_field(field))).collect();
    let mut schema = Object::from_iter([
        ("type".into(), "object".into()),
        ("properties".into(), properties.into()),
    ]);
    schema.extend(exact.get("required").map(|required| ("required".into(), required.clone())));
    schema
}

fn listed_field(field: &Value) -> Value {
    let mut listed = loose(field);
    let sentence =
        field["description"].as_str().map(|text| text.split(". ").next().unwrap_or(text));
    if let Some(sentence) = sentence.filter(|sentence| sentence.len() <= LISTED_DESCRIPTION) {
        listed["description"] = sentence.trim_end_matches('.').into();
    }
    listed
}

fn loose(schema: &Value) -> Value {
    let fields = schema.as_object();
    if let Some(words) = fields.and_then(words) {
        return json!({"type": "string", "enum": words});
    }
    match (schema["type"].as_str(), fields.and_then(alternatives)) {
        (Some("array"), _) => json!({"type": "array", "items": loose(&schema["items"])}),
        (Some(name), _) => json!({"type": name}),
        (None, Some([first, ..])) => loose(first),
        _ => json!({"type": "object"}),
    }
}

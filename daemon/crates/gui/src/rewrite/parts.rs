//! A helper and its parts as callers write them.

use std::collections::BTreeMap;

use hoi4d_tool::{Object, rename_field};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Helper {
    pub(super) root: Part,
    #[serde(default)]
    pub(super) templates: BTreeMap<String, Part>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Arrangement {
    #[default]
    Element,
    Raw,
    Template,
    Anchor,
    Row,
    Column,
    Stack,
    Grid,
    Card,
    Tabs,
    ScrollList,
    TargetRow,
    Meter,
    StatusPanel,
    Modal,
    Overlay,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Part {
    pub(super) kind: Option<Arrangement>,
    pub(super) name: Option<String>,
    pub(super) r#type: Option<String>,
    pub(super) x: Option<f32>,
    pub(super) y: Option<f32>,
    pub(super) width: Option<f32>,
    pub(super) height: Option<f32>,
    pub(super) gap: Option<f32>,
    pub(super) padding: Option<f32>,
    #[schemars(range(min = 1))]
    pub(super) columns: Option<usize>,
    pub(super) orientation: Option<String>,
    pub(super) sprite: Option<String>,
    pub(super) text: Option<String>,
    pub(super) font: Option<String>,
    /// A meter's variable.
    pub(super) value: Option<String>,
    /// A scroll list's array.
    pub(super) array: Option<String>,
    pub(super) template: Option<String>,
    pub(super) source: Option<String>,
    pub(super) fields: Object,
    pub(super) children: Vec<Part>,
    #[serde(flatten)]
    pub(super) behaviour: Behaviour,
}

/// What an element does. An empty text removes an entry.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Behaviour {
    pub(super) on_click: Option<String>,
    on_right_click: Option<String>,
    pub(super) visible: Option<String>,
    pub(super) enabled: Option<String>,
    pub(super) properties: Option<String>,
    pub(super) dynamic_list: Option<String>,
}

/// An entry of a scripted GUI: its section, its key and what is in its braces.
pub(super) type Entry = (&'static str, String, String);

impl Behaviour {
    pub(super) fn entries(&self, element: &str) -> Vec<Entry> {
        let all = [
            ("effects", "_click", &self.on_click),
            ("effects", "_right_click", &self.on_right_click),
            ("triggers", "_visible", &self.visible),
            ("triggers", "_click_enabled", &self.enabled),
            ("properties", "", &self.properties),
            ("dynamic_lists", "", &self.dynamic_list),
        ];
        let entry = |(section, ending, body): (_, _, &Option<String>)| {
            Some((section, format!("{element}{ending}"), body.clone()?))
        };
        all.into_iter().filter_map(entry).collect()
    }
}

pub(super) fn shorthands(helper: &mut Value) {
    if helper.is_object() && helper.get("root").is_none() {
        *helper = json!({"root": helper.take()});
    }
    let Value::Object(helper) = helper else { return };
    helper.retain(|key, _| key != "version" && key != "schemaVersion");
    if let Some(Value::Array(list)) = helper.get("templates") {
        let named = |it: &Value| {
            Some((it.get("id")?.as_str()?.to_string(), it.get("root").unwrap_or(it).clone()))
        };
        if let Some(map) = list.iter().map(named).collect::<Option<Object>>() {
            helper["templates"] = map.into();
        }
    }
    helper.get_mut("root").and_then(Value::as_object_mut).into_iter().for_each(spell_out);
    let templates = helper.get_mut("templates").and_then(Value::as_object_mut);
    templates
        .into_iter()
        .flat_map(|it| it.values_mut())
        .filter_map(Value::as_object_mut)
        .for_each(spell_out);
}

pub(super) fn spell_out(part: &mut Object) {
    for (other, own) in
        [("id", "name"), ("elementType", "type"), ("raw", "source"), ("templateId", "template")]
    {
        rename_field(part, &[other], own);
    }
    part.shift_remove("id");
    let children = part.get_mut("children").and_then(Value::as_array_mut);
    children.into_iter().flatten().filter_map(Value::as_object_mut).for_each(spell_out);
}

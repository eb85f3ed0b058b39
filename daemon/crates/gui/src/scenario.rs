//! What a caller says about the screen and the game's state.

use std::collections::BTreeMap;

use hoi4d_tool::{Object, rename_field};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) const HELP: &str = include_str!("scenario.md");

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Scenario {
    #[serde(flatten)]
    pub(crate) facts: hoi4d_eval::Scenario,
    pub(crate) resolution: Option<Screen>,
    #[schemars(range(min = 0.25, max = 4.0))]
    pub(crate) ui_scale: Option<f32>,
    pub(crate) ui_state: Option<State>,
    pub(crate) unknown: Option<Unknown>,
    pub(crate) language: Option<String>,
    #[schemars(range(min = 0))]
    pub(crate) animation_time_seconds: Option<f32>,
    pub(crate) values: Object,
    pub(crate) lists: Object,
    pub(crate) localisation: BTreeMap<String, String>,
    pub(crate) element_states: BTreeMap<String, State>,
    pub(crate) scroll_offsets: BTreeMap<String, f32>,
    pub(crate) gui_costs: BTreeMap<String, f64>,
    pub(crate) script_costs: BTreeMap<String, f64>,
    pub(crate) expectations: Expectations,
    /// With its number among those that were generated.
    #[serde(skip)]
    pub(crate) generator: Option<(Generator, u64)>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Screen {
    #[schemars(range(min = 320, max = 16384))]
    pub(crate) width: u32,
    #[schemars(range(min = 200, max = 16384))]
    pub(crate) height: u32,
    #[schemars(range(min = 0.25, max = 4.0))]
    pub(crate) ui_scale: Option<f32>,
}

impl Screen {
    pub(crate) const fn new(width: u32, height: u32) -> Screen {
        Screen { width, height, ui_scale: None }
    }

    pub(crate) fn scale(self) -> f32 {
        self.ui_scale.unwrap_or(1.0)
    }

    /// In the units of a `.gui` file.
    pub(crate) fn rect(self) -> hoi4d_scene::Rect {
        hoi4d_scene::Rect::new(0.0, 0.0, self.width as f32, self.height as f32)
            .scaled(1.0 / self.scale())
    }

    pub(crate) fn label(self) -> String {
        let scale =
            if self.scale() == 1.0 { String::new() } else { format!(" at {}", self.scale()) };
        format!("{}x{}{scale}", self.width, self.height)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum State {
    #[default]
    Normal,
    Hover,
    Selected,
    Locked,
    Disabled,
    Warning,
    Active,
    Completed,
    EmptyList,
    FullList,
    MinimumValue,
    MaximumValue,
    LongText,
    MissingLocalisation,
}

/// What a picture does about a condition that the scenario leaves open.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Unknown {
    #[default]
    Assume,
    Show,
    Hide,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Expectations {
    pub(crate) visible: Vec<String>,
    pub(crate) hidden: Vec<String>,
    pub(crate) contained_by: BTreeMap<String, String>,
    pub(crate) centered_on: BTreeMap<String, String>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Generator {
    pub(crate) enabled: bool,
    #[schemars(range(min = 1, max = 16))]
    pub(crate) count: u64,
    pub(crate) seed: Value,
    pub(crate) numeric_minimum: f64,
    pub(crate) numeric_maximum: f64,
    #[schemars(range(max = 1000))]
    pub(crate) list_rows_minimum: usize,
    #[schemars(range(max = 1000))]
    pub(crate) list_rows_maximum: usize,
    #[schemars(range(min = 0, max = 1))]
    pub(crate) true_probability: f64,
    pub(crate) text_samples: Vec<String>,
}

impl Default for Generator {
    fn default() -> Generator {
        Generator {
            enabled: true,
            count: 1,
            seed: Value::Null,
            numeric_minimum: 0.0,
            numeric_maximum: 100.0,
            list_rows_minimum: 1,
            list_rows_maximum: 5,
            true_probability: 0.7,
            text_samples: Vec::new(),
        }
    }
}

impl Scenario {
    pub(crate) fn screen(&self) -> Screen {
        let screen = self.resolution.unwrap_or(Screen::new(1920, 1080));
        Screen { ui_scale: screen.ui_scale.or(self.ui_scale), ..screen }
    }

    pub(crate) fn state(&self) -> State {
        self.ui_state.unwrap_or_default()
    }

    pub(crate) fn titled(mut self, title: String) -> Scenario {
        self.facts.id.get_or_insert(title);
        self
    }

    pub(crate) fn title(&self) -> &str {
        self.facts.id.as_deref().unwrap_or("scenario")
    }

    /// A copy that differs in something, and is named for that.
    pub(crate) fn varied(&self, title: String, change: impl FnOnce(&mut Scenario)) -> Scenario {
        let mut varied = self.clone();
        varied.facts.id = Some(title);
        change(&mut varied);
        varied
    }
}

/// The arguments that choose scenarios.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Scenarios {
    pub(crate) scenario: Option<Scenario>,
    #[serde(default)]
    #[schemars(length(max = 32))]
    related_scenarios: Vec<Scenario>,
    generated_scenarios: Option<Generator>,
}

impl Scenarios {
    /// The main one first. Generated ones take its place.
    pub(crate) fn all(self) -> Vec<Scenario> {
        let main = self.scenario.unwrap_or_default();
        let mut all = match self.generated_scenarios.filter(|it| it.enabled) {
            None => vec![main],
            Some(generator) => (1..=generator.count)
                .map(|number| {
                    let generator = Some((generator.clone(), number));
                    main.varied(format!("generated {number}"), |it| it.generator = generator)
                })
                .collect(),
        };
        let related = self.related_scenarios.into_iter().zip(1..);
        all.extend(related.map(|(it, number)| it.titled(format!("related {number}"))));
        all
    }
}

/// For each tool's shorthands.
pub(crate) fn shorthands(arguments: &mut Object) {
    rename_field(arguments, &["window", "name", "scriptedGui"], "windowName");
    if let Some(language) = arguments.shift_remove("language")
        && let Value::Object(scenario) = arguments.entry("scenario").or_insert(json!({}))
    {
        scenario.entry("language").or_insert(language);
    }
    for (key, value) in arguments {
        match (&**key, value) {
            ("scenario" | "comparisonScenario", Value::Object(one)) => spell_out(one),
            ("relatedScenarios", Value::Array(all)) => {
                all.iter_mut().filter_map(Value::as_object_mut).for_each(spell_out)
            }
            ("resolutions", Value::Array(all)) => all.iter_mut().for_each(spell_out_screen),
            _ => {}
        }
    }
}

fn spell_out_screen(screen: &mut Value) {
    if let Some((width, height)) = screen.as_str().and_then(|it| it.split_once('x')) {
        *screen = json!({"width": width, "height": height});
    }
}

/// Turns the maps that are only other spellings into `state` and `values`.
fn spell_out(scenario: &mut Object) {
    if scenario.get("state").is_some_and(Value::is_string) {
        rename_field(scenario, &["state"], "uiState");
    }
    scenario.get_mut("resolution").into_iter().for_each(spell_out_screen);
    if let Some(tag) = scenario.get_mut("country").and_then(|it| it.as_object_mut()?.remove("tag"))
    {
        scenario.entry("actor").or_insert(tag);
    }
    if scenario.get("country").is_some_and(Value::is_string) {
        rename_field(scenario, &["country"], "actor");
    }
    for (from, to, prefix, suffix) in [
        ("flags", "state", "flag.", ""),
        ("variables", "values", "", ""),
        ("country", "values", "", ""),
        ("stateValues", "values", "", ""),
        ("scriptedGui", "values", "", ""),
        ("visibility", "values", "", ".visible"),
        ("selectedFrames", "values", "", ".frame"),
    ] {
        if scenario.get(from).is_some_and(Value::is_object)
            && let Some(Value::Object(map)) = scenario.shift_remove(from)
            && let Value::Object(into) = scenario.entry(to).or_insert(json!({}))
        {
            into.extend(map.into_iter().map(|(key, it)| (format!("{prefix}{key}{suffix}"), it)));
        }
    }
}

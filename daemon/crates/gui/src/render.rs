//! `gui_render`: a window as the game shows it, alone or beside its variants.

use hoi4d_eval::{SCENARIO_HELP, Truth};
use hoi4d_scene::{Art, Output, Picture, Scene};
use hoi4d_tool::{
    Context, Diagnostic, Reply, Severity, Tool, ToolError, merge, rename_field, tidy,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::draw::{self, View};
use crate::inspect::{element_named, summary};
use crate::layout::Layout;
use crate::problems::Problems;
use crate::scenario::{self, Scenario, Scenarios, Screen, State};
use crate::window::Window;
use crate::{FAMILY, GUI_NOTHING_VISIBLE, report};

const FINDINGS_SHOWN: usize = 6;
/// A picture smaller than this is enlarged, so that its text can be read.
const SMALL_SIDE: f32 = 400.0;

pub(crate) fn tool() -> Tool {
    let description = "Draw a window without launching the game; windowName is enough. A scenario sets \
        variables, flags and lists. Further scenarios, states and resolutions are drawn side by side.";
    Tool::new(FAMILY, "gui_render", description, render)
        .example(r#"{"windowName": "fen_pumps_window"}"#)
        .example(
            r#"{"windowName": "fen_pumps_window", "scenario": {"values": {"fen_polders": 1}}, "comparisonScenario": {"values": {"fen_polders": 4}}, "overlay": true}"#,
        )
        .topic("scenario", scenario::HELP)
        .topic("facts", SCENARIO_HELP)
        .shorthands(|arguments| {
            scenario::shorthands(arguments);
            Output::shorthands(arguments);
            rename_field(arguments, &["annotate", "annotated"], "overlay");
        })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    /// A container or a scripted GUI.
    window_name: String,
    #[serde(flatten)]
    scenarios: Scenarios,
    comparison_scenario: Option<Scenario>,
    #[serde(default)]
    #[schemars(length(max = 14))]
    states: Vec<State>,
    /// Each is {width, height, uiScale}.
    #[serde(default)]
    #[schemars(length(max = 16))]
    resolutions: Vec<Screen>,
    /// Add names and click regions.
    overlay: Option<bool>,
    /// Crop to this element.
    element: Option<String>,
    #[serde(default)]
    outputs: Vec<Output>,
}

fn render(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let Arguments { window_name, comparison_scenario, states, resolutions, element, .. } =
        arguments;
    let window = Window::find(context.snapshot, &window_name)?;
    let mut scenarios = arguments.scenarios.all();
    let main = scenarios[0].clone();
    scenarios.extend(comparison_scenario.iter().map(|it| it.clone().titled("comparison".into())));
    for &state in states.iter().filter(|&&it| it != main.state()) {
        let title = json!(state).as_str().unwrap_or_default().into();
        scenarios.push(main.varied(title, |it| it.ui_state = Some(state)));
    }
    let first_screen = scenarios.len();
    for screen in resolutions {
        scenarios.push(main.varied(screen.label(), |it| it.resolution = Some(screen)));
    }

    let art = Art::in_language(context.snapshot, main.language.as_deref())?;
    let mut reply = Reply::ok("GUI_RENDERED", json!({}));
    let (mut scenes, mut findings, mut panels) = (Vec::new(), Vec::new(), Vec::new());
    let mut first_shown = Vec::new();
    for (number, scenario) in scenarios.iter().enumerate() {
        context.check_cancelled()?;
        let is_foreign = scenario.language.is_some() && scenario.language != main.language;
        let foreign = is_foreign
            .then(|| Art::in_language(context.snapshot, scenario.language.as_deref()))
            .transpose()?;
        let art = foreign.as_ref().unwrap_or(&art);
        let layout = Layout::of(&window, scenario, art)?;
        let found = Problems::of(&window, &layout, scenario, art)?;
        let shown: Vec<_> = layout
            .elements
            .iter()
            .filter(|it| it.is_shown)
            .map(|it| it.element.name.clone())
            .collect();
        if number == 0 {
            reply.data = json!({"window": summary(context, &window, &layout), "fidelity": layout.fidelity(8)});
            (findings, first_shown) = (found, shown);
        } else {
            report::add_from(&mut findings, found, scenario.title());
            let (now, before) =
                (difference(&shown, &first_shown), difference(&first_shown, &shown));
            panels.push(tidy(json!({"id": scenario.title(), "alsoShows": now, "hides": before})));
        }
        let closed = (layout.is_open == Truth::No).then(|| {
            "The scripted GUI's `visible` is false, so the game would not show the window".into()
        });
        if let Some(why) =
            draw::why_empty(&layout).or(closed).filter(|_| reply.diagnostics.len() < 4)
        {
            let message =
                if scenarios.len() == 1 { why } else { format!("{why} (in {})", scenario.title()) };
            reply.diagnostics.push(Diagnostic::new(
                GUI_NOTHING_VISIBLE.name,
                Severity::Warning,
                message,
            ));
        }
        let crop = match &element {
            Some(name) if number == 0 => Some(element_named(&layout, name)?.rect),
            Some(name) => element_named(&layout, name).ok().map(|it| it.rect),
            None => None,
        };
        let view = View {
            has_overlay: arguments.overlay == Some(true),
            is_whole: number >= first_screen,
            crop,
        };
        let title = if scenarios.len() == 1 { window.name() } else { scenario.title() };
        scenes.push(draw::scene(art, &layout, title, view));
    }
    // The picture's own list names what is missing.
    let mut findings = report::ranked(findings);
    merge(&mut reply.data, report::expectations(&scenarios, &findings));
    findings.retain(|it| {
        it.severity != Severity::Info || it.rule.category != hoi4d_tool::Category::Reference
    });
    merge(&mut reply.data, report::summary(&findings, FINDINGS_SHOWN));
    merge(&mut reply.data, json!({"panels": (!panels.is_empty()).then_some(panels)}));
    attach(&mut reply, &art, window.name(), scenes, &arguments.outputs)?;
    Ok(reply)
}

/// The first few names that only the first list has.
fn difference(names: &[std::sync::Arc<str>], others: &[std::sync::Arc<str>]) -> Option<Value> {
    let mut seen: hashbrown::HashSet<_> = others.iter().collect();
    let own: Vec<_> = names.iter().filter(|it| seen.insert(it)).take(6).collect();
    (!own.is_empty()).then(|| json!(own))
}

/// One scene as it is, or several side by side.
pub(crate) fn attach(
    reply: &mut Reply,
    art: &Art<'_>,
    name: &str,
    mut scenes: Vec<Scene>,
    outputs: &[Output],
) -> Result<(), ToolError> {
    let scene = if scenes.len() == 1 { scenes.remove(0) } else { Scene::panels(art, name, scenes) };
    let zoom = if scene.bounds.width.max(scene.bounds.height) < SMALL_SIDE { 2.0 } else { 1.0 };
    Picture { zoom, ..Picture::of(&scene) }.attach(reply, art, name, outputs)
}

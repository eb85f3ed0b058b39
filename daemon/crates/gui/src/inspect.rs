//! `gui_inspect`: the windows, or one window's elements, links and findings.

use hoi4d_eval::{SCENARIO_HELP, Truth};
use hoi4d_rules::Kind;
use hoi4d_scene::{Art, Rect, plain};
use hoi4d_syntax::nearest;
use hoi4d_tool::{
    Context, Defined, Page, Reply, Tool, ToolError, json_size, merge, rename_field, shortened, tidy,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::binding::{Binding, Role};
use crate::layout::{Laid, Layout};
use crate::problems::{self, Problems};
use crate::scenario::{self, Scenarios};
use crate::window::Window;
use crate::{FAMILY, GUI_ELEMENT_NOT_FOUND, report};

const TEXT_SHOWN: usize = 60;
const FINDINGS_SHOWN: usize = 8;
/// What a page of a list may take, unless the caller gives a limit.
const PAGE_BYTES: usize = 4500;

pub(crate) fn tool() -> Tool {
    let description = "List scripted GUIs and windows, or inspect one: elements with their rectangles, \
        sprites, texts and handlers, and findings such as dead buttons, overflow and clipping.";
    Tool::new(FAMILY, "gui_inspect", description, inspect)
        .example("{}")
        .example(r#"{"windowName": "fen_pumps_window"}"#)
        .example(r#"{"windowName": "fen_pumps_window", "element": "fen_pumps_drain"}"#)
        .topic("scenario", scenario::HELP)
        .topic("facts", SCENARIO_HELP)
        .shorthands(|arguments| {
            scenario::shorthands(arguments);
            rename_field(arguments, &["elementName"], "element");
        })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    /// A container or a scripted GUI.
    window_name: Option<String>,
    /// One element, with its links.
    element: Option<String>,
    /// What to page through. Without `windowName`, `windows` adds those that no scripted GUI drives.
    list: Option<List>,
    #[serde(flatten)]
    scenarios: Scenarios,
    offset: Option<usize>,
    #[schemars(range(min = 1, max = 200))]
    limit: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum List {
    Elements,
    Findings,
    Windows,
}

fn inspect(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let Arguments { window_name, element, list, scenarios, offset, limit } = arguments;
    let put = |data: &mut Value, name, all: Vec<Value>| {
        let (offset, mut bytes) = (offset.unwrap_or(0), 0);
        let fitting = all.iter().skip(offset).take_while(|it| {
            bytes += json_size(it);
            bytes < PAGE_BYTES
        });
        let limit = limit.unwrap_or(fitting.count().max(1));
        Page::of(all, offset, limit).put(data, name);
    };
    let Some(name) = window_name else {
        let mut data = json!({});
        put(&mut data, "windows", windows(context, list == Some(List::Windows))?);
        return Ok(Reply::ok("GUI_INSPECTED", data));
    };
    let (window, scenarios) = (Window::find(context.snapshot, &name)?, scenarios.all());
    let art = Art::in_language(context.snapshot, scenarios[0].language.as_deref())?;
    let layout = Layout::of(&window, &scenarios[0], &art)?;
    let mut findings = Problems::of(&window, &layout, &scenarios[0], &art)?;
    if layout.is_on_screen && findings.iter().all(|it| it.rule != problems::GUI_RESOLUTION_DRIFT) {
        findings.extend(Problems::on_other_screens(&window, &scenarios[0], &art)?);
    }
    for scenario in &scenarios[1..] {
        context.check_cancelled()?;
        let art = Art::in_language(context.snapshot, scenario.language.as_deref())?;
        let more = Problems::of(&window, &Layout::of(&window, scenario, &art)?, scenario, &art)?;
        report::add_from(&mut findings, more, scenario.title());
    }
    let mut findings = report::ranked(findings);

    let mut data = json!({"window": summary(context, &window, &layout)});
    let mut elements: Vec<_> = layout.elements.iter().collect();
    if let Some(name) = &element {
        let laid = element_named(&layout, name)?;
        data["element"] = detail(context, laid)?;
        elements.retain(|it| layout.holders(it).any(|holder| std::ptr::eq(holder, laid)));
        findings.retain(|it| *it.subject == *laid.element.name);
    }
    let is_first_page = offset.is_none_or(|it| it == 0);
    if list == Some(List::Findings) {
        put(&mut data, "findings", findings.iter().map(report::shown).collect());
    } else {
        elements.retain(|it| element.is_some() || !it.repeats());
        put(&mut data, "elements", elements.into_iter().map(row).collect());
        if is_first_page {
            merge(&mut data, report::summary(&findings, FINDINGS_SHOWN));
        }
    }
    if is_first_page && element.is_none() {
        data["fidelity"] = layout.fidelity(4);
    }
    merge(&mut data, report::expectations(&scenarios, &findings));
    Ok(Reply::ok("GUI_INSPECTED", data))
}

/// The mod's windows, or with `all`, every layer's. Those of scripted GUIs come first.
fn windows(context: &Context<'_>, all: bool) -> Result<Vec<Value>, ToolError> {
    let (snapshot, mut rows) = (context.snapshot, Vec::new());
    let mut bindings = Binding::all(snapshot)?;
    bindings.retain(|it| all || it.file.is_in_mod());
    for binding in &bindings {
        let mut row =
            json!({"name": binding.window, "scriptedGui": binding.id, "context": binding.context});
        match snapshot.definition(Kind::GUI, &binding.window) {
            Some(window) => merge(&mut row, place(context, window.file, window.line())),
            None => row["missing"] = true.into(),
        }
        rows.push(row);
    }
    let mut others: Vec<_> = snapshot.definitions(Kind::GUI).collect();
    others.retain(|it| {
        (all || bindings.is_empty() && it.file.is_in_mod())
            && bindings.iter().all(|own| own.window != it.id())
    });
    others.sort_by_key(|it| std::cmp::Reverse(it.file.load_order()));
    for window in others {
        let mut row = json!({"name": window.id()});
        merge(&mut row, place(context, window.file, window.line()));
        rows.push(row);
    }
    Ok(rows)
}

fn place(context: &Context<'_>, file: hoi4d_index::SourceFile<'_>, line: u32) -> Value {
    let mut place = json!(context.cite(file));
    place["line"] = line.into();
    place
}

pub(crate) fn summary(context: &Context<'_>, window: &Window<'_>, layout: &Layout<'_>) -> Value {
    let root = &layout.elements[0];
    let mut summary = json!({"name": window.name()});
    merge(&mut summary, place(context, root.file, root.element.line));
    let logic = window.binding.as_ref().map(|binding| {
        let mut logic = json!({"id": binding.id, "context": binding.context});
        merge(&mut logic, place(context, binding.file, binding.line));
        merge(
            &mut logic,
            json!({"parent": window.parent_name(binding).or(binding.parent_token.as_deref())}),
        );
        logic
    });
    let is_rival = |it: &&Binding<'_>| {
        root.element.is_named(&it.window)
            && window.binding.as_ref().is_some_and(|own| own.id != it.id)
    };
    let rivals: Vec<_> =
        window.bindings.iter().filter(is_rival).map(|it| &it.id).take(10).collect();
    let categories: Vec<_> = window.categories().into_iter().take(10).map(|it| it.id()).collect();
    let more = json!({
        "sourceHash": root.file.file().hash.map(|it| it.to_string()),
        "rect": numbers(root.rect),
        "resolution": layout.screen.label(),
        "visible": layout.is_open,
        "elementCount": layout.elements.len(),
        "scriptedGui": logic,
        "otherScriptedGuis": (!rivals.is_empty()).then_some(rivals),
        "decisionCategories": (!categories.is_empty()).then_some(categories),
    });
    merge(&mut summary, more);
    summary
}

pub(crate) fn element_named<'a, 'b>(
    layout: &'b Layout<'a>,
    name: &str,
) -> Result<&'b Laid<'a>, ToolError> {
    layout.elements.iter().find(|it| it.element.is_named(name)).ok_or_else(|| {
        let message = format!("`{}` has no element `{name}`", layout.elements[0].element.name);
        let near = nearest(name, layout.elements.iter().map(|it| &*it.element.name), 4);
        ToolError::new(GUI_ELEMENT_NOT_FOUND, message).suggest(near)
    })
}

/// x, y, width and height.
fn numbers(rect: Rect) -> Value {
    json!([rect.x, rect.y, rect.width, rect.height].map(|it| it.round() as i64))
}

pub(crate) fn row(laid: &Laid<'_>) -> Value {
    let element = &laid.element;
    let handlers = laid.binding.iter().flat_map(|it| it.handlers_of(&element.name));
    let handlers: Vec<_> = handlers
        .map(|it| match it.role {
            Role::Property => "properties",
            Role::List => "dynamic_list",
            Role::Unattached => "unattached",
            _ => it.key[element.name.len()..].trim_start_matches('_'),
        })
        .collect();
    let text = laid.text.as_ref().map(|it| plain(&it.text));
    tidy(json!({
        "name": element.name,
        "type": element.kind.name(),
        "depth": laid.depth,
        "line": element.line,
        "rect": numbers(laid.rect),
        "guessed": (!laid.is_measured).then_some(true),
        "row": laid.row,
        "sprite": laid.sprite.as_ref().map(|it| &it.0),
        "text": text.as_ref().map(|it| shortened(it, TEXT_SHOWN)),
        "visible": (laid.visible != Truth::Yes).then_some(&laid.visible),
        "drawn": (laid.visible.known().is_none()).then_some(laid.is_shown),
        "enabled": (laid.enabled != Truth::Yes).then_some(&laid.enabled),
        "script": (!handlers.is_empty()).then_some(handlers),
    }))
}

fn detail(context: &Context<'_>, laid: &Laid<'_>) -> Result<Value, ToolError> {
    let (element, snapshot) = (&laid.element, context.snapshot);
    let mut detail = row(laid);
    merge(&mut detail, json!(context.cite(laid.file)));
    let named = [
        (Kind::SPRITE, laid.sprite.as_ref().map(|it| &it.0)),
        (Kind::FONT, element.font.as_ref()),
        (Kind::LOCALISATION, element.text.as_ref()),
        (Kind::LOCALISATION, element.tooltip.as_ref()),
    ];
    let links = named.into_iter().filter_map(|(kind, id)| snapshot.definition(kind, id?));
    let mut script = Vec::new();
    if let Some(binding) = &laid.binding {
        for handler in binding.handlers_of(&element.name) {
            let text =
                binding.body(handler).text().split_whitespace().collect::<Vec<_>>().join(" ");
            let mut entry = place(context, binding.file, handler.place.1);
            entry["text"] = shortened(&text, 600).into();
            script.push(entry);
        }
    }
    let more = json!({
        "span": [element.span.start, element.span.end],
        "frame": laid.frame,
        "font": element.font,
        "textKey": element.text,
        "text": laid.text.as_ref().map(|it| shortened(&it.text, 2000)),
        "textRect": laid.text.as_ref().map(|it| numbers(it.rect)),
        "tooltip": element.tooltip,
        "clip": laid.clip.map(numbers),
        "textures": laid.sprite.as_ref().map(|it| &it.1.textures),
        "unknownBecause": laid.visible.reason().or(laid.enabled.reason()),
        "links": links.map(|it| Defined::of(context, it)).collect::<Vec<_>>(),
        "script": (!script.is_empty()).then_some(script),
    });
    merge(&mut detail, more);
    Ok(detail)
}

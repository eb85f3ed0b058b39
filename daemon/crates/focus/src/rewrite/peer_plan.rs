//! Turns a plan written for hoi4-agent-tools into ours, before it is validated. Whatever has an
//! unexpected shape is left as it is, for validation to report.

use hoi4d_edit::script_value;
use hoi4d_tool::{Object, rename_field};
use serde_json::Value;

/// What steers only that server's planner, pictures and checks.
pub(super) const IGNORED: &[&str] = &[
    "answerBeforeCheck",
    "horizontalSpacing",
    "verticalSpacing",
    "padding",
    "reviewScale",
    "placement.allowShift",
    "plan.branchGroups",
    "plan.laneGroups",
    "plan.entryFocusIds",
    "plan.provenance",
    "plan.continuousFocusPaletteIds",
    "plan.continuousFocusIds",
    "plan.focuses.branchId",
    "plan.focuses.laneId",
    "plan.focuses.preferredX",
    "plan.focuses.preferredY",
    "plan.focuses.visibility",
    "plan.focuses.convergence",
    "plan.focuses.sharedSupport",
    "plan.focuses.links",
    "plan.focuses.sourceLocation",
];

pub(super) fn shorthands(arguments: &mut Object) {
    let Some(Value::Object(plan)) = arguments.get_mut("plan") else { return };
    plan.shift_remove("schemaVersion");
    if let Some(assignment) = plan.shift_remove("countryAssignment") {
        set(plan, "country", raw(&assignment["raw"]).map(Value::from));
        set(plan, "countryTags", assignment.get("countryTags").cloned());
    }
    let mut script = passthrough(plan);
    if let Some(position) = plan.shift_remove("initialShowPosition") {
        let by_focus =
            position["focus"].as_str().map(|id| format!("{{ focus = {} }}", script_value(id)));
        let by_cell = position["x"]
            .as_f64()
            .zip(position["y"].as_f64())
            .map(|(x, y)| format!("{{ x = {x} y = {y} }}"));
        script.extend(
            raw(&position)
                .or(by_focus)
                .or(by_cell)
                .map(|it| format!("initial_show_position = {it}")),
        );
    }
    add_script(plan, script);
    let focuses = plan.get_mut("focuses").and_then(Value::as_array_mut).into_iter().flatten();
    focuses.filter_map(Value::as_object_mut).for_each(focus);
}

fn focus(focus: &mut Object) {
    rename_field(focus, &["availability"], "available");
    rename_field(focus, &["filters"], "searchFilters");
    focus.retain(|key, value| {
        key != "searchFilters" || value.as_array().is_none_or(|all| !all.is_empty())
    });
    if let Some(ai) = focus.shift_remove("ai") {
        set(focus, "aiWillDo", raw(&ai["raw"]).map(Value::from));
    }
    for key in ["available", "bypass", "allowBranch", "completionReward"] {
        set(focus, key, focus.get(key).and_then(raw).map(Value::from));
    }
    let groups = focus.get("prerequisites").and_then(|it| it["groups"].as_array());
    let groups =
        groups.map(|groups| groups.iter().map(|group| group["focusIds"].clone()).collect());
    set(focus, "prerequisites", groups);
    if let Some(position) = focus.shift_remove("position") {
        let keys: &[&str] = match position["mode"] == "auto" {
            true => &["preferredX", "preferredY"],
            false => &["x", "y", "relativeTo", "pinned"],
        };
        keys.iter().for_each(|key| set(focus, key, position.get(key).cloned()));
    }
    let mut script = passthrough(focus);
    for icon in take_list(focus, "icons") {
        let sprite = script_value(icon["sprite"].as_str().unwrap_or_default());
        script.push(match raw(&icon["trigger"]) {
            Some(trigger) => format!("icon = {{\ntrigger = {trigger}\nvalue = {sprite}\n}}"),
            None => format!("icon = {sprite}"),
        });
    }
    if let Some(keys) = focus.shift_remove("localisation") {
        let title =
            keys["titleKey"].as_str().filter(|&key| focus.get("id").is_none_or(|id| id != key));
        script.extend(title.map(|key| format!("text = {}", script_value(key))));
    }
    take_list(focus, "routeLocks").iter().for_each(|lock| route_lock(focus, lock));
    add_script(focus, script);
}

/// A lock is a condition on completed focuses, in `available` unless it names `allow_branch`.
fn route_lock(focus: &mut Object, lock: &Value) {
    let tests = |list: &str, joiner: &str| {
        let ids = lock[list].as_array().into_iter().flatten().filter_map(Value::as_str);
        let tests: String =
            ids.map(|id| format!("has_completed_focus = {} ", script_value(id))).collect();
        (!tests.is_empty()).then(|| format!("{joiner} = {{ {tests}}}"))
    };
    let key = if lock["field"] == "allow_branch" { "allowBranch" } else { "available" };
    let own = focus.get(key).and_then(Value::as_str).map(|text| {
        let text = text.trim();
        text.strip_prefix('{').and_then(|it| it.strip_suffix('}')).unwrap_or(text).to_string()
    });
    let required = tests("requiredFocusIds", if lock["mode"] == "any" { "OR" } else { "AND" });
    let all: Vec<_> =
        [own, required, tests("excludedFocusIds", "NOT")].into_iter().flatten().collect();
    set(focus, key, (!all.is_empty()).then(|| all.join("\n").into()));
}

fn raw(block: &Value) -> Option<String> {
    block["text"].as_str().map(Into::into)
}

fn set(object: &mut Object, key: &str, value: Option<Value>) {
    object.extend(value.map(|value| (key.into(), value)));
}

fn take_list(object: &mut Object, key: &str) -> Vec<Value> {
    let list = object.get_mut(key).and_then(Value::as_array_mut).map(std::mem::take);
    list.inspect(|_| drop(object.shift_remove(key))).unwrap_or_default()
}

fn passthrough(object: &mut Object) -> Vec<String> {
    take_list(object, "rawPassthrough").iter().filter_map(raw).collect()
}

fn add_script(object: &mut Object, mut lines: Vec<String>) {
    if !lines.is_empty() {
        lines.extend(object.get("script").and_then(Value::as_str).map(String::from));
        object.insert("script".into(), lines.join("\n").into());
    }
}

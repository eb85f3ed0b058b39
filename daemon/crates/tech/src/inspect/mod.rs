//! `tech_inspect`: its arguments, and which mode answers them.

mod changes;
mod one;
mod survey;

use hoi4d_tool::{
    Comparison, Context, Defined, INVALID_ARGUMENTS, Object, Paging, Reply, Tool, ToolError,
    rename_field,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::tree::{Direction, Filter, Tree};

pub(crate) fn tool() -> Tool {
    Tool::new(
        "tech",
        "tech_inspect",
        "Technologies and doctrines: prerequisites, exclusions, what each unlocks, who grants it or a bonus \
         for it, faults in the tree, and what a change would break.",
        inspect,
    )
    .example(r#"{"mode": "explain", "technologyId": "fen_steam_pumps"}"#)
    .example(r#"{"mode": "folders"}"#)
    .example(r#"{"mode": "impact", "impact": {"id": "drainage", "operation": "remove"}}"#)
    .shorthands(shorthands)
    .ignores(&["render", "maxWork", "classifications"])
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    /// The default is explain with a technologyId, and otherwise scan.
    mode: Option<Mode>,
    #[serde(flatten)]
    filter: Filter,
    /// For `unlocks`: equipment, equipment_module, sub_unit, building or combat_tactic.
    target_kind: Option<String>,
    target_id: Option<String>,
    #[serde(default)]
    direction: Direction,
    #[schemars(range(min = 1, max = 256))]
    max_depth: Option<usize>,
    include_sub_technologies: Option<bool>,
    /// For `lint`: only findings with one of these codes, or with one of these severities in lower case.
    #[serde(default)]
    codes: Vec<String>,
    /// {id, kind?, operation: remove or rename, replacementId?}
    impact: Option<changes::Impact>,
    #[serde(flatten)]
    paging: Paging,
    #[serde(flatten)]
    comparison: Comparison,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    /// Counts and the worst findings; with a filter, also its technologies.
    Scan,
    /// Each folder, its roots, and whether a `.gui` has it.
    Folders,
    /// All that comes before and after one technology.
    Trace,
    /// Everything about one technology.
    Explain,
    /// Which technology enables what.
    Unlocks,
    /// Research bonuses by category, and the technologies that none reaches.
    BonusCoverage,
    /// Every finding about technologies.
    Lint,
    /// What removing or renaming a technology, category or folder would touch.
    Impact,
    /// The grants and bonuses in scripted effects, and what calls those.
    HelperExpansion,
    /// What differs between `before` and `after`.
    Compare,
}

pub(crate) fn filter_shorthands(arguments: &mut Object) {
    rename_field(arguments, &["id", "technology", "techId", "doctrineId"], "technologyId");
    rename_field(arguments, &["folder"], "folderId");
    rename_field(arguments, &["category"], "categoryId");
    arguments.shift_remove("refresh");
}

fn shorthands(arguments: &mut Object) {
    filter_shorthands(arguments);
    Comparison::shorthands(arguments);
    rename_field(arguments, &["maxNodes"], "limit");
    if let Some(Value::Object(mut expansion)) = arguments.shift_remove("helperExpansion") {
        rename_field(&mut expansion, &["rootIds"], "targetId");
        rename_field(&mut expansion, &["maxRecords"], "limit");
        if let Some([only]) = expansion.get("targetId").and_then(Value::as_array).map(Vec::as_slice)
        {
            expansion["targetId"] = only.clone();
        }
        arguments.extend(expansion);
    }
    if !arguments.contains_key("codes")
        && let Some(Value::Array(classes)) = arguments.shift_remove("classifications")
    {
        let severity = |class: &Value| match class.as_str() {
            Some("confirmed_error") => "error",
            Some("probable_defect") => "warning",
            _ => "info",
        };
        arguments.insert("codes".into(), classes.iter().map(severity).collect());
    }
}

impl Mode {
    /// The fields that play no part in it.
    fn unread(self) -> Vec<&'static str> {
        use Mode::*;
        let is_filtered = !matches!(self, Folders | Trace | Explain | Impact | Compare);
        Reply::unread_of(&[
            (&["technologyId"], !matches!(self, Folders | Compare)),
            (&["folderId"], is_filtered || self == Folders),
            (&["categoryId"], is_filtered),
            (&["targetKind"], self == Unlocks),
            (&["targetId"], matches!(self, Unlocks | HelperExpansion)),
            (&["direction", "maxDepth", "includeSubTechnologies"], self == Trace),
            (&["codes"], self == Lint),
            (&["impact"], self == Impact),
            (&["before", "after", "proposedSources"], self == Compare),
        ])
    }
}

/// One call, as each mode sees it.
struct Inquiry<'a> {
    context: &'a Context<'a>,
    tree: Tree<'a>,
    arguments: Arguments,
    paging: Paging,
}

impl Inquiry<'_> {
    fn subject(&self) -> Result<usize, ToolError> {
        let id = self.arguments.filter.technology_id.as_ref();
        self.tree.named(
            id.ok_or_else(|| ToolError::new(INVALID_ARGUMENTS, "this mode needs `technologyId`"))?,
        )
    }

    fn brief(&self, index: usize) -> Value {
        let tech = &self.tree.techs[index];
        let mut shown = json!(Defined::of(self.context, tech.found));
        tech.year.inspect(|&year| shown["year"] = year.into());
        tech.cost.inspect(|&cost| shown["cost"] = cost.into());
        shown
    }
}

fn inspect(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let mode = arguments.mode.unwrap_or(if arguments.filter.technology_id.is_some() {
        Mode::Explain
    } else {
        Mode::Scan
    });
    let paging = arguments.paging.or(25);
    let inquiry = Inquiry { context, tree: Tree::of(context.snapshot)?, arguments, paging };
    let data = match mode {
        Mode::Scan => inquiry.scan(),
        Mode::Folders => inquiry.folders(),
        Mode::Trace => inquiry.trace(),
        Mode::Explain => inquiry.explain(),
        Mode::Unlocks => inquiry.unlocks(),
        Mode::BonusCoverage => inquiry.bonus_coverage(),
        Mode::Lint => inquiry.lint(),
        Mode::Impact => inquiry.impact(),
        Mode::HelperExpansion => inquiry.helper_expansion(),
        Mode::Compare => inquiry.compare(),
    };
    Ok(Reply { unread: mode.unread(), ..Reply::ok("TECH_INSPECTED", data?) })
}

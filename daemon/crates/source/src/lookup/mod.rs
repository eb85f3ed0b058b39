//! `source_lookup`: the definitions and usages of an id, or of what stands at a place in a file.

mod position;
mod show;
#[cfg(test)]
mod tests;
mod usages;

use hoi4d_index::{Definition, Resolution, Snapshot};
use hoi4d_rules::{CommandKind, Ids, Kind, Language, rules};
use hoi4d_tool::{
    Context, INVALID_ARGUMENTS, Object, Page, Reply, SYMBOL_NOT_FOUND, Tool, ToolError,
    kinds_meant_by, rename_field,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::SOURCE_REVISION_STALE;
use show::{Shown, Standing};
use usages::Usages;

pub(crate) fn tool() -> Tool {
    Tool::new(
        "source",
        "source_lookup",
        "Find where any id is defined and used (event, focus, idea, flag, variable, text key, sprite, \
         state…), with its source and override status. Use it in place of grep. Give `symbol`, or \
         `path` and `line`.",
        lookup,
    )
    .example(r#"{"symbol": "fen.1"}"#)
    .example(r#"{"symbol": "fen_dikes_raised", "kind": "flag"}"#)
    .example(r#"{"symbol": "fen.1", "keyPath": [{"key": "option", "occurrence": 1}], "view": "structure"}"#)
    .example(r#"{"path": "events/fenland.txt", "line": 13}"#)
    .shorthands(shorthands)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct Arguments {
    /// The exact id.
    symbol: Option<String>,
    /// Such as event, focus, idea, flag or localisation. Without it, every kind is searched.
    kind: Option<String>,
    /// A file, from the top of its layer. A prefix such as `game:` names the layer.
    path: Option<String>,
    #[schemars(range(min = 1))]
    line: Option<u32>,
    #[schemars(range(min = 1))]
    column: Option<u32>,
    include_references: bool,
    #[schemars(range(min = 1, max = 10))]
    max_definitions: usize,
    definition_offset: usize,
    #[schemars(range(max = 100))]
    max_references: usize,
    reference_offset: usize,
    /// Lines of source for each definition, which also stops at 2,000 bytes.
    #[schemars(range(min = 1, max = 80))]
    max_lines: u32,
    /// Narrows the first definition to one entry inside it.
    #[schemars(length(max = 24))]
    key_path: Vec<Step>,
    view: View,
    #[schemars(range(min = 1, max = 40))]
    max_children: usize,
    child_offset: usize,
    /// Continues the first definition from a reply's nextLine.
    #[schemars(range(min = 1))]
    from_line: Option<u32>,
    #[schemars(range(min = 1))]
    from_column: Option<u32>,
    /// The revision of the reply being continued, so that a changed file is not misread.
    expected_revision: Option<String>,
}

impl Default for Arguments {
    fn default() -> Arguments {
        Arguments {
            symbol: None,
            kind: None,
            path: None,
            line: None,
            column: None,
            include_references: true,
            max_definitions: 3,
            definition_offset: 0,
            max_references: 10,
            reference_offset: 0,
            max_lines: 30,
            key_path: Vec::new(),
            view: View::Source,
            max_children: 20,
            child_offset: 0,
            from_line: None,
            from_column: None,
            expected_revision: None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum View {
    /// The text.
    Source,
    /// The entries directly inside, each with the step that leads to it.
    Structure,
}

/// One step into a block. Both counts start at 0.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Step {
    Key {
        key: String,
        #[serde(default, skip_serializing_if = "is_zero")]
        occurrence: usize,
    },
    Index {
        index: usize,
    },
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

fn shorthands(arguments: &mut Object) {
    rename_field(arguments, &["id", "name", "query"], "symbol");
    rename_field(arguments, &["file", "filePath", "relativePath"], "path");
    let steps = arguments.get_mut("keyPath").and_then(Value::as_array_mut);
    for step in steps.into_iter().flatten().filter(|step| step.is_string()) {
        *step = json!({"key": step});
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    /// Of the first definition's kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    resolution: Option<Resolution>,
    definitions: Vec<Shown>,
    definition_count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_definition_offset: Option<usize>,
    /// Every kind that defines the id, where there are several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    kinds: Vec<&'static str>,
    #[serde(flatten)]
    at: Option<position::At>,
    #[serde(flatten)]
    usages: Option<Usages>,
    /// False if some file could not be read; the diagnostics name it.
    complete: bool,
}

/// What a query found, before any of it is shown.
struct Found<'a> {
    id: String,
    /// The kinds whose usages are wanted.
    kinds: Vec<Kind>,
    resolution: Option<Resolution>,
    definitions: Vec<(Definition<'a>, Standing)>,
    at: Option<position::At>,
}

fn lookup(context: &Context<'_>, arguments: Arguments) -> Result<Reply, ToolError> {
    let snapshot = context.snapshot;
    let kinds = match &arguments.kind {
        Some(kind) => kinds_meant_by(kind)?,
        None => Kind::listed().collect(),
    };
    let found = match (&arguments.symbol, &arguments.path, arguments.line) {
        (Some(symbol), None, None) => by_id(snapshot, symbol.trim(), &kinds),
        (None, Some(path), Some(line)) => {
            position::at(context, context.file(path)?, line, arguments.column, &kinds)?
        }
        _ => {
            return Err(ToolError::new(
                INVALID_ARGUMENTS,
                "give either `symbol`, or `path` and `line`",
            ));
        }
    };
    let texture = kinds
        .iter()
        .find(|kind| kind.ids() == Ids::Path)
        .filter(|_| found.definitions.is_empty() && found.at.is_none());
    let texture = texture.and_then(|&kind| {
        Some((kind, snapshot.file(&found.id).filter(|file| file.class().is_none())?))
    });
    if found.definitions.is_empty() && found.at.is_none() && texture.is_none() {
        return Err(not_found(context, &found.id, &kinds, &arguments)?);
    }
    if let Some(revision) = &arguments.expected_revision {
        check_unchanged(context, revision, found.definitions.get(arguments.definition_offset))?;
    }

    let narrowed = arguments.from_line.is_some() || !arguments.key_path.is_empty();
    let limit = if narrowed { 1 } else { arguments.max_definitions };
    let page = Page::of(found.definitions, arguments.definition_offset, limit);
    let shown = page
        .items
        .iter()
        .map(|&(definition, standing)| show::definition(context, definition, standing, &arguments));
    let mut definitions = shown.collect::<Result<Vec<_>, _>>()?;
    definitions.extend(texture.map(|(kind, file)| show::file(context, kind, file)));
    let used_as = texture.map_or(found.kinds, |(kind, _)| vec![kind]);
    let wants_usages = arguments.include_references && !used_as.is_empty();
    let answer = Answer {
        resolution: found.resolution.or(texture.map(|_| Resolution::Unique)),
        definitions,
        definition_count: page.total + usize::from(texture.is_some()),
        next_definition_offset: page.next,
        kinds: used_as.iter().map(|kind| kind.name()).filter(|_| used_as.len() > 1).collect(),
        at: found.at,
        usages: wants_usages
            .then(|| usages::find(context, &found.id, &used_as, &arguments))
            .transpose()?,
        complete: snapshot.notices().next().is_none(),
    };
    Ok(Reply::ok("SOURCE_FOUND", answer))
}

fn by_id<'a>(snapshot: &'a Snapshot, id: &str, wanted: &[Kind]) -> Found<'a> {
    let is_wanted = |found: &Definition<'_>| {
        wanted.contains(&found.kind()) && found.kind().same_id(found.id(), id)
    };
    let mut kinds: Vec<Kind> =
        snapshot.definitions_like(id).filter(is_wanted).map(Definition::kind).collect();
    // A focus also has a text key of its name, and a state shares its number with a province.
    let minor = [Kind::PROVINCE, Kind::SUPPLY_NODE, Kind::NESTED_GUI, Kind::LOCALISATION];
    kinds.sort_by_key(|kind| {
        (minor.iter().position(|own| own == kind), kind.is_written(), *kind != Kind::STATE, *kind)
    });
    kinds.dedup();
    let mut resolved: Vec<_> = kinds.iter().map(|&kind| snapshot.resolve(kind, id)).collect();
    resolved.sort_by_key(|resolved| resolved.active.is_empty());
    let mut definitions = Vec::new();
    for one in &resolved {
        let groups = [
            (&one.active, Standing::Active),
            (&one.overridden, Standing::Overridden),
            (&one.shadowed, Standing::Shadowed),
        ];
        definitions.extend(
            groups
                .into_iter()
                .flat_map(|(group, standing)| group.iter().map(move |&found| (found, standing))),
        );
    }
    // Another kind's definition comes before a tenth translation or a hundredth write.
    let mut seen = Vec::new();
    let firsts = definitions.iter().map(|(found, _)| {
        let first = !seen.contains(&found.kind());
        seen.extend(first.then(|| found.kind()));
        first
    });
    let mut ranked: Vec<_> = firsts.collect::<Vec<_>>().into_iter().zip(definitions).collect();
    ranked.sort_by_key(|&(first, (_, standing))| (standing, !first));
    let resolution =
        resolved.first().filter(|first| !first.active.is_empty()).map(|first| first.resolution);
    let definitions = ranked.into_iter().map(|(_, found)| found).collect();
    Found { id: id.into(), kinds, resolution, definitions, at: None }
}

/// Other files may have changed, since many agents edit one mod at once.
fn check_unchanged(
    context: &Context<'_>,
    revision: &str,
    first: Option<&(Definition<'_>, Standing)>,
) -> Result<(), ToolError> {
    let same_file = |earlier: Snapshot| {
        first.is_none_or(|(found, _)| {
            earlier
                .files_at(found.file.path().as_str())
                .any(|then| then.content_key() == found.file.content_key())
        })
    };
    if context.earlier(revision).is_ok_and(same_file) {
        return Ok(());
    }
    let now = context.snapshot.revision();
    Err(ToolError::new(
        SOURCE_REVISION_STALE,
        format!("the source is at revision `{now}`, and was not at `{revision}`"),
    ))
}

/// Says what is known of an id that has no definition: near names, other kinds, and its usages.
fn not_found(
    context: &Context<'_>,
    id: &str,
    kinds: &[Kind],
    arguments: &Arguments,
) -> Result<ToolError, ToolError> {
    let snapshot = context.snapshot;
    let what = arguments.kind.as_ref().map_or("definition".into(), |kind| kind.to_lowercase());
    let mut error = ToolError::new(SYMBOL_NOT_FOUND, format!("there is no {what} `{id}`"));
    let others = by_id(snapshot, id, &Kind::all().collect::<Vec<_>>()).kinds;
    let command = CommandKind::ALL.into_iter().find(|&kind| rules().command(kind, id).is_some());
    if let Some(other) = others.first() {
        error = error.next(format!("It is defined with `kind: \"{}\"`.", other.name()));
    } else if let Some(command) = command {
        error = error.next(format!(
            "It is a built-in {}; `reference_search` documents it.",
            command.built_in().name()
        ));
    } else if !snapshot.has_game() {
        error.next += " No game root is set, so the base game may define it.";
    }
    let used =
        |kind: &Kind| snapshot.references_like(id).any(|found| found.target().accepts(*kind));
    let is_used = arguments.include_references && snapshot.references_like(id).next().is_some();
    let used_as: Vec<Kind> =
        if is_used { kinds.iter().copied().filter(used).collect() } else { Vec::new() };
    if !used_as.is_empty() {
        let usages = json!(usages::find(context, id, &used_as, arguments)?);
        error.details.extend(usages.as_object().cloned().unwrap_or_default());
    }
    Ok(error
        .suggest(snapshot.near_names(kinds, id, 6).into_iter().filter(|near| *near != id).take(5)))
}

fn language_of(definition: Definition<'_>) -> Option<&'static str> {
    definition.language().map(Language::name)
}

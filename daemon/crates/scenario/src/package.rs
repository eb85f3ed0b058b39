//! `package_check`: whether every part that a feature's manifest lists is really there.

use hoi4d_index::{Resolution, Snapshot};
use hoi4d_rules::{Kind, pattern_matches};
use hoi4d_tool::{Context, FILE_NOT_FOUND, Reply, Tool, ToolError, kinds_meant_by};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::FAMILY;
use crate::inputs::{Pinned, common_shorthands, invalid, tidy};

const LISTED: usize = 32;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// The parts to find. See the `manifests` topic.
    manifest: Manifest,
    #[serde(flatten)]
    pinned: Pinned,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Manifest {
    schema_version: Option<String>,
    id: Option<String>,
    definitions: Vec<Symbol>,
    calls: Vec<Call>,
    registrations: Vec<Registration>,
    localisation: Vec<Text>,
    /// Paths or sprite names.
    assets: Vec<String>,
    required_cases: Vec<RequiredCase>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Symbol {
    Id(String),
    OfKind { kind: String, id: String },
}

#[derive(Clone, Deserialize, JsonSchema)]
struct Call {
    from: Symbol,
    to: Symbol,
}

#[derive(Clone, Deserialize, JsonSchema)]
struct Registration {
    path: String,
    token: String,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Text {
    Key(String),
    InLanguage { key: String, language: Option<String> },
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RequiredCase {
    /// A suite's path or id.
    suite: String,
    case_id: String,
}

/// Best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Presence {
    Present,
    Unresolved,
    Shadowed,
    Absent,
}

type Finding = (Presence, &'static str);

const PRESENT: Finding = (Presence::Present, "");

pub(crate) fn tool() -> Tool {
    Tool::new(
        FAMILY,
        "package_check",
        "Is a feature complete? Checks that the definitions, calls, registrations, texts, assets and test cases in a manifest exist and are not shadowed.",
        |context, Arguments { manifest, pinned }| {
            pinned.check(context)?;
            Ok(Reply::ok("PACKAGE_CHECKED", manifest.check(context)?))
        },
    )
    .shorthands(common_shorthands)
    .example(r#"{"manifest": {"definitions": [{"kind": "event", "id": "fen.1"}], "calls": [{"from": "fen_dig_polder", "to": "fen_drain_polder"}], "localisation": ["fen.1.t"]}}"#)
    .topic("manifests", include_str!("help/manifests.md"))
}

impl Symbol {
    fn id(&self) -> &str {
        let (Symbol::Id(id) | Symbol::OfKind { id, .. }) = self;
        id
    }

    /// With no kind given, every kind but text, which shares the ids of what it names.
    fn kinds(&self) -> Result<Vec<Kind>, ToolError> {
        match self {
            Symbol::Id(_) => {
                Ok(Kind::all().filter(|&it| it != Kind::LOCALISATION && !it.is_hidden()).collect())
            }
            Symbol::OfKind { kind, .. } => kinds_meant_by(kind),
        }
    }
}

fn defined(snapshot: &Snapshot, kinds: &[Kind], id: &str) -> Finding {
    let of_kind = |&kind: &Kind| {
        let found = snapshot.resolve(kind, id);
        let is_beaten = found.overridden.iter().any(|it| it.file.is_in_mod())
            && !found.active.iter().any(|it| it.file.is_in_mod());
        match () {
            _ if is_beaten => {
                (Presence::Shadowed, "another layer's definition wins over the mod's")
            }
            _ if found.resolution == Resolution::Ambiguous && kind != Kind::LOCALISATION => {
                (Presence::Unresolved, "it is defined twice, and the winner is not known")
            }
            _ if !found.active.is_empty() => PRESENT,
            _ if !found.shadowed.is_empty() => {
                (Presence::Shadowed, "a higher layer hides its file")
            }
            _ => (Presence::Absent, "no loaded file defines it"),
        }
    };
    let best = kinds.iter().map(of_kind).min().unwrap_or(PRESENT);
    let is_built = || {
        snapshot
            .pattern_definitions()
            .any(|it| kinds.contains(&it.kind()) && pattern_matches(it.id(), id))
    };
    match best.0 {
        Presence::Absent if is_built() => {
            (Presence::Unresolved, "a name that is built at run time may match it")
        }
        Presence::Absent if snapshot.notices().next().is_some() => {
            (Presence::Unresolved, "a file that could not be read may define it")
        }
        _ => best,
    }
}

fn called(snapshot: &Snapshot, Call { from, to }: &Call) -> Result<Finding, ToolError> {
    let (callers, kinds) = (from.kinds()?, to.kinds()?);
    let callers: Vec<_> =
        callers.into_iter().flat_map(|kind| snapshot.resolve(kind, from.id()).active).collect();
    let references = || {
        callers
            .iter()
            .flat_map(|it| it.references())
            .filter(|it| kinds.iter().any(|&kind| it.target().accepts(kind)))
    };
    let is_direct = references()
        .any(|it| it.target().kinds().iter().any(|kind| kind.same_id(it.name(), to.id())));
    Ok(match () {
        _ if callers.is_empty() => (Presence::Absent, "the caller is not defined"),
        _ if is_direct && defined(snapshot, &kinds, to.id()).0 == Presence::Absent => {
            (Presence::Absent, "what it calls is not defined")
        }
        _ if is_direct => PRESENT,
        _ if references().any(|it| {
            hoi4d_rules::is_pattern(it.name().as_bytes()) && pattern_matches(it.name(), to.id())
        }) =>
        {
            (Presence::Unresolved, "a name that is built at run time may match it")
        }
        _ => (Presence::Absent, "the caller does not name it"),
    })
}

fn registered(
    context: &Context<'_>,
    Registration { path, token }: &Registration,
) -> Result<Finding, ToolError> {
    let file = match context.file(path) {
        Err(error) if error.is(FILE_NOT_FOUND) => {
            return Ok((Presence::Absent, "there is no such file"));
        }
        other => other?,
    };
    let script = file.script()?;
    let mut words = script.root().descendants().flat_map(|it| [it.key(), it.scalar()]).flatten();
    Ok(match (words.any(|it| it.bytes == token.as_bytes()), file.is_hidden()) {
        (false, _) => (Presence::Absent, "the file does not hold it outside comments"),
        (true, true) => (Presence::Shadowed, "a higher layer hides the file"),
        (true, false) => PRESENT,
    })
}

fn translated(
    snapshot: &Snapshot,
    key: &str,
    language: Option<&str>,
) -> Result<Finding, ToolError> {
    let language = language.map(hoi4d_tool::language_named).transpose()?;
    let is_lacking = language.is_some()
        && !snapshot
            .resolve(Kind::LOCALISATION, key)
            .active
            .iter()
            .any(|it| it.language() == language);
    Ok(match defined(snapshot, &[Kind::LOCALISATION], key) {
        PRESENT if is_lacking => (Presence::Absent, "only other languages have it"),
        other => other,
    })
}

fn asset(snapshot: &Snapshot, name: &str) -> Finding {
    let has_file = |path: &str| snapshot.file(&path.replace('\\', "/")).is_some();
    match snapshot.definition(Kind::SPRITE, name) {
        Some(sprite) => match sprite.references().all(|it| {
            !it.target().accepts(Kind::TEXTURE) || snapshot.is_defined(Kind::TEXTURE, it.name())
        }) {
            true => PRESENT,
            false if snapshot.has_game() => (Presence::Absent, "its texture is missing"),
            false => (Presence::Unresolved, "its texture is not in the mod, and no game is loaded"),
        },
        None if has_file(name) => PRESENT,
        None => (Presence::Absent, "there is no such file or sprite"),
    }
}

fn tested(context: &Context<'_>, RequiredCase { suite, case_id }: &RequiredCase) -> Finding {
    let files =
        context.snapshot.mod_files().filter(|it| it.path().is_under(hoi4d_layers::SUITE_FOLDER));
    let mut finding = (Presence::Absent, "there is no such suite");
    for file in files {
        match crate::suite::json_of(file) {
            Ok(json) if file.path().as_str() == suite || json["id"] == *suite => {
                let has_case = json["cases"]
                    .as_array()
                    .is_some_and(|cases| cases.iter().any(|it| it["id"] == *case_id));
                return if has_case {
                    PRESENT
                } else {
                    (Presence::Absent, "the suite has no such case")
                };
            }
            Err(_) if file.path().as_str() == suite => {
                finding = (Presence::Unresolved, "the suite is not valid JSON")
            }
            _ => {}
        }
    }
    finding
}

impl Manifest {
    pub(crate) fn check(&self, context: &Context<'_>) -> Result<Value, ToolError> {
        let snapshot = context.snapshot;
        let mut items: Vec<(&str, String, Finding)> = Vec::new();
        for symbol in &self.definitions {
            items.push((
                "definition",
                symbol.id().into(),
                defined(snapshot, &symbol.kinds()?, symbol.id()),
            ));
        }
        for call in &self.calls {
            items.push((
                "call",
                format!("{} -> {}", call.from.id(), call.to.id()),
                called(snapshot, call)?,
            ));
        }
        for it in &self.registrations {
            items.push((
                "registration",
                format!("{}: {}", it.path, it.token),
                registered(context, it)?,
            ));
        }
        for text in &self.localisation {
            let (key, language) = match text {
                Text::Key(key) => (key, None),
                Text::InLanguage { key, language } => (key, language.as_deref()),
            };
            items.push(("localisation", key.clone(), translated(snapshot, key, language)?));
        }
        items.extend(self.assets.iter().map(|it| ("asset", it.clone(), asset(snapshot, it))));
        items.extend(self.required_cases.iter().map(|it| {
            ("requiredCase", format!("{}: {}", it.suite, it.case_id), tested(context, it))
        }));
        let status = match items
            .iter()
            .map(|it| it.2.0)
            .max()
            .ok_or_else(|| invalid("the manifest lists nothing to check"))?
        {
            Presence::Present => "passed",
            Presence::Unresolved => "unresolved",
            _ => "failed",
        };
        let count = |wanted| items.iter().filter(|it| it.2.0 == wanted).count();
        let lacking = items.iter().filter(|it| it.2.0 != Presence::Present).take(LISTED);
        let mut data = tidy(json!({
            "id": self.id, "status": status,
            "counts": {"present": count(Presence::Present), "absent": count(Presence::Absent), "shadowed": count(Presence::Shadowed), "unresolved": count(Presence::Unresolved)},
            "note": (!snapshot.has_game() && count(Presence::Absent) > 0).then_some("No game is loaded, so absent means absent from the mod and its dependencies."),
        }));
        data["notPresent"] = lacking.map(|(section, id, (status, why))| json!({"section": section, "id": id, "status": status, "reason": why})).collect();
        Ok(data)
    }
}

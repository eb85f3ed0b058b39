//! What the game's common messages mean, and what to do about each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Category {
    Syntax,
    Duplicate,
    Localisation,
    Effect,
    Trigger,
    Scope,
    Graphics,
    Interface,
    Map,
    MissingReference,
    Other,
}

pub(super) struct Pattern {
    pub(super) name: &'static str,
    pub(super) category: Category,
    /// In lower case. Any one of them, in the message or the engine's file name, is a match.
    signs: &'static [&'static str],
    pub(super) explanation: &'static str,
    pub(super) fix: &'static str,
}

/// The first that matches.
pub(super) fn pattern_of(module: &str, message: &str) -> Option<&'static Pattern> {
    let text = format!("{module} {message}").to_ascii_lowercase();
    PATTERNS.iter().find(|pattern| pattern.signs.iter().any(|sign| text.contains(sign)))
}

macro_rules! patterns {
    ($($name:ident: $category:ident, $signs:expr, $explanation:literal, $fix:literal;)*) => {
        const PATTERNS: &[Pattern] = &[$(Pattern {
            name: stringify!($name),
            category: Category::$category,
            signs: &$signs,
            explanation: $explanation,
            fix: $fix,
        },)*];
    };
}

patterns! {
    wrong_scope: Scope, ["invalid scope", "wrong scope"],
        "The command ran in a scope that does not support it.",
        "Enter the right scope first, as with `owner = { }`. `reference_search` gives a command's scopes.";
    unknown_effect: Effect, ["invalid effect", "unknown effect"],
        "The word is no effect, scripted effect or scope. A trigger among effects, or an undefined tag, reads the same.",
        "Run `script_validate` on the file for near names, or define the scripted effect or tag.";
    unknown_trigger: Trigger, ["invalid trigger", "unknown trigger"],
        "The word is no trigger, scripted trigger or scope. An effect among triggers, or an undefined tag, reads the same.",
        "Run `script_validate` on the file for near names, or define the scripted trigger or tag.";
    duplicate_event: Duplicate, ["failed to create id", "reverse id lookup"],
        "Two events have one internal id. This pair of messages is one fault. `x.1` and `x.01` collide, as do ids that end in no number.",
        "Renumber one of the events. `mod_health` lists duplicates.";
    duplicate: Duplicate, ["duplicate", "already exists", "already defined", "loc key collision"],
        "The id is defined twice, and only one definition is used.",
        "Find both with `source_lookup`, then rename or remove one.";
    malformed_token: Syntax, ["malformed token"],
        "A value has the wrong form. On an event's id, its namespace was not declared.",
        "Correct the value, or add `add_namespace` above the event.";
    inert_timer: Other, ["triggered only, but"],
        "A triggered-only event has a `mean_time_to_happen`, which does nothing.",
        "Remove the timer, or `is_triggered_only`.";
    fires_daily: Other, ["trigger every day"],
        "An automatic event has no timer and may fire more than once.",
        "Add `is_triggered_only`, `fire_only_once` or a timer.";
    no_option: Other, ["no valid option"],
        "The event fired while the trigger of each option was false.",
        "Give it an option without a trigger.";
    missing_bom: Localisation, ["utf8 bom", "utf-8 bom", "utf8-bom"],
        "A localisation file has no byte order mark, so the game skipped it.",
        "Save it as UTF-8 with BOM.";
    bad_text_line: Localisation, ["expected colon", "expected quotation", "illegal localization", " and column "],
        "A localisation line is malformed, and later keys in the file may be lost.",
        "Write `key: \"text\"` on one line, with no space in the key.";
    text_colour: Localisation, ["find coloring"],
        "A `§` in a text is followed by a letter that is no colour.",
        "Use a defined colour such as `§Y`, and close it with `§!`.";
    text_icon: Localisation, ["texticon"],
        "A text draws `£name`, but there is no sprite `GFX_name`.",
        "Define the sprite or correct the name. For unit categories, the game builds the name itself.";
    unknown_party: MissingReference, ["not valid party", "invalid ideology"],
        "The ideology is not defined in `common/ideologies`.",
        "Correct the name, or define the ideology.";
    unknown_category: MissingReference, ["unknown category"],
        "An idea's category is not in `common/idea_tags`, or a decision's is not in `common/decisions/categories`. Its entries were ignored.",
        "Define the category, and check that no `replace_path` or override hides it.";
    unknown_unit: MissingReference, ["invalid sub unit", "invalid subunit", "division names group", "division_types has unknown"],
        "The unit type is not defined in `common/units`.",
        "Correct the name, and check that no `replace_path` or override hides the units.";
    unknown_modifier: MissingReference, ["unknown modifier", "invalid modifier"],
        "The word is no modifier.",
        "Find the right name with `reference_search`.";
    focus: Interface, ["error in focus", "missing icon shine", "nationalfocus"],
        "A focus refers to something that is missing, or stands where it cannot be drawn.",
        "Run `focus_inspect` on its tree.";
    missing_texture: Graphics, ["find texture", "missing texture"],
        "A sprite names a picture that no layer has, so nothing is drawn.",
        "Correct the `texturefile` path and its letter case, or add the file.";
    bad_texture: Graphics, ["mipmaps", "dds_loader", "texturehandler"],
        "The picture is damaged, or in a format that the game does not load.",
        "Export it again as a DDS without mipmaps.";
    missing_sprite: Graphics, ["find sprite", "gfx referenced", "missing sprite", "icon definition"],
        "No `.gfx` file defines the sprite, so a placeholder is drawn.",
        "Correct the name, or add a `spriteType` under `interface`.";
    missing_entity: Graphics, ["find entity", "entity referenced", "pdx_entity"],
        "No `.asset` file defines the model. The base game logs some of these for DLC that is not owned.",
        "If the mod names it, correct the name or define the entity.";
    missing_font: Interface, ["no font with name"],
        "A text box names a font that is not defined, or names none.",
        "Give its `font` the name of a `bitmapfont`.";
    gui_element: Interface, ["containerwindow", "gui.cpp", "undefined gui"],
        "The game needs an element that the window lacks. Usually a mod overrides a `.gui` file of an older version.",
        "Copy the element from the installed game's file.";
    no_port: Map, ["no port building"],
        "A coastal province has no naval base row in `map/buildings.txt`, which can crash the game.",
        "Add the row, or mark the province as not coastal.";
    map: Map, ["map_error", "map.cpp", "strategicregion", "statetemplate", "railway"],
        "The map's bitmaps and tables disagree. Without `-debug`, most of these stop the game from starting.",
        "Run `map_inspect` on the province or state.";
    descriptor: Other, ["supported_version"],
        "A mod's descriptor gives a version in a form that the launcher does not accept. The mod still loads.",
        "Write it as `supported_version=\"1.17.*\"`.";
    digit_token: Syntax, ["dynamic token"],
        "A name starts with a digit or `-`, which the game cannot make a token of.",
        "Rename it to start with a letter. For a state's variable, enter the state's scope first.";
    no_names: MissingReference, ["generate a name"],
        "The country has no list of names for a generated character.",
        "Add its tag in `common/names`.";
    unexpected_token: Syntax, ["unexpected token", "unexpected end", "expected '", "unknown token"],
        "The block has no such field. A brace lost above it, a BOM or an undefined id gives the same message.",
        "Run `script_validate` on the file, and mend the first fault.";
    missing_id: MissingReference, ["does not exist", "doesnt exist", "doesn't exist", "invalid idea", "invalid decision", "invalid trait", "invalid tech", "invalid focus", "not a valid", "could not find", "couldn't find", "couldnt find", "undefined", "non-existent"],
        "No loaded file defines the id. A `replace_path` or an override may have hidden it.",
        "Look it up with `source_lookup`, then correct or define it.";
    effect_failed: Effect, ["effectimplementation", "effect.cpp", "effectbase"],
        "An effect could not do its work in the game's state at that moment, or has a bad argument.",
        "Guard it with `if = { limit = { } }`, or correct the argument.";
    trigger_failed: Trigger, ["triggerimplementation", "trigger.cpp"],
        "A trigger has an argument that the game could not use.",
        "Run `script_validate` on the file, and correct the argument.";
}

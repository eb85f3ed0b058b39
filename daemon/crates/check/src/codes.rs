//! The rules of the base checks. Codes are stable: users silence findings by them.

hoi4d_tool::rules! { pub,
    SYNTAX_MISSING_BRACE: Error, Syntax, "A block is not closed, so later entries became part of it and are lost.",
        "Add the closing brace where the message says.";
    SYNTAX_UNCLOSED_AT_END: Warning, Syntax, "A block is still open at the end of the file. The game tolerates that.",
        "Add the closing brace.";
    SYNTAX_EXTRA_BRACE: Error, Syntax, "A closing brace closes nothing. It is a warning when nothing follows it.",
        "Remove it, or the one that closes its block too soon.";
    SYNTAX_ERROR: Error, Syntax, "A quote, operator or value is missing or out of place.",
        "Write `key = value` or `key = { … }`, and close each quote on its line.";
    SYNTAX_DOUBTFUL: Warning, Syntax, "The game is not known to accept this form.",
        "Use `=`, `<` or `>` between a key and its value, and keep a string on one line.";
    FILE_UNREADABLE: Error, Syntax, "The file is UTF-16, nested too deeply, a table without semicolons, or could not be read in full.",
        "Save it as UTF-8 text, and check its size and permissions.";
    LOCALISATION_MISSING_BOM: Error, Syntax, "A localisation file has no byte order mark, so the game skips it.",
        "Save it as UTF-8 with BOM.";
    LOCALISATION_BAD_LANGUAGE: Error, Syntax, "A localisation file's name or header does not give a language.",
        "End the name with `_l_english.yml`, and start the file with `l_english:`, or another language.";
    LOCALISATION_BAD_LINE: Error, Syntax, "A localisation line is malformed, which puts every later key in the file at risk.",
        "Write `key: \"text\"` on one line.";

    REF_UNKNOWN_EFFECT: Error, Validation, "The word is no effect, scripted effect or scope.",
        "Use a near name, find the effect with `reference_search`, or define a scripted effect.";
    REF_UNKNOWN_TRIGGER: Error, Validation, "The word is no trigger, scripted trigger or scope.",
        "Use a near name, find the trigger with `reference_search`, or define a scripted trigger.";
    REF_UNKNOWN_MODIFIER: Error, Validation, "The word is no modifier, and nothing defines or generates it. It is a warning without the game.",
        "Use a near name, or find the modifier with `reference_search`.";
    SCRIPT_MISPLACED_COMMAND: Error, Validation, "An effect stands among triggers, or the like.",
        "Move it to a block of its own kind. Among effects, a condition goes in `if = { limit = { … } }`.";
    SCRIPT_WRONG_SCOPE: Error, Validation, "A command, or one inside a scripted effect or trigger, does not work in this scope.",
        "Enter the right scope first, as with `owner = { … }` or `capital_scope = { … }`.";
    SCRIPT_UNKNOWN_ARGUMENT: Error, Validation, "The block has no such field, or holds a bare value.",
        "Correct or remove it, or move it to the block that it belongs in.";
    SCRIPT_MISSING_ARGUMENT: Error, Validation, "The block lacks a field that it needs.", "Add the field.";
    SCRIPT_BAD_VALUE: Error, Validation, "A value is not of the type that its key takes.", "Give a value of the type that the message names.";
    SCRIPT_UNKNOWN_HOOK: Warning, Validation, "The game is not known to have this on action, so it would never run.",
        "Use a near name, or find the hook with `reference_search`.";
    SCRIPT_OTHER_VERSION: Warning, Validation, "The command exists in other game versions, but the installed documentation lacks it.",
        "Find this version's command with `reference_search`.";
    SCRIPT_COMMAND_UNRESOLVED: Info, Validation, "No loaded file defines the command, but the absent base game might.",
        "Give the game's folder with `--game-root` to settle it.";

    REF_MISSING_EVENT: Error, Reference, "No loaded file defines the event.", "Correct the id, or define the event.";
    REF_MISSING_FOCUS: Error, Reference, "No loaded file defines the focus.", "Correct the id, or define the focus.";
    REF_MISSING_IDEA: Error, Reference, "No loaded file defines the idea.", "Correct the id, or define the idea.";
    REF_MISSING_TECHNOLOGY: Error, Reference, "No loaded file defines the technology.", "Correct the id, or define the technology.";
    REF_MISSING_CHARACTER: Error, Reference, "No loaded file defines the character.", "Correct the id, or define the character.";
    REF_MISSING_DECISION: Error, Reference, "No loaded file defines the decision.", "Correct the id, or define the decision.";
    REF_MISSING_TAG: Error, Reference, "No loaded file defines the country tag.", "Correct the tag, or add it in `common/country_tags`.";
    MAP_SCRIPT_REFERENCE_MISSING: Error, Map, "A script or table names a state, province or strategic region that the map does not define.",
        "Correct the number, or use the `map_rewrite` operation `remap_map_references`. A state's id is its `id` field.";
    REF_MISSING_SPRITE: Error, Reference, "No loaded file defines the sprite.", "Correct the name, or add a `spriteType` under `interface`.";
    REF_MISSING_TEXTURE: Warning, Reference, "No layer has the picture, so nothing is drawn.", "Correct the path, or add the file.";
    REF_MISSING_LOCALISATION_KEY: Warning, Reference, "No language has the text key, so players see the key itself.",
        "Correct the key, or add it with `localisation_write`.";
    REF_MISSING_DEFINITION: Error, Reference, "No loaded file defines the id. It is a warning for sound, models and what effects create.",
        "Correct the id, or define it.";
    REF_CASE_MISMATCH: Warning, Reference, "The name is defined only in another letter case.", "Spell it as its definition does.";
    REF_UNRESOLVED: Info, Reference, "No loaded file defines the name, but the absent base game might.",
        "Give the game's folder with `--game-root` to settle it.";
    LINT_FLAG_NEVER_SET: Warning, Reference, "A flag is read, but nothing sets it.", "Correct the name or the kind of flag, or set it.";
    LINT_VARIABLE_NEVER_SET: Warning, Reference, "A variable or array is read, but nothing sets it.", "Correct the name, or set it.";
    LINT_EVENT_TARGET_NEVER_SET: Warning, Reference, "An event target is read, but nothing saves it.", "Correct the name, or save it with `save_event_target_as`.";
    LINT_DUPLICATE_DEFINITION: Error, Reference, "The id is defined twice. It is a warning for kinds where the game just picks one.",
        "Rename or remove one of them.";
    LINT_DUPLICATE_ACROSS_LAYERS: Error, Reference, "A lower layer defines the id in another file, and this one is not known to win.",
        "Override that whole file or rename this one. Texts win in `localisation/replace`, and sprites and scripted commands in a file that sorts later.";
    OVERRIDE_DROPS_DEFINITION: Warning, Reference, "The mod hides a lower file whose definitions other lower files still use.",
        "Copy those definitions into the mod, or override the files that use them.";
    OVERRIDE_CASE_DIFFERS: Warning, Configuration, "The file's name differs from a lower layer's only in letter case, so both may load.",
        "Spell the name exactly as the lower layer does.";
    FILE_NOT_LOADED: Warning, Configuration, "The folder's name is near one that the game reads, but the game does not read this one.",
        "Move the file to the folder that the message names.";

    KNOWN_MISTAKE_UNDECLARED_NAMESPACE: Error, Reference, "No file declares the event's namespace, so its id is malformed.",
        "Put `add_namespace = <namespace>` above the first event.";
    KNOWN_MISTAKE_EVENT_NUMBER: Warning, Design, "The end of an event's id is not a number below 100000, so it can collide with another.",
        "Number the event from 0 to 99999.";
    KNOWN_MISTAKE_INERT_MTTH: Warning, Design, "A triggered-only event has a `mean_time_to_happen`, which does nothing.",
        "Remove the timer and delay the call with `days`, or remove `is_triggered_only`.";
    KNOWN_MISTAKE_FIRES_DAILY: Warning, Design, "An automatic event has no timer and nothing that stops it, so it fires every day.",
        "Add `is_triggered_only = yes` or `fire_only_once = yes`, or a flag that its trigger checks.";
    KNOWN_MISTAKE_NEWS_NOT_MAJOR: Info, Design, "A news event without `major = yes` is shown only to the country that it is fired for.",
        "Add `major = yes`, unless that is meant.";
    KNOWN_MISTAKE_NEWS_FIRES_ONCE: Warning, Design, "A major news event that fires only once is shown to one country.",
        "Remove `fire_only_once`, and guard the call with a global flag.";
    KNOWN_MISTAKE_SHORT_DATE_WINDOW: Warning, Design, "An automatic event's dates are under 20 days apart, so the game's polling can miss them.",
        "Widen the window, or fire the event with a delay from `on_startup`.";
    KNOWN_MISTAKE_SCOPED_TEMPORARY: Warning, Design, "A temporary variable has a scope prefix, but temporary variables belong to no scope.",
        "Drop the prefix, or use a regular variable.";
}

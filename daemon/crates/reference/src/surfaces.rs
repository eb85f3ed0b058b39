//! What to read, and what to beware of, before working on each part of a mod.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::page::Source;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Surface {
    General,
    Event,
    Decision,
    Idea,
    Focus,
    Technology,
    Gui,
    Map,
    Localisation,
    Ai,
}

/// A page that a surface needs.
#[derive(Clone, Copy)]
pub(crate) struct Required {
    pub(crate) source: Source,
    /// The page's title in lower case, without the word "modding".
    pub(crate) page: &'static str,
    /// Finds the page's section when the caller's question finds none.
    pub(crate) usual_question: &'static str,
}

type Pages = &'static [(&'static str, &'static str)];

impl Surface {
    /// The game's pages and the wiki's, each with the most needed first.
    pub(crate) fn required(self) -> [Vec<Required>; 2] {
        let (game, wiki) = self.pages();
        [(Source::GameDoc, game), (Source::Wiki, wiki)].map(|(source, pages)| {
            let required = |&(page, usual_question)| Required { source, page, usual_question };
            pages.iter().map(required).collect()
        })
    }

    fn pages(self) -> (Pages, Pages) {
        match self {
            Surface::General => (
                &[
                    ("effects", "if"),
                    ("triggers", "check_variable"),
                    ("script concept", "script constants"),
                ],
                &[
                    ("modding", "code structure"),
                    ("scopes", "dual scopes"),
                    ("data structures", "variables"),
                ],
            ),
            Surface::Event => (
                &[("effects", "country_event"), ("triggers", "has_country_flag")],
                &[
                    ("event", "event creation"),
                    ("on actions", "file example"),
                    ("data structures", "event targets"),
                ],
            ),
            Surface::Decision => (
                &[
                    ("decisions", "decision"),
                    ("effects", "activate_mission"),
                    ("triggers", "has_decision"),
                ],
                &[("decision", "basic creation"), ("scopes", "dual scopes")],
            ),
            Surface::Idea => (
                &[
                    ("effects", "add_ideas"),
                    ("modifiers", "stability_factor"),
                    ("triggers", "has_idea"),
                ],
                &[("idea", "national spirit creation"), ("modifiers", "applying a modifier")],
            ),
            Surface::Focus => (
                &[("effects", "complete_national_focus"), ("triggers", "has_completed_focus")],
                &[("national focus", "create a focus"), ("ai", "mtth blocks")],
            ),
            Surface::Technology => (
                &[
                    ("effects", "set_technology"),
                    ("triggers", "has_tech"),
                    ("modifiers", "research_speed_factor"),
                ],
                &[("technology", "create a technology"), ("equipment", "create equipment")],
            ),
            Surface::Gui => (
                &[("scripted guis", "scripted gui")],
                &[
                    ("scripted gui", "window assignment"),
                    ("interface", "containers"),
                    ("graphical asset", "register a sprite"),
                ],
            ),
            Surface::Map => (
                &[("effects", "transfer_state"), ("triggers", "owns_state")],
                &[("map", "quick overview"), ("state", "create a state")],
            ),
            Surface::Localisation => (
                &[
                    ("loc objects", "country"),
                    ("loc formatter", "idea_name"),
                    ("script concept", "bindable localization"),
                ],
                &[("localisation", "basics")],
            ),
            Surface::Ai => (
                &[
                    ("ai strategy", "strategy tokens"),
                    ("ai templates", "templates"),
                    ("effects", "add_ai_strategy"),
                ],
                &[("ai", "ai strategies"), ("national focus", "ai will do")],
            ),
        }
    }

    /// Game behaviour as the wiki's modding pages give it.
    pub(crate) fn known_mistakes(self) -> &'static [&'static str] {
        match self {
            Surface::General => &[
                "A file at the same path as the game's replaces that whole file.",
                "A temporary variable has no scope, so it takes no scope prefix.",
            ],
            Surface::Event => &[
                "An event's namespace needs an `add_namespace`.",
                "The part of an id after the dot is a number below 100000; `x.01` and `x.1` are one event.",
                "`mean_time_to_happen` does nothing in an event that is triggered only.",
            ],
            Surface::Decision => &[
                "The AI never takes a decision that has no `ai_will_do`.",
                "`allowed` is checked only when the game starts or loads; use `visible` for what changes.",
            ],
            Surface::Idea => &[
                "`picture = x` names the sprite `GFX_idea_x`.",
                "A country's effects add an idea even if its `allowed` is false.",
            ],
            Surface::Focus => &[
                "Focuses in one `prerequisite` block are alternatives; separate blocks are all required.",
                "`mutually_exclusive` works one way, so both focuses must declare it.",
                "`relative_position_id` must name a focus of the same tree, and never in a cycle.",
            ],
            Surface::Technology => &[
                "A technology is drawn only where the folder's interface has a grid box for its tree.",
            ],
            Surface::Gui => &[
                "A scripted GUI's `window_name` must name a top-level container.",
                "A click effect is named after its button, as `<button>_click`.",
            ],
            Surface::Map => &[
                "Province ids must run without gaps, and each needs a colour of its own.",
                "All provinces of a state must lie in one strategic region.",
            ],
            Surface::Localisation => &[
                "A file needs a UTF-8 byte order mark, `l_<language>` in its name and an `l_<language>:` header.",
                "A bad key or a missing quote breaks the file from that line on.",
                "Only a key in a `replace` folder reliably overrides another.",
            ],
            Surface::Ai => &[
                "`base`, `add` and `factor` apply in the order written.",
                "A focus's `ai_will_do` is a score in a draw, not a probability.",
            ],
        }
    }
}

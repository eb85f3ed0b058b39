//! What a shape cannot say about a block: known mistakes, and names in unusual places. The table
//! asks for each with `review:<name>`.

use hoi4d_syntax::{Node, Operator, Token};

use super::{FaultKind, Mistake, Role, Walker};
use crate::table::Review;
use crate::{Kind, Scope, Scopes};

/// The game polls a dormant event's trigger this often (`EVENT_PROCESS_OFFSET`).
const POLL_DAYS: i64 = 20;

/// Triggers that an event cannot make false by firing.
const LASTING_TRIGGERS: [&str; 5] = ["tag", "original_tag", "is_ai", "has_dlc", "date"];

/// Hooks that run for each country, or with `_TAG` after them for one.
pub const PULSES: [&str; 3] = ["on_daily", "on_weekly", "on_monthly"];

pub(super) fn runs_for_country(hook: Node<'_>) -> bool {
    let is_listed =
        |key: &str| Kind::named("country_hook").is_some_and(|kind| kind.is_built_in(key));
    hook.key().is_some_and(|key| {
        PULSES.iter().any(|pulse| key.strip_prefix(pulse).is_some()) || is_listed(&key.text())
    })
}

/// The scope of a scripted GUI's script. An element in a list runs in its entry's scope, so a GUI
/// that has a list, or may stand in another's, has none that is known.
pub(super) fn context_of(gui: Node<'_>) -> Scope {
    let may_be_listed = ["dynamic_lists", "parent_window_name", "parent_scripted_gui"]
        .iter()
        .any(|key| gui.get(key).is_some());
    match gui.text_of("context_type").as_deref().filter(|_| !may_be_listed) {
        Some("selected_state_context" | "state_mapicon") => Scope::State,
        Some(
            "player_context" | "selected_country_context" | "decision_category" | "country_mapicon",
        ) => Scope::Country,
        _ => Scope::Unknown,
    }
}

/// Fields that only a decision has.
const DECISION_FIELDS: [&str; 4] =
    ["complete_effect", "remove_effect", "timeout_effect", "ai_will_do"];

impl Walker<'_> {
    pub(super) fn review(&mut self, review: Review, node: Node<'_>, scopes: Scopes) {
        match review {
            Review::Event => self.event(node),
            Review::Title if ["name", "text"].iter().any(|key| node.get(key).is_some()) => {
                self.fault(node.span(), FaultKind::OwnTitle);
            }
            Review::Title | Review::Hook | Review::Shown | Review::Category | Review::Context => {}
            Review::Generated => self.generated(node),
            Review::Untitled => self.fault(node.span(), FaultKind::OwnTitle),
            Review::Temporary => self.temporary(node),
            Review::VictoryPoints => {
                if let Some(province) = node.items().next().filter(|item| item.is_number()) {
                    self.refer(Kind::PROVINCE, province, Role::Use, scopes.this);
                }
            }
            Review::Division => {
                if let Some(name) =
                    node.get("division").and_then(Node::scalar).and_then(template_in)
                {
                    self.refer(Kind::DIVISION_TEMPLATE, name, Role::Use, scopes.this);
                }
            }
        }
    }

    /// Reports a decision that stands where its category should.
    pub(super) fn is_lone_decision(&mut self, category: Node<'_>) -> bool {
        let is_lone = DECISION_FIELDS.iter().any(|field| category.get(field).is_some());
        if is_lone {
            self.mistake(category, Mistake::LoneDecision);
        }
        is_lone
    }

    /// A generated character's id starts with its country's tag, and its advisor's with the base
    /// (the wiki, Effect, `generate_character`).
    fn generated(&mut self, character: Node<'_>) {
        let Some(base) = character.get("token_base").and_then(Node::scalar) else { return };
        self.define(
            Kind::CHARACTER,
            &[b"[TAG]_", base.bytes].concat(),
            base.span,
            character.span(),
        );
        for advisor in character.all("advisor") {
            if let Some(token) =
                advisor.get("idea_token").or(advisor.get("slot")).and_then(Node::scalar)
            {
                let name = [base.bytes, b"_", token.bytes].concat();
                self.define(Kind::IDEA, &name, token.span, advisor.span());
            }
        }
    }

    fn mistake(&mut self, entry: Node<'_>, mistake: Mistake) {
        self.fault(entry.key().map_or(entry.span(), |key| key.span), FaultKind::Mistake(mistake));
    }

    fn event(&mut self, event: Node<'_>) {
        let is = |key| event.boolean_of(key) == Some(true);
        let (timer, trigger) = (event.get("mean_time_to_happen"), event.get("trigger"));
        let (automatic, once) = (!is("is_triggered_only"), is("fire_only_once"));
        if let Some(timer) = timer.filter(|_| !automatic) {
            self.mistake(timer, Mistake::InertTimer);
        }
        if event.key_is("news_event") && !is("hidden") {
            match event.get("fire_only_once").filter(|_| once) {
                Some(field) if is("major") => self.mistake(field, Mistake::NewsFiresOnce),
                _ if !is("major") => self.mistake(event, Mistake::NewsNotMajor),
                _ => {}
            }
        }
        if !automatic {
            return;
        }
        let conditions = || trigger.into_iter().flat_map(Node::children);
        let bound = |operator| {
            let date = conditions()
                .find(|entry| entry.key_is("date") && entry.operator() == Some(operator))?;
            Some((date, day_number(date.resolved()?)?))
        };
        match (bound(Operator::Greater), bound(Operator::Less)) {
            (Some((_, after)), Some((entry, before))) if before - after < POLL_DAYS => {
                self.mistake(entry, Mistake::ShortDateWindow);
            }
            (_, Some(_)) => {}
            _ => {
                let is_lasting =
                    |entry: Node<'_>| LASTING_TRIGGERS.iter().any(|key| entry.key_is(key));
                let polled = event.key_is("country_event") || event.key_is("news_event");
                let is_daily = timer.is_none_or(|timer| {
                    timer.children().count() == 1
                        && timer.number_of("days").is_some_and(|days| days <= 1.0)
                });
                if polled && !once && is_daily && conditions().all(is_lasting) {
                    self.mistake(event, Mistake::FiresDaily);
                }
            }
        }
    }

    fn temporary(&mut self, change: Node<'_>) {
        let Some(first) = change.children().next() else { return };
        let Some(name) = change.get("var").map_or(first.key(), Node::scalar) else { return };
        let name = name.strip_prefix("var:").unwrap_or(name);
        let scope = name.split_once(b'.').map(|(scope, _)| scope);
        if scope.is_some() && self.starts_with_scope(name) {
            self.fault(name.span, FaultKind::Mistake(Mistake::ScopedTemporary));
        }
    }
}

/// Days since year 0. The game has no leap days.
fn day_number(date: Token<'_>) -> Option<i64> {
    const MONTH_STARTS: [i64; 12] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];
    let mut parts = date.split(b'.').map(|part| part.text().parse::<u16>().ok());
    let (year, month, day) = (parts.next()??, parts.next()??, parts.next()??);
    Some(
        i64::from(year) * 365
            + MONTH_STARTS.get(usize::from(month).checked_sub(1)?)?
            + i64::from(day),
    )
}

/// The template that the script in a `division` string names between escaped quotes.
fn template_in(division: Token<'_>) -> Option<Token<'_>> {
    const KEY: &[u8] = b"division_template";
    let after = memchr::memmem::find(division.bytes, KEY)? + KEY.len();
    let value = division.slice(after, division.bytes.len()).trim().strip_prefix("=")?.trim();
    value.strip_prefix("\\\"")?.split_once(b'\\').map(|(name, _)| name)
}
